import numpy as np
import pytest
from numpy.testing import assert_array_equal

from imblearn_eus._data.target import encode_target


@pytest.mark.parametrize("n_classes", [2, 5, 8, 9, 200])
def test_codes_follow_count_then_first_appearance(n_classes):
    y = np.random.default_rng(0).integers(n_classes, size=4 * n_classes).tolist()
    expected = sorted(set(y), key=lambda label: (y.count(label), y.index(label)))
    target = encode_target(y)
    assert target.order.by_code.tolist() == expected
    assert target.labels_of(np.arange(len(y))).tolist() == y
    assert target.counts.tolist() == [y.count(label) for label in expected]


@pytest.mark.parametrize("y", [["a", "b", "b"], ["b", "a", "a"]])
def test_a_tie_goes_to_the_minority(y):
    order = encode_target(y).order
    assert order.decide(order.orient(np.array([0.0, -1e-300]))).tolist() == y[:2]


def test_a_tie_among_several_classes_goes_to_the_rarer():
    order = encode_target(list("aaabbc")).order
    decision = order.orient(np.array([[0.0, 0.5, 0.5], [1.0, 1.0, 1.0]]))
    assert_array_equal(order.decide(decision), ["b", "c"])
