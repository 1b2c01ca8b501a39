"""Reading dates from text, and finding the format that a column writes them in."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables.cells import Cells

ISO_DATE = "ISO8601"

# This matches more than can be parsed, so that a date in an unknown format raises an
# error instead of silently becoming a category.
LIKE_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/])[0-3]?\d\3(\d\d){1,2}|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d\.[0-3]\d\.\d\d|\d\d?[- ]?MONTH[- ]?(\d\d){1,2}|MONTH \d\d?,? \d{4}"
    r"|MONTH[- ]\d{4})(,?[ T]\d\d?:.*|/\d{4}-\d\d-\d\d)?".replace(
        "MONTH", "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
    ),
    re.IGNORECASE,
)
# A column has months or quarters only if every cell is one: "2012-13" is a season.
LIKE_PERIOD = re.compile(
    r"[12]\d{3}([-/](0[1-9]|1[0-2])|-?Q[1-4])|(0?[1-9]|1[0-2])/(19|20)\d\d"
)

_DAYS = [
    *(
        mark.join([*order, year])
        for year, order, mark in product(
            ["%Y", "%y"], [("%d", "%m"), ("%m", "%d")], "/.-"
        )
    ),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d%b%Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
    *("%b-%Y", "%b %Y", "%B %Y", "%m/%Y"),
]
# These have one reading, so they are taken whatever the column's own format is.
_SPELT_OUT = [form for form in _DAYS if {"b", "d"} < set(form.lower()) and "Y" in form]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_ISO_START = re.compile(r"\d{4}[-/.]\d")
_QUARTER = re.compile(r"(\d{4})-?Q([1-4])")
_WEEK = re.compile(r"(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d")
_SAMPLE = 20
_UNIT = "M8[us]"
_LATE = np.datetime64("2040")  # Years of two digits are read as 1969 to 2068.


def parse_dates(cells: Cells, date_format: str, missing: Sequence[str] = ()) -> Cells:
    """Return times in UTC and NaT, or raise CellError."""
    if cells.values.dtype.kind == "M":
        return cells.with_values(cells.values.astype(_UNIT, copy=False))
    text = cells.as_text(["none", *missing])
    dates = _parse(text.values, date_format, _SPELT_OUT)
    form = "" if date_format == ISO_DATE else f" in the format {date_format}"
    bad = np.isnat(dates) & (text.values != "")
    text.refuse(bad, f"cannot be read as a date{form}", "date")
    if "%y" in date_format and (late := dates >= _LATE).any():
        warn(
            f"Column {text.name!r}: {text.values[late][0]!r} is read as a date in "
            f"{dates[late][0].astype('M8[Y]')}. If that is a century late, write the "
            "years with four digits."
        )
    return text.with_values(dates)


def are_dates(texts: Array, date_format: str) -> bool:
    """Tell whether every text is a date in this very format."""
    parts = texts[:_SAMPLE], texts
    return not any(np.isnat(_parse_exactly(part, date_format)).any() for part in parts)


def find_date_format(text: Cells, preferred: str | None) -> str:
    """Return the format that reads most cells.

    Where two formats give different dates and neither is preferred, raise CellError.
    """
    present = text.values[text.values != ""]
    first = preferred or ISO_DATE
    if not np.isnat(_parse(present[:_SAMPLE], first)).any() and (
        not preferred or not np.isnat(_parse(present, first)).any()
    ):
        return first
    sample = present[:: max(1, len(present) // _SAMPLE)]
    n_iso = np.count_nonzero(~np.isnat(_parse(sample, ISO_DATE)))
    readings = {
        form: _parse(text.values, form)
        for form in [first, *_DAYS]
        if form == first or np.count_nonzero(~np.isnat(_parse(sample, form))) > n_iso
    }
    unread = {form: np.isnat(dates).sum() for form, dates in readings.items()}
    best = min(unread, key=unread.__getitem__)
    is_complete = unread[best] == len(text.values) - len(present)
    for rival, dates in readings.items():
        if is_complete and best != preferred and unread[rival] == unread[best]:
            differs = (dates != readings[best]) & ~np.isnat(dates)
            problem = f"could be a date in the format {best} or {rival}"
            text.refuse(differs, problem, "date")
    return best


def _parse(texts: Array, date_format: str, others: Sequence[str] = ()) -> Array:
    """Read each text in the format, with or without a time, or else as ISO 8601."""
    dates = np.full(len(texts), "NaT", dtype=_UNIT)
    times = _TIMES if date_format in _DAYS else [""]
    forms = [*(date_format + time for time in times), ISO_DATE, *others]
    for form in dict.fromkeys(forms):
        if len(left := np.flatnonzero(np.isnat(dates) & (texts != ""))):
            dates[left] = _parse_exactly(texts[left], form)
    return dates


def _parse_exactly(texts: Array, date_format: str) -> Array:
    import pandas as pd

    if date_format == ISO_DATE:
        cleaned = [_to_iso(text) for text in texts]
    else:  # pandas reads "now" and "today" in any format, and 20240131.0 in none.
        cleaned = ["" if text.isalpha() else text.removesuffix(".0") for text in texts]
    dates = pd.to_datetime(cleaned, format=date_format, errors="coerce", utc=True)
    return np.asarray(dates.tz_convert(None), dtype=_UNIT)


def _to_iso(text: str) -> str:
    """Give a period its first day, and blank what pandas would read too freely."""
    if quarter := _QUARTER.fullmatch(text):
        return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"
    if week := _WEEK.fullmatch(text):
        return week[1]
    return text.removesuffix(" UTC") if _ISO_START.match(text) else ""
