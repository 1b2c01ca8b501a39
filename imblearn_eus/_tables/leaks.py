"""Finding columns and rows that say more about the label than they should."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.spatial.distance import cdist
from scipy.stats import kruskal

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.rows import frame_column
from imblearn_eus._tables.columns import NUMBERING
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus._tables.frames import Frame
from imblearn_eus._tables.inference import infer_column
from imblearn_eus.exceptions import LabelLeakWarning, ResampledRowsWarning

_ROWS_PER_CLASS = 2000
_FEWEST_ROWS = 10  # in a class, to judge it by
_FEWEST_IN_GROUP = 8
_NEIGHBOURS = 30
_NAMES_SHOWN = 10

_Column: TypeAlias = Callable[[Array], Array]  # gives the values of some rows


def warn_of_leaks(
    table: ParsedTable, y: ArrayLike, weights: Array | None = None
) -> None:
    """Warn of named columns that give the label away, and of over-sampled rows.

    If the table is a sample, ``weights`` says how many rows each stands for.
    """
    y = np.asarray(y).ravel()
    columns = {cells.name: cells.take for cells in table.columns.values()}
    _warn_of_leaking_columns(columns, y, weights)
    _warn_of_interpolated_rows(columns.values(), y)


def warn_if_resampled(X: Table, y: Array) -> None:
    """Warn of over-sampled rows among the numbers of a dense table."""
    if not issparse(X):
        columns = (frame_column(X, place) for place in range(X.shape[1]))
        _warn_of_interpolated_rows((column.__getitem__ for column in columns), y)


def warn_of_ordered_identifiers(X: Table, table: ParsedTable, y: ArrayLike) -> None:
    """Warn of a column that was dropped as an identifier, but follows the label."""
    dropped = {p: c for p, c in enumerate(table.schema) if c.detail == NUMBERING}
    if not dropped:
        return
    rows, labels, _ = _sample_by_class(np.asarray(y).ravel(), _ROWS_PER_CLASS)
    for place, column in dropped.items() if labels.any() else ():
        cells = Frame(X).cells(place)
        values = infer_column(cells, "numeric").seconds(cells)[rows]
        by_class = (values[labels == code] for code in np.unique(labels))
        if kruskal(*by_class, nan_policy="omit").pvalue < 1e-6:
            warn(
                f"The column {column.name!r} is left out because it seems to number "
                "the rows, but it is related to the label. That is harmless if the "
                "table is sorted by label. If the column is a rank or a measurement, "
                f"keep it with TableEncoder(kinds={{{column.name!r}: 'numeric'}})."
            )


def _sample_by_class(
    y: Array, most: int, weights: Array | None = None
) -> tuple[Array, Array, Array]:
    """Return rows of each class that can be judged, their codes, and class sizes."""
    rng = np.random.default_rng(0)
    members = (np.flatnonzero(y == label) for label in np.unique(y))
    classes = [rows for rows in members if len(rows) >= _FEWEST_ROWS]
    drawn = [rng.choice(rows, min(len(rows), most), replace=False) for rows in classes]
    labels = np.repeat(np.arange(len(drawn)), [len(rows) for rows in drawn])
    totals = np.array(
        [len(r) if weights is None else weights[r].sum() for r in classes]
    )
    return np.concatenate([np.zeros(0, np.intp), *drawn]), labels, totals


def _warn_of_leaking_columns(
    columns: Mapping[Hashable, _Column], y: Array, weights: Array | None
) -> None:
    rows, labels, totals = _sample_by_class(y, _ROWS_PER_CLASS, weights)
    if len(totals) < 2:
        return
    names = [
        repr(name)
        for name, take in columns.items()
        if isinstance(name, str) and _leaks(take(rows), labels, totals)
    ]
    if names:
        subject = "The column" if len(names) == 1 else "Each of the columns"
        more = " and others" * (len(names) > _NAMES_SHOWN)
        warn(
            f"{subject} {', '.join(names[:_NAMES_SHOWN])}{more} alone gives the label "
            "away, for all rows or for most of a class. If it is not known before the "
            "outcome is, leave it out: scores with it will not hold for new rows.",
            LabelLeakWarning,
        )


def _leaks(values: Array, labels: Array, totals: Array) -> bool:
    """Tell whether a column looks as if it was filled in after the outcome.

    Honest measurements can part the classes very well, as a hormone's level does, so
    their order must be all but perfect. Records of an outcome are states instead: a
    flag, a status, or a cell that is filled in at all. Far less is asked of those.
    """
    levels, codes = np.unique(values, return_inverse=True)
    counts = _cross_table(codes, labels)
    if values.dtype.kind in "OUT":
        states = _common_states(counts)
        runs = _pool(counts, counts.sum(axis=1) >= _FEWEST_IN_GROUP)
    else:
        is_flag = len(levels) <= 4
        states, runs = counts if is_flag else _blanks(levels, counts), _runs(counts)
    return (
        _informedness(runs) >= 0.994
        or _informedness(states) >= 0.83
        or _exclusive_share(states, totals) >= 0.6
    )


def _cross_table(codes: Array, labels: Array) -> Array:
    """Count the rows of each value (rows) and class (columns)."""
    shape = codes.max() + 1, labels.max() + 1
    cells = np.bincount(codes * shape[1] + labels, minlength=shape[0] * shape[1])
    return cells.reshape(shape)


def _pool(counts: Array, kept: Array) -> Array:
    """Keep some rows of a cross table, and add up the others as one."""
    return np.vstack([counts[kept], counts[~kept].sum(axis=0)])


def _common_states(counts: Array) -> Array:
    """Keep each class's three commonest categories.

    With more, the name of a subject whose label seldom changes would pass for a leak.
    """
    commonest = np.argsort(-counts, axis=0, kind="stable")[:3]
    return _pool(counts, np.isin(np.arange(len(counts)), commonest))


def _blanks(levels: Array, counts: Array) -> Array:
    """Keep the missing value, and each class's commonest, which may stand for it."""
    kept = np.isnan(levels)
    kept[counts.argmax(axis=0)] = True
    return _pool(counts, kept)


def _runs(counts: Array) -> Array:
    """Join neighbouring values that the same class leads."""
    leaders = (counts / counts.sum(axis=0)).argmax(axis=1)
    return np.add.reduceat(counts, np.flatnonzero(np.diff(leaders, prepend=-1)))


def _informedness(counts: Array) -> float:
    """Return Youden's J of giving each group its leading class: 0 is chance."""
    shares, n_classes = counts / counts.sum(axis=0), counts.shape[1]
    leading = np.arange(len(counts)), shares.argmax(axis=1)
    # A small group is pure by chance, or because its rows are copies.
    recalls = shares[leading][counts[leading] >= _FEWEST_IN_GROUP].sum()
    return float((recalls - 1) / (n_classes - 1))


def _exclusive_share(counts: Array, totals: Array) -> float:
    """Return the most of any rarer class that is in groups of almost no one else."""
    shares = counts / counts.sum(axis=0)
    in_table = shares * totals
    own = in_table >= 0.95 * in_table.sum(axis=1, keepdims=True)
    # One row in twenty would be many, were the classes about the same size.
    own &= shares >= 0.98 * shares.sum(axis=1, keepdims=True)
    own &= (counts * own).sum(axis=0) >= _FEWEST_ROWS
    return float(np.delete((shares * own).sum(axis=0), totals.argmax()).max())


def _warn_of_interpolated_rows(columns: Iterable[_Column], y: Array) -> None:
    """Warn if one class has rows on the lines between its rows, and another none."""
    # A row's parents must be drawn with it, so this takes a larger sample.
    rows, labels, totals = _sample_by_class(y, 10 * _ROWS_PER_CLASS)
    if len(totals) < 2:
        return
    few = rows[:: 1 + len(rows) // 500]
    fractional = (
        take(rows) for take in islice(columns, 200) if _has_fractions(take(few))
    )
    used = list(islice((v for v in fractional if np.isfinite(v).all()), 16))
    if len(used) < 3:
        return
    X = np.column_stack(used).astype(float)
    shares = [_collinear_share(X[labels == code]) for code in range(len(totals))]
    if max(shares) >= 0.3 and min(shares) <= 0.02:
        warn(
            "The rows look resampled: many of one class lie exactly between two "
            "others, as SMOTE and ADASYN leave them. Held-out rows then have relatives "
            "among the training rows, so the scores and the threshold will not hold "
            "for new rows. Pass the rows as they were before resampling.",
            ResampledRowsWarning,
        )


def _has_fractions(values: Array) -> bool:
    """Tell whether interpolation would show: samplers round a column of integers."""
    return values.dtype.kind == "f" and bool((values != np.floor(values)).mean() > 0.1)


def _collinear_share(X: Floats) -> float:
    """Return the share of some rows that are in line with two of their neighbours."""
    if len(X) < _NEIGHBOURS:
        return 0.0
    X = X / np.abs(X).max(axis=0).clip(1e-300)
    X = (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-12)
    probes = X[:60]
    nearest = cdist(probes, X, "sqeuclidean").argpartition(_NEIGHBOURS - 1)
    steps = X[nearest[:, :_NEIGHBOURS]] - probes[:, np.newaxis]
    # Rounded values line up by chance. An interpolated one is like no other.
    is_new = np.array([(probe == X).sum(axis=0) == 1 for probe in probes])
    moved = (np.abs(steps) > 1e-9) & is_new[:, np.newaxis]
    steps *= np.count_nonzero(moved, axis=2, keepdims=True) >= 3
    lengths = np.linalg.norm(steps, axis=2, keepdims=True).clip(1e-12)
    cosines = np.abs((steps / lengths) @ (steps / lengths).transpose(0, 2, 1))
    # On a grid, too, one step is a simple multiple of another.
    ratios = 12 * lengths / lengths.transpose(0, 2, 1)
    on_grid = np.abs(ratios - ratios.round()) < 1e-3
    in_line = (cosines > 1 - 2e-8) & ~on_grid & ~on_grid.transpose(0, 2, 1)
    return float(in_line.any(axis=(1, 2)).mean())
