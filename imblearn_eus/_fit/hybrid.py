"""Fitting the hybrid's two SVMs and its network, and learning its rule from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from imblearn.over_sampling import RandomOverSampler
from narwhals.dependencies import is_pandas_like_dataframe
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.folds import Split, check_held_out
from imblearn_eus._data.labels import MINORITY, ClassOrder, Target
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._data.rows import is_frame, numeric_rows
from imblearn_eus._data.wild_rows import clip_wild_cells
from imblearn_eus._fit.classifiers import ClassifierLearner
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.learners import Fold, FoldData, fit_folds, mean_by_row
from imblearn_eus._fit.objectives import Objective
from imblearn_eus._fit.subsets import Subsets
from imblearn_eus._model.committees import Committee
from imblearn_eus._model.hybrid import (
    Arbitration,
    Intervals,
    Network,
    Outputs,
    ScoreRule,
    ann_output,
)
from imblearn_eus._svm.rbf import find_centre

_KEPT_RECALL = 0.95


def default_ann() -> MLPClassifier:
    """Return a small network that stops by its own criterion on scaled data."""
    return MLPClassifier(
        (32,), alpha=0.1, learning_rate_init=0.01, tol=1e-3, max_iter=2000
    )


@dataclass(frozen=True)
class SVMPart:
    """SVM_I, or with a sampler SVM_B."""

    learner: ClassifierLearner
    sampler: Estimator | None = None

    def fit(self, X: Table, target: Target, seed: int) -> Committee:
        """Fit a committee of one."""
        if self.sampler is not None:
            return _fit_balanced(self.learner, self.sampler, X, target, seed)
        return self.learner.fit(FoldData.whole(X, target, [seed]))

    @staticmethod
    def output(svm: Committee, X: Table, order: ClassOrder) -> Floats:
        """Return two columns: the SVM's vote, -1 or 1, and its decision value."""
        return np.column_stack(svm.vote(X, np.ones(1)))


@dataclass(frozen=True)
class ANNPart:
    """ANN_I; None stands for the default network."""

    ann: Estimator | None

    def fit(self, X: Table, target: Target, seed: int) -> Estimator:
        """Fit the network. The default one sees class codes and centred rows."""
        if self.ann is not None:
            labels = target.labels_of(np.arange(X.shape[0]))
            ann = seed_estimator(self.ann, seed)
            return fit_weighted(ann, X, labels, target.weights)
        X = numeric_rows(X)
        centre = None if sparse.issparse(X) else find_centre(X)
        # The gradient from one wild cell would stall the training for good.
        X = clip_wild_cells(X if centre is None else X - centre)
        mlp = seed_estimator(default_ann(), seed)
        fit_weighted(mlp, X, target.codes, target.weights)
        return Network.from_mlp(mlp, target.order, centre)

    output = staticmethod(ann_output)


def fit_parts(
    parts: Sequence[SVMPart | ANNPart],
    X: Table,
    target: Target,
    splits: list[Split],
    seed: int,
    workers: Workers,
) -> tuple[list[Any], list[Floats]]:
    """Return each part fitted on all rows, and its outputs for the folds' test rows."""
    whole = target.used_rows, np.empty(0, dtype=np.intp)
    folds = [Fold(Subsets.single(rows), test, seed) for rows, test in [whole, *splits]]
    jobs = [(partial(_fit_part, part), fold) for part in parts for fold in folds]
    results, each = fit_folds(jobs, X, target, workers.map), len(folds)
    starts = range(0, len(results), each)
    return results[::each], [np.concatenate(results[i + 1 : i + each]) for i in starts]


def check_sampler(sampler: Estimator, weighted: bool, n_minority: int) -> None:
    """Refuse a sampler that cannot work on a training part of this kind."""
    name = type(sampler).__name__
    if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
        raise ValueError(
            f"sampler must be an imbalanced-learn over-sampler; got {sampler!r}."
        )
    if weighted and not isinstance(sampler, RandomOverSampler):
        raise ValueError(
            f"sample_weight cannot follow the new rows that {name} makes. Fit "
            "without it, or use RandomOverSampler."
        )
    for parameter in ("k_neighbors", "n_neighbors"):
        k = getattr(sampler, parameter, None)
        if isinstance(k, int) and n_minority <= k:
            raise ValueError(
                f"{name}({parameter}={k}) needs {k + 1} minority rows to train on, "
                f"but one fold has {n_minority}. Lower {parameter}, or use "
                "RandomOverSampler."
            )


def learn_arbitration(
    arbiter: Estimator | None,
    outputs: Outputs,
    target: Target,
    *,
    keep_recall: bool,
) -> Arbitration:
    """Learn to settle the SVMs' disagreements, from the outputs for held-out rows.

    Without an ``arbiter`` of the user's, the rule is a single cut of the ANN's output.
    """
    order, disputed = target.order, np.flatnonzero(outputs.votes == 0)
    if not len(disputed):
        return Arbitration(order, None, 0)
    if arbiter is None and keep_recall:
        return Arbitration(order, _cut_for_recall(outputs, target), len(disputed))
    rows = disputed
    if keep_recall:  # Over-sample, as for SVM_B: not every classifier takes weights.
        ratio = max(round(target.counts[1] / max(target.counts[MINORITY], 1)), 1)
        rows = rows.repeat(np.where(target.codes[rows] == MINORITY, ratio, 1))
    fitted = DecisionTreeClassifier(max_depth=1) if arbiter is None else arbiter
    one_class = not target.restricted(rows).counts.all()
    if one_class and not isinstance(fitted, DecisionTreeClassifier):
        fitted = DummyClassifier()  # most classifiers refuse a single class
    column = outputs.probabilities[rows, np.newaxis]
    fit_weighted(fitted, column, target.labels_of(rows), target.given_weights(rows))
    kept = Intervals.read_off(fitted, order) if arbiter is None else fitted
    return Arbitration(order, kept, len(disputed))


def learn_score_rule(
    objective: Objective,
    outputs: Outputs,
    rows: Array,
    target: Target,
    copies: Array | None,
    subjects: Array | None,
) -> ScoreRule:
    """Weigh the parts and choose a threshold, from the outputs for held-out rows."""
    # Repeated splitters score a row several times; it still counts as one row.
    rows, places = np.unique(rows, return_inverse=True)
    check_held_out([rows], target)
    terms = [
        mean_by_row([places], term, len(rows))
        for term in (outputs.values, outputs.log_odds)
    ]
    held_out = partial(
        HeldOut.of_rows, rows=rows, target=target, copies=copies, subjects=subjects
    )
    # With few minority rows, equal shares serve new rows better than fitted ones.
    spreads = np.array([held_out(term).spread() for term in terms])
    weights = 0.5 / np.where(spreads > 1e-9, spreads, 1.0)
    threshold = objective.choose_threshold(held_out(weights @ np.array(terms)))
    return ScoreRule(target.order, weights, threshold, repr(objective), len(rows))


def _cut_for_recall(outputs: Outputs, target: Target) -> Intervals:
    """Return the most accurate cut that keeps nearly all that either SVM finds."""
    weights = target.weights_of(np.arange(len(target.codes)))
    rare, disputed = target.codes == MINORITY, outputs.votes == 0
    levels, places = np.unique(outputs.probabilities[disputed], return_inverse=True)
    # What is given up of each class, if the first 0, 1, 2... levels are not flagged.
    missed, spared = (
        np.r_[0, np.bincount(places, (weights * side)[disputed]).cumsum()]
        for side in (rare, ~rare)
    )
    # A cut just under the k-th lowest of n rows is expected to miss k / (n + 1) of new
    # ones, so a few rows do not justify any cut.
    found = weights[rare & (outputs.votes >= 0)]
    one_more = found.mean() if len(found) else 1.0
    allowed = (1 - _KEPT_RECALL) * (found.sum() + one_more) - one_more
    best = int(np.where(missed <= allowed, spared - missed, -np.inf).argmax())
    if best in (0, len(levels)):
        return Intervals(target.order, np.empty(0), np.array([best == 0]))
    cut = levels[best - 1 : best + 1].mean(keepdims=True)
    return Intervals(target.order, cut, np.array([False, True]))


def _fit_part(part: SVMPart | ANNPart, data: FoldData) -> Any:
    """Return the fitted part, or its outputs if the fold holds rows out."""
    fitted, order = part.fit(data.X, data.target, data.seed), data.target.order
    if data.X_test is None:
        return fitted
    return map_blocks(lambda block: part.output(fitted, block, order), data.X_test)


def _fit_balanced(
    learner: ClassifierLearner, sampler: Estimator, X: Table, target: Target, seed: int
) -> Committee:
    """Over-sample the rows, and fit one member on them."""
    rows = np.arange(X.shape[0])
    sampler, labels = seed_estimator(sampler, seed), target.labels_of(rows)
    if type(sampler) is RandomOverSampler and sampler.shrinkage is None:
        sampler.fit_resample(rows[:, np.newaxis], labels)
        return learner.fit_repeated(
            FoldData.whole(X, target, [seed]), sampler.sample_indices_
        )
    X = _fractional(X) if learner.numeric else X
    X, target = _resample(sampler, X, target, labels)
    return learner.fit(FoldData.whole(X, target, [seed]))


def _fractional(X: Table) -> Table:
    """Make whole numbers floats, since a sampler casts its new rows to X's type."""
    if is_pandas_like_dataframe(X):  # kept, for samplers that go by name or category
        whole = [name for name, dtype in X.dtypes.items() if dtype.kind in "biu"]
        return X.astype(dict.fromkeys(whole, np.float64))
    return numeric_rows(X)


def _resample(
    sampler: Estimator, X: Table, target: Target, labels: Array
) -> tuple[Table, Target]:
    if is_frame(X) and not is_pandas_like_dataframe(X):  # imbalanced-learn's limit
        frame = nw.from_native(X, eager_only=True)
        cells, new_labels = sampler.fit_resample(frame.to_numpy(), labels)
        new_X = nw.from_numpy(
            cells, frame.columns, backend=frame.implementation
        ).to_native()
    else:
        new_X, new_labels = sampler.fit_resample(X, labels)
    codes = (new_labels != target.order.by_code[MINORITY]).astype(np.int8)
    weights = target.weights
    if weights is not None:
        weights = weights[sampler.sample_indices_]
    return new_X, Target(target.order, codes, np.bincount(codes), weights)
