from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from imblearn_eus._compare import statistics

# Mean 0.02 and variance 0.00025. With 1 test row to 4 training rows the error is
# sqrt((1/5 + 1/4) * 0.00025) = 0.0106066, so t = 1.88562 on 4 degrees of freedom.
DIFFERENCES = np.array([0.02, 0.04, 0.0, 0.03, 0.01])


@pytest.mark.parametrize("sign", [1, -1])
def test_corrected_t_test_matches_the_worked_example(sign):
    x = 1.88562 / np.sqrt(1.88562**2 + 4)
    by_hand = 1 - x * (3 - x**2) / 2  # Student's two tails at 4 degrees of freedom
    p_value = statistics.corrected_t_test(sign * DIFFERENCES, 1 / 4)
    assert p_value == pytest.approx(by_hand, abs=1e-5)
    assert p_value == pytest.approx(0.1324, abs=1e-4)


def test_interval_is_the_tabled_quantile_times_the_corrected_error():
    half = statistics.half_interval(DIFFERENCES, 1 / 4)
    assert half == pytest.approx(2.7764 * 0.0106066, abs=1e-5)


@pytest.mark.parametrize(
    ("differences", "expected"), [([0, 0], 1), ([0.5, 0.5], 0), ([0.5], np.nan)]
)
def test_t_test_without_spread(differences, expected):
    assert_allclose(statistics.corrected_t_test(np.array(differences), 0.25), expected)


@pytest.mark.parametrize(
    ("raw", "adjusted"),
    [
        ([0.01, 0.04, 0.03, 0.005], [0.03, 0.06, 0.06, 0.02]),
        ([np.nan, 0.6, 0.01, 0.7], [np.nan, 1, 0.03, 1]),
        ([np.nan], [np.nan]),
    ],
)
def test_holm_matches_the_worked_example(raw, adjusted):
    assert_allclose(statistics.holm(np.array(raw)), adjusted)


def test_friedman_on_four_data_sets_that_agree():
    # 12 * 4 / (3 * 4) * (1 + 4 + 9 - 12) = 8, on 2 degrees of freedom.
    assert_allclose(statistics.friedman(np.tile([1.0, 2, 3], (4, 1))), (8, np.exp(-4)))


def test_friedman_on_ties_and_on_too_little():
    assert statistics.friedman(np.ones((4, 3))) == (0, 1)
    assert np.isnan(statistics.friedman(np.eye(4, 2))).all()
    assert np.isnan(statistics.friedman(np.eye(1, 3))).all()


def test_critical_difference_matches_the_tabled_value():
    by_hand = 2.569 * np.sqrt(4 * 5 / (6 * 14))
    assert statistics.critical_difference(14, 4) == pytest.approx(by_hand, abs=1e-3)


def test_wilcoxon_with_five_wins_and_nine_ties_is_exact():
    leads = np.array([0.01, 0.02, 0.03, 0.04, 0.05, *[0] * 9])
    assert statistics.signed_rank_test(leads) == (0, 2 / 2**5)


@pytest.mark.parametrize("seed", range(20))
def test_wilcoxon_counts_every_assignment_of_signs_also_among_equal_leads(seed):
    leads = np.random.default_rng(seed).integers(-2, 5, size=12).astype(float)
    kept = leads[leads != 0]
    ranks = rankdata(abs(kept))
    sums = np.array(list(product([-1, 1], repeat=len(kept)))) @ ranks
    statistic, p_value = statistics.signed_rank_test(leads)
    assert statistic == min(ranks[kept > 0].sum(), ranks[kept < 0].sum())
    assert p_value == pytest.approx(np.mean(abs(sums) >= abs(np.sign(kept) @ ranks)))


def test_wilcoxon_on_nothing_but_ties():
    assert statistics.signed_rank_test(np.zeros(4)) == (0, 1)
