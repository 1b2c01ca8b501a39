"""EUSClassifier's speed and size, against balanced bagging with the same members."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.pipeline import make_pipeline
from scipy.stats import gmean
from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from threadpoolctl import threadpool_limits

from benchmarks.command import Options, run, show
from benchmarks.data import MissingDataError, load, read_table
from benchmarks.measure import median_times
from benchmarks.release import predictions, released
from imblearn_eus import EUSClassifier
from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._estimators.eus import RULES
from imblearn_eus.metrics import g_mean_score, make_scorers

SETS = "mammography", "satimage", "optical_digits", "letter_img", "shuttle", "covertype"
MULTICLASS = (
    "glass",
    "yeast",
    "page_blocks",
    "leaf_shape",
    "hpc_jobs",
    "cracker",
    "hotel_guests",
)
ONE_HOT = "attrition", "caravan", "lending_club", "remote_work"
FIRST_FIT = """
import time
from sklearn.datasets import make_classification
from imblearn_eus import EUSClassifier
X, y = make_classification(2000, weights=[0.9], random_state=0)
for _ in range(2):
    start = time.perf_counter()
    EUSClassifier(solver={!r}, n_jobs=2).fit(X, y).predict(X)
    print(time.perf_counter() - start)
"""

eus = partial(EUSClassifier, n_jobs=2, random_state=0)


class Split(NamedTuple):
    """Rows to fit on, and rows to test on."""

    X: Table
    y: Array
    X_test: Table
    y_test: Array


def bagging(
    svc: BaseEstimator, n_members: int = 30, n_jobs: int | None = 2
) -> BalancedBaggingClassifier:
    """Return the peer, which is majority-vote EUS under another name."""
    return BalancedBaggingClassifier(
        svc, n_members, bootstrap=False, n_jobs=n_jobs, random_state=0
    )


def hold_out(X: Table, y: Array, scaler: Estimator) -> Split:
    """Hold a fifth of the rows out, and fit a transformer on the others."""
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=0.2, stratify=y, random_state=0
    )
    return Split(scaler.fit_transform(X), y, scaler.transform(X_test), y_test)


def timer(options: Options) -> Callable[..., dict[str, float]]:
    """Return ``median_times`` for seven timings of a call, or a second's worth."""
    return partial(
        median_times, repeats=1 if options.quick else 7, cpu=options.cpu, enough=1.0
    )


def race(
    models: dict[str, Estimator], split: Split, options: Options, n_rows: int = 5000
) -> dict[str, float]:
    """Time the model "ours" and its rivals in turns; predictions are of ``n_rows``."""
    batch = split.X_test[np.arange(n_rows) % len(split.y_test)]
    times = timer(options)
    fit = times({k: partial(m.fit, split.X, split.y) for k, m in models.items()})
    predict = times({k: partial(m.predict, batch) for k, m in models.items()})
    rivals, test = [name for name in models if name != "ours"], slice(n_rows)
    return {
        **{f"fit, times {name}": fit[name] / fit["ours"] for name in rivals},
        **{f"predict, times {k}": predict[k] / predict["ours"] for k in rivals},
        "fit, s": fit["ours"],
        "predict, s": predict["ours"],
        **{
            f"G-mean, {name}": g_mean_score(
                split.y_test[test], predictions(model, split.X_test[test])
            )
            for name, model in models.items()
        },
    }


def report(title: str, rows: dict[str, dict[str, float]], options: Options) -> None:
    """Print races, with the geometric mean of each ratio and the mean G-mean."""
    table = pd.DataFrame.from_dict(rows, orient="index")
    ratios, scores = table.filter(like="times"), table.filter(like="G-mean")
    if len(table) > 1:
        table.loc["mean"] = pd.concat([ratios.apply(gmean), scores.mean()])
    table[ratios.columns] = table[ratios.columns].map("{:.2f}".format)
    clock = "CPU time on one core" if options.cpu else f"n_jobs={options.jobs}"
    show(f"{title}, {clock}", table)


def race_bagging(
    title: str,
    splits: dict[str, Split],
    options: Options,
    svc: BaseEstimator,
    checkout: Path | None = None,
    n_rows: int = 5000,
) -> None:
    """Race EUSClassifier against BB, and against a release if there is a checkout."""
    settings = {"n_jobs": options.jobs, "random_state": 0}
    models = {"ours": eus(**settings), "BB": bagging(svc, n_jobs=options.jobs)}
    with released(checkout, "EUSClassifier", **settings) as release:
        rows = {
            k: race(models | release, v, options, n_rows) for k, v in splits.items()
        }
    report(title, rows, options)


def real_sets(options: Options) -> dict[str, Split]:
    """Return the six real problems, standardised, or two of them for a quick run."""
    names = SETS[:2] if options.quick else SETS
    return {k: hold_out(*load(k, options.data), StandardScaler()) for k in names}


def against_bagging(options: Options) -> None:
    """Race on real data of two classes."""
    race_bagging(
        "Two classes", real_sets(options), options, SVC(C=10), options.released
    )


def many_classes(options: Options) -> None:
    """Race on real data of four to ten classes."""
    splits = {}
    for name in MULTICLASS[:2] if options.quick else MULTICLASS:
        table = _read(options.data, f"multiclass/{name}")
        X = pd.get_dummies(table.drop(columns="target"), dtype=float)
        y = pd.factorize(table["target"])[0]
        splits[name] = hold_out(X.fillna(X.median()), y, StandardScaler())
    race_bagging("More than two classes", splits, options, SVC(C=10), n_rows=2000)


def sparse_rows(options: Options) -> None:
    """Race on TF-IDF, and on tables whose every column is one-hot coded."""
    sms = _read(options.data, "text/sms_spam")
    y = (sms.pop("target") == "spam").to_numpy(int)
    splits = {"sms_spam": hold_out(sms.squeeze(), y, TfidfVectorizer())}
    for name in () if options.quick else ONE_HOT:
        table = read_table(name, options.data)
        y = pd.factorize(table.pop("target"))[0]
        for column in table.select_dtypes("number"):
            if table[column].nunique() > 10:
                table[column] = pd.qcut(table[column], 10, False, duplicates="drop")
        encoder = OneHotEncoder(handle_unknown="ignore")
        splits[name] = hold_out(table.astype(str), y, encoder)
    race_bagging("Sparse rows", splits, options, SVC(C=10), n_rows=1000)


def _read(folder: Path | None, name: str) -> pd.DataFrame:
    if folder is None or not (file := folder / f"{name}.csv.gz").exists():
        raise MissingDataError(f"The --data folder must hold {name}.csv.gz.")
    return pd.read_csv(file)


def wide(options: Options) -> None:
    """Race on 500 generated features."""
    problem = make_classification(
        10_000, 500, n_informative=40, weights=[0.95], flip_y=0, random_state=0
    )
    splits = {"10,000 x 500": hold_out(*problem, StandardScaler())}
    race_bagging("Wide data", splits, options, SVC(C=10), options.released, 1000)


def variants(options: Options) -> None:
    """Race the other solver and rules, one row at a time, and the saved sizes."""
    rows, ours = {}, partial(eus, n_jobs=options.jobs)
    times = timer(options)
    for name, (X, y, X_test, _) in real_sets(options).items():
        peer, batch = (
            bagging(SVC(C=10), n_jobs=options.jobs),
            np.resize(X_test, (5000, X.shape[1])),
        )
        fit = times(
            {
                "BB": partial(peer.fit, X, y),
                "libsvm": partial(ours(solver="libsvm").fit, X, y),
            }
        )
        models = {"BB": peer} | {k: ours(aggregation=k).fit(X, y) for k in RULES}
        many = times({k: partial(m.predict, batch) for k, m in models.items()})
        one = times(
            {k: partial(m.predict, batch[:1]) for k, m in models.items()}, repeats=9
        )
        size = {k: len(pickle.dumps(model)) for k, model in models.items()}
        rows[name] = {
            "libsvm's fit, times BB": fit["BB"] / fit["libsvm"],
            "majority vote, times BB": many["BB"] / many["majority_vote"],
            "weighted vote, times BB": many["BB"] / many["weighted_vote"],
            "one row, times BB": one["BB"] / one["function_value"],
            "saved, times as small": size["BB"] / size["function_value"],
        }
    report("Other settings", rows, options)


def kernel_limit(options: Options) -> None:
    """Set the kernel's evaluation beside a bare matrix product and exp of its size."""
    rows = {}
    for name, (X, y, X_test, _) in real_sets(options).items():
        model, batch = eus(n_jobs=1).fit(X, y), np.resize(X_test, (5000, X.shape[1]))
        table = model._committee.mean_table
        calls = _bare_steps(table._extended, batch) | {
            "table": partial(table.values, batch),
            "predict": partial(model.predict, batch),
        }
        with threadpool_limits(1):
            took = median_times(calls, 1 if options.quick else 9, cpu=True)
        limit = took["product"] + took["exp"]
        rows[name] = {
            "vectors x features": f"{len(table.vectors):,} x {X.shape[1]}",
            **{f"{step}, ms": 1000 * seconds for step, seconds in took.items()},
            "table / limit": took["table"] / limit,
            "predict / limit": took["predict"] / limit,
        }
    show("5,000 rows, CPU time on one core; the limit is product plus exp", rows, 2)


def _bare_steps(vectors: Floats, rows: Floats) -> dict[str, Callable[[], None]]:
    """Return NumPy's float64 product and exp, on tiles that stay in the CPU's cache."""
    rows = np.pad(rows, [(0, 0), (0, 2)])
    exponents, n_spans = (
        -np.random.default_rng(0).exponential(size=(256, 250)),
        len(rows) // 250,
    )
    buffer = np.empty_like(exponents)
    parts = [vectors[some] for some in gen_batches(len(vectors), 256)]
    pairs = [(part, span.T) for span in np.split(rows, n_spans) for part in parts]

    def product() -> None:
        for part, span in pairs:
            np.matmul(part, span, out=buffer[: len(part)])

    def exp() -> None:
        for part, _ in pairs:
            np.exp(exponents[: len(part)], out=buffer[: len(part)])

    return {"product": product, "exp": exp}


def against_intelex(options: Options) -> None:
    """Race against members from scikit-learn-intelex, if it is installed."""
    if not find_spec("sklearnex"):
        print("\nscikit-learn-intelex is not installed, so it was not measured.")
        return
    from sklearnex.svm import SVC as IntelSVC

    title = "BB with scikit-learn-intelex members"
    race_bagging(title, real_sets(options), options, IntelSVC(C=10))


def first_call(options: Options) -> None:
    """Time the first fit and predict in a new interpreter, and the second."""
    rows = {}
    with tempfile.TemporaryDirectory() as cache:
        for name, solver in (
            ("compiled solver, empty cache", "smo"),
            ("compiled solver, cached", "smo"),
            ("libsvm", "libsvm"),
        ):
            printed = subprocess.check_output(
                [sys.executable, "-c", FIRST_FIT.format(solver)],
                env={**os.environ, "NUMBA_CACHE_DIR": cache},
            )
            first, second = map(float, printed.split())
            rows[name] = {"first call, s": first, "second call, s": second}
    show("A fresh process, 2,000 x 20", rows, digits=2)


def pipeline(options: Options) -> None:
    """Cross-validate the usual pipeline on mammography."""
    found = cross_validate(
        make_pipeline(StandardScaler(), eus()),
        *load("mammography", options.data),
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        scoring=make_scorers(),
        return_estimator=True,
    )
    row = {name: found[f"test_{name}"].mean() for name in make_scorers()}
    row["solver_"] = found["estimator"][0][-1].solver_
    show("StandardScaler and EUSClassifier, 5 folds", {"mammography": row})


if __name__ == "__main__":
    run(
        __doc__,
        [
            against_bagging,
            many_classes,
            sparse_rows,
            wide,
            variants,
            kernel_limit,
            against_intelex,
            first_call,
            pipeline,
        ],
    )
