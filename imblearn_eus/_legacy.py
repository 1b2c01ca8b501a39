"""The module paths that models of format 1 name, and where their classes now live.

A loader imports the path that a file names. Each old path therefore gets a stand-in
in ``sys.modules``, which imports the present module when a class is asked for.
"""

import sys
from importlib import import_module
from types import ModuleType

_PACKAGE = "imblearn_eus"
_REMOVED_PACKAGES = ("_numerics", "_steps")
_MOVED = {
    "_compare.comparison": {"Comparison": "_compare.result"},
    "_compare.dataset_comparison": {"DatasetComparison": "_compare.ranking"},
    "_compare.encoder": {"TableEncoder": "_tables.format_1"},
    "_numerics.dual": {"Solution": "_svm.dual"},
    "_numerics.kernel_table": {"KernelTable": "_svm.kernel_table"},
    "_steps.arbitration": {"Arbitration": "_estimators.hybrid.arbitration"},
    "_steps.blend": {"Blend": "_svm.blend", "Term": "_svm.blend"},
    "_steps.committees": {
        "EstimatorCommittee": "_members.committees",
        "KernelCommittee": "_members.committees",
    },
    "_steps.labels": {"ClassOrder": "_data.target"},
    "_steps.members": {
        "CodedMember": "_members.fitted",
        "KernelMember": "_members.fitted",
    },
    "_steps.objectives": {
        "Cost": "_decision.objectives",
        "MinRecall": "_decision.constraints",
    },
    "_steps.saving": {"FormatStamp": "_base.format_stamp"},
    "_steps.scalings": {"Scaler": "_svm.scalings"},
    "_steps.subsets": {"Subsets": "_data.subsets"},
    "_steps.thresholds": {"HeldOut": "_decision.held_out"},
}


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> object:
        classes = _MOVED.get(self.__name__.removeprefix(f"{_PACKAGE}."), {})
        if name not in classes:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{_PACKAGE}.{classes[name]}"), name)


def register_old_paths() -> None:
    """Make every old path importable. This imports nothing by itself."""
    for path in (*_REMOVED_PACKAGES, *_MOVED):
        module = sys.modules[f"{_PACKAGE}.{path}"] = _StandIn(f"{_PACKAGE}.{path}")
        if path in _REMOVED_PACKAGES:
            module.__path__ = []  # an import of a submodule looks for this
