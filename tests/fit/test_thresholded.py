import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from tests.samples import eus, signal

X, CODES = signal(n_minority=40)
LINEAR = LogisticRegression()


@pytest.mark.parametrize("rare", ["a", "z"])
@pytest.mark.parametrize(
    "member",
    [
        FixedThresholdClassifier(LINEAR, threshold=0.2),
        FixedThresholdClassifier(LinearSVC(), threshold=0.4, pos_label="m"),
        FixedThresholdClassifier(
            LINEAR, threshold=0.8, response_method="decision_function"
        ),
        FixedThresholdClassifier(KNeighborsClassifier(2), pos_label="m"),
        make_pipeline(TunedThresholdClassifierCV(LINEAR, cv=2)),
        TunedThresholdClassifierCV(
            LINEAR, scoring=make_scorer(f1_score, pos_label="m"), cv=2
        ),
        GridSearchCV(FixedThresholdClassifier(LINEAR), {"threshold": [0.9]}, cv=2),
    ],
)
def test_an_ensemble_of_one_follows_its_members_threshold(member, rare):
    model = eus(estimator=member, n_estimators=1).fit(X, np.where(CODES, rare, "m"))
    [fitted] = model.estimators_
    assert type(fitted) is type(member)
    assert_array_equal(model.predict(X), fitted.predict(X))
