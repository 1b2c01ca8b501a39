"""EUSClassifier's speed and size, against balanced bagging with the same members."""

import os
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.pipeline import make_pipeline
from scipy.stats import gmean
from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.command import Options, run, show
from benchmarks.data import Problem, load
from benchmarks.measure import median_times
from imblearn_eus import EUSClassifier
from imblearn_eus.metrics import g_mean_score, make_scorers

SETS = "mammography", "satimage", "optical_digits", "letter_img", "shuttle", "covertype"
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


def bagging(svc: BaseEstimator, n_members: int = 30) -> BalancedBaggingClassifier:
    """Return the peer, which is majority-vote EUS under another name."""
    return BalancedBaggingClassifier(
        svc, n_members, bootstrap=False, n_jobs=2, random_state=0
    )


def race(problem: Problem, svc: BaseEstimator, repeats: int) -> dict[str, float]:
    """Fit on 80% of a standardised problem, and predict 5,000 of its rows."""
    X, X_test, y, y_test = train_test_split(
        *problem, test_size=0.2, stratify=problem[1], random_state=0
    )
    scaler = StandardScaler().fit(X)
    X, X_test = scaler.transform(X), scaler.transform(X_test)
    batch = np.resize(X_test, (5000, X.shape[1]))
    models = {"BB": bagging(svc), "EUS": eus(), "libsvm": eus(solver="libsvm")}
    fit = median_times({k: partial(m.fit, X, y) for k, m in models.items()}, repeats)
    del models["libsvm"]
    for rule in ("majority_vote", "weighted_vote"):
        models[rule] = eus(aggregation=rule).fit(X, y)
    many = median_times(
        {k: partial(m.predict, batch) for k, m in models.items()}, repeats
    )
    one = median_times(
        {k: partial(models[k].predict, batch[:1]) for k in ("BB", "EUS")}, 3 * repeats
    )
    peer, ours = models["BB"], models["EUS"]
    return {
        "fit": fit["BB"] / fit["EUS"],
        "fit, no numba": fit["BB"] / fit["libsvm"],
        "predict": many["BB"] / many["EUS"],
        "majority vote": many["BB"] / many["majority_vote"],
        "weighted vote": many["BB"] / many["weighted_vote"],
        "one row": one["BB"] / one["EUS"],
        "saved size": len(pickle.dumps(peer)) / len(pickle.dumps(ours)),
        "EUS fit, s": fit["EUS"],
        "EUS predict, s": many["EUS"],
        "EUS G-mean": g_mean_score(y_test, ours.predict(X_test)),
        "BB G-mean": g_mean_score(y_test, peer.predict(X_test)),
    }


def report(
    title: str, problems: dict[str, Problem], svc: BaseEstimator, quick: bool
) -> None:
    """Print how many times as fast, and as small, EUS is on each problem."""
    rows = {name: race(p, svc, 1 if quick else 5) for name, p in problems.items()}
    table = pd.DataFrame.from_dict(rows, orient="index")
    ratios = table.columns[:7]
    if len(table) > 1:
        table.loc["geometric mean", ratios] = gmean(table[ratios])
    table[ratios] = table[ratios].map("{:.1f}".format)
    show(title, table)


def real_sets(options: Options) -> dict[str, Problem]:
    """Return the six real problems, or two of them for a quick run."""
    return {
        name: load(name, options.data) for name in SETS[: 2 if options.quick else 6]
    }


def against_bagging(options: Options) -> None:
    """Race on real data."""
    report("Against BB", real_sets(options), SVC(C=10), options.quick)


def wide(options: Options) -> None:
    """Race on 500 generated features."""
    problem = make_classification(
        10_000, 500, n_informative=40, weights=[0.95], flip_y=0, random_state=0
    )
    report("Wide data", {"10,000 x 500": problem}, SVC(C=10), options.quick)


def against_intelex(options: Options) -> None:
    """Race against members from scikit-learn-intelex, if it is installed."""
    if not find_spec("sklearnex"):
        print("\nscikit-learn-intelex is not installed, so it was not measured.")
        return
    from sklearnex.svm import SVC as IntelSVC

    title = "Against BB with scikit-learn-intelex members"
    report(title, real_sets(options), IntelSVC(C=10), options.quick)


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
    run(__doc__, [against_bagging, wide, against_intelex, first_call, pipeline])
