"""One view of the columns of an array or a data frame, and one way to match names."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from itertools import chain, count
from typing import Any, cast

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from scipy.sparse import issparse
from sklearn.utils import check_array

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.checks import require
from imblearn_eus._tables.cells import CellError, Cells, tidy

EXACT = 2**53  # Larger integers can merge when they become floats.

_TYPED = "biufmM"
_OBJECT_NUMBERS = ("integer", "floating", "mixed-integer-float", "boolean", "decimal")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])[ _.-]+(?=[^\W\d_])|(?<=[^\W\d_])[ _]+(?=\d)")


class Records:
    """Rows as dicts from column names to cells. An absent key is a missing cell."""

    def __init__(self, X: Mapping[Hashable, Any] | Sequence[Any]) -> None:
        self.rows = [X] if isinstance(X, Mapping) else X

    @cached_property
    def columns(self) -> list[Hashable]:
        """The keys of all rows."""
        for number, row in enumerate(self.rows):
            if not isinstance(row, Mapping):
                raise ValueError(
                    f"Record {number} is a {type(row).__name__}, not a dict."
                )
            if row and all(
                isinstance(cell, list | np.ndarray) for cell in row.values()
            ):
                raise ValueError(
                    "A dict must be one row, with a cell for each key. For a dict of "
                    "columns, pass pandas.DataFrame(X)."
                )
        return list(dict.fromkeys(chain.from_iterable(self.rows)))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.rows), len(self.columns)

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: Hashable) -> Array:
        """Return the cells of a column."""
        return np.fromiter((row.get(name) for row in self.rows), object, len(self.rows))

    def to_pandas(self, names: Sequence[Hashable] | None = None) -> Any:
        """Return the rows as a frame, of just the columns ``names`` if it has all."""
        require("auto", "pandas")
        import pandas as pd

        is_whole = names is not None and set(self.columns).issuperset(names)
        columns = names if is_whole else self.columns
        return pd.DataFrame(list(map(dict, self.rows)), columns=columns)


class Frame:
    """The columns of a table. They are converted one at a time, when asked for."""

    def __init__(self, X: Table) -> None:
        if issparse(X):
            raise TypeError(
                "X is a sparse matrix, which holds numbers already and needs no "
                "encoding. For a dense result, pass X.toarray()."
            )
        X = as_rows(X)
        self.names: list[Hashable]
        self.has_names, self.index = not isinstance(X, np.ndarray), None
        if not self.has_names:
            self.names, self._columns = list(range(X.shape[1])), list(X.T)
        elif isinstance(X, Records):
            self.names, self._columns = X.columns, list(map(X.column, X.columns))
        elif is_pandas_dataframe(X):  # narwhals is six times as slow with its columns
            self.names, self.index = X.columns.tolist(), X.index
            self._columns = [column for _, column in X.items()]
        else:
            X = nw.from_native(X, eager_only=True)
            self.names, self._columns = X.columns, list(X.iter_columns())
        self.n_rows: int = X.shape[0]
        if len(set(self.names)) < len(self.names):
            [(name, _)] = Counter(self.names).most_common(1)
            raise ValueError(f"More than one column is named {name!r}.")

    def find(self, names: Iterable[Hashable]) -> dict[Hashable, int]:
        """Return the place of each of ``names`` that the table has."""
        return match_names(names, self.names)

    def cells(self, place: int) -> Cells:
        """Return the cells of a column."""
        return to_cells(self._columns[place], self.names[place], self.index)

    def with_index(self) -> "Frame":
        """Return the frame with the levels of a pandas index after its columns."""
        if self.index is None:
            return self
        both = copy(self)
        for level in range(self.index.nlevels):
            values = self.index.get_level_values(level)
            if (name := name_level(values, both.names)) is not None:
                both.names = [*both.names, name]
                both._columns = [*both._columns, values.to_series()]
        return both


def name_level(level: Any, columns: Sequence[Hashable]) -> Hashable | None:
    """Return a name for a level of an index, or None if it adds nothing to the columns.

    Numbers without a name only count the rows, even if ``concat`` has repeated them.
    """
    if level.name is not None:
        return None if level.name in columns else cast(Hashable, level.name)
    if level.dtype.kind in "biuf":
        return None
    names = chain(["index"], (f"level_{n}" for n in count()))
    return next(name for name in names if name not in columns)


def is_empty(X: Table) -> bool:
    """Tell whether the rows that ``as_rows`` gave are none."""
    return not (len(X) if isinstance(X, Records) else X.shape[0])


def are_records(X: Table) -> bool:
    """Tell whether X is a dict, or a list of dicts, which may be empty."""
    if isinstance(X, list | tuple):
        return not X or isinstance(X[0], Mapping)
    return isinstance(X, Mapping) and not issparse(X)  # A DOK matrix is a dict.


def as_rows(X: Table) -> Table:
    """Return rows to be scored, which unlike those for ``fit`` may be records."""
    if isinstance(X, Records):
        return X
    return Records(X) if are_records(X) else as_table(X)


def as_table(X: Table) -> Table:
    """Return a data frame as it is, a sparse matrix as CSR, or else a 2-D array."""
    if issparse(X):
        return X.tocsr()
    if is_pandas_dataframe(X):
        return X
    found = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(found, nw.DataFrame):
        return X
    if isinstance(found, nw.Series | nw.LazyFrame):
        raise ValueError(
            f"X must be a table in memory, not a {type(found).__name__}. Make a table "
            "of a single column with to_frame(), and collect a lazy one."
        )
    if are_records(X) and X:
        raise ValueError("X must be a table, not dicts. Pass pandas.DataFrame(X).")
    array = np.ma.filled(X.astype(float), np.nan) if np.ma.isMA(X) else np.asarray(X)
    if array.dtype.kind in "SU" and not isinstance(X, np.ndarray):
        array = np.asarray(X, dtype=object)  # NumPy turned the numbers into text.
    return check_array(array, dtype=None, ensure_all_finite=False, ensure_min_samples=0)


def name_key(name: Hashable) -> str:
    """Return what spellings of one name share, such as "Monthly Fee", monthly_fee."""
    return _BETWEEN_WORDS.sub("", tidy(str(name)).strip("'\"").casefold())


def match_names(
    wanted: Iterable[Hashable], names: Sequence[Hashable]
) -> dict[Hashable, int]:
    """Return the place in ``names`` of each wanted name that is there.

    A respelt name is found if it is the only one, on both sides, with its key.
    """
    wanted, spare = dict.fromkeys(wanted), {n: place for place, n in enumerate(names)}
    places = {name: spare.pop(name) for name in wanted if name in spare}
    if rest := {name: name_key(name) for name in wanted if name not in places}:
        keys = {place: name_key(name) for name, place in spare.items()}
        ours, theirs = Counter(rest.values()), Counter(keys.values())
        only = {key: p for p, key in keys.items() if ours[key] == theirs[key] == 1}
        places |= {name: only[key] for name, key in rest.items() if key in only}
    return places


def to_cells(column: Any, name: Hashable, index: Any = None) -> Cells:
    """Return the cells of a 1-D array, or of a pandas or narwhals series."""
    if isinstance(column, nw.Series):
        return _from_narwhals(column, name, index)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in _TYPED:
        return Cells(name, np.asarray(getattr(column, "values", column)), None, index)
    require("auto", "pandas")
    import pandas as pd

    dtype, zone = column.dtype, None
    if isinstance(dtype, pd.ArrowDtype):
        series = nw.from_native(column.array.__arrow_array__(), series_only=True)
        return _from_narwhals(series, name, index)
    if isinstance(dtype, pd.SparseDtype):
        column = np.asarray(column)
    elif isinstance(dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(dtype, pd.DatetimeTZDtype):
        column, zone = column.dt.tz_convert(None), str(dtype.tz)
    elif dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {name!r}.")
    elif dtype.kind in "biuf":
        has_gaps = column.hasnans
        plain = column.to_numpy(float, na_value=np.nan) if has_gaps else None
        if plain is None or (dtype.kind in "iu" and (abs(plain) >= EXACT).any()):
            plain = column.to_numpy(object if has_gaps else dtype.numpy_dtype)
        column = plain
    if column.dtype.kind in _TYPED:
        return Cells(name, np.asarray(column), None, index, zone=zone)
    return _factorize(getattr(column, "array", column), name, index)


def _from_narwhals(column: Any, name: Hashable, index: Any) -> Cells:
    dtype = column.dtype
    if column.implementation.is_pyarrow() and isinstance(dtype, nw.Categorical):
        # The levels may be of a type that has no text, such as pandas' intervals.
        levels = column.to_native().type.value_type
        dtype = nw.Struct({}) if hasattr(levels, "storage_type") else dtype
    if dtype == nw.String or isinstance(dtype, nw.Categorical | nw.Enum):
        text, order = column.cast(nw.String), None
        distinct = text.drop_nulls().unique(maintain_order=True).to_list()
        codes = np.full(len(text), -1)
        if distinct:
            places = list(range(len(distinct)))
            found = text.replace_strict(distinct, places, return_dtype=nw.Int32)
            codes = found.fill_null(-1).to_numpy()
        if isinstance(dtype, nw.Enum):
            order = np.array(dtype.categories, dtype=object)
        elif column.implementation.is_pyarrow() and nw.is_ordered_categorical(column):
            declared = column.to_native().combine_chunks().dictionary.cast("string")
            order = np.array(declared.to_pylist(), dtype=object)
        values, codes = _with_missing(np.array(distinct, dtype=object), codes)
        return Cells(name, values, codes, index, dtype != nw.String, order)
    if not dtype.is_nested() and (array := column.to_numpy()).dtype.kind in _TYPED:
        is_widened = dtype.is_integer() and array.dtype.kind == "f"
        if not (is_widened and (abs(array) >= EXACT).any()):
            zone = dtype.time_zone if isinstance(dtype, nw.Datetime) else None
            return Cells(name, array, None, index, zone=zone)
    return to_cells(np.fromiter(column.to_list(), object, len(column)), name, index)


def _factorize(column: Any, name: Hashable, index: Any) -> Cells:
    """Return the distinct values of text, categories or Python objects."""
    import pandas as pd

    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if len(column) == 1 and not is_category and isinstance(cell := column[0], str):
        return Cells(name, np.array([cell], object), np.zeros(1, np.uint8), index)
    if isinstance(column, pd.arrays.NumpyExtensionArray):
        column = np.asarray(column)  # pandas 2 warns of its own wrapper
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:
        nested = [not isinstance(cell, Hashable) for cell in column]
        shown = Cells(name, np.array([str(c) for c in column], object), None, index)
        advice = "Give each item a column of its own, or join the items as text."
        fault = shown.fault(nested, "Cells hold more than a single value", advice)
        raise CellError([fault]) from None
    values, codes = _with_missing(np.asarray(distinct, dtype=object), codes)
    if is_category:
        order = np.asarray(column.categories, object) if column.ordered else None
        return Cells(name, values, codes, index, True, order)
    held = pd.api.types.infer_dtype(values)
    with suppress(OverflowError, ValueError):  # What no type holds is read as text.
        if held in _OBJECT_NUMBERS and not (abs(values.astype(float)) >= EXACT).any():
            whole = {"integer": np.int64, "boolean": bool}.get(held, float)
            values = values.astype(float if values[-1] is None else whole)
        elif held in ("timedelta", "timedelta64"):
            values = pd.to_timedelta(values).to_numpy()
    if held == "bytes" or held.startswith("mixed"):
        for place in np.flatnonzero([isinstance(cell, bytes) for cell in values]):
            values[place] = values[place].decode(errors="backslashreplace")
    return Cells(name, values, codes, index)


def _with_missing(values: Array, codes: Array) -> tuple[Array, Array]:
    """Give the code -1 a value, None, and make the codes as small as they can be."""
    if (absent := codes < 0).any():
        codes = np.where(absent, len(values), codes)
        values = np.concatenate([values, np.array([None])])
    return values, codes.astype(np.min_scalar_type(len(values)))
