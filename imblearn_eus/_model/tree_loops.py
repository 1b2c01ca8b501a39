"""The compiled loops that send rows down trees. Importing this module needs numba.

Which way a row goes cannot be foreseen, so no loop branches on it.
"""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.compilation import compiled, entry_point

_SMALL_TREE = 200  # nodes; up to here, trying every split on every row is quicker


@entry_point
def sum_leaves(
    columns: Array,
    bounds: Array,
    feature: Array,
    threshold: Array,
    offset: Array,
    value: Array,
) -> Floats:
    """Return, for each row, the sum of the values of the leaves that it reaches."""
    n_rows = columns.shape[1]
    total = np.zeros(n_rows)
    if n_rows == 1:
        total[0] = _sum_for_one(
            columns[:, 0], bounds, feature, threshold, offset, value
        )
        return total
    nodes, moving = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    for tree in range(len(bounds) - 1):
        root, end = bounds[tree], bounds[tree + 1]
        for row in range(n_rows):
            nodes[row] = root
        if end - root <= min(_SMALL_TREE, 2 * n_rows):
            _sweep(columns, root, end, feature, threshold, offset, nodes)
        else:
            _walk(columns, feature, threshold, offset, nodes, moving)
        for row in range(n_rows):
            total[row] += value[nodes[row]]
    return total


@compiled
def _sum_for_one(
    cells: Array,
    bounds: Array,
    feature: Array,
    threshold: Array,
    offset: Array,
    value: Array,
) -> float:
    """Go down all trees a level at a time, so that their loads overlap."""
    nodes = bounds[:-1].astype(np.uint32)
    total, count = 0.0, np.uint32(len(nodes))
    while count:
        kept = np.uint32(0)
        for place in range(count):
            node = nodes[place]
            step = offset[node]
            total += value[node] * np.float32(step == 0)
            side = np.uint8(cells[feature[node]] > threshold[node])
            nodes[kept] = np.uint32(node + step + side)
            kept = np.uint32(kept + (step != 0))
        count = kept
    return total


@compiled
def _sweep(
    columns: Array,
    root: int,
    end: int,
    feature: Array,
    threshold: Array,
    offset: Array,
    nodes: Array,
) -> None:
    """Try each split in turn on all rows, which compiles to vector code."""
    for number in range(root, end):
        if not offset[number]:
            continue
        node, left = np.uint32(number), np.uint32(number + offset[number])
        right = np.uint32(left + 1)
        cells, cut = columns[feature[node]], threshold[node]
        for row in range(len(nodes)):
            child, here = right if cells[row] > cut else left, nodes[row]
            nodes[row] = child if here == node else here


@compiled
def _walk(
    columns: Array,
    feature: Array,
    threshold: Array,
    offset: Array,
    nodes: Array,
    moving: Array,
) -> None:
    """Move all rows down a level at a time, so that their loads overlap."""
    count = np.uint32(len(nodes))
    for row in range(count):
        moving[row] = row
    while count:
        kept = np.uint32(0)
        for place in range(count):
            row = moving[place]
            node = nodes[row]
            side = np.uint8(columns[feature[node], row] > threshold[node])
            child = np.uint32(node + offset[node] + side)
            nodes[row], moving[kept] = child, row
            kept = np.uint32(kept + (child != node))
        count = kept


@entry_point
def add_steps(
    X: Array,
    bounds: Array,
    feature: Array,
    threshold: Array,
    offset: Array,
    value: Array,
) -> Floats:
    """Return, for each row and feature, the sum of the steps that its splits make."""
    total = np.zeros(X.shape)
    for root in bounds[:-1]:
        for row in range(len(X)):
            node = np.uint32(root)
            while offset[node]:
                tested = feature[node]
                side = np.uint8(X[row, tested] > threshold[node])
                child = np.uint32(node + offset[node] + side)
                total[row, tested] += np.float64(value[child]) - value[node]
                node = child
    return total
