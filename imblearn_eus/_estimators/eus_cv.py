"""An ensemble of under-sampled SVMs that tunes, scores and calibrates itself."""

import sys
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import ClassifierTags, Tags

from imblearn_eus._base.aliases import Array, Floats, Seed, Table
from imblearn_eus._base.checks import (
    check_choice,
    check_count,
    check_grid,
    check_positive,
)
from imblearn_eus._base.records import check_indices
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._data.folds import check_minority_size
from imblearn_eus._data.labels import MINORITY
from imblearn_eus._data.rows import check_numeric, dense_rows
from imblearn_eus._estimators.threshold import BaseThresholdClassifier
from imblearn_eus._fit.calibration import Calibration
from imblearn_eus._fit.held_out import probe_rows
from imblearn_eus._fit.objectives import Objective, check_objective, cost_columns
from imblearn_eus._fit.svm_search import SCALINGS, Candidate, SVMSearch
from imblearn_eus._model.blend import Blend
from imblearn_eus._svm.solver import choose_solver


class EUSClassifierCV(BaseThresholdClassifier):
    """Ensemble of under-sampled SVMs that tunes itself, for two classes.

    It takes raw, unscaled numeric features. Each member draws from the training part
    of one fold and scores the rows that the fold holds out. Those scores rank every
    combination of scaling, C and gamma, and then give the threshold and the
    probabilities for a blend of the best. The members that were scored are the model.
    Only if ``cv`` leaves some rows out of every training part, as ``TimeSeriesSplit``
    does, are the best candidates fitted again on all rows.

    ``predict`` flags a row as the minority when its score reaches ``threshold_``, and
    not when its probability reaches 0.5. ``decision_function`` is the distance of the
    score from that threshold, positive for ``classes_[1]``.

    Parameters
    ----------
    Cs : sequence of float, default=(1, 10, 100, 1000)
        The values of C to try.
    gammas : sequence of float, default=(1/16, 1/4, 1, 4)
        The values of gamma to try, as multiples of SVC's "scale".
    scalings : sequence of str, default=("standard", "relevance", "rank")
        "standard" standardises. "relevance" then weights each feature by the square
        root of its importance in a small forest. "rank" does so after a quantile
        transform.
    objective : {"g_mean", "f1", "mcc"}, Cost, MinRecall, MinPrecision or MaxFlagged, \
default="g_mean"
        What the candidates and the threshold are chosen for. After ``with_objective``,
        ``cv_results_`` and ``best_score_`` still describe the search.
    cv : int, splitter or iterable of splits, default=10
        A number means shuffled, stratified folds that keep each group, and the
        copies of each row, on one side. There are fewer if the minority is too small.
    n_estimators_per_fold : int, default=2
        The members per fold and candidate.
    n_best : int, default=5
        The number of candidates to blend.
    max_samples_per_class : int or None, default=1000
        The most rows of each class that a member takes. None sets no cap.
    solver : {"auto", "smo", "libsvm"}, default="auto"
        As in ``EUSClassifier``. "smo" also grows the small forests in compiled code,
        so the two solvers can choose different candidates.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the model.
    random_state : int, RandomState or None, default=None
        Seeds the folds, subsets and forests. None takes fresh entropy.
    verbose : int, default=0
        joblib's verbosity while fitting.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    minority_class_ : label
        The label with fewer rows; of equals, the first to appear.
    cv_results_ : dict
        Columns for a DataFrame, a row per candidate. ``mean_test_score`` is the
        objective on the pooled held-out rows. It is NaN for a slow candidate that was
        dropped after ``n_folds`` folds for a poor ``screening_score``.
    best_params_ : dict
        The ``scaling``, ``gamma`` and ``C`` of the best candidate.
    best_score_ : float
        Its score. As the winner of a search it can run high, above all with few
        minority rows: for a figure to report, cross-validate the whole estimator.
    selected_params_ : list of dict
        The candidates in the blend, best first.
    cv_decision_function_ : ndarray of shape (n_samples,)
        Each training row's held-out score, on the scale of ``decision_function``. NaN
        if the row was never held out, and the mean if it was several times.
    threshold_ : float
        The blend's score from which a row is given to the minority.
    feature_importances_ : ndarray of shape (n_features_in_,)
        The forests' importances, averaged over the folds. They sum to 1.
    solver_ : {"smo", "libsvm"}
        The solver that ran.
    n_features_in_ : int
        The number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had any.
    fingerprint_ : str
        A hash of all that decides the answers. The same data and seed give the same.
    format_version_ : int
        The format in which this model is saved.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from imblearn_eus import EUSClassifierCV
    >>> from imblearn_eus.metrics import Cost
    >>> X, y = make_classification(300, weights=[0.9], random_state=0)
    >>> model = EUSClassifierCV(cv=3, random_state=0).fit(X, y)
    >>> wary = model.with_objective(Cost(false_negative=100))
    >>> bool(wary.threshold_ < model.threshold_)
    True
    """

    __module__ = "imblearn_eus"
    _predictor = "_order", "_blend", "_calibration", "threshold_", "_row_costs"

    threshold_: float
    _blend: Blend
    _calibration: Calibration

    def __init__(
        self,
        *,
        Cs: Sequence[float] = (1, 10, 100, 1000),
        gammas: Sequence[float] = (1 / 16, 1 / 4, 1, 4),
        scalings: Sequence[str] = SCALINGS,
        objective: str | Objective = "g_mean",
        cv: Any = 10,
        n_estimators_per_fold: int = 2,
        n_best: int = 5,
        max_samples_per_class: int | None = 1000,
        solver: str = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.scalings = scalings
        self.objective = objective
        self.cv = cv
        self.n_estimators_per_fold = n_estimators_per_fold
        self.n_best = n_best
        self.max_samples_per_class = max_samples_per_class
        self.solver = solver
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "EUSClassifierCV":
        """Try the candidates, blend the best, and set the threshold and probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense numeric rows, without missing cells. They need no scaling.
        y : array-like of shape (n_samples,)
            Two class labels, with at least three rows of each.
        sample_weight : array-like of shape (n_samples,), default=None
            Weighs rows within their class in each member, and counts in full towards
            the objective and the probabilities. Rows of weight zero are left out.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay on one side of every split.

        Returns
        -------
        EUSClassifierCV
            This estimator, fitted.
        """
        with self._all_or_nothing():
            search = self._make_search()
            X, target = self._check_training_data(X, y, sample_weight)
            self._require_two_classes()
            check_minority_size(target, least=3)
            numbers, rng = _check_dense(X), make_generator(self.random_state)
            costs, [seed] = self._training_costs(numbers), draw_seeds(rng, 1)
            splits, copies = self._split(self.cv, X, target, groups, seed)
            search.fit(numbers, target, splits, rng)
            self._keep_results(search)
            probes = probe_rows(search.scores, target.codes == MINORITY)
            fold_scores = search.fold_scores(dense_rows(numbers, probes))
            final_scores = self._score_common_rows(X, target, numbers)
            self._fit_decision(
                search.scores,
                target,
                copies,
                fold_scores,
                final_scores,
                subjects=self._subjects(groups, target),
                costs=costs,
            )
        return self

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _check_parts_agree(self) -> None:
        self._blend.check_width(self.n_features_in_, 0)
        if self._row_costs is not None:
            check_indices("places", self._row_costs.places, self.n_features_in_)

    def _make_search(self) -> SVMSearch:
        cap = self.max_samples_per_class
        scalings = check_grid("scalings", self.scalings)
        for scaling in scalings:
            check_choice("Each of scalings", scaling, SCALINGS)
        gammas, Cs = (
            [check_positive(f"Each of {name}", v) for v in check_grid(name, values)]
            for name, values in (("gammas", self.gammas), ("Cs", self.Cs))
        )
        return SVMSearch(
            [Candidate(*point) for point in product(scalings, gammas, Cs)],
            check_objective(
                "g_mean" if cost_columns(self.objective) else self.objective
            ),
            check_count("n_best", self.n_best),
            check_count("n_estimators_per_fold", self.n_estimators_per_fold),
            sys.maxsize if cap is None else check_count("max_samples_per_class", cap),
            choose_solver(self.solver),
            self._workers(),
        )

    def _keep_results(self, search: SVMSearch) -> None:
        self._blend, self.solver_ = search.blend, search.solver
        self.cv_results_ = search.cv_results
        self.selected_params_ = [candidate._asdict() for candidate in search.best]
        self.best_params_ = search.best[0]._asdict()
        self.best_score_ = float(np.nanmax(search.cv_results["mean_test_score"]))
        self.feature_importances_ = np.mean(search.importances, axis=0)

    def _raw_scores(self, block: Table) -> Floats:
        return self._blend.values(self._numbers(block))

    def _locate_number(self, name: str) -> tuple[int, float, float]:
        if name not in (self._columns or ()):
            raise ValueError(
                f"The objective {self.objective!r} names {name!r}, which is not a "
                "column of X."
            )
        return list(self._columns or ()).index(name), 1.0, 0.0

    def _numbers(self, block: Table) -> Floats:
        return dense_rows(check_numeric(block))

    def _quantiles(self) -> Floats:
        return self._blend.scaler.knots.T

    def _outliers(self, block: Table) -> Array | None:
        # Ranks and clipping bring any row near a support vector, so look at raw cells.
        return self._blend.scaler.outliers(dense_rows(block))

    def _cost_per_row(self) -> int | None:
        return self._blend.cost


def _check_dense(X: Table) -> Table:
    if sparse.issparse(X):
        raise TypeError(
            "EUSClassifierCV does not support sparse input, because its scalings "
            "would make it dense. Use EUSClassifier or AutoEUSClassifier, or pass "
            "X.toarray()."
        )
    return check_numeric(X)
