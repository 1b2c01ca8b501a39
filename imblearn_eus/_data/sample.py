"""The rows that a fit works on: all of them, or a bounded sample of a large table."""

from bisect import bisect_right
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Seed
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._data.folds import Split
from imblearn_eus._data.labels import ClassOrder, Target

_MOST_CELLS = 2**24
_FEWEST_ROWS, _MOST_ROWS = 40_000, 200_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of the rows that have weight. Their weights stand for the rest too."""

    rows: Array  # sorted row numbers
    target: Target  # of those rows
    n_rows: int  # in the whole table

    @classmethod
    def draw(cls, target: Target, width: int, rng: np.random.RandomState) -> "Sample":
        """Cut the largest classes until rows of this width fit the budget."""
        most = most_rows(width)
        if target.counts.sum() <= most:
            rows = target.used_rows
            return cls(rows, target.restricted(rows), len(target.codes))
        cap = class_cap(target.counts, most)
        parts = [
            rng.choice(rows, cap, replace=False) if len(rows) > cap else rows
            for rows in target.rows_by_code()
        ]
        rows = np.sort(np.concatenate(parts))
        own = target.restricted(rows)
        weights, used = target.weights_of(rows), target.used_rows
        totals = np.bincount(target.codes[used], target.given_weights(used))
        weights = weights * (totals / np.bincount(own.codes, weights))[own.codes]
        return cls(rows, replace(own, weights=weights), len(target.codes))

    def expand(self, values: Array, fill: float) -> Array:
        """Return a value for every row of the table, ``fill`` outside the sample."""
        whole = np.full((self.n_rows, *values.shape[1:]), fill, dtype=values.dtype)
        whole[self.rows] = values
        return whole

    def restrict(self, splits: list[Split]) -> list[Split]:
        """Turn splits of the whole table into splits of the sample."""
        places = self.expand(np.arange(len(self.rows), dtype=np.int32), -1)
        moved = ((places[train], places[test]) for train, test in splits)
        return [(train[train >= 0], test[test >= 0]) for train, test in moved]


@dataclass(frozen=True, eq=False)
class SubjectCounts:
    """The rows that subjects have in the whole table. A key may come several times."""

    keys: Any  # a pandas series
    codes: Array  # of a class
    rows: Array


@dataclass(frozen=True, eq=False)
class Draw:
    """How rows were drawn from a table that was never in memory as a whole."""

    weights: Floats  # how many of the table's rows each stands for
    strata: Array  # a number for each row's label, as the table spells it
    # Reads a column again. It gives keys, strata, and the rows of each such pair.
    read_subjects: Callable[[Hashable], tuple[Any, Array, Array]]

    def take(self, rows: Array) -> "Draw":
        """Return the draw of some rows."""
        return replace(self, weights=self.weights[rows], strata=self.strata[rows])

    def weigh(self, target: Target) -> Target:
        """Return the rows' target with their weights, and the whole table's order."""
        totals = np.bincount(target.codes, self.weights).round()
        rarest_first = np.argsort(totals, kind="stable")
        codes = np.argsort(rarest_first).astype(target.codes.dtype)[target.codes]
        order = ClassOrder(target.order.classes, target.order.positions[rarest_first])
        return Target(order, codes, target.counts[rarest_first], self.weights)

    def count_subjects(self, name: Hashable, target: Target) -> SubjectCounts:
        """Count each subject's rows of each class, in another pass over the table."""
        keys, strata, rows = self.read_subjects(name)
        codes = np.full(max(strata.max(initial=0), self.strata.max()) + 1, -1)
        codes[self.strata] = target.codes
        used = (codes[strata] >= 0) & keys.notna().to_numpy()  # with a label and a key
        return SubjectCounts(keys[used], codes[strata[used]], rows[used])


def sampling_seed(random_state: Seed) -> int:
    """Return a seed for reading a table, and leave a generator as it was."""
    return draw_seeds(make_generator(deepcopy(random_state)), 1)[0]


def most_rows(width: int) -> int:
    """Return how many rows of this width a fit works on."""
    return int(np.clip(_MOST_CELLS // width, _FEWEST_ROWS, _MOST_ROWS))


def class_cap(counts: Array, most: int) -> int:
    """Return the most rows that a class may keep, for all to keep at most ``most``."""
    return bisect_right(range(1, most), most, key=lambda n: counts.clip(max=n).sum())
