"""Turning held-out scores into probabilities at the true class frequencies."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from imblearn_eus._base.aliases import Floats
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._fit.held_out import HeldOut, weighted_quantiles

_PIECES = 6
_STIFFNESS = 2.0  # the penalty on a bend, in units of one row's log loss
_FLATTEST = 1e-3  # even on noise, probabilities must rise with the score
_STEEPEST = 1e3
_BINS = 2048
_KNEE = 5.0


@record("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """The minority's log-odds, as a rising broken line of the score.

    One straight line is Platt's method. It is too timid at the top, where users act,
    because the scores of SVMs and forests level off there.
    """

    knots: Floats
    log_odds: Floats

    @classmethod
    def fit(cls, held_out: HeldOut) -> "Calibration":
        """Fit the line. It bends only as far as the rows give it reason to."""
        scores, rare = held_out.clipped().scores, held_out.is_minority
        weights = held_out.weights * held_out.n_minority / held_out.weights[rare].sum()
        # Most of the knots lie among the minority, since that is where the odds change.
        emphasis = 0.7 * weights * rare / held_out.n_minority
        emphasis += 0.3 * weights / weights.sum()
        levels = np.linspace(0, 1, _PIECES + 1)
        knots = _apart(weighted_quantiles(scores, emphasis, levels))
        # Targets just short of 0 and 1 keep the slope finite on separable classes.
        targets = np.where(rare, 1 - 1 / (rare.sum() + 2), 1 / ((~rare).sum() + 2))
        # Rows are pooled in narrow bins, so that more of them take no more time.
        places = np.interp(scores, knots, np.linspace(0, _BINS, len(knots))).astype(int)
        totals, positives, sums = (
            np.bincount(places, weights * v).astype(float) for v in (1, targets, scores)
        )
        used = totals > 0
        data = sums[used] / totals[used], positives[used], totals[used]
        return cls(knots, _fit_line(knots, *data, unit=held_out.spread() or 1.0))

    def check(self) -> None:
        """Refuse anything but a value at each of two knots or more."""
        check_shape("knots", self.knots, max(self.log_odds.size, 2))
        check_shape("log_odds", self.log_odds, len(self.knots))

    def __call__(self, scores: Floats) -> Floats:
        """Return the log-odds; past the last knots the line goes straight on."""
        slopes = np.diff(self.log_odds) / np.diff(self.knots)
        piece = self.knots[1:-1].searchsorted(scores)
        return self.log_odds[piece] + slopes[piece] * (scores - self.knots[piece])


def two_columns(log_odds: Floats) -> Floats:
    """Return the probabilities of two classes, given the log-odds of the second."""
    return np.asarray(expit(np.column_stack([-log_odds, log_odds])))


def _apart(knots: Floats) -> Floats:
    """Drop the knots that all but repeat the one before; keep at least two."""
    least = 1e-6 * max(np.ptp(knots), 1e-3)
    knots = knots[np.diff(knots, prepend=-np.inf) > least]
    return knots if len(knots) > 1 else np.r_[knots, knots + 1]


def _fit_line(
    knots: Floats, scores: Floats, positives: Floats, totals: Floats, unit: float
) -> Floats:
    """Return the log-odds at the knots. The slopes are fitted as logarithms."""
    widths = np.diff(knots)
    runs = (scores[:, np.newaxis] - knots[:-1]).clip(0, widths) / unit

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slopes, bends = np.exp(parameters[1:]), np.diff(parameters[1:])
        log_odds = parameters[0] + runs @ slopes
        errors = totals * expit(log_odds) - positives
        value = totals @ np.logaddexp(0, log_odds) - positives @ log_odds
        pull = -2 * _STIFFNESS * np.diff(bends, prepend=0, append=0)
        gradient = np.r_[errors.sum(), errors @ runs * slopes + pull]
        return value + _STIFFNESS * bends @ bends, gradient

    prior = np.log(positives.sum() / (totals - positives).sum())
    start = np.r_[
        prior - totals @ runs.sum(axis=1) / totals.sum(), np.zeros(len(widths))
    ]
    bounds = [(None, None)] + [np.log([_FLATTEST, _STEEPEST])] * len(widths)
    found = minimize(loss, start, jac=True, bounds=bounds).x
    return np.asarray(np.cumsum(np.r_[found[0], np.exp(found[1:]) * widths / unit]))


def compress_tails(scores: Floats) -> Floats:
    """Return scores as they are up to 5 in size, and under 9 however large they are.

    The sigmoid of twice a score rounds to 1 from 19 on, which would lose the order.
    """
    inner = scores.clip(-_KNEE, _KNEE)
    excess = np.log1p(np.log1p(np.abs(scores - inner))) / 2
    return np.asarray(inner + np.sign(scores) * excess)
