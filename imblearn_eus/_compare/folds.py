"""The folds that every method shares, and those inside each training part."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.checks import check_count
from imblearn_eus._data.folds import Split, make_folds, time_splits, trainable_folds
from imblearn_eus._data.labels import Target, encode_target

_NAMED = 10  # classes, in an error
_ROWS_TO_TRAIN = 9  # of each class, which is what the most demanding method needs


@dataclass(frozen=True)
class RepeatedFolds:
    """A value of ``cv``: shuffled, stratified folds, made more than once."""

    n_splits: int = 5
    n_repeats: int = 2


@dataclass(frozen=True, eq=False)
class Dependence:
    """What ties rows together, so that no fold may learn one and test another."""

    times: Floats | None = None
    groups: Array | None = None
    copies: Array | None = None  # for each row, the first that it repeats

    def inner_folds(
        self, n_folds: int, y: Array, rows: Array, seed: int
    ) -> list[Split]:
        """Split some rows as ``AutoEUSClassifier`` would, by time or by group."""
        target, copies = encode_target(y[rows]), None
        times, groups = (v if v is None else v[rows] for v in (self.times, self.groups))
        if self.copies is not None:
            _, first, place = np.unique(self.copies[rows], True, return_inverse=True)
            copies = first[place]
        splits = make_folds(n_folds, None, target, groups, seed, 1, copies, times)
        return trainable_folds(splits, target)


def shared_folds(
    cv: Any,
    X: Table,
    target: Target,
    dependence: Dependence,
    seed: int,
    *,
    time_is_named: bool,
    groups_are_named: bool,
) -> list[Split]:
    """Return splits with every class on both sides, so that every score is defined.

    A time that the user named must order the folds. One that was found does so if it
    can. The user's own splits are not held to groups that were found.
    """
    times, groups, copies = dependence.times, dependence.groups, dependence.copies
    if cv is None or isinstance(cv, Integral):
        cv = RepeatedFolds() if cv is None else RepeatedFolds(int(cv), n_repeats=1)
    folds, n_repeats = [], 1
    if isinstance(cv, RepeatedFolds):
        cv, n_repeats = check_count("cv", cv.n_splits, 2), cv.n_repeats
        _check_enough(cv, target, groups, groups_are_named)
        if times is not None and time_is_named:
            folds = _forward_folds(cv, times, target, groups) or _crossed_folds(
                cv, times, target, groups, seed
            )
        elif times is not None:
            folds = _most_forward_folds(cv, times, target, groups)
    elif time_is_named and hasattr(cv, "split"):
        raise ValueError(
            f"With `time`, cv must be a number of folds, a list of splits or None; got "
            f"{cv!r}."
        )
    elif not groups_are_named:
        groups = None
    if not folds:
        with warnings.catch_warnings():  # our own checks say more
            warnings.filterwarnings("ignore", "The least populated class")
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            folds = make_folds(cv, X, target, groups, seed, n_repeats, copies)
    for number, fold in enumerate(folds):
        _check_classes(number, fold, target)
    # make_folds packs row numbers tightly, and users do arithmetic on these.
    return [(train.astype(np.intp), test.astype(np.intp)) for train, test in folds]


def _forward_folds(
    n_folds: int, times: Floats, target: Target, groups: Array | None
) -> list[Split]:
    """Test on each period, and train on the earlier rows of other groups.

    Return no folds for a panel, whose groups last so long that few such rows exist.
    """
    folds = time_splits(times, target.codes, n_folds)
    if groups is None:
        return folds
    purged = [(a[~np.isin(groups[a], groups[b])], b) for a, b in folds]
    kept, earlier = (sum(len(a) for a, _ in splits) for splits in (purged, folds))
    return purged if 2 * kept >= earlier else []


def _crossed_folds(
    n_folds: int, times: Floats, target: Target, groups: Array | None, seed: int
) -> list[Split]:
    """Test on some groups in each period, and train on the others' earlier rows."""
    by_time = time_splits(times, target.codes, n_folds)
    by_group = make_folds(n_folds, None, target, groups, seed)
    return [
        (np.intersect1d(earlier, others), np.intersect1d(period, held_out))
        for (earlier, period), (others, held_out) in zip(by_time, by_group, strict=True)
    ]


def _most_forward_folds(
    most: int, times: Floats, target: Target, groups: Array | None
) -> list[Split]:
    """Return as many forward folds as every method can run on, or none."""
    for n_folds in range(most, 1, -1):
        with suppress(ValueError):  # The minority has too few distinct times.
            folds = _forward_folds(n_folds, times, target, groups)
            if all(
                target.restricted(train).counts.min() >= _ROWS_TO_TRAIN
                and target.restricted(test).counts.all()
                for train, test in folds
            ):
                return folds
    return []


def _check_enough(
    n_folds: int, target: Target, groups: Array | None, groups_are_named: bool
) -> None:
    counts, unit, remedy = target.counts, "rows", ""
    if groups is not None and counts.min() >= n_folds:
        counts = np.array([len(np.unique(groups[r])) for r in target.rows_by_code()])
        unit = "groups"
        remedy = "" if groups_are_named else " With `group=None`, rows are split alone."
    labels, small = target.order.by_code.tolist(), np.flatnonzero(counts < n_folds)
    if len(small):
        sizes = " and ".join(f"{labels[c]!r} has {counts[c]}" for c in small[:_NAMED])
        fewer = f"Pass `cv={counts.min()}`, or merge" if counts.min() > 1 else "Merge"
        which = "the class" if len(small) == 1 else f"those {len(small)} classes"
        raise ValueError(
            f"Class {sizes} {unit}, fewer than the {n_folds} folds. {fewer} or remove "
            f"{which}.{remedy}"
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
