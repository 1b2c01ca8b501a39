"""A kind of member: what its rows must be like, and how it is fitted on subsets.

This class serves any classifier. A subclass does better for a kind that it knows.
"""

from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._data.rows import non_finite_rows, take_rows
from imblearn_eus._data.subsets import Subsets
from imblearn_eus._data.target import Target
from imblearn_eus._members.committees import Committee, EstimatorCommittee
from imblearn_eus._members.thresholded import follow_threshold
from imblearn_eus._svm.settings import choose_solver


class Family:
    """Clones of one classifier, which see the user's container and labels."""

    numeric = False  # whether the members take finite numbers only
    gamma: float | None = None

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def choose_solver(self, solver: str) -> str | None:
        """Resolve the ``solver`` parameter; None if the members have no solver."""
        name = type(self.estimator).__name__
        choose_solver(solver, f"the member is a {name}, not an SVC")
        return None

    def prepare(self, X: Table, subsets: Subsets, remedy: str) -> Table:
        """Check X, and settle what all members share. Return the X to fit on.

        ``remedy`` is the advice to give if the subsets are too large.
        """
        return X

    def fit(
        self,
        X: Table,
        target: Target,
        subsets: Subsets,
        seeds: list[int],
        workers: Workers,
    ) -> Committee:
        """Fit a member on each subset. A task carries only its own rows."""

        def job(rows: Array, seed: int) -> tuple[Any, ...]:
            member, labels = (
                seed_estimator(self.estimator, seed),
                target.labels_of(rows),
            )
            return member, take_rows(X, rows), labels, target.given_weights(rows)

        # Whether a missing cell is refused must not depend on its being drawn, and a
        # pipeline's tags do not tell. So one throwaway member is shown such rows.
        non_finite = non_finite_rows(X)
        if len(non_finite := non_finite[target.codes[non_finite] >= 0]):
            fit_weighted(*job(np.union1d(next(iter(subsets)), non_finite), seeds[0]))
        jobs = (job(rows, seed) for rows, seed in zip(subsets, seeds, strict=True))
        members = workers.map(fit_weighted, jobs)
        return EstimatorCommittee(target.order, list(map(follow_threshold, members)))

    def fit_repeated(
        self, X: Table, target: Target, rows: Array, seed: int, workers: Workers
    ) -> Committee:
        """Fit one member on some rows, which may repeat."""
        return self.fit(X, target, Subsets.single(rows), [seed], workers)
