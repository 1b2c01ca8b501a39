"""Checking what the user gives per row: labels, weights and groups."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import column_or_1d

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.user_warnings import warn


def check_labels(y: ArrayLike | None, name: str) -> Array:
    """Return ``y`` as one column of class labels, or say why it is not one."""
    if y is None:
        raise ValueError(
            f"This requires {name} to be passed, but the target {name} is None."
        )
    # NumPy would turn the NaN in ["a", nan] into the text "nan".
    if isinstance(y, list | tuple) and any(isinstance(label, str) for label in y):
        _check_objects(np.array(y, dtype=object), name)
    labels = _as_array(y)
    if issparse(y) or (labels.ndim > 1 and labels.shape[1:] != (1,)):
        raise ValueError(
            "Multilabel and multioutput targets are not supported. "
            f"{name} should be a 1d array of class labels (not of probabilities), "
            f"but has shape {np.shape(y)}."
        )
    labels = column_or_1d(labels, warn=True)
    if not len(labels):
        raise ValueError(f"{name} has no rows (0 samples).")
    if labels.dtype.kind == "O":
        labels = _check_objects(labels, name)
    if labels.dtype.kind == "f":
        _check_floats(labels, name)
    return labels


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Return one finite, non-negative weight per row, or None."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; expected ({n_rows},)."
        )
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise ValueError(
            "sample_weight must not be negative, NaN or infinite, but "
            f"row {bad[0]} has {weights[bad[0]]}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero; some must be positive.")
    return weights


def warn_if_misaligned(X: Table, **per_row: Any) -> None:
    """Warn of a pandas argument that has the index of X in another order."""
    for name, values in per_row.items():
        if not (hasattr(X, "iloc") and hasattr(values, "iloc")):
            continue
        ours, theirs = X.index, values.index
        if ours.equals(theirs) or ours.nlevels != theirs.nlevels:
            continue
        if theirs.isin(ours).all() and ours.isin(theirs).all():
            warn(
                f"X and {name} have the same index in different orders. Rows are "
                "matched by position, as in scikit-learn. To match them by index, "
                f"pass {name}.loc[X.index]; if the positions are right, pass "
                f"{name}.to_numpy()."
            )


def _as_array(values: ArrayLike) -> Array:
    array = np.asarray(values)
    # scikit-learn does not know NumPy's StringDType.
    return array.astype(object) if array.dtype.kind == "T" else array


def _check_floats(labels: Floats, name: str) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(labels))):
        raise _missing_label(name, bad[0], labels[bad[0]])
    if len(bad := np.flatnonzero(labels != np.floor(labels))):
        raise ValueError(
            f"Unknown label type: {name} is continuous (row {bad[0]} is "
            f"{labels[bad[0]]}). Pass class labels, not scores or probabilities."
        )


def _check_objects(labels: Array, name: str) -> Array:
    """Return text as it is, and Python numbers as a numeric array."""
    kinds = set(map(type, labels))
    if all(issubclass(kind, str) for kind in kinds):
        return labels
    for row, label in enumerate(labels):
        if is_missing(label):
            raise _missing_label(name, row, label)
    if all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
        return np.array(labels.tolist())
    names = ", ".join(sorted(kind.__name__ for kind in kinds))
    raise ValueError(
        f"Unknown label type: {name} holds {names}. Use all text or all numbers."
    )


def is_missing(value: Any) -> bool:
    """Tell whether a cell is None, NaN, or pandas' NA, which has no truth value."""
    return (
        value is None
        or not isinstance(same := value == value, bool | np.bool_)
        or not same
    )


def _missing_label(name: str, row: int | np.integer, label: object) -> ValueError:
    return ValueError(
        f"Input {name} contains NaN, infinity or a missing label: row {row} is "
        f"{label}. Drop or label such rows."
    )


def check_groups(groups: ArrayLike, n_rows: int) -> Array:
    """Return the name of each row's group."""
    names = _as_array(groups)
    if names.shape != (n_rows,):
        raise ValueError(f"groups has shape {names.shape}; expected ({n_rows},).")
    if names.dtype.kind in "fOM":
        for row in np.flatnonzero([is_missing(name) for name in names])[:1]:
            raise ValueError(
                f"groups has no value in row {row}. A group cannot be missing."
            )
    return names
