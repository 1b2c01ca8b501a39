"""A weighted sum of SVMs under several scalings and kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from imblearn_eus._base.aliases import Floats, Table
from imblearn_eus._data.rows import dense_rows
from imblearn_eus._svm.dual import Solution
from imblearn_eus._svm.kernel_table import KernelTable
from imblearn_eus._svm.scalings import Scaler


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
        return cls(scaler, terms, vectors, 1 / len(groups))

    @property
    def cost(self) -> int:
        """Roughly the multiplications per predicted row."""
        n_vectors = sum(len(term.svm.support) for term in self.terms)
        return n_vectors * (len(self.scaler.mean) + 40)

    def values(self, X: Floats) -> Floats:
        """Return the blend's score for raw rows."""
        kinds = {term.ranked for term in self.terms}
        views = {ranked: self.scaler.transform(X, ranked) for ranked in kinds}
        total = np.zeros(len(X))
        for term in self.terms:
            # Stored tables would repeat the rows for every fold and kernel.
            vectors = self.vectors[term.ranked][term.svm.support] * term.feature_weights
            table = KernelTable.single(vectors, term.svm, term.gamma)
            total += table.values(views[term.ranked] * term.feature_weights)[:, 0]
        return total * self.factor


def add_svms(svms: Sequence[Solution], shares: Sequence[float]) -> Solution:
    """Return the weighted sum of SVMs that have the same kernel."""
    pairs = list(zip(svms, shares, strict=True))
    rows = np.concatenate([svm.support for svm in svms])
    support, place = np.unique(rows, return_inverse=True)
    coef = np.bincount(place, np.concatenate([svm.coef * s for svm, s in pairs]))
    intercept = sum(svm.intercept * share for svm, share in pairs)
    return Solution(support, coef.astype(np.float64), intercept)
