"""Solving two-class RBF SVMs with the compiled loops. Importing this needs numba."""

from collections.abc import Iterator, Sequence

import numpy as np

from imblearn_eus._base.aliases import Floats
from imblearn_eus._svm.dual import Limits, Solution
from imblearn_eus._svm.rbf import gram_matrix, prefers_gram_matrix
from imblearn_eus._svm.smo_loops import KernelRows, advance

# Compiled code cannot be interrupted, so it returns after about this much arithmetic.
_WORK_PER_BURST = 10**9


def solve_path(
    X: Floats,
    signs: Floats,
    weights: Floats,
    gamma: float,
    Cs: Sequence[float],
    limits: Limits,
) -> Iterator[Solution]:
    """Solve for each C in rising order, starting from the previous solution."""
    n_rows, n_features = X.shape
    kernel = _kernel_rows(X, gamma, limits.cache_bytes)
    burst = max(min(n_rows // 4, 1000, _WORK_PER_BURST // (n_rows * n_features)), 20)
    # The active rows' kernel block is held whole, in a quarter of the cache's size.
    max_active = min(n_rows // 2, int(np.sqrt(limits.cache_bytes / 16)))
    max_active = max_active if limits.shrinking else 0
    max_steps = limits.steps_for(n_rows)

    state = np.zeros((4, n_rows))
    coef, gradient, lower, upper = state
    gradient[:] = signs
    for C in Cs:
        bounds = signs * weights * C
        np.minimum(bounds, 0, out=lower)
        np.maximum(bounds, 0, out=upper)
        taken = 0
        while True:
            steps, top, bottom = advance(
                kernel, state, limits.tol, burst, max_active, max_steps - taken
            )
            taken += steps
            converged = not top - bottom >= limits.tol
            if converged or not steps:
                break
        free = gradient[(lower < coef) & (coef < upper)]
        intercept = free.sum() / len(free) if len(free) else (top + bottom) / 2
        support = np.flatnonzero(coef)
        yield Solution(support, coef[support], float(intercept), taken, converged)


def _kernel_rows(X: Floats, gamma: float, cache_bytes: int) -> KernelRows:
    n_rows = len(X)
    start = np.zeros(1, dtype=np.int64)
    if prefers_gram_matrix(X, cache_bytes):
        slots = np.arange(n_rows, dtype=np.int64)
        cache = gram_matrix(X, gamma, np.float32)
        return KernelRows(np.empty((0, n_rows)), gamma, cache, slots, slots, start)
    n_slots = min(max(cache_bytes // (4 * n_rows), 2), n_rows)
    return KernelRows(
        np.array(X.T, order="C"),
        gamma,
        np.empty((n_slots, n_rows), dtype=np.float32),
        np.full(n_rows, -1, dtype=np.int64),
        np.full(n_slots, -1, dtype=np.int64),
        start,
    )
