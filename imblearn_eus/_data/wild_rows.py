"""Finding the few rows whose cells, such as 999999, outweigh all the other rows."""

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Array, Floats, Table

_FEWEST_ROWS = 8  # among fewer, a row may stand out by chance
_RARE = 20  # at most one row in this many is wild
_FAR = 100  # times the squared deviation of the furthest ordinary row


def _squared_deviations(X: Table) -> Floats:
    """Return each row's sum of squared deviations from the mean of all cells."""
    n_rows, n_features = X.shape
    if not sparse.issparse(X):
        deviations = X - X.mean()
        return np.asarray(np.einsum("ij,ij->i", deviations, deviations))
    sums, squares = (cells @ np.ones(n_features) for cells in (X, X.multiply(X)))
    mean = sums.sum() / (n_rows * n_features)
    return np.asarray(squares - 2 * mean * sums + n_features * mean**2)


def _find_wild(squares: Floats) -> Array:
    """Tell, from their squared deviations, which rows are wild. Usually none is.

    Wild rows are few, far beyond the others, and hold most of the variance.
    """
    none = np.zeros(len(squares), dtype=bool)
    if len(squares) < _FEWEST_ROWS:
        return none
    place = len(squares) - 1 - max(len(squares) // _RARE, 1)
    ordinary = np.partition(squares, place)[place]
    wild: Array = squares > _FAR * ordinary
    return wild if ordinary > 0 and 2 * (squares @ wild) > squares.sum() else none


def drop_wild_rows(X: Table) -> tuple[Table, Floats]:
    """Return float rows without the wild ones, and their squared deviations."""
    squares = _squared_deviations(X)
    # One wild cell can hide a lesser one.
    while (wild := _find_wild(squares)).any():
        X = X[np.flatnonzero(~wild)]
        squares = _squared_deviations(X)
    return X, squares


def clip_wild_cells(X: Table) -> Table:
    """Return float rows with no cell larger than the largest in an ordinary row."""
    ordinary = drop_wild_rows(X)[0]
    if ordinary is X:
        return X
    limit, clipped = abs(ordinary).max(), X.copy()
    cells = clipped.data if sparse.issparse(X) else clipped
    cells.clip(-limit, limit, out=cells)
    return clipped
