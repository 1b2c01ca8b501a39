"""Putting a model's explanation of each row into words."""

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._cli.scoring import find_positive
from imblearn_eus._data.rows import take_rows
from imblearn_eus._io.batch import TrainingFile
from imblearn_eus._tables.cells import tidy
from imblearn_eus._tables.drift import pooled_drift

_LONGEST_VALUE = 60
_CELLS_AT_ONCE = 2_000_000


def give_reasons(
    model: Estimator, X: Table, labels: Array, n_reasons: int
) -> dict[str, Array]:
    """Return ``reason_1`` and so on: the columns that most raise each probability.

    With more than two classes, that is the probability of the row's label. A row with
    fewer such columns than reasons has None for the rest.
    """
    reasons = np.full((n_reasons, len(labels)), None, dtype=object)
    positive = find_positive(model)
    if positive is not None:
        labels = np.full(len(labels), positive, dtype=model.classes_.dtype)
    for rows in gen_batches(len(labels), max(_CELLS_AT_ONCE // X.shape[1], 1)):
        block = take_rows(X, rows)
        with collect_warnings(), pooled_drift():  # Scoring these rows has given them.
            explanation = model.explain(block, labels[rows])
        effects = explanation.to_numpy()[:, :-1]
        order = np.argsort(-effects, axis=1, kind="stable")[:, :n_reasons]
        for column, places in zip(reasons[:, rows], order.T, strict=False):
            raises = effects[np.arange(len(places)), places] > 0
            for place in np.unique(places[raises]):
                own = np.flatnonzero(raises & (places == place))
                column[own] = _word(model, block, explanation.columns[place], own)
    return {f"reason_{rank + 1}": column for rank, column in enumerate(reasons)}


def name_column(model: Estimator, name: object) -> str:
    """Return a column's name for people. One that is a number says what it is."""
    if not isinstance(name, str):  # a position, in a sparse matrix or an array
        return f"column {int(name) + TrainingFile.of(model).first_index}"  # type: ignore[call-overload]
    return f"column {name}" if name.isdecimal() else name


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
        return f"{cell:.12g}"
    text = tidy(str(cell)).removesuffix("+00:00").removesuffix(" 00:00:00")
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
