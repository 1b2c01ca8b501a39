"""Sampling a Dask DataFrame or a polars LazyFrame, as its own engine runs it."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from importlib import import_module
from itertools import accumulate, count
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from narwhals.dependencies import is_dask_dataframe

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._data.labels import missing_label
from imblearn_eus._data.sample import Draw
from imblearn_eus._io.header import listing
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.sampling import (
    Census,
    Reservoir,
    Tally,
    count_labels,
    fill,
    is_large,
)
from imblearn_eus._io.source import Chunk, Source
from imblearn_eus._io.table import to_frame
from imblearn_eus._tables.frames import name_level

Summary = TypeVar("Summary", Reservoir, Census)

_BATCH_CELLS = 2**21
_MERGED_AT_ONCE = 4
_WRONG_TYPE = re.compile("could not parse|Mismatched dtypes")  # in polars and in Dask


def read_lazy(X: Table, y: Any, seed: int) -> tuple[Table, Any, Draw | None]:
    """Return X and y in memory: whole, or else a sample and how it was drawn."""
    try:
        return _read(X, y, seed)
    except Exception as error:
        if not _WRONG_TYPE.search(str(error)):
            raise
        raise ValueError(
            "A cell does not have the type that the engine guessed for its column. "
            "Read X as text, with infer_schema=False in polars or dtype=str in Dask. "
            "Each odd cell is then reported with its row."
        ) from error


def _read(X: Table, y: Any, seed: int) -> tuple[Table, Any, Draw | None]:
    table = _DaskTable(X, y) if is_dask_dataframe(X) else _PolarsTable(X, y)
    if not is_large(table.n_rows, len(table.names)):
        return *table.collect(), None
    label = str(table.label)
    make = partial(Reservoir, label, seed, known_labels=table.labels)
    reservoir = table.summarise(make, table.names)
    chunks, weights, strata = reservoir.finish()
    tables, (first, *later) = zip(*chunks, strict=True)
    try:
        cells = pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise ValueError(f"The partitions of X differ in type: {error}") from error
    sample = Chunk(cells, first.append(later))
    X = to_frame(sample, Source.of(sample, ReadOptions())).set_axis(table.names, axis=1)
    X = X if table.level is None else X.set_index(table.level)
    y, kinds = X.pop(table.label).rename(table.label_name), reservoir.labels.kinds
    if y.hasnans:
        raise missing_label("y", y.isna().idxmax(), "missing")

    def count_subjects(name: Hashable) -> tuple[Any, Array, Array]:
        census = partial(Census, str(name), label, kinds)
        counts = table.summarise(census, [name, table.label]).finish()
        pa.default_memory_pool().release_unused()
        return counts

    pa.default_memory_pool().release_unused()  # The fit allocates elsewhere.
    return X, y, Draw(weights, strata, count_subjects)


class _PolarsTable:
    """A LazyFrame with its labels, whose rows the streaming engine hands over."""

    labels = None  # They are counted as the rows come.
    level = None  # It has no index.

    def __init__(self, X: Any, y: Any) -> None:
        pl = import_module("polars")
        names = X.collect_schema().names()
        self.n_rows = _count_rows(X)
        if isinstance(y, pl.Expr):
            X, y = X.drop(y.meta.root_names()), X.select(y)
            names = X.collect_schema().names()
        if isinstance(y, pl.LazyFrame):
            self.label_name = _only_column(y.collect_schema().names())
            self.label = _unused_name(names)
            if (n_labels := _count_rows(y)) != self.n_rows:
                raise ValueError(
                    "X and y have inconsistent numbers of samples: "
                    f"{self.n_rows} and {n_labels}."
                )
            y = y.rename({self.label_name: self.label})
            X, names = pl.concat([X, y], how="horizontal"), [*names, self.label]
        else:
            self.label = self.label_name = _check_name(y, names, "a LazyFrame")
        self.names, self._frame = names, X

    def collect(self) -> tuple[Table, Any]:
        """Return X and y."""
        frame = self._frame.collect()
        return frame.drop(self.label), frame[self.label].rename(self.label_name)

    def summarise(self, make: Callable[[], Summary], names: Sequence[Any]) -> Summary:
        """Return a summary of some columns."""
        fill(summary := make(), self._chunks(names))
        return summary

    def _chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        frame, size = self._frame.select(names), _BATCH_CELLS // len(names) + 1
        if hasattr(frame, "collect_batches"):
            batches = frame.collect_batches(chunk_size=size, engine="streaming")
        else:  # Before version 1.34, each slice is a query of its own.
            starts = range(0, self.n_rows, 8 * size)
            batches = (frame.slice(start, 8 * size).collect() for start in starts)
        start = 0
        for batch in batches:
            index = pd.RangeIndex(start, start := start + len(batch))
            yield Chunk(batch.to_arrow(), index)


class _DaskTable:
    """A DataFrame with its labels, each partition of which a worker summarises."""

    def __init__(self, X: Any, y: Any) -> None:
        self._dask, dd = import_module("dask"), import_module("dask.dataframe")
        names = list(X.columns)
        if isinstance(y, dd.DataFrame):
            y = y[_only_column(list(y.columns))]
        if isinstance(y, dd.Series):
            self.label, self.label_name = _unused_name(names), y.name
            names.append(self.label)
            # Dask would match the rows by an index that may repeat, and its optimiser
            # would give the two their own partitions and their own shuffles.
            parts, labels = (each.to_delayed(optimize_graph=False) for each in (X, y))
            if len(parts) != len(labels):
                raise _mismatch(f"X has {len(parts)} partitions, and y {len(labels)}")
            attach = self._dask.delayed(partial(_attach, name=self.label))
            self._parts = list(map(attach, parts, labels))
        else:
            self.label = self.label_name = _check_name(y, names, "a Dask Series")
            self._parts = X.to_delayed()
        tally = self._dask.delayed(partial(_count_labels, name=self.label))
        tallies, self.labels = (
            self._dask.compute(*map(tally, self._parts)),
            count_labels([]),
        )
        for each in tallies:
            self.labels.merge(each)
        sizes = (int(each.counts.sum()) for each in tallies)
        *self._starts, self.n_rows = accumulate(sizes, initial=0)
        self.level = name_level(X.index, names)  # It may be the time or the subject.
        self.names = names if self.level is None else [*names, self.level]

    def collect(self) -> tuple[Table, Any]:
        """Return X and y."""
        parts = self._dask.compute(*self._parts)
        frame = pd.concat([part for part in parts if len(part)] or parts)
        for name, dtype in parts[0].dtypes.items():
            if dtype == "category" and frame[name].dtype != "category":
                frame[name] = frame[name].astype("category")  # Each part had its own.
        labels = frame.pop(self.label).rename(self.label_name)
        return frame, labels

    def summarise(self, make: Callable[[], Summary], names: Sequence[Any]) -> Summary:
        """Return a summary of some columns. No other rows leave the workers."""
        summarise = self._dask.delayed(partial(_summarise, make, names))
        merge = self._dask.delayed(partial(_merge, make))
        level = list(map(summarise, self._parts, self._starts))
        while len(level) > 1:
            starts = range(0, len(level), _MERGED_AT_ONCE)
            level = [merge(*level[i : i + _MERGED_AT_ONCE]) for i in starts]
        summary: Summary = level[0].compute()
        return summary


def _count_rows(frame: Any) -> int:
    counted = frame.select(import_module("polars").len())
    return int(counted.collect(engine="streaming").item())


def _attach(part: pd.DataFrame, labels: pd.Series, name: str) -> pd.DataFrame:
    if not part.index.equals(labels.index):
        raise _mismatch("a partition of y has another index than that of X")
    return part.assign(**{name: labels.array})


def _count_labels(part: pd.DataFrame, name: Any) -> Tally:
    return count_labels(_to_arrow(part[name]))


def _summarise(
    make: Callable[[], Summary], names: Sequence[Any], part: pd.DataFrame, start: int
) -> Summary:
    summary, size = make(), _BATCH_CELLS // len(names) + 1
    for first in range(0, len(part), size):
        rows = part.iloc[first : first + size]
        columns = [_to_arrow(rows.get(name, rows.index)) for name in names]
        cells = pa.table(columns, [*map(str, names)])
        index = pd.RangeIndex(start + first, start + first + len(rows))
        summary.add(Chunk(cells, index), index[0])
    return summary


def _to_arrow(column: pd.Series | pd.Index) -> Any:
    try:
        return pa.array(column)
    except pa.ArrowException:  # Python objects of several types
        return pa.array(column.astype("string"))


def _merge(make: Callable[[], Summary], *parts: Summary) -> Summary:
    summary = make()  # A task must leave its arguments as they are.
    for part in parts:
        summary.merge(part)
    return summary


def _mismatch(how: str) -> ValueError:
    return ValueError(
        f"The rows of X and y cannot be matched: {how}. Take both from one DataFrame, "
        "or put the labels in a column of X and pass its name as y."
    )


def _check_name(y: Any, names: list[Any], lazy: str) -> Any:
    if not isinstance(y, str | int | np.integer):
        raise TypeError(
            f"X is lazy, so y must be the name of one of its columns, or {lazy} with "
            f"the same rows; got {type(y).__name__}."
        )
    if y not in names:
        choices = listing(list(map(str, names)))
        raise ValueError(f"y names {y!r}, which is not a column of X: {choices}.")
    return y


def _only_column(names: list[Any]) -> Any:
    if len(names) != 1:
        raise ValueError(f"y must have one column, of labels, but has {len(names)}.")
    return names[0]


def _unused_name(names: list[Any]) -> str:
    return next(name for n in count() if (name := "y" + "_" * n) not in names)
