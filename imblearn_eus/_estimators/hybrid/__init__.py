"""Lee and Kwon's hybrid of two SVMs, a neural network and a tree."""

from typing import Any

import numpy as np
from imblearn.over_sampling import RandomOverSampler
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import ClassifierTags, Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Estimator, Floats, Seed, Table
from imblearn_eus._base.checks import check_classifier
from imblearn_eus._base.seeds import draw_seeds, make_generator, seed_estimator
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.folds import check_minority_size
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._data.routing import weight_keyword
from imblearn_eus._data.rows import check_numeric, take_rows
from imblearn_eus._estimators.base import BaseRareClassifier
from imblearn_eus._estimators.hybrid.arbitration import Arbitration
from imblearn_eus._estimators.hybrid.network import default_ann
from imblearn_eus._estimators.hybrid.oversampling import check_sampler
from imblearn_eus._estimators.hybrid.parts import ANNPart, Outputs, SVMPart, fit_parts
from imblearn_eus._estimators.hybrid.score_rule import ScoreRule
from imblearn_eus._fit.objectives import Objective, check_objective
from imblearn_eus._fit.subsets import Subsets
from imblearn_eus._fit.svc import learner_for
from imblearn_eus._model.committees import join_committees
from imblearn_eus._model.views import with_columns
from imblearn_eus.exceptions import ObjectiveWarning

_TOO_LARGE = "EUSClassifier is made for data of this size."


class HybridSVMClassifier(BaseRareClassifier):
    """Hybrid SVM for two classes (Lee and Kwon, 2013).

    SVM_I and a neural network, ANN_I, are fitted on the data as given, and SVM_B on
    over-sampled data. Where the SVMs agree, that is the answer. Elsewhere an arbiter
    decides from ANN_I's probability of the minority. The arbiter learns from the rows
    on which the SVMs disagreed out of fold. Scale the features first.

    ``decision_function`` is beyond 1 or -1 where the SVMs agree, and between them
    where the arbiter decided. Within each band it rises with the evidence of all three
    parts, so it can draw a ROC curve.

    That is the paper's rule. It aims at accuracy, so it may flag nothing where the
    classes overlap much; ``fit`` then warns. With an ``objective`` there is no arbiter:
    the SVMs' mean decision value and ANN_I's log-odds count equally in one score, and
    ``decision_function`` is that score less ``threshold_``.

    Parameters
    ----------
    svm : classifier or pipeline, default=None
        Cloned for SVM_I and SVM_B. None means ``SVC()``. An SVC's gamma is resolved
        once, from the rows as given.
    ann : classifier or pipeline with ``predict_proba``, default=None
        None means an ``MLPClassifier`` with one hidden layer of 32 units.
    arbiter : classifier, default=None
        None means ``DecisionTreeClassifier(max_depth=1)``.
    sampler : imbalanced-learn over-sampler, default=None
        None means ``RandomOverSampler()``.
    objective : str, an objective from ``imblearn_eus.metrics``, or None, default=None
        What the threshold is chosen for, from held-out scores, as in
        ``EUSClassifierCV``: "g_mean", for example. None keeps the paper's rule.
    cv : int, splitter or iterable of splits, default=5
        Gives the out-of-fold predictions. A number means shuffled, stratified folds
        that keep ``groups`` apart; there are fewer if the minority is too small.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the model.
    random_state : int, RandomState or None, default=None
        Seeds the folds and every part. None takes fresh entropy.
    verbose : int, default=0
        joblib's verbosity while fitting.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    minority_class_ : label
        The label with fewer rows; of equals, the first to appear.
    svm_imbalanced_, svm_balanced_, ann_ : classifier
        SVM_I, SVM_B and ANN_I, fitted on all rows. They answer in the user's labels.
    arbiter_ : classifier or None
        The fitted arbiter. None with an objective, or if the SVMs never disagreed out
        of fold; ANN_I then settles any later disagreement by itself.
    ann_threshold_ : float or None
        The learned cut, if the arbiter is a tree of one split with the minority above
        it.
    threshold_ : float or None
        With an objective, the score from which a row is given to the minority.
    n_features_in_ : int
        The number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had any.
    format_version_ : int
        The format in which this model is saved.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from imblearn_eus import HybridSVMClassifier
    >>> X, y = make_classification(300, weights=[0.85], random_state=0)
    >>> hybrid = HybridSVMClassifier(random_state=0).fit(X, y)
    >>> print(hybrid.export_rules())  # doctest: +ELLIPSIS
    Let p be the ANN's probability of 1.
    If the two SVMs agree, predict what they predict.
    If they disagree ...
    """

    __module__ = "imblearn_eus"
    _predictor = "_order", "_svms", "ann_", "_rule"

    def __init__(
        self,
        svm: BaseEstimator | None = None,
        ann: BaseEstimator | None = None,
        arbiter: BaseEstimator | None = None,
        *,
        sampler: BaseEstimator | None = None,
        objective: str | Objective | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.svm = svm
        self.ann = ann
        self.arbiter = arbiter
        self.sampler = sampler
        self.objective = objective
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "HybridSVMClassifier":
        """Fit the three parts, on all rows and on each fold, and then the rule.

        Parameters
        ----------
        X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
            Training rows.
        y : array-like of shape (n_samples,)
            Two class labels, with at least two rows of each.
        sample_weight : array-like of shape (n_samples,), default=None
            Passed to every part. Rows of weight zero are left out.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay on one side of every split.

        Returns
        -------
        HybridSVMClassifier
            This estimator, fitted.
        """
        with self._all_or_nothing():
            svm, arbiter, sampler = self._check_parts(sample_weight is not None)
            if self.objective is not None:
                check_objective(self.objective)
            X, target = self._check_training_data(X, y, sample_weight)
            self._require_two_classes()
            split_seed, seed = draw_seeds(make_generator(self.random_state), 2)
            check_minority_size(target, least=2)
            folds, copies = self._split(self.cv, X, target, groups, split_seed)
            fewest = min(
                target.restricted(train).counts[MINORITY] for train, _ in folds
            )
            check_sampler(sampler, target.weights is not None, fewest)
            if self.ann is None:
                check_numeric(X)
            learner = learner_for(svm)
            learner.prepare(X, Subsets.single(target.used_rows), _TOO_LARGE)

            parts = ANNPart(self.ann), SVMPart(learner, sampler), SVMPart(learner)
            fitted, outputs = fit_parts(parts, X, target, folds, seed, self._workers())
            ann, balanced, imbalanced = fitted
            self._svms = join_committees(imbalanced, balanced)
            self.svm_imbalanced_, self.svm_balanced_, self.ann_ = (
                with_columns(part, self._columns) for part in (*self._svms.members, ann)
            )

            votes, values = ((outputs[1] + outputs[2]) / 2).T
            held_out = Outputs(votes, values, outputs[0])
            rows = np.concatenate([test for _, test in folds])
            if self.objective is None:
                arbiter = seed_estimator(arbiter, seed)
                self._learn_arbiter(arbiter, held_out, rows, target)
                self._warn_if_blind(X, held_out, rows, target)
            else:
                rule = ScoreRule.learn(self.objective, held_out, rows, target, copies)
                self._keep_score_rule(rule)
        return self

    def export_rules(self) -> str:
        """Return the learned rule as text, with the user's labels.

        Returns
        -------
        str
            A line per stretch of ANN_I's output. An arbiter that is not a tree is
            read off in steps of 0.0001. With an objective, the score and its cut.
        """
        check_is_fitted(self)
        return self._rule.describe()

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        svm = SVC() if self.svm is None else self.svm
        ann = default_ann() if self.ann is None else self.ann
        inputs = get_tags(svm).input_tags, get_tags(ann).input_tags
        tags.input_tags.sparse = all(part.sparse for part in inputs)
        tags.input_tags.allow_nan = all(part.allow_nan for part in inputs)
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _check_parts(self, weighted: bool) -> tuple[Estimator, Estimator, Estimator]:
        svm = SVC() if self.svm is None else self.svm
        ann = default_ann() if self.ann is None else self.ann
        stump = DecisionTreeClassifier(max_depth=1)
        arbiter = stump if self.arbiter is None else self.arbiter
        for name, part in (("svm", svm), ("ann", ann), ("arbiter", arbiter)):
            check_classifier(name, part)
            if weighted:
                weight_keyword(part)
        if not hasattr(ann, "predict_proba"):
            raise ValueError(f"ann must have predict_proba, and {ann!r} does not.")
        return (
            svm,
            arbiter,
            RandomOverSampler() if self.sampler is None else self.sampler,
        )

    def _learn_arbiter(
        self, arbiter: Estimator, held_out: Outputs, rows: Array, target: Target
    ) -> None:
        disputed = held_out.votes == 0
        rule = Arbitration.learn(
            arbiter, held_out.probabilities[disputed], target.restricted(rows[disputed])
        )
        self._rule: Arbitration | ScoreRule = rule
        self.arbiter_, self.ann_threshold_ = rule.arbiter, rule.threshold()
        self.threshold_: float | None = None

    def _keep_score_rule(self, rule: ScoreRule) -> None:
        self._rule, self.threshold_ = rule, rule.threshold
        self.arbiter_ = self.ann_threshold_ = None

    def _warn_if_blind(
        self, X: Table, held_out: Outputs, rows: Array, target: Target
    ) -> None:
        """Warn if the rule finds no minority row, among held-out or training rows."""
        found = self._rule.scores(held_out)[target.codes[rows] == MINORITY] >= 0
        kind = "held-out"
        if found.any() or not len(found):
            # The folds' parts may flag a row or two where the final ones flag none.
            minority = take_rows(X, target.rows_by_code()[MINORITY])
            found, kind = map_blocks(self._scores, minority) >= 0, "training"
        if not found.any():
            warn(
                f"The hybrid flags none of the {len(found)} {kind} minority rows, "
                "because the paper's rule aims at accuracy. To set the decision from "
                "held-out scores, pass objective='g_mean' to HybridSVMClassifier.",
                ObjectiveWarning,
            )

    def _scores(self, block: Table) -> Floats:
        votes, values = self._svms.vote(block, np.full(2, 0.5))
        probabilities = ANNPart.output(self.ann_, block, self._order)
        return self._rule.scores(Outputs(votes, values, probabilities))

    def _outliers(self, block: Table) -> Array | None:
        return self._svms.outliers(block)

    def _cost_per_row(self) -> int | None:
        return self._svms.cost
