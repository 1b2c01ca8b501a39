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
from imblearn_eus._base.records import check_shape
from imblearn_eus._base.seeds import draw_seeds, make_generator, seed_estimator
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.folds import check_minority_size
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._data.routing import weight_keyword
from imblearn_eus._data.rows import check_numeric, take_rows
from imblearn_eus._estimators.base import BaseRareClassifier
from imblearn_eus._fit.hybrid import (
    ANNPart,
    SVMPart,
    check_sampler,
    default_ann,
    fit_parts,
    learn_arbitration,
    learn_score_rule,
)
from imblearn_eus._fit.objectives import Objective, check_objective, cost_columns
from imblearn_eus._fit.subsets import Subsets
from imblearn_eus._fit.svc import learner_for
from imblearn_eus._model.committees import join_committees
from imblearn_eus._model.hybrid import (
    Arbitration,
    Intervals,
    Network,
    Outputs,
    ScoreRule,
    ann_output,
)
from imblearn_eus._model.views import with_columns
from imblearn_eus.exceptions import ObjectiveWarning

_TOO_LARGE = "EUSClassifier is made for data of this size."
_LEAST_RECALL = 0.1


class HybridSVMClassifier(BaseRareClassifier):
    """Hybrid SVM for two classes (Lee and Kwon, 2013).

    SVM_I and a neural network, ANN_I, are fitted on the data as given, and SVM_B on
    over-sampled data. Where the SVMs agree, that is the answer. Elsewhere an arbiter
    decides from ANN_I's probability of the minority. The arbiter learns from the rows
    on which the SVMs disagreed out of fold. Scale the features first.

    ``decision_function`` is beyond 1 or -1 where the SVMs agree, and between them
    where the arbiter decided. Within each band it rises with the evidence of all three
    parts, so it can draw a ROC curve.

    The default arbiter is the most accurate cut that keeps 95% of the minority rows
    that either SVM finds. With ``objective="accuracy"`` it aims at accuracy alone, as
    in the paper, and may flag almost nothing; ``fit`` then warns. With any other
    objective there is no arbiter: the SVMs' mean decision value and ANN_I's log-odds
    count equally in one score, and ``decision_function`` is that less ``threshold_``.

    Parameters
    ----------
    svm : classifier or pipeline, default=None
        Cloned for SVM_I and SVM_B. None means ``SVC()``. An SVC's gamma is resolved
        once, from the rows as given.
    ann : classifier or pipeline with ``predict_proba``, default=None
        None means an ``MLPClassifier`` with one hidden layer of 32 units.
    arbiter : classifier, default=None
        None means a tree of one split. Your own sees the minority over-sampled, unless
        the objective is "accuracy".
    sampler : imbalanced-learn over-sampler, default=None
        None means ``RandomOverSampler()``.
    objective : str, an objective from ``imblearn_eus.metrics``, or None, default=None
        None and "accuracy" choose the arbiter, as above. Any objective of
        ``EUSClassifierCV``, such as "g_mean", chooses a threshold in its place.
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
        The fitted arbiter. None if there is a ``threshold_``, or if the SVMs never
        disagreed out of fold; ANN_I then settles any later disagreement by itself.
    ann_threshold_ : float or None
        The learned cut, if the arbiter is a tree with one, and the minority above it.
    threshold_ : float or None
        For an objective such as "g_mean", the score from which a row is flagged.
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
            svm, sampler = self._check_parts(sample_weight is not None)
            arbitrated = self.objective is None or self.objective == "accuracy"
            objective = (
                None if arbitrated else check_objective(self.objective, "accuracy")
            )
            if cost_columns(objective):
                raise ValueError(
                    f"{objective!r} takes costs from a column, which needs "
                    "probabilities: use AutoEUSClassifier or EUSClassifierCV."
                )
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
            self.ann_ = with_columns(ann, self._columns)

            votes, values = ((outputs[1] + outputs[2]) / 2).T
            held_out = Outputs(votes, values, outputs[0])
            rows = np.concatenate([test for _, test in folds])
            self._rule: Arbitration | ScoreRule
            if objective is None:
                self._arbitrate(X, held_out, rows, target, seed)
            else:
                subjects = self._subjects(groups, target)
                self._rule = learn_score_rule(
                    objective, held_out, rows, target, copies, subjects
                )
        return self

    @property
    def svm_imbalanced_(self) -> Estimator:
        """SVM_I."""
        check_is_fitted(self)
        return with_columns(self._svms.members[0], self._columns)

    @property
    def svm_balanced_(self) -> Estimator:
        """SVM_B."""
        check_is_fitted(self)
        return with_columns(self._svms.members[1], self._columns)

    @property
    def arbiter_(self) -> Estimator | None:
        """The fitted arbiter, if there is one."""
        check_is_fitted(self)
        return self._rule.arbiter if isinstance(self._rule, Arbitration) else None

    @property
    def ann_threshold_(self) -> float | None:
        """A tree's cut, if it has one, with the minority above it."""
        if not isinstance(self.arbiter_, Intervals | DecisionTreeClassifier):
            return None
        intervals = Intervals.read_off(self.arbiter_, self._order)
        rises = intervals.is_minority.tolist() == [False, True]
        return float(intervals.cuts[0]) if rises else None

    @property
    def threshold_(self) -> float | None:
        """The cut of the parts' combined score, if an objective chose one."""
        check_is_fitted(self)
        return self._rule.threshold if isinstance(self._rule, ScoreRule) else None

    def export_rules(self) -> str:
        """Return the learned rule as text, with the user's labels.

        Returns
        -------
        str
            A line per interval of ANN_I's output. An arbiter that is not a tree is
            read off in steps of 0.0001. With a threshold, the score and its cut.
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

    def _check_parts_agree(self) -> None:
        if not isinstance(self._rule, Arbitration | ScoreRule):
            raise ValueError("rule is no rule of a hybrid")
        if len(self._svms.members) != 2:
            raise ValueError("svms are not two")
        width = self.n_features_in_
        self._svms.check_width(width, 0)
        if isinstance(self.ann_, Network):
            check_shape("hidden_weights", self.ann_.hidden_weights, width, None)

    def _check_parts(self, weighted: bool) -> tuple[Estimator, Estimator]:
        """Check the user's parts, and return the SVM and the sampler."""
        for name in "svm", "ann", "arbiter":
            if (part := getattr(self, name)) is not None:
                check_classifier(name, part)
                if weighted:
                    weight_keyword(part)
        if self.ann is not None and not hasattr(self.ann, "predict_proba"):
            raise ValueError(f"ann must have predict_proba, and {self.ann!r} does not.")
        svm = SVC() if self.svm is None else self.svm
        return svm, RandomOverSampler() if self.sampler is None else self.sampler

    def _arbitrate(
        self, X: Table, held_out: Outputs, rows: Array, target: Target, seed: int
    ) -> None:
        """Learn the arbiter, and warn if aiming at accuracy loses the minority."""
        arbiter = None if self.arbiter is None else seed_estimator(self.arbiter, seed)
        keep_recall, scored = self.objective is None, target.restricted(rows)
        self._rule = learn_arbitration(
            arbiter, held_out, scored, keep_recall=keep_recall
        )
        if keep_recall:
            return
        found = self._rule.scores(held_out)[scored.codes == MINORITY] >= 0
        kind = "held-out"
        if found.sum() >= _LEAST_RECALL * len(found):
            # The folds' parts may flag some rows where the final ones flag none.
            minority = take_rows(X, target.rows_by_code()[MINORITY])
            found, kind = map_blocks(self._scores, minority) >= 0, "training"
        if found.mean() < _LEAST_RECALL:
            warn(
                f"The hybrid flags {found.sum() or 'none'} of the {len(found)} {kind} "
                "minority rows, because it aims at accuracy. To find the minority, "
                "leave `objective` at its default, or pass objective='g_mean'.",
                ObjectiveWarning,
            )

    def _scores(self, block: Table) -> Floats:
        votes, values = self._svms.vote(block, np.full(2, 0.5))
        probabilities = ann_output(self.ann_, block, self._order)
        return self._rule.scores(Outputs(votes, values, probabilities))

    def _outliers(self, block: Table) -> Array | None:
        return self._svms.outliers(block)

    def _cost_per_row(self) -> int | None:
        return self._svms.cost
