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
}
TIMES = {"fit_time": "Fit (s)", "predict_time": "Predict (s)"}
METRICS = SCORES | TIMES
