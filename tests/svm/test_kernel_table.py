import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from imblearn_eus._svm import rbf
from imblearn_eus._svm import sums as kernel_sums
from imblearn_eus._svm.kernel import KernelTable
from imblearn_eus._svm.rbf import exponent_matrix, find_centre
from imblearn_eus._svm.solver import Solution

GAMMA = 0.3


def plain(svm, vectors, X, gamma=GAMMA):
    squares = cdist(X, vectors[svm.support], "sqeuclidean")
    return np.exp(-gamma * squares) @ svm.coef + svm.intercept


def random_svms(rng, n_vectors, count):
    size = n_vectors // 2
    return [
        Solution(
            rng.integers(n_vectors, size=size), rng.normal(size=size), rng.normal()
        )
        for _ in range(count)
    ]


def table_of(svms, vectors):
    return KernelTable.build(svms, vectors.__getitem__, find_centre(vectors), GAMMA)


@pytest.mark.parametrize("n_rows", [1, 255, 700])
@pytest.mark.parametrize("n_vectors", [4, 64, 1300])
@pytest.mark.parametrize(("exact", "atol"), [(True, 1e-10), (False, 1e-5)])
def test_every_view_of_the_table_matches_the_formula(n_rows, n_vectors, exact, atol):
    rng = np.random.default_rng(0)
    vectors, X = (
        rng.normal(size=(n_vectors, 4)) + 1e6,
        rng.normal(size=(n_rows, 4)) + 1e6,
    )
    svms = random_svms(rng, n_vectors, 4)
    table, shares = replace(table_of(svms, vectors), exact=exact), rng.uniform(size=4)
    expected = np.column_stack([plain(svm, vectors, X) for svm in svms])
    assert_allclose(table.values(X), expected, atol=atol)
    assert_allclose(table.mixed(shares).values(X)[:, 0], expected @ shares, atol=atol)
    assert_allclose(table.part(2).values(X)[:, 0], expected[:, 2], atol=atol)
    assert_allclose(table.part(1, width=2).values(X), expected[:, 2:], atol=atol)


def test_joined_tables_keep_their_values_and_share_vectors():
    rng = np.random.default_rng(1)
    vectors, X = rng.normal(size=(20, 3)), rng.normal(size=(9, 3))
    svms = random_svms(rng, 20, 2)
    joined = table_of(svms[:1], vectors).joined(table_of(svms[1:], vectors))
    assert_allclose(
        joined.values(X).T, [plain(svm, vectors, X) for svm in svms], atol=1e-6
    )
    assert len(joined.vectors) == len({*svms[0].support, *svms[1].support})


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_remote_support_vector_loses_no_digits(container):
    rng = np.random.default_rng(2)
    vectors = rng.normal(size=(30, 3))
    vectors[0] += 1e10
    svm = Solution(np.arange(30), rng.normal(size=30), 0.0)
    values = table_of([svm], container(vectors)).values(vectors)[:, 0]
    assert_allclose(values, plain(svm, vectors, vectors), atol=1e-6)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_exponent_matrix_matches_the_formula(container):
    X = np.random.default_rng(3).normal(size=(300, 5))
    expected = -GAMMA * cdist(X, X, "sqeuclidean")
    assert_allclose(
        exponent_matrix(container(X), GAMMA, np.float64), expected, atol=1e-12
    )


@pytest.mark.parametrize("C", [1, 30, 1e3, 1e7])
def test_large_coefficients_that_cancel_keep_their_digits(C):
    rng = np.random.default_rng(4)
    vectors, X = 0.1 * rng.normal(size=(2, 1000, 3))
    svm = Solution(np.arange(1000), np.tile([C, -C], 500), 0.0)
    values = replace(table_of([svm], vectors), exact=False).values(X)[:, 0]
    assert_allclose(values, plain(svm, vectors, X), rtol=0, atol=3e-4)


@pytest.mark.parametrize("n_rows", [3, 300])
@pytest.mark.parametrize(("exact", "atol"), [(True, 1e-10), (False, 1e-5)])
@pytest.mark.parametrize("copies", [1, 8])
def test_columns_with_gammas_of_their_own_match_the_formula(
    n_rows, exact, atol, copies
):
    rng = np.random.default_rng(5)
    vectors, X = rng.normal(size=(600, 3)), rng.normal(size=(n_rows, 3))
    X[0] = 30  # so far away that its kernel values underflow
    gammas = [0.25, 1, 1, 4, 0.7, 0.0625] * copies
    svms = random_svms(rng, 600, len(gammas))
    table = replace(KernelTable.of_centred(svms, vectors, gammas), exact=exact)
    expected = [plain(svm, vectors, X, g) for svm, g in zip(svms, gammas, strict=True)]
    assert_allclose(table.values(X).T, expected, rtol=0, atol=atol)


def test_an_exact_table_answers_alike_without_numba_and_row_by_row(monkeypatch):
    pytest.importorskip("numba")
    rng = np.random.default_rng(6)
    vectors, X = rng.normal(size=(2, 500, 3))
    svm = Solution(np.arange(500), np.tile([1000.0, -1000.0], 250), 0.0)
    table = KernelTable.of_centred([svm] * 4, vectors, [1 / 48, 1 / 12, 1 / 3, 4 / 3])
    compiled = table.values(X)
    one_by_one = np.vstack([table.values(row[np.newaxis]) for row in X])
    monkeypatch.setattr(kernel_sums, "has_numba", lambda: False)
    assert table.exact
    assert_allclose(table.values(X), compiled, rtol=0, atol=1e-9)
    assert_allclose(one_by_one, compiled, rtol=0, atol=1e-9)


@pytest.mark.parametrize("cells", [2**21, 50])
def test_a_sparse_table_matches_the_formula_and_stays_sparse(cells, monkeypatch):
    monkeypatch.setattr(rbf, "_DENSIFIED_CELLS", cells)
    rng = np.random.default_rng(7)
    vectors, X = rng.normal(size=(2, 300, 90)) * (rng.random((2, 300, 90)) < 0.05)
    vectors[:, 3] += 1e7  # as a timestamp would be
    X[:, 3] += 1e7
    svms = random_svms(rng, 300, 3)
    table = pickle.loads(pickle.dumps(table_of(svms, sparse.csr_array(vectors))))
    expected = np.column_stack([plain(svm, vectors, X) for svm in svms])
    nearest = cdist(X, vectors[np.concatenate([s.support for s in svms])]).min(axis=1)
    assert table.vectors.nnz < 10 * table.vectors.shape[0]
    for rows in (X, sparse.csr_matrix(X)):
        assert_allclose(table.values(rows), expected, atol=1e-5)
        assert_allclose(table.max_kernel(rows), np.exp(-GAMMA * nearest**2))
    other = table_of(svms[1:2], sparse.csr_array(vectors + np.eye(90)[3]))
    joined = table.part(0).joined(other).values(X)
    assert_allclose(joined[:, 0], expected[:, 0], atol=1e-5)
    assert_allclose(joined[:, 1], other.values(X)[:, 0], atol=1e-5)


def test_the_compiled_exponential_keeps_fifteen_digits():
    pytest.importorskip("numba")
    X = np.linspace(0, 3, 2001)[:, np.newaxis]
    svm = Solution(np.array([0]), np.array([1.0]), 0.0)
    values = KernelTable.of_centred([svm], X, [1.0]).values(X)
    assert_allclose(values, np.exp(-(X**2)), rtol=5e-15)
