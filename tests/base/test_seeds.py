import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from imblearn_eus._base.seeds import seed_estimator
from tests.samples import eus, hybrid, signal

X, Y = signal(n_minority=40)
X = X.round()
SHUFFLED = CalibratedClassifierCV(
    LogisticRegression(), cv=StratifiedKFold(2, shuffle=True)
)
RANDOM_INSIDE = [
    SHUFFLED,
    make_pipeline(CalibratedClassifierCV(LogisticRegression(), cv=ShuffleSplit(2))),
    make_pipeline(TargetEncoder(), LogisticRegression()),
]


@pytest.mark.parametrize("part", RANDOM_INSIDE)
@pytest.mark.parametrize(("make", "name"), [(eus, "estimator"), (hybrid, "ann")])
def test_one_seed_gives_one_model_whatever_shuffles_inside(make, name, part):
    first, second = (make(**{name: part}).fit(X, Y) for _ in range(2))
    assert_array_equal(first.decision_function(X), second.decision_function(X))
    assert SHUFFLED.cv.random_state is None


@pytest.mark.parametrize("part", RANDOM_INSIDE)
def test_another_seed_shuffles_otherwise(part):
    first, second = (seed_estimator(part, seed).fit(X, Y) for seed in range(2))
    assert not np.array_equal(first.predict_proba(X), second.predict_proba(X))


def test_seeds_that_the_user_set_can_be_kept():
    cv = StratifiedKFold(2, shuffle=True, random_state=5)
    model = CalibratedClassifierCV(RandomForestClassifier(random_state=7), cv=cv)
    assert seed_estimator(model, 0, overwrite=False).estimator.random_state == 7
    assert seed_estimator(model, 0).estimator.random_state != 7
    assert seed_estimator(model, 0).cv.random_state == 5
    unset = seed_estimator(RandomForestClassifier(), 0, overwrite=False)
    assert unset.random_state is not None
