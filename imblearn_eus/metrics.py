"""A+, A- and G-mean, their scorers, and the objectives of a threshold."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import confusion_matrix, make_scorer
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import unique_labels

from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.labels import check_labels, check_weights
from imblearn_eus._fit.objectives import Cost, MaxFlagged, MinPrecision, MinRecall

__all__ = [
    "Cost",
    "MaxFlagged",
    "MinPrecision",
    "MinRecall",
    "a_minus_score",
    "a_plus_score",
    "g_mean_score",
    "make_scorers",
]


def a_plus_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute A+, the recall of the minority class.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted labels.
    pos_label : label, default=None
        The minority class. None means the label with the fewest rows in ``y_true``.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.

    Returns
    -------
    float
        NaN, with an ``UndefinedMetricWarning``, if ``y_true`` has no minority row.

    Examples
    --------
    >>> from imblearn_eus.metrics import a_plus_score
    >>> a_plus_score([0, 0, 0, 1, 1], [0, 0, 1, 1, 0])
    0.5
    """
    confusion = _Confusion(y_true, y_pred, pos_label, sample_weight)
    return _warn_if_undefined("A+", confusion.recall(confusion.positive()))


def a_minus_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute A-, the recall of the majority class.

    With more than two classes, all but ``pos_label`` count as one class.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted labels.
    pos_label : label, default=None
        The minority class. None means the label with the fewest rows in ``y_true``.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.

    Returns
    -------
    float
        NaN, with an ``UndefinedMetricWarning``, if ``y_true`` has no majority row,
        or has one label and there is no ``pos_label``.

    Examples
    --------
    >>> from imblearn_eus.metrics import a_minus_score
    >>> a_minus_score([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.75
    """
    confusion = _Confusion(y_true, y_pred, pos_label, sample_weight)
    positive = confusion.positive()
    recall = confusion.recall(None if positive is None else ~positive)
    return _warn_if_undefined("A-", recall)


def g_mean_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute G-mean, the geometric mean of the recalls of all classes.

    With two classes it is ``sqrt(A+ * A-)``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted labels.
    pos_label : label, default=None
        Checked as in :func:`a_plus_score`. The result does not depend on it.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.

    Returns
    -------
    float
        NaN, with an ``UndefinedMetricWarning``, if ``y_true`` has one label only.

    Examples
    --------
    >>> from imblearn_eus.metrics import g_mean_score
    >>> g_mean_score([0, 0, 0, 0, 1], [0, 1, 1, 1, 1])
    0.5
    """
    confusion = _Confusion(y_true, y_pred, pos_label, sample_weight)
    totals = confusion.matrix.sum(axis=1)
    recalls = confusion.matrix.diagonal()[totals > 0] / totals[totals > 0]
    score = np.prod(recalls ** (1 / len(recalls))) if len(recalls) > 1 else np.nan
    return _warn_if_undefined("G-mean", float(score))


def make_scorers(pos_label: Any = None) -> dict[str, Any]:
    """Make the ``scoring`` dictionary for ``cross_validate`` or a grid search.

    Parameters
    ----------
    pos_label : label, default=None
        The minority class. None means the rarest label of each test fold, so name
        it when the classes are close in size.

    Returns
    -------
    dict
        Scorers under the keys ``"a_plus"``, ``"a_minus"`` and ``"g_mean"``.

    Examples
    --------
    >>> from imblearn_eus.metrics import make_scorers
    >>> list(make_scorers(pos_label="fraud"))
    ['a_plus', 'a_minus', 'g_mean']
    """
    return {
        "a_plus": make_scorer(a_plus_score, pos_label=pos_label),
        "a_minus": make_scorer(a_minus_score, pos_label=pos_label),
        "g_mean": make_scorer(g_mean_score, pos_label=pos_label),
    }


class _Confusion:
    """The weighted confusion matrix of checked labels."""

    def __init__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        pos_label: Any,
        sample_weight: ArrayLike | None,
    ) -> None:
        true, pred = check_labels(y_true, "y_true"), check_labels(y_pred, "y_pred")
        check_consistent_length(true, pred)
        weights = check_weights(sample_weight, len(true))
        labels = unique_labels(true, pred)
        self.labels = labels.tolist()
        self.pos_label = pos_label
        # A single label may be a test fold that lacks the minority: no mistake.
        if pos_label is not None and len(labels) > 1 and pos_label not in self.labels:
            raise ValueError(
                f"pos_label={pos_label!r} is not one of the labels {self.labels}."
            )
        true, pred = np.searchsorted(labels, true), np.searchsorted(labels, pred)
        # The spare last label keeps the matrix square when there is only one.
        places = np.arange(len(labels) + 1)
        matrix = confusion_matrix(true, pred, labels=places, sample_weight=weights)
        self.matrix = matrix[:-1, :-1]
        counted = true if weights is None else true[weights > 0]
        self.counts = np.bincount(counted, minlength=len(labels))

    def positive(self) -> Any:
        """Return a mask of the positive label, or None if there is no telling."""
        if self.pos_label is not None:
            return np.array([label == self.pos_label for label in self.labels])
        if np.count_nonzero(self.counts) < 2:
            return None
        rarest = self.counts == self.counts[self.counts > 0].min()
        if rarest.sum() > 1:
            tied = [self.labels[place] for place in np.flatnonzero(rarest)]
            raise ValueError(
                f"The labels {tied} are equally rare in y_true. "
                "Name the minority class with pos_label."
            )
        return rarest

    def recall(self, side: Any) -> float:
        """Return the share of the labels in a mask that was predicted inside it."""
        if side is None or not (total := self.matrix[side].sum()):
            return np.nan
        return float(self.matrix[side][:, side].sum() / total)


def _warn_if_undefined(name: str, score: float) -> float:
    if np.isnan(score):
        warn(
            f"{name} is undefined, and so NaN, because y_true lacks the minority or "
            "the majority class. Stratified folds keep both in every test set.",
            UndefinedMetricWarning,
        )
    return score
