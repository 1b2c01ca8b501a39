"""Matching cells to categories, and the features that categories give."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables.cells import Cells
from imblearn_eus._tables.features import Features
from imblearn_eus._tables.numbers import TRUTH

UNSEEN = -1

_MAX_LEVELS = 30_000
_NUMBER = re.compile(r"(?:(?<![\w.])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")
_BELOW = re.compile(r"<|≤|under|less|up to")
_ABOVE = re.compile(r">|≥|over|more")
_BEFORE_RANGE = re.compile(rf"{_BELOW.pattern}|{_ABOVE.pattern}|than|[\W_]")


class CategoryFeatures(Features):
    """A 0/1 output for each common category, of which "missing" is one.

    Categories with an order also give their rank. If there are more than
    ``max_categories``, they give their rank, their frequency, and a sparse 0/1 output
    for each that recurs. Nothing here depends on the labels, so nothing leaks them.
    """

    def __init__(
        self, source: int, cells: Cells, keep_case: bool, max_categories: int
    ) -> None:
        seen: Counter[str] = Counter()
        spelt: dict[str, str] = {}
        for text, count in zip(cells.values, cells.counts().tolist(), strict=True):
            seen[key := category_key(text, keep_case)] += count
            spelt.setdefault(key, category_key(text, keep_case=True))
        self.source, self.keep_case = source, keep_case
        self.is_many = len(seen) > max_categories
        self.is_declared = cells.declared == "ordered"
        kept = dict(seen)
        if self.is_many:
            kept = {key: n for key, n in seen.most_common(_MAX_LEVELS) if n > 1}
        levels = [key for key in seen if key in kept]
        if not self.is_declared:
            levels.sort(key=_natural_order)
        # One string loads far faster than a list of thousands.
        self.joined_levels = "".join(f"{level}\n" for level in levels)
        self.counts = np.array([seen[level] for level in levels], dtype=np.int64)
        # By Good and Turing's estimate, new rows bring new categories about as often
        # as a training row would lose its category if it were left out.
        fewest = 2 if self.is_many else 1
        lost = seen.total() - self.counts[self.counts > fewest].sum()
        self.unseen_share = float((lost + 1) / (seen.total() + 2))
        self.flagged = np.sort(np.argsort(-self.counts, kind="stable")[:max_categories])
        if len(seen) == 2 and not self.is_many:  # The rarer one says it all.
            self.flagged = np.array([self.counts.argmin()])
        numbered = sum(bool(_NUMBER.search(level)) for level in levels)
        has_order = len(levels) > 2 and (self.is_declared or numbered > len(levels) / 2)
        self.names = ["_rank"] * (has_order or self.is_many)
        self.names += ["_frequency"] * self.is_many
        self.names += [f"_{spelt[levels[i]] or 'missing'}" for i in self.flagged]
        self.n_flags, self.n_sparse = len(self.flagged), len(levels) * self.is_many

    def prepare(self, parsed: Mapping[int, Cells]) -> Cells:
        """Return the level of each value, or UNSEEN, beside its rank."""
        cells = parsed[self.source]
        found = [self._match(text) for text in cells.values]
        return cells.with_values(np.array(found, dtype=np.int32).reshape(-1, 2))

    def write(self, cells: Cells, rows: slice | Array, out: Floats) -> None:
        """Write the rank, the frequency and the 0/1 outputs."""
        levels, ranks = cells.take(rows).T
        first_flag = len(self.names) - self.n_flags
        if first_flag:
            out[:, 0] = ranks
        if self.is_many:
            out[:, 1] = self._log_counts[levels]
        out[:, first_flag:] = (self.flagged[:, None] == levels).T

    def sparse(self, cells: Cells, rows: slice | Array) -> csr_matrix:
        """Return a 0/1 output for each category that recurs."""
        levels = cells.take(rows)[:, 0]
        known = levels != UNSEEN
        ends = np.concatenate([[0], np.cumsum(known)])
        parts = np.ones(ends[-1]), levels[known], ends
        return csr_matrix(parts, shape=(len(levels), self.n_sparse))

    def find_ambiguous(self, cells: Cells) -> Array:
        """Tell which values came as numbers that several categories turn into."""
        if cells.declared != "number":
            return np.zeros(len(cells.values), dtype=bool)
        alike = (self._by_value.get(_value_of(text), ()) for text in cells.values)
        return np.array([len(levels) > 1 for levels in alike], dtype=bool)

    def _match(self, text: str) -> tuple[int, int]:
        key = category_key(text, self.keep_case)
        level = self._by_key.get(key)
        if level is None and (alike := self._by_value.get(_value_of(key))):
            level = max(alike, key=self.counts.__getitem__)
        if level is not None:
            return level, level
        if self.is_declared or not _has_place(key, self.is_many):
            return UNSEEN, len(self.counts) // 2
        return UNSEEN, bisect(self._order, _natural_order(key)[:-1])

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {key: i for i, key in enumerate(self.joined_levels.split("\n")[:-1])}

    @cached_property
    def _by_value(self) -> dict[object, list[int]]:
        levels: dict[object, list[int]] = {}
        for key, level in self._by_key.items():
            levels.setdefault(_value_of(key), []).append(level)
        return levels

    @cached_property
    def _order(self) -> list[tuple[Any, ...]]:
        return [_natural_order(key)[:-1] for key in self._by_key]

    @cached_property
    def _log_counts(self) -> Floats:
        return np.asarray(np.log(np.append(self.counts, 1)))  # UNSEEN takes the last.

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}


def category_key(text: str, keep_case: bool = False) -> str:
    """Return the name under which tidy text counts as a category."""
    # A missing cell makes pandas turn the codes 1, 2 into 1.0, 2.0.
    return (text if keep_case else text.lower()).removesuffix(".0")


def warn_of_merged_case(text: Cells) -> None:
    """Warn if values that differ in letter case are about to count as one."""
    spellings: dict[str, list[str]] = {}
    for value in dict.fromkeys(text.values):
        spellings.setdefault(value.lower(), []).append(value)
    if twins := next((same for same in spellings.values() if len(same) > 1), None):
        warn(
            f"Column {text.name!r}: {twins} are read as one. To have each value as a "
            "category of its own, give the column the category dtype (`categorical` "
            "when reading a file)."
        )


def warn_of_merged_missing(cells: Cells) -> None:
    """Warn if "NA" stands beside empty cells, and so may mean North America."""
    if cells.values.dtype != object:
        return
    written = cells.values[cells.counts() > 0]
    if "NA" in written and any(value in (None, "") for value in written):
        warn(
            f"Column {cells.name!r}: 'NA' is read as missing, like the empty cells "
            "beside it. If it is a category of its own, rename it."
        )


def _value_of(key: str) -> object:
    """Return what a file's reader could make of a category: "03" and 3.0 are alike."""
    key = key.lower()
    if key.isdecimal() and len(key) < 100:
        return int(key)
    try:
        return key if "_" in key else float(key)
    except ValueError:
        return TRUTH.get(key, key)


def _has_place(key: str, is_many: bool) -> bool:
    return bool(key) and (is_many or bool(_NUMBER.search(key)))


def _natural_order(key: str) -> tuple[str, float, int, str]:
    """Return a sort key by which "<1", "1-5", "10+" and "A2", "A10" are in order."""
    text = key.lower()
    if not (number := _NUMBER.search(text)):
        return text, math.inf, 0, key
    before = text[: number.start()]
    side = bool(_ABOVE.search(before)) - bool(_BELOW.search(before))
    value = float(number[0].replace(",", ""))
    return _BEFORE_RANGE.sub("", before), value, side, key
