"""AutoEUSClassifier beside AutoGluon, its bagged CatBoost, and an earlier release.

All get the same folds and one thread, and choose their thresholds on their own
held-out scores. AutoGluon needs an environment of its own, with
autogluon.tabular[lightgbm,catboost,xgboost]; name its Python with --autogluon. It takes
about a minute a fold, so pass --memory to keep its scores and the release's. With
--folds 1, each table gets its first fold only.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.auto.accuracy import AUTO, CPU, measure, report, tuned_labels
from benchmarks.auto.problems import COLLECTIONS, Split, splits
from benchmarks.command import Options, run
from imblearn_eus._base.aliases import Array

_CONTESTANT = Path(__file__).parent / "auto" / "contestant.py"
_GOALS = "g_mean", "f1"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

Scores = dict[str, Array]


def field(options: Options) -> None:
    """Compare on twenty public tables of up to 15,000 rows."""
    _compare("field", options)


def tables(options: Options) -> None:
    """Compare on smaller raw tables."""
    _compare("tables", options)


def suite(options: Options) -> None:
    """Compare on numeric sets."""
    _compare("suite", options)


def _compare(collection: str, options: Options) -> None:
    rows = [
        {"set": name.rpartition("/")[2], "method": method} | measures
        for name in COLLECTIONS[collection][: 2 if options.quick else None]
        for fold, split in enumerate(splits(name, options.data))
        if fold < (options.folds or 3)
        for method, measures in _measure_all(split, f"{name}/{fold}", options)
    ]
    report(collection, rows)


def _measure_all(
    split: Split, key: str, options: Options
) -> Iterator[tuple[str, dict[str, float]]]:
    python, here = Path(sys.executable), Path(__file__).parents[1]
    yield AUTO, _measure(split, fit_elsewhere("auto", split, python, here))
    if options.released is not None:
        job = "auto", split, python, options.released
        yield "Released", _measure(split, _remember(options, f"{key}-released", *job))
    if options.autogluon is not None:
        job = "autogluon", split, options.autogluon, None
        found = _remember(options, f"{key}-autogluon", *job)
        yield "AutoGluon", _measure(split, found)
        own = {part: found[f"catboost_{part}"] for part in ("held_out", "test")}
        yield "Its bagged CatBoost", _measure(split, own)


def _measure(split: Split, found: Scores) -> dict[str, float]:
    labels = [
        found[goal]
        if goal in found
        else tuned_labels(found["held_out"], split.y_train, found["test"], goal)
        for goal in _GOALS
    ]
    scores = np.column_stack([1 - found["test"], found["test"]])
    seconds = float(found.get("seconds", np.nan))
    return measure(split.y_test, scores, *labels) | {CPU: seconds}


def _remember(options: Options, key: str, *job: object) -> Scores:
    if options.memory is None:
        return fit_elsewhere(*job)
    if not (path := options.memory / f"{key}.npz").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **fit_elsewhere(*job))
    with np.load(path) as saved:
        return dict(saved)


def fit_elsewhere(
    method: str, split: Split, python: Path, checkout: Path | None
) -> Scores:
    """Fit and score in a new process, which is never given the test labels."""
    settings = os.environ | _ONE_THREAD
    if checkout is not None:
        settings["PYTHONPATH"] = str(checkout.resolve())
    with TemporaryDirectory() as name:
        folder, train = Path(name), split.X_train.assign(target=split.y_train)
        pd.concat([train, split.X_test]).to_csv(folder / "table.csv", index=False)
        subprocess.run([python, _CONTESTANT, method, folder], env=settings, check=True)
        with np.load(folder / "scores.npz") as saved:
            return dict(saved)


if __name__ == "__main__":
    run(__doc__, [field, tables, suite])
