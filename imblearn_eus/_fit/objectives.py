"""What a threshold is chosen for. Each objective chooses its own."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import binom, hypergeom, rankdata

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.checks import check_positive
from imblearn_eus._base.records import check_shape, field_values, record
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus.exceptions import ObjectiveWarning

Class = TypeVar("Class", bound=type)

_OBJECTIVES: dict[str, Any] = {}


def register(name: str) -> Callable[[Class], Class]:
    """Add an objective.

    Users give one without parameters by this name. One with parameters is a dataclass
    that ``imblearn_eus.metrics`` exports, and has this name in model files.
    """

    def add(cls: Class) -> Class:
        _OBJECTIVES[name] = cls
        if not is_dataclass(cls):
            return cls
        cls.__module__ = "imblearn_eus.metrics"
        return record(name)(cls)

    return add


class Objective:
    """A score of the confusion counts, and the choice of a threshold by it."""

    def __repr__(self) -> str:
        names = (name for name, cls in _OBJECTIVES.items() if cls is type(self))
        return repr(next(names, type(self).__name__))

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


@register("g_mean")
class _GMean(Objective):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        return np.sqrt(tp / (tp + fn) * tn / (tn + fp))


@register("f1")
class _F1(Objective):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        return 2 * tp / (2 * tp + fn + fp)


@register("mcc")
class _MCC(Objective):
    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        margins = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        return (tp * tn - fp * fn) / np.maximum(margins, 1e-300)


@register("cost")
@dataclass(frozen=True)
class Cost(Objective):
    """Objective: the lowest mean cost of mistakes. The minority is the positive class.

    Its score, as in ``best_score_``, is minus the cost per row. A cost may be the name
    of a numeric column of X, which then gives each row its own. A row is flagged if
    its expected loss is lower that way; a missing cell counts as the column's median.

    Parameters
    ----------
    false_negative : float or str, default=1
        The cost of missing a minority row.
    false_positive : float or str, default=1
        The cost of flagging a majority row.

    Examples
    --------
    >>> from imblearn_eus.metrics import Cost
    >>> Cost(false_negative=10)
    Cost(false_negative=10, false_positive=1)
    """

    false_negative: float | str = 1
    false_positive: float | str = 1

    def __post_init__(self) -> None:
        for name, cost in field_values(self).items():
            if np.ndim(cost):
                raise ValueError(
                    f"{name} cannot be an array, since new rows need costs too. Put "
                    f"the costs in a column of X, and name it: Cost({name}='amount')."
                )
            if not isinstance(cost, str):
                check_positive(name, cost)

    def score(self, tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Floats:
        """Return minus the cost per row."""
        return -(float(self.false_negative) * fn + float(self.false_positive) * fp)


def cost_columns(objective: Any) -> list[str]:
    """Return the names of the columns that give an objective's costs."""
    costs = field_values(objective).values() if isinstance(objective, Cost) else ()
    return [cost for cost in costs if isinstance(cost, str)]


@record("row_costs")
@dataclass(frozen=True, eq=False)
class RowCosts:
    """The costs of a miss and of a false alarm, each a line of one encoded column."""

    places: Array
    factors: Floats  # 0 for a cost that all rows share
    constants: Floats

    def check(self) -> None:
        """Refuse anything but two lines."""
        for name, values in field_values(self).items():
            check_shape(name, values, 2)

    def __call__(self, numbers: Floats) -> Floats:
        """Return the two costs of each row."""
        return np.asarray(numbers[:, self.places] * self.factors + self.constants)

    @staticmethod
    def break_even(costs: Floats) -> Floats:
        """Return the log-odds at which both answers have the same expected loss."""
        logs = np.log(costs.clip(1e-12))
        return np.asarray(logs[..., 1] - logs[..., 0])


class Constraint(Objective):
    """An objective that keeps one figure within a limit, and maximises another."""


@register("min_recall")
@dataclass(frozen=True)
class MinRecall(Constraint):
    """Objective: flag as few rows as possible while keeping the minority's recall.

    Its score, as in ``best_score_``, is the share of rows that are not flagged.

    Parameters
    ----------
    recall : float
        The recall to keep on new data, between 0 and 1.
    confidence : float, default=0.9
        How sure to be of keeping it, both in the long run and on a new batch with
        half as many rows as ``fit`` had. A smaller batch misses it more often. The
        margin allows for repeated subjects, and for change from period to period.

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
        # candidate whose threshold is high by chance, and lose the margin.
        tp, fn, _, tn = held_out.smoothed_counts()[1]
        missed = max(allowed, 0) + 1 / held_out.n_minority
        score = np.interp(missed, fn / (tp + fn), fn + tn)
        return float(scores[rising[place]]), float(score)

    def shortfall(self, held_out: HeldOut) -> str | None:
        """Say how many minority rows the confidence needs, if there are too few."""
        if self._allowed_misses(held_out) >= 0:
            return None
        n = have = _independent_minority(held_out)
        while not _safe_rank(n, self.recall, self.confidence):
            n += 1 + n // 100
        if n == have:
            cause = "cannot be met, since recall varies too much from period to period"
        else:
            cause = f"needs at least {n} held-out minority rows, but there are {have}"
            if have < held_out.is_minority.sum():
                cause += ", allowing for weights, copies and repeated subjects"
        return (
            f"{cause}. The threshold flags every held-out minority row, and gives less "
            "confidence than was asked."
        )

    def _allowed_misses(self, held_out: HeldOut) -> float:
        """Return the share of held-out minority rows that may fall below the cut.

        Negative means that even the lowest score is not sure enough.
        """
        n = _independent_minority(held_out)
        rank = _safe_rank(n, self.recall, self.confidence)
        if rank and held_out.blocks is not None:
            # A period shifts the minority's scores, on the probit scale. That margin
            # and the one for sampling add up as standard deviations do.
            scores, rare = _normal_scores(held_out), held_out.is_minority
            shift = held_out.between_blocks(scores, rare).margin(self.confidence)
            wanted, safe = ndtri(1 - self.recall), ndtri(rank / (n + 1))
            level = ndtr(wanted - np.hypot(wanted - safe, shift))
            rank = min(rank, int(level * (n + 1) + 1e-6))
        return (rank - 1) / n


@register("min_precision")
@dataclass(frozen=True)
class MinPrecision(Constraint):
    """Objective: find as much of the minority as a required precision allows.

    Its score, as in ``best_score_``, is the recall. If the precision is out of reach,
    the score is negative, and says by how much.

    Parameters
    ----------
    precision : float
        The share of flagged new rows that must be the minority, between 0 and 1.
    confidence : float, default=0.9
        How sure to be of keeping it, both in the long run and on a new batch with
        half as many rows as ``fit`` had. A smaller batch misses it more often. The
        margin allows for repeated subjects, and for change from period to period.

    Examples
    --------
    >>> from imblearn_eus.metrics import MinPrecision
    >>> MinPrecision(0.8)
    MinPrecision(precision=0.8, confidence=0.9)
    """

    precision: float
    confidence: float = 0.9

    def __post_init__(self) -> None:
        check_positive("precision", self.precision, below=1)
        check_positive("confidence", self.confidence, below=1)

    def best_threshold(self, held_out: HeldOut) -> tuple[float, float]:
        """Return the threshold of the highest safe recall, or else the safest one."""
        points, bounds = self._lower_bounds(held_out)
        if bounds.max() < self.precision:
            place, score = bounds.argmax(), bounds.max() - self.precision
        else:
            recalls = np.where(bounds >= self.precision, points["recall"], 0)
            place, score = np.flatnonzero(recalls == recalls.max())[-1], recalls.max()
        return _cut_below(points["threshold"], int(place)), float(score)

    def shortfall(self, held_out: HeldOut) -> str | None:
        """Say how much precision can be promised, if that is too little."""
        points, bounds = self._lower_bounds(held_out)
        if bounds[place := bounds.argmax()] >= self.precision:
            return None
        row = {name: values[place] for name, values in points.items()}
        return (
            f"cannot be met. The most that this confidence allows is a precision of "
            f"{bounds[place]:.2f}, so the threshold is set for that. It flags "
            f"{row['share_flagged']:.1%} of the held-out rows, with precision "
            f"{row['precision']:.2f} and recall {row['recall']:.2f}."
        )

    def _lower_bounds(self, held_out: HeldOut) -> tuple[dict[str, Floats], Floats]:
        """Return the operating points, and Wilson's bound on each one's precision."""
        points, z = held_out.operating_points(), ndtri(self.confidence)
        design_effect, period_margin, bias = self._overdispersion(held_out, points)
        n_flagged = held_out.n_flagged() / design_effect
        p = (points["precision"] - bias).clip(0)
        # Sampling variance: that of the held-out rows, and twice that for the batch.
        spread = z**2 * 3 / n_flagged + period_margin**2
        margin = np.sqrt(spread * p * (1 - p).clip(0) + spread**2 / 4)
        bounds = (p + spread / 2 - np.sign(z) * margin) / (1 + spread)
        # Among the many short lists at the top, one would pass by chance.
        fewest = min(20, held_out.n_minority / 2, n_flagged.max())
        return points, np.where(n_flagged >= fewest, bounds, 0.0)

    def _overdispersion(
        self, held_out: HeldOut, points: dict[str, Floats]
    ) -> list[Floats | float]:
        """Return each point's design effect, and a new period's margin and bias.

        Periods with much of the minority flag the most rows, and the most precisely,
        so the pooled precision is above that of a typical period.
        """
        if held_out.blocks is None and held_out.subjects is None:
            return [held_out.n_copies, 0.0, 0.0]
        rare, falling = held_out.is_minority, np.sort(held_out.scores)[::-1]
        lengths = np.geomspace(len(rare), min(50, len(rare)), 12).astype(np.intp)
        cuts, found = np.unique(falling[lengths - 1]), []
        for cut in cuts:
            flagged = held_out.scores >= cut
            periods = held_out.between_blocks(rare, flagged)
            effect = held_out.design_effect(rare, flagged)
            found.append([effect, periods.margin(self.confidence), periods.size_bias])
        # Each estimate is noisy, and the search would settle on one that is too low.
        floored = np.maximum(found, np.median(found, axis=0).clip(0))
        return [np.interp(points["threshold"], cuts, each) for each in floored.T]


@register("max_flagged")
@dataclass(frozen=True)
class MaxFlagged(Constraint):
    """Objective: find as much of the minority as a budget of flagged rows allows.

    Its score, as in ``best_score_``, is the recall. The budget is kept on average,
    over new rows that are like those in ``fit``. For an exact number of rows, sort a
    batch by ``predict_proba``.

    Parameters
    ----------
    share : float
        The share of rows to flag, between 0 and 1.

    Examples
    --------
    >>> from imblearn_eus.metrics import MaxFlagged
    >>> MaxFlagged(0.05)
    MaxFlagged(share=0.05)
    """

    share: float

    def __post_init__(self) -> None:
        check_positive("share", self.share, below=1)

    def best_threshold(self, held_out: HeldOut) -> tuple[float, float]:
        """Return the lowest threshold within the budget, and the recall there."""
        points, place = self._within_budget(held_out.tied())
        threshold = _cut_below(points["threshold"], place)
        points, place = self._within_budget(held_out)
        return threshold, float(np.append(points["recall"], 0)[place])

    def shortfall(self, held_out: HeldOut) -> str | None:
        """Say how little of the budget is used, if equal scores leave much of it."""
        points, place = self._within_budget(held_out.tied())
        more, used = np.append(points["share_flagged"], 0)[[place - 1, place]]
        n_tied = np.count_nonzero(
            held_out.tied().scores == points["threshold"][place - 1]
        )
        if used >= 0.75 * self.share or n_tied == 1:
            return None
        return (
            f"flags {used:.1%} of the rows. The next {more - used:.1%} share one "
            "score, and would overrun the budget. To fill it, sort a batch by "
            "predict_proba."
        )

    def _within_budget(self, held_out: HeldOut) -> tuple[dict[str, Floats], int]:
        """Return the operating points, and the place of the first within the budget."""
        points = held_out.operating_points()
        return points, int(np.sum(points["share_flagged"] > self.share + 1e-12))


def check_objective(objective: Any, *others: str) -> Objective:
    """Return the objective that a parameter's value stands for.

    ``others`` are further names that the caller takes, for the error to list.
    """
    if isinstance(objective, Objective):
        return objective
    names = [name for name, cls in _OBJECTIVES.items() if not is_dataclass(cls)]
    if isinstance(objective, str) and objective in names:
        return _OBJECTIVES[objective]()  # type: ignore[no-any-return]
    *classes, last = (c.__name__ for n, c in _OBJECTIVES.items() if n not in names)
    raise ValueError(
        f"objective must be {', '.join(map(repr, [*others, *names]))}, or an instance "
        f"of {', '.join(classes)} or {last}; got {objective!r}."
    )


def _why_trivial(held_out: HeldOut, threshold: float) -> str | None:
    """Describe a threshold that flags no row or nearly all, if this is one."""
    flagged, weights = held_out.tied().scores >= threshold, held_out.weights
    common = ~held_out.is_minority
    if flagged.any() and weights @ (flagged & common) < 0.99 * (weights @ common):
        return None
    return (
        f"flags {flagged.sum():,} of the {len(flagged):,} held-out rows, of which "
        f"{np.average(held_out.is_minority, weights=weights):.1%} are the minority. "
        f"That is no better than flagging {'every' if flagged.any() else 'no'} row. "
        "Check the objective's figures, or see operating_points() for other thresholds."
    )


def _cut_below(scores: Floats, place: int) -> float:
    """Return the point midway between one of some rising scores and the one before."""
    padded = np.r_[scores[0] - 1e-6, scores, scores[-1] + 1e-6]
    return float(padded[place : place + 2].mean())


def _normal_scores(held_out: HeldOut) -> Floats:
    """Return each minority row's rank among them as a normal quantile, and else 0."""
    rare, scores = held_out.is_minority, np.zeros(len(held_out.scores))
    scores[rare] = ndtri(rankdata(held_out.scores[rare]) / (rare.sum() + 1))
    return scores


def _independent_minority(held_out: HeldOut) -> int:
    """Return how many independent rows of equal weight the minority is worth."""
    if held_out.subjects is None:
        return round(held_out.n_minority)
    effect = held_out.design_effect(_normal_scores(held_out), held_out.is_minority)
    return max(round(held_out.n_minority * held_out.n_copies / effect), 1)


@lru_cache
def _safe_rank(n: int, recall: float, confidence: float) -> int:
    """Return the highest k for which the k-th lowest of n scores keeps a recall, or 0.

    It keeps it in the long run unless fewer than k scores fell below the true
    quantile, and that count is binomial. But recall is seen on a batch, which is a
    sample too. It has at most m misses if k of the lowest k + m of all the scores are
    old ones, and that count is hypergeometric.
    """
    highest = int(binom.ppf(1 - confidence, n, 1 - recall))
    batch = -(-n // 2)
    m = int(batch * (1 - recall) + 1e-9)

    def unsafe(k: int) -> bool:
        return bool(hypergeom.sf(k - 1, n + batch, n, k + m) < confidence)

    return bisect_left(range(1, highest + 1), True, key=unsafe)
