"""The largest files that are read, so that a larger one is refused at once."""

from pathlib import Path

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 100_000_000
MAX_LINE_LENGTH = 20_000_000
# These two concern a table that is held in memory, and not one that is streamed.
MAX_CELLS = 1_000_000_000
MAX_BYTES = 10_000_000_000
# The libraries for ARFF and Excel make a Python object of every cell.
MAX_BYTES_OF_SLOW_FORMATS = 500_000_000


def check_columns(n_columns: int, most: int = MAX_COLUMNS) -> None:
    """Refuse a table that is too wide."""
    if n_columns > most:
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


def check_bytes(path: Path, most: int) -> None:
    """Refuse a file that is too large to read whole."""
    if (size := path.stat().st_size) > most:
        raise ValueError(
            f"The file has {size / 1e6:,.0f} MB, and the limit for reading this format "
            f"whole is {most / 1e6:,.0f} MB. Use a sample of its rows."
        )
