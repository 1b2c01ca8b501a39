"""Reading the time and the subject of each row from a table."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from imblearn_eus._base.aliases import Table
from imblearn_eus._data.labels import Target
from imblearn_eus._data.structure import Structure, Variable, find_structure
from imblearn_eus._tables.cells import MISSING, Cells
from imblearn_eus._tables.columns import Spelling
from imblearn_eus._tables.frames import Frame
from imblearn_eus._tables.inference import infer_table


def read_structure(
    X: Table, target: Target, time: Any = "auto", group: Any = "auto"
) -> Structure:
    """Find the time and subject columns of X, or read those that are named."""
    variables: dict[Hashable, Variable] = {}
    if not issparse(X) and (time is not None or group is not None):
        frame = Frame(X)
        schema, parsed = infer_table(frame, {}, Spelling(), [])
        for place, column in enumerate(schema):
            cells = parsed[place] if place in parsed else frame.cells(place)
            variables[column.name] = _variable(cells, column.kind)
    wanted = [_find(variables, *given) for given in (("time", time), ("group", group))]
    return find_structure(list(variables.values()), target.codes, *wanted)


def _find(variables: dict[Hashable, Variable], parameter: str, name: Any) -> Any:
    if name is None or name == "auto":
        return name
    if name not in variables:
        raise ValueError(f"`{parameter}` names {name!r}, which is not a column of X.")
    return variables[name]


def _variable(cells: Cells, kind: str) -> Variable:
    if kind == "date":
        seconds = (cells.take() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return Variable(cells.name, "date", seconds)
    if cells.values.dtype.kind in "biuf":
        return Variable(cells.name, "number", cells.take().astype(float))
    text = cells.as_text(MISSING)
    keys = [f"{len(key):04}{key}" for key in text.values]
    ranks = np.where(text.values == "", np.nan, np.unique(keys, return_inverse=True)[1])
    kind = "text" if kind == "text" else "category"
    return Variable(cells.name, kind, text.with_values(ranks).take())
