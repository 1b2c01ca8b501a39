"""The time that ``read_table`` takes, beside ``pandas.read_csv`` on the same file.

The target is three times pandas' time, plus a second. Times are CPU seconds.
"""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.command import Options, run, show
from imblearn_eus._io.dataset import load_file
from imblearn_eus._io.options import ReadOptions
from imblearn_eus.datasets import read_table

BLOCK = 20_000


def write_table(path: Path, n_rows: int, n_columns: int, mixed: bool) -> None:
    """Write numbers; if ``mixed``, also missing cells, dates and quoted categories."""
    rng, n_block = np.random.default_rng(0), min(n_rows, BLOCK)
    table = pd.DataFrame(rng.normal(size=(n_block, n_columns)).round(5)).add_prefix("x")
    if mixed:
        for name in table.columns[::4]:
            table[name] = rng.choice(["basic", "plus", "family, large", ""], n_block)
        days = pd.to_timedelta(rng.integers(1000, size=n_block), unit="D")
        table["x1"] = pd.Timestamp("2022-01-01") + days
        table["x2"] = table["x2"].mask(rng.random(n_block) < 0.1)
    table["target"] = np.where(rng.random(n_block) < 0.1, "yes", "no")
    header, rows = table.to_csv(index=False).split("\n", 1)
    path.write_text(f"{header}\n{rows * (n_rows // n_block)}")


def cpu_time(call: Callable[[], object], repeats: int) -> float:
    """Return the least CPU time of some calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def measure(title: str, shapes: list[tuple[int, int, bool]], repeats: int) -> None:
    """Time the three readers on a file of each shape."""
    rows = {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for n_rows, n_columns, mixed in shapes:
            write_table(path, n_rows, n_columns, mixed)
            peer = cpu_time(lambda: pd.read_csv(path), repeats)
            own = cpu_time(lambda: read_table(path, "target"), repeats)
            typed = cpu_time(lambda: load_file(path, ReadOptions("target")), repeats)
            rows[f"{n_rows:,} x {n_columns:,}, {'mixed' if mixed else 'numbers'}"] = {
                "MB": path.stat().st_size / 1e6,
                "read_csv (s)": peer,
                "target (s)": 3 * peer + 1,
                "read_table (s)": own,
                "the commands, with column kinds (s)": typed,
            }
    show(title, rows, digits=2)


def wide(options: Options) -> None:
    """Few rows, and ever more columns."""
    widths = [5000] if options.quick else [5000, 10_000, 20_000]
    measure("Wide files", [(200, n, False) for n in widths], 1 if options.quick else 2)


def long(options: Options) -> None:
    """Twenty columns, and ever more rows."""
    lengths = [200_000] if options.quick else [240_000, 1_000_000]
    shapes = [(n, 20, mixed) for mixed in (False, True) for n in lengths]
    measure("Long files", shapes, 1)


if __name__ == "__main__":
    run(__doc__, [wide, long])
