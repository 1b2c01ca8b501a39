"""Columns that are made from encoded ones, and the trees that read them."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._model.encoded import LARGEST, EncodedRows, OneRow, row_loops
from imblearn_eus._model.members import Member
from imblearn_eus._model.trees import Trees

MOST_CELLS = 2**17  # in a table of rates

LARGEST_LEVEL = 2.0**53
TINY = 1e-15  # stands for a divisor of zero

# The compiled loop for a single row has these in the same order.
OPERATIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "difference": np.subtract,
    "distance": lambda left, right: np.abs(left - right),
    "sum": np.add,
    "product": np.multiply,
    "ratio": lambda left, right: left / np.where(right == 0, TINY, right),
}


@record("key")
@dataclass(frozen=True)
class Key:
    """How a category, or an integer, becomes a level from 0 to just under ``size``.

    The cells from ``start`` to ``stop`` count once, twice and so on. Their sum is
    rounded down and taken modulo ``size``. That numbers 0/1 columns from 1, and hashes
    a lone column of integers.
    """

    start: int
    stop: int
    is_sparse: bool
    size: int
    column: int  # the dense column that gets the credit

    def check(self) -> None:
        """Refuse an empty range of columns or of levels."""
        if not (0 <= self.start < self.stop and 0 < self.size <= MOST_CELLS):
            raise ValueError("a key needs some columns and some levels")


@record("label_rates")
@dataclass(frozen=True, eq=False)
class Rates:
    """The minority's rate, relative to its usual one, by one key or a cross of two.

    A row's cell is its level, or ``first * keys[1].size + second``, modulo ``size``.
    """

    keys: tuple[Key, ...]
    size: int
    cells: Array
    values: Array  # of those cells; any other has 0

    def check(self) -> None:
        """Refuse cells that lie outside the table."""
        if len(self.keys) not in (1, 2) or not 0 < self.size <= MOST_CELLS:
            raise ValueError("rates need one key or two, and a table of some size")
        check_shape("cells", self.cells, self.values.size)
        check_shape("values", self.values, self.cells.size)
        check_indices("cells", self.cells, self.size)


@record("formula")
@dataclass(frozen=True)
class Formula:
    """One of ``OPERATIONS`` on two dense columns, in their own units."""

    operation: str
    left: int
    right: int

    def check(self) -> None:
        """Refuse an operation that this release lacks."""
        if self.operation not in OPERATIONS:
            raise ValueError(f"a formula cannot be a {self.operation!r}")


class Levels:
    """Reads the levels of several keys at once."""

    def __init__(self, keys: list[Key]) -> None:
        self.sizes = np.array([[key.size] for key in keys], dtype=np.int64)
        n_dense, n_sparse = (
            max((key.stop for key in keys if key.is_sparse == side), default=0)
            for side in (False, True)
        )
        dense = np.zeros((len(keys), n_dense))
        # The last entry serves every sparse column that lies beyond the keys.
        self.owners, self.factors = np.zeros((2, n_sparse + 1), dtype=np.intp)
        for place, key in enumerate(keys):
            span, factors = slice(key.start, key.stop), np.arange(key.stop - key.start)
            if key.is_sparse:
                self.owners[span], self.factors[span] = place, factors + 1
            else:
                dense[place, span] = factors + 1
        first = min((key.start for key in keys if not key.is_sparse), default=0)
        self.span, self.dense = slice(first, n_dense), dense[:, first:]

    def __call__(self, rows: EncodedRows) -> Array:
        """Return a row of levels for each key."""
        sums = self.dense @ rows.dense[:, self.span].T
        if len(self.owners) > 1:
            cells, n_rows = rows.sparse, rows.shape[0]
            columns = np.minimum(cells.indices, len(self.owners) - 1)
            places = np.arange(n_rows).repeat(cells.indptr[1:] - cells.indptr[:-1])
            places += self.owners[columns] * n_rows
            terms = self.factors[columns] * cells.data
            sums += np.bincount(places, terms, sums.size).reshape(sums.shape)
        return np.floor(_bounded(sums, LARGEST_LEVEL)).astype(np.int64) % self.sizes


class Lookup:
    """Reads several tables of rates at once."""

    def __init__(self, tables: list[Rates]) -> None:
        keys = list(dict.fromkeys(key for rates in tables for key in rates.keys))
        self.spans = np.array([astuple(key)[:4] for key in keys], dtype=np.int64)
        self.levels = Levels(keys)
        self.first, self.last = (
            np.array([keys.index(rates.keys[end]) for rates in tables])
            for end in (0, -1)
        )
        strides = [[(len(each.keys) - 1) * each.keys[-1].size] for each in tables]
        self.strides = np.array(strides, dtype=np.int64)
        self.sizes = np.array([[rates.size] for rates in tables], dtype=np.int64)
        self.starts = self.sizes.cumsum(axis=0) - self.sizes
        self.values = np.zeros(self.sizes.sum(), dtype=np.float32)
        for start, rates in zip(self.starts, tables, strict=True):
            self.values[start + rates.cells.astype(np.int64)] = rates.values

    def __call__(self, rows: EncodedRows) -> Array:
        """Return a row of rates for each table."""
        levels = self.levels(rows)
        cells = (levels[self.first] * self.strides + levels[self.last]) % self.sizes
        return np.asarray(self.values[cells + self.starts])


class Arithmetic:
    """Works out several formulas at once."""

    def __init__(self, formulas: list[Formula]) -> None:
        self.n_formulas = len(formulas)
        groups: dict[str, list[tuple[int, int, int]]] = {}
        for place, each in enumerate(formulas):
            groups.setdefault(each.operation, []).append((place, each.left, each.right))
        self.groups = {name: np.transpose(own) for name, own in groups.items()}

    def __call__(self, rows: EncodedRows) -> Array:
        """Return a float32 row for each formula."""
        cells, made = rows.dense.T, np.empty((self.n_formulas, rows.shape[0]))
        with np.errstate(over="ignore"):
            for name, (places, left, right) in self.groups.items():
                made[places] = OPERATIONS[name](cells[left], cells[right])
        return _bounded(made, LARGEST).astype(np.float32)


@record("made_trees")
@dataclass(frozen=True, eq=False)
class MadeTrees(Member):
    """Trees whose features are the dense columns, then rates, and then formulas."""

    rates: list[Rates]
    formulas: list[Formula]
    trees: Trees

    additive = True

    def view(self, rows: EncodedRows) -> Array:
        """Return a float32 row for each feature."""
        return np.concatenate([rows.columns, *(make(rows) for make in self._makers)])

    def values(self, X: Array) -> Floats:
        """Return the sum of the trees for each column of X."""
        return self.trees.values(X)

    def score_one(self, row: OneRow) -> float:
        """Make all columns in one loop."""
        cells = row.columns, row.dense[0], row.sparse.indices, row.sparse.data
        return float(self.values(row_loops().make_columns(*cells, *self._plan))[0])

    def contributions(self, rows: EncodedRows, typical: EncodedRows) -> Floats:
        """Give half of a made column's part to each column that it is made from."""
        parts = self.trees.steps(self.view(rows))
        dense, made = np.split(parts, [rows.shape[1]], axis=1)
        for columns in self._sources.T:
            np.add.at(dense.T, columns, made.T / 2)
        return dense

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse a key, a formula or a split on a column that does not exist."""
        check_indices("made columns", self._sources, n_dense)
        for key in (key for rates in self.rates for key in rates.keys):
            if key.stop > (n_sparse if key.is_sparse else n_dense):
                raise ValueError("a key reads a column that does not exist")
        self.trees.check_width(n_dense + len(self._sources), n_sparse)

    @cached_property
    def _sources(self) -> Array:
        keyed = [(rates.keys[0].column, rates.keys[-1].column) for rates in self.rates]
        pairs = keyed + [(formula.left, formula.right) for formula in self.formulas]
        return np.array(pairs, dtype=np.intp).reshape(-1, 2)

    @cached_property
    def _makers(self) -> list[Lookup | Arithmetic]:
        lookups = [Lookup(self.rates)] if self.rates else []
        return [*lookups, *([Arithmetic(self.formulas)] if self.formulas else [])]

    @cached_property
    def _plan(self) -> tuple[Any, ...]:
        """The keys, tables, rates, formulas and limits that the compiled loop takes."""
        keys = tables = np.empty((0, 5), np.int64)
        values = np.empty(0, np.float32)
        if self.rates and isinstance(own := self._makers[0], Lookup):
            parts = own.first, own.last, own.strides, own.sizes, own.starts
            keys, tables, values = own.spans, np.column_stack(parts), own.values
        order = list(OPERATIONS)
        steps = [(order.index(f.operation), f.left, f.right) for f in self.formulas]
        formulas = np.array(steps, dtype=np.int64).reshape(-1, 3)
        return keys, tables, values, formulas, (TINY, LARGEST, LARGEST_LEVEL)


def _bounded(values: Floats, limit: float) -> Floats:
    """Clip in place. On a single row, ``clip`` takes several times as long."""
    np.minimum(values, limit, out=values)
    return np.maximum(values, -limit, out=values)
