"""Fitting the hybrid's two SVMs and its neural network, each as a task of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neural_network import MLPClassifier

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.parallel import InPlace, Workers
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._data.rows import numeric_rows, take_rows
from imblearn_eus._data.subsets import Subsets
from imblearn_eus._data.target import MINORITY, ClassOrder, Target
from imblearn_eus._estimators.hybrid.oversampling import oversample
from imblearn_eus._members.committees import Committee
from imblearn_eus._members.fitted import CodedMember
from imblearn_eus._members.svm import fit_committee
from imblearn_eus._svm.rbf import find_centre
from imblearn_eus._svm.settings import choose_solver


def default_ann() -> MLPClassifier:
    """Return a small network that stops by its own criterion on scaled data."""
    return MLPClassifier(
        (32,), alpha=0.1, learning_rate_init=0.01, tol=1e-3, max_iter=2000
    )


@dataclass(frozen=True)
class SVMPart:
    """SVM_I, or with a sampler SVM_B."""

    svm: Estimator
    sampler: Estimator | None = None

    def fit(self, X: Table, target: Target, seed: int) -> Committee:
        """Fit a committee of one."""
        svm, rows = self.svm, np.arange(X.shape[0])
        if self.sampler is not None:
            sampler = seed_estimator(self.sampler, seed)
            svm, X, target, rows = oversample(sampler, svm, X, target)
        subsets, solver = Subsets.single(rows), choose_solver("auto")
        return fit_committee(svm, solver, X, target, subsets, [seed], InPlace())

    @staticmethod
    def output(svm: Committee, X: Table, order: ClassOrder) -> Floats:
        """Return the SVM's vote: 1 for the minority, or else -1."""
        return svm.poll(X, np.ones(1))[0]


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
        X = X if centre is None else X - centre
        ann = seed_estimator(default_ann(), seed)
        fit_weighted(ann, X, target.codes, target.weights)
        return CodedMember(target.order, ann, centre)

    @staticmethod
    def output(ann: Estimator, X: Table, order: ClassOrder) -> Floats:
        """Return the network's probability of the minority."""
        return np.asarray(ann.predict_proba(X)[:, order.positions[MINORITY]], float)


def fit_parts(
    parts: Sequence[SVMPart | ANNPart],
    X: Table,
    target: Target,
    folds: Sequence[tuple[Array, Array]],
    seed: int,
    workers: Workers,
) -> tuple[list[Any], list[Floats]]:
    """Return each part fitted on all rows, and its outputs for the folds' test rows."""

    def jobs() -> Iterator[tuple[Any, ...]]:
        for part in parts:
            for train, test in [(target.used_rows, None), *folds]:
                held_out = None if test is None else take_rows(X, test)
                yield (
                    part,
                    take_rows(X, train),
                    target.restricted(train),
                    held_out,
                    seed,
                )

    results, each = workers.map(_fit_part, jobs()), len(folds) + 1
    starts = range(0, len(results), each)
    return results[::each], [np.concatenate(results[i + 1 : i + each]) for i in starts]


def _fit_part(
    part: SVMPart | ANNPart, X: Table, target: Target, held_out: Table, seed: int
) -> Any:
    fitted = part.fit(X, target, seed)
    if held_out is None:
        return fitted
    return map_blocks(lambda block: part.output(fitted, block, target.order), held_out)
