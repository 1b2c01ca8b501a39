"""Thresholds, copies and time order, from fit to new rows."""

from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit

from imblearn_eus.exceptions import DuplicateRowsWarning, ObjectiveWarning
from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision, g_mean_score
from tests.samples import auto, eus_cv, holding_out, needs_auto, noise, signal

X, Y = signal(0, 1800, 200)
X_NEW, Y_NEW = signal(1, 9000, 1000)


@pytest.fixture(scope="module")
def model():
    return eus_cv(cv=5).fit(X, Y)


def test_a_budget_holds_on_new_rows_even_when_members_are_noisy():
    noisy = eus_cv(
        objective=MaxFlagged(0.05),
        Cs=(10,),
        gammas=(1,),
        n_estimators_per_fold=1,
        cv=10,
    )
    flagged = noisy.fit(*signal(0, 3900, 100, 8, 0.4)).predict(
        signal(1, 19_500, 500, 8, 0.4)[0]
    )
    assert flagged.mean() == pytest.approx(0.05, abs=0.01)


def test_a_required_precision_holds_on_new_rows(model):
    predicted = model.with_objective(MinPrecision(0.4)).predict(X_NEW)
    assert 0.4 <= precision_score(Y_NEW, predicted) < 0.6


@pytest.mark.parametrize("labels", [(0, 1), ("ok", "fraud")])
def test_a_chosen_operating_point_acts_as_its_row_says(labels):
    model = eus_cv().fit(X, np.array(labels)[Y])
    points, column = model.operating_points(), sorted(labels).index(labels[1])
    row = {name: values[-150] for name, values in points.items()}
    before, other = model.threshold_, model.with_threshold(row["threshold"])
    held_out = other.classes_[(other.cv_decision_function_ > 0) * 1] == labels[1]
    assert held_out.mean() == pytest.approx(row["share_flagged"])
    assert held_out[Y == 1].mean() == pytest.approx(row["recall"])
    assert_array_equal(
        other.predict(X_NEW) == labels[1],
        model.predict_proba(X_NEW)[:, column] >= row["probability"],
    )
    assert model.threshold_ == before


@pytest.mark.parametrize("threshold", [np.nan, "0.5", None])
def test_a_threshold_must_be_a_number(model, threshold):
    with pytest.raises(ValueError, match="threshold must be a finite number"):
        model.with_threshold(threshold)


def test_fit_reports_an_objective_that_flags_every_row():
    with pytest.warns(ObjectiveWarning, match="no better than flagging every row"):
        eus_cv(objective=Cost(780, 1)).fit(*signal(shift=0.3))


def test_the_unit_of_costs_changes_nothing():
    small, plain = (eus_cv(objective=Cost(k, k)).fit(X, Y) for k in (1e-12, 1))
    assert_allclose(small.decision_function(X), plain.decision_function(X))


@pytest.mark.parametrize("seed", range(3))
def test_weights_of_any_size_fit(seed):
    X, y = signal(seed, shift=2)
    weights = 10 ** np.random.default_rng(seed).uniform(-8, 8, len(y))
    probabilities = eus_cv().fit(X, y, weights).predict_proba(X_NEW)
    assert roc_auc_score(Y_NEW, probabilities[:, 1]) > 0.6


def shift(seed, n_majority, n_minority):
    X, y = noise(seed, n_majority, n_minority, 8)
    X[:, 0] += 1.5 * y
    return X, y


@pytest.mark.parametrize(
    ("rows", "jitter"),
    [
        (np.tile(np.arange(550), 2), 0),
        (np.tile(np.arange(550), 2), 1e-3),
        (np.r_[:550, :275], 0),
        (np.random.default_rng(0).integers(550, size=1100), 0),
    ],
)
def test_copies_do_not_reward_memorising(rows, jitter):
    (X, y), (X_new, y_new) = shift(0, 500, 50), shift(1, 2000, 2000)
    model, results = eus_cv(gammas=(1 / 16, 1 / 4, 4), cv=5), []
    copied = X[rows] + jitter * np.random.default_rng(0).normal(size=(len(rows), 8))
    for data in [(X[np.unique(rows)], y[np.unique(rows)]), (copied, y[rows])]:
        model.fit(*data)
        results.append([model.best_score_, g_mean_score(y_new, model.predict(X_new))])
    assert_allclose(results[1], results[0], atol=0.03)


@holding_out
def test_a_splitter_that_parts_copies_is_reported(make):
    X, y = signal(shift=2)
    with pytest.warns(DuplicateRowsWarning):
        make(cv=StratifiedKFold(3)).fit(np.vstack([X, X]), np.r_[y, y])


def test_the_newest_rows_train_the_model():
    def rows(seed, n_rows, n_old):
        X, y = noise(seed, n_rows * 9 // 10, n_rows // 10, 4)
        X[np.arange(n_rows), (np.arange(n_rows) >= n_old) * 1] += 3 * y
        return X, y

    (X, y), (X_new, y_new) = rows(0, 1800, 1500), rows(1, 3000, 0)
    model = eus_cv(cv=TimeSeriesSplit(5)).fit(X, y)
    assert roc_auc_score(y_new, model.decision_function(X_new)) > 0.85
    assert roc_auc_score(y[1500:], model.cv_decision_function_[1500:]) < 0.7


@pytest.mark.parametrize("make", [eus_cv, pytest.param(auto, marks=needs_auto)])
@pytest.mark.parametrize(("budget", "share"), [(0.05, 0), (0.2, 0.125), (0.28, 0.25)])
def test_a_budget_allows_for_equal_rows(make, budget, share):
    rng = np.random.default_rng(0)
    patterns = np.array(list(np.ndindex(2, 2, 2)))
    flags = patterns.repeat(110, axis=0)
    y = rng.random(len(flags)) < 0.03 + flags @ [0.15, 0.1, 0.03]
    told = pytest.warns(ObjectiveWarning, match="12.5% share one score")
    with nullcontext() if budget == 0.28 else told:
        model = make(objective=MaxFlagged(budget)).fit(flags, y)
    assert model.predict(patterns).mean() == share
