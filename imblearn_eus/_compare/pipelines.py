"""Choosing the methods for a data set, and building the pipeline of each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from imblearn.pipeline import Pipeline
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import StandardScaler

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._base.parameters import check_choice
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._compare.classifiers import Steps, make_steps
from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._compare.methods import METHODS, Method
from imblearn_eus._tables.format_1 import TableEncoder
from imblearn_eus._tables.schema import Columns

_SLOW_SVM_ROWS = 10_000


@dataclass(eq=False)
class Lineup:
    """The methods that will be scored on one data set."""

    data: SplitDataset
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


def make_lineup(
    data: SplitDataset,
    methods: dict[str, Estimator] | None,
    prepare: bool | str,
    rank_by: str,
    seed: int,
) -> Lineup:
    """Build each method's pipeline, or say why there can be none."""
    lineup = Lineup(data)
    defaults = {name: name for name, method in METHODS.items() if method.default}
    for name, method in (methods or defaults).items():
        if isinstance(method, str):
            method = METHODS[method]
            if (reason := _why_impossible(method, data)) and methods:
                raise ValueError(f"The method {name!r} cannot run: {reason}.")
            if not methods and (reason := reason or _why_slow(method, data)):
                lineup.left_out[name] = reason
                continue
            steps = _preparation(lineup, method.standardize)
            steps += make_steps(method, data, rank_by, seed)
        else:
            steps = [*_own_preparation(lineup, method, prepare), ("classify", method)]
        lineup.pipelines[name] = _fill_seeds(Pipeline(steps), seed)
    return lineup


def _check_method(name: object, method: Estimator) -> None:
    if not isinstance(name, str):
        raise ValueError(f"The name of a method must be a string, not {name!r}.")
    if isinstance(method, str):
        check_choice("method", method, METHODS)
    elif isinstance(method, type) or not all(
        hasattr(method, needed) for needed in ("fit", "predict", "get_params")
    ):
        raise ValueError(
            f"The method {name!r} must be a built-in name or an instance of a "
            f"classifier, with fit, predict and get_params, not {method!r}."
        )


def _why_impossible(method: Method, data: SplitDataset) -> str | None:
    fewest = data.training_counts.min(axis=0)
    if method.two_classes and len(fewest) > 2:
        return f"it takes two classes, and there are {len(fewest)}"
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


def _why_slow(method: Method, data: SplitDataset) -> str | None:
    counts = data.training_counts
    rows = counts.sum(axis=1).max()
    if method.svm_rows == "balanced":
        rows = counts.min(axis=1).max() * counts.shape[1]
    if method.svm_rows is None or rows <= _SLOW_SVM_ROWS:
        return None
    return (
        f"an SVM on {rows:,} rows is slow, so above {_SLOW_SVM_ROWS:,} it runs only "
        "when it is named"
    )


def _preparation(lineup: Lineup, standardize: bool) -> Steps:
    columns = lineup.columns = lineup.data.columns
    if lineup.data.is_numeric and not columns.dropped:
        return [("prepare", StandardScaler())] if standardize else []
    kinds = columns.numeric, columns.dates, columns.categorical
    encoder = TableEncoder(*kinds, keep_case=columns.declared, standardize=standardize)
    return [("prepare", encoder)]


def _own_preparation(lineup: Lineup, own: Estimator, prepare: bool | str) -> Steps:
    if prepare != "auto":
        return _preparation(lineup, standardize=True) if prepare else []
    if any(isinstance(part, ColumnTransformer) for part in own.get_params().values()):
        return []
    # A frame of numbers may still hold an identifier, which the others do not see.
    if lineup.data.is_numeric and not hasattr(lineup.data.X, "columns"):
        return []
    return _preparation(lineup, standardize=False)


def _fill_seeds(pipeline: Pipeline, seed: int) -> Estimator:
    """Return a clone with a seed wherever the user has set none."""
    chosen = {
        name: value
        for name, value in pipeline.get_params().items()
        if name.endswith("__random_state") and value is not None
    }
    return seed_estimator(pipeline, seed).set_params(**chosen)
