"""Sharing out the score of trees: each step goes to the feature that was tested."""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._members.trees import Trees

_MOST_WALKS = 500_000


def tree_contributions(trees: Trees, columns: Array) -> Floats:
    """Return each feature's part in the trees' sum, for rows that are transposed."""
    try:
        from imblearn_eus._explain.path_loops import add_steps
    except ImportError:
        return plain_tree_contributions(trees, columns)
    arrays = trees.bounds, trees.feature, trees.threshold, trees.children, trees.value
    return np.asarray(add_steps(np.ascontiguousarray(columns.T), *arrays))


def plain_tree_contributions(trees: Trees, columns: Array) -> Floats:
    """Return what ``tree_contributions`` does, with NumPy alone."""
    n_features, n_rows = columns.shape
    total, size = np.zeros(n_rows * n_features), max(1, _MOST_WALKS // n_rows)
    for first in range(0, len(trees.bounds) - 1, size):
        roots = trees.bounds[:-1][first : first + size]
        nodes, rows = np.repeat(roots, n_rows), np.tile(np.arange(n_rows), len(roots))
        while len(nodes):
            features = trees.feature[nodes]
            above = columns[features, rows] > trees.threshold[nodes]
            children = trees.children[nodes, above.astype(np.intp)]
            steps = trees.value[children].astype(float) - trees.value[nodes]
            total += np.bincount(rows * n_features + features, steps, len(total))
            nodes, rows = children[children != nodes], rows[children != nodes]
    return total.reshape(n_rows, n_features)
