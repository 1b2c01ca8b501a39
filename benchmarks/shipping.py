"""A model in production: single records, cold starts, privacy, and ``predict``.

On five public tables, one record may take as long as default CatBoost takes for a row,
and its reasons 10 ms. Loading a model and scoring a record may add 0.5 s to the import
of scikit-learn and pandas. Hiding rows and rare values may cost 0.001 of mean AP.

With a model of ``telco_churn``, the command must give the library's probabilities to
1e-9. On 5 million rows it may need 1.3 times its memory on 500,000, and 1.5 times as
long as ``pandas.read_csv`` plus ``predict_proba``. ``--quick`` takes fewer rows.
"""

import io
import json
import os
import subprocess
import sys
import time
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
from sklearn.base import clone
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split
from sklearn.utils import gen_batches

from benchmarks.auto.problems import Split, splits
from benchmarks.command import Options, run, show
from benchmarks.data import read_table
from benchmarks.export import TABLES
from benchmarks.measure import MIB
from imblearn_eus import AutoEUSClassifier, load_model, save_model
from imblearn_eus._cli import main
from imblearn_eus._fit import made_columns
from imblearn_eus._fit.centres import fit_centres
from imblearn_eus._fit.learners import Training
from imblearn_eus._fit.svm_search import SVMLearner
from imblearn_eus._io import new_rows
from imblearn_eus._model import encoded
from imblearn_eus._model.blend import Blend
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus.exceptions import SchemaDriftWarning

FOLDER = TemporaryDirectory()
MODEL, BATCH, OUTPUT = (Path(FOLDER.name, n) for n in ("m.eus", "new.csv", "out.csv"))

PEER = """
import sys, pandas, imblearn_eus
model = imblearn_eus.load_model(sys.argv[1]).set_params(n_jobs=int(sys.argv[3]))
model.predict_proba(pandas.read_csv(sys.argv[2]))
"""
COLD_START = """
import json, sys, time
import pandas, sklearn
print(start := time.process_time())
import imblearn_eus
imblearn_eus.load_model(sys.argv[1]).predict_proba(json.loads(sys.argv[2]))
print(time.process_time() - start)
"""


@cache
def fit_field(name: str, options: Options) -> tuple[AutoEUSClassifier, Split]:
    """Return a default model of a table's first fold."""
    split = next(splits(f"field/{name}", options.data))
    model = AutoEUSClassifier(n_jobs=options.jobs, random_state=0)
    return model.fit(split.X_train, split.y_train).set_params(n_jobs=None), split


def to_records(X: pd.DataFrame) -> list[dict[str, object]]:
    """Return the rows as JSON gives them."""
    return json.loads(X.to_json(orient="records"))


def records(options: Options) -> None:
    """Time single rows in turns of 20, in the CPU time of the calling thread."""
    from catboost import CatBoostClassifier

    rows = {}
    for name in TABLES[: 1 if options.quick else None]:
        model, split = fit_field(name, options)
        text = dict.fromkeys(split.X_train.select_dtypes(exclude="number"), "")
        peer = CatBoostClassifier(
            cat_features=list(text),
            thread_count=options.jobs,
            allow_writing_files=False,
            verbose=0,
        ).fit(split.X_train.fillna(text), split.y_train)
        new = split.X_test[:1200]
        filled = new.fillna(text)
        calls = {
            "ours": (model.predict_proba, to_records(new)),
            "CatBoost, list": (peer.predict_proba, filled.to_numpy(object).tolist()),
            "CatBoost, frame": (
                peer.predict_proba,
                [filled[row : row + 1] for row in range(len(new))],
            ),
            "reasons": (model.explain, to_records(new)),
        }
        times: dict[str, list[float]] = {key: [] for key in calls}
        for turn, key in product(gen_batches(len(new), 20), calls):
            call, given = calls[key]
            for row in given[turn]:
                start = time.thread_time()
                call(row)
                times[key].append(1e3 * (time.thread_time() - start))
        rows[name] = {
            f"{key}, {label}": np.quantile(own[200:], share)  # The first warm it up.
            for key, own in times.items()
            for label, share in [("median", 0.5), ("99%", 0.99)]
        }
    show("One record (ms)", rows)


def cold_start(options: Options) -> None:
    """Load a model and score a record in new processes, whose bytecode is cached."""
    settings = os.environ | {"PYTHONPYCACHEPREFIX": FOLDER.name}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)
    rows = {}
    for name in TABLES[: 1 if options.quick else None]:
        model, split = fit_field(name, options)
        save_model(model, path := Path(FOLDER.name, f"{name}.eus"))
        record = json.dumps(to_records(split.X_test[:1])[0])
        line = [sys.executable, "-c", COLD_START, path, record]
        runs = [subprocess.check_output(line, env=settings).split() for _ in range(4)]
        imports, more = np.median(np.array(runs[1:], dtype=float), axis=0)
        rows[name] = {"scikit-learn and pandas": imports, "and then": more}
    show("A cold start (CPU s)", rows, digits=2)


def privacy(options: Options) -> None:
    """Set the default beside a model that keeps its support vectors and rare values."""
    rows = {}
    for name in TABLES[: 1 if options.quick else None]:
        model, split = fit_field(name, options)
        with (
            patch.object(SVMLearner, "condense", keep_support_vectors),
            patch.object(ParsedTable, "hide_rare", lambda table, subjects: table),
            patch.object(encoded, "blur", lambda wanted, values, subjects: wanted),
            patch.object(made_columns, "_FEWEST_ROWS", 1),
        ):
            plain = clone(model).fit(split.X_train, split.y_train)
        hidden, kept = (
            average_precision_score(split.y_test, m.decision_function(split.X_test))
            for m in (model, plain)
        )
        rows[name] = {"hidden": hidden, "kept": kept, "cost": kept - hidden}
    rows["mean"] = pd.DataFrame(rows).mean(axis=1).to_dict()
    show("Average precision", rows, digits=4)


def keep_support_vectors(
    learner: SVMLearner, blend: Blend, training: Training, rng: np.random.RandomState
) -> Blend:
    """Draw the same random numbers, so that the other members stay as they were."""
    fit_centres(blend, training.X, training.target, rng)
    return blend


def command(*arguments: object) -> str:
    """Run the command line in this process, and return its standard error."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = main(list(map(str, arguments)))
    if status:
        sys.exit(errors.getvalue())
    return errors.getvalue()


@cache
def fit_on_half(options: Options) -> pd.DataFrame:
    """Save a model of half of the table, and return the other half.

    The table has no codes, so its payment methods are given the codes 01 to 04.
    """
    table = read_table("telco_churn", options.data)
    codes = pd.factorize(table["payment_method"])[0] + 1
    table["payment_method"] = [f"{code:02}" for code in codes]
    old, new = train_test_split(table, test_size=0.5, random_state=0)
    old.to_csv(BATCH, index=False)
    settings = "--target", "target", "--max-flagged", "5%", "--jobs", options.jobs
    command("fit", BATCH, "--model", MODEL, *settings)
    return new.drop(columns="target")


def measure_process(*arguments: object) -> dict[str, float]:
    """Run Python, and return its times and its peak memory, sampled each 20 ms."""
    before, start, peak = psutil.Process().cpu_times(), time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"The process ended with status {process.returncode}.")
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    return {"wall (s)": time.perf_counter() - start, "CPU (s)": cpu, "MiB": peak / MIB}


def equality(options: Options) -> None:
    """Set the command's probabilities beside the library's."""
    new = fit_on_half(options)
    expected, rows = load_model(MODEL).predict_proba(new)[:, 1], {}
    exact = OUTPUT.with_suffix(".parquet")  # CSV is rounded.
    batches = {
        "whole": (new, len(new)),
        "chunks of 1,000 rows": (new, 1000),
        "chunks of 37 rows": (new, 37),
        "chunks of 1 row (first 100)": (new[:100], 1),
        "columns reversed": (new.iloc[:, ::-1], 1000),
        "leading zeros lost": (new.astype({"payment_method": int}), 1000),
        "a category renamed": (new.replace("Month-to-month", "Monthly"), 1000),
    }
    for name, (table, size) in batches.items():
        table.to_csv(BATCH, index=False)
        with patch.object(new_rows, "chunk_size", return_value=size):
            errors = command("predict", MODEL, BATCH, "--output", exact)
        gaps = pd.read_parquet(exact)["probability"] - expected[: len(table)]
        rows[name] = {
            "largest difference": f"{np.abs(gaps).max():.1e}",
            "warnings on stderr": errors.count("warning:"),
        }
    show("The command against the library", rows)


def streaming(options: Options) -> None:
    """Score ever longer files, each in a new process, with its start included."""
    block = fit_on_half(options).sample(50_000, replace=True, random_state=0)
    header, lines = block.to_csv(index=False).split("\n", 1)
    load_model(MODEL).predict_proba(block[:1000])  # fills numba's cache for both
    own, rows = ["-m", "imblearn_eus", "predict", MODEL, BATCH, "--output", OUTPUT], {}
    for n_rows in [50_000, 500_000] if options.quick else [500_000, 5_000_000]:
        with BATCH.open("w") as file:
            file.writelines([f"{header}\n", *[lines] * (n_rows // len(block))])
        rows[f"predict, {n_rows:,}"] = measure_process(*own, "--jobs", options.jobs)
    peer = measure_process("-c", PEER, MODEL, BATCH, options.jobs)
    short, long = rows.values()
    rows[f"read_csv and predict_proba, {n_rows:,}"] = peer
    rows["predict over the peer"] = {key: long[key] / peer[key] for key in long}
    rows["long file over short"] = {key: long[key] / short[key] for key in long}
    show(f"Streaming, with --jobs {options.jobs}", rows, digits=2)


if __name__ == "__main__":
    warnings.simplefilter("ignore", SchemaDriftWarning)
    with FOLDER:
        run(__doc__, [records, cold_start, privacy, equality, streaming])
