"""Many RBF SVMs that share their distances, evaluated together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.checks import has_numba
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._svm.rbf import (
    aligned_empty,
    centred,
    exponent_tiles,
    extend,
    multiples_of,
)
from imblearn_eus._svm.solver import Solution
from imblearn_eus._svm.sums import KernelSums


@record("kernel_table")
@dataclass(frozen=True, eq=False)
class KernelTable:
    """The distinct support vectors of several SVMs, with a coefficient column each.

    Most coefficients are zero, so only the others are stored.
    """

    centre: Table  # a sparse row if the vectors are sparse
    gamma: float
    vectors: Table  # less the centre
    cells: Array  # sorted flat positions in the (vector, column) matrix
    coef: Floats  # one per cell
    intercepts: Floats  # one per column
    multiples: Floats | None = None  # of gamma, by column; None stands for ones
    exact: bool = False  # see ``sums``

    @classmethod
    def build(
        cls,
        svms: Sequence[Solution],
        take: Callable[[Array], Table],
        centre: Table,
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
            centred(take(rows), centre),
            cells.astype(np.min_scalar_type(len(rows) * len(svms))),
            np.bincount(cell, coef).astype(np.float64),
            np.array([svm.intercept for svm in svms]),
            exact=has_numba(),
        )

    @classmethod
    def of_centred(
        cls, svms: Sequence[Solution], X: Table, gammas: Sequence[float]
    ) -> "KernelTable":
        """Make a column of each SVM, with a gamma each and supports that index X."""
        shape = 1, X.shape[1]
        origin = sparse.csr_array(shape) if sparse.issparse(X) else np.zeros(shape[1])
        table = cls.build(svms, X.__getitem__, origin, min(gammas))
        return replace(table, multiples=np.array(multiples_of(gammas)))

    def check(self) -> None:
        """Refuse cells that lie outside the table, or are out of order."""
        check_shape("vectors", self.vectors, None, None)
        n_vectors, width = self.vectors.shape
        is_sparse = sparse.issparse(self.vectors)
        check_shape("centre", self.centre, *((1, width) if is_sparse else (width,)))
        check_shape("intercepts", self.intercepts, max(self.intercepts.size, 1))
        check_shape("cells", self.cells, self.coef.size)
        check_shape("coef", self.coef, self.cells.size)
        check_indices("cells", self.cells, n_vectors * len(self.intercepts))
        if self.multiples is not None:
            check_shape("multiples", self.multiples, len(self.intercepts))
        used = np.unique(self._places()[0])
        if len(used) < n_vectors or (self.cells[1:] <= self.cells[:-1]).any():
            raise ValueError("cells must rise, and use every vector")

    @property
    def n_features(self) -> int:
        """The columns that a row must have."""
        return int(self.vectors.shape[1])

    @property
    def cost(self) -> int:
        """Roughly the multiplications per row; an exponential counts for twenty."""
        per_cell = 8 if sparse.issparse(self.vectors) else 1
        products = per_cell * self.vectors.size + 2 * len(self.coef)
        return int(products + 20 * self.vectors.shape[0])

    def mixed(self, weights: Floats) -> "KernelTable":
        """Return a table whose one column is the weighted sum of these columns."""
        vector, column = self._places()
        coef = np.bincount(vector, self.coef * weights[column]).astype(np.float64)
        cells = np.arange(len(coef), dtype=self.cells.dtype)
        intercepts = np.array([self.intercepts @ weights])
        return replace(self, cells=cells, coef=coef, intercepts=intercepts)

    def part(self, index: int, width: int = 1) -> "KernelTable":
        """Return the table of one run of ``width`` columns, with its vectors alone."""
        vector, column = self._places()
        own = column // width == index
        rows, vector = np.unique(vector[own], return_inverse=True)
        return replace(
            self,
            vectors=self.vectors[rows],
            cells=vector * width + column[own] % width,
            coef=self.coef[own],
            intercepts=self.intercepts[index * width :][:width],
        )

    def joined(self, other: "KernelTable") -> "KernelTable":
        """Return the table of two one-column tables that have the same gamma."""
        parts = [self.vectors, centred(other.vectors, self.centre - other.centre)]
        if sparse.issparse(self.vectors):
            vectors: Table = sparse.csr_array(sparse.vstack(parts, "csr"))
            place = np.arange(vectors.shape[0])
        else:
            vectors, place = np.unique(np.vstack(parts), axis=0, return_inverse=True)
        supports = np.split(place.ravel(), [self.vectors.shape[0]])
        svms = [
            Solution(support, table.coef, table.intercepts[0])
            for support, table in zip(supports, (self, other), strict=True)
        ]
        table = self.of_centred(svms, vectors, [self.gamma] * 2)
        return replace(table, centre=self.centre, multiples=None)

    def values(self, X: Table) -> Floats:
        """Return numeric rows' decision values, of shape (n_rows, n_columns)."""
        return self.centred_values(centred(X, self.centre))

    def centred_values(self, X: Table) -> Floats:
        """Return the decision values of rows from which the centre has been taken."""
        shape = len(self.intercepts), X.shape[0]
        sums = aligned_empty(shape[0] * shape[1]).reshape(shape)
        sums[:] = self.intercepts[:, np.newaxis]
        tiles = exponent_tiles(X, self._extended, self.gamma)
        self._sums.add(tiles, sums, self.exact)
        return sums.T

    def max_kernel(self, X: Table) -> Floats:
        """Return the kernel of each of a few rows with its nearest vector."""
        highest = np.full(X.shape[0], -np.inf)
        tiles = exponent_tiles(centred(X, self.centre), self._extended, self.gamma)
        for _, rows, tile in tiles:
            highest[rows] = np.maximum(highest[rows], tile.max(axis=0))
        return np.exp(highest)

    @cached_property
    def _extended(self) -> Table:
        return extend(self.vectors)

    @cached_property
    def _sums(self) -> KernelSums:
        ones = np.ones(len(self.intercepts))
        multiples = ones if self.multiples is None else self.multiples
        return KernelSums(*self._places(), self.coef, multiples)

    def _places(self) -> tuple[Array, Array]:
        """Return each cell's vector and column."""
        return np.divmod(self.cells.astype(np.intp), len(self.intercepts))


def score_classes(values: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Return each class's wins, and its score as in ``SVC.decision_function``.

    The last two axes of ``values`` are the pairs and the rows, and those of the results
    the classes and the rows. A score is the wins, moved by less than a third towards
    the sum of the class's decision values.
    """
    sides = _pair_sides(n_classes)
    # A class would win against each earlier one if all values were negative.
    wins = sides @ (values >= 0) + np.arange(n_classes)[:, np.newaxis]
    margins = sides @ values
    return wins, wins + margins / (3 * (np.abs(margins) + 1))


@lru_cache(maxsize=1)
def _pair_sides(n_classes: int) -> Floats:
    """Return, by class and pair, 1 for the first class and -1 for the second."""
    firsts, seconds = np.triu_indices(n_classes, 1)
    identity = np.eye(n_classes)
    return identity[:, firsts] - identity[:, seconds]
