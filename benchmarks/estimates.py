"""How far EUSClassifierCV's probabilities, thresholds and own score can be trusted."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit

from benchmarks.command import Options, run, show
from benchmarks.data import load, load_suite
from imblearn_eus import EUSClassifierCV
from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus.metrics import Cost, MinRecall, a_plus_score, g_mean_score


def _estimates(X: Floats, y: Array, train: Array, test: Array) -> dict[str, float]:
    model = EUSClassifierCV(random_state=0).fit(X[train], y[train])
    held_out = g_mean_score(y[test], model.predict(X[test]))
    return {
        "best_score_": model.best_score_,
        "test G-mean": held_out,
        "optimism": model.best_score_ - held_out,
        "probability / rate": model.predict_proba(X[test])[:, 1].mean()
        / y[test].mean(),
    }


def calibration(options: Options) -> None:
    """Set the mean probability and ``best_score_`` against the suite's test folds."""
    cv = RepeatedStratifiedKFold(n_repeats=1 if options.quick else 2, random_state=0)
    rows = {}
    for name, (X, y) in load_suite(options.data, options.quick).items():
        found = Parallel(2)(delayed(_estimates)(X, y, *fold) for fold in cv.split(X, y))
        rows[name] = pd.DataFrame(found).mean()
    table = pd.DataFrame(rows).T
    table["probability's error"] = (table["probability / rate"] - 1).abs()
    table.loc["mean"] = table.mean()
    show("Estimates on the suite", table)


def noise(options: Options) -> None:
    """Do the same on features that say nothing of the label."""
    rows, seeds = {}, range(4 if options.quick else 20)
    for n_rows, n_features in ((200, 3), (200, 100), (2000, 20)):
        y = (np.arange(n_rows + 5000) % 10 == 0).astype(int)
        train, test = np.split(np.arange(len(y)), [n_rows])
        draws = (
            np.random.default_rng(s).normal(size=(len(y), n_features)) for s in seeds
        )
        found = Parallel(2)(delayed(_estimates)(X, y, train, test) for X in draws)
        rows[f"{n_rows:,} x {n_features}"] = pd.DataFrame(found).mean()
    show("Pure noise, a tenth of it minority", pd.DataFrame(rows).T)


def _objectives(
    X: Floats, y: Array, train: Array, test: Array, seed: int
) -> dict[str, float]:
    required = MinRecall(0.9, confidence=0.9)
    model = EUSClassifierCV(random_state=seed).fit(X[train], y[train])
    for_recall = EUSClassifierCV(objective=required, random_state=seed)
    for_recall.fit(X[train], y[train])
    X, y, found = X[test], y[test], {}
    for how, wary in (
        ("fitted", for_recall),
        ("moved", model.with_objective(required)),
    ):
        recall = a_plus_score(y, flagged := wary.predict(X))
        found[f"MinRecall, {how}: recall"] = recall
        found[f"MinRecall, {how}: share of splits that reach 0.90"] = recall >= 0.9
        found[f"MinRecall, {how}: share of rows flagged"] = flagged.mean()
    for ratio in (1, 50):
        costs = np.where(y == 1, ratio, 1)
        moved = model.with_objective(Cost(false_negative=ratio))
        plain, tuned = (np.mean(costs * (m.predict(X) != y)) for m in (model, moved))
        found[f"{ratio}:1, cost per row at the G-mean threshold"] = plain
        found[f"{ratio}:1, cost per row with Cost"] = tuned
        found[f"{ratio}:1, share of splits where Cost is lower"] = tuned < plain
    return found


def objectives(options: Options) -> None:
    """Try a required recall and two costs on random splits of churn.

    The first third of the splits were seen while ``MinRecall`` was developed, so the
    rest are shown apart.
    """
    X, y = load("churn", options.data)
    n_splits = 6 if options.quick else 120
    splits = StratifiedShuffleSplit(n_splits, test_size=1 / 3, random_state=0)
    found = Parallel(2)(
        delayed(_objectives)(X, y, *split, seed)
        for seed, split in enumerate(splits.split(X, y))
    )
    seen = n_splits // 3
    parts = {f"first {seen}": found[:seen], f"next {n_splits - seen}": found[seen:]}
    means = {name: pd.DataFrame(part).mean() for name, part in parts.items()}
    show("Splits of churn", pd.DataFrame(means))


if __name__ == "__main__":
    run(__doc__, [calibration, noise, objectives])
