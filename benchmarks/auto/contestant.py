"""Fits and their scores, in the environment that the method needs.

``python contestant.py METHOD`` takes a folder from each line of its input. It reads
``table.csv`` there, in which the test rows have no ``target``, and writes
``scores.npz``.
"""

import sys
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

# AutoGluon's tree and linear models, with its defaults. Its networks take far longer.
_MODELS = {
    "GBM": [{}, {"extra_trees": True, "ag_args": {"name_suffix": "XT"}}],
    **{name: {} for name in ("CAT", "XGB", "RF", "XT", "LR")},
}


def autogluon(X: pd.DataFrame, y: pd.Series, X_test: pd.DataFrame, folder: Path):
    """Return the held-out and test scores of the ensemble, and of its CatBoost."""
    from autogluon.tabular import TabularPredictor

    start = time.process_time()
    model = TabularPredictor(
        "target", eval_metric="roc_auc", path=str(folder / "model"), verbosity=0
    ).fit(
        X.assign(target=y),
        hyperparameters=_MODELS,
        num_bag_folds=5,
        num_stack_levels=0,
        num_cpus=1,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    seconds = time.process_time() - start
    found = {"seconds": seconds, "models": model.model_names()}
    for prefix, name in ("", model.model_best), ("catboost_", "CatBoost_BAG_L1"):
        found[f"{prefix}held_out"] = model.predict_proba_oof(name).loc[X.index, 1]
        found[f"{prefix}test"] = model.predict_proba(X_test, name)[1]
    return found


def auto(X: pd.DataFrame, y: pd.Series, X_test: pd.DataFrame, _: Path):
    """Return the test scores, and the labels that the model chooses for each goal."""
    from imblearn_eus import AutoEUSClassifier

    AutoEUSClassifier(cv=2).fit(np.random.default_rng(0).random((40, 2)), [0, 1] * 20)
    start = time.process_time()  # only now, since the first fit loads compiled code
    model = AutoEUSClassifier(random_state=0).fit(X, y)
    return {
        "seconds": time.process_time() - start,
        "test": model.predict_proba(X_test)[:, 1],
        "g_mean": model.predict(X_test),
        "f1": model.with_objective("f1").predict(X_test),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    method = {"autogluon": autogluon, "auto": auto}[sys.argv[1]]
    for line in sys.stdin:
        folder = Path(line.rstrip("\n"))
        table = pd.read_csv(folder / "table.csv", low_memory=False)
        y = table.pop("target").dropna().astype(int)
        with redirect_stdout(sys.stderr):
            found = method(table.loc[y.index], y, table.drop(y.index), folder)
        np.savez(folder / "scores.npz", **found)
        print("done", flush=True)
