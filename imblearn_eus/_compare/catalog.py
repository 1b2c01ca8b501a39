"""The built-in methods and metrics, by name. No heavy imports, for ``--help``."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

SEARCH_FOLDS = 3
CLASSIFIERS = ("svm", "logistic", "forest", "boosting")  # that can follow a sampler


@dataclass(frozen=True)
class Method:
    """A recipe, which ``pipelines.py`` turns into estimators."""

    classifier: str | None = None  # None is the one that follows the samplers
    sampler: str | None = None  # the name of its class in imbalanced-learn
    grid_search: bool = False
    tunes: str = ""  # in words, for the note under the table
    features: Literal["scaled", "unscaled", "raw"] = "scaled"
    svm_rows: Literal["all", "balanced", None] = "all"  # what one SVM is fitted on
    min_rows: int = 1  # of each class, in each training fold
    min_groups: int = 1  # likewise, if there are groups
    most_classes: int | None = None
    dense_only: bool = False
    needs_lightgbm: bool = False


_balanced = partial(Method, svm_rows="balanced")
_unscaled = partial(Method, features="unscaled", svm_rows=None)
_holds_out = partial(_unscaled, min_rows=3, min_groups=2)
_stacked = partial(_holds_out, features="raw", most_classes=100, needs_lightgbm=True)
_searched = partial(
    Method, grid_search=True, tunes="C and gamma", min_groups=SEARCH_FOLDS
)

# SMOTE needs a row and its five neighbours, also inside a search's own folds.
METHODS = {
    "auto": _stacked("auto", tunes="its SVMs, the families' weights and threshold"),
    "eus": _balanced("function_value"),
    "eus_majority_vote": _balanced("majority_vote"),
    "eus_weighted_vote": _balanced("weighted_vote"),
    "eus_cv": _holds_out(
        "eus_cv",
        tunes="C, gamma, scaling and threshold",
        most_classes=2,
        dense_only=True,
    ),
    "hybrid": Method("hybrid", min_rows=2, min_groups=2, most_classes=2),
    "no_sampling": Method(),
    "under_sampling": _balanced(sampler="RandomUnderSampler"),
    "over_sampling": Method(sampler="RandomOverSampler"),
    "class_weight": Method("weighted_svm"),
    "smote": Method(sampler="SMOTE", min_rows=6),
    "bagging": Method("bagged_svms"),
    "balanced_bagging": _balanced("balanced_svms"),
    "balanced_random_forest": _unscaled("balanced_forest"),
    "easy_ensemble": _unscaled("adaboosts"),
    "class_weight_tuned": _searched("weighted_svm", min_rows=SEARCH_FOLDS),
    "smote_tuned": _searched("svm", "SMOTE", min_rows=9),
    "logistic": Method("weighted_logistic", svm_rows=None),
    "boosting": _stacked(
        "tuned_boosting", tunes="the weights of two depths, and threshold"
    ),
}

# The columns of ``scores``, with their headings.
SCORES = {
    "a_plus": "A+",
    "a_minus": "A-",
    "g_mean": "G-mean",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "f1": "F1",
    "mcc": "MCC",
    "balanced_accuracy": "Bal. acc.",
    "macro_f1": "Macro-F1",
    "roc_auc": "ROC AUC",
    "average_precision": "AP",
    "brier": "Brier",
}
TIMES = {"fit_time": "Fit (s)", "predict_time": "Predict (s)"}
LOWEST_WINS = {"brier", *TIMES}
# These set the positive class against the rest. The other scores cover every class.
OF_ONE_CLASS = {
    *("a_plus", "a_minus", "precision", "f1"),
    *("roc_auc", "average_precision", "brier"),
}


def heading_of(metric: str) -> str:
    """Return a built-in metric's heading, or the user's name for their own."""
    return (SCORES | TIMES).get(metric, metric)
