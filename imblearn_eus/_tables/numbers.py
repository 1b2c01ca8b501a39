"""Reading numbers and durations from text, and finding how a table writes them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables.cells import MISSING, Cells, tidy
from imblearn_eus.exceptions import SchemaDriftWarning

DURATION = "seconds"  # the unit of a column of durations, or of times of day
TRUTH = {"true": 1.0, "false": 0.0}

_CURRENCY = r"(?:us|[acr])?\$|[€£¥₹₩₽₺]|usd|eur|gbp|chf|jpy|inr|cad|aud|cny|rs\.?"
_WITH_UNIT = re.compile(
    rf"([-+(]?) ?({_CURRENCY})? ?([-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:e[-+]?\d+)?)"
    rf" ?({_CURRENCY}|%|[a-zμ°][a-z/]{{0,7}})?(\)?)"
)
_DURATION = re.compile(
    r"(?=.)(?:(-?\d+) days?,? ?\+?)?(?:(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?"
)
_PADDED = re.compile(r"\n *0\d")
_DIGITS = str.maketrans("0123456789", "1" * 10)
_UNREADABLE = math.inf


class Marks(NamedTuple):
    """The marks in a written number."""

    decimal: str = "."
    thousands: str = ""


_USUAL_MARKS = [
    Marks(decimal, thousands)
    for decimal, thousands in product(".,", ["", ",", ".", " ", "'"])
    if decimal != thousands
]


def parse_numbers(
    cells: Cells, marks: Marks, unit: str = "", missing: Sequence[str] = ()
) -> Cells:
    """Return finite numbers and NaN, or raise CellError."""
    values = cells.values
    if values.dtype.kind == "m":
        values = values.astype("m8[us]") / np.timedelta64(1, "s")
    elif values.dtype.kind == "M":
        cells.refuse(~np.isnat(values), "is a date, not a number", "type")
        values = np.full(len(values), np.nan)
    elif values.dtype.kind == "O":
        absent = MISSING.union(["none"], (tidy(mark).lower() for mark in missing))
        plain = _read_plain(values) if marks.decimal == "." else None
        written, values = (
            values,
            np.full(len(values), np.nan) if plain is None else plain,
        )
        rest = np.flatnonzero(~np.isfinite(values))
        values[rest] = [_read(value, marks, unit, absent) for value in written[rest]]
    elif unit == "%" and len(bare := values[~np.isnan(values)]):
        warn(
            f"Column {cells.name!r} had per-cent signs in fit, and now holds plain "
            f"numbers: {bare[0]:g} is read as {bare[0]:g}%. If they are fractions, "
            "as a spreadsheet stores them, multiply them by 100.",
            SchemaDriftWarning,
        )
    for mark in missing:
        number = _read(mark, marks, "", frozenset())
        number = number if math.isfinite(number) else _float(mark)
        if math.isfinite(number) or "inf" in mark.lower():
            values = np.where(values == number, np.nan, values)
    if values.dtype.kind == "f":
        cells.refuse(np.isinf(values), "is not a finite number", "numeric")
    return cells.with_values(values)


def are_plain(values: Array) -> bool:
    """Tell whether every value is a number as Python writes it, or is empty."""
    return _read_plain(values) is not None


def split_unit(text: str) -> tuple[str, str] | None:
    """Split "-$5" into "-5" and "$". Return None for what is not like a number."""
    text = text.lower().replace("\N{MINUS SIGN}", "-").replace("\u2019", "'")
    if not (match := _WITH_UNIT.fullmatch(text)):
        return None
    sign, before, number, after, closed = match.groups("")
    if (sign == "(") != bool(closed):
        return None
    # "1 year" and "2 years" have the same unit, but "2 m" and "2 ms" do not.
    after = after.removesuffix("s") if len(after) > 2 else after
    return ("-" if closed else sign) + number, before + after


def find_unit(text: str) -> str | None:
    """Return the unit of a number with any usual marks, or None if it is no number."""
    if not (parts := split_unit(text)):
        return None
    readable = any(_pattern(marks).fullmatch(parts[0]) for marks in _USUAL_MARKS)
    return parts[1] if readable else None


def is_duration(text: str) -> bool:
    """Tell whether text is a duration as pandas writes it, or a time of day."""
    return ":" in text and bool(_DURATION.fullmatch(text))


def find_marks(
    columns: Iterable[Cells], given: Mapping[str, str], has_fractions: bool
) -> tuple[Marks, Marks | None]:
    """Return the marks that read most of a table's text, and any that do as well.

    ``given`` holds the marks that the user chose. ``has_fractions`` says that the
    table's reader has parsed some fractions already, and so has met decimal points.
    """
    examples = [number for cells in columns for number in _examples(cells)]
    options = [marks._replace(**given) for marks in _USUAL_MARKS]
    options = [marks for marks in options if marks.decimal != marks.thousands]
    if has_fractions and not given:
        options = [marks for marks in options if marks.decimal == "."]
    readings = {m: [_unmark(number, m) for number in examples] for m in options}
    best = min(readings, key=lambda marks: readings[marks].count(_UNREADABLE))
    if best.decimal == "." and (given or not best.thousands):
        return best, None
    for marks, reading in readings.items():
        fits = reading.count(_UNREADABLE) == readings[best].count(_UNREADABLE)
        if fits and marks.decimal != best.decimal and reading != readings[best]:
            return best, marks
    return best, None


def refuse_ambiguous(cells: Cells, marks: Marks, rival: Marks) -> None:
    """Raise CellError for a cell that two sets of marks read as different numbers."""

    def differs(value: object) -> bool:
        if not isinstance(value, str) or not (parts := split_unit(tidy(value))):
            return False
        return _unmark(parts[0], marks) != _unmark(parts[0], rival)

    problem = "could have a decimal mark or a thousands mark"
    cells.refuse(np.array([differs(v) for v in cells.values]), problem, "numeric")


def _examples(cells: Cells) -> list[str]:
    """Return a number for each way in which the cells place their marks."""
    texts = (value for value in cells.values if isinstance(value, str))
    shapes = {(text.translate(_DIGITS), text[:1] == "0"): text for text in texts}
    return [parts[0] for text in shapes.values() if (parts := split_unit(tidy(text)))]


def _read_plain(values: Array) -> Floats | None:
    """Read all values at once if they are plain, which is ten times as fast."""
    texts = np.where(np.equal(values, None) | (values == ""), "nan", values)  # type: ignore[call-overload]
    try:
        numbers, joined = texts.astype(float), "\n" + "\n".join(texts)
    except (TypeError, ValueError):
        return None
    # Python reads the range "18_25" and the code "007" as numbers.
    return None if "_" in joined or _PADDED.search(joined) else numbers


def _read(value: object, marks: Marks, unit: str, missing: frozenset[str]) -> float:
    """Return the number in a cell, NaN if it is missing, and inf if it is neither."""
    if value is None:
        return math.nan
    if isinstance(value, int | float):
        return float(value)
    text = str(value)
    is_plain = marks.decimal == "." or not isinstance(value, str)
    if is_plain and math.isfinite(number := _float(text)):
        return number
    text = tidy(text).lower()
    if text in missing:
        return math.nan
    if unit == DURATION and (match := _DURATION.fullmatch(text)):
        days, hours, minutes, seconds = match.groups("0")
        whole = (int(days) * 24 + int(hours)) * 60 + int(minutes)
        return (whole * 60_000_000 + int(float(seconds) * 1e6 + 1e-4)) / 1e6
    if (parts := split_unit(text)) and parts[1] in ("", unit):
        return _unmark(parts[0], marks)
    return TRUTH.get(text, _UNREADABLE)


def _float(text: str) -> float:
    try:  # Python would read the range "18_25" as 1825.
        return _UNREADABLE if "_" in text else float(text)
    except ValueError:
        return _UNREADABLE


def _unmark(number: str, marks: Marks) -> float:
    if not _pattern(marks).fullmatch(number):
        return _UNREADABLE
    digits = number.replace(marks.thousands, "") if marks.thousands else number
    return float(digits.replace(marks.decimal, "."))


@cache
def _pattern(marks: Marks) -> re.Pattern[str]:
    """Return the pattern of a number in which each mark is in its place."""
    decimal, thousands = map(re.escape, marks)
    # In India, the groups before the last have two digits.
    groups = rf"(?:(?:{thousands}\d{{3}})*|(?:{thousands}\d\d)*){thousands}\d{{3}}"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}{groups})" if thousands else r"\d+"
    return re.compile(rf"[-+]?(?:{whole}(?:{decimal}\d*)?|{decimal}\d+)(?:e[-+]?\d+)?")
