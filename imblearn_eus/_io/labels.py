"""Reading the column of class labels, and matching a label that a person typed."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import pandas as pd

from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.header import listing, unquote
from imblearn_eus._io.source import Source
from imblearn_eus._tables.cells import is_missing, tidy

_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,17}))(?:[.,]0+)?")
_MOST_TYPOS = 20


def read_labels(column: pd.Series, source: Source, *, verbatim: bool) -> pd.Series:
    """Return the labels, each in its commonest spelling; integers if they all are.

    Rows without one are left out, and are a fault unless the options allow them.
    Labels that are ``verbatim`` were declared as categories: "NA" is then a label,
    and "a" is not "A".
    """
    is_gap = find_gaps(column, source, verbatim=verbatim)
    if not source.options.drop_unlabelled:
        _note_gaps(column[is_gap], source)
    if is_gap.all():
        raise ValueError(f"Column {column.name!r} holds no labels.")
    if is_gap.any():
        column = column[~is_gap].infer_objects()
    if column.dtype == bool:
        return column
    counts = column.value_counts().loc[lambda counts: counts > 0]
    labels: dict[Any, Any] = {cell: unquote(tidy(str(cell))) for cell in counts.index}
    keys = {cell: _label_key(cell) for cell in labels}
    merges = len(set(keys.values())) < len(set(labels.values()))
    if all(map(_WHOLE_NUMBER.fullmatch, keys.values())) and not (verbatim and merges):
        labels = {cell: int(key) for cell, key in keys.items()}
    elif not verbatim:
        spellings: Counter[str] = Counter()
        for cell, count in counts.items():
            spellings[labels[cell]] += count
        ranked = sorted(spellings, key=lambda label: (-spellings[label], label))
        usual = {_label_key(label): label for label in reversed(ranked)}
        for label in ranked:
            if label != (other := usual[_label_key(label)]):
                warn(f"Read the label {label!r} as {other!r}.")
        labels = {cell: usual[key] for cell, key in keys.items()}
    codes, cells = pd.factorize(column)
    distinct = pd.Series([labels[cell] for cell in cells], name=column.name)
    return distinct.take(codes).set_axis(column.index)


def find_gaps(column: pd.Series, source: Source, *, verbatim: bool) -> pd.Series:
    """Tell which rows have no label."""
    marks = [c for c in column.dropna().unique() if _is_mark(c, source, verbatim)]
    return column.isna() | column.isin(marks)


def drop_lone_labels(y: pd.Series, source: Source) -> pd.Series:
    """Note each label that one row alone has as a fault, and return the other rows."""
    is_lone = ~y.duplicated(keep=False)
    lone, rest = y[is_lone], y[~is_lone]
    cause, advice = (
        "No other row has the label",
        "`target` must name a column of classes.",
    )
    if len(lone) <= _MOST_TYPOS and len(rest):
        classes = {str(label).casefold(): str(label) for label in rest.unique()}
        hints = [
            f"{label!r} may stand for {classes[alike]!r}. "
            for label in map(str, lone)
            for alike in _find_alike(label.casefold(), list(classes))
        ]
        choices = listing(list(classes.values()))
        advice = f"{''.join(hints)}Correct it to one of the classes: {choices}."
    source.faults.add(cause, advice, lone.index, lone, y.name)
    return rest


def match_label(labels: Iterable[Any], wanted: object) -> Any:
    """Return the label that ``wanted`` spells, or None."""
    alike = [label for label in labels if _label_key(label) == _label_key(wanted)]
    return min(alike, key=lambda label: str(label) != str(wanted), default=None)


def _label_key(label: object) -> str:
    """Return what the spellings of a label have in common: "Yes" is "yes", 1.0 is 1."""
    key = unquote(tidy(str(label))).casefold()
    return str(int(found[1])) if (found := _WHOLE_NUMBER.fullmatch(key)) else key


def _is_mark(cell: object, source: Source, verbatim: bool) -> bool:
    """Tell a mark of a missing label. "None" is a common class, and so is none."""
    key = _label_key(cell)
    is_usual = not verbatim and key != "none" and is_missing(key)
    return not key or is_usual or key in map(_label_key, source.options.missing)


def _note_gaps(gaps: pd.Series, source: Source) -> None:
    cells = [cell if isinstance(cell, str) else None for cell in gaps]
    advice = "Fill them in, or pass `drop_unlabelled=True` to use only the other rows."
    if mark := next(filter(None, cells), None):
        advice += f" If {mark!r} is a class, pass `categorical=[{gaps.name!r}]`."
    source.faults.add("Labels are missing", advice, gaps.index, cells, gaps.name)


def _find_alike(label: str, classes: list[str]) -> list[str]:
    """Return the class that a word shortens, spells out or misspells, if one does."""
    if not label[:1].isalpha():
        return []
    starts = [c for c in classes if c.startswith(label) or label.startswith(c)]
    return starts if len(starts) == 1 else get_close_matches(label, classes, n=1)
