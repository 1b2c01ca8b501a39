"""Records, the plain data that a fitted model is made of, and their JSON form.

In JSON, an object with the key ``"$"`` is a record of that kind, or one of the few
values that JSON lacks. ``docs/format.md`` lists both.
"""

import datetime as dt
import hashlib
import math
import sys
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from inspect import get_annotations
from numbers import Integral, Real
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Array, Floats

Class = TypeVar("Class", bound=type)

TAG = "$"
_RECORDS: dict[str, Any] = {}
_KINDS: dict[type, str] = {}
_TIMES = {dt.date: "date", dt.datetime: "datetime", dt.time: "time"}
_COLLECTIONS = {tuple: "tuple", set: "set", frozenset: "frozenset"}


def record(kind: str) -> Callable[[Class], Class]:
    """Register a dataclass under the name that it has in model files.

    Loading checks each field against its annotation, and then calls the record's
    ``check`` method if it has one. A field that has its default is not written.
    """

    def register(cls: Class) -> Class:
        _RECORDS[kind], _KINDS[cls] = cls, kind
        cls.__getstate__ = field_values  # type: ignore[assignment]
        return cls

    return register


def field_values(self: Any) -> dict[str, Any]:
    """Return a dataclass's fields, without whatever it has cached."""
    return {each.name: getattr(self, each.name) for each in fields(self)}


def check_shape(name: str, array: Any, *shape: int | None) -> None:
    """Refuse an array of another shape. None stands for any length."""
    found = np.shape(array)
    if len(found) != len(shape) or any(
        wanted not in (None, size) for wanted, size in zip(shape, found, strict=True)
    ):
        wanted = tuple("any" if size is None else size for size in shape)
        raise ValueError(f"{name} has shape {found}; expected {wanted}")


def check_indices(name: str, indices: Array, stop: int) -> None:
    """Refuse anything but whole numbers from 0 to just under ``stop``."""
    if indices.dtype.kind not in "iu":
        raise ValueError(f"{name} holds {indices.dtype}; expected integers")
    if indices.size and not 0 <= int(indices.min()) <= int(indices.max()) < stop:
        raise ValueError(f"{name} holds an index that is not from 0 to {stop - 1}")


def check_types(cls: type, attributes: Mapping[str, Any]) -> None:
    """Refuse an attribute that is not of the type with which a class annotates it."""
    hints = ChainMap(*map(get_annotations, cls.__mro__))
    for name, value in attributes.items():
        if not _conforms(value, hints.get(name, Any)):
            raise ValueError(f"{name.strip('_')} cannot be a {type(value).__name__}")


def hash_array(array: Array) -> str:
    """Return the name of an array in a file: a hash of its type, shape and cells."""
    digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:32]


@dataclass
class Packer:
    """Turns values into JSON and back. What JSON cannot hold is kept beside it."""

    arrays: dict[str, Array] = field(default_factory=dict)
    objects: list[Any] = field(default_factory=list)  # those that are no plain data

    def pack(self, value: Any) -> Any:
        """Return the JSON form of any value."""
        cls = type(value)
        if value is None or cls in (bool, int, str):
            return value
        if cls is float and math.isfinite(value):
            return value
        if cls is list:
            return [self.pack(item) for item in value]
        if cls is dict and all(type(key) is str and key != TAG for key in value):
            return {key: self.pack(item) for key, item in value.items()}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufcmMSU":
            self.arrays[name := hash_array(value)] = np.asarray(value)
            return {TAG: "array", "name": name}
        if (described := self.describe(value)) is None:
            return self.pack_object(value)
        return {TAG: described[0], **self.pack(described[1])}

    def unpack(self, node: Any) -> Any:
        """Return the value that some JSON stands for, with every record checked."""
        if isinstance(node, list):
            return [self.unpack(item) for item in node]
        if not isinstance(node, dict):
            return node
        parts = {key: self.unpack(item) for key, item in node.items() if key != TAG}
        return self.build(node[TAG], parts) if TAG in node else parts

    def pack_object(self, value: Any) -> Any:
        """Set aside a value that is no plain data, and return a reference to it."""
        self.objects.append(value)
        return {TAG: "object", "index": len(self.objects) - 1}

    def describe(self, value: Any) -> tuple[str, dict[str, Any]] | None:
        """Return a value's kind and parts, or None if it is no plain data."""
        if (kind := _KINDS.get(type(value))) is None:
            return _describe_builtin(value) or _describe_pandas(value)
        defaults = {each.name: each.default for each in fields(value)}
        return kind, {
            name: part
            for name, part in field_values(value).items()
            if type(part) is not type(defaults[name]) or part != defaults[name]
        }

    def build(self, kind: str, parts: dict[str, Any]) -> Any:
        """Return the value of this kind that has these parts."""
        if kind == "array":
            return self.arrays[parts["name"]]
        if kind == "object":
            return self.objects[parts["index"]]
        if kind in _RECORDS:
            return _build_record(kind, parts)
        if kind in _BUILDERS:
            return _BUILDERS[kind](**parts)
        raise ValueError(f"it holds a part of the unknown kind {kind!r}")


def _build_record(kind: str, parts: dict[str, Any]) -> Any:
    check_types(_RECORDS[kind], parts)
    built = _RECORDS[kind](**parts)
    if hasattr(built, "check"):
        built.check()
    return built


def _conforms(value: Any, hint: Any) -> bool:
    """Tell whether a value is of an annotated type."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in (Array, Floats):
        is_array = isinstance(value, np.ndarray)
        return is_array and (hint == Array or value.dtype.kind in "fiub")
    if origin in (Union, UnionType):
        return any(_conforms(value, each) for each in arguments)
    if origin in (list, Sequence) or (origin is tuple and arguments[1:] == (...,)):
        listed = isinstance(value, list | tuple)
        return listed and all(_conforms(item, arguments[0]) for item in value)
    if origin in (dict, Mapping):
        mapped = isinstance(value, dict)
        return mapped and all(_conforms(item, arguments[1]) for item in value.values())
    if hint is Any or not isinstance(cls := origin or hint, type):
        return True
    wider = {float: Real, int: Integral, bool: bool | np.bool_}
    return isinstance(value, wider.get(cls, cls))


def _describe_builtin(value: Any) -> tuple[str, dict[str, Any]] | None:
    cls: Any = type(value)
    if cls is float:
        return "float", {"text": repr(value)}
    if cls is bytes:
        return "bytes", {"hex": value.hex()}
    if cls is dict:
        return "mapping", {"items": [list(item) for item in value.items()]}
    if cls in _COLLECTIONS:
        items = list(value) if cls is tuple else sorted(value, key=repr)
        return _COLLECTIONS[cls], {"items": items}
    if cls is range:
        return "range", {"start": value.start, "stop": value.stop, "step": value.step}
    if cls in _TIMES and getattr(value, "tzinfo", None) is None:
        return _TIMES[cls], {"text": value.isoformat()}
    if isinstance(value, np.generic) and value.dtype.kind in "biufmMU":
        item = int(value.view(np.int64)) if value.dtype.kind in "mM" else value.item()
        return "scalar", {"dtype": value.dtype.str, "value": item}
    if cls is np.ndarray and value.dtype.kind == "O":
        return "cells", {"shape": list(value.shape), "items": list(value.flat)}
    if cls in (sparse.csr_array, sparse.csr_matrix):
        arrays = {name: getattr(value, name) for name in ("data", "indices", "indptr")}
        kind = "sparse" if cls is sparse.csr_array else "sparse_matrix"
        return kind, {"shape": list(map(int, value.shape)), **arrays}
    return None


def _describe_pandas(value: Any) -> tuple[str, dict[str, Any]] | None:
    """Describe what may name a column or select some."""
    if (pd := sys.modules.get("pandas")) is None:
        return None
    if type(value) is pd.Timestamp:
        zone = None if value.tz is None else str(value.tz)
        return "timestamp", {"utc": value.to_datetime64(), "zone": zone}
    if type(value) is pd.Timedelta:
        return "duration", {"length": value.to_timedelta64()}
    if type(value) is pd.Period:
        return "period", {"ordinal": value.ordinal, "freq": value.freqstr}
    if type(value) is pd.Interval:
        ends = {"left": value.left, "right": value.right}
        return "interval", {**ends, "closed": value.closed}
    if isinstance(value, pd.Index):
        return "index", {"items": value.tolist(), "names": list(value.names)}
    return None


def _cells(shape: list[int], items: list[Any]) -> Array:
    return np.fromiter(items, object, len(items)).reshape(shape)


def _scalar(dtype: str, value: Any) -> Any:
    if dtype[1:2] == "U":
        return np.str_(value)
    if dtype[1:2] not in tuple("biufmM"):
        raise ValueError(f"a scalar cannot be of type {dtype!r}")
    return np.array(value, dtype)[()]


def _sparse(shape: list[int], data: Array, indices: Array, indptr: Array) -> Any:
    matrix = sparse.csr_array((data, indices, indptr), tuple(shape), copy=True)
    check_indices("indices", indices, shape[1])
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError("indptr of a sparse matrix does not rise")
    return matrix


def _pandas() -> Any:
    import pandas as pd

    return pd


def _timestamp(utc: np.datetime64, zone: str | None) -> Any:
    naive = _pandas().Timestamp(utc)
    return naive if zone is None else naive.tz_localize("UTC").tz_convert(zone)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "float": lambda text: float(text),
    "bytes": lambda hex: bytes.fromhex(hex),
    "mapping": lambda items: dict(items),
    "tuple": lambda items: tuple(items),
    "set": lambda items: set(items),
    "frozenset": lambda items: frozenset(items),
    "range": lambda start, stop, step: range(start, stop, step),
    "date": lambda text: dt.date.fromisoformat(text),
    "datetime": lambda text: dt.datetime.fromisoformat(text),
    "time": lambda text: dt.time.fromisoformat(text),
    "scalar": _scalar,
    "cells": _cells,
    "sparse": _sparse,
    "sparse_matrix": lambda **parts: sparse.csr_matrix(_sparse(**parts)),
    "timestamp": _timestamp,
    "duration": lambda length: _pandas().Timedelta(length),
    "period": lambda ordinal, freq: _pandas().Period(ordinal=ordinal, freq=freq),
    "interval": lambda left, right, closed: _pandas().Interval(left, right, closed),
    "index": lambda items, names: _pandas().Index(items).set_names(names),
}
