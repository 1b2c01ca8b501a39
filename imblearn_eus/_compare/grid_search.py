"""The search for an opponent's C and gamma, with the solver that our own SVMs get."""

from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.metrics import f1_score, matthews_corrcoef
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.svm import SVC
from sklearn.utils import check_X_y, compute_sample_weight

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._svm.kernel import KernelTable
from imblearn_eus._svm.rbf import centred, find_centre
from imblearn_eus._svm.settings import check_limits, choose_solver, unsupported_setting
from imblearn_eus._svm.solver import DualProblem
from imblearn_eus.metrics import g_mean_score

_AXES = "svm__C", "svm__gamma"


@dataclass(frozen=True)
class LabelScorer:
    """A scorer that needs only the predicted labels."""

    aim: str  # "g_mean", "mcc", "macro_f1", or "f1" of ``pos_label``
    pos_label: Any = None

    def __call__(self, estimator: Estimator, X: Table, y: Array) -> float:
        return self.score(y, estimator.predict(X))

    def score(self, true: Array, predicted: Array) -> float:
        """Return the score of some predictions."""
        if self.aim == "g_mean":
            return float(g_mean_score(true, predicted, pos_label=self.pos_label))
        if self.aim == "mcc":
            return float(matthews_corrcoef(true, predicted))
        labels = [self.pos_label] if self.aim == "f1" else None
        settings = {"pos_label": None, "average": "macro", "zero_division": 0}
        return float(f1_score(true, predicted, labels=labels, **settings))


class SVMGridSearch(GridSearchCV):
    """A ``GridSearchCV`` over a pipeline of samplers and an SVC named ``svm``.

    Each fold is sampled once, each gamma's kernel serves every C, and each solve starts
    from that of the C before. The scores are those of ``GridSearchCV`` to the solver's
    tolerance, and ``cv_results_`` has no times. The winner is fitted by ``SVC`` itself.
    With any other settings, ``GridSearchCV`` does all the work.
    """

    def fit(self, X: Table, y: Any = None, **params: Any) -> "SVMGridSearch":
        """Score the grid on each fold, and fit the best candidate on all rows."""
        if params.keys() - {"groups"} or not self._is_plain():
            super().fit(X, y, **params)
            return self
        rows, labels = check_X_y(X, y, accept_sparse="csr", dtype=np.float64)
        cv = check_cv(self.cv, labels, classifier=True)
        grid = list(ParameterGrid(self.param_grid))
        scores = []
        for train, test in cv.split(rows, labels, params.get("groups")):
            found = self._predict_grid(rows[train], labels[train], rows[test], grid)
            scores.append([self.scoring.score(labels[test], one) for one in found])
        self._keep_results(grid, np.array(scores))
        best = clone(self.estimator).set_params(**self.best_params_)
        self.best_estimator_ = best.fit(X, y)
        return self

    def _is_plain(self) -> bool:
        grid, steps = self.param_grid, getattr(self.estimator, "steps", None)
        if not (steps and isinstance(grid, dict) and grid.keys() == {*_AXES}):
            return False
        *samplers, (name, svc) = steps
        return (
            (name, type(svc)) == ("svm", SVC)
            and not (unsupported_setting(svc) or svc.break_ties)
            and all(hasattr(sampler, "fit_resample") for _, sampler in samplers)
            and all(_is_positive(value) for axis in _AXES for value in grid[axis])
            and isinstance(self.scoring, LabelScorer)
            and self.refit is True
            and not self.return_train_score
        )

    def _predict_grid(
        self, X: Table, y: Array, X_test: Table, grid: list[dict[str, float]]
    ) -> list[Array]:
        """Return each candidate's labels for the test rows, by the pairs' votes."""
        *samplers, (_, svc) = self.estimator.steps
        for _, sampler in samplers:
            X, y = clone(sampler).fit_resample(X, y)
        Cs, gammas = (sorted(set(self.param_grid[axis])) for axis in _AXES)
        paths = [(gamma, Cs) for gamma in gammas]
        classes, codes = np.unique(y, return_inverse=True)
        weights, centre = compute_sample_weight(svc.class_weight, y), find_centre(X)
        X, X_test = centred(X, centre), centred(X_test, centre)
        votes = np.zeros((len(classes), X_test.shape[0], len(gammas) * len(Cs)), int)
        for first, second in combinations(range(len(classes)), 2):
            rows = np.flatnonzero((codes == first) | (codes == second))
            pair = DualProblem(rows, X[rows], codes[rows] == second, weights[rows])
            svms = pair.solve_paths(choose_solver("auto"), paths, check_limits(svc))
            table = KernelTable.of_centred(svms, X, np.repeat(gammas, len(Cs)).tolist())
            wins = table.values(X_test) > 0
            votes[first] += wins
            votes[second] += ~wins
        found = classes[votes.argmax(axis=0)].T.reshape(len(gammas), len(Cs), -1)
        return [found[gammas.index(c[_AXES[1]]), Cs.index(c[_AXES[0]])] for c in grid]

    def _keep_results(self, grid: list[dict[str, float]], scores: Floats) -> None:
        means = scores.mean(axis=0)
        self.cv_results_ = {
            **{f"param_{axis}": np.array([c[axis] for c in grid]) for axis in _AXES},
            "params": grid,
            **{f"split{n}_test_score": row for n, row in enumerate(scores)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=0),
            "rank_test_score": rankdata(-means, "min"),
        }
        self.best_index_ = int(means.argmax())
        self.best_params_, self.best_score_ = grid[self.best_index_], means.max()
        self.scorer_, self.multimetric_ = self.scoring, False
        self.n_splits_ = len(scores)


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf
