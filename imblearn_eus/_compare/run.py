"""A comparison from start to end: check everything, run it, and report once.

1. ``dataset`` checks and reads each data set, and ``folds`` splits it.
2. ``lineup`` chooses among the methods of the ``catalog`` and the user's, and
   ``pipelines`` builds each.
3. ``dispatch`` sends the fits that its cache lacks to ``scoring``, in parallel.
4. ``result`` holds one data set's scores, and ``ranking`` those of several. They use
   ``statistics``, and show themselves through ``report`` and ``plots``.
"""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from imblearn_eus._base.aliases import Seed
from imblearn_eus._base.checks import check_choice
from imblearn_eus._base.user_warnings import collect_warnings, warn
from imblearn_eus._compare.catalog import SCORES, TIMES
from imblearn_eus._compare.dataset import split_dataset
from imblearn_eus._compare.dispatch import Cache, current_versions, run_fits
from imblearn_eus._compare.lineup import (
    Lineup,
    check_after_sampler,
    check_methods,
    make_lineup,
    reads_own_columns,
)
from imblearn_eus._compare.ranking import DatasetComparison
from imblearn_eus._compare.report import describe_gaps
from imblearn_eus._compare.result import Comparison
from imblearn_eus._compare.scoring import FitId, Outcome, check_scoring
from imblearn_eus._data.routing import final_step
from imblearn_eus.opponents import FastSVC

UNNAMED = ""  # the one data set of `compare`
_SEEDS = 2**32


@dataclass(kw_only=True)
class Run:
    """The options of ``compare_datasets``, and the steps that they steer."""

    methods: Any
    cv: Any
    time: Any
    group: Any
    pos_label: Any
    rank_by: str
    scoring: Any
    reference: str | None
    classifier: Any
    prepare: bool | str
    n_jobs: int | None
    verbose: int
    memory: Any = None

    def compare(self, datasets: Any, random_state: Seed) -> DatasetComparison:
        """Score every data set. Nothing is fitted until all are checked."""
        self._check(datasets)
        cache = Cache(self.memory)
        seed = _find_seed(random_state, cache)
        lineups = {name: self._line_up(name, datasets[name], seed) for name in datasets}
        if self.reference is not None:
            names = {
                name: 0 for lineup in lineups.values() for name in lineup.pipelines
            }
            check_choice("`reference`", self.reference, names)
        outcomes = run_fits(lineups, self.scoring, cache, self.n_jobs, self.verbose)
        _repeat_warnings(outcomes)
        results = {n: self._gather(n, lineups[n], outcomes, seed) for n in lineups}
        versions = current_versions()
        return DatasetComparison(results, seed, self.rank_by, versions, self.reference)

    def _check(self, datasets: Any) -> None:
        expected = "datasets must map each name, a string, to (X, y) or (X, y, groups)"
        if not isinstance(datasets, Mapping) or not datasets:
            raise ValueError(f"{expected}, and hold at least one.")
        for name, data in datasets.items():
            shaped = isinstance(data, tuple | list) and len(data) in (2, 3)
            if not (isinstance(name, str) and shaped):
                raise ValueError(f"{expected}, but the entry {name!r} does not.")
        self.cv = _by_dataset("cv", self.cv, datasets)
        self.time = _by_dataset("time", self.time, datasets)
        self.group = _by_dataset("group", self.group, datasets)
        self.pos_label = _by_dataset("pos_label", self.pos_label, datasets)
        self.methods = check_methods(self.methods)
        self.classifier = check_after_sampler(self.classifier)
        self.scoring = check_scoring(self.scoring)
        check_choice("rank_by", self.rank_by, [*SCORES, *self.scoring])
        check_choice("prepare", self.prepare, ("auto", True, False))

    def _line_up(self, name: str, given: tuple[Any, ...], seed: int) -> Lineup:
        """Prepare one data set, whose name goes before its errors and warnings."""
        raw = self.methods and all(
            reads_own_columns(method, self.prepare) for method in self.methods.values()
        )
        try:
            with collect_warnings() as deferred:
                data = split_dataset(
                    *given,
                    cv=self.cv.get(name),
                    time=self.time.get(name, "auto"),
                    group=self.group.get(name, "auto"),
                    pos_label=self.pos_label.get(name),
                    seed=seed,
                    read_columns=not raw,
                )
                lineup = make_lineup(
                    data,
                    self.methods,
                    self.classifier,
                    self.prepare,
                    self.rank_by,
                    seed,
                )
                _warn_of_lineup(lineup)
        except ValueError as error:
            if name == UNNAMED:
                raise
            raise ValueError(_about(name, error)) from error
        for warning in deferred:
            warn(_about(name, warning), type(warning))
        return lineup

    def _gather(
        self, name: str, lineup: Lineup, outcomes: dict[FitId, Outcome], seed: int
    ) -> Comparison:
        data, rows, failures = lineup.data, [], {}
        for method in lineup.pipelines:
            own = [outcomes[FitId(name, method, n)] for n in range(len(data.folds))]
            rows += [
                {"method": method, "fold": n, **o.scores} for n, o in enumerate(own)
            ]
            if errors := [outcome.error for outcome in own if outcome.error]:
                failures[method] = f"in {len(errors)} of {len(own)} folds: {errors[0]}"
        for failure in describe_gaps(failures, {}):
            warn(_about(name, failure), FitFailedWarning)
        columns = ["method", "fold", *SCORES, *self.scoring, *TIMES]
        return Comparison(
            scores=pd.DataFrame(rows).reindex(columns=columns),
            failures=failures,
            left_out=lineup.left_out,
            columns=data.columns,
            folds=data.folds,
            seed=seed,
            pos_label=data.pos_label,
            rank_by=self.rank_by,
            versions=current_versions(),
            _pipelines=lineup.pipelines,
            reference=self.reference,
            tuned=lineup.tuned,
            notes=_describe_classifier(lineup, self.classifier)
            + _describe_text(lineup)
            + data.describe_structure()
            + _describe_as_given(lineup)
            + data.describe_copies()
            + _describe_unscaled(lineup),
            n_classes=len(data.target.counts),
            time=data.structure.time,
            group=data.structure.group,
        )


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
    if (seed := cache.get(key := cache.key("seed"))) is None:
        cache.put(key, seed := secrets.randbelow(_SEEDS))
    return int(seed)


def _about(dataset: str, sentence: object) -> str:
    return str(sentence) if dataset == UNNAMED else f"{dataset}: {sentence}"


def _warn_of_lineup(lineup: Lineup) -> None:
    found = lineup.data.structure  # The notes tell of these columns.
    for column in lineup.data.schema:
        if (
            column.kind == "dropped"
            and column.name not in found.identifiers + found.calendar
        ):
            warn(f"Dropped the column {column.name!r}, which is {column.detail}.")
    for sentence in (*describe_gaps({}, lineup.left_out), *_describe_unscaled(lineup)):
        warn(sentence)


def _describe_unscaled(lineup: Lineup) -> list[str]:
    sentence = (
        f"{', '.join(lineup.unscaled)} got features on unequal scales, while the "
        "built-in SVMs got standardised ones. Pass prepare=True to treat all alike."
    )
    return [sentence] if lineup.unscaled else []


def _describe_classifier(lineup: Lineup, classifier: Any) -> list[str]:
    if isinstance(classifier, FastSVC) or not lineup.sampled:
        return []
    name = type(final_step(classifier)[1]).__name__
    return [f"The classifier of {', '.join(lineup.sampled)} is {name}."]


def _describe_as_given(lineup: Lineup) -> list[str]:
    found = lineup.data.structure
    if not (lineup.as_given and (hidden := found.identifiers + found.calendar)):
        return []
    columns = ", ".join(map(repr, hidden))
    return [f"{', '.join(lineup.as_given)} got X as given, and so got {columns}."]


def _describe_text(lineup: Lineup) -> list[str]:
    sentence = (
        "Every method gets the same dense features of the text. auto also gets its "
        "sparse term weights, which the others do not."
    )
    return (
        [sentence] if lineup.data.columns["text"] and "auto" in lineup.built_in else []
    )


def _repeat_warnings(outcomes: dict[FitId, Outcome]) -> None:
    """Give one warning for all those of the fits that differ only in their numbers."""
    kinds: dict[tuple[type[Warning], str], tuple[str, list[FitId]]] = {}
    for fit, outcome in outcomes.items():
        for warning in outcome.warnings:
            category, message = type(warning), str(warning)
            kind = category, re.sub(r"\d[\d.,e+-]*", "0", message)
            kinds.setdefault(kind, (message, []))[1].append(fit)
    for (category, _), (message, fits) in kinds.items():
        methods = ", ".join(dict.fromkeys(fit.method for fit in fits))
        datasets = ", ".join(dict.fromkeys(fit.dataset for fit in fits))
        where = f"{methods} on {datasets}" if datasets else methods
        warn(f"{message} [in {len(set(fits))} of the fits of {where}]", category)
