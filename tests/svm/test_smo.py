from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from imblearn_eus._svm.solver import Limits

pytest.importorskip("numba")
pytest.importorskip("hypothesis")

import numba
from hypothesis import given, settings
from hypothesis import strategies as st

from imblearn_eus._svm import libsvm, smo, smo_loops


def solve_path(X, signs, weights, gamma, Cs, limits):
    return smo.solve_paths(X, signs, weights, [(gamma, Cs)], limits)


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


def test_exp_is_as_close_as_float32_allows():
    points = np.linspace(-80, 0, 5001, dtype=np.float32)
    expected = np.exp(points.astype(float))
    exp = numba.njit(lambda x: smo_loops._exp(x))
    assert_allclose([exp(x) for x in points], expected, rtol=1e-7)


@pytest.mark.parametrize("d", [3, 40])
@pytest.mark.parametrize("limits", [Limits(), Limits(cache_size=1e-9)])
def test_several_gammas_each_reach_their_own_optimum(d, limits):
    X, signs, weights = problem(3, n=300, d=d, weighted=True)
    paths = [(0.1 / d, [1, 10]), (1 / d, [3]), (4 / d, [1, 30])]
    points = [(gamma, C) for gamma, Cs in paths for C in Cs]
    found = smo.solve_paths(X, signs, weights, paths, limits)
    for (gamma, C), solution in zip(points, found, strict=True):
        assert_optimal(solution, X, signs, C * weights, gamma)


@pytest.mark.parametrize("solver", [smo, libsvm])
@pytest.mark.parametrize("limits", [Limits(), Limits(cache_size=1e-9)])
def test_sparse_rows_reach_the_optimum(solver, limits):
    X, signs, weights = problem(4, n=400, d=150)
    X[np.random.default_rng(0).random(X.shape) < 0.95] = 0
    X[:5] = 0
    paths = [(0.1, [10])]
    (found,) = solver.solve_paths(sparse.csr_array(X), signs, weights, paths, limits)
    assert_optimal(found, X, signs, 10 * weights, 0.1)


def test_a_cluster_far_from_the_centre_keeps_its_digits():
    X, signs, weights = problem(5)
    X[:40] += 1e7
    (solution,) = solve_path(X, signs, weights, 0.3, [10], Limits())
    assert_optimal(solution, X, signs, 10 * weights, 0.3)


def test_more_free_rows_than_a_working_set_holds_and_a_cache_that_grows():
    X, signs, weights = problem(6, n=2400, d=8)
    (solution,) = solve_path(X, signs, weights, 1.0, [10], Limits())
    assert (np.abs(solution.coef) < 10).sum() > smo_loops._MOST_ROWS
    assert_optimal(solution, X, signs, 10 * weights, 1.0)


def test_the_iteration_limit_holds_across_chunks():
    X, signs, weights = problem(7, n=900)
    limits = Limits(max_iter=700, cache_size=1e-9)
    (cut,) = solve_path(X, signs, weights, 0.3, [10], limits)
    assert (cut.n_steps, cut.converged) == (700, False)


@pytest.mark.parametrize("solver", [smo, libsvm])
@pytest.mark.parametrize("n", [90, 600])
def test_each_pair_of_classes_is_optimal_on_its_own_rows(solver, n):
    rng = np.random.default_rng(8)
    codes = rng.choice(4, n, p=[0.1, 0.2, 0.3, 0.4])
    X, weights = rng.normal(size=(n, 4)) + np.eye(4)[codes], rng.uniform(0.5, 2, n)
    found = solver.solve_pairs(X, codes, weights, 0.3, 10, Limits())
    for pair, solution in zip(combinations(range(4), 2), found, strict=True):
        rows = np.flatnonzero(np.isin(codes, pair))
        assert np.isin(solution.support, rows).all()
        signs = np.where(codes[rows] == pair[0], 1.0, -1.0)
        own = solution.renumbered(rows.searchsorted(np.arange(n)))
        assert_optimal(own, X[rows], signs, 10 * weights[rows], 0.3)
