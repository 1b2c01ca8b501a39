"""Whether budgets, promises, probabilities and warnings hold on new rows."""

import time
import tracemalloc
import warnings
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.preprocessing import scale

from benchmarks.command import Options, run, show
from benchmarks.data import (
    SUITE,
    MissingDataError,
    Problem,
    load_one_hot_tables,
    load_suite,
)
from benchmarks.release import fit_with
from imblearn_eus import (
    AutoEUSClassifier,
    EUSClassifier,
    EUSClassifierCV,
    HybridSVMClassifier,
    TableEncoder,
)
from imblearn_eus._base.aliases import Array, Estimator, Floats
from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.labels import encode_target
from imblearn_eus._tables.leaks import warn_of_leaks
from imblearn_eus.exceptions import (
    LabelLeakWarning,
    ObjectiveWarning,
    ResampledRowsWarning,
)
from imblearn_eus.metrics import MaxFlagged, MinPrecision, MinRecall, g_mean_score


def _problems(options: Options) -> dict[str, Problem]:
    suite = load_suite(options.data, options.quick)
    return suite | load_one_hot_tables(options.data, options.quick)


def _splits(
    problem: Problem, options: Options, n_splits: int = 5
) -> list[tuple[Array, Array]]:
    n_splits = 2 if options.quick else n_splits
    cv = StratifiedShuffleSplit(n_splits, test_size=0.3, random_state=0)
    return list(cv.split(*problem))


def _promises(X: Floats, y: Array, train: Array, test: Array) -> dict[str, float]:
    def flag(objective: Any) -> tuple[Array, bool]:
        model = EUSClassifierCV(objective=objective, random_state=int(test[0]))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model.fit(X[train], y[train])
        warned = any(entry.category is ObjectiveWarning for entry in caught)
        return model.predict(X[test]) == 1, warned

    found, rare = {"MaxFlagged(0.05) flags": flag(MaxFlagged(0.05))[0].mean()}, y[test]
    for name, objective in [
        ("MinRecall(0.9)", MinRecall(0.9)),
        ("MinPrecision(0.5)", MinPrecision(0.5)),
    ]:
        flagged, warned = flag(objective)
        n_found = rare[flagged].sum()
        needed = 0.9 * rare.sum() if "Recall" in name else 0.5 * max(flagged.sum(), 1)
        found[f"{name} warns"] = warned
        found[f"{name} holds or warns"] = warned or n_found >= needed
    return found


def promises(options: Options) -> None:
    """Fit for a budget, a recall and a precision, and try each on new rows."""
    rows = {}
    for name, problem in _problems(options).items():
        jobs = (delayed(_promises)(*problem, *s) for s in _splits(problem, options))
        rows[name] = {
            "rows": len(problem[1]),
            **pd.DataFrame(Parallel(options.jobs)(jobs)).mean(),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show("Promises on new rows", table.astype({"rows": int}))


def _judge(model: Estimator, X: Floats, y: Array) -> dict[str, float]:
    probabilities = model.predict_proba(X)[:, 1]
    top = np.argsort(-probabilities)[: round(0.05 * len(y))]
    return {
        "top 5%: probability less rate": probabilities[top].mean() - y[top].mean(),
        "Brier x 100": 100 * np.mean((probabilities - y) ** 2),
        "G-mean": g_mean_score(y, model.predict(X)),
    }


def _by_split(problem: Problem, options: Options, n_splits: int = 5) -> pd.DataFrame:
    (X, y), splits = problem, _splits(problem, options, n_splits)
    jobs = [
        ("EUSClassifierCV", {"random_state": seed}, X[train], y[train])
        for seed, (train, _) in enumerate(splits)
    ]
    found = []
    for suffix, checkout in [
        ("", Path(__file__).parents[1]),
        (", released", options.released),
    ]:
        if checkout is not None:
            rows = [
                _judge(model, X[test], y[test]) | {"CPU s": seconds}
                for (model, seconds), (_, test) in zip(
                    fit_with(checkout, jobs), splits, strict=True
                )
            ]
            found.append(pd.DataFrame(rows).add_suffix(suffix))
    return pd.concat(found, axis=1).sort_index(axis=1)


def probabilities(options: Options) -> None:
    """Set the top rows' probability against their rate; with --released, beside it."""
    problems = _problems(options)
    jobs = (delayed(_by_split)(each, options) for each in problems.values())
    means = [found.mean() for found in Parallel(options.jobs)(jobs)]
    table = pd.DataFrame(means, index=list(problems))
    in_suite = table.index.isin(SUITE)
    table.loc["mean size"], table.loc["mean size, suite"] = (
        table.abs().mean(),
        table[in_suite].abs().mean(),
    )
    show("Probabilities and G-mean on new rows", table, digits=4)


def g_mean(options: Options) -> None:
    """Test the suite's G-mean on 20 splits, since five are too few to compare."""
    suite = load_suite(options.data, options.quick)
    jobs = (delayed(_by_split)(each, options, 20) for each in suite.values())
    means = pd.concat(Parallel(options.jobs)(jobs)).groupby(level=0).mean()
    table = means.filter(like="G-mean")
    if options.released:
        table = table.assign(change=table["G-mean"] - table["G-mean, released"])
    show("The suite's mean G-mean, over splits", table.agg(["mean", "sem"]), digits=4)


def quiet(options: Options) -> None:
    """Count each estimator's warnings on the suite, with its features scaled."""
    models = {
        "EUSClassifier": EUSClassifier(),
        "EUSClassifierCV": EUSClassifierCV(),
        "AutoEUSClassifier": AutoEUSClassifier(),
        "HybridSVMClassifier": HybridSVMClassifier(),
        "hybrid, g_mean": HybridSVMClassifier(objective="g_mean"),
    }
    rows: dict[str, dict[str, str]] = {}
    for name, (X, y) in load_suite(options.data, options.quick).items():
        X, (train, test) = scale(X), _splits((X, y), options)[0]
        for title, model in models.items():
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                model.set_params(random_state=0).fit(X[train], y[train])
                model.predict(X[test])
            kinds = {entry.category.__name__ for entry in caught}
            rows.setdefault(name, {})[title] = ", ".join(sorted(kinds)) or "none"
    show("Warnings on clean data", rows)


def weights(options: Options) -> None:
    """Fit generated rows with and without weights that have nothing to do with them."""
    kinds = {
        "1e-8 to 1e8 on 600 rows": lambda rng: 10 ** rng.uniform(-8, 8, 600),
        "lognormal (sigma 2) on 3,000 rows": lambda rng: rng.lognormal(0, 2, 3000),
    }
    models = AutoEUSClassifier, EUSClassifierCV, EUSClassifier, HybridSVMClassifier
    rows = {}
    for (kind, draw), make in product(kinds.items(), models):
        losses = []
        for seed in range(options.seeds or (2 if options.quick else 10)):
            rng = np.random.default_rng(seed)
            n_rows = len(given := draw(rng))
            X = rng.normal(size=(n_rows + 4000, 5))
            y = 1.5 * X[:, 0] + X[:, 1] + rng.logistic(size=len(X)) > 3.2
            fits = (
                make(random_state=seed).fit(X[:n_rows], y[:n_rows], each)
                for each in (None, given)
            )
            plain, weighted = (
                g_mean_score(y[n_rows:], fit.predict(X[n_rows:])) for fit in fits
            )
            losses.append(plain - weighted)
        rows[f"{make.__name__}, {kind}"] = {
            "mean": np.mean(losses),
            "most": max(losses),
        }
    show("G-mean on new rows that the weights lose", rows)


def leaks(options: Options) -> None:
    """Count the warnings of leaks and resampling on every table of the data folder."""
    if options.data is None:
        raise MissingDataError("it reads every table in the folder that --data names.")
    kinds = LabelLeakWarning, ResampledRowsWarning
    counts = Counter({"tables": 0} | {kind.__name__: 0 for kind in kinds})
    for file in sorted(options.data.rglob("*.csv.gz")):
        X = pd.read_csv(file)
        y = X.pop("target")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warn_of_leaks(TableEncoder(n_components=0)._fit_parse(X), y)
        found = (each.category for each in caught if each.category in kinds)
        counts.update(["tables", *(kind.__name__ for kind in found)])
    show("Warnings on clean tables", {"count": counts})


def copies(options: Options) -> None:
    """Time the search for copies in generated tables of 10 columns."""
    rows, rng = {}, np.random.default_rng(0)
    for n_rows in (50_000, 500_000) if options.quick else (500_000, 5_000_000):
        X, y = rng.normal(size=(n_rows, 10)), np.arange(n_rows) % 50 == 0
        half = n_rows // 2
        for kind, jitter in [("no", None), ("exact", 0), ("near", 1e-4)]:
            if jitter is not None:
                X[half:] = X[:half] + jitter * rng.normal(size=(half, 10))
            target, start = encode_target(y), time.process_time()
            tracemalloc.start()
            found = find_copies(X, target)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            rows[f"{n_rows:,} rows, {kind} copies"] = {
                "found": 0 if found is None else (found != np.arange(n_rows)).sum(),
                "CPU microseconds a row": (time.process_time() - start) / n_rows * 1e6,
                "peak memory / table": peak / X.nbytes,
            }
    show("Finding copies", rows, digits=2)


if __name__ == "__main__":
    run(__doc__, [promises, probabilities, g_mean, quiet, weights, leaks, copies])
