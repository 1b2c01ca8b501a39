"""Telling a file's format, and handing the file to that format's reader."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from imblearn_eus._base.atomic_writes import FilePath
from imblearn_eus._io import limits
from imblearn_eus._io.arff import is_arff, open_arff
from imblearn_eus._io.delimited import open_delimited
from imblearn_eus._io.excel import open_excel
from imblearn_eus._io.libsvm import is_libsvm, open_libsvm
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.parquet import open_parquet
from imblearn_eus._io.source import Source
from imblearn_eus._io.text import read_head

PARQUET_SUFFIXES = ".parquet", ".pq", ".parq"
_EXCEL_SUFFIXES = ".xlsx", ".xlsm"
_OTHER_SUFFIXES = ".xls", ".xlsb", ".ods", ".json", ".jsonl", ".feather", ".pkl"


@contextmanager
def open_table(
    path: FilePath,
    options: ReadOptions,
    expected: Collection[str] = (),
    *,
    whole: bool = False,
) -> Iterator[Source]:
    """Yield the table in a file, and put the file's name before any ValueError.

    The target and other ``expected`` names help to find the header and the sheet. If
    the table is to be read ``whole``, the limits on its size apply.
    """
    expected = [*expected, options.target] if options.target else expected
    try:
        with ExitStack() as stack:
            source = _open(_rereadable(Path(path), stack), options, expected, whole)
            if not source.n_rows:
                raise ValueError("The file has no rows below its header.")
            if whole:
                limits.check_cells(source.n_rows * len(source.names))
            yield source
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _rereadable(path: Path, stack: ExitStack) -> Path:
    """Return the file, or a copy of what comes through it if it is a pipe."""
    path = path.expanduser()
    if path.is_fifo():
        copy = Path(stack.enter_context(TemporaryDirectory())) / path.name
        with path.open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        return copy
    if not path.is_file():
        reason = "it is a folder" if path.is_dir() else "there is no such file"
        raise ValueError(f"Cannot read the file: {reason}.")
    return path


def _open(
    path: Path, options: ReadOptions, expected: Collection[str], whole: bool
) -> Source:
    suffix = path.suffix.lower()
    if whole:
        limits.check_bytes(path, limits.MAX_BYTES)
    if suffix in _EXCEL_SUFFIXES:
        return open_excel(path, options, expected)
    if suffix in PARQUET_SUFFIXES:
        return open_parquet(path, options)
    if suffix in _OTHER_SUFFIXES:
        raise ValueError(
            f"{suffix} files are not read. Save the table as CSV, Parquet or .xlsx."
        )
    # Suffixes such as .dat and .txt serve several formats, so the text decides.
    head = read_head(path, options.encoding, options.skip_rows)
    if is_arff(head):
        return open_arff(path, options)
    if is_libsvm(head[options.skip_rows :]):
        return open_libsvm(path, options)
    return open_delimited(path, head, options, expected, whole=whole)
