"""Writing a table in chunks, as CSV that is safe in a spreadsheet or as Parquet."""

import re
import sys
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import IO

import pandas as pd
from pandas.api.types import infer_dtype

from imblearn_eus._base.atomic_writes import replacing
from imblearn_eus._base.checks import require
from imblearn_eus._io.formats import PARQUET_SUFFIXES

SUFFIXES = ".csv", *PARQUET_SUFFIXES

# A spreadsheet runs what starts like this, unless it is just a number with a sign.
_FORMULA = re.compile(r"(?![-+]?[\d.,]+(?:[eE][-+]?\d+)?\Z)(?:[\t\r]|\s*[-=+@])")
_NOT_PLAIN = re.compile(r'^\W|[",\r\n]')


def to_csv(frame: pd.DataFrame, *, header: bool = True) -> str:
    """Return CSV, without the index, in which a spreadsheet finds no formula."""
    safe = frame.rename(columns=_as_text)
    for place, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, place]
        if dtype.kind == "O" and any(
            _as_text(c) is not c for c in set(column.tolist())
        ):
            safe.isetitem(place, column.astype(object).map(_as_text))
    return str(safe.to_csv(index=False, header=header, lineterminator="\n"))


def write_chunks(chunks: Iterable[pd.DataFrame], path: Path | None) -> None:
    """Write the file whole or not at all. Without a path, write CSV to stdout."""
    if path is None:
        _write_csv(chunks, sys.stdout)
        return
    with replacing(path) as draft:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            _write_parquet(chunks, draft)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                _write_csv(chunks, file)


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or not (_FORMULA.match(cell) or "\r" in cell):
        return cell
    # The csv module does not quote a lone carriage return, which ends a row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(cell) else text


def _write_csv(chunks: Iterable[pd.DataFrame], file: IO[str]) -> None:
    for number, chunk in enumerate(chunks):
        if not number:
            file.write(to_csv(chunk.iloc[:0]))
        file.write(_plain_lines(chunk) or to_csv(chunk, header=False))
    file.flush()


def _plain_lines(chunk: pd.DataFrame) -> str | None:
    """Return the rows as Arrow writes them, which is much quicker, if all are plain."""
    require("files", "pyarrow")
    import pyarrow as pa
    import pyarrow.csv

    for _, column in chunk.items():
        if column.dtype not in (float, int) and (
            infer_dtype(column) != "string"
            or any(map(_NOT_PLAIN.search, column.dropna().unique()))
        ):
            return None
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    table = pa.Table.from_pandas(chunk, preserve_index=False, nthreads=1)
    pyarrow.csv.write_csv(table, lines := BytesIO(), options)
    return lines.getvalue().decode()


def _write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    require("files", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks)
    first = next(tables)
    # A column of text has no type yet if it is empty in the first chunk.
    fields = (
        f.with_type(pa.string()) if f.type == pa.null() else f for f in first.schema
    )
    with pq.ParquetWriter(path, schema := pa.schema(fields)) as writer:
        writer.write_table(first.cast(schema))
        for table in tables:
            writer.write_table(table.cast(schema))
