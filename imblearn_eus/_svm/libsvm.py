"""Solving RBF SVMs with libsvm, behind the same calls as the SMO solver."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.rows import dense_rows, take_rows
from imblearn_eus._svm.rbf import exponent_matrix
from imblearn_eus._svm.solver import Limits, Paths, Solution

_WIDE = 96  # from this many features, BLAS on all rows beats libsvm's loop on some


def solve_paths(
    X: Table,
    signs: Floats,
    weights: Floats,
    paths: Paths,
    limits: Limits,
) -> Iterator[Solution]:
    """Solve for each C of each path."""
    for gamma, Cs in paths:
        for svc in _fit_each(X, signs, weights, gamma, Cs, limits):
            [coef], [intercept] = dense_rows(svc.dual_coef_), svc.intercept_
            steps, converged = int(svc.n_iter_[0]), not svc.fit_status_
            yield Solution(svc.support_, coef, float(intercept), steps, converged)


def solve_pairs(
    X: Table, codes: Array, weights: Floats, gamma: float, C: float, limits: Limits
) -> Iterator[Solution]:
    """Solve each of three or more classes against each later one, the negative side."""
    [svc] = _fit_each(X, codes, weights, gamma, [C], limits)
    dual_coef, owners = dense_rows(svc.dual_coef_), codes[svc.support_]
    for pair, (first, second) in enumerate(combinations(svc.classes_, 2)):
        # A vector has a coefficient for each class but its own, in order.
        coef = np.where(owners == first, dual_coef[second - 1], dual_coef[first])
        own = ((owners == first) | (owners == second)) & (coef != 0)
        intercept, steps = float(svc.intercept_[pair]), int(svc.n_iter_[pair])
        converged = not svc.fit_status_
        yield Solution(svc.support_[own], coef[own], intercept, steps, converged)


def _fit_each(
    X: Table,
    y: Array,
    weights: Floats,
    gamma: float,
    Cs: Sequence[float],
    limits: Limits,
) -> Iterator[SVC]:
    wide = sparse.issparse(X) or X.shape[1] >= _WIDE
    if precomputed := wide and 8 * len(y) ** 2 <= limits.cache_bytes:
        X = exponent_matrix(X, gamma, np.float64)
        np.exp(X, out=X)
    elif sparse.issparse(X):
        X = take_rows(X, slice(None))  # gives it the 32-bit indices that libsvm needs
    for C in Cs:
        yield SVC(
            C=C,
            kernel="precomputed" if precomputed else "rbf",
            gamma=gamma,
            tol=limits.tol,
            max_iter=limits.steps_for(len(y)),
            cache_size=limits.cache_size,
            shrinking=limits.shrinking,
            random_state=0,  # unused, but None would advance NumPy's generator
        ).fit(X, y, sample_weight=weights)
