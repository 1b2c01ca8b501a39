"""Kang and Cho's three rules for combining members.

Scores are by code: with two classes one column, positive for the minority, and with
more a column per class.
"""

import numpy as np

from imblearn_eus._base.aliases import Floats

RULES = ("majority_vote", "weighted_vote", "function_value")

# Margins are rounded to this grid, so that sums of weights can tie, and so that a
# tie-break of under half a step cannot overturn one.
_DECIMALS = 6
_TIE_BREAK = 0.4 * 10.0**-_DECIMALS


def vote_weights(accuracies: Floats, n_rows: int) -> Floats:
    """Return the log-odds of training accuracies, finite and never negative."""
    # Laplace's rule: as if each member had one more row right and one more wrong.
    odds = (accuracies * n_rows + 1) / ((1 - accuracies) * n_rows + 1)
    weights: Floats = np.log(np.maximum(odds, 1.0))
    return weights if weights.max() > 1e-12 else np.ones_like(weights)


def vote_margin(mean_votes: Floats, mean_values: Floats) -> Floats:
    """Return the vote margin, with ties broken by the mean decision value."""
    squashed = mean_values / (1 + np.abs(mean_values))
    return np.asarray(np.round(mean_votes, _DECIMALS) + _TIE_BREAK * squashed)
