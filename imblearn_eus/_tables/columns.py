"""What every kind of column does, and what numbers and dates have in common.

A column is a record. It says how its cells are read, and after ``learn`` also how they
are encoded. Only ``detects`` and ``infer`` guess, so a saved model is safe from any
later change to them.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.utils import murmurhash3_32

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import record
from imblearn_eus._tables.cells import MISSING, SHEET_ERRORS, CellError, Cells, tidy
from imblearn_eus._tables.drift import NEW_GAPS, Tally

VERSION = 3  # of the rules by which cells are parsed
BY_REQUEST = "left out by request"
IDENTIFIER = "an identifier"
NUMBERING = "a row number"  # to judge by its values, since its name does not tell
CROWD = 5  # rows or subjects; what fewer share is not kept readable
LONGEST = 80  # characters, in a number or a date

_VALUES_SAMPLED = 1000
_ROWS_SAMPLED = 200_000
_MAX_WORDS = 32
_MOST_MISSPELT = 0.1  # of the cells; more of them are no slips

Parsed: TypeAlias = dict[int, Cells]  # the columns in use, by their place
Hints: TypeAlias = Mapping[str, str]  # conventions on which a table's columns agree


@dataclass(frozen=True)
class Spelling:
    """How the user says that text writes its cells. None means to infer it."""

    decimal: str | None = None
    thousands: str | None = None
    date_format: str | None = None
    missing: Sequence[str] = ()

    @property
    def own_marks(self) -> tuple[str, ...]:
        """The user's marks. A missing cell makes pandas turn -999 into -999.0."""
        return (*self.missing, *(f"{mark}.0" for mark in self.missing))

    def checked(self) -> "Spelling":
        """Return the spelling as tidy cells have it, or raise if it is not valid."""
        for name, mark in ("decimal", self.decimal), ("thousands", self.thousands):
            if mark and (not isinstance(mark, str) or len(mark) > 1 or mark.isalnum()):
                raise ValueError(f"`{name}` must be a single mark, not {mark!r}.")
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"`decimal` and `thousands` are both {self.decimal!r}.")
        form = None if self.date_format == "ISO8601" else self.date_format
        if form is not None and "%" not in str(form):
            raise ValueError(f"`date_format` must be like %d/%m/%Y, not {form!r}.")
        mark = self.thousands and (tidy(self.thousands).replace("\u2019", "'") or " ")
        marks = [self.missing] if isinstance(self.missing, str) else self.missing
        missing = tuple(tidy(str(mark)).lower() for mark in marks)
        return Spelling(self.decimal or None, mark, form, missing)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column whose reading is to be inferred."""

    cells: Cells
    spelling: Spelling
    is_chosen: bool = False  # whether the user named its kind

    @property
    def basics(self) -> dict[str, Any]:
        """The fields that every kind of column has."""
        return {"name": self.cells.name, "missing": self.missing, "version": VERSION}

    @property
    def missing(self) -> tuple[str, ...]:
        """The usual marks of a missing cell, and the user's."""
        return MISSING + tuple(self.spelling.missing)

    @cached_property
    def sample(self) -> tuple[list[str], Array]:
        """Some distinct values as tidy text, none missing, and their counts of rows."""
        cells = self.cells
        step = max(1, -(-len(cells.values) // _VALUES_SAMPLED))
        some = cells.values[::step]
        text = Cells(None, some, np.arange(len(some))).as_text(self.missing).values
        counts = dict.fromkeys(["", *text], 0)
        for value, count in zip(text, cells.counts()[::step].tolist(), strict=True):
            counts[value] += count
        return list(counts)[1:], np.array(list(counts.values())[1:], dtype=np.int64)


class Output(NamedTuple):
    """One dense feature. Its name is that of its column, and then ``suffix``."""

    source: int
    role: str
    suffix: str
    is_flag: bool = False  # whether it holds only 0 and 1


class Row:
    """One record, while its cells are being encoded."""

    __slots__ = "first_sparse", "n_missing", "place", "sparse", "times"

    def __init__(self) -> None:
        self.place = self.first_sparse = 0  # of the column at hand
        self.n_missing = 0
        self.sparse: dict[int, float] = {}
        self.times: dict[int, int | None] = {}  # microseconds since 1970, by place


class Limits(NamedTuple):
    """How many outputs a column may have."""

    max_categories: int
    n_components: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Column:
    """How one column is read and encoded. Each kind is a subclass."""

    kind: ClassVar[str]
    has_scale: ClassVar[bool] = True  # whether what ``measure`` gives has an order

    name: Hashable
    missing: tuple[str, ...]  # the marks of a missing cell, in lower case
    version: int
    missing_share: float = 1.0  # to be expected of new rows
    salt: int = 0  # of the hashes that stand for rare text

    @classmethod
    def detects(cls, candidate: Candidate) -> bool:
        """Tell whether a column is of this kind, given that no earlier kind took it."""
        return False

    @classmethod
    def find_hints(cls, candidate: Candidate) -> Hints:
        """Return the conventions that a column proves, for the others to go by."""
        return {}

    @classmethod
    def infer(cls, candidate: Candidate, hints: Hints) -> tuple["Column", Cells]:
        """Return how to read a column, and its cells as parsed, or raise CellError."""
        column = cls(**candidate.basics)
        return column, column.parse(candidate.cells)

    @property
    def detail(self) -> str:
        """More about how the column is read, for people."""
        return ""

    @property
    def n_sparse(self) -> int:
        """The number of sparse outputs."""
        return 0

    def parse(self, cells: Cells) -> Cells:
        """Return the cells as numbers, times or tidy text, or raise CellError."""
        return cells.as_text(self.missing)

    def to_pandas(self, cells: Cells) -> Any:
        """Return the cell of each row, in a type that needs no options to be read."""
        return self.parse(cells).take()

    def learn(self, place: int, table: Parsed, limits: Limits) -> "Column":
        """Return the column with all that it needs to encode cells."""
        return self

    def list_outputs(self, place: int) -> list[Output]:
        """Return the dense outputs."""
        return []

    def without(self, roles: Collection[str], places: Collection[int]) -> "Column":
        """Return the column without some outputs, or any made from those columns."""
        return self

    def hide_rare(self, place: int, table: Parsed, subjects: Array | None) -> "Column":
        """Return the column without any value that few rows or subjects share."""
        return self

    def hash_words(self) -> "Column":
        """Return a column that has not learnt, without the cells that it quotes."""
        return self

    def hash(self, text: str) -> int:
        """Return the salted MurmurHash3 of some text."""
        return int(murmurhash3_32(text, self.salt, positive=True))

    def encode_cell(self, cell: object, row: "Row") -> Sequence[float] | None:
        """Return the dense outputs of one cell, quickly, and add the rest to ``row``.

        None leaves the cell to ``parse``, which alone raises errors and warns.
        """
        return None

    def prepare(self, place: int, table: Parsed) -> Any:
        """Do the work that is needed once for a table, whichever rows are asked for."""
        return table[place]

    def write(self, prepared: Any, rows: slice | Array, out: Floats) -> None:
        """Write the dense outputs of some rows into ``out``."""
        raise NotImplementedError

    def sparse(self, prepared: Any, rows: slice | Array) -> csr_matrix:
        """Return the sparse outputs of some rows."""
        raise NotImplementedError

    def tally(self, cells: Cells, prepared: Any, n_rows: int) -> Iterator[Tally]:
        """Count the ways in which new rows may differ from those that were learnt."""
        count = cells.count(cells.find_missing())
        yield Tally(self.name, "missing", self.missing_share, NEW_GAPS, n_rows, count)

    def measure(self, prepared: Any, rows: slice | Array, is_training: bool) -> Array:
        """Return a number for each row, or NaN, whose distribution should not drift."""
        return np.asarray(prepared.take(rows), dtype=float)

    def name_measure(self, number: float) -> str:
        """Say what such a number stands for."""
        return f"{round(number, 20) + 0.0:,.5g}"

    def check(self) -> None:
        """Refuse a column that was saved with rules that this release lacks."""
        if not 1 <= self.version <= VERSION:
            raise ValueError(f"column {self.name!r} has the version {self.version}")
        if not 0 <= self.salt < 2**32:
            raise ValueError(f"the salt of column {self.name!r} must have 32 bits")


@record("dropped_column")
@dataclass(frozen=True, eq=False, kw_only=True)
class DroppedColumn(Column):
    """A column that is not read."""

    kind = "dropped"

    reason: str

    @classmethod
    def of(cls, name: Hashable, reason: str) -> "DroppedColumn":
        """Return the column of this name."""
        return cls(name=name, missing=(), version=VERSION, reason=reason)

    @property
    def detail(self) -> str:
        """Why the column is dropped."""
        return self.reason


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasuredColumn(Column):
    """Numbers or dates, among which other cells may stand.

    Each word that recurs in ``fit`` gets a flag, and a stray cell counts as missing. A
    column that had neither refuses them later.
    """

    noun: ClassVar[str]

    words: tuple[str | int, ...] = ()  # A hidden word is its hash.
    strays: tuple[int, ...] = ()  # the hash of each stray cell that fit saw
    flags_missing: bool = False

    def read(self, cells: Cells) -> tuple[Array, dict[int, str]]:
        """Return the values, and by place the text of those not written as usual."""
        raise NotImplementedError

    def is_misspelt(self, text: str) -> bool:
        """Tell whether an odd cell is a value, in a form that the column lacks."""
        raise NotImplementedError

    def describe_form(self) -> str:
        """Say how the column's values are written."""
        raise NotImplementedError

    def allow_odd_cells(
        self, cells: Cells, values: Array, odd: dict[int, str]
    ) -> tuple["MeasuredColumn", Cells]:
        """Return the column with the words and strays that ``read`` found in it."""
        if not odd:
            return self, cells.with_values(values)
        counts, seen = cells.counts(), Counter[str]()
        for place, text in odd.items():
            seen[text] += int(counts[place])
        misspelt = {text for text in seen if self.is_misspelt(text)}
        n_misspelt = sum(seen[text] for text in misspelt)
        n_read = cells.count(~np.isnan(values))
        if not n_read or n_misspelt > max(1, _MOST_MISSPELT * (n_read + n_misspelt)):
            bad = [p for p, text in odd.items() if text in misspelt or not n_read]
            cause = f"Cells are not {self.noun} in the same form as the others"
            advice = (
                f"Write all of {self.name!r} as {self.describe_form()}, or read it "
                f"with `categorical=[{self.name!r}]`."
            )
            raise CellError([cells.fault(bad, cause, advice)])
        no_words = misspelt.union(SHEET_ERRORS)
        recurring = (w for w, n in seen.most_common() if n > 1 and w not in no_words)
        words = tuple(sorted(list(recurring)[:_MAX_WORDS]))
        strays = {p: text for p, text in odd.items() if text not in words}
        column = replace(self, words=words, salt=make_salt(values))
        hashes = tuple(sorted(set(map(column.hash, strays.values()))))
        column = replace(column, strays=hashes)
        return column, column._finish(cells, values, odd, strays)

    def parse(self, cells: Cells) -> Cells:
        """Return the values, with NaN or NaT for a word or a missing cell."""
        values, odd = self.read(cells)
        if not odd:
            return cells.with_values(values)
        known = frozenset(self.strays)
        new = {
            place: text
            for place, text in odd.items()
            if self._find_word(text) < 0 and self.hash(text) not in known
        }
        misspelt = [place for place, text in new.items() if self.is_misspelt(text)]
        faults = []
        if misspelt:
            cause = f"Cells are not {self.noun} in the same form as in fit"
            advice = f"Write {self.name!r} as {self.describe_form()}."
            faults.append(cells.fault(misspelt, cause, advice))
        if not (self.words or known) and (words := list(new.keys() - misspelt)):
            cause = f"Cells are not {self.noun}, as all were in fit"
            faults.append(cells.fault(words, cause, "Correct them, or empty them."))
        if faults:
            raise CellError(faults)
        return self._finish(cells, values, odd, new)

    def seconds(self, cells: Cells) -> Floats:
        """Return each row's number, or its time in seconds since 1970."""
        values = self.parse(cells).take()
        if values.dtype.kind == "M":
            values = (values - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        return values.astype(float)

    def to_pandas(self, cells: Cells) -> Any:
        """Return each row's value, or its text if that is odd."""
        values, odd = self.read(cells)
        if odd:
            values = np.where(np.isnan(values), None, values.astype(object))  # type: ignore[call-overload]
            values[list(odd)] = cells.values[list(odd)]
        return cells.with_values(values).take()

    def list_flags(self, place: int) -> list[Output]:
        """Return the outputs for missing cells and for words."""
        missing = [Output(place, "missing", "_missing", True)] * self.flags_missing
        names = (
            w if isinstance(w, str) else f"rare_{i}" for i, w in enumerate(self.words)
        )
        return missing + [Output(place, "word", f"_{name}", True) for name in names]

    def write_flags(
        self, cells: Cells, rows: slice | Array, absent: Array, out: Floats
    ) -> None:
        """Write those outputs, for rows of which the ``absent`` have no value."""
        if cells.words is None:
            out[:, self.flags_missing :] = 0
        else:
            words = cells.with_values(cells.words).take(rows)
            out[:, self.flags_missing :] = words[:, None] == np.arange(len(self.words))
            absent = absent & (words < 0)
        if self.flags_missing:
            out[:, 0] = absent

    def hash_words(self) -> "MeasuredColumn":
        """Replace every word by its hash."""
        words = (self.hash(w) if isinstance(w, str) else w for w in self.words)
        return replace(self, words=tuple(words))

    def _hide_words(
        self, cells: Cells, subjects: Array | None
    ) -> tuple[str | int, ...]:
        if cells.words is None:
            return self.words
        found = cells.with_values(cells.words).take()
        sizes = count_subjects(found, len(self.words), subjects)
        return tuple(
            self.hash(word) if size < CROWD and isinstance(word, str) else word
            for word, size in zip(self.words, sizes, strict=True)
        )

    def _find_word(self, text: str) -> int:
        word = text if text in self.words else self.hash(text)
        return self.words.index(word) if word in self.words else -1

    def _finish(
        self, cells: Cells, values: Array, odd: dict[int, str], strays: dict[int, str]
    ) -> Cells:
        """Return the parsed cells, with their words and the fault of lost strays."""
        words = None
        if self.words:
            words = np.full(len(values), -1, dtype=np.int8)
            words[list(odd)] = [self._find_word(text) for text in odd.values()]
        if not (lost := [place for place in strays if np.isnan(values[place])]):
            return cells.with_values(values, words=words)
        cause = f"Cells that are not {self.noun} count as missing"
        advice = (
            "Correct them, or fit with a mark of no value named in `missing`, as in "
            f"`missing=[{strays[lost[0]][:LONGEST]!r}]`."
        )
        fault = cells.fault(lost, cause, advice, fatal=False)
        return cells.with_values(values, words=words, faults=(fault,))


def sample_present(column: Array) -> Array:
    """Return a bounded sample of the numbers or times, with the extreme ones."""
    missing = np.isnan(column)
    present = column[~missing] if missing.any() else column
    return present[_draw(present)]


def _draw(present: Array) -> Array | slice:
    if len(present) <= _ROWS_SAMPLED:
        return slice(None)
    # Even steps could fall in time with a cycle.
    drawn = np.random.default_rng(0).integers(len(present), size=_ROWS_SAMPLED)
    return np.append(drawn, [present.argmin(), present.argmax()])


def find_median(column: Array) -> float:
    """Return the median of the numbers that are not missing, or 0 if all are."""
    present = sample_present(column)
    halves = present.astype(float) / 2  # The sum of the middle two could overflow.
    return 2 * float(np.median(halves)) if len(present) else 0.0


def blur(wanted: Floats, values: Floats, subjects: Array | None) -> Floats:
    """Keep each wanted number that a crowd has, and else give the nearest crowd's mean.

    A crowd is of subjects, if the values have any. Without a crowd, all are 0.
    """
    if subjects is None:
        ordered = np.sort(values)
    else:
        order = np.lexsort((subjects, values))
        ordered, owners = values[order], subjects[order]
        repeats = (ordered[1:] == ordered[:-1]) & (owners[1:] == owners[:-1])
        ordered = np.delete(ordered, np.flatnonzero(repeats))
    if len(ordered) < CROWD:
        return np.zeros(len(wanted))
    first, last = ordered.searchsorted(wanted), ordered.searchsorted(wanted, "right")
    starts = ((first + last - CROWD + 1) // 2).clip(0, len(ordered) - CROWD)
    means = (ordered[starts[:, np.newaxis] + np.arange(CROWD)] / CROWD).sum(axis=1)
    return np.where(last - first >= CROWD, wanted, means)


def blur_quantiles(column: Array, subjects: Array | None, *shares: float) -> Floats:
    """Return quantiles of the numbers that are there, none of which is anyone's own."""
    rows = np.flatnonzero(~np.isnan(column))
    if not len(rows):
        return np.zeros(len(shares))
    rows = rows[_draw(column[rows])]
    values = column[rows].astype(float)
    owners = None if subjects is None else subjects[rows]
    return blur(np.quantile(values, shares, method="higher"), values, owners)


def count_subjects(groups: Array, n_groups: int, subjects: Array | None) -> Array:
    """Return how many subjects, or else rows, each group has. -1 is no group."""
    groups = groups.astype(np.int64) + 1
    if subjects is not None:
        groups = np.unique(subjects * (n_groups + 1) + groups) % (n_groups + 1)
    return np.bincount(groups, minlength=n_groups + 1)[1:]


def make_salt(values: Array) -> int:
    """Return a salt that differs between tables, but not between fits on one."""
    return zlib.crc32(np.nan_to_num(values.astype(float)).tobytes())
