"""How often the report's intervals cover the truth, and what a large report costs."""

import time

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.command import Options, run, show
from imblearn_eus import AutoEUSClassifier, make_report
from imblearn_eus._data.periods import Periods
from imblearn_eus._report.results import Outcomes, tabulate

# The rows, the log-odds of the class, and what so many rows in a run have in common.
_DESIGNS = {
    "2,000 rows, 10% rare": (2000, -3, None, 1),
    "2,000 rows, 2% rare": (2000, -5, None, 1),
    "400 subjects of 5 rows": (2000, -3, "subjects", 5),
    "200 subjects of 20 rows": (4000, -3, "subjects", 20),
    "100 days of 40 rows": (4000, -3, "days", 40),
}
_FIGURES = "precision", "recall", "f1", "roc_auc", "average_precision", "brier"


def coverage(options: Options) -> None:
    """Draw many samples of one model's answers, and count the intervals that hold."""
    rng, table = np.random.default_rng(0), {}
    for name, (n_rows, *design) in _DESIGNS.items():
        truth = _measure(_draw(rng, 1_000_000, *design, tell=False))
        trials = [
            _measure(_draw(rng, n_rows, *design))
            for _ in range(100 if options.quick else 600)
        ]
        table[name] = {
            key: np.mean(
                [t[key]["low"] <= true["value"] <= t[key]["high"] for t in trials]
            )
            for key, true in truth.items()
        }
    show("The share of 95% intervals that cover the truth", table)


def cost(options: Options) -> None:
    """Time the page for 100,000 dated rows of returning customers."""
    rng, n_rows = np.random.default_rng(0), 110_000
    X = pd.DataFrame(rng.normal(size=(n_rows, 16))).add_prefix("x")
    X["region"] = rng.choice(list("ABCDEFGH"), n_rows)
    X["customer_id"] = rng.integers(n_rows // 4, size=n_rows)
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(X.index // 100, "D")
    y = rng.random(n_rows) < expit(X["x0"] + X["x1"] * X["x2"] - 4)
    model = AutoEUSClassifier(random_state=0).fit(X[:10_000], y[:10_000])
    start = time.process_time()
    page = make_report(model, X[10_000:], y[10_000:], by=["region", "x0"]).to_html()
    found = {"CPU s": time.process_time() - start, "MB": len(page.encode()) / 1e6}
    show("A report on 100,000 rows", {"with two `by` columns": found}, digits=2)


def _draw(
    rng: np.random.Generator,
    n_rows: int,
    intercept: float,
    shared: str | None,
    run_length: int,
    tell: bool = True,
) -> Outcomes:
    """Draw rows whose runs share half of their score's variance, and an unseen risk."""
    units = np.arange(n_rows) // run_length
    seen, unseen = rng.normal(size=(2, units[-1] + 1))[:, units]
    log_odds = intercept + seen + rng.normal(size=n_rows)
    codes = 1 - (rng.random(n_rows) < expit(log_odds + 0.7 * unseen))
    predicted = 1 - (log_odds > intercept + 1.2)
    subjects = units if tell and shared == "subjects" else None
    periods = Periods.cut(units, codes, False) if tell and shared == "days" else None
    scores = expit(log_odds)[:, np.newaxis]
    return Outcomes(codes, predicted, scores, True, np.ones(n_rows), subjects, periods)


def _measure(rows: Outcomes) -> dict[str, dict[str, float]]:
    results = tabulate(rows, ["rare", "common"], {})
    figures = results["classes"][0]["figures"]
    return {"g_mean": results["overall"]["g_mean"], **{k: figures[k] for k in _FIGURES}}


if __name__ == "__main__":
    run(__doc__, [coverage, cost])
