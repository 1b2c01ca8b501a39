import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from imblearn_eus._estimators.eus import vote_margin, vote_weights


def test_weights_are_smoothed_log_odds_and_never_negative():
    weights = vote_weights(np.array([1.0, 0.75, 0.5, 0.25]), 8)
    assert_allclose(weights, [np.log(9), np.log(7 / 3), 0, 0])


def test_members_that_are_all_useless_weigh_the_same():
    assert_array_equal(vote_weights(np.array([0.5, 0.1]), 10), [1, 1])


def test_the_tie_break_settles_ties_and_overturns_nothing():
    votes = np.array([0.1 + 0.2 - 0.3, 0.0, 1e-6, -1e-6])
    margins = vote_margin(votes, np.array([-0.01, 0.01, -1e9, 1e9]))
    assert_array_equal(np.sign(margins), [-1, 1, 1, -1])
