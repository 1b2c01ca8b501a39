"""Fitting one pipeline on one fold, and scoring it."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import signature
from numbers import Integral
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from imblearn.pipeline import Pipeline
from sklearn import config_context, metrics
from sklearn.base import clone
from sklearn.utils.metadata_routing import get_routing_for_object

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.process_state import limit_threads
from imblearn_eus._base.user_warnings import collect_warnings, warn
from imblearn_eus._compare.catalog import SCORES, TIMES
from imblearn_eus._compare.folds import Dependence
from imblearn_eus._data.folds import Split
from imblearn_eus._data.routing import final_step, groups_keyword
from imblearn_eus._data.rows import take_rows
from imblearn_eus._svm.kernel import score_classes
from imblearn_eus.exceptions import SchemaDriftWarning
from imblearn_eus.metrics import a_minus_score, a_plus_score, g_mean_score

Scorers: TypeAlias = dict[str, Callable[[Pipeline, Table, Array], float]]

# The other columns of the tables of scores.
_RESERVED = {*SCORES, *TIMES, "dataset", "method", "fold", "p_value", "error"}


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
    dependence: Dependence  # as much of it as the pipeline must be told
    pos_label: Any
    split: Split
    seed: int
    scorers: Scorers
    config: dict[str, Any]  # scikit-learn's, which workers do not inherit


@dataclass
class Outcome:
    """The scores of a fit or its error, and its warnings."""

    scores: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    warnings: list[Warning] = field(default_factory=list)


def check_scoring(scoring: Any) -> Scorers:
    """Return the user's scorers by name, less those that repeat a built-in metric."""
    if isinstance(scoring, str):
        scoring = [scoring]
    if isinstance(scoring, list | tuple) and all(isinstance(s, str) for s in scoring):
        scoring = {name: name for name in scoring if name not in SCORES}
    if not (scoring is None or isinstance(scoring, Mapping)):
        raise ValueError(
            "scoring must be the names of scikit-learn's scorers, or a mapping such "
            f"as {{'f2': make_scorer(fbeta_score, beta=2)}}; got {scoring!r}."
        )
    scoring = scoring or {}
    for name, scorer in scoring.items():
        if not isinstance(name, str) or name in _RESERVED or name.endswith("_std"):
            raise ValueError(
                f"A scorer's name must be a string that is no column of the results "
                f"already, and does not end in '_std'; got {name!r}."
            )
        if not (isinstance(scorer, str) or _is_scorer(scorer)):
            raise ValueError(
                f"The scorer {name!r} must take (estimator, X, y); got {scorer!r}. "
                "Wrap a metric of (y_true, y_pred) in sklearn.metrics.make_scorer."
            )
    return {name: metrics.get_scorer(scorer) for name, scorer in scoring.items()}


def _is_scorer(scorer: Any) -> bool:
    try:
        signature(scorer).bind("estimator", "X", "y")
    except TypeError:
        return False
    return True


def run_fit(fit: Fit) -> tuple[FitId, Outcome]:
    """Fit and score. An error is part of the outcome, so other fits go on."""
    with (
        limit_threads(),
        collect_warnings(libraries=True) as caught,
        config_context(**fit.config),
    ):
        warnings.simplefilter("always")  # The caller's filters judge them later.
        outcome = Outcome()
        try:
            outcome.scores = _fit_and_score(fit)
        except Exception as error:
            outcome.error = _describe(error)
    # Both sides of a fold come from one table, so its columns have not changed.
    outcome.warnings = [w for w in caught if not isinstance(w, SchemaDriftWarning)]
    return fit.id, outcome


def _fit_and_score(fit: Fit) -> dict[str, float]:
    train, test = fit.split
    X_train, X_test = take_rows(fit.X, train), take_rows(fit.X, test)
    model = clone(fit.pipeline)
    groups = _share_dependence(model, fit)
    routed = fit.config["enable_metadata_routing"]
    started = perf_counter()
    _fit(model, X_train, fit.y[train], groups, routed)
    fitted = perf_counter()
    predicted = np.asarray(model.predict(X_test))
    times = {"fit_time": fitted - started, "predict_time": perf_counter() - fitted}
    true, positive = fit.y[test], fit.pos_label
    return {
        **_label_scores(true, predicted, positive),
        **_response_scores(model, X_test, true == positive, predicted, positive),
        **_own_scores(fit.scorers, model, X_test, true),
        **times,
    }


def _share_dependence(model: Pipeline, fit: Fit) -> Array | None:
    """Make a last step's own folds follow time and groups; return the rows' groups."""
    prefix, last, samplers = final_step(model)
    dependence, train = fit.dependence, fit.split[0]
    if samplers or (dependence.times is None and dependence.groups is None):
        return None  # Past a sampler, the rows are no longer these.
    cv = last.get_params(deep=False).get("cv", "none")
    if cv is None or isinstance(cv, Integral):
        folds = dependence.inner_folds(int(cv or 5), fit.y, train, fit.seed)
        model.set_params(**{f"{prefix}cv": folds})
    return None if dependence.groups is None else dependence.groups[train]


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


def _response_scores(
    model: Pipeline, X: Table, wanted: Array, predicted: Array, positive: Any
) -> dict[str, float]:
    """Return those metrics of margins and probabilities that the model allows."""
    margins, probabilities = (
        _respond(model, response, X, predicted, positive)
        for response in ("decision_function", "predict_proba")
    )
    scores = {}
    if (ranking := probabilities if margins is None else margins) is not None:
        scores["roc_auc"] = metrics.roc_auc_score(wanted, ranking)
        scores["average_precision"] = metrics.average_precision_score(wanted, ranking)
    if probabilities is not None:
        scores["brier"] = np.mean((probabilities - wanted) ** 2)
    return scores


def _own_scores(
    scorers: Scorers, model: Pipeline, X: Table, y: Array
) -> dict[str, float]:
    """Return the user's scores. One that a method cannot give costs it no other."""
    scores = {}
    for name, scorer in scorers.items():
        try:
            scores[name] = float(scorer(model, X, y))
        except Exception as error:
            warn(f"The scorer {name!r} gave no score: {_describe(error)}")
    return scores


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _respond(
    model: Pipeline, response: str, X: Table, predicted: Array, positive: Any
) -> Floats | None:
    """Return one method's answers for the positive class, whatever form they take."""
    if not hasattr(model, response):
        return None
    classes = np.asarray(model.classes_)
    place = classes.tolist().index(positive)
    scores = np.asarray(getattr(model, response)(X), dtype=float)
    scores = scores.reshape(len(predicted), -1)
    is_margin = response == "decision_function"
    if len(classes) == 2 and scores.shape[1] == 1:
        return scores[:, 0] if place else (0 if is_margin else 1) - scores[:, 0]
    if is_margin and _is_by_pair(model, scores, predicted):
        scores = score_classes(scores.T, len(classes))[1].T
    if scores.shape[1] == len(classes):
        return scores[:, place]
    warn(
        f"{response} gives {scores.shape[1]} column(s) for {len(classes)} classes, "
        "so no score can come from it."
    )
    return None


def _is_by_pair(model: Pipeline, scores: Floats, predicted: Array) -> bool:
    """Tell whether the columns set pairs of classes against each other ("ovo")."""
    classes = np.asarray(model.classes_)
    if scores.shape[1] != len(classes) * (len(classes) - 1) // 2:
        return False
    if len(classes) > 3:
        return True
    # Three classes make three pairs, and the SVC may lie deep inside the model. The
    # true reading is the one that explains the predictions.
    by_class, by_pair = (
        np.sum(classes[reading.argmax(axis=1)] == predicted)
        for reading in (scores, score_classes(scores.T, 3)[1].T)
    )
    settings = [value for value in model.get_params().values() if type(value) is str]
    return bool(by_pair > by_class or (by_pair == by_class and "ovo" in settings))
