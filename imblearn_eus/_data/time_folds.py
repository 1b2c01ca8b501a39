"""Folds in time order: each is scored by what was learned from earlier rows."""

from itertools import pairwise

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._data.folds import Split
from imblearn_eus._data.target import MINORITY


def time_splits(
    times: Array, codes: Array, n_splits: int, groups: Array | None = None
) -> list[Split]:
    """Cut the rows into ``n_splits + 1`` periods, and test on each but the first.

    The periods are those of ``TimeSeriesSplit``, except that rows of one time stay
    together. If that leaves a period without some class, they hold equal shares of
    the minority instead. A fold does not train on the groups that it tests.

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
    splits = [(order[:start], order[start:stop]) for start, stop in pairwise(edges)]
    if groups is None:
        return splits
    return [(a[~np.isin(groups[a], groups[b])], b) for a, b in splits]


def _find_edges(times: Array, shared: Array, n_splits: int) -> list[int]:
    """Return where each tested period starts, and the end, for equal shares of rows."""
    size = len(shared) // (n_splits + 1)
    if not size:
        return []
    starts = shared[len(shared) - size * np.arange(n_splits, 0, -1)]
    return [*times.searchsorted(starts).tolist(), len(times)]
