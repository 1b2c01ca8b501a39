"""AutoEUSClassifier.explain against SHAP's KernelExplainer, which must be installed."""

import time

import numpy as np
import pandas as pd
import shap
from sklearn.model_selection import train_test_split

from benchmarks.auto.problems import read_problem
from benchmarks.command import Options, run, show
from imblearn_eus import AutoEUSClassifier
from imblearn_eus._base.aliases import Floats

TABLES = ("tables/telco_churn", "tables/credit", "churn", "tables/taxi_tip")
BACKGROUND_ROWS = 25


def shap_values(
    model: AutoEUSClassifier, X: pd.DataFrame, rows: pd.DataFrame
) -> Floats:
    """Return SHAP's values by source column, with its default number of samples."""
    background = X.sample(BACKGROUND_ROWS, random_state=0)
    pool = pd.concat([background, rows], ignore_index=True)
    # SHAP mixes numbers, so each cell is named by its place among the column's values.
    codes, values = zip(
        *(pd.factorize(pool[name], use_na_sentinel=False) for name in pool), strict=True
    )

    def score(mixed: Floats) -> Floats:
        cells = (v.take(c.astype(int)) for v, c in zip(values, mixed.T, strict=True))
        return model.decision_function(
            pd.DataFrame(dict(zip(pool, cells, strict=True)))
        )

    coded = np.column_stack(codes).astype(float)
    np.random.seed(0)  # noqa: NPY002 (SHAP has no seed of its own)
    explainer = shap.KernelExplainer(score, coded[:BACKGROUND_ROWS])
    return explainer.shap_values(coded[BACKGROUND_ROWS:], l1_reg=False, silent=True)


def against_shap(options: Options) -> None:
    """Explain flagged test rows both ways, after adding a column of noise."""
    table = {}
    for name in TABLES[:1] if options.quick else TABLES:
        X, y = read_problem(name, options.data)
        X["noise"] = np.random.default_rng(0).normal(size=len(X))
        X, X_test, y, _ = train_test_split(X, y, stratify=y, random_state=0)
        model = AutoEUSClassifier(random_state=0).fit(X, y)
        flagged = X_test[model.predict(X_test) == 1]
        few = flagged[: 3 if options.quick else 15]
        model.explain(few)  # compiles

        times = [time.process_time()]
        parts = model.explain(flagged).drop(columns="baseline")
        times.append(time.process_time())
        ours = model.explain(few).drop(columns="baseline").to_numpy()
        times.append(time.process_time())
        theirs = shap_values(model, X, few)
        times.append(time.process_time())
        in_bulk, alone, peer = np.diff(times) / [len(flagged), len(few), len(few)]

        top_three = np.argsort(-theirs, axis=1)[:, :3]
        agrees = top_three == ours.argmax(axis=1)[:, np.newaxis]
        table[name] = {
            "CPU ms a row, all flagged": 1000 * in_bulk,
            f"CPU ms a row, {len(few)} rows": 1000 * alone,
            "SHAP, CPU ms a row": 1000 * peer,
            "times as fast, same rows": peer / alone,
            "top reason in SHAP's top 3": agrees.any(axis=1).mean(),
            "same top reason": agrees[:, 0].mean(),
            "correlation": np.corrcoef(ours.ravel(), theirs.ravel())[0, 1],
            "noise on top": (parts.idxmax(axis="columns") == "noise").mean(),
            "importance of noise": model.feature_importances_[-1],
        }
    show("Against KernelExplainer", table)


if __name__ == "__main__":
    run(__doc__, [against_shap])
