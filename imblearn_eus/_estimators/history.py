"""What known days and subjects add to a stack's scores, and to its threshold."""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.labels import Target
from imblearn_eus._data.sample import Sample
from imblearn_eus._estimators.stacks import BaseStackClassifier
from imblearn_eus._fit.history import (
    choose_offsets,
    fit_history,
    score_cohorts,
    score_returns,
)
from imblearn_eus._fit.importance import Importance
from imblearn_eus._fit.objectives import RowCosts, check_objective
from imblearn_eus._fit.stack import StackFit
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.history import KNOWN_SUBJECT, History, KnownRows
from imblearn_eus._model.reader import (
    Reading,
)


class BaseHistoryClassifier(BaseStackClassifier):
    """A classifier whose scores gain a term for each known day and subject.

    A subclass calls ``_fit_history`` after ``_decide``. It then passes ``KnownRows`` to
    be scored with their history, or plain encoded rows to be scored without.
    """

    _history: History | None
    _offsets: Floats | None  # of the threshold in each cohort, under a constraint
    _cohorts: dict[int, Floats]  # the held-out scores, were the rows of each cohort
    _history_sizes: dict[int, float]  # its mean absolute part, by a column's place
    _importance: Importance | None = None  # if it was measured on held-out rows

    def _fit_history(
        self,
        fits: list[StackFit],
        reading: Reading,
        target: Target,
        sample: Sample,
        rows: EncodedRows,
        has_forest: bool,
        rng: np.random.RandomState,
    ) -> None:
        """Learn what known days and subjects add, and the thresholds for those."""
        used, scores = target.used_rows, np.column_stack([fit.scores for fit in fits])
        scores = sample.expand(scores, np.nan)[used]
        is_binary, target = len(fits) == 1, target.restricted(used)
        calibrate = self._calibration if is_binary else self._class_decision.logits
        log_odds, places = calibrate(scores), used.searchsorted(sample.rows)
        encoded = (places, rows) if has_forest else None
        # Without scores of their own, a subject's other rows can only be counted.
        has_subjects = reading.structure.subjects is not None
        is_cut = len(places) < len(used) and has_subjects and target.weights is None
        weights = None
        if is_cut or reading.is_sample:
            weights = sample.expand(sample.target.weights_of(np.arange(len(places))), 0)
        if not (
            fitted := fit_history(reading, target, log_odds, encoded, rng, weights)
        ):
            return
        self._history, terms = fitted
        shifts = self._shifts(np.nan_to_num(scores), np.nan_to_num(terms))
        evenly = 1 / target.counts[target.codes] / len(target.counts)
        sources = [part.source for part in self._history.parts]
        sizes = np.abs(shifts).sum(axis=2) @ evenly
        self._history_sizes = dict(zip(sources, sizes.tolist(), strict=True))
        if self._importance is not None:
            self._importance = self._importance.with_terms(
                sources, terms, log_odds, target.codes
            )
        if not is_binary:
            return
        returns, subjects = np.full(len(places), np.nan), reading.structure.subjects
        if self._history.subject is not None and subjects is not None:
            returns = score_returns(self._stacks[0], rows, subjects[places], rng)
        self._cohorts = score_cohorts(
            self._history,
            terms[:, self._scored[used], 0],
            self._held_out.scores,
            returns[self._scored[sample.rows]],
            self._calibration,
        )
        self._choose_offsets()

    def _choose_threshold(self) -> None:
        super()._choose_threshold()
        if len(self.classes_) == 2:
            self._choose_offsets()

    def _choose_offsets(self) -> None:
        objective = check_objective(self.objective)
        self._offsets = choose_offsets(objective, self._held_out, self._cohorts)

    def _set_threshold(self, threshold: float, costs: RowCosts | None = None) -> None:
        super()._set_threshold(threshold, costs)
        self._offsets = None

    def _hold_out(self, scores: Floats, codes: Array, weights: Floats) -> None:
        self._cohorts = {}  # These scores include the history.
        super()._hold_out(scores, codes, weights)

    def _recalibrate(self, *, fit_slope: bool) -> tuple[float, Floats]:
        slope, terms = super()._recalibrate(fit_slope=fit_slope)
        if self._history is not None:
            self._history = self._history.adjusted(slope, terms)
        return slope, terms

    def _raw_scores(self, block: EncodedRows | KnownRows) -> Floats:
        if not isinstance(block, KnownRows):
            return super()._raw_scores(block)
        scores = super()._raw_scores(block.encoded)
        return np.asarray(scores + self._history_parts(block, scores).sum(axis=0))

    def _history_parts(self, block: KnownRows, scores: Floats) -> Floats:
        """Return how far each part of the history moves the members' scores."""
        assert self._history is not None
        if scores.ndim > 1:
            return self._history.terms(block.found, block.encoded, scores)
        log_odds = self._calibration(scores)[:, np.newaxis]
        terms = self._history.terms(block.found, block.encoded, log_odds)
        return self._shifts(scores[:, np.newaxis], terms)[:, :, 0]

    def _shifts(self, scores: Floats, terms: Floats) -> Floats:
        """Put terms of the log-odds, one after another, on the scale of the scores."""
        if len(self._stacks) > 1:
            return terms
        moved: Floats = self._calibration.shift(scores, terms.cumsum(axis=0))
        moved[1:] -= moved[:-1]
        return moved

    def _offset(self, block: EncodedRows | KnownRows) -> Floats | float:
        """Return how much higher the threshold is for each row's cohort, or costs."""
        if self._offsets is None or self._history is None:
            return super()._offset(block)
        if isinstance(block, KnownRows):
            return self._offsets[self._history.cohorts(block.found)]
        return 0.0

    def _explain_history(self, block: KnownRows) -> Floats:
        """Return the history's parts in the decision, by row, part and stack."""
        assert self._history is not None
        parts = self._history_parts(block, self._raw_scores(block.encoded))
        if self._offsets is not None:
            is_subjects = self._history.cohorts(block.found) >= KNOWN_SUBJECT
            parts[-1 * is_subjects, np.arange(len(is_subjects))] -= self._offset(block)
        return np.atleast_3d(parts).swapaxes(0, 1)
