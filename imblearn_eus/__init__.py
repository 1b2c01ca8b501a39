"""Ensembles of under-sampled SVMs, and a hybrid SVM, for imbalanced-learn."""

from importlib import import_module
from typing import TYPE_CHECKING

from imblearn_eus._model.old_formats import register_old_paths

if TYPE_CHECKING:
    from imblearn_eus import datasets, exceptions, metrics, opponents
    from imblearn_eus._compare.api import compare, compare_datasets
    from imblearn_eus._compare.ranking import DatasetComparison
    from imblearn_eus._compare.result import Comparison
    from imblearn_eus._estimators.auto import AutoEUSClassifier
    from imblearn_eus._estimators.eus import EUSClassifier
    from imblearn_eus._estimators.eus_cv import EUSClassifierCV
    from imblearn_eus._estimators.hybrid import HybridSVMClassifier
    from imblearn_eus._model.file import load_model, save_model
    from imblearn_eus._model.onnx import to_onnx
    from imblearn_eus._report.report import Report, make_report
    from imblearn_eus._tables.encoder import TableEncoder

__version__ = "0.3.0"

__all__ = [
    "AutoEUSClassifier",
    "Comparison",
    "DatasetComparison",
    "EUSClassifier",
    "EUSClassifierCV",
    "HybridSVMClassifier",
    "Report",
    "TableEncoder",
    "compare",
    "compare_datasets",
    "datasets",
    "exceptions",
    "load_model",
    "make_report",
    "metrics",
    "opponents",
    "save_model",
    "to_onnx",
]

register_old_paths()

# Names load on first use, so that `imblearn-eus --help` need not wait for
# scikit-learn to import.
_MODULES = {
    "AutoEUSClassifier": "_estimators.auto",
    "Comparison": "_compare.result",
    "DatasetComparison": "_compare.ranking",
    "EUSClassifier": "_estimators.eus",
    "EUSClassifierCV": "_estimators.eus_cv",
    "HybridSVMClassifier": "_estimators.hybrid",
    "Report": "_report.report",
    "TableEncoder": "_tables.encoder",
    "compare": "_compare.api",
    "compare_datasets": "_compare.api",
    "load_model": "_model.file",
    "make_report": "_report.report",
    "save_model": "_model.file",
    "to_onnx": "_model.onnx",
}

if not TYPE_CHECKING:  # hidden from type checkers, which would then accept any name

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        if name in __all__:
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
