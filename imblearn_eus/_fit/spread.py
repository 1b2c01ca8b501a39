"""Putting held-out scores on the scale of the scores that new rows will get.

A held-out row is scored by one fold's members, and a new row by the mean of all folds.
The mean is less noisy, so new rows spread less, and a threshold taken from held-out
scores would flag too few of them.
"""

import numpy as np
from scipy.special import expit, logit, ndtr
from sklearn.isotonic import isotonic_regression

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._fit.held_out import HeldOut, weighted_quantiles

_PROBES = 200
_STRETCHES = 10  # of the score, each with its own level of noise
_KNOTS = 129
_ROUNDS = 3
_FLATTEST = 0.4  # the slope that the correction keeps, so that no scores become equal


def probe_rows(scores: Floats, is_minority: Array) -> Array:
    """Pick a few rows that span each class's held-out scores, which may be NaN."""
    picks = []
    for side in (is_minority, ~is_minority):
        rows = np.flatnonzero(side & ~np.isnan(scores))
        places = np.linspace(0, len(rows) - 1, min(_PROBES // 2, len(rows)))
        picks.append(rows[np.argsort(scores[rows])[places.astype(np.intp)]])
    return np.concatenate(picks)


def match_spread(held_out: HeldOut, fold_scores: Floats) -> Floats:
    """Return the held-out scores, in the same order, with the spread of new rows.

    ``fold_scores`` has a row per probe row and a column per fold, and shows how noisy
    one fold is. The quantiles of the scores are moved until that noise, added to them,
    gives back the held-out ones.
    """
    reach = np.log(2 * len(held_out.scores))
    levels = expit(np.linspace(-reach, reach, _KNOTS))
    knots = weighted_quantiles(held_out.scores, held_out.weights, levels)
    mass = np.gradient(levels) / np.gradient(levels).sum()
    noise = _noise_at(knots, fold_scores)

    def blurred(centres: Floats, width: float, points: Floats) -> Floats:
        below = ndtr((points[:, np.newaxis] - centres) / (width * noise)) @ mass
        return np.asarray(logit(below.clip(1e-12, 1 - 1e-12)))

    # Both sides get one dose of noise, which smooths them. The guess gets another.
    wanted, moved, floor = blurred(knots, 1, knots), knots, _FLATTEST * knots
    margin = np.array([0.5, 1, 2, 4])
    below, above = knots[0] - noise[0] * margin[::-1], knots[-1] + noise[-1] * margin
    grid = np.r_[below, knots, above]
    for _ in range(_ROUNDS):
        excess = np.interp(wanted, blurred(moved, 2**0.5, grid), grid) - knots
        moved = (moved - excess).clip(knots - 2 * noise, knots + 2 * noise)
        moved = floor + isotonic_regression(moved - floor, sample_weight=mass)
    return held_out.scores + np.interp(held_out.scores, knots, moved - knots)


def _noise_at(scores: Floats, fold_scores: Floats) -> Floats:
    """Return the typical deviation of one fold from the mean, at these scores."""
    means, deviations = fold_scores.mean(axis=1), fold_scores.std(axis=1)
    stretches = np.array_split(np.argsort(means), min(_STRETCHES, len(means)))
    at, noise = (
        [np.median(v[rows]) for rows in stretches] for v in (means, deviations)
    )
    return np.asarray(np.interp(scores, at, noise) + 1e-12)
