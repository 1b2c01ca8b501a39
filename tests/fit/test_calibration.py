import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from imblearn_eus._fit.calibration import Calibration
from imblearn_eus._fit.held_out import HeldOut, match_spread
from tests.fit.test_thresholds import gaussians


def test_the_true_log_odds_are_recovered():
    scores = np.linspace(-1, 4, 6)
    found = Calibration.fit(gaussians())(scores)
    assert_allclose(found, 2 * scores - 2 - np.log(9), atol=0.15)


def test_scores_that_level_off_still_give_the_right_rate_at_the_top():
    plain = gaussians(2000, 3)
    scores = np.tanh(plain.scores / 1.5)
    line = Calibration.fit(HeldOut(scores, plain.is_minority, plain.weights))
    top = scores > np.quantile(scores, 0.95)
    rate = plain.is_minority[top].mean()
    assert expit(line(scores[top])).mean() == pytest.approx(rate, abs=0.015)


@pytest.mark.parametrize("scores", [np.zeros(100), np.arange(100.0), -np.arange(100.0)])
def test_log_odds_always_rise(scores):
    line = Calibration.fit(HeldOut(scores, np.arange(100) > 89, np.ones(100)))
    assert (np.diff(line(np.linspace(-200, 200, 500))) > 0).all()
    assert expit(line(scores)).mean() == pytest.approx(0.1, abs=0.01)


def test_held_out_scores_take_the_spread_of_the_mean_and_keep_their_order():
    rng = np.random.default_rng(0)
    by_fold = rng.normal(size=(20_000, 1)) + 0.5 * rng.normal(size=(20_000, 10))
    held_out = HeldOut(by_fold[:, 0], by_fold[:, 0] > 1, np.ones(20_000))
    matched, new = match_spread(held_out, by_fold[:200]), by_fold.mean(axis=1)
    assert np.mean(new > np.quantile(held_out.scores, 0.95)) < 0.04
    assert np.mean(new > np.quantile(matched, 0.95)) == pytest.approx(0.05, abs=0.006)
    assert_array_equal(np.argsort(matched), np.argsort(held_out.scores))
