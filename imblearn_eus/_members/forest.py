"""The forest family: fully grown trees whose splits are partly left to chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imblearn_eus._data.target import MINORITY
from imblearn_eus._members.learners import FoldLearner, class_weights
from imblearn_eus._members.out_of_fold import FoldData
from imblearn_eus._members.trees import Trees

_MOST_RARE_LEAVES = 1000  # beyond this many minority rows, trees stop growing early


@dataclass(frozen=True)
class ForestLearner(FoldLearner):
    """Randomised trees, whose score is the minority's mean share of a row's leaves."""

    n_trees: int = 30
    ratio = 30

    def fit_member(self, data: FoldData) -> Trees:
        """Grow one forest."""
        from imblearn_eus._members.forest_loops import grow_tree

        columns, target = data.X.columns, data.target
        rows = np.argsort(target.codes, kind="stable").astype(np.uint32)
        n_rare, weights = int(target.counts[MINORITY]), class_weights(target)
        n_candidates = int(1.5 * np.sqrt(len(columns)))
        min_split = max(8 * n_rare // _MOST_RARE_LEAVES - 6, 2)
        settings = n_rare, n_candidates, min_split, np.random.default_rng(data.seed)
        grown = [
            grow_tree(columns, weights, rows.copy(), *settings)
            for _ in range(self.n_trees)
        ]
        feature, threshold, children, value = map(
            np.concatenate, zip(*grown, strict=True)
        )
        sizes = [len(tree[0]) for tree in grown]
        return Trees.join(sizes, feature, threshold, children, value / self.n_trees)

    def average(self, members: Sequence[Trees]) -> Trees:
        """Put all the trees together."""
        return Trees.mean(members)
