"""The linear family: logistic regression on z-scores, ranks and sparse columns."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.labels import MINORITY
from imblearn_eus._fit.learners import FoldData, Learner
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.members import LinearModel

_C = 0.03
_STOP = {"ftol": 1e-5, "gtol": 1e-3, "maxiter": 100}


@dataclass(frozen=True)
class LinearLearner(Learner):
    """A strongly penalised logistic regression; sparse columns have their own C."""

    sparse_C: float = 0.3
    directions: tuple[int, ...] = ()
    ratio = 10

    def fit(self, data: FoldData) -> LinearModel:
        """Fit one regression."""
        X, counts = data.X, data.target.counts
        rare = data.target.codes == MINORITY
        weights = data.target.weights_within_class()
        weights[rare] *= np.sqrt(counts[1] / counts[0])
        penalties = np.r_[
            np.full(X.scaled.shape[1], 1 / _C), _sparse_units(X.sparse) / self.sparse_C
        ]
        return fit_logistic(
            X.scaled, X.sparse, rare, weights, penalties, self.directions * 2
        )

    def monotonic(self, directions: Array) -> Learner:
        """Fix the signs of a column's coefficients: both its views rise with it."""
        return replace(self, directions=tuple(directions.tolist()))

    def variants(self, rows: EncodedRows) -> list[Learner]:
        """Many rare categories want a strong penalty, and words a weak one too."""
        may_be_words = rows.summarised or (rows.sparse.data != 1).any()
        return [self, LinearLearner(sparse_C=100)] if may_be_words else [self]


def fit_logistic(
    dense: Floats,
    wide: sparse.csr_matrix,
    rare: Array,
    weights: Floats,
    penalties: Floats,
    signs: tuple[int, ...] = (),
) -> LinearModel:
    """Fit a logistic regression with an L2 penalty for each dense and sparse column.

    ``signs`` may hold the first coefficients to one side of zero.

    Here each column is scaled by its own curvature. scikit-learn's takes one penalty,
    and with columns scaled to suit that it is 2 to 4 times as slow on large categories.
    """
    used, n_dense = np.unique(wide.indices), dense.shape[1]
    part, share = wide[:, used], np.average(rare, weights=weights)
    turned, curvatures = part.T, weights * share * (1 - share)
    penalties = np.r_[penalties[:n_dense], penalties[n_dense + used], 0]
    diagonal = curvatures @ dense**2, turned.power(2) @ curvatures, [curvatures.sum()]
    steps = 1 / np.sqrt(np.concatenate(diagonal) + penalties)
    # The products wait for memory, so half the digits take half the time.
    # Scaled first, no sparse cell is too large for that.
    part.data = part.data * steps[n_dense:-1][part.indices]
    cells, part = dense.astype(np.float32), part.astype(np.float32)
    turned, outer = part.T, np.r_[steps[:n_dense], np.ones(len(used)), steps[-1]]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        coef, short = parameters * steps, (parameters * outer).astype(np.float32)
        log_odds = (cells @ short[:n_dense] + part @ short[n_dense:-1]).astype(float)
        log_odds += coef[-1]
        errors, pull = weights * (expit(log_odds) - rare), penalties * coef
        losses = np.logaddexp(0, log_odds) - rare * log_odds
        short = errors.astype(np.float32)
        slopes = np.concatenate([short @ cells, turned @ short, [errors.sum()]])
        return weights @ losses + pull @ coef / 2, slopes * outer + pull * steps

    start = np.append(np.zeros(len(steps) - 1), np.log(share / (1 - share)) / steps[-1])
    padded = np.pad(np.array(signs), (0, len(steps) - len(signs)))
    limits = np.where(padded > 0, 0, -np.inf), np.where(padded < 0, 0, np.inf)
    settings = {"bounds": np.transpose(limits) if signs else None, "options": _STOP}
    coef = minimize(loss, start, method="L-BFGS-B", jac=True, **settings).x * steps
    sparse_coef = np.zeros(wide.shape[1])
    sparse_coef[used] = coef[n_dense:-1]
    return LinearModel(coef[:n_dense], sparse_coef, float(coef[-1]))


def _sparse_units(X: sparse.csr_matrix) -> Floats:
    """Return squared units in which cells are within 1, and rows about 1 long."""
    largest = np.ones(X.shape[1])
    np.maximum.at(largest, X.indices, np.abs(X.data))
    mean_square = np.sum((X.data / largest[X.indices]) ** 2) / X.shape[0]
    return np.asarray(largest**2 * (mean_square or 1.0))
