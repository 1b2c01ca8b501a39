"""The exponent of the RBF kernel as one matrix product, for dense or sparse rows.

``-gamma * |x - v|**2`` is the dot product of ``gamma * [2 x, -|x|**2, -1]``
with ``[v, 1, |v|**2]``. The terms cancel badly far from the origin, so the
data must be centred. The centre is a median, which keeps sparse rows sparse.
"""

from collections.abc import Iterator, Sequence
from math import isqrt
from typing import Any

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.rows import dense_rows

TILE_ROWS = 256

_TILE_CELLS = 2**16
_SPARSE_TILE_CELLS = 2**18  # larger, since each sparse product has a high fixed cost
_DENSIFIED_CELLS = 2**21  # of a tile of sparse rows, in the columns that it uses
_REMOTE = 1e6  # past this gamma * |x|**2, fewer than ten digits would be left
_LOWEST = -1e30  # an exponent that float32 can hold


def aligned_empty(size: int) -> Floats:
    """Return room that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(size + 7)
    return room[-room.ctypes.data % 64 // 8 :][:size]


def find_centre(X: Table) -> Table:
    """Return a point amid the rows, which a few wild cells cannot move."""
    sample = X[:: max(X.shape[0] // 64, 1)]
    if not sparse.issparse(X):
        return np.array(np.sort(sample, axis=0)[len(sample) // 2])
    columns, counts = np.unique(sample.indices, return_counts=True)
    columns = columns[2 * counts > sample.shape[0]]
    medians = find_centre(sample[:, columns].toarray())
    return sparse.csr_array((medians, columns, [0, len(columns)]), (1, X.shape[1]))


def centred(X: Table, centre: Table) -> Table:
    """Return numeric rows less the centre; they are sparse if the centre is."""
    if not sparse.issparse(centre):
        return dense_rows(X) - centre
    return sparse.csr_array(X) - centre[np.zeros(X.shape[0], np.intp)]


def squared_norms(X: Table) -> Floats:
    """Return the squared length of each row."""
    if sparse.issparse(X):
        return np.asarray(X.multiply(X) @ np.ones(X.shape[1]))
    return np.asarray(np.einsum("ij,ij->i", X, X))


def extend(vectors: Table) -> Table:
    """Append the columns ``1`` and ``|v|**2`` to centred vectors."""
    return _append(vectors, 1.0, squared_norms(vectors))


def multiples_of(gammas: Sequence[float]) -> list[float]:
    """Return each gamma as a multiple of the least, which may be zero if all are."""
    least = min(gammas)
    return [float(gamma / least) if least else 1.0 for gamma in gammas]


def exponent_tiles(
    rows: Table, extended: Table, gamma: float, triangle: bool = False
) -> Iterator[tuple[slice, slice, Floats]]:
    """Yield some vectors, some centred rows, and their exponents, a row per vector.

    A tile is valid until the next one is asked for. With ``triangle``, a span of rows
    meets only the vectors up to its own end.
    """
    norms = gamma * squared_norms(rows)
    remote = np.flatnonzero(norms > _REMOTE)
    products = _sparse_products if sparse.issparse(rows) else _dense_products
    for vectors, span, tile in products(rows, norms, gamma, extended, triangle):
        for row in remote[(span.start <= remote) & (remote < span.stop)]:
            differences = centred(extended[vectors, :-2], rows[[row]])
            tile[:, row - span.start] = -gamma * squared_norms(differences)
        yield vectors, span, tile


def exponent_matrix(X: Table, gamma: float, dtype: type[np.floating[Any]]) -> Array:
    """Return the exponents of centred rows with themselves."""
    matrix = np.empty((X.shape[0], X.shape[0]), dtype=dtype)
    for vectors, span, tile in exponent_tiles(X, extend(X), gamma, triangle=True):
        # Rounding could lift the kernel of two identical rows above 1.
        matrix[span, vectors] = tile.clip(_LOWEST, 0.0, out=matrix[vectors, span]).T
    np.fill_diagonal(matrix, 0.0)
    return matrix


def _append(X: Table, first: Floats | float, second: Floats | float) -> Table:
    ends = np.empty((X.shape[0], 2))
    ends[:, 0], ends[:, 1] = first, second
    if sparse.issparse(X):
        return sparse.csr_array(sparse.hstack([X, sparse.csr_array(ends)], "csr"))
    return np.concatenate([X, ends], axis=1)


def _spans(count: int, size: int) -> list[slice]:
    return [slice(i, min(i + size, count)) for i in range(0, count, size)]


def _dense_products(
    rows: Floats, norms: Floats, gamma: float, extended: Floats, triangle: bool
) -> Iterator[tuple[slice, slice, Floats]]:
    factors = np.empty((extended.shape[1], len(rows)))  # BLAS is quickest this way up
    np.multiply(rows.T, 2 * gamma, out=factors[:-2])
    factors[-2], factors[-1] = -norms, -gamma
    height = min(len(rows), TILE_ROWS // 2 if triangle else TILE_ROWS)
    width = _TILE_CELLS // height
    buffer = aligned_empty(height * min(width, len(extended)))
    for span in _spans(len(rows), height):
        for vectors in _spans(span.stop if triangle else len(extended), width):
            left, right = extended[vectors], factors[:, span]
            tile = buffer[: len(left) * right.shape[1]].reshape(len(left), -1)
            with np.errstate(over="ignore", invalid="ignore"):  # only for remote rows
                np.matmul(left, right, out=tile)
            yield vectors, span, tile


def _sparse_products(
    rows: Table, norms: Floats, gamma: float, extended: Table, triangle: bool
) -> Iterator[tuple[slice, slice, Floats]]:
    """Make a few rows at a time dense, in those columns alone that they use."""
    factors = _append(rows * (2 * gamma), -norms, -gamma)
    n_rows, n_columns = factors.shape
    height = max(
        _DENSIFIED_CELLS // n_columns,
        isqrt(_DENSIFIED_CELLS * n_rows // max(factors.nnz, 1)),
    )
    height = min(max(height, 1), n_rows, TILE_ROWS)
    for span in _spans(n_rows, height):
        part = factors[span]
        used = np.unique(part.indices)
        left = (extended[: span.stop] if triangle else extended)[:, used]
        right = part[:, used].T.toarray(order="C")
        for vectors in _spans(left.shape[0], _SPARSE_TILE_CELLS // height):
            yield vectors, span, left[vectors] @ right
