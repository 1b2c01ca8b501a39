"""The schema of a table: how each column is read. It never depends on the labels."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from imblearn_eus._base.aliases import Table
from imblearn_eus._tables import dates, numbers
from imblearn_eus._tables.categories import (
    category_key,
    warn_of_merged_case,
    warn_of_merged_missing,
)
from imblearn_eus._tables.cells import CellError, Cells, Fault, tidy
from imblearn_eus._tables.frames import Frame
from imblearn_eus._tables.kinds import Guess, guess_integers, guess_kind, guess_unit

KINDS = ("numeric", "categorical", "date", "text", "dropped")


@dataclass(frozen=True)
class Spelling:
    """How text writes numbers, dates and missing cells. None means not known."""

    decimal: str | None = None
    thousands: str | None = None
    date_format: str | None = None
    missing: Sequence[str] = ()

    @property
    def marks(self) -> numbers.Marks:
        """The marks in a number."""
        return numbers.Marks(self.decimal or ".", self.thousands or "")

    def checked(self) -> "Spelling":
        """Return the spelling as tidy cells have it, or raise if it is not valid."""
        for name, mark in ("decimal", self.decimal), ("thousands", self.thousands):
            if mark and (not isinstance(mark, str) or len(mark) > 1 or mark.isalnum()):
                raise ValueError(f"`{name}` must be a single mark, not {mark!r}.")
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"`decimal` and `thousands` are both {self.decimal!r}.")
        form = self.date_format
        if form is not None and form != dates.ISO_DATE and "%" not in str(form):
            raise ValueError(f"`date_format` must be like %d/%m/%Y, not {form!r}.")
        mark = self.thousands and (tidy(self.thousands).replace("\u2019", "'") or " ")
        marks = [self.missing] if isinstance(self.missing, str) else self.missing
        return Spelling(self.decimal or None, mark, form, tuple(map(str, marks)))


@dataclass(frozen=True)
class Column:
    """How a column is read. ``detail`` says more about it, for people."""

    name: Hashable
    kind: str
    detail: str = ""
    spelling: Spelling = Spelling()
    unit: str = ""
    keep_case: bool = False

    def parse(self, cells: Cells) -> Cells:
        """Return numbers, dates or tidy text, or raise CellError."""
        spelling, missing = self.spelling, self.spelling.missing
        if self.kind == "numeric":
            return numbers.parse_numbers(cells, spelling.marks, self.unit, missing)
        if self.kind == "date":
            form = spelling.date_format or dates.ISO_DATE
            return dates.parse_dates(cells, form, missing)
        # A missing cell makes pandas turn the mark -999 into -999.0.
        return cells.as_text([*missing, *(f"{mark}.0" for mark in missing)])


Kinds: TypeAlias = Mapping[Hashable, str | Column]
Parsed: TypeAlias = dict[int, Cells]  # the columns in use, by place in the schema


def infer_schema(
    X: Table, kinds: Kinds | None = None, spelling: Spelling | None = None
) -> list[Column]:
    """Return how to read each column, or raise CellError for all that cannot be."""
    return infer_and_parse(Frame(X), kinds or {}, spelling or Spelling())[0]


def infer_and_parse(
    frame: Frame, kinds: Kinds, spelling: Spelling
) -> tuple[list[Column], Parsed]:
    """Return how to read each column, and the columns as they are then read."""
    chosen = _find_chosen(frame, kinds)
    spelling = spelling.checked()
    faults: dict[int, Fault] = {}
    schema, raw, parsed = {}, {}, {}
    for place in range(len(frame.names)):
        with _collecting(faults, place):
            schema[place], cells = _infer(frame, place, chosen.get(place), spelling)
            if cells is not None:
                raw[place] = cells
    free = {p: raw[p] for p in raw if not isinstance(chosen.get(p), Column)}
    numeric = {p: cells for p, cells in free.items() if schema[p].kind == "numeric"}
    marks, rival = _find_marks(list(numeric.values()), spelling)
    with_marks = replace(spelling, decimal=marks.decimal, thousands=marks.thousands)
    for place, cells in raw.items():
        with _collecting(faults, place):
            if place in numeric:
                schema[place] = replace(schema[place], spelling=with_marks)
            if place in numeric and rival:
                numbers.refuse_ambiguous(cells, marks, rival)
            parsed[place] = schema[place].parse(cells)
            if place in numeric and place not in chosen:
                schema[place] = _revise(schema[place], parsed[place])
            if schema[place].kind == "dropped":
                del parsed[place]
            elif place in numeric and schema[place].kind != "numeric":
                parsed[place] = schema[place].parse(cells)
    _raise(faults)
    if not parsed:
        reasons = "".join(f" {c.name!r} is {c.detail}." for c in schema.values())
        raise ValueError(f"There is no column to learn from.{reasons}")
    return list(schema.values()), parsed


def parse_table(frame: Frame, schema: Sequence[Column], by_name: bool = True) -> Parsed:
    """Return the columns in use, or raise CellError for all that cannot be read."""
    used = {p: column for p, column in enumerate(schema) if column.kind != "dropped"}
    names = [column.name for column in used.values()]
    places = frame.find(names) if by_name else dict(zip(names, used, strict=True))
    if absent := [name for name in names if name not in places]:
        more = f" and {len(absent) - 20:,} more" if len(absent) > 20 else ""
        raise ValueError(f"X lacks the columns {absent[:20]}{more}, seen in fit.")
    faults: dict[int, Fault] = {}
    parsed = {}
    for place, column in used.items():
        with _collecting(faults, place):
            parsed[place] = column.parse(frame.cells(places[column.name]))
    _raise(faults)
    return parsed


def to_typed_frame(X: Table, schema: Sequence[Column]) -> Any:
    """Return the columns in use as a pandas frame, each with the dtype of its kind."""
    import pandas as pd

    typed = {}
    for place, cells in parse_table(Frame(X), schema).items():
        column = schema[place]
        if column.kind == "categorical":
            keys = [category_key(text, column.keep_case) for text in cells.values]
            levels = [key for key in dict.fromkeys(keys) if key]
            ordered = cells.declared == "ordered"
            values = pd.Categorical(
                [key or None for key in keys],
                levels if ordered else sorted(levels),
                ordered,
            )
            typed[column.name] = values[cells.codes]
        elif column.kind == "date":
            typed[column.name] = pd.to_datetime(cells.take(), utc=True)
        else:
            is_text = column.kind == "text"
            typed[column.name] = cells.take().astype(object if is_text else float)
    return pd.DataFrame(typed, index=getattr(X, "index", None))


def _find_chosen(frame: Frame, kinds: Kinds) -> dict[int, str | Column]:
    places = frame.find(list(kinds))
    for name, kind in kinds.items():
        if name not in places:
            raise ValueError(f"`kinds` names {name!r}, which is not a column of X.")
        if not isinstance(kind, Column) and kind not in KINDS:
            raise ValueError(f"kinds[{name!r}] must be one of {KINDS}, not {kind!r}.")
    return {places[name]: kind for name, kind in kinds.items()}


def _infer(
    frame: Frame, place: int, chosen: str | Column | None, spelling: Spelling
) -> tuple[Column, Cells | None]:
    """Return how to read a column, but for its marks, and its cells if it is used."""
    name = frame.names[place]
    if isinstance(chosen, Column):
        return chosen, None if chosen.kind == "dropped" else frame.cells(place)
    if chosen == "dropped":
        return Column(name, "dropped", "left out by request"), None
    cells = frame.cells(place)
    if chosen in (None, "numeric") and (guess := _guess_typed(cells, spelling)):
        kind, detail = guess
        if kind == "numeric" or not chosen:
            unit = detail if kind == "numeric" else ""
            column = Column(name, kind, detail, spelling, unit)
            return column, None if kind == "dropped" else cells
    column = _infer_from_text(cells, chosen, spelling)
    return column, None if column.kind == "dropped" else cells


def _guess_typed(cells: Cells, spelling: Spelling) -> Guess | None:
    """Return the kind of a column that needs no close look at its text."""
    values = cells.values
    if values.dtype.kind == "M":
        return Guess("dropped", "empty") if np.isnat(values).all() else Guess("date")
    if values.dtype.kind == "m":
        return Guess("numeric", numbers.DURATION)
    if spelling.date_format and values.dtype.kind != "b":
        head = Cells(cells.name, values[:20], np.arange(len(values[:20]))).as_text()
        if dates.are_dates(head.values[head.values != ""], spelling.date_format):
            return None
    if values.dtype.kind != "O" or (not cells.declared and numbers.are_plain(values)):
        return Guess("numeric")
    return None


def _infer_from_text(cells: Cells, chosen: str | None, spelling: Spelling) -> Column:
    name = cells.name
    written = Column(name, "text", spelling=spelling).parse(cells)
    is_none = np.array([value.lower() == "none" for value in written.values])
    text = written.with_values(np.where(is_none, "", written.values))
    kind, detail = Guess(chosen) if chosen else guess_kind(text, spelling.date_format)
    if kind == "numeric":
        present = text.values != ""
        if chosen and present.any():
            detail = guess_unit(text.values[present], text.counts()[present]) or ""
        return Column(name, kind, detail, spelling, unit=detail)
    if kind == "date":
        form = dates.find_date_format(text, spelling.date_format)
        return Column(name, kind, form, replace(spelling, date_format=form))
    # pandas reads "None" as missing, so the two must be one category for a table to
    # survive a file. It leaves "none" alone.
    if set(written.values[is_none]) <= {"None"}:
        spelling = replace(spelling, missing=(*spelling.missing, "None"))
    else:
        text = written
        kind = "categorical" if detail == "empty" and len(text.values) > 1 else kind
    keep_case = bool(chosen or cells.declared)
    if kind == "categorical":
        warn_of_merged_missing(cells)
        if not keep_case:
            warn_of_merged_case(text)
        keys = {category_key(value, keep_case) for value in text.values} - {""}
        detail = f"{len(keys):,} value{'s' * (len(keys) != 1)}"
    return Column(name, kind, detail, spelling, keep_case=keep_case)


def _find_marks(
    columns: Sequence[Cells], spelling: Spelling
) -> tuple[numbers.Marks, numbers.Marks | None]:
    marks = {"decimal": spelling.decimal, "thousands": spelling.thousands}
    given = {name: mark for name, mark in marks.items() if mark is not None}
    texts = [cells for cells in columns if cells.values.dtype.kind == "O"]
    if not given and all(numbers.are_plain(cells.values) for cells in texts):
        return numbers.Marks(), None
    typed = (cells.values for cells in columns if cells.values.dtype.kind == "f")
    return numbers.find_marks(texts, given, any((v % 1 > 0).any() for v in typed))


def _revise(column: Column, parsed: Cells) -> Column:
    """Look again at a numeric column, now that its numbers are known."""
    if parsed.values.dtype.kind == "f" and np.isnan(parsed.values).all():
        return Column(column.name, "dropped", "empty")
    if column.unit or parsed.values.dtype.kind == "b":
        return column
    kind, detail = guess_integers(parsed)
    detail = "codes" if kind == "categorical" else detail
    return column if kind == "numeric" else replace(column, kind=kind, detail=detail)


@contextmanager
def _collecting(faults: dict[int, Fault], place: int) -> Iterator[None]:
    """Keep a column's fault for later, so that all of them are reported at once."""
    try:
        yield
    except CellError as error:
        faults[place] = error.faults[0]


def _raise(faults: Mapping[int, Fault]) -> None:
    if faults:
        raise CellError([faults[place] for place in sorted(faults)])
