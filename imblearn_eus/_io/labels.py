"""Reading the column of class labels, and matching a label that a person typed."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.names import listing, name_key, unquote
from imblearn_eus._io.spelling import is_missing
from imblearn_eus._tables.cells import tidy

_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,17}))(?:[.,]0+)?")


def label_key(label: object) -> str:
    """Return what the spellings of a label have in common: "Yes" is "yes", 1.0 is 1."""
    key = name_key(str(label))
    return str(int(found[1])) if (found := _WHOLE_NUMBER.fullmatch(key)) else key


def read_labels(column: pd.Series, *, verbatim: bool = False) -> pd.Series:
    """Return the labels, each in its commonest spelling; integers if they all are.

    Labels that are ``verbatim`` were declared as categories: "NA" is then a label,
    and "a" is not "A".
    """
    require_cells(column, verbatim=verbatim)
    if column.dtype == bool:
        return column
    counts = column.value_counts().loc[lambda counts: counts > 0]
    labels: dict[Any, Any] = {cell: unquote(tidy(str(cell))) for cell in counts.index}
    keys = {cell: label_key(cell) for cell in labels}
    merges = len(set(keys.values())) < len(set(labels.values()))
    if all(map(_WHOLE_NUMBER.fullmatch, keys.values())) and not (verbatim and merges):
        labels = {cell: int(key) for cell, key in keys.items()}
    elif not verbatim:
        spellings: Counter[str] = Counter()
        for cell, count in counts.items():
            spellings[labels[cell]] += count
        ranked = sorted(spellings, key=lambda label: (-spellings[label], label))
        usual = {label_key(label): label for label in reversed(ranked)}
        for label in ranked:
            if label != (other := usual[label_key(label)]):
                warn(f"Read the label {label!r} as {other!r}.")
        labels = {cell: usual[key] for cell, key in keys.items()}
    return column.astype(object).map(labels)


def require_cells(column: pd.Series, *, verbatim: bool = False) -> None:
    """Refuse a column that has a missing cell, and say where it is."""
    values = [] if verbatim else column.dropna().unique()
    marks = [
        cell for cell in values if isinstance(cell, str) and is_missing(tidy(cell))
    ]
    if not len(bad := column[column.isna() | column.isin(marks)]):
        return
    unit, place, cell = bad.index.name, bad.index[0], bad.iloc[0]
    advice = f"if the {unit} holds units or totals, pass `drop_lines=[{place}]`"
    if isinstance(cell, str) and cell.strip():
        advice = f"if {cell!r} is a value, pass `categorical=[{column.name!r}]`"
    raise ValueError(
        f"Column {column.name!r} has no value on {unit} {place} ({len(bad):,} in "
        f"all). Fill it in, or {advice}."
    )


def refuse_lone_labels(y: pd.Series) -> None:
    """Refuse a label that one row alone has, as in a line of totals."""
    if len(lone := y[~y.duplicated(keep=False)]):
        unit, place = lone.index.name, lone.index[0]
        raise ValueError(
            f"Column {y.name!r}, {unit} {place}: no other row has the label "
            f"{str(lone.iloc[0])!r}. `target` must name a column of classes. If the "
            f"{unit} holds units or totals, pass `drop_lines=[{place}]`."
        )


def match_label(labels: Sequence[Any], wanted: object) -> Any:
    """Return the label that ``wanted`` spells, or None."""
    exact = [label for label in labels if str(label) == str(wanted)]
    alike = [label for label in labels if label_key(label) == label_key(wanted)]
    return next(iter(exact + alike), None)


def find_label(y: pd.Series, wanted: str) -> Any:
    """Return the label that ``pos_label`` names, or list the labels."""
    labels = y.drop_duplicates().tolist()
    if (label := match_label(labels, wanted)) is None:
        choices = listing(list(map(str, labels)))
        raise ValueError(
            f"`pos_label` {wanted!r} is not a label. Choose from: {choices}."
        )
    return label
