"""Probabilities and decisions among several classes, from a score for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._data.labels import Target

_PULL = 2.0  # of each slope towards their mean, in rows' worth of log loss
_RIDGE = 0.01  # keeps the slopes finite when the classes separate
_FLATTEST = 1e-3
_POWERS = np.linspace(0, 1.25, 26)
_SOFTNESS = 0.3  # in log-odds; a row this near a tie counts partly for both classes
_USUAL_POWER = {"g_mean": 1.0, "f1": 0.4}  # about right if probabilities are
_RELUCTANCE = 0.02  # the gain that it takes to move a whole unit from there


@record("class_decision")
@dataclass(frozen=True, eq=False)
class ClassDecision:
    """A line per class that turns its score into a logit, and the held-out logits."""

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
        slopes, intercepts = _fit_lines(known[scored], codes, weights)
        return cls(slopes, intercepts, known * slopes + intercepts, codes, weights)

    def check(self) -> None:
        """Refuse arrays that do not have an entry for each class."""
        check_shape("held_out", self.held_out, None, self.slopes.size)
        check_shape("slopes", self.slopes, self.intercepts.size)
        check_shape("intercepts", self.intercepts, self.slopes.size)
        check_indices("codes", self.codes, self.slopes.size)

    def logits(self, scores: Floats) -> Floats:
        """Return the log-probabilities, but for a constant in each row."""
        return scores * self.slopes + self.intercepts

    def choose_offsets(self, objective: str) -> tuple[Floats, float]:
        """Return what to take off each logit, and the objective's score then.

        Probabilities are divided by a power of the class frequencies. Only that power
        is searched for: an offset per class would follow the luck of a few rare rows.
        """
        logits = self.held_out[~np.isnan(self.held_out[:, 0])]
        truth = np.equal.outer(np.arange(logits.shape[1]), self.codes) * self.weights
        log_shares = np.log(truth.sum(axis=1) / self.weights.sum())

        def merit(power: float) -> float:
            votes = softmax((logits - power * log_shares) / _SOFTNESS, axis=1)
            stray = power - _USUAL_POWER[objective]
            return _score(objective, truth @ votes) - _RELUCTANCE * stray**2

        offsets = max(_POWERS, key=merit) * log_shares
        votes = np.eye(len(offsets))[(logits - offsets).argmax(axis=1)]
        return offsets, _score(objective, truth @ votes)


def check_multiclass_objective(objective: Any, n_classes: int) -> None:
    """Refuse an objective that is defined for two classes only."""
    if not isinstance(objective, str) or objective not in _USUAL_POWER:
        raise ValueError(
            f"With {n_classes} classes, `objective` must be 'g_mean' or 'f1'; got "
            f"{objective!r}, which needs two classes."
        )


def _fit_lines(scores: Floats, codes: Array, weights: Floats) -> Floats:
    """Fit a multinomial regression in which each class sees only its own score."""
    n_classes, weights = scores.shape[1], weights / weights.mean()
    truth = np.equal.outer(codes, np.arange(n_classes))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slopes, intercepts = parameters.reshape(2, -1)
        logs = log_softmax(scores * slopes + intercepts, axis=1)
        errors = weights[:, np.newaxis] * (np.exp(logs) - truth)
        penalty = _PULL * (slopes - slopes.mean()) + _RIDGE * slopes
        gradient = (errors * scores).sum(axis=0) + penalty, errors.sum(axis=0)
        return penalty @ slopes / 2 - weights @ logs[truth], np.ravel(gradient)

    start = np.r_[np.ones(n_classes), np.log(weights @ truth / len(codes))]
    bounds = [(_FLATTEST, None)] * n_classes + [(None, None)] * n_classes
    return np.reshape(minimize(loss, start, jac=True, bounds=bounds).x, (2, -1))


def _score(objective: str, confusion: Floats) -> float:
    """Return the G-mean or the macro-F1. Rows are true classes."""
    right, actual = confusion.diagonal(), confusion.sum(axis=1)
    if objective == "f1":
        return float(np.mean(2 * right / (actual + confusion.sum(axis=0))))
    return float(np.prod((right / actual) ** (1 / len(right))))
