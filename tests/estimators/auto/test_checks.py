"""The estimator checks of scikit-learn and imbalanced-learn."""

import numpy as np
import pytest
from imblearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils import estimator_checks

from imblearn_eus import AutoEUSClassifier
from tests.estimators.test_common import EXCUSED
from tests.samples import auto, needs_auto

# The checks fit on noise, and on classes of a single row.
pytestmark = [
    needs_auto,
    pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.ObjectiveWarning"),
    pytest.mark.filterwarnings("ignore:No fold can both train"),
]


class AtEvenOdds(AutoEUSClassifier):
    """One check wants predict to follow a probability of 0.5, so it does here."""

    def fit(self, X, y):
        if len(super().fit(X, y).classes_) == 2:
            line = self._calibration
            self.threshold_ = np.interp(0, line.log_odds, line.knots)
        return self


@pytest.mark.parametrize(
    ("estimator", "check"),
    list(
        estimator_checks.estimator_checks_generator(
            auto(cv=2), expected_failed_checks=EXCUSED, mark="xfail"
        )
    ),
    ids=lambda value: getattr(getattr(value, "func", value), "__name__", None),
)
def test_scikit_learn_checks(estimator, check):
    if "check_classifiers_train" in repr(check):
        estimator = AtEvenOdds(**estimator.get_params())
    check(estimator)


# In iris, the petals' width does give one class away.
@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.LabelLeakWarning")
def test_imbalanced_learn_checks():
    checks = list(estimator_checks_generator(auto(cv=2)))
    assert checks
    for estimator, check in checks:
        check(estimator)
