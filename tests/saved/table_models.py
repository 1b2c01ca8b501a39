"""The kinds of saved model that need the ``auto`` extra."""

from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import imblearn_eus
from imblearn_eus._cli import main
from imblearn_eus.exceptions import ResampledRowsWarning
from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision
from tests.samples import auto, dated_panel, eus, eus_cv, hybrid, signal, three_classes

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


def _spelt_table():
    """Return text columns, with every spelling of a cell that the encoder knows."""
    import pandas as pd

    rng, n = np.random.default_rng(1), len(Y)
    signal = X[:, 0] + 5
    days = pd.Timestamp("2021-03-01") + pd.to_timedelta(signal * 150, unit="D")
    columns = {
        "comma": [f"{1000 * v:,.2f}".translate({44: 46, 46: 44}) for v in signal],
        "thousands": [f"{1000 * v:,.1f}" for v in signal],
        "share": [f"{10 * v:.1f}%" for v in signal],
        "weight": [f"{v:.2f} kg" for v in signal],
        "loss": [f"({v:.2f})" if v > 5 else f"{v:.2f}" for v in signal],
        "truth": np.where(X[:, 1] > 0, "TRUE", "false"),
        "gaps": np.where(np.arange(n) % 4, X[:, 2].round(2).astype(str), "null"),
        "duration": [str(pd.Timedelta(minutes=round(60 * v))) for v in signal],
        "day_first": days.strftime("%d/%m/%Y"),
        "in_words": days.strftime("%d %b %Y"),
        "with_offset": days.strftime("%Y-%m-%dT%H:%M:%S+02:00"),
        "clock": days.strftime("%H:%M"),
        "cases": rng.choice(["North", "Centre ", "SOUTH", "East", "N/A"], n),
        "ranges": np.take(
            ["<10", "10-19", "20-49", "50+"],
            (signal * 0.8 - 2).astype(int),
            mode="clip",
        ),
        "codes": rng.choice(["01", "02", "010"], n),
        "Monthly Fee": X[:, 1].round(3),
        "constant": ["same"] * n,
        "empty": [""] * n,
    }
    return pd.DataFrame(columns)


def _on_spelt_table(make_model):
    def fit():
        table = _spelt_table().drop(columns="comma")
        rows = table[:12].to_dict("list")
        rows["cases"][0], rows["share"][1], rows["in_words"][2] = "West", "", "NA"
        rows["cases"][3] = " NORTH"
        return make_model().fit(table, Y), rows

    return fit


def _classes_on_table():
    table = _table().iloc[:, :7]
    labels = np.where(Y, "left", np.where(X[:, 1] > 0.5, "paused", "stayed"))
    return auto(objective="f1", cv=2).fit(table, labels), _first_rows(table)


def _first_rows(table):
    """Return some rows as plain Python, which any pandas can read."""
    texts = table.select_dtypes(exclude=float).columns
    return table[:12].astype(dict.fromkeys(texts, str)).to_dict("list")


def _on_array(model, X=X, y=Y):
    return lambda: (model.fit(X, y), X[:12])


def _after_smote():
    with pytest.warns(ResampledRowsWarning):
        return make_pipeline(SMOTE(random_state=0), eus_cv()).fit(X, Y), X[:12]


def _on_table(make_model, columns=slice(None)):
    def fit():
        table = _table().iloc[:, columns]
        return make_model().fit(table, Y), _first_rows(table)

    return fit


def _own_parts():
    numbers = StandardScaler(), make_column_selector("price|size", dtype_include=float)
    encoder = make_column_transformer(numbers, (OneHotEncoder(), ["plan"]))
    return auto(families={"own": LogisticRegression()}, encoder=encoder)


def _with_history():
    table, y = dated_panel()
    model = auto(families=["forest"], objective=MaxFlagged(0.2)).fit(table, y)
    return model, _first_rows(table)


def _with_made_columns():
    import pandas as pd

    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (1500, 2)), columns=["debt", "income"])
    table["area"] = area = 1000 + 37 * rng.integers(100, size=len(table))
    table["shop"] = shop = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), len(table))
    is_risky = (area % 7 == 0) | np.isin(shop, list("aeiou"))
    y = (table["debt"] > 4 * table["income"]) | (is_risky & (rng.random(1500) < 0.6))
    model = auto(families=["boosting"], group=None)
    return model.fit(table, y), _first_rows(table)


def _with_policies():
    table = _table().iloc[:, :3].assign(amount=np.exp(X[:, 2] + 3))
    model = auto(objective=Cost("amount", 5), monotonic_cst={"size": 1}, cv=2)
    return model.fit(table, Y).with_base_rate(0.1), _first_rows(table)


def _from_command():
    table = _table().iloc[:, :3]
    with TemporaryDirectory() as folder, redirect_stdout(StringIO()):
        data, model = Path(folder, "a.csv"), Path(folder, "a.eus")
        table.assign(left=Y).to_csv(data, sep=";", index=False)
        flags = "--target", "left", "--separator", ";", "--jobs", "1"
        assert main(["fit", str(data), "--model", str(model), *flags]) == 0
        return imblearn_eus.load_model(model), _first_rows(table)


def _from_command_with_options():
    table = _spelt_table()[["comma", "day_first", "cases", "codes"]]
    labels = np.where(Y, "left", np.where(X[:, 1] > 0.5, "paused", "stayed"))
    with TemporaryDirectory() as folder, redirect_stdout(StringIO()):
        data, model = Path(folder, "a.csv"), Path(folder, "a.eus")
        table.assign(state=labels).to_csv(data, sep=";", index=False)
        flags = "--target state --pos-label left --decimal , --categorical codes"
        flags += " --date-format %d/%m/%Y --max-flagged 20% --jobs 1"
        assert main(["fit", str(data), "--model", str(model), *flags.split()]) == 0
        return imblearn_eus.load_model(model), table[:12].to_dict("list")


def _wide():
    rows = sparse.random(len(Y), 3000, density=0.003, random_state=0)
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
    "auto_from_command_options": _from_command_with_options,
    "auto_spellings": _on_spelt_table(lambda: auto(families=["linear"], cv=2)),
    "auto_classes_table": _classes_on_table,
    "auto_wide_sparse_all": _on_array(auto(cv=2), _wide()),
    "auto_own_members": _on_table(
        lambda: auto(families={"tree": DecisionTreeClassifier(), "l": "linear"}, cv=2),
        slice(4),
    ),
    "encoder_spellings_eus": _on_spelt_table(
        lambda: make_pipeline(
            imblearn_eus.TableEncoder(
                kinds={"codes": "categorical"}, missing=["East"], standardize=True
            ),
            eus(),
        )
    ),
    "eus_poly_members": _on_array(eus(estimator=SVC(kernel="poly"), n_estimators=2)),
    "eus_hard_margin": _on_array(eus(estimator=SVC(C=np.inf), n_estimators=2)),
    "hybrid_sparse": _on_array(hybrid(), sparse.csr_array(X)),
    "scaler_auto": _on_array(
        make_pipeline(StandardScaler(), auto(objective=MinPrecision(0.5), cv=2))
    ),
    "encoder_eus": _on_table(
        lambda: make_pipeline(imblearn_eus.TableEncoder(), eus()), slice(3)
    ),
    "smote_eus_cv": _after_smote,
    "scaler_hybrid": _on_array(make_pipeline(StandardScaler(), hybrid())),
    "auto_history": _with_history,
    "auto_made_columns": _with_made_columns,
    "auto_policies": _with_policies,
}

# The names of the models that hold objects of the user's, and so are not plain data.
WITH_OBJECTS = "own|other|members|margin|pipeline|scaler|encoder|smote|in_time"
