"""Making the folds that every method shares, and refusing those that cannot work."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.seeds import seed_splitter
from imblearn_eus._data.folds import make_folds as split
from imblearn_eus._data.target import MINORITY, Target

Split: TypeAlias = tuple[Array, Array]


@dataclass(frozen=True)
class RepeatedFolds:
    """Shuffled, stratified folds that keep any groups whole."""

    n_splits: int = 5
    n_repeats: int = 2

    def make(self, target: Target, groups: Array | None, seed: int) -> list[Split]:
        """Return the rows to train and to test on, fold by fold."""
        self._check(target, groups)
        return split(self.n_splits, None, target, groups, seed, self.n_repeats)

    def _check(self, target: Target, groups: Array | None) -> None:
        if self.n_splits < 2:
            raise ValueError(f"At least 2 folds are needed, not {self.n_splits}.")
        count, unit = target.counts[MINORITY], "rows"
        if groups is not None:
            count, unit = len(np.unique(groups[target.codes == MINORITY])), "groups"
        if count < self.n_splits:
            raise ValueError(
                f"Class {target.order.by_code.tolist()[MINORITY]!r} has {count} "
                f"{unit}, fewer than the {self.n_splits} folds. Use fewer folds, or "
                "merge or remove the class."
            )


def make_folds(
    cv: Any, X: Table, target: Target, groups: Array | None, seed: int
) -> list[Split]:
    """Return checked pairs of row numbers for any form of ``cv``."""
    if cv is None:
        cv = RepeatedFolds()
    elif isinstance(cv, Integral):
        cv = RepeatedFolds(int(cv), n_repeats=1)
    if isinstance(cv, RepeatedFolds):
        cv = cv.make(target, groups, seed)
    elif hasattr(cv, "get_n_splits"):
        with warnings.catch_warnings():  # the checks below say more
            warnings.filterwarnings("ignore", "The least populated class")
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            y = target.order.by_code[target.codes]
            cv = list(seed_splitter(cv, seed).split(X, y, groups))
    folds = _to_row_numbers(cv, len(target.codes))
    for number, fold in enumerate(folds):
        _check_classes(number, fold, target)
        _check_apart(number, fold, groups)
    return folds


def _to_row_numbers(pairs: Any, n_rows: int) -> list[Split]:
    rows = np.arange(n_rows)
    expected = (
        "cv must be a number of folds, a splitter, or a list of (train, test) pairs "
        f"of row numbers below {n_rows}"
    )
    try:
        folds = [(rows[np.asarray(a)], rows[np.asarray(b)]) for a, b in pairs]
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{expected}: {error}.") from error
    if not folds or any(side.ndim != 1 for fold in folds for side in fold):
        raise ValueError(f"{expected}, but it holds no such pair.")
    return folds


def _check_classes(number: int, fold: Split, target: Target) -> None:
    for side, rows in zip(("training", "test"), fold, strict=True):
        counts = np.bincount(target.codes[rows], minlength=len(target.counts))
        if not counts[code := counts.argmin()]:
            raise ValueError(
                f"Fold {number} has no {side} row of class "
                f"{target.order.by_code.tolist()[code]!r}, which has "
                f"{target.counts[code]} rows in all. Use fewer or stratified folds."
            )


def _check_apart(number: int, fold: Split, groups: Array | None) -> None:
    unit = "row" if groups is None else "group"
    train, test = fold if groups is None else (groups[fold[0]], groups[fold[1]])
    if shared := np.intersect1d(train, test).tolist():
        raise ValueError(
            f"Fold {number} has {unit} {shared[0]!r} in both its training and its "
            f"test part. Use a cv that keeps each {unit} on one side."
        )
