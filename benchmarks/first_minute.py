"""How long ``imblearn-eus compare`` takes with no file; with --released, beside it."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.command import Options, run, show
from benchmarks.measure import timed


def first_minute(options: Options) -> None:
    """Time a first run, which compiles, and unless --quick, a second."""
    checkouts = {"this version": Path(__file__).parents[1]}
    if options.released is not None:
        checkouts["released"] = options.released
    rows = {}
    for name, checkout in checkouts.items():
        with TemporaryDirectory() as folder:
            rows[name] = _time_command(checkout, Path(folder), options.jobs, "first")
            if not options.quick:
                rows[name] |= _time_command(
                    checkout, Path(folder), options.jobs, "second"
                )
    table = pd.DataFrame.from_dict(rows, orient="index")
    if options.released is not None:
        table.loc["ratio"] = table.loc["this version"] / table.loc["released"]
    show(f"imblearn-eus compare --jobs {options.jobs}", table, digits=2)


def _time_command(
    checkout: Path, folder: Path, n_jobs: int, which: str
) -> dict[str, float]:
    """Run the command, with numba's cache in ``folder``."""
    scores = folder / "scores.csv"
    command = [sys.executable, "-m", "imblearn_eus", "compare", f"--jobs={n_jobs}"]
    paths = {"PYTHONPATH": str(checkout.resolve()), "NUMBA_CACHE_DIR": str(folder)}
    before = _children_cpu()
    seconds = timed(
        lambda: subprocess.run(
            [*command, f"--scores={scores}"],
            stdout=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | paths,
            check=True,
        )
    )
    return {
        "methods": float(pd.read_csv(scores).dropna()["method"].nunique()),
        f"{which} run, s": seconds,
        f"{which} run, CPU s": _children_cpu() - before,
    }


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    run(__doc__, [first_minute])
