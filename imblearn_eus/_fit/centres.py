"""Distilling a blend of SVMs into a small RBF network on k-means centres."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from imblearn_eus._base.aliases import Floats
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.labels import Target
from imblearn_eus._model.blend import Blend, Centres
from imblearn_eus._model.encoded import EncodedRows, crowds
from imblearn_eus._tables.columns import CROWD

_MOST_CENTRES = 128
_MOST_SLOPES = 100
_ROWS = 3000  # on which the network is fitted; at most a third are the minority
_BORDER_ROWS = 600  # of the majority, at least, among which centres are placed
_MIXED_ROWS = 600  # made up for a small table, to keep the network smooth between rows
_MIXED_WEIGHT = 0.1
_ROUNDS = 4
_RIDGE = 1e-3


def fit_centres(
    blend: Blend, X: EncodedRows, target: Target, rng: np.random.RandomState
) -> Centres:
    """Return a network that is fitted to the blend's scores by ridge regression."""
    rare, common = (rng.permutation(rows) for rows in target.rows_by_code())
    rare = rare[: _ROWS // 3]
    dense = X.dense[np.r_[rare, common[: _ROWS - len(rare)]]]
    n_real, n_mixed = len(dense), min(_ROWS - len(dense), _MIXED_ROWS)
    pairs, shares = rng.randint(n_real, size=(2, n_mixed)), rng.rand(n_mixed, 1)
    dense = np.vstack(
        [dense, shares * dense[pairs[0]] + (1 - shares) * dense[pairs[1]]]
    )
    scores, scaled = map_blocks(blend.values, dense), replace(X, dense=dense).scaled

    # The scores bend near the minority, so that is where the centres go.
    highest = len(rare) + np.argsort(-scores[len(rare) : n_real], kind="stable")
    near = np.r_[: len(rare), highest[: max(2 * len(rare), _BORDER_ROWS)]]
    weights = _feature_weights(blend)
    centres = _cluster(scaled[near] * weights, rng)
    network = Centres(weights, centres, np.empty(0), np.zeros(len(weights)), 0.0)

    sloped = np.argsort(-weights, kind="stable")[:_MOST_SLOPES]
    terms = np.c_[(*network.gaussians(scaled), scaled[:, sloped], np.ones(len(dense)))]
    weighted = terms.T * np.repeat([1, _MIXED_WEIGHT], [n_real, n_mixed])
    gram = weighted @ terms
    gram += np.diag(_RIDGE + 1e-12 * gram.diagonal())  # The second is for rounding.
    found = cho_solve(cho_factor(gram), weighted @ scores)
    network.slopes[sloped] = found[2 * len(centres) : -1]
    coef = found[: 2 * len(centres)].reshape(2, -1)
    return replace(network, coef=coef, intercept=float(found[-1]))


def _feature_weights(blend: Blend) -> Floats:
    """Return weights that put the blend's mean kernel between the two Gaussians."""
    squares = np.zeros((2, len(blend.scaler.mean)))
    for term in blend.terms:
        squares[int(term.ranked)] += term.gamma * term.feature_weights**2
    return np.asarray(np.sqrt(squares.ravel() / len(blend.terms) / 2))


def _cluster(points: Floats, rng: np.random.RandomState) -> Floats:
    """Run k-means, in which a cluster that is too small borrows its nearest points."""
    size = int(np.clip(len(points) // CROWD, 1, _MOST_CENTRES))
    centres = points[rng.choice(len(points), size, replace=False)]
    for _ in range(_ROUNDS):
        nearest = (2 * points @ centres.T - (centres**2).sum(axis=1)).argmax(axis=1)
        members = np.equal.outer(np.arange(size), nearest)
        small = np.flatnonzero(members.sum(axis=1) < CROWD)
        members[small[:, np.newaxis], crowds(centres[small], points)] = True
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return centres
