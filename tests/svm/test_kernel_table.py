import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from imblearn_eus._svm import kernel_table
from imblearn_eus._svm.dual import Solution
from imblearn_eus._svm.kernel_table import KernelTable
from imblearn_eus._svm.rbf import find_centre, gram_matrix

GAMMA = 0.3


def plain(svm, vectors, X):
    squares = cdist(X, vectors[svm.support], "sqeuclidean")
    return np.exp(-GAMMA * squares) @ svm.coef + svm.intercept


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
@pytest.mark.parametrize(("allowed", "atol"), [(0, 1e-10), (1e-4, 1e-5)])
def test_every_view_of_the_table_matches_the_formula(
    n_rows, n_vectors, allowed, atol, monkeypatch
):
    monkeypatch.setattr(kernel_table, "_ALLOWED_ERROR", allowed)
    rng = np.random.default_rng(0)
    vectors, X = (
        rng.normal(size=(n_vectors, 4)) + 1e6,
        rng.normal(size=(n_rows, 4)) + 1e6,
    )
    svms = random_svms(rng, n_vectors, 4)
    table, shares = table_of(svms, vectors), rng.uniform(size=4)
    expected = np.column_stack([plain(svm, vectors, X) for svm in svms])
    assert_allclose(table.values(X), expected, atol=atol)
    assert_allclose(table.mixed(shares).values(X)[:, 0], expected @ shares, atol=atol)
    assert_allclose(table.column(2).values(X)[:, 0], expected[:, 2], atol=atol)


def test_joined_tables_keep_their_values_and_share_vectors():
    rng = np.random.default_rng(1)
    vectors, X = rng.normal(size=(20, 3)), rng.normal(size=(9, 3))
    svms = random_svms(rng, 20, 2)
    joined = table_of(svms[:1], vectors).joined(table_of(svms[1:], vectors))
    assert_allclose(
        joined.values(X).T, [plain(svm, vectors, X) for svm in svms], atol=1e-6
    )
    assert len(joined.extended) == len({*svms[0].support, *svms[1].support})


def test_a_remote_support_vector_loses_no_digits():
    rng = np.random.default_rng(2)
    vectors = rng.normal(size=(30, 3))
    vectors[0] += 1e10
    svm = Solution(np.arange(30), rng.normal(size=30), 0.0)
    values = table_of([svm], vectors).values(vectors)[:, 0]
    assert_allclose(values, plain(svm, vectors, vectors), atol=1e-6)


def test_gram_matrix_matches_the_formula():
    X = np.random.default_rng(3).normal(size=(300, 5))
    expected = np.exp(-GAMMA * cdist(X, X, "sqeuclidean"))
    assert_allclose(gram_matrix(X, GAMMA, np.float64), expected, atol=1e-12)


@pytest.mark.parametrize("C", [1, 30, 1e3, 1e7])
def test_large_coefficients_that_cancel_keep_their_digits(C):
    rng = np.random.default_rng(4)
    vectors, X = 0.1 * rng.normal(size=(2, 1000, 3))
    svm = Solution(np.arange(1000), np.tile([C, -C], 500), 0.0)
    values = table_of([svm], vectors).values(X)[:, 0]
    assert_allclose(values, plain(svm, vectors, X), rtol=0, atol=3e-4)
