"""A labelled file as ``fit`` and ``compare`` use it: checked, and described."""

import sys
from argparse import Namespace
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from rich.console import Console
from rich.progress import Progress
from sklearn.datasets import load_digits

from imblearn_eus._base.aliases import Table
from imblearn_eus._cli.arguments import read_options
from imblearn_eus._data.sample import Draw, sampling_seed
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.header import find_column, listing
from imblearn_eus._io.labels import drop_lone_labels, match_label
from imblearn_eus._io.large_files import Sampler, guess_rows, list_files, open_tables
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import Chunk, Source
from imblearn_eus._io.table import read_whole, spelling_of
from imblearn_eus._tables.columns import Column
from imblearn_eus._tables.inference import infer_schema

_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was read from one file. The rows' index is their place in it."""

    X: Table  # with text as it is written; a sparse one has no schema
    y: pd.Series
    pos_label: Any
    time: str | None  # a column, or "auto"
    group: str | None
    schema: list[Column]
    source: Source
    draw: Draw | None = None  # if the rows are a sample
    n_files: int = 1

    def count_classes(self) -> pd.Series:
        """Return the rows that the whole table has of each label, commonest first."""
        if self.draw is None:
            return self.y.value_counts()
        totals = pd.Series(self.draw.weights).groupby(self.y.to_numpy()).sum()
        return totals.round().astype(int).sort_values(ascending=False, kind="stable")

    def describe(self, name: str) -> list[str]:
        """Return lines that say how the table was read."""
        counts, sampled = self.count_classes(), self.y.value_counts()
        kinds: dict[str, list[str]] = {
            "classes": [f"{label} ({count:,})" for label, count in counts.items()],
            "sampled": [
                f"{label} ({'all' if sampled[label] == n else f'{sampled[label]:,}'})"
                for label, n in counts.items()
                if self.draw is not None
            ],
            **{kind: [] for kind in ("numeric", "categorical", "date", "text")},
            "dropped": [],
        }
        dropped = self.source.options.drop
        for column in (c for c in self.schema if c.name not in dropped):
            plain = column.kind in ("categorical", "text") or not column.detail
            detail = "" if plain else f" ({column.detail})"
            kinds.setdefault(column.kind, []).append(f"{column.name}{detail}")
        if not self.schema:
            kinds["numeric"].append(f"{self.X.shape[1]:,} sparse columns")
        kinds["dropped"] += [f"{column} (by `drop`)" for column in dropped]
        files = f" in {self.n_files:,} files" if self.n_files > 1 else ""
        lines = [f"{name}: {counts.sum():,} rows{files}"]
        for kind, items in kinds.items():
            # The other kinds are where a misread column would show: list them all.
            if kind == "numeric" and len(items) > _SHOWN:
                items = [*items[:_SHOWN], f"and {len(items) - _SHOWN:,} more"]
            if items or kind not in ("text", "sampled"):
                lines.append(f"  {kind + ':':13}{', '.join(items) or 'none'}")
        return lines


def load_file(path: Path, options: Namespace) -> Dataset:
    """Return the data set in a file, or raise a ValueError with all of its faults."""
    with open_table(path, ReadOptions(**read_options(options)), whole=True) as source:
        return _load(source, options)


def load_any_size(path: Path, options: Namespace) -> Dataset:
    """Return the data set in a file or a folder; of a large one, a weighted sample."""
    if path.is_fifo():  # The subjects of a sample are counted in a second pass.
        return load_file(path, options)
    seed, watch = sampling_seed(options.seed), partial(_show_progress, path)
    sampler = Sampler(path, seed, options.pos_label, watch)
    with open_tables(path, ReadOptions(**read_options(options))) as source:
        sampler.attach(source)
        dataset = _load(source, options)
    draw = sampler.draw_of(dataset.y.index)
    return replace(dataset, draw=draw, n_files=len(list_files(path)))


def load_example(options: Namespace) -> Dataset:
    """Return scikit-learn's digits, with 8 against the rest."""
    digits = load_digits(as_frame=True)
    y = (digits.target == 8).map({True: "eight", False: "other"})
    cells = pa.Table.from_pandas(digits.data.assign(digit=y))
    chunk = Chunk(cells.replace_schema_metadata(), y.index.rename("row"))
    reading = ReadOptions(**read_options(options))
    return _load(Source.of(chunk, reading, target="digit"), options)


def _show_progress(path: Path, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Yield the chunks, with a bar on the terminal, if there is one."""
    if not sys.stderr.isatty():
        yield from chunks
        return
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task, n_rows = bar.add_task("Reading", total=guess_rows(path)), 0
        for chunk in chunks:
            n_rows += len(chunk.index)
            bar.update(task, completed=n_rows, description=f"Read {n_rows:,} rows")
            yield chunk


def _load(source: Source, options: Namespace) -> Dataset:
    if source.target is None:
        find_column(source.names, options.target, "target")
    time, group = (
        name if name in ("auto", None) else find_column(source.names, name, argument)
        for argument, name in (("time", options.time), ("group", options.group))
    )
    # `drop` makes no feature of a column that the folds still need.
    X, y = read_whole(source, needed={time, group})
    assert y is not None
    if y.name in (options.time != "auto" and time, options.group != "auto" and group):
        raise ValueError(f"Column {y.name!r} is the target, and can be nothing else.")
    rows, schema = drop_lone_labels(y, source).index, []
    if source.matrix is None and len(rows):
        if not X.shape[1]:
            raise ValueError("There is no column to learn from.")
        reading = source.options
        kinds: dict[Hashable, str] = dict.fromkeys(reading.categorical, "categorical")
        kinds |= dict.fromkeys(reading.drop, "dropped")
        kinds = {name: kind for name, kind in kinds.items() if name in X}
        X = X if len(rows) == len(X) else X.loc[rows]
        schema = infer_schema(X, kinds, spelling_of(reading), source.faults)
    source.faults.report()
    return Dataset(X, y, _find_label(y, options.pos_label), time, group, schema, source)


def _find_label(y: pd.Series, wanted: str | None) -> Any:
    """Return the label that ``pos_label`` names, or list the labels."""
    labels = y.drop_duplicates().tolist()
    if len(labels) < 2:
        raise ValueError(
            f"Column {y.name!r} has one class only, {str(labels[0])!r}. `target` must "
            "name a column with two classes or more."
        )
    if wanted is None or (label := match_label(labels, wanted)) is not None:
        return None if wanted is None else label
    choices = listing(list(map(str, labels)))
    raise ValueError(f"`pos_label` {wanted!r} is not a label. Choose from: {choices}.")
