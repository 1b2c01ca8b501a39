"""The opponents' SVM and its search, against scikit-learn's own."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import SVC

from imblearn_eus import opponents
from imblearn_eus._svm.solver import Limits
from imblearn_eus.metrics import g_mean_score
from imblearn_eus.opponents import FastSVC, SVMGridSearch
from tests.samples import hide_numba


@pytest.fixture(params=["two classes", "three classes", "sparse", "no numba"])
def data(request, monkeypatch):
    """Rows far from the origin, and a solver that is as exact as the SVCs below."""
    for limits in ("_LIMITS", "_SEARCH_LIMITS"):
        monkeypatch.setattr(opponents, limits, Limits(tol=1e-6))
    y = np.repeat(["b", "a"], [96, 24])
    X = np.random.default_rng(0).normal(5, size=(120, 3)) + (y == "a")[:, np.newaxis]
    if request.param == "three classes":
        y[X[:, 0] < 4.3] = "c"
    if request.param == "no numba":
        hide_numba(monkeypatch)
    return sparse.csr_matrix(X) if request.param == "sparse" else X, y


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_svm_answers_as_svc_does(data, class_weight):
    ours = FastSVC(C=10, class_weight=class_weight).fit(*data)
    theirs = SVC(C=10, class_weight=class_weight, tol=1e-6).fit(*data)
    X = data[0] * 1.01
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=2e-3)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_its_bagging_answers_as_that_of_svc_does(data):
    ours, theirs = (
        BaggingClassifier(svm, 3, random_state=0).fit(*data).decision_function(data[0])
        for svm in (FastSVC(C=10), SVC(C=10, tol=1e-6))
    )
    assert_allclose(ours, theirs, atol=2e-3)


def test_a_class_that_a_bootstrap_sample_missed_is_never_predicted(data):
    X, y = data
    model = FastSVC(C=10).fit(X, y, sample_weight=y != "a")
    assert "a" in model.classes_
    assert "a" not in model.predict(X)


@pytest.mark.parametrize(
    ("sampler", "class_weight", "objective", "scoring"),
    [
        (SMOTE(random_state=0), None, "macro_f1", "f1_macro"),
        (None, "balanced", "g_mean", make_scorer(g_mean_score)),
        (None, "balanced", "mcc", "matthews_corrcoef"),
        (None, None, "f1", make_scorer(lambda a, b: f1_score(a == "b", b == "b"))),
    ],
)
def test_the_search_scores_and_chooses_as_grid_search_cv_does(
    data, sampler, class_weight, objective, scoring
):
    Cs, gammas, groups = [1.5, 10], [0.05, 0.3, 2], np.arange(120) % 4
    settings = {"sampler": sampler, "class_weight": class_weight, "pos_label": "b"}
    ours = SVMGridSearch(Cs, gammas, objective=objective, cv=GroupKFold(2), **settings)
    svc = SVC(class_weight=class_weight, tol=1e-6)
    grid = {"svm__C": Cs, "svm__gamma": gammas}
    pipeline = Pipeline([("sample", sampler), ("svm", svc)])
    theirs = GridSearchCV(pipeline, grid, scoring=scoring, cv=GroupKFold(2))
    for search in (ours, theirs):
        search.fit(*data, groups=groups)
    assert ours.cv_results_.pop("params") == theirs.cv_results_["params"]
    for name, column in ours.cv_results_.items():
        assert_allclose(column, theirs.cv_results_[name].astype(float), err_msg=name)
    for name in ("best_params_", "best_index_", "best_score_", "n_splits_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name))
    assert_array_equal(ours.predict(data[0]), theirs.predict(data[0]))


@pytest.mark.parametrize("by", ["groups", "copies"])
def test_the_search_cannot_score_by_memorising_a_rows_twin(by):
    rng, originals = np.random.default_rng(0), np.tile(np.arange(100), 3)
    X, y = rng.normal(size=(100, 5))[originals], originals < 30
    if by == "groups":
        X = X + rng.normal(scale=0.1, size=X.shape)
    search = SVMGridSearch([100], [1], random_state=0)
    assert search.fit(X, y, originals if by == "groups" else None).best_score_ < 0.6
