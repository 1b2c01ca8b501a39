"""Fitting a model with another checkout of the package, in a process of its own."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# It names nothing but the public API, which every release has.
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
