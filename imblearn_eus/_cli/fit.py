"""``imblearn-eus fit``."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from imblearn_eus._base.checks import require
from imblearn_eus._cli.arguments import read_options
from imblearn_eus._cli.console import FIGURE_SUFFIXES, PAGE_SUFFIXES, check_paths, show
from imblearn_eus._cli.dataset import Dataset, load_any_size
from imblearn_eus._cli.predict import check_kept, write_list
from imblearn_eus._cli.summary import describe_fit
from imblearn_eus._data.labels import MINORITY, encode_target
from imblearn_eus._data.sample import Draw
from imblearn_eus._estimators.auto import AutoEUSClassifier
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.header import find_column
from imblearn_eus._io.new_rows import TrainingFile, open_batch, read_unlabelled
from imblearn_eus._io.writing import TABLE_SUFFIXES
from imblearn_eus._model.file import save_model
from imblearn_eus._report.report import make_report
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus.datasets import make_customers
from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision, MinRecall

_TABLE_SUFFIXES = ".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".arff", ".dat", ".data"
_LONG_FIT_CELLS = 500_000


def run(options: Namespace) -> int:
    """Fit, save and report, and return the exit status."""
    _check_outputs(options)
    require("auto", "lightgbm")
    if options.file is not None:
        return _run(options)
    with TemporaryDirectory() as folder:
        options.file, options.target = Path(folder, "example.csv"), "missed"
        X, y = make_customers(random_state=0)
        if options.output is not None:  # The last month has no labels yet.
            y = y.mask(X["billed"] > X["billed"].max() - pd.Timedelta(days=30))
        X.join(y).to_csv(options.file, index=False)
        return _run(options)


def _check_outputs(options: Namespace) -> None:
    outputs = [
        (options.model, ()),
        (options.output, TABLE_SUFFIXES),
        (options.report, PAGE_SUFFIXES),
        (options.plot, FIGURE_SUFFIXES),
    ]
    if not any(path for path, _ in outputs):
        raise ValueError("Say what to write: --model, --output or --report.")
    check_paths(outputs, filter(None, [options.file]))
    if options.model and options.model.suffix.lower() in _TABLE_SUFFIXES:
        raise ValueError(f"Cannot write {options.model}: end a model's name in .eus.")
    for name in "keep", "top", "reasons", "value":
        if vars(options)[name] and options.output is None:
            raise ValueError(f"--{name} is about the list, so it needs --output.")
    if options.output and options.file and options.file.expanduser().is_dir():
        raise ValueError(
            "--output scores the unlabelled rows of one file, not of a folder. Fit "
            "with --drop-unlabelled, and give each file to predict."
        )
    if options.plot is not None:
        require("compare", "matplotlib")
    if options.report is not None:
        require("auto", "jinja2")


def _run(options: Namespace) -> int:
    options.drop_unlabelled |= options.output is not None
    dataset = load_any_size(options.file, options)
    objective, words = _objective(options, dataset.source.names)
    if options.output is not None:
        _plan_list(dataset, options)
    show(dataset.describe(options.file.name))
    model = _fit(dataset, objective, options)
    show(describe_fit(model, words))
    outputs: list[tuple[str, Path | None, Callable[[Path], object]]] = [
        ("model", options.model, partial(save_model, model)),
        ("list", options.output, lambda _: _write_unlabelled(model, options)),
        ("report", options.report, lambda path: make_report(model).save(path)),
        ("plot", options.plot, model.plot),
    ]
    for name, path, save in outputs:
        if path is not None:
            save(path)
            print(f"Saved the {name} as {path}.")
    return 0


def _plan_list(dataset: Dataset, options: Namespace) -> None:
    """Settle the list's columns, and refuse before the fit what would fail after it."""
    names, reading = dataset.source.names, dataset.source.options
    options.target = target = str(reading.target)
    options.keep = options.keep or [name for name in names if name != target]
    check_kept([find_column(names, name, "keep") for name in options.keep], options)
    if options.value is not None:
        find_column(names, options.value, "value")
    verbatim = target in reading.categorical
    with open_table(options.file, reading) as source, source.faults.ignoring():
        if next(read_unlabelled(source, target, verbatim=verbatim), None) is None:
            raise ValueError(
                f"--output scores the rows whose {target!r} is blank, and the file has "
                "none. To score another file, use predict."
            )


def _write_unlabelled(model: AutoEUSClassifier, options: Namespace) -> None:
    given = read_options(options)
    for name in "drop", "categorical":  # The model knows these.
        given.pop(name, None)
    with open_batch(options.file, model, given) as batch:
        batch.blank = batch.find(options.target, "target")
        write_list(model, batch, options)


def _fit(dataset: Dataset, objective: Any, options: Namespace) -> AutoEUSClassifier:
    """Return the model, which remembers how the file was read."""
    source, X = dataset.source, dataset.X
    y, rest_label = _set_against_rest(dataset.y, dataset.pos_label)
    rarest = _find_rarest(y, dataset.draw)
    _check_objective(objective, y, dataset.pos_label, rarest)
    sign = 1 if _is_rarest(dataset.pos_label, rarest) else -1
    kinds = {column.name: column for column in dataset.schema}
    model = AutoEUSClassifier(
        objective=objective,
        time=dataset.time,
        group=dataset.group,
        monotonic_cst=_directions(options, source.names, sign),
        encoder=TableEncoder(kinds=kinds) if kinds else None,
        n_jobs=options.jobs,
        random_state=options.seed,
        verbose=int(X.size > _LONG_FIT_CELLS or sys.stderr.isatty()),
    )
    model._fit(X, y, draw=dataset.draw)
    model.n_jobs, model.verbose = None, 0  # They served this run alone.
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


def _objective(options: Namespace, names: Sequence[str]) -> tuple[Any, str]:
    """Return the objective, and words for it."""
    if options.cost is not None:
        costs = (
            find_column(names, cost, "cost") if isinstance(cost, str) else cost
            for cost in options.cost
        )
        return Cost(*costs), "the lowest cost"
    for share, make, words in [
        (options.min_recall, MinRecall, "a recall of at least"),
        (options.min_precision, MinPrecision, "a precision of at least"),
        (options.max_flagged, MaxFlagged, "flagging at most"),
    ]:
        if share is not None:
            return make(share), f"{words} {100 * share:g}%"
    name = options.objective or "g_mean"
    return name, f"the best {'G-mean' if name == 'g_mean' else name.upper()}"


def _directions(
    options: Namespace, names: Sequence[str], sign: int
) -> dict[str, int] | None:
    """Return ``monotonic_cst``. ``sign`` is -1 if the commoner class is sought."""
    rising, falling = (
        {find_column(names, name, flag) for name in vars(options)[flag]}
        for flag in ("increasing", "decreasing")
    )
    if both := rising & falling:
        raise ValueError(f"{min(both)!r} is both `increasing` and `decreasing`.")
    if not rising | falling:
        return None
    return {
        name: sign if name in rising else -sign for name in sorted(rising | falling)
    }


def _find_rarest(y: pd.Series, draw: Draw | None) -> Any:
    target = encode_target(y)
    return (target if draw is None else draw.weigh(target)).order.by_code[MINORITY]


def _is_rarest(pos_label: Any, rarest: Any) -> bool:
    return str(pos_label) in ("None", str(rarest))


def _set_against_rest(y: pd.Series, pos_label: Any) -> tuple[pd.Series, str | None]:
    """Join the other classes into one, if one of several is to be found."""
    if pos_label is None or y.nunique() == 2:
        return y, None
    rest_label = f"not {pos_label}"
    return y.eq(pos_label).map({True: str(pos_label), False: rest_label}), rest_label


def _check_objective(objective: Any, y: pd.Series, pos_label: Any, rarest: Any) -> None:
    """Refuse, in the command's words, an objective that does not suit the classes."""
    if y.nunique() > 2 and objective not in ("g_mean", "f1"):
        raise ValueError(
            f"Column {y.name!r} has {y.nunique()} classes, and this objective needs "
            "two. Name the class to find with `pos_label`, or use `objective=g_mean` "
            "or `objective=f1`."
        )
    if objective not in ("g_mean", "mcc") and not _is_rarest(pos_label, rarest):
        raise ValueError(
            f"This objective is about the rarer class, {str(rarest)!r}, but "
            f"`pos_label` is {str(pos_label)!r}. Leave one of the two out."
        )
