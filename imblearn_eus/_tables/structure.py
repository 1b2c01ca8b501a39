"""Reading a table's time and subjects, and keeping them from the members."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.labels import Target
from imblearn_eus._data.structure import (
    DAY,
    Structure,
    Variable,
    find_structure,
    recurs,
)
from imblearn_eus._tables.categorical import keys
from imblearn_eus._tables.cells import CellError, Cells
from imblearn_eus._tables.columns import (
    BY_REQUEST,
    Candidate,
    DroppedColumn,
    MeasuredColumn,
    Spelling,
)
from imblearn_eus._tables.dates import DateColumn
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus._tables.frames import EXACT, Frame
from imblearn_eus._tables.inference import infer_column, infer_table


def read_structure(
    X: Table,
    target: Target,
    time: Any = "auto",
    group: Any = "auto",
    table: ParsedTable | None = None,
) -> Structure:
    """Find the time and subject columns of X, or read those that are named.

    ``table`` is X as an encoder has parsed it. Without one, X is parsed here. The
    levels of a pandas index can be the time or the subject too.
    """
    named = {
        parameter: name
        for parameter, name in {"time": time, "group": group}.items()
        if name is not None and not (isinstance(name, str) and name == "auto")
    }
    if issparse(X) and named:
        raise ValueError(
            f"`{min(named)}` names a column, but X is a sparse matrix. Pass `groups` "
            "to fit, or a splitter as `cv`."
        )
    if issparse(X) or (time is None and group is None):
        return Structure()
    columns = Frame(X)
    frame = columns.with_index()
    places = {key: _locate(frame, key, name) for key, name in named.items()}
    if len(set(places.values())) < len(places):
        raise ValueError(f"`time` and `group` both name {time!r}.")
    if table is None:
        try:
            schema, parsed = infer_table(columns, {}, Spelling(), [])
        except ValueError:  # Only an encoder of the user's own can read these columns.
            if named:
                raise
            return Structure()
    else:
        schema, parsed = list(table.schema), dict(table.columns)
    for place in (levels := range(len(schema), len(frame.names))):
        schema.append(DroppedColumn.of(frame.names[place], "unreadable"))
        with suppress(ValueError):  # An index may hold anything.
            column = infer_column(cells := frame.cells(place))
            if isinstance(column, MeasuredColumn):
                parsed[place] = column.parse(cells)
            schema[place] = column
    variables = {}
    for place, column in enumerate(schema):
        if place == places.get("time") and not isinstance(column, MeasuredColumn):
            found = time_column(cells := frame.cells(place))
            kind = "date" if found.kind == "date" else "number"
            variables[place] = _variable(found.parse(cells), kind)
        elif place == places.get("group"):
            variables[place] = _key_variable(frame.cells(place), "category")
        elif place in parsed and parsed[place].values.dtype.kind != "O":
            kind = "date" if column.kind == "date" else "number"
            variables[place] = _variable(parsed[place], kind)
        elif column.detail not in (BY_REQUEST, "unreadable"):
            cells = frame.cells(place)
            if dates := _read_declared_dates(cells):
                variables[place] = _variable(dates, "date")
            elif cells.codes is None or len(cells.values) < frame.n_rows:  # It repeats.
                kind = "text" if column.kind == "text" else "category"
                variables[place] = _key_variable(cells, kind)
    for place in variables.keys() & levels:
        variables[place] = replace(variables[place], is_column=False)
    wanted = {"time": time, "group": group} | {
        k: variables[p] for k, p in places.items()
    }
    return find_structure(list(variables.values()), target.codes, **wanted)


def for_members(table: ParsedTable, structure: Structure, codes: Array) -> ParsedTable:
    """Return the table without identifiers, and without a calendar to memorise.

    ``codes`` are the rows' classes. What is all that a table has stays in it.
    """
    dropped, roles = {}, {}
    for place, column in enumerate(table.schema):
        if column.detail == BY_REQUEST:
            continue
        if column.name in structure.identifiers:
            is_subject = column.name == structure.group
            dropped[place] = "the subject" if is_subject else "an identifier"
        elif column.name in structure.calendar and column.kind != "date":
            dropped[place] = "the time" if column.name == structure.time else "a clock"
        elif column.name in (*structure.calendar, *structure.birth_dates):
            roles[place] = _one_off_parts(table.columns[place].take(), codes)
            roles[place] |= {"trend"} if column.name in structure.calendar else set()
    if not dropped and not roles:
        return table
    for left in table.without(dropped, roles), table.without(dropped):
        outputs = left.encoding.outputs
        if any(
            out.source not in roles or out.role in ("gap", "trend") for out in outputs
        ):
            return left
    return table


def read_times(
    X: Table, table: ParsedTable, place: int
) -> tuple[MeasuredColumn | None, Floats]:
    """Return a column's times, and how to read it if members get none of it."""
    if isinstance(column := table.schema[place], MeasuredColumn):
        times = to_floats(table.columns[place].take())
        unlearnt = replace(column.hash_words(), median=0)  # type: ignore[call-arg]
        return None if column.kind == "date" else unlearnt, times
    column = time_column(cells := Frame(X).cells(place))
    return column.hash_words(), column.seconds(cells)


def to_floats(values: Array) -> Floats:
    """Return numbers as they are, and times as seconds since 1970."""
    if values.dtype.kind == "M":
        values = (values - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    return values.astype(np.float64)


def _locate(frame: Frame, parameter: str, name: Any) -> int:
    places = frame.find([name]) if isinstance(name, Hashable) else {}
    if not places or isinstance(name, bool):
        shown = repr(name) if isinstance(name, Hashable) else f"a {type(name).__name__}"
        raise ValueError(
            f"`{parameter}` must be 'auto', None or the name of a column of X; got "
            f"{shown}. The columns are {frame.names[:20]}."
        )
    return places[name]


def _variable(cells: Cells, kind: str) -> Variable:
    n_rows = len(cells.values if cells.codes is None else cells.codes)
    return Variable(cells.name, kind, n_rows, lambda rows: to_floats(cells.take(rows)))


def time_column(cells: Cells) -> MeasuredColumn:
    """Return how to read dates, or else numbers, even if they only count the rows."""
    column = infer_column(cells := replace(cells, is_category=False, order=None))
    if column.kind in ("categorical", "text") and cells.values.dtype.kind == "O":
        raise ValueError(
            f"The time column {cells.name!r} must hold dates or numbers, but it holds "
            f"text such as {cells.take(slice(1))[0]!r}. Convert it, or pass its "
            "`date_format`."
        )
    found: MeasuredColumn = (
        column if isinstance(column, MeasuredColumn) else infer_column(cells, "numeric")
    )
    return found


def _read_declared_dates(cells: Cells) -> Cells | None:
    """Return the dates that a column's categories spell, as Parquet's folders do."""
    plain = replace(cells, is_category=False, order=None)
    if cells.is_category and DateColumn.detects(Candidate(plain, Spelling().checked())):
        with suppress(CellError):
            return time_column(cells).parse(cells)
    return None


def _key_variable(cells: Cells, kind: str) -> Variable:
    """Return a column's keys as their ranks, so that "C9" comes before "C10"."""
    values = cells.values
    if values.dtype.kind in "iuf" and not (np.abs(values) > EXACT).any():
        return _variable(cells, "number")
    texts = keys(cells)
    order = {key: i for i, key in enumerate(sorted(sorted({*texts.values}), key=len))}
    ranks = np.array([order[key] if key else np.nan for key in texts.values])
    return _variable(texts.with_values(ranks), kind)


def _one_off_parts(dates: Array, codes: Array) -> set[str]:
    """Return the parts of a date that would only tell one stretch from another."""
    known = ~np.isnat(dates)
    times, codes = to_floats(dates[known]), codes[known]
    days, months = (dates[known].astype(f"M8[{unit}]") for unit in "DM")
    day, month = (days - months).astype(int), months.astype(int)
    gaps = np.diff(np.unique(days)).astype(int)
    repeats = {
        "month": recurs(month % 12, month // 12, times, codes),
        "day": recurs(day, month, times, codes),
        "weekday": len(gaps) >= 14 and np.median(gaps) < 28,
        "hour": len(times) and np.ptp(times) >= 3 * DAY,
    }
    return {part for part, is_repeated in repeats.items() if not is_repeated}
