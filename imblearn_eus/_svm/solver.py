"""What either solver is given and returns, and how an SVC's settings map to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TypeAlias

import numpy as np
from sklearn.svm import SVC
from sklearn.utils import compute_class_weight

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.checks import (
    check_choice,
    check_count,
    check_positive,
    has_numba,
    require,
)
from imblearn_eus._base.records import record
from imblearn_eus._data.labels import Target
from imblearn_eus._data.wild_rows import drop_wild_rows

# Each path is a gamma, and the values of C to solve for under it, in rising order.
Paths: TypeAlias = Sequence[tuple[float, Sequence[float]]]
# Settings that both solvers obey, or that matter only after the solve, if at all.
_UNDERSTOOD = {
    *("C", "gamma", "class_weight", "tol", "max_iter", "cache_size", "shrinking"),
    *("degree", "coef0", "break_ties", "decision_function_shape", "random_state"),
}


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


def unsupported_setting(svc: SVC) -> str | None:
    """Return a setting of this SVC that our own solvers would not obey, if any."""
    if np.inf == svc.C:
        return "C=inf"
    defaults = SVC().get_params()
    for name, value in svc.get_params().items():
        if name not in _UNDERSTOOD and value and value != defaults[name]:
            return f"{name}={value!r}"
    return None


def choose_solver(solver: str, why_not_smo: str | None = None) -> str:
    """Resolve ``solver`` to "smo" or "libsvm"."""
    check_choice("solver", solver, ("auto", "smo", "libsvm"))
    if solver == "smo" and why_not_smo:
        raise ValueError(
            "solver='smo' fits plain RBF SVCs, and cannot be used "
            f"here: {why_not_smo}. Use solver='auto'."
        )
    if solver == "smo":
        require("fast", "numba")
    return "libsvm" if solver == "libsvm" or why_not_smo or not has_numba() else "smo"


def check_limits(svc: SVC) -> Limits:
    """Check the numbers that an SVC was given, and return those that limit a solve."""
    if np.inf != svc.C:  # a hard margin
        check_positive("The SVC's C", svc.C)
    check_choice("The SVC's shrinking", svc.shrinking, (True, False))
    return Limits(
        check_positive("The SVC's tol", svc.tol),
        check_count("The SVC's max_iter", svc.max_iter, least=-1),
        check_positive("The SVC's cache_size", svc.cache_size),
        bool(svc.shrinking),
    )


def resolve_gamma(gamma: str | float, subsets: Iterable[Table]) -> float:
    """Return one gamma for all members, reading the subsets only for "scale"."""
    if gamma == "scale":
        return float(np.median([scale_gamma(subset) for subset in subsets]))
    if gamma == "auto":
        return float(1 / next(iter(subsets)).shape[1])
    if isinstance(gamma, str) or not 0 <= gamma < np.inf:
        raise ValueError(
            "The SVC's gamma must be 'scale', 'auto' or a finite number that is not "
            f"negative; got {gamma!r}."
        )
    return float(gamma)


def scale_gamma(X: Table) -> float:
    """Return the value that SVC gives to ``gamma="scale"``, wild rows aside."""
    variance = drop_wild_rows(X)[1].mean() / X.shape[1]
    return float(1 / (X.shape[1] * variance)) if variance > 1e-300 else 1.0


def class_weights(svc: SVC, target: Target, rows: Array) -> Floats:
    """Return the SVC's ``class_weight`` by code, for a member with these rows."""
    if svc.class_weight is None:
        return np.ones(len(target.counts))
    order = target.order
    weights: Floats = compute_class_weight(
        svc.class_weight, classes=order.classes, y=target.labels_of(rows)
    )
    if not np.all((weights > 0) & np.isfinite(weights)):
        raise ValueError(
            f"class_weight must be positive and finite; got {svc.class_weight!r}."
        )
    return weights[order.positions]
