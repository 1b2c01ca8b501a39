"""The built-in methods and their limits. No heavy imports, for ``--help``."""

from dataclasses import dataclass
from functools import partial
from typing import Literal


@dataclass(frozen=True)
class Method:
    """A recipe, which ``classifiers.py`` turns into estimators."""

    classifier: str
    sampler: str | None = None
    grid_search: bool = False
    standardize: bool = True
    svm_rows: Literal["all", "balanced", None] = "all"  # what one SVM is fitted on
    min_rows: int = 1  # of each class, in each training fold
    min_groups: int = 1  # likewise, if there are groups
    two_classes: bool = False
    default: bool = True


_balanced = partial(Method, svm_rows="balanced")
_unscaled = partial(Method, standardize=False, svm_rows=None)
_searched = partial(Method, grid_search=True, min_groups=3)

# SMOTE needs a row and its five neighbours, also inside a search's own three folds.
METHODS = {
    "eus": _balanced("function_value"),
    "eus_majority_vote": _balanced("majority_vote"),
    "eus_weighted_vote": _balanced("weighted_vote"),
    "eus_cv": _unscaled("eus_cv", min_rows=3, min_groups=2, two_classes=True),
    "hybrid": Method("hybrid", min_rows=2, min_groups=2, two_classes=True),
    "no_sampling": Method("svm"),
    "under_sampling": _balanced("svm", "under"),
    "over_sampling": Method("svm", "over"),
    "class_weight": Method("weighted_svm"),
    "smote": Method("svm", "smote", min_rows=6),
    "bagging": Method("bagged_svms"),
    "balanced_bagging": _balanced("balanced_svms"),
    "balanced_random_forest": _unscaled("forest"),
    "easy_ensemble": _unscaled("adaboosts"),
    "class_weight_tuned": _searched("weighted_svm", min_rows=3),
    "smote_tuned": _searched("svm", "smote", min_rows=9, default=False),
}
