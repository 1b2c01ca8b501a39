"""The weights of a stack, against scikit-learn's logistic regression."""

import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from imblearn_eus._fit.stack import fit_stacking
from tests.samples import noise

EVEN = np.full(3, 1 / 3)


def test_with_many_rows_the_weights_are_those_of_a_logistic_regression():
    X, y = noise(n_majority=9000, n_minority=1000)
    scores = (X + np.outer(y, [1.5, 0.5, 1])) * [1, 100, 0.01] + 7
    shares, weights, _ = fit_stacking(scores, y == 1, np.ones(len(y)), EVEN)
    plain = LogisticRegression(C=1e9, class_weight={0: 1 / 3, 1: 1})
    coef = plain.fit(scores / scores.std(axis=0), y).coef_[0] / scores.std(axis=0)
    assert_allclose(weights / weights[0], coef / coef[0], rtol=0.01)
    assert_allclose(shares.sum(), 1)


def test_a_backward_or_constant_column_gets_no_weight():
    X, y = noise(n_majority=900, n_minority=100)
    scores = (X + np.outer(y, [1, -1, 0])) * [1, 1, 0]
    assert fit_stacking(scores, y == 1, np.ones(1000), EVEN)[0].tolist() == [1, 0, 0]


def test_if_no_column_tells_the_shares_are_the_prior():
    X, y = noise()
    shares = fit_stacking(X - 2 * y[:, None], y == 1, np.ones(len(y)), EVEN)[0]
    assert_allclose(shares, EVEN)


def test_one_wild_score_changes_no_weight():
    X, y = noise(n_majority=900, n_minority=100)
    scores, ones = X + np.outer(y, [1.5, 0.5, 1]), np.ones(len(y))
    clean = fit_stacking(scores, y == 1, ones, EVEN)[1]
    scores[y.argmin(), 0] = 1e9
    assert_allclose(fit_stacking(scores, y == 1, ones, EVEN)[1], clean, atol=0.03)


def test_no_column_is_subtracted_to_cancel_the_noise_of_another():
    X, y = noise(n_majority=9000, n_minority=1000)
    shared, own, other = X.T
    scores = np.column_stack([y + shared + 0.3 * own, y + other, shared])
    assert LogisticRegression().fit(scores, y).coef_[0, 2] < -1
    # With the third weight held at zero, the first two columns are equally good.
    shares = fit_stacking(scores, y == 1, np.ones(len(y)), EVEN)[0]
    assert_allclose(shares, [0.5, 0.5, 0], atol=0.05)
