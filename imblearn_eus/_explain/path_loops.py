"""The compiled walk down trees that notes each step. Importing it needs numba."""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._svm.compilation import entry_point


@entry_point
def add_steps(
    X: Array,
    bounds: Array,
    feature: Array,
    threshold: Array,
    children: Array,
    value: Array,
) -> Floats:
    """Return, for each row and feature, the sum of the steps that its splits make."""
    total = np.zeros(X.shape)
    for root in bounds[:-1]:
        for row in range(len(X)):
            node = np.uint32(root)
            while children[node, 0] != node:
                tested = feature[node]
                child = children[node, np.uint8(X[row, tested] > threshold[node])]
                total[row, tested] += np.float64(value[child]) - value[node]
                node = child
    return total
