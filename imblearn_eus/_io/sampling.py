"""Drawing a weighted sample, in one pass, from a table that comes in parts.

This is Poisson sampling with permanent random numbers. A row's number follows from the
seed and its place alone, and the row is kept if that is below its chance. The chance is
high in a small class, and where a cell is of a rare kind. Chances only fall as more
rows are counted, so a row that is let go is never wanted again, and the sample is the
same however the table is cut up. A row weighs one over its chance (Horvitz-Thompson).
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.sample import class_cap, most_rows
from imblearn_eus._io.source import Chunk

WHOLE_CELLS = 10_000_000  # A table of no more is fitted as it is.
MOST_SUBJECTS = 2_000_000

_SURPLUS = 1.1  # Counts vary by chance, and the fit cuts them to its own budget.
_WITNESSES = 16  # the rows to keep of each kind of cell
_MOST_LABELS = 10_000
_MOST_NUMBERS = 100  # distinct values of a column, for each to be a kind
_MOST_TEXTS = range(100, 5000)  # the same for text; wide tables have the fewest
_TEXTS_IN_ALL = 50_000
_DIGITS_AS_ONES = bytes.maketrans(b"023456789", b"1" * 9)


def is_large(n_rows: int, n_columns: int) -> bool:
    """Tell whether a table is to be sampled as it is read."""
    return n_rows * n_columns > WHOLE_CELLS and n_rows > _budget(n_columns)


def look_ahead(chunks: Iterable[Chunk]) -> tuple[bool, Iterator[Chunk]]:
    """Tell whether some chunks make a large table, and return them all."""
    rest, n_rows = iter(chunks), 0
    head: list[Chunk] = []
    for chunk in rest:
        head.append(chunk)
        n_rows += len(chunk.index)
        if found := is_large(n_rows, chunk.cells.num_columns):
            break
    # Popping lets go of each chunk once it has been used.
    return n_rows > 0 and found, chain((head.pop(0) for _ in range(len(head))), rest)


class _Rows(NamedTuple):
    chunk: Chunk
    numbers: Floats  # the random number of each row


@dataclass
class Reservoir:
    """The counts of a table so far, and the rows that may end up in its sample."""

    label: str
    seed: int
    is_sought: Callable[[Any], bool] | None = None  # a label to set against the rest
    # With the whole table's counts from the start, few rows are held in vain.
    known_labels: "Tally | None" = None
    _tallies: dict[tuple[str, bool], "Tally"] = field(default_factory=dict)
    _held: list[_Rows] = field(default_factory=list)
    _n_left: int = 0  # the rows that were held after the last pruning

    def __post_init__(self) -> None:
        self.labels = self.known_labels or Tally(_MOST_LABELS)

    def add(self, chunk: Chunk, start: int) -> None:
        """Take the next rows, which have ``start`` rows before them."""
        if len(chunk.index):
            numbers = _random_numbers(start, len(chunk.index), self.seed)
            self._hold([self._thin(_Rows(chunk, numbers), are_new=True)])

    def merge(self, other: "Reservoir") -> None:
        """Take what another has made of the next rows."""
        if self.known_labels is None:
            self.labels.merge(other.labels)
        for key, tally in other._tallies.items():
            self._tallies.setdefault(key, Tally(tally.most)).merge(tally)
        self._hold(other._held)

    def finish(self) -> tuple[list[Chunk], Floats, Array]:
        """Return the sample, its weights, and each row's place among ``labels``."""
        self._prune()
        chunks = [rows.chunk for rows in self._held]
        found = [self._chances(chunk.cells, are_new=False) for chunk in chunks]
        chances, strata = map(np.concatenate, zip(*found, strict=True))
        # With this, the weights of each label add up to its count exactly.
        factors = self.labels.counts[strata] / np.bincount(strata, 1 / chances)[strata]
        return chunks, factors / chances, strata

    def _hold(self, parts: list[_Rows]) -> None:
        self._held += [rows for rows in parts if len(rows.numbers)]
        if self._held:
            usual = max(self._n_left, _budget(self._held[0].chunk.cells.num_columns))
            if sum(len(rows.numbers) for rows in self._held) > 2 * usual:
                self._prune()

    def _prune(self) -> None:
        # The types of a text file's columns may change from chunk to chunk.
        runs = groupby(self._held, lambda rows: rows.chunk.cells.schema)
        thinned = (self._thin(_join(list(run)), are_new=False) for _, run in runs)
        self._held = [rows for rows in thinned if len(rows.numbers)]
        self._n_left = sum(len(rows.numbers) for rows in self._held)

    def _thin(self, rows: _Rows, *, are_new: bool) -> _Rows:
        is_kept = rows.numbers < self._chances(rows.chunk.cells, are_new=are_new)[0]
        return _Rows(rows.chunk.where(is_kept), rows.numbers[is_kept])

    def _chances(self, cells: pa.Table, *, are_new: bool) -> tuple[Floats, Array]:
        """Return each row's chance and its label's place. New rows are counted."""
        is_counted = self.known_labels is not None or not are_new
        places, codes = self.labels.find(_comparable(cells[self.label]), not is_counted)
        self._check_labels()
        strata, rates = places[codes], self._rates(cells.num_columns)
        chances, lowest = rates[strata], rates.min()
        n_texts = _TEXTS_IN_ALL // cells.num_columns
        n_texts = min(max(n_texts, _MOST_TEXTS.start), _MOST_TEXTS.stop)
        for name, column in zip(cells.column_names, cells.columns, strict=True):
            if name == self.label:
                continue
            is_text = (column := _comparable(column)).type == pa.large_string()
            new = Tally(n_texts if is_text else _MOST_NUMBERS)
            tally = self._tallies.setdefault((name, is_text), new)
            places, codes = tally.find(column, are_new)
            if (own := _WITNESSES / tally.counts[places]).max() > lowest:
                np.maximum(chances, own.clip(max=1)[codes], out=chances)
        return chances, strata

    def _rates(self, n_columns: int) -> Floats:
        """Return the share to keep of each label's rows."""
        counts, budget = self.labels.counts, _budget(n_columns)
        if self.is_sought is not None:
            sides = np.array(list(map(self.is_sought, self.labels.kinds.to_pylist())))
            counts = np.where(sides, counts[sides].sum(), counts[~sides].sum())
            cap = class_cap(np.bincount(sides, self.labels.counts), budget)
        else:
            cap = class_cap(counts, budget)
        return np.minimum(max(cap, _WITNESSES) / counts, 1)

    def _check_labels(self) -> None:
        if self.labels.coarseness:
            raise ValueError(
                f"Column {self.label!r} has more than {_MOST_LABELS:,} labels, so it "
                "looks like an identifier or a measurement. Name a column of classes."
            )


@dataclass
class Tally:
    """How many cells of each kind a column has had.

    At first each value is a kind. Once those are too many, each shape is: "12.50" and
    "47.99" are alike, and unlike "12,50". If shapes are too many, all cells are alike.
    """

    most: int
    coarseness: int = 0
    kinds: Any = None
    counts: Array = field(default_factory=lambda: np.zeros(0))

    def find(self, column: Any, are_new: bool) -> tuple[Array, Array]:
        """Return some places in ``kinds``, and which of those each cell has."""
        kinds, codes = _sort_cells(column, self.coarseness)
        if not are_new:
            return pc.index_in(kinds, self.kinds).to_numpy(), codes
        counts = np.bincount(codes) if len(kinds) > 1 else np.array([len(codes)])
        return self._add(kinds, counts), codes

    def merge(self, other: "Tally") -> None:
        """Add another's counts."""
        if other.kinds is not None:
            self.coarseness = max(self.coarseness, other.coarseness)
            self._add(other.kinds, other.counts)

    def _add(self, kinds: Any, counts: Array) -> Array:
        """Count some kinds, and return their places. Known kinds keep their own."""
        both = kinds if self.kinds is None else pa.concat_arrays([self.kinds, kinds])
        self.kinds, places = _sort_cells(both, self.coarseness)
        while len(self.kinds) > self.most:
            self.coarseness += 1
            self.kinds, places = _sort_cells(both, self.coarseness)
        self.counts = np.bincount(places, np.append(self.counts, counts))
        return places[len(both) - len(kinds) :]


@dataclass
class Census:
    """How many rows of each label each subject has.

    Of too many subjects, a share is counted, which a hash of their keys picks.
    """

    subject: str
    label: str
    labels: Any  # the distinct ones, as a reservoir has them
    _parts: list[pa.Table] = field(default_factory=list)
    _halvings: int = 0

    def add(self, chunk: Chunk, start: int) -> None:
        """Count the next rows."""
        keys = chunk.cells[self.subject]
        if pa.types.is_dictionary(keys.type):
            keys = keys.cast(keys.type.value_type)
        strata = pc.index_in(_comparable(chunk.cells[self.label]), self.labels)
        ones = np.ones(len(keys), dtype=np.int64)
        self._hold([pa.table([keys, strata, ones], ["key", "stratum", "rows"])])

    def merge(self, other: "Census") -> None:
        """Add another's counts."""
        self._halvings = max(self._halvings, other._halvings)
        self._hold(other._parts)

    def finish(self) -> tuple[pd.Series, Array, Array]:
        """Return keys, places among the labels, and the rows of each such pair."""
        self._sum_up()
        keys, strata, rows = self._parts[0].columns
        return keys.to_pandas(), strata.to_numpy(), rows.to_numpy()

    def _hold(self, parts: list[pa.Table]) -> None:
        self._parts += [self._pick(part.drop_null()) for part in parts]
        if sum(map(len, self._parts)) > 1.5 * MOST_SUBJECTS:
            self._sum_up()

    def _sum_up(self) -> None:
        table = pa.concat_tables(self._parts, promote_options="permissive")
        groups = table.group_by(["key", "stratum"], use_threads=False)
        sums = groups.aggregate([("rows", "sum")])
        table = pa.table(
            [sums["key"], sums["stratum"], sums["rows_sum"]], table.schema.names
        )
        table = self._pick(table)
        while len(table) > MOST_SUBJECTS:
            self._halvings += 1
            table = self._pick(table)
        self._parts = [table]

    def _pick(self, table: pa.Table) -> pa.Table:
        if not self._halvings:
            return table
        picked = [
            part.filter(_hash_keys(part["key"]) % 2**self._halvings == 0)
            for part in table.to_batches(2**16)
        ]
        return pa.Table.from_batches(picked, table.schema)


def count_labels(column: Any) -> Tally:
    """Return how many cells of an Arrow column have each label."""
    tally = Tally(_MOST_LABELS)
    if len(column):
        tally.find(_comparable(pa.table([column], ["label"])[0]), are_new=True)
    return tally


def fill(summary: Reservoir | Census, chunks: Iterable[Chunk]) -> None:
    """Give a summary all the chunks of a table."""
    start = 0
    for chunk in chunks:
        summary.add(chunk, start)
        start += len(chunk.index)


def _budget(n_columns: int) -> int:
    return int(_SURPLUS * most_rows(n_columns))


def _random_numbers(start: int, count: int, seed: int) -> Floats:
    """Return a stretch of the seed's endless sequence."""
    return np.random.Generator(np.random.PCG64(seed).advance(start)).random(count)


def _hash_keys(keys: Any) -> Array:
    values = keys.to_numpy(zero_copy_only=False)
    values = values.astype(float) if values.dtype.kind in "iu" else values
    return np.asarray(pd.util.hash_array(values, categorize=False))


def _join(parts: list[_Rows]) -> _Rows:
    tables, (first, *later) = zip(*(rows.chunk for rows in parts), strict=True)
    chunk = Chunk(pa.concat_tables(tables).combine_chunks(), first.append(later))
    return _Rows(chunk, np.concatenate([rows.numbers for rows in parts]))


def _comparable(column: Any) -> Any:
    """Return a column as one array of text, or of floats with NaN for a gap."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if str(column.type).removeprefix("large_").startswith(("string", "binary")):
        return column.cast(pa.large_binary()).view(pa.large_string())
    try:
        numbers = column.cast(pa.float64(), safe=False)
    except pa.ArrowNotImplementedError:  # Of dates and the like, only gaps stand out.
        numbers = pc.if_else(column.is_null(), np.nan, 0.0)
    return numbers.fill_null(np.nan) if numbers.null_count else numbers


def _sort_cells(column: Any, coarseness: int) -> tuple[Any, Array]:
    """Return the kinds of some cells by first appearance, and each cell's place."""
    is_text, zeros = column.type == pa.large_string(), np.broadcast_to(0, len(column))
    if coarseness > 1:
        return pa.nulls(1, column.type), zeros
    if coarseness and is_text:
        gaps, ends, text = column.buffers()
        shapes = pa.py_buffer(bytes(text or b"").translate(_DIGITS_AS_ONES))
        buffers = [gaps, ends, shapes]
        column = pa.Array.from_buffers(
            column.type, len(column), buffers, offset=column.offset
        )
    elif coarseness:
        if (is_finite := np.isfinite(values := column.to_numpy())).all():
            return pa.array([0.0]), zeros
        column = pa.array(
            np.where(is_finite, 0, np.where(np.isinf(values), values, np.nan))
        )
    encoded = column.dictionary_encode(null_encoding="encode")
    return encoded.dictionary, encoded.indices.to_numpy()
