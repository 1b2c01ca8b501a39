"""From the user's X to encoded rows."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.rows import take_rows
from imblearn_eus._data.target import Target
from imblearn_eus._estimators.auto.sparse_encoder import ParsedMatrix, SparseEncoder
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._svm.scalings import Scaler
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.frames import Frame, to_array
from imblearn_eus._tables.leaks import warn_of_leaks, warn_of_ordered_identifiers
from imblearn_eus._tables.parsed import ParsedTable

Parsed: TypeAlias = ParsedTable | ParsedMatrix


@dataclass(frozen=True, eq=False)
class Reader:
    """The fitted steps that turn X into numbers."""

    transformer: Estimator | None  # the user's own, whose output is then encoded
    encoder: TableEncoder | SparseEncoder

    @classmethod
    def fit_parse(
        cls, given: Any, X: Table, target: Target, seed: int
    ) -> tuple["Reader", Parsed]:
        """Fit the ``encoder`` parameter on the rows that have weight; parse those."""
        used, transformer = target.used_rows, None
        if len(used) < len(target.codes):
            if not issparse(X) and not _is_foreign(given):
                _table_encoder(given).fit(X)  # A bad cell is reported by its own row.
            X = take_rows(X, used)
        labels = target.labels_of(used)
        if _is_foreign(given):
            transformer = seed_estimator(given, seed)
            X, given = transformer.fit_transform(X, labels), None
        if issparse(X):
            summary = SparseEncoder.fit(X)
            return cls(transformer, summary), summary.parse(X)
        encoder = _table_encoder(given)
        table = encoder.fit_parse(X)
        warn_of_leaks(table, target.codes[used])
        warn_of_ordered_identifiers(X, table, target.codes[used])
        return cls(transformer, encoder), table

    @property
    def public(self) -> Estimator | None:
        """The fitted ``encoder`` parameter; None for a sparse matrix without one."""
        if self.transformer is not None:
            return self.transformer
        return self.encoder if isinstance(self.encoder, TableEncoder) else None

    def parse(self, X: Table) -> Parsed:
        """Read and check all the cells of new rows."""
        if self.transformer is not None:
            X = self.transformer.transform(X)
        if issparse(X) and isinstance(self.encoder, TableEncoder):
            X = X.toarray()
        return self.encoder.parse(X)


def as_table(X: Table) -> Table:
    """Return X with rows that can be picked. A frame or an array stays as it is."""
    if issparse(X):
        return X.tocsr()
    is_frame = hasattr(X, "columns") or hasattr(X, "iloc")
    X = X if is_frame else to_array(X)
    if not Frame(X).n_rows:
        raise ValueError("X has no rows.")
    return X


def encode(table: Parsed, rows: Array | slice, scaler: Scaler) -> EncodedRows:
    """Return some rows of a parsed table."""
    return EncodedRows(table.dense(rows), table.sparse(rows), scaler, _is_wide(table))


def fit_encode(table: Parsed, rows: Array, rng: np.random.RandomState) -> EncodedRows:
    """Return some rows of a parsed table, with a scaler that is fitted on them."""
    dense = table.dense(rows)
    scaler = Scaler.fit(dense, np.arange(len(dense)), rng)
    return EncodedRows(dense, table.sparse(rows), scaler, _is_wide(table))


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
