import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus.metrics import Cost, MinRecall, g_mean_score
from tests.samples import hybrid, signal

X, Y = signal(0, 400, 30, shift=0.6)
X_NEW, Y_NEW = signal(1, 2000, 1000, shift=0.6)


def quick(**params):
    return hybrid(**{"ann": LogisticRegression(), **params})


def test_the_papers_rule_warns_when_it_flags_no_minority_row():
    with pytest.warns(UserWarning, match="none of the 30 held-out.*objective='g_mean'"):
        model = quick(objective="accuracy").fit(*signal(0, 400, 30, shift=0.2))
    assert model.predict(X_NEW).mean() < 0.01
    assert model.threshold_ is None


def test_the_papers_rule_is_silent_when_it_finds_some():
    model = quick(objective="accuracy").fit(*signal(shift=2))
    assert model.predict(signal(1, shift=2)[0]).any()


def test_the_papers_rule_warns_when_it_flags_next_to_none():
    with pytest.warns(UserWarning, match=r"flags \d of the 100 held-out"):
        quick(objective="accuracy").fit(*signal(0, 1000, 100, shift=0.62))


@pytest.mark.parametrize(
    "arbiter", [None, DecisionTreeClassifier(max_depth=2), KNeighborsClassifier(60)]
)
def test_the_default_keeps_most_of_what_the_balanced_svm_finds(arbiter):
    model = hybrid(arbiter=arbiter).fit(X, Y)
    found, balanced = (m.predict(X_NEW) for m in (model, model.svm_balanced_))
    assert g_mean_score(Y_NEW, found) > 0.85 * g_mean_score(Y_NEW, balanced)
    assert model.threshold_ is None


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_an_objective_finds_what_the_papers_rule_misses(container):
    model = hybrid(objective="g_mean").fit(container(X), Y)
    assert g_mean_score(Y_NEW, model.predict(container(X_NEW))) > 0.64  # at best 0.70
    assert (model.arbiter_, model.ann_threshold_) == (None, None)


def test_the_threshold_follows_the_objective_and_the_row_weights():
    def flagged(objective, weights=None):
        return quick(objective=objective).fit(X, Y, weights).predict(X_NEW).mean()

    assert flagged(Cost(3)) < flagged("g_mean") - 0.2 < flagged(MinRecall(0.85)) - 0.4
    assert flagged(Cost(3), np.where(Y, 5.0, 1.0)) > flagged(Cost(3)) + 0.2


def test_the_threshold_comes_from_held_out_rows():
    """On its own training rows this member is never wrong."""
    member, cv = KNeighborsClassifier(60, weights="distance"), StratifiedKFold(3)
    model = hybrid(svm=member, ann=member, objective=MinRecall(0.6), cv=cv).fit(X, Y)
    assert cross_val_predict(member, X, Y, cv=cv)[Y == 1].mean() < 0.3
    assert model.predict(X_NEW)[Y_NEW == 1].mean() > 0.6


@pytest.mark.parametrize("rare", ["churn", "win"])
def test_the_exported_rule_gives_every_answer(rare):
    model = hybrid(objective="g_mean").fit(X, np.where(Y, rare, "stay"))
    text, column = model.export_rules(), model.classes_.tolist().index(rare)
    a, b = map(float, re.search(r"s be (\S+) \* v \+ (\S+) \*", text).groups())
    cut = float(re.search(rf"if (\S+) <= s, predict '{rare}'", text)[1])
    sign, svms = 2 * column - 1, (model.svm_imbalanced_, model.svm_balanced_)
    v = sign * np.mean([svm.decision_function(X) for svm in svms], axis=0)
    s = a * v + b * logit(model.ann_.predict_proba(X)[:, column].clip(1e-6, 1 - 1e-6))
    assert_allclose(sign * model.decision_function(X), s - cut, atol=1e-4)
    assert_array_equal(model.predict(X), np.where(s >= cut, rare, "stay"))
    assert model.threshold_ == pytest.approx(cut, rel=1e-5)
    assert 0.5 < (a * v).std() / (s - a * v).std() < 2


def test_an_unknown_objective_is_refused():
    with pytest.raises(ValueError, match="objective must be 'accuracy', 'g_mean'"):
        hybrid(objective="recall").fit(X, Y)


def test_an_objective_needs_both_classes_held_out():
    cv = [(np.flatnonzero(Y | (X[:, 0] < 0)), np.flatnonzero(~Y & (X[:, 0] >= 0)))]
    with pytest.raises(ValueError, match="both classes"):
        quick(objective="f1", cv=cv).fit(X, Y)
