"""Finding how to read each column of a table. It never depends on the labels."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._tables import identifiers
from imblearn_eus._tables.categorical import CategoryColumn
from imblearn_eus._tables.cells import CellError, Cells, Fault, report
from imblearn_eus._tables.columns import (
    BY_REQUEST,
    IDENTIFIER,
    Candidate,
    Column,
    DroppedColumn,
    Hints,
    Parsed,
    Spelling,
)
from imblearn_eus._tables.dates import DateColumn, look_like_dates
from imblearn_eus._tables.frames import EXACT, Frame, to_cells
from imblearn_eus._tables.free_text import TextColumn
from imblearn_eus._tables.numbers import (
    NumberColumn,
    has_long_integers,
    look_like_amounts,
)

# A column is of the first kind that detects it.
KINDS: dict[str, type[Column]] = {
    kind.kind: kind
    for kind in (DateColumn, NumberColumn, TextColumn, CategoryColumn, DroppedColumn)
}

Kinds: TypeAlias = Mapping[Hashable, str | Column]


def infer_table(
    frame: Frame, kinds: Kinds, spelling: Spelling, faults: list[Fault]
) -> tuple[list[Column], Parsed]:
    """Return how to read each column, and the parsed cells of those in use.

    What is wrong is added to ``faults``, and a column that cannot be read is dropped.
    """
    chosen, spelling = _find_chosen(frame, kinds), spelling.checked()
    schema: list[Column] = [DroppedColumn.of(n, "unreadable") for n in frame.names]
    parsed, open_columns = {}, {}
    for place, name in enumerate(frame.names):
        how = chosen.get(place)
        try:
            if how == "dropped":
                schema[place] = DroppedColumn.of(name, BY_REQUEST)
            elif isinstance(how, Column):
                if how.kind != "dropped":
                    parsed[place] = how.parse(frame.cells(place))
                schema[place] = replace(how, name=name)
            else:
                open_columns[place] = _detect(frame.cells(place), how, spelling)
        except CellError as error:
            faults += error.faults
    hints = _pool_hints(open_columns.values())
    for place in list(open_columns):
        try:
            schema[place], parsed[place] = _infer(*open_columns.pop(place), hints)
        except CellError as error:
            faults += error.faults
    faults += [fault for cells in parsed.values() for fault in cells.faults]
    used = [place for place in sorted(parsed) if schema[place].kind != "dropped"]
    if not used and not any(fault.fatal for fault in faults):
        reasons = "".join(f" {c.name!r} is {c.detail}." for c in schema[:20])
        raise ValueError(f"There is no column to learn from.{reasons}")
    return schema, {place: parsed[place] for place in used}


def infer_schema(
    X: Table,
    kinds: Kinds | None = None,
    spelling: Spelling | None = None,
    faults: list[Fault] | None = None,
) -> list[Column]:
    """Return how to read each column. Report the faults, or add them to a list."""
    found = [] if faults is None else faults
    schema, _ = infer_table(Frame(X), kinds or {}, spelling or Spelling(), found)
    if faults is None:
        report(found)
    return schema


def infer_column(
    cells: Cells, kind: str | None = None, spelling: Spelling | None = None
) -> Any:
    """Return how to read a column on its own, as ``kind`` if that is given."""
    return _infer(*_detect(cells, kind, (spelling or Spelling()).checked()), {})[0]


def read_values(
    series: Any, how: Column | str, spelling: Spelling | None = None
) -> Array:
    """Return the numbers or the times in a pandas series, or report its faults."""
    cells = to_cells(series, series.name, series.index)
    if isinstance(how, Column):
        parsed = how.parse(cells)
    else:
        _, parsed = _infer(*_detect(cells, how, (spelling or Spelling()).checked()), {})
    report(parsed.faults)
    values = parsed.take()
    return values if values.dtype.kind == "M" else values.astype(float)


def convert_text(
    X: Any,
    spelling: Spelling,
    keep: Collection[Hashable] = (),
    faults: list[Fault] | None = None,
) -> Any:
    """Return a pandas frame in which no cell needs ``spelling`` to be read.

    Text becomes numbers, and dates if their format is given. What a model could read
    otherwise stays as it is: units, codes, odd cells, and the columns in ``keep``.
    """
    frame, spelling, found = Frame(X), spelling.checked(), []
    columns = {
        name: _detect(frame.cells(place), None, spelling)
        for place, (name, dtype) in enumerate(X.dtypes.items())
        if name not in keep
        and (dtype.kind in "Of" or spelling.missing or spelling.date_format)
    }
    hints, X = _pool_hints(columns.values()), X.copy(deep=False)
    for name, (kind, candidate) in columns.items():
        try:
            if (values := _convert(kind, candidate, hints)) is not None:
                X[name] = values
            elif spelling.missing:
                gaps = candidate.cells.as_text(spelling.own_marks).take() == ""
                X[name] = X[name].mask(gaps)
        except CellError as error:
            found += error.faults
    if faults is None:
        report(found)
    else:
        faults += found
    return X


def to_typed_frame(X: Table, schema: Sequence[Column]) -> Any:
    """Return the columns in use as a pandas frame, each with the dtype of its kind."""
    import pandas as pd

    frame, used = Frame(X), [column for column in schema if column.kind != "dropped"]
    places = frame.find(column.name for column in used)
    typed = {c.name: c.to_pandas(frame.cells(places[c.name])) for c in used}
    return pd.DataFrame(typed, index=frame.index)


def _find_chosen(frame: Frame, kinds: Kinds) -> dict[int, str | Column]:
    places = frame.find(kinds)
    for name, kind in kinds.items():
        if name not in places:
            raise ValueError(f"`kinds` names {name!r}, which is not a column of X.")
        if not isinstance(kind, Column) and kind not in tuple(KINDS):
            raise ValueError(
                f"kinds[{name!r}] must be one of {tuple(KINDS)}, not {kind!r}."
            )
    return {places[name]: kind for name, kind in kinds.items()}


def _detect(
    cells: Cells, chosen: str | None, spelling: Spelling
) -> tuple[type[Column], Candidate]:
    candidate = Candidate(cells, spelling, is_chosen=chosen is not None)
    if chosen is not None:
        return KINDS[chosen], candidate
    return next(kind for kind in KINDS.values() if kind.detects(candidate)), candidate


def _pool_hints(columns: Iterable[tuple[type[Column], Candidate]]) -> Hints:
    """Return the conventions that some columns prove, and none contradicts."""
    found: dict[str, set[str]] = {}
    for kind, candidate in columns:
        for name, value in kind.find_hints(candidate).items():
            found.setdefault(name, set()).add(value)
    return {name: min(values) for name, values in found.items() if len(values) == 1}


def _infer(
    kind: type[Column], candidate: Candidate, hints: Hints
) -> tuple[Column, Cells]:
    """Infer a column, and drop it if it says nothing about new rows."""
    column, cells = kind.infer(candidate, hints)
    if candidate.is_chosen:
        return column, cells
    reason, held = None, cells.values.dtype.kind
    if kind is CategoryColumn:
        reason = identifiers.judge_text(cells)
    elif held in "fM" and cells.find_missing().all():
        reason = "empty"
    elif kind is NumberColumn and held != "b" and not column.detail:
        reason = identifiers.judge_integers(cells)
    if reason == identifiers.CODES:
        return CategoryColumn.infer(candidate, hints)
    is_lost = kind is TextColumn or (kind is CategoryColumn and reason == IDENTIFIER)
    if is_lost and (found := _find_unread(candidate.sample[0])):
        cause = f"Cells seem to hold {found[0]}, but cannot be read as such"
        advice = f"{found[1]}, or name the column's kind in `kinds`."
        fault = cells.fault(cells.values != "", cause, advice, fatal=False)
        cells = replace(cells, faults=(fault,))
    elif reason:
        cells = replace(cells, faults=())
    return DroppedColumn.of(column.name, reason) if reason else column, cells


def _find_unread(texts: list[str]) -> tuple[str, str] | None:
    """Return what the texts of a lost column seem to be, and how to have them read."""
    if look_like_dates(texts):
        return "dates", "Pass their `date_format`"
    if look_like_amounts(texts):
        return "amounts", "Write them as plain numbers"
    return None


def _convert(kind: type[Column], candidate: Candidate, hints: Hints) -> Any:
    """Return the rows of a column that ``convert_text`` converts, or else None."""
    cells = candidate.cells
    if kind is DateColumn and candidate.spelling.date_format:
        return kind.infer(candidate, hints)[0].to_pandas(cells)
    if kind is not NumberColumn or cells.values.dtype.kind != "O":
        return None
    column, parsed = NumberColumn.infer(candidate, hints)
    if column.detail or has_long_integers(texts := candidate.sample[0]):
        return None
    if column.words or column.strays:
        return column.to_pandas(cells)
    if (parsed.values % 1).any() or (abs(parsed.values) > EXACT).any():
        return parsed.take()
    return parsed.take().astype(bool if texts[0].isalpha() else np.int64)
