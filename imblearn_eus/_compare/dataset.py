"""One data set: checked, read, and split into folds."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._compare.folds import Dependence, shared_folds
from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.folds import Split
from imblearn_eus._data.labels import (
    MINORITY,
    Target,
    check_groups,
    encode_target,
    warn_if_misaligned,
)
from imblearn_eus._data.structure import Structure
from imblearn_eus._tables.cells import tidy
from imblearn_eus._tables.columns import Column
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus._tables.frames import Frame, as_table
from imblearn_eus._tables.inference import KINDS, infer_schema, to_typed_frame
from imblearn_eus._tables.leaks import warn_of_leaks, warn_of_ordered_identifiers
from imblearn_eus._tables.structure import for_members, read_structure


@dataclass(frozen=True, eq=False)
class SplitDataset:
    """Everything about a data set that the methods share."""

    X: Table
    y: Array
    structure: Structure  # the time and the subject among the columns of X
    dependence: Dependence  # from those columns, or from arrays that the user gave
    target: Target
    pos_label: Any
    folds: list[Split]
    # The next two are empty if X is sparse, or every method takes it as it is.
    readings: list[Column]  # They come from all rows, so that the folds agree.
    table: ParsedTable | None  # as classifiers get it: without ids and the calendar
    auto_settings: dict[str, Any]  # ``time`` and ``group`` for AutoEUSClassifier
    has_own_arrays: bool  # whether times or groups came from outside X

    @property
    def schema(self) -> list[Column]:
        """How each column is read, or why classifiers do not get it."""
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
        if self.structure.calendar:
            return False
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
        if (groups := self.dependence.groups) is None:
            return None
        by_class = (self.target.rows_by_code(train) for train, _ in self.folds)
        return min(len(np.unique(groups[r])) for rows in by_class for r in rows)

    def describe_copies(self) -> list[str]:
        """Return a note on the rows that repeat others, if there are any."""
        if (copies := self.dependence.copies) is None:
            return []
        parted = any(np.isin(copies[b], copies[a]).any() for a, b in self.folds)
        count = np.count_nonzero(copies != np.arange(len(copies)))
        effect = (
            "the folds part some" if parted else "each stays in its original's fold"
        )
        return [f"Rows that repeat another: {count:,}; {effect}."]

    def describe_structure(self) -> list[str]:
        """Return notes on the time and the subject, and on how the folds keep them."""
        found, notes = self.structure, list(self.structure.reasons)
        if (times := self.dependence.times) is not None:
            in_order = all(times[a].max() <= times[b].min() for a, b in self.folds)
            notes.append(
                "The folds are in time order: each trains on earlier rows only."
                if in_order
                else "The folds are not in time order, so later rows may score lower."
            )
        if (groups := self.dependence.groups) is not None and found.group is not None:
            parted = any(np.isin(groups[b], groups[a]).any() for a, b in self.folds)
            notes.append(
                "The folds part some subjects, so new ones may score lower."
                if parted
                else "Each fold tests on subjects that it did not train on."
            )
        used = {"time": found.time, "group": found.group}
        if off := [f"`{name}=None`" for name in used if used[name] is not None]:
            hidden = {"time": "the calendar", "group": "who the subject is"}
            unseen = " or ".join(hidden[n] for n in used if used[n] is not None)
            notes.append(
                f"No classifier sees {unseen}. To undo this: {', '.join(off)}."
            )
        return notes


def split_dataset(
    X: Table,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    cv: Any,
    time: Any,
    group: Any,
    pos_label: Any,
    seed: int,
    read_columns: bool,
) -> SplitDataset:
    """Check a data set and split it."""
    time_is_array = np.ndim(time) > 0 and not _names_column(time, X)
    warn_if_misaligned(X, y=y, groups=groups, time=time if time_is_array else None)
    target = encode_target(y)
    labels = target.order.by_code[target.codes]
    _warn_of_respelt_labels(target.order.classes)
    X = _check_table(X, len(labels))
    if not isinstance(group, Hashable):
        raise ValueError(
            "`group` is the name of a column. Pass a value for each row as `groups`."
        )
    wanted = {"time": "auto" if time_is_array else time, "group": group}
    whole, table, features = None, None, X
    if read_columns and not issparse(X):
        whole = TableEncoder(n_components=0)._fit_parse(X)
    found = read_structure(X, target, wanted["time"], group, whole)
    if whole is not None:
        table = for_members(whole, found, target.codes)
        warn_of_leaks(table, labels)
        warn_of_ordered_identifiers(X, table, labels)
        # Rows that differ only in an identifier are copies to every method.
        if any(column.kind == "dropped" for column in table.schema):
            features = to_typed_frame(X, table.schema)
    time_is_named = time_is_array or time not in (None, "auto")
    times = _check_times(time, len(labels)) if time_is_array else found.times
    dependence = Dependence(times, found.subjects, find_copies(features, target))
    has_own_arrays = time_is_array or groups is not None
    if groups is not None:  # They decide the folds, with no time that was only found.
        groups, times = (
            check_groups(groups, len(labels)),
            times if time_is_named else None,
        )
        dependence = replace(dependence, times=times, groups=groups)
    folds = shared_folds(
        cv,
        X,
        target,
        dependence,
        seed,
        time_is_named=time_is_named,
        groups_are_named=groups is not None or group != "auto",
    )
    positive = _find_positive(target, pos_label)
    used = {"time": found.time, "group": found.group}
    return SplitDataset(
        X,
        labels,
        found,
        dependence,
        target,
        positive,
        folds,
        [] if whole is None else list(whole.schema),
        table,
        wanted | {key: name for key, name in used.items() if name is not None},
        has_own_arrays,
    )


def _names_column(time: Any, X: Table) -> bool:
    """Tell a tuple that names a column from one that holds a time for each row."""
    return isinstance(time, tuple) and not issparse(X) and time in Frame(X).names


def _check_table(X: Table, n_rows: int) -> Table:
    X = as_table(X)
    if nw.dependencies.is_pyarrow_table(X):  # which cannot be indexed by row
        X = X.to_pandas()
    if X.shape[0] != n_rows:
        raise ValueError(
            f"X must be a table with one row for each of the {n_rows} labels in y, "
            f"but has shape {X.shape}."
        )
    return X


def _check_times(time: Any, n_rows: int) -> Floats:
    """Return each row's place in time, which rows of one time share."""
    if np.shape(time) != (n_rows,):
        raise ValueError(
            f"`time` must name a column of X, or hold a value for each of its "
            f"{n_rows} rows; got shape {np.shape(time)}."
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
