"""How the default holds on later rows, on new subjects and on known ones."""

import pickle
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier, early_stopping
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedKFold, train_test_split

from benchmarks.command import Options, run, show
from benchmarks.data import MissingDataError
from benchmarks.later_tables import GENERATED, REAL, Cut, cuts, load
from benchmarks.measure import timed
from benchmarks.release import remote_model
from imblearn_eus import AutoEUSClassifier, TableEncoder
from imblearn_eus._data.labels import encode_target
from imblearn_eus._tables.structure import for_members, read_structure
from imblearn_eus.exceptions import ObjectiveWarning
from imblearn_eus.metrics import MaxFlagged, MinPrecision, MinRecall, g_mean_score

BUDGET, RECALL = 0.05, 0.8

# A method gives its own estimate of the G-mean, and then for each set of test rows its
# scores (above 0 to flag a row) and any further figures.
Answers = tuple[float, dict[str, tuple[np.ndarray, dict[str, float]]]]


def _ours(cut: Cut) -> Answers:
    model = AutoEUSClassifier(random_state=0).fit(cut.X, cut.y)
    precision = min(2 * cut.y.mean(), (1 + cut.y.mean()) / 2)
    budget, _ = _retarget(model, MaxFlagged(BUDGET))
    by_recall, recall_warned = _retarget(model, MinRecall(RECALL))
    by_precision, precision_warned = _retarget(model, MinPrecision(precision))
    tests = {}
    for kind, (X, y) in cut.tests.items():
        found, listed = by_recall.predict(X)[y == 1], y[by_precision.predict(X) == 1]
        is_precise = listed.sum() >= precision * len(listed)
        tests[kind] = model.decision_function(X), {
            "flagged": budget.predict(X).mean(),
            "recall kept": recall_warned or found.mean() >= RECALL,
            "precision kept": precision_warned or is_precise,
            "precision warned": precision_warned,
        }  # fmt: skip
    return model.best_score_, tests


def _retarget(model: Any, objective: Any) -> tuple[Any, bool]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ObjectiveWarning)
        return model.with_objective(objective), bool(caught)


def _released(options: Options, cut: Cut) -> Answers:
    with remote_model(options.released, "AutoEUSClassifier", random_state=0) as remote:

        def ask(*call: Any) -> Any:
            remote._call(*call)
            return remote.answer

        remote.fit(cut.X, cut.y)
        budget, tests = ask("with_objective", MaxFlagged(BUDGET)), {}
        for kind, (X, _) in cut.tests.items():
            flagged = budget.predict(X).mean()
            tests[kind] = ask("decision_function", X), {"flagged": flagged}
        return ask("__getattribute__", "best_score_"), tests


def _booster(name: str, cut: Cut) -> Answers:
    """Fit with calendar fields and every category, and stop on a shuffled fifth.

    That fifth also gives the thresholds and the estimate.
    """
    X = pd.concat([cut.X, *(rows for rows, _ in cut.tests.values())], ignore_index=True)
    for column in X.select_dtypes(exclude="number"):
        if X[column].str.match(r"\d{4}-\d\d-\d\d").any():
            dates = pd.to_datetime(X.pop(column), utc=True)
            X[column] = (dates - dates.min()).dt.total_seconds()
            for field in ("month", "day", "day_of_week", "hour"):
                X[f"{column}_{field}"] = getattr(dates.dt, field)
        else:
            X[column] = X[column].fillna("missing").astype("category")
    sizes = np.cumsum([len(cut.y), *(len(y) for _, y in cut.tests.values())])
    X_fit, X_stop, y_fit, y_stop = train_test_split(
        X[: sizes[0]], cut.y, test_size=0.2, stratify=cut.y, random_state=0
    )
    if name == "CatBoost":
        model = CatBoostClassifier(
            one_hot_max_size=16, thread_count=1, verbose=0, allow_writing_files=False
        )
        settings = {"cat_features": list(X.select_dtypes("category"))}
        settings["early_stopping_rounds"] = 50
    else:
        model = LGBMClassifier(
            n_estimators=1000, learning_rate=0.05, reg_lambda=1, n_jobs=1, verbose=-1
        )
        settings = {"callbacks": [early_stopping(50, verbose=False)]}
    model.fit(X_fit, y_fit, eval_set=[(X_stop, y_stop)], **settings)
    held_out = model.predict_proba(X_stop)[:, 1]
    false_alarms, recalls, thresholds = roc_curve(y_stop, held_out)
    g_means, tests = np.sqrt(recalls * (1 - false_alarms)), {}
    for kind, start, stop in zip(cut.tests, sizes, sizes[1:], strict=False):
        p = model.predict_proba(X[start:stop])[:, 1]
        flagged = np.mean(p > np.quantile(held_out, 1 - BUDGET))
        tests[kind] = p - thresholds[g_means.argmax()], {"flagged": flagged}
    return g_means.max(), tests


def _remembered(options: Options, name: str, call: Callable[[], Any]) -> Any:
    if options.memory is None:
        return call()
    options.memory.mkdir(parents=True, exist_ok=True)
    if not (file := options.memory / f"{name}.pkl").exists():
        file.write_bytes(pickle.dumps(call()))
    return pickle.loads(file.read_bytes())


def _check_data(options: Options) -> None:
    if options.data is None:
        raise MissingDataError("This needs --data; see benchmarks/README.md.")


def accuracy(options: Options) -> None:
    """Score each method on each cut of the real and the generated tables."""
    _check_data(options)
    methods = {"Auto": _ours}
    methods |= {"released": partial(_released, options)} if options.released else {}
    methods |= {name: partial(_booster, name) for name in ("CatBoost", "LightGBM")}
    names, rows = ["email_spam", "visits"] if options.quick else [*REAL, *GENERATED], []
    for cut in cuts(names, options.data, 1 if options.quick else 3):
        table = cut.name.split()[0]
        for method, answer in methods.items():
            name = f"{method} {cut.name}"
            estimate, tests = _remembered(options, name, partial(answer, cut))
            for kind, (scores, figures) in tests.items():
                y = cut.tests[kind][1]
                real = g_mean_score(y, (scores > 0).astype(int))
                rows.append({
                    "kind": kind, "table": table, "method": method,
                    "source": "real" if table in REAL else "generated",
                    "estimate": estimate, "G-mean": real, "excess": estimate - real,
                    "gap": abs(estimate - real),
                    "ROC AUC": roc_auc_score(y, scores),
                    "AP": average_precision_score(y, scores),
                    "budget off": abs(figures["flagged"] - BUDGET), **figures,
                })  # fmt: skip
    for kind, part in pd.DataFrame(rows).groupby("kind", sort=False):
        for key in ("source", "table"):
            groups = part.groupby([key, "method"], sort=False)
            means = groups[list(part.columns[4:])].agg(lambda c: c.astype(float).mean())
            means.index = [", ".join(pair) for pair in means.index]
            show(f"Test rows: {kind}; means by {key}", means)


def _with_and_without(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    found: dict[str, list[float]] = {"auto": [], "None": []}
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        for name, setting in ("auto", "auto"), ("None", None):
            model = AutoEUSClassifier(time=setting, group=setting, random_state=0)
            model.fit(X.iloc[train], y[train])
            scores = model.decision_function(X.iloc[test])
            found[name].append(average_precision_score(y[test], scores))
    return {f"AP, {name}": float(np.mean(values)) for name, values in found.items()}


def elsewhere(options: Options) -> None:
    """Measure what the default costs on shuffled rows, against turning it off.

    A table in which nothing is found gets the same model either way.
    """
    _check_data(options)
    subjects, rows, means = [subject for *_, subject in REAL.values()], {}, {}
    for folder in ("tables",) if options.quick else ("field", "tables", "suite"):
        changes = []
        for file in sorted((options.data / folder).glob("*.csv.gz")):
            X = pd.read_csv(file).drop(columns=subjects, errors="ignore")
            X = X.sample(min(len(X), 15_000), random_state=0).sort_index()
            y = X.pop("target")
            y, name = (y == y.value_counts().idxmin()).to_numpy(int), file.name[:-7]
            found = read_structure(X, encode_target(y))
            changes.append(0.0)
            if found.reasons or found.birth_dates:
                call = partial(_with_and_without, X, y)
                rows[name] = _remembered(options, f"elsewhere {name}", call)
                changes[-1] = rows[name]["AP, auto"] - rows[name]["AP, None"]
        means[folder] = {"tables": len(changes), "mean change in AP": np.mean(changes)}
    show("Tables in which a column is found", rows)
    show("Collections", means, 4)


def ages(options: Options) -> None:
    """Give an age, or a tenure, as a number and as a date whose name says nothing."""
    rows = {}
    for name, years in {"birth": (18, 80), "joining": (0, 6)}.items():
        found = []
        for seed in range(1 if options.quick else 3):
            rng = np.random.default_rng(seed)
            age, x = rng.uniform(*years, 9000), rng.normal(size=(9000, 3))
            z = (age - age.mean()) / age.std()
            risk = 0.6 * z**2 - 0.7 * z + x[:, 0] + 0.5 * z * x[:, 1]
            y = (risk + rng.logistic(size=9000) > 4).astype(int)
            dates = np.datetime64("2025-01-01") - (age * 365.25).astype("m8[D]")
            aucs = {}
            for form, column in {"number": age, "date": dates}.items():
                X = pd.DataFrame(x, columns=["a", "b", "c"]).assign(d=column)
                model = AutoEUSClassifier(random_state=0).fit(X[:4000], y[:4000])
                aucs[form] = roc_auc_score(y[4000:], model.decision_function(X[4000:]))
            found.append(aucs)
        rows[name] = pd.DataFrame(found).mean()
    show("ROC AUC on shuffled rows", pd.DataFrame(rows).T)


def _cost(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    target, table = encode_target(y), TableEncoder()._fit_parse(X)

    def find() -> None:
        for_members(table, read_structure(X, target, table=table), target.codes)

    def fit(setting: str | None) -> float:
        model = AutoEUSClassifier(time=setting, group=setting, random_state=0)
        return timed(partial(model.fit, X, y), cpu=True)

    start = time.process_time()
    find()
    finding, off = time.process_time() - start, fit(None)
    return {
        "fit, None (s)": off,
        "finding": finding / off,
        "fit, auto": fit("auto") / off,
    }


def cost(options: Options) -> None:
    """Set the CPU time of finding the columns, and of the fit, against a plain fit."""
    _check_data(options)
    names = ["email_spam"] if options.quick else list(REAL)
    tables = [load(name, options.data) for name in names]
    _cost(tables[0].X[::10], tables[0].y[::10])  # This loads the compiled loops.
    show("Ratios", {table.name: _cost(table.X, table.y) for table in tables})


if __name__ == "__main__":
    run(__doc__, [accuracy, elsewhere, ages, cost])
