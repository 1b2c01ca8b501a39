"""The RBF kernel as one matrix product and one exponential.

``-gamma * |x - v|**2`` is the dot product of ``gamma * [2 x, -|x|**2, -1]``
with ``[v, 1, |v|**2]``. The terms cancel badly far from the origin, so the
data must be centred.
"""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from imblearn_eus._base.aliases import Array, Floats

TILE_ROWS = 256
TILE_VECTORS = 256
ROUGHNESS = 1e-7

_UNDERFLOW = -80  # exponents below this give subnormal float32s, which are slow
_REMOTE = 1e6  # past this gamma * |x|**2, fewer than ten digits would be left
_WIDE = 96  # from this many features, BLAS on all rows beats a loop on some


def find_centre(X: Floats) -> Floats:
    """Return a point amid the rows, which a few wild cells cannot move."""
    sample = X[:: max(len(X) // 64, 1)]
    return np.array(np.sort(sample, axis=0)[len(sample) // 2])


def extend(vectors: Floats, centre: Floats | float = 0.0) -> Floats:
    """Centre the vectors, and append the columns ``1`` and ``|v|**2``."""
    extended = np.empty((len(vectors), vectors.shape[1] + 2))
    vectors = np.subtract(vectors, centre, out=extended[:, :-2])
    extended[:, -2] = 1.0
    extended[:, -1] = np.einsum("ij,ij->i", vectors, vectors)
    return extended


class RowTile:
    """A few centred rows, made ready to meet tiles of extended vectors."""

    def __init__(self, rows: Floats, gamma: float) -> None:
        self.rows, self.gamma = rows, gamma
        norms = gamma * np.einsum("ij,ij->i", rows, rows)
        self.factor = np.empty((len(rows), rows.shape[1] + 2))
        self.factor[:, -2] = -norms
        self.factor[:, -1] = -gamma
        self.remote = np.flatnonzero(norms > _REMOTE)
        np.multiply(rows, 2 * gamma, out=self.factor[:, :-2])
        self.factor[self.remote] = 0.0

    def kernel(self, extended: Floats, buffer: Floats, rough: bool = False) -> Floats:
        """Return the kernel of each row with each vector, as a view of ``buffer``.

        If ``rough``, the exponential alone is taken in float32, to within about
        ``ROUGHNESS``. That is twice as fast where NumPy lacks AVX-512.
        """
        tile = buffer[: len(self.rows) * len(extended)].reshape(len(self.rows), -1)
        np.matmul(self.factor, extended.T, out=tile)
        if len(self.remote):
            squares = cdist(self.rows[self.remote], extended[:, :-2], "sqeuclidean")
            tile[self.remote] = -self.gamma * squares
        if not rough:
            return np.exp(tile, out=tile)
        with np.errstate(over="ignore"):
            single = tile.astype(np.float32)
        single.clip(_UNDERFLOW, 0, out=single)
        tile[...] = np.exp(single, out=single)
        return tile


def prefers_gram_matrix(X: Floats, budget: int) -> bool:
    """Tell whether the whole kernel of X pays off, and fits in ``budget`` bytes."""
    return X.shape[1] >= _WIDE and 8 * len(X) ** 2 <= budget


def gram_matrix(X: Floats, gamma: float, dtype: type[np.floating[Any]]) -> Array:
    """Return the kernel of centred rows with themselves."""
    gram = np.empty((len(X), len(X)), dtype=dtype)
    extended = extend(X)
    height = TILE_ROWS // 2
    buffer = np.empty(height * len(X))
    for start in range(0, len(X), height):
        stop = start + height
        tile = RowTile(X[start:stop], gamma).kernel(extended[:stop], buffer)
        # Rounding could lift the kernel of two identical rows above 1.
        np.minimum(tile, 1.0, out=gram[start:stop, :stop], casting="same_kind")
        gram[:start, start:stop] = gram[start:stop, :start].T
    np.fill_diagonal(gram, 1.0)
    return gram
