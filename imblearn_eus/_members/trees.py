"""A sum of decision trees as plain arrays, whichever library grew them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._members.encoded import EncodedRows

_PATHS = 2**16  # followed at a time without numba


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of several trees, one tree after another, parents before children.

    A row goes to the second child if its cell is above the threshold. A leaf is its
    own child on both sides.
    """

    bounds: Array  # each tree's root, and last the number of nodes
    feature: Array
    threshold: Array  # float32, as the cells are
    children: Array  # of shape (n_nodes, 2)
    value: Array  # an inner node has the weighted mean of its leaves

    @classmethod
    def from_lightgbm(cls, text: str) -> "Trees":
        """Return the raw score of a booster that has numeric splits and no NaN."""

        def field(name: str) -> Floats:
            lines = re.findall(rf"\n{name}=(.*)", text)
            return np.array(" ".join(lines).split(), dtype=np.float64)

        n_splits = field("num_leaves").astype(np.intp) - 1
        # A tree's splits come first, then its leaves, which LightGBM numbers from -1.
        parts = np.column_stack([n_splits, n_splits + 1]).ravel()
        inner = np.repeat(np.resize([True, False], len(parts)), parts)
        links = np.column_stack([field("left_child"), field("right_child")])
        last_split = np.repeat(n_splits - 1, n_splits)[:, np.newaxis]
        children = np.full((len(inner), 2), -1)
        children[inner] = np.where(links < 0, last_split - links, links)
        feature, threshold, value = np.zeros((3, len(inner)))
        feature[inner], threshold[inner] = field("split_feature"), field("threshold")
        value[inner], value[~inner] = field("internal_value"), field("leaf_value")
        return cls.join(2 * n_splits + 1, feature, threshold, children, value)

    @classmethod
    def join(
        cls,
        sizes: Any,
        feature: Array,
        threshold: Floats,
        children: Array,
        value: Floats,
    ) -> "Trees":
        """Join trees whose nodes are numbered from 0, with -1 for a leaf's children."""
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        roots, nodes = np.repeat(bounds[:-1], sizes), np.arange(bounds[-1])
        children = np.where(children.T < 0, nodes, children.T + roots).T
        # Rounded down, a threshold sends every float32 the way that it did before.
        rounded = threshold.astype(np.float32)
        below = np.nextafter(rounded, np.float32(-np.inf))
        return cls(
            bounds,
            feature.clip(0).astype(np.uint32),
            np.where(rounded > threshold, below, rounded),
            np.ascontiguousarray(children, dtype=np.uint32),
            value.astype(np.float32),
        )

    @classmethod
    def mean(cls, sums: Sequence["Trees"]) -> "Trees":
        """Return the mean of several sums of trees."""
        starts = np.cumsum([0, *(len(trees.value) for trees in sums)])
        placed = list(zip(sums, starts[:-1].tolist(), strict=True))
        return cls(
            np.concatenate([[0], *(trees.bounds[1:] + at for trees, at in placed)]),
            np.concatenate([trees.feature for trees in sums]),
            np.concatenate([trees.threshold for trees in sums]),
            np.concatenate([trees.children + np.uint32(at) for trees, at in placed]),
            np.concatenate([trees.value for trees in sums]) / np.float32(len(sums)),
        )

    def values(self, X: EncodedRows) -> Floats:
        """Return the sum of the trees for each row."""
        if (loops := _compiled_loops()) is None:
            return self.plain_values(X.columns)
        arrays = self.bounds, self.feature, self.threshold, self.children, self.value
        return np.asarray(loops.sum_leaves(X.columns, *arrays))

    def plain_values(self, columns: Array) -> Floats:
        """Return what ``values`` does, with NumPy alone."""
        n_rows, total = columns.shape[1], np.zeros(columns.shape[1])
        for batch in gen_batches(len(self.bounds) - 1, max(_PATHS // n_rows, 1)):
            nodes = np.repeat(self.bounds[batch], n_rows)
            moving = np.arange(len(nodes))
            while len(moving):
                here = nodes[moving]
                cells = columns[self.feature[here], moving % n_rows]
                sides = (cells > self.threshold[here]).astype(np.intp)
                nodes[moving] = child = self.children[here, sides]
                moving = moving[child != here]
            total += self.value[nodes].reshape(-1, n_rows).sum(0, np.float64)
        return total


@cache
def _compiled_loops() -> Any:
    try:
        from imblearn_eus._members import tree_loops
    except ImportError:
        return None
    return tree_loops
