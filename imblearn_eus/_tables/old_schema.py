"""Deciding whether each column is numeric, categorical, a date, or of no use.

The decision looks at every row, so that all folds agree, but never at the labels.
"""

import re
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.types import (
    is_datetime64_any_dtype,
    is_numeric_dtype,
    is_timedelta64_dtype,
)

from imblearn_eus._base.aliases import Table
from imblearn_eus._tables import old_cells as cells

# These patterns match more than the parsers accept, so that a column of "12,5" or
# "$1,200" raises an error instead of silently becoming categories.
_LIKE_NUMBER = re.compile(
    r"[-+\u2212(<>$€£¥ ]*[.,]?\d[\d .,'\u2019]*(e[-+]?\d+)?[%$€£¥) ]*( [a-z]{1,3})?"
    r"|true|false",
    re.IGNORECASE,
)
_LIKE_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}"
    r"|\d\d?[- ][a-z]{3,9}[- ](\d\d){1,2}|[a-z]{3,9} \d\d?, \d{4})([ T]\d\d?:.*)?",
    re.IGNORECASE,
)
_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$|^(Unnamed: \d+|index)?$")
_FEW_VALUES = 10


@dataclass(frozen=True)
class Spelling:
    """How text spells numbers and dates."""

    decimal: str = "."
    thousands: str = ""
    date_format: str | None = None


@dataclass
class Columns:
    """The columns of a table, by how they are read."""

    numeric: list[Hashable] = field(default_factory=list)
    categorical: list[Hashable] = field(default_factory=list)
    declared: list[Hashable] = field(default_factory=list)  # categorical by dtype
    dates: dict[Hashable, str] = field(default_factory=dict)  # name: format
    dropped: dict[Hashable, str] = field(default_factory=dict)  # name: reason

    @property
    def n_used(self) -> int:
        """The number of columns that are not dropped."""
        return len(self.numeric) + len(self.categorical) + len(self.dates)

    def by_kind(self) -> dict[str, list[Hashable]]:
        """Return the names of each kind."""
        return {
            "numeric": list(self.numeric),
            "categorical": list(self.categorical),
            "date": list(self.dates),
            "dropped": list(self.dropped),
        }


def to_frame(X: Table) -> pd.DataFrame:
    """Return an array, or a pandas or polars frame, as a pandas frame."""
    if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):
        # polars' own to_pandas would need pyarrow.
        return pd.DataFrame({name: X[name].to_numpy() for name in X.columns})
    frame = pd.DataFrame(X)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise ValueError(f"More than one column is named {repeated[0]!r}.")
    return frame


def read_columns(X: Table, spelling: Spelling | None = None) -> Columns:
    """Sort the columns by kind, or raise CellError for a cell that does not fit."""
    columns = Columns()
    for name, column in to_frame(X).items():
        _add_column(columns, name, column, spelling or Spelling())
    if not columns.n_used:
        reasons = "".join(f" {n!r} is {why}." for n, why in columns.dropped.items())
        raise ValueError(f"There is no column to learn from.{reasons}")
    return columns


def parse_columns(X: Table, columns: Columns, *marks: str) -> dict[Hashable, Table]:
    """Parse the columns in use. ``marks`` are the decimal and thousands marks."""
    parsed = {n: cells.to_numbers(X[n], *marks) for n in columns.numeric}
    parsed |= {n: cells.to_dates(X[n], form) for n, form in columns.dates.items()}
    for name in columns.categorical:
        parsed[name] = cells.to_categories(X[name], name in columns.declared)
    return parsed


def _add_column(
    columns: Columns, name: Hashable, column: pd.Series, spelling: Spelling
) -> None:
    typed = is_numeric_dtype(column) or is_timedelta64_dtype(column)
    dated = is_datetime64_any_dtype(column)
    text = column if typed or dated else cells.to_text(column)
    if not text.count():
        columns.dropped[name] = "empty"
    elif isinstance(column.dtype, pd.CategoricalDtype):
        columns.categorical.append(name)
        columns.declared.append(name)
    elif dated:
        columns.dates[name] = cells.ISO_DATE
    elif not typed and (
        _mostly(text, _LIKE_DATE) or cells.all_dates(text, spelling.date_format)
    ):
        columns.dates[name] = cells.find_date_format(text, spelling.date_format)
    elif typed or _mostly(text, _LIKE_NUMBER):
        numbers = cells.to_numbers(
            text, spelling.decimal or ".", spelling.thousands or ""
        )
        if _is_identifier(name, numbers):
            columns.dropped[name] = "an identifier"
        else:
            columns.numeric.append(name)
    else:
        _add_text(columns, name, text)


def _add_text(columns: Columns, name: Hashable, text: pd.Series) -> None:
    if text.nunique() > max(_FEW_VALUES, 0.9 * text.count()):
        columns.dropped[name] = "an identifier or free text"
        return
    if problem := _category_warning(text.dropna().drop_duplicates()):
        warnings.warn(
            f"Column {name!r}: {problem}. To have each value as a category of its own, "
            "give the column the category dtype (`categorical` when reading a file).",
            stacklevel=1,
        )
    if cells.to_categories(text).nunique() == 1:  # its 1s would shift gamma="scale"
        columns.dropped[name] = "constant"
    else:
        columns.categorical.append(name)


def _category_warning(values: pd.Series) -> str | None:
    """Say how reading these distinct values as categories may be wrong."""
    keys = values.str.lower()
    if len(twins := keys[keys.duplicated()]):
        return f"{values[keys.to_numpy() == twins.iloc[0]].tolist()} are read as one"
    units = keys.str.replace(r"-?\d[\d.,]*", "0", regex=True).value_counts()
    if units.iloc[0] > max(_FEW_VALUES, len(values) / 2):
        return (
            f"values such as {values.iloc[0]!r} are read as categories; if they are "
            "numbers, remove the unit"
        )
    return None


def _mostly(text: pd.Series, pattern: re.Pattern[str]) -> bool:
    """Tell whether half of the cells match, or half of the distinct values."""
    counts = text.value_counts()
    matches = np.array([bool(pattern.fullmatch(value)) for value in counts.index])
    return bool(max(matches.mean(), np.average(matches, weights=counts)) >= 0.5)


def _is_identifier(name: Hashable, numbers: pd.Series) -> bool:
    """Tell whether a named column numbers the rows, which leaks a sorted label."""
    if not isinstance(name, str) or (numbers % 1 != 0).any() or not numbers.is_unique:
        return False
    consecutive = numbers.max() - numbers.min() == len(numbers) - 1
    return len(numbers) > _FEW_VALUES and bool(consecutive or _ID_NAME.search(name))
