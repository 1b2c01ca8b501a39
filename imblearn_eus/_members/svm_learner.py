"""The SVM family of a stack: a small version of ``EUSClassifierCV``'s search."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from imblearn_eus._base.aliases import Floats
from imblearn_eus._decision.objectives import check_objective
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._members.learners import Learned, Training
from imblearn_eus._members.svm_candidates import Candidate
from imblearn_eus._members.svm_search import SVMSearch
from imblearn_eus._svm.blend import Blend


@dataclass(frozen=True, eq=False)
class BlendModel:
    """A blend of SVMs, which reads the dense part of encoded rows."""

    blend: Blend

    def values(self, X: EncodedRows) -> Floats:
        """Return the blend's score."""
        return self.blend.values(X.dense)


@dataclass(frozen=True)
class SVMLearner:
    """The best few of a grid of RBF SVMs, each fitted on balanced subsets."""

    scalings: tuple[str, ...] = ("relevance", "rank")
    gammas: tuple[float, ...] = (1 / 16, 1 / 4, 1)
    Cs: tuple[float, ...] = (1, 10, 100)
    n_best: int = 3
    max_samples_per_class: int = 500

    def fit(self, training: Training, rng: np.random.RandomState) -> Learned:
        """Run the search. It ranks by G-mean, so no objective changes the members."""
        search = SVMSearch(
            [
                Candidate(*point)
                for point in product(self.scalings, self.gammas, self.Cs)
            ],
            check_objective("g_mean"),
            self.n_best,
            1,
            self.max_samples_per_class,
            "smo",
            training.workers,
        ).fit(training.X.dense, training.target, training.splits, rng)
        probe_scores = search.fold_scores(training.probes.dense)
        return Learned(BlendModel(search.blend), search.scores, probe_scores)
