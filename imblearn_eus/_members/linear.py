"""The linear family: logistic regression on z-scores, ranks and sparse columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from imblearn_eus._base.aliases import Floats
from imblearn_eus._data.target import MINORITY
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._members.learners import FoldLearner, class_weights
from imblearn_eus._members.out_of_fold import FoldData

_C = 0.03


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Coefficients for the ``scaled`` view of encoded rows, and for the sparse part."""

    coef: Floats
    sparse_coef: Floats
    intercept: float

    def values(self, X: EncodedRows) -> Floats:
        """Return the log-odds of the minority."""
        sums = X.scaled @ self.coef + X.sparse @ self.sparse_coef
        return np.asarray(sums + self.intercept)


@dataclass(frozen=True)
class LinearLearner(FoldLearner):
    """A strongly penalised logistic regression; sparse columns have their own C."""

    sparse_C: float = 1.0
    ratio = 10

    def fit_member(self, data: FoldData) -> LinearModel:
        """Fit one regression."""
        X, counts = data.X, data.target.counts
        rare, weights = data.target.codes == MINORITY, class_weights(data.target)
        weights[rare] *= np.sqrt(counts[1] / counts[0])
        design, scales = (
            X.scaled,
            _sparse_scales(X.sparse) * np.sqrt(self.sparse_C / _C),
        )
        if len(scales):
            design = sparse.hstack([design, X.sparse @ sparse.diags(scales)], "csr")
        fitted = LogisticRegression(C=_C, tol=3e-4, max_iter=2000)
        fitted.fit(design, rare, sample_weight=weights)
        coef, sparse_coef = np.split(fitted.coef_[0], [X.scaled.shape[1]])
        return LinearModel(coef, sparse_coef * scales, float(fitted.intercept_[0]))

    def average(self, members: Sequence[LinearModel]) -> LinearModel:
        """Average the coefficients."""
        return LinearModel(
            np.mean([member.coef for member in members], axis=0),
            np.mean([member.sparse_coef for member in members], axis=0),
            float(np.mean([member.intercept for member in members])),
        )


def _sparse_scales(X: sparse.csr_matrix) -> Floats:
    """Return factors that bring any column within 1, and rows to about length 1."""
    if not X.nnz:
        return np.zeros(X.shape[1])
    largest = np.ones(X.shape[1])
    np.maximum.at(largest, X.indices, np.abs(X.data))
    mean_square = np.sum((X.data / largest[X.indices]) ** 2) / X.shape[0]
    return np.asarray(1 / (largest * (np.sqrt(mean_square) or 1.0)))
