"""Members and settings that are unusual, but valid in scikit-learn."""

from types import MappingProxyType

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import get_tags

from tests.samples import RULES, eus, hybrid, noise, signal, three_classes

X, Y = signal()


class Foreign:
    """Like CatBoost: no BaseEstimator, and a column of labels from ``predict``."""

    def get_params(self, deep=True):
        return {}

    def set_params(self):
        return self

    def __sklearn_tags__(self):
        return get_tags(LogisticRegression())

    def fit(self, X, y):
        self.inner = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.inner.predict(X)[:, np.newaxis]

    def decision_function(self, X):
        return self.inner.decision_function(X)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("data", [signal(), three_classes()])
def test_a_member_need_not_inherit_from_scikit_learn(rule, data):
    found, expected = (
        eus(estimator=member, aggregation=rule).fit(*data).decision_function(data[0])
        for member in (Foreign(), LogisticRegression())
    )
    assert_allclose(found, expected)


@pytest.mark.parametrize("weights", [None, np.ones(len(Y))])
@pytest.mark.parametrize("part", ["ann", "svm"])
@pytest.mark.parametrize("wrap", [lambda plain: plain, make_pipeline])
def test_a_frozen_part_is_used_as_it_is(part, weights, wrap):
    fitted = wrap(LogisticRegression()).fit(*signal(1))
    model = hybrid(**{part: FrozenEstimator(fitted)}).fit(X, Y, weights)
    used = model.ann_ if part == "ann" else model.svm_balanced_
    assert_array_equal(used.predict_proba(X), fitted.predict_proba(X))
    assert np.isfinite(model.decision_function(X)).all()


def test_sampling_strategy_can_be_any_mapping():
    model = eus(sampling_strategy=MappingProxyType({0: 33})).fit(X, Y)
    assert np.bincount(Y[model.estimators_samples_[0]]).tolist() == [33, 20]


def test_an_infinite_c_gives_a_hard_margin():
    X, y = signal(shift=2)
    hard = SVC(C=np.inf, gamma=1)
    model = eus(estimator=hard, n_estimators=1).fit(X, y)
    [rows] = model.estimators_samples_
    margins = (2 * y - 1) * model.decision_function(X)
    assert margins[rows].min() == pytest.approx(1, abs=0.01)
    assert_array_equal(hybrid(svm=hard).fit(X, y).predict(X), y)


def test_probabilities_keep_the_order_of_huge_decision_values():
    X, y = noise()
    X += 1e5 * y[:, np.newaxis]
    model = eus(estimator=SGDClassifier("squared_hinge", max_iter=20, tol=None)).fit(
        X, y
    )
    decision, p = model.decision_function(X), model.predict_proba(X)[:, 1]
    assert len(set(expit(2 * decision))) <= 2
    assert_array_equal(p.argsort(), decision.argsort())
    assert roc_auc_score(y, p) == 1


def test_probabilities_of_several_classes_do_not_saturate():
    X, y = three_classes()
    model = eus(estimator=LogisticRegression()).fit(X, y)
    p = model.predict_proba(1e6 * X)
    assert len(set(p[:, 0])) == len(X)
    assert_array_equal(p.argmax(axis=1), model.predict(1e6 * X))


def test_the_hybrids_scores_keep_the_order_of_huge_decision_values():
    linear = LogisticRegression()
    model = hybrid(svm=linear, ann=linear).fit(X, Y)
    further = np.geomspace(100, 1e6, 20)[:, np.newaxis] * np.ones(3)
    assert (np.diff(model.decision_function(further)) > 0).all()
