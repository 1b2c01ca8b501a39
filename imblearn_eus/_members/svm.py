"""Fitting a member on each subset, in parallel. A task carries only its own rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._data.rows import (
    dense_rows,
    non_finite_rows,
    numeric_rows,
    take_rows,
)
from imblearn_eus._data.subsets import Subsets
from imblearn_eus._data.target import Target
from imblearn_eus._members.committees import (
    Committee,
    EstimatorCommittee,
    KernelCommittee,
)
from imblearn_eus._members.fitted import CodedMember
from imblearn_eus._svm.kernel_table import KernelTable
from imblearn_eus._svm.rbf import find_centre
from imblearn_eus._svm.settings import (
    Problem,
    check_limits,
    class_weights,
    is_rbf_svc,
    table_obstacle,
    warn_if_unconverged,
)


def fit_committee(
    member: Estimator,
    solver: str,
    X: Table,
    target: Target,
    subsets: Subsets,
    seeds: list[int],
    workers: Workers,
) -> Committee:
    """Fit the members. An SVC's gamma must be a number by now, and its X checked."""
    if not table_obstacle(member, X, len(target.counts)):
        return _fit_kernel_committee(member, solver, X, target, subsets, workers)
    fit = _fit_svc_committee if isinstance(member, SVC) else _fit_any_committee
    return fit(member, X, target, subsets, seeds, workers)


def _fit_kernel_committee(
    svc: SVC, solver: str, X: Table, target: Target, subsets: Subsets, workers: Workers
) -> KernelCommittee:
    """Fit two-class RBF members into one table."""
    first = next(iter(subsets))
    centre, limits = find_centre(dense_rows(X, first)), check_limits(svc)
    by_code = class_weights(svc, target, first)  # all subsets have the same counts

    def jobs() -> Iterator[tuple[Any, ...]]:
        for rows in subsets:
            weights = target.weights_of(rows) * by_code[target.codes[rows]]
            centred = dense_rows(X, rows) - centre
            problem = Problem(rows, centred, target.signs_of(rows), weights)
            yield problem, solver, svc.gamma, [svc.C], limits

    svms = [path[0] for path in workers.map_in_threads(Problem.solve, jobs())]
    warn_if_unconverged([svm.converged for svm in svms])
    table = KernelTable.build(svms, lambda rows: dense_rows(X, rows), centre, svc.gamma)
    return KernelCommittee(target.order, table)


def _fit_svc_committee(
    svc: SVC,
    X: Table,
    target: Target,
    subsets: Subsets,
    seeds: list[int],
    workers: Workers,
) -> EstimatorCommittee:
    """Fit SVC objects. RBF ones see class codes and, if dense, centred rows."""
    first, coded = next(iter(subsets)), is_rbf_svc(svc)
    svc = clone(svc).set_params(max_iter=check_limits(svc).steps_for(len(first)))
    by_code = class_weights(svc, target, first)
    if coded and svc.class_weight is not None:
        svc.set_params(class_weight=dict(enumerate(by_code)))
    centred = coded and not sparse.issparse(X)
    centre = find_centre(dense_rows(X, first)) if centred else None
    jobs = (
        (
            seed_estimator(svc, seed),
            numeric_rows(X, rows) if centre is None else dense_rows(X, rows) - centre,
            target.codes[rows] if coded else target.labels_of(rows),
            target.given_weights(rows),
        )
        for rows, seed in zip(subsets, seeds, strict=True)
    )
    members = workers.map_in_threads(fit_weighted, jobs)
    warn_if_unconverged([not member.fit_status_ for member in members])
    if coded:
        members = [CodedMember(target.order, member, centre) for member in members]
    return EstimatorCommittee(target.order, members)


def _fit_any_committee(
    estimator: Estimator,
    X: Table,
    target: Target,
    subsets: Subsets,
    seeds: list[int],
    workers: Workers,
) -> EstimatorCommittee:
    """Fit clones of any classifier, on the user's container and labels."""

    def job(rows: Array, seed: int) -> tuple[Any, ...]:
        data = take_rows(X, rows), target.labels_of(rows), target.given_weights(rows)
        return seed_estimator(estimator, seed), *data

    # Whether a missing cell is refused must not depend on its being drawn, and a
    # pipeline's tags do not tell. So one throwaway member is shown such rows.
    awkward = non_finite_rows(X)
    if len(awkward := awkward[target.codes[awkward] >= 0]):
        fit_weighted(*job(np.union1d(next(iter(subsets)), awkward), seeds[0]))
    jobs = (job(rows, seed) for rows, seed in zip(subsets, seeds, strict=True))
    return EstimatorCommittee(target.order, workers.map(fit_weighted, jobs))
