"""Fitting one pipeline on one fold, and scoring it."""

import warnings
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from imblearn.pipeline import Pipeline
from sklearn import config_context, metrics
from sklearn.base import clone
from sklearn.utils.metadata_routing import get_routing_for_object

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.process_state import limit_threads
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._compare.responses import rank_rows
from imblearn_eus._data.folds import Split
from imblearn_eus._data.routing import groups_keyword
from imblearn_eus._data.rows import take_rows
from imblearn_eus.metrics import a_minus_score, a_plus_score, g_mean_score


class FitId(NamedTuple):
    """Where a fit stands in a run."""

    dataset: str
    method: str
    fold: int


@dataclass(frozen=True, eq=False)
class Fit:
    """One pipeline on one fold: all that a worker is sent."""

    id: FitId
    pipeline: Pipeline
    X: Table
    y: Array
    groups: Array | None
    pos_label: Any
    split: Split
    config: dict[str, Any]  # scikit-learn's, which workers do not inherit


@dataclass
class Outcome:
    """The scores of a fit or its error, and its warnings."""

    scores: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    warnings: list[Warning] = field(default_factory=list)


def run_fit(fit: Fit) -> tuple[FitId, Outcome]:
    """Fit and score. An error is part of the outcome, so other fits go on."""
    with (
        limit_threads(),
        collect_warnings(libraries=True) as caught,
        config_context(**fit.config),
    ):
        warnings.simplefilter("always")  # The caller's filters judge them later.
        outcome = Outcome(warnings=caught)
        try:
            outcome.scores = _fit_and_score(fit)
        except Exception as error:
            outcome.error = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return fit.id, outcome


def _fit_and_score(fit: Fit) -> dict[str, float]:
    train, test = fit.split
    X_train, X_test = take_rows(fit.X, train), take_rows(fit.X, test)
    model = clone(fit.pipeline)
    groups = None if fit.groups is None else fit.groups[train]
    routed = fit.config["enable_metadata_routing"]
    started = perf_counter()
    _fit(model, X_train, fit.y[train], groups, routed)
    fitted = perf_counter()
    predicted = np.asarray(model.predict(X_test))
    times = {"fit_time": fitted - started, "predict_time": perf_counter() - fitted}
    true, positive = fit.y[test], fit.pos_label
    return {
        **_label_scores(true, predicted, positive),
        **_ranking_scores(
            true == positive, rank_rows(model, X_test, predicted, positive)
        ),
        **times,
    }


def _fit(
    model: Pipeline, X: Table, y: Array, groups: Array | None, routed: bool
) -> None:
    params = {}
    if groups is not None:
        if routed and get_routing_for_object(model).consumes("fit", ["groups"]):
            params["groups"] = groups
        elif name := groups_keyword(model):
            params[name], routed = groups, False
    with config_context(enable_metadata_routing=routed):
        model.fit(X, y, **params)


def _label_scores(true: Array, predicted: Array, positive: Any) -> dict[str, float]:
    wanted, flagged = true == positive, predicted == positive
    by_class = {"labels": np.unique(true), "average": "macro", "pos_label": None}
    return {
        "a_plus": a_plus_score(true, predicted, pos_label=positive),
        "a_minus": a_minus_score(true, predicted, pos_label=positive),
        "g_mean": g_mean_score(true, predicted),
        "accuracy": metrics.accuracy_score(true, predicted),
        "precision": metrics.precision_score(wanted, flagged, zero_division=0),
        "f1": metrics.f1_score(wanted, flagged),
        "mcc": metrics.matthews_corrcoef(true, predicted),
        "balanced_accuracy": metrics.recall_score(true, predicted, **by_class),
        "macro_f1": metrics.f1_score(true, predicted, **by_class),
    }


def _ranking_scores(wanted: Array, ranking: Array | None) -> dict[str, float]:
    if ranking is None:
        return {}
    return {
        "roc_auc": metrics.roc_auc_score(wanted, ranking),
        "average_precision": metrics.average_precision_score(wanted, ranking),
    }
