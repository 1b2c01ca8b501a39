"""Fitting the hybrid's two SVMs and its neural network, each as a task of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from imblearn_eus._base.aliases import Estimator, Floats, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.folds import Split
from imblearn_eus._data.labels import MINORITY, ClassOrder, Target
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._data.rows import numeric_rows
from imblearn_eus._data.wild_rows import clip_wild_cells
from imblearn_eus._estimators.hybrid.network import default_ann, train
from imblearn_eus._estimators.hybrid.oversampling import fit_balanced
from imblearn_eus._fit.classifiers import ClassifierLearner
from imblearn_eus._fit.learners import Fold, FoldData, fit_folds
from imblearn_eus._fit.subsets import Subsets
from imblearn_eus._model.committees import Committee
from imblearn_eus._model.views import CodedMember
from imblearn_eus._svm.rbf import find_centre


class Outputs(NamedTuple):
    """What the three parts say of some rows. All rise towards the minority."""

    votes: Floats  # the SVMs' mean vote: -1 or 1, or 0 where they disagree
    values: Floats  # their mean decision value
    probabilities: Floats  # the ANN's


@dataclass(frozen=True)
class SVMPart:
    """SVM_I, or with a sampler SVM_B."""

    learner: ClassifierLearner
    sampler: Estimator | None = None

    def fit(self, X: Table, target: Target, seed: int) -> Committee:
        """Fit a committee of one."""
        if self.sampler is not None:
            return fit_balanced(self.learner, self.sampler, X, target, seed)
        return self.learner.fit(FoldData.whole(X, target, [seed]))

    @staticmethod
    def output(svm: Committee, X: Table, order: ClassOrder) -> Floats:
        """Return two columns: the SVM's vote, -1 or 1, and its decision value."""
        return np.column_stack(svm.vote(X, np.ones(1)))


@dataclass(frozen=True)
class ANNPart:
    """ANN_I; None stands for the default network."""

    ann: Estimator | None

    def fit(self, X: Table, target: Target, seed: int) -> Estimator:
        """Fit the network. The default one sees class codes and centred rows."""
        if self.ann is not None:
            labels = target.labels_of(np.arange(X.shape[0]))
            ann = seed_estimator(self.ann, seed)
            return fit_weighted(ann, X, labels, target.weights)
        X = numeric_rows(X)
        centre = None if sparse.issparse(X) else find_centre(X)
        # The gradient from one wild cell would stall the training for good.
        X = clip_wild_cells(X if centre is None else X - centre)
        ann = seed_estimator(default_ann(), seed)
        train(ann, X, target.codes, target.weights_of(np.arange(X.shape[0])))
        return CodedMember(target.order, ann, centre)

    @staticmethod
    def output(ann: Estimator, X: Table, order: ClassOrder) -> Floats:
        """Return the network's probability of the minority."""
        return np.asarray(ann.predict_proba(X)[:, order.positions[MINORITY]], float)


def fit_parts(
    parts: Sequence[SVMPart | ANNPart],
    X: Table,
    target: Target,
    splits: list[Split],
    seed: int,
    workers: Workers,
) -> tuple[list[Any], list[Floats]]:
    """Return each part fitted on all rows, and its outputs for the folds' test rows."""
    whole = target.used_rows, np.empty(0, dtype=np.intp)
    folds = [Fold(Subsets.single(rows), test, seed) for rows, test in [whole, *splits]]
    jobs = [(partial(_fit_part, part), fold) for part in parts for fold in folds]
    results, each = fit_folds(jobs, X, target, workers.map), len(folds)
    starts = range(0, len(results), each)
    return results[::each], [np.concatenate(results[i + 1 : i + each]) for i in starts]


def _fit_part(part: SVMPart | ANNPart, data: FoldData) -> Any:
    """Return the fitted part, or its outputs if the fold holds rows out."""
    fitted, order = part.fit(data.X, data.target, data.seed), data.target.order
    if data.X_test is None:
        return fitted
    return map_blocks(lambda block: part.output(fitted, block, order), data.X_test)
