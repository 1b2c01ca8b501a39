"""One column's cells, and the error for those that cannot be read."""

import unicodedata
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from imblearn_eus._base.aliases import Array

# These are the marks that pandas reads as missing, less "None", which can be a value.
MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "#n/a n/a", "#na", "<na>", "nan", "-nan", "nat", "null"}
)

_ADVICE = {
    "numeric": "For another way of writing numbers, pass `decimal` or `thousands`.",
    "date": "For another way of writing dates, pass `date_format`, such as %d/%m/%Y.",
    "nested": "Give each item a column of its own, or join the items as text.",
}
_OTHER_ADVICE = (
    "If a cell stands for no value, name it in `missing`. If the column holds "
    "categories, give it the category dtype (`categorical` when reading a file)."
)
_FAULTS_SHOWN = 20
_CHARACTERS_SHOWN = 60


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of a column.

    With ``codes``, row ``i`` holds ``values[codes[i]]``, so that work on text is done
    once for each distinct value. Without, ``values`` has an item for each row.
    """

    name: Hashable
    values: Array
    codes: Array | None = None
    declared: Literal["category", "ordered", "number", None] = None

    def with_values(self, values: Array) -> "Cells":
        """Return the same rows, with an item of ``values`` for each present one."""
        return Cells(self.name, values, self.codes, self.declared)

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

    def as_text(self, missing: Collection[str] = ()) -> "Cells":
        """Return the distinct values as tidy strings, with "" for missing."""
        values, codes = self.values, self.codes
        if codes is None:
            values, codes = np.unique(values, return_inverse=True)
        marks = MISSING.union(tidy(mark).lower() for mark in missing)
        texts = ("" if value is None else tidy(str(value)) for value in values)
        kept = np.array(["" if t.lower() in marks else t for t in texts], dtype=object)
        is_number = values.dtype.kind in "biuf"
        return Cells(self.name, kept, codes, "number" if is_number else self.declared)

    def refuse(self, bad: Array, problem: str, kind: str) -> None:
        """Raise a CellError if any row holds an item of ``values`` that is bad."""
        if not bad.any():
            return
        rows = np.flatnonzero(self.with_values(bad).take())
        cell = str(self.take(rows[:1])[0])[:_CHARACTERS_SHOWN]
        fault = Fault(self.name, int(rows[0]), f"{cell!r} {problem}", kind, len(rows))
        raise CellError([fault])


class Fault(NamedTuple):
    """The first cell of a column that cannot be read, and how many there are."""

    column: Hashable
    row: int  # a position in the table, from 0
    problem: str
    kind: str
    count: int = 1  # type: ignore[assignment]


class CellError(ValueError):
    """Cells do not fit their columns. ``faults`` has an item for each such column."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = list(faults)
        self.column, self.row, self.problem, self.kind, _ = faults[0]

    def __str__(self) -> str:
        where = " In Python, these are parameters of TableEncoder."
        has_options = any(fault.kind in ("numeric", "date") for fault in self.faults)
        return self.describe(lambda row: f"row {row}") + where * has_options

    def describe(self, place: Callable[[int], str]) -> str:
        """Return the message, with ``place`` to say where a row is."""
        parts = [
            f"Column {fault.column!r}, {place(fault.row)}: {fault.problem}"
            + (f" ({fault.count:,} such cells)." if fault.count > 1 else ".")
            for fault in self.faults[:_FAULTS_SHOWN]
        ]
        if rest := self.faults[_FAULTS_SHOWN:]:
            parts.append(f"So it is with {len(rest):,} more columns.")
        kinds = {fault.kind for fault in self.faults}
        parts += [advice for kind, advice in _ADVICE.items() if kind in kinds]
        if kinds & {"numeric", "date"}:
            parts.append(_OTHER_ADVICE)
        return " ".join(parts)


def tidy(text: str) -> str:
    """Normalise Unicode and white space, so that text that looks alike is equal."""
    return " ".join(unicodedata.normalize("NFKC", text).lstrip("\ufeff").split())
