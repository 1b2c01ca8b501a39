"""Tuning the opponents inside each training part, on folds such as ours get."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, softmax
from sklearn.base import ClassifierMixin, clone
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from imblearn_eus._base.aliases import Array, Estimator, Floats, Seed, Table
from imblearn_eus._base.saved import FORMAT_VERSION, SavedEstimator
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._compare.grid_search import LabelScorer
from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.folds import Split, make_folds, trainable_folds
from imblearn_eus._data.labels import MINORITY, Target, encode_target
from imblearn_eus._data.rows import take_rows
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.objectives import check_objective

_TINY = 1e-15
_PRIOR_POWERS = np.linspace(0, 3, 31)


class InnerFolds(BaseCrossValidator):
    """Shuffled, stratified folds that keep groups, and copies of a row, together."""

    __metadata_request__split: ClassVar[Any] = {"groups": True}  # type: ignore[misc]

    def __init__(self, n_splits: int, seed: int) -> None:
        self.n_splits, self.seed = n_splits, seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Table, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the rows to train and to test on, fold by fold."""
        folds = _trainable_splits(self.n_splits, X, encode_target(y), groups, self.seed)
        # Copies can leave too few distinct rows, but a search counts on this number.
        yield from islice(cycle(folds), self.n_splits)


class TunedThreshold(ClassifierMixin, SavedEstimator):
    """A classifier whose threshold is chosen as ``EUSClassifierCV`` chooses its own.

    scikit-learn's ``TunedThresholdClassifierCV`` would make a weaker opponent. Its 100
    evenly spaced probabilities all lie above the best threshold when a class is very
    rare, and it takes two classes only. Here the models of the folds are averaged, and
    their held-out log-odds set the threshold.

    With more than two classes, each probability is divided by a power of its class's
    frequency, and that power is tuned.

    Parameters
    ----------
    estimator : classifier
        It needs ``predict_proba``.
    objective : {"g_mean", "f1", "mcc"}, default="g_mean"
        With more than two classes, F1 is the mean over the classes.
    cv : int, default=5
        The number of folds.
    random_state : int or RandomState, default=None
        Seeds the folds.
    """

    def __init__(
        self,
        estimator: Estimator,
        objective: str = "g_mean",
        cv: int = 5,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.objective = objective
        self.cv = cv
        self.random_state = random_state

    def fit(
        self, X: Table, y: ArrayLike, groups: ArrayLike | None = None
    ) -> "TunedThreshold":
        """Fit a model in each fold, and tune on the rows that it did not see."""
        X, target = validate_data(self, X, accept_sparse="csr"), encode_target(y)
        (seed,) = draw_seeds(make_generator(self.random_state), 1)
        folds = _trainable_splits(self.cv, X, target, groups, seed)
        self.estimators_ = [
            clone(self.estimator).fit(take_rows(X, train), target.codes[train])
            for train, _ in folds
        ]
        held_out = [
            _score(model, take_rows(X, test))
            for model, (_, test) in zip(self.estimators_, folds, strict=True)
        ]
        tested = target.restricted(np.concatenate([test for _, test in folds]))
        self.threshold_ = self._tune(np.concatenate(held_out), tested)
        self.classes_, self._order = target.order.classes, target.order
        self.format_version_ = FORMAT_VERSION
        return self

    def decision_function(self, X: Table) -> Floats:
        """Return the log-odds, or log-probabilities, less the threshold."""
        return self._order.orient(self._mean_score(X) - self.threshold_)

    def predict(self, X: Table) -> Array:
        """Return the class of each row."""
        decision = self.decision_function(X)
        return self._order.decide(decision)

    def predict_proba(self, X: Table) -> Floats:
        """Return the probabilities, which the threshold does not move."""
        scores = self._mean_score(X)
        by_code = softmax(scores, 1) if scores.ndim > 1 else expit([scores, -scores]).T
        return np.asarray(by_code[:, np.argsort(self._order.positions)])

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.sparse = get_tags(self.estimator).input_tags.sparse
        return tags

    def _mean_score(self, X: Table) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return np.asarray(np.mean([_score(model, X) for model in self.estimators_], 0))

    def _tune(self, scores: Floats, target: Target) -> float | Floats:
        codes = target.codes
        if scores.ndim == 1:
            held_out = HeldOut(scores, codes == MINORITY, np.ones(len(codes)))
            return check_objective(self.objective).best_threshold(held_out)[0]
        scorer = LabelScorer("macro_f1" if self.objective == "f1" else self.objective)
        offsets = np.outer(_PRIOR_POWERS, np.log(np.maximum(target.counts, 1)))
        found = [scorer.score(codes, (scores - o).argmax(1)) for o in offsets]
        best = np.flatnonzero(np.array(found) == max(found))
        return np.asarray(offsets[best[len(best) // 2]])


def _trainable_splits(
    n_splits: int, X: Table, target: Target, groups: ArrayLike | None, seed: int
) -> list[Split]:
    copies = find_copies(X, target)
    splits = make_folds(n_splits, X, target, groups, seed, copies=copies)
    return trainable_folds(splits, target)


def _score(model: Estimator, X: Table) -> Floats:
    """Return the minority's log-odds, or with more classes, a column for each."""
    probabilities = np.clip(model.predict_proba(X), _TINY, 1 - _TINY)
    two = probabilities.shape[1] == 2
    return np.asarray(
        logit(probabilities[:, MINORITY]) if two else np.log(probabilities)
    )
