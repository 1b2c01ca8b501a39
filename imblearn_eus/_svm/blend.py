"""A weighted sum of SVMs under several scalings and kernels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Floats, Table
from imblearn_eus._data.rows import dense_rows
from imblearn_eus._svm.dual import Solution
from imblearn_eus._svm.kernel_sums import compiled_loops
from imblearn_eus._svm.kernel_table import KernelTable
from imblearn_eus._svm.scalings import Scaler

_KEPT_CELLS = 2**22  # of the tables that a blend keeps between calls


@dataclass(frozen=True, eq=False)
class Term:
    """An SVM, or a sum of some, and the view of the features that it was fitted on."""

    ranked: bool
    feature_weights: Floats
    gamma: float
    svm: Solution


@dataclass(frozen=True, eq=False)
class Blend:
    """The mean of groups of terms. Each support row is stored once per transform."""

    scaler: Scaler
    terms: list[Term]
    vectors: list[Floats]  # as z-scores, and as ranks; the terms' supports index them
    factor: float
    exact: bool = False  # see ``kernel_sums``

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
        return cls(
            scaler, terms, vectors, 1 / len(groups), compiled_loops() is not None
        )

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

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


def add_svms(svms: Sequence[Solution], shares: Sequence[float]) -> Solution:
    """Return the weighted sum of SVMs that have the same kernel."""
    pairs = list(zip(svms, shares, strict=True))
    rows = np.concatenate([svm.support for svm in svms])
    support, place = np.unique(rows, return_inverse=True)
    coef = np.bincount(place, np.concatenate([svm.coef * s for svm, s in pairs]))
    intercept = sum(svm.intercept * share for svm, share in pairs)
    return Solution(support, coef.astype(np.float64), intercept)
