"""Choosing the methods that suit a data set, and saying why the others do not."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

from imblearn.pipeline import Pipeline
from scipy.sparse import issparse
from sklearn.svm import SVC, NuSVC

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._base.checks import check_choice, check_classifier, require
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._compare import pipelines
from imblearn_eus._compare.catalog import CLASSIFIERS, METHODS, Method
from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._compare.pipelines import SAMPLERS, is_sampler
from imblearn_eus._data.labels import MAX_SVM_CLASSES
from imblearn_eus._data.routing import final_step
from imblearn_eus._estimators.hybrid import HybridSVMClassifier
from imblearn_eus._svm.diagnostics import warn_if_too_large
from imblearn_eus.opponents import FastSVC

Methods = dict[str, Method | Estimator]  # built in, or the user's classifier or sampler

_SLOW_SVM_ROWS = 10_000


@dataclass(eq=False)
class Lineup:
    """The methods that will be scored on one data set."""

    data: SplitDataset
    seed: int
    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    built_in: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)  # name: reason
    tuned: dict[str, tuple[str, str]] = field(default_factory=dict)  # what, and why
    sampled: list[str] = field(default_factory=list)  # end in the run's classifier
    as_given: list[str] = field(default_factory=list)  # get every column of X
    unscaled: list[str] = field(default_factory=list)  # at a disadvantage for that


def check_methods(methods: Any) -> Methods | None:
    """Return ``methods`` as a mapping, with each built-in name looked up."""
    if methods is None:
        return None
    if not isinstance(methods, Mapping):
        many = isinstance(methods, Iterable) and not isinstance(methods, str)
        methods = _name_methods(list(methods) if many else [methods])
    if not methods:
        raise ValueError("methods is empty. Pass None for the default methods.")
    return {name: _check_method(name, method) for name, method in methods.items()}


def check_after_sampler(classifier: Any) -> Estimator:
    """Return the classifier that follows the samplers."""
    if not isinstance(classifier, str):
        check_classifier("classifier", classifier)
        return classifier
    check_choice("classifier", classifier, CLASSIFIERS)
    if classifier == "boosting":
        require("auto", "lightgbm")
    return pipelines.make_classifier(classifier)


def make_lineup(
    data: SplitDataset,
    methods: Methods | None,
    after_sampler: Estimator,
    prepare: bool | str,
    rank_by: str,
    seed: int,
) -> Lineup:
    """Build each method's pipeline, or say why there can be none."""
    lineup, chosen = Lineup(data, seed), methods or dict(METHODS)
    is_svm = isinstance(final_step(after_sampler)[1], FastSVC | SVC | NuSVC)
    for name, method in chosen.items():
        if isinstance(method, Method) and not (method.classifier or is_svm):
            method = replace(method, svm_rows=None)
        if not isinstance(method, Method):
            steps = pipelines.own_steps(method, data, prepare, after_sampler)
            if isinstance(final_step(method)[1], HybridSVMClassifier):
                _warn_of_size(name, METHODS["hybrid"], data)
            if pipelines.sees_every_column(method, prepare):
                lineup.as_given.append(name)
            if aim := _find_own_aim(method):
                lineup.tuned[name] = "its own search", aim
        elif not methods and (reason := _why_not_by_default(method, data)):
            lineup.left_out[name] = reason
            continue
        elif reason := _why_impossible(method, data):
            raise ValueError(f"The method {name!r} cannot run: {reason}.")
        else:
            _warn_of_size(name, method, data)
            lineup.built_in.add(name)
            aim = pipelines.find_aim(method, rank_by, len(data.target.counts))
            steps = pipelines.built_in_steps(method, data, aim, after_sampler)
            if method.tunes:
                lineup.tuned[name] = method.tunes, aim
        if steps[-1][1] is after_sampler:
            lineup.sampled.append(name)
        lineup.pipelines[name] = seed_estimator(Pipeline(steps), seed, overwrite=False)
    if not lineup.pipelines:
        raise ValueError(f"No method can run: {lineup.left_out['no_sampling']}.")
    lineup.unscaled = _find_unscaled(chosen, data) if prepare == "auto" else []
    return lineup


def reads_own_columns(method: Method | Estimator, prepare: bool | str) -> bool:
    """Tell whether a method has no use for our reading of the columns."""
    if isinstance(method, Method) or (is_sampler(method) and prepare):
        return False
    return pipelines.takes_raw_table(method, prepare)


def _name_methods(methods: list[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for method in methods:
        name = method if isinstance(method, str) else type(method).__name__
        if named.setdefault(name, method) != method:
            raise ValueError(
                f"Two methods would be named {name!r}. Name them in a mapping, such "
                "as {'first': one, 'second': other, 'smote': 'smote'}."
            )
    return named


def _check_method(name: object, method: Any) -> Method | Estimator:
    if not isinstance(name, str):
        raise ValueError(f"The name of a method must be a string, not {name!r}.")
    if isinstance(method, str):
        return _look_up(method)
    usable = is_sampler(method) or (
        hasattr(method, "fit") and hasattr(method, "predict")
    )
    if isinstance(method, type) or not (usable and hasattr(method, "get_params")):
        raise ValueError(
            f"The method {name!r} must be a built-in name, an instance of a sampler, "
            f"or an instance of a classifier, with fit, predict and get_params; got "
            f"{method!r}."
        )
    return method


def _look_up(name: str) -> Method:
    samplers = {sampler.lower(): sampler for sampler in SAMPLERS}
    if name not in METHODS and name.lower() in samplers:
        return Method(sampler=samplers[name.lower()])
    check_choice("A method", name, [*METHODS, *SAMPLERS])
    if METHODS[name].needs_lightgbm:
        require("auto", "lightgbm")
    return METHODS[name]


def _find_own_aim(method: Estimator) -> str | None:
    """Return what the user's estimator is tuned for, if it has folds and an aim."""
    for part in pipelines.list_parts(method):
        for setting in ("scoring", "objective"):
            if hasattr(part, "cv") and hasattr(part, setting):
                aim = getattr(part, setting)
                return aim if isinstance(aim, str) else "own score"
    return None


def _find_unscaled(methods: Methods, data: SplitDataset) -> list[str]:
    """Return the user's methods that lose out by being the only ones not scaled."""
    if not any(
        method.features == "scaled"
        if isinstance(method, Method)
        else is_sampler(method)
        for method in methods.values()
    ):
        return []
    return [
        name
        for name, method in methods.items()
        if not isinstance(method, Method)
        and not (is_sampler(method) or reads_own_columns(method, "auto"))
        and pipelines.suffers_unscaled(data, method)
    ]


def _why_impossible(method: Method, data: SplitDataset) -> str | None:
    """Say why a method would fail on a data set, if it would."""
    fewest = data.training_counts.min(axis=0)
    most_classes = method.most_classes or MAX_SVM_CLASSES
    if len(fewest) > most_classes:
        limit = "two" if most_classes == 2 else f"at most {most_classes}"
        return f"it takes {limit} classes, and there are {len(fewest):,}"
    if method.dense_only and issparse(data.X):
        return "it needs dense rows, such as X.toarray(), and X is sparse"
    if fewest[code := fewest.argmin()] < method.min_rows:
        return (
            f"it needs {method.min_rows} training rows of each class, and a fold "
            f"has {fewest[code]} of the {data.target.counts[code]} rows of "
            f"{data.target.order.by_code.tolist()[code]!r}"
        )
    if (groups := data.fewest_groups) and groups < method.min_groups:
        return (
            f"its own folds need each class in {method.min_groups} groups, and a "
            f"fold's training rows have a class in {groups}"
        )
    return None


def _why_not_by_default(method: Method, data: SplitDataset) -> str | None:
    """Say why a method that nobody has named is left out, if it is."""
    if method.needs_lightgbm and find_spec("lightgbm") is None:
        return "LightGBM is missing; pip install 'imblearn-eus[auto]' brings it"
    return _why_impossible(method, data) or _why_slow(method, data)


def _warn_of_size(name: str, method: Method, data: SplitDataset) -> None:
    """Warn now of a fit that may take hours. Its own warning would come after it."""
    warn_if_too_large(_count_svm_rows(method, data), f"Consider leaving out {name}.")


def _why_slow(method: Method, data: SplitDataset) -> str | None:
    if (rows := _count_svm_rows(method, data)) <= _SLOW_SVM_ROWS:
        return None
    return (
        f"an SVM on {rows:,} rows is slow, so above {_SLOW_SVM_ROWS:,} it runs only "
        "when it is named"
    )


def _count_svm_rows(method: Method, data: SplitDataset) -> int:
    """Return the most rows that one SVM gets, before any over-sampling."""
    counts = data.training_counts
    if method.svm_rows == "balanced":
        return int(counts.min(axis=1).max() * counts.shape[1])
    return int(counts.sum(axis=1).max()) if method.svm_rows else 0
