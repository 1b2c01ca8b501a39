"""What either solver is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TypeAlias

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import record

# Each path is a gamma, and the values of C to solve for under it, in rising order.
Paths: TypeAlias = Sequence[tuple[float, Sequence[float]]]


@dataclass(frozen=True)
class Limits:
    """When a solve ends, and what it may use. The fields mean what they do in SVC."""

    tol: float = 1e-3
    max_iter: int = -1
    cache_size: float = 200
    shrinking: bool = True

    @property
    def cache_bytes(self) -> int:
        """The memory for kernel values."""
        return int(self.cache_size * 2**20)

    def steps_for(self, n_rows: int) -> int:
        """Return the iteration limit; there is one even when SVC would have none."""
        return self.max_iter if self.max_iter >= 0 else max(10**7, 100 * n_rows)


@record("svm")
@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted SVM, whose decision value is ``coef @ K(support, x) + intercept``."""

    support: Array  # row numbers
    coef: Floats
    intercept: float
    n_steps: int = 0
    converged: bool = True

    def renumbered(self, rows: Array) -> "Solution":
        """Return the same SVM, for a support that was positions in ``rows``."""
        outcome = self.intercept, self.n_steps, self.converged
        return Solution(rows[self.support], self.coef, *outcome)


@dataclass(frozen=True, eq=False)
class DualProblem:
    """The data of one member."""

    rows: Array  # their numbers, by which support vectors are named
    X: Table  # centred
    codes: Array  # of two classes, the lower is the positive side
    weights: Floats  # each row's multiple of C

    def solve_paths(self, solver: str, paths: Paths, limits: Limits) -> list[Solution]:
        """Fit a two-class SVM for each C of each path."""
        data = self.X, np.where(self.codes == 0, 1.0, -1.0), self.weights
        svms = _module(solver).solve_paths(*data, paths, limits)
        return [svm.renumbered(self.rows) for svm in svms]

    def solve_pairs(
        self, solver: str, gamma: float, C: float, limits: Limits
    ) -> list[Solution]:
        """Fit an SVM for each pair of classes, in the order of ``combinations``."""
        if self.codes.max() == 1:
            return self.solve_paths(solver, [(gamma, [C])], limits)
        data = self.X, self.codes, self.weights
        svms = _module(solver).solve_pairs(*data, gamma, C, limits)
        return [svm.renumbered(self.rows) for svm in svms]


def _module(solver: str) -> ModuleType:
    # Imported by name and on the worker, since only one of the two needs numba.
    return import_module(f".{solver}", __package__)
