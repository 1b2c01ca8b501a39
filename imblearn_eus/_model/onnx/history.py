"""The terms of known days and known subjects, as a graph."""

import numpy as np

from imblearn_eus._model.history import (
    KNOWN_DAY,
    KNOWN_SUBJECT,
    UNKNOWN,
    DateEffect,
    History,
    SubjectEffect,
)
from imblearn_eus._model.onnx import members
from imblearn_eus._model.onnx.categories import subject_key
from imblearn_eus._model.onnx.columns import TableInputs, find_absent
from imblearn_eus._model.onnx.graph import Tensor
from imblearn_eus._tables.numbers import NumberColumn


def list_inputs(history: History | None) -> dict[int, str]:
    """Return, by place, the kinds of the columns that only the history reads."""
    kinds = {}
    for part in history.parts if history else ():
        if isinstance(part, SubjectEffect):
            kinds[part.source] = "categorical"
        elif part.column is not None:
            kinds[part.source] = part.column.kind
    return kinds


def find(history: History, table: TableInputs) -> list[Tensor]:
    """Return, for each part, a row of its effects or UNKNOWN."""
    return [
        _step(part, table) if isinstance(part, DateEffect) else _subject(part, table)
        for part in history.parts
    ]


def term(
    history: History, found: list[Tensor], rows: members.Rows, log_odds: Tensor
) -> Tensor:
    """Return what all parts add to the log-odds, with a column per stack."""
    graph, n_stacks = log_odds.graph, len(history.forests)
    first, *others = (
        places.reshape(-1).pick(np.vstack([part.effects, np.zeros(n_stacks)]))
        for part, places in zip(history.parts, found, strict=True)
    )
    if n_stacks > 1:
        log_odds = log_odds.op("Softmax").clip(1e-9, 1 - 1e-9).logit()
    for code, forest in enumerate(history.forests):
        if forest is not None:
            columns = graph.hstack([rows.columns, found[0].cast()])
            own = (
                members.trees(forest.trees, columns).clip(0, 1) * 0.98 + 0.01
            ).logit()
            inputs = graph.hstack([(log_odds + first).columns([code]), own])
            added = inputs @ forest.weights[1:] + float(forest.weights[0])
            others.append(_is_known(found[0]) * added * np.eye(n_stacks)[code])
    return sum(others, first) * float(history.scale)


def cohort(history: History, found: list[Tensor]) -> Tensor:
    """Return whether each row's day is known, plus twice whether its subject is."""
    day = _is_known(found[0]) * (KNOWN_DAY * (history.time is not None))
    subject = _is_known(found[-1]) * (KNOWN_SUBJECT * (history.subject is not None))
    return (day + subject).cast(np.int64)


def _step(effect: DateEffect, table: TableInputs) -> Tensor:
    if isinstance(effect.column, NumberColumn):
        times = table.cells(effect.source)
        times = find_absent(times, [effect.column]).where(np.nan, times)
    else:
        times = table.microseconds(effect.source) / 1e6
    steps = ((times - float(effect.start)) / float(effect.step)).op("Floor")
    inside = (steps >= 0) & (steps < len(effect.effects))
    return inside.where(steps, float(UNKNOWN)).cast(np.int64)


def _subject(effect: SubjectEffect, table: TableInputs) -> Tensor:
    key = subject_key(table.cells(effect.source))
    places = dict(zip(effect.hashes.tolist(), range(len(effect.hashes)), strict=True))
    found = key.hash(effect.salt).look_up(places, UNKNOWN)
    return key.equals("").where(np.int64(UNKNOWN), found)


def _is_known(places: Tensor) -> Tensor:
    return (places > np.int64(UNKNOWN)).cast()
