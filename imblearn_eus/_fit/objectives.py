"""What a threshold is chosen for. Each objective chooses its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Floats
from imblearn_eus._base.checks import check_positive
from imblearn_eus._base.records import record
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus.exceptions import ObjectiveWarning

_NEARLY_ALL = 0.99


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
        best = np.flatnonzero(scores >= scores.max() - 1e-12 * np.abs(scores).max())
        return float(thresholds[best[len(best) // 2]]), float(scores.max())

    def shortfall(self, held_out: HeldOut) -> str | None:
        """Say why no threshold keeps what this objective promises, if none does."""
        return None

    def choose_threshold(self, held_out: HeldOut) -> float:
        """Return the best threshold, with a warning if it is of little use."""
        threshold = self.best_threshold(held_out)[0]
        if problem := self.shortfall(held_out) or _why_trivial(held_out, threshold):
            warn(f"The objective {self!r} {problem}", ObjectiveWarning)
        return threshold


class _Named(Objective):
    def __repr__(self) -> str:
        return next(
            repr(name) for name, own in _NAMED.items() if type(own) is type(self)
        )


class _GMean(_Named):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        return np.sqrt(tp / (tp + fn) * tn / (tn + fp))


class _F1(_Named):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        return 2 * tp / (2 * tp + fn + fp)


class _MCC(_Named):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        margins = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        return (tp * tn - fp * fn) / np.maximum(margins, 1e-300)


@record("cost")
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

    __module__ = "imblearn_eus.metrics"

    false_negative: float = 1
    false_positive: float = 1

    def __post_init__(self) -> None:
        check_positive("false_negative", self.false_negative)
        check_positive("false_positive", self.false_positive)

    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        """Return minus the cost per row."""
        return -(self.false_negative * fn + self.false_positive * fp)


_NAMED = {"g_mean": _GMean(), "f1": _F1(), "mcc": _MCC()}


def check_objective(objective: Any) -> Objective:
    """Return the objective that a parameter's value stands for."""
    found = _NAMED.get(objective) if isinstance(objective, str) else objective
    if not isinstance(found, Objective):
        raise ValueError(
            "objective must be 'g_mean', 'f1', 'mcc', or an instance of Cost, "
            f"MinRecall, MinPrecision or MaxFlagged; got {objective!r}."
        )
    return found


def _why_trivial(held_out: HeldOut, threshold: float) -> str | None:
    """Describe a threshold that flags no row or nearly all, if this is one."""
    flagged, weights = held_out.tied().scores >= threshold, held_out.weights
    common = ~held_out.is_minority
    if flagged.any() and weights @ (flagged & common) < _NEARLY_ALL * (
        weights @ common
    ):
        return None
    return (
        f"flags {flagged.sum():,} of the {len(flagged):,} held-out rows, of which "
        f"{np.average(held_out.is_minority, weights=weights):.1%} are the minority. "
        f"That is no better than flagging {'every' if flagged.any() else 'no'} row. "
        "Check the objective's figures, or see operating_points() for other thresholds."
    )
