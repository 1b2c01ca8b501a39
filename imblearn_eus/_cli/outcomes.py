"""A model's answers beside the true labels: for a file, or held out in its fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._cli.scoring import score_batch, stack_rows
from imblearn_eus._io.batch import TrainingFile, open_batch
from imblearn_eus._io.labels import match_label, read_labels
from imblearn_eus._io.names import listing
from imblearn_eus._io.spelling import is_missing
from imblearn_eus._tables.drift import pooled_drift


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What some rows were, and what the model said of them."""

    y: Array
    labels: Array
    probabilities: Floats | None
    weights: Floats


def held_out_outcomes(model: Estimator) -> Outcomes:
    """Return the answers for the training rows, from members that never saw them."""
    codes, predicted, by_code, weights = model._held_out_answers()
    if by_code.shape[1] == 1:
        by_code = np.column_stack([by_code, 1 - by_code])
    order = model._order
    probabilities = by_code[:, np.argsort(order.positions)]
    return Outcomes(
        order.by_code[codes], order.by_code[predicted], probabilities, weights
    )


def score_labelled(
    model: Estimator, path: Path, given: Mapping[str, Any], *, keep_features: bool
) -> tuple[Outcomes, Table]:
    """Return the outcomes of a file's rows, and their features if those are wanted."""
    training = TrainingFile.of(model)
    wanted = given.get("target", training.target)
    columns, labels, probabilities, features = [], [], [], []
    with open_batch(path, model, given, [wanted or ""]) as batch, pooled_drift():
        is_own = "target" not in given and wanted not in batch.source.names
        target = (is_own and batch.source.target) or batch.find(wanted, "target")
        for scored in score_batch(model, batch, [target]):
            columns.append(scored.verbatim[target].astype(object))
            labels.append(scored.labels)
            if scored.probabilities is not None:
                probabilities.append(scored.probabilities)
            if keep_features:
                features.append(scored.X)
        y = _to_classes(pd.concat(columns), model.classes_, training)
    stacked = np.concatenate(probabilities) if probabilities else None
    outcomes = Outcomes(y, np.concatenate(labels), stacked, np.ones(len(y)))
    return outcomes, stack_rows(features) if features else None


def _to_classes(column: pd.Series, classes: Array, training: TrainingFile) -> Array:
    """Return each label as the model spells it."""
    known = classes.tolist()
    has_na = any(is_missing(str(label)) for label in known)
    y = read_labels(column, verbatim=has_na)
    spelled = {label: match_label(known, label) for label in y.unique()}
    for label in [label for label, own in spelled.items() if own is None]:
        if training.rest_label is None:
            raise ValueError(
                f"Column {y.name!r}, {y.index.name} {y.index[y == label][0]}: the "
                f"model has no class {str(label)!r}. Its classes are: "
                f"{listing(list(map(str, known)))}."
            )
        if match_label(training.labels, label) is None:
            warn(
                f"Column {y.name!r} has the label {str(label)!r}, which was not there "
                f"in fit. It counts as {training.rest_label!r}."
            )
        spelled[label] = training.rest_label
    return np.asarray(y.map(spelled), dtype=classes.dtype)
