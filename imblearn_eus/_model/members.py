"""What every fitted member can do; the linear member; and the stack of members."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._model.encoded import EncodedRows, OneRow

Self = TypeVar("Self", bound="Member")


class Member:
    """A fitted member, or the mean of several."""

    additive: ClassVar[bool] = False  # whether it has ``contributions``

    @classmethod
    def mean(cls: type[Self], members: Sequence[Any]) -> Self:
        """Return the member whose score is the mean of these members' scores."""
        raise NotImplementedError

    def values(self, X: Table) -> Floats:
        """Return a score for each row, which rises towards the minority."""
        raise NotImplementedError

    def view(self, rows: EncodedRows) -> Table:
        """Return encoded rows in the form that ``values`` takes."""
        return rows.given

    def score(self, rows: EncodedRows) -> Floats:
        """Return the values of encoded rows."""
        return self.values(self.view(rows))

    def score_one(self, row: OneRow) -> float:
        """Return what ``score`` does for a single row, if possible sooner."""
        return float(self.score(row)[0])

    def contributions(self, rows: EncodedRows, typical: EncodedRows) -> Floats:
        """Return each dense column's part in each row's score, up to a constant."""
        raise NotImplementedError

    def held_at(self, row: EncodedRows, columns: Array) -> "Member":
        """Return this without some columns, which were as in ``row`` throughout fit."""
        raise NotImplementedError

    def sparse_slopes(self) -> Floats | float:
        """Return what a unit of each sparse column adds to the score."""
        return 0.0

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse to be the loaded member of rows that lack a column that it reads."""


@record("linear")
@dataclass(frozen=True, eq=False)
class LinearModel(Member):
    """Coefficients for the ``scaled`` view of encoded rows, and for the sparse part."""

    coef: Floats
    sparse_coef: Floats
    intercept: float

    additive = True

    @classmethod
    def mean(cls, members: Sequence["LinearModel"]) -> "LinearModel":
        """Average the coefficients."""
        return cls(
            np.mean([member.coef for member in members], axis=0),
            np.mean([member.sparse_coef for member in members], axis=0),
            float(np.mean([member.intercept for member in members])),
        )

    def view(self, rows: EncodedRows) -> EncodedRows:
        """Return the rows as they are, since both parts are read."""
        return rows

    def values(self, X: EncodedRows) -> Floats:
        """Return the log-odds of the minority."""
        sums = X.scaled @ self.coef + X.sparse @ self.sparse_coef
        return np.asarray(sums + self.intercept)

    def score_one(self, row: OneRow) -> float:
        """Spare the checks of a sparse product."""
        sparse = row.sparse.data.dot(self.sparse_coef.take(row.sparse.indices))
        return float(row.scaled[0].dot(self.coef) + sparse + self.intercept)

    def contributions(self, rows: EncodedRows, typical: EncodedRows) -> Floats:
        """Return the two terms of each column, added up."""
        terms = (rows.scaled * self.coef).reshape(rows.shape[0], -1, rows.shape[1])
        return np.asarray(terms.sum(axis=1))

    def sparse_slopes(self) -> Floats:
        """Return the coefficients of the sparse columns."""
        return self.sparse_coef

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse coefficients that are not one per column of each view."""
        check_shape("coef", self.coef, 2 * n_dense)
        check_shape("sparse_coef", self.sparse_coef, n_sparse)


@record("stack")
@dataclass(frozen=True, eq=False)
class Stack:
    """A weighted sum of members. One that got no weight is not kept."""

    families: list[str]  # the family of each member
    members: list[Member]
    weights: Floats
    intercept: float

    def check(self) -> None:
        """Refuse weights that are not one per member."""
        check_shape("weights", self.weights, len(self.members))

    def values(self, X: EncodedRows) -> Floats:
        """Return a score for each row, which rises towards the minority."""
        if isinstance(X, OneRow):
            pairs = zip(self.members, self.weights.tolist(), strict=True)
            return np.array(
                [sum([w * m.score_one(X) for m, w in pairs], self.intercept)]
            )
        total = np.full(X.shape[0], self.intercept, dtype=np.float64)
        for member, weight in zip(self.members, self.weights, strict=True):
            total += weight * member.score(X)
        return total
