"""Noticing that new rows no longer fit the schema that was learnt."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables.categories import UNSEEN, CategoryFeatures
from imblearn_eus._tables.cells import Cells
from imblearn_eus._tables.features import find_missing
from imblearn_eus._tables.parsed import ParsedTable
from imblearn_eus.exceptions import SchemaDriftWarning

_CHANCE = 1e-6
_CLOSED = 0.002  # with a smaller share of unseen rows to expect, even one is news
_FEWEST_UNSEEN = 3
_FEWEST_MISSING = 10
_VALUES_KEPT = 100
_VALUES_SHOWN = 5


@dataclass
class Tally:
    """How many rows of a column have a problem, and what share was to be expected."""

    column: Hashable
    problem: Literal["missing", "unseen", "ambiguous"]
    expected: float
    margin: float  # the excess over that share that is worth a warning
    n_rows: int
    count: int
    values: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        """Count the rows of another batch as well."""
        self.n_rows += other.n_rows
        self.count += other.count
        self.values = Counter(
            dict((self.values + other.values).most_common(_VALUES_KEPT))
        )

    def is_drift(self) -> bool:
        """Tell whether the excess is large, and too large to be chance."""
        if self.problem == "ambiguous":
            return self.count > 0
        fewest = _FEWEST_MISSING if self.problem == "missing" else _FEWEST_UNSEEN
        is_large = self.count >= min(self.expected + self.margin, 1) * self.n_rows
        if self.problem == "unseen" and self.expected < _CLOSED:
            return is_large and self.count > 0
        return bool(
            self.count >= fewest
            and is_large
            and bdtrc(self.count - 1, self.n_rows, self.expected) < _CHANCE
        )

    def describe(self) -> str:
        """Say what has changed, and what follows from it."""
        rows = f"{self.count:,} of {self.n_rows:,} rows"
        values = ", ".join(repr(v) for v, _ in self.values.most_common(_VALUES_SHOWN))
        if self.problem == "missing":
            return (
                f"Column {self.column!r} is empty in {rows}, against "
                f"{self.expected:.0%} in fit. The results for these rows may be poor."
            )
        if self.problem == "unseen":
            return (
                f"Column {self.column!r} has categories that were not seen in fit, in "
                f"{rows}: {values}. If they were renamed, give them their old names, "
                "or fit again."
            )
        return (
            f"Column {self.column!r} came as numbers, and in {rows} the number could "
            f"be more than one of its categories: {values}. Read the column as text."
        )


_pool: ContextVar[dict[Hashable, Tally] | None] = ContextVar("pool", default=None)


@contextmanager
def pooled_drift() -> Iterator[None]:
    """Judge all batches in this block as one, at its end, however they were cut."""
    pool: dict[Hashable, Tally] = {}
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
    report(pool.values())


def report(tallies: Iterable[Tally]) -> None:
    """Warn of each drift, or keep the tallies for the end of ``pooled_drift``."""
    pool = _pool.get()
    for tally in tallies:
        key = tally.column, tally.problem, tally.expected
        if pool is None:
            if tally.is_drift():
                warn(tally.describe(), SchemaDriftWarning)
        elif pool.setdefault(key, tally) is not tally:
            pool[key].add(tally)


def tally_table(table: ParsedTable, missing_shares: Floats) -> Iterator[Tally]:
    """Count the missing cells and the strange categories of each column."""
    for cells, expected in zip(table.columns.values(), missing_shares, strict=True):
        count = cells.count(find_missing(cells))
        yield Tally(cells.name, "missing", expected, 0.5, len(table), count)
    for features, prepared in table.prepared:
        if isinstance(features, CategoryFeatures):
            text = table.columns[features.source]
            yield from _tally_categories(features, text, prepared, len(table))


def _tally_categories(
    features: CategoryFeatures, text: Cells, prepared: Cells, n_rows: int
) -> Iterator[Tally]:
    unseen = (prepared.values[:, 0] == UNSEEN) & (text.values != "")
    # Where categories are many, such as customers or products, new ones keep coming.
    margin = 0.2 if features.is_many else 0.02
    found = _count(text, unseen)
    yield Tally(text.name, "unseen", features.unseen_share, margin, n_rows, *found)
    found = _count(text, features.find_ambiguous(text))
    yield Tally(text.name, "ambiguous", 0, 0, n_rows, *found)


def _count(text: Cells, marked: Array) -> tuple[int, Counter[str]]:
    if not marked.any():
        return 0, Counter()
    values, counts = text.values[marked], text.counts()[marked]
    top = np.argsort(-counts, kind="stable")[:_VALUES_KEPT]
    return int(counts.sum()), Counter({values[i]: int(counts[i]) for i in top})
