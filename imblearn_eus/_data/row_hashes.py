"""Telling which rows of any table are equal, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.rows import take_rows

BLOCK_CELLS = 2**17
SAMPLE_ROWS = 500
_ODD = np.uint64(0x9E3779B97F4A7C15)


def hash_rows(X: Table, rows: Array, ignored: int | None = None) -> Array:
    """Return 64 bits per row, the same for its dense and its sparse form.

    The column ``ignored`` has no part in them.
    """
    factors = _factors(X.shape[1])
    if ignored is not None:
        factors[ignored] = 0
    return np.concatenate(
        [_hash_block(block, factors) for block in row_blocks(X, rows)]
    )


def hash_cells(block: Floats) -> Array:
    """Return 64 bits per cell. Their sum over a row is the row's hash."""
    return _mix(block, _factors(block.shape[1]))


def link(first: Array, second: Array, n_nodes: int) -> Array:
    """Join these pairs of nodes; return the lowest node that each is connected to."""
    edges = np.ones(len(first), dtype=bool), (first, second)
    graph = sparse.coo_matrix(edges, shape=(n_nodes, n_nodes))
    return first_equal(connected_components(graph, directed=False)[1])


def first_equal(keys: Array) -> Array:
    """Return, for each key, the place where that key first appears."""
    ordered = np.sort(keys)  # far quicker than np.unique, and often enough
    if (ordered[1:] != ordered[:-1]).all():
        return np.arange(len(keys))
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def row_blocks(X: Table, rows: Array) -> Iterator[Table]:
    """Yield some rows as floats, in blocks of a bounded size."""
    width = X.nnz // X.shape[0] + 1 if sparse.issparse(X) else X.shape[1]
    for batch in gen_batches(len(rows), max(BLOCK_CELLS // width, 256)):
        yield finite_rows(X, rows[batch])


def sample_rows(X: Table, rows: Array) -> Table:
    """Return a few of these rows as floats, at even steps."""
    return finite_rows(X, rows[:: -(-len(rows) // SAMPLE_ROWS)])


def finite_rows(X: Table, rows: Array) -> Table:
    """Return some rows as floats, with a stand-in for missing and infinite cells."""
    block = take_rows(X, rows)
    if sparse.issparse(block):
        block = block.astype(np.float64)
        block.data[~np.isfinite(block.data)] = -np.pi
        return block
    block = np.ascontiguousarray(block, dtype=np.float64)
    finite = np.isfinite(block)
    return block if finite.all() else np.where(finite, block, -np.pi)


def as_numbers(X: Table) -> Table:
    """Return X as it is if it holds numbers only; or else number its other values."""
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(X, "iloc"):
        columns = [np.asarray(X.iloc[:, j]) for j in range(X.shape[1])]
        if not all(isinstance(dtype, np.dtype) for dtype in X.dtypes):
            # A nullable column converts on its own, but not as part of a frame.
            return np.column_stack([_number_values(column) for column in columns])
    elif hasattr(X, "columns"):
        columns = [np.asarray(X[name]) for name in X.columns]
    else:
        columns = list(X.T) if isinstance(X, np.ndarray) else []
    if all(column.dtype.kind in "biuf" for column in columns):
        return X
    return np.column_stack([_number_values(column) for column in columns])


def fixed_axes(shape: tuple[int, int]) -> Floats:
    """Return numbers that look random, and are the same in every call."""
    return np.random.default_rng(0).random(shape) - 0.5


def _number_values(column: Array) -> Array:
    if column.dtype.kind in "biuf":
        return column
    # Scattered numbers keep different values from passing for near-copies.
    seen: dict[str, int] = {}
    codes = [seen.setdefault(str(cell), len(seen)) for cell in column]
    return fixed_axes((len(seen), 1))[codes, 0]


def _factors(n_columns: int) -> Array:
    return (2 * np.arange(n_columns, dtype=np.uint64) + 1) * _ODD


def _hash_block(block: Table, factors: Array) -> Array:
    if not sparse.issparse(block):
        return np.asarray(_mix(block, factors).sum(axis=1))
    totals = np.zeros(len(block.data) + 1, dtype=np.uint64)
    np.cumsum(_mix(block.data, factors[block.indices]), out=totals[1:])
    return np.asarray(np.diff(totals[block.indptr]))


def _mix(cells: Floats, factors: Array) -> Array:
    bits: Array = (cells + 0.0).view(np.uint64)  # the sum turns -0.0 into 0.0
    for factor in (factors, _ODD):
        bits ^= bits >> np.uint64(32)
        bits *= factor
    return np.asarray(bits ^ (bits >> np.uint64(32)))
