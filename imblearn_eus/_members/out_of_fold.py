"""The out-of-fold loop: fit on each fold's subsets, and score the rows left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.rows import take_rows
from imblearn_eus._data.subsets import Subsets
from imblearn_eus._data.target import Target

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class FoldData:
    """The rows that one fold's members train on and score, and no others."""

    rows: Array  # the number that each row of X has in the whole data
    X: Table
    target: Target
    subsets: list[Array]  # for each member, positions in X
    X_test: Table | None  # None if the fold holds nothing out
    seed: int


@dataclass(frozen=True, eq=False)
class Fold:
    """The row numbers that one fold's members train on and score."""

    subsets: Subsets
    test: Array
    seed: int

    def take(self, X: Table, target: Target) -> FoldData:
        """Return the fold's own rows, which are all that a worker is sent."""
        subsets = list(self.subsets)
        if len(subsets) == 1:
            rows, subsets = subsets[0], [np.arange(len(subsets[0]))]
        else:
            rows = np.unique(subsets)
            subsets = [rows.searchsorted(subset) for subset in subsets]
        X_test = take_rows(X, self.test) if len(self.test) else None
        own = take_rows(X, rows), target.restricted(rows)
        return FoldData(rows, *own, subsets, X_test, self.seed)


def fit_folds(
    jobs: Iterable[tuple[Callable[[FoldData], Result], Fold]],
    X: Table,
    target: Target,
    run: Callable[..., list[Any]],
) -> list[Result]:
    """Call each task on its fold's data. ``run`` is a map method of ``Workers``."""
    return run(_call, ((task, fold.take(X, target)) for task, fold in jobs))


def mean_by_row(tests: Sequence[Array], values: Floats, n_rows: int) -> Floats:
    """Average each row's values over the folds that hold it out; NaN if none does."""
    rows = np.concatenate(tests)
    with np.errstate(invalid="ignore"):
        return np.bincount(rows, values, n_rows) / np.bincount(rows, None, n_rows)


def _call(task: Callable[[FoldData], Result], data: FoldData) -> Result:
    return task(data)
