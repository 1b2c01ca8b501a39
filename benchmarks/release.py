"""Fitting a model with another checkout of the package, in a process of its own."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.measure import Elapsed

# These name nothing but the public API, which every release has.
_FIT = """
import pickle, sys, time, warnings
import imblearn_eus

warnings.simplefilter("ignore")
jobs, fitted = pickle.load(sys.stdin.buffer), []
for name, params, X, y in [jobs[0], *jobs]:  # the first fit only warms up
    start = time.process_time()
    model = getattr(imblearn_eus, name)(**params).fit(X, y)
    fitted.append((model, time.process_time() - start))
pickle.dump(fitted[1:], sys.stdout.buffer)
"""
_SERVE = """
import pickle, sys, time, warnings
import imblearn_eus

warnings.simplefilter("ignore")
name, params = pickle.load(sys.stdin.buffer)
model = getattr(imblearn_eus, name)(**params)
while call := pickle.load(sys.stdin.buffer):
    wall, cpu = time.perf_counter(), time.process_time()
    answer = getattr(model, call[0])(*call[1:])
    took = time.perf_counter() - wall, time.process_time() - cpu
    pickle.dump((took, None if answer is model else answer), sys.stdout.buffer)
    sys.stdout.flush()
"""


def fit_with(
    checkout: Path, jobs: Sequence[tuple[str, dict[str, Any], Any, Any]]
) -> list[tuple[Any, float]]:
    """Fit each (class name, parameters, X, y); return the models and CPU seconds.

    A model that a release saved answers here as it did there.
    """
    done = subprocess.run(
        [sys.executable, "-c", _FIT],
        input=pickle.dumps(list(jobs)),
        stdout=subprocess.PIPE,
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
        check=True,
    )
    return pickle.loads(done.stdout)


class RemoteModel:
    """An estimator in another process, whose methods return the time they took."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process, self.answer = process, None

    def fit(self, X: Any, y: Any) -> Elapsed:
        """Fit the estimator."""
        return self._call("fit", X, y)

    def predict(self, X: Any) -> Elapsed:
        """Predict, and leave the labels in ``answer``."""
        return self._call("predict", X)

    def send(self, message: object) -> None:
        """Write to the process; None ends it."""
        pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()

    def _call(self, *call: Any) -> Elapsed:
        self.send(call)
        took, self.answer = pickle.load(self.process.stdout)
        return Elapsed(*took)


@contextmanager
def remote_model(checkout: Path, name: str, **params: Any) -> Iterator[RemoteModel]:
    """Start a checkout's estimator, so that it can be timed in turns with others."""
    with subprocess.Popen(
        [sys.executable, "-c", _SERVE],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
    ) as process:
        model = RemoteModel(process)
        model.send((name, params))
        yield model
        model.send(None)


@contextmanager
def released(
    checkout: Path | None, name: str, **params: Any
) -> Iterator[dict[str, RemoteModel]]:
    """Give the release's estimator as an entry for a race, if there is a checkout."""
    if checkout is None:
        yield {}
        return
    with remote_model(checkout, name, **params) as model:
        yield {"released": model}


def predictions(model: Any, X: Any) -> Any:
    """Return the labels that a model predicts, here or in another process."""
    labels = model.predict(X)
    return model.answer if isinstance(model, RemoteModel) else labels
