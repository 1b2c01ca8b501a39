"""Solving two-class RBF SVMs with libsvm, behind the same call as the SMO solver."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Floats
from imblearn_eus._svm.dual import Limits, Solution
from imblearn_eus._svm.rbf import gram_matrix, prefers_gram_matrix


def solve_path(
    X: Floats,
    signs: Floats,
    weights: Floats,
    gamma: float,
    Cs: Sequence[float],
    limits: Limits,
) -> Iterator[Solution]:
    """Solve for each C in turn."""
    precomputed = prefers_gram_matrix(X, limits.cache_bytes)
    data = gram_matrix(X, gamma, np.float64) if precomputed else X
    for C in Cs:
        svc = SVC(
            C=C,
            kernel="precomputed" if precomputed else "rbf",
            gamma=gamma,
            tol=limits.tol,
            max_iter=limits.steps_for(len(X)),
            cache_size=limits.cache_size,
            shrinking=limits.shrinking,
            random_state=0,  # unused, but None would advance NumPy's generator
        ).fit(data, signs, sample_weight=weights)
        yield Solution(
            svc.support_,
            svc.dual_coef_[0],
            float(svc.intercept_[0]),
            int(svc.n_iter_[0]),
            not svc.fit_status_,
        )
