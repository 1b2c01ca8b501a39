"""Choosing the methods for a data set, and building the pipeline of each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from imblearn.pipeline import Pipeline
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import StandardScaler

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._compare.methods import Method, built_in_methods
from imblearn_eus._compare.names import DEFAULT_METHODS, METHODS, check_choice
from imblearn_eus._compare.problem import Problem
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.schema import Columns


@dataclass(frozen=True)
class Settings:
    """The choices that hold for every data set of a run."""

    methods: dict[str, Estimator] | None  # a value may be a built-in name
    prepare: bool | str
    rank_by: str
    seed: int


@dataclass(eq=False)
class Plan:
    """What will be scored on one data set."""

    problem: Problem
    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # name: reason
    columns: Columns = field(default_factory=Columns)  # empty if nothing is prepared


def check_methods(methods: Any) -> dict[str, Estimator] | None:
    """Return ``methods`` as a mapping to estimators and built-in names."""
    if methods is None:
        return None
    if not isinstance(methods, Mapping):
        many = isinstance(methods, Iterable) and not isinstance(methods, str)
        names = list(methods) if many else [methods]
        if not all(isinstance(name, str) for name in names):
            raise ValueError(
                "A list of methods holds built-in names. Pass estimators in a "
                "mapping, such as {'mine': estimator, 'smote': 'smote'}."
            )
        methods = {name: name for name in names}
    if not methods:
        raise ValueError("methods is empty. Pass None for the default methods.")
    for name, method in methods.items():
        _check_method(name, method)
    return dict(methods)


def make_plan(problem: Problem, settings: Settings) -> Plan:
    """Build each method's pipeline, or say why there can be none."""
    plan = Plan(problem)
    methods = settings.methods or {name: name for name in DEFAULT_METHODS}
    for name, method in methods.items():
        if isinstance(method, str):
            method = built_in_methods(problem, settings.rank_by, settings.seed)[method]
            reason = method.cannot_run(problem)
            if reason and settings.methods:
                raise ValueError(f"The method {name!r} cannot run: {reason}.")
            if not settings.methods and (reason := reason or method.too_slow(problem)):
                plan.left_out[name] = reason
                continue
            steps = _preparation(plan, method.standardize)
        else:
            steps = _own_preparation(plan, method, settings.prepare)
            method = Method(method)
        if method.sampler is not None:
            steps.append(("sample", method.sampler))
        pipeline = Pipeline([*steps, ("classify", method.classifier)])
        plan.pipelines[name] = _fill_seeds(pipeline, settings.seed)
    return plan


def _check_method(name: object, method: Estimator) -> None:
    if not isinstance(name, str):
        raise ValueError(f"The name of a method must be a string, not {name!r}.")
    if isinstance(method, str):
        check_choice("method", method, list(METHODS))
    elif isinstance(method, type) or not all(
        hasattr(method, needed) for needed in ("fit", "predict", "get_params")
    ):
        raise ValueError(
            f"The method {name!r} must be a built-in name or an instance of a "
            f"classifier, with fit, predict and get_params, not {method!r}."
        )


def _preparation(plan: Plan, standardize: bool) -> list[tuple[str, Estimator]]:
    columns = plan.columns = plan.problem.columns
    if plan.problem.is_numeric and not columns.dropped:
        return [("prepare", StandardScaler())] if standardize else []
    encoder = TableEncoder(
        columns.numeric,
        columns.dates,
        columns.categorical,
        keep_case=columns.declared,
        standardize=standardize,
    )
    return [("prepare", encoder)]


def _own_preparation(
    plan: Plan, estimator: Estimator, prepare: bool | str
) -> list[tuple[str, Estimator]]:
    if prepare != "auto":
        return _preparation(plan, standardize=True) if prepare else []
    parts = estimator.get_params().values()
    if any(isinstance(part, ColumnTransformer) for part in parts):
        return []
    # A frame of numbers may still hold an identifier, which the others do not see.
    if plan.problem.is_numeric and not hasattr(plan.problem.X, "columns"):
        return []
    return _preparation(plan, standardize=False)


def _fill_seeds(pipeline: Pipeline, seed: int) -> Estimator:
    """Return a clone with a seed wherever the user has set none."""
    chosen = {
        name: value
        for name, value in pipeline.get_params().items()
        if name.endswith("__random_state") and value is not None
    }
    return seed_estimator(pipeline, seed).set_params(**chosen)
