"""Exported models in ONNX Runtime, beside the models themselves, on one thread.

The probabilities must be within 1e-5 of the model's on 99.9% of rows. Each model is
fitted on 10,000 rows of a public table, and scores up to 10,000 others. ``--quick``
takes a fifth of both.
"""

import time
import warnings

import numpy as np
import onnxruntime
import pandas as pd

from benchmarks.command import Options, run, show
from benchmarks.data import read_table
from benchmarks.measure import median_times
from imblearn_eus import AutoEUSClassifier, to_onnx
from imblearn_eus._base.aliases import Array
from imblearn_eus.exceptions import SchemaDriftWarning

TABLES = "adult", "amazon_access", "cab_cancellations", "hr_job_change", "no_shows"


def to_feed(session: onnxruntime.InferenceSession, X: pd.DataFrame) -> dict[str, Array]:
    """Return a table, as pandas read it from a file, in the form of the inputs."""
    feed = {}
    for each in session.get_inputs():
        cells = X[each.name]
        if each.type == "tensor(string)":
            feed[each.name] = cells.fillna("").astype(str).to_numpy(object)[:, None]
            continue
        if cells.dtype.kind not in "biuf":
            cells = (pd.to_datetime(cells) - pd.Timestamp(0)).dt.total_seconds()
        feed[each.name] = cells.to_numpy(float)[:, None]
    return feed


def field(options: Options) -> None:
    """Compare the answers and the speed on five tables."""
    rows = {name: _measure(name, options) for name in TABLES}
    show("ONNX Runtime against the model", rows, digits=1)


def _measure(name: str, options: Options) -> dict[str, object]:
    size = 2000 if options.quick else 10_000
    X = read_table(f"field/{name}", options.data).sample(frac=1, random_state=0)
    y, cut = X.pop("target"), min(size, len(X) * 2 // 3)
    model = AutoEUSClassifier(n_jobs=options.jobs, random_state=0)
    model.fit(X[:cut], y[:cut]).set_params(n_jobs=1)
    new, saved = X[cut : cut + size], to_onnx(model).SerializeToString()

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(saved, settings)
    feed = to_feed(session, new)
    labels, _, probabilities = session.run(None, feed)
    gaps = np.abs(probabilities - model.predict_proba(new)).max(axis=1)

    clock, singles = time.thread_time if options.cpu else time.perf_counter, []
    for row in range(1000):
        one, start = {key: cells[[row]] for key, cells in feed.items()}, clock()
        session.run(None, one)
        singles.append(1e3 * (clock() - start))
    calls = {
        "ONNX": lambda: session.run(None, feed),
        "Python": lambda: model.predict_proba(new),
    }
    batch = median_times(calls, 3, options.cpu)
    return {
        "rows": f"{len(new):,}",
        "within 1e-5": f"{np.mean(gaps <= 1e-5):.2%}",
        "largest difference": f"{gaps.max():.0e}",
        "other labels": np.count_nonzero(labels != model.predict(new)),
        "one row (ms)": f"{np.median(singles):.2f}",
        "99th percentile": f"{np.quantile(singles, 0.99):.2f}",
        **{f"batch, {key} (µs a row)": 1e6 * t / len(new) for key, t in batch.items()},
        "file (MB)": len(saved) / 1e6,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", SchemaDriftWarning)
    run(__doc__, [field])
