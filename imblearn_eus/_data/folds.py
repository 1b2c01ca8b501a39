"""Splitting the rows into training and test parts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import (
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
)

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.checks import check_count
from imblearn_eus._base.seeds import seed_splitter
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.copies import link
from imblearn_eus._data.labels import IGNORED, MINORITY, Target, check_groups
from imblearn_eus._data.periods import time_blocks
from imblearn_eus._data.rows import take_rows
from imblearn_eus.exceptions import DuplicateRowsWarning

Split: TypeAlias = tuple[Array, Array]  # the training and the test row numbers

_MOST_LEAKED = 0.2  # real tables often hold a few copies, which do little harm


def make_folds(
    cv: Any,
    X: Table,
    target: Target,
    groups: ArrayLike | None,
    seed: int,
    n_repeats: int = 1,
    copies: Array | None = None,
    times: Floats | None = None,
) -> list[Split]:
    """Return the splits of any form of ``cv``, with no row or group on both sides.

    A number means shuffled, stratified folds, made ``n_repeats`` times; or with
    ``times``, blocks of time. Rows of weight zero are in no split. ``copies`` comes
    from ``find_copies``: our own folds keep them together, and any other ``cv`` that
    parts many of them gets a warning.
    """
    n_rows, names, codes = len(target.codes), None, None
    splits: Iterable[Split]
    if groups is not None:
        names, codes = np.unique(check_groups(groups, n_rows), return_inverse=True)
    if cv is None or isinstance(cv, Integral):
        n_folds = check_count("cv", 5 if cv is None else cv, 2)
        splits = _blocked_splits(
            target, times, codes, copies, n_folds
        ) or _stratified_splits(target, codes, copies, n_folds, n_repeats, seed)
    elif hasattr(cv, "split") and not isinstance(cv, PredefinedSplit | str):
        splits = _splitter_splits(seed_splitter(cv, seed), X, target, codes)
    else:
        splits = _listed_splits(cv, target)
    dtype = np.min_scalar_type(-n_rows)
    folds = [(train.astype(dtype), test.astype(dtype)) for train, test in splits]
    for number, fold in enumerate(folds):
        _check_apart(number, fold, codes, names, n_rows)
    if copies is not None:
        _warn_if_parted(copies, folds, target)
    return folds


def time_splits(times: Array, codes: Array, n_splits: int) -> list[Split]:
    """Cut the rows into ``n_splits + 1`` periods, and test on each but the first.

    The periods are those of ``TimeSeriesSplit``, except that rows of one time stay
    together. If that leaves a period without some class, they hold equal shares of
    the minority instead.

    ``times`` are numbers or dates in any order, and ``codes`` are the rows' classes.
    """
    order = np.argsort(times, kind="stable")
    times, codes = times[order], codes[order]
    edges = _find_edges(times, times, n_splits)
    if any(len(set(codes[a:b])) <= codes.max() for a, b in pairwise([0, *edges])):
        edges = _find_edges(times, times[codes == MINORITY], n_splits)
    if len({0, *edges}) < n_splits + 2:
        raise ValueError(
            f"{n_splits} folds in time order need the minority's rows spread over "
            f"{n_splits + 1} periods, but it has {np.sum(codes == MINORITY)} row(s) at "
            f"{len(np.unique(times[codes == MINORITY]))} distinct time(s). Use fewer "
            "folds."
        )
    return [(order[:start], order[start:stop]) for start, stop in pairwise(edges)]


def check_minority_size(target: Target, least: int) -> None:
    """Refuse a minority that is too small to hold some of it out."""
    if (count := target.counts[MINORITY]) < least:
        raise ValueError(
            f"The minority class {target.order.by_code.tolist()[MINORITY]!r} has "
            f"{count} sample(s), but holding rows out needs at least {least}. "
            "EUSClassifier can be fitted on fewer."
        )


def trainable_folds(splits: list[Split], target: Target) -> list[Split]:
    """Return the splits that have test rows, and every class to train on."""
    complete = [split for split in splits if target.restricted(split[0]).counts.all()]
    folds = [split for split in complete if len(split[1])]
    if not folds:
        raise ValueError(
            "cv gave no split that has test rows, and every class among its "
            "training rows."
        )
    if skipped := len(splits) - len(complete):
        warn(
            f"{skipped} split(s) lacked a class to train on, and were skipped.",
        )
    return folds


def check_held_out(tests: Sequence[Array], target: Target) -> None:
    """Refuse test parts that together lack a class."""
    if not target.restricted(np.concatenate(tests)).counts.all():
        raise ValueError("cv must hold out rows of both classes, not of one.")


def trains_on_all_rows(splits: list[Split], target: Target) -> bool:
    """Tell whether every row is in some training part; in time order it is not."""
    trained = target.codes == IGNORED
    for train, _ in splits:
        trained[train] = True
    return bool(trained.all())


def _find_edges(times: Array, shared: Array, n_splits: int) -> list[int]:
    """Return where each tested period starts, and the end, for equal shares of rows."""
    size = len(shared) // (n_splits + 1)
    if not size:
        return []
    starts = shared[len(shared) - size * np.arange(n_splits, 0, -1)]
    return [*times.searchsorted(starts).tolist(), len(times)]


def _blocked_splits(
    target: Target,
    times: Floats | None,
    groups: Array | None,
    copies: Array | None,
    n_folds: int,
) -> list[Split]:
    """Return splits that each hold out a block of time, or none if that cannot be.

    A group goes whole into the block of its middle row. If most groups last through
    many blocks, as in a panel, there are no such splits.
    """
    if times is None:
        return []
    used = target.used_rows
    times, codes = times[used], target.codes[used]
    blocks = own = time_blocks(times, codes, n_folds)
    units = copies if groups is None else _join_groups(groups, copies, target)
    if units is not None:
        _, place, sizes = np.unique(
            units[used], return_inverse=True, return_counts=True
        )
        middles = times[np.lexsort((times, place))][sizes.cumsum() - sizes // 2 - 1]
        blocks = time_blocks(middles[place], codes, n_folds)
        if groups is not None and np.mean(np.abs(blocks - own) <= own.max() // 5) < 0.5:
            return []
    n_blocks, splits = blocks.max() + 1, []
    for block in range(n_blocks):
        train, test = used[blocks != block], used[blocks == block]
        if not target.restricted(train).counts.all():
            return []
        # Each fold gives the model a member, so few blocks are tested in parts.
        n_parts = min(n_folds // n_blocks, len(test))
        splits += [(train, test[part::n_parts]) for part in range(n_parts)]
    return splits


def _stratified_splits(
    target: Target,
    groups: Array | None,
    copies: Array | None,
    n_folds: int,
    n_repeats: int,
    seed: int,
) -> Iterator[Split]:
    used, rng = target.used_rows, np.random.RandomState(seed)
    if groups is not None:
        groups = _join_groups(groups, copies, target)[used]
    # Without groups, only the originals are split, and each copy follows its own.
    originals = used if copies is None or groups is not None else copies[used]
    rows = used[originals == used]
    codes, fold_of = target.codes[rows], np.empty(len(target.codes), dtype=np.int32)
    n_folds = min(n_folds, _most_folds(codes, groups))
    for _ in range(n_repeats):
        if groups is None:
            splitter = StratifiedKFold(n_folds, shuffle=True, random_state=rng)
            splits = splitter.split(codes, codes)
        else:
            splits = _grouped_splits(codes, groups, n_folds, rng)
        for number, (_, test) in enumerate(splits):
            fold_of[rows[test]] = number
        numbers = fold_of[originals]
        yield from ((used[numbers != i], used[numbers == i]) for i in range(n_folds))


def _grouped_splits(
    codes: Array, groups: Array, n_folds: int, rng: np.random.RandomState
) -> Iterable[Split]:
    """Return shuffled, stratified splits that keep each group whole."""
    # Before scikit-learn 1.8, shuffle=True spoiled the stratification of groups.
    # Numbering them at random shuffles them as well.
    names, places = np.unique(groups, return_inverse=True)
    groups = rng.permutation(len(names))[places]
    if len(names) <= 30 * n_folds:
        return list(StratifiedGroupKFold(n_folds).split(codes, codes, groups))
    # That splitter takes a step of Python for each group. Many are dealt out instead,
    # in the order of their counts of each class.
    counts = [np.bincount(groups, codes == code) for code in np.unique(codes)[::-1]]
    folds = (np.argsort(np.lexsort(counts)) % n_folds)[groups]
    return list(PredefinedSplit(folds).split())


def _join_groups(groups: Array, copies: Array | None, target: Target) -> Array:
    """Join the groups that share a copy, unless that leaves one with too much."""
    if copies is None:
        return groups
    joined = link(groups, groups[copies], groups.max() + 1)[groups]
    for rows in target.rows_by_code():
        largest = np.bincount(joined[rows]).max()
        if largest > max(len(rows) / 3, np.bincount(groups[rows]).max()):
            return groups
    return joined


def _warn_if_parted(copies: Array, folds: list[Split], target: Target) -> None:
    leaked = []
    for train, test in folds:
        trained = np.zeros(len(copies), dtype=bool)
        trained[copies[train]] = True
        leaked.append(trained[copies[test[target.codes[test] == MINORITY]]])
    if (found := np.concatenate(leaked)).sum() > _MOST_LEAKED * len(found):
        warn(
            f"{found.mean():.0%} of the held-out minority rows have a copy or a "
            "near-copy among the training rows, so held-out scores will reward "
            "memorising. Drop the duplicate rows, or give `cv` as a number of folds, "
            "which keeps copies together.",
            DuplicateRowsWarning,
        )


def _splitter_splits(
    splitter: Any, X: Table, target: Target, groups: Array | None
) -> Iterator[Split]:
    used = target.used_rows
    X = X if len(used) == X.shape[0] else take_rows(X, used)
    groups = None if groups is None else groups[used]
    for train, test in splitter.split(X, target.labels_of(used), groups):
        yield used[train], used[test]


def _listed_splits(cv: Any, target: Target) -> Iterator[Split]:
    """Yield splits that name the original rows, without the rows of weight zero."""
    rows, used = np.arange(len(target.codes)), target.codes != IGNORED
    expected = (
        "cv must be a number of folds, a splitter, or a list of (train, test) pairs "
        f"of row numbers below {len(rows)}"
    )
    try:
        pairs = cv.split() if isinstance(cv, PredefinedSplit) else cv
        splits = [(rows[np.asarray(a)], rows[np.asarray(b)]) for a, b in pairs]
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{expected}: {error}.") from error
    if not splits or any(side.ndim != 1 for split in splits for side in split):
        raise ValueError(f"{expected}, but it holds no such pair.")
    yield from ((train[used[train]], test[used[test]]) for train, test in splits)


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


def _check_apart(
    number: int, split: Split, groups: Array | None, names: Array | None, n_rows: int
) -> None:
    train, test = split if groups is None else (groups[split[0]], groups[split[1]])
    trained = np.zeros(n_rows, dtype=bool)
    trained[train] = True
    if len(shared := test[trained[test]]):
        unit, found = ("row", shared) if names is None else ("group", names[shared])
        raise ValueError(
            f"Fold {number} has {unit} {found.tolist()[0]!r} in both its training and "
            f"its test part. Use a cv that keeps each {unit} on one side."
        )
