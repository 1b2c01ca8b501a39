"""Reading a folder of files as one table, and a large table as a sample."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from imblearn_eus._base.aliases import Array
from imblearn_eus._data.sample import Draw
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.header import listing
from imblearn_eus._io.labels import match_label
from imblearn_eus._io.options import PARQUET_SUFFIXES, ReadOptions
from imblearn_eus._io.sampling import Census, Reservoir, fill, look_ahead
from imblearn_eus._io.source import Chunk, Faults, Source
from imblearn_eus._io.text import COMPRESSED

_TEXT_SUFFIXES = ".csv", ".tsv"
_LINES_A_FILE = 10**12  # In a folder, a row's place also holds its file's number.
_PLACE = re.compile(r"(line|row) (\d+)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_HEAD_BYTES = 2**20

Watch = Callable[[Iterator[Chunk]], Iterator[Chunk]]


def open_tables(path: Path, options: ReadOptions) -> AbstractContextManager[Source]:
    """Open a file of any size, or a folder of such files."""
    return (_open_folder if path.expanduser().is_dir() else open_table)(path, options)


def list_files(path: Path) -> list[Path]:
    """Return a file; or the tables in and below a folder, part-2 before part-10."""
    if not (path := path.expanduser()).is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*")
        if _suffix(file) in (*PARQUET_SUFFIXES, *_TEXT_SUFFIXES) and file.is_file()
        if not any(part[0] in "._" for part in file.relative_to(path).parts)
        if file.stat().st_size  # Some writers leave a blank file for an empty part.
    ]
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f)))


def guess_rows(path: Path) -> int | None:
    """Return about how many rows a file or a folder has, if that is quick to tell."""
    total = 0
    for file in list_files(path):
        if file.suffix.lower() in PARQUET_SUFFIXES:
            try:
                total += pq.read_metadata(file).num_rows
            except (pa.ArrowException, OSError):  # The reader will say what is wrong.
                return None
        elif file.suffix.lower() in _TEXT_SUFFIXES and file.is_file():
            with file.open("rb") as content:
                head = content.read(_HEAD_BYTES)
            total += head.count(b"\n") * file.stat().st_size // max(len(head), 1)
        else:
            return None
    return total


@dataclass
class Sampler:
    """Makes a source give a sample in place of its rows, if they are many."""

    path: Path
    seed: int
    pos_label: str | None
    watch: Watch  # shows the progress of a pass
    _draw: Draw | None = None
    _places: pd.Index | None = None

    def attach(self, source: Source) -> None:
        """Take over the reading of a source, unless it is in memory already."""
        if source.matrix is None and source.mixed is None:
            source.read = partial(self._read, source, source.read)

    def draw_of(self, places: pd.Index) -> Draw | None:
        """Return how some of the rows that were read were drawn; None if all were."""
        if self._draw is None or self._places is None:
            return None
        return self._draw.take(self._places.get_indexer(places))

    def _read(
        self, source: Source, read: Any, names: Sequence[str], numeric: Collection[str]
    ) -> Iterator[Chunk]:
        chunks = self.watch(read(names, numeric))
        if self._places is not None:  # Some columns are read again, as text.
            return (c.where(self._places.get_indexer(c.index) >= 0) for c in chunks)
        if (label := source.options.target) not in names:
            return chunks
        is_large, chunks = look_ahead(chunks)
        if not is_large:
            return chunks
        sought = None if self.pos_label is None else self._is_sought
        fill(reservoir := Reservoir(str(label), self.seed, sought), chunks)
        sample, weights, strata = reservoir.finish()
        self._places = sample[0].index.append([chunk.index for chunk in sample[1:]])
        count = partial(self._count_subjects, source.options, reservoir.labels.kinds)
        self._draw = Draw(weights, strata, count)
        return iter(sample)

    def _is_sought(self, label: Any) -> bool:
        spellings = [label, *[bool(label)] * (label in (0, 1))]  # as a tally has True
        return match_label(spellings, self.pos_label) is not None

    def _count_subjects(
        self, options: ReadOptions, labels: Any, name: Hashable
    ) -> tuple[Any, Array, Array]:
        census = Census(str(name), str(options.target), labels)
        with open_tables(self.path, options) as source, source.faults.ignoring():
            fill(census, self.watch(source.read([census.subject, census.label], ())))
        return census.finish()


class _FolderFaults(Faults):
    """The faults of a folder, which name their files."""

    def __init__(self, unit: str, names: list[str]) -> None:
        super().__init__(unit, ())
        self._names = names

    def take_over(self, faults: Faults, number: int) -> None:
        """Take the faults of one file from it."""

        def shift(found: re.Match[str]) -> str:
            return f"{found[1]} {int(found[2]) + number * _LINES_A_FILE}"

        self += _with_places(faults, shift)
        faults.clear()

    def report(self) -> None:
        """Raise or warn, with each place as a file and a line in it."""

        def spell(found: re.Match[str]) -> str:
            number, line = divmod(int(found[2]), _LINES_A_FILE)
            return f"{self._names[number]} {found[1]} {line}"

        self[:] = _with_places(self, spell)
        super().report()


def _with_places(faults: Faults, rewrite: Callable[[re.Match[str]], str]) -> list[Any]:
    return [
        replace(
            fault,
            labels=(),  # `drop_lines` cannot name them.
            examples=tuple(
                _PLACE.sub(rewrite, text, 1) if _PLACE.match(text) else text
                for text in fault.examples
            ),
        )
        for fault in faults
    ]


@contextmanager
def _open_folder(path: Path, options: ReadOptions) -> Iterator[Source]:
    files = list_files(path)
    if not files:
        raise ValueError(f"{path}: The folder holds no CSV or Parquet file.")
    if len({_suffix(file) in PARQUET_SUFFIXES for file in files}) > 1:
        raise ValueError(f"{path}: The folder holds both CSV and Parquet files.")
    if options.drop_lines:
        raise ValueError(f"{path}: `drop_lines` needs a file, and this is a folder.")
    places = [file.relative_to(path.expanduser()) for file in files]

    @contextmanager
    def open_file(number: int) -> Iterator[tuple[Source, dict[str, Any]]]:
        keys = _partition_keys(places[number])
        own = replace(options, target=None) if options.target in keys else options
        with open_table(files[number], own) as file:
            yield file, {name: v for name, v in keys.items() if name not in file.names}

    def read(names: Sequence[str], numeric: Collection[str]) -> Iterator[Chunk]:
        types: dict[str, Any] = {}
        for number in range(len(files)):
            with open_file(number) as (file, keys):
                if odd := {*columns} ^ {*file.names, *keys}:
                    raise ValueError(
                        f"Only one of this file and {places[0]} has the columns "
                        f"{listing(sorted(odd))}. The files must have the same."
                    )
                stored = [name for name in names if name not in keys] or file.names[:1]
                for cells, index in file.read(stored, numeric):
                    for name, value in keys.items():
                        repeated = pa.repeat(pa.scalar(value, pa.string()), len(index))
                        cells = cells.append_column(name, repeated)
                    cells = cells.select(names)
                    cells = cells if file.is_text else _as_before(cells, types)
                    yield Chunk(cells, index + number * _LINES_A_FILE)
                faults.take_over(file.faults, number)

    with open_file(0) as (first, keys):
        columns = [*first.names, *keys]
        first.faults.clear()  # They are met again.
    faults = _FolderFaults("line" if first.is_text else "row", list(map(str, places)))
    known = replace(first.options, target=options.target)
    try:
        yield Source(columns, read, faults, known, first.is_text)
        faults.report()
    except ValueError as error:
        if str(error).startswith(str(path.expanduser())):  # It names its file.
            raise
        raise ValueError(f"{path}: {error}") from error


def _suffix(file: Path) -> str:
    plain = file.with_suffix("") if file.suffix.lower() in COMPRESSED else file
    return plain.suffix.lower()


def _partition_keys(place: Path) -> dict[str, str | None]:
    """Return the columns that folders named as in year=2024 stand for."""
    pairs = (part.split("=", 1) for part in place.parent.parts if "=" in part)
    return {unquote(k): None if v == _NO_VALUE else unquote(v) for k, v in pairs}


def _as_before(cells: pa.Table, types: dict[str, Any]) -> pa.Table:
    """Give columns the types of earlier files. Numbers may be of several types."""
    for place, (name, column) in enumerate(zip(cells.column_names, cells, strict=True)):
        if pa.types.is_null(column.type):
            continue
        both = types.setdefault(name, column.type), column.type
        are_numbers = [pa.types.is_integer(t) or pa.types.is_floating(t) for t in both]
        if both[0] == both[1] or all(are_numbers):
            continue
        try:
            cells = cells.set_column(place, name, column.cast(both[0]))
        except pa.ArrowException as error:
            raise ValueError(
                f"Column {name!r} has the type {both[1]}, and {both[0]} in an earlier "
                f"file: {error}"
            ) from error
    return cells
