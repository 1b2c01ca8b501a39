"""One column's cells, the marks of a missing one, and the report of faults."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._base.user_warnings import warn
from imblearn_eus.exceptions import CellWarning

# Programs write these for a gap. The other marks can also be a category's name.
GAPS = ("", "?", "#n/a", "#n/a n/a", "#na", "<na>", "-nan")
MISSING = (*GAPS, "na", "n/a", "nan", "nat", "none", "null")
# A workbook gives these as gaps, so in its CSV they must not become words or levels.
SHEET_ERRORS = "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"

_LIST_ARGUMENT = re.compile(r"(.*?=\[)(.*)(\]`.*)")
_COLUMNS_SHOWN = 20
_CELLS_SHOWN = 3
_CHARACTERS_SHOWN = 60


@dataclass(frozen=True)
class Fault:
    """Something that is wrong with a table, in ``count`` of its cells or rows."""

    cause: str
    advice: str
    column: Hashable = None
    count: int = 1
    examples: tuple[str, ...] = ()
    fatal: bool = True
    labels: Sequence[Hashable] = ()  # of all the rows at fault


class CellError(ValueError):
    """A table cannot be read. ``faults`` has all that is wrong with it."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = list(faults)
        super().__init__(self.faults)

    def __str__(self) -> str:
        return describe(self.faults)


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of a column.

    With ``codes``, row ``i`` holds ``values[codes[i]]``, so that work on text is done
    once for each distinct value. Without, ``values`` has an item for each row.
    """

    name: Hashable
    values: Array
    codes: Array | None = None
    index: Any = None  # the rows' labels, if the table has any
    is_category: bool = False  # by its type
    order: Array | None = None  # all the declared categories, if they are ordered
    zone: str | None = None  # of typed times, whose ``values`` are in UTC
    words: Array | None = None  # for each parsed value, which word it was, or -1
    untidy: Array | None = None  # the values that ``as_text`` was given
    faults: tuple[Fault, ...] = ()  # those that parsing met and got past

    def with_values(self, values: Array, **changes: Any) -> "Cells":
        """Return the same rows, with an item of ``values`` for each present one."""
        if values is self.values and not changes:
            return self
        return replace(self, values=values, **changes)

    def take(self, rows: slice | Array = slice(None)) -> Array:
        """Return the value of each of these rows."""
        return self.values[rows if self.codes is None else self.codes[rows]]

    def counts(self) -> Array:
        """Return the number of rows that hold each item of ``values``."""
        if self.codes is None:
            return np.ones(len(self.values), dtype=np.intp)
        return np.bincount(self.codes, minlength=len(self.values))

    def count(self, marked: Array) -> int:
        """Return the number of rows whose item of ``values`` is marked."""
        plain = self.codes is None or not marked.any()
        return int(np.count_nonzero(marked if plain else marked[self.codes]))

    def find_missing(self) -> Array:
        """Tell which items of parsed ``values`` are missing."""
        if self.values.dtype.kind == "O":
            return np.asarray(self.values == "")
        missing = np.isnan(self.values)
        return np.asarray(missing if self.words is None else missing & (self.words < 0))

    def as_text(self, missing: Collection[str] = ()) -> "Cells":
        """Return the distinct values as tidy strings, with "" for a missing one."""
        values, codes = self.values, self.codes
        if codes is None:
            values, codes = np.unique(values, return_inverse=True)
        absent = np.equal(values, None) if values.dtype == object else np.isnan(values)  # type: ignore[call-overload]
        texts = [tidy(str(value)) for value in values]
        marks = frozenset(missing)
        kept = ["" if text.lower() in marks else text for text in texts]
        written = np.array(kept, dtype=object)
        written[absent] = ""
        return self.with_values(written, codes=codes, untidy=values)

    def fault(self, bad: Any, cause: str, advice: str, fatal: bool = True) -> Fault:
        """Return the fault of the rows whose item of ``values`` is among ``bad``."""
        marked = np.zeros(len(self.values), dtype=bool)
        marked[bad] = True
        rows = np.flatnonzero(self.with_values(marked).take())
        labels = (rows if self.index is None else self.index[rows]).tolist()
        word = getattr(self.index, "name", None) or "row"
        # The examples are the first rows that differ.
        seen = self.values[rows] if self.codes is None else self.codes[rows]
        first = np.sort(np.unique(seen, return_index=True)[1])[:_CELLS_SHOWN]
        examples = tuple(
            f"{word} {labels[i]!r} {str(cell)[:_CHARACTERS_SHOWN]!r}"
            for i, cell in zip(first, self.take(rows[first]), strict=True)
        )
        return Fault(cause, advice, self.name, len(rows), examples, fatal, labels)


def tidy(text: str) -> str:
    """Normalise Unicode and white space, so that text that looks alike is equal."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # A lone surrogate has no hash.
        text = unicodedata.normalize("NFKC", text).lstrip("\ufeff")
    return " ".join(text.split())


def is_missing(text: str) -> bool:
    """Tell whether text is a usual mark of a missing number or date."""
    return tidy(text).lower() in MISSING


def report(faults: Sequence[Fault]) -> None:
    """Raise one error for all faults if any is fatal, or else give one warning."""
    if any(fault.fatal for fault in faults):
        raise CellError(faults)
    if faults:
        warn(describe(faults), CellWarning)


def describe(faults: Iterable[Fault]) -> str:
    """Return a line for each cause, with its columns and what to do about it."""
    causes: dict[str, dict[Hashable, list[Fault]]] = {}
    for fault in sorted(faults, key=lambda fault: not fault.fatal):
        causes.setdefault(fault.cause, {}).setdefault(fault.column, []).append(fault)
    lines = []
    for cause, columns in causes.items():
        shown = list(columns.values())[:_COLUMNS_SHOWN]
        places = [_describe_column(batches) for batches in shown]
        if len(columns) > len(shown):
            places.append(f"and {len(columns) - len(shown):,} more columns")
        advice = _merge_advice(batches[0].advice for batches in shown)
        lines.append(f"{cause}: {'; '.join(places)}. {' '.join(advice[:_CELLS_SHOWN])}")
    return "\n".join(lines)


def _merge_advice(sentences: Iterable[str]) -> list[str]:
    """Join advice that differs only in a list argument, for one call to follow."""
    lists: dict[tuple[str, str], dict[str, None]] = {}
    for sentence in sentences:
        found = _LIST_ARGUMENT.fullmatch(sentence)
        before, item, after = found.groups() if found else (sentence, "", "")
        lists.setdefault((before, after), {})[item] = None
    return [
        before + ", ".join(items) + after for (before, after), items in lists.items()
    ]


def _describe_column(batches: Sequence[Fault]) -> str:
    column, count = batches[0].column, sum(fault.count for fault in batches)
    examples = [text for fault in batches for text in fault.examples][:_CELLS_SHOWN]
    where = "in all" if column is None else f"in column {column!r}"
    more = ", ..." * (count > len(examples))
    return f"{count:,} {where}" + f" ({', '.join(examples)}{more})" * bool(examples)
