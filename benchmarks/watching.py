"""A model in use: how quickly it scores one record, and whether it notices drift.

Each model is fitted on at most half of a public table, and at most 10,000 rows. Batches
are drawn from the other rows. ``--quick`` takes a fifth of the rows and the batches.
"""

import json
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.command import Options, run, show
from benchmarks.data import MissingDataError, read_table
from imblearn_eus import AutoEUSClassifier
from imblearn_eus.exceptions import SchemaDriftWarning

SERVED = "adult", "amazon_access", "cab_cancellations", "hr_job_change", "no_shows"
SIZES = 50, 500, 50_000

Fitted = tuple[AutoEUSClassifier, pd.DataFrame, pd.Series, pd.DataFrame]


@cache
def _fit(name: str, options: Options) -> Fitted:
    X = read_table(f"field/{name}", options.data).sample(frac=1, random_state=0)
    y, cut = X.pop("target"), min(2000 if options.quick else 10_000, len(X) // 2)
    model = AutoEUSClassifier(n_jobs=options.jobs, random_state=0)
    return model.fit(X[:cut], y[:cut]).set_params(n_jobs=1), X[:cut], y[:cut], X[cut:]


def _times(
    call: Callable[[object], object], rows: list, options: Options
) -> np.ndarray:
    clock, times = time.thread_time if options.cpu else time.perf_counter, []
    for row in rows[:1] + rows:
        start = clock()
        call(row)
        times.append(clock() - start)
    return np.array(times[1:]) * 1000


def records(options: Options) -> None:
    """Time one record, beside default CatBoost given one row as a list."""
    from catboost import CatBoostClassifier

    rows = {}
    for name in SERVED:
        model, X, y, new = _fit(name, options)
        texts = list(X.select_dtypes(exclude="number"))
        filled = dict.fromkeys(texts, "")
        peer = CatBoostClassifier(
            iterations=100 if options.quick else None,
            cat_features=texts,
            thread_count=options.jobs,
            verbose=False,
            allow_writing_files=False,
        ).fit(X.fillna(filled), y)
        dicts = json.loads(new[:1000].to_json(orient="records"))
        lists = new[:1000].fillna(filled).to_numpy().tolist()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SchemaDriftWarning)
            ours = _times(model.predict_proba, dicts, options)
            reasons = _times(model.explain, dicts[:20], options)
        theirs = _times(peer.predict_proba, lists, options)
        rows[name] = {
            "ours, median": np.median(ours),
            "CatBoost, median": np.median(theirs),
            "ours, 99th": np.quantile(ours, 0.99),
            "CatBoost, 99th": np.quantile(theirs, 0.99),
            "reasons, median": np.median(reasons),
        }
    show("Milliseconds for one record", rows)


def _warns(model: AutoEUSClassifier, X: pd.DataFrame) -> bool:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(X)
    return any("relies on" in str(each.message) for each in caught)


def _changes(
    batch: pd.DataFrame, used: list[str], rng: np.random.Generator
) -> Iterator[tuple[str, str, pd.Series]]:
    """Yield each kind of change, to a random column in which it changes a tenth."""
    varied = [
        c for c in used if batch[c].value_counts(dropna=False).max() < 0.9 * len(batch)
    ]
    numbers = [c for c in varied if batch[c].dtype.kind in "iuf"]
    if numbers:
        cells = batch[name := rng.choice(numbers)]
        yield "units", name, cells * rng.choice([0.01, 2.2, 30, 100])
        yield "shift", name, cells + cells.std() / 2
    if varied:
        cells = batch[name := rng.choice(varied)]
        yield "constant", name, pd.Series(cells.dropna().iloc[0], batch.index)
        yield "gaps", name, cells.mask(rng.random(len(cells)) < 0.3)


def drift(options: Options) -> None:
    """Count the alarms on clean batches, and the changes that are found in 500 rows."""
    if options.data is None:
        raise MissingDataError("The field tables need the --data folder.")
    names = [path.name.split(".")[0] for path in sorted(options.data.glob("field/*"))]
    rng, rows = np.random.default_rng(0), {}
    for name in names:
        model, _, _, new = _fit(name, options)
        kinds = model.columns_
        used = [c for c in kinds if kinds[c] in ("numeric", "categorical")]
        found: dict[str, list[bool]] = {}
        for size in SIZES:
            # The largest batch is all the other rows, if they are fewer.
            for _ in range(1 if size > 500 else 4 if options.quick else 20):
                batch = new.sample(min(size, len(new)), random_state=rng)
                marked = model.drift(batch)["drifted"].any()
                found.setdefault(f"clean, {size:,}", []).append(marked)
                found.setdefault("clean, warns", []).append(_warns(model, batch))
                for kind, column, cells in (
                    _changes(batch, used, rng) if size == 500 else ()
                ):
                    table = model.drift(batch.assign(**{column: cells}))
                    found.setdefault(kind, []).append(table["drifted"][column])
        rows[name] = {key: np.mean(marks) for key, marks in found.items()}
        table = model._reader.parse(batch := new[:500])
        check = _times(model._warn_of_gross_changes, [table] * 5, options)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SchemaDriftWarning)
            whole = _times(model.predict, [batch] * 5, options)
        rows[name]["check's time"] = np.median(check) / np.median(whole)
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show("Shares of batches", table)


if __name__ == "__main__":
    run(__doc__, [records, drift])
