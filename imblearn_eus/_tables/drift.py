"""Noticing that new rows no longer fit the schema that was learnt."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np
from scipy.special import bdtrc

from imblearn_eus._base.aliases import Array
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables import cells
from imblearn_eus.exceptions import SchemaDriftWarning

NEW_GAPS = 0.5  # the excess share of missing cells that is worth a warning

_CHANCE = 1e-6
CLOSED = 0.002  # with a smaller share of unseen rows to expect, even one is news
_FEWEST_UNSEEN = 3
_FEWEST_MISSING = 10
_VALUES_KEPT = 100
_VALUES_SHOWN = 5


@dataclass
class Tally:
    """How many rows of a column have a problem, and what share was to be expected."""

    column: Hashable
    problem: Literal["missing", "unseen", "blank"]
    expected: float
    margin: float  # the excess over that share that is worth a warning
    n_rows: int
    count: int
    values: Counter[str] = field(default_factory=Counter)

    @property
    def key(self) -> Hashable:
        """What the tallies of one column's problem have in common."""
        return self.column, self.problem, self.expected

    def add_values(self, values: Array, counts: Array) -> None:
        """Count the rows that hold these values, and keep the commonest of them."""
        top = np.argsort(-counts, kind="stable")[:_VALUES_KEPT]
        self.count += int(counts.sum())
        self.values.update({values[i]: int(counts[i]) for i in top})

    def add(self, other: "Tally") -> None:
        """Count the rows of another batch as well."""
        self.n_rows += other.n_rows
        self.count += other.count
        self.values = Counter(
            dict((self.values + other.values).most_common(_VALUES_KEPT))
        )

    def is_drift(self) -> bool:
        """Tell whether the excess is large, and too large to be chance."""
        if self.problem == "blank":
            return self.count > 0
        fewest = _FEWEST_MISSING if self.problem == "missing" else _FEWEST_UNSEEN
        is_large = self.count >= min(self.expected + self.margin, 1) * self.n_rows
        if self.problem == "unseen" and self.expected < CLOSED:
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
        if self.problem == "blank":
            return f"Every cell is missing in {rows}, so their results mean little."
        if self.problem == "missing":
            return (
                f"Column {self.column!r} is empty in {rows}, against "
                f"{self.expected:.0%} in fit. The results for these rows may be poor."
            )
        return (
            f"Column {self.column!r} has categories that were not seen in fit, in "
            f"{rows}: {values}. If they were renamed, give them their old names, or "
            "fit again."
        )


class Check(Protocol):
    """Counts from a batch that may deserve a warning, such as a ``Tally``."""

    @property
    def key(self) -> Hashable:
        """What the checks have in common whose counts may be added up."""

    def add(self, other: Any) -> None:
        """Count the rows of another batch as well."""

    def is_drift(self) -> bool:
        """Tell whether a warning is due."""

    def describe(self) -> str:
        """Return the warning."""


_Pool = tuple[dict[Hashable, Check], list[cells.Fault]]
_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)


@contextmanager
def pooled_drift() -> Iterator[None]:
    """Judge all batches in this block as one, at its end, however they were cut."""
    pool: _Pool = {}, []
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
    report(pool[0].values(), pool[1])


def report(tallies: Iterable[Check], faults: Sequence[cells.Fault] = ()) -> None:
    """Warn of odd cells and of drift, or keep them for the end of ``pooled_drift``."""
    if (pool := _pool.get()) is None:
        cells.report(faults)
        for tally in (tally for tally in tallies if tally.is_drift()):
            warn(tally.describe(), SchemaDriftWarning)
        return
    pool[1].extend(faults)
    for tally in tallies:
        if (kept := pool[0].setdefault(tally.key, tally)) is not tally:
            kept.add(tally)
