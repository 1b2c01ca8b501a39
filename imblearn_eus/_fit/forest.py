"""The forest family: fully grown trees whose splits are partly left to chance."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.labels import MINORITY
from imblearn_eus._fit.learners import FoldData, Learner, Training
from imblearn_eus._model.trees import Trees

_MOST_RARE_LEAVES = 1000  # beyond this many minority rows, trees stop growing early
_KEPT_TREES = 100  # of all folds; more add time and size, but no accuracy
_IMPORTANCE_TREES = 32


@dataclass(frozen=True)
class ForestLearner(Learner):
    """Randomised trees, whose score is the minority's mean share of a row's leaves."""

    n_trees: int = 30
    ratio = 30
    needs = ("numba",)

    def fit(self, data: FoldData) -> Trees:
        """Grow one forest."""
        target = data.target
        min_split = max(8 * int(target.counts[MINORITY]) // _MOST_RARE_LEAVES - 6, 2)
        rows = data.X.columns, target.codes == MINORITY, target.weights_within_class()
        return grow_forest(*rows, self.n_trees, min_split, data.seed)[0]

    def condense(
        self, member: Trees, training: Training, rng: np.random.RandomState
    ) -> Trees:
        """Keep some trees of each fold."""
        return member.thinned(_KEPT_TREES)


def grow_forest(
    columns: Array,
    rare: Array,
    weights: Floats,
    n_trees: int,
    min_split: int,
    seed: int,
) -> tuple[Trees, Floats]:
    """Return the mean of some trees on float32 columns, and each column's Gini gain."""
    from imblearn_eus._fit.forest_loops import grow_tree

    rows, most = np.argsort(~rare, kind="stable").astype(np.uint32), 2 * len(rare)
    n_candidates, rng = int(1.5 * np.sqrt(len(columns))), np.random.default_rng(seed)
    settings = int(rare.sum()), n_candidates, min_split, rng
    nodes = (
        *(np.empty(most, np.intp), np.empty(most), np.empty((most, 2), np.intp)),
        *(np.empty(most), np.empty((most, 4), np.intp)),
    )
    weights = weights[:0] if (weights == 1).all() else weights
    gains, grown = np.zeros(len(columns)), []
    for _ in range(n_trees):
        order = np.arange(len(columns))
        size = grow_tree(columns, weights, rows.copy(), *settings, nodes, order, gains)
        grown.append([part[:size].copy() for part in nodes[:4]])
    feature, threshold, children, value = map(np.concatenate, zip(*grown, strict=True))
    sizes = [len(tree[0]) for tree in grown]
    return Trees.join(sizes, feature, threshold, children, value / n_trees), gains


def gain_shares(X: Floats, signs: Floats, weights: Floats, seed: int) -> Floats:
    """Return the features' importances, which sum to 1, in a compiled forest."""
    columns = np.ascontiguousarray(X.T, dtype=np.float32)
    gains = grow_forest(columns, signs > 0, weights, _IMPORTANCE_TREES, 2, seed)[1]
    return gains / gains.sum() if gains.any() else np.full_like(gains, 1 / len(gains))


def forest_importances(X: Floats, signs: Floats, weights: Floats, seed: int) -> Floats:
    """Return the features' importances, which sum to 1, in a small random forest."""
    from sklearn.tree import DecisionTreeRegressor  # which predicting is spared

    # On subsets this small, RandomForestClassifier spends most of its time on checks
    # that hold the GIL. On two classes a regression tree makes the same splits.
    rng = np.random.RandomState(seed)
    X32, total = np.asfortranarray(X, dtype=np.float32), np.zeros(X.shape[1])
    tree = DecisionTreeRegressor(max_features="sqrt", random_state=rng)
    with config_context(skip_parameter_validation=True):
        for _ in range(_IMPORTANCE_TREES):
            copies = np.bincount(rng.randint(len(X), size=len(X)), minlength=len(X))
            tree.fit(X32, signs, sample_weight=weights * copies, check_input=False)
            total += tree.feature_importances_.clip(0)
    return total / total.sum() if total.any() else np.full_like(total, 1 / len(total))
