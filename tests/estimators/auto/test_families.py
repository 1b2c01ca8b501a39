"""Choosing, weighing and running AutoEUSClassifier's families."""

import pickle
import sys

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from tests.cluster import local_client
from tests.samples import auto, needs_auto, run_python, signal

pytestmark = needs_auto


class Spy(ClassifierMixin, BaseEstimator):
    """It scores a row by its first cell, and notes what it is asked to do."""

    calls = []  # noqa: RUF012

    def __init__(self, factor=1.0):
        self.factor = factor

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.calls.append(np.bincount(y).tolist())
        return self

    def decision_function(self, X):
        self.calls.append(self.factor)
        return self.factor * X[:, 0]

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


def test_the_results_have_a_row_per_family(model):
    results = model.cv_results_
    assert results["family"] == ["svm", "linear", "forest", "boosting"]
    assert list(model.family_weights_.values()) == results["weight"].tolist()
    assert results["weight"].sum() == pytest.approx(1)
    assert (results["weight"] >= 0).all()
    assert (results["roc_auc"] > 0.8).all()
    assert (results["average_precision"] < results["roc_auc"]).all()
    assert (results["fit_time"] > 0).all()


def test_the_weight_goes_to_the_family_that_sees_the_rule():
    X = np.random.default_rng(0).normal(size=(900, 2))
    y = (np.hypot(*X.T) < 0.6).astype(int)
    model = auto(families={"line": "linear", "mine": GaussianNB()}).fit(X, y)
    assert model.family_weights_["mine"] > 0.8
    assert roc_auc_score(y, model.decision_function(X)) > 0.98


def test_a_family_of_the_users_gets_under_sampled_rows():
    Spy.calls.clear()
    auto(families={"spy": Spy()}).fit(*signal(n_majority=900, n_minority=30))
    assert [call for call in Spy.calls if call != 1] == [[200, 20]] * 3


def test_a_family_without_weight_is_not_asked_to_predict():
    X, y = signal(n_majority=600, n_minority=200, shift=1.5)
    model = auto(families={"right": Spy(1), "wrong": Spy(-1)}).fit(X, y)
    Spy.calls.clear()
    model.predict(X)
    assert model.family_weights_ == {"right": 1, "wrong": 0}
    assert set(Spy.calls) == {1}


@pytest.mark.parametrize(
    ("families", "error", "message"),
    [
        ("svm", ValueError, "must be a list of names"),
        ([], ValueError, "must be a list of names"),
        (["trees"], ValueError, "'trees'"),
        ({"bayes": GaussianNB}, TypeError, "'bayes' must be a classifier"),
        ({"line": LinearRegression()}, TypeError, "'line' must be a classifier"),
        ({"broken": Spy(np.nan)}, ValueError, "NaN"),
    ],
)
def test_bad_families_are_refused(families, error, message):
    with pytest.raises(error, match=message):
        auto(families=families).fit(*signal())


@pytest.mark.parametrize("module", ["lightgbm", "numba"])
def test_a_missing_package_is_an_error_that_names_the_extra(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"{module} .*imblearn-eus\[auto\]"):
        auto().fit(*signal())


def test_a_model_predicts_without_numba_or_lightgbm(model, new_table, tmp_path):
    X = new_table[0][:50]
    assert all(model.family_weights_.values())
    (tmp_path / "model").write_bytes(pickle.dumps((model, X)))
    code = """
import pickle, sys
sys.modules.update(numba=None, lightgbm=None)
model, X = pickle.load(open(sys.argv[1], "rb"))
print(*model.decision_function(X))
"""
    printed = np.array(run_python(code, tmp_path / "model").split(), dtype=float)
    assert_allclose(printed, model.decision_function(X), atol=1e-9)


def test_progress_goes_to_standard_error_if_asked_for(capsys):
    auto(families=["linear"]).fit(*signal())
    assert capsys.readouterr() == ("", "")
    auto(families=["linear", "forest"], verbose=1).fit(*signal())
    out, err = capsys.readouterr()
    assert not out
    assert [line.split()[0] for line in err.splitlines()] == [
        "Read",
        "linear",
        "forest",
    ]


def test_the_seed_changes_the_model():
    X, y = signal()
    a, b = (auto(families=["forest"], random_state=s).fit(X, y) for s in (0, 1))
    assert not np.allclose(a.predict_proba(X), b.predict_proba(X))


@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_one_seed_gives_one_model_on_any_backend(backend):
    X, y = signal()
    families = {name: name for name in auto().families}
    families["mine"] = ExtraTreesClassifier(3)
    alone, shared = (auto(families=families, n_jobs=n) for n in (1, 2))
    alone.fit(X, y)
    if backend == "dask":
        with local_client(2, 1) as client, parallel_config("dask"):
            shared.fit(X, y)
            assert client.run_on_scheduler(_count_tasks) > 0
    else:
        with parallel_config(backend):
            shared.fit(X, y)
    assert_array_equal(shared.cv_decision_function_, alone.cv_decision_function_)
    many = np.tile(X, (15, 1))
    assert_array_equal(shared.predict_proba(many), alone.predict_proba(many))


def _count_tasks(dask_scheduler):
    return dask_scheduler.n_tasks
