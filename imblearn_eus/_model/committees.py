"""Fitted members taken together, in three forms that answer the same questions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._data.labels import MINORITY, ClassOrder
from imblearn_eus._data.rows import check_numeric, numeric_rows
from imblearn_eus._model.members import Member
from imblearn_eus._model.views import CodedMember, KernelMember
from imblearn_eus._svm.kernel import KernelTable, score_classes

_FAR = 1e-4  # a kernel value
_PAIR_CELLS = 2**17  # decision values of pairs of classes, held at a time
_LEAST_ROWS = 64  # and their number is a multiple of this, which suits vector code


class Committee(Member):
    """Members that can also vote. With more than two classes they score each code."""

    order: ClassOrder

    if TYPE_CHECKING:

        @property
        def members(self) -> list[Estimator]:
            """Each member as a classifier."""

    @property
    def cost(self) -> int | None:
        """Roughly the multiplications per predicted row, if they are known."""
        return None

    def vote(self, X: Table, shares: Floats) -> tuple[Floats, Floats]:
        """Return the votes summed by ``shares``, and the mean decision value."""
        raise NotImplementedError

    def outliers(self, X: Table) -> Array | None:
        """Tell, for RBF members, which of a few rows are far from every vector."""
        raise NotImplementedError


@record("kernel_committee")
@dataclass(frozen=True, eq=False)
class KernelCommittee(Committee):
    """Two-class RBF SVMs, held as the columns of one kernel table."""

    order: ClassOrder
    table: KernelTable

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse vectors of another width."""
        check_shape("vectors", self.table.vectors, None, n_dense)

    @cached_property
    def mean_table(self) -> KernelTable:
        """The same vectors, with the columns averaged."""
        size = len(self.table.intercepts)
        return self.table.mixed(np.full(size, 1 / size))

    @property
    def members(self) -> list[Estimator]:
        """A light view of each column."""
        columns = range(len(self.table.intercepts))
        return [KernelMember(self.order, self.table, index) for index in columns]

    @property
    def cost(self) -> int | None:
        """Roughly the multiplications per predicted row."""
        return self.table.cost

    def values(self, X: Table) -> Floats:
        """Return the mean decision value, by code."""
        return self.mean_table.values(_checked(X))[:, 0]

    def vote(self, X: Table, shares: Floats) -> tuple[Floats, Floats]:
        """Return the votes summed by ``shares``, and the mean decision value."""
        values = self.table.values(_checked(X))
        return np.where(values >= 0, 1.0, -1.0) @ shares, values.mean(axis=1)

    def outliers(self, X: Table) -> Array | None:
        """Tell which of a few rows are far from every support vector."""
        return self.table.max_kernel(_checked(X)) < _FAR


@record("pairwise_committee")
@dataclass(frozen=True, eq=False)
class PairwiseCommittee(Committee):
    """RBF SVMs for more classes, with a column of one table per member and pair."""

    order: ClassOrder
    table: KernelTable
    break_ties: bool  # as in SVC

    def check(self) -> None:
        """Refuse a table that lacks a column for some pair of classes."""
        if len(self.table.intercepts) % comb(len(self.order.classes), 2):
            raise ValueError("intercepts are not one per member and pair of classes")

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse vectors of another width."""
        check_shape("vectors", self.table.vectors, None, n_dense)

    @property
    def members(self) -> list[Estimator]:
        """A light view of each member's columns."""
        size = len(self.table.intercepts) // comb(len(self.order.classes), 2)
        return [
            KernelMember(self.order, self.table, index, self.break_ties)
            for index in range(size)
        ]

    @property
    def cost(self) -> int | None:
        """Roughly the multiplications per predicted row."""
        return self.table.cost + 50 * len(self.table.intercepts)

    def values(self, X: Table) -> Floats:
        """Return the mean decision value, by code."""
        return np.hstack([scores.mean(axis=0) for _, scores in self._score(X)]).T

    def vote(self, X: Table, shares: Floats) -> tuple[Floats, Floats]:
        """Return the votes summed by ``shares``, and the mean decision value."""
        votes, means, codes = [], [], range(len(self.order.classes))
        for wins, scores in self._score(X):
            chosen = (scores if self.break_ties else wins).argmax(axis=1)
            votes.append([shares @ (chosen == code) for code in codes])
            means.append(scores.mean(axis=0))
        return np.hstack(votes).T, np.hstack(means).T

    def outliers(self, X: Table) -> Array | None:
        """Tell which of a few rows are far from every support vector."""
        return self.table.max_kernel(_checked(X)) < _FAR

    def _score(self, X: Table) -> Iterator[tuple[Floats, Floats]]:
        """Yield, for a few rows at a time, wins and scores by member, code and row."""
        X, n_classes = _checked(X), len(self.order.classes)
        size = (
            max(_PAIR_CELLS // len(self.table.intercepts) // _LEAST_ROWS, 1)
            * _LEAST_ROWS
        )
        for rows in gen_batches(X.shape[0], size):
            values = self.table.values(X[rows]).T
            by_member = values.reshape(-1, comb(n_classes, 2), values.shape[1])
            yield score_classes(by_member, n_classes)


@record("estimator_committee")
@dataclass(frozen=True, eq=False)
class EstimatorCommittee(Committee):
    """Any fitted classifiers, asked one by one."""

    order: ClassOrder
    members: list[Estimator]
    numeric: bool = False  # whether they are SVCs, which take finite numbers only

    @classmethod
    def mean(cls, members: Sequence["EstimatorCommittee"]) -> "EstimatorCommittee":
        """Put committees of one size together."""
        return replace(members[0], members=[m for own in members for m in own.members])

    def values(self, X: Table) -> Floats:
        """Return the mean decision value, by code."""
        X = self._rows(X)
        total = sum(member_values(member, X, self.order) for member in self.members)
        return np.asarray(total / len(self.members))

    def vote(self, X: Table, shares: Floats) -> tuple[Floats, Floats]:
        """Return the votes summed by ``shares``, and the mean decision value."""
        X = self._rows(X)
        votes, total = np.zeros(1), np.zeros(1)
        for member, share in zip(self.members, shares, strict=True):
            values = member_values(member, X, self.order)
            if values.ndim == 1 and self.numeric:
                vote = np.where(values >= 0, 1.0, -1.0)  # spares a second kernel pass
            else:
                vote = member_votes(member, X, self.order)
            votes, total = votes + share * vote, total + values
        return votes, total / len(self.members)

    def outliers(self, X: Table) -> Array | None:
        """Tell, for RBF members, which of a few rows are far from every vector."""
        if not isinstance(self.members[0], CodedMember):
            return None
        rows = self.members[0].rows(self._rows(X))
        svms = [member.estimator_ for member in self.members]
        kernels = (rbf_kernel(rows, s.support_vectors_, gamma=s.gamma) for s in svms)
        return np.asarray(np.max([k.max(axis=1) for k in kernels], axis=0) < _FAR)

    def _rows(self, X: Table) -> Table:
        return _checked(X) if self.numeric else X


def join_committees(first: Committee, second: Committee) -> Committee:
    """Put two committees of one member together; kernel members share a table."""
    if isinstance(first, KernelCommittee) and isinstance(second, KernelCommittee):
        return KernelCommittee(first.order, first.table.joined(second.table))
    assert isinstance(first, EstimatorCommittee)
    assert isinstance(second, EstimatorCommittee)
    return EstimatorCommittee.mean([first, second])


def member_votes(member: Estimator, X: Table, order: ClassOrder) -> Floats:
    """Return a member's predictions as scores by code: signs, or ones and zeros."""
    chosen = np.reshape(member.predict(X), (-1, 1)) == order.by_code
    return _contrast(chosen.astype(np.float64))


def member_values(member: Estimator, X: Table, order: ClassOrder) -> Floats:
    """Return a member's decision values by code, or failing those the next best."""
    if hasattr(member, "decision_function"):
        values = np.asarray(member.decision_function(X), dtype=np.float64)
        return order.sign * values if values.ndim == 1 else values[:, order.positions]
    if hasattr(member, "predict_proba"):
        probabilities = np.asarray(member.predict_proba(X), dtype=np.float64)
        return _contrast(probabilities[:, order.positions])
    return member_votes(member, X, order)


def compress_tails(scores: Floats) -> Floats:
    """Return scores as they are up to 5 in size, and under 9 however large they are.

    The sigmoid of twice a score rounds to 1 from 19 on, which would lose the order.
    """
    inner = scores.clip(-5, 5)
    excess = np.log1p(np.log1p(np.abs(scores - inner))) / 2
    return np.asarray(inner + np.sign(scores) * excess)


def _checked(X: Table) -> Table:
    return numeric_rows(check_numeric(X))


def _contrast(by_code: Floats) -> Floats:
    if by_code.shape[1] > 2:
        return by_code
    return by_code[:, MINORITY] - by_code[:, 1 - MINORITY]
