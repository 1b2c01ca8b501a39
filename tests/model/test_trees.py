"""Trees as arrays, against LightGBM's own answers and a plain walk."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from imblearn_eus._fit.forest import gain_shares, grow_forest
from imblearn_eus._model import trees as trees_module
from imblearn_eus._model.trees import Trees
from tests.samples import needs_numba, signal


@pytest.fixture(autouse=True)
def compiled_from_the_first_row(monkeypatch):
    monkeypatch.setattr(trees_module, "_PLAIN_ROWS", 0)


def columns_of(X):
    return np.ascontiguousarray(X.T, dtype=np.float32)


def node_rows(trees, root, columns):
    """Yield each node of a tree, and which rows reach it."""
    waiting = [(root, np.ones(columns.shape[1], dtype=bool))]
    while waiting:
        node, rows = waiting.pop()
        yield node, rows
        left, right = node + trees.offset[node] + np.arange(2)
        if left != node:
            above = columns[trees.feature[node]] > trees.threshold[node]
            waiting += [(left, rows & ~above), (right, rows & above)]


@pytest.mark.parametrize(("n_leaves", "least"), [(4, 1), (150, 1), (4, 10_000)])
@pytest.mark.parametrize("n_rows", [1, 900])
def test_a_booster_keeps_its_answers(n_leaves, least, n_rows):
    lightgbm = pytest.importorskip("lightgbm")
    X, y = signal(n_majority=600, n_minority=300, shift=0.3)
    columns = columns_of(X.round(2))
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    settings |= {"num_leaves": n_leaves, "min_data_in_leaf": least}
    booster = lightgbm.train(settings, lightgbm.Dataset(columns.T, y), 5)
    trees = Trees.from_lightgbm(booster.model_to_string())
    # Cells at a threshold, and just above, show whether it was rounded the right way.
    cuts = np.resize(trees.threshold[trees.offset > 0], 300)
    columns[0, 300:] = np.r_[cuts, np.nextafter(cuts, np.float32(9))]
    columns = np.ascontiguousarray(columns[:, :n_rows])
    expected = booster.predict(columns.T, raw_score=True, num_threads=1)
    assert_allclose(trees.values(columns), expected, atol=1e-6)
    assert_allclose(trees.plain_values(columns), expected, atol=1e-6)


@needs_numba
@pytest.mark.parametrize(("min_split", "heaviest"), [(2, 5), (40, 5), (40, 1)])
def test_each_node_holds_the_minoritys_share_of_its_rows(min_split, heaviest):
    X, y = signal()
    columns = columns_of(X)
    weights = np.random.default_rng(0).uniform(1, heaviest, len(y))
    trees, gains = grow_forest(columns, y == 1, weights, 1, min_split, seed=0)
    impurity = 0  # that the leaves keep
    for node, rows in node_rows(trees, 0, columns):
        share = np.average(y[rows], weights=weights[rows])
        assert trees.value[node] == pytest.approx(share)
        is_leaf = not trees.offset[node]
        assert is_leaf == (share in (0, 1) or rows.sum() < min_split)
        impurity += is_leaf * weights[rows].sum() * share * (1 - share)
    share = np.average(y, weights=weights)
    assert gains.sum() == pytest.approx(weights.sum() * share * (1 - share) - impurity)


@needs_numba
def test_the_mean_of_forests_is_the_mean_of_their_answers():
    X, y = signal(n_majority=900, n_minority=300)
    columns, new = columns_of(X), columns_of(signal(seed=1)[0])
    forests = [grow_forest(columns, y == 1, np.ones(1200), 4, 2, s)[0] for s in (0, 1)]
    expected = np.mean([forest.plain_values(new) for forest in forests], axis=0)
    assert_allclose(Trees.mean(forests).values(new), expected, atol=1e-7)
    assert_array_equal(forests[0].values(columns), y)


@needs_numba
def test_importances_find_the_column_that_tells():
    X, y = signal(n_majority=100, n_minority=100, n_features=8, shift=0)
    X[:, 5] += 3 * y
    shares = gain_shares(X, 2.0 * y - 1, np.ones(200), 0)
    assert shares.sum() == pytest.approx(1)
    assert shares[5] > 0.6
    assert_allclose(gain_shares(0 * X, 2.0 * y - 1, np.ones(200), 0), 1 / 8)


@needs_numba
def test_a_thinned_forest_is_the_mean_of_the_trees_that_it_keeps():
    X, y = signal()
    columns = columns_of(X)
    trees = [grow_forest(columns, y == 1, np.ones(200), 1, 9, s)[0] for s in range(5)]
    expected = np.mean([tree.values(columns) for tree in trees[::2]], axis=0)
    assert_allclose(Trees.mean(trees).thinned(3).values(columns), expected, atol=1e-6)
    assert len(Trees.mean(trees).thinned(9).bounds) == 6
