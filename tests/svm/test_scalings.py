import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from imblearn_eus._svm.scalings import Scaler, feature_weights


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
