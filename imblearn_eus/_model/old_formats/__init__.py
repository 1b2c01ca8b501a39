"""Turning models of formats 1 and 2 into today's. No other code knows of them.

Their files and pickles name private classes, by paths that no longer exist. Each path
gets a stand-in module, whose classes load as bags of attributes. A bag that has a
converter becomes today's record as soon as it is whole. An estimator's attributes
then go through the converter of its class.

The package imports this module first of all, so it imports nothing slow.
"""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from zipfile import ZipFile

Converter = TypeVar("Converter", bound=Callable[..., Any])

_PACKAGE = "imblearn_eus"
_NOTE = "imblearn-eus.json"
# For each module of converters, the old paths and the private classes at each.
_PRIVATE: dict[str, dict[str, str]] = {
    "estimators": {
        "_data.subsets": "Subsets",
        "_data.target": "ClassOrder",
        "_decision.calibration": "Calibration",
        "_decision.held_out": "HeldOut",
        "_decision.multiclass": "ClassDecision",
        "_estimators.auto.explanation": "Reference",
        "_estimators.auto.reading": "Reader",
        "_estimators.auto.sparse_encoder": "SparseEncoder",
        "_explain.raw_rows": "RawRows",
        "_io.batch": "TrainingFile",
        "_members.committees": "EstimatorCommittee KernelCommittee PairwiseCommittee",
        "_members.encoded": "EncodedRows",
        "_members.estimator_learner": "EstimatorModel",
        "_members.fitted": "CodedMember KernelMember",
        "_members.linear": "LinearModel",
        "_members.stack": "Stack",
        "_members.svm_learner": "BlendModel",
        "_members.thresholded": "ThresholdMember",
        "_members.trees": "Trees",
        "_numerics.dual": "Solution",
        "_numerics.kernel_table": "KernelTable",
        "_steps.blend": "Blend Term",
        "_steps.committees": "EstimatorCommittee KernelCommittee",
        "_steps.labels": "ClassOrder",
        "_steps.members": "CodedMember KernelMember",
        "_steps.saving": "FormatStamp",
        "_steps.scalings": "Scaler",
        "_steps.subsets": "Subsets",
        "_steps.thresholds": "HeldOut",
        "_svm.blend": "Blend Term",
        "_svm.dual": "Solution",
        "_svm.kernel_sums": "KernelSums",
        "_svm.kernel_table": "KernelTable",
        "_svm.scalings": "Scaler",
    },
    "hybrid": {
        "_estimators.hybrid.arbitration": "Arbitration",
        "_estimators.hybrid.score_rule": "ScoreRule",
        "_steps.arbitration": "Arbitration",
    },
    "tables": {
        "_compare.encoder": "TableEncoder",
        "_tables.categories": "CategoryFeatures",
        "_tables.features": "DateFeatures IntervalFeatures NumberFeatures",
        "_tables.format_1": "TableEncoder",
        "_tables.schema": "Column Spelling",
        "_tables.text": "Terms TextFeatures",
    },
    "compare": {
        "_compare.grid_search": "LabelScorer SVMGridSearch",
        "_compare.tuning": "InnerFolds TunedThreshold",
    },
}
# The old paths of classes that still exist, and the module that has them now.
_MOVED = {
    "_decision.constraints": ("metrics", "MaxFlagged MinPrecision MinRecall"),
    "_decision.objectives": ("metrics", "Cost"),
    "_steps.objectives": ("metrics", "Cost MinRecall"),
}
# Classes that can still be imported by the path that old models name.
_IN_PLACE = {
    "_estimators.auto": "AutoEUSClassifier",
    "_estimators.eus": "EUSClassifier",
    "_estimators.eus_cv": "EUSClassifierCV",
    "_estimators.hybrid": "HybridSVMClassifier",
    "_tables.categories": "CategoryFeatures",
    "_tables.encoder": "TableEncoder",
}
_REMOVED_PACKAGES = "_decision", "_explain", "_members", "_numerics", "_steps"
# The module of converters for each public estimator.
_UPGRADERS = {
    "AutoEUSClassifier": "estimators",
    "EUSClassifier": "estimators",
    "EUSClassifierCV": "estimators",
    "HybridSVMClassifier": "hybrid",
    "TableEncoder": "tables",
}

_CONVERTERS: dict[tuple[str, str], Callable[..., Any]] = {}


def converts(name: str) -> Callable[[Converter], Converter]:
    """Register the function that converts the attributes of an old class.

    For a private class it returns today's object. For a public estimator it returns
    today's attributes.
    """

    def register(function: Converter) -> Converter:
        _CONVERTERS[function.__module__.rpartition(".")[2], name] = function
        return function

    return register


def upgrade(estimator: Any, state: dict[str, Any]) -> None:
    """Give an estimator today's attributes, from those that an old release saved."""
    state = {name: value for name, value in state.items() if name != "_stamp"}
    if "format_version_" in state:
        for cls in type(estimator).__mro__:
            if cls.__module__ == _PACKAGE and cls.__name__ in _UPGRADERS:
                state = _converters(_UPGRADERS[cls.__name__])[cls.__name__](state)
        state["format_version_"] = import_module(
            f"{_PACKAGE}._base.saved"
        ).FORMAT_VERSION
    vars(estimator).update(estimator._default_parameters() | state)


def read_note(archive: "ZipFile") -> bytes | None:
    """Return the head of today's ``model.json`` for a file of format 2, or else None.

    Such a file is one that skops can load, with this note added to it.
    """
    if _NOTE not in archive.namelist():
        return None
    with archive.open(_NOTE) as note:
        return note.read(2**16).replace(b'"versions"', b'"saved_with"')


def old_class_names() -> list[str]:
    """Return the full name of every class of this package that old files name."""
    moved = {path: names for path, (_, names) in _MOVED.items()}
    return [
        f"{_PACKAGE}.{path}.{name}"
        for paths in (*_PRIVATE.values(), moved, _IN_PLACE)
        for path, names in paths.items()
        for name in names.split()
    ]


def register_old_paths() -> None:
    """Make every old path importable. This imports nothing by itself."""
    private = [path for paths in _PRIVATE.values() for path in paths]
    for path in (*_REMOVED_PACKAGES, *private, *_MOVED):
        module = sys.modules[f"{_PACKAGE}.{path}"] = _StandIn(f"{_PACKAGE}.{path}")
        if path in _REMOVED_PACKAGES:
            module.__path__ = []  # an import of a submodule looks for this


class Bag:
    """The attributes of an object of an old class."""

    converters: str  # the name of their module

    def __setstate__(self, state: dict[str, Any]) -> None:
        convert = _converters(self.converters).get(type(self).__name__)
        if convert is None:
            vars(self).update(state)
            return
        # A loader has handed this very object out already, so it changes in place.
        converted = convert(dict(state))
        vars(self).update(vars(converted))
        self.__class__ = type(converted)


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> object:
        path = self.__name__.removeprefix(f"{_PACKAGE}.")
        module, names = _MOVED.get(path, ("", ""))
        if name in names.split():
            return getattr(import_module(f"{_PACKAGE}.{module}"), name)
        for converters, paths in _PRIVATE.items():
            if name in paths.get(path, "").split():
                return _bag_class(converters, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


@cache
def _bag_class(converters: str, name: str) -> type:
    return type(name, (Bag,), {"converters": converters})


@cache
def _converters(module: str) -> dict[str, Callable[..., Any]]:
    import_module(f"{__name__}.{module}")
    return {name: f for (home, name), f in _CONVERTERS.items() if home == module}
