"""Each way of sharing out a score, against Shapley values or a plain loop."""

from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from sklearn.ensemble import ExtraTreesRegressor

from imblearn_eus._model import shapley as sampling
from imblearn_eus._model.blend import kernel_contributions
from imblearn_eus._model.trees import Trees

RNG = np.random.default_rng(0)


def shapley(score, row, background):
    """Return exact Shapley values, from every order of the columns."""
    orders, total = list(permutations(range(len(row)))), np.zeros(len(row))
    for order in orders:
        mixed = background.copy()
        for column in order:
            before = score(mixed).mean()
            mixed[:, column] = row[column]
            total[column] += score(mixed).mean() - before
    return total / len(orders)


def test_kernel_parts_add_up_and_are_close_to_shapley_values():
    spread = np.array([0.5, 0.3, 0.4, 0])
    background, X, vectors = (RNG.normal(size=(n, 4)) * spread for n in (8000, 5, 12))
    coef = RNG.normal(size=12)

    def score(rows):
        return np.exp(-(((rows[:, None] - vectors) ** 2).sum(axis=2))) @ coef

    parts = kernel_contributions(X, vectors, coef, spread**2)
    assert_allclose(parts.sum(axis=1), score(X) - score(background).mean(), atol=0.02)
    exact = [shapley(score, row, background[:1500]) for row in X]
    assert np.abs(parts - exact).max() < 0.15 * np.abs(exact).max()
    assert not parts[:, 3].any()


def test_tree_parts_are_the_steps_along_scikit_learns_paths():
    X = RNG.normal(size=(120, 3)).astype(np.float32)
    forest = ExtraTreesRegressor(3, random_state=0).fit(X, X[:, 0] * X[:, 1])
    expected, trees = np.zeros(X.shape), [each.tree_ for each in forest]
    for tree in trees:
        for row, path in enumerate(tree.decision_path(X)):
            nodes = path.indices
            steps = np.diff(tree.value.ravel()[nodes])
            np.add.at(expected[row], tree.feature[nodes[:-1]], steps)
    feature, threshold, left, right, value = (
        np.concatenate([getattr(tree, name).ravel() for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right", "value")
    )
    sizes, children = (
        [tree.node_count for tree in trees],
        np.column_stack([left, right]),
    )
    joined = Trees.join(sizes, feature, threshold, children, value)
    rows = SimpleNamespace(columns=X.T.copy(), shape=X.shape)
    assert_allclose(joined.contributions(rows, rows), expected, atol=1e-5)
    assert_allclose(joined.plain_contributions(rows.columns), expected, atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_sampled_parts_are_exact_for_interactions_of_pairs(form, monkeypatch):
    monkeypatch.setattr(sampling, "_BATCH_CELLS", 100)
    rows, background = RNG.normal(size=(3, 4)), np.array([[0.0, 1, -1, 0]])
    rows[0, 0] = 0

    def score(cells):
        a, b, c, _ = csr_matrix(cells).toarray().T
        return a * b + c**2

    X, typical = form(rows), form(background)
    parts = sampling.sampled_contributions(
        lambda i, j, mask: score(sampling.mix_matrices(X[i], typical[j], mask)),
        lambda j: sampling.differing_cells(X, typical[[j]]),
        X.shape,
        sampling.used_references(4, 1),
    )
    assert_allclose(
        parts, [shapley(score, row, background) for row in rows], atol=1e-12
    )
