"""An ensemble of under-sampled SVMs that tunes, scores and calibrates itself."""

import sys
from collections.abc import Sequence
from copy import copy
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Floats, Seed, Table
from imblearn_eus._base.parameters import (
    check_choice,
    check_count,
    check_grid,
    check_positive,
)
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._data.folds import check_minority_size, make_folds, trainable_folds
from imblearn_eus._data.rows import check_numeric, dense_rows
from imblearn_eus._data.target import MINORITY, Target
from imblearn_eus._decision.calibration import fit_sigmoid, two_columns
from imblearn_eus._decision.held_out import HeldOut
from imblearn_eus._decision.objectives import Objective, check_objective
from imblearn_eus._estimators.base import BaseRareClassifier
from imblearn_eus._members.svm_candidates import Candidate
from imblearn_eus._members.svm_search import SVMSearch
from imblearn_eus._svm.scalings import SCALINGS
from imblearn_eus._svm.settings import choose_solver


class EUSClassifierCV(BaseRareClassifier):
    """Ensemble of under-sampled SVMs that tunes itself, for two classes.

    It takes raw, unscaled numeric features. Each member draws from the training part
    of one fold and scores the rows that the fold holds out. Those scores rank every
    combination of scaling, C and gamma, and then give the threshold and the
    probabilities for a blend of the best. Nothing is refitted: the members that were
    scored are the model.

    ``decision_function`` is the blend's score less ``threshold_``, with its sign
    turned if need be to be positive for ``classes_[1]``. ``predict`` follows it, and
    not a probability of 0.5.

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
    objective : {"g_mean", "f1", "mcc"}, Cost or MinRecall, default="g_mean"
        What the candidates and the threshold are chosen for.
    cv : int, splitter or iterable of splits, default=10
        A number means shuffled, stratified folds that keep ``groups`` apart; there
        are fewer if the minority is too small.
    n_estimators_per_fold : int, default=2
        The members per fold and candidate.
    n_best : int, default=5
        The number of candidates to blend.
    max_samples_per_class : int or None, default=1000
        The most rows of each class that a member takes. None sets no cap.
    solver : {"auto", "smo", "libsvm"}, default="auto"
        As in ``EUSClassifier``.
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
            [seed] = draw_seeds(rng, 1)
            splits = make_folds(self.cv, X, target, groups, seed)
            search.fit(numbers, target, trainable_folds(splits, target), rng)
            self._keep_results(search)
            self._fit_decision(search.scores, target)
        return self

    def predict_proba(self, X: Table) -> Floats:
        """Return probabilities, calibrated to the class frequencies seen in ``fit``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            A column for each of ``classes_``. They do not depend on the threshold.
        """
        return self._map_rows(X, self._probabilities)

    def operating_points(self) -> dict[str, Floats]:
        """Tabulate what each threshold would do to the held-out rows.

        Returns
        -------
        dict of ndarray
            Columns for a DataFrame: ``threshold`` (rising, on the scale of
            ``threshold_``), ``recall``, ``a_minus``, ``precision`` and
            ``share_flagged``.
        """
        check_is_fitted(self)
        return self._held_out.operating_points()

    def with_objective(self, objective: str | Objective) -> "EUSClassifierCV":
        """Return a copy with the same members, and the threshold for a new objective.

        Parameters
        ----------
        objective : {"g_mean", "f1", "mcc"}, Cost or MinRecall
            The new objective. ``cv_results_`` and ``best_score_`` still describe the
            search that chose the members.

        Returns
        -------
        EUSClassifierCV
            A fitted estimator. This one is unchanged.
        """
        check_is_fitted(self)
        other = copy(self)
        other.objective = objective
        other._set_threshold()
        return other

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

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
            check_objective(self.objective),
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

    def _fit_decision(self, scores: Floats, target: Target) -> None:
        self._scored = ~np.isnan(scores)
        rows = np.flatnonzero(self._scored)
        rare = target.codes[rows] == MINORITY
        self._held_out = HeldOut(scores[rows], rare, target.weights_of(rows))
        self._sigmoid = fit_sigmoid(self._held_out)
        self._set_threshold()

    def _set_threshold(self) -> None:
        objective = check_objective(self.objective)
        objective.warn_if_unmet(self._held_out)
        self.threshold_ = objective.best_threshold(self._held_out)[0]
        self.cv_decision_function_ = np.full(len(self._scored), np.nan)
        margins = self._held_out.scores - self.threshold_
        self.cv_decision_function_[self._scored] = self._order.orient(margins)

    def _blended(self, block: Table) -> Floats:
        return self._blend.values(dense_rows(check_numeric(block)))

    def _scores(self, block: Table) -> Floats:
        return self._blended(block) - self.threshold_

    def _probabilities(self, block: Table) -> Floats:
        slope, intercept = self._sigmoid
        log_odds = slope * self._blended(block) + intercept
        return two_columns(self._order.sign * log_odds)

    def _outliers(self, block: Table) -> Array | None:
        # Ranks and clipping bring any row near a support vector, so look at raw cells.
        return self._blend.scaler.outliers(dense_rows(block))

    def _cost_per_row(self) -> int | None:
        return self._blend.cost


def _check_dense(X: Table) -> Table:
    if sparse.issparse(X):
        raise TypeError(
            "EUSClassifierCV does not support sparse input, because its scalings "
            "would make it dense. Use EUSClassifier, or pass X.toarray()."
        )
    return check_numeric(X)
