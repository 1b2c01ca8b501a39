"""Labels, weights and groups: their checks, and the codes of the classes.

A class's *code* is its place when classes are ordered by count, then by first
appearance. Code 0 is the minority. Whatever works on codes alone cannot depend on
how the labels are spelled.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import column_or_1d

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._base.user_warnings import warn

MINORITY = 0
IGNORED = -1  # the code of a row whose weight is zero
MAX_SVM_CLASSES = 500

_FEW_CLASSES = 8
_MANY_CLASSES = 100
SMALLEST_SCORE = 1e-12  # still moves a sigmoid off 0.5


@record("classes")
@dataclass(frozen=True, eq=False)
class ClassOrder:
    """The two orders of the classes: scikit-learn's, and that of the codes."""

    classes: Array  # sorted, as in ``classes_``
    positions: Array  # for each code, its place in ``classes``

    def check(self) -> None:
        """Refuse positions that are no ordering of two classes or more."""
        check_shape("classes", self.classes, max(self.positions.size, 2))
        check_shape("positions", self.positions, len(self.classes))
        check_indices("positions", self.positions, len(self.classes))
        check_shape("distinct positions", np.unique(self.positions), len(self.classes))

    @property
    def by_code(self) -> Array:
        """The labels, rarest first."""
        return self.classes[self.positions]

    @property
    def sign(self) -> int:
        """With two classes, 1 if the minority is ``classes[1]``, or else -1."""
        return 1 if self.positions[MINORITY] == 1 else -1

    def codes_of(self, labels: Array) -> Array:
        """Return the code of each label, or raise for one that is no class."""
        codes = {label: code for code, label in enumerate(self.by_code.tolist())}
        try:
            return np.array([codes[label] for label in labels.tolist()], dtype=np.intp)
        except KeyError as error:
            raise ValueError(
                f"{error.args[0]!r} is not one of the classes {self.classes.tolist()}."
            ) from None

    def orient(self, scores: Floats) -> Floats:
        """Turn scores by code into a decision function without ties.

        ``scores`` is either one column, positive for the minority, or a column per
        code. Ties go to the rarer class.
        """
        if scores.ndim == 1:
            tied = np.abs(scores) < SMALLEST_SCORE
            lifted = np.where(scores < 0, -SMALLEST_SCORE, SMALLEST_SCORE)
            return self.sign * np.where(tied, lifted, scores)
        scores = scores.copy()
        winners = np.arange(len(scores)), scores.argmax(axis=1)
        scores[winners] += SMALLEST_SCORE * np.maximum(np.abs(scores[winners]), 1)
        return scores[:, np.argsort(self.positions)]

    def decide(self, decision: Floats) -> Array:
        """Return the labels that a decision function stands for."""
        winners = decision > 0 if decision.ndim == 1 else decision.argmax(axis=1)
        return self.classes[np.asarray(winners, dtype=np.intp)]


@dataclass(frozen=True, eq=False)
class Target:
    """Checked labels and row weights."""

    order: ClassOrder
    codes: Array  # one per row
    counts: Array  # rows per code
    weights: Floats | None

    def rows_by_code(self, among: Array | None = None) -> list[Array]:
        """Return the row numbers of each class, among some rows or all."""
        codes = self.codes if among is None else self.codes[among]
        places = [np.flatnonzero(codes == code) for code in range(len(self.counts))]
        return places if among is None else [among[place] for place in places]

    @property
    def used_rows(self) -> Array:
        """The numbers of the rows that have any weight."""
        return np.flatnonzero(self.codes != IGNORED)

    def restricted(self, rows: Array) -> "Target":
        """Return the target of some used rows, under the same codes."""
        counts = np.bincount(self.codes[rows], minlength=len(self.counts))
        return Target(self.order, self.codes[rows], counts, self.given_weights(rows))

    def signs_of(self, rows: Array) -> Floats:
        """Return 1 for each minority row, and -1 for the others."""
        return np.where(self.codes[rows] == MINORITY, 1.0, -1.0)

    def labels_of(self, rows: Array) -> Array:
        """Return the user's labels for some rows."""
        return self.order.by_code[self.codes[rows]]

    def given_weights(self, rows: Array) -> Floats | None:
        """Return the weights of some rows, or None if none were given."""
        return None if self.weights is None else self.weights[rows]

    def weights_of(self, rows: Array) -> Floats:
        """Return the weights of some rows, which are 1 if none were given."""
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def weights_within_class(self, rows: Array | None = None) -> Floats:
        """Return the weights of some or all rows, with a mean of 1 in each class."""
        rows = np.arange(len(self.codes)) if rows is None else rows
        weights, codes = self.weights_of(rows), self.codes[rows]
        return weights / (np.bincount(codes, weights) / np.bincount(codes))[codes]


def encode_target(
    y: ArrayLike | None, sample_weight: ArrayLike | None = None
) -> Target:
    """Check ``y`` and the weights, and code the rows that have any weight."""
    labels = check_labels(y, "y")
    weights = check_weights(sample_weight, len(labels))
    used = slice(None) if weights is None else weights > 0
    found, appearances, counts = _factorise(labels[used])
    if len(found) < 2:
        among = "" if weights is None else " among the rows with non-zero weight"
        raise ValueError(
            f"y holds only one class{among}, {found.tolist()[0]!r}. "
            "A classifier needs at least two classes."
        )
    if len(found) > max(_MANY_CLASSES, counts.sum() / 2):
        raise ValueError(
            f"y has {len(found):,} classes in {counts.sum():,} rows, so it looks like "
            f"an identifier or a measurement. With more than {_MANY_CLASSES} classes, "
            "the limit is one class for every two rows. Pass the column of labels."
        )
    rarest_first = np.argsort(counts, kind="stable")
    codes = np.full(len(labels), IGNORED, dtype=np.min_scalar_type(-len(found)))
    codes[used] = np.argsort(rarest_first).astype(codes.dtype).take(appearances)
    classes, positions = np.unique(found[rarest_first], return_inverse=True)
    return Target(ClassOrder(classes, positions), codes, counts[rarest_first], weights)


def check_svm_classes(target: Target) -> None:
    """Refuse more classes than SVMs, with a model for each pair, can serve."""
    if (count := len(target.counts)) > MAX_SVM_CLASSES:
        raise ValueError(
            f"y has {count:,} classes, and the limit for SVMs is {MAX_SVM_CLASSES}, "
            "because they need a model for each pair of classes. Check that y is not "
            "an identifier; if it is not, merge classes or use another classifier."
        )


def _factorise(labels: Array) -> tuple[Array, Array, Array]:
    """Return the labels by first appearance, each row's place there, and counts."""
    # One comparison per class is far quicker than sorting millions of labels.
    unseen = np.ones(len(labels), dtype=bool)
    places = np.zeros(len(labels), dtype=np.int8)
    firsts: list[np.intp] = []
    left = [len(labels)]
    while left[-1] and len(firsts) < _FEW_CLASSES:
        firsts.append(unseen.argmax())
        unseen &= labels != labels[firsts[-1]]
        places += unseen
        left.append(int(np.count_nonzero(unseen)))
    if not left[-1]:
        return labels[firsts], places, -np.diff(left)
    found, first, inverse, counts = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    by_appearance = np.argsort(first)
    return (
        found[by_appearance],
        np.argsort(by_appearance)[inverse],
        counts[by_appearance],
    )


def check_labels(y: ArrayLike | None, name: str) -> Array:
    """Return ``y`` as one column of class labels, or say why it is not one."""
    if y is None:
        raise ValueError(
            f"This requires {name} to be passed, but the target {name} is None."
        )
    if isinstance(y, str):
        raise ValueError(
            f"{name} must hold a label for each row, not the name {y!r}. Pass that "
            "column, and drop it from X."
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
        if not (_has_index(X) and _has_index(values)):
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


def _has_index(value: Any) -> bool:
    return bool(is_pandas_dataframe(value) or is_pandas_series(value))


def _as_array(values: ArrayLike) -> Array:
    array = np.asarray(values)
    # scikit-learn does not know NumPy's StringDType.
    return array.astype(object) if array.dtype.kind == "T" else array


def _check_floats(labels: Floats, name: str) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(labels))):
        raise missing_label(name, bad[0], labels[bad[0]])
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
            raise missing_label(name, row, label)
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


def missing_label(name: str, row: int | np.integer, label: object) -> ValueError:
    """Return the error for a row that has no label."""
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
