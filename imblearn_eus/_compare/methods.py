"""The built-in methods and their limits. No heavy imports, for ``--help``."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

SEARCH_FOLDS = 3


@dataclass(frozen=True)
class Method:
    """A recipe, which ``classifiers.py`` turns into estimators."""

    classifier: str
    sampler: str | None = None  # the name of its class in imbalanced-learn
    grid_search: bool = False
    tunes: str = ""  # in words, for the note under the table
    features: Literal["scaled", "unscaled", "raw"] = "scaled"
    svm_rows: Literal["all", "balanced", None] = "all"  # what one SVM is fitted on
    min_rows: int = 1  # of each class, in each training fold
    min_groups: int = 1  # likewise, if there are groups
    two_classes: bool = False
    dense_only: bool = False
    needs_lightgbm: bool = False


_balanced = partial(Method, svm_rows="balanced")
_unscaled = partial(Method, features="unscaled", svm_rows=None)
_holds_out = partial(_unscaled, min_rows=3, min_groups=2)
_searched = partial(
    Method, grid_search=True, tunes="C and gamma", min_groups=SEARCH_FOLDS
)

# SMOTE needs a row and its five neighbours, also inside a search's own folds.
METHODS = {
    "auto": _holds_out(
        "auto",
        tunes="its SVMs, the families' weights and threshold",
        features="raw",
        needs_lightgbm=True,
    ),
    "eus": _balanced("function_value"),
    "eus_majority_vote": _balanced("majority_vote"),
    "eus_weighted_vote": _balanced("weighted_vote"),
    "eus_cv": _holds_out(
        "eus_cv",
        tunes="C, gamma, scaling and threshold",
        two_classes=True,
        dense_only=True,
    ),
    "hybrid": Method("hybrid", min_rows=2, min_groups=2, two_classes=True),
    "no_sampling": Method("svm"),
    "under_sampling": _balanced("svm", "RandomUnderSampler"),
    "over_sampling": Method("svm", "RandomOverSampler"),
    "class_weight": Method("weighted_svm"),
    "smote": Method("svm", "SMOTE", min_rows=6),
    "bagging": Method("bagged_svms"),
    "balanced_bagging": _balanced("balanced_svms"),
    "balanced_random_forest": _unscaled("forest"),
    "easy_ensemble": _unscaled("adaboosts"),
    "class_weight_tuned": _searched("weighted_svm", min_rows=SEARCH_FOLDS),
    "smote_tuned": _searched("svm", "SMOTE", min_rows=9),
    "logistic": Method("weighted_logistic", svm_rows=None),
    "boosting": _holds_out("lightgbm", tunes="threshold", needs_lightgbm=True),
}
