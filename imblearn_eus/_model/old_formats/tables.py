"""Converting the encoders of formats 1 and 2, so that they read columns as they did."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from imblearn_eus._base.saved import FORMAT_VERSION
from imblearn_eus._model.old_formats import converts
from imblearn_eus._tables.categorical import CategoryColumn
from imblearn_eus._tables.cells import tidy
from imblearn_eus._tables.columns import Column, DroppedColumn
from imblearn_eus._tables.dates import LAST_YEAR, DateColumn, Gap, find_order
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import Encoding
from imblearn_eus._tables.free_text import Terms, TextColumn
from imblearn_eus._tables.numbers import NumberColumn

Attributes = dict[str, Any]

_MISSING_1 = "", "na", "n/a", "#n/a", "nan", "null"
_MISSING_2 = *_MISSING_1, "#n/a n/a", "#na", "<na>", "-nan", "nat"
_MICROSECONDS_A_YEAR_1 = 365.25 * 86_400e6
_YEAR_1 = 365.25 / 365.2425  # in today's years


@converts("TableEncoder")
def _encoder(old: Attributes) -> Any:
    # Format 1 had a private class of the same name.
    return _format_1(old) if "categorical" in old else _format_2(old)


@converts("Column")
def _column(old: Attributes) -> Column:
    name, kind, spelling = old["name"], old["kind"], old["spelling"]
    if kind == "dropped":
        return DroppedColumn.of(name, old["detail"])
    own = tuple(tidy(mark).lower() for mark in spelling.missing)
    is_measured = kind in ("numeric", "date")
    more = ("none",) if is_measured else tuple(f"{mark}.0" for mark in own)
    basics: Attributes = {
        "name": name,
        "missing": _MISSING_2 + own + more,
        "version": 2,
    }
    if kind == "numeric":
        marks: Attributes = {
            "decimal": spelling.decimal or ".",
            "thousands": spelling.thousands or "",
        }
        return NumberColumn(**basics, **marks, unit=old["unit"])
    if kind == "date":
        return _date(basics, spelling.date_format)
    if kind == "text":
        return TextColumn(**basics)
    return CategoryColumn(**basics, keep_case=old["keep_case"])


@converts("Terms")
def _terms(old: Attributes) -> Terms:
    return Terms(old["of_parts"], 2**22, old["buckets"], old["idf"])


def _date(basics: Attributes, form: str | None) -> DateColumn:
    form = None if form == "ISO8601" else form
    return DateColumn(
        **basics, order=find_order(form), last_year=LAST_YEAR, format=form
    )


def _format_2(old: Attributes) -> Attributes:
    columns = list(old.pop("schema_"))
    for features in old.pop("_features"):
        column = columns[features.source]
        columns[features.source] = replace(column, **_learnt(column, features))
    used = (place for place, column in enumerate(columns) if column.kind != "dropped")
    for place, share in zip(list(used), old.pop("_missing_shares"), strict=True):
        columns[place] = replace(columns[place], missing_share=float(share))
    scaling = old.pop("_scaling") or ()
    old["_encoding"] = Encoding(tuple(columns), old.pop("_has_names"), *scaling)
    derived = "n_features_in_", "feature_names_in_"
    return {name: value for name, value in old.items() if name not in derived}


def _learnt(column: Any, old: Any) -> Attributes:
    """Return the fields of a column that one of its old objects for features held."""
    held, flags = (
        type(old).__name__,
        {"flags_missing": bool(getattr(old, "n_flags", 0))},
    )
    if held == "NumberFeatures":
        return flags | {"median": old.median}
    if held == "TextFeatures":
        return flags | {"terms": tuple(old.terms), "directions": old.directions}
    if held == "DateFeatures":
        parts, span = ("trend", *old.parts), (old.first, old.last)
        return flags | {"median": old.median, "parts": parts, "span": span}
    if held == "IntervalFeatures":
        start_name = old.names[0].removeprefix("_days_since_")
        return {"gaps": (*column.gaps, Gap(old.start, start_name, old.median))}
    n_plain = len(old.names) - len(old.flagged)
    return {
        "levels": tuple(old.joined_levels.split("\n")[:-1]),
        "counts": old.counts,
        "flagged": old.flagged,
        "flag_names": tuple(name[1:] for name in old.names[n_plain:]),
        "is_ranked": n_plain > 0,
        "is_ordered": old.is_declared,
        "is_many": old.is_many,
        "unseen_share": old.unseen_share,
    }


def _format_1(old: Attributes) -> TableEncoder:
    def basics(name: Any) -> Attributes:
        return {"name": name, "missing": _MISSING_1, "version": 1}

    columns: list[Any] = [
        *(NumberColumn(**basics(n), decimal=".", thousands="") for n in old["numeric"]),
        *(_date(basics(name), form) for name, form in old["dates"].items()),
        *(
            CategoryColumn(**basics(name), keep_case=name in old["keep_case"])
            for name in old["categorical"]
        ),
    ]
    kinds = {column.name: column for column in columns}
    encoder = TableEncoder(kinds=kinds, standardize=old["standardize"])
    if "_sklearn_output_config" in old:
        encoder.set_output(**old["_sklearn_output_config"])
    if "transformer_" in old:
        encoder._encoding = _encoding_1(
            columns, old["transformer_"].named_transformers_
        )
        encoder.format_version_ = FORMAT_VERSION
    return encoder


def _encoding_1(columns: list[Any], steps: Any) -> Encoding:
    """Return what an imputer, a scaler and a one-hot encoder had learnt."""
    n_measured = sum(column.kind != "categorical" for column in columns)
    mean, scale = np.zeros(n_measured), np.ones(n_measured)
    if n_measured and (scaler := steps["number"][1]) != "passthrough":
        mean, scale = scaler.mean_.copy(), scaler.scale_.copy()
    for place, column in enumerate(columns[:n_measured]):
        median = float(steps["number"][0].statistics_[place])
        columns[place] = replace(column, median=median)
        if column.kind == "date":  # It was one output: Julian years since 1970.
            since = round(median * _MICROSECONDS_A_YEAR_1)
            span = -math.inf, math.inf
            columns[place] = replace(column, median=since, parts=("trend",), span=span)
            mean[place] = 1970 + mean[place] * _YEAR_1
            scale[place] *= _YEAR_1
    for place, column in enumerate(columns[n_measured:]):
        rare = steps["category"].infrequent_categories_[place]
        pooled = set() if rare is None else set(rare)
        levels = tuple(
            c for c in steps["category"].categories_[place] if c not in pooled
        )
        columns[n_measured + place] = replace(
            column,
            levels=levels,
            counts=np.ones(len(levels), dtype=np.int64),
            flagged=np.arange(len(levels)),
            flag_names=tuple(level or "missing" for level in levels),
            flags_others=bool(pooled),
        )
    plain = Encoding(tuple(columns), has_names=True, checks_width=False)
    flags = 0, len(plain.outputs) - n_measured
    scale = np.pad(scale, flags, constant_values=1)
    return replace(plain, mean=np.pad(mean, flags), scale=scale)
