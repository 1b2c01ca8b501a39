"""Columns of dates: the order of their fields, their century, and their features."""

import datetime as dt
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.checks import require
from imblearn_eus._base.records import record
from imblearn_eus._tables.cells import CellError, Cells, tidy
from imblearn_eus._tables.columns import (
    LONGEST,
    Candidate,
    Column,
    Hints,
    Limits,
    MeasuredColumn,
    Output,
    Parsed,
    Row,
    blur_quantiles,
    find_median,
    sample_present,
)
from imblearn_eus._tables.date_layouts import (
    EPOCH,
    NO_ZONE,
    UNIT,
    DateTexts,
    Reading,
    find_layout,
    read_date,
)
from imblearn_eus._tables.frames import EXACT

LAST_YEAR = 2068  # POSIX reads years of two digits as 1969 to 2068.

_FORMATS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%y/%m/%d"}
_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_UTC = ("UTC", "utc", "Etc/UTC", "GMT", "Z", "+00:00")
_LIKE_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d\d|\d\D.*\d:\d\d")
_USUAL_YEAR = 1985  # between the births and the events that tables record
_MAX_DATES_PAIRED = 4
_YEAR_LAST = re.compile(r"\d{3,4}(?:19|20)\d\d(?:\.0)?")
_MONTH_AS_FLOAT = re.compile(r"\d\d?\.(?:19|20)\d\d?")
_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64(0, "us")
PERIODS = {"hour": 24, "weekday": 7, "month": 12}
_CIRCLES = {
    name: np.array([f(np.arange(n + 1) * (2 * np.pi / n)) for f in (np.sin, np.cos)])
    for name, n in PERIODS.items()
}
_MICROSECONDS_A_DAY = 86_400_000_000
_PARTS: dict[str, Any] = {
    "trend": lambda dates: 1970 + (dates - _EPOCH) / _DAY / 365.2425,
    "hour": lambda dates: (dates - dates.astype("M8[D]")) / np.timedelta64(1, "h"),
    "weekday": lambda dates: (dates.astype("M8[D]").view(np.int64) + 3) % 7,
    "day": lambda dates: (dates - dates.astype("M8[M]")) // _DAY + 1,
    "month": lambda dates: dates.astype("M8[M]").view(np.int64) % 12 + 1,
}


@record("date_gap")
@dataclass(frozen=True)
class Gap:
    """The days since another date of the row, which trees cannot work out."""

    start: int  # the place of that column
    start_name: str
    median: float


@record("date_column")
@dataclass(frozen=True, eq=False, kw_only=True)
class DateColumn(MeasuredColumn):
    """A date's trend, and those of its parts that vary, plainly and on a circle."""

    kind = "date"
    noun = "dates"
    has_scale = False

    order: str  # of day, month and year where text leaves it open; "" if not known
    last_year: int  # the latest that two digits can mean
    format: str | None = None  # for strptime
    has_zone: bool | None = None  # None takes times with a zone and without
    median: int = 0  # microseconds since 1970
    parts: tuple[str, ...] = ()
    span: tuple[float, ...] = (0.0, 0.0)  # the first and last trend
    gaps: tuple[Gap, ...] = ()

    @classmethod
    def detects(cls, candidate: Candidate) -> bool:
        """Tell whether most cells are dates, in any order of day and month."""
        cells, form = candidate.cells, _find_format(candidate)
        held = cells.values.dtype.kind
        if held in "bmM" or cells.is_category:
            return held == "M"
        # Integers such as 20240131 are dates, but those in an array stay numbers.
        is_large = held == "O" or (cells.values[:20] > 19e6).any()
        if not form and not (is_large and (held == "O" or isinstance(cells.name, str))):
            return False
        texts, counts = candidate.sample
        if held == "f":
            texts = [text.removesuffix(".0") for text in texts]
        if form and texts and np.isnat(_strptime(texts[:20], form)).mean() < 0.5:
            return bool(np.isnat(_strptime(texts, form)).mean() < 0.5)
        some = DateTexts(texts[:: max(1, len(texts) // 20)])
        if not any(find_layout(shape, "dmy") for shape in some.groups):
            return False
        readings = _read_in_each_order(DateTexts(texts)).values()
        return any(_are_dates(texts, counts, reading) for reading in readings)

    @classmethod
    def find_hints(cls, candidate: Candidate) -> Hints:
        """Return the order of day and month, if the column proves it."""
        if candidate.cells.values.dtype.kind != "O":
            return {}
        orders = _fit_orders(_read_in_each_order(DateTexts(candidate.sample[0])))
        return {"order": orders[0]} if len(orders) == 1 and orders[0] else {}

    @classmethod
    def infer(cls, candidate: Candidate, hints: Hints) -> tuple[Column, Cells]:
        """Find the order, the century and the zone, and the cells that are no dates."""
        cells, form = candidate.cells, _find_format(candidate)
        order = find_order(form)
        column = cls(**candidate.basics, order=order, last_year=LAST_YEAR, format=form)
        if cells.values.dtype.kind == "M":
            has_zone = None if cells.zone in _UTC else cells.zone is not None
            return replace(column, has_zone=has_zone), column.parse(cells)
        text = column._as_text(cells)
        texts = DateTexts(text.values)
        readings = _read_in_each_order(texts)
        fits_format = form and not np.isnat(_strptime(candidate.sample[0], form)).any()
        if order and order in readings and not fits_format:
            _refuse_other_order(text, readings, order)
        elif not (order or fits_format):
            order = _choose_order(text, readings, hints.get("order", ""))
        reading = readings.get(order) or texts.read(order, LAST_YEAR)
        column = replace(column, order=order, last_year=_choose_last_year(reading))
        if form or reading.is_short.any():
            reading = column._read_text(text)
        zones = reading.zones[~np.isnat(reading.dates)]
        is_bare, is_ahead = zones == NO_ZONE, (zones != NO_ZONE) & (zones != 0)
        if is_bare.any() != is_ahead.any():
            column = replace(column, has_zone=bool(is_ahead.any()))
        if cells.codes is None:
            return column.allow_odd_cells(cells, *column.read(cells))
        return column.allow_odd_cells(cells, reading.dates, _odd(text, reading.dates))

    @property
    def detail(self) -> str:
        """The order of the fields, where the text leaves it open."""
        return _NAMES.get(self.order, "")

    def read(self, cells: Cells) -> tuple[Array, dict[int, str]]:
        """Return times in UTC, or raise if they have gained or lost a time zone."""
        if cells.values.dtype.kind == "M":
            dates = cells.values.astype(UNIT, copy=False)
            is_bare = cells.zone is None
            self._check_zone(
                cells, dates, is_bare, not is_bare and cells.zone not in _UTC
            )
            return dates, {}
        text = self._as_text(cells)
        dates, zones, _, _ = self._read_text(text)
        is_bare = zones == NO_ZONE
        self._check_zone(text, dates, is_bare, ~is_bare & (zones != 0))
        if cells.codes is None:
            dates = text.with_values(dates).take()
            text = Cells(None, text.take())
        return dates, _odd(text, dates)

    def is_misspelt(self, text: str) -> bool:
        """Tell whether text is a date in another order, or may be a count of days."""
        texts = DateTexts([text])
        dates = [texts.read(order, LAST_YEAR).dates[0] for order in _FORMATS]
        return bool(re.fullmatch(r"[1-9]\d{4,}(\.\d+)?|\d\.\d+e\+\d+", text)) or (
            not np.isnat(dates).all()
        )

    def describe_form(self) -> str:
        """Give an example of a date."""
        return "dates such as 2024-01-31"

    def to_pandas(self, cells: Cells) -> Any:
        """Return each row's time, in UTC if the column has time zones."""
        import pandas as pd

        if not self.has_zone:
            return super().to_pandas(cells)
        if self.words or self.strays:
            return cells.take()
        return pd.to_datetime(self.parse(cells).take(), utc=True).array

    def learn(self, place: int, table: Parsed, limits: Limits) -> Column:
        """Learn the median, the parts that vary, and the gaps to earlier columns."""
        cells = table[place]
        present = np.sort(sample_present(cells.take()))
        present = present if len(present) else np.zeros(1, UNIT)
        varying = (
            n for n, part in _PARTS.items() if n == "trend" or np.ptp(part(present))
        )
        dated = [p for p, other in table.items() if other.values.dtype.kind == "M"]
        starts = (
            dated[: dated.index(place)] if place in dated[:_MAX_DATES_PAIRED] else []
        )
        return replace(
            self,
            flags_missing=bool(cells.count(cells.find_missing())),
            median=int(present[len(present) // 2].astype(np.int64)),
            parts=tuple(varying),
            span=tuple(_PARTS["trend"](present[[0, -1]]).tolist()),
            gaps=tuple(
                Gap(p, str(table[p].name), find_median(_days(table[p], cells)))
                for p in starts
            ),
        )

    def list_outputs(self, place: int) -> list[Output]:
        """Return the parts, the flags and the gaps."""
        parts = [
            Output(place, part, f"_{part}{ending}")
            for part in self.parts
            for ending in (["", "_sin", "_cos"] if part in PERIODS else [""])
        ]
        gaps = [Output(place, "gap", f"_days_since_{g.start_name}") for g in self.gaps]
        return parts + self.list_flags(place) + gaps

    def without(self, roles: Collection[str], places: Collection[int]) -> Column:
        """Return the column without some parts or gaps."""
        gaps = (g for g in self.gaps if g.start not in places and "gap" not in roles)
        parts = tuple(part for part in self.parts if part not in roles)
        return replace(self, parts=parts, gaps=tuple(gaps))

    def prepare(self, place: int, table: Parsed) -> list[Cells]:
        """Return the column's dates, and those that its gaps start from."""
        return [table[place], *(table[gap.start] for gap in self.gaps)]

    def write(self, prepared: list[Cells], rows: slice | Array, out: Floats) -> None:
        """Write the parts, the flags and the gaps."""
        cells, *starts = prepared
        dates, columns = cells.take(rows), []
        absent = np.isnat(dates)
        dates = np.where(absent, np.datetime64(self.median, "us"), dates)
        for name in self.parts:
            part = _PARTS[name](dates)
            # New rows are usually later than all that were seen. Holding the trend at
            # its end keeps linear models from running away, and kernels near the rows.
            columns.append(part.clip(*self.span) if name == "trend" else part)
            if name in _CIRCLES:
                columns += list(_CIRCLES[name][:, part.astype(np.intp)])
        for place, column in enumerate(columns):
            out[:, place] = column
        first_gap = out.shape[1] - len(starts)
        self.write_flags(cells, rows, absent, out[:, len(columns) : first_gap])
        for place, (gap, start) in enumerate(zip(self.gaps, starts, strict=True)):
            days = _days(start, cells, rows)
            out[:, first_gap + place] = np.where(np.isnan(days), gap.median, days)

    def hide_rare(self, place: int, table: Parsed, subjects: Array | None) -> Column:
        """Hash the rare words, and blur the medians and the first and last date."""
        cells = table[place]
        since = (cells.take() - _EPOCH) / np.timedelta64(1, "us")
        times = blur_quantiles(since, subjects, 0, 0.5, 1).astype(np.int64)
        gaps = []
        for gap in self.gaps:
            days = _days(table[gap.start], cells)
            gaps.append(replace(gap, median=blur_quantiles(days, subjects, 0.5).item()))
        return replace(
            self,
            words=self._hide_words(cells, subjects),
            median=int(times[1]),
            span=tuple(_PARTS["trend"](times[::2].astype(UNIT)).tolist()),
            gaps=tuple(gaps),
        )

    def encode_cell(self, cell: object, row: Row) -> Sequence[float] | None:
        """Return the parts, the flags and the gaps."""
        if not (cell is None or type(cell) in (str, dt.date, dt.datetime)):
            return None
        time, text = None, "" if cell is None else tidy(str(cell)).lower()
        if text in self.missing:
            row.n_missing += 1
        elif self.format and not _is_usual(self.format):
            return None
        elif found := read_date(text, self.order, self.last_year):
            time, zone = found
            if self.has_zone == (zone == NO_ZONE) and (self.has_zone or zone):
                return None
        else:
            return None
        row.times[row.place], since = time, self.median if time is None else time
        days, rest = divmod(since, _MICROSECONDS_A_DAY)
        if abs(since) >= EXACT:
            return None
        date = EPOCH + dt.timedelta(days)
        trend = 1970 + since / _MICROSECONDS_A_DAY / 365.2425
        parts = {
            "trend": min(max(trend, self.span[0]), self.span[1]),
            "hour": rest / 3_600_000_000,
            "weekday": date.weekday(),
            "day": date.day,
            "month": date.month,
        }
        out: list[float] = []
        for name in self.parts:
            out.append(parts[name])
            if name in _CIRCLES:
                out += _CIRCLES[name][:, int(parts[name])].tolist()
        out += [time is None] * self.flags_missing + [0] * len(self.words)
        for gap in self.gaps:
            if time is None or (start := row.times[gap.start]) is None:
                out.append(gap.median)
            else:
                out.append(float(time - start) / _MICROSECONDS_A_DAY)
        return out

    def measure(self, prepared: Any, rows: slice | Array, is_training: bool) -> Array:
        """Tell which dates have a time of day. That they are later is no drift."""
        dates = prepared[0].take(rows)
        has_time = dates.view(np.int64) % _MICROSECONDS_A_DAY != 0
        return np.where(np.isnat(dates), np.nan, has_time)

    def name_measure(self, number: float) -> str:
        """Say whether there is a time of day."""
        return "a date with a time of day" if number else "a date without a time of day"

    def check(self) -> None:
        """Refuse an order or a part that does not exist."""
        super().check()
        if self.order not in ("", *_FORMATS) or not _PARTS.keys() >= set(self.parts):
            raise ValueError(f"column {self.name!r} has an unknown order or part")
        if abs(self.median) >= 2**63:
            raise ValueError(f"the median of column {self.name!r} is no date")
        if len(self.span) != 2:
            raise ValueError(f"the span of column {self.name!r} must have two ends")

    def _as_text(self, cells: Cells) -> Cells:
        text = cells.as_text(self.missing)
        if cells.values.dtype.kind != "f":
            return text
        whole = np.array(list(map(_respell_float, text.values)), dtype=object)
        return text.with_values(np.where(np.isin(whole, self.missing), "", whole))

    def _read_text(self, text: Cells) -> Reading:
        reading = DateTexts(text.values).read(self.order, self.last_year)
        if self.format:  # It comes first, but strptime has a century of its own.
            rows = np.flatnonzero(~reading.is_short | np.isnat(reading.dates))
            dates = _strptime(text.values[rows], self.format)
            rows, dates = rows[~np.isnat(dates)], dates[~np.isnat(dates)]
            reading.dates[rows] = dates
        return reading

    def _check_zone(self, cells: Cells, dates: Array, bare: Any, ahead: Any) -> None:
        wrong = self.has_zone is not None and (bare if self.has_zone else ahead)
        if wrong is False or not (bad := wrong & ~np.isnat(dates)).any():
            return
        cause = "Times have a time zone, but had none in fit"
        advice = "Give the clock times alone, as tz_localize(None) does in pandas."
        if self.has_zone:
            cause = "Times have no time zone, but had one in fit"
            advice = "Add it, as in 2024-01-31 09:00-05:00, or with tz_localize."
        raise CellError([cells.fault(bad, cause, advice)])


def find_order(date_format: str | None) -> str:
    """Return the order of day, month and year that a strptime format settles."""
    fields = "".join(re.findall("%([dmyY])", date_format or ""))
    return fields.lower() if fields.lower() in _FORMATS and fields != "Ymd" else ""


def _respell_float(text: str) -> str:
    """Return a date as it was before pandas made 20240131.0 or 3.202 of it."""
    if _MONTH_AS_FLOAT.fullmatch(text):
        return f"{float(text):07.4f}"
    return text.removesuffix(".0")


def _find_format(candidate: Candidate) -> str | None:
    """Return the user's format, or the only one that reads digits such as 31012024."""
    cells = candidate.cells
    if candidate.spelling.date_format or cells.values.dtype.kind not in "Oiuf":
        return candidate.spelling.date_format
    if cells.values.dtype != object and not isinstance(cells.name, str):
        return None  # The numbers of an array stay numbers.
    if not any(_YEAR_LAST.fullmatch(str(cell)) for cell in cells.values[:20]):
        return None
    texts = candidate.sample[0]
    if np.mean([bool(_YEAR_LAST.fullmatch(text)) for text in texts or [""]]) < 0.9:
        return None
    read = {form: _strptime(texts, form) for form in ("%Y%m%d", "%d%m%Y", "%m%d%Y")}
    fitting = [form for form, dates in read.items() if np.isnat(dates).mean() <= 0.05]
    if fitting not in (["%d%m%Y"], ["%m%d%Y"]):
        return None
    # In a run of identifiers, only some of the digits change.
    dates = read[fitting[0]]
    dates = dates[~np.isnat(dates)]
    is_varied = (
        _count_distinct("day", dates) >= 10 and _count_distinct("month", dates) > 1
    )
    return fitting[0] if is_varied else None


@cache
def _is_usual(date_format: str) -> bool:
    """Tell whether a format reads dates as their layout would."""
    time = dt.datetime(2001, 2, 3, 16, 5, 6, tzinfo=dt.timezone.utc)
    text = time.strftime(date_format)
    found = read_date(text.lower(), find_order(date_format), LAST_YEAR)
    expected = _strptime([text], date_format).view(np.int64)[0]
    return found is not None and bool(found[0] == expected)


def look_like_dates(texts: list[str]) -> bool:
    """Tell whether most texts are short and hold a date, readable or not."""
    like = [
        len(text) <= LONGEST // 2 and bool(_LIKE_DATE.search(text)) for text in texts
    ]
    return sum(like) > 0.9 * len(texts)


def _read_in_each_order(texts: DateTexts) -> dict[str, Reading]:
    orders = list(_FORMATS) if texts.needs_order() else [""]
    return {order: texts.read(order, LAST_YEAR) for order in orders}


def _are_dates(texts: list[str], counts: Array, reading: Reading) -> bool:
    is_read = ~np.isnat(reading.dates)
    if max(is_read.mean(), np.average(is_read, weights=counts)) < 0.5:
        return False
    if (is_read & ~reading.is_weak).sum() >= is_read.sum() / 2:
        return True
    # Seasons (2012-13), versions (1.2.30) and days (Dec-31) can pass for dates, so
    # every cell of such a shape has to.
    dates = reading.dates[is_read]
    years, n_days = _list_years(dates), _count_distinct("day", dates)
    if not is_read[reading.is_weak].all() or years[0] < 1900 or years[-1] > 2100:
        return False
    example, n_months = texts[is_read.argmax()].lower(), _count_distinct("month", dates)
    if "q" in example:  # Quarters follow each other, and items are numbered from 01.
        starts = np.unique(dates.astype("M8[M]"))
        return bool(years[0] != 2001 and np.ptp(starts).astype(int) < 6 * len(starts))
    if example.count(".") == 1 and n_days == n_months == 1:
        return False  # decimals, such as 12.1950 and 12.2031
    if not reading.is_short.any():
        return len(dates) >= 5 or not any(map(str.isdigit, texts))
    could_be_days = len(years) >= 28 and years[0] >= 2001 and years[-1] <= 2031
    is_varied = n_months > 1 and not 1 < n_days <= 12
    return bool(is_varied and not could_be_days)


def _count_distinct(part: str, dates: Array) -> int:
    return len(np.unique(_PARTS[part](dates)))


def _list_years(dates: Array) -> Array:
    return np.unique(dates.astype("M8[Y]").view(np.int64)) + 1970


def _fit_orders(readings: dict[str, Reading]) -> list[str]:
    """Return the orders that read most texts."""
    n_read = {order: (~np.isnat(r.dates)).sum() for order, r in readings.items()}
    best = [order for order in readings if n_read[order] == max(n_read.values())]
    if "ymd" not in best or len(best) == 1:
        return best
    # A year seldom comes first. Where it does, few years each have all their days.
    dates = readings["ymd"].dates[~np.isnat(readings["ymd"].dates)]
    years, n_days = _list_years(dates), _count_distinct("day", dates)
    is_likely = n_days >= 20 and np.ptp(years) < n_days / 2
    return ["ymd"] if is_likely else best[:-1]


def _choose_order(text: Cells, readings: dict[str, Reading], preferred: str) -> str:
    """Return the order that reads most cells, or raise if two readings are left."""
    orders = _fit_orders(readings)
    if len(orders) == 1 or preferred in orders:
        return preferred if preferred in orders or not orders[0] else orders[0]
    first, second = (readings[order].dates for order in orders)
    if not (differs := first.view(np.int64) != second.view(np.int64)).any():
        return ""
    cause = "Dates could have the day first or the month first"
    advice = " or ".join(f"`date_format={_FORMATS[order]!r}`" for order in orders)
    raise CellError([text.fault(differs, cause, f"Pass {advice}.")])


def _refuse_other_order(text: Cells, readings: dict[str, Reading], given: str) -> None:
    """Raise CellError if another order than the user's reads more cells."""
    unread = {order: np.isnat(reading.dates) for order, reading in readings.items()}
    best = min(unread, key=lambda order: unread[order].sum())
    if unread[best].sum() < unread[given].sum():
        cause = f"Dates are not {_NAMES[given]}, as `date_format` says"
        advice = f"Pass `date_format={_FORMATS[best]!r}`, or correct them."
        raise CellError([text.fault(unread[given] & ~unread[best], cause, advice)])


def _choose_last_year(reading: Reading) -> int:
    """Return the century's end that keeps years of two digits near the others."""
    is_read = ~np.isnat(reading.dates)
    if not len(short := _list_years(reading.dates[is_read & reading.is_short])):
        return LAST_YEAR
    ends = np.arange(2000, 2100)[:, None]
    options = ends - (ends - short) % 100
    full = _list_years(reading.dates[is_read & ~reading.is_short])
    usual = np.median(full) if len(full) else _USUAL_YEAR
    first, last = options.min(axis=1), options.max(axis=1)
    best = np.argmin(last - first + abs((first + last) / 2 - usual) / 2)
    # Most of the spare years go after the last, since new rows are usually later.
    return int(last[best] + (99 - last[best] + first[best]) * 2 // 3)


def _strptime(texts: Any, date_format: str) -> Array:
    require("auto", "pandas")
    import pandas as pd

    # pandas reads "now" and "today" in any format, and 20240131.0 in none.
    cleaned = ["" if text.isalpha() else text.removesuffix(".0") for text in texts]
    if is_digits := re.fullmatch("%[ymd](%[YymdHMS])+", date_format):
        # An integer has lost its first zero, and 1022024 would be the 10th of February.
        width = len(dt.datetime(2001, 2, 3).strftime(date_format))
        cleaned = [t.zfill(width) if len(t) == width - 1 else t for t in cleaned]
    times = pd.to_datetime(cleaned, format=date_format, errors="coerce", utc=True)
    dates = np.array(times.tz_convert(None), dtype=UNIT)
    if is_digits:  # 20121112 has its year first, and is not of the year 1112.
        dates[dates < np.datetime64("1232", "us")] = np.datetime64("NaT", "us")
    return dates


def _odd(text: Cells, dates: Array) -> dict[int, str]:
    unread = np.flatnonzero(np.isnat(dates)).tolist()
    return {p: text.values[p].lower() for p in unread if text.values[p]}


def _days(start: Cells, end: Cells, rows: slice | Array = slice(None)) -> Floats:
    return np.asarray((end.take(rows) - start.take(rows)) / _DAY)
