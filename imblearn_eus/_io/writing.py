"""Writing a table in chunks, as Parquet, or as CSV or Excel that holds no formula."""

import csv
import datetime as dt
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from decimal import Decimal
from io import StringIO
from itertools import chain, islice
from math import isfinite, isnan
from pathlib import Path
from typing import Any

import pandas as pd

from imblearn_eus._base.atomic_writes import replacing
from imblearn_eus._base.checks import require
from imblearn_eus._io.options import PARQUET_SUFFIXES

TABLE_SUFFIXES = ".csv", ".xlsx", *PARQUET_SUFFIXES

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 2**20, 2**14, 2**15 - 1  # Excel's limits
_SHEET_INTEGERS = 10**15
# XML has no such characters, and Excel reads _x0001_ as one of them.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A spreadsheet runs what starts like this, unless it is just a number with a sign.
_FORMULA = re.compile(r"(?![-+]?[\d.,]+(?:[eE][-+]?\d+)?\Z)(?:[\t\r]|\s*[-=+@])")


def to_csv(frame: pd.DataFrame) -> str:
    """Return CSV, without the index, in which a spreadsheet finds no formula."""
    cells = frame.astype(object).where(frame.notna(), None)
    return _lines([name, *column] for name, column in cells.items())


def write_tables(
    tables: Iterator[Any], path: Path | None, digits: Mapping[str, int]
) -> None:
    """Write Arrow tables as one file, whole or not at all; or as CSV to stdout.

    Outside Parquet, the columns in ``digits`` keep so many significant digits.
    """
    first, is_sheet = next(tables), bool(path and path.suffix.lower() == ".xlsx")
    tables = chain([first], tables)
    parts = chain(
        [[[name] for name in first.column_names]],
        (_to_lists(table, digits, is_sheet) for table in tables),
    )
    if path is None:
        sys.stdout.writelines(map(_lines, parts))
        sys.stdout.flush()
        return
    with replacing(path) as draft:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            import pyarrow.parquet as pq

            with pq.ParquetWriter(draft, first.schema) as writer:
                for table in tables:
                    writer.write_table(table)
        elif is_sheet:
            rows = (row for part in parts for row in zip(*part, strict=True))
            _write_sheet(rows, draft)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(map(_lines, parts))


def _write_sheet(rows: Iterator[Sequence[object]], path: Path) -> None:
    require("files", "openpyxl")
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def to_cell(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, value := _for_sheet(value))
        if isinstance(value, str):
            cell.data_type = "s"  # and neither a formula nor an error such as #N/A
        return cell

    book, head = Workbook(write_only=True), list(islice(rows, 100))
    sheet = book.create_sheet("Predictions")
    sheet.freeze_panes = "A2"
    for place, cells in enumerate(zip(*head, strict=True), 1):
        width = min(max(len(str(cell)) for cell in cells), 40) + 2
        sheet.column_dimensions[get_column_letter(place)].width = width
    with closing(sheet):
        for number, row in enumerate(chain(head, rows), 1):
            if number > _SHEET_ROWS or len(row) > _SHEET_COLUMNS:
                raise ValueError(
                    f"A sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns "
                    "at most. Write .csv or .parquet, or use --top or --keep."
                )
            line = list(map(to_cell, row))
            for cell in line if number == 1 else ():
                cell.font = Font(bold=True)
            sheet.append(line)
    book.save(path)


def _for_sheet(value: object) -> object:
    """Return a value that a cell holds exactly, which is text if nothing else does."""
    if isinstance(value, float) and not isfinite(value):
        return None if isnan(value) else str(value)
    if isinstance(value, int | Decimal) and abs(float(value)) >= _SHEET_INTEGERS:
        return str(value)
    if isinstance(value, dt.date | dt.time | dt.timedelta):
        is_odd = getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900
        return str(value) if is_odd else value
    if value is None or isinstance(value, int | float | Decimal):
        return value
    if len(text := str(value)) > _CELL_LENGTH:
        raise ValueError(
            f"A sheet's cell holds {_CELL_LENGTH:,} characters at most, and the one "
            f"that starts {text[:20]!r} has more. Write .csv or .parquet."
        )
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _to_lists(
    table: Any, digits: Mapping[str, int], is_sheet: bool
) -> list[list[object]]:
    return [
        _to_list(column, is_sheet)
        if name not in digits
        else [_round(number, digits[name]) for number in column.to_pylist()]
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]


def _round(number: float | None, digits: int) -> float | None:
    """Keep so many significant digits, and all of those before the point."""
    if number is None or not isfinite(number):
        return None
    return round(number) if abs(number) >= 10**digits else float(f"{number:.{digits}g}")


def _lines(columns: Iterable[Sequence[object]]) -> str:
    rows = zip(*(map(_as_text, column) for column in columns), strict=True)
    csv.writer(text := StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or not (_FORMULA.match(cell) or "\r" in cell):
        return cell
    # The csv module does not quote a lone carriage return, which ends a row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(cell) else text


def _to_list(column: Any, is_sheet: bool) -> list[object]:
    """Return a column's cells as they should print."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type
    with suppress(pa.ArrowException):
        if pa.types.is_floating(kind):
            column = pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
            column = column.cast(pa.float64()) if is_sheet else column
        elif "binary" in str(kind):
            column = column.cast(pa.string())
        elif pa.types.is_timestamp(kind) and kind.tz is None:
            days = column.cast(pa.date32())
            column = days if days.cast(kind).equals(column) else column
    return list(column.to_pylist())
