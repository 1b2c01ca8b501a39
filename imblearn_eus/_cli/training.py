"""Turning a data set and the options of ``fit`` into a fitted model."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from imblearn_eus._data.folds import Split, time_splits
from imblearn_eus._data.labels import MINORITY, encode_target
from imblearn_eus._estimators.auto import AutoEUSClassifier
from imblearn_eus._io.batch import TrainingFile
from imblearn_eus._io.dataset import Dataset, naming_lines
from imblearn_eus._io.options import ReadOptions

_LONG_FIT_CELLS = 500_000
_TIME_FOLDS = 2, 5
_ROWS_PER_PERIOD = 5


def fit_model(
    dataset: Dataset, given: ReadOptions, objective: Any, seed: int, n_jobs: int
) -> AutoEUSClassifier:
    """Return the model, which remembers how the file was read."""
    y, rest_label = _set_against_rest(dataset.y, dataset.pos_label)
    _check_objective(objective, y, dataset.pos_label)
    is_long = dataset.table.size > _LONG_FIT_CELLS
    model = AutoEUSClassifier(
        objective=objective,
        encoder=dataset.make_encoder(),
        n_jobs=n_jobs,
        random_state=seed,
        verbose=int(is_long or sys.stderr.isatty()),
    )
    groups = None if dataset.groups is None else pd.factorize(dataset.groups)[0]
    if dataset.times is not None:
        model.cv, groups = _time_splits(dataset.times, y, groups), None
    with naming_lines(y.index):
        model.fit(dataset.table, y, groups=groups)
    # These three served this run alone, and the splits would swell the file.
    model.n_jobs, model.verbose = None, 0
    if dataset.times is not None:
        model.cv = TimeSeriesSplit(len(model.cv))
    # A separator that was found is found again; one that was given is needed again.
    options = replace(dataset.options, separator=given.separator)
    model._training_file = TrainingFile(  # type: ignore[attr-defined]
        TrainingFile.pick_options(options),
        dataset.names,
        options.target,
        dataset.pos_label,
        rest_label,
        dataset.first_index,
        tuple(dataset.y.drop_duplicates().tolist()),
    )
    return model


def _set_against_rest(y: pd.Series, pos_label: Any) -> tuple[pd.Series, str | None]:
    """Join the other classes into one, if one of several is to be found."""
    if y.nunique() < 2:
        raise ValueError(
            f"Column {y.name!r} has one class only, {str(y.iloc[0])!r}. `target` must "
            "name a column with two classes or more."
        )
    if pos_label is None or y.nunique() == 2:
        return y, None
    rest_label = f"not {pos_label}"
    return y.eq(pos_label).map({True: str(pos_label), False: rest_label}), rest_label


def _check_objective(objective: Any, y: pd.Series, pos_label: Any) -> None:
    """Refuse, in the command's words, an objective that does not suit the classes."""
    if y.nunique() > 2 and objective not in ("g_mean", "f1"):
        raise ValueError(
            f"Column {y.name!r} has {y.nunique()} classes, and this objective needs "
            "two. Name the class to find with `pos_label`, or use `objective=g_mean` "
            "or `objective=f1`."
        )
    rarest = encode_target(y).order.by_code[MINORITY]
    if str(pos_label) not in ("None", str(rarest)) and objective not in (
        "g_mean",
        "mcc",
    ):
        raise ValueError(
            f"This objective is about the rarer class, {str(rarest)!r}, but "
            f"`pos_label` is {str(pos_label)!r}. Leave one of the two out."
        )


def _time_splits(times: pd.Series, y: pd.Series, groups: Any) -> list[Split]:
    target = encode_target(y)
    n_splits = np.clip(target.counts[MINORITY] // _ROWS_PER_PERIOD - 1, *_TIME_FOLDS)
    return time_splits(times.to_numpy(), target.codes, int(n_splits), groups)
