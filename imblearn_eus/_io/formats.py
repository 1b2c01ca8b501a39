"""Telling a file's format, and reading those that a library reads in one call."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from imblearn_eus._base.atomic_writes import FilePath
from imblearn_eus._io import options as limits
from imblearn_eus._io.arff import is_arff, open_arff
from imblearn_eus._io.delimited import open_delimited
from imblearn_eus._io.excel import open_excel
from imblearn_eus._io.header import make_names
from imblearn_eus._io.options import (
    PARQUET_SUFFIXES,
    ReadOptions,
    check_bytes,
    check_cells,
    check_columns,
)
from imblearn_eus._io.source import Chunk, Faults, Source
from imblearn_eus._io.text import open_text, read_head

_EXCEL_SUFFIXES = ".xlsx", ".xlsm"
_OTHER_SUFFIXES = ".xls", ".xlsb", ".ods", ".json", ".jsonl", ".feather", ".pkl"
_LIBSVM = re.compile(r"\s*[-+]?[\d.]+(,[\d,]+)?\s+(qid|\d+):[-+\d.e]+(\s|$)", re.I)


@contextmanager
def open_table(
    path: FilePath,
    options: ReadOptions,
    expected: Collection[str] = (),
    *,
    whole: bool = False,
) -> Iterator[Source]:
    """Yield the table in a file, and report its faults when the block ends.

    The target and other ``expected`` names help to find the header and the sheet. If
    the table is to be read ``whole``, the limits on its size apply. Any ValueError
    gets the file's name in front.
    """
    expected = [*expected, options.target] if options.target else expected
    try:
        with ExitStack() as stack:
            source = _open(_rereadable(Path(path), stack), options, expected, whole)
            yield source
            source.faults.report()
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
        check_bytes(path)
    if suffix in _EXCEL_SUFFIXES:
        return open_excel(path, options, expected)
    if suffix in PARQUET_SUFFIXES:
        return _open_parquet(path, options, whole)
    if suffix in _OTHER_SUFFIXES:
        raise ValueError(
            f"{suffix} files are not read. Save the table as CSV, Parquet or .xlsx."
        )
    # Suffixes such as .dat and .txt serve several formats, so the text decides.
    head = read_head(path, options.encoding, options.skip_rows)
    if is_arff(head):
        return open_arff(path, options)
    if _is_libsvm(head[options.skip_rows :]):
        return _open_libsvm(path, options)
    source = open_delimited(path, head, options, expected)
    if whole:
        _check_length(path, options, len(source.names))
    return source


def _check_length(path: Path, options: ReadOptions, n_columns: int) -> None:
    """Refuse too many cells before any is held, if the file's size allows so many."""
    if path.stat().st_size > limits.MAX_CELLS:
        with open_text(path, options.encoding) as file:
            n_lines = 0
            while block := file.read(2**24):
                n_lines += block.count("\n")
                check_cells((n_lines - 1) * n_columns)


def _open_parquet(path: Path, options: ReadOptions, whole: bool) -> Source:
    try:
        with pq.ParquetFile(path) as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"The file is not Parquet, or is damaged: {error}") from error
    given = [field for field in schema.names if not field.startswith("__index_level_")]
    check_columns(len(given))
    check_cells(whole * n_rows * len(given))
    for field, count in Counter(given).items():
        if count > 1:
            raise ValueError(f"More than one column is named {field!r}. Remove one.")
    fields = dict(zip(make_names(given, options.target), given, strict=True))
    empty = schema.empty_table()

    def read(names: Sequence[str], numeric: Collection[str]) -> Iterator[Chunk]:
        wanted, start = [fields[name] for name in names], 1
        try:
            with pq.ParquetFile(path, pre_buffer=False) as file:
                for batch in file.iter_batches(columns=wanted) if n_rows else [empty]:
                    # Without pandas' own notes, a saved index is a column like any.
                    cells = pa.table(batch.select(wanted).columns, list(names))
                    index = pd.RangeIndex(
                        start, start := start + len(batch), name="row"
                    )
                    yield Chunk(cells, index).where(~index.isin(options.drop_lines))
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"The Parquet file is damaged: {error}") from error

    return Source(list(fields), read, Faults("row", options.drop_lines), options)


def _is_libsvm(head: list[str]) -> bool:
    """Tell whether most lines with more than a label start as LIBSVM's do."""
    lines = [line for line in head if len(line.split("#")[0].split(maxsplit=1)) > 1]
    matches = [line for line in lines if _LIBSVM.match(line)]
    # Two columns under a header may be a number and a time of day.
    return len(matches) > 0.9 * len(lines) and (
        matches[0] == lines[0] or any(line.count(":") > 1 for line in matches)
    )


def _open_libsvm(path: Path, options: ReadOptions) -> Source:
    """Read the file. Column j of the matrix holds index j, whichever is the first."""
    from sklearn.datasets import load_svmlight_file  # slow to import

    check_bytes(path)
    lines, content, dropped = [], BytesIO(), set(options.drop_lines)
    with open_text(path, options.encoding) as file:
        for line, text in enumerate(file, 1):
            row = text.split("#")[0].strip()
            if row and line > options.skip_rows and line not in dropped:
                lines.append(line)
                content.write(f"{row}\n".encode())
    content.seek(0)
    faults = Faults("line", dropped)
    try:
        matrix, labels = load_svmlight_file(content, zero_based=True)
    except (ValueError, OverflowError):
        _find_bad_lines(content, lines, faults)
        faults.report()
        raise
    check_columns(matrix.shape[1], sparse=True)
    if max(matrix.nnz, len(lines)) <= np.iinfo(np.int32).max:  # as SVC requires
        matrix.indices = matrix.indices.astype(np.int32)
        matrix.indptr = matrix.indptr.astype(np.int32)
    chunk = Chunk(pa.table({"label": labels}), pd.Index(lines, name="line"))
    return Source.of(chunk, options, target="label", matrix=matrix)


def _find_bad_lines(content: BytesIO, lines: list[int], faults: Faults) -> None:
    """Note each line at which the loader stops, and let it go on from there."""
    from sklearn.datasets import load_svmlight_file

    rows = content.getvalue().splitlines(keepends=True)
    ends, bad = np.cumsum(list(map(len, rows))), {}
    content.seek(0)
    while content.tell() < ends[-1]:
        try:
            load_svmlight_file(content, zero_based=True)
        except (ValueError, OverflowError):
            row = int(np.searchsorted(ends, content.tell()))
            bad[lines[row]] = rows[row].decode().strip()
    advice = "Each needs a label, then pairs of index:value with rising indices."
    faults.add("Lines are not valid LIBSVM", advice, bad, bad.values())
