"""Today's estimators beside a release's: old models, accuracy, time and size.

Needs --released. Each checkout fits, predicts, saves and loads in its own process.
"""

import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from benchmarks.command import Options, run, show
from benchmarks.data import SUITE, TABLES, load_suite, read_table
from imblearn_eus.metrics import g_mean_score

_HERE = Path(__file__).parents[1]
_WORKER = """
import os, pickle, sys, tempfile, time, warnings
import imblearn_eus

def timed(call, *arguments, repeats=1):
    times = []
    while len(times) < repeats and sum(times) < 0.5:
        start = time.process_time()
        result = call(*arguments)
        times.append(time.process_time() - start)
    return result, min(times)

warnings.simplefilter("ignore")
file = os.path.join((folder := tempfile.TemporaryDirectory()).name, "model.eus")
while job := pickle.load(sys.stdin.buffer):
    name, seed, X, y, new, batch = job
    model = getattr(imblearn_eus, name)(random_state=seed)
    found = {"fit": timed(model.fit, X, y, repeats=5)[1]}
    found["predict"] = timed(model.predict, batch, repeats=5)[1]
    imblearn_eus.save_model(model, file)
    found["load"] = timed(imblearn_eus.load_model, file, repeats=3)[1]
    found["size"] = os.path.getsize(file)
    answers = model.decision_function(new), model.predict(new)
    pickle.dump((found, *answers, pickle.dumps(model)), sys.stdout.buffer)
    sys.stdout.flush()
"""
_BATCH_ROWS = 20_000


def auto(options: Options) -> None:
    """Compare AutoEUSClassifier on the raw tables and on the suite."""
    tables = {}
    for name in TABLES[:2] if options.quick else TABLES:
        X = read_table(name, options.data)
        y = X.pop("target")
        tables[name] = X, (y == y.value_counts().idxmin()).to_numpy(int)
    _compare("AutoEUSClassifier", "the tables", tables, options)
    suite = load_suite(options.data, options.quick)
    _compare("AutoEUSClassifier", "the suite", suite, options)


def svms(options: Options) -> None:
    """Compare the three SVM estimators on the suite, standardised."""
    suite = load_suite(options.data, options.quick)
    scaled = {name: (scale(X), y) for name, (X, y) in suite.items()}
    for estimator in "EUSClassifier", "EUSClassifierCV":
        _compare(estimator, "the suite", scaled, options)
    few = {name: scaled[name] for name in SUITE[:5] if name in scaled}
    _compare("HybridSVMClassifier", "its five smallest sets", few, options)


def _compare(
    estimator: str, collection: str, problems: dict[str, Any], options: Options
) -> None:
    if options.released is None:
        sys.exit("Pass --released, with a checkout of the release.")
    rows = []
    with _start(options.released) as old, _start(_HERE) as new:
        jobs = [(n, seed) for n in problems for seed in range(options.seeds or 1)]
        for name, seed in [jobs[0], *jobs]:  # The first only warms up.
            X, y = problems[name]
            X, test, y, truth = train_test_split(
                X, y, test_size=1 / 3, stratify=y, random_state=seed
            )
            batch = test.take(np.arange(_BATCH_ROWS) % len(test), axis=0)
            job = estimator, seed, X, y, test, batch
            before, after = (_measure(each, job, truth) for each in (old, new))
            row = {"set": name, "old model's error": before["error"]}
            row |= {f"{k} gain": after[k] - before[k] for k in ("G-mean", "AUC", "AP")}
            row |= {
                f"{k} ratio": after[k] / before[k] for k in ("fit", "predict", "size")
            }
            rows.append(row | {"load, s": after["load"]})
        for process in old, new:
            pickle.dump(None, process.stdin)
    table = pd.DataFrame(rows[1:]).groupby("set", sort=False).mean()
    table.loc["mean"] = [
        gmean(table[name]) if "ratio" in name else table[name].mean() for name in table
    ]
    errors = table.pop("old model's error")
    show(f"{estimator} on {collection}, against the release", table, digits=4)
    print(f"\nThe release's models score here within {errors.max():.0e} of there.")


def _start(checkout: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", _WORKER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
    )


def _measure(process: Any, job: tuple[Any, ...], truth: Any) -> dict[str, float]:
    pickle.dump(job, process.stdin)
    process.stdin.flush()
    found, scores, labels, model = pickle.load(process.stdout)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        again = pickle.loads(model).decision_function(job[4])
    return found | {
        "error": np.abs(again - scores).max(),
        "G-mean": g_mean_score(truth, labels),
        "AUC": roc_auc_score(truth, scores),
        "AP": average_precision_score(truth, scores),
    }


if __name__ == "__main__":
    run(__doc__, [auto, svms])
