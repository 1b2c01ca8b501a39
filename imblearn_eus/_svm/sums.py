"""Turning tiles of exponents into weighted sums of kernel values.

An *exact* sum takes its exponentials in float64: by a compiled loop if numba is there
and the rows are many, and otherwise by NumPy. The two agree to about 1e-12. The sums of
a model that was fitted without numba are not exact but *rough*: their exponentials are
float32, which is twice as fast in NumPy. A model is one or the other wherever it runs.
"""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.checks import has_numba
from imblearn_eus._svm.rbf import TILE_ROWS, aligned_empty

_ROUGHNESS = 1e-7  # of a float32 exponential
_ALLOWED_ERROR = 1e-4  # in a decision value: a tenth of what the solvers leave
_UNDERFLOW = -80  # exponents below this give subnormal float32s, which are slow
_COMPILED_ROWS = 32  # fewer do not repay the import of numba
_FEW_COLUMNS = 32  # up to this many, a dense product beats a sparse one


class KernelSums:
    """A table's coefficients, arranged so that no exponential is taken twice.

    Each vector has a run of *kernels*, one for each multiple of gamma under which some
    column uses it. Each kernel has a run of cells: a column and its coefficient.
    """

    def __init__(
        self, vectors: Array, columns: Array, coef: Floats, multiples: Floats
    ) -> None:
        """Take the cells in order of their vectors, and a multiple for each column."""
        self.columns, self.coef = columns, np.array(coef)
        self.n_columns, by_cell = len(multiples), multiples[columns]
        new = (np.diff(vectors, prepend=-1) != 0) | (np.diff(by_cell, prepend=0) != 0)
        self.first_cell = np.append(np.flatnonzero(new), len(coef))
        self.vectors, self.multiples = vectors[new], by_cell[new]
        self.first_kernel = np.append(0, np.bincount(self.vectors).cumsum())
        self.one_gamma = bool((multiples == 1).all())
        # Independent rounding errors add up as the norm of a column does.
        self.rough_error = _ROUGHNESS * np.sqrt(coef @ coef / len(multiples))

    def add(
        self, tiles: Iterable[tuple[slice, slice, Floats]], sums: Floats, exact: bool
    ) -> None:
        """Add the tiles' sums to ``sums``, which has a row per column of the table."""
        if exact and sums.shape[1] >= _COMPILED_ROWS and has_numba():
            from imblearn_eus._svm.sums_loops import add_tile

            cells = self.multiples, self.first_cell, self.columns, self.coef
            scratch = aligned_empty(TILE_ROWS)
            for vectors, rows, tile in tiles:
                first_kernel = self.first_kernel[vectors.start :]
                add_tile(tile, first_kernel, *cells, sums, rows.start, scratch)
            return
        rough = not exact and bool(self.rough_error <= _ALLOWED_ERROR)
        for vectors, rows, tile in tiles:
            first, stop = self.first_kernel[[vectors.start, vectors.stop]]
            if not self.one_gamma:
                tile = tile[self.vectors[first:stop] - vectors.start]
                tile *= self.multiples[first:stop, np.newaxis]
            sums[:, rows] += self._block(first, stop) @ _exponentiate(tile, rough)

    def _block(self, first: int, stop: int) -> Table:
        """Return the coefficients of some kernels, with a row for each column."""
        starts = self.first_cell[first : stop + 1]
        cells, shape = slice(starts[0], starts[-1]), (self.n_columns, stop - first)
        coef, columns = self.coef[cells], self.columns[cells]
        if self.n_columns > _FEW_COLUMNS:
            return sparse.csc_array((coef, columns, starts - starts[0]), shape)
        block = np.zeros(shape)
        block[columns, np.arange(shape[1]).repeat(starts[1:] - starts[:-1])] = coef
        return block


def _exponentiate(tile: Floats, rough: bool) -> Floats:
    if not rough:
        return np.exp(tile, out=tile)
    with np.errstate(over="ignore"):
        single = tile.astype(np.float32)
    single.clip(_UNDERFLOW, 0, out=single)
    tile[...] = np.exp(single, out=single)
    return tile
