import pytest
from sklearn.base import clone, is_classifier
from sklearn.inspection import permutation_importance

from tests.samples import eus, hybrid, signal, three_classes

X, Y = signal(n_minority=60, shift=0)
X[:, 1] += 3 * Y


@pytest.fixture(scope="module")
def views():
    parts = hybrid().fit(X, Y)
    return eus().fit(X, Y).estimators_[0], parts.svm_balanced_, parts.ann_


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_members_can_be_inspected_as_classifiers(views, scoring):
    for member in views:
        assert is_classifier(member)
        found = permutation_importance(member, X, Y, scoring=scoring, random_state=0)
        assert found.importances_mean.argmax() == 1


def test_members_say_why_they_cannot_be_trained(views):
    for member in (*views, eus().fit(*three_classes()).estimators_[0]):
        with pytest.raises(TypeError, match="view of a fitted model"):
            clone(member)
        with pytest.raises(TypeError, match="view of a fitted model"):
            member.fit(X, Y)
