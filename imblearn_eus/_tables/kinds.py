"""Telling from a column's cells whether it holds numbers, dates, categories or text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._tables import dates, numbers
from imblearn_eus._tables.cells import Cells

IDENTIFIER = "an identifier"
NUMBERING = "a row number"  # to judge by its values, since its name does not tell

_RANGE = re.compile(
    r"([<>≤≥]=?|under|over|less than|more than|up to) ?\D?\d.*"
    r"|\D?\d[\d.,]*[a-z%]? ?([-\u2013_]|to) ?\D?\d[\d.,]*\D*"
    r"|\D?\d[\d.,]*[a-z]? ?(\+|or more|or less|and over|more|plus)\D*",
    re.IGNORECASE,
)
_PADDED = re.compile(r"0\d+")
_CODE = re.compile(r"[^\W\d].*\d.*")
_WORD = re.compile(r"[^\W\d][\w /'-]*")
# Chinese and Japanese have no spaces, so two characters count as a word. The parts of
# a web address count as words too.
_WORDS = re.compile(r"[\u3040-\u9fff]{2}|(?<![^\s/.])[^\W\d_]{2,}(?![\w-]|\S{0,64}@)")
_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|^(?i:id)[\W_]|[a-z]I[dD]$")
_NUMBERING_NAME = re.compile(
    r"(^|[\W_])(?i:no|nr|num|number|key|code|ref|index|serial)\.?$"
    r"|[a-z](No|Nr|Number|Key)$|^(Unnamed: \d+|#)?$"
)
_TIME_NAME = re.compile(r"time|date|epoch|(^|_)ts$|_at$", re.IGNORECASE)
_FEW_VALUES = 10
_SAMPLE = 1000


class Guess(NamedTuple):
    """A kind of column, with the unit of its numbers or the reason to drop it."""

    kind: str
    detail: str = ""


def guess_kind(text: Cells, date_format: str | None) -> Guess:
    """Return the kind of a column of tidy text."""
    present = text.values != ""
    values, counts = text.values[present], text.counts()[present]
    if not len(values):
        return Guess("dropped", "empty")
    step = -(-len(values) // _SAMPLE)
    sample, weights = values[::step], counts[::step]
    if text.declared not in ("category", "ordered"):
        if (
            _mostly(dates.LIKE_DATE.fullmatch, sample, weights)
            or all(map(dates.LIKE_PERIOD.fullmatch, values))
            or (date_format and dates.are_dates(values, date_format))
        ):
            return Guess("date")
        if (unit := guess_unit(sample, weights)) is not None:
            return Guess("numeric", unit)
    n_words = np.average([count_words(value) for value in sample], weights=weights)
    distinct = len(values) / counts.sum() if len(values) > _FEW_VALUES else 0
    if (n_words >= 1.5 and distinct > 0.5) or (n_words >= 6 and distinct > 0.1):
        return Guess("text")
    if distinct > (0.5 if _ID_NAME.search(str(text.name)) else 0.9):
        return Guess("dropped", IDENTIFIER)
    if present.all() and len({value.lower() for value in sample}) == 1:
        return Guess("dropped", "constant")
    return Guess("categorical")


def guess_unit(values: Array, counts: Array) -> str | None:
    """Return the unit of these values, "" for none, or None if they are no numbers."""
    if all(value.lower() in numbers.TRUTH for value in values):
        return ""
    if _mostly(numbers.is_duration, values, counts):
        return numbers.DURATION
    units = [numbers.find_unit(value) for value in values]
    like = np.array([unit is not None for unit in units])
    if not _is_most(like, counts) or _are_labels(values, counts, like):
        return None
    found = Counter(unit for unit in units if unit is not None)
    unit, n_values = found.most_common(1)[0]
    # "1st" and "2nd", or the seats "12A" and "14C", only look like measurements.
    if unit.isalpha() and (
        (len(values) <= _FEW_VALUES and "" not in found)
        or (len(found) > 3 and n_values < len(values) / 2)
    ):
        return None
    return unit


def guess_integers(cells: Cells) -> Guess:
    """Tell whether a named column of numbers measures its rows or only numbers them.

    A numbering gives the label away in a file that is sorted by label.
    """
    name, head = cells.name, cells.take(slice(_SAMPLE))
    if not isinstance(name, str) or len(head) <= _FEW_VALUES or (head % 1 > 0).any():
        return Guess("numeric")
    is_id = bool(_ID_NAME.search(name))
    if not is_id and len(np.unique(head)) < 0.3 * len(head):
        return Guess("numeric")
    column = cells.take().astype(float)
    column = column[~np.isnan(column)]
    if len(column) <= _FEW_VALUES or (column % 1).any():
        return Guess("numeric")
    distinct, counts = np.unique(column, return_counts=True)
    if is_id and len(distinct) <= len(column) / 2:
        return Guess("categorical" if len(distinct) > 2 else "numeric")
    if is_id or _is_numbering(name, column, distinct, counts):
        is_named = is_id or _NUMBERING_NAME.search(name)
        return Guess("dropped", IDENTIFIER if is_named else NUMBERING)
    return Guess("numeric")


def count_words(text: str) -> int:
    """Count the words of a text, leaving out codes and numbers."""
    return len(_WORDS.findall(text))


def _is_numbering(name: str, column: Array, distinct: Array, counts: Array) -> bool:
    n = len(distinct)
    if n < 0.98 * len(column):  # A few rows may have been entered twice.
        return False
    if distinct[-1] - distinct[0] == n - 1:
        return True
    if _TIME_NAME.search(name):
        return False
    gaps = np.diff(distinct)
    # Measurements that lie this close together would often be equal by chance.
    if counts.max() == 1 and np.mean(gaps == 1) * n > 30:
        return True
    # The gaps of a counter are alike from end to end. Those of measurements widen in
    # the tails, so a file that is sorted by a measurement keeps it.
    quarters = [np.median(part) for part in np.array_split(gaps, 4)]
    is_even = max(quarters) <= 2 * min(quarters)
    is_rising = bool((np.diff(column) >= 0).all())
    if _NUMBERING_NAME.search(name):
        return True
    return is_rising and is_even and n >= 5 * _FEW_VALUES


def _are_labels(values: Array, counts: Array, like_number: Array) -> bool:
    """Tell whether values that are mostly like numbers are codes or ranges."""
    others, plain = values[~like_number], values[like_number]
    if any(map(_PADDED.fullmatch, plain)) and all(value.isalnum() for value in plain):
        return True
    if sum(bool(_CODE.fullmatch(value)) for value in others) >= 3:
        return True
    if any("." in value for value in plain):
        return False
    # Small counts often end in a label such as "90+", and postcodes in "-1234".
    n_ranges = sum(bool(_RANGE.fullmatch(value)) for value in values)
    if n_ranges >= (1 if len(plain) <= _FEW_VALUES**2 else 3):
        return True
    # A word among a few integers is a level if it recurs, and else a slip.
    return bool(
        len(plain) <= _FEW_VALUES + 2
        and len(others) > 0
        and all(_WORD.fullmatch(value) for value in others)
        and counts[~like_number].min() > 1
    )


def _mostly(
    test: Callable[[str], object], values: Sequence[str] | Array, counts: Array
) -> bool:
    return _is_most(np.array([bool(test(value)) for value in values]), counts)


def _is_most(marked: Array, counts: Array) -> bool:
    """Tell whether half of the cells are marked, or half of the distinct values."""
    return bool(max(marked.mean(), np.average(marked, weights=counts)) >= 0.5)
