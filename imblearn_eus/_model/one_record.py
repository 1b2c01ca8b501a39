"""The shortest way from a dict to a row that members can score."""

from collections.abc import Sequence
from typing import Any

from imblearn_eus._model.encoded import OneRow, Scaler
from imblearn_eus._model.history import UNKNOWN, History, KnownRows
from imblearn_eus._model.members import Stack
from imblearn_eus._model.reader import Reader
from imblearn_eus._model.trees import worth_compiling
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.frames import Records


def read_record(
    X: dict[Any, Any],
    reader: Reader,
    scaler: Scaler,
    stacks: Sequence[Stack],
    history: History | None,
) -> OneRow | KnownRows | None:
    """Return the row of a dict, or None if it must take the usual way.

    Scoring this row calls neither scikit-learn nor a pool of threads, so it needs no
    guard. That rules out users' own members and encoders.
    """
    if not (
        reader.transformer is None
        and isinstance(reader.encoder, TableEncoder)
        and all(member.additive for stack in stacks for member in stack.members)
        and worth_compiling(1)
        and (record := reader.encoder._encoding.encode_record(X))
    ):
        return None
    row = OneRow(record.dense(), record.sparse(), scaler)
    if history is None:
        return row
    found = history.find(Records(X), record)
    return row if max(found[0].tolist()) == UNKNOWN else KnownRows(row, found)
