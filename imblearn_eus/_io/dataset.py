"""A labelled file as the commands use it: checked, ordered in time, and described."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from imblearn_eus._base.aliases import Table
from imblearn_eus._io import labels
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.names import find_column
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import FrameSource, Source
from imblearn_eus._io.spelling import parse_cells
from imblearn_eus._io.table import read_whole
from imblearn_eus._tables.cells import CellError
from imblearn_eus._tables.columns import Column, Spelling
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.inference import infer_schema, to_typed_frame

_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was read from one file. The rows' index is their place in it."""

    table: Table  # the features as they were read; sparse ones have no schema
    y: pd.Series
    groups: pd.Series | None
    times: pd.Series | None
    pos_label: Any
    schema: list[Column]
    options: ReadOptions
    names: list[str]  # all of the file's columns
    first_index: int  # of a sparse file's features

    @cached_property
    def X(self) -> Table:
        """The features in use, each with the dtype of its kind."""
        return to_typed_frame(self.table, self.schema) if self.schema else self.table

    def make_encoder(self) -> TableEncoder | None:
        """Return an unfitted encoder that reads the table as ``schema`` says."""
        if not self.schema:
            return None
        spelling = vars(_spelling(self.options))
        return TableEncoder(kinds=_kinds(self.table, self.options) or None, **spelling)

    def describe(self, name: str) -> list[str]:
        """Return lines that say how the table was read."""
        counts = self.y.value_counts().items()
        kinds: dict[str, list[str]] = {
            "classes": [f"{label} ({count:,})" for label, count in counts],
            "groups": [] if self.groups is None else [f"{self.groups.nunique():,}"],
            "time": [] if self.times is None else [_describe_times(self.times)],
            **{kind: [] for kind in ("numeric", "categorical", "date", "text")},
            "dropped": [],
        }
        for column in self.schema:
            plain = column.kind in ("categorical", "text") or not column.detail
            detail = "" if plain else f" ({column.detail})"
            kinds[column.kind].append(f"{column.name}{detail}")
        if not self.schema:
            kinds["numeric"].append(f"{self.table.shape[1]:,} sparse columns")
        kinds["dropped"] += [f"{column} (by `drop`)" for column in self.options.drop]
        if self.options.group is not None:
            kinds["dropped"].append(f"{self.options.group} (by `group`)")
        lines = [f"{name}: {len(self.y):,} rows"]
        for kind, items in kinds.items():
            # The other kinds are where a misread column would show: list them all.
            if kind == "numeric" and len(items) > _SHOWN:
                items = [*items[:_SHOWN], f"and {len(items) - _SHOWN:,} more"]
            if items or kind not in ("groups", "time", "text"):
                lines.append(f"  {kind + ':':13}{', '.join(items) or 'none'}")
        return lines


def load_example(options: ReadOptions) -> Dataset:
    """Return scikit-learn's digits, with 8 against the rest."""
    digits = load_digits(as_frame=True)
    y = (digits.target == 8).map({True: "eight", False: "other"})
    frame = digits.data.assign(digit=y).rename_axis("row")
    names = list(frame.columns)
    return _load(
        FrameSource(
            names=names, n_rows=len(y), options=options, target="digit", frame=frame
        )
    )


def load_file(path: Path, options: ReadOptions) -> Dataset:
    """Return the data set in a file, or raise a ValueError that names the file."""
    with open_table(path, options, whole=True) as source:
        return _load(source)


@contextmanager
def naming_lines(index: pd.Index) -> Iterator[None]:
    """Reword an error about cells, so that it says where they are in the file."""
    try:
        yield
    except CellError as error:
        first = error.faults[0].labels[0]
        raise ValueError(
            f"{error} If the {index.name} is not data, pass `drop_lines=[{first}]`."
        ) from error


def read_numbers(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Return a column as numbers, which may have a unit such as a currency."""
    frame = parse_cells(column.to_frame(), [column.name], (), options)
    # The marks are the file's, so that no chunk of it is read with others.
    return _read_as(
        "numeric", frame, replace(_spelling(options), decimal=options.decimal)
    )


def _read_as(kind: str, frame: pd.DataFrame, spelling: Spelling) -> pd.Series:
    with naming_lines(frame.index):
        schema = infer_schema(frame, dict.fromkeys(frame, kind), spelling)
        return to_typed_frame(frame, schema).iloc[:, 0]


def _load(source: Source) -> Dataset:
    if source.target is None:
        find_column(source.names, source.options.target, "target")
    table = read_whole(source)
    X, y, groups, options = table.X, table.y, table.groups, table.options
    assert y is not None
    labels.refuse_lone_labels(y)
    wanted, schema, times = options.pos_label, [], None
    pos_label = None if wanted is None else labels.find_label(y, wanted)
    if source.matrix is None:
        if not X.shape[1]:
            raise ValueError("There is no column to learn from.")
        with naming_lines(y.index):
            schema = infer_schema(X, _kinds(X, options), _spelling(options))
    if table.times is not None:
        times = _read_times(table.times, options)
        order = np.argsort(times.to_numpy(), kind="stable")
        X, y, times = X.iloc[order], y.iloc[order], times.iloc[order]
        groups = None if groups is None else groups.iloc[order]
    first_index = 0 if schema else source.matrix.shape[1] - X.shape[1]
    return Dataset(
        X, y, groups, times, pos_label, schema, options, source.names, first_index
    )


def _kinds(X: pd.DataFrame, options: ReadOptions) -> dict[Hashable, str]:
    return {name: "categorical" for name in X if name in options.categorical}


def _spelling(options: ReadOptions) -> Spelling:
    """Return the marks for cells that are still text, such as "12,5 %"."""
    spelling = Spelling(None, None, options.date_format, (*options.missing, "?"))
    if (options.decimal, options.thousands) == (".", None):
        return spelling
    return replace(spelling, decimal=options.decimal, thousands=options.thousands)


def _read_times(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Return numbers, or dates in UTC without a time zone."""
    labels.require_cells(column)
    frame = parse_cells(column.to_frame(), [column.name], (), options)
    if frame.dtypes.iloc[0].kind in "iuf":
        return frame[column.name]
    return _read_as("date", frame, _spelling(options)).dt.tz_localize(None)


def _describe_times(times: pd.Series) -> str:
    first, last = (str(time).removesuffix(" 00:00:00") for time in times.iloc[[0, -1]])
    return f"{times.name}, from {first} to {last}"
