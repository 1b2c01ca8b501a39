"""Finding the few rows whose cells, such as 999999, outweigh all the other rows."""

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Array, Floats, Table

_FEWEST_ROWS = 8  # among fewer, a row may stand out by chance
# At most one row in so many is wild, if its squared deviation is so many times that
# of the furthest ordinary row. A code for "missing" may fill many minority rows.
_FEW_AND_FAR, _MANY_AND_VERY_FAR = (20, 100), (4, 10_000)


def _squared_deviations(X: Table, centre: float | None = None) -> Floats:
    """Return each row's sum of squared deviations, by default from the mean cell."""
    n_rows, n_features = X.shape
    if not sparse.issparse(X):
        deviations = X - (X.mean() if centre is None else centre)
        return np.asarray(np.einsum("ij,ij->i", deviations, deviations))
    sums, squares = (cells @ np.ones(n_features) for cells in (X, X.multiply(X)))
    centre = sums.sum() / (n_rows * n_features) if centre is None else centre
    return np.asarray(squares - 2 * centre * sums + n_features * centre**2)


def _find_wild(X: Table, squares: Floats) -> Array:
    """Tell which rows are wild, given their squared deviations. Usually none is."""
    if len(squares) < _FEWEST_ROWS:
        return np.zeros(len(squares), dtype=bool)
    wild = _stand_out(squares, *_FEW_AND_FAR)
    if wild.any() or not _stand_out(squares, _MANY_AND_VERY_FAR[0], 4).any():
        return wild
    # Many wild cells drag the mean so far that no row seems near it.
    centre = 0.0 if sparse.issparse(X) else float(np.median(X))
    return _stand_out(_squared_deviations(X, centre), *_MANY_AND_VERY_FAR)


def _stand_out(squares: Floats, one_in: int, factor: float) -> Array:
    """Tell which rows are far beyond the others, if those hold most of the variance."""
    place = len(squares) - 1 - max(len(squares) // one_in, 1)
    ordinary = np.partition(squares, place)[place]
    far: Array = squares > factor * ordinary
    return far & bool(ordinary > 0 and 2 * (squares @ far) > squares.sum())


def drop_wild_rows(X: Table) -> tuple[Table, Floats]:
    """Return float rows without the wild ones, and their squared deviations."""
    squares = _squared_deviations(X)
    # One wild cell can hide a lesser one.
    while (wild := _find_wild(X, squares)).any():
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
