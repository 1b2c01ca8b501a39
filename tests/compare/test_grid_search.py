"""The quick search for C and gamma, against scikit-learn's own."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import SVC

from imblearn_eus._compare.grid_search import LabelScorer, SVMGridSearch
from tests.samples import hide_numba

GRID = {"svm__C": [10, 0.1], "svm__gamma": [0.05, 2, 0.3]}


def fit_both(X, y, steps, **changes):
    settings = {
        "estimator": Pipeline(steps),
        "param_grid": GRID,
        "scoring": LabelScorer("macro_f1"),
        "cv": GroupKFold(2),
    }
    groups = np.arange(len(y)) % 4
    return [
        search(**settings | changes).fit(X, y, groups=groups)
        for search in (SVMGridSearch, GridSearchCV)
    ]


@pytest.mark.parametrize(
    "case", ["smote", "weights", "three classes", "sparse", "no numba"]
)
def test_it_scores_and_chooses_as_grid_search_cv_does(signal, case, monkeypatch):
    X, y = signal[0] + 5, np.where(signal[1], "a", "b")
    steps = [("svm", SVC(class_weight="balanced", tol=1e-6))]
    if case in ("smote", "sparse"):
        steps = [("sample", SMOTE(random_state=0)), ("svm", SVC(tol=1e-6))]
    grid = GRID
    if case == "three classes":
        y[X[:, 0] < 4.3] = "c"
        # C=0.1 puts every vector at its bound, where the intercept is not unique.
        grid = GRID | {"svm__C": [10, 0.5]}
    if case == "no numba":
        hide_numba(monkeypatch)
    X = sparse.csr_matrix(X) if case == "sparse" else X
    ours, theirs = fit_both(X, y, steps, param_grid=grid)
    assert "mean_fit_time" not in ours.cv_results_  # so the quick way was taken
    assert ours.cv_results_.pop("params") == theirs.cv_results_["params"]
    for name, column in ours.cv_results_.items():
        assert_allclose(column, theirs.cv_results_[name].astype(float), err_msg=name)
    assert ours.best_params_ == theirs.best_params_
    assert_array_equal(ours.decision_function(X), theirs.decision_function(X))
    assert ours.score(X, y) == theirs.score(X, y)


@pytest.mark.parametrize(
    ("svc", "changes"),
    [
        (SVC(kernel="poly"), {}),
        (SVC(), {"scoring": "roc_auc"}),
        (SVC(), {"param_grid": {"svm__C": [1], "svm__gamma": ["scale"]}}),
        (SVC(), {"param_grid": {"svm__C": [1, 2]}}),
        (SVC(), {"return_train_score": True}),
    ],
)
def test_other_settings_are_left_to_grid_search_cv(signal, svc, changes):
    ours, theirs = fit_both(*signal, [("svm", svc)], **changes)
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    assert ours.best_score_ == theirs.best_score_
