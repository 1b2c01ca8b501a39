"""Finding rows that are copies of one another, so that no split parts them.

A model that is scored on a copy of a training row is rewarded for memorising. Rows
that are alike by nature, as in a table of a few categories, are another matter. New
rows will resemble them just as much, so they are not counted as copies.
"""

from collections.abc import Iterator

import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from scipy.special import exprel
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._data.rows import frame_column, is_frame, take_rows

_STAMP_CELLS = 2**20  # of the minority, in which a stamp column is looked for
_AS_BY_CHANCE = 0.85
_COMMON_SHARE, _COMMON_ROWS = 0.005, 10
_DIMENSIONS = 16  # wider rows are projected to this many, to measure distances
_RADII = 0.1 / 2.0 ** np.arange(10)  # as shares of a row's distance from the mean
_BLOCK_CELLS = 2**17
_SAMPLE_ROWS = 500
_ODD = np.uint64(0x9E3779B97F4A7C15)


def find_copies(X: Table, target: Target) -> Array | None:
    """Return, for each row, the first row that it is a copy or a near-copy of.

    Copies have the same label. None means that there are none.
    """
    X, rows = as_numbers(X), target.used_rows
    codes = target.codes[rows]
    hashes = _hash_rows(X, rows, _stamp_column(X, rows[codes == MINORITY]))
    first = _merge_near_copies(X, rows, _first_equal(hashes), codes)
    distinct = np.flatnonzero(first == np.arange(len(rows)))
    if len(distinct) == len(rows) or _labels_differ(first, codes):
        return None
    if _alike_by_nature(X, rows[distinct], np.bincount(first)[distinct]):
        return None
    first = _first_equal(first * len(target.counts) + codes)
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
    first = _first_equal(_hash_rows(as_numbers(X), rows))
    common = np.bincount(first) >= max(_COMMON_SHARE * len(rows), _COMMON_ROWS)
    return [rows[first == place] for place in np.flatnonzero(common)]


def _stamp_column(X: Table, minority: Array) -> int | None:
    """Return a column, such as a time of loading, in which alone copies differ."""
    if sparse.issparse(X) or not 3 <= X.shape[1] <= _STAMP_CELLS:
        return None
    cells = _hash_cells(finite_rows(X, minority[: _STAMP_CELLS // X.shape[1]]))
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
    sample, n_rows = _sample_rows(X, distinct), sizes.sum()
    weights = sizes[:: -(-len(distinct) // _SAMPLE_ROWS)]
    if sparse.issparse(sample):
        sample = sample[:, np.unique(sample.indices)[:_SAMPLE_ROWS]].toarray()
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


def _merge_near_copies(X: Table, rows: Array, first: Array, codes: Array) -> Array:
    """Return ``first``, each row's first equal row, with near-copies joined too."""
    distinct = np.flatnonzero(first == np.arange(len(first)))
    rare = distinct[codes[distinct] == MINORITY]
    if len(rare) < 2:
        return first
    projection = _Projection(_sample_rows(X, rows[distinct]))
    if not (radius := _gap_radius(projection.apply(X, rows[rare]))):
        return first
    points = projection.apply(X, rows[distinct])
    tree, pairs = KDTree(points, balanced_tree=False, compact_nodes=False), []
    # In the tree's own order, one query leaves the next one's nodes in the cache.
    for batch in gen_batches(len(points), _BLOCK_CELLS):
        own = tree.indices[batch]
        near = tree.query(points[own], k=5, distance_upper_bound=radius)[1]
        row, place = np.nonzero((near < len(points)) & (near != own[:, np.newaxis]))
        pairs.append(distinct[np.array([own[row], near[row, place]])])
    ends = np.hstack(pairs)
    return link(ends[0], ends[1], len(first))[first]


def _gap_radius(points: Floats) -> float:
    """Return a short distance within which many rows have a twin, or 0 if none is.

    Among natural rows, four times the distance holds many times the pairs. Among
    near-copies it holds hardly any more.
    """
    # Neighbours along one axis are a sample that keeps twins together.
    start = max(len(points) - _SAMPLE_ROWS, 0) // 2
    distances = pdist(points[np.argsort(points[:, 0])[start : start + _SAMPLE_ROWS]])
    close = distances[distances < 4 * _RADII[0]]
    nearest = np.sort(squareform(distances), axis=1)[:, 1]
    for radius in _RADII:
        n_pairs, n_wider = ((close < r).sum() for r in (radius, 4 * radius))
        if (nearest < radius).mean() >= 0.1 and 3 <= n_pairs >= 0.8 * n_wider:
            return float(min(radius, 3 * close[close < radius].max()))
    return 0.0


class _Projection:
    """Rows as a few coordinates, in which every column counts alike."""

    def __init__(self, sample: Table) -> None:
        if sparse.issparse(sample):
            spreads = np.sqrt(np.ravel(sample.multiply(sample).mean(axis=0)))
        else:
            # The mean deviation, unlike the variance, is little moved by outliers.
            spreads = np.abs(sample - np.median(sample, axis=0)).mean(axis=0)
        shape, varied = (len(spreads), _DIMENSIONS), spreads > 0
        axes = np.eye(len(spreads)) if shape[0] <= shape[1] else _fixed_axes(shape)
        typical = np.median(spreads[varied]) if varied.any() else 1.0
        self.axes = axes / np.where(varied, spreads, typical)[:, np.newaxis]
        points = np.asarray(sample @ self.axes)
        lengths = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        self.axes /= np.median(lengths) or 1.0

    def apply(self, X: Table, rows: Array) -> Floats:
        """Return the coordinates of some rows."""
        return np.concatenate([block @ self.axes for block in _row_blocks(X, rows)])


def _hash_rows(X: Table, rows: Array, ignored: int | None = None) -> Array:
    """Return 64 bits per row, the same for its dense and its sparse form.

    The column ``ignored`` has no part in them.
    """
    factors = _factors(X.shape[1])
    if ignored is not None:
        factors[ignored] = 0
    return np.concatenate(
        [_hash_block(block, factors) for block in _row_blocks(X, rows)]
    )


def _hash_cells(block: Floats) -> Array:
    """Return 64 bits per cell. Their sum over a row is the row's hash."""
    return _mix(block, _factors(block.shape[1]))


def link(first: Array, second: Array, n_nodes: int) -> Array:
    """Join these pairs of nodes; return the lowest node that each is connected to."""
    edges = np.ones(len(first), dtype=bool), (first, second)
    graph = sparse.coo_matrix(edges, shape=(n_nodes, n_nodes))
    return _first_equal(connected_components(graph, directed=False)[1])


def _first_equal(keys: Array) -> Array:
    """Return, for each key, the place where that key first appears."""
    ordered = np.sort(keys)  # far quicker than np.unique, and often enough
    if (ordered[1:] != ordered[:-1]).all():
        return np.arange(len(keys))
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def _row_blocks(X: Table, rows: Array) -> Iterator[Table]:
    """Yield some rows as floats, in blocks of a bounded size."""
    width = X.nnz // X.shape[0] + 1 if sparse.issparse(X) else X.shape[1]
    for batch in gen_batches(len(rows), max(_BLOCK_CELLS // width, 256)):
        yield finite_rows(X, rows[batch])


def _sample_rows(X: Table, rows: Array) -> Table:
    """Return a few of these rows as floats, at even steps."""
    return finite_rows(X, rows[:: -(-len(rows) // _SAMPLE_ROWS)])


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
    if is_pandas_dataframe(X):
        columns = [frame_column(X, j) for j in range(X.shape[1])]
        if not all(isinstance(dtype, np.dtype) for dtype in X.dtypes):
            # A nullable column converts on its own, but not as part of a frame.
            return np.column_stack([_number_values(column) for column in columns])
    elif is_frame(X):
        columns = [frame_column(X, j) for j in range(X.shape[1])]
    else:
        columns = list(X.T) if isinstance(X, np.ndarray) else []
    if all(column.dtype.kind in "biuf" for column in columns):
        return X
    return np.column_stack([_number_values(column) for column in columns])


def _fixed_axes(shape: tuple[int, int]) -> Floats:
    """Return numbers that look random, and are the same in every call."""
    return np.random.default_rng(0).random(shape) - 0.5


def _number_values(column: Array) -> Array:
    if column.dtype.kind in "biuf":
        return column
    # Scattered numbers keep different values from passing for near-copies.
    seen: dict[str, int] = {}
    codes = [seen.setdefault(str(cell), len(seen)) for cell in column]
    return _fixed_axes((len(seen), 1))[codes, 0]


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
