"""A small fitted model of every kind that is saved differently, and its answers."""

import numpy as np
from imblearn.over_sampling import SMOTE
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import SVC

import imblearn_eus
from imblearn_eus.metrics import Cost, MinRecall
from tests.samples import eus, eus_cv, hybrid, signal, three_classes

X, _CODES = signal(n_majority=60, n_minority=24)
Y = np.where(_CODES, "fraud", "ok")


def _compared_pipeline():
    import pandas as pd

    table = pd.DataFrame(X, columns=["a", "b", "c"])
    table["plan"] = np.where(X[:, 0] > 0, "plus", "basic")
    table["joined"] = [f"2024-{row % 12 + 1:02}-15" for row in range(len(X))]
    result = imblearn_eus.compare(table, Y, methods={"eus": eus()}, prepare=True, cv=2)
    return result.pipeline("eus").fit(table, Y), table[:12].to_dict("list")


def _fitted(model, X=X, y=Y):
    return lambda: (model.fit(X, y), X[:12] * 0.9)


# Each call returns a fitted model, and rows to ask it about.
MODELS = {
    "eus": _fitted(eus()),
    "eus_majority_vote": _fitted(eus(aggregation="majority_vote")),
    "eus_weighted_vote": _fitted(eus(aggregation="weighted_vote")),
    "eus_three_classes": _fitted(eus(n_estimators=2), *three_classes()),
    "eus_sparse": _fitted(eus(n_estimators=2), sparse.csr_array(X)),
    "eus_wide_sparse": _fitted(
        eus(n_estimators=2), sparse.csr_array(X @ np.eye(3, 70))
    ),
    "eus_other_members": _fitted(eus(estimator=LogisticRegression(), n_estimators=2)),
    "eus_cv_cost": _fitted(eus_cv(objective=Cost(false_negative=3), n_best=12)),
    "eus_cv_min_recall": _fitted(eus_cv(objective=MinRecall(0.7), n_best=1)),
    "hybrid": _fitted(hybrid()),
    "hybrid_objective": _fitted(hybrid(objective="g_mean")),
    "eus_threshold_members": _fitted(
        eus(estimator=FixedThresholdClassifier(LogisticRegression(), threshold=0.3))
    ),
    "hybrid_other_parts": _fitted(
        hybrid(svm=SVC(kernel="linear"), ann=LogisticRegression(), sampler=SMOTE())
    ),
    "compared_pipeline": _compared_pipeline,
}


def answers(model, rows):
    """Return all that a user can read off a model, as plain arrays by name."""
    if isinstance(rows, dict):
        import pandas as pd

        rows = pd.DataFrame(rows)
    parts = {"model": model}
    parts |= {str(i): part for i, part in enumerate(getattr(model, "estimators_", []))}
    if hasattr(model, "export_rules"):
        names = "svm_imbalanced_", "svm_balanced_", "ann_"
        parts |= {name: getattr(model, name) for name in names}
    found = {
        f"{name}.{method}": getattr(part, method)(rows)
        for name, part in parts.items()
        for method in ("predict", "decision_function", "predict_proba")
        if hasattr(part, method)
    }
    if hasattr(model, "export_rules"):
        found["rules"] = model.export_rules()
    if hasattr(model, "with_objective"):
        found["moved"] = model.with_objective("f1").decision_function(rows)
        found |= model.cv_results_
        if len(model.classes_) == 2:
            found |= model.operating_points()
    if hasattr(model, "explain"):
        found["reasons"] = model.explain(rows[:2], model.classes_[0])
    if source := getattr(model, "_manifest", {}).get("source"):
        source = source | {"labels": tuple(source["labels"])}  # as it was recorded
        found["file"] = (
            f"TrainingFile({', '.join(f'{k}={v!r}' for k, v in source.items())})"
        )
    for name in _ATTRIBUTES:
        if hasattr(model, name):
            found[name] = getattr(model, name)
    return {name: _plain(value) for name, value in found.items()}


_ATTRIBUTES = (
    *("classes_", "minority_class_", "n_features_in_", "solver_", "gamma_"),
    *("estimators_samples_", "estimator_weights_", "ann_threshold_", "threshold_"),
    *("best_params_", "best_score_", "selected_params_", "cv_decision_function_"),
    *("feature_importances_", "columns_", "family_weights_"),
    *("fingerprint_", "time_", "group_", "structure_"),
)


def _plain(value):
    array = np.asarray(value)
    return array.astype(str) if array.dtype == object else array
