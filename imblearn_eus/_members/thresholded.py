"""Members whose ``predict`` cuts their score at a threshold of their own."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._data.routing import final_step


@dataclass(frozen=True, eq=False)
class ThresholdMember:
    """A two-class member, with decision values that are zero at its threshold."""

    estimator: Estimator
    uses_probability: bool
    positive: int  # the place in ``classes_`` of the class whose score is cut
    threshold: float

    def predict(self, X: Table) -> Array:
        """Predict the user's labels."""
        return np.asarray(self.estimator.predict(X))

    def decision_function(self, X: Table) -> Floats:
        """Return values that are positive where ``predict`` gives ``classes_[1]``."""
        sign = 1 if self.positive else -1
        if self.uses_probability:
            scores = self.estimator.predict_proba(X)[:, self.positive]
            margins = 2 * (scores - self.threshold)
        else:
            margins = sign * self.estimator.decision_function(X) - self.threshold
        # A score right on the threshold belongs to the positive class.
        return np.asarray(sign * np.where(margins == 0, 1e-12, margins))


def follow_threshold(member: Estimator) -> Estimator:
    """Wrap a fitted member if it has a threshold; return any other as it is."""
    deciding = _deciding_step(member)
    if isinstance(deciding, TunedThresholdClassifierCV):
        threshold, label = deciding.best_threshold_, _tuned_label(deciding)
    elif isinstance(deciding, FixedThresholdClassifier):
        threshold, label = deciding.threshold, deciding.pos_label
    else:
        return member
    method = deciding.response_method
    uses_probability = method != "decision_function" and hasattr(
        member, "predict_proba"
    )
    if threshold == "auto":
        threshold = 0.5 if uses_probability else 0.0
    positive = 1 if label is None else list(deciding.classes_).index(label)
    return ThresholdMember(member, uses_probability, positive, float(threshold))


def _deciding_step(member: Estimator) -> Estimator:
    last = final_step(member)[1]
    if isinstance(last, FrozenEstimator):
        return _deciding_step(last.estimator)
    return (
        _deciding_step(last.best_estimator_)
        if hasattr(last, "best_estimator_")
        else last
    )


def _tuned_label(tuned: TunedThresholdClassifierCV) -> object:
    """Return the positive label, which only the scorer knows, by passing every row."""
    probe, rows = copy(tuned), np.zeros((2, 1))
    probe.estimator_ = DummyClassifier().fit(rows, tuned.classes_)
    probe.response_method, probe.best_threshold_ = "predict_proba", -np.inf
    return probe.predict(rows)[0]
