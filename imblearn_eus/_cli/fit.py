"""``imblearn-eus fit``."""

import sys
from argparse import Namespace
from typing import Any

import pandas as pd

from imblearn_eus._base.checks import require
from imblearn_eus._cli.console import FIGURE_SUFFIXES, check_paths, show
from imblearn_eus._cli.dataset import Dataset, load_file
from imblearn_eus._cli.summary import describe_fit
from imblearn_eus._data.labels import MINORITY, encode_target
from imblearn_eus._estimators.auto import AutoEUSClassifier
from imblearn_eus._io.new_rows import TrainingFile
from imblearn_eus._model.file import save_model
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision, MinRecall

_TABLE_SUFFIXES = ".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".arff", ".dat", ".data"
_LONG_FIT_CELLS = 500_000


def run(options: Namespace) -> int:
    """Fit, save and report, and return the exit status."""
    check_paths([(options.model, ()), (options.plot, FIGURE_SUFFIXES)], [options.file])
    if options.model.suffix.lower() in _TABLE_SUFFIXES:
        raise ValueError(f"Cannot write {options.model}: end a model's name in .eus.")
    require("auto", "lightgbm")
    if options.plot is not None:
        require("compare", "matplotlib")
    objective, words = _objective(options)
    dataset = load_file(options.file, options)
    show(dataset.describe(options.file.name))
    model = _fit(dataset, objective, options)
    save_model(model, options.model)
    if options.plot is not None:
        model.plot(options.plot)
    show(describe_fit(model, words))
    print(f"Saved the model as {options.model}.")
    return 0


def _fit(dataset: Dataset, objective: Any, options: Namespace) -> AutoEUSClassifier:
    """Return the model, which remembers how the file was read."""
    source, X = dataset.source, dataset.X
    y, rest_label = _set_against_rest(dataset.y, dataset.pos_label)
    _check_objective(objective, y, dataset.pos_label)
    kinds = {column.name: column for column in dataset.schema}
    model = AutoEUSClassifier(
        objective=objective,
        time=dataset.time,
        group=dataset.group,
        encoder=TableEncoder(kinds=kinds) if kinds else None,
        n_jobs=options.jobs,
        random_state=options.seed,
        verbose=int(X.size > _LONG_FIT_CELLS or sys.stderr.isatty()),
    )
    model.fit(X, y).set_params(n_jobs=None, verbose=0)  # They served this run alone.
    TrainingFile(
        TrainingFile.pick_options(source.options),
        source.names,
        source.options.target,
        dataset.pos_label,
        rest_label,
        0 if kinds else source.matrix.shape[1] - X.shape[1],
        dataset.y.drop_duplicates().tolist(),
    ).store(model)
    return model


def _objective(options: Namespace) -> tuple[Any, str]:
    """Return the objective, and words for it."""
    if options.cost is not None:
        return Cost(*options.cost), "the lowest cost"
    for share, make, words in [
        (options.min_recall, MinRecall, "a recall of at least"),
        (options.min_precision, MinPrecision, "a precision of at least"),
        (options.max_flagged, MaxFlagged, "flagging at most"),
    ]:
        if share is not None:
            return make(share), f"{words} {100 * share:g}%"
    name = options.objective or "g_mean"
    return name, f"the best {'G-mean' if name == 'g_mean' else name.upper()}"


def _set_against_rest(y: pd.Series, pos_label: Any) -> tuple[pd.Series, str | None]:
    """Join the other classes into one, if one of several is to be found."""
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
