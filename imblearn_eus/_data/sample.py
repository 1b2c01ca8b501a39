"""The rows that a fit works on: all of them, or a bounded sample of a large table."""

from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._data.folds import Split
from imblearn_eus._data.labels import Target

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
        most = int(np.clip(_MOST_CELLS // width, _FEWEST_ROWS, _MOST_ROWS))
        if target.counts.sum() <= most:
            rows = target.used_rows
            return cls(rows, target.restricted(rows), len(target.codes))
        caps = range(1, most)
        cap = bisect_right(caps, most, key=lambda n: target.counts.clip(max=n).sum())
        parts = [
            rng.choice(rows, cap, replace=False) if len(rows) > cap else rows
            for rows in target.rows_by_code()
        ]
        rows = np.sort(np.concatenate(parts))
        own = target.restricted(rows)
        weights = target.weights_of(rows) * (target.counts / own.counts)[own.codes]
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
