"""One view of the columns of an array, or of a pandas, polars or Arrow table."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.checks import require
from imblearn_eus._tables.cells import CellError, Cells, Fault, tidy

_TYPED = "biufmM"
_OBJECT_NUMBERS = ("integer", "floating", "mixed-integer-float", "boolean", "decimal")


class Frame:
    """The columns of a table. They are converted one at a time, when asked for."""

    def __init__(self, X: Table) -> None:
        self.names: list[Hashable]
        self.has_names = _library(X) in ("pandas", "polars", "pyarrow") or hasattr(
            X, "iloc"
        )
        if issparse(X):
            raise TypeError(
                "X is a sparse matrix, which holds numbers already and needs no "
                "encoding. For a dense result, pass X.toarray()."
            )
        if self.has_names and len(getattr(X, "shape", ())) != 2:
            raise ValueError(
                f"X must be a table in memory, not a {type(X).__name__}. Make a table "
                "of a single column with to_frame(), and collect a lazy one."
            )
        if not self.has_names:
            X = to_array(X)
            self.names, self._columns = list(range(X.shape[1])), list(X.T)
        elif _library(X) == "pyarrow":
            self.names, self._columns = X.column_names, X.columns
        elif _library(X) == "polars":
            self.names, self._columns = X.columns, X.get_columns()
        else:
            self.names = X.columns.tolist()
            self._columns = [column for _, column in X.items()]
        self.n_rows: int = X.shape[0]
        self._places = {name: place for place, name in enumerate(self.names)}
        if len(self._places) < len(self.names):
            [(name, _)] = Counter(self.names).most_common(1)
            raise ValueError(f"More than one column is named {name!r}.")

    def find(self, names: Sequence[Hashable]) -> dict[Hashable, int]:
        """Return the place of each of ``names`` that the table has.

        A name that a file has respelt, as 1 to "1" or "Age" to "age ", is found too.
        """
        places = {name: self._places[name] for name in names if name in self._places}
        if len(places) < len(names):
            others: dict[str, list[int]] = {}
            for place, name in enumerate(self.names):
                if name not in places:
                    others.setdefault(_loose(name), []).append(place)
            wanted = Counter(_loose(name) for name in names if name not in places)
            for name in names:
                alike = others.get(_loose(name), [])
                if name not in places and len(alike) == wanted[_loose(name)] == 1:
                    places[name] = alike[0]
        return places

    def cells(self, place: int) -> Cells:
        """Return the cells of a column."""
        name, column = self.names[place], self._columns[place]
        dtype = getattr(column, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in _TYPED:
            return Cells(name, np.asarray(getattr(column, "values", column)))
        if _library(column) == "polars":
            return _from_polars(name, column)
        return _from_pandas(name, column)


def _library(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _loose(name: Hashable) -> str:
    return tidy(str(name)).lower()


def to_array(X: Any) -> Array:
    if (isinstance(X, list) and X and isinstance(X[0], Mapping)) or isinstance(
        X, Mapping
    ):
        raise ValueError("X must be a table, not dicts. Pass pandas.DataFrame(X).")
    array = np.ma.filled(X.astype(float), np.nan) if np.ma.isMA(X) else np.asarray(X)
    if array.dtype.kind in "SU" and not isinstance(X, np.ndarray):
        array = np.asarray(X, dtype=object)  # NumPy turned the numbers into text.
    checks = {"dtype": None, "ensure_all_finite": False, "ensure_min_samples": 0}
    return np.asarray(check_array(array, **checks))


def _from_pandas(name: Hashable, column: Any) -> Cells:
    require("auto", "pandas")
    import pandas as pd

    if isinstance(getattr(column, "dtype", None), pd.ArrowDtype):
        column = column.array.__arrow_array__()
    if _library(column) == "pyarrow":
        column = column.to_pandas(date_as_object=False)
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        column = np.asarray(column)
    elif isinstance(dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    elif not isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        if not column.hasnans:
            return Cells(name, column.to_numpy(dtype.numpy_dtype))
        column = column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind in _TYPED:
        return Cells(name, np.asarray(column))
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {name!r}.")
    return _factorize(name, getattr(column, "array", column))


def _factorize(name: Hashable, column: Any) -> Cells:
    """Return the distinct values of text, categories or Python objects."""
    import pandas as pd

    if len(column) == 1 and isinstance(column.dtype, pd.StringDtype):  # for speed
        cell = column[0] if isinstance(column[0], str) else None
        return Cells(name, np.array([cell], dtype=object), np.zeros(1, np.uint8))
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    is_ordered = is_category and column.ordered
    try:
        codes, distinct = pd.factorize(column, sort=is_ordered)
    except TypeError:
        row = next(i for i, cell in enumerate(column) if not isinstance(cell, Hashable))
        raise _nested(name, row, column[row]) from None
    values, codes = _with_missing(np.asarray(distinct, dtype=object), codes)
    if is_category:
        return Cells(name, values, codes, "ordered" if is_ordered else "category")
    held = pd.api.types.infer_dtype(values)
    if held in _OBJECT_NUMBERS:
        values = values.astype(float)
    elif held in ("timedelta", "timedelta64"):
        values = pd.to_timedelta(values).to_numpy()
    return Cells(name, values, codes)


def _from_polars(name: Hashable, column: Any) -> Cells:
    import polars as pl

    dtype = column.dtype
    if dtype.is_nested():
        row = int(column.is_not_null().arg_max() or 0)
        raise _nested(name, row, column[row : row + 1].to_list())
    if not isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        array = column.to_numpy()
        typed = array.dtype.kind in _TYPED
        return Cells(name, array) if typed else _factorize(name, array)
    is_ordered = isinstance(dtype, pl.Enum)
    distinct = column.drop_nulls().unique(maintain_order=True)
    distinct = (distinct.sort() if is_ordered else distinct).cast(pl.String)
    codes = column.cast(pl.String).cast(pl.Enum(distinct)).to_physical()
    codes = codes.cast(pl.Int32).fill_null(-1).to_numpy()
    values, codes = _with_missing(np.array(distinct.to_list(), dtype=object), codes)
    if isinstance(dtype, pl.String):
        return Cells(name, values, codes)
    return Cells(name, values, codes, "ordered" if is_ordered else "category")


def _with_missing(values: Array, codes: Array) -> tuple[Array, Array]:
    """Give the code -1 a value, None, and make the codes as small as they can be."""
    if (absent := codes < 0).any():
        codes = np.where(absent, len(values), codes)
        values = np.concatenate([values, np.array([None])])
    return values, codes.astype(np.min_scalar_type(len(values)))


def _nested(name: Hashable, row: int, cell: object) -> CellError:
    problem = f"a cell holds a {type(cell).__name__}, not a single value"
    return CellError([Fault(name, row, problem, "nested")])
