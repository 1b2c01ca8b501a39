"""What a threshold can be chosen for: functions of the confusion counts."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from imblearn_eus._base.aliases import Floats


@dataclass(frozen=True)
class Cost:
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
        _check_between("false_negative", self.false_negative, np.inf)
        _check_between("false_positive", self.false_positive, np.inf)


@dataclass(frozen=True)
class MinRecall:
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
        _check_between("recall", self.recall, 1)
        _check_between("confidence", self.confidence, 1)


Objective: TypeAlias = str | Cost | MinRecall


def check_objective(objective: Any) -> None:
    """Refuse anything that is not an objective."""
    if not isinstance(objective, Objective) or (
        isinstance(objective, str) and objective not in ("g_mean", "f1", "mcc")
    ):
        raise ValueError(
            "objective must be 'g_mean', 'f1', 'mcc', Cost(...) or MinRecall(...); "
            f"got {objective!r}."
        )


def evaluate(
    objective: Objective, tp: Floats, fn: Floats, fp: Floats, tn: Floats
) -> Floats:
    """Score confusion counts that sum to 1; more is better."""
    if isinstance(objective, Cost):
        return -(objective.false_negative * fn + objective.false_positive * fp)
    if isinstance(objective, MinRecall):
        return fn + tn
    if objective == "g_mean":
        return np.sqrt(tp / (tp + fn) * tn / (tn + fp))
    if objective == "f1":
        return 2 * tp / (2 * tp + fn + fp)
    margins = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return (tp * tn - fp * fn) / np.maximum(margins, 1e-300)


def _check_between(name: str, value: Any, top: float) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < top:
        raise ValueError(f"{name} must be above 0 and below {top}; got {value!r}.")
