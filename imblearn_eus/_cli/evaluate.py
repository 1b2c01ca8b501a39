"""``imblearn-eus evaluate``."""

from argparse import Namespace

import numpy as np
import pandas as pd

from imblearn_eus._base.aliases import Estimator, Table
from imblearn_eus._base.checks import require
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._cli.arguments import read_options
from imblearn_eus._cli.console import FIGURE_SUFFIXES, check_paths, show
from imblearn_eus._cli.scoring import load_classifier, score_batch, stack_rows
from imblearn_eus._cli.summary import Outcomes, describe_outcomes
from imblearn_eus._data.rows import take_rows
from imblearn_eus._io.header import find_name, listing
from imblearn_eus._io.labels import match_label, read_labels
from imblearn_eus._io.new_rows import TrainingFile, open_batch
from imblearn_eus._io.source import Source
from imblearn_eus._io.table import to_frame
from imblearn_eus._tables.cells import is_missing
from imblearn_eus._tables.drift import pooled_drift


def run(options: Namespace) -> int:
    """Print the figures, and return the exit status."""
    check_paths([(options.plot, FIGURE_SUFFIXES)], [options.model, options.file])
    model = load_classifier(options.model, options.jobs)
    if plots := options.plot is not None:
        require("compare", "matplotlib")
        if not hasattr(model, "plot"):
            raise ValueError(
                "--plot needs an AutoEUSClassifier or an EUSClassifierCV. This model "
                f"is a {type(model).__name__}."
            )
    outcomes, X = _score(model, options)
    if plots:
        model.plot(options.plot, X=X, y=outcomes.y)
    heading = f"{options.file.name}: {len(outcomes.y):,} rows"
    show([heading, "", *describe_outcomes(model, outcomes)], end="\n")
    return 0


def _score(model: Estimator, options: Namespace) -> tuple[Outcomes, Table]:
    """Return the outcomes of the labelled rows, and their features for a plot."""
    wanted = options.target or TrainingFile.of(model).target
    given, columns, parts = read_options(options), [], []
    with (
        open_batch(options.file, model, given, [wanted or ""]) as batch,
        pooled_drift(),
    ):
        source = batch.source
        is_own = not options.target and not find_name(source.names, wanted)
        target = (is_own and source.target) or batch.find(wanted, "target")
        for scored in score_batch(model, batch, [target]):
            columns.append(to_frame(scored.written.select([target]), source)[target])
            features = scored.X if options.plot else None
            parts.append((scored.labels, scored.probabilities, features))
        column = pd.concat(columns)
        y = _to_classes(column, source, model)
    rows = column.index.get_indexer(y.index)
    labels, probabilities, X = (
        None if part[0] is None else take_rows(stack_rows(part), rows)
        for part in zip(*parts, strict=True)
    )
    truth = np.asarray(y, dtype=model.classes_.dtype)
    return Outcomes(truth, np.asarray(labels), probabilities, np.ones(len(y))), X


def _to_classes(column: pd.Series, source: Source, model: Estimator) -> pd.Series:
    """Return each label as the model spells it."""
    known, training = model.classes_.tolist(), TrainingFile.of(model)
    has_na = any(is_missing(str(label)) for label in [*known, *training.labels])
    y = read_labels(column, source, verbatim=has_na)
    spelled = {label: match_label(known, label) for label in y.unique()}
    others = [label for label, own in spelled.items() if own is None]
    if training.rest_label is None:
        advice = f"Correct them to one of these: {listing(list(map(str, known)))}."
        bad = y[y.isin(others)]
        source.faults.add("The model has no such class", advice, bad.index, bad, y.name)
        return y.map(spelled)
    for label in others:
        if match_label(training.labels, label) is None:
            warn(
                f"Column {y.name!r} has the label {str(label)!r}, which was not there "
                f"in fit. It counts as {training.rest_label!r}."
            )
    return y.map(spelled | dict.fromkeys(others, training.rest_label))
