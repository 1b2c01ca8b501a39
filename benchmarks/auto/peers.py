"""The peers, each prepared as a careful user would prepare it.

Dates become a trend and calendar fields, and free text becomes TF-IDF. The boosters
take categories and missing cells as they are. The others get one-hot columns, medians
and missing indicators.
"""

import time
from dataclasses import dataclass
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier
from imblearn.ensemble import BalancedRandomForestClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.auto.problems import Split
from imblearn_eus import EUSClassifierCV
from imblearn_eus._base.aliases import Array, Floats

PEERS = ("CatBoost", "LightGBM", "Balanced forest", "Logistic", "EUSClassifierCV")

_DATES = {"scheduled", "arrival_date"}
_TEXTS = {"title"}


@dataclass(frozen=True)
class Scores:
    """A column per class, for the test rows."""

    test: Floats
    cpu_seconds: float  # of one fit, with no search for a threshold


def run_peer(name: str, split: Split) -> Scores:
    """Fit a peer on the training rows, and score the test rows."""
    X, X_test = prepare(split)
    start = time.process_time()
    if name not in ("CatBoost", "LightGBM"):
        encoder = one_hot().fit(X)
        X, X_test = (pd.DataFrame(encoder.transform(part)) for part in (X, X_test))
    model = fit_peer(name, X, split.y_train)
    seconds = time.process_time() - start
    return Scores(model.predict_proba(X_test), seconds)


def time_threshold_search(name: str, split: Split) -> float:
    """Return a booster's CPU seconds for three inner folds and a last fit."""
    X, y, start = prepare(split)[0], split.y_train, time.process_time()
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        fit_peer(name, X.iloc[train], y[train]).predict_proba(X.iloc[test])
    fit_peer(name, X, y)
    return time.process_time() - start


def fit_peer(name: str, X: pd.DataFrame, y: Array) -> Any:
    """Fit a peer with its defaults, on one thread."""
    if name == "CatBoost":
        # Target statistics for small categories cost several times the time.
        model = CatBoostClassifier(
            one_hot_max_size=16, thread_count=1, verbose=0, allow_writing_files=False
        )
        return model.fit(X, y, cat_features=list(X.select_dtypes("category")))
    if name == "LightGBM":
        # Without a penalty, leaves of a rare class overshoot and the fit diverges.
        model = LGBMClassifier(reg_lambda=1, n_jobs=1, verbose=-1, random_state=0)
    elif name == "Balanced forest":
        model = BalancedRandomForestClassifier(random_state=0)
    elif name == "EUSClassifierCV":
        model = EUSClassifierCV(random_state=0)
    else:
        logistic = LogisticRegression(class_weight="balanced", max_iter=1000)
        model = make_pipeline(StandardScaler(), logistic)
    return model.fit(X, y)


def prepare(split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training and test rows as numbers and pandas categories."""
    X, n_train = pd.concat([split.X_train, split.X_test]), len(split.X_train)
    columns = {}
    for name, column in X.reset_index(drop=True).items():
        if name in _DATES:
            dates = pd.to_datetime(column)
            columns[name] = (dates - dates.min()).dt.total_seconds()
            for field in ("month", "weekday", "hour"):
                columns[f"{name}_{field}"] = getattr(dates.dt, field)
        elif name in _TEXTS:
            words = TfidfVectorizer(max_features=50).fit(column[:n_train])
            columns[name] = column.str.len()
            for i, values in enumerate(words.transform(column).toarray().T):
                columns[f"{name}_{i}"] = values
        elif pd.api.types.is_numeric_dtype(column):
            columns[name] = column
        else:
            columns[name] = column.fillna("missing").astype("category")
    table = pd.DataFrame(columns).set_axis(
        [f"x{i}" for i in range(len(columns))], axis=1
    )
    return table.iloc[:n_train], table.iloc[n_train:]


def one_hot() -> Any:
    """Return the encoder of the peers that take numbers only."""
    categories = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=100, sparse_output=False
    )
    return make_column_transformer(
        (categories, make_column_selector(dtype_include="category")),
        remainder=SimpleImputer(strategy="median", add_indicator=True),
    )
