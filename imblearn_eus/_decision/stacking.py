"""Weighing several models by their held-out scores."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._decision.held_out import clip_wild_scores

_PULL = 1.5  # towards the prior shares, in rows' worth of log loss
_RIDGE = 0.01  # keeps the weights finite when the classes separate
_NEGLIGIBLE = 0.02  # a smaller share is not worth its time in predicting


def fit_stacking(
    scores: Floats, rare: Array, weights: Floats, prior: Floats
) -> tuple[Floats, Floats, float]:
    """Return each column's share, its weight, and the intercept of their sum.

    This is a logistic regression on standardised columns whose coefficients may not
    be negative, and are pulled towards the proportions of ``prior``. The shares are
    those coefficients, scaled to add up to 1.
    """
    scores = np.column_stack([clip_wild_scores(column, rare) for column in scores.T])
    # Halfway, on a log scale, between the true class frequencies and even ones.
    weights = weights * rare.sum() / weights[rare].sum()
    weights[~rare] *= np.sqrt(rare.sum() / weights[~rare].sum())
    means = np.average(scores, axis=0, weights=weights)
    spreads = np.sqrt(np.average((scores - means) ** 2, axis=0, weights=weights))
    varied = spreads > 1e-9 * np.abs(means) + 1e-12
    spreads[~varied] = np.inf
    coef = _fit_coefficients((scores - means) / spreads, rare, weights, prior) * varied
    if coef.sum() < 1e-6:  # No column tells the classes apart.
        coef = prior
    coef = np.where(coef < min(_NEGLIGIBLE * coef.sum(), coef.max()), 0.0, coef)
    shares = coef / coef.sum()
    return shares, shares / spreads, float(-means @ (shares / spreads))


def _fit_coefficients(Z: Floats, rare: Array, weights: Floats, prior: Floats) -> Floats:
    def loss(parameters: Floats) -> tuple[float, Floats]:
        coef, log_odds = parameters[1:], Z @ parameters[1:] + parameters[0]
        errors, stray = weights * (expit(log_odds) - rare), coef - prior * coef.sum()
        value = weights @ (np.logaddexp(0, log_odds) - rare * log_odds)
        value += (_PULL * stray @ stray + _RIDGE * coef @ coef) / 2
        slopes = errors @ Z + _PULL * (stray - stray @ prior) + _RIDGE * coef
        return value, np.append(errors.sum(), slopes)

    bounds = [(None, None), *[(0, None)] * len(prior)]
    return np.asarray(minimize(loss, [0, *prior], jac=True, bounds=bounds).x[1:])
