"""Shapley values by sampling, for a model that can only be asked for scores."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from scipy.sparse import csr_matrix, issparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import record
from imblearn_eus._data.rows import is_frame

_SCORES_PER_ROW = 1000
_FEWEST_WALKS, _MOST_WALKS = 8, 64
_BATCH_CELLS = 2_000_000

# Given row numbers, reference row numbers and a mask, it scores rows that have the
# first's cells where the mask is true, and the second's elsewhere.
ScoreMixed = Callable[[Array, Array, Array], Floats]


def used_references(n_columns: int, n_references: int) -> Array:
    """Return the reference row from which each walk starts."""
    n_pairs = np.clip(_SCORES_PER_ROW // n_columns, _FEWEST_WALKS, _MOST_WALKS) // 2
    return np.arange(2 * n_pairs) % n_references


def sampled_contributions(
    score_mixed: ScoreMixed,
    differs: Callable[[int], Array],
    shape: tuple[int, int],
    references: Array,
) -> Floats:
    """Return each column's part in the score, for each row.

    Each walk turns a reference row into the row, one column at a time, in a random
    order or its reverse. Each change of score goes to the column that made it.
    ``differs(reference)`` tells which cells may differ from that reference's. All
    rows use the same orders, so a row's result does not depend on its batch.
    """
    n_rows, n_columns = shape
    rng = np.random.default_rng(0)
    drawn = np.array([rng.permutation(n_columns) for _ in references[::2]])
    orders = np.vstack([drawn, drawn[:, ::-1]])
    changes = [
        differs(r)[:, order] for r, order in zip(references, orders, strict=True)
    ]
    walks, rows, steps = np.nonzero(changes)
    turns = np.argsort(orders, axis=1)

    scores, size = np.empty(len(rows)), max(1, _BATCH_CELLS // n_columns)
    for first in range(0, len(rows), size):
        batch = slice(first, first + size)
        mask = turns[walks[batch]] <= steps[batch, None]
        scores[batch] = score_mixed(rows[batch], references[walks[batch]], mask)
    untouched = np.zeros(orders.shape, dtype=bool)
    starts = score_mixed(np.zeros_like(references), references, untouched)
    is_first = np.diff(walks * n_rows + rows, prepend=-1) != 0
    gains = scores - np.where(is_first, starts[walks], np.roll(scores, 1))
    cells = rows * n_columns + orders[walks, steps]
    return np.bincount(cells, gains, n_rows * n_columns).reshape(shape) / len(orders)


def mix_matrices(rows: Table, references: Table, mask: Array) -> Table:
    """Return the cells of ``rows`` where the mask is true, and else of the others."""
    if issparse(rows):
        return csr_matrix(rows.multiply(mask) + csr_matrix(references).multiply(~mask))
    return np.where(mask, rows, references)


def differing_cells(X: Table, reference: Table) -> Array:
    """Tell which cells of a matrix differ from those of one row."""
    cells, row = (each.toarray() if issparse(each) else each for each in (X, reference))
    return np.asarray(cells != row)


@record("raw_rows")
@dataclass(frozen=True, eq=False)
class RawRows:
    """A few rows as plain data: a matrix, or the columns of a frame.

    A user's own encoder does not say which outputs come from which column, and may mix
    them. So its input is varied instead, which takes a few rows in their raw form.
    """

    names: list[Hashable]
    matrix: Table = None
    library: str = ""
    columns: list[Array] | None = None
    dtypes: list[str] | None = None

    @classmethod
    def keep(cls, X: Table) -> "RawRows":
        """Return the rows of a matrix or of a frame."""
        if issparse(X) or isinstance(X, np.ndarray):
            matrix = X if issparse(X) else _plain(X)
            return cls(list(range(X.shape[1])), matrix)
        frame, library = _to_pandas(X), type(X).__module__.partition(".")[0]
        columns, dtypes = zip(
            *(_keep(cells) for _, cells in frame.items()), strict=True
        )
        return cls(frame.columns.tolist(), None, library, list(columns), list(dtypes))

    def restore(self) -> Table:
        """Return the rows as a matrix, or as a pandas frame."""
        if self.columns is None or self.dtypes is None:
            return self.matrix
        import pandas as pd

        columns = map(_restore, self.columns, self.dtypes)
        return pd.DataFrame(dict(zip(self.names, columns, strict=True)))

    def conform(self, X: Table) -> Table:
        """Return other rows in the form that ``restore`` gives."""
        if self.columns is None:
            return X if issparse(X) else np.asarray(X)
        frame = _to_pandas(X)
        if isinstance(X, np.ndarray):
            return frame.set_axis(self.names, axis="columns").infer_objects()
        return frame.reindex(columns=self.names)

    def as_given(self, X: Table) -> Table:
        """Return a pandas frame as a frame of the library that the rows came in."""
        if self.library == "polars":
            import polars

            return polars.from_pandas(X)
        if self.library == "pyarrow":
            import pyarrow

            return pyarrow.Table.from_pandas(X, preserve_index=False)
        return X


def raw_contributions(
    score: Callable[[Table], Floats], X: Table, typical: Table, references: Array
) -> Floats:
    """Return each column's part in the score, for two matrices or two pandas frames."""
    if not is_pandas_dataframe(X):
        return sampled_contributions(
            lambda rows, others, mask: score(
                mix_matrices(X[rows], typical[others], mask)
            ),
            lambda other: differing_cells(X, typical[[other]]),
            X.shape,
            references,
        )
    import pandas as pd

    columns = [_join(X[name], typical[name]) for name in X.columns]

    def score_mixed(rows: Array, others: Array, mask: Array) -> Floats:
        picks = np.where(mask.T, rows, len(X) + others)
        cells = (column.take(pick) for column, pick in zip(columns, picks, strict=True))
        return score(pd.DataFrame(dict(zip(X.columns, cells, strict=True))))

    everywhere = np.ones(X.shape, dtype=bool)
    return sampled_contributions(score_mixed, lambda _: everywhere, X.shape, references)


def _to_pandas(X: Table) -> Any:
    import pandas as pd

    if is_frame(X) and not is_pandas_dataframe(X):
        return nw.from_native(X, eager_only=True).to_pandas()
    return pd.DataFrame(X)


def _plain(cells: Array) -> Array:
    """Turn each cell that a model file could not hold into its text."""
    if cells.dtype.kind != "O":
        return cells.copy()

    def plain(cell: object) -> object:
        cell = cell.item() if isinstance(cell, np.generic) else cell
        return cell if isinstance(cell, str | int | float | list | None) else str(cell)

    return np.asarray(np.frompyfunc(plain, 1, 1)(cells))


def _keep(column: Any) -> tuple[Array, str]:
    if column.dtype.kind == "M" and getattr(column.dtype, "tz", None):
        return column.dt.tz_convert(None).to_numpy(), str(column.dtype)
    if isinstance(column.dtype, np.dtype):
        return _plain(column.to_numpy()), str(column.dtype)
    return _plain(column.to_numpy(object, na_value=np.nan)), str(column.dtype)


def _restore(cells: Array, dtype: str) -> Any:
    import pandas as pd

    column = pd.Series(cells)
    if cells.dtype.kind == "M" and "," in dtype:  # It names a time zone.
        column = column.dt.tz_localize("UTC")
    return column.astype(dtype)


def _join(column: Any, typical: Any) -> Any:
    """Return the cells of two columns as one pandas array of the first one's kind."""
    import pandas as pd

    if column.dtype == "category":
        parts = [column.astype(object), typical.astype(object)]
        return pd.concat(parts).astype("category").array
    return pd.concat([column, typical]).array
