"""``imblearn-eus predict``: kept columns, answers, and reasons."""

import io
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._cli.arguments import read_options
from imblearn_eus._cli.console import check_paths
from imblearn_eus._cli.scoring import (
    check_feature,
    find_positive,
    load_classifier,
    name_column,
    score_batch,
    stack_rows,
)
from imblearn_eus._data.routing import final_step
from imblearn_eus._data.rows import take_rows
from imblearn_eus._io.new_rows import Batch, open_batch
from imblearn_eus._io.writing import TABLE_SUFFIXES, write_tables
from imblearn_eus._tables.cells import tidy
from imblearn_eus._tables.drift import pooled_drift

_Rows = tuple[Any, Table]  # of the output, as an Arrow table, and the same rows of X

_DIGITS = {"probability": 4, "expected_value": 6}  # significant ones, for people
_LONGEST_VALUE = 60
_CELLS_AT_ONCE = 2_000_000


def run(options: Namespace) -> int:
    """Write the predictions, and return the exit status."""
    check_paths([(options.output, TABLE_SUFFIXES)], [options.model, options.file])
    model = load_classifier(options.model, options.jobs)
    _check_model(model, options)
    if options.base_rate is not None:
        model = _at_base_rate(model, options.base_rate)
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # the same bytes as --output gives
    with open_batch(options.file, model, read_options(options), options.keep) as batch:
        batch.may_be_empty = True
        write_list(model, batch, options)
    return 0


def write_list(model: Estimator, batch: Batch, options: Namespace) -> None:
    """Score a batch, and write its rows as the options ask."""
    with pooled_drift():
        count = options.top
        if isinstance(count, float):
            count = max(int(round(count * batch.count_rows(), 6)), 1)
        parts = _tabulate(model, batch, options)
        parts = _highest(model, parts, count) if count else parts
        tables = (_add_reasons(model, *part, options.reasons) for part in parts)
        write_tables(tables, options.output, _DIGITS)


def check_kept(names: Iterable[str], options: Namespace) -> None:
    """Refuse to copy a column that has the name of one of the output's own."""
    own = ["prediction", "probability", *["expected_value"] * bool(options.value)]
    own += [f"reason_{number + 1}" for number in range(options.reasons or 0)]
    if clash := set(own).intersection(names):
        raise ValueError(
            f"`keep` cannot copy {min(clash)!r}, since the output has a column of "
            "that name. Rename it in the file."
        )


def _at_base_rate(model: Estimator, rate: float) -> Estimator:
    check_feature(model, "with_base_rate", "--base-rate")
    if (positive := find_positive(model)) is None:
        raise ValueError(
            "--base-rate needs a model of two classes. With more, use evaluate "
            "--recalibrate."
        )
    if rate == 1:
        raise ValueError("--base-rate must be below 100%.")
    return model.with_base_rate(rate if positive == model.minority_class_ else 1 - rate)


def _check_model(model: Estimator, options: Namespace) -> None:
    if (options.top or options.value) and not hasattr(model, "predict_proba"):
        flag = "--top" if options.top else "--value"
        raise ValueError(f"{flag} needs probabilities, and this model gives none.")
    if options.reasons and not hasattr(model, "explain"):
        raise ValueError(
            "--reasons needs an AutoEUSClassifier, such as fit saves. This model is a "
            f"{type(model).__name__}."
        )


def _tabulate(model: Estimator, batch: Batch, options: Namespace) -> Iterator[_Rows]:
    """Yield the output but for its reasons, until the file has a fault."""
    keep = {batch.find(name, "keep"): name for name in options.keep}
    if batch.source.options.header is not False:
        keep = {name: name for name in keep}
    check_kept(keep.values(), options)
    is_sheet = options.output and options.output.suffix.lower() == ".xlsx"
    value = options.value and batch.find(options.value, "value")
    for scored in score_batch(model, batch, [*keep, *filter(None, [value])]):
        amounts = batch.read_amounts(scored.written, value) if value else None
        if scored.labels is None or batch.source.faults.are_fatal:
            continue
        columns = {name: scored.written.cells[column] for column, name in keep.items()}
        for column in filter(batch.is_number, keep) if is_sheet else ():
            with suppress(pa.ArrowException):  # Cells such as "$5" stay as written.
                if batch.source.is_text:
                    columns[keep[column]] = columns[keep[column]].cast(pa.float64())
        columns["prediction"] = scored.labels
        if scored.probabilities is not None:
            columns["probability"] = _pick(model, scored.probabilities, scored.labels)
        if value:
            worth = columns["probability"] * amounts
            columns["expected_value"] = pa.array(worth, from_pandas=True)
        yield pa.table(columns), scored.X
    batch.source.faults.report()  # before the draft takes the output's place


def _pick(model: Estimator, probabilities: Floats, labels: Array) -> Floats:
    """Return the probability of the class to find, or else of the predicted one."""
    positive = find_positive(model)
    places = np.searchsorted(model.classes_, labels if positive is None else positive)
    return np.asarray(probabilities[np.arange(len(labels)), places])


def _highest(model: Estimator, parts: Iterable[_Rows], count: int) -> Iterator[_Rows]:
    """Yield the rows that are highest in the last column, holding back no more.

    Ties keep their order, and a row with no value comes last. With several classes,
    the rows that are given the commonest come after the others.
    """
    own = final_step(model)[1]
    has_common = hasattr(own, "_order") and find_positive(model) is None
    common = own._order.by_code[-1:].tolist() if has_common else []
    best: list[_Rows] = []
    for part in parts:
        tables, features = zip(*best, part, strict=True)
        table = pa.concat_tables(tables)
        is_common = np.isin(table["prediction"].to_numpy(), common)
        order = np.lexsort((-table.columns[-1].to_numpy(), is_common))[:count]
        best = [(table.take(order), take_rows(stack_rows(features), order))]
    yield from best


def _add_reasons(model: Estimator, table: Any, X: Table, n_reasons: int | None) -> Any:
    """Add ``reason_1`` and so on: the columns that most raise each probability.

    With more than two classes, that is the probability of the row's label. A row with
    fewer such columns than reasons has None for the rest.
    """
    if not n_reasons:
        return table
    labels = table["prediction"].to_numpy()
    reasons = np.full((n_reasons, len(labels)), None, dtype=object)
    positive = find_positive(model)
    if positive is not None:
        labels = np.full(len(labels), positive, dtype=model.classes_.dtype)
    size = max(_CELLS_AT_ONCE // X.shape[1], 1)
    for rows in gen_batches(len(labels), size) if len(labels) else ():
        block = take_rows(X, rows)
        with collect_warnings(), pooled_drift():  # Scoring these rows has given them.
            explanation = model.explain(block, labels[rows])
        effects = explanation.to_numpy()[:, :-1]
        if (importance := model._importance) is not None:
            effects = np.where(effects > importance.least_reasons, effects, 0)
        order = np.argsort(-effects, axis=1, kind="stable")[:, :n_reasons]
        for column, places in zip(reasons[:, rows], order.T, strict=False):
            raises = effects[np.arange(len(places)), places] > 0
            for place in np.unique(places[raises]):
                own = np.flatnonzero(raises & (places == place))
                column[own] = _word(model, block, explanation.columns[place], own)
    for rank, column in enumerate(reasons, 1):
        table = table.append_column(f"reason_{rank}", pa.array(column, pa.string()))
    return table


def _word(model: Estimator, X: Table, name: object, rows: Array) -> list[str]:
    if issparse(X):
        cells = X[rows][:, [name]].toarray().ravel()
    else:
        cells = X[name].iloc[rows] if hasattr(X, "iloc") else X[rows, name]
    column = name_column(model, name)
    return [
        f"{column} is missing" if pd.isna(cell) else f"{column} = {_spell(cell)}"
        for cell in cells.tolist()
    ]


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.{12 if abs(cell) >= 1000 else 6}g}"
    text = tidy(str(cell)).removesuffix("+00:00").removesuffix(" 00:00:00")
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
