"""Lee and Kwon's hybrid of two SVMs, a neural network and a tree."""

from typing import Any

import numpy as np
from imblearn.over_sampling import RandomOverSampler
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import ClassifierTags, Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Estimator, Floats, Seed, Table
from imblearn_eus._base.parameters import check_classifier
from imblearn_eus._base.seeds import draw_seeds, make_generator, seed_estimator
from imblearn_eus._data.folds import check_minority_size, make_folds, trainable_folds
from imblearn_eus._data.routing import weight_keyword
from imblearn_eus._data.rows import check_numeric
from imblearn_eus._data.subsets import Subsets
from imblearn_eus._data.target import MINORITY
from imblearn_eus._estimators.base import BaseRareClassifier
from imblearn_eus._estimators.hybrid.arbitration import Arbitration
from imblearn_eus._estimators.hybrid.oversampling import check_sampler
from imblearn_eus._estimators.hybrid.parts import (
    ANNPart,
    SVMPart,
    default_ann,
    fit_parts,
)
from imblearn_eus._members.committees import join_committees
from imblearn_eus._members.fitted import with_columns
from imblearn_eus._members.svm import make_family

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
        The fitted arbiter. None if the SVMs never disagreed out of fold; ANN_I then
        settles any later disagreement by itself.
    ann_threshold_ : float or None
        The learned cut, if the arbiter is a tree of one split with the minority above
        it.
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

    def __init__(
        self,
        svm: BaseEstimator | None = None,
        ann: BaseEstimator | None = None,
        arbiter: BaseEstimator | None = None,
        *,
        sampler: BaseEstimator | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.svm = svm
        self.ann = ann
        self.arbiter = arbiter
        self.sampler = sampler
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
        """Fit the three parts, on all rows and on each fold, and then the arbiter.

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
            X, target = self._check_training_data(X, y, sample_weight)
            self._require_two_classes()
            split_seed, seed = draw_seeds(make_generator(self.random_state), 2)
            check_minority_size(target, least=2)
            splits = make_folds(self.cv, X, target, groups, split_seed)
            folds = trainable_folds(splits, target)
            fewest = min(
                target.restricted(train).counts[MINORITY] for train, _ in folds
            )
            check_sampler(sampler, target.weights is not None, fewest)
            if self.ann is None:
                check_numeric(X)
            family = make_family(svm)
            family.prepare(X, Subsets.single(target.used_rows), _TOO_LARGE)

            parts = ANNPart(self.ann), SVMPart(family, sampler), SVMPart(family)
            fitted, outputs = fit_parts(parts, X, target, folds, seed, self._workers())
            ann, balanced, imbalanced = fitted
            self._svms = join_committees(imbalanced, balanced)
            self.svm_imbalanced_, self.svm_balanced_, self.ann_ = (
                with_columns(part, self._columns) for part in (*self._svms.members, ann)
            )

            disputed = outputs[1] != outputs[2]
            rows = np.concatenate([test for _, test in folds])[disputed]
            self._arbitration = Arbitration.learn(
                seed_estimator(arbiter, seed),
                outputs[0][disputed],
                target.restricted(rows),
            )
            self.arbiter_ = self._arbitration.arbiter
            self.ann_threshold_ = self._arbitration.threshold()
        return self

    def export_rules(self) -> str:
        """Return the learned rule as text, with the user's labels.

        Returns
        -------
        str
            A line per stretch of ANN_I's output. An arbiter that is not a tree is
            read off in steps of 0.0001.
        """
        check_is_fitted(self)
        return self._arbitration.describe()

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

    def _scores(self, block: Table) -> Floats:
        votes, values = self._svms.vote(block, np.full(2, 0.5))
        outputs = ANNPart.output(self.ann_, block, self._order)
        disputed, minority = votes == 0, votes > 0
        minority[disputed] = self._arbitration.favours_minority(outputs[disputed])
        evidence = (outputs + expit(2 * values)).clip(1e-9, 2 - 1e-9) / 2
        return np.asarray(votes + evidence - ~minority)

    def _outliers(self, block: Table) -> Array | None:
        return self._svms.outliers(block)

    def _cost_per_row(self) -> int | None:
        return self._svms.cost
