import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.metrics import f1_score, matthews_corrcoef

from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.objectives import check_objective
from imblearn_eus.metrics import Cost, MinRecall, g_mean_score


def best(objective, held_out):
    return check_objective(objective).best_threshold(held_out)


def gaussians(n_minority=20_000, ratio=9, seed=0):
    """Unit Gaussians at 0 and 2, whose log-odds are 2 * s - 2 - log(ratio)."""
    rare = np.arange(n_minority * (ratio + 1)) < n_minority
    scores = np.random.default_rng(seed).normal(size=len(rare)) + 2 * rare
    return HeldOut(scores, rare, np.ones(len(rare)))


@pytest.mark.parametrize(
    ("objective", "metric"),
    [("g_mean", g_mean_score), ("f1", f1_score), ("mcc", matthews_corrcoef)],
)
def test_objectives_match_the_metrics(objective, metric):
    counts = np.array([3, 2, 4, 11])
    true, predicted = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    assert check_objective(objective).score(*counts / 20) == pytest.approx(
        metric(true, predicted)
    )


@pytest.mark.parametrize(
    ("objective", "expected"),
    [("g_mean", 1), (Cost(), 1 + np.log(9) / 2), (Cost(36, 1), 1 - np.log(4) / 2)],
)
def test_thresholds_approach_the_bayes_rule(objective, expected):
    assert best(objective, gaussians())[0] == pytest.approx(expected, abs=0.06)


def test_separated_classes_are_cut_midway():
    held_out = HeldOut(np.array([-1.0, -1, 3, 3]), np.arange(4) > 1, np.ones(4))
    assert best("g_mean", held_out) == pytest.approx((1, 1), abs=0.01)


def test_a_required_recall_is_kept_as_often_as_promised_and_not_much_more():
    cuts = [
        best(MinRecall(0.9, confidence=0.8), gaussians(300, 1, seed))[0]
        for seed in range(3000)
    ]
    recalls = norm.sf(cuts, loc=2)
    found_in_a_batch = np.random.default_rng(0).binomial(150, recalls)
    assert np.mean(recalls >= 0.9) > 0.79
    assert 0.79 < np.mean(found_in_a_batch >= 135) < 0.86


def test_too_few_rows_for_the_confidence_are_reported():
    MinRecall(0.9).choose_threshold(gaussians(39))
    with pytest.warns(UserWarning, match="at least 39 held-out minority rows.* 38"):
        MinRecall(0.9).choose_threshold(gaussians(38))


def test_operating_points_by_hand():
    rare = np.array([False, True, False, True])
    points = HeldOut(np.array([0.0, 1, 1, 2]), rare, np.array([3.0, 1, 1, 1]))
    expected = {
        "threshold": [0, 1, 2],
        "recall": [1, 1, 0.5],
        "a_minus": [0, 0.75, 1],
        "precision": [1 / 3, 2 / 3, 1],
        "share_flagged": [1, 0.5, 1 / 6],
    }
    assert list(points.operating_points()) == list(expected)
    assert_allclose(list(points.operating_points().values()), list(expected.values()))


@pytest.mark.parametrize(
    "build",
    [
        lambda: Cost(0),
        lambda: Cost(1, np.nan),
        lambda: MinRecall(90),
        lambda: MinRecall(0.9, 1),
    ],
)
def test_impossible_objectives_are_refused(build):
    with pytest.raises(ValueError, match="must be above 0"):
        build()


def test_one_lucky_row_moves_the_recall_threshold_but_hardly_its_score():
    rare = np.arange(1022) < 22
    scores = np.concatenate([[0], np.linspace(1, 3, 21), np.linspace(-2, 2, 1000)])
    lucky = np.concatenate([[1], scores[1:]])
    (low, plain), (high, flattered) = (
        best(MinRecall(0.9), HeldOut(each, rare, np.ones(1022)))
        for each in (scores, lucky)
    )
    assert (low, high) == (0, 1)
    assert flattered - plain < 0.125  # a quarter of the rows lie between the two
