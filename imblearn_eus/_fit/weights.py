"""Allowing for row weights so uneven that a few rows would stand for a whole class.

Weights that are unrelated to a class's rows do not change what is to be learned; they
only add variance (DuMouchel and Duncan, 1983). Those may be evened out at no cost.
Weights that follow the rows say which rows matter, and are used as they are given.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.stats import chi2, kruskal, rankdata

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.copies import as_numbers, finite_rows
from imblearn_eus._data.labels import Target
from imblearn_eus._data.rows import take_rows

_ENOUGH_ROWS = 200
_TESTED = 1000  # rows of a class, and columns of a sparse matrix
_BINS = 4
_SIGNIFICANCE = 1e-3


def effective_count(weights: Floats) -> float:
    """Return how many rows of equal weight these are worth, by Kish's formula."""
    weights = weights / weights.max()
    return float(weights.sum() ** 2 / (weights @ weights))


def temper_weights(X: Table, target: Target) -> Target:
    """Even out noisy weights.

    They are raised to a power below 1, until they are worth half of each class's rows,
    or 200. If they depend on the class, the classes keep their shares of the total.
    """
    if (given := target.weights) is None:
        return target
    classes = target.rows_by_code()
    power = min(_power(given[rows]) for rows in classes)
    if power == 1 or any(_follow_rows(X, rows, given) for rows in classes):
        return target
    weights = given**power
    if kruskal(*(given[rows] for rows in classes)).pvalue < _SIGNIFICANCE:
        scale = weights.sum() / given.sum()
        for rows in classes:
            weights[rows] *= scale * given[rows].sum() / weights[rows].sum()
    return replace(target, weights=weights)


def _power(weights: Floats) -> float:
    """Return the highest power, up to 1, at which the weights are worth enough rows."""
    enough = min(len(weights) / 2, _ENOUGH_ROWS)
    if effective_count(weights) >= enough:
        return 1.0
    return float(brentq(lambda power: effective_count(weights**power) - enough, 0, 1))


def _follow_rows(X: Table, rows: Array, weights: Floats) -> bool:
    """Tell whether the weights of some rows depend on any column.

    This is the Kruskal-Wallis test among each column's quartiles, with Bonferroni's
    correction.
    """
    rows = rows[:: -(-len(rows) // _TESTED)]
    ranks = rankdata(weights[rows])
    if not ranks.std():
        return False
    ranks = (ranks - ranks.mean()) / ranks.std()
    cells = finite_rows(as_numbers(take_rows(X, rows)), np.arange(len(rows)))
    if sparse.issparse(cells):
        filled, counts = np.unique(cells.indices, return_counts=True)
        cells = cells[:, filled[np.argsort(-counts)[:_TESTED]]].toarray()
    bins = (rankdata(cells, axis=0) - 1) * _BINS // len(rows)
    statistics = sum(
        (ranks @ (bins == place)) ** 2 / (bins == place).sum(axis=0).clip(1)
        for place in range(_BINS)
    )
    return bool(np.any(chi2.sf(statistics, _BINS - 1) * cells.shape[1] < _SIGNIFICANCE))
