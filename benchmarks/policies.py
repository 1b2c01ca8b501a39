"""Base rates, row costs and monotonic constraints, on real tables."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.command import Options, run, show
from benchmarks.data import read_table
from imblearn_eus import AutoEUSClassifier
from imblearn_eus._base.aliases import Array
from imblearn_eus.exceptions import SchemaDriftWarning
from imblearn_eus.metrics import Cost

# For each table, directions that its field would expect.
CONSTRAINTS = {
    "field/adult": {"education_num": 1, "hours_per_week": 1},
    "field/bank_marketing": {"balance": 1, "campaign": -1},
    "field/credit_default": {"LIMIT_BAL": -1, "PAY_AMT1": -1},
    "field/framingham": {"age": 1, "sysBP": 1, "cigsPerDay": 1},
    "field/htru2": {"profile_kurtosis": 1},
    "field/jm1": {"loc": 1},
    "field/online_shoppers": {"PageValues": 1, "ExitRates": -1},
    "field/seismic_bumps": {"nbumps": 1, "gpuls": 1},
    "tables/lending_club": {"int_rate": 1, "annual_inc": -1},
}
COSTS = {
    "tables/lending_club": ("funded_amnt", 600),
    "field/credit_default": ("LIMIT_BAL", 50_000),
}
_ROWS = 12_000  # half of them to fit on


def _halves(name: str, options: Options) -> list:
    table = read_table(name, options.data)
    table = table.sample(
        min(len(table), _ROWS // (1 + 3 * options.quick)), random_state=0
    )
    labels = table.pop("target")
    y = (labels == labels.value_counts().idxmin()).to_numpy()
    return train_test_split(table, y, test_size=0.5, stratify=y, random_state=0)


def _at_rate(y: Array, rate: float) -> Array:
    """Return weights under which the minority has this share."""
    return np.where(y, rate / y.mean(), (1 - rate) / (1 - y.mean()))


def _worst_step(model: AutoEUSClassifier, X: pd.DataFrame) -> float:
    """Return the largest move of a probability against a constraint, on a fine grid."""
    worst = 0.0
    for column, direction in model.monotonic_cst.items():
        grid = np.sort(np.r_[X[column].quantile(np.linspace(0, 1, 200)), -1e9, 1e9])
        rows = X.iloc[np.arange(50).repeat(len(grid))]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SchemaDriftWarning)
            found = model.predict_proba(rows.assign(**{column: np.tile(grid, 50)}))
        steps = direction * np.diff(found[:, 1].reshape(50, -1))
        worst = max(worst, -steps.min())
    return worst


def rules(options: Options) -> None:
    """Fit each table with and without constraints, and move it to other base rates."""
    rows = {}
    for name, constraints in CONSTRAINTS.items():
        X, X_new, y, y_new = _halves(name, options)
        free, bound = (
            AutoEUSClassifier(monotonic_cst=each, random_state=0).fit(X, y)
            for each in (None, constraints)
        )
        before, after = (
            roc_auc_score(y_new, model.decision_function(X_new))
            for model in (free, bound)
        )
        rows[name] = {"ROC AUC": before, "change with constraints": after - before}
        rows[name]["worst step against one"] = _worst_step(bound, X_new)
        for factor in 0.25, 3:
            rate = factor * y.mean()
            found = free.with_base_rate(rate).predict_proba(X_new)[:, 1]
            mean = np.average(found, weights=_at_rate(y_new, rate))
            rows[name][f"mean probability / rate, at {factor} times"] = mean / rate
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show("Constraints and base rates", table, digits=4)


def costs(options: Options) -> None:
    """Set the loss under row costs beside rules that one would write by hand."""
    rows = {}
    for name, (column, alarm) in COSTS.items():
        X, X_new, y, y_new = _halves(name, options)
        model = AutoEUSClassifier(objective=Cost(column, alarm), random_state=0)
        p, amounts = model.fit(X, y).predict_proba(X_new)[:, 1], X_new[column]
        flat = model.with_objective(Cost(float(X[column].mean()), alarm))
        answers = {
            "row costs": model.predict(X_new),
            "probability times amount": p * amounts > alarm,
            "the mean amount for all": flat.predict(X_new),
        }
        rows[name] = {"estimate": -model.best_score_} | {
            rule: np.mean(amounts * (y_new & ~flagged) + alarm * (~y_new & flagged))
            for rule, flagged in answers.items()
        }
    show("Loss per new row", rows, digits=1)


if __name__ == "__main__":
    run(__doc__, [rules, costs])
