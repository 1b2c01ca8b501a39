"""Choosing a threshold from held-out scores, which rise towards the minority."""

import warnings
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.stats import binom, hypergeom

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._decision.objectives import MinRecall, Objective, evaluate

_BINS = 1024


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The scores of rows that their scorers were not fitted on."""

    scores: Floats
    is_minority: Array
    weights: Floats

    def best_threshold(self, objective: Objective) -> tuple[float, float]:
        """Return the best threshold for an objective, and its score there."""
        thresholds, counts = self._smoothed_counts()
        merits = evaluate(objective, *counts)
        if isinstance(objective, MinRecall):
            # Were the score taken at the threshold itself, a search would pick the
            # candidate whose threshold is high by luck, and lose the margin.
            tp, fn = counts[:2]
            one_row = 1 / _effective_count(self.weights[self.is_minority])
            missed = max(self._allowed_misses(objective), 0) + one_row
            merit = np.interp(missed, fn / (tp + fn), merits)
            return self._recall_threshold(objective), float(merit)
        # Well separated classes give a plateau, and its middle is safest.
        best = np.flatnonzero(merits >= merits.max() - 1e-12)
        return float(thresholds[best[len(best) // 2]]), float(merits.max())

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

    def spread(self) -> float:
        """Return the standard deviation of the scores, were the classes balanced."""
        (mean_a, sd_a), (mean_b, sd_b) = (_moments(*side) for side in self._sides())
        return float(np.sqrt((sd_a**2 + sd_b**2) / 2 + (mean_a - mean_b) ** 2 / 4))

    def warn_if_too_few(self, objective: Objective) -> None:
        """Warn if no threshold can promise a required recall."""
        if isinstance(objective, MinRecall) and self._allowed_misses(objective) < 0:
            needed = np.ceil(np.log1p(-objective.confidence) / np.log(objective.recall))
            found = _effective_count(self.weights[self.is_minority])
            warnings.warn(
                f"{objective} needs at least {needed:.0f} held-out minority rows, but "
                f"there are {found:.0f}. The threshold flags all of them, and gives "
                "less confidence than was asked.",
                stacklevel=2,
            )

    def _sides(self) -> list[tuple[Floats, Floats]]:
        masks = self.is_minority, ~self.is_minority
        return [(self.scores[mask], self.weights[mask]) for mask in masks]

    def _smoothed_counts(self) -> tuple[Floats, tuple[Floats, Floats, Floats, Floats]]:
        """Return thresholds, and the shares tp, fn, fp and tn at each.

        With few minority rows the exact counts are a coarse staircase whose highest
        step is mostly luck. So each score is spread out by a Gaussian kernel.
        """
        sides = self._sides()
        widths = [_bandwidth(*side) for side in sides]
        pad = 4 * max(widths) + 0.01 * np.ptp(self.scores) + 1e-6
        low, high = self.scores.min() - pad, self.scores.max() + pad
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

    def _allowed_misses(self, objective: MinRecall) -> float:
        """Return the share of held-out minority rows that may fall below the cut.

        Negative means that even the lowest score is not sure enough.
        """
        n = round(_effective_count(self.weights[self.is_minority]))
        return (_safe_rank(n, objective.recall, objective.confidence) - 1) / n

    def _recall_threshold(self, objective: MinRecall) -> float:
        scores, weights = self._sides()[0]
        rising = np.argsort(scores)
        missed = weights[rising].cumsum() / weights.sum()
        place = missed.searchsorted(self._allowed_misses(objective) + 1e-9)
        return float(scores[rising[place]])


@lru_cache
def _safe_rank(n: int, recall: float, confidence: float) -> int:
    """Return the highest k for which the k-th lowest of n scores keeps a recall.

    It keeps it in the long run unless fewer than k scores fell below the true
    quantile, and that count is binomial. But recall is seen on a batch, which has luck
    of its own. A new batch of n has at most m misses if k of the lowest k + m of all
    2n scores are old ones, and that count is hypergeometric.
    """
    highest = int(binom.ppf(1 - confidence, n, 1 - recall))
    m = int(n * (1 - recall) + 1e-9)

    def unsafe(k: int) -> bool:
        return bool(hypergeom.sf(k - 1, 2 * n, n, k + m) < confidence)

    return min(highest, 1 + bisect_left(range(2, highest + 1), True, key=unsafe))


def _effective_count(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _moments(scores: Floats, weights: Floats) -> tuple[float, float]:
    mean = scores @ weights / weights.sum()
    return mean, np.sqrt((scores - mean) ** 2 @ weights / weights.sum())


def _bandwidth(scores: Floats, weights: Floats) -> float:
    """Return the kernel's width by Silverman's rule of thumb."""
    return float(0.9 * _moments(scores, weights)[1] * _effective_count(weights) ** -0.2)
