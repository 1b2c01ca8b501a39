"""Fitting every candidate on one fold's subsets, and scoring its held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._svm.blend import Term, add_svms
from imblearn_eus._svm.dual import Limits, Solution
from imblearn_eus._svm.kernel_table import KernelTable
from imblearn_eus._svm.scalings import Scaler, feature_weights, forest_importances
from imblearn_eus._svm.settings import Problem, resolve_gamma


class Candidate(NamedTuple):
    """One point of the grid. Sorted, those that share a kernel rise in C."""

    scaling: str
    gamma: float  # a multiple of the "scale" value
    C: float


@dataclass(frozen=True, eq=False)
class Trial:
    """What one candidate did on one fold."""

    term: Term  # the mean of its members
    scores: Floats  # of the held-out rows
    effort: float  # solver steps per training row
    converged: list[bool]


@dataclass(frozen=True, eq=False)
class FoldData:
    """The raw rows that one fold's members train on and score, and no others."""

    rows: Array  # sorted row numbers of X
    X: Floats
    signs: Floats
    weights: Floats
    subsets: list[Array]  # positions in ``rows``
    X_held_out: Floats
    seed: int

    def run(
        self, candidates: Sequence[Candidate], scaler: Scaler, solver: str
    ) -> tuple[dict[Candidate, Trial], Floats]:
        """Return each candidate's trial, and the fold's feature importances."""
        # Importances use labels, so each fold has its own. Learned from all rows,
        # they would let held-out scores find signal in wide noise.
        first = self.subsets[0]
        importances = forest_importances(
            scaler.transform(self.X[first], ranked=False),
            self.signs[first],
            self._balanced(first),
            self.seed,
        )
        trials: dict[Candidate, Trial] = {}
        for scaling, group in groupby(sorted(candidates), lambda c: c.scaling):
            weights = feature_weights(scaling, importances)
            trials |= self._run_scaling(list(group), scaler, weights, solver)
        return trials, importances

    def _run_scaling(
        self, candidates: list[Candidate], scaler: Scaler, weights: Floats, solver: str
    ) -> dict[Candidate, Trial]:
        ranked = candidates[0].scaling == "rank"
        X = scaler.transform(self.X, ranked) * weights
        held_out = scaler.transform(self.X_held_out, ranked) * weights
        problems = [
            Problem(subset, X[subset], self.signs[subset], self._balanced(subset))
            for subset in self.subsets
        ]
        scale = resolve_gamma("scale", (problem.X for problem in problems))
        shares, trials = [1 / len(problems)] * len(problems), {}
        for multiple, group in groupby(candidates, lambda c: c.gamma):
            gamma, path = multiple * scale, list(group)
            Cs = [candidate.C for candidate in path]
            paths = [problem.solve(solver, gamma, Cs, Limits()) for problem in problems]
            by_C = list(zip(*paths, strict=True))
            means = [add_svms(members, shares) for members in by_C]
            table = KernelTable.build(
                means, X.__getitem__, np.zeros(len(weights)), gamma
            )
            scores = table.values(held_out).T
            for i, candidate in enumerate(path):
                svm = Solution(
                    self.rows[means[i].support], means[i].coef, means[i].intercept
                )
                trials[candidate] = Trial(
                    Term(ranked, weights, gamma, svm),
                    scores[i],
                    sum(member.n_steps for member in by_C[i])
                    / sum(map(len, self.subsets)),
                    [member.converged for member in by_C[i]],
                )
        return trials

    def _balanced(self, subset: Array) -> Floats:
        """Return row weights of mean 1 in each class, so that C keeps its meaning."""
        weights, side = self.weights[subset], (self.signs[subset] > 0).astype(np.intp)
        return np.asarray(
            weights / (np.bincount(side, weights) / np.bincount(side))[side]
        )
