"""What the estimators that learn a threshold and probabilities have in common."""

from collections.abc import Mapping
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
from imblearn_eus._base.checks import check_positive, require
from imblearn_eus._base.records import field_values
from imblearn_eus._base.user_warnings import collect_warnings, warn
from imblearn_eus._data.copies import find_common_rows
from imblearn_eus._data.labels import (
    MINORITY,
    ClassOrder,
    Target,
    check_labels,
    check_weights,
    warn_if_misaligned,
)
from imblearn_eus._data.manifest import MANY_SEEN, is_training_table
from imblearn_eus._data.rows import take_rows
from imblearn_eus._estimators.base import BaseRareClassifier
from imblearn_eus._fit.calibration import Calibration, recalibrate, two_columns
from imblearn_eus._fit.held_out import HeldOut, match_spread
from imblearn_eus._fit.objectives import (
    Cost,
    Objective,
    RowCosts,
    check_objective,
    cost_columns,
)
from imblearn_eus._report.curves import Answers, compute_curves
from imblearn_eus._tables.columns import CROWD

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Self = TypeVar("Self", bound="BaseThresholdClassifier")

_FEWEST_ROWS = 10


class BaseThresholdClassifier(BaseRareClassifier):
    """A classifier that sets its threshold and probabilities from held-out scores.

    A subclass supplies ``_raw_scores``, and ends its ``fit`` with ``_fit_decision``.
    """

    objective: str | Objective
    _row_costs: RowCosts | None = None
    _held_out_costs: dict[str, Floats] | None = None  # by the name of their column

    def predict_proba(self, X: Table) -> Floats:
        """Return probabilities, calibrated to the class frequencies seen in ``fit``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given; or a dict, or a list of dicts.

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

    def with_base_rate(self: Self, rate: float | Mapping[Any, float]) -> Self:
        """Return a copy for rows among which the minority is more or less common.

        It assumes that each class looks as it did in ``fit``. The probabilities move
        to the new rate, and ``objective`` chooses the threshold again.

        Parameters
        ----------
        rate : float or dict
            The minority's share of the new rows, between 0 and 1; or the share of
            every class, by its label, which more than two classes need.

        Returns
        -------
        estimator
            A fitted copy with the same members. This estimator is unchanged.
        """
        check_is_fitted(self)
        other = copy(self)
        other._reweigh(_check_rates(rate, self._order))
        other._recalibrate(fit_slope=False)
        return other

    def with_calibration(
        self: Self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Return a copy whose probabilities and threshold suit some recent rows.

        The log-odds get a new slope and intercept. These rows then stand in for the
        held-out rows of ``fit``, as in ``best_score_`` and ``operating_points()``.

        Parameters
        ----------
        X : table of shape (n_samples, n_features)
            Rows that the model was not fitted on.
        y : array-like of shape (n_samples,)
            Their labels, with at least ten rows of every class.
        sample_weight : array-like of shape (n_samples,), default=None
            Rows of weight zero are left out.

        Returns
        -------
        estimator
            A fitted copy with the same members. This estimator is unchanged.
        """
        check_is_fitted(self)
        codes = self._order.codes_of(check_labels(y, "y"))
        weights = check_weights(sample_weight, len(codes))
        weights = np.ones(len(codes)) if weights is None else weights
        warn_if_misaligned(X, y=y, sample_weight=sample_weight)
        scores = self._map_rows(X, self._scores_and_costs)
        check_consistent_length(scores, codes)
        counts = np.bincount(codes[weights > 0], minlength=len(self.classes_))
        if counts.min() < _FEWEST_ROWS:
            raise ValueError(
                f"with_calibration needs at least {_FEWEST_ROWS} rows of every class, "
                f"but y has {counts.min()} of "
                f"{self._order.by_code.tolist()[counts.argmin()]!r}. If you know the "
                "new rate, use with_base_rate."
            )
        manifest = getattr(self, "_manifest", {})
        if is_training_table(manifest, X, codes, self._most_hashed_cells):
            warn(
                "X is the table that the model was fitted on, so the copy will be too "
                "sure of itself. Give with_calibration other rows."
            )
        elif (share := self._share_seen(X)) >= MANY_SEEN:
            warn(
                f"The model was fitted on about {share:.0%} of these rows, so the copy "
                "will be too sure of itself. Give with_calibration only the others."
            )
        other = copy(self)
        other._manifest = manifest | {"is_recalibrated": True}
        other._hold_out(scores, codes, weights)
        other._recalibrate(fit_slope=True)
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
        costs: Floats | None = None,
    ) -> None:
        """Set the probabilities and the threshold from each row's held-out score.

        A row that was never held out has NaN. ``fold_scores`` is for ``match_spread``,
        ``final_scores`` comes from ``_score_common_rows``, and ``costs`` from
        ``_training_costs``.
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
        self._keep_costs(None if costs is None else costs[rows])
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
        if (row_costs := self._plan_row_costs()) is None:
            self._set_threshold(objective.choose_threshold(self._held_out))
            return
        cut = self._break_even(self._typical_costs(row_costs))
        self._set_threshold(float(cut), row_costs)

    def _set_threshold(self, threshold: float, costs: RowCosts | None = None) -> None:
        self.threshold_, self._row_costs = threshold, costs
        self.cv_decision_function_ = np.full(len(self._scored), np.nan)
        margins = self._order.orient(self._held_out_margins())
        self.cv_decision_function_[self._scored] = margins
        if costs is not None:
            self.best_score_ = self._held_out_score()

    def _held_out_margins(self) -> Floats:
        costs = self._known_costs()
        cuts = self.threshold_ if costs is None else self._break_even(costs)
        return np.asarray(self._held_out.scores - cuts)

    def _held_out_score(self) -> float:
        """Return the objective's score; NaN if the rows' own costs were not kept."""
        rows = self._held_out
        if self._row_costs is None:
            return check_objective(self.objective).best_threshold(rows)[1]
        if (costs := self._known_costs()) is None:
            return np.nan
        wrong = (self._held_out_margins() >= 0) != rows.is_minority
        losses = wrong * np.where(rows.is_minority, *costs.T)
        return -float(np.average(losses, weights=rows.weights))

    def _held_out_subjects(self) -> Array | None:
        return self._held_out.subjects

    def _held_out_answers(self) -> Answers:
        rows = self._held_out
        probabilities = expit(self._calibration(rows.scores))[:, np.newaxis]
        codes, predicted = 1 - rows.is_minority, 1 - (self._held_out_margins() >= 0)
        return Answers(codes, predicted, probabilities, rows.weights)

    def _reweigh(self, rates: Floats) -> None:
        """Give the classes these shares of the held-out rows."""
        self._held_out = self._held_out.at_rate(rates[MINORITY])

    def _hold_out(self, scores: Floats, codes: Array, weights: Floats) -> None:
        """Replace the held-out rows. ``scores`` comes from ``_scores_and_costs``."""
        self._scored = used = weights > 0
        rare = codes[used] == MINORITY
        self._held_out = HeldOut(scores[used, 0].copy(), rare, weights[used])
        self._keep_costs(None if self._row_costs is None else scores[used, 1:])

    def _recalibrate(self, *, fit_slope: bool) -> tuple[float, Floats]:
        """Suit the held-out rows; return the factor and terms of the log-odds."""
        rows, line = self._held_out, self._calibration
        logits = np.outer(line(rows.clipped().scores), [1, 0])
        slope, terms = recalibrate(
            logits, 1 - rows.is_minority, rows.weights, fit_slope=fit_slope
        )
        self._calibration = replace(line, log_odds=slope * line.log_odds + terms[0])
        self._choose_threshold()
        self.best_score_ = self._held_out_score()
        return slope, terms[:1]

    def _locate_number(self, name: str) -> tuple[int, float, float]:
        """Return a column's place in ``_numbers``, and the line back to its units."""
        raise NotImplementedError

    def _numbers(self, block: Table) -> Floats:
        """Return the numeric columns that the members read."""
        raise NotImplementedError

    def _quantiles(self) -> Floats:
        """Return rows of ``_numbers`` that hold each column's training quantiles."""
        raise NotImplementedError

    def _plan_row_costs(self) -> RowCosts | None:
        if not isinstance(cost := self.objective, Cost) or not cost_columns(cost):
            return None
        lines = [
            self._locate_number(each) if isinstance(each, str) else (0, 0.0, each)
            for each in (cost.false_negative, cost.false_positive)
        ]
        places, factors, constants = np.array(lines, dtype=float).T.copy()
        return RowCosts(places.astype(np.int64), factors, constants)

    def _read_costs(self, row_costs: RowCosts, numbers: Floats) -> Floats:
        costs = row_costs(numbers)
        # Undoing a standardisation may leave a zero slightly negative.
        if (negative := costs < -1e-9 * np.abs(row_costs.constants)).any():
            raise ValueError(
                f"A cost cannot be negative, but a column of the objective "
                f"{self.objective!r} holds {costs[negative].min():g}."
            )
        return costs

    def _typical_costs(self, row_costs: RowCosts) -> Floats:
        """Return the median of each cost, among the training rows that have one."""
        costs = self._read_costs(row_costs, self._quantiles()).T
        return np.array([np.median(c[c > 0]) if c.max() > 0 else 0 for c in costs])

    def _keep_costs(self, costs: Floats | None) -> None:
        """Keep the held-out rows' costs, each as a mean of several, for privacy."""
        self._held_out_costs = None
        if costs is not None:
            names = field_values(self.objective).values()
            self._held_out_costs = {
                name: _microaggregate(column)
                for name, column in zip(names, costs.T, strict=True)
                if isinstance(name, str)
            }

    def _known_costs(self) -> Floats | None:
        """Return each held-out row's two costs, if they differ and were kept."""
        kept = self._held_out_costs or {}
        if self._row_costs is None or not kept.keys() >= {
            *cost_columns(self.objective)
        }:
            return None
        costs = (kept.get(c, c) for c in field_values(self.objective).values())
        return np.column_stack(np.broadcast_arrays(*costs))

    def _training_costs(self, numbers: Table) -> Floats | None:
        """Return the training rows' costs, if they have their own."""
        if (row_costs := self._plan_row_costs()) is None:
            return None
        return self._read_costs(row_costs, self._numbers(numbers))

    def _break_even(self, costs: Floats) -> Floats:
        return self._calibration.invert(RowCosts.break_even(costs))

    def _offset(self, block: Table) -> Floats | float:
        """Return how far each row's threshold is above ``threshold_``."""
        if self._row_costs is None:
            return 0.0
        return self._break_even(self._block_costs(block)) - self.threshold_

    def _costs_of(self, X: Table) -> Floats:
        """Return each row's two costs, of a model that reads them from columns."""
        with collect_warnings():
            return self._map_rows(X, self._block_costs)

    def _block_costs(self, block: Table) -> Floats:
        assert self._row_costs is not None
        return self._read_costs(self._row_costs, self._numbers(block))

    def _share_seen(self, X: Table) -> float:
        """Estimate which share of X was in the training table; 0 if that is unknown."""
        return 0.0

    def _scores_and_costs(self, block: Table) -> Floats:
        columns = [self._raw_scores(block)]
        if self._row_costs is not None:
            columns.append(self._block_costs(block))
        return np.column_stack(columns)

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
        if len(self.classes_) > 2:
            decision = self.decision_function(X)
            return self._order.decide(decision), softmax(decision + self.threshold_, 1)

        def answer(block: Table) -> Floats:
            scores = self._raw_scores(block)
            margins = scores - self.threshold_ - self._offset(block)
            return np.column_stack([margins, self._calibration(scores)])

        margins, log_odds = self._map_rows(X, answer).T
        labels = self._order.decide(self._order.orient(margins))
        return labels, two_columns(self._order.sign * log_odds)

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
        return self._raw_scores(block) - self.threshold_ - self._offset(block)

    def _probabilities(self, block: Table) -> Floats:
        log_odds = self._calibration(self._raw_scores(block))
        return two_columns(self._order.sign * log_odds)


def _check_rates(rate: Any, order: ClassOrder) -> Floats:
    """Return the share of each class, by code."""
    labels = order.by_code.tolist()
    if len(labels) == 2 and not isinstance(rate, Mapping):
        return np.array([share := check_positive("rate", rate, below=1), 1 - share])
    if not isinstance(rate, Mapping) or set(rate) != set(labels):
        raise ValueError(
            f"rate must be a dict with a share for each of the classes "
            f"{order.classes.tolist()}; got {rate!r}."
        )
    shares = np.array(
        [check_positive(f"rate[{c!r}]", rate[c], below=1) for c in labels]
    )
    if abs(shares.sum() - 1) > 0.01:
        raise ValueError(f"The shares in rate must add up to 1, not {shares.sum():g}.")
    return np.asarray(shares / shares.sum())


def _microaggregate(values: Floats) -> Floats:
    """Replace each value by the mean of the few that are next to it in size."""
    ranks = values.argsort(kind="stable").argsort()
    groups = ranks * max(len(values) // CROWD, 1) // len(values)
    return np.asarray((np.bincount(groups, values) / np.bincount(groups))[groups])
