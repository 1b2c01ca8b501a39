"""How long the README's first command takes, and ``compare`` with no file."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import Options, run, show
from benchmarks.measure import timed

COMMANDS = {
    "fit": "fit --max-flagged 5% --model bills.eus --output list.xlsx --top 5% "
    "--reasons 2 --report report.html",
    "compare": "compare",
}


def first_minute(options: Options) -> None:
    """Time a first run, which compiles, and unless --quick, a second."""
    rows = {}
    for name, command in COMMANDS.items():
        words = [*command.split(), f"--jobs={options.jobs}"]
        with TemporaryDirectory() as folder:
            for which in ("first",) if options.quick else ("first", "second"):
                rows[f"{name}, {which} run"] = _time_command(words, folder)
    show(f"With --jobs {options.jobs}", rows, digits=1)


def _time_command(words: list[str], folder: str) -> dict[str, float]:
    """Run the command, with numba's cache in ``folder``."""
    paths = {"PYTHONPATH": str(Path(__file__).parents[1]), "NUMBA_CACHE_DIR": folder}
    before = _children_cpu()
    seconds = timed(
        lambda: subprocess.run(
            [sys.executable, "-m", "imblearn_eus", *words],
            stdout=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | paths,
            check=True,
        )
    )
    return {"s": seconds, "CPU s": _children_cpu() - before}


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    run(__doc__, [first_minute])
