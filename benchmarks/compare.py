"""What a default ``compare`` costs, and how strong its opponents are."""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.command import Options, run, show
from benchmarks.data import read_table

_OPPONENTS = [
    *("no_sampling", "under_sampling", "over_sampling", "class_weight", "smote"),
    *("bagging", "balanced_bagging", "class_weight_tuned", "smote_tuned", "boosting"),
]
_TABLES = "ecoli", "oil", "yeast_me2", "attrition", "credit", "vehicle"
_MOST_ROWS = 1500
_METRICS = {"g_mean": "G-mean", "roc_auc": "ROC AUC", "average_precision": "AP"}

# This names nothing but the public API, which every release has.
_COMPARE = """
import pickle, sys, time, warnings
from imblearn_eus import compare, datasets

warnings.simplefilter("ignore")
X, y, options = pickle.load(sys.stdin.buffer)
compare(*datasets.make_spiral(40, 3), methods=["auto"], cv=2)  # compiles
start = time.process_time()
scores = compare(X, y, random_state=0, **options).scores
pickle.dump((scores, time.process_time() - start), sys.stdout.buffer)
"""


def cost(options: Options) -> None:
    """Time the default methods and folds on telco_churn, in one process."""
    table, seconds, totals = read_table("telco_churn", options.data), {}, {}
    for name, checkout in _checkouts(options).items():
        scores, cpu = _compare(checkout, table, cv=2 if options.quick else None)
        seconds[name] = scores.groupby("method", sort=False)["fit_time"].mean()
        totals[name] = {"CPU minutes": cpu / 60}
    show("Seconds per fit on telco_churn", pd.DataFrame(seconds), digits=1)
    show("The whole comparison", totals, digits=1)


def opponents(options: Options) -> None:
    """Score the opponents on the same folds of several tables."""
    means = {}
    for name, checkout in _checkouts(options).items():
        scores = []
        for table_name in _TABLES[: 2 if options.quick else None]:
            table = read_table(table_name, options.data)
            table = table.sample(min(len(table), _MOST_ROWS), random_state=0)
            settings = {"methods": _OPPONENTS, "cv": options.folds}
            scores.append(_compare(checkout, table, **settings)[0])
        by_method = pd.concat(scores).groupby("method", sort=False)
        for metric, heading in _METRICS.items():
            means[f"{heading}, {name}"] = by_method[metric].mean()
    table = pd.DataFrame(means).sort_index(axis="columns")
    table.loc["mean"] = table.mean()
    show("The opponents' mean scores", table)


def _checkouts(options: Options) -> dict[str, Path]:
    released = {} if options.released is None else {"released": options.released}
    return {"this version": Path(__file__).parents[1], **released}


def _compare(
    checkout: Path, table: pd.DataFrame, **options: Any
) -> tuple[pd.DataFrame, float]:
    """Return the scores of a checkout's ``compare``, and its CPU seconds."""
    job = table.drop(columns="target"), table["target"], options
    done = subprocess.run(
        [sys.executable, "-c", _COMPARE],
        input=pickle.dumps(job),
        stdout=subprocess.PIPE,
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
        check=True,
    )
    return pickle.loads(done.stdout)


if __name__ == "__main__":
    run(__doc__, [cost, opponents])
