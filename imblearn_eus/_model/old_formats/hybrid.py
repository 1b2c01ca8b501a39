"""Converting the hybrid of formats 1 and 2."""

from dataclasses import replace
from typing import Any

from imblearn_eus._model.hybrid import Arbitration, Network, ScoreRule
from imblearn_eus._model.old_formats import converts

# These are now worked out from the SVMs and the rule.
_DERIVED = (
    "svm_imbalanced_",
    "svm_balanced_",
    "arbiter_",
    "ann_threshold_",
    "threshold_",
)


@converts("Arbitration")
def _arbitration(old: dict[str, Any]) -> Arbitration:
    old.setdefault("compressed", False)  # format 1 lacks the field
    return Arbitration(**old)


@converts("ScoreRule")
def _score_rule(old: dict[str, Any]) -> ScoreRule:
    return ScoreRule(**old)


@converts("HybridSVMClassifier")
def _hybrid(old: dict[str, Any]) -> dict[str, Any]:
    new = {name: value for name, value in old.items() if name not in _DERIVED}
    rule = new.pop("_arbitration", None) or new["_rule"]
    if isinstance(rule, Arbitration):
        new["objective"] = "accuracy"  # which was the default
        if old["arbiter"] is None and rule.arbiter is not None:
            rule = replace(rule, arbiter=rule.intervals)
    if old["ann"] is None:
        ann = old["ann_"]
        network = Network.from_mlp(ann.estimator_, ann.order, ann.centre)
        new["ann_"] = replace(network, columns=ann.columns)
    return new | {"_rule": rule}
