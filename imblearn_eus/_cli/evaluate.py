"""``imblearn-eus evaluate``."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imblearn_eus._base.aliases import Estimator, Table
from imblearn_eus._base.checks import require
from imblearn_eus._base.user_warnings import collect_warnings, warn
from imblearn_eus._cli.arguments import read_options
from imblearn_eus._cli.console import FIGURE_SUFFIXES, PAGE_SUFFIXES, check_paths, show
from imblearn_eus._cli.scoring import (
    check_feature,
    load_classifier,
    score_batch,
    stack_rows,
)
from imblearn_eus._cli.summary import (
    Outcomes,
    describe_outcomes,
    describe_report,
    held_out_outcomes,
)
from imblearn_eus._data.manifest import MANY_SEEN
from imblearn_eus._data.routing import final_step
from imblearn_eus._data.rows import take_rows
from imblearn_eus._io.header import find_name, listing
from imblearn_eus._io.labels import find_gaps, match_label, read_labels
from imblearn_eus._io.new_rows import Batch, TrainingFile, open_batch
from imblearn_eus._io.table import convert, to_frame
from imblearn_eus._model.file import save_model
from imblearn_eus._report.report import is_trained_on, make_report, share_seen
from imblearn_eus._tables.drift import pooled_drift
from imblearn_eus._tables.frames import match_names


def run(options: Namespace) -> int:
    """Print the figures, write what was asked for, and return the exit status."""
    outputs = [
        (options.plot, FIGURE_SUFFIXES),
        (options.report, PAGE_SUFFIXES),
        (options.json, [".json"]),
        (options.recalibrate, [".eus"]),
    ]
    check_paths(outputs, [options.model, options.file])
    model = load_classifier(options.model, options.jobs)
    if options.plot is not None:
        require("compare", "matplotlib")
        check_feature(model, "plot", "--plot")
    if options.recalibrate is not None:
        check_feature(model, "with_calibration", "--recalibrate")
    is_wanted = options.report or options.json or options.by
    if is_wanted and not hasattr(type(final_step(model)[1]), "fingerprint_"):
        raise ValueError(
            "--report, --json and --by need an estimator of this package. This model "
            f"is a {type(model).__name__}."
        )
    X, outcomes, by = _score(model, options)
    y, remarks = None if outcomes is None else outcomes.y, []
    with collect_warnings(), pooled_drift():  # Scoring these rows has given them.
        if is_wanted or (hasattr(model, "drift") and (y is None or len(set(y)) > 1)):
            report = make_report(model, X, y, by or None)
            remarks = describe_report(contents := report.to_dict())
            if contents["source"] == "training table":
                outcomes = held_out_outcomes(model)
        heading = f"{options.file.name}: {X.shape[0]:,} rows"
        if outcomes is None:
            lines = [
                f"{heading}, with no labels. If it has some, name them in --target."
            ]
        else:
            lines = [heading, "", *describe_outcomes(model, outcomes)]
        show([*lines, *remarks], end="\n")
        for path in filter(None, [options.report, options.json]):
            report.save(path)
        if options.plot is not None:
            model.plot(options.plot, X=X, y=y)
        if options.recalibrate is not None:
            _recalibrate(model, X, y, options.recalibrate)
    return 0


def _recalibrate(model: Estimator, X: Table, y: Any, path: Path) -> None:
    if is_trained_on(model, X, model._order.codes_of(y)):
        raise ValueError(
            "--recalibrate needs rows that the model was not fitted on, and this file "
            "is the training table."
        )
    if (share := share_seen(model, X)) >= MANY_SEEN:
        raise ValueError(
            "--recalibrate needs rows that the model was not fitted on, and about "
            f"{share:.0%} of these were in the training table. Leave those out."
        )
    save_model(model.with_calibration(X, y).set_params(n_jobs=None), path)
    print(f"\nSaved the recalibrated model as {path}.")


def _score(
    model: Estimator, options: Namespace
) -> tuple[Table, Outcomes | None, list[str]]:
    """Return the rows, their outcomes if they have labels, and the ``by`` columns."""
    wanted = options.target or TrainingFile.of(model).target
    wanted = wanted or getattr(model, "_manifest", {}).get("label")
    given, written, parts = read_options(options), [], []
    with (
        open_batch(options.file, model, given, [wanted or "", *options.by]) as batch,
        pooled_drift(),
    ):
        source, target = batch.source, _find_target(model, batch, wanted, options)
        by = list(dict.fromkeys(batch.find(name, "by") for name in options.by))
        others = list(dict.fromkeys([*filter(None, [target]), *by]))
        for scored in score_batch(model, batch, others):
            if others:
                written.append(to_frame(scored.written.select(others), source))
            parts.append((scored.labels, scored.probabilities, scored.X))
        table = pd.concat(written or [pd.DataFrame()])
        y = (
            None
            if target is None
            else _to_classes(table[target], batch, model, options)
        )
        subgroups = convert(table[by], source)
    labels, probabilities, X = (
        None if part[0] is None else stack_rows(part)
        for part in zip(*parts, strict=True)
    )
    if y is None:
        return X, None, []
    if by:
        known = match_names(by, getattr(X, "columns", []))
        if len(known) < len(by):
            if not (hasattr(model, "drift") and isinstance(X, pd.DataFrame)):
                raise ValueError("For this model, --by must name its own columns.")
            X = X.join(subgroups.drop(columns=list(known)))
    rows = table.index.get_indexer(y.index)
    labels, probabilities, X = (
        None if part is None else take_rows(part, rows)
        for part in (labels, probabilities, X)
    )
    truth = np.asarray(y, dtype=model.classes_.dtype)
    outcomes = Outcomes(truth, np.asarray(labels), probabilities, np.ones(len(y)))
    if getattr(model, "_row_costs", None) is not None:
        outcomes = replace(outcomes, costs=model._costs_of(X))
    return X, outcomes, by


def _find_target(
    model: Estimator, batch: Batch, wanted: str | None, options: Namespace
) -> str | None:
    """Return the column of labels, or None if there is none and none is needed."""
    if not options.target and not find_name(batch.source.names, wanted):
        if batch.source.target:
            return batch.source.target
        if not (_needs_labels(model, options) or batch.has(wanted)):
            return None
    return batch.find(wanted, "target")


def _needs_labels(model: Estimator, options: Namespace) -> bool:
    uses = options.target, options.plot, options.by, options.recalibrate
    return any(uses) or not hasattr(model, "drift")


def _to_classes(
    column: pd.Series, batch: Batch, model: Estimator, options: Namespace
) -> pd.Series | None:
    """Return each label as the model spells it, or None if all are blank."""
    known, training = model.classes_.tolist(), TrainingFile.of(model)
    source, has_na = batch.source, batch.has_mark_for_class()
    is_blank = find_gaps(column, source, verbatim=has_na).all()
    if is_blank and not _needs_labels(model, options):
        return None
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
