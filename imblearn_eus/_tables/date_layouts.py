"""Reading dates from text, by the layout of their digits.

Texts that differ only in their digits have one shape, such as "00 mar 0000 00:00".
Each shape is analysed once, and its digits are then read for all its texts together.
"""

import datetime as dt
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._tables.columns import LONGEST

UNIT = "M8[us]"
EPOCH = dt.datetime(1970, 1, 1)
NO_ZONE = np.iinfo(np.int16).min

_MONTH_NAMES = (
    "january janvier januar januari jänner enero gennaio janeiro",
    "february février fevrier februar februari febrero febbraio fevereiro",
    "march mars märz mrz maart mrt marzo março",
    "april avril abril aprile",
    "may mai maj mei mayo maggio maio",
    "june juin juni junio giugno junho",
    "july juillet juli julio luglio julho",
    "august août aout augusti augustus agosto",
    "september septembre septiembre settembre setembro",
    "october octobre oktober octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december décembre decembre dezember desember diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3 + name.startswith("jui"), len(name) + 1)
}
_HOURS_AHEAD = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "west": 1},
    **{"cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5},
    **{"mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_LETTERS = re.compile(r"[a-zà-ÿ]+")
_WORDS = re.compile(r"[^\W\d_]+")
_FILLER = re.compile(
    r"(?<=0)(?:st|nd|rd|th|er)\b|\b(?:of|at|de)\b|\([^\d)]*\)|(?<=0)\[[a-z/_]+]"
    r"|\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b"
    r"|(?<=0 )[a-z]+/[a-z_/]+$|\((?=(?:utc|gmt)[-+]0)|(?<=[-+]00:00)\)$"
    r"|(?<=^0000-00-00)/0000-00-00$"  # A period is read as its first day.
    r"|(?<=^00[a-z]{3}00):"  # SAS puts a colon between the year and the hour.
)
_HALVES = re.compile(
    r"(?P<a>(?<![a-z])a\.? ?m\b|上午|午前|오전)"  # before noon
    r"|(?<![a-z])p\.? ?m\b|下午|午後|오후"
)
_AFTER_CLOCK = (
    r"(?:[ .]*(?P<zone>z|utc?|[a-z]{1,3}t)\b)?"
    r"(?:[ .]*(?P<sign>[-+])(?P<zone_hour>00?)(?::?(?P<zone_minute>00))?(?!0))?"
)
_FRACTION = r"(?:(?:[.,]|:(?=000))(?P<fraction>0+))?"
_CLOCK = re.compile(
    r"t?(?<!0)(?P<hour>00?):(?P<minute>00)"
    rf"(?::(?P<second>00){_FRACTION})?(?![:0]){_AFTER_CLOCK}"
)
# Without colons, a time can be told from a date only by coming after it.
_TRAILING_CLOCK = re.compile(
    r"(?:[日일,]? *(?:[^\W\d] )?|[t_-])(?P<hour>00?)"
    r"(?:(?:[.h_-]|[時时시] ?)?(?P<minute>00)"
    rf"(?:(?:[.m_-]|[分분] ?)?(?P<second>00){_FRACTION})?)?[hs時时시分분秒초]?"
    + _AFTER_CLOCK
)
# These count something else than months and days.
_OTHER_COUNTS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>0000|00)[- /]?q(?P<quarter>0)",
        r"q(?P<quarter>0)[- /]?'?(?P<year>0000|(?<!0)00)",
        r"(?P<quarter>0)q[- /]?'?(?P<year>0000|00)",
        r"(?P<year>0000)[- ]?w(?P<week>00?)(?:-?(?P<weekday>0))?",  # ISO 8601
        r"\\?/date\((?P<millisecond>-?0{1,14})(?:[-+]0000)?\)\\?/",  # .NET's JSON
    )
]
_COMPACT = re.compile(r"0{8}(?:00){0,3}(?!0)")
_DATE = re.compile(
    r"(?:[^0M]*[ ,.\[])?(0+|M+)([-/._,' 年년]*)(0+|M+)"
    r"(?:([-/._,' 月월]*)(0+|M+))?(?![0M])"
)
_NUMERIC_MARKS = {(mark, mark) for mark in ("-", "/", ".", "_", "")}
_NUMERIC_MARKS |= {("年", "月"), ("년", "월")}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[t ](?!24)\d\d:\d\d:\d\d)?")
_MICROSECOND = dt.timedelta(microseconds=1)
_SHAPE = str.maketrans("123456789", "0" * 9)


class Layout(NamedTuple):
    """Where the fields of a shape are, and what its letters say."""

    spans: dict[str, tuple[int, int]]
    month: int = 0  # if it is named
    is_pm: bool | None = None  # None on a clock of 24 hours
    zone: int | None = None  # minutes ahead of UTC, before the digits of an offset
    sign: int = 1
    is_weak: bool = False  # whether other things than dates have this shape
    is_unordered: bool = False  # whether the day and the month could be exchanged


class Reading(NamedTuple):
    """What each text gave."""

    dates: Array  # in UTC, or NaT
    zones: Array  # minutes ahead of UTC, or NO_ZONE
    is_short: Array  # whether its year has two digits
    is_weak: Array


class DateTexts:
    """Tidy texts, grouped by their shape."""

    def __init__(self, texts: Sequence[str] | Array) -> None:
        self.texts = texts = [t.lower() if len(t) <= LONGEST else "" for t in texts]
        self.groups: dict[str, list[int]] = {}
        shapes = "\n".join(texts).translate(_SHAPE).split("\n") if texts else []
        for place, shape in enumerate(shapes):
            self.groups.setdefault(shape, []).append(place)

    def needs_order(self) -> bool:
        """Tell whether the order of day, month and year is open in any text."""
        return any(
            find_layout(shape, "dmy") != find_layout(shape, "ymd")
            for shape in self.groups
        )

    def read(self, order: str, last_year: int) -> Reading:
        """Read the texts. Years of two digits are of the 100 up to ``last_year``."""
        n = len(self.texts)
        dates, zones = np.full(n, "NaT", UNIT), np.full(n, NO_ZONE, np.int16)
        out = Reading(dates, zones, np.zeros(n, bool), np.zeros(n, bool))
        for shape, places in self.groups.items():
            if layout := find_layout(shape, order):
                joined = "".join([self.texts[place] for place in places])
                digits = np.frombuffer(joined.encode("ascii", "replace"), np.uint8)
                found = _read_digits(digits.reshape(len(places), -1), layout, last_year)
                rows = np.array(places)
                for whole, part in zip(out, (*found, layout.is_weak), strict=True):
                    whole[rows] = part
        return out


def read_date(text: str, order: str, last_year: int) -> tuple[int, int] | None:
    """Return one tidy text's microseconds since 1970 and its zone, without NumPy.

    None means that it is no date, or a rare form that ``DateTexts`` must read.
    """
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return (dt.datetime.fromisoformat(text) - EPOCH) // _MICROSECOND, NO_ZONE
    if len(text) > LONGEST or not (
        layout := find_layout(text.translate(_SHAPE), order)
    ):
        return None
    digits = {name: text[start:stop] for name, (start, stop) in layout.spans.items()}
    is_usual = layout.month or "month" in digits
    if layout.is_unordered or not is_usual or len(digits["year"]) == 1:
        return None
    year, hour, minute, second, zone_hour, zone_minute = (
        int(digits.get(name, 0))
        for name in ("year", "hour", "minute", "second", "zone_hour", "zone_minute")
    )
    if len(digits["year"]) == 2:
        year = last_year - (last_year - year) % 100
    if layout.is_pm is not None and hour <= 12:
        hour = hour % 12 + 12 * layout.is_pm
    month, day = int(digits.get("month", layout.month)), int(digits.get("day", 1))
    fraction = int(digits.get("fraction", "")[:6].ljust(6, "0"))
    try:
        time = dt.datetime(year, month, day, hour, minute, second, fraction)
    except ValueError:
        return None
    offset = layout.sign * (60 * zone_hour + zone_minute) + (layout.zone or 0)
    since = (time - EPOCH) // _MICROSECOND - offset * 60_000_000
    return since, NO_ZONE if layout.zone is None else offset


@lru_cache(maxsize=8192)
def find_layout(shape: str, order: str) -> Layout | None:
    """Return the layout of a shape, or None if it is no date.

    ``order`` is "dmy", "mdy", "ymd" or "". It decides only what the shape leaves open.
    """
    if "0" not in shape:
        return None
    for found in filter(None, (each.fullmatch(shape) for each in _OTHER_COUNTS)):
        texts = found.groupdict("")
        spans = {name: found.span(name) for name in texts if texts[name]}
        return Layout(spans, is_weak=texts.get("year") == "00" or "week" in spans)
    shape = _FILLER.sub(lambda found: " " * len(found[0]), shape)
    shape, month = shape.replace("0000:00:00 ", "0000-00-00 "), 0  # as cameras write
    if words := [word for word in _LETTERS.finditer(shape) if word[0] in _MONTHS]:
        shape, month = _cover(shape, words[-1], "M"), _MONTHS[words[-1][0]]
    if half := _HALVES.search(shape):
        shape = _cover(shape, half, " ")
    if clock := _CLOCK.search(shape):
        shape = _cover(shape, clock, " ")
    if date := _COMPACT.match(shape):
        spans, start, end = {"year": (0, 4), "month": (4, 6), "day": (6, 8)}, 0, 8
        layout: Layout | None = Layout(spans, is_weak=shape.isdigit())
    elif date := _DATE.match(shape):
        layout = _assign_fields(date, month, order)
        start, end = date.start(1), date.end()
    if not date or not layout:
        return None
    if not clock and (clock := _TRAILING_CLOCK.match(shape, end)):
        is_weak = layout.is_weak or not (clock["second"] or half)
        layout, end = layout._replace(is_weak=is_weak), clock.end()
    # A word or two may be left over, such as a weekday in another language, or "Uhr".
    rest = f"{shape[:start]} {shape[end:]}"
    longest, left = (
        10 if clock else 3 if "day" in layout.spans else 0,
        _WORDS.findall(rest),
    )
    if (
        "0" in rest
        or len(left) > 2
        or any(len(w.strip("月월")) > longest for w in left)
    ):
        return None
    if not clock:
        return layout
    fields = ("hour", "minute", "second", "fraction", "zone_hour", "zone_minute")
    hours = 0 if clock["sign"] else _HOURS_AHEAD.get(clock["zone"])
    timed = layout._replace(
        spans=layout.spans | {name: clock.span(name) for name in fields if clock[name]},
        is_pm=half and not half["a"],
        zone=hours and hours * 60,
        sign=-1 if clock["sign"] == "-" else 1,
    )
    return timed if "day" in layout.spans else None


def _cover(shape: str, found: re.Match[str], letter: str) -> str:
    return shape[: found.start()] + letter * len(found[0]) + shape[found.end() :]


def _assign_fields(date: re.Match[str], month: int, order: str) -> Layout | None:
    """Tell which of a date's two or three fields is the year, the month and the day."""
    spans = [date.span(i) for i in (1, 3, 5) if date[i] and date[i][0] == "0"]
    widths = [stop - start for start, stop in spans]
    marks = date[2].strip(), (date[4] or "").strip()
    if not spans:
        return None
    year_first = widths[0] == 4 or (order == "ymd" and widths[-1] != 4)
    if month:
        fields = "y" if len(spans) == 1 else "yd" if year_first else "dy"
        is_weak = fields == "y" and widths[0] != 4
    elif len(spans) == 2:
        fields, is_weak = "ym" if widths[0] == 4 else "my", marks[0] not in "年년"
        between = ("-", "/", "年", "년", *["."] * (widths == [2, 4]))
        if 4 not in widths or marks[0] not in between:
            return None
    else:
        year_first = year_first or marks[0] in ("年", "년")
        fields = "ymd" if year_first else "mdy" if order == "mdy" else "dmy"
        is_weak = not marks[0] or (marks[0] in "._" and sum(widths) < 6)
        if marks not in _NUMERIC_MARKS:
            return None
    names = [{"y": "year", "m": "month", "d": "day"}[field] for field in fields]
    allowed = {"y": (1, 2, 4) if fields == "y" else (2, 4), "m": (1, 2), "d": (1, 2)}
    if len(names) != len(spans) or bool(month) != ("M" in date[0]):
        return None
    if any(width not in allowed[f] for f, width in zip(fields, widths, strict=True)):
        return None
    is_unordered = fields == "dmy" and order != "dmy"
    spanned = dict(zip(names, spans, strict=True))
    return Layout(spanned, month, is_weak=is_weak, is_unordered=is_unordered)


def _read_digits(
    characters: Array, layout: Layout, last_year: int
) -> tuple[Array, Array | int, bool]:
    """Return the dates and zones in rows of ASCII codes, and if the year is short."""

    def field(name: str, default: int = 0, width: int = 4) -> Array:
        if name not in layout.spans:
            return np.full(len(characters), default)
        start, stop = layout.spans[name]
        digits = characters[:, start : min(stop, start + width)] - ord("0")
        powers = 10 ** np.arange(width if name == "fraction" else stop - start)[::-1]
        return np.asarray(digits @ powers[: digits.shape[1]])

    if span := layout.spans.get("millisecond"):
        texts = characters[:, slice(*span)].copy().view(f"S{span[1] - span[0]}")
        return texts.ravel().astype(np.int64).astype("M8[ms]").astype(UNIT), 0, False
    year, month, day = field("year"), field("month", layout.month), field("day", 1)
    hour, minute, second = field("hour"), field("minute"), field("second")
    year_width = layout.spans["year"][1] - layout.spans["year"][0]
    if year_width == 2:
        year = last_year - (last_year - year) % 100
    if "quarter" in layout.spans:
        month = 3 * field("quarter") - 2
    elif "week" in layout.spans:
        year, month, day = _from_iso_week(year, field("week"), field("weekday", 1))
    valid = (year > 0) & (year_width > 1) & (month >= 1) & (month <= 12)
    valid &= (hour <= 24) & (minute < 60) & (second <= 60)
    if layout.is_unordered:
        valid &= day == month
    if layout.is_pm is not None:
        hour = np.where(hour > 12, hour, hour % 12 + 12 * layout.is_pm)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    valid &= days.astype("M8[M]") == months
    offset = layout.sign * (60 * field("zone_hour") + field("zone_minute"))
    offset += layout.zone or 0
    seconds = (hour * 60 + minute - offset) * 60 + second
    dates = days + (seconds * 10**6 + field("fraction", width=6)).astype("m8[us]")
    dates[~valid] = np.datetime64("NaT", "us")
    return dates, NO_ZONE if layout.zone is None else offset, year_width == 2


def _from_iso_week(year: Array, week: Array, weekday: Array) -> tuple[Array, ...]:
    """Return the year, the month and the day; all 0 if there is no such day."""
    fields = np.zeros((len(year), 3), np.int64)
    for place, given in enumerate(np.c_[year, week, weekday].tolist()):
        with suppress(ValueError):
            fields[place] = dt.date.fromisocalendar(*given).timetuple()[:3]
    return tuple(fields.T)
