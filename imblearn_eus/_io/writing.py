"""Writing a table in chunks, as CSV that is safe in a spreadsheet or as Parquet."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from imblearn_eus._base.atomic_writes import replacing
from imblearn_eus._io.options import PARQUET_SUFFIXES

# A spreadsheet runs what starts like this, unless it is just a number with a sign.
_FORMULA = re.compile(r"(?![-+]?[\d.,]+(?:[eE][-+]?\d+)?\Z)(?:[\t\r]|\s*[-=+@])")


def to_csv(frame: pd.DataFrame) -> str:
    """Return CSV, without the index, in which a spreadsheet finds no formula."""
    cells = frame.astype(object).where(frame.notna(), None)
    return _lines([name, *column] for name, column in cells.items())


def write_tables(tables: Iterator[Any], path: Path | None) -> None:
    """Write Arrow tables as one file, whole or not at all; or as CSV to stdout."""
    import pyarrow.parquet as pq

    first = next(tables)
    tables = chain([first], tables)
    heading = _lines([name] for name in first.column_names)
    text = chain([heading], (_lines(map(_to_list, table.columns)) for table in tables))
    if path is None:
        sys.stdout.writelines(text)
        sys.stdout.flush()
        return
    with replacing(path) as draft:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            with pq.ParquetWriter(draft, first.schema) as writer:
                for table in tables:
                    writer.write_table(table)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(text)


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


def _to_list(column: Any) -> list[object]:
    """Return a column's cells as they should print."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type
    with suppress(pa.ArrowException):
        if pa.types.is_floating(kind):
            column = pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
        elif "binary" in str(kind):
            column = column.cast(pa.string())
        elif pa.types.is_timestamp(kind) and kind.tz is None:
            days = column.cast(pa.date32())
            column = days if days.cast(kind).equals(column) else column
    return list(column.to_pylist())
