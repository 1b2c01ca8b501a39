import warnings

import pytest
from imblearn.pipeline import make_pipeline as make_imblearn_pipeline
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from imblearn_eus.exceptions import DistantRowsWarning, FeatureScaleWarning
from imblearn_eus.metrics import g_mean_score
from tests.samples import eus, hybrid, signal

X, Y = signal()
UNSCALED = X * [1, 1000, 1]


def places(caught):
    return {(warning.filename, warning.lineno) for warning in caught}


@pytest.mark.parametrize(
    ("action", "category"),
    [
        (lambda: eus().fit(UNSCALED, Y), FeatureScaleWarning),
        (lambda: hybrid(ann=eus()).fit(UNSCALED, Y), FeatureScaleWarning),
        (lambda: make_pipeline(eus()).fit(UNSCALED, Y), FeatureScaleWarning),
        (lambda: make_imblearn_pipeline(eus()).fit(UNSCALED, Y), FeatureScaleWarning),
        (lambda: cross_validate(eus(), UNSCALED, Y, cv=2), FeatureScaleWarning),
        (lambda: eus().fit(X, Y).score(UNSCALED, Y), DistantRowsWarning),
        (lambda: g_mean_score([0, 0], [0, 1]), UserWarning),
    ],
)
def test_a_warning_points_at_the_users_line(action, category):
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        action()
    assert any(issubclass(warning.category, category) for warning in caught)
    assert places(caught) == {(__file__, action.__code__.co_firstlineno)}


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_workers_warning_is_repeated_once_at_the_users_line(backend):
    model = eus(estimator=eus(), n_jobs=2)
    with parallel_config(backend), pytest.warns(FeatureScaleWarning) as caught:
        model.fit(UNSCALED, Y)
    assert [warning.filename for warning in caught] == [__file__]


def test_filters_by_module_still_apply_in_other_processes():
    model = eus(estimator=LogisticRegression(max_iter=1), n_jobs=2)
    with pytest.warns(ConvergenceWarning):
        model.fit(X, Y)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", module="sklearn")
        model.fit(X, Y)
    assert not caught
