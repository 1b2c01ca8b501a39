"""Checking the output paths before the run, and writing to them after it."""

import os
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryFile

from imblearn_eus._base.atomic_writes import deliver
from imblearn_eus._base.extras import require
from imblearn_eus._compare import tables
from imblearn_eus._compare.comparison import Comparison
from imblearn_eus._compare.dataset_comparison import DatasetComparison

_WRITERS = {
    ".md": "to_markdown",
    ".tex": "to_latex",
    ".csv": "to_csv",
    **dict.fromkeys((".pdf", ".png", ".svg"), "plot"),
}


def check_outputs(options: Namespace) -> None:
    """Refuse now whatever could not be written after the run."""
    endings = [(path, list(_WRITERS)) for path in options.output]
    if options.scores is not None:
        endings.append((options.scores, [".csv"]))
    taken = {path.resolve() for path in options.files}
    for path, allowed in endings:
        if path.suffix.lower() not in allowed:
            raise ValueError(f"Cannot write {path}: end it in {', '.join(allowed)}.")
        if path.resolve() in taken:
            raise ValueError(f"Cannot write {path}: it is an input, or named twice.")
        taken.add(path.resolve())
        _check_writable(path)
    if any(_WRITERS[path.suffix.lower()] == "plot" for path in options.output):
        _check_figure(options)
    if options.memory is not None:
        options.memory.mkdir(parents=True, exist_ok=True)
        _check_writable(options.memory / "scores")


def write_outputs(result: Comparison | DatasetComparison, options: Namespace) -> None:
    """Write the scores and tables, and then the figures, which need a result."""
    if options.scores is not None:
        deliver(tables.to_csv(result.scores), options.scores)
    writers = {path: _WRITERS[path.suffix.lower()] for path in options.output}
    for path in sorted(writers, key=lambda path: writers[path] == "plot"):
        getattr(result, writers[path])(path)


def _check_writable(path: Path) -> None:
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {path}: it is a folder, or read-only.")
    try:
        TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}.") from error


def _check_figure(options: Namespace) -> None:
    require("compare", "matplotlib")
    if len(options.files) > 1:
        require("compare", "scikit_posthocs")
        if options.methods and len(set(options.methods)) < 2:
            raise ValueError("The figure for several files needs at least two methods.")
