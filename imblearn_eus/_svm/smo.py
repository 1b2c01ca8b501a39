"""Solving RBF SVMs with the compiled loops. Importing this module needs numba."""

from collections.abc import Iterator, Sequence
from math import isqrt

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._svm.kernel import KernelTable
from imblearn_eus._svm.rbf import exponent_matrix, multiples_of, squared_norms
from imblearn_eus._svm.smo_loops import KernelRows, advance, pick_chunk
from imblearn_eus._svm.solver import Limits, Paths, Solution

_FIRST_CACHE = 2**22  # cells; the allocator reuses this much, and maps more afresh
_FAR = 2**16  # past this gamma * |x|**2, float32 features would be too coarse
_WIDE = 96  # features times gammas, from which BLAS on all rows beats a loop on some
_SHARED_ROWS = 512  # up to this size, all pairs of classes share one kernel
_LEAST_CHUNK = 256  # rows, however small the cache
_NONE = np.empty((0, 0), np.float32)


def solve_paths(
    X: Table,
    signs: Floats,
    weights: Floats,
    paths: Paths,
    limits: Limits,
) -> Iterator[Solution]:
    """Solve for each C of each path, starting from the solution for the C before."""
    solvers = _solvers(X, [gamma for gamma, _ in paths], limits.cache_bytes)
    for solver, (_, Cs) in zip(solvers, paths, strict=True):
        states = _start(signs[np.newaxis])
        for C in Cs:
            yield from _solve(solver, states, signs * weights * C, limits)


def solve_pairs(
    X: Table, codes: Array, weights: Floats, gamma: float, C: float, limits: Limits
) -> Iterator[Solution]:
    """Solve each class against each later one, which is the negative side."""
    firsts, seconds = np.triu_indices(codes.max() + 1, 1)
    if len(codes) <= _SHARED_ROWS:
        # One call serves all pairs. The rows of other classes have no room to move.
        signs = 1.0 * (codes == firsts[:, np.newaxis]) - (codes == seconds[:, None])
        [solver] = _solvers(X, [gamma], limits.cache_bytes, least=_SHARED_ROWS)
        yield from _solve(solver, _start(signs), signs * weights * C, limits)
        return
    for first, second in zip(firsts, seconds, strict=True):
        rows = np.flatnonzero((codes == first) | (codes == second))
        signs = np.where(codes[rows] == first, 1.0, -1.0)
        [svm] = solve_paths(X[rows], signs, weights[rows], [(gamma, [C])], limits)
        yield svm.renumbered(rows)


class _InMemory:
    """Solves problems whose whole kernel would fit in the cache."""

    def __init__(self, columns: Array, exponents: Array, multiple: float) -> None:
        n = max(columns.shape[1], len(exponents))
        cache = np.empty((min(n, _FIRST_CACHE // n), n), np.float32)
        slot_of, count = np.full(n, -1, np.int64), np.zeros(1, np.int64)
        self.kernel = KernelRows(columns, exponents, multiple, cache, slot_of, count)

    def run(self, states: Floats, tol: float, max_steps: int) -> Floats:
        """Optimise the states in place; return each one's steps, gap and intercept."""
        outcomes, n = np.zeros((len(states), 3)), states.shape[2]
        while not advance(self.kernel, states, outcomes, tol, max_steps):
            if len(self.kernel.cache) < n:
                cache = np.empty((n, n), np.float32)
                cache[: len(self.kernel.cache)] = self.kernel.cache
                self.kernel = self.kernel._replace(cache=cache)
        return outcomes


class _InChunks:
    """Solves a larger problem by solving one chunk of its rows after another."""

    def __init__(self, X: Table, gamma: float, size: int) -> None:
        self.X, self.gamma, self.size = X, gamma, size

    def run(self, states: Floats, tol: float, max_steps: int) -> Floats:
        """Optimise one state in place; return its steps, gap and intercept."""
        [state], steps = states, 0
        while True:
            rows, gap, intercept = pick_chunk(state, self.size // 2, self.size)
            if not gap >= tol or steps >= max_steps:
                return np.array([[steps, gap, intercept]])
            part = states.take(rows, axis=2)
            [solver] = _solvers(self.X[rows], [self.gamma], 0, least=len(rows))
            goal = max(tol / 2, gap / 30)
            steps += max(int(solver.run(part, goal, max_steps - steps)[0, 0]), 1)
            change = part[0, 0] - state[0, rows]
            state[0, rows] = part[0, 0]
            moved = Solution(rows[change != 0], change[change != 0], 0.0)
            table = KernelTable.of_centred([moved], self.X, [self.gamma])
            state[1] -= table.values(self.X)[:, 0]


def _solvers(
    X: Table, gammas: Sequence[float], cache_bytes: int, least: int = _LEAST_CHUNK
) -> Iterator[_InMemory | _InChunks]:
    """Yield a solver for each gamma; ``least`` rows always count as fitting."""
    n_rows, n_features = X.shape
    by_matrix = (
        sparse.issparse(X)
        or n_features * len(gammas) >= _WIDE
        or squared_norms(X).max() > _FAR / max(*gammas, 1e-300)
    )
    capacity = max(isqrt(cache_bytes // (8 if by_matrix else 4)), least)
    if n_rows > capacity:
        yield from (_InChunks(X, gamma, capacity) for gamma in gammas)
    elif by_matrix:
        exponents = exponent_matrix(X, min(gammas), np.float32)
        yield from (_InMemory(_NONE, exponents, m) for m in multiples_of(gammas))
    else:
        for gamma in gammas:
            columns = np.zeros((-(-n_features // 4) * 4, n_rows), np.float32)
            np.multiply(X.T, np.sqrt(gamma), out=columns[:n_features])
            yield _InMemory(columns, _NONE, 1.0)


def _start(signs: Floats) -> Floats:
    """Return, for each row of signs, the state in which all coefficients are zero."""
    states = np.zeros((len(signs), 4, signs.shape[1]))
    states[:, 1] = signs
    return states


def _solve(
    solver: _InMemory | _InChunks, states: Floats, bounds: Floats, limits: Limits
) -> Iterator[Solution]:
    """Solve from the present states, with coefficients between 0 and ``bounds``."""
    states[:, 2], states[:, 3] = np.minimum(bounds, 0), np.maximum(bounds, 0)
    outcomes = solver.run(states, limits.tol, limits.steps_for(states.shape[2]))
    for coef, (steps, gap, intercept) in zip(
        states[:, 0], outcomes.tolist(), strict=True
    ):
        [support] = coef.nonzero()
        converged = not gap >= limits.tol
        yield Solution(support, coef[support], intercept, int(steps), converged)
