"""One data set, checked and split into folds."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._compare.folds import Split, make_folds
from imblearn_eus._data.labels import check_groups
from imblearn_eus._data.target import MINORITY, Target, encode_target
from imblearn_eus._tables.cells import tidy
from imblearn_eus._tables.schema import Columns, read_columns, to_frame


@dataclass(frozen=True, eq=False)
class SplitDataset:
    """Everything about a data set that the methods share."""

    X: Table
    y: Array
    groups: Array | None
    target: Target
    pos_label: Any
    folds: list[Split]

    @cached_property
    def columns(self) -> Columns:
        """How each column is read. Not asked for if every method takes X as it is."""
        if issparse(self.X):
            raise ValueError(
                "X is sparse, but the built-in methods standardise it. Pass "
                "X.toarray(), or only your own estimators."
            )
        return read_columns(self.X)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether X holds only numbers, with none missing."""
        if issparse(self.X):
            return True
        frame = to_frame(self.X)
        numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
        return numeric and not frame.isna().any(axis=None)

    @cached_property
    def training_counts(self) -> Array:
        """The training rows of each class (columns, rarest first) in each fold."""
        codes = self.target.codes
        return np.array([np.bincount(codes[train]) for train, _ in self.folds])

    @cached_property
    def fewest_groups(self) -> int | None:
        """The fewest groups that a class has among a fold's training rows."""
        if self.groups is None:
            return None
        return min(
            len(np.unique(self.groups[train[self.target.codes[train] == code]]))
            for train, _ in self.folds
            for code in range(len(self.target.counts))
        )


def split_dataset(
    X: Table,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    cv: Any,
    pos_label: Any,
    seed: int,
) -> SplitDataset:
    """Check a data set and split it."""
    target = encode_target(y)
    labels = target.order.by_code[target.codes]
    _warn_of_respelt_labels(target.order.classes)
    X = _check_table(X, len(labels))
    checked = None if groups is None else check_groups(groups, len(labels))
    positive = _find_positive(target, pos_label)
    folds = make_folds(cv, X, target, checked, seed)
    return SplitDataset(X, labels, checked, target, positive, folds)


def _check_table(X: Table, n_rows: int) -> Table:
    if issparse(X):
        X = X.tocsr()
    elif not hasattr(X, "columns"):
        rows, X = X, np.asarray(X)
        if X.dtype.kind in "SU":  # NumPy would turn the numbers beside text into text
            X = np.asarray(rows, dtype=object)
    if len(X.shape) != 2 or X.shape[0] != n_rows:
        raise ValueError(
            f"X must be a table with one row for each of the {n_rows} labels in y, "
            f"but has shape {X.shape}."
        )
    return X


def _find_positive(target: Target, pos_label: Any) -> Any:
    labels = target.order.by_code.tolist()
    if pos_label is None and target.counts[0] == target.counts[1]:
        raise ValueError(
            f"The classes {labels[0]!r} and {labels[1]!r} are equally rare. Name the "
            "positive one with pos_label (--pos-label on the command line)."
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
            warnings.warn(
                f"The labels {twin!r} and {label!r} differ only in case or spacing, "
                "and count as two classes.",
                stacklevel=5,
            )
