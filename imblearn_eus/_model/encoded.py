"""Encoded rows, and the scaled views of them that members read."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import import_module
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import ndtri
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._data.rows import dense_rows, take_rows
from imblearn_eus._tables.columns import CROWD, blur

_FEW_ROWS = 4  # up to here, comparing with every knot is quicker than a loop on columns
_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2**22
_SCAN_CELLS = 2**18
_RANGE_ROWS = 500
_RARE_CELLS = 10  # fewer unusual cells than this do not show a column's scale
_FENCE = 3  # cells this many central ranges beyond that range are clipped
_STRAY = 0.25  # whole ranges beyond the range; suspect if most of a batch is
_KNOTS = 128
_TAIL = 0.005  # ranks nearer than this to either end become the same normal score
LARGEST = 1e30  # well inside the range of a float32


@record("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """The scalings' part that needs no labels: z-scores, or normal scores of ranks.

    Under both, the two values of a binary column end up 2 apart, as they would if they
    were equally common. Standardising would make a rare category a remote outlier.
    """

    fences: Floats  # of shape (2, n_features)
    mean: Floats
    scale: Floats
    knots: Floats  # quantiles, a row per feature
    ranks: Floats  # what each knot becomes
    minority_range: Floats | None = None  # of shape (2, n_features)

    @classmethod
    def fit(
        cls,
        X: Table,
        rows: Array,
        rng: np.random.RandomState,
        minority: Array | None = None,
        *,
        private: bool = False,
        subjects: Array | None = None,
    ) -> "Scaler":
        """Learn both transforms from a sample of these rows.

        Rows like those in ``minority`` never count as outliers, however far they lie.
        If it is ``private``, no knot is a value that only a few rows or subjects have.
        """
        n = min(len(rows), _SAMPLE_ROWS, max(_SAMPLE_CELLS // X.shape[1], 1000))
        sample = rng.choice(rows, n, replace=False) if n < len(rows) else rows
        ordered = np.sort(cells := dense_rows(X, sample), axis=0)
        if n < len(rows):
            _add_rare_values(ordered, X, rows)
        two_valued = np.count_nonzero(np.diff(ordered, axis=0), axis=0) <= 1
        low, high = _central_range(ordered, 100)
        reach = np.where(high > low, _FENCE * (high - low), np.inf)
        for j in np.flatnonzero((high == low) & ~two_valued):
            # The column is nearly constant, so judge by the cells that differ.
            steps = np.abs(ordered[:, j] - low[j])
            reach[j] = (1 + _FENCE) * np.quantile(steps[steps > 0], 0.9, method="lower")
        fences = np.array([low - reach, high + reach])
        clipped = ordered.clip(*fences)
        spread = np.where(
            two_valued, (ordered[-1] - ordered[0]) / 2, (clipped - low).std(axis=0)
        )
        mean, scale = (
            low + (clipped - low).mean(axis=0),
            np.where(spread > 0, spread, 1.0),
        )

        places = np.linspace(0, n - 1, _KNOTS).round().astype(np.intp)
        knots = ordered[places].T.copy()
        owners = None if subjects is None else subjects[sample]
        for own, values in zip(knots, cells.T, strict=True) if private else ():
            own[:] = np.maximum.accumulate(blur(own, values, owners))
        ranks = (knots - mean[:, np.newaxis]) / scale[:, np.newaxis]
        for j in np.flatnonzero(~two_valued):
            ends = [ordered[:, j].searchsorted(knots[j], s) for s in ("left", "right")]
            ranks[j] = ndtri(((ends[0] + ends[1]) / (2 * n)).clip(_TAIL, 1 - _TAIL))
        usual = None if minority is None else _usual_range(X, minority)
        return cls(fences, mean, scale, knots, ranks, usual)

    def check(self) -> None:
        """Refuse arrays that do not have one entry for each feature."""
        width = self.mean.size
        check_shape("mean", self.mean, width)
        check_shape("scale", self.scale, width)
        check_shape("fences", self.fences, 2, width)
        check_shape("knots", self.knots, width, None)
        check_shape("ranks", self.ranks, width, max(self.knots.shape[1], 1))
        if self.minority_range is not None:
            check_shape("minority_range", self.minority_range, 2, width)

    def transform(self, X: Floats, ranked: bool) -> Floats:
        """Return centred z-scores or ranks."""
        if not ranked:
            return np.asarray((X.clip(*self.fences) - self.mean) / self.scale)
        if len(X) <= _FEW_ROWS:
            return self._rank_few(X)
        columns = zip(X.T, self.knots, self.ranks, strict=True)
        return np.array([np.interp(*column) for column in columns]).T

    def _rank_few(self, X: Floats) -> Floats:
        starts, slopes = self._pieces
        X = np.minimum(np.maximum(X, self.knots[:, 0]), self.knots[:, -1])
        pieces = starts + np.count_nonzero(self.knots <= X[..., np.newaxis], axis=2)
        steps = X - self.knots.take(pieces)
        return np.asarray(slopes.take(pieces) * steps + self.ranks.take(pieces))

    @cached_property
    def _pieces(self) -> tuple[Array, Floats]:
        """The flat place before each feature's knots, and the slope after each knot."""
        rises, runs = np.diff(self.ranks, append=0), np.diff(self.knots, append=np.inf)
        with np.errstate(over="ignore"):
            slopes = rises / np.where(runs > 0, runs, np.inf)
        return np.arange(len(slopes)) * slopes.shape[1] - 1, np.nan_to_num(slopes)

    @cached_property
    def usual(self) -> Floats:
        """Three rows: the middle knots, their z-scores, and their ranks."""
        middle = self.knots[np.newaxis, :, self.knots.shape[1] // 2]
        return np.vstack([middle, *(self.transform(middle, r) for r in (False, True))])

    def outliers(self, X: Floats) -> Array:
        """Tell which rows of a batch are unlike the training rows in some column."""
        wild = (self.fences[0] > X) | (self.fences[1] < X)
        # A column in smaller units shrinks towards zero, and may not reach a fence.
        low, high = self.knots[:, 0], self.knots[:, -1]
        strays = np.maximum(low - X, X - high) > _STRAY * (high - low)
        moved = (strays.mean(axis=0) > 0.5) & (high > low)
        unlike = wild | (strays & moved)
        if self.minority_range is not None:
            unlike &= (self.minority_range[0] > X) | (self.minority_range[1] < X)
        return np.asarray(unlike.any(axis=1))


def _central_range(ordered: Floats, one_in: int) -> tuple[Floats, Floats]:
    """Return the range of sorted columns, less one cell in so many at each end."""
    cut = min(max(len(ordered) // one_in, 1), (len(ordered) - 1) // 2)
    return ordered[cut], ordered[-1 - cut]


def crowds(points: Floats, pool: Floats, owners: Array | None = None) -> Array:
    """Return, for each point, the few nearest rows of a pool. Their mean hides each.

    With ``owners``, each of those rows is another subject's, if there are enough.
    """
    size = min(CROWD, len(pool))
    distances = (pool**2).sum(axis=1) - 2 * points @ pool.T
    if owners is not None and len(np.unique(owners)) >= size:
        for own in distances:
            order = own.argsort()
            own[np.delete(order, np.unique(owners[order], True)[1])] = np.inf
    return np.sort(np.argpartition(distances, size - 1, axis=1)[:, :size], axis=1)


def _usual_range(X: Table, rows: Array) -> Floats:
    """Return bounds that hold nearly all of such rows, whatever a wild cell says."""
    spaced = rows[:: -(-len(rows) // _RANGE_ROWS)]
    low, high = _central_range(np.sort(dense_rows(X, spaced), axis=0), 20)
    return np.array([low - (high - low) / 2, high + (high - low) / 2])


def _add_rare_values(ordered: Floats, X: Table, rows: Array) -> None:
    """Put into a sorted sample the values that it missed in nearly constant columns.

    Such a column would keep its own unit, in which the kernel may never see it.
    """
    middle = len(ordered) // 2
    usual = ordered[middle].copy()
    n_seen = np.count_nonzero(ordered != usual, axis=0)
    found: dict[int, list[float]] = {
        j: [] for j in np.flatnonzero(n_seen < _RARE_CELLS).tolist()
    }
    for block in gen_batches(len(rows), max(_SCAN_CELLS // X.shape[1], 1)):
        if not (wanted := [j for j in found if len(found[j]) < _RARE_CELLS]):
            break
        cells = dense_rows(X, rows[block])[:, wanted]
        differs = cells != usual[wanted]
        for place in np.flatnonzero(differs.any(axis=0)):
            found[wanted[place]].extend(cells[differs[:, place], place][:_RARE_CELLS])
    for j, values in found.items():
        ordered[middle : middle + len(values), j] = values
        ordered[:, j].sort()


@record("encoded_rows")
@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Finite numbers: a few dense columns, and perhaps very many sparse ones."""

    dense: Floats
    sparse: csr_matrix
    scaler: Scaler
    summarised: bool = False  # whether ``dense`` only sums up a given ``sparse``

    def check(self) -> None:
        """Refuse parts of different heights, or a scaler of another width."""
        check_shape("dense", self.dense, self.sparse.shape[0], len(self.scaler.mean))

    def __getitem__(self, rows: Array | slice) -> "EncodedRows":
        dense = take_rows(self.dense, rows)
        if not self.sparse.shape[1]:
            return replace(self, dense=dense, sparse=csr_matrix((len(dense), 0)))
        return replace(self, dense=dense, sparse=take_rows(self.sparse, rows))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the dense part."""
        return self.dense.shape

    @property
    def given(self) -> Table:
        """The matrix that holds all that is known of the rows, without scaling."""
        return self.sparse if self.summarised else self.dense

    def crossed(self, first: Array, second: Array, chosen: Array) -> "EncodedRows":
        """Return made-up rows, each of which takes its cells from a pair of rows.

        ``chosen`` tells, for each dense and then each sparse column, which one.
        """
        a, b = self[first], self[second]
        dense_side, sparse_side = np.split(chosen, [self.shape[1]])
        dense, mixed = np.where(dense_side, a.dense, b.dense), a.sparse
        if len(sparse_side):
            mixed = a.sparse.multiply(sparse_side) + b.sparse.multiply(~sparse_side)
        return replace(self, dense=dense, sparse=csr_matrix(mixed))

    def merged(self, groups: Array) -> "EncodedRows":
        """Return the mean of each group of rows; ``groups`` has a row per group."""
        starts = np.arange(0, groups.size + 1, groups.shape[1])
        cells = np.full(groups.size, 1 / groups.shape[1]), groups.ravel(), starts
        mixer = csr_matrix(cells, (len(groups), self.shape[0]))
        return replace(self, dense=mixer @ self.dense, sparse=mixer @ self.sparse)

    @cached_property
    def scaled(self) -> Floats:
        """The z-scores of the dense columns, and then the normal scores of ranks."""
        views = [self.scaler.transform(self.dense, ranked) for ranked in (False, True)]
        return np.hstack(views)

    @cached_property
    def columns(self) -> Array:
        """What trees read: a float32 row for each dense column.

        The median is taken off first, or a large offset would use up all the digits.
        """
        centred = (self.dense - self.scaler.usual[0]) / self.scaler.scale
        centred.clip(-LARGEST, LARGEST, out=centred)
        return np.ascontiguousarray(centred.T, dtype=np.float32)


class OneRow(EncodedRows):
    """A single row that compiled loops score. It needs numba."""

    @cached_property
    def scaled(self) -> Floats:
        """The z-scores and then the ranks."""
        own = self.scaler
        given = own.fences, own.mean, own.scale, own.knots, own.ranks, own.usual
        return np.asarray(row_loops().scale_row(self.dense[0], *given))

    @cached_property
    def columns(self) -> Array:
        """What trees read."""
        given = self.dense[0], self.scaler.usual[0], self.scaler.scale, LARGEST
        return np.asarray(row_loops().centre_row(*given))


@cache
def row_loops() -> Any:
    """Return the module of those loops, far sooner than ``import`` would find it."""
    return import_module("imblearn_eus._model.row_loops")
