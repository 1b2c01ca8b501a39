"""The names of methods and metrics. No imports, so that ``--help`` can list them."""

METHODS = (
    "eus",
    "eus_majority_vote",
    "eus_weighted_vote",
    "eus_cv",
    "hybrid",
    "no_sampling",
    "under_sampling",
    "over_sampling",
    "class_weight",
    "smote",
    "bagging",
    "balanced_bagging",
    "balanced_random_forest",
    "easy_ensemble",
    "class_weight_tuned",
    "smote_tuned",
)
# The grid search over SMOTE takes longer than all the others together.
DEFAULT_METHODS = tuple(name for name in METHODS if name != "smote_tuned")

# Each column of `scores` with its heading. A higher score is a better one.
SCORES = {
    "a_plus": "A+",
    "a_minus": "A-",
    "g_mean": "G-mean",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "f1": "F1",
    "mcc": "MCC",
    "roc_auc": "ROC AUC",
    "average_precision": "AP",
}
TIMES = {"fit_time": "Fit (s)", "predict_time": "Predict (s)"}
METRICS = SCORES | TIMES


def check_choice(option: str, value: object, choices: list[str]) -> None:
    """Refuse a value that is not one of the choices, and list them."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(
            f"Unknown {option} {value!r}. Choose from: {', '.join(choices)}."
        )
