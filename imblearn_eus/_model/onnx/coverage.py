"""What the export knows. It refuses the rest, which would change the scores unseen."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from imblearn_eus._base.saved import EstimatorPacker

_COLUMN = "name missing version salt | missing_share"
_MEASURED = f"words flags_missing median {_COLUMN} strays"

# The fields of each kind. No score of a graph's inputs depends on those after a "|".
FIELDS = {
    "eus": "order committee rule estimator_weights compressed",
    "eus_cv": "order blend calibration threshold row_costs",
    "hybrid": "order svms ann rule",
    "auto": "order reader scaler stacks calibration class_decision threshold"
    " history offsets row_costs",
    "classes": "classes positions",
    "calibration": "knots log_odds",
    "class_decision": "slopes intercepts | held_out codes weights",
    "row_costs": "places factors constants",
    "kernel_committee": "order table",
    "pairwise_committee": "order table break_ties",
    "kernel_table": "centre gamma vectors cells coef intercepts | exact",
    "network": "order hidden_weights hidden_biases output_weights output_bias centre"
    " | columns",
    "intervals": "order cuts is_minority | columns",
    "arbitration": "order arbiter compressed | n_rows",
    "score_rule": "order weights threshold | objective n_rows",
    "scaler": "fences mean scale knots ranks | minority_range",
    "stack": "members weights intercept | families",
    "linear": "coef sparse_coef intercept",
    "trees": "bounds feature threshold offset value",
    "made_trees": "rates formulas trees",
    "label_rates": "keys size cells values",
    "key": "start stop is_sparse size | column",
    "formula": "operation left right",
    "centres": "feature_weights centres coef slopes intercept",
    "blend": "scaler terms vectors factor | exact",
    "term": "ranked feature_weights gamma svm",
    "svm": "support coef intercept | n_steps converged",
    "history": "time dates subject forests scale",
    "date_effect": "source start step effects column",
    "subject_effect": "source salt hashes effects",
    "dated_forest": "trees weights",
    "reader": "transformer encoder",
    "sparse_encoder": "n_columns used kept projected directions",
    "table_encoder": "encoding",
    "table_encoding": "columns has_names mean scale | checks_width",
    "dropped_column": f"{_COLUMN} reason",
    "numeric_column": f"{_MEASURED} decimal thousands unit has_multiples omits_hours",
    "date_column": f"parts span gaps {_MEASURED} order last_year format has_zone",
    "date_gap": "start median | start_name",
    "categorical_column": "keep_case levels counts flagged flag_names flags_others"
    f" hashes hashed_levels is_ranked is_ordered is_many {_COLUMN} unseen_share",
}
_PLAIN = str, int, float, np.generic, np.ndarray, type(None)


def check_covered(value: Any, where: str = "model") -> None:
    """Refuse anything that prediction reads and a graph would not, by its name."""
    if isinstance(value, _PLAIN) or issparse(value):
        return
    if isinstance(value, list | tuple):
        for item in value:
            check_covered(item, where)
        return
    kind, parts = EstimatorPacker().describe(value) or ("", {})
    if kind == "stack":
        for family, member in zip(value.families, value.members, strict=True):
            check_covered(member, f"family {family!r}")
        parts.pop("members")
    if kind == "estimator_committee":
        own = value.members[0]
        name = type(getattr(own, "estimator_", getattr(own, "estimator", own))).__name__
        whose = where if where.startswith("family") else "member"
        refuse(
            f"its {whose} is a {name} object. Only the built-in members are exported, "
            "and RBF SVCs that `solver='smo'` can fit"
        )
    if kind == "text_column":
        refuse(
            f"column {value.name!r} is free text. Fit the model without that column, "
            "or read it as categorical"
        )
    if kind not in FIELDS:
        name = "encoder" if where == "transformer" else where
        refuse(f"its {name} is a {type(value).__name__}, which ONNX cannot hold")
    read, _, unread = (names.split() for names in FIELDS[kind].partition("|"))
    for name, part in parts.get("predictor", parts).items():
        if name not in read + unread and part is not None:
            refuse(f"its {kind} has the field {name!r}, which ONNX cannot hold")
        if name in read and name != "name":
            check_covered(part, name)


def refuse(reason: str) -> None:
    """Raise the error of a model that cannot be exported."""
    raise ValueError(f"This model cannot be exported: {reason}.")
