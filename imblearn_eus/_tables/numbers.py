"""Columns of numbers, which may have marks, a unit, or words among them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import record
from imblearn_eus._base.user_warnings import warn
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
    Spelling,
    blur_quantiles,
    find_median,
)
from imblearn_eus.exceptions import SchemaDriftWarning

DURATION = "seconds"  # the unit of a column of durations, or of times of day
TRUTH = {"true": 1.0, "false": 0.0}

_CURRENCY = (
    r"[a-z]{0,3}\$|[€£¥₹₩₽₺₪₫₱฿]|(?:kr|rs)\.?"
    r"|usd|eur|gbp|chf|jpy|inr|cad|aud|cny|sek|nok|dkk|pln|brl|mxn|zar"
)
_UNIT = r"(?:°|[^\W\d_])(?:[^\W\d_]|/){0,7}(?:\.? ?[a-z]{2}\.?|(?<=m)[23])?"
_WITH_UNIT = re.compile(
    rf"([-+(]?) ?({_CURRENCY})? ?([-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:e[-+]?\d+)?)"
    rf" ?({_CURRENCY}|%|/?{_UNIT})?([)-]?)"
)
# In accounts, brackets mean a loss, and a dash after the decimal mark means no cents.
_BRACKETED = re.compile(r"([^\d(]*)\(([\d.,' ]+)\)(\D*)")
_NO_CENTS = re.compile(r"(?<=\d)[.,]--?(?![\d.,])")
_AMOUNT = re.compile(r"\D*\d[\d.,' ]*[.,]\d\d?\D*")
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\u2019", "--'")
_MULTIPLES = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
_DURATION = re.compile(
    r"(?=.)(?:(-?\d+) days?,? ?\+?)?"
    r"(?:(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])\.?m\.?)?)?"
)
# "2h 50m", or ISO 8601's "PT2H50M"
_SPELT_DURATION = re.compile(
    r"(?=.*\d)[-+]?(?:p(?=\d+d|t))?(?:(\d+) ?d(?:ays?)?,? ?)?(?:(?<=[pd])t)?"
    r"(?:(\d+) ?h(?:ours?|rs?)?[.,]? ?)?(?:(\d+) ?m(?:in(?:ute)?s?)?[.,]? ?)?"
    r"(?:(\d+(?:\.\d+)?) ?s(?:ec(?:ond)?s?)?\.?)?"
)
_BOUND = re.compile(
    r"(?:[<>≤≥~≈]=?|under|over|above|below|(?:less|more) than|up to|at least) ?(.+)"
    r"|(.+?) ?(?:\+|plus|(?:or|and) (?:more|less|over|under|above|below))(?: \D+)?"
)
_SIGNED_BOUND = re.compile(r"([<>≤≥]=?)? ?(.+?) ?(\+?)")
_RANGE = re.compile(r"(.+?) ?(?:[-\u2013]|to) ?(.+)")
_CODE = re.compile(r"(?=.*\d)[\w./*# -]+")
_LETTERED = re.compile(r"\d+[a-z]+")
_NO_UNIT = re.compile(r"xx+|st|nd|rd|th")  # a masked code, or an ordinal
_PADDED = re.compile(r"\n *0\d")
_TOO_LONG = re.compile(r"\n *-?\d{16,} *$", re.MULTILINE)
_MAYBE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_OTHER_MARK = re.compile(r"[^\n\w.+?-]|\.\d+\.")
_SURE_POINT = re.compile(r"\.\d(?!\d\d(?!\d))")
_DIGITS = str.maketrans("0123456789", "1" * 10)
_SHORT_UNITS = "gkms"
_FEW_VALUES = 10
_MANY_BOUNDS = 30  # distinct ones; fewer may be the levels of a scale


class Marks(NamedTuple):
    """The marks in a written number."""

    decimal: str = "."
    thousands: str = ""


_USUAL_MARKS = [
    Marks(decimal, thousands)
    for decimal, thousands in product(".,", ["", ",", ".", " ", "'"])
    if decimal != thousands
]


@record("numeric_column")
@dataclass(frozen=True, eq=False, kw_only=True)
class NumberColumn(MeasuredColumn):
    """A number, with the median for a cell that has none."""

    kind = "numeric"
    noun = "numbers"

    decimal: str
    thousands: str
    unit: str = ""
    has_multiples: bool = False  # whether "2k" is 2,000 and "3M" 3,000,000
    omits_hours: bool = False  # whether "5:29" is minutes and seconds
    median: float = 0.0

    @classmethod
    def detects(cls, candidate: Candidate) -> bool:
        """Tell whether most values are numbers, and the others no codes."""
        cells = candidate.cells
        if cells.values.dtype.kind != "O" or cells.is_category:
            return cells.values.dtype.kind in "biufm"
        texts, counts = _without_bounds(candidate).sample
        unit, _, units = _guess_unit(texts)
        return bool(texts) and (not units or _are_measured(texts, counts, units, unit))

    @classmethod
    def find_hints(cls, candidate: Candidate) -> Hints:
        """Return the marks that every best reading of the column has."""
        values = candidate.cells.values
        if values.dtype.kind == "f":  # Its reader has met decimal points.
            head = values[:100]
            return {"parsed": "."} if (head > np.floor(head)).any() else {}
        if values.dtype.kind != "O":
            return {}
        if _have_no_groups(texts := candidate.sample[0]):
            return {"decimal": "."} if any("." in text for text in texts) else {}
        fitting = _fit_marks(texts, candidate.spelling)
        found = zip(Marks._fields, map(set, zip(*fitting, strict=True)), strict=True)
        return {name: min(marks) for name, marks in found if len(marks) == 1}

    @classmethod
    def infer(cls, candidate: Candidate, hints: Hints) -> tuple[MeasuredColumn, Cells]:
        """Find the unit, the marks, and the words that stand among the numbers."""
        cells, candidate = candidate.cells, _without_bounds(candidate)
        unit, has_multiples = DURATION if cells.values.dtype.kind == "m" else "", False
        if cells.values.dtype.kind == "O" and candidate.sample[0]:
            unit, has_multiples, _ = _guess_unit(candidate.sample[0])
        marks = _choose_marks(candidate, hints, unit)._asdict()
        column = cls(
            **candidate.basics,
            **marks,
            unit=unit,
            has_multiples=has_multiples,
            omits_hours=unit == DURATION and _omit_hours(cells.values),
        )
        return column.allow_odd_cells(cells, *column.read(cells))

    @property
    def detail(self) -> str:
        """The unit."""
        return self.unit

    def read(self, cells: Cells) -> tuple[Array, dict[int, str]]:
        """Return the numbers. A bound such as "30+" is odd, but has its number."""
        values, odd = cells.values, {}
        if values.dtype.kind == "O":
            plain = _read_plain(values) if self._takes_plain else None
            written, values = values, np.full(len(values), np.nan)
            values = values if plain is None else plain
            for place in np.flatnonzero(~np.isfinite(values)).tolist():
                values[place], text = self.read_cell(written[place])
                if text:
                    odd[place] = text
        else:
            values = self._read_typed(cells)
        for number in self.missing_numbers:
            values = np.where(values == number, np.nan, values)
        if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
            if not isinstance(self.name, str):  # as scikit-learn does with an array
                cause, advice = "Cells hold infinity", "Replace them with NaN."
                raise CellError([cells.fault(infinite, cause, advice)])
            odd |= {p: str(values[p]) for p in np.flatnonzero(infinite).tolist()}
            values = np.where(infinite, np.nan, values)
        return values, odd

    def read_cell(self, cell: object) -> tuple[float, str]:
        """Return one cell's number or NaN, and its text if that is odd."""
        if cell is None:
            return math.nan, ""
        text, is_text = str(cell), isinstance(cell, str)
        is_plain = self._takes_plain or not (is_text or self._needs_unit)
        if is_plain and not math.isnan(number := _float(text)):
            return number, ""
        if (text := tidy(text).lower()) in self.missing:
            return math.nan, ""
        if not math.isnan(number := self._read_text(text)):
            return number, ""
        return _read_bound(text, self._read_text), text

    def is_misspelt(self, text: str) -> bool:
        """Tell whether text is a number with other marks or another unit."""
        is_code = bool(_LETTERED.fullmatch(text)) and not self.unit.isalpha()
        return _is_duration(text) or (_find_unit(text) is not None and not is_code)

    def describe_form(self) -> str:
        """Give an example of a number."""
        if self.unit == DURATION:
            return "durations, such as 1:30:00"
        return f"numbers such as {f'1{self.thousands}234{self.decimal}5{self.unit}'!r}"

    def learn(self, place: int, table: Parsed, limits: Limits) -> Column:
        """Learn the median."""
        cells = table[place]
        has_gaps = bool(cells.count(cells.find_missing()))
        return replace(self, median=find_median(cells.take()), flags_missing=has_gaps)

    def list_outputs(self, place: int) -> list[Output]:
        """Return the number and its flags."""
        return [Output(place, "value", ""), *self.list_flags(place)]

    def write(self, prepared: Cells, rows: slice | Array, out: Floats) -> None:
        """Write the number and its flags."""
        column = out[:, 0]
        column[:] = prepared.take(rows)
        absent = np.isnan(column)
        column[absent] = self.median
        if out.shape[1] > 1:
            self.write_flags(prepared, rows, absent, out[:, 1:])

    def hide_rare(self, place: int, table: Parsed, subjects: Array | None) -> Column:
        """Hash the rare words, and blur the median."""
        cells = table[place]
        words = self._hide_words(cells, subjects)
        [median] = blur_quantiles(cells.take(), subjects, 0.5).tolist()
        return replace(self, words=words, median=median)

    def encode_cell(self, cell: Any, row: Row) -> Sequence[float] | None:
        """Return the number and its flags."""
        word = -1
        if type(cell) in (float, int, bool) and self.unit not in ("%", DURATION):
            if abs(cell) > 1e308 or (self.thousands == "." and cell % 1):
                return None
            number = float(cell)
        elif cell is None or type(cell) is str:
            number, odd = self.read_cell(cell)
            if math.isinf(number) or (odd and (word := self._find_word(odd)) < 0):
                return None
        else:
            return None
        if is_absent := number != number or number in self.missing_numbers:
            number = self.median
            row.n_missing += word < 0
        if not (self.flags_missing or self.words):
            return (number,)
        flags = [is_absent and word < 0] * self.flags_missing
        return number, *flags, *(word == each for each in range(len(self.words)))

    @property
    def _needs_unit(self) -> bool:
        """Whether a bare number could be on another scale, as 0.125 is for 12.5%."""
        return self.unit in ("%", DURATION) and self.version >= 3

    @property
    def _takes_plain(self) -> bool:
        return self.decimal == "." and not self._needs_unit

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The numbers that stand for a missing cell, such as -999."""
        return _read_marks(tuple(self.missing), self.decimal, self.thousands)

    def _read_text(self, text: str) -> float:
        if len(text) > LONGEST:
            return math.nan
        if self.unit == DURATION and (match := _DURATION.fullmatch(text)):
            days, hours, minutes, seconds, half = match.groups("0")
            if self.omits_hours and match[4] is None:
                hours, minutes, seconds = "0", hours, minutes
            hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "p")
            whole = (int(days) * 24 + hour) * 60 + int(minutes)
            return (whole * 60_000_000 + int(float(seconds) * 1e6 + 1e-4)) / 1e6
        if self.unit == DURATION and (match := _SPELT_DURATION.fullmatch(text)):
            size = float(np.array(match.groups("0"), float) @ [86_400, 3600, 60, 1])
            return -size if text.startswith("-") else size
        if not (parts := _split_unit(text)):
            return TRUTH.get(text, math.nan)
        number = _unmark(parts[0], Marks(self.decimal, self.thousands))
        if parts[1] not in ("", self.unit):
            multiple = parts[1].removeprefix(self.unit) if self.has_multiples else ""
            return number * _MULTIPLES.get(multiple, math.nan)
        return math.nan if number and self._needs_unit and not parts[1] else number

    def _read_typed(self, cells: Cells) -> Array:
        values, held = cells.values, cells.values.dtype.kind
        if held == "m" and (self.unit == DURATION or self.version < 3):
            return np.asarray(values.astype("m8[us]") / np.timedelta64(1, "s"))
        if held == "f" and self.thousands == "." and self.version >= 3:
            self._refuse_misread_groups(cells)
        if held not in "mM" and self.unit not in ("%", DURATION):
            return values
        present = ~np.isnan(values) if held in "mM" else np.abs(values) > 0
        if present.any() and (held in "mM" or self._needs_unit):
            cause = "Cells are not numbers in the same form as in fit"
            advice = f"Write {self.name!r} as {self.describe_form()}."
            raise CellError([cells.fault(present, cause, advice)])
        if present.any() and self.unit == "%":
            bare = values[present][0]
            warn(
                f"Column {self.name!r} had per-cent signs in fit, and now holds plain "
                f"numbers: {bare:g} is read as {bare:g}%. If they are fractions, as a "
                "spreadsheet stores them, multiply them by 100.",
                SchemaDriftWarning,
            )
        return np.full(len(values), np.nan) if held in "mM" else values

    def _refuse_misread_groups(self, cells: Cells) -> None:
        """Refuse floats that a reader may have made of "29.597" for 29,597."""
        fractions = cells.values % 1 > 0
        if _may_be_grouped(map(str, cells.values[fractions][:100].tolist())):
            cause = "'.' marked thousands in fit, and may have been read as a point"
            advice = f"Give {self.name!r} as text, or read it with `thousands='.'`."
            raise CellError([cells.fault(fractions, cause, advice)])


def are_plain(texts: Sequence[str] | Array) -> bool:
    """Tell whether any parser of floats would read these cells rightly."""
    present = [text.strip() for text in texts if text]
    return (
        _read_plain(np.array(present, dtype=object)) is not None
        and not has_long_integers(present)
        and not _may_be_grouped(present)
    )


def look_like_amounts(texts: Sequence[str]) -> bool:
    """Tell whether most texts are short and hold one number with decimals."""
    like = [len(text) <= LONGEST and bool(_AMOUNT.fullmatch(text)) for text in texts]
    return sum(like) > 0.9 * len(texts)


def has_long_integers(texts: Iterable[str]) -> bool:
    """Tell whether any text is an integer whose last digits a float would lose."""
    return bool(_TOO_LONG.search("\n" + "\n".join(texts)))


def _without_bounds(candidate: Candidate) -> Candidate:
    """Return a column with 329 for "329+", if many values are bounds with one sign."""

    def split(cell: object) -> tuple[object, str]:
        is_short = isinstance(cell, str) and len(cell) <= LONGEST
        match = _SIGNED_BOUND.fullmatch(tidy(str(cell))) if is_short else None
        return (match[2], (match[1] or "") + match[3]) if match else (cell, "")

    cells = candidate.cells
    if cells.values.dtype.kind != "O":
        return candidate
    signed = (t for t in candidate.sample[0] if t[0] in "<>≤≥" or t[-1] == "+")
    signs = [sign for _, sign in map(split, signed) if sign]
    if len(signs) <= _MANY_BOUNDS or len(set(signs)) > 1:
        return candidate
    values = np.fromiter((split(v)[0] for v in cells.values), object, len(cells.values))
    return replace(candidate, cells=cells.with_values(values))


def _guess_unit(texts: list[str]) -> tuple[str, bool, list[str | None]]:
    """Return the usual unit, whether it has multiples, and the unit of each text.

    What is no number has None. If all are plain, no units are listed.
    """
    is_plain = _read_plain(np.array(texts, dtype=object)) is not None
    if is_plain or all(text.lower() in TRUTH for text in texts):
        return "", False, []
    texts = [text.lower() for text in texts]
    units = [DURATION if _is_duration(text) else _find_unit(text) for text in texts]
    if DURATION in units:
        spelt = [_count_time_units(text) for text in texts]
        if max(spelt) > 1:  # Beside "2h 50m", "5m" is no length.
            units = [
                DURATION if n else own for n, own in zip(spelt, units, strict=True)
            ]
    found = Counter(unit for unit in units if unit is not None)
    sign = next((u[:-1] for u in found if u.endswith("k")), None)
    if sign is not None and (not sign or re.fullmatch(_CURRENCY, sign)):
        scaled = {sign + ending for ending in ("", *_MULTIPLES)}
        # A few of "12B" and "7K" among plain integers are codes.
        is_usual = sign or found[""] < 0.9 * found.total() or "." in "".join(texts)
        if (
            is_usual
            and len(scaled & found.keys()) > 1
            and found.keys() <= {"", *scaled}
        ):
            return sign, True, [None if unit is None else sign for unit in units]
    unit = max(found, key=found.__getitem__, default="")
    if not unit and (signs := [u for u in found if re.fullmatch(_CURRENCY, u)]):
        unit = max(signs, key=found.__getitem__)  # which some cells leave out
    return unit, False, units


def _are_measured(
    texts: list[str], counts: Array, units: list[str | None], unit: str
) -> bool:
    """Tell whether enough values are numbers, and they are no codes or labels."""
    numbers = [t for t, own in zip(texts, units, strict=True) if own in ("", unit)]
    are_whole = all(text.isalnum() for text in numbers)
    if not numbers or (are_whole and _PADDED.search("\n" + "\n".join(numbers))):
        return False
    if unit[:1].isalpha() and unit != DURATION and not re.match(_CURRENCY, unit):
        # Integers of one width with one letter are codes, such as 207a or 8601X.
        is_code = are_whole and len(unit) == len(set(map(len, numbers))) == 1
        if (
            (is_code and unit not in _SHORT_UNITS)
            or _NO_UNIT.fullmatch(unit)
            or (len(texts) <= _FEW_VALUES and "" not in units)
            or (len(set(units)) > 3 and len(numbers) < len(texts) / 2)
        ):
            return False
    texts = [text.lower() for text in texts]
    is_bound = np.array(
        [
            own is None and not math.isnan(_read_bound(text, _read_freely))
            for text, own in zip(texts, units, strict=True)
        ]
    )
    # Among decimals, only what starts with a letter is a code and no slip: V57.
    codes = ~is_bound & [
        own not in ("", unit)
        and bool((_CODE if own is None else _LETTERED).fullmatch(text))
        and (are_whole or text[0].isalpha())
        for text, own in zip(texts, units, strict=True)
    ]
    n_codes, n_cells = counts[codes].sum(), counts.sum()
    recur = are_whole and (n_codes > 1 or n_codes >= 0.2 * n_cells)
    if n_codes >= 0.02 * n_cells and (recur or codes.sum() >= 3):
        return False
    is_like = np.array([own is not None for own in units]) & ~codes
    is_other = is_like & [own not in ("", unit) for own in units]
    if counts[is_other].sum() > 0.1 * n_cells and counts.mean() >= 2:
        return False  # labels such as "3 weeks" and "2 years"
    n_words = np.count_nonzero(~is_like & (counts > 1))
    is_most = counts[is_like].sum() >= 0.8 * n_cells and n_words < is_like.sum()
    n_like, n_others = is_like.sum(), np.count_nonzero(~is_like & ~is_bound)
    return bool(n_like > max(n_others, is_bound.sum()) or (is_most and n_like > 1))


def _choose_marks(candidate: Candidate, hints: Hints, unit: str) -> Marks:
    """Return the marks that read most cells, or raise if two readings are left."""
    cells, spelling = candidate.cells, candidate.spelling
    usual = Marks(hints.get("decimal", "."), hints.get("thousands", ""))
    texts = []
    if cells.values.dtype.kind == "O":
        texts = [value for value in cells.values if isinstance(value, str)]
    if usual.decimal == "." == (spelling.decimal or ".") and _have_no_groups(texts):
        texts = []  # for speed
    fitting = _fit_marks(texts, spelling)
    best = min(fitting, key=lambda m: (m[0] != usual[0], m[1] != usual[1]))
    rival = next((marks for marks in fitting if fitting[marks] != fitting[best]), None)
    if rival is None:
        return best
    is_point = "." in (best.thousands, rival.thousands)
    if is_point:
        is_settled = usual.decimal == "," or not _has_lost_decimals(texts)
    else:
        is_settled = bool({"decimal", "parsed"} & hints.keys()) or unit in ("$", "£")
    if is_settled:
        return best
    mark, other = ".," if is_point else ",."
    bad = [isinstance(value, str) and mark in value for value in cells.values]
    example = next(p[0] for t in cells.values[bad] if (p := _split_unit(tidy(t))))
    cause = f"{mark!r} could be a decimal mark or a thousands mark"
    remedy = f"`decimal={other!r}` `thousands={mark!r}`"
    if mark in (hints.get("decimal"), hints.get("parsed")):  # Others need it as it is.
        remedy = "take it out of this column"
    advice = (
        f"Pass `decimal={mark!r}` if {example} means "
        f"{_float(example.replace(mark, '.')):g}, or {remedy} if it means "
        f"{example.replace(mark, '')}."
    )
    raise CellError([cells.fault(bad, cause, advice)])


def _fit_marks(texts: Sequence[str], spelling: Spelling) -> dict[Marks, list[str]]:
    """Return the marks that read most of these texts, each with what it reads."""
    options = _allowed_marks(spelling.decimal, spelling.thousands)
    if not texts:
        return {marks: [] for marks in options}
    # One text stands for all that place their marks alike.
    shapes = [(t.translate(_DIGITS), t.lstrip("-+($€£ ")[:1] == "0") for t in texts]
    counts, examples = Counter(shapes), dict(zip(shapes, texts, strict=True))
    split = {shape: _split_unit(tidy(text)) for shape, text in examples.items()}
    numbers = [(parts[0], counts[shape]) for shape, parts in split.items() if parts]
    readings = {m: [repr(_unmark(text, m)) for text, _ in numbers] for m in options}
    unread = {
        marks: sum(
            n for (_, n), value in zip(numbers, values, strict=True) if value == "nan"
        )
        for marks, values in readings.items()
    }
    return {m: readings[m] for m in options if unread[m] == min(unread.values())}


@cache
def _allowed_marks(decimal: str | None, thousands: str | None) -> list[Marks]:
    options = (
        Marks(
            decimal or usual.decimal,
            usual.thousands if thousands is None else thousands,
        )
        for usual in _USUAL_MARKS
    )
    return [marks for marks in dict.fromkeys(options) if marks[0] != marks[1]]


def _have_no_groups(texts: list[str]) -> bool:
    """Tell whether the only marks are points, and some cannot mark thousands."""
    joined = "\n" + "\n".join(texts)
    return not _OTHER_MARK.search(joined) and (
        "." not in joined or bool(_SURE_POINT.search(joined))
    )


def _may_be_grouped(numbers: Iterable[str]) -> bool:
    """Tell whether there are points, and each could mark thousands."""
    dotted = [number for number in numbers if "." in number]
    return bool(dotted) and all(map(_MAYBE_GROUPED.fullmatch, dotted))


def _has_lost_decimals(texts: Sequence[str]) -> bool:
    """Tell whether integers stand among "decimals" as they would among thousands.

    Whoever writes the decimal 12.400 also writes 950.000, and else 12.4 and 950.
    """
    numbers = [parts[0] for text in texts if (parts := _split_unit(tidy(text)))]
    whole = [abs(_float(number)) for number in numbers if "." not in number]
    if not (whole := [size for size in whole if size > 0]) or max(whole) >= 10_000:
        return False
    dotted = [number for number in numbers if "." in number]
    are_larger = np.median(whole) > max(100, *(abs(_float(n)) for n in dotted))
    return bool(are_larger) or any(number.endswith("0") for number in dotted)


def _read_plain(values: Array) -> Floats | None:
    """Read all values at once if they are plain, which is ten times as fast."""
    texts = np.where(np.equal(values, None) | (values == ""), "nan", values)  # type: ignore[call-overload]
    try:
        numbers, joined = texts.astype(float), "\n" + "\n".join(texts)
    except (TypeError, ValueError, OverflowError):
        return None
    # Python reads the range "18_25" and the code "007" as numbers.
    return None if "_" in joined or _PADDED.search(joined) else numbers


def _read_bound(text: str, read: Callable[[str], float]) -> float:
    """Return the number in "<5" or "30+", the middle of "2 to 4", or else NaN."""
    if len(text) > LONGEST:
        return math.nan
    if match := _BOUND.fullmatch(text):
        number = read(match[1] or match[2])
    elif (match := _RANGE.fullmatch(text)) and read(match[1]) < read(match[2]):
        number = read(match[1]) / 2 + read(match[2]) / 2
    else:
        number = math.nan
    return number if math.isfinite(number) else math.nan


def _read_freely(text: str) -> float:
    """Return a number with any unit, and a point or a comma for its decimals."""
    parts = _split_unit(text)
    return _float(parts[0].replace(",", ".")) if parts else math.nan


@cache
def _read_marks(missing: tuple[str, ...], *marks: str) -> tuple[float, ...]:
    """Return the marks of a missing cell that are numbers, such as -999."""
    read = ((_unmark(mark, Marks(*marks)), _float(mark)) for mark in missing)
    numbers = (plain if math.isnan(own) else own for own, plain in read)
    return tuple(number for number in numbers if not math.isnan(number))


def _split_unit(text: str) -> tuple[str, str] | None:
    """Split "-$5" into "-5" and "$". Return None for what is not like a number."""
    if len(text) > LONGEST:
        return None
    text = _NO_CENTS.sub("", text.lower().translate(_SIGNS))
    if loss := _BRACKETED.fullmatch(text):
        text = f"({''.join(loss.groups())})"
    if not (match := _WITH_UNIT.fullmatch(text)):
        return None
    sign, before, number, after, closed = match.groups("")
    if (sign == "(") != (closed == ")") or (sign and closed == "-"):
        return None
    # "1 year" and "2 years" have the same unit, but "2 m" and "2 ms" do not.
    after = after.removesuffix("s") if len(after) > 2 else after
    return ("-" if closed else sign) + number, before + after


def _find_unit(text: str) -> str | None:
    """Return the unit of a number with any usual marks, or None if it is no number."""
    if not (parts := _split_unit(text)):
        return None
    readable = any(_pattern(marks).fullmatch(parts[0]) for marks in _USUAL_MARKS)
    return parts[1] if readable else None


def _is_duration(text: str) -> bool:
    if ":" not in text:
        # Without ISO's prefix, one unit alone may be another measure, as in "5m".
        return _count_time_units(text) >= (1 if text.startswith("p") else 2)
    return len(text) <= LONGEST and bool(_DURATION.fullmatch(text))


def _count_time_units(text: str) -> int:
    match = _SPELT_DURATION.fullmatch(text) if len(text) <= LONGEST else None
    return sum(map(bool, match.groups())) if match else 0


def _omit_hours(values: Array) -> bool:
    """Tell whether durations run like "5:29", "45:10" and "1:02:03"."""
    parts = [each.strip().split(":") for each in values if isinstance(each, str)]
    short, long = (
        [int(own[0]) for own in parts if len(own) == n and own[0].isdecimal()]
        for n in (2, 3)
    )
    if not (short and long):
        return False
    return max(short) < 60 and min(long) <= 1 and max(long) < median_low(short)


def _float(text: str) -> float:
    try:  # Python would read the range "18_25" as 1825.
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def _unmark(number: str, marks: Marks) -> float:
    if not _pattern(marks).fullmatch(number):
        return math.nan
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
