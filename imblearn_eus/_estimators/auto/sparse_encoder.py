"""Giving a sparse matrix the form in which ``TableEncoder`` gives a table."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.rows import take_rows

_MOST_DENSE = 200  # columns
_COMPONENTS = 32
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class SparseEncoder:
    """A dense summary of a sparse matrix, for the families that need one.

    A narrow matrix is its own summary. That of a wide one is its fullest columns,
    and then its leading singular directions.
    """

    n_features_in_: int
    kept: Array  # the columns that are copied
    projected: Array  # the columns that the directions involve
    directions: Floats  # a row for each of those

    @classmethod
    def fit(cls, X: Table) -> "SparseEncoder":
        """Choose the summary, without looking at any labels."""
        X, n_columns = _check(X), X.shape[1]
        if n_columns <= _MOST_DENSE:
            return cls(n_columns, np.arange(n_columns), np.arange(0), np.empty((0, 0)))
        filled = np.bincount(X.indices[X.data != 0], minlength=n_columns)
        kept = np.sort(np.argsort(-filled, kind="stable")[: _MOST_DENSE - _COMPONENTS])
        sample = X[:: -(-X.shape[0] // _SAMPLE_ROWS)]
        projected = np.union1d(sample.indices, kept)
        basis = randomized_svd(sample[:, projected], _COMPONENTS, random_state=0)[2]
        return cls(n_columns, kept, projected, np.ascontiguousarray(basis.T))

    @property
    def is_wide(self) -> bool:
        """Whether the summary leaves something out."""
        return len(self.projected) > 0

    @property
    def columns_(self) -> dict[int, str]:
        """How each column was read."""
        return dict.fromkeys(range(self.n_features_in_), "numeric")

    def parse(self, X: Table) -> "ParsedMatrix":
        """Check a matrix, sparse or dense."""
        X = _check(X)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but AutoEUSClassifier is expecting "
                f"{self.n_features_in_} features as input."
            )
        return ParsedMatrix(self, X)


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
        return len(self.encoder.kept) + int(self.encoder.directions.shape[1])

    def dense(self, rows: slice | Array) -> Floats:
        """Return the summary of some rows."""
        part, encoder = self.X[rows], self.encoder
        projection = part[:, encoder.projected] @ encoder.directions
        return np.hstack([part[:, encoder.kept].toarray(), projection])

    def sparse(self, rows: slice | Array) -> csr_matrix:
        """Return some rows of a wide matrix; no columns, of a narrow one."""
        part = take_rows(self.X, rows)
        return csr_matrix(part if self.encoder.is_wide else part[:, :0])


def _check(X: Table) -> csr_matrix:
    rows = csr_matrix(check_array(X, "csr", dtype=np.float64, ensure_all_finite=False))
    if len(bad := np.flatnonzero(~np.isfinite(rows.data))):
        row = rows.indptr.searchsorted(bad[0], side="right") - 1
        raise ValueError(
            f"Column {rows.indices[bad[0]]}, row {row}: {rows.data[bad[0]]} is not a "
            "finite number. A sparse matrix cannot hold NaN or infinity."
        )
    return rows
