"""SVCs as members."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._data.rows import check_numeric, dense_rows, numeric_rows
from imblearn_eus._fit.classifiers import ClassifierLearner
from imblearn_eus._fit.learners import FoldData
from imblearn_eus._fit.subsets import Subsets
from imblearn_eus._model.committees import (
    Committee,
    EstimatorCommittee,
    KernelCommittee,
    PairwiseCommittee,
)
from imblearn_eus._model.views import CodedMember
from imblearn_eus._svm.diagnostics import (
    warn_if_too_large,
    warn_if_unconverged,
    warn_if_unscaled,
)
from imblearn_eus._svm.kernel import KernelTable
from imblearn_eus._svm.rbf import centred, find_centre
from imblearn_eus._svm.solver import (
    DualProblem,
    check_limits,
    choose_solver,
    class_weights,
    resolve_gamma,
    unsupported_setting,
)

_NARROW = 64  # up to this many features, a few sparse rows are quicker as dense ones
_GAMMA_SUBSETS = 5  # subsets are alike, so a few tell the variance
_BRIEF_ROWS = 2048  # a member of this size takes a few milliseconds
_BRIEF_CELLS = 2**22  # of all members' rows, which a batch holds at once


def learner_for(estimator: Estimator) -> ClassifierLearner:
    """Return the learner of a classifier. Nothing else asks whether it is an SVC."""
    return (
        SVCLearner(estimator)
        if isinstance(estimator, SVC)
        else ClassifierLearner(estimator)
    )


class SVCLearner(ClassifierLearner):
    """SVCs that share one gamma. Where they can, they become one kernel table."""

    numeric = True

    def __init__(self, estimator: SVC) -> None:
        super().__init__(estimator)
        self.plain = type(estimator) is SVC  # a subclass may fit in its own way
        self.rbf = self.plain and estimator.kernel == "rbf"
        self.solver = "auto"

    def choose_solver(self, solver: str) -> str:
        """Resolve the ``solver`` parameter, and remember it for ``fit``."""
        self.solver = choose_solver(solver, self._why_not_smo())
        return self.solver

    def prepare(self, X: Table, subsets: Subsets, remedy: str) -> Table:
        """Check that X suits an SVM, and turn gamma into a number."""
        X = check_numeric(X)
        check_limits(self.estimator)
        if self.rbf:
            warn_if_unscaled(X, self.estimator.gamma)
        warn_if_too_large(subsets.size, remedy)
        samples = (numeric_rows(X, rows) for rows in islice(subsets, _GAMMA_SUBSETS))
        self.gamma = resolve_gamma(self.estimator.gamma, samples)
        self.estimator = clone(self.estimator).set_params(gamma=self.gamma)
        return X

    def fit(self, data: FoldData) -> Committee:
        """Fit a member on each subset. Call ``prepare`` first."""
        return self._fit_svcs(data) if self._why_not_smo() else self._fit_table(data)

    def fit_repeated(self, data: FoldData, rows: Array) -> Committee:
        """Fit one member, with k copies of a row as that row with weight k."""
        if not self.plain:
            return super().fit_repeated(data, rows)
        target, every = data.target, np.arange(data.X.shape[0])
        weights = target.weights_of(every) * np.bincount(rows, minlength=len(every))
        weights *= class_weights(self.estimator, target, rows)[target.codes]
        learner, target = copy(self), replace(target, weights=weights)
        learner.estimator = clone(self.estimator).set_params(class_weight=None)
        return learner.fit(replace(data, target=target, subsets=Subsets.single(every)))

    def _why_not_smo(self) -> str | None:
        if not self.plain:
            return f"the member is a {type(self.estimator).__name__}, not an SVC"
        if setting := unsupported_setting(self.estimator):
            return f"it does not implement {setting}"
        return None

    def _fit_table(self, data: FoldData) -> KernelCommittee | PairwiseCommittee:
        X, target, subsets, workers = data.X, data.target, data.subsets, data.workers
        svc, first = self.estimator, next(iter(subsets))
        take = partial(dense_rows if X.shape[1] <= _NARROW else numeric_rows, X)
        centre, limits = find_centre(take(first)), check_limits(svc)
        by_code = class_weights(svc, target, first)  # all subsets have the same counts
        solver = choose_solver(self.solver)

        def jobs() -> Iterator[tuple[Any, ...]]:
            for rows in subsets:
                codes = target.codes[rows]
                weights = target.weights_of(rows) * by_code[codes]
                problem = DualProblem(rows, centred(take(rows), centre), codes, weights)
                yield problem, solver, svc.gamma, svc.C, limits

        n_cells = len(subsets.drawn) * subsets.size * X.shape[1]
        brief = subsets.size <= _BRIEF_ROWS and n_cells <= _BRIEF_CELLS
        run = workers.map_in_batches if brief else workers.map_in_threads
        members = run(DualProblem.solve_pairs, jobs())
        warn_if_unconverged([all(svm.converged for svm in m) for m in members])
        table = KernelTable.build(list(chain(*members)), take, centre, svc.gamma)
        if len(target.counts) > 2:
            return PairwiseCommittee(target.order, table, bool(svc.break_ties))
        return KernelCommittee(target.order, table)

    def _fit_svcs(self, data: FoldData) -> EstimatorCommittee:
        """Fit SVC objects. RBF ones see class codes and, if dense, centred rows."""
        X, target, subsets, seeds = data.X, data.target, data.subsets, data.seeds
        svc, first = clone(self.estimator), next(iter(subsets))
        svc.set_params(max_iter=check_limits(svc).steps_for(len(first)))
        by_code = class_weights(svc, target, first)
        if self.rbf and svc.class_weight is not None:
            svc.set_params(class_weight=dict(enumerate(by_code)))
        dense = self.rbf and not sparse.issparse(X)
        centre = find_centre(dense_rows(X, first)) if dense else None
        jobs = (
            (
                seed_estimator(svc, seed),
                numeric_rows(X, rows)
                if centre is None
                else dense_rows(X, rows) - centre,
                target.codes[rows] if self.rbf else target.labels_of(rows),
                target.given_weights(rows),
            )
            for rows, seed in zip(subsets, seeds, strict=True)
        )
        members = data.workers.map_in_threads(fit_weighted, jobs)
        warn_if_unconverged([not member.fit_status_ for member in members])
        if self.rbf:
            members = [CodedMember(target.order, member, centre) for member in members]
        return EstimatorCommittee(target.order, members, numeric=True)
