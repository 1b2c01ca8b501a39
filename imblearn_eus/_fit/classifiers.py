"""Any scikit-learn classifier as a member."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.routing import final_step, fit_weighted
from imblearn_eus._data.rows import non_finite_rows, take_rows
from imblearn_eus._fit.learners import FoldData, Learner
from imblearn_eus._fit.subsets import Subsets
from imblearn_eus._model.committees import Committee, EstimatorCommittee
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.views import ThresholdMember
from imblearn_eus._svm.solver import choose_solver


class ClassifierLearner(Learner):
    """Clones of one classifier, which see the user's container and labels."""

    numeric = False  # whether the members take finite numbers only
    gamma: float | None = None
    ratio = 10

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def choose_solver(self, solver: str) -> str | None:
        """Resolve the ``solver`` parameter; None if the members have no solver."""
        name = type(self.estimator).__name__
        choose_solver(solver, f"the member is a {name}, not an SVC")
        return None

    def prepare(self, X: Table, subsets: Subsets, remedy: str) -> Table:
        """Check X, and settle what all members share. Return the X to fit on.

        ``remedy`` is the advice to give if the subsets are too large.
        """
        return X

    def without(self, columns: Array) -> "ClassifierLearner":
        """Return a learner whose classifier is not shown some columns."""
        dropping = [("constrained", "drop", columns.tolist())]
        hide = ColumnTransformer(dropping, remainder="passthrough")
        return ClassifierLearner(make_pipeline(hide, self.estimator))

    def runner(self, workers: Workers) -> Callable[..., list[Any]]:
        """Prefer processes, since the classifier may hold the GIL."""
        return workers.map

    def fit(self, data: FoldData) -> Committee:
        """Fit a clone on each subset. A task carries only its own rows."""
        if isinstance(data.X, EncodedRows):
            return self._fit_encoded(data)
        X, target, subsets, seeds = data.X, data.target, data.subsets, data.seeds

        def job(rows: Array, seed: int) -> tuple[Any, ...]:
            member, labels = (
                seed_estimator(self.estimator, seed),
                target.labels_of(rows),
            )
            return member, take_rows(X, rows), labels, target.given_weights(rows)

        # Whether a missing cell is refused must not depend on its being drawn, and a
        # pipeline's tags do not tell. So one throwaway member is shown such rows.
        non_finite = non_finite_rows(X)
        if len(non_finite := non_finite[target.codes[non_finite] >= 0]):
            fit_weighted(*job(np.union1d(next(iter(subsets)), non_finite), seeds[0]))
        jobs = (job(rows, seed) for rows, seed in zip(subsets, seeds, strict=True))
        members = data.workers.map(fit_weighted, jobs)
        return EstimatorCommittee(target.order, list(map(follow_threshold, members)))

    def fit_repeated(self, data: FoldData, rows: Array) -> Committee:
        """Fit one member on some rows, which may repeat."""
        return self.fit(replace(data, subsets=Subsets.single(rows)))

    def _fit_encoded(self, data: FoldData) -> Committee:
        """Fit a stack's clone. It gets weights only if they differ within a class."""
        target, weights = data.target, data.target.weights_within_class()
        member = fit_weighted(
            seed_estimator(self.estimator, data.seed),
            data.X.given,
            target.order.by_code[target.codes],
            None if np.allclose(weights, 1) else weights,
        )
        return EstimatorCommittee(target.order, [member])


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
