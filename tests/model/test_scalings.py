import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from imblearn_eus._fit.svm_search import feature_weights
from imblearn_eus._model.encoded import Scaler


def scaled(X, ranked):
    scaler = Scaler.fit(X, np.arange(len(X)), np.random.RandomState(0))
    return scaler.transform(X, ranked)


@pytest.mark.parametrize("ranked", [False, True])
@pytest.mark.parametrize("share", [0.02, 0.5])
def test_the_two_values_of_a_column_end_up_two_apart(ranked, share):
    flags = np.where(np.arange(1000) < 1000 * share, 7.0, 3.0)
    assert np.ptp(scaled(flags[:, None], ranked)) == pytest.approx(2)


def test_ranks_are_normal_scores_whatever_the_skew():
    expected = norm.ppf(np.linspace(0.0005, 0.9995, 1000))
    found = scaled(np.exp(3 * expected)[:, None], ranked=True)[:, 0]
    assert_allclose(found[50:-50], expected[50:-50], atol=0.02)


def test_relevance_weights_are_roots_of_importances_with_mean_square_one():
    importances = np.array([0.64, 0.16, 0.16, 0.04])
    assert_allclose(feature_weights("relevance", importances), [1.6, 0.8, 0.8, 0.4])
    assert_allclose(feature_weights("standard", importances), 1)


@pytest.mark.parametrize("ranked", [False, True])
@pytest.mark.parametrize("cells", [[1e-4] * 3, [1e-4, 2e-4, 3e-4]])
def test_a_column_that_the_sample_misses_is_still_scaled(ranked, cells):
    X = np.zeros((400_000, 2))
    X[-3:, 1] = cells
    found = scaled(X, ranked)
    assert found[-1, 1] - found[0, 1] >= 1.99
    assert not found[:, 0].any()


def test_a_wild_cell_does_not_flatten_a_rare_flag():
    X = np.zeros((2000, 1))
    X[:15], X[15] = 1, 999999
    found = scaled(X, ranked=False)
    assert found[0] - found[-1] > 2


@pytest.mark.parametrize("private", [False, True])
def test_a_few_rows_get_the_ranks_that_they_get_in_a_batch(private):
    rng = np.random.RandomState(0)
    X = np.c_[
        rng.normal(size=300), rng.poisson(1, 300), rng.rand(300) < 0.01, [7] * 300
    ]
    scaler = Scaler.fit(X, np.arange(300), rng, private=private)
    new = np.vstack([X[:50], scaler.knots.T, 9 * rng.normal(size=(20, 4))])
    singly = [scaler.transform(row[np.newaxis], True)[0] for row in new]
    np.testing.assert_allclose(singly, scaler.transform(new, True), atol=1e-14)
