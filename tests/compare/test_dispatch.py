"""Failures, warnings, workers and resuming."""

import os
import sys
import warnings

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info

pytest.importorskip("pandas")
pytest.importorskip("rich")

from imblearn_eus import compare, compare_datasets
from imblearn_eus._compare import dispatch
from tests.cluster import local_client


class FailsWithoutFirstRow(GaussianNB):
    def fit(self, X, y):
        if 99 not in X:
            raise RuntimeError("no\nluck")
        return super().fit(X, y)


class Warns(GaussianNB):
    def fit(self, X, y):
        warnings.warn(f"Gap {X.sum():.3f} left.", ConvergenceWarning, stacklevel=1)
        return super().fit(X, y)


class RefusesProcess(GaussianNB):
    def __init__(self, pid=None):
        super().__init__()
        self.pid = pid

    def fit(self, X, y):
        assert os.getpid() != self.pid
        return super().fit(X, y)


def test_a_method_that_fails_in_one_fold_is_reported_and_the_rest_are_kept(signal):
    X, y = signal
    X[0, 0] = 99
    methods = {"fragile": FailsWithoutFirstRow(), "sound": GaussianNB()}
    with pytest.warns(FitFailedWarning, match="fragile failed in 1 of 3 folds"):
        result = compare(X, y, methods=methods, cv=3, random_state=0)
    assert result.failures == {"fragile": "in 1 of 3 folds: RuntimeError: no luck"}
    assert result.scores["g_mean"].isna().sum() == 1
    summary = result.summary()
    assert list(summary.index) == ["sound", "fragile"]
    assert summary.loc["fragile"].drop("error").isna().all()
    assert summary.loc["sound", "g_mean"] > 0.5
    assert "RuntimeError: no luck" in result.to_markdown()


@pytest.mark.parametrize(
    "backend", ["sequential", "threading", "loky", "multiprocessing"]
)
def test_each_backend_gives_the_same_scores_one_warning_and_no_trace(signal, backend):
    def state():
        threads = [pool["num_threads"] for pool in threadpool_info()]
        generator = np.random.get_state()[1:3]  # noqa: NPY002
        return (
            joblib.hash(generator),
            threads,
            warnings.filters[:],
            warnings.showwarning,
        )

    options = {"cv": 4, "random_state": 0}
    expected = compare(*signal, methods=["smote"], **options).scores["roc_auc"]
    methods = {"smote": "smote", "a": Warns(), "b": Warns()}
    with (
        warnings.catch_warnings(record=True) as caught,
        joblib.parallel_config(backend),
    ):
        warnings.simplefilter("always")
        before = state()
        result = compare(*signal, methods=methods, n_jobs=2, **options)
        assert state() == before
    assert_array_equal(result.scores["roc_auc"][:4], expected)
    assert [warning.category for warning in caught] == [ConvergenceWarning]
    assert str(caught[0].message).endswith("left. [in 8 of the fits of a, b]")
    assert caught[0].filename == __file__


def test_one_fit_that_compiles_goes_first_and_the_others_last(signal, monkeypatch):
    sent = []

    def note(fits, n_jobs):
        sent.extend(fit.id.method for fit in fits)
        raise KeyboardInterrupt

    monkeypatch.setattr(dispatch, "_as_finished", note)
    with pytest.raises(KeyboardInterrupt):
        compare(*signal, methods=["logistic", "eus", "smote"], cv=2, n_jobs=2)
    assert sent == ["eus", "logistic", "logistic", "smote", "eus", "smote"]


def test_folds_run_on_dask_workers(table):
    options = {"cv": 2, "random_state": 0}
    methods = {"smote": "smote", "remote": RefusesProcess(os.getpid())}
    with (
        local_client(n_workers=1, threads_per_worker=2),
        joblib.parallel_config(backend="dask"),
    ):
        result = compare(*table, methods=methods, n_jobs=-1, **options)
    expected = compare(*table, methods=["smote"], **options).scores["roc_auc"]
    assert not result.failures
    assert_array_equal(result.scores["roc_auc"][:2], expected)


@pytest.mark.parametrize("terminal", [False, True])
def test_the_progress_bar_is_for_terminals_only(signal, capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    compare(*signal, methods=["no_sampling"], cv=2)
    out, err = capsys.readouterr()
    assert out == ""
    assert "2/2" in err if terminal else err == ""


def test_memory_resumes_and_refits_only_what_changed(table, tmp_path, monkeypatch):
    X, y = table
    fits, fit = [], GaussianNB.fit

    def counted(self, X, y):
        fits.append(self)
        if len(fits) == 3:
            raise KeyboardInterrupt
        return fit(self, X, y)

    def run(X=X, **params):
        methods = {"bayes": GaussianNB(**params)}
        return compare_datasets({"a": (X, y)}, methods=methods, cv=4, memory=tmp_path)

    monkeypatch.setattr(GaussianNB, "fit", counted)
    with pytest.raises(KeyboardInterrupt):
        run()
    resumed = run()
    assert len(fits) == 3 + 2
    assert run().scores.equals(resumed.scores)
    assert len(fits) == 5
    run(var_smoothing=0.1)
    assert len(fits) == 5 + 4
    run(X.assign(calls=-X["calls"]))
    assert len(fits) == 9 + 4


def test_a_method_with_a_lambda_runs_and_is_said_not_to_be_cached(signal, tmp_path):
    own = make_pipeline(FunctionTransformer(lambda X: X), GaussianNB())

    def run():
        methods = {"own": own, "bayes": GaussianNB()}
        with pytest.warns(UserWarning, match="The fits of own are not cached"):
            study = compare_datasets({"a": signal}, methods=methods, memory=tmp_path)
        return study.scores.set_index("method")

    first, second = run(), run()
    assert_array_equal(first.loc["own", "f1"], first.loc["bayes", "f1"])
    assert first.loc["bayes"].equals(second.loc["bayes"])
    assert not first.loc["own"].equals(second.loc["own"])  # the times differ
