"""One data set: checked, read, and split into the folds that every method shares."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.checks import check_count
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.folds import Split, make_folds, time_splits
from imblearn_eus._data.labels import (
    MINORITY,
    Target,
    check_groups,
    encode_target,
    warn_if_misaligned,
)
from imblearn_eus._tables.cells import tidy
from imblearn_eus._tables.columns import Column
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus._tables.inference import KINDS, infer_schema, to_typed_frame
from imblearn_eus._tables.leaks import warn_of_leaks, warn_of_ordered_identifiers


@dataclass(frozen=True)
class RepeatedFolds:
    """A value of ``cv``: shuffled, stratified folds, made more than once."""

    n_splits: int = 5
    n_repeats: int = 2


@dataclass(frozen=True, eq=False)
class SplitDataset:
    """Everything about a data set that the methods share."""

    X: Table
    y: Array
    groups: Array | None
    times: Array | None
    copies: Array | None  # for each row, the first that it repeats
    target: Target
    pos_label: Any
    folds: list[Split]
    table: ParsedTable | None  # None if X is sparse, or every method takes it as it is

    @property
    def schema(self) -> list[Column]:
        """How each column is read. It comes from all rows, so that the folds agree."""
        return [] if self.table is None else list(self.table.schema)

    @property
    def columns(self) -> dict[str, list[Hashable]]:
        """The names of the columns of each kind."""
        return {kind: [c.name for c in self.schema if c.kind == kind] for kind in KINDS}

    @property
    def n_columns(self) -> int:
        """The number of columns in use."""
        return int(self.X.shape[1]) - len(self.columns["dropped"])

    @cached_property
    def is_numeric(self) -> bool:
        """Whether X can be used as it is: only numbers, with none missing."""
        if issparse(self.X):
            return True
        if any(column.kind != "numeric" or column.detail for column in self.schema):
            return False
        frame = self.X
        if not nw.dependencies.is_pandas_dataframe(frame):
            frame = pd.DataFrame(np.asarray(frame))
        return (
            all(isinstance(t, np.dtype) and t.kind in "biuf" for t in frame.dtypes)
            and len({isinstance(name, str) for name in frame.columns}) == 1
            and not frame.isna().any(axis=None)
        )

    @cached_property
    def training_counts(self) -> Array:
        """The training rows of each class (columns, rarest first) in each fold."""
        return np.array([self.target.restricted(a).counts for a, _ in self.folds])

    @cached_property
    def fewest_groups(self) -> int | None:
        """The fewest groups that a class has among a fold's training rows."""
        if self.groups is None:
            return None
        by_class = (self.target.rows_by_code(train) for train, _ in self.folds)
        return min(len(np.unique(self.groups[r])) for rows in by_class for r in rows)

    def describe_copies(self) -> list[str]:
        """Return a note on the rows that repeat others, if there are any."""
        if (copies := self.copies) is None:
            return []
        parted = any(np.isin(copies[b], copies[a]).any() for a, b in self.folds)
        count = np.count_nonzero(copies != np.arange(len(copies)))
        effect = (
            "the folds part some" if parted else "each stays in its original's fold"
        )
        return [f"Rows that repeat another: {count:,}; {effect}."]

    def describe_order(self) -> list[str]:
        """Return a note on time order, if the folds keep it or a date suggests it."""
        if self.times is not None:
            return ["The folds are in time order: each trains on earlier rows only."]
        dated = [column for column in self.schema if column.kind == "date"]
        if not dated:
            return []
        for _, dates in to_typed_frame(self.X, dated).items():
            if all(dates.iloc[a].max() <= dates.iloc[b].min() for a, b in self.folds):
                return []
        return [
            f"The column {dated[0].name!r} holds dates, and the folds are shuffled. If "
            "the model is for later rows, these scores may be too high: pass "
            f"`time={dated[0].name!r}` for folds in time order."
        ]


def split_dataset(
    X: Table,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    cv: Any,
    time: Any,
    pos_label: Any,
    seed: int,
    read_columns: bool,
) -> SplitDataset:
    """Check a data set and split it."""
    warn_if_misaligned(X, y=y, groups=groups, time=time)
    target = encode_target(y)
    labels = target.order.by_code[target.codes]
    _warn_of_respelt_labels(target.order.classes)
    X = _check_table(X, len(labels))
    groups = None if groups is None else check_groups(groups, len(labels))
    times = None if time is None else _check_times(time, X)
    positive = _find_positive(target, pos_label)
    table, features = None, X
    if read_columns and not issparse(X):
        table = TableEncoder(n_components=0)._fit_parse(X)
        warn_of_leaks(table, labels)
        warn_of_ordered_identifiers(X, table, labels)
        # Rows that differ only in an identifier are copies to every method.
        if any(column.kind == "dropped" for column in table.schema):
            features = to_typed_frame(X, table.schema)
    copies = find_copies(features, target) if times is None else None
    folds = _shared_folds(cv, X, target, groups, times, copies, seed)
    return SplitDataset(
        X, labels, groups, times, copies, target, positive, folds, table
    )


def _check_table(X: Table, n_rows: int) -> Table:
    if issparse(X):
        X = X.tocsr()
    elif nw.dependencies.is_pyarrow_table(X):  # which cannot be indexed by row
        X = X.to_pandas()
    elif not nw.dependencies.is_into_dataframe(X):
        rows, X = X, np.asarray(X)
        if X.dtype.kind in "SU":  # NumPy would turn the numbers beside text into text
            X = np.asarray(rows, dtype=object)
    if len(X.shape) != 2 or X.shape[0] != n_rows:
        raise ValueError(
            f"X must be a table with one row for each of the {n_rows} labels in y, "
            f"but has shape {X.shape}."
        )
    return X


def _check_times(time: Any, X: Table) -> Array:
    """Return each row's place in time, which rows of one time share."""
    if isinstance(time, str) and time in list(getattr(X, "columns", [])):
        time = X[time]
    if np.shape(time) != (X.shape[0],):
        seen = repr(time) if np.isscalar(time) else f"shape {np.shape(time)}"
        raise ValueError(
            f"`time` must name a column of X, or hold a value for each of its "
            f"{X.shape[0]} rows; got {seen}."
        )
    frame = pd.DataFrame({"time": np.asarray(time)}).infer_objects()
    if frame["time"].dtype.kind not in "iufmM":
        frame = to_typed_frame(frame, infer_schema(frame, {"time": "date"}))
    if len(missing := np.flatnonzero(frame["time"].isna())):
        raise ValueError(f"`time` has no value in row {missing[0]}. Drop such rows.")
    return np.asarray(frame["time"].rank(method="dense"))


def _find_positive(target: Target, pos_label: Any) -> Any:
    labels = target.order.by_code.tolist()
    if pos_label is None and target.counts[0] == target.counts[1]:
        raise ValueError(
            f"The classes {labels[0]!r} and {labels[1]!r} are equally rare. Name the "
            "positive one with `pos_label`."
        )
    if pos_label is None:
        return labels[MINORITY]
    if pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels {labels}.")
    return labels[labels.index(pos_label)]


def _warn_of_respelt_labels(classes: Array) -> None:
    seen: dict[str, object] = {}
    for label in classes.tolist():
        if (twin := seen.setdefault(tidy(str(label)).lower(), label)) != label:
            warn(
                f"The labels {twin!r} and {label!r} differ only in case or spacing, "
                "and count as two classes."
            )


def _shared_folds(
    cv: Any,
    X: Table,
    target: Target,
    groups: Array | None,
    times: Array | None,
    copies: Array | None,
    seed: int,
) -> list[Split]:
    """Return splits with every class on both sides, so that every score is defined."""
    if cv is None or isinstance(cv, Integral):
        cv = RepeatedFolds() if cv is None else RepeatedFolds(int(cv), n_repeats=1)
    n_repeats = 1
    if isinstance(cv, RepeatedFolds):
        cv, n_repeats = check_count("cv", cv.n_splits, 2), cv.n_repeats
        _check_enough(cv, target, groups)
    elif times is not None:
        raise ValueError(
            f"With `time`, cv must be a number of folds or None; got {cv!r}."
        )
    if times is not None:
        folds = time_splits(times, target.codes, cv, groups)
    else:
        with warnings.catch_warnings():  # our own checks say more
            warnings.filterwarnings("ignore", "The least populated class")
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            folds = make_folds(cv, X, target, groups, seed, n_repeats, copies)
    for number, fold in enumerate(folds):
        _check_classes(number, fold, target)
    # make_folds packs row numbers tightly, and users do arithmetic on these.
    return [(train.astype(np.intp), test.astype(np.intp)) for train, test in folds]


def _check_enough(n_folds: int, target: Target, groups: Array | None) -> None:
    count, unit = target.counts[MINORITY], "rows"
    if groups is not None:
        count, unit = len(np.unique(groups[target.codes == MINORITY])), "groups"
    if count < n_folds:
        raise ValueError(
            f"Class {target.order.by_code.tolist()[MINORITY]!r} has {count} {unit}, "
            f"fewer than the {n_folds} folds. Use fewer folds, or merge or remove the "
            "class."
        )


def _check_classes(number: int, fold: Split, target: Target) -> None:
    for side, rows in zip(("training", "test"), fold, strict=True):
        counts = target.restricted(rows).counts
        if not counts[code := counts.argmin()]:
            raise ValueError(
                f"Fold {number} has no {side} row of class "
                f"{target.order.by_code.tolist()[code]!r}, which has "
                f"{target.counts[code]} rows in all. Use fewer or stratified folds."
            )
