"""Fitted members that answer in the user's labels, on the user's raw rows."""

from dataclasses import dataclass, field, replace
from math import comb
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score
from sklearn.utils import ClassifierTags, Tags, TargetTags, check_array
from sklearn.utils.metaestimators import available_if

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.records import record
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.labels import ClassOrder
from imblearn_eus._data.rows import check_column_names, dense_rows, numeric_rows
from imblearn_eus._svm.kernel import KernelTable, score_classes

_NOT_TRAINABLE = (
    "This member is a view of a fitted model and keeps no training settings, so it "
    "cannot be cloned or fitted. Clone the model, or the classifier that it was given."
)


@dataclass(frozen=True, eq=False)
class MemberView:
    """A fitted part of a model that users can ask as they would a classifier."""

    order: ClassOrder
    columns: list[str] | None = field(default=None, kw_only=True)

    @property
    def classes_(self) -> Array:
        """The user's labels, sorted."""
        return self.order.classes

    def __sklearn_tags__(self) -> Tags:
        return Tags("classifier", TargetTags(True), classifier_tags=ClassifierTags())

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> NoReturn:
        raise TypeError(_NOT_TRAINABLE)

    def fit(self, X: Table, y: ArrayLike) -> NoReturn:
        """Refuse. scikit-learn's inspection tools only ask that this method exist."""
        raise TypeError(_NOT_TRAINABLE)

    def predict(self, X: Table) -> Array:
        """Predict the user's labels."""
        raise NotImplementedError

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the accuracy of ``predict``."""
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def _check_rows(self, X: Table, n_features: int) -> Table:
        check_column_names(X, self.columns)
        X = check_array(X, accept_sparse="csr")
        if X.shape[1] != n_features:
            raise ValueError(
                f"X has {X.shape[1]} features, but this member expects {n_features}."
            )
        return X


@record("kernel_member")
@dataclass(frozen=True, eq=False, repr=False)
class KernelMember(MemberView):
    """An RBF SVM that is a column of a kernel table for each pair of its classes."""

    table: KernelTable
    index: int
    break_ties: bool = False

    def __repr__(self) -> str:
        return f"KernelMember(index={self.index}, gamma={self.table.gamma:.4g})"

    def decision_function(self, X: Table) -> Floats:
        """Return the SVM's decision values, laid out as those of an SVC are."""
        if len(self.classes_) == 2:
            return self.order.orient(self._values(X)[:, 0])
        _, scores = score_classes(self._values(X).T, len(self.classes_))
        return scores.T[:, np.argsort(self.order.positions)]

    def predict(self, X: Table) -> Array:
        """Predict the user's labels."""
        if len(self.classes_) == 2:
            return self.order.decide(self.decision_function(X))
        wins, scores = score_classes(self._values(X).T, len(self.classes_))
        codes: Array = (scores if self.break_ties else wins).argmax(axis=0)
        return self.order.by_code[codes]

    def _values(self, X: Table) -> Floats:
        own = self.table.part(self.index, comb(len(self.classes_), 2))
        return map_blocks(
            lambda block: own.values(numeric_rows(block)),
            self._check_rows(X, own.n_features),
        )


@record("coded_member")
@dataclass(frozen=True, eq=False, repr=False)
class CodedMember(MemberView):
    """A classifier that was fitted on class codes, and perhaps on centred rows."""

    estimator_: Estimator
    centre: Floats | None = None

    def __repr__(self) -> str:
        return f"CodedMember({self.estimator_!r})"

    def rows(self, X: Table) -> Table:
        """Return X as ``estimator_`` expects it."""
        X = self._check_rows(X, self.estimator_.n_features_in_)
        return numeric_rows(X) if self.centre is None else dense_rows(X) - self.centre

    def predict(self, X: Table) -> Array:
        """Predict the user's labels."""
        codes: Array = self.estimator_.predict(self.rows(X))
        return self.order.by_code[codes]

    @available_if(lambda self: hasattr(self.estimator_, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Table) -> Floats:
        """Return decision values, laid out by ``classes_``."""
        values: Floats = self.estimator_.decision_function(self.rows(X))
        if values.ndim == 1:  # positive for code 1, the majority
            return -self.order.sign * values
        return values[:, np.argsort(self.order.positions)]

    @available_if(lambda self: hasattr(self.estimator_, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Table) -> Floats:
        """Return probabilities, laid out by ``classes_``."""
        probabilities: Floats = self.estimator_.predict_proba(self.rows(X))
        return probabilities[:, np.argsort(self.order.positions)]


def with_columns(member: Estimator, columns: list[str] | None) -> Estimator:
    """Return a member for users, which checks the column names of a frame."""
    if isinstance(member, ThresholdMember):
        return member.estimator
    return (
        replace(member, columns=columns) if isinstance(member, MemberView) else member
    )


@record("threshold_member")
@dataclass(frozen=True, eq=False)
class ThresholdMember:
    """A two-class member, with decision values that are zero at its threshold."""

    estimator: Estimator
    uses_probability: bool
    positive: int  # the place in ``classes_`` of the class whose score is cut
    threshold: float

    def predict(self, X: Table) -> Array:
        """Predict the user's labels."""
        return np.asarray(self.estimator.predict(X))

    def decision_function(self, X: Table) -> Floats:
        """Return values that are positive where ``predict`` gives ``classes_[1]``."""
        sign = 1 if self.positive else -1
        if self.uses_probability:
            scores = self.estimator.predict_proba(X)[:, self.positive]
            margins = 2 * (scores - self.threshold)
        else:
            margins = sign * self.estimator.decision_function(X) - self.threshold
        # A score right on the threshold belongs to the positive class.
        return np.asarray(sign * np.where(margins == 0, 1e-12, margins))
