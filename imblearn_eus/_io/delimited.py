"""CSV and its kin: a row per line, with some character between the cells.

Arrow splits the text, a block at a time, and hands over each row of another width.
Lines are numbered as a spreadsheet's rows: a quoted cell that spans lines counts once.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from imblearn_eus._base.aliases import Array
from imblearn_eus._io import header
from imblearn_eus._io.header import LAYOUT_HELP, Row
from imblearn_eus._io.options import (
    MAX_LINE_LENGTH,
    ReadOptions,
    check_columns,
    check_line,
)
from imblearn_eus._io.source import Chunk, Faults, Source
from imblearn_eus._io.text import open_text
from imblearn_eus._tables.cells import MISSING, is_missing
from imblearn_eus._tables.frames import EXACT
from imblearn_eus._tables.numbers import are_plain

# In order of preference: a comma is the likeliest of these to be part of a cell.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = " :^~"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\1*\n?', re.IGNORECASE)
_WITH_MARK = re.compile(r"-?\d+(\.\d+|[\d.]*,\d+|(\.\d{3})+)")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_BOM = "\N{BYTE ORDER MARK}"  # Files that were joined have one before each header.
_SAMPLE_LENGTH = 50_000
_BLOCK_LENGTH = 4_000_000
_LENGTH_PER_COLUMN = 4000  # so that a wide table's blocks hold many rows too
_MARKS = sorted(
    {case(mark) for mark in MISSING for case in (str, str.upper, str.title)}
)
_SAMPLE_CELLS = 20
_SAFE_ARROW = 20  # Earlier ones write past a buffer when a line has too many cells.
_QUOTE_HELP = "A quoted cell must end with a quote, and have any quote in it doubled."


class _Block(NamedTuple):
    table: pa.Table  # the rows of the expected width
    others: dict[int, Row]  # by their position among all rows
    rest: str  # the text of a last row that ends inside a quoted cell


class _Dialect:
    """Splits text at one separator. A space means any run of spaces and tabs."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        self.delimiter = separator if separator.isascii() else "\x1f"  # for Arrow
        marks = re.escape(separator + self.delimiter)
        start = r"(?<!\S)" if separator == " " else rf"(?<![^\n{marks}]) *"
        self._quoted = re.compile(start + r'("[^"]*(?:""[^"]*)*(?:"|\Z))')

    def parse(self, text: str, width: int, types: Mapping[int, Any] = {}) -> _Block:
        """Return the rows. Cells are text, but in the columns that have ``types``."""
        # This is a row that is too wide, or else it closes a quote and makes one.
        end = 'x"' + self.delimiter * width
        text = self._unpad(text if text.endswith("\n") else text + "\n")
        table, [*others, last] = self._tokenise(text + end, width, types)
        if width > 1:
            table = pa.table(list(map(_trim, table.columns)), table.column_names)
        by_width, rows = defaultdict(list), dict[int, Row]()
        for other in others:
            by_width[other.actual_columns].append(other)
        for n_cells, alike in by_width.items():
            check_columns(n_cells)
            cells, _ = self._tokenise("\n".join(row.text for row in alike), n_cells)
            rows.update(zip((r.number - 1 for r in alike), _rows(cells), strict=True))
        return _Block(table, dict(sorted(rows.items())), last.text.removesuffix(end))

    def split(self, text: str) -> list[Row]:
        """Return all rows as lists."""
        table, others, rest = self.parse(text, 1)
        single = iter(_rows(table))
        rows = [others.get(i) or next(single) for i in range(len(table) + len(others))]
        return [*rows, rest.split("\n")[0].split(self.delimiter)] if rest else rows

    def unwrap(self, rows: Sequence[Row], widths: Collection[int]) -> list[Row]:
        """Split each row that was quoted whole, if that gives it one of the widths."""
        rows = list(rows)
        for place, row in enumerate(rows):
            if len(row) == 1 and row[0].count(self.separator) >= min(widths) - 1 > 0:
                inner = self.split(row[0])
                if len(inner) == 1 and len(inner[0]) in widths:
                    rows[place] = inner[0]
        return rows

    def find_runaway_quotes(self, text: str) -> Iterator[int]:
        """Yield the rows whose quoted cell runs on to a quote in a later line."""
        pieces, row = self._quoted.split(text), 0
        for before, cell, after in zip(*(pieces[i::2] for i in range(3)), strict=False):
            row += before.count("\n")
            following = after.lstrip(" ".strip(self.separator))[:1]
            if "\n" in cell and following not in f"\n{self.separator}{self.delimiter}":
                yield row

    def _unpad(self, text: str) -> str:
        """Remove the spaces before quoted cells, and write each separator for Arrow."""
        if self.separator == self.delimiter != " " and not re.search(' "', text):
            return text
        pieces = self._quoted.split(text)
        if self.separator == " ":
            pieces[::2] = (re.sub(r"[ \t]+", " ", piece) for piece in pieces[::2])
            pieces[::2] = (re.sub(r" \n ?|\n ", "\n", piece) for piece in pieces[::2])
            return "".join(pieces).lstrip(" ")
        pieces[::2] = (p.replace(self.separator, self.delimiter) for p in pieces[::2])
        return "".join(pieces)

    def _tokenise(
        self, text: str, width: int, types: Mapping[int, Any] = {}
    ) -> tuple[pa.Table, list[Any]]:
        def set_aside(row: Any) -> str:
            others.append(row)
            return "skip"

        others: list[Any] = []
        content, names = text.encode(), list(map(str, range(width)))
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=names
            ),
            csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types={str(i): types.get(i, pa.string()) for i in range(width)},
                null_values=_MARKS if types else [""],
                # In a table of one column, this tells a blank line from a cell "".
                strings_can_be_null=width == 1,
                quoted_strings_can_be_null=width > 1,
            ),
        )
        return table, others


@dataclass
class _Reader:
    """Reads the rows of a file whose layout is known, and notes the faulty ones."""

    path: Path
    options: ReadOptions
    dialect: _Dialect
    faults: Faults
    names: list[str]
    heading: Row  # or nothing
    top: int  # the line where the table starts
    usual_width: int  # with any empty cells past the last column
    most_cells: float

    def __call__(
        self, names: Sequence[str], numeric: Collection[str]
    ) -> Iterator[Chunk]:
        size = max(_BLOCK_LENGTH, _LENGTH_PER_COLUMN * len(self.names))
        line, rest, types = 1, "", dict[int, Any]()
        with open_text(self.path, self.options.encoding) as file:
            while block := file.read(max(size, len(rest))):
                text = rest + block + (end := file.readline(MAX_LINE_LENGTH))
                text = text.replace(_BOM, "")
                if len(end) == MAX_LINE_LENGTH:
                    check_line(len(end), line + text.count("\n"))
                table, others, rest = self._parse(text, types)
                lines = np.arange(line, line + len(table) + len(others))
                if '"' in text and text.count("\n", 0, -1) >= len(lines):
                    self._check_quotes(text, lines)
                line += len(lines)
                check_line(len(rest), line)
                chunk = self._keep_rows(table, others, lines)
                columns = [
                    _cast_plain(column, self.options) if name in numeric else column
                    for name, column in zip(
                        self.names, chunk.cells.columns, strict=True
                    )
                ]
                types = {i: c.type for i, c in enumerate(columns) if _has_numbers(c)}
                yield Chunk(pa.table(columns, self.names).select(names), chunk.index)
        cause = "A quote is opened and never closed"
        self.faults.add(cause, _QUOTE_HELP, [line] * bool(rest), droppable=False)
        for number in self.options.drop_lines:
            if not rest and not self.top + bool(self.heading) <= number < line:
                raise ValueError(
                    f"`drop_lines` {number} is not a line below the header."
                )

    def _parse(self, text: str, types: Mapping[int, Any]) -> _Block:
        """Return the block as text, unless it has the last one's numbers throughout.

        Arrow reads those in half the time that it takes to cast them from text.
        """
        width = self.usual_width
        with suppress(pa.ArrowInvalid):
            if types and width > 1:
                table, others, _ = block = self.dialect.parse(text, width, types)
                extra = table.columns[len(self.names) :]
                is_full = not len(_find_rows(table, [""] * width))
                if (
                    is_full
                    and not others
                    and all(c.null_count == len(c) for c in extra)
                ):
                    return block
        return self.dialect.parse(text, width)

    def _check_quotes(self, text: str, lines: Array) -> None:
        rows = [
            row for row in self.dialect.find_runaway_quotes(text) if row < len(lines)
        ]
        cause = "A quote is not closed until a later line"
        self.faults.add(cause, _QUOTE_HELP, lines[rows], droppable=False)

    def _keep_rows(
        self, table: pa.Table, others: dict[int, Row], lines: Array
    ) -> Chunk:
        """Return the rows that are data, with any of another width that can be read."""
        is_wanted = lines >= self.top + bool(self.heading)
        is_wanted &= ~np.isin(lines, self.options.drop_lines)
        places = np.delete(np.arange(len(lines)), list(others))
        if table.num_columns == 1:
            is_wanted[places] &= table[0].is_valid().to_numpy()
            table = pa.table([_trim(table[0])], table.column_names)
        else:
            is_wanted[places[_find_rows(table, [""] * table.num_columns)]] = False
        width = len(self.names)
        for extra in table.columns[width:]:
            if len(rows := np.flatnonzero(extra.is_valid().to_numpy())):
                others.update(zip(places[rows], _rows(table.take(rows)), strict=True))
        is_usual = ~np.isin(places, list(others))
        table = pa.table(table.columns[:width], self.names)
        wanted = {place: row for place, row in others.items() if is_wanted[place]}
        if mended := self._mend(wanted, lines):
            columns = zip(*mended.values(), strict=True)
            more = pa.table(
                [_trim(pa.chunked_array([cells])) for cells in columns], self.names
            )
            places = np.concatenate([places, list(mended)])
            order = np.argsort(places, kind="stable")
            is_usual = np.append(is_usual, [True] * len(mended))[order]
            table, places = pa.concat_tables([table, more]).take(order), places[order]
        if self.heading and set(table.schema.types) == {
            pa.string()
        }:  # of a joined file
            is_wanted[places[_find_rows(table, self.heading[:width])]] = False
        chunk = Chunk(table, pd.Index(lines[places], name="line"))
        return chunk.where(is_usual & is_wanted[places])

    def _mend(self, rows: dict[int, Row], lines: Array) -> dict[int, Row]:
        """Return the rows that were quoted whole, or differ only by empty cells."""
        width, mended = len(self.names), {}
        ragged: dict[str, dict[int, Row]] = defaultdict(dict)
        unwrapped = self.dialect.unwrap(list(rows.values()), {width, self.usual_width})
        for place, row in zip(rows, unwrapped, strict=True):
            if not header.count_filled(row):
                continue
            fits = width <= len(row) <= self.most_cells
            if fits and not header.count_filled(row[width:]):
                mended[place] = row[:width]
            else:
                ragged["more" if len(row) > width else "fewer"][lines[place]] = row
        for word, found in ragged.items():
            self.faults.add(
                f"Lines have {word} cells than line {self.top}, where the table starts",
                f"Give each line {width} cells. {LAYOUT_HELP}",
                found,
                map(self.dialect.separator.join, found.values()),
            )
        return mended


def open_delimited(
    path: Path, head: list[str], options: ReadOptions, expected: Collection[str]
) -> Source:
    """Find out from the file's ``head`` how it is written."""
    if int(pa.__version__.partition(".")[0]) < _SAFE_ARROW:
        raise ImportError(
            f"pyarrow {pa.__version__} can crash on a text file. Upgrade it: "
            f"pip install 'pyarrow>={_SAFE_ARROW}'."
        )
    if hint := _EXCEL_HINT.fullmatch(head[0]):
        options = replace(options, separator=options.separator or hint[1])
        head = ["\n", *head[1:]]
    dialect = _Dialect(options.separator or _find_separator(head[options.skip_rows :]))
    rows = _split_head([line.lstrip(_BOM) for line in head], dialect)
    start = header.find_start(rows, options, expected)
    if options.header is not False and _has_row_names(rows[start], rows[start + 1 :]):
        rows[start] = ["", *rows[start]]
    below = [
        row
        for line, row in enumerate(rows[start + 1 :], start + 2)
        if line not in options.drop_lines and any(row) and row != rows[start]
    ]
    names = header.read_names(rows[start], below[:200], start + 1, options)
    heading, width = [] if options.header is False else rows[start], len(names)
    usual_width = max(width, header.usual_width(below)[0])
    # Empty cells past the last column are harmless, unless that column has gaps:
    # then they may be its own, pushed along by a separator that was not quoted.
    has_gaps = any(len(row) >= width and not row[width - 1].strip() for row in below)
    faults = Faults("line", options.drop_lines)
    if dialect.separator == ";" and not (options.decimal or options.thousands):
        _check_points(rows[start + bool(heading) :], faults, start + 1 + bool(heading))
    layout = names, heading, start + 1, usual_width, usual_width if has_gaps else inf
    reader = _Reader(path, options, dialect, faults, *layout)
    return Source(names, reader, faults, options, is_text=True)


def _has_row_names(heading: Row, below: list[Row]) -> bool:
    """Tell whether each row starts with its number, which R's header leaves out."""
    rows = list(filter(any, below[:-1]))  # The last may be cut short.
    is_wider = all(len(row) == len(heading) + 1 and row[-1] for row in rows)
    numbers = {row[0] for row in rows if row[0].isdecimal()}
    return is_wider and len(numbers) == len(rows) > 1


def _check_points(rows: list[Row], faults: Faults, first_line: int) -> None:
    """Refuse points that could all mark thousands, as they do beside semicolons."""
    marked = {
        cell: line
        for line, row in reversed(list(enumerate(rows, first_line)))
        for cell in filter(_WITH_MARK.fullmatch, row)
    }
    if marked and all(map(_GROUPED.fullmatch, marked)):
        cell = min(marked, key=marked.__getitem__)
        advice = (
            f"Pass `decimal='.'` if {cell} has decimals, or `thousands='.'` "
            f"`decimal=','` if it is {cell.replace('.', '')}."
        )
        cause = "'.' could be a decimal mark or a thousands mark"
        faults.add(cause, advice, [marked[cell]], [cell], droppable=False)


def _split_head(head: list[str], dialect: _Dialect) -> list[Row]:
    rows = dialect.split("".join(head))
    first = next(filter(any, rows), [""])
    widths = {len(row) for row in rows} - {1} or {len(dialect.split(first[0])[0])}
    return dialect.unwrap(rows, widths)


def _find_separator(head: list[str]) -> str:
    """Return the character that cuts the most lines into equally many cells."""
    few = head[:100] if sum(map(len, head[:100])) < _SAMPLE_LENGTH else head[:20]
    counts: dict[str, int] = {}
    for separator in _SEPARATORS + _RARE_SEPARATORS:
        is_rare = separator in _RARE_SEPARATORS
        if (is_rare and counts) or not any(separator in line for line in few):
            continue
        rows = list(filter(any, _split_head(few, _Dialect(separator))))
        width, count = header.usual_width(rows)
        if width > 1 and not is_rare and count >= len(rows) / 2:
            counts[separator] = count
        elif width > 1 and count >= 0.9 * len(rows) and len(rows[0]) > 1:
            return separator
    return max(counts, key=counts.__getitem__, default=",")


def _rows(table: pa.Table) -> list[Row]:
    """Return a table of text as lists, with "" for an empty cell."""
    parts = [part for column in table.columns for part in column.chunks]
    cells = pa.chunked_array(parts, pa.string()).fill_null("").to_pylist()
    return [cells[row :: len(table)] for row in range(len(table))]


def _holds(text: Any, byte: bytes) -> bool:
    """Tell quickly whether a column of text, which is no slice, has a byte."""
    return any(byte in bytes(part.buffers()[2] or b"") for part in text.chunks)


def _trim(column: Any) -> Any:
    """Remove the spaces that pad text. A cell that holds nothing else is missing."""
    if column.type != pa.string():
        return column
    if _holds(column, b" "):
        column = pc.ascii_trim_whitespace(column)
    if pc.min(lengths := pc.binary_length(column)).as_py() != 0:
        return column
    return pc.if_else(lengths.cast(pa.bool_()), column, None)


def _has_numbers(column: Any) -> bool:
    return bool(column.type != pa.string() and column.null_count < len(column))


def _cast_plain(text: Any, options: ReadOptions) -> Any:
    """Return text as numbers, if Arrow reads them as the cell parser would."""
    if text.type != pa.string() or _to_floats(text[:_SAMPLE_CELLS]) is None:
        return text
    if (numbers := _to_floats(text)) is None:
        return text
    values = numbers.to_numpy()
    is_whole, is_gap = np.floor(values) == values, np.isnan(values)
    if is_gap.all():
        return numbers if text.null_count == len(text) else text
    is_fraction, whole = ~(is_whole | is_gap), text.filter(is_whole)
    has_points = is_fraction.any() or _holds(whole, b".")
    if has_points and (options.decimal == "," or options.thousands == "."):
        return text
    # The sample shows both shapes, and any code, such as 007 or a card's number.
    sample = [_first(text, is_fraction), whole[:_SAMPLE_CELLS]]
    sizes = np.abs(values[is_whole])
    if len(whole) > _SAMPLE_CELLS:
        is_padded = pc.starts_with(whole, "0").to_numpy() & (sizes > 0)
        sample.append(_first(whole, is_padded | (sizes >= 1e15)))
    if not are_plain([cell for part in sample for cell in part.to_pylist()]):
        return text
    if has_points or sizes.max() >= EXACT:
        return numbers
    integers = np.where(is_gap, 0, values).astype(np.int64)
    return pa.chunked_array([pa.array(integers, mask=is_gap)])


def _first(text: Any, is_marked: Array) -> Any:
    rows = np.flatnonzero(is_marked)[:_SAMPLE_CELLS]
    stop = rows[-1] + 1 if len(rows) else 0
    return text[:stop] if stop == len(rows) else text[:stop].filter(is_marked[:stop])


def _to_floats(text: Any) -> Any:
    """Return floats, or None unless each cell is a number or marks a missing one."""
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.float64())
    is_word = pc.invert(pc.match_substring_regex(text, "[0-9]"))
    if all(map(is_missing, text.filter(is_word).unique().to_pylist())):
        with suppress(pa.ArrowInvalid):
            return pc.if_else(is_word, None, text).cast(pa.float64())
    return None


def _find_rows(table: pa.Table, cells: Row) -> Array:
    """Return the positions of the rows that hold these cells."""
    rows = np.arange(len(table))
    for place, cell in enumerate(map(str.strip, cells)):
        if not len(rows):
            break
        column = table[place].take(rows) if place else table[place]
        is_equal = pc.equal(column, cell) if cell else column.is_null()
        rows = rows[is_equal.fill_null(False).to_numpy()]
    return rows
