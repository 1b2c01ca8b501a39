"""Permutation importance and partial dependence, measured on held-out rows.

Each fold's members score rows that they were not fitted on, first as they are and then
with one column taken from another row. What the members memorised of a column does not
help them there, so noise earns nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._data.bins import MISSING, cut_column
from imblearn_eus._data.labels import Target
from imblearn_eus._fit.stack import StackFit
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._tables.columns import CROWD
from imblearn_eus._tables.encoding import ParsedTable

_MOST_COLUMNS = 120
_SCORED_ROWS = 60_000  # over all columns and stacks
_FEWEST_ROWS, _MOST_ROWS = 100, 2000  # of each side, for each column
_MOST_REPEATS = 4  # of a small sample, each time with other donors
_SURE = 2  # standard errors
_DECISIVE = 1.0  # about a standard deviation of the scores
_BINS = 6
_NOTICEABLE = 0.2  # of an effect's range: a smaller turn leaves it monotonic


@record("effect")
@dataclass(frozen=True, eq=False)
class Effect:
    """How the log-odds of one class depend on a column, other things being equal."""

    source: int
    code: int  # of the class
    bins: list[str]
    log_odds: Floats  # by bin, against a typical row
    is_ordered: bool

    def check(self) -> None:
        """Refuse values that are not one for each bin."""
        check_shape("log_odds", self.log_odds, len(self.bins))

    @property
    def direction(self) -> str:
        """Which values make the class likelier, in a few words."""
        known = self.log_odds[[name != MISSING for name in self.bins]]
        is_mostly_known = len(known) > 1 and np.ptp(known) > np.ptp(self.log_odds) / 2
        if self.is_ordered and is_mostly_known:
            for sign, words in (1, "higher values"), (-1, "lower values"):
                setbacks = np.maximum.accumulate(sign * known) - sign * known
                if setbacks.max() <= _NOTICEABLE * np.ptp(known):
                    return words
        best = self.bins[self.log_odds.argmax()]
        is_open = self.is_ordered and best.startswith(("from ", "under "))
        return f"values {best}" if is_open else best


@record("importance")
@dataclass(frozen=True, eq=False)
class Importance:
    """What each source column is worth, and how those that matter act."""

    losses: Floats  # the rise in balanced log loss; 0 if it may be chance
    effects: list[Effect]

    @property
    def shares(self) -> Floats:
        """Each column's share of the total, or zeros if no column matters."""
        return self.losses / (self.losses.sum() or 1)

    @property
    def least_reasons(self) -> Floats:
        """The part in a score from which each column counts as a reason.

        A column that showed no worth may still decide a few rows, as a rare flag does.
        """
        return np.where(self.losses > 0, 0.0, _DECISIVE)

    def with_terms(
        self, sources: Sequence[int], terms: Floats, log_odds: Floats, codes: Array
    ) -> "Importance":
        """Add the worth of held-out terms of the log-odds, by part, row and stack."""
        losses, rng = self.losses.copy(), np.random.default_rng(0)
        totals = log_odds.reshape(len(codes), -1) + terms.sum(axis=0)
        for code, total in enumerate(totals.T):
            rows = np.flatnonzero(np.isfinite(total))
            own = terms[:, rows, code]
            changes = own[:, rng.permutation(len(rows))] - own
            found, _ = _weigh(total[rows], changes[:, np.newaxis], codes[rows] == code)
            losses[list(sources)] += found
        return replace(self, losses=losses)


def measure_importance(
    fits: Sequence[StackFit],
    X: EncodedRows,
    target: Target,
    table: ParsedTable,
    places: Array,
    subjects: Array | None,
) -> Importance | None:
    """Measure each column; or return None if there are too many.

    ``places`` has the row of ``table`` that each row of X comes from.
    """
    if len(used := list(table.encoding.used)) > _MOST_COLUMNS:
        return None
    losses, rng = np.zeros((len(fits), len(table.schema))), np.random.default_rng(0)
    budget = _SCORED_ROWS // (2 * len(fits) * len(used))
    size, best = int(np.clip(budget, _FEWEST_ROWS, _MOST_ROWS)), {}
    for code, fit in enumerate(fits):
        is_class = target.codes == code
        rows, scores = _score_permuted(fit, X, is_class, table, size, rng)
        changes = scores[1:] - scores[0]
        losses[code, used], slope = _weigh(scores[0, 0], changes, is_class[rows])
        for source, change in zip(used, changes.mean(axis=1), strict=True):
            if losses[code, source] > losses[:code, source].max(initial=0):
                best[source] = code, rows, -slope * change
    effects = []
    for source, (code, rows, gains) in best.items():
        if table.schema[source].kind != "text":
            values = table.columns[source].take(places[rows])
            owners = None if subjects is None else subjects[rows]
            names, bins = cut_column(values, _BINS, 2 * CROWD, owners)
            means = np.bincount(bins, gains) / np.bincount(bins)
            effects.append(Effect(source, code, names, means, values.dtype.kind != "O"))
    return Importance(losses.sum(axis=0), effects)


def _score_permuted(
    fit: StackFit,
    X: EncodedRows,
    is_class: Array,
    table: ParsedTable,
    size: int,
    rng: np.random.Generator,
) -> tuple[Array, Floats]:
    """Return some held-out rows of each side, and their scores by column and repeat.

    The first column stands for the rows as they are.
    """
    fold_of = np.full(len(is_class), -1)
    for number, (_, test) in enumerate(fit.folds):
        fold_of[test] = number
    rare, common = (
        rng.permutation(np.flatnonzero(side & (fold_of >= 0)))[:size]
        for side in (is_class, ~is_class)
    )
    rows = np.r_[rare, common[: max(3 * len(rare), _FEWEST_ROWS)]]
    n_repeats = int(np.clip(size // (2 * len(rows)), 1, _MOST_REPEATS))
    sources = np.array([-1, *table.encoding.used])
    scores = np.empty((len(sources), n_repeats, len(rows)))
    for number in np.unique(fold_of[rows]):
        inside = np.flatnonzero(fold_of[rows] == number)
        # Donors are held out too, so that the members know none of their cells.
        stack, test = fit.folds[number]
        donors = np.tile(rng.choice(test, n_repeats * len(inside)), len(sources))
        own = np.tile(rows[inside], n_repeats * len(sources))
        swapped = np.repeat(sources, n_repeats * len(inside))
        values = stack.values(_swap(X[own], X[donors], swapped, table))
        scores[:, :, inside] = values.reshape(len(sources), n_repeats, -1)
    return rows, scores


def _swap(
    own: EncodedRows, donors: EncodedRows, sources: Array, table: ParsedTable
) -> EncodedRows:
    """Give each row its donor's outputs of one source column."""
    encoding = table.encoding
    dense = np.where(encoding.sources == sources[:, None], donors.dense, own.dense)

    def cells(rows: EncodedRows, swapped: bool) -> csr_matrix:
        part = csr_matrix(rows.sparse, copy=True)
        of_row = np.repeat(sources, np.diff(part.indptr))
        part.data *= (encoding.sparse_sources[part.indices] == of_row) == swapped
        return part

    return replace(own, dense=dense, sparse=cells(own, False) + cells(donors, True))


def _weigh(scores: Floats, changes: Floats, is_class: Array) -> tuple[Floats, float]:
    """Return how much some changes raise the balanced log loss, if more than by chance.

    ``changes`` is by column, repeat and row. The second result turns scores into
    log-odds.
    """
    sides = is_class, ~is_class
    if min(map(np.count_nonzero, sides)) < 2 or not (spread := scores.std()):
        return np.zeros(len(changes)), 0.0
    standard = (scores - scores.mean())[:, np.newaxis] / spread
    platt = LogisticRegression(class_weight="balanced").fit(standard, is_class)
    slope, signs = max(platt.coef_.item(), 0) / spread, np.where(is_class, -1, 1)
    before = signs * platt.decision_function(standard)
    after = before + signs * slope * changes
    rises = (np.logaddexp(0, after) - np.logaddexp(0, before)).mean(axis=1)
    means = sum(rises[:, side].mean(axis=1) for side in sides) / 2
    variances = sum(rises[:, side].var(axis=1, ddof=1) / side.sum() for side in sides)
    return np.where(means > _SURE * np.sqrt(variances) / 2 + 1e-9, means, 0.0), slope
