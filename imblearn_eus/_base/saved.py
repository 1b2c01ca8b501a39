"""Estimators as plain data, which is what their pickles and their files hold."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from inspect import isroutine
from typing import Any, ClassVar, TypeVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.records import Packer, check_types

Self = TypeVar("Self", bound="SavedEstimator")

FORMAT_VERSION = 3
_PACKAGE = "imblearn_eus"
_ESTIMATORS = {
    "eus": "EUSClassifier",
    "eus_cv": "EUSClassifierCV",
    "auto": "AutoEUSClassifier",
    "hybrid": "HybridSVMClassifier",
    "table_encoder": "TableEncoder",
}
_KINDS = {name: kind for kind, name in _ESTIMATORS.items()}


class SavedEstimator(BaseEstimator):
    """An estimator whose fitted attributes are records and other plain data.

    ``fit`` sets ``format_version_``. A public subclass sets its ``__module__`` to the
    package, so that pickles do not depend on where its file is.
    """

    # The attributes that prediction reads. A file has them without their underscores.
    _predictor: ClassVar[tuple[str, ...]] = ()

    format_version_: int
    _manifest: dict[str, Any]

    @property
    def fingerprint_(self) -> str:
        """A hash of all that decides the answers, and of nothing else."""
        check_is_fitted(self)
        return fingerprint(self)

    def __getstate__(self) -> dict[str, Any]:
        packer = EstimatorPacker()
        return {
            "format": vars(self).get("format_version_", FORMAT_VERSION),
            "model": json.dumps(packer.pack(self._sections())),
            "arrays": packer.arrays,
            "objects": packer.objects,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.keys() != {"format", "model", "arrays", "objects"}:
            import_module(f"{_PACKAGE}._model.old_formats").upgrade(self, state)
            return
        check_format(state["format"], f"This {type(self).__name__}")
        packer = EstimatorPacker(state["arrays"], state["objects"])
        self._restore(**packer.unpack(json.loads(state["model"])))

    def __copy__(self: Self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def _sections(self) -> dict[str, dict[str, Any]]:
        """Return the attributes, sorted by what they are needed for."""
        rest = dict(vars(self))

        def take(names: Any) -> Iterator[tuple[str, Any]]:
            return ((name, rest.pop(name)) for name in names if name in rest)

        return {
            "parameters": dict(take(self.get_params(deep=False))),  # type: ignore[no-untyped-call]
            "predictor": {name.strip("_"): v for name, v in take(self._predictor)},
            "manifest": rest.pop("_manifest", {}),
            "training": rest,
        }

    def _restore(
        self,
        parameters: dict[str, Any],
        predictor: dict[str, Any],
        manifest: dict[str, Any],
        training: dict[str, Any],
    ) -> None:
        """Become the estimator that has these sections."""
        names = {name.strip("_"): name for name in self._predictor}
        fitted = {names[name]: part for name, part in predictor.items()} | training
        if hidden := [
            name for name in fitted if isroutine(getattr(type(self), name, 0))
        ]:
            raise ValueError(f"{hidden[0]} is no attribute that a model can have")
        check_types(type(self), fitted)
        vars(self).update(self._default_parameters() | parameters | fitted)
        if manifest:
            self._manifest = manifest
        if predictor or "format_version_" in training:
            self._check_parts_agree()

    def _default_parameters(self) -> dict[str, Any]:
        """Return the defaults, for parameters that are newer than a saved model."""
        public = next((c for c in type(self).__mro__ if c.__module__ == _PACKAGE), None)
        return {} if public is None else dict(vars(public()))

    def _check_parts_agree(self) -> None:
        """Refuse loaded parts that do not fit together. Each has checked itself."""

    def _try_out(self) -> None:
        """Score a made-up row, so that a file that lacks a part fails as it loads."""


class EstimatorPacker(Packer):
    """A packer that also knows this package's estimators, and the settings of SVCs."""

    def describe(self, value: Any) -> tuple[str, dict[str, Any]] | None:
        """Return a value's kind and parts, or None if it is no plain data."""
        if kind := estimator_kind(value):
            return kind, value._sections()
        if type(value) is SVC and vars(value).keys() == vars(plain := SVC()).keys():
            changed = {
                name: setting
                for name, setting in value.get_params(deep=False).items()
                if repr(setting) != repr(getattr(plain, name))
            }
            return "svc_settings", changed
        return super().describe(value)

    def build(self, kind: str, parts: dict[str, Any]) -> Any:
        """Return the value of this kind that has these parts."""
        if kind == "svc_settings":
            return SVC(**parts)
        if kind not in _ESTIMATORS:
            return super().build(kind, parts)
        estimator = object.__new__(_estimator_class(kind))
        estimator._restore(**parts)
        return estimator

    def unpack(self, node: Any) -> Any:
        """Return the value that some JSON stands for, with every record checked."""
        if isinstance(node, dict) and node.get("$") in _ESTIMATORS:
            _estimator_class(node["$"])  # The import registers its records.
        return super().unpack(node)


@dataclass
class _Hasher(EstimatorPacker):
    """Describes what predicts. Any other object is opened up as pickle would do."""

    open_objects: list[int] = field(default_factory=list)

    def describe(self, value: Any) -> tuple[str, dict[str, Any]] | None:
        if isinstance(value, SavedEstimator):
            sections = value._sections()
            parts = sections["predictor"] or sections["parameters"]
            return type(value).__name__, {"parts": parts}
        if isinstance(value, np.ndarray) and value.dtype.names:
            return "table", {name: value[name] for name in value.dtype.names}
        if sparse.issparse(value):
            value = sparse.csr_array(value)
        return super().describe(value)

    def pack_object(self, value: Any) -> Any:
        if isinstance(value, type) or hasattr(value, "__qualname__"):
            return value.__qualname__
        if id(value) in self.open_objects:
            return None
        self.open_objects.append(id(value))
        reduced = value.__reduce_ex__(4)
        parts = [list(p) if isinstance(p, Iterator) else p for p in reduced]
        if len(parts) > 2 and isinstance(state := parts[2], dict):
            skipped = "_sklearn_version", "n_jobs", "verbose"
            parts[2] = {name: state[name] for name in state if name not in skipped}
        packed = self.pack(parts)
        self.open_objects.pop()
        return packed


def fingerprint(value: Any) -> str:
    """Return a hash that is the same for equal values, in any process."""
    text = json.dumps(_Hasher().pack(value), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def check_format(number: int, subject: str) -> None:
    """Refuse a model of a later format."""
    if number > FORMAT_VERSION:
        raise ValueError(
            f"{subject} was saved in format {number}, and this release reads formats "
            f"up to {FORMAT_VERSION}. Upgrade imblearn-eus to load it."
        )


def estimator_kind(value: Any) -> str | None:
    """Return the kind of one of this package's estimators, and else None."""
    cls = type(value)
    return _KINDS.get(cls.__name__) if cls.__module__ == _PACKAGE else None


def _estimator_class(kind: str) -> Any:
    return getattr(import_module(_PACKAGE), _ESTIMATORS[kind])
