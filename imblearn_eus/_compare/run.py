"""A comparison from start to end: check everything, run it, and report once."""

import re
import secrets
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from imblearn_eus._base.aliases import Seed
from imblearn_eus._base.parameters import check_choice
from imblearn_eus._compare.cache import Cache, current_versions
from imblearn_eus._compare.dataset import split_dataset
from imblearn_eus._compare.dispatch import run_fits
from imblearn_eus._compare.metrics import METRICS, SCORES
from imblearn_eus._compare.pipelines import Lineup, check_methods, make_lineup
from imblearn_eus._compare.ranking import DatasetComparison
from imblearn_eus._compare.report import describe_gaps
from imblearn_eus._compare.result import Comparison
from imblearn_eus._compare.scoring import FitId, Outcome

UNNAMED = ""  # the one data set of `compare`
_SEEDS = 2**32


@dataclass
class Run:
    """The options of ``compare_datasets``, and the steps that they steer."""

    methods: Any
    cv: Any
    pos_label: Any
    rank_by: str
    prepare: bool | str
    memory: Any
    n_jobs: int | None
    verbose: int

    def compare(self, datasets: Any, random_state: Seed) -> DatasetComparison:
        """Score every data set. Nothing is fitted until all are checked."""
        self._check(datasets)
        cache = Cache(self.memory)
        seed = _find_seed(random_state, cache)
        lineups = {name: self._line_up(name, datasets[name], seed) for name in datasets}
        for name, lineup in lineups.items():
            for note in _describe_lineup(lineup):
                warnings.warn(_about(name, note), stacklevel=3)
        outcomes = run_fits(lineups, cache, self.n_jobs, self.verbose)
        for category, message in _merge_warnings(outcomes):
            warnings.warn(message, category, stacklevel=3)
        results = {}
        for name, lineup in lineups.items():
            results[name] = _gather(name, lineup, outcomes, self.rank_by, seed)
            for failure in describe_gaps(results[name].failures, {}):
                warnings.warn(_about(name, failure), FitFailedWarning, stacklevel=3)
        return DatasetComparison(results, seed, self.rank_by, current_versions())

    def _check(self, datasets: Any) -> None:
        expected = "datasets must map each name, a string, to (X, y) or (X, y, groups)"
        if not isinstance(datasets, Mapping) or not datasets:
            raise ValueError(f"{expected}, and hold at least one.")
        for name, data in datasets.items():
            shaped = isinstance(data, tuple | list) and len(data) in (2, 3)
            if not (isinstance(name, str) and shaped):
                raise ValueError(f"{expected}, but the entry {name!r} does not.")
        self.cv = _by_dataset("cv", self.cv, datasets)
        self.pos_label = _by_dataset("pos_label", self.pos_label, datasets)
        self.methods = check_methods(self.methods)
        check_choice("rank_by", self.rank_by, SCORES)
        check_choice("prepare", self.prepare, ("auto", True, False))

    def _line_up(self, name: str, data: tuple[Any, ...], seed: int) -> Lineup:
        cv, pos_label = self.cv.get(name), self.pos_label.get(name)
        try:
            split = split_dataset(*data, cv=cv, pos_label=pos_label, seed=seed)
            return make_lineup(split, self.methods, self.prepare, self.rank_by, seed)
        except ValueError as error:
            if name == UNNAMED:
                raise
            raise ValueError(_about(name, str(error))) from error


def _by_dataset(option: str, value: Any, datasets: Mapping[str, Any]) -> Any:
    if not isinstance(value, Mapping):
        return dict.fromkeys(datasets, value)
    for name in value:
        check_choice(f"A data set in {option}", name, datasets)
    return value


def _find_seed(random_state: Seed, cache: Cache) -> int:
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
    if (seed := cache.get("seed")) is None:
        cache.put("seed", seed := secrets.randbelow(_SEEDS))
    return int(seed)


def _about(dataset: str, sentence: str) -> str:
    return sentence if dataset == UNNAMED else f"{dataset}: {sentence}"


def _describe_lineup(lineup: Lineup) -> list[str]:
    dropped = [
        f"Dropped the column {name!r}, which is {reason}."
        for name, reason in lineup.columns.dropped.items()
    ]
    return [*dropped, *describe_gaps({}, lineup.left_out)]


def _gather(
    dataset: str,
    lineup: Lineup,
    outcomes: dict[FitId, Outcome],
    rank_by: str,
    seed: int,
) -> Comparison:
    folds, rows, failures = lineup.data.folds, [], {}
    for method in lineup.pipelines:
        own = [outcomes[FitId(dataset, method, fold)] for fold in range(len(folds))]
        rows += [{"method": method, "fold": n, **o.scores} for n, o in enumerate(own)]
        if errors := [outcome.error for outcome in own if outcome.error]:
            failures[method] = f"in {len(errors)} of {len(folds)} folds: {errors[0]}"
    return Comparison(
        scores=pd.DataFrame(rows).reindex(columns=["method", "fold", *METRICS]),
        failures=failures,
        left_out=lineup.left_out,
        columns=lineup.columns.by_kind(),
        folds=folds,
        seed=seed,
        pos_label=lineup.data.pos_label,
        rank_by=rank_by,
        versions=current_versions(),
        _pipelines=lineup.pipelines,
    )


def _merge_warnings(outcomes: dict[FitId, Outcome]) -> list[tuple[type[Warning], str]]:
    """Return one warning for all those that differ only in their numbers."""
    kinds: dict[tuple[type[Warning], str], tuple[str, list[FitId]]] = {}
    for fit, outcome in outcomes.items():
        for category, message in outcome.warnings:
            kind = category, re.sub(r"\d[\d.,e+-]*", "0", message)
            kinds.setdefault(kind, (message, []))[1].append(fit)
    return [
        (category, f"{message} {_describe_fits(fits)}")
        for (category, _), (message, fits) in kinds.items()
    ]


def _describe_fits(fits: list[FitId]) -> str:
    methods = ", ".join(dict.fromkeys(fit.method for fit in fits))
    datasets = ", ".join(dict.fromkeys(fit.dataset for fit in fits))
    where = f"{methods} on {datasets}" if datasets else methods
    return f"[in {len(set(fits))} of the fits of {where}]"
