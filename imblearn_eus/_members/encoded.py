"""Encoded rows, and the views of them that the families of a stack share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.rows import take_rows
from imblearn_eus._svm.scalings import Scaler

_LARGEST = 1e30  # well inside the range of a float32


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Finite numbers: a few dense columns, and perhaps very many sparse ones."""

    dense: Floats
    sparse: csr_matrix
    scaler: Scaler
    summarised: bool = False  # whether ``dense`` only sums up a given ``sparse``

    def __getitem__(self, rows: Array | slice) -> "EncodedRows":
        dense = take_rows(self.dense, rows)
        if not self.sparse.shape[1]:
            return replace(self, dense=dense, sparse=csr_matrix((len(dense), 0)))
        return replace(self, dense=dense, sparse=take_rows(self.sparse, rows))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the dense part."""
        return self.dense.shape

    @property
    def given(self) -> Table:
        """The matrix that holds all that is known of the rows, without scaling."""
        return self.sparse if self.summarised else self.dense

    def crossed(self, first: Array, second: Array, chosen: Array) -> "EncodedRows":
        """Return made-up rows, each of which takes its cells from a pair of rows.

        ``chosen`` tells, for each dense and then each sparse column, which one.
        """
        a, b = self[first], self[second]
        dense_side, sparse_side = np.split(chosen, [self.shape[1]])
        dense, mixed = np.where(dense_side, a.dense, b.dense), a.sparse
        if len(sparse_side):
            mixed = a.sparse.multiply(sparse_side) + b.sparse.multiply(~sparse_side)
        return replace(self, dense=dense, sparse=csr_matrix(mixed))

    @cached_property
    def scaled(self) -> Floats:
        """The z-scores of the dense columns, and then the normal scores of ranks."""
        views = [self.scaler.transform(self.dense, ranked) for ranked in (False, True)]
        return np.hstack(views)

    @cached_property
    def columns(self) -> Array:
        """What trees read: a float32 row for each dense column.

        The median is taken off first, or a large offset would use up all the digits.
        """
        medians = self.scaler.knots[:, self.scaler.knots.shape[1] // 2]
        centred = (self.dense - medians) / self.scaler.scale
        centred.clip(-_LARGEST, _LARGEST, out=centred)
        return np.ascontiguousarray(centred.T, dtype=np.float32)
