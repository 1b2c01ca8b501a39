"""Turning one column's cells into text, numbers or dates."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from pandas.api.types import (
    is_datetime64_any_dtype,
    is_numeric_dtype,
    is_timedelta64_dtype,
)

from imblearn_eus._tables.cells import CellError, Fault, tidy

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})
ISO_DATE = "ISO8601"

_TRUTH = {"true": "1", "false": "0"}
_DAYS = [
    *(mark.join(["%d", "%m", "%Y"]) for mark in "/.-"),
    *(mark.join(["%m", "%d", "%Y"]) for mark in "/.-"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_DATE_FORMATS = [ISO_DATE, *map("".join, product(_DAYS, _TIMES))]


def to_text(cells: pd.Series) -> pd.Series:
    """Return tidy strings, with None for what is missing."""
    text = _map_distinct(cells, lambda cell: tidy(str(cell)))
    return _map_distinct(text, lambda cell: None if cell.lower() in MISSING else cell)


def to_categories(cells: pd.Series, keep_case: bool = False) -> pd.Series:
    """Return one string per category, and "" for missing."""
    text = to_text(cells) if keep_case else _map_distinct(to_text(cells), str.lower)
    # A missing cell makes pandas turn the codes 1, 2 into 1.0, 2.0.
    text = _map_distinct(text, lambda cell: cell.removesuffix(".0"))
    return text.where(text.notna(), "")


def to_numbers(cells: pd.Series, decimal: str = ".", thousands: str = "") -> pd.Series:
    """Return finite floats and NaN, or raise CellError."""
    if is_timedelta64_dtype(cells):
        return cells.dt.total_seconds()
    if is_numeric_dtype(cells):
        numbers = cells.astype(float)
    else:
        cells = to_text(cells)
        plain = _map_distinct(cells, lambda cell: _plain(cell, decimal, thousands))
        numbers = pd.to_numeric(plain, errors="coerce").astype(float)
    _check_read(cells, np.isfinite(numbers), "is not a finite number", "numeric")
    return numbers


def to_dates(cells: pd.Series, date_format: str) -> pd.Series:
    """Return times in UTC and NaT, or raise CellError."""
    if is_datetime64_any_dtype(cells):
        return pd.to_datetime(cells, utc=True)
    text = to_text(cells)
    dates = _parse_dates(text, date_format)
    _check_read(text, dates.notna(), "cannot be read as a date", "date")
    return dates


def all_dates(text: pd.Series, date_format: str | None) -> bool:
    """Tell whether there is a format, and every cell is a date in it."""
    return bool(date_format and _parse_dates(text, date_format).count() == text.count())


def find_date_format(text: pd.Series, preferred: str | None) -> str:
    """Return the format that reads every cell, or raise CellError.

    Where two formats give different dates, only ``preferred`` can settle it.
    """
    sample = text.dropna().iloc[:20]
    readings = {
        date_format: _parse_dates(text, date_format)
        for date_format in [preferred or ISO_DATE, *_DATE_FORMATS]
        if _parse_dates(sample, date_format).notna().any()
    }
    best = max(readings, key=lambda name: readings[name].count(), default=ISO_DATE)
    dates = to_dates(text, best)
    for rival, other in readings.items():
        if best != preferred and other.count() == dates.count():
            problem = f"could be a date in the format {best} or {rival}"
            _check_read(text, other == dates, problem, "date")
    return best


def _parse_dates(text: pd.Series, date_format: str) -> pd.Series:
    return pd.to_datetime(text, format=date_format, errors="coerce", utc=True)


def _plain(cell: str, decimal: str, thousands: str) -> str:
    """Spell a number as Python does; return "" if a mark is out of place."""
    whole, mark, fraction = cell.replace("\N{MINUS SIGN}", "-").partition(decimal)
    # Tidying has made any kind of space in the cell a plain one.
    groups = whole.split(tidy(thousands) or " ") if thousands else [whole]
    whole = "".join(groups)
    if "." in whole or any(len(group) != 3 for group in groups[1:]):
        return ""
    return _TRUTH.get(cell.lower(), f"{whole}.{fraction}" if mark else whole)


def _map_distinct(cells: pd.Series, change: Callable[[str], str | None]) -> pd.Series:
    """Apply ``change`` once to each distinct cell that is not missing."""
    codes, distinct = pd.factorize(cells)
    changed = np.array([*map(change, distinct), None], dtype=object)  # code -1: None
    return pd.Series(changed[codes], index=cells.index, name=cells.name, dtype=object)


def _check_read(cells: pd.Series, read: pd.Series, problem: str, kind: str) -> None:
    if len(bad := np.flatnonzero(cells.notna() & ~read)):
        row = int(bad[0])
        raise CellError(
            [Fault(cells.name, row, f"{str(cells.iloc[row])!r} {problem}", kind)]
        )
