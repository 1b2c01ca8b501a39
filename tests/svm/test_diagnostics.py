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
