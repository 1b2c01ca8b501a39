"""Turning held-out scores into probabilities at the true class frequencies."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from imblearn_eus._base.aliases import Floats
from imblearn_eus._decision.held_out import HeldOut

_FLATTEST = 1e-3  # even on noise, probabilities must rise with the score


def fit_sigmoid(held_out: HeldOut) -> tuple[float, float]:
    """Return the slope and intercept of the minority's log-odds (Platt's method)."""
    scores, rare = held_out.scores, held_out.is_minority
    # Targets just short of 0 and 1 keep the slope finite on separable classes.
    targets = np.where(rare, 1 - 1 / (rare.sum() + 2), 1 / ((~rare).sum() + 2))
    weights = held_out.weights / held_out.weights[rare].sum()

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] * scores + line[1]
        errors = weights * (expit(log_odds) - targets)
        value = weights @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return value, np.array([errors @ scores, errors.sum()])

    start = [1.0, -np.log(weights[~rare].sum())]
    bounds = [(_FLATTEST, None), (None, None)]
    slope, intercept = minimize(loss, start, jac=True, bounds=bounds).x
    return float(slope), float(intercept)


def two_columns(log_odds: Floats) -> Floats:
    """Return the probabilities of two classes, given the log-odds of the second."""
    return np.asarray(expit(np.column_stack([-log_odds, log_odds])))
