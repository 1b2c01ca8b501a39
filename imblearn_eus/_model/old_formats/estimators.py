"""Converting the members and decisions of formats 1 and 2, and their estimators."""

from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from imblearn_eus._data.labels import ClassOrder
from imblearn_eus._fit.calibration import Calibration, ClassDecision
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.subsets import Subsets
from imblearn_eus._model.blend import Blend, Term
from imblearn_eus._model.committees import (
    EstimatorCommittee,
    KernelCommittee,
    PairwiseCommittee,
)
from imblearn_eus._model.encoded import EncodedRows, Scaler
from imblearn_eus._model.members import LinearModel, Stack
from imblearn_eus._model.old_formats import converts
from imblearn_eus._model.reader import Reader, SparseEncoder
from imblearn_eus._model.reasons import Reference
from imblearn_eus._model.shapley import RawRows
from imblearn_eus._model.trees import Trees
from imblearn_eus._model.views import CodedMember, KernelMember, ThresholdMember
from imblearn_eus._svm.kernel import KernelTable
from imblearn_eus._svm.solver import Solution

Attributes = dict[str, Any]

# The classes whose names and fields are the old ones.
_UNCHANGED = (
    *(Blend, Calibration, ClassDecision, ClassOrder, CodedMember, EncodedRows, HeldOut),
    *(KernelCommittee, KernelMember, LinearModel, PairwiseCommittee, RawRows, Reader),
    *(
        Reference,
        Scaler,
        Solution,
        Subsets,
        Term,
        ThresholdMember,
    ),
)


def _rebuild(cls: Any, old: Attributes) -> Any:
    """Return a record with the old fields, and without what the old one had cached."""
    return cls(**{f.name: old[f.name] for f in fields(cls) if f.name in old})


for _cls in _UNCHANGED:
    converts(_cls.__name__)(lambda old, cls=_cls: _rebuild(cls, old))


@converts("KernelTable")
def _kernel_table(old: Attributes) -> Any:
    for name in "vectors", "centre":
        if isinstance(old[name], tuple):
            arrays, shape = old[name]
            old[name] = sparse.csr_array(arrays, shape=shape, copy=True)
    return _rebuild(KernelTable, old)


@converts("EstimatorCommittee")
def _estimator_committee(old: Attributes) -> Any:
    numeric = isinstance(old["members"][0], SVC | CodedMember)  # format 1 lacks it
    return _rebuild(EstimatorCommittee, {"numeric": numeric} | old)


@converts("SparseEncoder")
def _sparse_encoder(old: Attributes) -> Any:
    width = old["n_features_in_"]
    return _rebuild(SparseEncoder, old | {"n_columns": width, "used": np.arange(width)})


@converts("Trees")
def _trees(old: Attributes) -> Any:
    # Children were numbered across all trees, and a leaf was its own child.
    sizes, children = np.diff(old["bounds"]), old["children"].astype(np.intp)
    is_leaf = children == np.arange(len(children))[:, np.newaxis]
    children = np.where(
        is_leaf, -1, children - old["bounds"][:-1].repeat(sizes)[:, None]
    )
    return Trees.join(sizes, old["feature"], old["threshold"], children, old["value"])


@converts("Stack")
def _stack(old: Attributes) -> Any:
    # A blend and a committee each had a wrapper.
    members = [
        getattr(model, "blend", getattr(model, "committee", model))
        for model in old["models"]
    ]
    return _rebuild(Stack, old | {"members": members})


@converts("EUSClassifier")
def _eus(old: Attributes) -> Attributes:
    return {"_compressed": False} | old  # format 1 lets its probabilities saturate


@converts("EUSClassifierCV")
def _eus_cv(old: Attributes) -> Attributes:
    if "_sigmoid" in old:  # format 1 has the slope and the intercept of one line
        (slope, intercept), knots = old.pop("_sigmoid"), np.array([0.0, 1.0])
        old["_calibration"] = Calibration(knots, slope * knots + intercept)
    return old


@converts("AutoEUSClassifier")
def _auto(old: Attributes) -> Attributes:
    del old["encoder_"], old["columns_"]  # They are read off the reader.
    if (file := old.pop("_training_file", None)) is not None:
        old["_manifest"] = {"source": vars(file) | {"labels": list(file.labels)}}
    absent = dict.fromkeys(["time_", "group_", "_history", "_offsets", "_periods"])
    return old | absent | {"structure_": [], "_cohorts": {}, "_history_sizes": {}}
