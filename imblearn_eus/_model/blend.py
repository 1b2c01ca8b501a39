"""Sums of RBF kernels: a blend of SVMs, and the few centres that stand in for one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.checks import has_numba
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._data.rows import dense_rows
from imblearn_eus._model.encoded import EncodedRows, OneRow, Scaler, row_loops
from imblearn_eus._model.members import Member
from imblearn_eus._svm.kernel import KernelTable
from imblearn_eus._svm.solver import Solution

_KEPT_CELLS = 2**22  # of the tables that a blend keeps between calls
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
UNDERFLOW = -80
REMOTE = 1e6  # standard deviations; a larger cell could overflow when it is squared


@record("term")
@dataclass(frozen=True, eq=False)
class Term:
    """An SVM, or a sum of some, and the view of the features that it was fitted on."""

    ranked: bool
    feature_weights: Floats
    gamma: float
    svm: Solution


@record("blend")
@dataclass(frozen=True, eq=False)
class Blend(Member):
    """The mean of groups of terms. Each support row is stored once per transform."""

    scaler: Scaler
    terms: list[Term]
    vectors: list[Floats]  # as z-scores, and as ranks; the terms' supports index them
    factor: float
    exact: bool = False  # see ``_svm.sums``

    additive = True

    @classmethod
    def build(
        cls, groups: Sequence[Sequence[Term]], X: Table, scaler: Scaler
    ) -> "Blend":
        """Gather terms whose supports are row numbers of X."""
        terms, vectors = [], []
        for ranked in (False, True):
            own = [term for group in groups for term in group if term.ranked == ranked]
            supports = [np.empty(0, np.intp), *(term.svm.support for term in own)]
            rows = np.unique(np.concatenate(supports))
            vectors.append(scaler.transform(dense_rows(X, rows), ranked))
            for term in own:
                support = rows.searchsorted(term.svm.support).astype(np.int32)
                terms.append(replace(term, svm=replace(term.svm, support=support)))
        return cls(scaler, terms, vectors, 1 / len(groups), has_numba())

    def check(self) -> None:
        """Refuse terms that do not fit the scaler and the vectors."""
        width = len(self.scaler.mean)
        check_shape("vectors", [len(each) for each in self.vectors], 2)
        for vectors in self.vectors:
            check_shape("vectors", vectors, None, width)
        for term in self.terms:
            check_shape("feature_weights", term.feature_weights, width)
            check_shape("support", term.svm.support, term.svm.coef.size)
            check_shape("coef", term.svm.coef, term.svm.support.size)
            check_indices("support", term.svm.support, len(self.vectors[term.ranked]))

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse a scaler of another width."""
        check_shape("mean", self.scaler.mean, n_dense)

    def view(self, rows: EncodedRows) -> Floats:
        """Return the dense columns."""
        return rows.dense

    @property
    def cost(self) -> int:
        """Roughly the multiplications per predicted row."""
        n_vectors = sum(len(term.svm.support) for term in self.terms)
        return n_vectors * (len(self.scaler.mean) + 20)

    def values(self, X: Floats) -> Floats:
        """Return the blend's score for raw rows."""
        kinds = {term.ranked for term in self.terms}
        X = np.asfortranarray(X)  # for NumPy's loops to run down whole columns
        views = {ranked: self.scaler.transform(X, ranked) for ranked in kinds}
        total = np.zeros(len(X))
        for term, table in self._kept_tables or self._tables():
            view = views[term.ranked] * term.feature_weights
            total += table.centred_values(view).sum(axis=1)
        return total * self.factor

    def contributions(self, rows: EncodedRows, typical: EncodedRows) -> Floats:
        """Return each feature's part in the blend's score, for each row."""
        total = np.zeros(rows.shape)
        for ranked in {term.ranked for term in self.terms}:
            X, usual = (
                self.scaler.transform(each, ranked)
                for each in (rows.dense, typical.dense)
            )
            mean, variance = usual.mean(axis=0), usual.var(axis=0)
            for term in self.terms:
                if term.ranked == ranked:
                    scale = term.feature_weights * np.sqrt(term.gamma)
                    vectors = self.vectors[ranked][term.svm.support]
                    total += kernel_contributions(
                        (X - mean) * scale,
                        (vectors - mean) * scale,
                        term.svm.coef,
                        variance * scale**2,
                    )
        return total * self.factor

    @cached_property
    def _kept_tables(self) -> list[tuple[Term, KernelTable]] | None:
        """The tables, unless they are large: they repeat the rows for every view."""
        return list(self._tables()) if self.cost <= _KEPT_CELLS else None

    def _tables(self) -> Iterator[tuple[Term, KernelTable]]:
        """Yield a table for each view of the features, and one of its terms."""
        by_view: dict[tuple[bool, bytes], list[Term]] = {}
        for term in self.terms:
            view = term.ranked, term.feature_weights.tobytes()
            by_view.setdefault(view, []).append(term)
        for terms in by_view.values():
            vectors, weights = self.vectors[terms[0].ranked], terms[0].feature_weights
            svms, gammas = [t.svm for t in terms], [t.gamma for t in terms]
            table = KernelTable.of_centred(svms, vectors * weights, gammas)
            yield terms[0], replace(table, exact=self.exact)


@record("centres")
@dataclass(frozen=True, eq=False)
class Centres(Member):
    """An RBF network with a linear term, on the ``scaled`` view of encoded rows.

    Each centre has two Gaussians, ``exp(-d)`` and ``exp(-4 d)``, where d is its squared
    distance from the row times ``feature_weights``.
    """

    feature_weights: Floats
    centres: Floats
    coef: Floats  # a row for each of the two Gaussians
    slopes: Floats
    intercept: float

    additive = True

    def check_width(self, n_dense: int, n_sparse: int) -> None:
        """Refuse arrays that are not one per centre, and per column of each view."""
        check_shape("centres", self.centres, None, 2 * n_dense)
        check_shape("coef", self.coef, 2, len(self.centres))
        check_shape("feature_weights", self.feature_weights, 2 * n_dense)
        check_shape("slopes", self.slopes, 2 * n_dense)

    def view(self, rows: EncodedRows) -> Floats:
        """Return the z-scores and the ranks."""
        return rows.scaled

    def held_at(self, row: EncodedRows, columns: Array) -> "Centres":
        """Take the columns out of the distances, and their terms into the intercept."""
        held = np.isin(np.arange(len(self.slopes)) % row.shape[1], columns)
        return replace(
            self,
            feature_weights=self.feature_weights * ~held,
            centres=self.centres * ~held,
            slopes=self.slopes * ~held,
            intercept=self.intercept + float(row.scaled[0] @ (self.slopes * held)),
        )

    def gaussians(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the wide and the narrow Gaussians, with a column per centre."""
        products, squares, norms = self._factors
        X = np.minimum(np.maximum(X, -REMOTE), REMOTE)
        wide = X @ products
        wide -= norms
        wide -= ((X * X) @ squares)[:, np.newaxis]
        np.exp(np.maximum(wide, UNDERFLOW, out=wide), out=wide)
        narrow = wide * wide
        return wide, np.square(narrow, out=narrow)

    def values(self, X: Floats) -> Floats:
        """Return the network's output."""
        wide, narrow = self.gaussians(X)
        linear = X @ self.slopes + self.intercept
        return np.asarray(wide @ self.coef[0] + narrow @ self.coef[1] + linear)

    def score_one(self, row: OneRow) -> float:
        """Start from the distances of a usual row, which differs in few columns."""
        products, squares, norms = self._factors
        if (start := self._starts.get(row.scaler)) is None:
            usual = row.scaler.usual[1:].ravel().clip(-REMOTE, REMOTE)
            exponents = usual @ products - norms - usual**2 @ squares
            start = self._starts[row.scaler] = usual, exponents
        given = *start, products, squares, self.coef, REMOTE
        curved = row_loops().sum_gaussians(scaled := row.scaled[0], *given)
        return float(curved + scaled.dot(self.slopes) + self.intercept)

    def contributions(self, rows: EncodedRows, typical: EncodedRows) -> Floats:
        """Return each column's part, over both of its views."""
        mean, variance = typical.scaled.mean(axis=0), typical.scaled.var(axis=0)
        total = rows.scaled * self.slopes
        for factor, coef in zip((1, 2), self.coef, strict=True):
            scale = factor * self.feature_weights
            centres = factor * self.centres - mean * scale
            moved = (rows.scaled - mean) * scale
            total += kernel_contributions(moved, centres, coef, variance * scale**2)
        return np.asarray(total.reshape(len(total), 2, -1).sum(axis=1))

    @cached_property
    def _starts(self) -> dict[Scaler, tuple[Floats, Floats]]:
        return {}

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        weights, centres = self.feature_weights, self.centres
        return (2 * centres * weights).T.copy(), weights**2, (centres**2).sum(axis=1)


def add_svms(svms: Sequence[Solution], shares: Sequence[float]) -> Solution:
    """Return the weighted sum of SVMs that have the same kernel."""
    pairs = list(zip(svms, shares, strict=True))
    rows = np.concatenate([svm.support for svm in svms])
    support, place = np.unique(rows, return_inverse=True)
    coef = np.bincount(place, np.concatenate([svm.coef * s for svm, s in pairs]))
    intercept = sum(svm.intercept * share for svm, share in pairs)
    return Solution(support, coef.astype(np.float64), intercept)


def kernel_contributions(
    X: Floats, vectors: Floats, coef: Floats, variance: Floats
) -> Floats:
    """Share out ``sum(coef * exp(-|x - vectors|**2))``, from a cloud at the origin.

    These are integrated gradients. The features move together from a Gaussian cloud of
    typical rows to the row itself, while the cloud shrinks to a point. A feature's part
    is what its own movement changes on the way. That needs only matrix products,
    because the mean of an RBF kernel over a Gaussian is another RBF kernel.
    """
    n_features, squares = X.shape[1], vectors**2
    moments = coef[:, None] * np.hstack([vectors, squares, np.ones((len(coef), 1))])
    total = np.zeros(X.shape)
    for time, weight in zip((_NODES + 1) / 2, _WEIGHTS / 2, strict=True):
        centre, width = time * X, 1 / (1 + 2 * (1 - time) * variance)
        exponent = (2 * centre * width) @ vectors.T
        exponent -= squares @ width - np.log(width).sum() / 2
        exponent -= (centre**2 @ width)[:, None]
        kernel = np.exp(exponent.clip(UNDERFLOW, 0, out=exponent), out=exponent)
        first, second, mass = np.split(
            kernel @ moments, [n_features, 2 * n_features], 1
        )
        # These are the sums of the offsets from the vectors, and of their squares.
        offset = centre * mass - first
        squared = centre * (offset - first) + second
        from_moving = -2 * width * offset * X
        from_shrinking = variance * width * (mass - 2 * width * squared)
        total += weight * (from_moving + from_shrinking)
    return total
