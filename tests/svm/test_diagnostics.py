import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

from imblearn_eus._svm import diagnostics
from imblearn_eus.exceptions import (
    DistantRowsWarning,
    FeatureScaleWarning,
    ProblemSizeWarning,
)
from tests.samples import eus, eus_cv, every_estimator, hybrid, signal, three_classes


def heard(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return {warning.category for warning in caught}


@pytest.mark.parametrize("make", [eus, hybrid])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("scales", "columns"), [([1, 50, 1], "1"), ([90, 1, 50], "0, 2")]
)
def test_swamping_features_are_named(make, container, scales, columns):
    X, y = signal()
    with pytest.warns(FeatureScaleWarning, match=rf"columns \[{columns}\]"):
        make().fit(container(X * scales), y)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_wide", [3, 5, 7])
def test_any_number_of_features_can_swamp_the_others(container, n_wide):
    X, y = signal(n_features=8)
    X[:, -n_wide:] *= 1e4
    with pytest.warns(FeatureScaleWarning) as caught:
        eus().fit(container(X), y)
    assert str(list(range(8 - n_wide, 8))) in str(caught[0].message)


def test_scales_that_fall_off_without_a_gap_are_reported():
    X, y = signal(n_features=12)
    X *= 3.0 ** np.arange(12)
    assert heard(lambda: eus().fit(X, y)) == {FeatureScaleWarning}


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("usual", [0, 1])
def test_rare_flags_beside_a_scaled_column_do_not_warn(container, usual):
    X, y = signal(0, 900, 100)
    X[:, 1:] = np.abs(usual - (X[:, 1:] > 3))
    assert not heard(lambda: eus().fit(container(X), y))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_lone_small_value_in_an_empty_column_does_not_warn(container):
    X, y = signal(n_features=12)
    X[:, 4:] = np.eye(len(y), 8) * [1, 1, 1, 1, 1, 1, 1, 1e-4]
    assert not heard(lambda: eus().fit(container(X), y))


def test_offsets_that_shrink_gamma_are_reported():
    X, y = signal()
    with pytest.warns(FeatureScaleWarning, match="means differ"):
        eus().fit(X + np.array([0, 1000, 0]), y)


def test_real_features_warn_until_they_are_standardised():
    X, y = load_breast_cancer(return_X_y=True)
    assert heard(lambda: eus().fit(X, y)) == {FeatureScaleWarning}
    assert not heard(lambda: eus().fit(scale(X), y).predict(scale(X)))


def test_pixels_do_not_warn():
    X, y = load_digits(return_X_y=True)
    assert not heard(lambda: eus().fit(X[:900], y[:900] == 8).predict(X[900:]))


@every_estimator
def test_a_batch_in_other_units_warns_but_a_few_outliers_do_not(make):
    X, y = signal()
    model, far = make().fit(X, y), X * [1, 1000, 1]
    assert heard(lambda: model.predict(far)) == {DistantRowsWarning}
    assert not heard(lambda: model.predict(np.vstack([X, far[:50]])))
    assert not heard(lambda: model.predict(far[:1]))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_other_units_warn_with_libsvm_members_too(container):
    X, y = three_classes()
    with pytest.warns(DistantRowsWarning):
        eus().fit(container(X), y).predict(container(X * [1, 1000, 1]))


@every_estimator
def test_too_many_rows_warn_before_training(make, monkeypatch):
    monkeypatch.setattr(diagnostics, "MAX_SVM_ROWS", 10)
    with pytest.warns(ProblemSizeWarning, match="past 10 may be hours"):
        make().fit(*signal())


def test_a_column_in_smaller_units_warns_but_mild_drift_does_not():
    X, y = signal()
    X[:, 0] = 170 + 10 * X[:, 0]
    model = eus_cv().fit(X, y)
    assert heard(lambda: model.predict(X / [100, 1, 1])) == {DistantRowsWarning}
    assert not heard(lambda: model.predict(X + np.array([25, 0, 0])))


@every_estimator
@pytest.mark.parametrize("n_majority", [180, 3000])
def test_a_far_minority_is_not_distant_but_other_far_rows_are(make, n_majority):
    X, y = signal(0, n_majority, 20, shift=50)
    model = make().fit(X, y)
    assert not heard(lambda: model.predict(X[y == 1]))
    assert heard(lambda: model.predict(-20 * X[y == 1])) == {DistantRowsWarning}
