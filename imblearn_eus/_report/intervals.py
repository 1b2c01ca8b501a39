"""Figures with 95% intervals, for rows that may share a subject or a block of time.

A delete-a-group jackknife gives each figure's variance. Wilson's interval then uses the
number of independent rows that would have that variance, as Korn and Graubard do for
surveys. So an interval stays between 0 and 1, and has a width even at either end.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._fit.weights import effective_count

Figure = dict[str, float | None]  # "value", "low" and "high"

_GROUPS = 100
_FEWEST_BLOCKS = 5
_MOST_STEPS = 2000  # of a curve, when it is only the variance that is wanted


@dataclass(frozen=True, eq=False)
class Jackknife:
    """Some weighted rows, and one or two ways to cut them into independent groups.

    Of two ways, the one that gives the wider interval counts.
    """

    weights: Floats
    groupings: dict[str, Array]  # by what the groups are made of

    @classmethod
    def plan(
        cls, weights: Floats, subjects: Array | None, blocks: Array | None
    ) -> "Jackknife":
        """Deal the subjects, or else the rows, into groups; keep blocks as they are."""
        units = np.arange(len(weights)) if subjects is None else subjects
        distinct, units = np.unique(units, return_inverse=True)
        dealt = np.random.default_rng(0).permutation(len(distinct))[units] % _GROUPS
        groupings = {"rows" if subjects is None else "subjects": dealt}
        if blocks is not None:
            groupings["blocks of time"] = blocks
        return cls(weights, groupings).take(slice(None))

    def take(self, rows: Array | slice) -> "Jackknife":
        """Return the plan for some rows; without blocks, if they lie in only a few."""
        groupings = {
            name: groups[rows]
            for place, (name, groups) in enumerate(self.groupings.items())
            if not place or len(np.unique(groups[rows])) >= _FEWEST_BLOCKS
        }
        return Jackknife(self.weights[rows], groupings)

    def mean(self, values: Array, among: Array | bool = True) -> Figure:
        """Return the mean of values from 0 to 1, among some of the rows."""
        among = np.broadcast_to(among, len(values))
        return self.of_sums(np.divide, [values * among, among], among)

    def of_sums(
        self, formula: Callable[..., Any], columns: list[Array], counted: Array
    ) -> Figure:
        """Return a function of weighted sums. It rests on the ``counted`` rows."""

        def sums(groups: Array) -> Floats:
            return np.array([np.bincount(groups, c * self.weights) for c in columns])

        return self._estimate(lambda totals: formula(*totals), sums, counted)

    def ranking(self, scores: Floats, is_class: Array) -> dict[str, Figure]:
        """Return ROC AUC and average precision."""
        steps = np.unique(-scores, return_inverse=True)[1]
        whole = self._by_step(steps, is_class, np.zeros(len(steps), dtype=np.intp))
        # Only the steps that hold rows of the class matter, and the runs between them.
        marks = np.unique(steps[is_class])
        marks = marks[:: len(marks) // _MOST_STEPS + 1]
        coarse = marks.searchsorted(steps) + marks.searchsorted(steps, side="right")
        return {
            name: self._estimate(
                formula,
                lambda groups: self._by_step(coarse, is_class, groups),
                is_class,
                whole,
            )
            for name, formula in _RANKING.items()
        }

    def _by_step(self, steps: Array, is_class: Array, groups: Array) -> Floats:
        """Return the weight by side, step of the score and group."""
        shape = 2, steps.max() + 1, groups.max() + 1
        cells = np.ravel_multi_index((~is_class, steps, groups), shape)
        return np.bincount(cells, self.weights, int(np.prod(shape))).reshape(shape)

    def _estimate(
        self,
        formula: Callable[[Floats], Floats],
        sums: Callable[[Array], Floats],
        counted: Array,
        whole: Floats | None = None,
    ) -> Figure:
        """Apply a formula to sums whose last axis is the groups, less each group."""
        if not counted.any():
            return {"value": None, "low": None, "high": None}
        n_rows, intervals = effective_count(self.weights[counted]), []
        with np.errstate(invalid="ignore", divide="ignore"):
            for groups in self.groupings.values():
                parts = sums(np.unique(groups, return_inverse=True)[1])
                total = parts.sum(axis=-1, keepdims=True)
                value = float(formula(total if whole is None else whole)[0])
                if np.isnan(value):
                    return {"value": None, "low": None, "high": None}
                others = formula(np.maximum(total - parts, 0))
                intervals.append(_wilson(min(value, 1), others, n_rows))
        low, high = max(intervals, key=lambda ends: ends[1] - ends[0])
        return {"value": value, "low": low, "high": high}


def _wilson(value: float, others: Floats, n_rows: float) -> tuple[float, float]:
    """Return the interval of a value, given what it is without each group."""
    if len(others) < 2 or np.isnan(others).any():  # One group holds all the evidence.
        return 0.0, 1.0
    variance = (len(others) - 1) * others.var()
    size = value * (1 - value) / variance if variance > 1e-18 and 0 < value < 1 else 0
    ratio = stdtrit(len(others) - 1, 0.975) ** 2 / (size or n_rows)
    half = np.sqrt(ratio * value * (1 - value) + ratio**2 / 4)
    low, high = (value + ratio / 2 + np.array([-half, half])) / (1 + ratio)
    return max(float(low), 0.0), min(float(high), 1.0)


def _roc_auc(weights: Floats) -> Floats:
    hits, misses = weights
    above = hits.cumsum(axis=0) - hits / 2
    return np.asarray((misses * above).sum(0) / (hits.sum(0) * misses.sum(0)))


def _average_precision(weights: Floats) -> Floats:
    found, flagged = weights[0].cumsum(axis=0), weights.sum(axis=0).cumsum(axis=0)
    precisions = found / np.where(flagged > 0, flagged, 1)
    return np.asarray((weights[0] * precisions).sum(axis=0) / found[-1])


_RANKING: Mapping[str, Callable[[Floats], Floats]] = {
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
}
