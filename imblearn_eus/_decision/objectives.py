"""What a threshold is chosen for. Each objective chooses its own."""

import warnings
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.stats import binom, hypergeom

from imblearn_eus._base.aliases import Floats
from imblearn_eus._base.parameters import check_positive
from imblearn_eus._decision.held_out import HeldOut


class Objective:
    """A score of the confusion counts, and the choice of a threshold by it."""

    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        """Score confusion counts that sum to 1; more is better."""
        raise NotImplementedError

    def best_threshold(self, held_out: HeldOut) -> tuple[float, float]:
        """Return the best threshold, and the score there."""
        thresholds, counts = held_out.smoothed_counts()
        scores = self.score(*counts)
        # Well separated classes give a plateau, and its middle is safest.
        best = np.flatnonzero(scores >= scores.max() - 1e-12)
        return float(thresholds[best[len(best) // 2]]), float(scores.max())

    def warn_if_unmet(self, held_out: HeldOut) -> None:
        """Warn if no threshold can keep what this objective promises."""


class _GMean(Objective):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        return np.sqrt(tp / (tp + fn) * tn / (tn + fp))


class _F1(Objective):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        return 2 * tp / (2 * tp + fn + fp)


class _MCC(Objective):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        margins = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        return (tp * tn - fp * fn) / np.maximum(margins, 1e-300)


@dataclass(frozen=True)
class Cost(Objective):
    """Objective: the lowest mean cost of mistakes. The minority is the positive class.

    Its score, as in ``best_score_``, is minus the cost per row.

    Parameters
    ----------
    false_negative : float, default=1
        The cost of missing a minority row.
    false_positive : float, default=1
        The cost of flagging a majority row.

    Examples
    --------
    >>> from imblearn_eus.metrics import Cost
    >>> Cost(false_negative=10)
    Cost(false_negative=10, false_positive=1)
    """

    false_negative: float = 1
    false_positive: float = 1

    def __post_init__(self) -> None:
        check_positive("false_negative", self.false_negative)
        check_positive("false_positive", self.false_positive)

    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        """Return minus the cost per row."""
        return -(self.false_negative * fn + self.false_positive * fp)


@dataclass(frozen=True)
class MinRecall(Objective):
    """Objective: flag as few rows as possible while keeping the minority's recall.

    Its score, as in ``best_score_``, is the share of rows that are not flagged.

    Parameters
    ----------
    recall : float
        The recall to keep on new data, between 0 and 1.
    confidence : float, default=0.9
        How sure to be of keeping it, both in the long run and on a new batch with as
        many minority rows as ``fit`` had. A smaller batch misses it more often.

    Examples
    --------
    >>> from imblearn_eus.metrics import MinRecall
    >>> MinRecall(0.95)
    MinRecall(recall=0.95, confidence=0.9)
    """

    recall: float
    confidence: float = 0.9

    def __post_init__(self) -> None:
        check_positive("recall", self.recall, below=1)
        check_positive("confidence", self.confidence, below=1)

    def best_threshold(self, held_out: HeldOut) -> tuple[float, float]:
        """Return the highest safe threshold, and the share of rows not flagged."""
        allowed = self._allowed_misses(held_out)
        scores, weights = held_out.by_class()[0]
        rising = np.argsort(scores)
        place = (weights[rising].cumsum() / weights.sum()).searchsorted(allowed + 1e-9)
        # Were the score taken at the threshold itself, a search would pick the
        # candidate whose threshold is high by luck, and lose the margin.
        tp, fn, _, tn = held_out.smoothed_counts()[1]
        missed = max(allowed, 0) + 1 / held_out.n_minority
        score = np.interp(missed, fn / (tp + fn), fn + tn)
        return float(scores[rising[place]]), float(score)

    def warn_if_unmet(self, held_out: HeldOut) -> None:
        """Warn if the minority is too small for the confidence."""
        if self._allowed_misses(held_out) < 0:
            needed = np.ceil(np.log1p(-self.confidence) / np.log(self.recall))
            warnings.warn(
                f"{self} needs at least {needed:.0f} held-out minority rows, but "
                f"there are {held_out.n_minority:.0f}. The threshold flags all of "
                "them, and gives less confidence than was asked.",
                stacklevel=2,
            )

    def _allowed_misses(self, held_out: HeldOut) -> float:
        """Return the share of held-out minority rows that may fall below the cut.

        Negative means that even the lowest score is not sure enough.
        """
        n = round(held_out.n_minority)
        return (_safe_rank(n, self.recall, self.confidence) - 1) / n


_NAMED = {"g_mean": _GMean(), "f1": _F1(), "mcc": _MCC()}


def check_objective(objective: Any) -> Objective:
    """Return the objective that a parameter's value stands for."""
    found = _NAMED.get(objective) if isinstance(objective, str) else objective
    if not isinstance(found, Objective):
        raise ValueError(
            "objective must be 'g_mean', 'f1', 'mcc', Cost(...) or MinRecall(...); "
            f"got {objective!r}."
        )
    return found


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
