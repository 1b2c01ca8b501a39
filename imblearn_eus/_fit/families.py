"""The ``families`` parameter: from names and classifiers to learners."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import is_regressor

from imblearn_eus._base.checks import check_choice, require
from imblearn_eus._fit.boosting import BoostingLearner, MadeBoostingLearner
from imblearn_eus._fit.classifiers import ClassifierLearner
from imblearn_eus._fit.forest import ForestLearner
from imblearn_eus._fit.learners import Learner
from imblearn_eus._fit.linear import LinearLearner
from imblearn_eus._fit.svm_search import SVMLearner
from imblearn_eus._model.encoded import EncodedRows

FAMILIES: dict[str, list[Learner]] = {
    "svm": [SVMLearner()],
    "linear": [LinearLearner()],
    "forest": [ForestLearner()],
    "boosting": [BoostingLearner(), MadeBoostingLearner()],
}


def check_families(families: Any) -> dict[str, Any]:
    """Return a built-in family's name, or a classifier, for each name."""
    if isinstance(families, list | tuple) and all(isinstance(f, str) for f in families):
        families = {name: name for name in families}
    if not isinstance(families, Mapping) or not families:
        raise ValueError(
            f"families must be a list of names from {list(FAMILIES)}, or a dict from "
            f"a name of your own to such a name or to a classifier; got {families!r}."
        )
    for name, family in families.items():
        if isinstance(family, str):
            check_choice("Each of families", family, tuple(FAMILIES))
            require("auto", *(name for own in FAMILIES[family] for name in own.needs))
        elif isinstance(family, type) or not _can_classify(family):
            raise TypeError(
                f"The family {name!r} must be a classifier, with fit and predict "
                f"methods; got {family!r}."
            )
    return dict(families)


def make_learners(family: Any, rows: EncodedRows) -> list[Learner]:
    """Return the learners of a checked family."""
    if not isinstance(family, str):
        return [ClassifierLearner(family)]
    return [each for own in FAMILIES[family] for each in own.variants(rows)]


def _can_classify(estimator: Any) -> bool:
    if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
        return False
    return hasattr(estimator, "fit") and hasattr(estimator, "predict")
