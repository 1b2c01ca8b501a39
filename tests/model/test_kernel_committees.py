"""Members held in a kernel table answer as the SVCs that they stand for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import SVC

from tests.samples import SOLVERS, eus, hybrid


def sparse_classes(counts, n_features=80):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    shape = len(y), n_features
    X = rng.normal(size=shape) * (rng.random(shape) < 0.1)
    return X + np.eye(n_features)[y], np.array(list("edcba"))[y]


def svcs_of(model, X, y, weights=None):
    svc = clone(model.estimator).set_params(gamma=model.gamma_)
    weights = np.ones(len(y)) if weights is None else weights
    return [clone(svc).fit(X[r], y[r], weights[r]) for r in model.estimators_samples_]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("counts", [(150, 30), (60, 15, 90, 30, 40), (200, 260, 180)])
def test_members_and_their_mean_match_libsvm(counts, container, solver):
    X, y = sparse_classes(counts)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    svc = SVC(C=3, class_weight={"d": 2}, tol=1e-6)
    model = eus(estimator=svc, n_estimators=4, solver=solver)
    model.fit(container(X), y, weights)
    expected = [svc.decision_function(X) for svc in svcs_of(model, X, y, weights)]
    assert model.solver_ == solver
    for member, values in zip(model.estimators_, expected, strict=True):
        assert_allclose(member.decision_function(container(X)), values, atol=1e-4)
    for rows in (X, container(X)):
        assert_allclose(model.decision_function(rows), np.mean(expected, 0), atol=1e-4)


@pytest.mark.parametrize("break_ties", [False, True])
def test_votes_follow_the_svcs_rule_for_ties(break_ties):
    # Labels in order of rarity, since libsvm gives a tie to the first label.
    rng = np.random.default_rng(2)
    y = np.repeat(range(5), [15, 20, 25, 30, 35])
    X, new = rng.normal(size=(len(y), 4)), rng.normal(size=(1500, 4))
    svc = SVC(tol=1e-7, break_ties=break_ties)
    model = eus(estimator=svc, aggregation="majority_vote").fit(X, y)
    svcs = svcs_of(model, X, y)
    chosen = np.array([svc.predict(new) for svc in svcs])
    highest = svcs[0].decision_function(new).argmax(axis=1)
    assert (chosen[0] == highest).all() == break_ties
    assert_array_equal([member.predict(new) for member in model.estimators_], chosen)
    assert_allclose(model.decision_function(new), np.eye(5)[chosen].mean(0), atol=1e-5)


def test_the_hybrids_svms_on_sparse_rows_match_those_on_dense_ones():
    X, y = sparse_classes((150, 40))
    dense, model = hybrid().fit(X, y), hybrid().fit(sparse.csr_array(X), y)
    for name in ("svm_imbalanced_", "svm_balanced_"):
        found, expected = (
            getattr(m, name).decision_function(X) for m in (model, dense)
        )
        assert_allclose(found, expected, atol=0.005)
