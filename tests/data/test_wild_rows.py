import numpy as np
import pytest
from scipy import sparse

from imblearn_eus._svm.solver import scale_gamma
from imblearn_eus.metrics import g_mean_score
from tests.samples import auto, eus, eus_cv, hybrid, needs_auto, noise


def shifted(seed, n_majority, n_minority):
    X, y = noise(seed, n_majority, n_minority, n_features=8)
    X[:, 0] += 1.5 * y
    return X, y


@pytest.mark.parametrize(
    ("model", "container"),
    [
        (eus(), np.asarray),
        (eus(), sparse.csr_array),
        (eus_cv(), np.asarray),
        (hybrid(objective="g_mean"), np.asarray),
        (hybrid(objective="g_mean"), sparse.csr_array),
    ],
)
def test_a_wild_cell_in_a_minority_row_costs_little(model, container):
    (X, y), (X_new, y_new) = shifted(0, 500, 50), shifted(1, 2000, 2000)
    clean = g_mean_score(y_new, model.fit(container(X), y).predict(container(X_new)))
    X[y.argmax(), 3] = 999999
    wild = g_mean_score(y_new, model.fit(container(X), y).predict(container(X_new)))
    assert wild > clean - 0.03 > 0.65


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_cells", [6, 10, 20])
def test_a_code_for_missing_in_many_minority_rows_costs_little(container, n_cells):
    (X, y), (X_new, y_new) = shifted(0, 2000, 50), shifted(1, 2000, 2000)
    X[np.flatnonzero(y)[:n_cells], 3] = -999999
    model = eus().fit(container(X), y)
    assert g_mean_score(y_new, model.predict(container(X_new))) > 0.6


@needs_auto
def test_a_wild_cell_costs_a_stack_little():
    (X, y), (X_new, y_new) = shifted(0, 500, 50), shifted(1, 2000, 2000)
    X[[y.argmax(), y.argmin()], 0] = -1e9, 1e9
    assert g_mean_score(y_new, auto().fit(X, y).predict(X_new)) > 0.7


def test_a_wild_cell_does_not_stall_the_network():
    X, y = shifted(0, 500, 50)
    clean = hybrid().fit(X, y).ann_.predict_proba(X)[:, 1]
    spoiled = X.copy()
    spoiled[y.argmax(), 3] = 999999
    wild = hybrid().fit(spoiled, y).ann_.predict_proba(X)[:, 1]
    assert np.corrcoef(clean, wild)[0, 1] > 0.9


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("cells", [[], [-300], [1e6, 1e6], [1e12, 1e3]])
def test_gamma_is_that_of_the_ordinary_rows(container, cells):
    X = np.random.default_rng(0).exponential(size=(100, 4))
    X[: len(cells), 1] = cells
    assert scale_gamma(container(X)) == pytest.approx(1 / (4 * X[len(cells) :].var()))
