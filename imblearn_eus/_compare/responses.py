"""Reading a fitted classifier's scores for one class, whatever form they take."""

from typing import Any

import numpy as np
from imblearn.pipeline import Pipeline

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._svm.kernel import score_classes


def rank_rows(
    model: Pipeline, X: Table, predicted: Array, positive: Any
) -> Floats | None:
    """Return scores that rise with the positive class, if the model has any."""
    for response in ("decision_function", "predict_proba"):
        if not hasattr(model, response):
            continue
        classes = np.asarray(model.classes_)
        place = classes.tolist().index(positive)
        scores = np.asarray(getattr(model, response)(X), dtype=float)
        scores = scores.reshape(len(predicted), -1)
        if len(classes) == 2 and scores.shape[1] == 1:
            return scores[:, 0] if place else -scores[:, 0]
        if response == "decision_function" and _is_by_pair(model, scores, predicted):
            scores = score_classes(scores.T, len(classes))[1].T
        if scores.shape[1] == len(classes):
            return scores[:, place]
        warn(
            f"{response} gives {scores.shape[1]} column(s) for {len(classes)} classes, "
            "so ROC AUC and average precision cannot come from it."
        )
    return None


def _is_by_pair(model: Pipeline, scores: Floats, predicted: Array) -> bool:
    """Tell whether the columns set pairs of classes against each other ("ovo")."""
    classes = np.asarray(model.classes_)
    if scores.shape[1] != len(classes) * (len(classes) - 1) // 2:
        return False
    if len(classes) > 3:
        return True
    # Three classes make three pairs, and the SVC may lie deep inside the model. The
    # true reading is the one that explains the predictions.
    by_class, by_pair = (
        np.sum(classes[reading.argmax(axis=1)] == predicted)
        for reading in (scores, score_classes(scores.T, 3)[1].T)
    )
    settings = [value for value in model.get_params().values() if type(value) is str]
    return bool(by_pair > by_class or (by_pair == by_class and "ovo" in settings))
