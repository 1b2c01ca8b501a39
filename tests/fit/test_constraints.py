from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.objectives import check_objective
from imblearn_eus.exceptions import ObjectiveWarning
from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision, MinRecall
from tests.fit.test_thresholds import gaussians


def test_a_budget_is_filled_and_not_passed():
    scores, rare = np.arange(100.0), np.arange(100) % 4 == 3
    weights = np.where(scores < 50, 3.0, 1)
    assert MaxFlagged(0.05).best_threshold(HeldOut(scores, rare, np.ones(100))) == (
        94.5,
        2 / 25,
    )
    assert MaxFlagged(0.05).choose_threshold(HeldOut(scores, rare, weights)) == 89.5


def test_a_budget_that_ties_overrun_is_reported():
    held_out = HeldOut(np.repeat([0.0, 1], 50), np.arange(100) > 80, np.ones(100))
    with pytest.warns(ObjectiveWarning, match="flags 0.0% of the rows"):
        assert MaxFlagged(0.05).choose_threshold(held_out) > 1


def test_a_required_precision_is_kept_as_often_as_promised_and_not_much_more():
    objective, kept = MinPrecision(0.6, confidence=0.8), []
    for seed in range(600):
        cut = objective.choose_threshold(gaussians(300, 5, seed))
        batch = gaussians(150, 5, 1000 + seed)
        kept.append(batch.is_minority[batch.scores >= cut].mean() >= 0.6)
    assert 0.76 < np.mean(kept) < 0.88


def test_a_precision_out_of_reach_is_reported_with_the_best_there_is():
    with pytest.warns(ObjectiveWarning, match=r"cannot be met.*precision of 0\.\d\d"):
        cut = MinPrecision(0.99).choose_threshold(gaussians(100))
    assert 2 < cut < 4


def test_a_lucky_handful_at_the_top_promises_no_precision():
    rare = np.r_[np.ones(10, bool), np.arange(990) % 5 == 4]
    with pytest.warns(ObjectiveWarning, match="cannot be met"):
        MinPrecision(0.5).choose_threshold(
            HeldOut(-np.arange(1e3), rare, np.ones(1000))
        )


@pytest.mark.parametrize("n_minority", [45, 60, 80, 130])
def test_a_high_recall_from_few_rows_is_kept_or_reported(n_minority):
    objective, rng = MinRecall(0.95), np.random.default_rng(0)
    if objective.shortfall(gaussians(n_minority)):
        assert n_minority < 80
        return
    samples = (gaussians(n_minority, 1, seed) for seed in range(2000))
    recalls = norm.sf([objective.best_threshold(each)[0] for each in samples], loc=2)
    assert np.mean(rng.binomial(n_minority, recalls) >= 0.95 * n_minority) > 0.89


def test_copies_of_a_row_add_no_confidence():
    rows, rare = np.tile(np.arange(100), 5), np.tile(np.arange(100) < 15, 5)
    held_out = HeldOut(-rows.astype(float), rare, np.ones(500), n_copies=5)
    with pytest.warns(ObjectiveWarning, match="there are 15"):
        MinRecall(0.9).choose_threshold(held_out)


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (Cost(780, 1), r"flags 1,000 of the 1,000 .* 10\.0% .* every row"),
        (Cost(1, 780), r"flags 0 of the 1,000 .* no row"),
    ],
)
def test_a_threshold_that_flags_all_or_nothing_is_reported(objective, message):
    held_out = HeldOut(np.arange(1000.0), np.arange(1000) % 10 == 5, np.ones(1000))
    with pytest.warns(ObjectiveWarning, match=message):
        objective.choose_threshold(held_out)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_costs_does_not_matter(unit):
    cuts = [Cost(3 * k, k).choose_threshold(gaussians(200)) for k in (1, unit)]
    assert cuts[0] == cuts[1]


def test_an_unknown_objective_is_refused():
    with pytest.raises(ValueError, match=r"MaxFlagged; got 0\.05"):
        check_objective(0.05)


def clustered(seed, n_clusters, size, score_sd, rate_sd):
    """Rows whose cluster shifts the minority's scores, and the odds of the minority."""
    rng, cluster = np.random.default_rng(seed), np.arange(n_clusters).repeat(size)
    shift, odds = rng.normal(size=(2, n_clusters))[:, cluster]
    rare = rng.random(len(cluster)) < expit(rate_sd * odds - 1.5)
    scores = rng.normal(size=len(rare)) + rare * (2 + score_sd * shift)
    return HeldOut(scores, rare, np.ones(len(rare))), cluster


def is_kept(objective, cut, batch):
    flagged, rare = batch.scores >= cut, batch.is_minority
    if isinstance(objective, MinRecall):
        return flagged[rare].mean() >= objective.recall
    return rare[flagged].sum() >= objective.precision * max(flagged.sum(), 1)


@pytest.mark.parametrize("objective", [MinRecall(0.8), MinPrecision(0.5)], ids=repr)
@pytest.mark.parametrize(
    ("field", "fitted", "new"),
    [("blocks", (10, 300), (1, 1500)), ("subjects", (60, 50), (30, 50))],
)
def test_a_promise_allows_for_periods_and_subjects(objective, field, fitted, new):
    kept = []
    for seed in range(150):
        plain, cluster = clustered(seed, *fitted, 0.5, 0.8)
        batch = clustered(1000 + seed, *new, 0.5, 0.8)[0]
        told = replace(plain, **{field: cluster})
        cuts = (objective.best_threshold(rows)[0] for rows in (plain, told))
        kept.append([is_kept(objective, cut, batch) for cut in cuts])
    untold, told = np.mean(kept, axis=0)
    assert untold < 0.84 < told < 0.97


@pytest.mark.parametrize("objective", [MinRecall(0.8), MinPrecision(0.5)], ids=repr)
def test_subjects_of_one_row_cost_nothing(objective):
    plain = gaussians(300, 5)
    told = replace(plain, subjects=np.arange(1800))
    assert objective.best_threshold(told) == objective.best_threshold(plain)


def test_a_recall_that_changes_too_much_between_periods_is_reported():
    plain, cluster = clustered(0, 4, 150, 2, 0)
    with pytest.warns(ObjectiveWarning, match="varies too much from period to period"):
        MinRecall(0.95).choose_threshold(replace(plain, blocks=cluster))
