import numpy as np
import pytest
from imblearn.under_sampling import RandomUnderSampler
from scipy.stats import chisquare

from imblearn_eus._fit.subsets import draw_subsets
from tests.samples import eus, signal, three_classes


def draw(n_rows, quota, replacement):
    rng = np.random.RandomState(0)
    rows = [np.arange(n_rows), np.array([n_rows])]
    return draw_subsets(rows, {0: quota}, 2000, rng, replacement=replacement).drawn


@pytest.mark.parametrize("replacement", [False, True])
def test_every_row_is_equally_likely(replacement):
    assert chisquare(np.bincount(draw(100, 20, replacement).ravel())).pvalue > 0.01


def test_replacement_repeats_rows_as_often_as_one_plain_draw():
    distinct = np.mean([len(set(rows)) for rows in draw(100, 40, True)])
    assert distinct == pytest.approx(100 * (1 - 0.99**40), abs=0.15)


@pytest.mark.parametrize(
    ("data", "strategy"),
    [
        *((three_classes, s) for s in ("auto", "majority", "not majority", "all")),
        (three_classes, {"a": 30, "b": 7}),
        (three_classes, lambda y: {"b": 50}),
        (signal, 0.25),
    ],
)
@pytest.mark.parametrize("replacement", [False, True])
def test_strategies_give_the_samplers_own_counts(data, strategy, replacement):
    X, y = data()
    y = np.array(["a", "b", "c"])[y]
    settings = {"sampling_strategy": strategy, "replacement": replacement}
    expected = RandomUnderSampler(**settings).fit_resample(X, y)[1]
    for rows in eus(**settings).fit(X, y).estimators_samples_:
        assert sorted(y[rows]) == sorted(expected)
        assert replacement or len(set(rows)) == len(rows)


@pytest.mark.parametrize(
    "strategy", ["most", 0.01, 2.0, {0: 0}, {7: 3}, [0], None, True]
)
def test_impossible_strategies_are_refused(strategy):
    with pytest.raises(ValueError, match=r"sampling_strategy|ratio|not present"):
        eus(sampling_strategy=strategy).fit(*signal())
