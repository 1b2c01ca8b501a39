"""The built-in methods, and the data that each can handle."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from imblearn.ensemble import (
    BalancedBaggingClassifier,
    BalancedRandomForestClassifier,
    EasyEnsembleClassifier,
)
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import f1_score, make_scorer, matthews_corrcoef
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._compare.problem import Problem
from imblearn_eus._estimators.eus import EUSClassifier
from imblearn_eus._estimators.eus_cv import EUSClassifierCV
from imblearn_eus._estimators.hybrid import HybridSVMClassifier
from imblearn_eus.metrics import g_mean_score

MAX_SVM_ROWS = 10_000

_C = 10
_MEMBERS = 30
_GRID_C = (0.1, 1, 10, 100)
_GRID_GAMMA = (1 / 16, 1 / 4, 1, 4)  # over the number of columns
_GRID_FOLDS = 3
_SMOTE_ROWS = 6  # a row and its five neighbours
_TUNED_SMOTE_ROWS = 9  # leaves 6 in each of the search's own training folds


@dataclass(frozen=True)
class Method:
    """A classifier, what comes before it, and its limits."""

    classifier: Estimator
    sampler: Estimator = None
    standardize: bool = True
    svm_rows: Literal["all", "balanced", None] = "all"  # what one SVM is fitted on
    min_rows: int = 1  # of each class, in each training fold
    min_groups: int = 1  # likewise, if there are groups
    two_classes: bool = False

    def cannot_run(self, problem: Problem) -> str | None:
        """Say why the method would fail on a problem, if it would."""
        fewest = problem.training_counts.min(axis=0)
        if self.two_classes and len(fewest) > 2:
            return f"it takes two classes, and there are {len(fewest)}"
        if fewest[code := fewest.argmin()] < self.min_rows:
            return (
                f"it needs {self.min_rows} training rows of each class, and a fold "
                f"has {fewest[code]} of the {problem.target.counts[code]} rows of "
                f"{problem.target.order.by_code.tolist()[code]!r}"
            )
        if (groups := problem.fewest_groups) and groups < self.min_groups:
            return (
                f"its own folds need each class in {self.min_groups} groups, and a "
                f"fold's training rows have a class in {groups}"
            )
        return None

    def too_slow(self, problem: Problem) -> str | None:
        """Say why the method should run only if it is asked for, if so."""
        counts = problem.training_counts
        rows = {
            "all": counts.sum(axis=1).max(),
            "balanced": counts.min(axis=1).max() * counts.shape[1],
            None: 0,
        }[self.svm_rows]
        if rows <= MAX_SVM_ROWS:
            return None
        return (
            f"an SVM on {rows:,} rows is slow, so above {MAX_SVM_ROWS:,} it runs only "
            "when it is named"
        )


def built_in_methods(problem: Problem, rank_by: str, seed: int) -> dict[str, Method]:
    """Return every built-in method. The tuned ones aim at ``rank_by`` if all can."""
    objective = rank_by if rank_by in ("f1", "mcc") else "g_mean"
    svm, weighted = SVC(C=_C), SVC(C=_C, class_weight="balanced")
    bags = BalancedBaggingClassifier(svm, _MEMBERS, bootstrap=False)
    self_tuned = EUSClassifierCV(objective=objective)
    unscaled = partial(Method, standardize=False, svm_rows=None)

    def eus(rule: str) -> Method:
        classifier = EUSClassifier(svm, _MEMBERS, aggregation=rule)
        return Method(classifier, svm_rows="balanced")

    def tuned(min_rows: int, *steps: tuple[str, Estimator]) -> Method:
        search = _search(Pipeline(list(steps)), problem, objective, seed)
        return Method(search, min_rows=min_rows, min_groups=_GRID_FOLDS)

    return {
        "eus": eus("function_value"),
        "eus_majority_vote": eus("majority_vote"),
        "eus_weighted_vote": eus("weighted_vote"),
        "eus_cv": unscaled(self_tuned, min_rows=3, min_groups=2, two_classes=True),
        "hybrid": Method(
            HybridSVMClassifier(svm), min_rows=2, min_groups=2, two_classes=True
        ),
        "no_sampling": Method(svm),
        "under_sampling": Method(svm, RandomUnderSampler(), svm_rows="balanced"),
        "over_sampling": Method(svm, RandomOverSampler()),
        "class_weight": Method(weighted),
        "smote": Method(svm, SMOTE(), min_rows=_SMOTE_ROWS),
        "bagging": Method(BaggingClassifier(svm, _MEMBERS)),
        "balanced_bagging": Method(bags, svm_rows="balanced"),
        "balanced_random_forest": unscaled(BalancedRandomForestClassifier()),
        "easy_ensemble": unscaled(EasyEnsembleClassifier()),
        "class_weight_tuned": tuned(_GRID_FOLDS, ("svm", weighted)),
        "smote_tuned": tuned(_TUNED_SMOTE_ROWS, ("sample", SMOTE()), ("svm", svm)),
    }


def _search(
    pipeline: Pipeline, problem: Problem, objective: str, seed: int
) -> GridSearchCV:
    grid = {
        "svm__C": list(_GRID_C),
        "svm__gamma": [gamma / problem.columns.n_used for gamma in _GRID_GAMMA],
    }
    scorers = {
        "g_mean": make_scorer(g_mean_score, pos_label=problem.pos_label),
        "mcc": make_scorer(matthews_corrcoef),
        "f1": make_scorer(
            f1_score,
            labels=[problem.pos_label],
            pos_label=None,
            average="macro",
            zero_division=0,
        ),
    }
    cv = (
        StratifiedKFold(_GRID_FOLDS, shuffle=True, random_state=seed)
        if problem.groups is None
        else StratifiedGroupKFold(_GRID_FOLDS)
    )
    return GridSearchCV(pipeline, grid, scoring=scorers[objective], cv=cv)
