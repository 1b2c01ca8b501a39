"""Asking a saved model about a file, chunk by chunk."""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._cli.console import tell
from imblearn_eus._estimators.threshold import BaseThresholdClassifier
from imblearn_eus._io.labels import match_label
from imblearn_eus._io.new_rows import Batch, TrainingFile
from imblearn_eus._io.source import Chunk
from imblearn_eus._model.file import load_model
from imblearn_eus._tables.cells import CellError

_SECONDS_PER_REPORT = {True: 2, False: 20}  # on a terminal, and in a log


@dataclass(frozen=True, eq=False)
class Scored:
    """Some rows of the file, with the model's answers."""

    X: Table
    written: Chunk  # the file's own cells
    labels: Array | None = None  # or nothing, once the file has a fault
    probabilities: Floats | None = None  # a column for each of ``classes_``


def load_classifier(path: Path, n_jobs: int) -> Estimator:
    """Return the model in a file, set to use ``n_jobs`` cores."""
    model = load_model(path)
    if not is_classifier(model):
        raise ValueError(f"{path} holds a {type(model).__name__}, not a classifier.")
    if hasattr(last := _last_step(model), "n_jobs"):
        last.n_jobs = n_jobs
    return model


def check_feature(model: Estimator, method: str, flag: str) -> None:
    """Refuse an option that needs a model with held-out scores."""
    if not hasattr(model, method):
        raise ValueError(
            f"{flag} needs an AutoEUSClassifier or an EUSClassifierCV. This model is a "
            f"{type(model).__name__}."
        )


def find_positive(model: Estimator) -> Any:
    """Return the class that a model of two classes is to find, or None with more."""
    classes = model.classes_.tolist()
    if len(classes) > 2:
        return None
    if (chosen := TrainingFile.of(model).pos_label) is None:
        chosen = getattr(_last_step(model), "minority_class_", classes[-1])
    return match_label(classes, chosen)


def name_column(model: Estimator, name: Any) -> str:
    """Return a column's name for people. One that is a number says what it is."""
    if not isinstance(name, str):  # a position, in a sparse matrix or an array
        return f"column {name + TrainingFile.of(model).first_index}"
    return f"column {name}" if name.isdecimal() else name


def score_batch(
    model: Estimator, batch: Batch, others: Sequence[str]
) -> Iterator[Scored]:
    """Yield the answers in the file's order, and report progress if they take long.

    After a fault, the rest of the file is read for its other faults alone.
    """
    faults, n_done, reported = batch.source.faults, 0, time.monotonic()
    for X, written in batch.chunks(others):
        try:
            answers = _answer(model, X)
        except CellError as error:
            faults += error.faults
        yield Scored(X, written) if faults.are_fatal else Scored(X, written, *answers)
        n_done += len(written.index)
        if time.monotonic() - reported > _SECONDS_PER_REPORT[sys.stderr.isatty()]:
            tell(f"scored {n_done:,} rows")
            reported = time.monotonic()


def stack_rows(parts: Sequence[Table]) -> Table:
    """Join chunks of X."""
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    return pd.concat(parts) if hasattr(parts[0], "iloc") else np.concatenate(parts)


def _answer(model: Estimator, X: Table) -> tuple[Array, Floats | None]:
    has_proba = hasattr(model, "predict_proba")
    if not X.shape[0]:  # which a pipeline would refuse
        none = np.empty((0, len(model.classes_)))
        return np.array(model.classes_.tolist())[:0], none if has_proba else None
    if isinstance(model, BaseThresholdClassifier):
        return model._predict_with_proba(X)
    return model.predict(X), model.predict_proba(X) if has_proba else None


def _last_step(model: Estimator) -> Estimator:
    return _last_step(model[-1]) if hasattr(model, "steps") else model
