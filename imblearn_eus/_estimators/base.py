"""What the estimators share: safe refits, and prediction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.process_state import limit_threads, predicting
from imblearn_eus._base.saved import FORMAT_VERSION, SavedEstimator
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.folds import Split, make_folds, trainable_folds
from imblearn_eus._data.labels import (
    MINORITY,
    ClassOrder,
    Target,
    check_groups,
    encode_target,
    warn_if_misaligned,
)
from imblearn_eus._data.manifest import describe_fit, describe_whole
from imblearn_eus._data.rows import check_column_names, check_table, column_names
from imblearn_eus._data.sample import Draw
from imblearn_eus._fit.weights import temper_weights
from imblearn_eus._svm.diagnostics import warn_if_distant
from imblearn_eus._tables.frames import Records, are_records
from imblearn_eus._tables.leaks import warn_if_resampled


class BaseRareClassifier(ClassifierMixin, SavedEstimator):
    """A classifier whose answers all derive from one score per row and class code."""

    n_jobs: int | None
    verbose: int
    n_features_in_: int
    _order: ClassOrder
    _columns: list[str] | None
    _most_hashed_cells: int | None = None  # of the training table, for the manifest

    def decision_function(self, X: Table) -> Floats:
        """Return the scores that ``predict`` follows; the class says what they are.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given; or a dict, or a list of dicts.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, positive for ``classes_[1]``. With more, largest for
            the predicted class.
        """
        return self._map_rows(X, self._decision)

    def predict(self, X: Table) -> Array:
        """Predict class labels.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given; or a dict, or a list of dicts.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        return self._map_rows(X, self._labels)

    def _scores(self, block: Table) -> Floats:
        """Return scores by code for a block of rows."""
        raise NotImplementedError

    def _outliers(self, block: Table) -> Array | None:
        """Tell which of a few rows are unlike the training rows, if that is known."""
        return None

    def _cost_per_row(self) -> int | None:
        """Return the multiplications per predicted row, if they are known."""
        return None

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put the old model back if a fit raises or is interrupted."""
        before = dict(vars(self))
        try:
            with limit_threads():
                yield
            self.format_version_ = FORMAT_VERSION
        except BaseException:
            self.__dict__ = before
            raise

    def _check_training_data(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Table, Target]:
        X = check_table(self, X, reset=True)
        target = self._check_target(X, y, sample_weight)
        self._columns = column_names(X)
        return X, target

    def _check_target(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        draw: Draw | None = None,
    ) -> Target:
        target = encode_target(y, sample_weight)
        target = target if draw is None else draw.weigh(target)
        if X.shape[0] != len(target.codes):
            raise ValueError(
                "X and y have inconsistent numbers of samples: "
                f"{X.shape[0]} and {len(target.codes)}."
            )
        warn_if_misaligned(X, y=y, sample_weight=sample_weight)
        self._order, self.classes_ = target.order, target.order.classes
        self.minority_class_ = target.order.by_code[MINORITY]
        self._manifest = describe_fit(X, y, target, self._most_hashed_cells)
        if draw is None:
            return temper_weights(X, target)
        self._manifest |= describe_whole(target)
        return target

    def _split(
        self, cv: Any, X: Table, target: Target, groups: ArrayLike | None, seed: int
    ) -> tuple[list[Split], Array | None]:
        """Return the splits that can be trained on, and which rows are copies."""
        warn_if_misaligned(X, groups=groups)
        warn_if_resampled(X, target.codes)
        copies = find_copies(X, target)
        splits = make_folds(cv, X, target, groups, seed, copies=copies)
        return trainable_folds(splits, target), copies

    @staticmethod
    def _subjects(groups: ArrayLike | None, target: Target) -> Array | None:
        """Return a number for each row's group, if there are groups."""
        if groups is None:
            return None
        names = check_groups(groups, len(target.codes))
        return np.unique(names, return_inverse=True)[1]

    def _require_two_classes(self) -> None:
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported by {type(self).__name__}, "
                f"but y has {len(self.classes_)} classes. EUSClassifier takes more "
                "than two classes, and so does AutoEUSClassifier."
            )

    def _try_out(self) -> None:
        check_column_names(row := np.zeros((1, self.n_features_in_)), self._columns)
        with np.errstate(all="ignore"):
            self._labels(row)

    def _workers(self) -> Workers:
        return Workers(self.n_jobs, self.verbose)

    def _decision(self, block: Table) -> Floats:
        return self._order.orient(self._scores(block))

    def _labels(self, block: Table) -> Array:
        return self._order.decide(self._decision(block))

    def _map_rows(self, X: Table, method: Callable[[Table], Array]) -> Array:
        check_is_fitted(self)
        with predicting():
            if are_records(X) and X:
                X = Records(X).to_pandas(self._columns)
            if are_records(X) or getattr(X, "shape", ()) == (0, self.n_features_in_):
                return method(np.zeros((1, self.n_features_in_)))[:0]
            X = check_table(self, X, reset=False)
            # Older scikit-learns do not see the names of newer polars frames.
            check_column_names(X, self._columns)
            result = map_blocks(method, X, self.n_jobs, self._cost_per_row())
            warn_if_distant(X, self._outliers)
        return result
