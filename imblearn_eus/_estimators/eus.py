"""Kang and Cho's ensemble of under-sampled SVMs."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.svm import SVC
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Estimator, Floats, Seed, Table
from imblearn_eus._base.checks import check_choice, check_classifier, check_count
from imblearn_eus._base.records import check_shape
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._data.labels import Target, check_svm_classes
from imblearn_eus._data.routing import final_step, weight_keyword
from imblearn_eus._data.rows import numeric_rows, take_rows
from imblearn_eus._estimators.base import BaseRareClassifier
from imblearn_eus._fit.calibration import two_columns
from imblearn_eus._fit.classifiers import ClassifierLearner
from imblearn_eus._fit.learners import FoldData
from imblearn_eus._fit.subsets import draw_subsets, resolve_quotas
from imblearn_eus._fit.svc import learner_for
from imblearn_eus._model.committees import Committee, compress_tails
from imblearn_eus._model.views import with_columns

RULES = ("majority_vote", "weighted_vote", "function_value")
_TOO_LARGE = "Cap the classes with sampling_strategy, or use EUSClassifierCV."

# Margins are rounded to this grid, so that sums of weights can tie, and so that a
# tie-break of under half a step cannot overturn one.
_DECIMALS = 6
_TIE_BREAK = 0.4 * 10.0**-_DECIMALS


class EUSClassifier(BaseRareClassifier):
    """Ensemble of under-sampled SVMs (Kang and Cho, 2006).

    Each member is fitted on every minority row and as many majority rows, drawn
    afresh from the whole majority. As with ``SVC``, scale the features first.

    Parameters
    ----------
    estimator : classifier or pipeline, default=None
        The member. None means ``SVC(C=10)``. To search ``estimator__C`` and the like,
        pass one explicitly.
    n_estimators : int, default=30
        The number of members.
    aggregation : {"function_value", "majority_vote", "weighted_vote"}, \
default="function_value"
        What ``decision_function`` is: the mean of the members' decision values (or of
        their probabilities, if they have none), the margin of their votes, or that
        margin weighted by ``estimator_weights_``. The decision values break tied
        votes, and ties that remain go to the rarer class.
    sampling_strategy : str, float, dict or callable, default="auto"
        As in ``RandomUnderSampler``. "auto" cuts each class to the smallest one's size.
    replacement : bool, default=False
        Whether a member can draw a row more than once.
    solver : {"auto", "smo", "libsvm"}, default="auto"
        "smo" is the compiled solver for RBF SVCs, and needs numba. "libsvm" is SVC's
        own. "auto" takes "smo" wherever it can.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the model.
    random_state : int, RandomState or None, default=None
        Seeds the subsets and the members. None takes fresh entropy.
    verbose : int, default=0
        joblib's verbosity while fitting.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    minority_class_ : label
        The label with the fewest rows; of equals, the first to appear.
    estimators_ : list
        The members. Each has ``classes_``, ``predict`` and its score method, in the
        user's labels and on raw rows. RBF members are light views, not SVC objects.
    estimators_samples_ : list of ndarray
        The numbers of the rows that each member was fitted on.
    estimator_weights_ : ndarray of shape (n_estimators,)
        Under "weighted_vote", the smoothed log-odds of each member's training
        accuracy, never negative. Otherwise ones.
    gamma_ : float or None
        The gamma that SVC members share. "scale" becomes the median of the first
        five subsets' values. None for other members.
    solver_ : {"smo", "libsvm"} or None
        The solver that ran. None if the members are not SVCs.
    n_features_in_ : int
        The number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had any.
    fingerprint_ : str
        A hash of all that decides the answers. The same data and seed give the same.
    format_version_ : int
        The format in which this model is saved.

    See Also
    --------
    EUSClassifierCV : Chooses its own scaling, C, gamma and threshold.
    imblearn.ensemble.BalancedBaggingClassifier : With SVC members and
        ``bootstrap=False``, the same method under majority vote.

    Examples
    --------
    >>> from imblearn_eus import EUSClassifier
    >>> from imblearn_eus.datasets import make_spiral
    >>> X, y = make_spiral(n_minority=50, ratio=10, random_state=0)
    >>> eus = EUSClassifier(random_state=0).fit(X, y)
    >>> int(y.sum()), len(eus.estimators_samples_[0])
    (50, 100)
    """

    __module__ = "imblearn_eus"
    _predictor = "_order", "_committee", "_rule", "estimator_weights_", "_compressed"
    _most_hashed_cells = 2**14  # A fit may take less time than hashing the whole table.

    estimator_weights_: Floats
    _committee: Committee
    _compressed: bool  # whether large scores stay apart in ``predict_proba``

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        n_estimators: int = 30,
        *,
        aggregation: str = "function_value",
        sampling_strategy: Any = "auto",
        replacement: bool = False,
        solver: str = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.aggregation = aggregation
        self.sampling_strategy = sampling_strategy
        self.replacement = replacement
        self.solver = solver
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "EUSClassifier":
        """Draw the subsets and fit a member on each.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            Training rows. Members other than SVC get them in this container.
        y : array-like of shape (n_samples,)
            Class labels. SVC members take at most 500 classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Follows each row into its members. Rows of weight zero are never drawn.

        Returns
        -------
        EUSClassifier
            This estimator, fitted.
        """
        with self._all_or_nothing():
            member = self._check_parameters(weighted=sample_weight is not None)
            X, target = self._check_training_data(X, y, sample_weight)
            self._check_classes(member, target)
            rng = make_generator(self.random_state)
            self._subsets = draw_subsets(
                target.rows_by_code(),
                resolve_quotas(self.sampling_strategy, target),
                self.n_estimators,
                rng,
                replacement=bool(self.replacement),
            )
            seeds = draw_seeds(rng, self.n_estimators)
            learner = learner_for(member)
            self.solver_ = learner.choose_solver(self.solver)
            X = learner.prepare(X, self._subsets, _TOO_LARGE)
            self.gamma_ = learner.gamma
            data = FoldData.whole(X, target, seeds, self._subsets)
            self._committee = learner.fit(replace(data, workers=self._workers()))
            self._rule, self._compressed = self.aggregation, True
            self.estimator_weights_ = self._weigh_members(learner, X, target)
        return self

    def predict_proba(self, X: Table) -> Floats:
        """Return scores from 0 to 1 that rise with ``decision_function``.

        They treat the classes as equally common and are not calibrated. For true
        probabilities use ``EUSClassifierCV`` or ``CalibratedClassifierCV``.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Rows that sum to 1, and are largest for the predicted class.
        """
        return self._map_rows(X, self._probabilities)

    @property
    def estimators_(self) -> list[Estimator]:
        """The fitted members."""
        check_is_fitted(self)
        return [with_columns(each, self._columns) for each in self._committee.members]

    @property
    def estimators_samples_(self) -> list[Array]:
        """The numbers of the rows that each member was fitted on."""
        check_is_fitted(self)
        return list(self._subsets)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        member = get_tags(self._member()).input_tags
        tags.input_tags.sparse = member.sparse
        tags.input_tags.allow_nan = member.allow_nan
        tags.input_tags.positive_only = member.positive_only
        return tags

    def _check_parts_agree(self) -> None:
        check_choice("rule", self._rule, RULES)
        n_members = len(self._committee.members)
        check_shape("estimator_weights", self.estimator_weights_, n_members)
        self._committee.check_width(self.n_features_in_, 0)

    def _member(self) -> Estimator:
        return SVC(C=10) if self.estimator is None else self.estimator

    def _check_parameters(self, weighted: bool) -> Estimator:
        check_count("n_estimators", self.n_estimators)
        check_choice("aggregation", self.aggregation, RULES)
        check_choice("replacement", self.replacement, (True, False))
        check_classifier("estimator", member := self._member())
        if weighted:
            weight_keyword(member)
        return member

    def _check_classes(self, member: Estimator, target: Target) -> None:
        if learner_for(final_step(member)[1]).numeric:
            check_svm_classes(target)
        if len(self.classes_) > 2 and any(
            name.endswith("decision_function_shape") and value == "ovo"
            for name, value in member.get_params().items()
        ):
            raise ValueError(
                "Members with decision_function_shape='ovo' give no score per class. "
                "Use 'ovr'."
            )

    def _weigh_members(
        self, learner: ClassifierLearner, X: Table, target: Target
    ) -> Floats:
        if self._rule != "weighted_vote":
            return np.ones(self.n_estimators)
        take = numeric_rows if learner.numeric else take_rows
        jobs = (
            (member, take(X, rows), target.labels_of(rows), target.weights_of(rows))
            for member, rows in zip(self._committee.members, self._subsets, strict=True)
        )
        accuracies = self._workers().map_in_threads(_accuracy, jobs)
        return vote_weights(np.array(accuracies), self._subsets.size)

    def _scores(self, block: Table) -> Floats:
        if self._rule == "function_value":
            return self._committee.values(block)
        shares = self.estimator_weights_ / self.estimator_weights_.sum()
        return vote_margin(*self._committee.vote(block, shares))

    def _probabilities(self, block: Table) -> Floats:
        decision = self._decision(block)
        if self._compressed:
            top = 0 if decision.ndim == 1 else decision.max(axis=1, keepdims=True)
            decision = compress_tails(decision - top)
        if decision.ndim == 1:
            return two_columns(2 * decision)
        return np.asarray(softmax(2 * decision, axis=1))

    def _outliers(self, block: Table) -> Array | None:
        return self._committee.outliers(block)

    def _cost_per_row(self) -> int | None:
        return self._committee.cost


def _accuracy(member: Estimator, X: Table, y: Array, weights: Floats) -> float:
    return float(np.average(np.ravel(member.predict(X)) == y, weights=weights))


def vote_weights(accuracies: Floats, n_rows: int) -> Floats:
    """Return the log-odds of training accuracies, finite and never negative."""
    # Laplace's rule: as if each member had one more row right and one more wrong.
    odds = (accuracies * n_rows + 1) / ((1 - accuracies) * n_rows + 1)
    weights: Floats = np.log(np.maximum(odds, 1.0))
    return weights if weights.max() > 1e-12 else np.ones_like(weights)


def vote_margin(mean_votes: Floats, mean_values: Floats) -> Floats:
    """Return the vote margin, with ties broken by the mean decision value."""
    squashed = mean_values / (1 + np.abs(mean_values))
    return np.asarray(np.round(mean_votes, _DECIMALS) + _TIE_BREAK * squashed)
