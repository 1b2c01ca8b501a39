"""Held-out scores, which rise towards the minority."""

from dataclasses import dataclass, replace

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._data.labels import MINORITY, Target

_BINS = 1024
_WILD = 20  # times the range that holds most of each class


@record("held_out")
@dataclass(frozen=True, eq=False)
class HeldOut:
    """The scores of rows that their scorers were not fitted on."""

    scores: Floats
    is_minority: Array
    weights: Floats
    n_copies: float = 1.0  # how many times a typical minority row is present
    # The finished model's score for each row that has many equals, and else NaN.
    final_scores: Floats | None = None

    @classmethod
    def of_rows(
        cls, scores: Floats, rows: Array, target: Target, copies: Array | None = None
    ) -> "HeldOut":
        """Pair the scores of some rows with their labels and weights."""
        rare, n_copies = target.codes[rows] == MINORITY, 1.0
        if copies is not None:
            sizes = np.unique(copies[rows[rare]], return_counts=True)[1]
            n_copies = float(sizes @ sizes / sizes.sum())
        return cls(scores, rare, target.weights_of(rows), n_copies)

    def check(self) -> None:
        """Refuse columns of different lengths."""
        for name in "scores", "is_minority", "weights", "final_scores":
            if (column := getattr(self, name)) is not None:
                check_shape(name, column, self.scores.size)

    def operating_points(self) -> dict[str, Floats]:
        """Tabulate the exact counts with each distinct score as the threshold."""
        thresholds, place = np.unique(self.scores, return_inverse=True)
        tp, fp = (
            np.bincount(place, self.weights * side)[::-1].cumsum()[::-1]
            for side in (self.is_minority, ~self.is_minority)
        )
        return {
            "threshold": thresholds,
            "recall": tp / tp[0],
            "a_minus": 1 - fp / fp[0],
            "precision": tp / (tp + fp),
            "share_flagged": (tp + fp) / (tp[0] + fp[0]),
        }

    def n_flagged(self) -> Floats:
        """Return, for each operating point, how many distinct rows it is worth."""
        place = np.unique(self.scores, return_inverse=True)[1]
        total, squares = (
            np.bincount(place, self.weights**power)[::-1].cumsum()[::-1]
            for power in (1, 2)
        )
        return np.asarray(total**2 / squares / self.n_copies)

    def spread(self) -> float:
        """Return the standard deviation of the scores, were the classes balanced."""
        sides = self.clipped().by_class()
        (mean_a, sd_a), (mean_b, sd_b) = (_moments(*side) for side in sides)
        return float(np.sqrt((sd_a**2 + sd_b**2) / 2 + (mean_a - mean_b) ** 2 / 4))

    def clipped(self) -> "HeldOut":
        """Return these rows with no wild score, for steps that one would upset."""
        return replace(self, scores=clip_wild_scores(self.scores, self.is_minority))

    def tied(self) -> "HeldOut":
        """Return these rows with one score for equal rows, as new rows will get.

        Only the spread of these scores is to be trusted: they are not held out.
        """
        if (final := self.final_scores) is None:
            return self
        return replace(self, scores=np.where(np.isnan(final), self.scores, final))

    @property
    def n_minority(self) -> float:
        """The number of distinct, equally weighted rows that the minority is worth."""
        return max(_effective_count(self.weights[self.is_minority]) / self.n_copies, 1)

    def by_class(self) -> list[tuple[Floats, Floats]]:
        """Return the scores and weights of the minority, then of the majority."""
        masks = self.is_minority, ~self.is_minority
        return [(self.scores[mask], self.weights[mask]) for mask in masks]

    def smoothed_counts(self) -> tuple[Floats, tuple[Floats, Floats, Floats, Floats]]:
        """Return thresholds, and the shares tp, fn, fp and tn at each.

        With few minority rows the exact counts are a coarse staircase whose highest
        step is mostly luck. So each score is spread out by a Gaussian kernel.
        """
        rows = self.clipped()
        sides = rows.by_class()
        widths = [_bandwidth(*side) for side in sides]
        pad = 4 * max(widths) + 0.01 * np.ptp(rows.scores) + 1e-6
        low, high = rows.scores.min() - pad, rows.scores.max() + pad
        step, total = (high - low) / _BINS, self.weights.sum()
        counts = []
        for (scores, weights), width in zip(sides, widths, strict=True):
            bins = ((scores - low) / step).astype(np.intp)
            sigma = max(width / step, 1e-3)
            reach = np.arange(-int(4 * sigma), int(4 * sigma) + 1)
            bell = np.exp(-0.5 * (reach / sigma) ** 2)
            mass = np.bincount(bins, weights, _BINS) / total
            below = np.convolve(mass, bell / bell.sum(), mode="same").cumsum()
            counts += [below[-1] - below, below]
        tp, fn, fp, tn = counts
        return low + step * np.arange(1, _BINS + 1), (tp, fn, fp, tn)


def clip_wild_scores(scores: Floats, is_minority: Array) -> Floats:
    """Bring the few scores that lie far beyond all others back to the nearest one."""
    ends = []
    for side in (scores[is_minority], scores[~is_minority]):
        cut = min(len(side) // 10 + 1, (len(side) - 1) // 2)
        ends += np.partition(side, [cut, -1 - cut])[[cut, -1 - cut]].tolist()
    low, high = min(ends), max(ends)
    reach = _WILD * (high - low) or np.inf
    ordinary = scores[(low - reach <= scores) & (scores <= high + reach)]
    return scores.clip(ordinary.min(), ordinary.max())


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return the values below which these shares of the weight lie."""
    rising = np.argsort(values)
    below = weights[rising].cumsum() - weights[rising] / 2
    return np.asarray(np.interp(levels * weights.sum(), below, values[rising]))


def _effective_count(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _moments(scores: Floats, weights: Floats) -> tuple[float, float]:
    mean = scores @ weights / weights.sum()
    return mean, np.sqrt((scores - mean) ** 2 @ weights / weights.sum())


def _bandwidth(scores: Floats, weights: Floats) -> float:
    """Return the kernel's width by Silverman's rule of thumb."""
    return float(0.9 * _moments(scores, weights)[1] * _effective_count(weights) ** -0.2)
