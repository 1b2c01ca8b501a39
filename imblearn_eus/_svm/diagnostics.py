"""Warnings about data on which an RBF SVM would fail silently, or take too long."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.sparsefuncs import mean_variance_axis

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.rows import numeric_rows, take_rows
from imblearn_eus._data.wild_rows import drop_wild_rows
from imblearn_eus.exceptions import (
    DistantRowsWarning,
    FeatureScaleWarning,
    ProblemSizeWarning,
)

MAX_SVM_ROWS = 50_000

_SWAMPING = 20  # times the variance of all the other features together
_DWARFING = 1e5  # times that of the narrowest few, whichever features lie between
_FEWEST_CELLS = 3  # that show a feature's scale; fewer may be small by chance
_OFFSET = 100  # times the variance within features, for that between their means
_NAMED_COLUMNS = 10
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
    sample = numeric_rows(X, _spaced(X.shape[0], 512))
    means, typical, reach, n_unusual = _spreads(sample)
    if columns := _swamping_columns(typical, reach, n_unusual):
        named, more = sorted(columns[:_NAMED_COLUMNS]), len(columns) - _NAMED_COLUMNS
        which = f"{named} and {more} more" if more > 0 else named
        cause = f"The features in columns {which} swamp all the others"
    elif gamma == "scale" and 0 < reach.mean() * _OFFSET < means.var():
        cause = "The features' means differ so much that gamma='scale' is too small"
    else:
        return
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


def _swamping_columns(typical: Floats, reach: Floats, n_unusual: Array) -> list[int]:
    """Return the features beside which all the others are lost, the widest first."""
    varying = np.flatnonzero(reach > 1e-24 * typical.max())  # the rest is rounding
    if len(varying) < 2:
        return []
    widest = varying[np.argsort(-typical[varying])]
    # Entry i compares the i + 1 widest features with all that come after them.
    wide, others = typical[widest[:-1]], reach[widest[::-1]].cumsum()[::-1][1:]
    counts = np.arange(1, len(widest))
    swamped = (wide > _SWAMPING * others) & (counts <= max(2, len(widest) // 2))
    if swamped.any():
        return list(widest[: counts[swamped].max()].tolist())
    shown = n_unusual[widest[1:]] >= _FEWEST_CELLS
    dwarfed = (wide[0] > _DWARFING * others) & shown
    return list(widest[: counts[dwarfed].min()].tolist()) if dwarfed.any() else []


def _spreads(sample: Table) -> tuple[Floats, Floats, Floats, Array]:
    """Return each feature's mean, two estimates of its variance, and its unusual cells.

    The low estimate leaves out the extremes. The high one counts a rare flag as if its
    two values were equally common, since the kernel sees the whole step between them.
    """
    if sparse.issparse(sample):
        sample = drop_wild_rows(sample)[0]
        means, variances = mean_variance_axis(sample, axis=0)
        typical, n_rows = variances, sample.shape[0]
        n_filled = np.bincount(sample.indices, sample.data != 0, sample.shape[1])
        n_unusual = np.minimum(n_filled, n_rows - n_filled)
        n_unusual[n_unusual == 0] = n_rows
    else:
        ordered, n_rows = np.sort(sample, axis=0), len(sample)
        median, cut = ordered[n_rows // 2].copy(), n_rows // 50
        ordered -= median  # which makes the variance of a constant exactly zero
        inner = ordered[cut : n_rows - cut]
        means, typical = median + inner.mean(axis=0), inner.var(axis=0)
        variances, n_unusual = ordered.var(axis=0), np.count_nonzero(ordered, axis=0)
    share = np.maximum(n_unusual, 1) / n_rows
    return means, typical, variances / np.minimum(4 * share, 1), n_unusual
