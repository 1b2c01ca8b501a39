"""What the estimators that learn a threshold and probabilities have in common."""

from copy import copy
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.atomic_writes import FilePath
from imblearn_eus._base.checks import require
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._data.copies import find_common_rows
from imblearn_eus._data.labels import Target, warn_if_misaligned
from imblearn_eus._data.rows import take_rows
from imblearn_eus._estimators.base import BaseRareClassifier
from imblearn_eus._fit.calibration import Calibration, two_columns
from imblearn_eus._fit.held_out import HeldOut, match_spread
from imblearn_eus._fit.objectives import Objective, check_objective
from imblearn_eus._report.curves import Answers, compute_curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Self = TypeVar("Self", bound="BaseThresholdClassifier")


class BaseThresholdClassifier(BaseRareClassifier):
    """A classifier that sets its threshold and probabilities from held-out scores.

    A subclass supplies ``_raw_scores``, and ends its ``fit`` with ``_fit_decision``.
    """

    objective: str | Objective

    def predict_proba(self, X: Table) -> Floats:
        """Return probabilities, calibrated to the class frequencies seen in ``fit``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A column for each of ``classes_``. They do not depend on the threshold.
        """
        return self._map_rows(X, self._probabilities)

    def operating_points(self) -> dict[str, Floats]:
        """Tabulate what each threshold would do to the held-out rows.

        Returns
        -------
        dict of ndarray
            Columns for a DataFrame: ``threshold``, ``recall``, ``a_minus``,
            ``precision``, ``share_flagged`` and ``probability``. Thresholds rise, and
            ``with_threshold`` takes any of them. ``probability`` is the same cut on
            the scale of the minority's column of ``predict_proba``.
        """
        self._check_has_threshold("operating_points")
        points = self._held_out.operating_points()
        return points | {"probability": expit(self._calibration(points["threshold"]))}

    def with_objective(self: Self, objective: str | Objective) -> Self:
        """Return a copy with the same members, and the threshold for a new objective.

        Parameters
        ----------
        objective : {"g_mean", "f1", "mcc"}, Cost, MinRecall, MinPrecision or MaxFlagged
            What the new threshold is chosen for.

        Returns
        -------
        estimator
            A fitted copy. This estimator is unchanged.
        """
        self._check_has_threshold("with_objective")
        other = copy(self)
        other.objective = objective
        other._choose_threshold()
        return other

    def with_threshold(self: Self, threshold: float) -> Self:
        """Return a copy that flags the rows whose score is at least ``threshold``.

        Parameters
        ----------
        threshold : float
            A value on the scale of ``threshold_``, such as one from the ``threshold``
            column of ``operating_points()``. It is not a probability.

        Returns
        -------
        estimator
            A fitted copy. Fitting it again lets ``objective`` choose the threshold.
        """
        self._check_has_threshold("with_threshold")
        if not isinstance(threshold, Real) or not np.isfinite(float(threshold)):
            raise ValueError(f"threshold must be a finite number; got {threshold!r}.")
        other = copy(self)
        other._set_threshold(float(threshold))
        return other

    def plot(
        self,
        path: FilePath | None = None,
        *,
        X: Table = None,
        y: ArrayLike | None = None,
    ) -> "Figure":
        """Draw precision and recall, calibration, and the most important columns.

        Precision and recall are drawn against the share of rows that is flagged, with
        the point that ``predict`` has. With more than two classes, each of the five
        rarest is set against the rest. This needs matplotlib.

        Parameters
        ----------
        path : path, default=None
            Where to save the figure, in the format that its ending names.
        X, y : table and array-like, default=None
            New rows and their labels. None means the held-out scores of ``fit``.

        Returns
        -------
        matplotlib.figure.Figure
        """
        check_is_fitted(self)
        require("compare", "matplotlib")
        from imblearn_eus._base.figures import save
        from imblearn_eus._report.plots import plot_model

        if (X is None) != (y is None) or hasattr(path, "shape"):
            raise ValueError("To plot new rows, pass both by name: plot(X=X, y=y).")
        answers = self._held_out_answers() if y is None else self._new_answers(X, y)
        curves = compute_curves(answers, self._order.by_code.tolist())
        which = "held-out" if y is None else "new"
        title = f"{type(self).__name__} on {len(answers.codes):,} {which} rows"
        return save(plot_model(curves, self._named_importances(), title), path)

    def _raw_scores(self, block: Table) -> Floats:
        """Return scores that rise towards the minority, for a block of rows."""
        raise NotImplementedError

    def _fit_decision(
        self,
        scores: Floats,
        target: Target,
        copies: Array | None,
        fold_scores: Floats,
        final_scores: Floats | None = None,
        *,
        blocks: Array | None = None,
        subjects: Array | None = None,
    ) -> None:
        """Set the probabilities and the threshold from each row's held-out score.

        A row that was never held out has NaN. ``fold_scores`` is for ``match_spread``,
        and ``final_scores`` comes from ``_score_common_rows``.
        """
        self._scored = ~np.isnan(scores)
        rows = np.flatnonzero(self._scored)
        held_out = HeldOut.of_rows(
            scores[rows], rows, target, copies, blocks=blocks, subjects=subjects
        )
        if final_scores is not None and not np.isnan(final_scores).all():
            held_out = replace(held_out, final_scores=final_scores[rows])
        self._held_out = replace(held_out, scores=match_spread(held_out, fold_scores))
        self._calibration = Calibration.fit(self._held_out)
        self._choose_threshold()

    def _score_common_rows(self, X: Table, target: Target, rows: Table) -> Floats:
        """Return the score of each row of X that has many equals, and else NaN.

        Each fold gives such rows another score, which hides that the finished model
        flags all of them or none. ``rows`` is X as ``_raw_scores`` takes it.
        """
        scores = np.full(X.shape[0], np.nan)
        if sets := find_common_rows(X, target):
            firsts = take_rows(rows, np.array([equal[0] for equal in sets]))
            for equal, score in zip(sets, self._raw_scores(firsts), strict=True):
                scores[equal] = score
        return scores

    def _choose_threshold(self) -> None:
        objective = check_objective(self.objective)
        self._set_threshold(objective.choose_threshold(self._held_out))

    def _set_threshold(self, threshold: float) -> None:
        self.threshold_ = threshold
        self.cv_decision_function_ = np.full(len(self._scored), np.nan)
        margins = self._held_out.scores - threshold
        self.cv_decision_function_[self._scored] = self._order.orient(margins)

    def _held_out_answers(self) -> Answers:
        rows = self._held_out
        probabilities = expit(self._calibration(rows.scores))[:, np.newaxis]
        codes, predicted = 1 - rows.is_minority, 1 - (rows.scores >= self.threshold_)
        return Answers(codes, predicted, probabilities, rows.weights)

    def _new_answers(self, X: Table, y: ArrayLike) -> Answers:
        codes = self._order.codes_of(column_or_1d(y))
        predicted = self._order.codes_of(self.predict(X))
        check_consistent_length(predicted, codes)
        warn_if_misaligned(X, y=y)
        with collect_warnings():  # They were given by ``predict``.
            probabilities = self.predict_proba(X)[:, self._order.positions]
        return Answers(codes, predicted, probabilities, np.ones(len(codes)))

    def _predict_with_proba(self, X: Table) -> tuple[Array, Floats]:
        """Return what ``predict`` and ``predict_proba`` do, for the cost of one."""
        decision = self.decision_function(X)
        if decision.ndim == 1:
            sign = self._order.sign
            log_odds = self._calibration(sign * decision + self.threshold_)
            return self._order.decide(decision), two_columns(sign * log_odds)
        return self._order.decide(decision), softmax(decision + self.threshold_, axis=1)

    def _named_importances(self) -> dict[Any, float]:
        sizes = self.feature_importances_  # type: ignore[attr-defined]
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(len(sizes))])
        return dict(zip(names, sizes, strict=True))

    def _check_has_threshold(self, method: str) -> None:
        check_is_fitted(self)
        if len(self.classes_) > 2:
            raise ValueError(
                f"{method} needs two classes, which one threshold divides. This "
                f"model has {len(self.classes_)} classes."
            )

    def _scores(self, block: Table) -> Floats:
        return self._raw_scores(block) - self.threshold_

    def _probabilities(self, block: Table) -> Floats:
        log_odds = self._calibration(self._raw_scores(block))
        return two_columns(self._order.sign * log_odds)
