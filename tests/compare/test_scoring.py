"""The Brier score, and the user's own metrics."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

pytest.importorskip("pandas")
pytest.importorskip("rich")

from imblearn_eus import compare, compare_datasets

METHODS = {"prior": DummyClassifier(), "bayes": GaussianNB(), "margins": SVC()}
F2 = metrics.make_scorer(metrics.fbeta_score, beta=2)


@pytest.mark.parametrize("names", [["m", "a"], ["m", "z"]])
def test_the_lowest_brier_score_comes_first_and_none_comes_last(signal, names):
    X, y = signal
    labels = np.take(names, y)
    result = compare(X, labels, methods=METHODS, cv=2, rank_by="brier", random_state=0)
    brier = result.summary()["brier"]
    assert list(brier.index) == ["bayes", "prior", "margins"]
    theirs = cross_val_score(
        GaussianNB(), X, y, cv=result.folds, scoring="neg_brier_score"
    )
    assert_allclose(brier, [-theirs.mean(), 0.2 * 0.8, np.nan])


def test_the_lowest_brier_score_wins_over_data_sets(signal):
    study = compare_datasets(
        {"a": signal, "b": signal}, methods=METHODS, cv=2, rank_by="brier"
    )
    assert study.mean_ranks().to_dict() == {"bayes": 1, "prior": 2}
    assert study.wilcoxon().loc["prior", "wins"] == 2


def test_own_metrics_are_scored_ranked_by_and_shown(signal):
    scoring = {"f2": F2, "loss": "neg_log_loss", "rows": lambda _, X, y: len(y)}
    with pytest.warns(UserWarning, match="'loss' gave no score.*fits of margins"):
        result = compare(
            *signal,
            methods=METHODS,
            cv=2,
            scoring=scoring,
            rank_by="f2",
            random_state=0,
        )
    scores = result.scores.set_index("method")
    for name, scorer in scoring.items():
        theirs = cross_val_score(GaussianNB(), *signal, cv=result.folds, scoring=scorer)
        assert_allclose(scores.loc["bayes", name], theirs)
    assert scores.loc["margins", "loss"].isna().all()
    assert scores.loc["margins", "f2"].min() > 0
    assert result.summary().index[-1] == "prior"
    headings = repr(result).splitlines()[0].split()
    assert headings[:3] == ["Method", "f2", "p"]
    assert {"loss", "rows"} <= set(headings)


def test_a_new_scorer_is_not_answered_from_the_cache(signal, tmp_path):
    def run(scorer):
        options = {"methods": [GaussianNB()], "cv": 2, "memory": tmp_path}
        return compare_datasets({"a": signal}, scoring={"own": scorer}, **options)

    assert_allclose((first := run("f1")).summary("own"), first.summary("f1"))
    assert_allclose(run("recall").summary("own"), first.summary("a_plus"))


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        (F2, "or a mapping such as"),
        ("jacard", "'jacard' is not a valid scoring value"),
        ({"f1": F2}, "no column of the results already.* 'f1'"),
        ({"f2": metrics.jaccard_score}, "Wrap a metric .*make_scorer"),
    ],
)
def test_a_wrong_scorer_is_refused(signal, scoring, message):
    with pytest.raises(ValueError, match=message):
        compare(*signal, methods=METHODS, scoring=scoring)
