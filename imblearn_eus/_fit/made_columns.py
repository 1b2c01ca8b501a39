"""Choosing made columns, and working out label rates that leak no label.

Candidates are screened against what a small pilot model leaves unexplained. Each fold
screens on its own training rows, or its held-out scores would find signal in noise.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import gcd
from typing import TypeAlias

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.folds import Split
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.made_columns import (
    MOST_CELLS,
    OPERATIONS,
    Formula,
    Key,
    Levels,
    Rates,
)
from imblearn_eus._model.reader import Reader, SparseEncoder

_FEWEST_ROWS = 5  # an integer in fewer leaves no trace in the model
_MANY_LEVELS = 6  # with more, trees read a category's rate in place of its 0/1 columns
_MOST_INTEGERS, _MOST_CROSSED, _MOST_CROSSES = 8, 10, 8
_LEAST_Z = 2.0
_MOST_NUMBERS, _MOST_FORMULAS, _MOST_USES = 80, 12, 4
_LEAST_GAIN = 8.0
_SEARCH_CELLS = 2e7  # of all the candidate formulas, in each fold
_CUTS = 16

Cross: TypeAlias = tuple[Key, ...]  # one key, or two


@dataclass(frozen=True)
class Material:
    """The encoded columns that others can be made from."""

    categories: tuple[Key, ...] = ()
    integers: tuple[Key, ...] = ()
    numbers: tuple[int, ...] = ()
    flags: tuple[range, ...] = ()  # the dense 0/1 columns of each category
    directions: tuple[int, ...] = ()  # of each dense column, if any is constrained

    @classmethod
    def find(cls, reader: Reader, rows: EncodedRows) -> "Material":
        """Find them, without looking at any labels."""
        if isinstance(reader.encoder, SparseEncoder):
            numbers = [] if rows.summarised else range(rows.shape[1])
            return cls._of_numbers(rows, numbers)
        encoding = reader.encoder._encoding
        roles = np.array([output.role for output in encoding.outputs])
        found = cls._of_numbers(rows, np.flatnonzero(roles == "value").tolist())
        if encoding.scale is not None:  # Its flags are not 0 and 1.
            return found
        categories, flags = [], []
        for source in np.unique(encoding.sources[roles == "level"]):
            dense = np.flatnonzero((encoding.sources == source) & (roles == "level"))
            sparse = np.flatnonzero(encoding.sparse_sources == source)
            own, first = (sparse if len(sparse) else dense).tolist(), int(dense[0])
            categories += [
                Key(own[0], own[-1] + 1, any(sparse + 1), len(own) + 1, first)
            ]
            flags += [range(first, first + len(dense))]
        return replace(found, categories=tuple(categories), flags=tuple(flags))

    def constrained(self, directions: Array) -> "Material":
        """Make nothing from a column that has a direction, which that could break."""
        return replace(
            self,
            integers=tuple(key for key in self.integers if not directions[key.column]),
            numbers=tuple(column for column in self.numbers if not directions[column]),
            directions=tuple(directions.tolist()),
        )

    @classmethod
    def _of_numbers(cls, rows: EncodedRows, columns: Sequence[int]) -> "Material":
        numbers, integers = [], []
        for column in columns:
            values, counts = np.unique(rows.dense[:, column], return_counts=True)
            if len(values) <= 2:
                continue
            numbers.append(column)
            repeats = (counts >= _FEWEST_ROWS) & (values == np.floor(values))
            if repeats.sum() > 2 and counts[repeats].sum() > counts.sum() / 3:
                # Room to spare keeps levels apart, and new values out of known ones.
                span = float(values[-1]) - float(values[0]) + 1
                size = int(min(2 * span, 64 * len(values), MOST_CELLS - 1))
                integers += [
                    Key(column, column + 1, False, _coprime(size, 210), column)
                ]
        return cls(integers=tuple(integers), numbers=tuple(numbers))


@dataclass(frozen=True, eq=False)
class Residuals:
    """The slope and the curvature of a pilot's log loss, in each of some rows."""

    slopes: Floats
    curvatures: Floats

    @classmethod
    def of(cls, rare: Array, chances: Floats | float, weights: Floats) -> "Residuals":
        """Return those of predicted probabilities."""
        return cls(weights * (rare - chances), weights * chances * (1 - chances))

    def z_score(self, cells: Array) -> float:
        """Return the score test's statistic for a random effect of each row's cell."""
        slopes, squares = self.slopes, self.slopes**2
        shrink = 1 / (1 + 0.3 * np.bincount(cells, self.curvatures)[cells])
        agreement = (np.bincount(cells, slopes)[cells] - slopes) * shrink @ slopes
        variance = (np.bincount(cells, squares)[cells] - squares) * shrink**2 @ squares
        return float(agreement / np.sqrt(2 * abs(variance) + 1e-9))


class LabelRates:
    """The labels and the levels of all the rows, from which rates are worked out."""

    def __init__(
        self, material: Material, X: EncodedRows, target: Target, splits: list[Split]
    ) -> None:
        self.material, keys = material, [*material.categories, *material.integers]
        self.levels = {key: Levels([key])(X)[0].astype(np.int32) for key in keys}
        self.rare, self.weights = target.codes == MINORITY, np.zeros(X.shape[0])
        self.weights[target.used_rows] = target.weights_within_class(target.used_rows)
        # The last row, of no split, serves the rows that are never held out.
        self.trains = np.zeros((len(splits) + 1, X.shape[0]), dtype=bool)
        self.held_out_by = np.full(X.shape[0], len(splits))
        for number, (train, test) in enumerate(splits):
            self.trains[number, train], self.held_out_by[test] = True, number

    def choose(self, rows: Array, residuals: Residuals) -> list[Cross]:
        """Return the keys, and the crosses, whose rates are worth a column."""
        rare, weights = self.rare[rows], self.weights[rows]
        plain = Residuals.of(rare, np.average(rare, weights=weights), weights)
        alone = {key: plain.z_score(own[rows]) for key, own in self.levels.items()}
        strongest = set(sorted(alone, key=alone.__getitem__)[-_MOST_CROSSED:])
        pairs = list(combinations([key for key in alone if key in strongest], 2))

        def best(crosses: Sequence[Cross], most: int) -> list[Cross]:
            z = {each: residuals.z_score(self._cells(each, rows)) for each in crosses}
            ranked = sorted(z, key=z.__getitem__, reverse=True)
            return [each for each in ranked[:most] if z[each] > _LEAST_Z]

        return [
            *(
                (key,)
                for key in self.material.categories
                if key.size > _MANY_LEVELS + 1
            ),
            *best([(key,) for key in self.material.integers], _MOST_INTEGERS),
            *best(pairs, _MOST_CROSSES),
        ]

    def table(self, cross: Cross, train: Array) -> Rates:
        """Return the rates among some rows, for rows that are not among them."""
        cells, places = np.unique(self._cells(cross, train), return_inverse=True)
        sums = [np.bincount(places, terms) for terms in self._terms(cross, train)]
        values = self._shrink(sums, train)
        known = np.flatnonzero(values)
        size = self._size(cross)
        return Rates(cross, size, cells[known].astype(np.uint32), values[known])

    def nested(self, crosses: list[Cross], train: Array, rows: Array) -> Array:
        """Return a row of rates for each cross, in ``rows``, which are in ``train``.

        A row's rate comes from the rows of ``train`` that its own fold trains on. So
        whatever the folds keep apart (subjects, copies, times) is kept apart here too.
        """
        folds, own = np.unique(self.held_out_by[rows], return_inverse=True)
        barring, barred = np.nonzero(~self.trains[np.ix_(folds, train)])
        place_of = np.empty(len(self.rare), dtype=np.intp)
        place_of[train] = np.arange(len(train))
        made = np.empty((len(crosses), len(rows)), dtype=np.float32)
        for cross, out in zip(crosses, made, strict=True):
            cells, places = np.unique(self._cells(cross, train), return_inverse=True)
            wanted, n_cells = places[place_of[rows]], len(cells)
            bins, n_bins = barring * n_cells + places[barred], len(folds) * n_cells
            sums = (
                np.bincount(places, terms)[wanted]
                - np.bincount(bins, terms[barred], n_bins)[own * n_cells + wanted]
                for terms in self._terms(cross, train)
            )
            out[:] = self._shrink(list(sums), train)
        return made

    def _size(self, cross: Cross) -> int:
        if len(cross) == 1:
            return cross[0].size
        most = min(4 * len(self.rare), MOST_CELLS // 2)
        whole = cross[0].size * cross[1].size
        return whole if whole <= most else _coprime(most, cross[1].size)

    def _cells(self, cross: Cross, rows: Array) -> Array:
        first, *second = (self.levels[key][rows].astype(np.intp) for key in cross)
        if not second:
            return np.asarray(first)
        return np.asarray((first * cross[1].size + second[0]) % self._size(cross))

    def _terms(self, cross: Cross, rows: Array) -> tuple[Floats, Floats]:
        """Return what each row adds to its cell's rare weight, and to all of it."""
        weights = self.weights[rows]
        for key in set(cross).intersection(self.material.integers):
            levels = self.levels[key]
            weights = weights * (np.bincount(levels)[levels[rows]] >= _FEWEST_ROWS)
        return weights * self.rare[rows], weights

    def _shrink(self, sums: Sequence[Array], train: Array) -> Array:
        """Return rates over the usual one, less 1, with a prior of one rare row."""
        rare, total = sums
        usual = self.weights[train] @ self.rare[train] / self.weights[train].sum()
        lift = (rare / usual - total) / (total + max(1 / usual, 5))
        # Rounding also wipes out the trace that a subtracted label leaves in a sum.
        return np.asarray(lift.round(3) + 0.0, dtype=np.float32)


def choose_formulas(
    X: Floats,
    numbers: Sequence[int],
    residuals: Residuals,
    rng: np.random.Generator,
) -> list[Formula]:
    """Return the formulas on which one split would gain most, of all pairs of numbers.

    ``numbers`` lists the most useful columns first. Rows are sampled in proportion to
    their residuals.
    """
    from imblearn_eus._fit.made_loops import split_gains

    if len(numbers := sorted(numbers[:_MOST_NUMBERS])) < 2:
        return []
    lefts, rights = np.tril_indices(len(numbers), -1)
    n_rows = np.clip(_SEARCH_CELLS / len(OPERATIONS) / len(lefts), 500, 4000)
    sizes = np.abs(residuals.slopes) + residuals.curvatures + 1e-12
    chances = np.minimum(n_rows * sizes / sizes.sum(), 1) if len(X) > n_rows else 1
    rows = np.flatnonzero(rng.random(len(X)) < chances)
    slopes, curvatures = (
        (1024 * each / chances)[rows].round().astype(np.int32)
        for each in (residuals.slopes, residuals.curvatures)
    )
    odds = np.abs(slopes) + 1e-9
    cuts = rng.choice(len(rows), _CUTS, p=odds / odds.sum())
    cells = np.ascontiguousarray(X[np.ix_(rows, np.array(numbers))].T)
    gains = np.empty((len(OPERATIONS), len(lefts)))
    with np.errstate(over="ignore"):
        for left in range(1, len(numbers)):
            pairs = slice(left * (left - 1) // 2, left * (left + 1) // 2)
            for operation, out in zip(OPERATIONS.values(), gains, strict=True):
                made = operation(cells[left], cells[:left]).astype(np.float32)
                split_gains(made, slopes, curvatures, cuts, out[pairs])

    formulas, uses, best = [], Counter[int](), gains.max(axis=0)
    for pair in np.argsort(-best, kind="stable")[: np.sum(best > _LEAST_GAIN)]:
        columns = numbers[lefts[pair]], numbers[rights[pair]]
        if all(uses[column] < _MOST_USES for column in columns):
            uses.update(columns)
            formulas += [Formula(list(OPERATIONS)[gains[:, pair].argmax()], *columns)]
    return formulas[:_MOST_FORMULAS]


def _coprime(size: int, other: int) -> int:
    """Return the first size from this one on that shares no factor with ``other``."""
    while gcd(size, other) > 1:
        size += 1
    return size
