"""The linear family's solver, against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from imblearn_eus._data.labels import encode_target
from imblearn_eus._fit.learners import FoldData
from imblearn_eus._fit.linear import LinearLearner, fit_logistic
from imblearn_eus._model.encoded import EncodedRows, Scaler
from tests.samples import signal


@pytest.mark.parametrize("n_sparse", [0, 40])
def test_it_finds_the_coefficients_of_scikit_learn(n_sparse):
    dense, y = signal(n_majority=400, n_minority=100)
    rng = np.random.default_rng(0)
    wide = 1.0 * (rng.random((500, n_sparse)) < 0.03 + 0.03 * y[:, None])
    wide[:, 3:4] = 0
    weights, penalties = rng.uniform(0.5, 2, 500), np.r_[30, 30, 5, [0.5] * n_sparse]
    ours = fit_logistic(dense, sparse.csr_matrix(wide), y == 1, weights, penalties)
    units = np.sqrt(penalties)
    plain = LogisticRegression(tol=1e-9, max_iter=1000)
    plain.fit(np.hstack([dense, wide]) / units, y, weights)
    assert_allclose(
        np.r_[ours.coef, ours.sparse_coef], plain.coef_[0] / units, atol=0.02
    )
    assert ours.intercept == pytest.approx(plain.intercept_[0], abs=0.02)


def test_sparse_cells_may_be_too_large_for_float32():
    X, y = signal(n_majority=400, n_minority=100)
    wide, rest = sparse.csr_matrix(X), (y == 1, np.ones(500))
    plain = fit_logistic(X[:, :0], wide, *rest, np.ones(3))
    large = fit_logistic(X[:, :0], wide * 1e60, *rest, np.full(3, 1e120))
    assert_allclose(large.sparse_coef * 1e60, plain.sparse_coef, atol=1e-3)


def test_the_minority_weighs_the_square_root_of_the_class_ratio():
    X, y = signal(n_majority=900, n_minority=100)
    scaler = Scaler.fit(X, np.arange(1000), np.random.RandomState(0))
    rows = EncodedRows(X, sparse.csr_matrix((1000, 0)), scaler)
    member = LinearLearner().fit(FoldData.whole(rows, encode_target(y), [0]))
    plain = LogisticRegression(C=0.03, class_weight={0: 1, 1: 3}).fit(rows.scaled, y)
    assert_allclose(member.score(rows), plain.decision_function(rows.scaled), atol=0.05)
