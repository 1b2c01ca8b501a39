"""The user's own classifier as a family of a stack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Estimator, Floats
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._members.committees import EstimatorCommittee
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._members.learners import FoldLearner
from imblearn_eus._members.out_of_fold import FoldData


@dataclass(frozen=True, eq=False)
class EstimatorModel:
    """Fitted clones of one classifier."""

    committee: EstimatorCommittee

    def values(self, X: EncodedRows) -> Floats:
        """Return the mean of the clones' scores."""
        return self.committee.mean_values(X.given)


@dataclass(frozen=True)
class EstimatorLearner(FoldLearner):
    """A clone per fold, which sees the encoded columns without any scaling."""

    estimator: Estimator
    ratio = 10

    def fit_member(self, data: FoldData) -> EstimatorModel:
        """Fit one clone. It gets row weights only if they differ within a class."""
        target, weights = data.target, data.target.weights_within_class()
        member = fit_weighted(
            seed_estimator(self.estimator, data.seed),
            data.X.given,
            target.order.by_code[target.codes],
            None if np.allclose(weights, 1) else weights,
        )
        return EstimatorModel(EstimatorCommittee(target.order, [member]))

    def average(self, members: Sequence[EstimatorModel]) -> EstimatorModel:
        """Put the clones in one committee."""
        clones = [member.committee.members[0] for member in members]
        return EstimatorModel(EstimatorCommittee(members[0].committee.order, clones))

    def runner(self, workers: Workers) -> Callable[..., list[Any]]:
        """Prefer processes, since the classifier may hold the GIL."""
        return workers.map
