"""The columns of ``scores``, with their headings. No imports, for ``--help``."""

# A higher score is a better one.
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
    "balanced_accuracy": "Bal. acc.",
    "macro_f1": "Macro-F1",
}
TIMES = {"fit_time": "Fit (s)", "predict_time": "Predict (s)"}
METRICS = SCORES | TIMES
# These set the positive class against the rest. The other scores cover every class.
OF_ONE_CLASS = ("a_plus", "a_minus", "precision", "f1", "roc_auc", "average_precision")
