import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare

from imblearn_eus.datasets import make_checkerboard, make_spiral

both = pytest.mark.parametrize("make", [make_checkerboard, make_spiral])


@both
@pytest.mark.parametrize(("n", "ratio", "n_majority"), [(80, 10, 800), (10, 2.5, 25)])
def test_counts_are_exact_and_rows_shuffled(make, n, ratio, n_majority):
    X, y = make(n, ratio, random_state=0)
    assert X.shape == (n + n_majority, 2)
    assert np.bincount(y).tolist() == [n_majority, n]
    assert not np.array_equal(y, np.sort(y))


def test_each_class_fills_its_eight_squares_evenly():
    X, y = make_checkerboard(4000, 1, random_state=0)
    squares = np.floor(X).astype(int)
    assert_array_equal(squares.sum(axis=1) % 2, y)
    counts = np.bincount(squares @ [4, 1])
    assert len(counts) == 16
    assert chisquare(counts).pvalue > 0.01


def test_the_arms_make_two_turns_opposite_each_other():
    X, y = make_spiral(500, 2, noise=0, random_state=0)
    points = X @ [1, 1j]
    radius = np.abs(points)
    assert_allclose(points / radius / np.exp(4j * np.pi * radius), 1 - 2 * y)
    assert 0.99 < radius.max() <= 1


@both
def test_noise_has_the_given_spread_around_the_same_points(make):
    clean, noisy = (make(500, 5, noise=s, random_state=3)[0] for s in (0, 0.2))
    assert (noisy - clean).std() == pytest.approx(0.2, rel=0.05)


@both
@pytest.mark.parametrize("bad", [{"n_minority": 0}, {"ratio": 0.1}, {"noise": -1}])
def test_bad_arguments_are_named(make, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make(**bad)
