"""The collections of raw tables, and the folds that every method shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.data import SUITE, MissingDataError
from imblearn_eus._base.aliases import Array

MOST_ROWS = 6000
MOST_MINORITY_ROWS = 600
MOST_FIELD_ROWS = 15_000
_ONE_FOLD_ROWS = 8000  # a field table with more has enough test rows in one fold

# In shuffled folds, a subject's other rows or an email's time flatter every method.
_DROPPED = {
    "field/cab_cancellations": "user_id",
    "field/hospital_stay": "id",
    "field/no_shows": "PatientId",
    "tables/email_spam": "time",
}


def _inside(folder: str, names: str) -> list[str]:
    return [f"{folder}/{name}" for name in names.split()]


COLLECTIONS = {
    "field": [
        *_inside("field", "adult amazon_access bank_marketing cab_cancellations"),
        *_inside("field", "cervical_cancer credit_default fatal_accidents framingham"),
        *_inside("field", "hospital_stay hr_job_change htru2 infant_pneumonia"),
        *_inside("field", "iranian_churn jm1 no_shows online_shoppers"),
        *_inside("field", "polish_bankruptcy seismic_bumps unhappy wilt"),
    ],
    "tables": [
        *_inside("tables", "telco_churn attrition lending_club credit remote_work"),
        *_inside("tables", "taxi_tip caravan email_spam"),
        *("churn", "sick_euthyroid"),
    ],
    "suite": _inside("suite", " ".join(SUITE)),
    "multiclass": _inside(
        "multiclass", "yeast page_blocks hpc_jobs glass cracker leaf_shape hotel_guests"
    ),
    "large": _inside("large", "movies flights_late covertype_4_vs_2"),
    "rules": _inside("rules", "box two_boxes machine plane"),
    "formulas": _inside("formulas", "equal ratio sum"),
    "text": ["text/sms_spam"],
}


@dataclass(frozen=True)
class Split:
    """One fold. Classes are numbered from the commonest, so 1 is a lone minority."""

    X_train: pd.DataFrame
    y_train: Array
    X_test: pd.DataFrame
    y_test: Array
    train: Array  # row numbers
    test: Array


def read_problem(name: str, folder: Path | None) -> tuple[pd.DataFrame, Array]:
    """Return a table as it was saved, and its classes, numbered from the commonest."""
    if name in COLLECTIONS["rules"]:
        return _follow_rule(name.removeprefix("rules/"))
    if name in COLLECTIONS["formulas"]:
        return _follow_formula(name.removeprefix("formulas/"))
    if folder is None or not (path := folder / f"{name}.csv.gz").exists():
        raise MissingDataError(f"{name}.csv.gz is not in the --data folder.")
    table = pd.read_csv(path)
    labels = table.pop("target")
    y = labels.value_counts().index.get_indexer(labels)
    return table.drop(columns=_DROPPED.get(name, [])), y


def splits(name: str, folder: Path | None, seed: int = 0) -> Iterator[Split]:
    """Yield three stratified folds of a cut table, or one fold of a large one."""
    X, y = read_problem(name, folder)
    large, limits = name in COLLECTIONS["large"], (MOST_ROWS, MOST_MINORITY_ROWS)
    if not large and name not in COLLECTIONS["text"]:
        if name in COLLECTIONS["field"]:
            large, limits = len(y) > _ONE_FOLD_ROWS, (MOST_FIELD_ROWS, MOST_FIELD_ROWS)
        kept = _cut(y, *limits, np.random.default_rng(seed))
        X, y = X.iloc[kept], y[kept]
    folds = list(StratifiedKFold(3, shuffle=True, random_state=seed).split(X, y))
    for train, test in folds[:1] if large else folds:
        yield Split(X.iloc[train], y[train], X.iloc[test], y[test], train, test)


def _follow_rule(name: str) -> tuple[pd.DataFrame, Array]:
    """Return numbers whose rare class, of a few dozen rows, follows a sharp rule."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((4500, 16))
    a, b, c, d, e, f = X.T[:6]
    if name == "box":
        rare = (a > 0.6) & (b < -0.4) & (c > 0.3) & (d < 0.2)
    elif name == "two_boxes":
        rare = ((a > 1.2) & (b > 1) & (c < 0)) | ((d < -1.5) & (abs(e) < 0.3) & (f > 0))
    elif name == "machine":  # It fails when too warm and slow, or under too much load.
        X[:, 1] = a + b / 2
        rare = ((b < -1.6) & (c < -0.8)) | ((4 + d) * (4 + e) > 32)
    else:
        rare = a + b - c + d / 2 - e / 2 > 4
    return pd.DataFrame(np.exp(X) if name == "box" else X), rare.astype(int)


def _follow_formula(name: str) -> tuple[pd.DataFrame, Array]:
    """Return whole numbers whose rare class follows a formula of two of them."""
    X = np.random.default_rng(1).integers(10, 50, (4500, 12))
    a, b, c = X.T[[3, 7, 9]]
    rules = {"equal": a == b, "ratio": a / b > 3.3, "sum": (a + b > 84) & (c < 30)}
    return pd.DataFrame(X), rules[name].astype(int)


def _cut(y: Array, n_rows: int, n_minority: int, rng: np.random.Generator) -> Array:
    """Return a sample within both limits that keeps the classes' ratio."""
    counts = np.bincount(y)
    share = min(1, n_rows / len(y), n_minority / counts.min())
    parts = [
        rng.choice(np.flatnonzero(y == label), round(share * count), replace=False)
        for label, count in enumerate(counts)
    ]
    return np.sort(np.concatenate(parts))
