"""What a stack is made of: learners, which give a model and its held-out scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._data.folds import Split, trains_on_all_rows
from imblearn_eus._data.subsets import draw_subsets
from imblearn_eus._data.target import Target
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._members.out_of_fold import Fold, FoldData, fit_folds, mean_by_row


class Model(Protocol):
    """A fitted member, or the mean of several."""

    def values(self, X: EncodedRows) -> Floats:
        """Return a score for each row, which rises towards the minority."""


@dataclass(frozen=True, eq=False)
class Training:
    """The two-class data and the folds that all the learners of a stack share."""

    X: EncodedRows
    target: Target
    splits: list[Split]
    probes: EncodedRows  # made-up rows, which show how much the folds' members differ
    workers: Workers


@dataclass(frozen=True, eq=False)
class Learned:
    """A model, and the scores of the members that held rows out."""

    model: Model
    scores: Floats  # for each row; NaN if no fold holds it out
    probe_scores: Floats  # a column per fold


class Learner(Protocol):
    """One way to make members. A family is one learner or several."""

    def fit(self, training: Training, rng: np.random.RandomState) -> Learned:
        """Fit members on each training part, and score the rows left out."""


class FoldLearner:
    """A learner with one member per fold, fitted on an under-sample of its own."""

    ratio: int  # majority rows per minority row
    max_rows = 40_000  # per member

    def fit_member(self, data: FoldData) -> Model:
        """Return a member that is fitted on all of ``data.X``."""
        raise NotImplementedError

    def average(self, members: Sequence[Any]) -> Model:
        """Return the model whose score is the mean of the members' scores."""
        raise NotImplementedError

    def runner(self, workers: Workers) -> Callable[..., list[Any]]:
        """Return the map method that suits the members."""
        return workers.map_in_threads

    def fit(self, training: Training, rng: np.random.RandomState) -> Learned:
        """Fit a member on each training part, and score the rows left out.

        If some rows are in no training part, as the newest are in time order, the
        model is made of as many new members, which draw from all the rows.
        """
        X, target, splits = training.X, training.target, training.splits
        run = self.runner(training.workers)
        task = partial(self._fit_and_score, training.probes)
        jobs = ((task, self._draw_fold(target, *split, rng)) for split in splits)
        members: Sequence[Model]
        members, scores, probed = zip(*fit_folds(jobs, X, target, run), strict=True)
        if not trains_on_all_rows(splits, target):
            whole = target.used_rows, np.empty(0, np.intp)
            folds = [self._draw_fold(target, *whole, rng) for _ in splits]
            members = fit_folds([(self.fit_member, f) for f in folds], X, target, run)
        tests = [test for _, test in splits]
        pooled = mean_by_row(tests, np.concatenate(scores), X.shape[0])
        return Learned(self.average(members), pooled, np.column_stack(probed))

    def _draw_fold(
        self, target: Target, train: Array, test: Array, rng: np.random.RandomState
    ) -> Fold:
        rows = target.rows_by_code(train)
        n_rare = min(len(rows[0]), self.max_rows // 2)
        n_common = min(len(rows[1]), self.ratio * n_rare, self.max_rows - n_rare)
        subsets = draw_subsets(rows, {0: n_rare, 1: n_common}, 1, rng)
        return Fold(subsets, test, *draw_seeds(rng, 1))

    def _fit_and_score(
        self, probes: EncodedRows, data: FoldData
    ) -> tuple[Model, Floats, Floats]:
        member = self.fit_member(data)
        assert data.X_test is not None
        return member, member.values(data.X_test), member.values(probes)
