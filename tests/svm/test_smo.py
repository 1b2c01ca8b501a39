import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from imblearn_eus._svm.dual import Limits

pytest.importorskip("numba")
pytest.importorskip("hypothesis")

from hypothesis import given, settings
from hypothesis import strategies as st

from imblearn_eus._svm import smo_loops
from imblearn_eus._svm.smo import solve_path


def problem(seed, n=120, d=4, duplicates=False, weighted=False):
    rng = np.random.default_rng(seed)
    signs = np.resize([1.0, -1.0], n)
    X = rng.normal(size=(n, d)) + 0.4 * signs[:, None]
    if duplicates:
        X = X[rng.integers(n // 3, size=n)]
    weights = np.ones(n)
    if weighted:
        weights = rng.uniform(0.1, 3, n) * np.where(signs > 0, 5, 1)
    return X, signs, weights


def kernel(X, gamma):
    """The kernel as both solvers hold it: rounded to float32."""
    return np.exp(-gamma * cdist(X, X, "sqeuclidean")).astype(np.float32).astype(float)


def dense(support, coef, n):
    return np.bincount(support, coef, minlength=n)


def assert_optimal(solution, X, signs, bounds, gamma, tol=2e-3):
    coef = dense(solution.support, solution.coef, len(X))
    alpha = coef * signs
    margins = signs * (kernel(X, gamma) @ coef + solution.intercept)
    assert solution.converged
    assert abs(coef.sum()) < 1e-8 * bounds.max()
    assert np.all((alpha >= 0) & (alpha <= bounds * (1 + 1e-12)))
    assert np.all(margins[alpha < bounds * (1 - 1e-12)] > 1 - tol)
    assert np.all(margins[alpha > 0] < 1 + tol)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 1000),
    n=st.integers(6, 150),
    d=st.sampled_from([1, 2, 5, 100]),
    C=st.sampled_from([0.01, 0.1, 1, 10, 100, 1000]),
    gamma=st.sampled_from([1e-8, 1e-3, 0.1, 1, 30, 1e6]),
    duplicates=st.booleans(),
    weighted=st.booleans(),
)
def test_meets_kkt_and_libsvms_objective(seed, n, d, C, gamma, duplicates, weighted):
    X, signs, weights = problem(seed, n, d, duplicates, weighted)
    (ours,) = solve_path(X, signs, weights, gamma, [C], Limits())
    assert_optimal(ours, X, signs, C * weights, gamma)

    def objective(coef):
        return signs @ coef - coef @ kernel(X, gamma) @ coef / 2

    svc = SVC(C=C, gamma=gamma).fit(X, signs, sample_weight=weights)
    theirs = objective(dense(svc.support_, svc.dual_coef_[0], n))
    assert objective(dense(ours.support, ours.coef, n)) == pytest.approx(theirs, 1e-3)


def test_each_warm_start_is_optimal():
    X, signs, weights = problem(0, weighted=True)
    Cs = [0.1, 1, 100, 1000]
    for C, found in zip(
        Cs, solve_path(X, signs, weights, 0.2, Cs, Limits()), strict=True
    ):
        assert_optimal(found, X, signs, C * weights, 0.2)


@pytest.mark.parametrize(
    "limits", [Limits(cache_size=1e-9), Limits(cache_size=0.2), Limits(shrinking=False)]
)
def test_small_caches_and_no_shrinking_reach_the_optimum(limits):
    X, signs, weights = problem(1, n=1100, d=3)
    (solution,) = solve_path(X, signs, weights, 0.3, [10], limits)
    assert_optimal(solution, X, signs, 10 * weights, 0.3)


def test_tolerance_and_iteration_limit_are_obeyed():
    X, signs, weights = problem(2)
    (tight,) = solve_path(X, signs, weights, 0.3, [10], Limits(tol=1e-6))
    assert_optimal(tight, X, signs, 10 * weights, 0.3, tol=1e-5)
    (cut,) = solve_path(X, signs, weights, 0.3, [10], Limits(max_iter=37))
    assert (cut.n_steps, cut.converged) == (37, False)


def test_exp_has_nine_digits():
    points = np.linspace(-80, 0, 5001)
    assert_allclose([smo_loops._exp(x) for x in points], np.exp(points), rtol=1e-9)
