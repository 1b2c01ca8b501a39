"""Splitting the rows for the estimators that hold some out."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import (
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.parameters import check_count
from imblearn_eus._base.seeds import seed_splitter
from imblearn_eus._data.labels import check_groups
from imblearn_eus._data.rows import take_rows
from imblearn_eus._data.target import IGNORED, MINORITY, Target


def make_folds(
    cv: Any, X: Table, target: Target, groups: ArrayLike | None, seed: int, least: int
) -> list[tuple[Array, Array]]:
    """Return (train, test) row numbers, with both classes in every training part.

    ``least`` is the number of minority rows that the caller needs.
    """
    if (count := target.counts[MINORITY]) < least:
        raise ValueError(
            f"The minority class {target.order.by_code.tolist()[MINORITY]!r} has "
            f"{count} sample(s), but holding rows out needs at least {least}. "
            "EUSClassifier can be fitted on fewer."
        )
    subjects = None
    if groups is not None:
        subjects = np.unique(check_groups(groups, X.shape[0]), return_inverse=True)[1]
    dtype = np.min_scalar_type(-len(target.codes))
    folds, skipped = [], 0
    for train, test in _split(cv, X, target, subjects, seed):
        _check_apart(train, test, subjects, len(target.codes))
        if not target.restricted(train).counts.all():
            skipped += 1
        elif len(test):
            folds.append((train.astype(dtype), test.astype(dtype)))
    if not folds:
        raise ValueError(
            "cv gave no split that has test rows, and both classes among its "
            "training rows."
        )
    if skipped:
        warnings.warn(
            f"{skipped} split(s) had only one class to train on, and were skipped.",
            stacklevel=2,
        )
    return folds


def _split(
    cv: Any, X: Table, target: Target, groups: Array | None, seed: int
) -> Iterator[tuple[Array, Array]]:
    """Split the rows that have weight, as if the others had been deleted."""
    used = target.used_rows
    groups = None if groups is None else groups[used]
    if cv is None or isinstance(cv, Integral):
        codes = target.codes[used]
        n_folds = min(
            check_count("cv", 5 if cv is None else cv, 2), _most_folds(codes, groups)
        )
        for train, test in stratified_splits(
            codes, groups, n_folds, np.random.RandomState(seed)
        ):
            yield used[train], used[test]
        return
    if hasattr(cv, "split") and not isinstance(cv, PredefinedSplit | str):
        X = X if len(used) == X.shape[0] else take_rows(X, used)
        splitter = seed_splitter(cv, seed)
        for train, test in splitter.split(X, target.labels_of(used), groups):
            yield used[train], used[test]
        return
    everyone = np.arange(len(target.codes))  # these splits name the original rows
    for split in check_cv(cv).split():
        train, test = (everyone[part] for part in split)
        yield train[target.codes[train] != IGNORED], test[target.codes[test] != IGNORED]


def stratified_splits(
    codes: Array, groups: Array | None, n_folds: int, rng: np.random.RandomState
) -> Iterator[tuple[Array, Array]]:
    """Make shuffled, stratified folds that keep any groups apart."""
    if groups is None:
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=rng)
        yield from splitter.split(codes, codes)
        return
    # Before scikit-learn 1.8, shuffle=True spoiled this splitter's stratification.
    # Numbering the groups at random shuffles them as well.
    names, places = np.unique(groups, return_inverse=True)
    renumbered = rng.permutation(len(names))[places]
    yield from StratifiedGroupKFold(n_folds).split(codes, codes, renumbered)


def _most_folds(codes: Array, groups: Array | None) -> int:
    """Return the largest number of folds that can each hold both classes."""
    if groups is None:
        return int(np.count_nonzero(codes == MINORITY))
    fewest = min(len(np.unique(groups[codes == code])) for code in (0, 1))
    if fewest < 2:
        raise ValueError(
            "All the rows of one class are in 1 group, but holding groups out needs "
            "each class in at least 2."
        )
    return fewest


def _check_apart(train: Array, test: Array, groups: Array | None, n_rows: int) -> None:
    trained = np.zeros(n_rows, dtype=bool)
    trained[train if groups is None else groups[train]] = True
    if trained[test if groups is None else groups[test]].any():
        what = "row" if groups is None else "group"
        raise ValueError(
            f"cv puts the same {what} on both sides of a split. Pass a number of "
            f"folds, or a splitter that keeps {what}s apart."
        )
