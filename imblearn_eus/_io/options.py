"""What a caller can say about a file, and the limits on a file's size.

Nothing here imports pandas, so that the command's help is quick.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 100_000_000
MAX_LINE_LENGTH = 20_000_000
# These two concern a table that is held in memory, and not one that is streamed.
MAX_CELLS = 1_000_000_000
MAX_BYTES = 10_000_000_000
# ARFF and Excel take a Python object for every cell.
MAX_BYTES_OF_SLOW_FORMATS = 500_000_000

PARQUET_SUFFIXES = ".parquet", ".pq", ".parq"


@dataclass(frozen=True)
class ReadOptions:
    """How a file is written, and which of its columns and rows are wanted."""

    target: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    header: bool | None = None
    sheet: str | None = None
    usual_sheet: str | None = None  # like `sheet`, but the file may lack it
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    date_format: str | None = None
    encoding: str = "utf-8-sig"
    missing: Sequence[str] = ()
    skip_rows: int = 0
    drop_lines: Sequence[int] = ()
    drop_unlabelled: bool = False

    def __post_init__(self) -> None:
        for name in ("separator", "decimal", "thousands"):
            mark = getattr(self, name)
            if mark is None:
                continue
            if not isinstance(mark, str) or len(mark) != 1:
                raise ValueError(f"`{name}` must be one character; got {mark!r}.")
            if mark.isalnum() or mark in '"\r\n\0':
                raise ValueError(f"`{name}` cannot be {mark!r}.")
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"`decimal` and `thousands` are both {self.decimal!r}.")


def check_columns(n_columns: int, *, sparse: bool = False) -> None:
    """Refuse a table that is too wide."""
    if n_columns > (most := MAX_SPARSE_COLUMNS if sparse else MAX_COLUMNS):
        raise ValueError(
            f"The table has {n_columns:,} columns, and the limit is {most:,}. Check "
            "that each row is on a line of its own, or leave some columns out."
        )


def check_cells(n_cells: int) -> None:
    """Refuse a table that is too large to hold."""
    if n_cells > MAX_CELLS:
        raise ValueError(
            f"The table has more than {MAX_CELLS:,} cells, which is the limit for "
            "reading it whole. Use a sample of its rows."
        )


def check_bytes(path: Path, *, slow: bool = False) -> None:
    """Refuse a file that is too large to read whole."""
    most = MAX_BYTES_OF_SLOW_FORMATS if slow else MAX_BYTES
    if (size := path.stat().st_size) > most:
        raise ValueError(
            f"The file has {size / 1e6:,.0f} MB, and the limit for reading this format "
            f"whole is {most / 1e6:,.0f} MB. Use a sample of its rows."
        )


def check_line(length: int, line: int) -> None:
    """Refuse a line that is too long."""
    if length >= MAX_LINE_LENGTH:
        raise ValueError(
            f"Line {line} is longer than the limit of {MAX_LINE_LENGTH:,} characters, "
            "or opens a quote that is never closed."
        )
