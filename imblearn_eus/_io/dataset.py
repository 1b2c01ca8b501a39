"""Turning a table of text into features, labels and groups."""

import re
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_digits

from imblearn_eus._io.delimited import find_column, read_table
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._tables import cells
from imblearn_eus._tables.schema import Columns, Spelling, read_columns, to_frame

_ADVICE = {
    "numeric": "For another way of writing numbers, use `decimal` or `thousands`",
    "date": "For another way of writing dates, use `date_format`, such as %d/%m/%Y",
}
_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was read from one file."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    pos_label: str | None
    columns: Columns

    def describe(self, name: str) -> list[str]:
        """Return lines that say how the table was read."""
        counts = self.y.value_counts().items()
        kinds: dict[str, list[Hashable]] = {
            "classes": [f"{label} ({count:,})" for label, count in counts],
            "groups": [] if self.groups is None else [f"{self.groups.nunique():,}"],
            "numeric": self.columns.numeric,
            "categorical": self.columns.categorical,
            "date": [f"{n} ({form})" for n, form in self.columns.dates.items()],
            "dropped": [f"{n} ({why})" for n, why in self.columns.dropped.items()],
        }
        lines = [f"{name}: {len(self.y):,} rows"]
        for kind, items in kinds.items():
            # The other kinds are where a misread column would show: list them all.
            if kind == "numeric" and len(items) > _SHOWN:
                items = [*items[:_SHOWN], f"and {len(items) - _SHOWN} more"]
            if items or kind != "groups":
                lines.append(f"  {kind + ':':13}{', '.join(map(str, items)) or 'none'}")
        return lines


def load_example(options: ReadOptions) -> Dataset:
    """Return scikit-learn's digits, with 8 against the rest."""
    digits = load_digits(as_frame=True)
    labels = (digits.target == 8).map({True: "eight", False: "other"})
    return _split(digits.data.assign(digit=labels), "digit", options)


def load_file(path: Path, options: ReadOptions) -> Dataset:
    """Return the data set in a file, or raise a ValueError that names the file."""
    try:
        table = to_frame(read_table(path, options))
        for mark in options.missing:
            table = table.mask(_find_mark(table, mark, options.decimal))
        return _split(table, options.target, options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _find_mark(table: pd.DataFrame, mark: str, decimal: str) -> pd.DataFrame:
    """Tell which cells are a mark, in any case; -999 is also -999.0."""
    zeros = rf"(?:(?<=\d){re.escape(decimal)}0*)?"
    pattern = re.compile(re.escape(re.sub(f"{zeros}$", "", mark)) + zeros, re.I)
    return table.map(
        lambda cell: isinstance(cell, str) and bool(pattern.fullmatch(cell))
    )


def _split(table: pd.DataFrame, target: str | None, options: ReadOptions) -> Dataset:
    roles = {find_column(table, name, "drop"): "by `drop`" for name in options.drop}
    target = find_column(table, target, "target")
    y, groups = _read_labels(table[target]), None
    if options.group is not None:
        groups = _require_cells(table[find_column(table, options.group, "group")])
        roles[groups.name] = "by `group`"
    forced = [find_column(table, n, "categorical") for n in options.categorical]
    table = table.astype(dict.fromkeys(forced, "category"))
    X, columns = _read_features(table.drop(columns=[target, *roles]), options)
    columns.dropped.update(roles.items())
    return Dataset(X, y, groups, _find_label(y, options.pos_label), columns)


def _read_features(
    table: pd.DataFrame, options: ReadOptions
) -> tuple[pd.DataFrame, Columns]:
    """Return the columns in use, each with the dtype that ``compare`` goes by."""
    marks = options.decimal, options.thousands or ""
    try:
        columns = read_columns(table, Spelling(*marks, options.date_format))
        typed = {
            **{name: cells.to_numbers(table[name], *marks) for name in columns.numeric},
            **{n: cells.to_dates(table[n], form) for n, form in columns.dates.items()},
        }
        for name in columns.categorical:
            values = cells.to_categories(table[name], name in columns.declared)
            typed[name] = values.astype("category")
    except cells.CellError as error:
        raise ValueError(
            f"Column {error.column!r}, line {table.index[error.row]}: {error.problem}. "
            f"{_ADVICE[error.kind]}; for a mark of a missing cell, `missing`; for a "
            f"line that is not data, `drop_lines`; or else `categorical` or `drop`."
        ) from error
    return pd.DataFrame(typed), columns


def _read_labels(column: pd.Series) -> pd.Series:
    """Return the labels, each in the commonest of its spellings."""
    text = _require_cells(column)
    keys = cells.to_categories(text)
    labels = keys.map(text.groupby(keys).agg(lambda same: same.mode().iloc[0]))
    for spelling, label in dict(zip(text, labels, strict=True)).items():
        if spelling != label:
            warnings.warn(f"Read the label {spelling!r} as {label!r}.", stacklevel=1)
    if len(lone := labels[~labels.duplicated(keep=False)]):
        raise ValueError(
            f"Column {column.name!r}, line {lone.index[0]}: no other row has the label "
            f"{lone.iloc[0]!r}. `target` must name a column of classes. If the line "
            f"holds units or totals, pass `drop_lines=[{lone.index[0]}]`."
        )
    return labels


def _require_cells(column: pd.Series) -> pd.Series:
    text = cells.to_text(column)
    if len(lines := text.index[text.isna()]):
        raise ValueError(
            f"Column {column.name!r} has no value on line {lines[0]} ({len(lines)} in "
            "all; NA counts as none). Fill it in, or if the line holds units or "
            f"totals, pass `drop_lines=[{lines[0]}]`."
        )
    return text


def _find_label(y: pd.Series, wanted: str | None) -> str | None:
    if wanted is None:
        return None
    labels = list(y.unique())
    *keys, key = cells.to_categories(pd.Series([*labels, wanted]))
    if key not in keys:
        raise ValueError(
            f"`pos_label` {wanted!r} is not a label. Choose from: {', '.join(labels)}."
        )
    return str(labels[keys.index(key)])
