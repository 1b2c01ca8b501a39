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
from imblearn_eus._cli.messages import tell
from imblearn_eus._estimators.threshold import BaseThresholdClassifier
from imblearn_eus._io.batch import Batch, TrainingFile
from imblearn_eus._io.dataset import naming_lines
from imblearn_eus._io.labels import match_label
from imblearn_eus._io.table import chunk_size
from imblearn_eus._model.file import load_model

_SECONDS_PER_REPORT = {True: 2, False: 20}  # on a terminal, and in a log


@dataclass(frozen=True, eq=False)
class Scored:
    """Some rows of the file, with the model's answers."""

    X: Table
    verbatim: pd.DataFrame
    labels: Array
    probabilities: Floats | None  # a column for each of ``classes_``


def load_classifier(path: Path, n_jobs: int) -> Estimator:
    """Return the model in a file, set to use ``n_jobs`` cores."""
    model = load_model(path)
    if not is_classifier(model):
        raise ValueError(f"{path} holds a {type(model).__name__}, not a classifier.")
    if hasattr(last := _last_step(model), "n_jobs"):
        last.n_jobs = n_jobs
    return model


def find_positive(model: Estimator) -> Any:
    """Return the class that a model of two classes is to find, or None with more."""
    classes = model.classes_.tolist()
    if len(classes) > 2:
        return None
    if (chosen := TrainingFile.of(model).pos_label) is None:
        chosen = getattr(_last_step(model), "minority_class_", classes[-1])
    return match_label(classes, chosen)


def require_probabilities(model: Estimator, flag: str) -> None:
    """Refuse an option that ranks rows, if the model gives nothing to rank them by."""
    if not hasattr(model, "predict_proba"):
        raise ValueError(f"{flag} needs probabilities, and this model gives none.")


def score_batch(
    model: Estimator, batch: Batch, verbatim: Sequence[str]
) -> Iterator[Scored]:
    """Yield the answers in the file's order, and report progress if they take long."""
    size = chunk_size(model.n_features_in_ if batch.source.matrix is None else 1)
    n_done, reported = 0, time.monotonic()
    for X, columns in batch.chunks(verbatim, size):
        with naming_lines(columns.index):
            scored = Scored(X, columns, *_answer(model, X))
        yield scored
        n_done += len(columns)
        is_due = time.monotonic() - reported > _SECONDS_PER_REPORT[sys.stderr.isatty()]
        if is_due and n_done < batch.n_rows:
            tell(f"scored {n_done:,} of {batch.n_rows:,} rows")
            reported = time.monotonic()


def stack_rows(parts: Sequence[Table]) -> Table:
    """Join chunks of X."""
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    return pd.concat(parts) if hasattr(parts[0], "iloc") else np.concatenate(parts)


def _answer(model: Estimator, X: Table) -> tuple[Array, Floats | None]:
    if isinstance(model, BaseThresholdClassifier):
        return model._predict_with_proba(X)
    has_proba = hasattr(model, "predict_proba")
    return model.predict(X), model.predict_proba(X) if has_proba else None


def _last_step(model: Estimator) -> Estimator:
    return _last_step(model[-1]) if hasattr(model, "steps") else model
