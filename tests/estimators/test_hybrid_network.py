import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning

from imblearn_eus._estimators.hybrid.network import default_ann, train

X, Y = make_classification(450, 6, weights=[0.8], random_state=0)


def network(**params):
    return default_ann().set_params(random_state=3, **params)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weights", [np.ones(450), np.linspace(0.1, 5, 450)])
def test_training_gives_the_network_that_scikit_learn_fits(container, weights):
    ours = train(network(), container(X), Y, weights)
    theirs = network().fit(container(X), Y, sample_weight=weights)
    assert ours.get_params() == theirs.get_params()
    assert (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)
    assert_allclose(ours.loss_curve_, theirs.loss_curve_)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)


def test_running_out_of_epochs_is_reported():
    with pytest.warns(ConvergenceWarning, match="after 3 epochs"):
        assert train(network(max_iter=3), X, Y, np.ones(450)).n_iter_ == 3
