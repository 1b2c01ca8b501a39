"""Warnings about data on which an RBF SVM would fail silently, or take too long."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.sparsefuncs import mean_variance_axis

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.rows import numeric_rows, take_rows
from imblearn_eus.exceptions import (
    DistantRowsWarning,
    FeatureScaleWarning,
    ProblemSizeWarning,
)

MAX_SVM_ROWS = 50_000

_SWAMPING = 20  # times the variance of all the other features together
_OFFSET = 100  # times the variance within features, for that between their means
_SMALLEST_BATCH = 10  # fewer rows than this may all be ordinary outliers


def warn_if_too_large(n_rows: int, remedy: str) -> None:
    """Warn before an SVM is fitted on more rows than the stated limit."""
    if n_rows > MAX_SVM_ROWS:
        warn(
            f"An SVM is about to be fitted on {n_rows:,} rows. Its time grows with "
            f"the square of that, and past {MAX_SVM_ROWS:,} may be hours. {remedy}",
            ProblemSizeWarning,
        )


def warn_if_unscaled(X: Table, gamma: str | float) -> None:
    """Warn if the scales of the features would blind an RBF kernel."""
    means, variances, typical = _spreads(numeric_rows(X, _spaced(X.shape[0], 512)))
    widest = np.argsort(-typical)
    cause = None
    for count in (2, 1):
        others = variances[widest[count:]].sum()
        if 0 < others * _SWAMPING < typical[widest[:count]].min():
            columns = sorted(widest[:count].tolist())
            cause = f"The features in columns {columns} swamp all the others"
            break
    else:
        if gamma == "scale" and 0 < variances.mean() * _OFFSET < means.var():
            cause = "The features' means differ so much that gamma='scale' is too small"
    if cause:
        warn(
            f"{cause} in the RBF kernel. Scale the features, for example with "
            "StandardScaler in a pipeline, or use EUSClassifierCV, which does so.",
            FeatureScaleWarning,
        )


def warn_if_distant(X: Table, outliers: Callable[[Table], Array | None]) -> None:
    """Warn if most of a batch, judged by a sample, is far from the training rows."""
    if X.shape[0] < _SMALLEST_BATCH:
        return
    far = outliers(take_rows(X, _spaced(X.shape[0], 31)))
    if far is not None and far.mean() > 0.5:
        warn(
            "Most of these rows are far from the rows that the model was fitted on, "
            "so they will get much the same answer. Check that the columns have the "
            "units and scaling that they had in fit, and that gamma is not too large.",
            DistantRowsWarning,
        )


def warn_if_unconverged(converged: Sequence[bool]) -> None:
    """Warn once, in the caller's process, for all the solves of a fit."""
    if not all(converged):
        warn(
            f"{len(converged) - sum(converged)} of {len(converged)} SVMs stopped at "
            "the iteration limit (max_iter). Scale the features, or lower C.",
            ConvergenceWarning,
        )


def _spaced(n_rows: int, count: int) -> Array:
    return np.linspace(0, n_rows - 1, min(count, n_rows)).astype(np.intp)


def _spreads(sample: Table) -> tuple[Floats, Floats, Floats]:
    """Return each feature's mean, its variance, and that without its extremes."""
    if sparse.issparse(sample):
        means, variances = mean_variance_axis(sample, axis=0)
        return means, variances, variances
    cut = len(sample) // 50
    inner = np.sort(sample, axis=0)[cut : len(sample) - cut]
    # Taking a row away first makes the variance of a constant exactly zero.
    origin = sample[0]
    return (
        inner.mean(axis=0),
        (sample - origin).var(axis=0),
        (inner - origin).var(axis=0),
    )
