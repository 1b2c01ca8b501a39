"""Converting the hybrid of formats 1 and 2."""

from typing import Any

from imblearn_eus._model.old_formats import converts


@converts("HybridSVMClassifier")
def _hybrid(old: dict[str, Any]) -> dict[str, Any]:
    if "_arbitration" in old:  # format 1 knows only the paper's rule
        old |= {"_rule": old.pop("_arbitration"), "threshold_": None}
    return old
