"""The feature scalings that ``EUSClassifierCV`` chooses among."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.rows import dense_rows

SCALINGS = ("standard", "relevance", "rank")

_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2**22
_FENCE = 3  # cells this many central ranges beyond that range are clipped
_STRAY = 0.25  # whole ranges beyond the range; suspect if most of a batch is
_KNOTS = 128
_TAIL = 0.005  # ranks nearer than this to either end become the same normal score
_TREES = 32


@dataclass(frozen=True, eq=False)
class Scaler:
    """The scalings' part that needs no labels: z-scores, or normal scores of ranks.

    Under both, the two values of a binary column end up 2 apart, as they would if they
    were equally common. Standardising would make a rare category a remote outlier.
    """

    fences: Floats  # of shape (2, n_features)
    mean: Floats
    scale: Floats
    knots: Floats  # quantiles, a row per feature
    ranks: Floats  # what each knot becomes

    @classmethod
    def fit(cls, X: Table, rows: Array, rng: np.random.RandomState) -> "Scaler":
        """Learn both transforms from a sample of these rows."""
        n = min(len(rows), _SAMPLE_ROWS, max(_SAMPLE_CELLS // X.shape[1], 1000))
        if n < len(rows):
            rows = rng.choice(rows, n, replace=False)
        ordered = np.sort(dense_rows(X, rows), axis=0)
        cut = min(max(n // 100, 1), (n - 1) // 2)
        low, high = ordered[cut], ordered[-1 - cut]
        reach = np.where(high > low, _FENCE * (high - low), np.inf)
        fences = np.array([low - reach, high + reach])
        clipped = ordered.clip(*fences)
        two_valued = np.count_nonzero(np.diff(ordered, axis=0), axis=0) <= 1
        spread = np.where(
            two_valued, (ordered[-1] - ordered[0]) / 2, (clipped - low).std(axis=0)
        )
        mean, scale = (
            low + (clipped - low).mean(axis=0),
            np.where(spread > 0, spread, 1.0),
        )

        knots = ordered[np.linspace(0, n - 1, _KNOTS).round().astype(np.intp)].T.copy()
        ranks = (knots - mean[:, np.newaxis]) / scale[:, np.newaxis]
        for j in np.flatnonzero(~two_valued):
            ends = [ordered[:, j].searchsorted(knots[j], s) for s in ("left", "right")]
            ranks[j] = ndtri(((ends[0] + ends[1]) / (2 * n)).clip(_TAIL, 1 - _TAIL))
        return cls(fences, mean, scale, knots, ranks)

    def transform(self, X: Floats, ranked: bool) -> Floats:
        """Return centred z-scores or ranks."""
        if not ranked:
            return np.asarray((X.clip(*self.fences) - self.mean) / self.scale)
        columns = zip(X.T, self.knots, self.ranks, strict=True)
        return np.column_stack([np.interp(*column) for column in columns])

    def outliers(self, X: Floats) -> Array:
        """Tell which rows of a batch are unlike the training rows in some column."""
        wild = (self.fences[0] > X) | (self.fences[1] < X)
        # A column in smaller units shrinks towards zero, and may not reach a fence.
        low, high = self.knots[:, 0], self.knots[:, -1]
        strays = np.maximum(low - X, X - high) > _STRAY * (high - low)
        moved = (strays.mean(axis=0) > 0.5) & (high > low)
        return np.asarray((wild | (strays & moved)).any(axis=1))


def forest_importances(X: Floats, signs: Floats, weights: Floats, seed: int) -> Floats:
    """Return the features' importances, which sum to 1, in a small random forest."""
    # On subsets this small, RandomForestClassifier spends most of its time on checks
    # that hold the GIL. On two classes a regression tree makes the same splits.
    rng = np.random.RandomState(seed)
    X32, total = np.asfortranarray(X, dtype=np.float32), np.zeros(X.shape[1])
    tree = DecisionTreeRegressor(max_features="sqrt", random_state=rng)
    with config_context(skip_parameter_validation=True):
        for _ in range(_TREES):
            copies = np.bincount(rng.randint(len(X), size=len(X)), minlength=len(X))
            tree.fit(X32, signs, sample_weight=weights * copies, check_input=False)
            total += tree.feature_importances_.clip(0)
    return total / total.sum() if total.any() else np.full_like(total, 1 / len(total))


def feature_weights(scaling: str, importances: Floats) -> Floats:
    """Return the factor by which a scaling multiplies each transformed feature."""
    if scaling == "standard":
        return np.ones_like(importances)
    return np.sqrt(importances * len(importances))
