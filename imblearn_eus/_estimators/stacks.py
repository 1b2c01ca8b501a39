"""The threshold and the probabilities of stacks, for two classes or more."""

from copy import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.labels import IGNORED, Target
from imblearn_eus._data.periods import Periods, coarsen, find_immature
from imblearn_eus._data.sample import Sample
from imblearn_eus._data.structure import Structure
from imblearn_eus._estimators.threshold import BaseThresholdClassifier
from imblearn_eus._fit.calibration import (
    ClassDecision,
    check_multiclass_objective,
    recalibrate,
)
from imblearn_eus._fit.objectives import Objective, check_objective
from imblearn_eus._fit.one_vs_rest import (
    Problems,
)
from imblearn_eus._fit.stack import StackFit
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.members import Stack
from imblearn_eus._report.curves import Answers

Self = TypeVar("Self", bound="BaseStackClassifier")


class BaseStackClassifier(BaseThresholdClassifier):
    """A classifier that decides by one stack, or with more classes by one for each.

    A subclass fits ``_stacks``, and then calls ``_decide`` with their held-out scores.
    """

    structure_: list[str]
    _stacks: list[Stack]
    _periods: Periods | None
    _class_subjects: Array | None = None  # of the held-out rows, with several classes

    def with_objective(self: Self, objective: str | Objective) -> Self:
        """Return a copy with the same members, as if fitted for another objective.

        Parameters
        ----------
        objective : str, Cost, MinRecall, MinPrecision or MaxFlagged
            The new objective. With more than two classes, "g_mean" or "f1".

        Returns
        -------
        AutoEUSClassifier
            A fitted copy. This estimator is unchanged.
        """
        check_is_fitted(self)
        other = copy(self)
        other.objective = objective
        other._check_objective()
        other._choose_threshold()
        return other

    @property
    def cv_periods_(self) -> dict[str, Array] | None:
        """The held-out figures in each block of time; None without a time column."""
        check_is_fitted(self)
        if self._periods is None:
            return None
        answers = self._held_out_answers()
        return self._periods.tabulate(answers.codes, answers.predicted, answers.weights)

    def _check_objective(self) -> None:
        check_objective(self.objective)
        if len(self.classes_) > 2:
            check_multiclass_objective(self.objective, len(self.classes_))

    def _decide(
        self,
        fits: list[StackFit],
        problems: Problems,
        sample: Sample,
        rows: EncodedRows,
        structure: Structure,
        costs: Floats | None,
    ) -> None:
        """Set the probabilities and the threshold from the held-out scores.

        ``structure`` and ``costs`` are those of the sample.
        """
        scores, own = np.column_stack([fit.scores for fit in fits]), sample.target
        blocks = self._keep_periods(scores, structure, own)
        weights = None if own.weights is None else sample.expand(own.weights, 0)
        target = replace(own, codes=sample.expand(own.codes, IGNORED), weights=weights)
        scores = sample.expand(scores, np.nan)
        subjects = self._subjects(problems.groups, own)
        subjects = structure.subjects if subjects is None else subjects
        if len(fits) > 1:
            self._class_decision = ClassDecision.fit(scores, target)
            scored = np.isfinite(scores[sample.rows]).any(axis=1)
            self._class_subjects = None if subjects is None else subjects[scored]
            self._choose_threshold()
            return
        copies, blocks, subjects, costs = (
            None if values is None else sample.expand(values, 0)
            for values in (problems.copies, blocks, subjects, costs)
        )
        final = sample.expand(self._score_common_rows(rows.given, own, rows), np.nan)
        held_out = scores[:, 0], target, copies, fits[0].probe_scores, final
        self._fit_decision(*held_out, blocks=blocks, subjects=subjects, costs=costs)

    def _keep_periods(
        self, scores: Floats, structure: Structure, target: Target
    ) -> Array | None:
        """Return each row's block of time, and blank the scores of immature rows."""
        if (times := structure.times) is None:
            return None
        scored = ~np.isnan(scores).all(axis=1)
        late = find_immature(times, target)
        rest = np.flatnonzero(scored if late is None else scored & ~late)
        if late is not None and target.restricted(rest).counts.all():
            scores[late], first = np.nan, coarsen(times, structure.is_date)[late].min()
            self.structure_.append(
                f"The rare labels fade from {structure.time!r} = {first} on, as if not "
                "all were in yet. Those rows do not count towards the threshold, the "
                "probabilities or the held-out figures."
            )
            scored &= ~late
        self._periods = Periods.cut(
            times[scored], target.codes[scored], structure.is_date
        )
        blocks = np.zeros(len(times), dtype=np.intp)
        blocks[scored] = self._periods.blocks
        return blocks

    def _choose_threshold(self) -> None:
        if len(self.classes_) == 2:
            super()._choose_threshold()
            self.best_score_ = self._held_out_score()
            return
        decision, by_label = self._class_decision, np.argsort(self._order.positions)
        offsets, self.best_score_ = decision.choose_offsets(str(self.objective))
        self.threshold_ = offsets[by_label]  # type: ignore[assignment]
        self.cv_decision_function_ = decision.held_out[:, by_label] - offsets[by_label]

    def _reweigh(self, rates: Floats) -> None:
        if len(self._stacks) == 1:
            super()._reweigh(rates)
            return
        codes, weights = self._class_decision.codes, self._class_decision.weights
        weights = weights * (rates * weights.sum() / np.bincount(codes, weights))[codes]
        self._class_decision = replace(self._class_decision, weights=weights)

    def _hold_out(self, scores: Floats, codes: Array, weights: Floats) -> None:
        self._periods = None
        if len(self._stacks) == 1:
            super()._hold_out(scores, codes, weights)
            return
        used, self._class_subjects = weights > 0, None
        self._class_decision = replace(
            self._class_decision,
            held_out=np.where(used[:, np.newaxis], scores, np.nan),
            codes=codes[used],
            weights=weights[used],
        )

    def _recalibrate(self, *, fit_slope: bool) -> tuple[float, Floats]:
        if len(self._stacks) == 1:
            return super()._recalibrate(fit_slope=fit_slope)
        old = self._class_decision
        given = old.scored, old.codes, old.weights
        slope, terms = recalibrate(*given, fit_slope=fit_slope)
        self._class_decision = old.adjusted(slope, terms)
        self._choose_threshold()
        mean = terms @ np.bincount(old.codes, old.weights) / old.weights.sum()
        return slope, terms - mean

    def _held_out_subjects(self) -> Array | None:
        if len(self._stacks) == 1:
            return super()._held_out_subjects()
        return self._class_subjects

    def _held_out_answers(self) -> Answers:
        if len(self._stacks) == 1:
            return super()._held_out_answers()
        decision = self._class_decision
        logits = decision.scored
        predicted = (logits - np.take(self.threshold_, self._order.positions)).argmax(1)
        return Answers(decision.codes, predicted, softmax(logits, 1), decision.weights)

    def _raw_scores(self, block: Table) -> Floats:
        if len(self._stacks) == 1:
            return self._stacks[0].values(block)
        scores = np.column_stack([stack.values(block) for stack in self._stacks])
        return self._class_decision.logits(scores)

    def _scores(self, block: Table) -> Floats:
        if len(self._stacks) == 1:
            return super()._scores(block)
        offsets: Floats = np.take(self.threshold_, self._order.positions)
        return self._raw_scores(block) - offsets

    def _probabilities(self, block: Table) -> Floats:
        if len(self._stacks) == 1:
            return super()._probabilities(block)
        by_code = softmax(self._raw_scores(block), axis=1)
        return np.asarray(by_code[:, np.argsort(self._order.positions)])
