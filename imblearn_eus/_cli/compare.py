"""``imblearn-eus compare``."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

from scipy.sparse import issparse

from imblearn_eus._base.aliases import Table
from imblearn_eus._base.checks import require
from imblearn_eus._cli.console import (
    FIGURE_SUFFIXES,
    as_flags,
    check_paths,
    check_writable,
    show,
)
from imblearn_eus._cli.dataset import Dataset, load_example, load_file
from imblearn_eus._compare import lineup, report
from imblearn_eus._compare.api import compare_datasets
from imblearn_eus._compare.folds import RepeatedFolds
from imblearn_eus._compare.ranking import DatasetComparison
from imblearn_eus._compare.result import Comparison
from imblearn_eus._io.table import convert
from imblearn_eus._io.text import COMPRESSED
from imblearn_eus._tables.inference import read_values
from imblearn_eus.exceptions import CellWarning

_DENSE = 0.25  # the share of cells that are not zero
_WRITERS = {
    ".md": "to_markdown",
    ".tex": "to_latex",
    ".csv": "to_csv",
    **dict.fromkeys(FIGURE_SUFFIXES, "plot"),
}


def run(options: Namespace) -> int:
    """Run the comparison, and return the exit status."""
    lineup.check_methods(options.methods)
    _check_outputs(options)
    datasets = _load(options)
    for name, dataset in datasets.items():
        show(dataset.describe(name))
    # Reading the files has said these things.
    warnings.filterwarnings("ignore", ".*Dropped the column")
    warnings.simplefilter("ignore", CellWarning)
    repeats = options.repeats or (2 if options.files else 1)  # the example is quick
    study = compare_datasets(
        {name: (_to_features(data), data.y) for name, data in datasets.items()},
        methods=options.methods,
        cv=RepeatedFolds(options.folds, repeats),
        time={name: _to_time(data) for name, data in datasets.items()},
        group={name: data.group for name, data in datasets.items()},
        pos_label={name: data.pos_label for name, data in datasets.items()},
        classifier=options.classifier,
        scoring=options.scoring,
        rank_by=options.rank_by,
        reference=options.reference,
        memory=options.memory,
        n_jobs=options.jobs,
        random_state=options.seed,
        verbose=options.verbose,
    )
    for one in study.results.values():
        one.notes[:] = map(as_flags, one.notes)
    result = study if len(datasets) > 1 else next(iter(study.results.values()))
    if study.summary().isna().all(axis=None):
        print(result, flush=True)
        return 1
    try:
        _write_outputs(result, options)
    finally:  # a full disk must not cost the summary, nor a closed pipe the files
        print(result, flush=True)
    return 0


def _load(options: Namespace) -> dict[str, Dataset]:
    """Return each file's data set by a short name, or the example."""
    if not (files := options.files):
        return {"digits": load_example(options)}
    if len({path.resolve() for path in files}) < len(files):
        raise ValueError("A file is named twice, and would count twice in the ranks.")
    names = [_short_name(path) for path in files]
    if len(set(names)) < len(names):
        names = [str(path) for path in files]
    paths = zip(names, files, strict=True)
    return {name: load_file(path, options) for name, path in paths}


def _to_features(dataset: Dataset) -> Table:
    """Return X in a form that needs no options. A full sparse matrix is made dense."""
    X = dataset.X
    if issparse(X):
        return X.toarray() if X.nnz >= _DENSE * X.shape[0] * X.shape[1] else X
    with_units = [c for c in dataset.schema if getattr(c, "unit", "")]
    X = X.assign(**{str(c.name): read_values(X[c.name], c) for c in with_units})
    if dataset.time in dataset.source.options.drop:
        X = X.drop(columns=dataset.time)
    return convert(X, dataset.source)


def _to_time(dataset: Dataset) -> Any:
    """Return the time column's name, or its values if it is to be no feature."""
    if dataset.time not in dataset.source.options.drop:
        return dataset.time
    return convert(dataset.X[[dataset.time]], dataset.source)[dataset.time]


def _short_name(path: Path) -> str:
    compressed = path.suffix.lower() in (*COMPRESSED, ".zip")
    return Path(path.stem).stem if compressed else path.stem


def _check_outputs(options: Namespace) -> None:
    """Refuse now whatever could not be written after the run."""
    endings = [(path, list(_WRITERS)) for path in options.output]
    check_paths([*endings, (options.scores, [".csv"])], options.files)
    if any(_WRITERS[path.suffix.lower()] == "plot" for path in options.output):
        _check_figure(options)
    if options.memory is not None:
        options.memory.mkdir(parents=True, exist_ok=True)
        check_writable(options.memory / "scores")


def _write_outputs(result: Comparison | DatasetComparison, options: Namespace) -> None:
    """Write the scores and tables, and then the figures, which need a result."""
    if options.scores is not None:
        report.write_csv(result.scores, options.scores)
    writers = {path: _WRITERS[path.suffix.lower()] for path in options.output}
    for path in sorted(writers, key=lambda path: writers[path] == "plot"):
        getattr(result, writers[path])(path)


def _check_figure(options: Namespace) -> None:
    require("compare", "matplotlib")
    if len(options.files) > 1:
        require("compare", "scikit_posthocs")
        if options.methods and len(set(options.methods)) < 2:
            raise ValueError("The figure for several files needs at least two methods.")
