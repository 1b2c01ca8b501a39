"""Many RBF SVMs that share one kernel, evaluated together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._svm.dual import Solution
from imblearn_eus._svm.rbf import (
    ROUGHNESS,
    TILE_ROWS,
    TILE_VECTORS,
    RowTile,
    extend,
)

_ALLOWED_ERROR = 1e-4  # in a decision value: a tenth of what the solvers leave


@dataclass(frozen=True, eq=False)
class KernelTable:
    """The distinct support vectors of several SVMs, with a coefficient column each.

    Most coefficients are zero, so only the others are stored.
    """

    centre: Floats
    gamma: float
    extended: Floats  # the centred vectors, with the two columns of ``extend``
    cells: Array  # sorted flat positions in the (vector, column) matrix
    coef: Floats  # one per cell
    intercepts: Floats  # one per column

    @classmethod
    def build(
        cls,
        svms: Sequence[Solution],
        take: Callable[[Array], Floats],
        centre: Floats,
        gamma: float,
    ) -> "KernelTable":
        """Make a column of each SVM; ``take`` turns row numbers into rows."""
        support = np.concatenate([svm.support for svm in svms])
        rows, vector = np.unique(support, return_inverse=True)
        sizes = [len(svm.support) for svm in svms]
        column = np.repeat(np.arange(len(svms)), sizes)
        # A row that was drawn twice has two coefficients in one cell.
        cells, cell = np.unique(vector * len(svms) + column, return_inverse=True)
        coef = np.concatenate([svm.coef for svm in svms])
        return cls(
            centre,
            gamma,
            extend(take(rows), centre),
            cells.astype(np.min_scalar_type(len(rows) * len(svms))),
            np.bincount(cell, coef).astype(np.float64),
            np.array([svm.intercept for svm in svms]),
        )

    @classmethod
    def single(cls, vectors: Floats, svm: Solution, gamma: float) -> "KernelTable":
        """Make the table of one SVM from its centred support vectors."""
        origin, cells = np.zeros(vectors.shape[1]), np.arange(len(vectors))
        intercepts = np.array([svm.intercept])
        return cls(origin, gamma, extend(vectors), cells, svm.coef, intercepts)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        state["vectors"] = np.array(state.pop("extended")[:, :-2])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        vars(self)["extended"] = extend(vars(self).pop("vectors"))

    def mixed(self, weights: Floats) -> "KernelTable":
        """Return a table whose one column is the weighted sum of these columns."""
        vector, column = np.divmod(self.cells.astype(np.intp), len(self.intercepts))
        coef = np.bincount(vector, self.coef * weights[column]).astype(np.float64)
        cells = np.arange(len(coef), dtype=self.cells.dtype)
        intercepts = np.array([self.intercepts @ weights])
        return replace(self, cells=cells, coef=coef, intercepts=intercepts)

    def column(self, index: int) -> "KernelTable":
        """Return the table of one column, with its own support vectors alone."""
        vector, column = np.divmod(self.cells.astype(np.intp), len(self.intercepts))
        own = column == index
        return replace(
            self,
            extended=self.extended[vector[own]],
            cells=np.arange(own.sum()),
            coef=self.coef[own],
            intercepts=self.intercepts[[index]],
        )

    def joined(self, other: "KernelTable") -> "KernelTable":
        """Return the table of two one-column tables that have the same gamma."""
        shifted = other.extended[:, :-2] + (other.centre - self.centre)
        vectors, place = np.unique(
            np.vstack([self.extended[:, :-2], shifted]), axis=0, return_inverse=True
        )
        supports = np.split(place.ravel(), [len(self.extended)])
        svms = [
            Solution(support, table.coef, table.intercepts[0])
            for support, table in zip(supports, (self, other), strict=True)
        ]
        origin = np.zeros_like(self.centre)
        table = self.build(svms, lambda rows: vectors[rows], origin, self.gamma)
        return replace(table, centre=self.centre)

    @property
    def cost(self) -> int:
        """Roughly the multiplications per row; an exponential counts for forty."""
        return len(self.extended) * (len(self.centre) + len(self.intercepts) + 40)

    def values(self, X: Floats) -> Floats:
        """Return the decision values, of shape (n_rows, n_columns)."""
        starts = range(0, len(X), TILE_ROWS)
        tiles = [
            RowTile(X[i : i + TILE_ROWS] - self.centre, self.gamma) for i in starts
        ]
        height = min(len(X), TILE_ROWS)
        width = TILE_VECTORS * min(TILE_ROWS // height, 16)
        buffer = np.empty(height * min(width, len(self.extended)))
        values = np.tile(self.intercepts, (len(X), 1))
        # Independent rounding errors add up as the norm of a column does.
        norm = np.sqrt(self.coef @ self.coef / len(self.intercepts))
        rough = bool(norm * ROUGHNESS <= _ALLOWED_ERROR)
        for first in range(0, len(self.extended), width):
            vectors = self.extended[first : first + width]
            coef = self._dense_coef(first, len(vectors))
            for i, tile in zip(starts, tiles, strict=True):
                values[i : i + TILE_ROWS] += tile.kernel(vectors, buffer, rough) @ coef
        return values

    def max_kernel(self, X: Floats) -> Floats:
        """Return the kernel of each of a few rows with its nearest vector."""
        tile = RowTile(X - self.centre, self.gamma)
        buffer, nearest = np.empty(len(X) * TILE_VECTORS), np.zeros(len(X))
        for first in range(0, len(self.extended), TILE_VECTORS):
            kernel = tile.kernel(
                self.extended[first : first + TILE_VECTORS], buffer, rough=True
            )
            np.maximum(nearest, kernel.max(axis=1), out=nearest)
        return nearest

    def _dense_coef(self, first: int, count: int) -> Floats:
        n_columns = len(self.intercepts)
        ends = np.array([first, first + count], dtype=self.cells.dtype) * n_columns
        start, stop = self.cells.searchsorted(ends)
        dense = np.zeros(count * n_columns)
        dense[self.cells[start:stop] - ends[0]] = self.coef[start:stop]
        return dense.reshape(count, n_columns)
