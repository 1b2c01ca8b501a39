"""A small table of customers, and a model that the ``fit`` command made of it."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from imblearn_eus._cli import main
from tests.cli.conftest import Run

pd = pytest.importorskip("pandas")
pytest.importorskip("lightgbm")
pytest.importorskip("skops")


def customers(seed, n_rows):
    """Return text cells. Calls, the monthly plan and the branch "03" lead to churn."""
    rng = np.random.default_rng(seed)
    calls, spend = rng.poisson(2, n_rows), rng.uniform(900, 3000, n_rows)
    plan = rng.choice(["Monthly", "Yearly", "Für immer"], n_rows)
    branch = rng.choice(["01", "02", "03"], n_rows)
    risk = calls + 2 * (plan == "Monthly") + 2 * (branch == "03")
    days = pd.to_timedelta(rng.integers(700, size=n_rows), unit="D")
    columns = {
        "id": [f"{row:06}" for row in range(n_rows)],
        "joined": (pd.Timestamp("2023-01-01") + days).strftime("%Y-%m-%d"),
        "plan": plan,
        "branch": branch,
        "calls": calls,
        "spend": [f"{value:.2f}" if value > 1000 else "" for value in spend],
        "churn": np.where(risk + rng.normal(size=n_rows) > 5.2, "left", "stayed"),
    }
    return pd.DataFrame(columns).astype(str)


def command(*arguments):
    """Run the command line on one core. Each argument is split at spaces."""
    words = [word for part in arguments for word in str(part).split()]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([*words, "--jobs", "1"])
    return Run(status, out.getvalue(), err.getvalue())


def listed(run):
    """Return the table that a clean run wrote."""
    assert (run.status, run.err) == (0, ""), run.err
    return pd.read_csv(io.StringIO(run.out), dtype={"id": str})


@cache
def _fitted():
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        customers(0, 300).to_csv("old.csv", index=False)
        run = command("fit old.csv --target churn --max-flagged 20% --model model.eus")
        return run, Path("model.eus").read_bytes()


@pytest.fixture
def fit_run(tmp_path, monkeypatch):
    """Work in a folder with model.eus and new.csv, and return what ``fit`` said."""
    run, content = _fitted()
    monkeypatch.chdir(tmp_path)
    Path("model.eus").write_bytes(content)
    customers(1, 60).to_csv("new.csv", index=False)
    return run
