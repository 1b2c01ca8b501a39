"""TableEncoder against skrub's TableVectorizer, which some parts need."""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.sparse import hstack
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.command import Options, run, show
from benchmarks.data import MissingDataError
from benchmarks.measure import MIB, in_fresh_process, time_and_memory
from imblearn_eus import TableEncoder

TABLES = (
    *("tables/telco_churn", "tables/lending_club", "tables/email_spam", "churn"),
    *("multiclass/hotel_guests", "large/flights_late", "large/movies", "text/sms_spam"),
)


def peer() -> object:
    """Return skrub's encoder, with the parts of dates that ours gives."""
    from skrub import DatetimeEncoder, StringEncoder, TableVectorizer

    dates = DatetimeEncoder(add_weekday=True, periodic_encoding="circular")
    return TableVectorizer(
        datetime=dates, high_cardinality=StringEncoder(random_state=0)
    )


def _cpu_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def _precisions(encoder: object, X: list, y: list) -> dict[str, float]:
    """Return the AP of boosted trees and of tuned logistic regression."""
    dense = [
        np.asarray(encoder.fit_transform(X[0])),
        np.asarray(encoder.transform(X[1])),
    ]
    scaler = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    wide = [scaler.fit_transform(dense[0]), scaler.transform(dense[1])]
    if isinstance(encoder, TableEncoder):  # Unit rows need a far weaker penalty.
        pairs = zip(wide, X, strict=True)
        wide = [hstack([a / 10, encoder._parse(b).sparse()]).tocsr() for a, b in pairs]
    trees = LGBMClassifier(learning_rate=0.05, n_jobs=1, verbose=-1)
    linear = LogisticRegressionCV(
        Cs=np.logspace(-3, 2, 6), cv=3, scoring="average_precision", max_iter=300
    )
    return {
        name: average_precision_score(
            y[1], model.fit(rows[0], y[0]).predict_proba(rows[1])[:, 1]
        )
        for name, model, rows in (("trees", trees, dense), ("linear", linear, wide))
    }


def accuracy(options: Options) -> None:
    """Fit the same two learners on both encodings, to find the rarest class."""
    rows = {}
    for name in TABLES[:2] if options.quick else TABLES:
        if not options.data or not (path := options.data / f"{name}.csv.gz").exists():
            raise MissingDataError(f"{name}.csv.gz is not in the --data folder.")
        X = pd.read_csv(path)
        X = X.sample(min(len(X), 20_000), random_state=0)
        y = X["target"] == X.pop("target").value_counts().idxmin()
        parts = train_test_split(X, y, test_size=0.4, stratify=y, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            rows[name] = {
                f"{learner}, {who}": score
                for who, encoder in (("ours", TableEncoder()), ("skrub", peer()))
                for learner, score in _precisions(encoder, parts[:2], parts[2:]).items()
            }
    table = pd.DataFrame(rows).T.sort_index(axis="columns")
    table.loc["mean"] = table.mean()
    show("Average precision", table)


def mixed_table(n_rows: int) -> pd.DataFrame:
    """Return 16 columns of numbers, a date, and 3, 8 and 5,000 categories."""
    rng = np.random.default_rng(0)
    columns = {f"number {i}": rng.normal(size=n_rows) for i in range(16)}
    columns["date"] = np.datetime64("2020", "s") + rng.integers(10**8, size=n_rows)
    for count in 3, 8, 5000:
        names = pd.Series([f"value {i}" for i in range(count)]).array
        columns[f"one of {count}"] = names.take(rng.integers(count, size=n_rows))
    return pd.DataFrame(columns, copy=False)


def speed(options: Options) -> None:
    """Time fit_transform on a long and on a wide table, and transform on one row."""
    n_rows, n_columns = (50_000, 500) if options.quick else (1_000_000, 5000)
    wide = np.random.default_rng(0).normal(size=(200, n_columns))
    rows = {}
    for X in mixed_table(n_rows), pd.DataFrame(wide).add_prefix("gene "):
        encoders = TableEncoder(), peer()
        size = "{:,} x {:,}".format(*X.shape)
        for name, method, part in (
            ("fit", "fit_transform", X),
            ("row", "transform", X[:1]),
        ):
            ours, theirs = (
                _cpu_seconds(partial(getattr(each, method), part)) for each in encoders
            )
            rows[f"{size}, {name}"] = {
                "ours, CPU s": ours,
                "skrub, CPU s": theirs,
                "times as fast": theirs / ours,
            }
    show("Speed", rows)


def _encode_in_blocks(n_rows: int) -> dict[str, float]:
    X = mixed_table(n_rows)

    def encode() -> None:
        table = TableEncoder()._fit_parse(X)
        for block in table.blocks():
            table.dense(block)

    own, added = X.memory_usage(deep=True).sum() / MIB, time_and_memory(encode)[1]
    return {"table, MiB": own, "added, MiB": added, "ratio": added / own}


def memory(options: Options) -> None:
    """Measure what fitting, and encoding all rows in blocks, adds to the table."""
    n_rows = 200_000 if options.quick else 2_000_000
    show("Memory", {f"{n_rows:,} x 20": in_fresh_process(_encode_in_blocks, n_rows)})


def growth(options: Options) -> None:
    """Time fit_transform on text at ten times the rows, columns or cell length."""
    rng, base = np.random.default_rng(0), 500 if options.quick else 5000

    def table(rows: int = 1, columns: int = 1, length: int = 1) -> pd.DataFrame:
        n_rows = base * rows
        times = np.datetime64("2020", "s") + rng.integers(10**8, size=n_rows)
        cells = {
            "amount": [f"${x:,.2f}" for x in rng.lognormal(7, size=n_rows)],
            "when": pd.DatetimeIndex(times).strftime("%d %b %Y %H:%M"),
            "code": [f"c{n}" * 10 * length for n in rng.integers(500, size=n_rows)],
        }
        named = {f"{k} {i}": v for k, v in cells.items() for i in range(columns)}
        return pd.DataFrame(named)

    def seconds(**factor: int) -> float:
        return _cpu_seconds(partial(TableEncoder().fit_transform, table(**factor)))

    plain = min(seconds(), seconds())
    rows = {
        name: {"times as long": seconds(**{name: 10}) / plain}
        for name in ("rows", "columns", "length")
    }
    show("Ten times the size", rows)


if __name__ == "__main__":
    run(__doc__, [accuracy, speed, growth, memory])
