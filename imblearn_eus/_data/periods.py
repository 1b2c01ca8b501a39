"""Cutting rows into blocks of time, and telling how the blocks differ."""

from dataclasses import dataclass

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._data.labels import MINORITY, Target

_PERIODS = 10


@record("periods")
@dataclass(frozen=True, eq=False)
class Periods:
    """The blocks of time that the held-out rows fall in."""

    blocks: Array  # one for each row
    starts: Array  # each block's first time, as a date or a number
    ends: Array

    @classmethod
    def cut(cls, times: Floats, codes: Array, is_date: bool) -> "Periods":
        """Cut rows with these times and classes into about ten blocks."""
        blocks = time_blocks(times, codes, _PERIODS)
        sizes, rising = np.bincount(blocks), coarsen(np.sort(times), is_date)
        starts, ends = rising[sizes.cumsum() - sizes], rising[sizes.cumsum() - 1]
        return cls(blocks.astype(np.uint8), starts, ends)

    def check(self) -> None:
        """Refuse a block that has no start or no end."""
        check_shape("ends", self.ends, self.starts.size)
        check_indices("blocks", self.blocks, self.starts.size)

    def tabulate(
        self, codes: Array, predicted: Array, weights: Floats
    ) -> dict[str, Array]:
        """Return each block's figures, which are NaN where it has too few rows."""

        def share(part: Array, whole: Array | bool = True) -> Floats:
            sums = [
                np.bincount(self.blocks, weights * m) for m in (part & whole, whole)
            ]
            return np.asarray(sums[0] / np.where(sums[1] > 0, sums[1], np.nan))

        rare, flagged = codes == MINORITY, predicted == MINORITY
        recalls = [share(predicted == c, codes == c) for c in range(codes.max() + 1)]
        return {
            "start": self.starts,
            "end": self.ends,
            "rows": np.bincount(self.blocks),
            "minority_share": share(rare),
            "share_flagged": share(flagged),
            "recall": recalls[MINORITY],
            "precision": share(rare, flagged),
            "g_mean": np.prod(np.power(recalls, 1 / len(recalls)), axis=0),
        }


def as_dates(seconds: Floats) -> Array:
    """Return seconds since 1970 as dates."""
    return np.floor(seconds).astype(np.int64).astype("M8[s]")


def coarsen(times: Floats, is_date: bool) -> Array:
    """Round times to a unit that suits their range, so that they tell of no one row."""
    span = np.ptp(times) or 1
    if not is_date:
        return times.round(-int(np.floor(np.log10(span / 100))))
    unit = next((each for each in (86_400, 3600, 60) if each <= span / 20), 1)
    return as_dates(times // unit * unit)


def time_blocks(times: Floats, codes: Array, n_blocks: int) -> Array:
    """Return each row's block of time, from 0 up. Rows of one time share a block.

    The blocks are as even as they can be in both their rows and their minority rows.
    """
    place, rare = np.unique(times, return_inverse=True)[1], codes == MINORITY
    shares = np.bincount(place, 1 / len(rare) + rare / max(rare.sum(), 1)) / 2
    blocks = ((shares.cumsum() - shares / 2) * n_blocks).astype(np.intp)
    return np.asarray(np.unique(blocks, return_inverse=True)[1][place])


def find_immature(times: Floats, target: Target) -> Array | None:
    """Tell which rows are so new that their rare labels seem not to be in yet.

    They are the last rows, over which the share of the rarer classes falls away to
    less than it was in any earlier stretch of that length. A long decline is a trend.
    """
    order = np.argsort(-times, kind="stable")
    found = np.cumsum(target.codes[order] < len(target.counts) - 1)
    n_rows, total = len(order), found[-1]
    lengths = np.flatnonzero(np.diff(times[order])[: n_rows // 3]) + 1
    if not len(lengths):
        return None
    seen = found[lengths - 1]
    expected = lengths * (total - seen) / (n_rows - lengths)
    ratios = (seen + 1e-9) / (expected + 1e-9)
    evidence = np.where(ratios < 0.5, seen * np.log(ratios) + expected - seen, 0)
    best = evidence.argmax()
    length = lengths[best]
    earlier: Array = found[2 * length - 1 :] - found[length - 1 : -length]
    fades = found[length // 3] <= 0.25 * expected[best] / 3
    is_sudden = earlier[0] >= 0.6 * expected[best]
    is_lowest = earlier.min() > 1.5 * seen[best] + 2
    if evidence[best] < 10 or not (fades and is_sudden and is_lowest):
        return None
    return np.asarray(times >= times[order[length - 1]])
