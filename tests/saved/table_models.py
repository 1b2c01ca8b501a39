"""The kinds of saved model that need the ``auto`` extra."""

from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import imblearn_eus
from imblearn_eus._cli import main
from imblearn_eus.metrics import MaxFlagged, MinPrecision
from tests.samples import auto, eus, eus_cv, hybrid, signal, three_classes

X, Y = signal(n_majority=90, n_minority=30, shift=1.5)


def _table():
    """Return a column of every kind that the encoder knows."""
    import pandas as pd

    rng = np.random.default_rng(0)
    words = [f"{a}{b}ing" for a in "bcdf" for b in "aeiou"]
    days = pd.to_timedelta(rng.integers(900, size=len(Y)), unit="D")
    columns = {
        "size": np.where(rng.random(len(Y)) < 0.1, np.nan, X[:, 0]),
        "price": [f"${value:.2f}" for value in X[:, 1] + 9],
        "plan": rng.choice(["basic", "plus"], len(Y)),
        "shop": [f"s{shop}" for shop in rng.integers(50, size=len(Y))],
        "level": pd.Categorical(rng.choice(["a", "b"], len(Y)), ordered=True),
        "band": pd.cut(X[:, 2], 3),
        "joined": pd.Timestamp("2022-01-01", tz="Europe/Oslo") + days,
        "waited": days,
        "note": [" ".join(rng.choice(words, 8)) for _ in Y],
        "id": [f"C{row:05}" for row in range(len(Y))],
    }
    return pd.DataFrame(columns)


def _first_rows(table):
    """Return some rows as plain Python, which any pandas can read."""
    texts = table.select_dtypes(exclude=float).columns
    return table[:12].astype(dict.fromkeys(texts, str)).to_dict("list")


def _on_array(model, X=X, y=Y):
    return lambda: (model.fit(X, y), X[:12])


def _on_table(make_model, columns=slice(None)):
    def fit():
        table = _table().iloc[:, columns]
        return make_model().fit(table, Y), _first_rows(table)

    return fit


def _own_parts():
    numbers = StandardScaler(), make_column_selector("price|size", dtype_include=float)
    encoder = make_column_transformer(numbers, (OneHotEncoder(), ["plan"]))
    return auto(families={"own": LogisticRegression()}, encoder=encoder)


def _from_command():
    table = _table().iloc[:, :3]
    with TemporaryDirectory() as folder, redirect_stdout(StringIO()):
        data, model = Path(folder, "a.csv"), Path(folder, "a.eus")
        table.assign(left=Y).to_csv(data, sep=";", index=False)
        flags = "--target", "left", "--separator", ";", "--jobs", "1"
        assert main(["fit", str(data), "--model", str(model), *flags]) == 0
        return imblearn_eus.load_model(model), _first_rows(table)


def _wide():
    rows = sparse.random_array((len(Y), 3000), density=0.003, random_state=0)
    return sparse.csr_array(sparse.hstack([rows, sparse.csr_array(X)]))


TABLE_MODELS = {
    # A stack drops a family that has no weight, so each is also fitted alone.
    **{
        f"auto_{name}": _on_table(lambda name=name: auto(families=[name], cv=2))
        for name in ("svm", "linear", "forest", "boosting")
    },
    "auto_sparse": _on_array(auto(cv=2), sparse.csr_array(X)),
    "auto_wide_sparse": _on_array(auto(families=["linear"], cv=2), _wide()),
    "auto_classes": _on_array(auto(cv=2), *three_classes()),
    "auto_in_time": _on_array(auto(cv=TimeSeriesSplit(2), objective=MaxFlagged(0.2))),
    "auto_own_parts": _on_table(_own_parts),
    "auto_from_command": _from_command,
    "scaler_auto": _on_array(
        make_pipeline(StandardScaler(), auto(objective=MinPrecision(0.5), cv=2))
    ),
    "encoder_eus": _on_table(
        lambda: make_pipeline(imblearn_eus.TableEncoder(), eus()), slice(3)
    ),
    "smote_eus_cv": _on_array(make_pipeline(SMOTE(random_state=0), eus_cv())),
    "scaler_hybrid": _on_array(make_pipeline(StandardScaler(), hybrid())),
}
