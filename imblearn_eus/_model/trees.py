"""A sum of decision trees as plain arrays, whichever library grew them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.checks import has_numba
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.members import Member

_PATHS = 2**16  # followed at a time without numba
_PLAIN_ROWS = 100  # in a process; more repay the half second that numba takes to load
_rows_seen = 0


@record("trees")
@dataclass(frozen=True, eq=False)
class Trees(Member):
    """The nodes of several trees, one tree after another, parents before children.

    A row goes ``offset`` nodes on, and one more if its cell is above the threshold. A
    leaf has the offset 0 and an infinite threshold, so a row stays there.
    """

    bounds: Array  # each tree's root, and last the number of nodes
    feature: Array
    threshold: Array  # float32, as the cells are
    offset: Array
    value: Array  # an inner node has the weighted mean of its leaves

    additive = True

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
        roots, splits = np.repeat(bounds[:-1], sizes), children[:, 0] >= 0
        # The children of a tree's k-th split become its nodes 2k + 1 and 2k + 2.
        n_before: Array = np.cumsum(splits) - splits
        left = roots + 2 * (n_before - n_before[roots]) + 1
        old = np.arange(bounds[-1])  # the number that each node had
        for side in 0, 1:
            old[left[splits] + side] = (children[:, side] + roots)[splits]
        # Rounded down, a threshold sends every float32 the way that it did before.
        rounded = threshold.astype(np.float32)
        below = np.nextafter(rounded, np.float32(-np.inf))
        rounded = np.where(rounded > threshold, below, rounded)
        return cls(
            bounds,
            np.where(splits, feature, 0)[old].astype(np.uint32),
            np.where(splits, rounded, np.float32(np.inf))[old],
            np.where(splits[old], left[old] - np.arange(len(old)), 0).astype(np.uint32),
            value[old].astype(np.float32),
        )

    @classmethod
    def mean(cls, members: Sequence["Trees"]) -> "Trees":
        """Return the mean of several sums of trees."""
        starts = np.cumsum([0, *(len(trees.value) for trees in members)])
        placed = list(zip(members, starts[:-1].tolist(), strict=True))
        return cls(
            np.concatenate([[0], *(trees.bounds[1:] + at for trees, at in placed)]),
            np.concatenate([trees.feature for trees in members]),
            np.concatenate([trees.threshold for trees in members]),
            np.concatenate([trees.offset for trees in members]),
            np.concatenate([trees.value for trees in members])
            / np.float32(len(members)),
        )

    def thinned(self, most: int) -> "Trees":
        """Return at most so many evenly spaced trees, scaled to stand for all."""
        sizes = np.diff(self.bounds)
        kept = np.zeros(len(sizes), dtype=bool)
        kept[np.linspace(0, len(sizes) - 1, most).astype(np.intp)] = True
        feature, threshold, offset, value = (
            array[kept.repeat(sizes)] for array in self._arrays[1:]
        )
        value *= np.float32(len(sizes) / kept.sum())
        return Trees(
            np.append(0, sizes[kept].cumsum()), feature, threshold, offset, value
        )

    def check(self) -> None:
        """Refuse nodes that lead out of their own tree."""
        n_nodes = self.value.size
        for name in "feature", "threshold", "offset", "value":
            check_shape(name, getattr(self, name), n_nodes)
        check_shape("bounds", self.bounds, None)
        check_indices("bounds", self.bounds, n_nodes + 1)
        arrays = self.feature, self.offset, self.threshold, self.value
        if [array.dtype for array in arrays] != ["u4", "u4", "f4", "f4"]:
            raise ValueError("the arrays of trees have the wrong types")
        sizes: Array = np.diff(self.bounds.astype(np.intp))
        if sizes.sum() != n_nodes or sizes.min(initial=1) < 1:
            raise ValueError("bounds must rise from 0 to the number of nodes")
        room = np.repeat(self.bounds[1:], sizes) - np.arange(n_nodes) - 1
        sound = np.where(self.offset, self.offset < room, self.threshold == np.inf)
        if not sound.all():
            raise ValueError(
                f"the children of node {sound.argmin()} are not in its tree"
            )

    def held_at(self, row: EncodedRows, columns: Array) -> "Trees":
        """Return these trees, which had no reason to split on a constant."""
        return self

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse a split on a column that does not exist."""
        check_indices("feature", self.feature, n_dense)

    def view(self, rows: EncodedRows) -> Array:
        """Return the rows transposed, as float32."""
        return rows.columns

    def values(self, X: Array) -> Floats:
        """Return the sum of the trees for each column of X."""
        if not worth_compiling(X.shape[1]):
            return self.plain_values(X)
        from imblearn_eus._model.tree_loops import sum_leaves

        return sum_leaves(X, *self._arrays)

    def contributions(self, rows: EncodedRows, typical: EncodedRows) -> Floats:
        """Credit each step down a tree to the column that was tested (Saabas)."""
        return self.steps(rows.columns)

    def steps(self, columns: Array) -> Floats:
        """Return the contributions of transposed float32 rows."""
        if not worth_compiling(columns.shape[1]):
            return self.plain_contributions(columns)
        from imblearn_eus._model.tree_loops import add_steps

        return add_steps(np.ascontiguousarray(columns.T), *self._arrays)

    def plain_values(self, columns: Array) -> Floats:
        """Return what ``values`` does, with NumPy alone."""
        n_rows, total = columns.shape[1], np.zeros(columns.shape[1])
        for batch in gen_batches(len(self.bounds) - 1, max(_PATHS // n_rows, 1)):
            nodes = np.repeat(self.bounds[batch], n_rows)
            moving = np.arange(len(nodes))
            while len(moving):
                here = nodes[moving]
                cells = columns[self.feature[here], moving % n_rows]
                child = here + self.offset[here] + (cells > self.threshold[here])
                nodes[moving] = child
                moving = moving[child != here]
            total += self.value[nodes].reshape(-1, n_rows).sum(0, np.float64)
        return total

    def plain_contributions(self, columns: Array) -> Floats:
        """Return what ``contributions`` does, with NumPy alone."""
        n_features, n_rows = columns.shape
        total, size = np.zeros(n_rows * n_features), max(1, _PATHS // n_rows)
        for first in range(0, len(self.bounds) - 1, size):
            roots = self.bounds[:-1][first : first + size]
            nodes, rows = (
                np.repeat(roots, n_rows),
                np.tile(np.arange(n_rows), len(roots)),
            )
            while len(nodes):
                features = self.feature[nodes]
                above = columns[features, rows] > self.threshold[nodes]
                children = nodes + self.offset[nodes] + above
                steps = self.value[children].astype(float) - self.value[nodes]
                total += np.bincount(rows * n_features + features, steps, len(total))
                nodes, rows = children[children != nodes], rows[children != nodes]
        return total.reshape(n_rows, n_features)

    @property
    def _arrays(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.bounds, self.feature, self.threshold, self.offset, self.value


def worth_compiling(n_rows: int) -> bool:
    """Tell whether to use numba, which a process that scores a few rows is spared."""
    global _rows_seen
    _rows_seen += n_rows
    return _rows_seen > _PLAIN_ROWS and has_numba()
