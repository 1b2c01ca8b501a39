"""The columns of ``scores``, with their headings. No imports, for ``--help``."""

_FIRST_SCORES = {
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
# These columns come last, so that the others keep their places from version 0.1.
CLASS_MEANS = {"balanced_accuracy": "Bal. acc.", "macro_f1": "Macro-F1"}
TIMES = {"fit_time": "Fit (s)", "predict_time": "Predict (s)"}
SCORES = _FIRST_SCORES | CLASS_MEANS  # a higher score is a better one
METRICS = _FIRST_SCORES | TIMES | CLASS_MEANS
# These set the positive class against the rest. The other scores cover every class.
OF_ONE_CLASS = ("a_plus", "a_minus", "precision", "f1", "roc_auc", "average_precision")
