"""Sharing out a stack's score among the source columns, model by model."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_matrix, diags

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._explain.kernels import blend_contributions
from imblearn_eus._explain.paths import tree_contributions
from imblearn_eus._explain.sampling import (
    differing_cells,
    mix_matrices,
    sampled_contributions,
    used_references,
)
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._members.learners import Model
from imblearn_eus._members.linear import LinearModel
from imblearn_eus._members.stack import Stack
from imblearn_eus._members.svm_learner import BlendModel
from imblearn_eus._members.trees import Trees


@dataclass(frozen=True, eq=False)
class Sources:
    """The source column that each encoded column comes from.

    The dense columns beyond ``dense`` sum up a wide sparse matrix. They have a column
    each in ``directions``, which has a row for each source column.
    """

    n_columns: int
    dense: Array
    sparse: Array
    directions: Floats | None = None

    def gather_dense(self, parts: Floats, X: EncodedRows) -> Floats:
        """Add up the parts of the dense columns by source column."""
        total = np.asarray(parts[:, : len(self.dense)] @ self.matrix(self.dense))
        if self.directions is None:
            return total
        # A direction's part goes to the row's cells as each of them weighs in it.
        cells, loadings = X.sparse.power(2), self.directions**2
        weights = cells @ loadings
        rates = parts[:, len(self.dense) :] / np.where(weights > 0, weights, np.inf)
        return np.asarray(total + cells.multiply(rates @ loadings.T).toarray())

    def matrix(self, sources: Array) -> csr_matrix:
        """Return the 0/1 matrix that adds up encoded columns by source column."""
        parts = np.ones(len(sources)), sources, np.arange(len(sources) + 1)
        return csr_matrix(parts, shape=(len(sources), self.n_columns))


class StackExplainer:
    """Each column's part in how a row's score differs from that of typical rows.

    ``shift`` is how far the score that the parts start from lies above the mean
    score of the typical rows. It is not 0 if a model is compared with only some.
    """

    def __init__(self, stack: Stack, typical: EncodedRows, sources: Sources) -> None:
        self.typical, self.sources = typical, sources
        self.references = used_references(sources.n_columns, typical.shape[0])
        self.known: list[tuple[Model, float]] = []
        self.opaque: list[tuple[Model, float]] = []
        for model, weight in zip(stack.models, stack.weights, strict=True):
            is_known = isinstance(model, LinearModel | Trees | BlendModel)
            (self.known if is_known else self.opaque).append((model, weight))
        self.offsets = self._known_parts(typical).mean(axis=0)
        scores = self._opaque_score(typical)
        self.shift = float(scores[self.references].mean() - scores.mean())

    def contributions(self, X: EncodedRows) -> Floats:
        """Return an array with a column for each source column."""
        parts: Floats = self._known_parts(X) - self.offsets
        return parts + self._opaque_parts(X) if self.opaque else parts

    def _known_parts(self, X: EncodedRows) -> Floats:
        dense, sparse_coef = np.zeros(X.shape), np.zeros(X.sparse.shape[1])
        for model, weight in self.known:
            if isinstance(model, LinearModel):
                terms = (X.scaled * model.coef).reshape(X.shape[0], -1, X.shape[1])
                dense += weight * terms.sum(axis=1)
                sparse_coef += weight * model.sparse_coef
            elif isinstance(model, Trees):
                dense += weight * tree_contributions(model, X.columns)
            elif isinstance(model, BlendModel):
                typical = self.typical.dense
                dense += weight * blend_contributions(model.blend, X.dense, typical)
        parts = self.sources.gather_dense(dense, X)
        if len(sparse_coef):
            by_source = diags(sparse_coef) @ self.sources.matrix(self.sources.sparse)
            parts += (X.sparse @ by_source).toarray()
        return parts

    def _opaque_score(self, X: EncodedRows) -> Floats:
        scores = (weight * model.values(X) for model, weight in self.opaque)
        return sum(scores, np.zeros(X.shape[0]))

    def _opaque_parts(self, X: EncodedRows) -> Floats:
        """Sample the user's own classifiers, which read only ``given``."""
        own, typical = X.given, self.typical.given
        field = "sparse" if X.summarised else "dense"
        sources = getattr(self.sources, field)
        by_source = self.sources.matrix(sources)

        def score_mixed(rows: Array, references: Array, mask: Array) -> Floats:
            mixed = mix_matrices(own[rows], typical[references], mask[:, sources])
            return self._opaque_score(replace(X[rows], **{field: mixed}))

        def differs(reference: int) -> Array:
            cells = differing_cells(own, typical[[reference]])
            return np.asarray(cells @ by_source) > 0

        shape = X.shape[0], self.sources.n_columns
        return sampled_contributions(score_mixed, differs, shape, self.references)
