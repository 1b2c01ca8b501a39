"""Finding columns that say more about the label than they should."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import kruskal

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables.cells import Cells
from imblearn_eus._tables.frames import Frame
from imblearn_eus._tables.kinds import NUMBERING
from imblearn_eus._tables.parsed import ParsedTable
from imblearn_eus.exceptions import LabelLeakWarning

_ROWS_PER_CLASS = 1000
_FEWEST_ROWS = 10
_FEWEST_IN_GROUP = 8
_BALANCED_ACCURACY = 0.997
_NAMES_SHOWN = 10
_CHANCE = 1e-6


def warn_of_leaks(table: ParsedTable, y: ArrayLike) -> None:
    """Warn of each named column from which the label can be read almost without error.

    Such a column was usually filled in after the outcome was known.
    """
    named = {
        place: cells
        for place, cells in table.columns.items()
        if isinstance(cells.name, str)
    }
    if not named:
        return
    rows, labels = _sample_by_class(np.asarray(y).ravel())
    if labels.max(initial=0) == 0:
        return
    names = [
        repr(cells.name)
        for cells in named.values()
        if _accuracy(_group(cells, rows, labels), labels) >= _BALANCED_ACCURACY
    ]
    if names:
        subject = "The column" if len(names) == 1 else "Each of the columns"
        more = " and others" * (len(names) > _NAMES_SHOWN)
        warn(
            f"{subject} {', '.join(names[:_NAMES_SHOWN])}{more} alone gives the label "
            "away. If it is not known before the outcome is, leave it out: scores "
            "with it will not hold for new rows.",
            LabelLeakWarning,
        )


def warn_of_telling_numberings(X: Table, table: ParsedTable, y: ArrayLike) -> None:
    """Warn of a column that was dropped as a numbering, but is related to the label."""
    dropped = {p: c for p, c in enumerate(table.schema) if c.detail == NUMBERING}
    if not dropped:
        return
    rows, labels = _sample_by_class(np.asarray(y).ravel())
    for place, column in dropped.items() if labels.any() else ():
        values = replace(column, kind="numeric").parse(Frame(X).cells(place)).take(rows)
        by_class = (values[labels == code] for code in np.unique(labels))
        if kruskal(*by_class, nan_policy="omit").pvalue < _CHANCE:
            warn(
                f"The column {column.name!r} is left out because it seems to number "
                "the rows, but it is related to the label. That is harmless if the "
                "table is sorted by label. If the column is a rank or a measurement, "
                f"keep it with TableEncoder(kinds={{{column.name!r}: 'numeric'}})."
            )


def _sample_by_class(y: Array) -> tuple[Array, Array]:
    """Return some rows of each class that is large enough to judge, and their codes."""
    rng = np.random.default_rng(0)
    members = (np.flatnonzero(y == label) for label in np.unique(y))
    drawn = [
        rng.choice(rows, min(len(rows), _ROWS_PER_CLASS), replace=False)
        for rows in members
        if len(rows) >= _FEWEST_ROWS
    ]
    labels = np.repeat(np.arange(len(drawn)), [len(rows) for rows in drawn])
    return np.concatenate([np.zeros(0, np.intp), *drawn]), labels


def _group(cells: Cells, rows: Array, labels: Array) -> Array:
    """Group rows by category, or by the stretches of numbers that one class leads."""
    if cells.values.dtype.kind == "O":
        _, groups, sizes = np.unique(
            cells.take(rows), return_inverse=True, return_counts=True
        )
        # Rare values share a group: that a cell is filled in at all may be the leak.
        return np.where(sizes[groups] < _FEWEST_IN_GROUP, len(sizes), groups)
    groups = np.unique(cells.take(rows), return_inverse=True)[1]
    leaders = _shares(groups, labels).argmax(axis=1)
    return np.cumsum(np.diff(leaders, prepend=leaders[0]) != 0)[groups]


def _accuracy(groups: Array, labels: Array) -> float:
    """Return the balanced accuracy of giving each group its leading class."""
    shares = _shares(groups, labels)
    leaders, sizes = shares.argmax(axis=1), np.bincount(labels)
    right = shares.max(axis=1)
    # A small group is pure by chance, or because its rows are copies.
    counted = np.rint(right * sizes[leaders]) >= _FEWEST_IN_GROUP
    return float(right[counted].sum() / len(sizes))


def _shares(groups: Array, labels: Array) -> Array:
    """Return the share of each class (columns) that falls in each group (rows)."""
    sizes = np.bincount(labels)
    cells = np.bincount(
        groups * len(sizes) + labels, minlength=(groups.max() + 1) * len(sizes)
    )
    return cells.reshape(-1, len(sizes)) / sizes
