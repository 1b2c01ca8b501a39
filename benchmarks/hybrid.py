"""HybridSVMClassifier against its paper, its parts, and a plain version.

The part ``rules`` takes a few minutes; with --quick, under one.
"""

import warnings

import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.command import Options, run, show
from benchmarks.data import (
    CHURN_TRAINING_ROWS,
    cut,
    load,
    load_one_hot_tables,
    load_suite,
    split_at,
)
from benchmarks.release import released
from benchmarks.speed import Split, race, report
from imblearn_eus import HybridSVMClassifier, compare
from imblearn_eus._base.aliases import Array, Estimator, Floats
from imblearn_eus._fit.hybrid import default_ann
from imblearn_eus.exceptions import ObjectiveWarning
from imblearn_eus.metrics import g_mean_score

PAPER = {
    "paper: hybrid": {"accuracy": 0.9108, "a_minus": 0.9502, "a_plus": 0.6924},
    "paper: SVM_I": {"a_minus": 0.9465},
    "paper: SVM_B": {"a_plus": 0.67},
}
PARTS = {"SVM_I": "svm_imbalanced_", "SVM_B": "svm_balanced_", "ANN_I": "ann_"}


class HybridPart(ClassifierMixin, BaseEstimator):
    """Fits a whole hybrid, and predicts with one of its parts."""

    def __init__(self, hybrid: HybridSVMClassifier, part: str) -> None:
        self.hybrid, self.part = hybrid, part

    def fit(self, X: Floats, y: Array) -> "HybridPart":
        """Fit the hybrid."""
        self.part_ = getattr(self.hybrid.fit(X, y), self.part)
        self.classes_ = self.part_.classes_
        return self

    def predict(self, X: Floats) -> Array:
        """Ask the part."""
        return self.part_.predict(X)


class PlainHybrid:
    """The same method on one core, with duplicated rows and SVC's own predict."""

    def fit(self, X: Floats, y: Array) -> "PlainHybrid":
        """Fit the parts on each fold and on all rows, and then the tree."""
        outputs, disputed = np.empty(len(y)), np.empty(len(y), dtype=bool)
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            svm_i, svm_b, ann = self._fit_parts(X[train], y[train])
            disputed[test] = svm_i.predict(X[test]) != svm_b.predict(X[test])
            outputs[test] = ann.predict_proba(X[test])[:, 1]
        self.parts = self._fit_parts(X, y)
        self.tree = DecisionTreeClassifier(max_depth=1)
        self.tree.fit(outputs[disputed, np.newaxis], y[disputed])
        return self

    def predict(self, X: Floats) -> Array:
        """Let the tree settle the SVMs' disagreements."""
        svm_i, svm_b, ann = self.parts
        first, second = svm_i.predict(X), svm_b.predict(X)
        settled = self.tree.predict(ann.predict_proba(X)[:, 1:])
        return np.where(first == second, first, settled)

    def _fit_parts(self, X: Floats, y: Array) -> tuple[Estimator, ...]:
        balanced = RandomOverSampler(random_state=0).fit_resample(X, y)
        ann = default_ann().set_params(random_state=0)
        return SVC().fit(X, y), SVC().fit(*balanced), ann.fit(X, y)


def churn(options: Options) -> None:
    """Score the hybrid under both rules, and its parts, on the customary test rows."""
    X, y = load("churn", options.data)
    scores = []
    for seed in range(1 if options.quick else 5):
        hybrid = HybridSVMClassifier(random_state=seed)
        accurate = HybridSVMClassifier(objective="accuracy", random_state=seed)
        models = {"hybrid": hybrid, 'hybrid, "accuracy"': accurate}
        models |= {name: HybridPart(hybrid, part) for name, part in PARTS.items()}
        methods = {k: make_pipeline(StandardScaler(), v) for k, v in models.items()}
        cv = split_at(CHURN_TRAINING_ROWS, len(y))
        scores.append(compare(X, y, methods=methods, cv=cv, n_jobs=options.jobs).scores)
    metrics = ["accuracy", "a_minus", "a_plus", "g_mean", "f1"]
    by_method = pd.concat(scores).groupby("method", sort=False)[metrics]
    spread = by_method.std().loc[["hybrid"]].rename({"hybrid": "hybrid: sd over seeds"})
    table = pd.concat([by_method.mean(), spread, pd.DataFrame(PAPER).T])
    show("Churn, in percent", 100 * table, digits=2)


def rules(options: Options) -> None:
    """Set the hybrid under each rule beside its own balanced SVM."""
    problems = load_suite(options.data, options.quick)
    problems |= load_one_hot_tables(options.data, options.quick)
    folds = StratifiedKFold(options.folds or 3, shuffle=True, random_state=1)
    rows = {}
    for name, problem in problems.items():
        X, y = cut(problem, n_rows=3000, n_minority=600)
        scores = [_score_fold(X, y, *split) for split in folds.split(X, y)]
        rows[name] = pd.DataFrame(scores).mean()
    table = pd.DataFrame(rows).T
    table["default / SVM_B"] = table["default"] / table["SVM_B"]
    table.loc["mean"], table.loc["lowest"] = table.mean(), table[: len(rows)].min()
    show("G-mean on the suite and the one-hot tables", table)


def _score_fold(X: Floats, y: Array, train: Array, test: Array) -> dict[str, float]:
    X = StandardScaler().fit(X[train]).transform(X)
    scores = {}
    for objective in None, "accuracy", "g_mean":
        model = HybridSVMClassifier(objective=objective, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ObjectiveWarning)
            predictions = model.fit(X[train], y[train]).predict(X[test])
        scores[objective or "default"] = g_mean_score(y[test], predictions)
    balanced = model.svm_balanced_.predict(X[test])
    return scores | {"SVM_B": g_mean_score(y[test], balanced)}


def speed(options: Options) -> None:
    """Race the hybrid against the plain version, and the --released checkout's."""
    X, y = load("churn", options.data)
    [(train, test)] = split_at(CHURN_TRAINING_ROWS, len(y))
    X = StandardScaler().fit(X[train]).transform(X)
    split = Split(X[train], y[train], X[test], y[test])
    settings = {"n_jobs": options.jobs, "random_state": 0}
    models = {"ours": HybridSVMClassifier(**settings), "plain": PlainHybrid()}
    with released(options.released, "HybridSVMClassifier", **settings) as release:
        report("The hybrid", {"churn": race(models | release, split, options)}, options)


if __name__ == "__main__":
    run(__doc__, [churn, rules, speed])
