"""Finding rows that are copies of one another, so that no split parts them.

A model that is scored on a copy of a training row is rewarded for memorising. Rows
that are alike by nature, as in a table of a few categories, are another matter. New
rows will resemble them just as much, so they are not counted as copies.
"""

import numpy as np
from scipy import sparse
from scipy.special import exprel

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._data.near_copies import merge_near_copies
from imblearn_eus._data.row_hashes import (
    SAMPLE_ROWS,
    as_numbers,
    finite_rows,
    first_equal,
    hash_cells,
    hash_rows,
    sample_rows,
)
from imblearn_eus._data.target import MINORITY, Target

_STAMP_CELLS = 2**20  # of the minority, in which a stamp column is looked for
_AS_BY_CHANCE = 0.85
_COMMON_SHARE, _COMMON_ROWS = 0.005, 10


def find_copies(X: Table, target: Target) -> Array | None:
    """Return, for each row, the first row that it is a copy or a near-copy of.

    Copies have the same label. None means that there are none.
    """
    X, rows = as_numbers(X), target.used_rows
    codes = target.codes[rows]
    hashes = hash_rows(X, rows, _stamp_column(X, rows[codes == MINORITY]))
    first = merge_near_copies(X, rows, first_equal(hashes), codes)
    distinct = np.flatnonzero(first == np.arange(len(rows)))
    if len(distinct) == len(rows) or _labels_differ(first, codes):
        return None
    if _alike_by_nature(X, rows[distinct], np.bincount(first)[distinct]):
        return None
    first = first_equal(first * len(target.counts) + codes)
    # A value that a large part of its class has, such as "nothing measured", is
    # common by nature, and would not fit in one fold either.
    limits = np.maximum(target.counts / 5, np.minimum(target.counts / 2, 10))
    copied = np.bincount(first)[first] <= limits[codes]
    originals = np.arange(len(target.codes))
    originals[rows[copied]] = rows[first[copied]]
    return originals if (originals[rows] != rows).any() else None


def find_common_rows(X: Table, target: Target) -> list[Array]:
    """Return each large set of equal rows, whatever their labels."""
    rows = target.used_rows
    first = first_equal(hash_rows(as_numbers(X), rows))
    common = np.bincount(first) >= max(_COMMON_SHARE * len(rows), _COMMON_ROWS)
    return [rows[first == place] for place in np.flatnonzero(common)]


def _stamp_column(X: Table, minority: Array) -> int | None:
    """Return a column, such as a time of loading, in which alone copies differ."""
    if sparse.issparse(X) or not 3 <= X.shape[1] <= _STAMP_CELLS:
        return None
    cells = hash_cells(finite_rows(X, minority[: _STAMP_CELLS // X.shape[1]]))
    hashes = cells.sum(axis=1, keepdims=True)
    without = _n_distinct(hashes - cells)
    column, n_left = int(without.argmin()), without.min()
    if not 10 <= n_left <= 0.9 * _n_distinct(hashes)[0]:
        return None
    # Rows agree in the other columns by chance, unless some of those rarely repeat.
    n_varied = np.count_nonzero(np.delete(_n_distinct(cells), column) >= 0.9 * n_left)
    return column if n_varied >= 2 else None


def _n_distinct(columns: Array) -> Array:
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(columns.T)), axis=1))


def _labels_differ(first: Array, codes: Array) -> bool:
    """Tell whether the minority's alike rows mostly have twins in other classes."""
    sizes = np.bincount(first)
    rare = np.bincount(first[codes == MINORITY], minlength=len(sizes))
    repeated = (sizes > 1) & (rare > 0)
    return bool(2 * (rare < sizes)[repeated].sum() > repeated.sum())


def _alike_by_nature(X: Table, distinct: Array, sizes: Array) -> bool:
    """Tell whether the columns have so few values that rows repeat by chance.

    ``sizes`` says how often each of the distinct rows is present.
    """
    if sizes.min() > 1 and np.mean(sizes == sizes.min()) >= 1 / 3:
        return False  # Chance would not give so many rows one size, and none a smaller.
    sample, n_rows = sample_rows(X, distinct), sizes.sum()
    weights = sizes[:: -(-len(distinct) // SAMPLE_ROWS)]
    if sparse.issparse(sample):
        sample = sample[:, np.unique(sample.indices)[:SAMPLE_ROWS]].toarray()
    # These are the chances of two distinct rows being alike, and of each row itself,
    # if the columns were independent.
    alike, chances = 1.0, np.ones(len(sample))
    for column in sample.T:
        _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
        alike *= float(counts @ counts) / len(column) ** 2
        others = np.bincount(places, weights)[places] - weights
        chances *= others / np.maximum(weights.sum() - weights, 1)
    expected = n_rows * np.average(exprel(-n_rows * chances), weights=weights)
    shares = len(distinct) / expected, (n_rows - expected) / (n_rows - len(distinct))
    values_run_out = 3 * len(distinct) <= n_rows and len(distinct) * alike >= 0.1
    return bool(min(shares) >= _AS_BY_CHANCE or values_run_out)
