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
from imblearn_eus._decision.held_out import HeldOut
from imblearn_eus._decision.objectives import check_objective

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
    rows = [row for name in names for row in _rows(name, options)]
    results = pd.DataFrame(rows).groupby(["set", "method"], sort=False).mean()
    estimates = results.pop("best_score_").dropna() - results["G-mean"].dropna()
    show(f"{collection}: means", results.groupby("method", sort=False).mean(), 4)
    verdicts = {}
    for measure in results:
        by_set = results[measure].unstack(sort=False)
        show(f"{collection}: {measure}", by_set)
        if measure != CPU:
            peers = by_set.drop(columns=AUTO)
            peers["best peer of each set"] = peers.max(axis=1)
            verdicts[measure] = (-peers.sub(by_set[AUTO], axis=0)).apply(_verdict)
    title = "Auto's mean lead, wins-losses, and Wilcoxon's p over the sets"
    show(f"{collection}: {title}", pd.DataFrame(verdicts))
    print(f"\nbest_score_ less the test G-mean: {estimates.mean():+.4f} on average.")


def _verdict(leads: pd.Series) -> str:
    p_value = wilcoxon(leads).pvalue if leads.any() else 1.0
    wins, losses = (leads > 0).sum(), (leads < 0).sum()
    return f"{leads.mean():+.4f}, {wins}-{losses}, p={p_value:.3f}"


def _rows(name: str, options: Options) -> Iterator[dict[str, object]]:
    for fold, split in enumerate(splits(name, options.data)):
        key = {"set": name.rpartition("/")[2]}
        yield key | {"method": AUTO} | _measure_auto(split)
        binary = split.y_train.max() == 1
        for peer in PEERS if binary else PEERS[:-1]:
            file = f"{name.replace('/', '-')}-{fold}-{peer}.npz"
            scores = _remember(partial(run_peer, peer, split), options.memory, file)
            yield key | {"method": peer} | _measure_peer(scores, split)


def _remember(run: Callable[[], Scores], folder: Path | None, file: str) -> Scores:
    if folder is None:
        return run()
    if not (folder / file).exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(folder / file, **vars(run()))
    with np.load(folder / file) as saved:
        return Scores(saved["held_out"], saved["test"], float(saved["cpu_seconds"]))


def _measure_auto(split: Split) -> dict[str, float]:
    AutoEUSClassifier(cv=2).fit(np.random.default_rng(0).random((40, 2)), [0, 1] * 20)
    start = time.process_time()  # only now, since the first fit loads compiled code
    model = AutoEUSClassifier(random_state=0).fit(split.X_train, split.y_train)
    seconds = time.process_time() - start
    labels = [m.predict(split.X_test) for m in (model, model.with_objective("f1"))]
    measures = _measure(split.y_test, model.predict_proba(split.X_test), *labels)
    return measures | {CPU: seconds, "best_score_": model.best_score_}


def _measure_peer(scores: Scores, split: Split) -> dict[str, float]:
    decide = _threshold if split.y_train.max() == 1 else _rescale
    labels = [decide(scores, split.y_train, goal) for goal in ("g_mean", "f1")]
    return _measure(split.y_test, scores.test, *labels) | {CPU: scores.cpu_seconds}


def _threshold(scores: Scores, y: Array, goal: str) -> Array:
    """Label the test rows by the held-out rows' best threshold."""
    points = HeldOut(scores.held_out[:, 1], y == 1, np.ones(len(y))).operating_points()
    tp, tn = points["recall"] * y.mean(), points["a_minus"] * (1 - y.mean())
    merits = check_objective(goal).score(tp, y.mean() - tp, 1 - y.mean() - tn, tn)
    return scores.test[:, 1] >= points["threshold"][merits.argmax()]


def _rescale(scores: Scores, y: Array, goal: str) -> Array:
    """Label the test rows, dividing by the best power of the class frequencies."""
    measure = _macro_f1 if goal == "f1" else metrics.balanced_accuracy_score
    factors = [np.bincount(y) ** -power for power in np.linspace(-1, 1.5, 26)]
    best = max(factors, key=lambda f: measure(y, (scores.held_out * f).argmax(axis=1)))
    return (scores.test * best).argmax(axis=1)


def _measure(
    y: Array, scores: Floats, balanced: Array, for_f1: Array
) -> dict[str, float]:
    g_mean = {"G-mean": geometric_mean_score(y, balanced.astype(int))}
    if scores.shape[1] > 2:
        return g_mean | {
            "balanced accuracy": metrics.balanced_accuracy_score(y, balanced),
            "macro-F1": _macro_f1(y, for_f1),
        }
    return g_mean | {
        "F1": metrics.f1_score(y, for_f1),
        "ROC AUC": metrics.roc_auc_score(y, scores[:, 1]),
        "AP": metrics.average_precision_score(y, scores[:, 1]),
    }
