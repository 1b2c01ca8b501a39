"""What either solver is given, and what it returns, for one two-class SVM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from imblearn_eus._base.aliases import Array, Floats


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


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted SVM, whose decision value is ``coef @ K(support, x) + intercept``."""

    support: Array  # row numbers
    coef: Floats
    intercept: float
    n_steps: int = 0
    converged: bool = True


@dataclass(frozen=True, eq=False)
class DualProblem:
    """The data of one two-class SVM."""

    rows: Array  # their numbers, by which support vectors are named
    X: Floats  # centred
    signs: Floats
    weights: Floats  # each row's multiple of C

    def solve(
        self, solver: str, gamma: float, Cs: Sequence[float], limits: Limits
    ) -> list[Solution]:
        """Fit an SVM for each C, in rising order."""
        # Imported by name and on the worker, since only one of the two needs numba.
        module = import_module(f".{solver}", __package__)
        path = module.solve_path(self.X, self.signs, self.weights, gamma, Cs, limits)
        return [replace(found, support=self.rows[found.support]) for found in path]
