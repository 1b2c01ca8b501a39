"""The boosting family: LightGBM members, kept as arrays once they are fitted."""

from dataclasses import dataclass

import numpy as np

from imblearn_eus._data.labels import MINORITY
from imblearn_eus._fit.learners import FoldData, Learner
from imblearn_eus._model.trees import Trees

_SETTINGS = {
    "objective": "binary",
    "lambda_l2": 1,
    "min_data_in_leaf": 5,
    "min_sum_hessian_in_leaf": 0.05,
    # Left to itself, LightGBM picks a layout by timing both, so fits could differ.
    "force_row_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
_BINS = 63  # for a small minority; the search for a split takes time in proportion
_SPLIT_SHARE = 0.4  # of the columns, that a split chooses among
_TREE_COLUMNS = 20  # a tree sees at least these, and half of all, since they cost time


@dataclass(frozen=True)
class BoostingLearner(Learner):
    """Boosted trees. Unless ``max_depth`` is set, they grow with the minority."""

    ratio: int
    n_leaves: int
    n_rounds: int
    learning_rate: float
    max_depth: int | None = None

    needs = ("lightgbm",)

    def fit(self, data: FoldData) -> Trees:
        """Fit one booster."""
        import lightgbm

        growth = np.clip(np.sqrt(data.target.counts[MINORITY] / 250), 1, 4)
        n_bins, growth = int(_BINS * growth), 1 if self.max_depth else growth
        tree_share = np.clip(_TREE_COLUMNS / data.X.shape[1], 0.5, 1)
        settings = _SETTINGS | {
            "feature_fraction": tree_share,
            "feature_fraction_bynode": _SPLIT_SHARE / tree_share,
            "max_bin": n_bins,
            "num_leaves": int(self.n_leaves * growth),
            "max_depth": self.max_depth or -1,
            "learning_rate": self.learning_rate,
            "seed": data.seed,
        }
        rare = data.target.codes == MINORITY
        weights = data.target.weights_within_class()
        rows = lightgbm.Dataset(data.X.columns.T, rare, weight=weights, params=settings)
        booster = lightgbm.Booster(settings, rows)
        for _ in range(int(self.n_rounds * growth)):
            booster.update()
        return Trees.from_lightgbm(booster.model_to_string())
