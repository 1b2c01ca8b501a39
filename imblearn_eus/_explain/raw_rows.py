"""Rows as the user gave them, for explaining a model with an encoder of their own.

Such an encoder does not say which outputs come from which column, and may mix them.
So its input is varied instead, which takes a few training rows in their raw form.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._explain.sampling import (
    differing_cells,
    mix_matrices,
    sampled_contributions,
)


@dataclass(frozen=True, eq=False)
class RawRows:
    """A few rows as plain data: a matrix, or the columns of a frame."""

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
    if not hasattr(X, "iloc"):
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

    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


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
