"""Choosing the methods for a data set, and building the pipeline of each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from imblearn.pipeline import Pipeline

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._base.checks import check_choice, require
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._compare import classifiers, limits, preparation
from imblearn_eus._compare.classifiers import SAMPLERS, Steps
from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._compare.methods import METHODS, Method
from imblearn_eus._data.routing import final_step
from imblearn_eus._estimators.hybrid import HybridSVMClassifier

Methods = dict[str, Method | Estimator]  # built in, or the user's classifier or sampler


@dataclass(eq=False)
class Lineup:
    """The methods that will be scored on one data set."""

    data: SplitDataset
    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    built_in: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)  # name: reason
    tuned: dict[str, tuple[str, str]] = field(default_factory=dict)  # what, and why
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


def make_lineup(
    data: SplitDataset,
    methods: Methods | None,
    prepare: bool | str,
    rank_by: str,
    seed: int,
) -> Lineup:
    """Build each method's pipeline, or say why there can be none."""
    lineup, chosen = Lineup(data), methods or dict(METHODS)
    for name, method in chosen.items():
        if not isinstance(method, Method):
            steps = _own_steps(method, data, prepare)
            if isinstance(final_step(method)[1], HybridSVMClassifier):
                limits.warn_of_size(name, METHODS["hybrid"], data)
            if aim := _find_own_aim(method):
                lineup.tuned[name] = "its own search", aim
        elif not methods and (reason := limits.why_not_by_default(method, data)):
            lineup.left_out[name] = reason
            continue
        elif reason := limits.why_impossible(method, data):
            raise ValueError(f"The method {name!r} cannot run: {reason}.")
        else:
            limits.warn_of_size(name, method, data)
            lineup.built_in.add(name)
            aim = classifiers.find_aim(method, rank_by, len(data.target.counts))
            steps = _built_in_steps(method, data, aim, seed)
            if method.tunes:
                lineup.tuned[name] = method.tunes, aim
        lineup.pipelines[name] = seed_estimator(Pipeline(steps), seed, overwrite=False)
    if not lineup.pipelines:
        raise ValueError(f"No method can run: {lineup.left_out['no_sampling']}.")
    lineup.unscaled = _find_unscaled(chosen, data) if prepare == "auto" else []
    return lineup


def reads_own_columns(method: Method | Estimator, prepare: bool | str) -> bool:
    """Tell whether a method has no use for our reading of the columns."""
    if isinstance(method, Method) or (_is_sampler(method) and prepare):
        return False
    return preparation.takes_raw_table(method, prepare)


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
    usable = _is_sampler(method) or (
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
        return Method("svm", samplers[name.lower()])
    check_choice("A method", name, [*METHODS, *SAMPLERS])
    if METHODS[name].needs_lightgbm:
        require("auto", "lightgbm")
    return METHODS[name]


def _is_sampler(method: Estimator) -> bool:
    return hasattr(method, "fit_resample") and not hasattr(method, "predict")


def _built_in_steps(method: Method, data: SplitDataset, aim: str, seed: int) -> Steps:
    steps = classifiers.make_steps(method, data, aim, seed)
    if method.features != "raw":
        return preparation.make_preparation(data, method.features == "scaled") + steps
    if data.table is not None:
        steps[-1][1].set_params(encoder=preparation.make_encoder(data))
    return steps


def _own_steps(method: Estimator, data: SplitDataset, prepare: bool | str) -> Steps:
    if not _is_sampler(method):
        steps = preparation.make_own_preparation(data, method, prepare)
        return [*steps, ("classify", method)]
    # A sampler stands where SMOTE does in "smote". A pipeline cannot hold another.
    steps = preparation.make_preparation(data, standardize=True) if prepare else []
    samplers = [(f"sample_{n}", step) for n, step in getattr(method, "steps", [])]
    samplers = samplers or [("sample", method)]
    needs_categories = type(method).__name__ in ("SMOTEN", "SMOTENC")
    steps = samplers + steps if needs_categories else steps + samplers
    return [*steps, ("classify", classifiers.make_classifier("svm"))]


def _find_own_aim(method: Estimator) -> str | None:
    """Return what the user's estimator is tuned for, if it has folds and an aim."""
    for part in preparation.list_parts(method):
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
        else _is_sampler(method)
        for method in methods.values()
    ):
        return []
    return [
        name
        for name, method in methods.items()
        if not isinstance(method, Method)
        and not (_is_sampler(method) or reads_own_columns(method, "auto"))
        and preparation.suffers_unscaled(data, method)
    ]
