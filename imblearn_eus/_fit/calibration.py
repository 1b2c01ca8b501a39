"""Turning held-out scores into probabilities at the true class frequencies."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._data.labels import Target
from imblearn_eus._fit.held_out import HeldOut, weighted_quantiles
from imblearn_eus._fit.weights import effective_count

_PIECES = 6
_SMOOTHNESS_PENALTY = 2.0  # on unequal slopes, in units of one row's log loss
_MIN_SLOPE, _MAX_SLOPE = 1e-3, 1e3  # even on noise, probabilities rise with the score
_BINS = 2048
_SLOPE_PRECISION = 10.0  # of the prior on a recalibrated slope's logarithm
# For each objective of several classes, the power that suits true probabilities.
_PRIOR_POWER = {"g_mean": 1.0, "f1": 0.4}
_SIGNS = np.array([-1.0, 1.0])


@record("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """The minority's log-odds, as a rising, piecewise linear function of the score.

    One straight line is Platt's method. It is under-confident at the top, where users
    act, because the scores of SVMs and forests level off there.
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
        knots = _distinct(weighted_quantiles(scores, emphasis, levels))
        # Platt's targets, just short of 0 and 1, keep the slope finite.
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
        piece = self.knots[1:-1].searchsorted(scores)
        return self.log_odds[piece] + self._slopes[piece] * (scores - self.knots[piece])

    def invert(self, log_odds: Floats) -> Floats:
        """Return the scores that have these log-odds."""
        return self._inverse(log_odds)

    def shift(self, scores: Floats, terms: Floats) -> Floats:
        """Return how far the scores must move to add these terms to the log-odds."""
        log_odds = self(scores)
        return self.invert(log_odds + terms) - self.invert(log_odds)

    @cached_property
    def _slopes(self) -> Floats:
        return np.asarray(np.diff(self.log_odds) / np.diff(self.knots))

    @cached_property
    def _inverse(self) -> "Calibration":
        return Calibration(self.log_odds, self.knots)


@record("class_decision")
@dataclass(frozen=True, eq=False)
class ClassDecision:
    """Vector scaling of several classes' scores, and the held-out logits."""

    slopes: Floats
    intercepts: Floats
    held_out: Floats  # a column per code; NaN in a row that was never held out
    codes: Array  # of the rows that were
    weights: Floats

    @classmethod
    def fit(cls, scores: Floats, target: Target) -> "ClassDecision":
        """Fit to each class's held-out scores, which may be NaN."""
        scored = np.isfinite(scores).any(axis=1)
        # A fold that had no row of a class to train on could not have predicted it.
        known = np.where(np.isnan(scores), np.nanmin(scores, axis=0), scores)
        known[~scored] = np.nan
        codes, weights = target.codes[scored], target.weights_of(np.flatnonzero(scored))
        slopes, intercepts = _fit_vector_scaling(known[scored], codes, weights)
        return cls(slopes, intercepts, known * slopes + intercepts, codes, weights)

    def check(self) -> None:
        """Refuse arrays that do not have an entry for each class."""
        check_shape("held_out", self.held_out, None, self.slopes.size)
        check_shape("slopes", self.slopes, self.intercepts.size)
        check_shape("intercepts", self.intercepts, self.slopes.size)
        check_indices("codes", self.codes, self.slopes.size)

    @property
    def scored(self) -> Floats:
        """The logits of the rows that were held out."""
        return np.asarray(self.held_out[~np.isnan(self.held_out[:, 0])])

    def adjusted(self, slope: float, terms: Floats) -> "ClassDecision":
        """Return this with every logit multiplied, and then a term for each added."""
        return replace(
            self,
            slopes=slope * self.slopes,
            intercepts=slope * self.intercepts + terms,
            held_out=slope * self.held_out + terms,
        )

    def logits(self, scores: Floats) -> Floats:
        """Return the log-probabilities, but for a constant in each row."""
        return scores * self.slopes + self.intercepts

    def choose_offsets(self, objective: str) -> tuple[Floats, float]:
        """Return what to take off each logit, and the objective's score then.

        This is logit adjustment: probabilities are divided by a power of the class
        frequencies. An offset for each class would overfit the few rare rows.
        """
        logits = self.scored
        truth = np.equal.outer(np.arange(logits.shape[1]), self.codes) * self.weights
        log_shares = np.log(truth.sum(axis=1) / self.weights.sum())

        def penalised_score(power: float) -> float:
            # Soft votes make the score smooth in the power.
            votes = softmax((logits - power * log_shares) / 0.3, axis=1)
            penalty = 0.02 * (power - _PRIOR_POWER[objective]) ** 2
            return _score(objective, truth @ votes) - penalty

        offsets = max(np.linspace(0, 1.25, 26), key=penalised_score) * log_shares
        votes = np.eye(len(offsets))[(logits - offsets).argmax(axis=1)]
        return offsets, _score(objective, truth @ votes)


def recalibrate(
    logits: Floats, codes: Array, weights: Floats, *, fit_slope: bool
) -> tuple[float, Floats]:
    """Return a factor for all logits, and a term for each class's, that suit some rows.

    This is Cox's logistic recalibration. Each class's mean probability comes out as its
    share of the rows. The factor is shrunk towards 1, since few rows say little of it.
    """
    truth = np.equal.outer(codes, np.arange(logits.shape[1]))
    rarest = np.argmin(weights @ truth)
    own = weights[codes == rarest]
    weights = weights * effective_count(own) / own.sum()

    def loss(parameters: Floats) -> tuple[float, Floats]:
        log_slope, slope = parameters[0], np.exp(parameters[0])
        logs = log_softmax(slope * logits + parameters[1:], axis=1)
        errors = weights[:, np.newaxis] * (np.exp(logs) - truth)
        value = _SLOPE_PRECISION * log_slope**2 / 2 - weights @ logs[truth]
        of_slope = slope * (errors * logits).sum() + _SLOPE_PRECISION * log_slope
        return value, np.r_[of_slope, errors.sum(axis=0)]

    start = np.r_[0, np.log(weights @ truth / (weights @ softmax(logits, 1) + 1e-300))]
    bounds = [(-5 * fit_slope, 5 * fit_slope)] + [(None, None)] * logits.shape[1]
    found = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
    return float(np.exp(found[0])), found[1:] - found[-1]


def check_multiclass_objective(objective: Any, n_classes: int) -> None:
    """Refuse an objective that is defined for two classes only."""
    if not isinstance(objective, str) or objective not in _PRIOR_POWER:
        raise ValueError(
            f"With {n_classes} classes, `objective` must be 'g_mean' or 'f1'; got "
            f"{objective!r}, which needs two classes."
        )


def two_columns(log_odds: Floats) -> Floats:
    """Return the probabilities of two classes, given the log-odds of the second."""
    return np.asarray(expit(log_odds[:, np.newaxis] * _SIGNS))


def _distinct(knots: Floats) -> Floats:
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
        pull = -2 * _SMOOTHNESS_PENALTY * np.diff(bends, prepend=0, append=0)
        gradient = np.r_[errors.sum(), errors @ runs * slopes + pull]
        return value + _SMOOTHNESS_PENALTY * bends @ bends, gradient

    prior = np.log(positives.sum() / (totals - positives).sum())
    start = np.r_[
        prior - totals @ runs.sum(axis=1) / totals.sum(), np.zeros(len(widths))
    ]
    bounds = [(None, None)] + [np.log([_MIN_SLOPE, _MAX_SLOPE])] * len(widths)
    found = minimize(loss, start, jac=True, bounds=bounds).x
    return np.asarray(np.cumsum(np.r_[found[0], np.exp(found[1:]) * widths / unit]))


def _fit_vector_scaling(scores: Floats, codes: Array, weights: Floats) -> Floats:
    """Fit a multinomial regression in which each class sees only its own score."""
    n_classes, weights = scores.shape[1], weights / weights.mean()
    truth = np.equal.outer(codes, np.arange(n_classes))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slopes, intercepts = parameters.reshape(2, -1)
        logs = log_softmax(scores * slopes + intercepts, axis=1)
        errors = weights[:, np.newaxis] * (np.exp(logs) - truth)
        # The ridge term keeps the slopes finite when the classes separate.
        penalty = _SMOOTHNESS_PENALTY * (slopes - slopes.mean()) + 0.01 * slopes
        gradient = (errors * scores).sum(axis=0) + penalty, errors.sum(axis=0)
        return penalty @ slopes / 2 - weights @ logs[truth], np.ravel(gradient)

    start = np.r_[np.ones(n_classes), np.log(weights @ truth / len(codes))]
    bounds = [(_MIN_SLOPE, None)] * n_classes + [(None, None)] * n_classes
    return np.reshape(minimize(loss, start, jac=True, bounds=bounds).x, (2, -1))


def _score(objective: str, confusion: Floats) -> float:
    """Return the G-mean or the macro-F1. Rows are true classes."""
    right, actual = confusion.diagonal(), confusion.sum(axis=1)
    if objective == "f1":
        return float(np.mean(2 * right / (actual + confusion.sum(axis=0))))
    return float(np.prod((right / actual) ** (1 / len(right))))
