"""The network of centres, against the blend of SVMs that it stands in for."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

from imblearn_eus._data.labels import encode_target
from imblearn_eus._fit.centres import fit_centres
from imblearn_eus._model.encoded import EncodedRows, Scaler
from imblearn_eus.datasets import make_checkerboard
from tests.samples import eus_cv, signal


def parity(seed):
    X = np.random.default_rng(seed).integers(2, size=(600, 3)).astype(float)
    return X, (X.sum(axis=1) == 2) & (X[:, 0] == 1)


DATA = {
    "board": lambda seed: make_checkerboard(150, 4, random_state=seed),
    "tiny": lambda seed: signal(seed, 30, 10, n_features=8),
    "binary": parity,
}


@pytest.mark.parametrize("name", DATA)
def test_it_scores_new_rows_as_the_blend_does(name):
    (X, y), (new, _) = DATA[name](0), DATA[name](1)
    rng, blend = np.random.RandomState(0), eus_cv(gammas=[1, 4]).fit(X, y)._blend
    scaler = Scaler.fit(X, np.arange(len(X)), rng)
    rows, new = (EncodedRows(a, csr_matrix((len(a), 0)), scaler) for a in (X, new))
    network = fit_centres(blend, rows, encode_target(y), rng)
    expected = blend.score(new)
    assert np.std(network.score(new) - expected) < 0.3 * expected.std()
    if name != "binary":  # There, many rows are equal.
        points = rows.scaled * network.feature_weights
        assert cdist(network.centres, points).min() > 1e-6
