"""Noisy weights are evened out, and weights that mean something are kept."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from imblearn_eus._data.labels import encode_target
from imblearn_eus._fit.weights import effective_count, temper_weights
from imblearn_eus.metrics import g_mean_score
from tests.samples import auto, eus, eus_cv, hybrid, signal

X, Y = signal(0, 520, 80)
RNG = np.random.default_rng(0)
NOISY = 10 ** RNG.uniform(-8, 8, 600)


def tempered(weights, X=X):
    return temper_weights(X, encode_target(Y, weights)).weights


def test_the_effective_count_by_hand():
    assert effective_count(np.array([1e200, 1e200, 2e200])) == pytest.approx(16 / 6)


@pytest.mark.parametrize("by_class", [1, 1e6])
def test_noisy_weights_keep_their_order_and_any_real_weight_of_a_class(by_class):
    given = np.where(np.arange(600) % 100, NOISY, 0) * np.where(Y, by_class, 1)
    found, rare, used = tempered(given), Y == 1, given > 0
    worth = effective_count(found[rare]) / (rare & used).sum()
    assert min(2 * worth, effective_count(found[~rare]) / 200) == pytest.approx(1)
    if by_class == 1:
        assert np.average(Y, weights=found) == pytest.approx(Y.mean(), abs=0.03)
    else:
        assert_allclose(
            np.average(1 - Y, weights=found), np.average(1 - Y, weights=given)
        )
    assert_array_equal(found[rare].argsort(), given[rare].argsort())
    assert not found[~used].any()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "weights",
    [
        np.where(Y, 1e6, 1.0),
        RNG.uniform(0.1, 5, 600),
        np.exp(3 * X[:, 1]),
        np.where(np.abs(X[:, 2]) < 0.3, 1, 1e-6),
    ],
    ids=["by class", "mild", "an amount", "a segment"],
)
def test_other_weights_are_used_as_given(weights, container):
    assert_array_equal(tempered(weights, container(X)), weights)


def test_weights_that_follow_a_category_are_used_as_given():
    plans = RNG.choice(["gold", "basic", "trial"], 600, p=[0.2, 0.4, 0.4])
    frame = pytest.importorskip("pandas").DataFrame({"x": X[:, 0], "plan": plans})
    weights = np.where(plans == "gold", 1000.0, 1)
    assert_array_equal(tempered(weights, frame), weights)


@pytest.mark.parametrize(
    "model", [eus(), eus_cv(), hybrid(), auto(families=["linear"])]
)
def test_noisy_weights_cost_little(model):
    X_new, y_new = signal(1, 1000, 1000)
    plain = g_mean_score(y_new, model.fit(X, Y).predict(X_new))
    for seed in range(3):
        weights = 10 ** np.random.default_rng(seed).uniform(-8, 8, 600)
        weighted = g_mean_score(y_new, model.fit(X, Y, weights).predict(X_new))
        assert weighted > plain - 0.08
