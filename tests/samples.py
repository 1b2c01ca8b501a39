"""Small data sets, quick forms of the estimators, and fresh processes."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from imblearn_eus import (
    AutoEUSClassifier,
    EUSClassifier,
    EUSClassifierCV,
    HybridSVMClassifier,
)
from imblearn_eus._base.checks import has_numba

ROOT = Path(__file__).parents[1]

needs_numba = pytest.mark.skipif(not find_spec("numba"), reason="needs numba")
needs_auto = pytest.mark.skipif(
    not all(map(find_spec, ["lightgbm", "numba", "pandas"])), reason="needs 'auto'"
)
SOLVERS = [pytest.param("smo", marks=needs_numba), "libsvm"]
RULES = ["function_value", "majority_vote", "weighted_vote"]


def noise(seed=0, n_majority=180, n_minority=20, n_features=3):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([0, 1], [n_majority, n_minority]))
    return rng.normal(size=(len(y), n_features)), y


def signal(seed=0, n_majority=180, n_minority=20, n_features=3, shift=1.0):
    X, y = noise(seed, n_majority, n_minority, n_features)
    return X + shift * y[:, None], y


def three_classes(seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([0, 1, 2], [40, 120, 15]))
    return rng.normal(size=(len(y), 3)) + 2.5 * np.eye(3)[y], y


def eus(**params):
    return EUSClassifier(**{"n_estimators": 6, "random_state": 0, **params})


def eus_cv(**params):
    quick = {"Cs": (1, 10), "gammas": (0.25, 1), "cv": 3, "random_state": 0}
    return EUSClassifierCV(**{**quick, **params})


def auto(**params):
    return AutoEUSClassifier(**{"cv": 3, "random_state": 0, **params})


def hybrid(**params):
    return HybridSVMClassifier(**{"cv": 3, "random_state": 0, **params})


def dated_panel(seed=0, n_rows=1200, first_day=0, first_key=0):
    """Return rows of 100 days and 150 subjects, which each have an effect.

    Calls raise the risk in the first 50 days of every 100, and lower it in the rest.
    """
    import pandas as pd

    rng, fixed = np.random.default_rng(seed), np.random.default_rng(first_key)
    day, who = rng.integers(100, size=n_rows), rng.integers(150, size=n_rows)
    size, own = fixed.normal(size=(2, 150))[:, who]
    x, calls = rng.normal(size=(2, n_rows))
    risk = 1.5 * (x + own + np.sin(day / 8) + np.where(day < 50, calls, -calls))
    columns = {
        "when": np.datetime64("2023-01-01") + first_day + day,
        "key": first_key + who,
        "size": size,
        "x": x,
        "calls": calls,
    }
    return pd.DataFrame(columns), (risk + rng.logistic(size=n_rows) > 3).astype(int)


def run_python(code, *arguments, cwd=ROOT, env=None):
    """Run code in a new interpreter, and return what it printed."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


every_estimator = pytest.mark.parametrize("make", [eus, eus_cv, hybrid])
holding_out = pytest.mark.parametrize("make", [eus_cv, hybrid])


def hide_numba(monkeypatch):
    """Act as if numba were missing, whether or not an earlier test has loaded it."""
    monkeypatch.setitem(sys.modules, "numba", None)
    for module in [m for n, m in sys.modules.items() if n.startswith("imblearn_eus.")]:
        if vars(module).get("has_numba") is has_numba:
            monkeypatch.setattr(module, "has_numba", lambda: False)
