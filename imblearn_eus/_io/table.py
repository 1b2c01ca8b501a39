"""Turning a file's cells into frames, and a whole file into features and labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import isclose, isfinite

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from imblearn_eus._base.aliases import Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.header import UNNAMED, find_column
from imblearn_eus._io.labels import read_labels
from imblearn_eus._io.options import ReadOptions, check_cells
from imblearn_eus._io.source import Chunk, Source
from imblearn_eus._tables.cells import is_missing
from imblearn_eus._tables.columns import Spelling
from imblearn_eus._tables.frames import EXACT, to_cells
from imblearn_eus._tables.inference import convert_text

_LIKE_NUMBER = re.compile(r"^(?!\d{4}-\d\d-\d\d).*\d")  # which an ISO date is not
_ROWS_COUNTED = 1000
_FEWEST_TERMS = 10  # a sum of fewer may equal the next value by chance
_ROUNDING = 1e-4


def spelling_of(options: ReadOptions) -> Spelling:
    """Return what the caller said of numbers, dates and missing cells."""
    marks = options.decimal, options.thousands
    return Spelling(*marks, options.date_format, tuple(options.missing))


def read_chunks(
    source: Source,
    names: Sequence[str],
    numeric: Collection[str] = (),
    *,
    or_empty: bool = False,
) -> Iterator[Chunk]:
    """Yield the named columns in chunks that are not empty. There is at least one.

    With ``or_empty``, a file without rows gives one empty chunk, and not an error.
    """
    is_empty, chunk = True, None
    for chunk in source.read(names, numeric):
        if len(chunk.index):
            is_empty = False
            yield chunk
    if is_empty:
        source.faults.report()
        if chunk is None or not or_empty:
            raise ValueError("The file has no rows below its header.")
        yield chunk


def read_whole(
    source: Source, needed: Collection[str | None] = ()
) -> tuple[Table, pd.Series | None]:
    """Return X and y, indexed by line. Without a target, named or declared, y is None.

    Text is left as it is, unless it is plain numbers. From here on, the source's
    options spell each column as the file does. A ``needed`` column is never dropped.
    """
    options = source.options = _find_columns(source)
    target, dropped = options.target, set(options.drop) - {options.target, *needed}
    names = [name for name in source.names if name not in dropped]
    if not names:
        raise ValueError("`drop` leaves no column.")
    numeric = set(names) - {target, *options.categorical}
    X = to_frame(_join(source, names, numeric), source)
    y = None
    if target is not None:
        column = X.pop(target)
        verbatim = target in options.categorical or column.dtype == "category"
        y = read_labels(column, source, verbatim=verbatim)
        X = X if len(y) == len(X) else X.loc[y.index]
    if (matrix := source.matrix) is not None:
        rows = column.index.get_indexer(X.index)
        matrix = matrix if len(rows) == len(column) else matrix[rows]
        return matrix if 0 in matrix.indices else matrix[:, 1:], y
    blank = [name for name in X if name.startswith(UNNAMED) and not X[name].count()]
    X = X.drop(columns=blank)
    Totals().add(X).warn_if_last()
    return X, y


def convert(
    frame: pd.DataFrame, source: Source, keep: Collection[str] = ()
) -> pd.DataFrame:
    """Return the frame with the numbers, dates and gaps that its text spells."""
    options, spelling = source.options, spelling_of(source.options)
    keep = {*keep, *options.categorical}
    is_text = {name: dtype.kind == "O" for name, dtype in frame.dtypes.items()}
    for name in filter(is_text.get, frame) if not source.is_text else ():
        # A format that has types keeps its text, but people type "1.200,5" in a sheet.
        is_typed_in = source.mixed is not None and not _are_digits(frame[name])
        if not (is_typed_in or _are_dated(frame[name], options)):
            keep.add(name)
    if not (options.missing or options.date_format):
        keep |= {name for name in frame if is_text[name] and _are_words(frame[name])}
        if keep.issuperset(filter(is_text.get, frame)):
            keep = set(frame)
    frame = convert_text(frame, spelling, keep, source.faults)
    for name in keep.intersection(frame) if options.missing else ():
        text = to_cells(frame[name], name).as_text(spelling.checked().missing)
        frame[name] = frame[name].mask(text.take() == "")
    forced = set(options.categorical).intersection(frame)
    return frame.astype(dict.fromkeys(forced, "category")) if forced else frame


def to_frame(chunk: Chunk, source: Source) -> pd.DataFrame:
    """Return the cells for pandas, with nothing lost."""
    columns = dict(zip(chunk.cells.column_names, chunk.cells.columns, strict=True))
    exact, index = {}, chunk.index
    for name, column in columns.items():
        if "binary" in str(column.type):
            with suppress(pa.ArrowException):  # Some writers do not mark text as such.
                columns[name] = column.cast(pa.string())
        elif pa.types.is_integer(column.type) and 0 < column.null_count < len(column):
            if max(map(abs, pc.min_max(column).as_py().values())) > EXACT:
                exact[name] = pd.arrays.ArrowExtensionArray(column)
        elif pa.types.is_null(column.type):
            columns[name] = column.cast(pa.float64())
    frame = pa.table(columns).to_pandas(date_as_object=False, use_threads=False)
    frame.index = index
    if source.mixed is not None:
        exact |= {n: c.loc[index] for n, c in source.mixed.items() if n in columns}
    for name, column in exact.items():
        frame[name] = column
    return frame


class Totals:
    """Notices a last row that holds the totals of the rows above it.

    Such a row would be scored like any other, and its values could put it on top.
    """

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._n_terms: dict[str, int] = defaultdict(int)
        self._last = pd.DataFrame()

    def add(self, frame: pd.DataFrame) -> "Totals":
        """Take the next rows."""
        numbers = frame.select_dtypes("number", exclude="timedelta")
        for name, total in numbers.sum(skipna=False).items():  # which is quicker
            self._sums[name] += numbers[name].sum() if pd.isna(total) else total
        head = numbers[:_ROWS_COUNTED]
        for name, count in (head.notna() & head.ne(0)).sum().items():
            self._n_terms[name] += count
        self._last = numbers[-1:]
        return self

    def warn_if_last(self) -> None:
        """Warn if at least half of the last row's numbers are their columns' sums."""
        last = {
            name: value
            for name, value in self._last.sum().items()
            if value and isfinite(value) and self._n_terms[name] > _FEWEST_TERMS
        }
        sums = [
            name
            for name, value in last.items()
            if isclose(self._sums[name] - value, value, rel_tol=_ROUNDING)
        ]
        if sums and len(sums) >= len(last) / 2:
            index = self._last.index
            warn(
                f"The last {index.name} seems to hold totals: its {sums[0]!r} is the "
                f"sum of those above. To leave it out, pass `drop_lines=[{index[0]}]`."
            )


def _find_columns(source: Source) -> ReadOptions:
    options, names = source.options, source.names
    target = source.target
    # One `target` may serve files of several formats.
    if options.target is not None and source.matrix is None:
        target = find_column(names, options.target, "target")
    return replace(
        options,
        target=target,
        drop=[find_column(names, name, "drop") for name in options.drop],
        categorical=[find_column(names, n, "categorical") for n in options.categorical],
    )


def _join(source: Source, names: Sequence[str], numeric: Collection[str]) -> Chunk:
    chunks, n_rows = [], 0
    for chunk in read_chunks(source, names, numeric):
        chunks.append(chunk)
        check_cells((n_rows := n_rows + len(chunk.index)) * len(source.names))
    tables, (first, *later) = zip(*chunks, strict=True)
    if all(table.schema == tables[0].schema for table in tables):
        return Chunk(pa.concat_tables(tables), first.append(later))
    columns, mixed = {}, []
    for name in names:
        parts = [part for table in tables for part in table[name].chunks]
        kinds = {part.type for part in parts if part.null_count < len(part)}
        if pa.string() in kinds and len(kinds) > 1:
            mixed.append(name)  # It turned out to be text, and must be as written.
        else:
            kind = kinds.pop() if len(kinds) == 1 else pa.float64()
            columns[name] = pa.chunked_array(
                [p.cast(kind, safe=False) for p in parts], kind
            )
    if mixed:
        with source.faults.ignoring():
            columns |= zip(mixed, _join(source, mixed, ()).cells.columns, strict=True)
    return Chunk(pa.table(columns).select(names), first.append(later))


def _are_words(column: pd.Series) -> bool:
    """Tell from a sample that a column has no numbers, to spare a closer look."""
    sample = column.iloc[:: len(column) // _ROWS_COUNTED + 1].dropna()
    words = [cell for cell in set(map(str, sample)) if not is_missing(cell)]
    return bool(words) and not any(map(_LIKE_NUMBER.search, words))


def _are_dated(column: pd.Series, options: ReadOptions) -> bool:
    """Tell whether any of a column's first cells is in the caller's date format."""
    head, form = column.dropna()[:_ROWS_COUNTED].astype(str), options.date_format
    return bool(
        form and pd.to_datetime(head, format=form, errors="coerce", utc=True).count()
    )


def _are_digits(column: pd.Series) -> bool:
    return all(isinstance(cell, str) and cell.isdigit() for cell in column.dropna())
