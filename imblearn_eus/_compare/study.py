"""A comparison from start to end: check everything, run it, and report once."""

import re
import secrets
import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from imblearn_eus._base.aliases import Seed
from imblearn_eus._compare.comparison import Comparison, describe_gaps
from imblearn_eus._compare.names import METRICS, SCORES, check_choice
from imblearn_eus._compare.plan import Plan, Settings, check_methods, make_plan
from imblearn_eus._compare.problem import make_problem
from imblearn_eus._compare.run import Place, run_plans
from imblearn_eus._compare.scoring import Outcome
from imblearn_eus._compare.store import Store, current_versions

UNNAMED = ""  # the one data set of `compare`
_SEEDS = 2**32


def run_study(
    datasets: Mapping[str, tuple[Any, ...]],
    *,
    methods: Any,
    cv: Mapping[str, Any],
    pos_label: Mapping[str, Any],
    rank_by: str,
    prepare: bool | str,
    memory: Any,
    n_jobs: int | None,
    random_state: Seed,
    verbose: int,
) -> dict[str, Comparison]:
    """Return each data set's comparison. Nothing is fitted until all are checked."""
    check_choice("rank_by", rank_by, list(SCORES))
    if prepare not in ("auto", True, False):
        raise ValueError(f"prepare must be 'auto', True or False, not {prepare!r}.")
    methods, store = check_methods(methods), Store(memory)
    settings = Settings(methods, prepare, rank_by, _find_seed(random_state, store))
    plans = {}
    for name, data in datasets.items():
        plans[name] = _plan(name, data, cv.get(name), pos_label.get(name), settings)
    for name, plan in plans.items():
        for note in _describe_plan(plan):
            warnings.warn(_about(name, note), stacklevel=3)
    outcomes = run_plans(plans, store, n_jobs, verbose)
    results = {name: _gather(name, plans[name], outcomes, settings) for name in plans}
    for category, message in _merge_warnings(outcomes):
        warnings.warn(message, category, stacklevel=3)
    for name, result in results.items():
        for failure in describe_gaps(result.failures, {}):
            warnings.warn(_about(name, failure), FitFailedWarning, stacklevel=3)
    return results


def _find_seed(random_state: Seed, store: Store) -> int:
    """Return an integer to record. A resumed run keeps the one that it first drew."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(_SEEDS, dtype=np.int64))
    if isinstance(random_state, Integral) and 0 <= random_state < _SEEDS:
        return int(random_state)
    if random_state is not None:
        raise ValueError(
            "random_state must be None, a RandomState, or an integer from 0 to "
            f"2**32 - 1, not {random_state!r}."
        )
    if (seed := store.get("seed")) is None:
        store.put("seed", seed := secrets.randbelow(_SEEDS))
    return int(seed)


def _plan(
    name: str, data: tuple[Any, ...], cv: Any, pos_label: Any, settings: Settings
) -> Plan:
    try:
        problem = make_problem(*data, cv=cv, pos_label=pos_label, seed=settings.seed)
        return make_plan(problem, settings)
    except ValueError as error:
        if name == UNNAMED:
            raise
        raise ValueError(_about(name, str(error))) from error


def _about(dataset: str, sentence: str) -> str:
    return sentence if dataset == UNNAMED else f"{dataset}: {sentence}"


def _describe_plan(plan: Plan) -> list[str]:
    dropped = [
        f"Dropped the column {name!r}, which is {reason}."
        for name, reason in plan.columns.dropped.items()
    ]
    return [*dropped, *describe_gaps({}, plan.left_out)]


def _gather(
    dataset: str, plan: Plan, outcomes: dict[Place, Outcome], settings: Settings
) -> Comparison:
    folds, rows, failures = plan.problem.folds, [], {}
    for method in plan.pipelines:
        own = [outcomes[Place(dataset, method, fold)] for fold in range(len(folds))]
        rows += [{"method": method, "fold": n, **o.scores} for n, o in enumerate(own)]
        if errors := [outcome.error for outcome in own if outcome.error]:
            failures[method] = f"in {len(errors)} of {len(folds)} folds: {errors[0]}"
    return Comparison(
        scores=pd.DataFrame(rows).reindex(columns=["method", "fold", *METRICS]),
        failures=failures,
        left_out=plan.left_out,
        columns=plan.columns.by_kind(),
        folds=folds,
        seed=settings.seed,
        pos_label=plan.problem.pos_label,
        rank_by=settings.rank_by,
        versions=current_versions(),
        _pipelines=plan.pipelines,
    )


def _merge_warnings(outcomes: dict[Place, Outcome]) -> list[tuple[type[Warning], str]]:
    """Return one warning for all those that differ only in their numbers."""
    kinds: dict[tuple[type[Warning], str], tuple[str, list[Place]]] = {}
    for place, outcome in outcomes.items():
        for category, message in outcome.warnings:
            kind = category, re.sub(r"\d[\d.,e+-]*", "0", message)
            kinds.setdefault(kind, (message, []))[1].append(place)
    return [
        (category, f"{message} {_describe_places(places)}")
        for (category, _), (message, places) in kinds.items()
    ]


def _describe_places(places: list[Place]) -> str:
    methods = ", ".join(dict.fromkeys(place.method for place in places))
    datasets = ", ".join(dict.fromkeys(place.dataset for place in places))
    where = f"{methods} on {datasets}" if datasets else methods
    return f"[in {len(set(places))} of the fits of {where}]"
