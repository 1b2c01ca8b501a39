import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from imblearn_eus._model import blend
from imblearn_eus._model.blend import Blend, Term
from imblearn_eus._model.encoded import Scaler
from imblearn_eus._svm.solver import Solution


@pytest.mark.parametrize("kept_cells", [0, 2**22])
def test_terms_that_share_distances_sum_as_they_would_apart(kept_cells, monkeypatch):
    monkeypatch.setattr(blend, "_KEPT_CELLS", kept_cells)
    rng = np.random.default_rng(0)
    X, new = rng.lognormal(size=(2, 200, 3))
    scaler = Scaler.fit(X, np.arange(200), np.random.RandomState(0))
    terms, expected = [], 0
    for ranked in (False, True):
        for weights in (np.ones(3), rng.uniform(size=3)):
            vectors, rows = (scaler.transform(a, ranked) * weights for a in (X, new))
            for gamma in (0.1, 0.4, 0.3):
                support, coef = rng.choice(200, 40, replace=False), rng.normal(size=40)
                terms.append(Term(ranked, weights, gamma, Solution(support, coef, 1.0)))
                squares = cdist(rows, vectors[support], "sqeuclidean")
                expected += (np.exp(-gamma * squares) @ coef + 1) / 2
    model = Blend.build([terms[::2], terms[1::2]], X, scaler)
    size = len(pickle.dumps(model))
    assert_allclose(model.values(new), expected, atol=1e-5)
    assert len(pickle.dumps(model)) == size
