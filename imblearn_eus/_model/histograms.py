"""Histograms of the training columns, and tests of whether new rows follow them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit
from scipy.stats import hypergeom

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._tables.columns import CROWD, Column, blur_quantiles, count_subjects
from imblearn_eus._tables.drift import NEW_GAPS
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import ParsedTable

FEWEST_CHECKED = 30  # rows in a batch, for ``predict`` to look for gross changes

_ROWS_LEARNT = 20_000
_ROWS_CHECKED = 256
_QUANTILES = 10
_FALSE_ALARMS = 0.02  # the share of clean batches in which any column may be marked
_LEAST_PSI = 0.1  # By convention, a smaller shift is not worth a look.
_GROSS_CHANCE = 1e-9
_NOISE_SEED = 738_194_265  # With a usual one, the noise may equal a generated column.


@record("histograms")
@dataclass(frozen=True, eq=False)
class Histograms:
    """A histogram in each row of the arrays. Its last bin has the missing cells."""

    sources: Array  # the place of each column
    edges: Floats  # rising, and filled up with infinity
    counts: Floats  # of training rows
    values: Floats  # the one value that a bin holds, or NaN

    @classmethod
    def learn(
        cls, table: ParsedTable, weights: Floats | None, subjects: Array | None
    ) -> "Histograms":
        """Count a sample of the rows."""
        rows, used = _sample(table), table.encoding.used
        return cls.of(
            {p: c.measure(table.prepared[p], rows, True) for p, c in used.items()},
            [column.has_scale for column in used.values()],
            *(None if given is None else given[rows] for given in (weights, subjects)),
        )

    @classmethod
    def of(
        cls,
        columns: dict[int, Floats],
        have_scales: Sequence[bool],
        weights: Floats | None,
        subjects: Array | None = None,
    ) -> "Histograms":
        """Count some numbers, by the place of their column."""
        pairs = zip(columns.values(), have_scales, strict=True)
        cuts = [_cut(numbers, has_scale, subjects) for numbers, has_scale in pairs]
        edges = np.full((len(cuts), max(len(own) for own, _ in cuts) + 1), np.inf)
        counts = np.zeros((len(cuts), edges.shape[1] + 1))
        values = np.full(counts.shape, np.nan)
        if weights is not None:  # They add up to Kish's effective number of rows.
            weights = weights / weights.max()
            weights = weights * weights.sum() / (weights @ weights)
        for i, (numbers, (own, atoms)) in enumerate(
            zip(columns.values(), cuts, strict=True)
        ):
            edges[i, : len(own)] = own
            values[i, edges[i].searchsorted(atoms, "right")] = atoms
            bins = edges[i].searchsorted(numbers, "right")
            counts[i] = np.bincount(bins, weights, counts.shape[1])
        return cls(np.array(list(columns)), edges, counts, values)

    def check(self) -> None:
        """Refuse arrays that do not fit together."""
        check_shape("edges", self.edges, len(self.sources), None)
        for name, array in ("counts", self.counts), ("values", self.values):
            check_shape(name, array, len(self.sources), self.edges.shape[1] + 1)

    def check_fits(self, encoder: object) -> None:
        """Refuse histograms of other columns than an encoder reads."""
        used = encoder._encoding.used if isinstance(encoder, TableEncoder) else None
        if used is None or self.sources.tolist() != list(used):
            raise ValueError("the histograms are not those of the columns in use")

    @cached_property
    def shares(self) -> Floats:
        """The share of the training rows in each bin."""
        return np.asarray(self.counts / self.counts.sum(axis=1, keepdims=True))

    def count(self, place: int, numbers: Floats) -> Array:
        """Return how many of some numbers each bin of one histogram has."""
        bins = self.edges[place].searchsorted(numbers, "right")  # NaN sorts last.
        return np.bincount(bins, minlength=self.counts.shape[1])

    def count_rows(self, table: ParsedTable, place: int, rows: slice) -> Array:
        """Return how many of some rows each bin of one histogram has."""
        column = table.schema[source := self.sources[place]]
        return self.count(place, column.measure(table.prepared[source], rows, False))

    def are_of(self, table: ParsedTable) -> bool:
        """Tell whether a table gives the very counts that were learnt."""
        rows = _sample(table)
        return all(
            np.array_equal(
                self.counts[place],
                self.count(
                    place, table.schema[i].measure(table.prepared[i], rows, True)
                ),
            )
            for place, i in enumerate(self.sources)
        )

    def compare(self, place: int, new: Array, column: Column | None) -> "Change":
        """Return how some counts differ from one histogram. None is the score."""
        old, n_bins = self.counts[place], len(new)
        # Each row picks some bins: one, or on a scale all below or all above an edge.
        picks = np.eye(n_bins, dtype=bool)
        if column is None or column.has_scale:
            below = np.tri(n_bins - 2, n_bins, dtype=bool)
            picks = np.vstack([picks, below, ~below & ~picks[-1]])
        before, after = np.rint(picks @ old), picks @ new
        n_old, n_new = max(round(old.sum()), before.max()), new.sum()
        # Fisher's exact test of each, with Bonferroni's correction
        pairs = np.unique([before, after], axis=1)
        chances = hypergeom(n_old + n_new, pairs.sum(axis=0), n_new)
        least = min(chances.sf(pairs[1] - 1).min(), chances.cdf(pairs[1]).min())
        is_used = old + new > 0
        p, q = ((c[is_used] + 0.5) / (c[is_used] + 0.5).sum() for c in (old, new))
        gains = after / n_new - before / n_old
        gains[:n_bins] += np.where(is_used, 1e-9, -1)  # The narrowest says most.
        best = int(gains.argmax())
        detail = (
            f"{self._name(place, picks[best], column)} in {after[best] / n_new:.0%} of "
            f"rows, against {before[best] / n_old:.0%} in fit"
        )
        return Change(
            float((q - p) @ np.log(q / p)), 2 * pairs.shape[1] * least, detail
        )

    def _name(self, place: int, picked: Array, column: Column | None) -> str:
        spell = "{:.3g}".format if column is None else column.name_measure
        first, last = np.flatnonzero(picked)[[0, -1]]
        if first == len(picked) - 1:
            return "empty"
        if first == last and not np.isnan(self.values[place, first]):
            return str(spell(self.values[place, first]))
        if column is not None and not column.has_scale:
            return "rare or new values"
        low, high = np.r_[-np.inf, self.edges[place]][[first, last + 1]]
        ends = [f"from {spell(low)}"] * bool(low > -np.inf)
        return " ".join(ends + [f"up to {spell(high)}"] * bool(high < np.inf))


class Change(NamedTuple):
    """How a column of new rows differs from that of the training rows."""

    psi: float  # the population stability index
    chance: float  # the p-value
    detail: str


@dataclass
class GrossChanges:
    """Counts of the columns that matter, for ``predict`` to warn of broken ones."""

    histograms: Histograms
    columns: Sequence[Column]
    places: Array  # of those columns' histograms
    counts: Array

    @classmethod
    def count(
        cls, histograms: Histograms, table: ParsedTable, importances: Floats | None
    ) -> "GrossChanges":
        """Count evenly spaced rows. Without ``importances``, every column matters."""
        places = np.arange(len(histograms.sources))
        if importances is not None:
            places = np.flatnonzero(importances[histograms.sources] >= 0.01)
        rows = slice(None, None, -(-len(table) // _ROWS_CHECKED))
        counts = [
            histograms.count_rows(table, place, rows) for place in places.tolist()
        ]
        shape = len(places), histograms.counts.shape[1]
        return cls(histograms, table.schema, places, np.reshape(counts, shape))

    @property
    def key(self) -> Hashable:
        """What batches of one model have in common."""
        return id(self.histograms)

    def add(self, other: "GrossChanges") -> None:
        """Count the rows of another batch as well."""
        self.counts = self.counts + other.counts

    def is_drift(self) -> bool:
        """Tell whether any column has changed grossly."""
        return bool(self.describe())

    def describe(self) -> str:
        """Name the columns that are constant, on another scale, or full of gaps."""
        if not len(self.places) or (n_rows := self.counts[0].sum()) < FEWEST_CHECKED:
            return ""
        old, new = self.histograms.shares[self.places], self.counts / n_rows
        gains = new - old
        # Most batches end here. A tenth of the usual values can be all that varies.
        suspects = np.abs(gains).sum(axis=1) / 2 >= 0.3 * (1 - old.max(axis=1))
        found = []
        for i in np.flatnonzero(suspects):
            column = self.columns[self.histograms.sources[place := self.places[i]]]
            if self._is_gross(place, old[i], new[i], column.has_scale):
                change = self.histograms.compare(place, self.counts[i], column)
                if change.chance < _GROSS_CHANCE:
                    found.append(f"Column {column.name!r} is {change.detail}.")
        advice = (
            " The model relies on such a column, so its scores may be wrong. Check "
            "the units and the source; `drift` compares all columns."
        )
        return " ".join(found) + advice if found else ""

    def _is_gross(self, place: int, old: Floats, new: Floats, has_scale: bool) -> bool:
        if (new_gaps := new[-1] - old[-1]) >= NEW_GAPS / 2 or 1 in (old[-1], new[-1]):
            return bool(
                NEW_GAPS / 2 <= new_gaps < NEW_GAPS
            )  # The encoder tells of more.
        old, new = old[:-1] / old[:-1].sum(), new[:-1] / new[:-1].sum()
        if new.max() == 1 and (has_scale or new.argmax()):  # New categories come first.
            return bool(old[new.argmax()] < 0.9)
        if not has_scale:
            return False
        outside = new[0] + new[np.isfinite(self.histograms.edges[place]).sum()]
        has_left_range = outside >= max(0.02, 0.4 * (1 - new[old.argmax()]))
        return bool(has_left_range or np.abs(np.cumsum(new - old)).max() >= 0.6)


def tabulate_drift(
    histograms: Histograms | None, table: Any, old: Floats, weights: Floats, new: Floats
) -> Any:
    """Return the drift of each column of a parsed table, and then of the scores."""
    import pandas as pd

    names, changes = list[Hashable](), {}
    if histograms is not None:
        names = [column.name for column in table.schema]
        for place, source in enumerate(histograms.sources.tolist()):
            counts = histograms.count_rows(table, place, slice(None))
            changes[source] = histograms.compare(place, counts, table.schema[source])
    # Each fold scores a common row a little differently, and the final model otherwise
    # again. Noise on both sides smooths that over, as a kernel density estimate would.
    rng = np.random.default_rng(_NOISE_SEED)
    old, new = (expit(logit(p) + rng.normal(0, 0.3, len(p))) for p in (old, new))
    scores, last = Histograms.of({0: old}, [True], weights), "score"
    changes[len(names)] = scores.compare(0, scores.count(0, new), None)
    while last in names:
        last += "_"
    rows = []
    for place in range(len(names) + 1):
        psi, chance, detail = changes.get(place, (np.nan, 1, "not used"))
        drifted = bool(chance < _FALSE_ALARMS / len(changes) and psi >= _LEAST_PSI)
        rows.append((psi, drifted, detail if drifted or place not in changes else ""))
    index = pd.Index([*names, last], dtype=object, tupleize_cols=False)
    return pd.DataFrame(rows, index, ["psi", "drifted", "detail"])


def _sample(table: ParsedTable) -> Array:
    rows = np.arange(len(table))
    if len(rows) <= _ROWS_LEARNT:
        return rows
    return np.random.default_rng(0).choice(rows, _ROWS_LEARNT, replace=False)


def _cut(
    numbers: Floats, has_scale: bool, subjects: Array | None
) -> tuple[Floats, Floats]:
    """Return the edges of bins, and the common values that have a bin of their own.

    No edge is a value of fewer than five rows, or subjects.
    """
    present = ~np.isnan(numbers)
    distinct, codes, sizes = np.unique(
        numbers[present], return_inverse=True, return_counts=True
    )
    is_atom = sizes >= max(CROWD, len(codes) * (0.05 if has_scale else 0.01))
    if subjects is not None and has_scale:
        is_atom &= count_subjects(codes, len(distinct), subjects[present]) >= CROWD
    atoms, rest = distinct[is_atom], np.flatnonzero(present)[~is_atom[codes]]
    if not has_scale:  # A yes or no needs both bins, even if fit saw only one.
        atoms = np.union1d(atoms, [0, 1])
    starts, ends = [*atoms], [*atoms]
    if has_scale and len(rest) >= CROWD:
        shares = np.linspace(0, 1, np.clip(len(rest) // 10, 1, _QUANTILES) + 1)
        owners = None if subjects is None else subjects[rest]
        *lows, highest = blur_quantiles(numbers[rest], owners, *shares)
        starts, ends = starts + lows, [*ends, highest]
    elif not has_scale:
        starts.append(-1.5)  # New values lie below.
    # The margin lets a value change its last digits in a file, or as a float32.
    low, high = np.array(starts, float), np.array(ends, float)
    edges = low - 1e-6 * abs(low) - 1e-30, high + 1e-6 * abs(high) + 1e-30
    return np.union1d(*edges), atoms
