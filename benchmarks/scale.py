"""Time and memory at a usual size and at ten times it, along each axis."""

import resource
import signal
import tempfile
import time
import warnings
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from joblib import parallel_config
from scipy import sparse

from benchmarks.command import Options, run, show
from benchmarks.measure import MIB, in_fresh_process, time_and_memory, timed
from benchmarks.release import predictions, remote_model
from imblearn_eus import EUSClassifier, EUSClassifierCV, HybridSVMClassifier
from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus.exceptions import ProblemSizeWarning
from imblearn_eus.metrics import g_mean_score

CELLS_PER_SPARSE_ROW = 50
CAP_BYTES, CAP_SECONDS = 2 * 2**30, 60


@dataclass(frozen=True)
class Case:
    """An estimator, and the sizes of two overlapping Gaussian classes."""

    estimator: type = EUSClassifier
    majority: int = 20_000
    minority: int = 500
    features: int = 20
    members: int = 30
    predicted: int = 10_000
    storage: str = "dense"  # or "mapped", or "sparse"

    def model(self) -> Estimator:
        """Return the estimator, unfitted."""
        own = {"n_estimators": self.members} if self.estimator is EUSClassifier else {}
        return self.estimator(n_jobs=2, random_state=0, **own)

    def draw(self, n_majority: int, n_minority: int, seed: int) -> tuple[Table, Array]:
        """Return rows whose first ten features tell the classes apart."""
        rng = np.random.default_rng(seed)
        y = rng.permutation(np.repeat([0, 1], [n_majority, n_minority]))
        width = CELLS_PER_SPARSE_ROW if self.storage == "sparse" else self.features
        cells = rng.standard_normal((len(y), width))
        cells[y == 1, :10] += 1.2
        if self.storage != "sparse":
            return cells, y
        columns = rng.integers(10, self.features, cells.shape)
        columns[:, :10] = np.arange(10)
        places = np.repeat(np.arange(len(y)), width), columns.ravel()
        return sparse.csr_array((cells.ravel(), places), (len(y), self.features)), y


_CV = Case(EUSClassifierCV)
_HYBRID = Case(HybridSVMClassifier, majority=2000, minority=200)
AXES = [
    ("majority", Case(majority=200_000)),
    ("majority", Case(majority=500_000, storage="mapped")),
    ("minority", Case(majority=200_000, minority=2000)),
    ("features", Case(features=500)),
    ("features", Case(features=10_000, storage="sparse", predicted=1000)),
    ("members", Case()),
    ("predicted", Case(predicted=200_000)),
    ("majority", replace(_CV, majority=200_000)),
    ("majority", replace(_CV, majority=500_000, storage="mapped")),
    ("minority", replace(_CV, majority=200_000, minority=2000)),
    ("features", replace(_CV, majority=5000, features=500, predicted=1000)),
    ("predicted", replace(_CV, predicted=200_000)),
    ("majority", _HYBRID),
    ("features", replace(_HYBRID, features=500, predicted=1000)),
    ("predicted", replace(_HYBRID, predicted=200_000)),
]
PAST_THE_LIMITS = {
    "EUSClassifier, 200,000 minority rows": Case(majority=10**6, minority=200_000),
    "HybridSVMClassifier, a million rows": replace(_HYBRID, majority=10**6),
    "EUSClassifierCV, 100,000 sparse features": replace(
        _CV, features=100_000, storage="sparse"
    ),
}


def _measure(case: Case) -> dict[str, float]:
    # In threads, so that the workers' memory is this process's.
    with tempfile.TemporaryDirectory() as folder, parallel_config("threading"):
        X, y = case.draw(case.majority, case.minority, seed=0)
        if case.storage == "mapped":
            np.save(file := Path(folder, "X.npy"), X)
            X = np.load(file, mmap_mode="r")
        X_new, y_new = case.draw(case.predicted // 2, case.predicted // 2, seed=1)
        model = case.model()
        model.fit(*case.draw(100, 20, seed=2))  # loads the compiled solver
        fit_time, fit_memory = time_and_memory(fit := partial(model.fit, X, y))
        if fit_time < 1:
            fit_time = float(np.median([timed(fit) for _ in range(7)]))
        answers = []
        seconds, memory = time_and_memory(lambda: answers.append(model.predict(X_new)))
    return {
        "fit, s": fit_time,
        "fit, MiB": fit_memory,
        "predict, s": seconds,
        "predict, MiB": max(memory - answers[0].nbytes / MIB, 0.0),
        "G-mean": g_mean_score(y_new, answers[0], pos_label=1),
    }


def growth(options: Options) -> None:
    """Measure each case, and the same with one size ten times as large."""
    rows = {}
    for axis, case in AXES[:1] if options.quick else AXES:
        size = getattr(case, axis)
        cases = case, replace(case, **{axis: 10 * size})
        small, large = (in_fresh_process(_measure, each) for each in cases)
        storage = "" if case.storage == "dense" else f", {case.storage}"
        name = f"{case.estimator.__name__}: {axis} {size:,} → {10 * size:,}{storage}"
        rows[name] = {
            key: " → ".join(
                f"{found[key]:.{0 if 'MiB' in key else 2 + (found[key] < 0.1)}f}"
                for found in (small, large)
            )
            for key in small
        }
    show("Growth", rows)


def large_minority(options: Options) -> None:
    """Fit 20,000 minority rows with this checkout, and with the --released one.

    Two members stand for the thirty, which all take about as long.
    """
    case = Case(majority=200_000, minority=2000 if options.quick else 20_000)
    X, y = case.draw(case.majority, case.minority, seed=0)
    X_new, y_new = case.draw(5000, 5000, seed=1)
    checkouts = {"ours": Path(__file__).parents[1], "released": options.released}
    rows = {}
    for name, checkout in checkouts.items():
        if checkout is None:
            continue
        settings = {"n_estimators": 2, "n_jobs": options.jobs, "random_state": 0}
        with remote_model(checkout, "EUSClassifier", **settings) as model:
            model.fit(*case.draw(100, 20, seed=2))  # loads the compiled solver
            fit, pid = partial(model.fit, X, y), model.process.pid
            seconds, memory = time_and_memory(fit, pid, options.cpu)
            rows[name] = {
                "fit, CPU s" if options.cpu else "fit, s": seconds,
                "fit with a copy of X, MiB": memory,
                "G-mean": g_mean_score(y_new, predictions(model, X_new), pos_label=1),
            }
    show(f"{case.minority:,} minority rows, two members, n_jobs={options.jobs}", rows)


def _try_under_caps(case: Case) -> dict[str, object]:
    X, y = case.draw(case.majority, case.minority, seed=0)
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    signal.alarm(CAP_SECONDS)
    warnings.simplefilter("error", ProblemSizeWarning)
    answer, start = "none", time.perf_counter()
    try:
        case.model().fit(X, y)
    except (ProblemSizeWarning, TypeError) as error:
        answer = f"{type(error).__name__}: {error}"
    return {"seconds": time.perf_counter() - start, "answer": answer}


def limits(options: Options) -> None:
    """Go past the stated limits, with memory and time capped."""
    rows = {k: in_fresh_process(_try_under_caps, v) for k, v in PAST_THE_LIMITS.items()}
    show(f"Past the limits, within {CAP_BYTES / MIB:.0f} MiB and {CAP_SECONDS} s", rows)


if __name__ == "__main__":
    run(__doc__, [growth, large_minority, limits])
