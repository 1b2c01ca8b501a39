"""Fitting tables that do not fit in memory: the time, the memory, and what is lost.

The generated files take up to 8 GB under TMPDIR while a part runs.
"""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv
from scipy.special import expit
from sklearn.metrics import average_precision_score

from benchmarks.command import Options, run, show
from benchmarks.measure import in_fresh_process, private_memory, time_and_memory, timed
from imblearn_eus import AutoEUSClassifier
from imblearn_eus._cli import main
from imblearn_eus.metrics import g_mean_score

PART_ROWS = 500_000
ORDINARY_ROWS = 200_000
CHANNELS = pa.array(["web", "app", "shop", "phone"])
MERCHANTS = pa.array([f"m{number}" for number in range(2000)])


def payments(n_rows: int, seed: int, n_customers: int = 0, lift: float = 0) -> pa.Table:
    """Return payments of a year, of which about one in 300 is a fraud."""
    world, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    signals = rng.standard_normal((8, n_rows)).round(4)
    amount, age = rng.lognormal(3.5, 1, n_rows).round(2), rng.integers(18, 90, n_rows)
    channel, day = rng.integers(4, size=n_rows), rng.integers(365, size=n_rows)
    merchant = (len(MERCHANTS) * rng.random(n_rows) ** 3).astype(int)
    log_odds = (
        *(signals[0], 0.7 * signals[1] * signals[2], 1.2 * (signals[3] > 1)),
        *(0.5 * np.log(amount), 0.6 * (channel == 0), -0.01 * age, lift - 8.6),
        world.normal(0, 0.6, len(MERCHANTS))[merchant],
        world.normal(0, 0.3, 365)[day],
    )
    columns = {
        "day": pa.array(day.astype(np.int32) + 19_723).cast(pa.date32()),
        "channel": CHANNELS.take(channel),
        "merchant": MERCHANTS.take(merchant),
        "amount": amount,
        "age": age,
        **{f"signal_{number}": values for number, values in enumerate(signals)},
    }
    if n_customers:
        columns["customer_id"] = customer = rng.integers(n_customers, size=n_rows)
        columns["age"] = world.integers(18, 90, n_customers)[customer]
        log_odds += (world.normal(-0.5, 1.2, n_customers)[customer],)
    is_fraud = rng.random(n_rows) < expit(sum(log_odds))
    return pa.table(columns | {"fraud": is_fraud.astype(np.int8)})


@contextlib.contextmanager
def _written(suffix: str, n_rows: int, n_customers: int = 0) -> Iterator[Path]:
    writer = csv.CSVWriter if suffix == ".csv" else pq.ParquetWriter
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"payments{suffix}")
        with writer(path, payments(1, 0, n_customers).schema) as file:
            for seed in range(n_rows // PART_ROWS):
                file.write_table(payments(PART_ROWS, seed, n_customers))
        yield path


def _scan(path: Path) -> None:
    """Decode every cell with Arrow, and keep none."""
    is_text = path.suffix == ".csv"
    for _ in csv.open_csv(path) if is_text else pq.ParquetFile(path).iter_batches():
        pass


def _fit(way: str, path: Path) -> AutoEUSClassifier | None:
    model, is_text = AutoEUSClassifier(random_state=0), path.suffix == ".csv"
    if way == "command":
        words = "fit", path, "--target", "fraud", "--model", path.with_suffix(".eus")
        with contextlib.redirect_stdout(io.StringIO()):
            if main([*map(str, words), "--jobs", "1"]):
                raise RuntimeError("The command failed.")
        return None
    if way == "polars":
        import polars as pl

        return model.fit((pl.scan_csv if is_text else pl.scan_parquet)(path), "fraud")
    if way == "Dask":
        import dask.dataframe as dd

        if is_text:
            return model.fit(dd.read_csv(path), "fraud")
        return model.fit(dd.read_parquet(path, split_row_groups=True), "fraud")
    X = pd.read_parquet(path)
    return model.fit(X.drop(columns="fraud"), X["fraud"])


def _measure(way: str, path: Path, cpu: bool) -> tuple[float, float]:
    """Return the seconds, and the most gigabytes that the whole process had."""
    before = private_memory()
    seconds, added = time_and_memory(lambda: _fit(way, path), cpu=cpu)
    return seconds, (before + added * 2**20) / 1e9


def _race(options: Options, suffix: str, n_rows: int, n_customers: int = 0) -> None:
    n_rows //= 25 if options.quick else 1
    with _written(suffix, n_rows, n_customers) as path:
        # An ordinary fit of a large table has as many frauds as other rows.
        small = path.with_name("ordinary.parquet")
        pq.write_table(payments(2000, 0, n_customers // 25_000, lift=6.5), small)
        in_fresh_process(_measure, "command", small, options.cpu)  # compiles the loops
        pq.write_table(payments(ORDINARY_ROWS, 0, n_customers // 250, lift=6.5), small)
        ordinary, memory = in_fresh_process(_measure, "memory", small, options.cpu)
        scan = timed(lambda: _scan(path), options.cpu)
        unit = "CPU s" if options.cpu else "s"
        rows = {
            "a plain scan": {unit: scan},
            f"a fit of {ORDINARY_ROWS:,} rows": {unit: ordinary, "GB": memory},
            "three scans and that fit": {unit: 3 * scan + ordinary},
        }
        for way in "command", "polars", "Dask":
            seconds, memory = in_fresh_process(_measure, way, path, options.cpu)
            rows[way] = {unit: seconds, "GB": memory}
        show(f"{path.name}, {path.stat().st_size / 1e9:.1f} GB", rows, digits=2)


def parquet(options: Options) -> None:
    """Fit 50 million rows of Parquet."""
    _race(options, ".parquet", 50_000_000)


def text(options: Options) -> None:
    """Fit a CSV file of 5 GB."""
    _race(options, ".csv", 55_000_000)


def subjects(options: Options) -> None:
    """Fit 50 million rows of 5 million customers, who are counted in another pass."""
    _race(options, ".parquet", 50_000_000, 5_000_000)


def _judge(way: str, path: Path, n_customers: int) -> dict[str, float]:
    model, X = _fit(way, path), payments(2_000_000, 10**6, n_customers).to_pandas()
    y = X.pop("fraud")
    labels, probabilities = model._predict_with_proba(X)
    return {
        "AP": average_precision_score(y, probabilities[:, 1]),
        "G-mean": g_mean_score(y, labels, pos_label=1),
        "best_score_": model.best_score_,
        "mean probability, %": 100 * probabilities[:, 1].mean(),
        "true rate, %": 100 * y.mean(),
    }


def accuracy(options: Options) -> None:
    """Score new rows with a fit in memory, and with one of the same table, lazily."""
    n_rows, rows = 1_000_000 if options.quick else 5_000_000, {}
    for name, n_customers in ("payments", 0), ("with customers", n_rows // 20):
        with _written(".parquet", n_rows, n_customers) as path:
            for way in "memory", "polars":
                rows[f"{name}, {way}"] = in_fresh_process(
                    _judge, way, path, n_customers
                )
    show(f"Fitted on {n_rows:,} rows", rows, digits=4)


if __name__ == "__main__":
    run(__doc__, [parquet, text, subjects, accuracy])
