"""A table that has been read and checked once, of which any rows can be encoded."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_matrix, hstack

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._tables.cells import Cells
from imblearn_eus._tables.features import Features
from imblearn_eus._tables.schema import Column

_BLOCK_CELLS = 500_000
_FEWEST_BLOCK_ROWS = 1024


class ParsedTable:
    """The columns of a table, held about as compactly as the table holds them.

    A row's outputs are the same to the last bit, whichever rows are asked for with it.
    """

    def __init__(
        self,
        schema: Sequence[Column],
        columns: Mapping[int, Cells],
        features: Sequence[Features],
        n_rows: int,
    ) -> None:
        self.schema, self.columns, self.n_rows = schema, columns, n_rows
        self.prepared = [(each, each.prepare(columns)) for each in features]
        self.n_dense = sum(len(each.names) for each in features)
        self.scaling: tuple[Floats, Floats] | None = None

    def __len__(self) -> int:
        return self.n_rows

    def blocks(self, rows: slice | Array = slice(None)) -> list[slice | Array]:
        """Cut some rows into blocks whose dense outputs fit a processor's cache."""
        size = max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // self.n_dense)
        if isinstance(rows, slice) and rows.step in (None, 1):
            start, stop, _ = rows.indices(self.n_rows)
            return [slice(i, min(i + size, stop)) for i in range(start, stop, size)]
        if isinstance(rows, slice) or np.asarray(rows).dtype == bool:
            rows = np.arange(self.n_rows)[rows]
        return [np.asarray(rows[i : i + size]) for i in range(0, len(rows), size)]

    def dense(
        self, rows: slice | Array = slice(None), dtype: DTypeLike = float
    ) -> Array:
        """Return the dense outputs of some rows."""
        blocks = self.blocks(rows)
        sizes = [b.stop - b.start if isinstance(b, slice) else len(b) for b in blocks]
        out, first = np.empty((sum(sizes), self.n_dense), dtype), 0
        for block, size in zip(blocks, sizes, strict=True):
            out[first : first + size] = self._dense_block(block, size)
            first += size
        return out

    def sparse(self, rows: slice | Array = slice(None)) -> csr_matrix:
        """Return the sparse outputs of some rows: text, and categories if many."""
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        used = [(each, cells) for each, cells in self.prepared if each.n_sparse]
        if not used or not n_rows:
            return csr_matrix((n_rows, sum(each.n_sparse for each, _ in used)))
        parts = [each.sparse(cells, rows) for each, cells in used]
        return csr_matrix(hstack(parts, format="csr"))

    def _dense_block(self, rows: slice | Array, size: int) -> Floats:
        block, first = np.empty((size, self.n_dense), order="F"), 0
        for features, cells in self.prepared:
            last = first + len(features.names)
            features.write(cells, rows, block[:, first:last])
            first = last
        if self.scaling is not None:
            block -= self.scaling[0]
            block /= self.scaling[1]
        return block
