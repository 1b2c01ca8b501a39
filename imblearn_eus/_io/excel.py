"""Excel workbooks."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa

from imblearn_eus._base.checks import require
from imblearn_eus._io import header
from imblearn_eus._io.header import Row, find_name, listing
from imblearn_eus._io.options import ReadOptions, check_bytes, check_cells
from imblearn_eus._io.source import Chunk, Source
from imblearn_eus._tables.cells import SHEET_ERRORS

_Cells: TypeAlias = dict[int, list[Any]]  # the rows that hold something, by number

_DAMAGED = (KeyError, SyntaxError, EOFError, OSError, zipfile.BadZipFile, zlib.error)
_ERRORS = {"#N/A", *map(str.upper, SHEET_ERRORS)}
_NEEDS_A_LOOK = re.compile(rb"<(?:\w+:)?(?:mergeCell|f)\b")
_SAMPLE_ROWS = 200


def open_excel(path: Path, options: ReadOptions, expected: Collection[str]) -> Source:
    """Read the sheet that is named, or else the one with the ``expected`` columns."""
    require("files", "openpyxl")
    from openpyxl import load_workbook

    check_bytes(path, slow=True)
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            # openpyxl warns of styles and other features that it would not write back.
            warnings.filterwarnings("ignore", module="openpyxl")
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                sheet = _find_sheet(book, options, expected)
                cells = _read_cells(sheet)
            merged, formulas = _find_merges_and_formulas(path, sheet.title)
    except _DAMAGED as error:
        raise ValueError(
            f"The file is not an Excel workbook (.xlsx), or is damaged: {error}."
        ) from error
    # A title is often merged across the columns, and must not pass for a header.
    _fill(cells, [area for area in merged if area[0] == area[2]])
    rows = _head(cells, options)
    top = header.find_start(rows, options, expected) + 1
    if options.header is not False:  # Of two merged rows, the lower has all the names.
        top = max([top, *(bottom for _, row, _, bottom in merged if row == top)])
    # A note that is merged across the table gives no column a value.
    half = len(cells.get(top, ())) / 2
    inside = [area for area in merged if area[1] > top and area[2] - area[0] < half]
    _fill(cells, [area for area in merged if area[1] == top] + inside)
    rows = _head(cells, options)
    names = header.read_names(rows[top - 1], rows[top:], top, options)
    source = _to_source(cells, top, names, options)

    def read(wanted: Sequence[str], numeric: Collection[str]) -> Iterator[Chunk]:
        for name in wanted if formulas else ():
            rows = set(formulas.get(names.index(name) + 1, ())) - set(
                options.drop_lines
            )
            source.faults.add(
                "Formulas have no stored value",
                "Open the file in a spreadsheet program, and save it again.",
                sorted(row for row in rows if row >= top),
                column=name,
                droppable=False,
            )
        source.faults.report()  # the gaps would cause other faults, which mislead
        return source.read(wanted, numeric)

    return replace(source, read=read)


def _read_cells(sheet: Any, n_rows: int | None = None) -> _Cells:
    sheet.reset_dimensions()  # or one far cell would make every row as long as its own
    cells, n_cells = {}, 0
    for number, values in enumerate(islice(sheet.values, n_rows), 1):
        row = [(c.strip() or None) if isinstance(c, str) else c for c in values]
        while row and row[-1] is None:
            row.pop()
        if row:
            cells[number] = [None if cell in _ERRORS else cell for cell in row]
            check_cells(n_cells := n_cells + len(row))
    return cells


def _head(cells: _Cells, options: ReadOptions) -> list[Row]:
    """Return the first rows as text, all of one length."""
    last = min(max(cells, default=0), options.skip_rows + _SAMPLE_ROWS)
    rows = [cells.get(number + 1, []) for number in range(last)]
    width = max(map(len, rows), default=0)
    return [
        ["" if cell is None else str(cell) for cell in row] + [""] * (width - len(row))
        for row in rows
    ]


def _find_sheet(book: Any, options: ReadOptions, expected: Collection[str]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    choices = f"Choose from: {listing(list(sheets))}."
    if name := find_name(list(sheets), options.sheet or options.usual_sheet):
        return sheets[name]
    if options.sheet is not None:
        raise ValueError(f"`sheet` {options.sheet!r} is not in the file. {choices}")
    matches = {}
    for name, sheet in sheets.items() if len(sheets) > 1 else ():
        rows = _head(_read_cells(sheet, options.skip_rows + _SAMPLE_ROWS), options)
        with suppress(ValueError):  # an empty sheet
            top = rows[header.find_start(rows, options, expected)]
            matches[name] = header.count_names(top, expected)
    best = [name for name, count in matches.items() if count == max(matches.values())]
    if len(best) > 1:
        raise ValueError(
            f"The file has several sheets: name one with `sheet`. {choices}"
        )
    if not sheets:
        raise ValueError("The file has no sheet of cells.")
    return sheets[next(iter(best or sheets))]


def _find_merges_and_formulas(
    path: Path, title: str
) -> tuple[list[Any], dict[int, list[int]]]:
    """Return the merged areas, and each column's rows with a formula but no value.

    openpyxl shows neither while it streams a sheet's values.
    """
    from openpyxl.utils import coordinate_to_tuple, range_boundaries

    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        [sheet] = (s for s in book.iterfind(".//{*}sheet") if s.get("name") == title)
        [key] = (value for name, value in sheet.items() if name.endswith("}id"))
        [part] = (link.attrib["Target"] for link in links if link.get("Id") == key)
        content = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
    merged, values = [], {}
    events = ElementTree.iterparse(BytesIO(content))
    for _, element in events if _NEEDS_A_LOOK.search(content) else ():
        if element.tag.endswith("}mergeCell"):
            merged.append(range_boundaries(element.attrib["ref"]))
        elif element.tag.endswith("}row"):
            for cell in element.iterfind("{*}c[@r]/{*}f/.."):
                # The value of a formula that gives text may be empty.
                value = cell.findtext("{*}v") or (
                    "text" if cell.get("t") == "str" else ""
                )
                values[cell.attrib["r"]] = value
            element.clear()
    # XlsxWriter stores 0 for every formula, and asks for them to be worked out.
    is_stale = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    is_stale &= set(values.values()) == {"0"}
    formulas: dict[int, list[int]] = {}
    for row, column in (
        coordinate_to_tuple(c) for c in values if is_stale or not values[c]
    ):
        formulas.setdefault(column, []).append(row)
    return merged, formulas


def _fill(cells: _Cells, areas: list[Any]) -> None:
    """Give every cell of each merged area the value of its first."""
    width, height = max(map(len, cells.values()), default=0), max(cells, default=0)
    for left, top, right, bottom in areas:
        value = cells.get(top, [])[left - 1 : left]
        for number in range(top, min(bottom, height) + 1) if value else ():
            row, stop = cells.setdefault(number, []), min(right, width)
            row += [None] * (stop - len(row))
            row[left - 1 : stop] = value * (stop - left + 1)


def _to_source(cells: _Cells, top: int, names: Row, options: ReadOptions) -> Source:
    """Return the table's rows, numbered as in the sheet, with their types."""
    width, dropped = len(names), set(options.drop_lines)
    heading = None if options.header is False else cells[top][:width]
    for number in dropped:
        if not top + bool(heading) <= number <= max(cells):
            raise ValueError(f"`drop_lines` {number} is not a row below the header.")
    check_cells(len(cells) * width)
    rows = {
        number: row + [None] * (width - len(row))
        for number in sorted(cells)
        if number >= top and number not in dropped
        if (row := cells[number][:width]) != heading and row.count(None) < len(row)
    }
    index = pd.Index(list(rows), name="row")
    columns = list(zip(*rows.values(), strict=True)) or [()] * width
    table, mixed = {}, {}
    for name, column in zip(names, columns, strict=True):
        types = set(map(type, column)) - {type(None)}
        if len(types) < 2 or types == {int, float}:
            with suppress(OverflowError, pa.ArrowInvalid):  # a very long integer
                table[name] = pa.array(column)
                continue
        table[name] = pa.array([None if c is None else str(c) for c in column])
        if types != {int, str}:  # As text, 741 beside "2.989" shows the doubt.
            mixed[name] = pd.Series(column, index, object)
    return Source.of(Chunk(pa.table(table), index), options, mixed=pd.DataFrame(mixed))
