"""The member interface, and the loop that fits members out of fold."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.parallel import Sequential, Workers
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._data.folds import Split, trains_on_all_rows
from imblearn_eus._data.labels import Target
from imblearn_eus._data.rows import take_rows
from imblearn_eus._fit.made_columns import Material
from imblearn_eus._fit.subsets import Subsets, draw_subsets
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.members import Member

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class FoldData:
    """The rows that one fold's members train on and score, and no others."""

    rows: Array  # the number that each row of X has in the data that it is a part of
    X: Table
    target: Target
    subsets: Subsets  # positions in X
    X_test: Table | None  # None if the fold holds nothing out
    seeds: list[int]  # one for each subset, or one for all
    workers: Workers = field(default_factory=Sequential)  # for a task per subset

    @classmethod
    def whole(
        cls,
        X: Table,
        target: Target,
        seeds: list[int],
        subsets: Subsets | None = None,
    ) -> "FoldData":
        """Return data with nothing held out; by default, one subset of every row."""
        rows = np.arange(X.shape[0]) if subsets is None else np.empty(0, np.intp)
        return cls(rows, X, target, subsets or Subsets.single(rows), None, seeds)

    @property
    def seed(self) -> int:
        """The seed of the first member."""
        return self.seeds[0]


@dataclass(frozen=True, eq=False)
class Fold:
    """The row numbers that one fold's members train on and score."""

    subsets: Subsets
    test: Array
    seed: int

    def take(self, X: Table, target: Target) -> FoldData:
        """Return the fold's own rows, which are all that a worker is sent."""
        kept, drawn = self.subsets.kept, self.subsets.drawn
        if len(drawn) == 1:
            rows = next(iter(self.subsets))
            subsets = Subsets.single(np.arange(len(rows)))
        else:
            rows = np.union1d(kept, drawn).astype(np.intp)
            subsets = Subsets(rows.searchsorted(kept), rows.searchsorted(drawn))
        X_test = take_rows(X, self.test) if len(self.test) else None
        own = take_rows(X, rows), target.restricted(rows)
        return FoldData(rows, *own, subsets, X_test, [self.seed])


def fit_folds(
    jobs: Iterable[tuple[Callable[[FoldData], Result], Fold]],
    X: Table,
    target: Target,
    run: Callable[..., list[Any]],
) -> list[Result]:
    """Call each task on its fold's data. ``run`` is a map method of ``Workers``."""
    return run(_call, ((task, fold.take(X, target)) for task, fold in jobs))


def mean_by_row(tests: Sequence[Array], values: Floats, n_rows: int) -> Floats:
    """Average each row's values over the folds that hold it out; NaN if none does."""
    rows = np.concatenate(tests)
    with np.errstate(invalid="ignore"):
        return np.bincount(rows, values, n_rows) / np.bincount(rows, None, n_rows)


def _call(task: Callable[[FoldData], Result], data: FoldData) -> Result:
    return task(data)


@dataclass(frozen=True, eq=False)
class Training:
    """The two-class data and the folds that all the learners of a stack share."""

    X: EncodedRows
    target: Target
    splits: list[Split]
    probes: EncodedRows  # made-up rows, which show how much the folds' members differ
    workers: Workers
    material: Material = field(default_factory=Material)


@dataclass(frozen=True, eq=False)
class Learned:
    """The mean of the folds' members, and their held-out scores."""

    member: Member
    scores: Floats  # for each row; NaN if no fold holds it out
    probe_scores: Floats  # a column per fold
    fold_members: Sequence[Member]  # those that gave ``scores``, one for each split

    @classmethod
    def pool(
        cls,
        member: Member,
        training: Training,
        tested: Sequence[Member],
        scores: Sequence[Floats],
        probed: Sequence[Floats],
    ) -> "Learned":
        """Gather each fold's scores of its test rows, and of the probes."""
        tests, n_rows = [test for _, test in training.splits], training.X.shape[0]
        pooled = mean_by_row(tests, np.concatenate(scores), n_rows)
        return cls(member, pooled, np.column_stack(probed), tested)


class Learner:
    """A way to fit members. A subclass needs only ``fit`` and a ``ratio``."""

    ratio: int  # majority rows per minority row, in a stack
    max_rows = 40_000  # per member, in a stack
    needs: ClassVar[tuple[str, ...]] = ()  # optional packages

    def fit(self, data: FoldData) -> Member:
        """Fit a member on each of the data's subsets, and return their mean."""
        raise NotImplementedError

    def variants(self, rows: EncodedRows) -> list["Learner"]:
        """Return the learners that a stack should try in place of this one."""
        return [self]

    def monotonic(self, directions: Array) -> "Learner | None":
        """Return a learner that keeps a direction in each dense column, if this can."""
        return None

    def condense(
        self, member: Any, training: Training, rng: np.random.RandomState
    ) -> Member:
        """Return a smaller member with all but the same scores, for a stack to keep."""
        return member  # type: ignore[no-any-return]

    def runner(self, workers: Workers) -> Callable[..., list[Any]]:
        """Return the map method that suits the members."""
        return workers.map_in_threads

    def cross_fit(self, training: Training, rng: np.random.RandomState) -> Learned:
        """Fit a member on each training part, and score the rows left out.

        If some rows are in no training part, as the newest are in time order, the
        model is made of as many new members, which draw from all the rows.
        """
        X, target, splits = training.X, training.target, training.splits
        run = self.runner(training.workers)
        task = partial(self._fit_and_score, training.probes)
        jobs = ((task, self._draw_fold(target, *split, rng)) for split in splits)
        members: Sequence[Member]
        members, scores, probed = zip(*fit_folds(jobs, X, target, run), strict=True)
        tested = members
        if not trains_on_all_rows(splits, target):
            whole = target.used_rows, np.empty(0, np.intp)
            folds = [self._draw_fold(target, *whole, rng) for _ in splits]
            members = fit_folds([(self.fit, f) for f in folds], X, target, run)
        return Learned.pool(members[0].mean(members), training, tested, scores, probed)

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
    ) -> tuple[Member, Floats, Floats]:
        member = self.fit(data)
        assert data.X_test is not None
        return member, member.score(data.X_test), member.score(probes)
