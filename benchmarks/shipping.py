"""The ``predict`` command and the model file, with a model of ``telco_churn``.

The command must give the library's probabilities to 1e-9. On 5 million rows it may
need 1.3 times its memory on 500,000, and 1.5 times as long as ``pandas.read_csv`` plus
``predict_proba``. Loading may take 2 s. ``--quick`` takes a tenth of the rows.
"""

import io
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
from sklearn.model_selection import train_test_split

from benchmarks.command import Options, run, show
from benchmarks.data import read_table
from benchmarks.measure import MIB
from imblearn_eus import load_model
from imblearn_eus._cli import main
from imblearn_eus._io import new_rows

FOLDER = TemporaryDirectory()
MODEL, BATCH, OUTPUT = (Path(FOLDER.name, n) for n in ("m.eus", "new.csv", "out.csv"))

PEER = """
import sys, pandas, imblearn_eus
model = imblearn_eus.load_model(sys.argv[1]).set_params(n_jobs=int(sys.argv[3]))
model.predict_proba(pandas.read_csv(sys.argv[2]))
"""
LOAD = """
import sys, time
def step(code):
    wall, cpu = time.perf_counter(), time.process_time()
    exec(code, globals())
    print(time.perf_counter() - wall, time.process_time() - cpu)
step("import pandas, sklearn.base")
step("import skops.io")
step("from imblearn_eus import load_model; load_model(sys.argv[1])")
step("load_model(sys.argv[1])")
"""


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
            errors = command("predict", MODEL, BATCH, "--output", OUTPUT)
        gaps = pd.read_csv(OUTPUT)["probability"] - expected[: len(table)]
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


def loading(options: Options) -> None:
    """Load the model in a new process, step by step."""
    fit_on_half(options)
    printed = subprocess.check_output([sys.executable, "-c", LOAD, MODEL], text=True)
    steps = "import pandas and scikit-learn", "import skops", "first load", "next load"
    times = np.loadtxt(io.StringIO(printed))
    table = pd.DataFrame(times, list(steps), ["wall (s)", "CPU (s)"])
    show(f"Loading {MODEL.stat().st_size / 1e6:.2f} MB", table, digits=2)


if __name__ == "__main__":
    with FOLDER:
        run(__doc__, [equality, streaming, loading])
