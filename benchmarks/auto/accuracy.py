"""Accuracy and CPU time on each collection, beside the peers on the same folds."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.metrics import geometric_mean_score
from scipy.stats import wilcoxon
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from benchmarks.auto.peers import PEERS, Scores, run_peer
from benchmarks.auto.problems import COLLECTIONS, Split, splits
from benchmarks.command import Options, show
from imblearn_eus import AutoEUSClassifier
from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.objectives import check_objective

AUTO, CPU = "Auto", "CPU s"
_macro_f1 = partial(metrics.f1_score, average="macro")


def tables(options: Options) -> None:
    """Compare on raw two-class tables."""
    _compare("tables", options)


def suite(options: Options) -> None:
    """Compare on numeric two-class sets."""
    _compare("suite", options)


def multiclass(options: Options) -> None:
    """Compare on sets of more than two classes."""
    _compare("multiclass", options)


def large(options: Options) -> None:
    """Compare on one fold of each large table."""
    _compare("large", options)


def rules(options: Options) -> None:
    """Compare on generated sets whose few rare rows follow a sharp rule."""
    _compare("rules", options)


def formulas(options: Options) -> None:
    """Compare on generated sets that follow equal columns, a ratio or a sum."""
    _compare("formulas", options)


def text(options: Options) -> None:
    """Compare average precision on raw text, and on its TF-IDF matrix."""
    rows = []
    for split in splits(COLLECTIONS["text"][0], options.data):
        raw, precision = (split.X_train, split.X_test), {}
        inputs = {"raw text": raw}
        for name, settings in {
            "word TF-IDF": {},
            "character TF-IDF": {"analyzer": "char_wb", "ngram_range": (2, 5)},
        }.items():
            terms = TfidfVectorizer(sublinear_tf=True, **settings).fit(
                raw[0].iloc[:, 0]
            )
            inputs[name] = [terms.transform(part.iloc[:, 0]) for part in raw]
        for name, (X, X_test) in inputs.items():
            models = {AUTO: AutoEUSClassifier(random_state=0)}
            if name != "raw text":
                models["Tuned logistic"] = GridSearchCV(
                    LogisticRegression(max_iter=1000),
                    {"C": np.logspace(0, 4, 5)},
                    scoring="average_precision",
                    cv=3,
                )
            for method, model in models.items():
                scores = model.fit(X, split.y_train).decision_function(X_test)
                score = metrics.average_precision_score(split.y_test, scores)
                precision[f"{method}, {name}"] = score
        rows.append(precision)
    show("text: sms_spam", pd.DataFrame(rows).mean().to_frame("AP"), digits=4)


def _compare(collection: str, options: Options) -> None:
    names = COLLECTIONS[collection][: 2 if options.quick else None]
    report(collection, [row for name in names for row in _rows(name, options)])


def report(collection: str, rows: list[dict[str, object]]) -> None:
    """Print the means, each set's figures and the paired tests, from a row per fit."""
    results = pd.DataFrame(rows).groupby(["set", "method"], sort=False).mean()
    estimates = results.pop("best_score_") if "best_score_" in results else None
    show(f"{collection}: means", results.groupby("method", sort=False).mean(), 4)
    verdicts = {}
    for name in results:
        by_set = results[name].unstack(sort=False)
        show(f"{collection}: {name}", by_set)
        if name != CPU and by_set.shape[1] > 1 and by_set.notna().all(axis=None):
            peers = by_set.drop(columns=AUTO)
            peers["best peer of each set"] = peers.max(axis=1)
            verdicts[name] = (-peers.sub(by_set[AUTO], axis=0)).apply(_verdict)
    title = "Auto's mean lead, wins-losses, and Wilcoxon's p over the sets"
    show(f"{collection}: {title}", pd.DataFrame(verdicts))
    if estimates is not None:
        gaps = (estimates - results["G-mean"]).dropna()
        sizes = f"{gaps.mean():+.4f} on average, {gaps.abs().mean():.4f} in size"
        print(f"\nbest_score_ less the test G-mean, by set: {sizes}.")


def _verdict(leads: pd.Series) -> str:
    p_value = wilcoxon(leads).pvalue if leads.any() else 1.0
    wins, losses = (leads > 0).sum(), (leads < 0).sum()
    return f"{leads.mean():+.4f}, {wins}-{losses}, p={p_value:.3f}"


def _rows(name: str, options: Options) -> Iterator[dict[str, object]]:
    folds, key = list(splits(name, options.data)), {"set": name.rpartition("/")[2]}
    for split in folds:
        yield key | {"method": AUTO} | _measure_auto(split)
    for peer in PEERS if folds[0].y_train.max() == 1 else PEERS[:-1]:
        for measures in measure_peer(peer, name, folds, options.memory):
            yield key | {"method": peer} | measures


def measure_peer(
    peer: str, name: str, folds: list[Split], memory: Path | None
) -> Iterator[dict[str, float]]:
    """Yield a peer's measures on each fold; on a lone fold, those of ranking only.

    A fold's training rows are the other folds' test rows, so they have held-out scores
    already, from models of the full size. The thresholds are tuned on those.
    """
    stem = name.replace("/", "-")
    runs = [
        _remember(partial(run_peer, peer, split), memory, f"{stem}-{fold}-{peer}.npz")
        for fold, split in enumerate(folds)
    ]
    order = np.concatenate([split.test for split in folds]).argsort()
    held_out = np.concatenate([run.test for run in runs])[order]
    for split, run in zip(folds, runs, strict=True):
        decide = _threshold if split.y_train.max() == 1 else _rescale
        labels = [
            decide(held_out[split.train], split.y_train, run.test, goal)
            for goal in (("g_mean", "f1") if len(folds) > 1 else ())
        ]
        yield measure(split.y_test, run.test, *labels) | {CPU: run.cpu_seconds}


def _remember(run: Callable[[], Scores], folder: Path | None, file: str) -> Scores:
    if folder is None:
        return run()
    if not (folder / file).exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(folder / file, **vars(run()))
    with np.load(folder / file) as saved:
        return Scores(saved["test"], float(saved["cpu_seconds"]))


def _measure_auto(split: Split) -> dict[str, float]:
    AutoEUSClassifier(cv=2).fit(np.random.default_rng(0).random((40, 2)), [0, 1] * 20)
    start = time.process_time()  # only now, since the first fit loads compiled code
    model = AutoEUSClassifier(random_state=0).fit(split.X_train, split.y_train)
    seconds = time.process_time() - start
    labels = [m.predict(split.X_test) for m in (model, model.with_objective("f1"))]
    measures = measure(split.y_test, model.predict_proba(split.X_test), *labels)
    return measures | {CPU: seconds, "best_score_": model.best_score_}


def _threshold(held_out: Floats, y: Array, test: Floats, goal: str) -> Array:
    return tuned_labels(held_out[:, 1], y, test[:, 1], goal)


def tuned_labels(held_out: Floats, y: Array, test: Floats, goal: str) -> Array:
    """Label the test rows by the held-out rows' best threshold."""
    points = HeldOut(held_out, y == 1, np.ones(len(y))).operating_points()
    tp, tn = points["recall"] * y.mean(), points["a_minus"] * (1 - y.mean())
    merits = check_objective(goal).score(tp, y.mean() - tp, 1 - y.mean() - tn, tn)
    return test >= points["threshold"][merits.argmax()]


def _rescale(held_out: Floats, y: Array, test: Floats, goal: str) -> Array:
    """Label the test rows, dividing by the best power of the class frequencies."""
    merit = _macro_f1 if goal == "f1" else metrics.balanced_accuracy_score
    factors = [np.bincount(y) ** -power for power in np.linspace(-1, 1.5, 26)]
    best = max(factors, key=lambda f: merit(y, (held_out * f).argmax(axis=1)))
    return (test * best).argmax(axis=1)


def measure(y: Array, scores: Floats, *labels: Array) -> dict[str, float]:
    """Measure scores, and any labels: those chosen for G-mean, then those for F1."""
    found = {"G-mean": geometric_mean_score(y, labels[0].astype(int))} if labels else {}
    if scores.shape[1] > 2:
        return found | {
            "balanced accuracy": metrics.balanced_accuracy_score(y, labels[0]),
            "macro-F1": _macro_f1(y, labels[1]),
        }
    if labels:
        found["F1"] = metrics.f1_score(y, labels[1])
    return found | {
        "ROC AUC": metrics.roc_auc_score(y, scores[:, 1]),
        "AP": metrics.average_precision_score(y, scores[:, 1]),
    }
