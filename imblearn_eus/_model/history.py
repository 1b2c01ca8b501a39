"""What the training rows tell of known days and known subjects.

Members see neither the calendar nor who a row is about, so their scores hold for later
rows and new subjects. The history adds a term to the log-odds of a row whose day or
subject it knows, and 0 to any other.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit, softmax
from sklearn.utils import murmurhash3_32

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.trees import Trees
from imblearn_eus._tables.categorical import key_of, keys
from imblearn_eus._tables.cells import Cells
from imblearn_eus._tables.columns import MeasuredColumn, Row
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import EncodedRecord, ParsedTable
from imblearn_eus._tables.frames import Frame
from imblearn_eus._tables.structure import to_floats
from imblearn_eus.exceptions import SchemaDriftWarning

UNKNOWN = -1
KNOWN_DAY, KNOWN_SUBJECT = 1, 2  # A row's cohort is the sum of those that apply.


@record("date_effect")
@dataclass(frozen=True, eq=False)
class DateEffect:
    """A term for each of some equal steps of time."""

    source: int  # the place of its column
    start: float
    step: float
    effects: Floats  # a row per step, and a column per stack
    column: MeasuredColumn | None = None  # for a time that the encoder does not read

    def check(self) -> None:
        """Refuse steps that do not lead forward."""
        if not (self.step > 0 and np.isfinite(self.start)):
            raise ValueError("the steps of a date's effect must lead forward")

    def find(self, times: Floats) -> Array:
        """Return the step that holds each time, or UNKNOWN."""
        steps = np.floor((times - self.start) / self.step)
        inside = (steps >= 0) & (steps < len(self.effects))
        return np.where(inside, steps, UNKNOWN).astype(np.intp)


@record("subject_effect")
@dataclass(frozen=True, eq=False)
class SubjectEffect:
    """A random effect for each subject, which is known only by a hash of its key."""

    source: int
    salt: int
    hashes: Array  # rising
    effects: Floats  # a row per hash, and a column per stack

    def check(self) -> None:
        """Refuse hashes that cannot be searched."""
        check_shape("hashes", self.hashes, max(len(self.effects), 1))
        if (self.hashes[1:] <= self.hashes[:-1]).any() or not 0 <= self.salt < 2**32:
            raise ValueError("the subjects' hashes must rise, and have a 32-bit salt")

    def find(self, cells: Cells) -> Array:
        """Return the place of each row's subject, or UNKNOWN."""
        hashes = hash_keys(cells, self.salt)
        places = self.hashes.searchsorted(hashes).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, places, UNKNOWN)


@record("dated_forest")
@dataclass(frozen=True, eq=False)
class DatedForest:
    """A forest that also sees the step of time, for passing effects of features."""

    trees: Trees
    weights: Floats  # of 1, of the log-odds so far, and of the forest's log-odds

    def check(self) -> None:
        """Refuse another number of weights."""
        check_shape("weights", self.weights, 3)

    def term(self, columns: Array, log_odds: Floats) -> Floats:
        """Return what the forest adds to these log-odds, given ``with_steps``."""
        inputs = forest_inputs(log_odds, self.trees.values(columns))
        return np.asarray(inputs.dot(self.weights))


@record("history")
@dataclass(frozen=True, eq=False)
class History:
    """The effects of the time, of other dates, and of the subject."""

    time: DateEffect | None
    dates: list[DateEffect]
    subject: SubjectEffect | None
    forests: list[DatedForest | None]  # one for each stack
    scale: float = 1.0  # of every term; the terms of several classes overlap

    @cached_property
    def parts(self) -> list[DateEffect | SubjectEffect]:
        """The effects that there are, in the order of ``find`` and ``terms``."""
        return [p for p in (self.time, *self.dates, self.subject) if p is not None]

    def check(self) -> None:
        """Refuse effects that do not have a column for each stack."""
        for part in self.parts:
            n_rows = max(len(part.effects), 1)
            check_shape("effects", part.effects, n_rows, len(self.forests))
        if not self.parts or (self.time is None and any(self.forests)):
            raise ValueError("a history lacks the effect that it is there for")

    def check_fits(self, encoder: object, n_dense: int) -> None:
        """Refuse a part that reads a column which the model lacks."""
        columns = encoder._encoding.columns if isinstance(encoder, TableEncoder) else ()
        for part in self.parts:
            check_indices("source", np.array([part.source]), len(columns))
            is_parsed = isinstance(part, DateEffect) and part.column is None
            if is_parsed and columns[part.source].kind != "date":
                raise ValueError("a date's effect belongs to no column of dates")
        for forest in filter(None, self.forests):
            forest.trees.check_width(n_dense + 1, 0)

    def find(self, X: Table, table: ParsedTable | EncodedRecord) -> Array:
        """Return, for each row and part, a row of that part's effects or UNKNOWN."""
        if isinstance(table, EncodedRecord):
            places = [_find_one(part, X.rows[0], table) for part in self.parts]
            if None not in places:
                return np.array([places])
            table = table.encoding.parse(X)
        found = np.full((len(table), len(self.parts)), UNKNOWN)
        for place, part in enumerate(self.parts):
            if isinstance(part, DateEffect) and part.column is None:
                times = to_floats(table.columns[part.source].take())
                found[:, place] = part.find(times)
            elif (cells := _find_cells(X, table, part.source)) is None:
                continue
            elif isinstance(part, SubjectEffect):
                found[:, place] = part.find(cells)
            elif part.column is not None:
                found[:, place] = part.find(part.column.seconds(cells))
        return found

    def terms(self, found: Array, rows: EncodedRows, log_odds: Floats) -> Floats:
        """Return what each part adds to the members' log-odds, by row and stack."""
        effects, starts = self._joined
        terms = effects.take((found + starts).T, axis=0)
        if any(self.forests) and len(known := (found[:, 0] != UNKNOWN).nonzero()[0]):
            inside: Array | slice = slice(None)
            if len(known) < len(found):
                inside, rows = known, rows[known]
            so_far = against_rest(log_odds[inside]) + terms[0, inside]
            columns = with_steps(rows, found[inside, 0])
            for code, forest in enumerate(self.forests):
                if forest is not None:
                    terms[0, inside, code] += forest.term(columns, so_far[:, code])
        return np.asarray(terms * self.scale)

    @cached_property
    def _joined(self) -> tuple[Floats, Array]:
        """All effects, each after a row of zeros for UNKNOWN, and where each starts."""
        padded = [np.pad(part.effects, [(1, 0), (0, 0)]) for part in self.parts]
        starts = np.cumsum([1, *map(len, padded[:-1])])
        return np.concatenate(padded, dtype=np.float64), starts

    def adjusted(self, slope: float, terms: Floats) -> "History":
        """Return the history for log-odds that are multiplied, and have terms added."""

        def scaled(part: Any) -> Any:
            effects = part and (slope * part.effects).astype(part.effects.dtype)
            return part and replace(part, effects=effects)

        def moved(forest: DatedForest, term: float) -> DatedForest:
            one, so_far, own = forest.weights
            weights = np.array([slope * one - so_far * term, so_far, slope * own])
            return replace(forest, weights=weights)

        pairs = zip(self.forests, terms, strict=True)
        return replace(
            self,
            time=scaled(self.time),
            dates=list(map(scaled, self.dates)),
            subject=scaled(self.subject),
            forests=[forest and moved(forest, term) for forest, term in pairs],
        )

    def cohorts(self, found: Array) -> Array:
        """Return whether each row's day is known, plus twice whether its subject is."""
        day = (found[:, 0] != UNKNOWN) & (self.time is not None)
        subject = (found[:, -1] != UNKNOWN) & (self.subject is not None)
        return np.asarray(KNOWN_DAY * day + KNOWN_SUBJECT * subject)


class KnownRows(NamedTuple):
    """Encoded rows, and what ``History.find`` gives for them."""

    encoded: EncodedRows
    found: Array


def hash_keys(cells: Cells, salt: int) -> Array:
    """Return the salted 32-bit hash of each row's key, or UNKNOWN if it has none."""
    texts = keys(cells)
    hashes = [
        murmurhash3_32(key, salt, positive=True) if key else UNKNOWN
        for key in texts.values
    ]
    return texts.with_values(np.array(hashes, dtype=np.int64)).take()


def against_rest(logits: Floats) -> Floats:
    """Return each class's log-odds against the others. A lone column has them."""
    if logits.shape[1] == 1:
        return logits
    return np.asarray(logit(softmax(logits, axis=1).clip(1e-9, 1 - 1e-9)))


def with_steps(rows: EncodedRows, steps: Array) -> Array:
    """Return what a dated forest reads: the trees' columns, and then the steps."""
    return np.concatenate([rows.columns, steps[np.newaxis]], dtype=np.float32)


def forest_inputs(log_odds: Floats, shares: Floats) -> Floats:
    """Return the columns that a dated forest's weights apply to."""
    inputs = np.empty((len(shares), 3))
    inputs[:, 0], inputs[:, 1] = 1, log_odds
    inputs[:, 2] = logit(np.minimum(np.maximum(shares, 0), 1) * 0.98 + 0.01)
    return inputs


def _find_one(
    part: DateEffect | SubjectEffect, record: Mapping[Any, Any], table: EncodedRecord
) -> int | None:
    """Do for one record what ``find`` does, or return None to leave it to that."""
    row, name = table.row, table.encoding.columns[part.source].name
    if name not in record:
        return None
    cell = record[name]
    if isinstance(part, SubjectEffect):
        if not (cell is None or type(cell) in (str, int, float)):
            return None
        wanted = murmurhash3_32(key := key_of(cell), part.salt, positive=True)
        place = int(part.hashes.searchsorted(part.hashes.dtype.type(wanted)))
        is_known = key and place < len(part.hashes) and part.hashes[place] == wanted
        return place if is_known else UNKNOWN
    time = None
    if part.column is not None:
        (row := Row()).place = part.source
        outputs = part.column.encode_cell(cell, row)
        if outputs is None or part.column.words:
            return None
        if part.column.kind != "date" and not row.n_missing:
            time = outputs[0]
    if (since := row.times.get(part.source)) is not None:
        time = since / 1e6
    step = UNKNOWN if time is None else (time - part.start) / part.step
    return int(step) if 0 <= step < len(part.effects) else UNKNOWN


def _find_cells(X: Table, table: ParsedTable, source: int) -> Cells | None:
    """Return a column that the encoder has dropped, or warn that X lacks it."""
    frame = Frame(X)
    if not (frame.has_names and table.encoding.has_names):
        return frame.cells(source)
    names: Sequence[Hashable] = [column.name for column in table.schema]
    if (place := frame.find(names).get(names[source])) is not None:
        return frame.cells(place)
    warn(
        f"X lacks the column {names[source]!r}, so every row is scored as if its "
        "value there were new.",
        SchemaDriftWarning,
    )
    return None
