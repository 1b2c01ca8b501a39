import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from imblearn_eus._data.routing import groups_keyword
from tests.samples import eus, signal

X, Y = signal(n_minority=40)
WEIGHTS = np.where(Y, 5.0, 1.0)
LINEAR = LogisticRegression()
UNCHANGED = StandardScaler(with_mean=False, with_std=False)


def search(estimator):
    return GridSearchCV(estimator, {}, cv=2)


def first_member(estimator, weights=WEIGHTS):
    return eus(estimator=estimator, n_estimators=1).fit(X, Y, weights).estimators_[0]


@pytest.mark.parametrize(
    "wrapper",
    [
        search(LINEAR),
        search(make_pipeline(UNCHANGED, LINEAR)),
        make_pipeline(UNCHANGED, search(LINEAR)),
        VotingClassifier([("only", LINEAR)], voting="soft"),
        OneVsRestClassifier(LINEAR),
        FixedThresholdClassifier(make_pipeline(UNCHANGED, LINEAR)),
        make_pipeline(UNCHANGED, TunedThresholdClassifierCV(LINEAR, cv=2)),
        search(FixedThresholdClassifier(LINEAR)),
    ],
)
def test_weights_reach_the_classifier_inside_a_wrapper(wrapper):
    expected = first_member(LINEAR).predict_proba(X)
    assert_allclose(first_member(wrapper).predict_proba(X), expected, atol=1e-6)
    assert not np.allclose(first_member(LINEAR, None).predict_proba(X), expected)


def test_weights_reach_a_stack():
    stack = StackingClassifier([("only", LINEAR)], cv=2)
    assert_allclose(
        first_member(stack).estimators_[0].coef_, first_member(LINEAR).coef_
    )


@pytest.mark.parametrize("wrap", [search, FixedThresholdClassifier])
def test_the_classifier_that_takes_no_weights_is_named(wrap):
    with pytest.raises(ValueError, match="KNeighborsClassifier does not take"):
        first_member(wrap(KNeighborsClassifier()))


def test_groups_go_to_searches_and_to_nothing_else():
    halving = make_pipeline(UNCHANGED, HalvingGridSearchCV(LINEAR, {}))
    assert groups_keyword(halving) == "halvinggridsearchcv__groups"
    assert groups_keyword(VotingClassifier([("only", LINEAR)])) is None
