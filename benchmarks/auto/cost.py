"""Time and memory as data grow, and held-out estimates where nothing can be learned."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedRandomForestClassifier
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from benchmarks.auto.peers import one_hot, prepare, time_threshold_search
from benchmarks.auto.problems import COLLECTIONS, splits
from benchmarks.command import Options, show
from benchmarks.measure import MIB, in_fresh_process, median_times, time_and_memory
from benchmarks.release import remote_model
from imblearn_eus import AutoEUSClassifier, load_model, save_model
from imblearn_eus._base.aliases import Array

_TIMED = "tables/telco_churn", "tables/lending_club", "suite/satimage", "suite/oil"
_SEARCHED = (
    *("tables/telco_churn", "tables/taxi_tip", "suite/ecoli", "suite/pen_digits"),
    *COLLECTIONS["large"],
)


def chance(options: Options) -> None:
    """Fit on shuffled labels, where an honest estimate is 0.5."""
    rows = {}
    for name in (*COLLECTIONS["tables"][:4], *COLLECTIONS["suite"][:5]):
        split = next(splits(name, options.data))
        y = np.random.default_rng(0).permutation(split.y_train)
        model = AutoEUSClassifier(random_state=0).fit(split.X_train, y)
        rows[name] = {
            "minority rows": int(y.sum()),
            "G-mean": model.best_score_,
            "ROC AUC": roc_auc_score(y, model.cv_decision_function_),
        }
    rows["mean"] = pd.DataFrame(rows).mean(axis=1).to_dict()
    show("Held-out estimates on shuffled labels", rows)


def search(options: Options) -> None:
    """Time a fit beside CatBoost's, with the three inner fits that tune a threshold."""
    rows = {}
    for name in _SEARCHED[: 1 if options.quick else None]:
        split = next(splits(name, options.data))
        AutoEUSClassifier(cv=2).fit(*_generate(50, 200))  # loads the compiled code
        fit = partial(AutoEUSClassifier(random_state=0).fit, y=split.y_train)
        ours = _cpu_seconds(fit, split.X_train, 1)
        theirs = time_threshold_search("CatBoost", split)
        rows[name] = {"Auto": ours, "CatBoost": theirs, "ratio": ours / theirs}
    show("CPU seconds to fit, with the search for a threshold", rows, digits=2)


def earlier(options: Options) -> None:
    """Time a fit and a prediction beside those of the checkout in --released."""
    if options.released is None:
        return
    rows = {}
    with remote_model(options.released, "AutoEUSClassifier", random_state=0) as old:
        new = AutoEUSClassifier(random_state=0)
        for model in (old, new):
            model.fit(*_generate(50, 200))  # loads the compiled code
        for name in _TIMED[: 1 if options.quick else None]:
            split = next(splits(name, options.data))
            many = split.X_test.iloc[np.arange(20_000) % len(split.X_test)]
            fit = partial(new.fit, y=split.y_train)
            before = old.fit(split.X_train, split.y_train).cpu, old.predict(many).cpu
            now = (
                _cpu_seconds(fit, split.X_train, 1),
                _cpu_seconds(new.predict, many, 1),
            )
            rows[name] = {
                "fit": now[0],
                "fit gain": before[0] / now[0],
                "predict": now[1],
                "predict gain": before[1] / now[1],
            }
    rows["geometric mean"] = pd.DataFrame(rows).apply(gmean, axis=1).to_dict()
    show("CPU seconds, and gains on the other checkout; 20,000 rows predicted", rows, 2)


def predict(options: Options) -> None:
    """Time predictions for 100,000 rows and for one, and the model's file."""
    rows = {}
    for name in _TIMED[: 1 if options.quick else None]:
        split = next(splits(name, options.data))
        typed, typed_test = prepare(split)
        forest = make_pipeline(
            one_hot(), BalancedRandomForestClassifier(random_state=0)
        )
        forest.fit(typed, split.y_train)
        auto = AutoEUSClassifier(random_state=0).fit(split.X_train, split.y_train)
        many = np.arange(100_000) % len(typed_test)
        ours = _cpu_seconds(auto.predict, split.X_test.iloc[many], 1)
        theirs = _cpu_seconds(forest.predict, typed_test.iloc[many], 1)
        with TemporaryDirectory() as folder:
            save_model(auto, path := Path(folder, "model.eus"))
            saved = path.stat().st_size / MIB, _cpu_seconds(load_model, path, 1)
        rows[name] = {
            "Auto": ours,
            "balanced forest": theirs,
            "ratio": ours / theirs,
            "Auto, one row, ms": 1000 * _cpu_seconds(auto.predict, split.X_test[:1], 9),
            "file, MiB": saved[0],
            "loading": saved[1],
        }
    show("CPU seconds to predict 100,000 rows", rows, digits=2)


def scale(options: Options) -> None:
    """Fit ten times the majority rows, each time in a new process."""
    sizes = [(500, 20_000), (500, 200_000), (2000, 200_000), (2000, 2_000_000)]
    rows = {
        f"{n_rare:,} + {n_common:,}": in_fresh_process(_fit_generated, n_rare, n_common)
        for n_rare, n_common in sizes[: 2 if options.quick else None]
    }
    show("Fitting minority + majority rows, encoding included", rows, digits=1)


def cores(options: Options) -> None:
    """Time a fit and a prediction on one core and on two. Run it on an idle machine."""
    rows = {}
    for name in _TIMED[: 1 if options.quick else 3]:
        split, calls = next(splits(name, options.data)), {}
        many = split.X_test.iloc[np.arange(30_000) % len(split.X_test)]
        for n_jobs in (1, 2):
            model = AutoEUSClassifier(n_jobs=n_jobs, random_state=0)
            calls[f"fit, {n_jobs}"] = partial(model.fit, split.X_train, split.y_train)
            calls[f"predict, {n_jobs}"] = partial(model.predict, many)
        times = median_times(calls, repeats=3)
        rows[name] = times | {
            f"{step} gain": times[f"{step}, 1"] / times[f"{step}, 2"]
            for step in ("fit", "predict")
        }
    show("Seconds by n_jobs; predicting 30,000 rows", rows, digits=2)


def _cpu_seconds(call: Callable[[object], object], X: object, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call(X)
        times.append(time.process_time() - start)
    return median(times)


def _fit_generated(n_rare: int, n_common: int) -> dict[str, float]:
    AutoEUSClassifier(cv=2).fit(*_generate(50, 200))  # loads the compiled code
    X, y = _generate(n_rare, n_common)
    model, start = AutoEUSClassifier(random_state=0), time.process_time()
    added = time_and_memory(lambda: model.fit(X, y))[1]
    seconds, size = time.process_time() - start, X.memory_usage(deep=True).sum() / MIB
    return {"CPU s": seconds, "table, MiB": size, "added by fit, MiB": added}


def _generate(n_rare: int, n_common: int) -> tuple[pd.DataFrame, Array]:
    """Return ten columns of numbers and two of categories."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([1, 0], [n_rare, n_common]))
    numbers = rng.standard_normal((len(y), 10))
    numbers[y == 1, :4] = 0.7 * numbers[y == 1, :4] + 0.8
    table = pd.DataFrame(numbers, columns=list("abcdefghij"), copy=False)
    for name, n_levels in {"plan": 4, "region": 12}.items():
        codes = rng.integers(n_levels - y)
        table[name] = pd.Categorical.from_codes(codes, list("ABCDEFGHIJKL")[:n_levels])
    return table, y
