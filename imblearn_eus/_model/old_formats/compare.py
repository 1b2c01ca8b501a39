"""Converting the tuned opponents in pipelines that ``compare`` gave in format 2."""

from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._data.labels import MINORITY, ClassOrder
from imblearn_eus._model.old_formats import converts

_TINY = 1e-15


@converts("SVMGridSearch")
def _grid_search(old: dict[str, Any]) -> Any:
    steps, grid = old["estimator"].named_steps, old["param_grid"]
    # By name, since the estimators are a layer above this one.
    search = import_module("imblearn_eus.opponents").SVMGridSearch(
        grid["svm__C"],
        grid["svm__gamma"],
        sampler=steps.get("sample"),
        class_weight=steps["svm"].class_weight,
        objective=old["scoring"].aim,
        pos_label=old["scoring"].pos_label,
        cv=old["cv"].n_splits,
        random_state=old["cv"].seed,
    )
    for name in old:
        if name.startswith(("best_", "cv_results_", "n_splits_")):
            setattr(search, name, old[name])
    if "best_estimator_" in old:
        search.classes_ = old["best_estimator_"].classes_
    return search


@converts("TunedThreshold")
def _tuned_threshold(old: dict[str, Any]) -> Any:
    model = AveragedBoosters()
    names = "estimators_", "threshold_", "classes_", "_order"
    vars(model).update({name: old[name] for name in names if name in old})
    return model


class AveragedBoosters(ClassifierMixin, BaseEstimator):
    """A fitted "boosting" of format 2: mean log-odds, less a threshold."""

    estimators_: list[Estimator]
    threshold_: float | Floats
    _order: ClassOrder

    def fit(self, X: Table, y: Any) -> None:
        """Refuse, and name today's method."""
        raise ValueError(
            "This model was saved by release 0.2, and can only predict. To fit again, "
            "use AutoEUSClassifier(families=['boosting'], cv=5)."
        )

    def decision_function(self, X: Table) -> Floats:
        """Return the log-odds, or log-probabilities, less the threshold."""
        return self._order.orient(self._mean_score(X) - self.threshold_)

    def predict(self, X: Table) -> Array:
        """Return the class of each row."""
        return self._order.decide(self.decision_function(X))

    def predict_proba(self, X: Table) -> Floats:
        """Return the probabilities, which the threshold does not move."""
        scores = self._mean_score(X)
        by_code = softmax(scores, 1) if scores.ndim > 1 else expit([scores, -scores]).T
        return np.asarray(by_code[:, np.argsort(self._order.positions)])

    def _mean_score(self, X: Table) -> Floats:
        each = np.array([model.predict_proba(X) for model in self.estimators_])
        each = each.clip(_TINY, 1 - _TINY)
        scores = logit(each[..., MINORITY]) if each.shape[2] == 2 else np.log(each)
        return np.asarray(scores.mean(axis=0))
