"""From the user's X to encoded rows."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.base import clone
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.labels import Target
from imblearn_eus._data.rows import LARGEST, take_rows
from imblearn_eus._data.sample import Draw, SubjectCounts
from imblearn_eus._data.structure import Structure, are_subjects
from imblearn_eus._model.encoded import EncodedRows, Scaler
from imblearn_eus._tables import frames
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import EncodedRecord, ParsedTable
from imblearn_eus._tables.leaks import warn_of_leaks, warn_of_ordered_identifiers
from imblearn_eus._tables.structure import for_members, read_structure

_MOST_DENSE = 200  # columns
_COMPONENTS = 32
_SAMPLE_ROWS = 10_000


@record("sparse_encoder")
@dataclass(frozen=True, eq=False)
class SparseEncoder:
    """A dense summary of a sparse matrix, for the families that need one.

    A narrow matrix is its own summary. A wide one first loses the columns that were
    empty in ``fit``, so that time and memory follow its non-zeros. Its summary is then
    its fullest columns, and its leading singular directions.
    """

    n_columns: int
    used: Array  # the columns that are read; the arrays below hold places in this one
    kept: Array  # the columns that are copied
    projected: Array  # the columns that the directions involve
    directions: Floats  # a row for each of those

    @classmethod
    def fit(cls, X: Table) -> "SparseEncoder":
        """Choose the summary, without looking at any labels."""
        X, n_columns = _check(X, LARGEST), X.shape[1]
        used, filled = np.unique(X.indices[X.data != 0], return_counts=True)
        if n_columns <= _MOST_DENSE or not len(used):
            used = np.arange(min(n_columns, _MOST_DENSE))
        if len(used) <= _MOST_DENSE:
            every = np.arange(len(used))
            return cls(n_columns, used, every, every[:0], np.empty((0, 0)))
        kept = np.sort(np.argsort(-filled, kind="stable")[: _MOST_DENSE - _COMPONENTS])
        sample = _select(X[:: -(-X.shape[0] // _SAMPLE_ROWS)], used)
        projected = np.union1d(sample.indices, kept)
        basis = randomized_svd(sample[:, projected], _COMPONENTS, random_state=0)[2]
        return cls(n_columns, used, kept, projected, np.ascontiguousarray(basis.T))

    def check(self) -> None:
        """Refuse a column that does not exist."""
        check_shape("used", self.used, max(self.used.size, 1))
        check_indices("used", self.used, self.n_columns)
        for name, places in ("kept", self.kept), ("projected", self.projected):
            check_shape(name, places, None)
            check_indices(name, places, len(self.used))
        check_shape("directions", self.directions, len(self.projected), None)

    @property
    def n_dense(self) -> int:
        """The width of the summary."""
        return len(self.kept) + int(self.directions.shape[1])

    @property
    def is_wide(self) -> bool:
        """Whether the summary leaves something out."""
        return len(self.projected) > 0

    def parse(self, X: Table) -> "ParsedMatrix":
        """Check a matrix, sparse or dense."""
        X = _check(X)
        if X.shape[1] != self.n_columns:
            raise ValueError(
                f"X has {X.shape[1]} features, but AutoEUSClassifier is expecting "
                f"{self.n_columns} features as input."
            )
        return ParsedMatrix(self, _select(X, self.used))


@dataclass(frozen=True, eq=False)
class ParsedMatrix:
    """A checked matrix, of which any rows can be encoded."""

    encoder: SparseEncoder
    X: csr_matrix

    def __len__(self) -> int:
        return int(self.X.shape[0])

    @property
    def n_dense(self) -> int:
        """The width of the summary."""
        return self.encoder.n_dense

    def dense(self, rows: slice | Array) -> Floats:
        """Return the summary of some rows."""
        part, encoder = self.X[rows], self.encoder
        projection = part[:, encoder.projected] @ encoder.directions
        return np.hstack([part[:, encoder.kept].toarray(), projection])

    def sparse(self, rows: slice | Array) -> csr_matrix:
        """Return some rows of a wide matrix; no columns, of a narrow one."""
        part = take_rows(self.X, rows)
        return csr_matrix(part if self.encoder.is_wide else part[:, :0])


Parsed: TypeAlias = ParsedTable | ParsedMatrix | EncodedRecord


@dataclass(frozen=True, eq=False)
class Reading:
    """The training rows that have weight, and what was read from them."""

    X: Table
    table: Parsed  # as the members see it
    structure: Structure
    full_table: ParsedTable | None = None  # with the calendar and the identifiers
    is_sample: bool = (
        False  # whether the rows' weights stand for rows that are not here
    )
    subject_counts: SubjectCounts | None = None  # in the table that was sampled


@record("reader")
@dataclass(frozen=True, eq=False)
class Reader:
    """The fitted steps that turn X into numbers."""

    transformer: Estimator | None  # the user's own, whose output is then encoded
    encoder: TableEncoder | SparseEncoder

    @classmethod
    def fit_parse(
        cls,
        given: Any,
        X: Table,
        target: Target,
        time: Any,
        group: Any,
        seed: int,
        draw: Draw | None = None,
    ) -> tuple["Reader", Reading]:
        """Fit the ``encoder`` parameter on the rows that have weight; parse those."""
        used, transformer = target.used_rows, None
        if len(used) < len(target.codes):
            if not issparse(X) and not _is_foreign(given):
                _table_encoder(given).fit(X)  # A bad cell is reported by its own row.
            X = take_rows(X, used)
        labels, target, rows = target.labels_of(used), target.restricted(used), X
        if _is_foreign(given):
            transformer = seed_estimator(given, seed)
            rows, given = transformer.fit_transform(X, labels), None
        if issparse(rows):
            summary = SparseEncoder.fit(rows)
            structure, _ = _read_structure(X, target, time, group, None, draw)
            return cls(transformer, summary), Reading(X, summary.parse(rows), structure)
        encoder = _table_encoder(given)
        table = encoder._fit_parse(rows)
        # What the user's own transformer makes of a column cannot be told or undone.
        whole = table if transformer is None else None
        structure, counts = _read_structure(X, target, time, group, whole, draw)
        if whole is not None:
            table = for_members(whole, structure, target.codes)
        table = table.hide_rare(structure.subjects)
        encoder._encoding = table.encoding
        warn_of_leaks(table, target.codes, None if draw is None else draw.weights)
        warn_of_ordered_identifiers(rows, table, target.codes)
        reading = Reading(X, table, structure, whole, draw is not None, counts)
        return cls(transformer, encoder), reading

    def check(self) -> None:
        """Refuse a transformer that is none."""
        if self.transformer is not None and not hasattr(self.transformer, "transform"):
            raise ValueError(f"a transformer cannot be {self.transformer!r}")

    @property
    def n_dense(self) -> int:
        """The number of dense columns that rows are encoded as."""
        if isinstance(self.encoder, SparseEncoder):
            return self.encoder.n_dense
        return len(self.encoder._encoding.outputs)

    @property
    def public(self) -> Estimator | None:
        """The fitted ``encoder`` parameter; None for a sparse matrix without one."""
        if self.transformer is not None:
            return self.transformer
        return self.encoder if isinstance(self.encoder, TableEncoder) else None

    def locate_number(self, name: Any, subject: str) -> tuple[int, float, float]:
        """Return a numeric column's dense place, and the line back to its own units."""
        if self.transformer is not None or isinstance(self.encoder, SparseEncoder):
            raise ValueError(
                f"{subject} names the column {name!r}, which cannot be followed "
                "through a sparse matrix or an encoder other than TableEncoder."
            )
        encoding = self.encoder._encoding
        names = [column.name for column in encoding.columns]
        if name not in names:
            raise ValueError(f"{subject} names {name!r}, which is not a column of X.")
        if encoding.columns[source := names.index(name)].kind != "numeric":
            raise ValueError(
                f"{subject} names {name!r}, which must be numeric, but is read as "
                f"{self.encoder.columns_[name]}. If it holds numbers, pass "
                f"encoder=TableEncoder(kinds={{{name!r}: 'numeric'}})."
            )
        place = encoding.edges[source]
        if encoding.mean is None or encoding.scale is None:
            return place, 1.0, 0.0
        return place, float(encoding.scale[place]), float(encoding.mean[place])

    def accept(self, X: Table) -> Table:
        """Return new rows in a form that ``parse`` takes, and that has a shape."""
        X = frames.as_rows(X)
        is_ours = self.transformer is None and isinstance(self.encoder, TableEncoder)
        return X.to_pandas() if isinstance(X, frames.Records) and not is_ours else X

    def parse(self, X: Table, quickly: bool = True) -> Parsed:
        """Read and check all the cells of new rows; ``quickly``, a record's alone."""
        if self.transformer is not None:
            X = self.transformer.transform(X)
        if isinstance(self.encoder, SparseEncoder):
            return self.encoder.parse(X)
        encoding = self.encoder._encoding
        is_one = isinstance(X, frames.Records) and len(X.rows) == 1
        if quickly and is_one and (encoded := encoding.encode_record(X.rows[0])):
            return encoded
        return encoding.parse(X.toarray() if issparse(X) else X, "AutoEUSClassifier")


def as_table(X: Table) -> Table:
    """Return X with rows that can be picked. A frame or an array stays as it is."""
    if not (X := frames.as_table(X)).shape[0]:
        raise ValueError("X has no rows.")
    return X


def encode(table: Parsed, rows: Array | slice, scaler: Scaler) -> EncodedRows:
    """Return some rows of a parsed table."""
    return EncodedRows(table.dense(rows), table.sparse(rows), scaler, _is_wide(table))


def fit_encode(
    table: Parsed,
    rows: Array,
    rng: np.random.RandomState,
    subjects: Array | None = None,
) -> EncodedRows:
    """Return some rows of a parsed table, with a scaler that is fitted on them."""
    dense = table.dense(rows)
    every = np.arange(len(dense))
    scaler = Scaler.fit(dense, every, rng, private=True, subjects=subjects)
    return EncodedRows(dense, table.sparse(rows), scaler, _is_wide(table))


def _read_structure(
    X: Table,
    target: Target,
    time: Any,
    group: Any,
    table: ParsedTable | None,
    draw: Draw | None,
) -> tuple[Structure, SubjectCounts | None]:
    """Return the structure; of a sample, also its subjects' rows in the whole table."""
    found = read_structure(X, target, time, group, table)
    if draw is None or found.subjects is None:
        return found, None
    counts = draw.count_subjects(found.group, target)
    sizes = np.bincount(counts.keys.factorize()[0], counts.rows)
    if group == "auto" and not are_subjects(found.group, sizes, found.subjects):
        return read_structure(X, target, time, None, table), None
    # The reason counts the values and the rows that it has seen.
    reasons = [r.replace(" rows, and ", " sampled rows, and ") for r in found.reasons]
    return replace(found, reasons=reasons), counts


def _is_wide(table: Parsed) -> bool:
    return isinstance(table, ParsedMatrix) and table.encoder.is_wide


def _is_foreign(given: Any) -> bool:
    if given is None or isinstance(given, TableEncoder):
        return False
    if not hasattr(given, "fit_transform") or isinstance(given, type):
        raise TypeError(f"encoder must be a transformer or None; got {given!r}.")
    return True


def _table_encoder(given: TableEncoder | None) -> TableEncoder:
    return TableEncoder() if given is None else clone(given)


def _select(X: csr_matrix, columns: Array) -> csr_matrix:
    """Return some rising columns. Indexing would take memory for every column."""
    if len(columns) == X.shape[1]:
        return X
    places = columns.searchsorted(X.indices).clip(max=len(columns) - 1)
    found = columns[places] == X.indices
    starts = np.append(0, found.cumsum())[X.indptr]
    return csr_matrix(
        (X.data[found], places[found], starts), (X.shape[0], len(columns))
    )


def _check(X: Table, largest: float = np.inf) -> csr_matrix:
    rows = csr_matrix(check_array(X, "csr", dtype=np.float64, ensure_all_finite=False))
    if len(bad := np.flatnonzero(~(np.abs(rows.data) < largest))):
        row = rows.indptr.searchsorted(bad[0], side="right") - 1
        cause = "not a finite number. A sparse matrix cannot hold NaN or infinity"
        if np.isfinite(cell := rows.data[bad[0]]):
            cause = f"too large. Cells must be under {largest:g}"
        raise ValueError(
            f"Column {rows.indices[bad[0]]}, row {row}: {cell} is {cause}."
        )
    return rows
