"""The folds that every method shares, and the refusal of those that cannot work."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.checks import check_count
from imblearn_eus._data.folds import Split, make_folds, time_splits
from imblearn_eus._data.labels import MINORITY, Target


@dataclass(frozen=True)
class RepeatedFolds:
    """A value of ``cv``: shuffled, stratified folds, made more than once."""

    n_splits: int = 5
    n_repeats: int = 2


def shared_folds(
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
