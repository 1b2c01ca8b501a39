"""The benchmarks' data: read from a folder, or else fetched from OpenML.

A folder holds gzip CSV files with a header row and the label in a last column named
``target``. benchmarks/README.md lists them. The minority comes back as 1.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import fetch_openml

from imblearn_eus._base.aliases import Array, Floats

Problem = tuple[Floats, Array]

SUITE = (
    *("ecoli", "oil", "yeast_me2", "ozone_level_8hr", "us_crime", "abalone"),
    *("abalone_19", "wine_quality", "page_blocks", "optical_digits", "satimage"),
    *("pen_digits", "letter_img", "shuttle"),
)
TABLES = (
    *("attrition", "credit", "email_spam", "remote_work", "caravan", "telco_churn"),
    *("lending_club", "taxi_tip"),
)
CHURN_TRAINING_ROWS = 3333

_FILES = {
    **{name: f"suite/{name}" for name in SUITE},
    **{name: f"tables/{name}" for name in TABLES},
    "covertype": "large/covertype_4_vs_2",
}

# OpenML's id, and the minority's rows if the file has 0/1 labels. Only tables that
# need no more preparation than that are fetched.
_OPENML: dict[str, tuple[int, Callable[[pd.Series], pd.Series] | None]] = {
    "vehicle": (54, None),
    "mammography": (310, None),
    "ann_thyroid_train": (40497, None),
    "churn": (40701, None),
    "ecoli": (39, lambda y: y == "imU"),
    "oil": (311, lambda y: y == _rarest(y)),
    "yeast_me2": (181, lambda y: y == "ME2"),
    "abalone": (183, lambda y: y == "7"),
    "abalone_19": (183, lambda y: y == "19"),
    "page_blocks": (30, lambda y: y != "1"),
    "optical_digits": (28, lambda y: y == "8"),
    "pen_digits": (32, lambda y: y == "5"),
    "letter_img": (6, lambda y: y == "Z"),
}

_ELSEWHERE = {
    **dict.fromkeys(TABLES, "the R package that benchmarks/README.md names"),
    "ann_thyroid_test": "UCI Thyroid Disease, ann-test.data; labels 1, 2 and 3",
    "sick_euthyroid": "UCI Thyroid Disease, sick-euthyroid.data; '?' as empty cells",
    "ozone_level_8hr": "UCI Ozone Level Detection, eighthr.data; full rows, no date",
    "us_crime": "UCI Communities and Crime; 1 where ViolentCrimesPerPop > 0.65",
    "wine_quality": "UCI Wine Quality, white wine; 1 where quality <= 4",
    "satimage": "UCI Statlog Landsat Satellite; 1 for class 4",
    "shuttle": "UCI Statlog Shuttle without class 4; 0 for class 1, else 1",
    "covertype": "UCI Covertype, 10 quantitative columns; 1 for class 4, 0 for class 2",
}


class MissingDataError(Exception):
    """A table is neither in the folder nor to be had from OpenML."""


def read_table(name: str, folder: Path | None) -> pd.DataFrame:
    """Return a table whose last column is ``target``."""
    file = f"{_FILES.get(name, name)}.csv.gz"
    if folder is not None and (folder / file).exists():
        return pd.read_csv(folder / file)
    if folder is None and name in _OPENML:
        return _fetch(name)
    source = _ELSEWHERE.get(name) or f"OpenML data set {_OPENML[name][0]}"
    raise MissingDataError(
        f"{name} is missing. Get it from {source}. Save it as {file} in the --data "
        "folder, with a header row and the label in a last column named target."
    )


def load(name: str, folder: Path | None) -> Problem:
    """Return a two-class table as numbers."""
    table = read_table(name, folder)
    if name == "churn":
        table = table.drop(
            columns=["state", "area_code", "phone_number"], errors="ignore"
        )
    if name == "sick_euthyroid":
        # Kang and Cho state no cleaning; this one gives their class counts.
        measured = ["age", "TSH", "T3", "TT4", "T4U", "FTI"]
        table = table.drop(columns="TBG").dropna(subset=measured)
    return _encode(table, _rarest(table["target"]))


def load_vehicle(label: str, folder: Path | None) -> Problem:
    """Return one make of vehicle against the rest."""
    return _encode(read_table("vehicle", folder), label)


def load_ann_thyroid(label: int, folder: Path | None) -> tuple[Problem, int]:
    """Return one class against class 3, and how many rows are for training."""
    parts = [read_table(f"ann_thyroid_{part}", folder) for part in ("train", "test")]
    parts = [part[part["target"].isin([label, 3])] for part in parts]
    return _encode(pd.concat(parts), label), len(parts[0])


def cut(problem: Problem, n_rows: int = 6000, n_minority: int = 500) -> Problem:
    """Return a fixed random sample, in the same class ratio, within both limits."""
    X, y = problem
    share, rng = min(1, n_rows / len(y), n_minority / y.sum()), np.random.default_rng(0)
    sides = (np.flatnonzero(y == label) for label in (0, 1))
    rows = [rng.choice(side, round(share * len(side)), replace=False) for side in sides]
    kept = np.sort(np.concatenate(rows))
    return X[kept], y[kept]


def split_at(n_train: int, n_rows: int) -> list[tuple[Array, Array]]:
    """Return, as a value for ``cv``, one split that trains on the first rows."""
    return [(np.arange(n_train), np.arange(n_train, n_rows))]


def load_suite(folder: Path | None, quick: bool) -> dict[str, Problem]:
    """Return the suite's problems, cut to size; for a quick run, the three smallest."""
    return {name: cut(load(name, folder)) for name in (SUITE[:3] if quick else SUITE)}


def load_one_hot_tables(folder: Path | None, quick: bool) -> dict[str, Problem]:
    """Return the raw tables as numbers, cut to size; a median fills a missing cell."""
    problems = {}
    for name in TABLES[:1] if quick else TABLES:
        table = read_table(name, folder).drop(columns="time", errors="ignore")
        X, y = _encode(table, _rarest(table["target"]))
        X = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
        problems[name] = cut((X, y), n_minority=1000)
    return problems


def _fetch(name: str) -> pd.DataFrame:
    data_id, is_minority = _OPENML[name]
    try:
        X, y = fetch_openml(data_id=data_id, as_frame=True, return_X_y=True)
    except OSError as error:
        raise MissingDataError(
            f"{name} could not be fetched from OpenML ({error}). Pass --data."
        ) from error
    y = y.astype(str).str.strip("'")
    return X.assign(target=y if is_minority is None else is_minority(y).astype(int))


def _rarest(labels: pd.Series) -> object:
    return labels.value_counts().idxmin()


def _encode(table: pd.DataFrame, minority: object) -> Problem:
    features = table.drop(columns="target")
    text = features.select_dtypes(exclude="number").columns
    binary = [name for name in text if features[name].nunique() <= 2]
    features = pd.get_dummies(features, columns=binary, drop_first=True)
    X = np.ascontiguousarray(pd.get_dummies(features), dtype=np.float64)
    return X, (table["target"] == minority).to_numpy().astype(int)
