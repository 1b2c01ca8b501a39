"""A labelled file as ``fit`` and ``compare`` use it: checked, and described."""

from argparse import Namespace
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from sklearn.datasets import load_digits

from imblearn_eus._base.aliases import Table
from imblearn_eus._cli.arguments import read_options
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.header import find_column, listing
from imblearn_eus._io.labels import drop_lone_labels, match_label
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

    def describe(self, name: str) -> list[str]:
        """Return lines that say how the table was read."""
        counts = self.y.value_counts().items()
        kinds: dict[str, list[str]] = {
            "classes": [f"{label} ({count:,})" for label, count in counts],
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
        lines = [f"{name}: {len(self.y):,} rows"]
        for kind, items in kinds.items():
            # The other kinds are where a misread column would show: list them all.
            if kind == "numeric" and len(items) > _SHOWN:
                items = [*items[:_SHOWN], f"and {len(items) - _SHOWN:,} more"]
            if items or kind != "text":
                lines.append(f"  {kind + ':':13}{', '.join(items) or 'none'}")
        return lines


def load_file(path: Path, options: Namespace) -> Dataset:
    """Return the data set in a file, or raise a ValueError with all of its faults."""
    with open_table(path, ReadOptions(**read_options(options)), whole=True) as source:
        return _load(source, options)


def load_example(options: Namespace) -> Dataset:
    """Return scikit-learn's digits, with 8 against the rest."""
    digits = load_digits(as_frame=True)
    y = (digits.target == 8).map({True: "eight", False: "other"})
    cells = pa.Table.from_pandas(digits.data.assign(digit=y))
    chunk = Chunk(cells.replace_schema_metadata(), y.index.rename("row"))
    reading = ReadOptions(**read_options(options))
    return _load(Source.of(chunk, reading, target="digit"), options)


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
