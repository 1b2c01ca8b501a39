"""Columns of categories: matching cells to them, and the features that they give."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._tables.cells import (
    GAPS,
    MISSING,
    SHEET_ERRORS,
    CellError,
    Cells,
    Fault,
    tidy,
)
from imblearn_eus._tables.columns import (
    CROWD,
    VERSION,
    Candidate,
    Column,
    Hints,
    Limits,
    Output,
    Parsed,
    Row,
    count_subjects,
    make_salt,
)
from imblearn_eus._tables.drift import CLOSED, Tally
from imblearn_eus._tables.frames import EXACT
from imblearn_eus._tables.numbers import TRUTH

UNSEEN = -1
PLAIN = r"-?[0-9]{1,99}(?:\.[0-9]{1,99})?"  # a number, in Python's and RE2's syntax

_COMMON = 30  # rows, among many categories
_MAX_LEVELS = 30_000
_NO_KEY = (*GAPS, "nan")
_WRITTEN_GAPS = ("nan", "NaN", "NaT")  # what str() makes of a gap
_READ_AS_GAPS = ("NA", "N/A", "n/a", "None", "NULL", "null")  # by pandas.read_csv
_NUMBER = re.compile(r"(?:(?<![\w.])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")
_BELOW = re.compile(r"<|≤|under|less|up to|-inf")
_ABOVE = re.compile(r">|≥|over|more")
_BEFORE_RANGE = re.compile(rf"{_BELOW.pattern}|{_ABOVE.pattern}|than|[\W_]")
_SCALE = re.compile(r"\d\+? ?(k|m|min|hour|day|week|month|year)s?\b", re.IGNORECASE)
_HEXADECIMAL = re.compile(r"\d+[eE]\d+")  # an identifier, rather than a power of ten
_MIDNIGHT = re.compile(r"(?<=\d)[t ]00:00:00(\.0+)?$")


def _no_levels() -> Array:
    return np.zeros(0, dtype=np.int64)


@record("categorical_column")
@dataclass(frozen=True, eq=False, kw_only=True)
class CategoryColumn(Column):
    """A 0/1 output for each common category, of which "missing" is one.

    Categories with an order also give their rank. If there are more than
    ``max_categories``, they give their rank, their frequency, and a sparse 0/1 output
    for each that recurs. Nothing here depends on the labels, so nothing leaks them.
    """

    kind = "categorical"
    has_scale = False

    keep_case: bool
    levels: tuple[str | None, ...] = ()  # by rank; "" is missing, and None is hidden
    hashes: Array = field(default_factory=_no_levels)  # of hidden levels' keys
    hashed_levels: Array = field(default_factory=_no_levels)
    counts: Array = field(default_factory=_no_levels)
    flagged: Array = field(default_factory=_no_levels)  # levels with a 0/1 output
    flag_names: tuple[str, ...] = ()
    flags_others: bool = False  # whether all other cells share one more output
    is_ranked: bool = False
    is_ordered: bool = False  # by declaration, so that a new level has no place
    is_many: bool = False
    unseen_share: float = 1.0  # to be expected of new rows

    @classmethod
    def detects(cls, candidate: Candidate) -> bool:
        """Take every column that no other kind took."""
        return True

    @classmethod
    def infer(cls, candidate: Candidate, hints: Hints) -> tuple[Column, Cells]:
        """Find which marks are missing, and whether letter case matters."""
        cells, own = candidate.cells, candidate.spelling.own_marks
        keep_case = candidate.is_chosen or cells.is_category
        text = cells.as_text(own)
        apart = _find_marks_in_use(text, cells.is_category)
        missing = (
            *(mark for mark in MISSING if mark not in apart),
            *SHEET_ERRORS,
            *own,
        )
        column = cls(
            name=cells.name, missing=missing, version=VERSION, keep_case=keep_case
        )
        kept = ["" if value.lower() in missing else value for value in text.values]
        text = text.with_values(np.array(kept, dtype=object))
        return column, text if keep_case else _note_merged_case(text)

    @property
    def n_sparse(self) -> int:
        """One for each level, if they are many."""
        return len(self.levels) * self.is_many

    def key(self, text: str) -> str:
        """Return the name under which tidy text counts as a category."""
        # A missing cell makes pandas turn the codes 1, 2 into 1.0, 2.0.
        return (text if self.keep_case else text.lower()).removesuffix(".0")

    def parse(self, cells: Cells) -> Cells:
        """Return tidy text, or raise if it came as numbers that have merged levels."""
        text = cells.as_text(self.missing)
        if cells.values.dtype.kind not in "iuf" or not self.levels:
            return text
        is_rounded = (
            cells.values.dtype.kind == "f" and (abs(cells.values) > EXACT).any()
        )
        if not (is_rounded or self._merged):
            return text
        bad = [
            _value_of(value) in self._merged
            or (
                EXACT < abs(float(value or 0)) < math.inf
                and is_rounded
                and self._find_key(self.key(value)) is None
            )
            for value in text.values
        ]
        if not any(bad):
            return text
        cause = "Numbers could each be more than one category"
        fault = text.fault(bad, cause, "Read the column as text.", self.version >= 3)
        if fault.fatal:
            raise CellError([fault])
        return replace(text, faults=(fault,))

    def to_pandas(self, cells: Cells) -> Any:
        """Return the rows with the category dtype."""
        import pandas as pd

        text = self.parse(cells)
        keys = [self.key(value) or None for value in text.values]
        levels = self._list_declared(cells) or sorted(set(filter(None, keys)))
        levels = [level for level in levels if level]
        return pd.Categorical(keys, levels, cells.order is not None)[text.codes]

    def learn(self, place: int, table: Parsed, limits: Limits) -> Column:
        """Learn the levels, their order and their counts."""
        cells, seen = table[place], Counter[str]()
        spelt: dict[str, str] = {}
        for text, count in zip(cells.values, cells.counts().tolist(), strict=True):
            seen[key := self.key(text)] += count
            spelt.setdefault(key, text.removesuffix(".0"))
        is_many, levels = len(seen) > limits.max_categories, list(seen)
        if declared := self._list_declared(cells):
            levels = list(dict.fromkeys([*declared, *seen]))
        else:
            if is_many:
                levels = [key for key, n in seen.most_common(_MAX_LEVELS) if n > 1]
            levels.sort(key=self._natural_order)
        counts = np.array([seen[level] for level in levels], dtype=np.int64)
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        flagged = np.sort(commonest[: limits.max_categories])
        if len(seen) == 2 and not is_many:  # The rarer one says it all.
            flagged = flagged[[counts[flagged].argmin()]]
        numbered = sum(bool(_NUMBER.search(level)) for level in levels)
        is_counted = numbered > len(levels) / 2 or sum(map(str.isdecimal, levels)) > 2
        # Their numbers do not order "6 months" and "2 years".
        is_counted &= len(set(_SCALE.findall(" ".join(levels)))) < 2
        has_order = len(levels) > 2 and (bool(declared) or is_counted)
        # By Good and Turing's estimate, new rows bring new categories about as often
        # as a training row would lose its category if it were left out.
        lost = seen.total() - counts[counts > 1 + is_many].sum()
        return replace(
            self,
            version=VERSION,
            levels=tuple(levels),
            hashes=_no_levels(),
            hashed_levels=_no_levels(),
            counts=counts,
            flagged=flagged,
            flag_names=tuple(spelt[levels[i]] or "missing" for i in flagged),
            flags_others=False,
            is_ranked=has_order or is_many,
            is_ordered=bool(declared),
            is_many=is_many,
            unseen_share=float((lost + 1) / (seen.total() + 2)),
        )

    def list_outputs(self, place: int) -> list[Output]:
        """Return the rank, the frequency and the 0/1 outputs."""
        names = [*self.flag_names, *["other"] * self.flags_others]
        return [
            *[Output(place, "rank", "_rank")] * self.is_ranked,
            *[Output(place, "frequency", "_frequency")] * self.is_many,
            *(Output(place, "level", f"_{name}", True) for name in names),
        ]

    def match(self, text: str) -> tuple[int, int]:
        """Return the level of tidy text, or UNSEEN, and its rank."""
        key = self.key(text)
        level = self._find_key(key)
        if level is None and (alike := self._by_value.get(_value_of(key))):
            level = max(alike, key=self.counts.__getitem__)
        if level is None and self._by_hash and (plain := _canonical(key)) != key:
            level = self._by_hash.get(self.hash(plain))
        return (UNSEEN, self.rank_of_new(key)) if level is None else (level, level)

    def rank_of_new(self, key: str) -> int:
        """Return the rank of a key that is no level: that of its neighbours."""
        middle = len(self.levels) // 2
        if self.is_ordered or not (key and (self.is_many or _NUMBER.search(key))):
            return middle
        # These are the orders that an ONNX graph can also work out.
        if self.version < 3 or re.fullmatch(re.escape(self.stem) + PLAIN, key):
            order, ranks = self._order
            return ranks[bisect(order, self._natural_order(key)[:-1])]
        texts, ranks = self.text_ranks
        return ranks[bisect(texts, key)] if texts else middle

    @cached_property
    def stem(self) -> str:
        """What most levels that end in a number have before it, as "A" in "A10"."""
        found = (re.fullmatch(rf"(\D*?){PLAIN}", level or "") for level in self.levels)
        stems = Counter(match[1] for match in found if match)
        return max(stems, key=stems.__getitem__, default="")

    @cached_property
    def text_ranks(self) -> tuple[list[str], list[int]]:
        """Many levels sorted as text, and the rank of new text before or after each."""
        levels = self._by_key.items() if self.is_many else ()
        # Against ASCII alone, "É" sorts as "é" does, which ONNX cannot make of it.
        pairs = sorted((text, i) for text, i in levels if text and text.isascii())
        ranks = [level + 1 for _, level in pairs]
        return [text for text, _ in pairs], [rank - 1 for rank in ranks[:1]] + ranks

    def hide_rare(self, place: int, table: Parsed, subjects: Array | None) -> Column:
        """Replace each rare level by a hash of its key."""
        cells, sizes = table[place], self.counts
        if subjects is not None:
            found = [self._by_key.get(self.key(text), UNSEEN) for text in cells.values]
            rows = cells.with_values(np.array(found)).take()
            sizes = count_subjects(rows, len(self.levels), subjects)
        rare = {
            k: level for k, level in self._by_key.items() if k and sizes[level] < CROWD
        }
        spellings = dict(self._list_spellings(cells, rare))
        if not (rare or spellings):
            return self
        # A file may turn "007" into 7, so a level also answers to its plainest form.
        plain = {_canonical(key): level for key, level in rare.items()} | spellings
        named = {k: i for k, i in plain.items() if k not in self._by_key} | rare
        column = replace(self, salt=make_salt(self.counts))
        while len(hashed := {column.hash(k): i for k, i in named.items()}) < len(named):
            column = replace(column, salt=(column.salt + 1) % 2**32)
        levels = tuple(None if key in rare else key for key in self.levels)
        names = zip(self.flag_names, self.flagged, strict=True)
        return replace(
            column,
            levels=levels,
            hashes=np.array(sorted(hashed), dtype=np.uint32),
            hashed_levels=np.array([hashed[each] for each in sorted(hashed)], np.int32),
            flag_names=tuple(f"rare_{i}" if levels[i] is None else n for n, i in names),
        )

    def encode_cell(self, cell: object, row: Row) -> Sequence[float] | None:
        """Return the rank, the frequency and the 0/1 outputs."""
        if type(cell) is str or cell is None:
            text = tidy(cell or "")
        elif type(cell) is int and abs(cell) < EXACT and not self._merged:
            text = str(cell)
        else:
            return None
        if text.lower() in self.missing:
            text = ""
            row.n_missing += 1
        level, rank = self.match(text)
        if level == UNSEEN and text and self.unseen_share < CLOSED:
            return None
        out = [float(rank)] * self.is_ranked
        if self.is_many:
            out.append(self._log_counts[level])
            if level != UNSEEN:
                row.sparse[row.first_sparse + level] = 1
        flags = self._flags
        return out + flags.get(level, flags[UNSEEN])

    def prepare(self, place: int, table: Parsed) -> Cells:
        """Return the level of each value, its rank, and whether it is missing."""
        cells = table[place]
        found = [(*self.match(text), not text) for text in cells.values]
        return Cells(None, np.array(found, dtype=np.int32).reshape(-1, 3), cells.codes)

    def write(self, prepared: Cells, rows: slice | Array, out: Floats) -> None:
        """Write the rank, the frequency and the 0/1 outputs."""
        levels, ranks, _ = prepared.take(rows).T
        if self.is_ranked:
            out[:, 0] = ranks
        if self.is_many:
            out[:, int(self.is_ranked)] = self._log_counts[levels]
        flags, first = self.flagged[:, None] == levels, self.is_ranked + self.is_many
        out[:, first : first + len(flags)] = flags.T
        if self.flags_others:
            out[:, -1] = ~flags.any(axis=0)

    def sparse(self, prepared: Cells, rows: slice | Array) -> csr_matrix:
        """Return a 0/1 output for each category that recurs."""
        levels = prepared.take(rows)[:, 0]
        known = levels != UNSEEN
        ends = np.concatenate([[0], np.cumsum(known)])
        parts = np.ones(ends[-1]), levels[known], ends
        return csr_matrix(parts, shape=(len(levels), self.n_sparse))

    def tally(self, cells: Cells, prepared: Cells, n_rows: int) -> Iterator[Tally]:
        """Count the missing cells and the new categories."""
        yield from super().tally(cells, prepared, n_rows)
        # Where categories are many, as customers are, new ones keep coming.
        margin = 0.2 if self.is_many else 0.02
        tally = Tally(self.name, "unseen", self.unseen_share, margin, n_rows, 0)
        unseen = (prepared.values[:, 0] == UNSEEN) & (cells.values != "")
        if unseen.any():
            tally.add_values(cells.values[unseen], cells.counts()[unseen])
        yield tally

    def measure(self, prepared: Any, rows: slice | Array, is_training: bool) -> Array:
        """Return a common category's level, -1 for a rare one, -2 for a new one."""
        levels, _, is_missing = prepared.take(rows).T
        return np.where(is_missing, np.nan, self._measures[int(is_training)][levels])

    def name_measure(self, number: float) -> str:
        """Name a category, unless it is hidden."""
        name = self.levels[int(number)] if number >= 0 else None
        spelt = dict(zip(self.flagged.tolist(), self.flag_names, strict=True))
        if name is None:
            return "a new category" if number == -2 else "a rare category"
        return repr(spelt.get(int(number), name))

    def check(self) -> None:
        """Refuse counts or flags that do not fit the levels."""
        super().check()
        check_shape("counts", self.counts, len(self.levels))
        check_shape("flagged", self.flagged, len(self.flag_names))
        check_shape("hashes", self.hashes, len(self.hashed_levels))
        check_indices("hashed_levels", self.hashed_levels, len(self.levels))
        check_indices("flagged", self.flagged, len(self.levels))

    def _list_spellings(
        self, cells: Cells, rare: Container[str]
    ) -> Iterator[tuple[str, int]]:
        """Yield each spelling in which an ONNX graph could not tell a level.

        A graph strips spaces, and lowers only the letters of ASCII.
        """
        untidy = cells.values if cells.untidy is None else cells.untidy
        for cell, text in zip(untidy, cells.values, strict=True):
            key, given = self.key(text), str(cell).strip(" ")
            spelt = given if self.keep_case else given.encode().lower().decode()
            is_known = spelt.removesuffix(".0") == key or given in self.flag_names
            if key in rare:
                is_known = spelt == key
            if not (is_known or given.lower() in self.missing) and key in self._by_key:
                yield spelt, self._by_key[key]

    def _list_declared(self, cells: Cells) -> list[str]:
        if cells.order is None:
            return []
        text = Cells(None, cells.order, np.arange(0)).as_text(self.missing)
        return list(dict.fromkeys(map(self.key, text.values)))

    def _natural_order(self, key: str) -> tuple[str, float, int, str]:
        """Return a key that sorts "none", "<1", "1-5", "10+", and "A2", "A10"."""
        text = key.lower()
        if not (number := _NUMBER.search(text)):
            if self.version < 3 or self.is_many or _ABOVE.search(text):
                return text, math.inf, 0, key
            return "", -math.inf, 0, key
        before = text[: number.start()]
        side = bool(_ABOVE.search(before)) - bool(_BELOW.search(before))
        value = float(number[0].replace(",", ""))
        return _BEFORE_RANGE.sub("", before), value, side, key

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {key: level for level, key in enumerate(self.levels) if key is not None}

    @cached_property
    def _by_hash(self) -> dict[int, int]:
        return dict(zip(self.hashes.tolist(), self.hashed_levels.tolist(), strict=True))

    @cached_property
    def _flags(self) -> dict[int, list[float]]:
        """The 0/1 outputs of each flagged level, and of the others."""
        flagged = self.flagged.tolist()
        return {
            level: [float(level == each) for each in flagged]
            + [float(level == UNSEEN)] * self.flags_others
            for level in (*flagged, UNSEEN)
        }

    @cached_property
    def _measures(self) -> Array:
        """What ``measure`` gives for each level: in new rows, and in training rows.

        A training row counts as new if its level would be lost without it.
        """
        counts = np.append(self.counts, 0)  # UNSEEN takes the last.
        is_common = counts >= max(_COMMON * self.is_many, 2)
        known = np.where(is_common, np.arange(len(counts)), -1)
        return np.where(counts > self.is_many + np.arange(2)[:, None], known, -2)

    def _find_key(self, key: str) -> int | None:
        level = self._by_key.get(key)
        if level is None and self._by_hash:
            return self._by_hash.get(self.hash(key))
        return level

    @cached_property
    def _by_value(self) -> dict[object, list[int]]:
        levels: dict[object, list[int]] = {}
        for key, level in self._by_key.items() if self.version > 1 else ():
            levels.setdefault(_value_of(key), []).append(level)
        return levels

    @cached_property
    def _merged(self) -> set[object]:
        """The numbers that do not tell which level they came from."""
        return {value for value, same in self._by_value.items() if len(same) > 1}

    @cached_property
    def _order(self) -> tuple[list[tuple[Any, ...]], list[int]]:
        """The sort keys of the readable levels, and the rank just before each."""
        order = [self._natural_order(key)[:-1] for key in self._by_key]
        return order, [*self._by_key.values(), len(self.levels)]

    @cached_property
    def _log_counts(self) -> Floats:
        counts = np.append(self.counts, 1)  # UNSEEN takes the last.
        return np.asarray(np.log(counts.clip(1)))


def keys(cells: Cells) -> Cells:
    """Return text that is equal for equal values, such as 7, 7.0 and "007"."""
    text = cells.as_text(_NO_KEY)
    return text.with_values(np.array(list(map(_canonical, text.values)), dtype=object))


def key_of(cell: object) -> str:
    """Return what ``keys`` gives for one cell."""
    text = "" if cell is None else tidy(str(int(cell) if type(cell) is bool else cell))
    return "" if text.lower() in _NO_KEY else _canonical(text)


def _canonical(text: str) -> str:
    value = _value_of(text)
    if isinstance(value, str) or _HEXADECIMAL.fullmatch(text):
        return text
    return str(value).removesuffix(".0")


def _find_marks_in_use(text: Cells, is_declared: bool) -> set[str]:
    """Return the usual marks of a missing cell that are categories in this column.

    A mark beside real gaps means something else. Without them, the commonest mark
    that pandas would read as a gap stands for one, so that the rows survive a file.
    """
    marked = [p for p, value in enumerate(text.values) if value.lower() in MISSING]
    counts, seen = text.counts() if marked else None, Counter[str]()
    for place in marked:
        seen[text.values[place]] += counts[place]  # type: ignore[index]
    gaps = {mark for mark in seen if mark.lower() in GAPS or mark in _WRITTEN_GAPS}
    if "" in seen and is_declared:
        gaps = {""}
    elif not gaps:
        gaps = set(
            [mark for mark, _ in seen.most_common() if mark in _READ_AS_GAPS][:1]
        )
    return {mark.lower() for mark in seen.keys() - gaps} - {g.lower() for g in gaps}


def _note_merged_case(text: Cells) -> Cells:
    """Add a fault if values that differ in letter case are about to count as one."""
    spellings: dict[str, dict[str, None]] = {}
    for value in text.values:
        spellings.setdefault(value.lower(), {})[value] = None
    twins = [list(same) for same in spellings.values() if len(same) > 1]
    if not twins:
        return text
    cause = "Categories that differ only in letter case are read as one"
    advice = (
        "To keep them apart, give the column the category dtype, or pass "
        f"`categorical=[{text.name!r}]` when reading a file."
    )
    examples = tuple(map(str, twins[:3]))
    fault = Fault(cause, advice, text.name, len(twins), examples, fatal=False)
    return replace(text, faults=(fault,))


def _value_of(key: str) -> object:
    """Return what a file's reader could make of a category: "03" and 3.0 are alike."""
    key = key.lower().removesuffix(".0")
    if key.removeprefix("-").isdecimal() and len(key) < 100:
        return int(key)
    try:
        number = math.nan if "_" in key else float(key)
    except ValueError:
        return TRUTH.get(key, _MIDNIGHT.sub("", key))
    return number if math.isfinite(number) else key
