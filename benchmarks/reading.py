"""The time and memory that ``read_table`` takes, beside ``pandas.read_csv``.

The target is 1.5 times pandas' time on a million rows. Times are CPU seconds.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.command import Options, run, show
from benchmarks.data import MissingDataError
from benchmarks.measure import in_fresh_process, median_times, time_and_memory, timed
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._cli.arguments import make_parser
from imblearn_eus._cli.dataset import load_file
from imblearn_eus.datasets import read_table

# The files of the data folder that name no label "target".
FLAGS = {
    "ecoli.data": "--no-header --target 9",
    "haberman.csv": "--no-header --target 4",
    "breast-cancer-wisconsin.data": "--no-header --target 11",
    "german_credit.csv": "--target default",
    "ecommerce.xlsx": "--target Churn",
}
BLOCK = 20_000


def write_table(path: Path, n_rows: int, n_columns: int, content: str | int) -> None:
    """Write "numbers", "integers", "mixed" cells, or text cells of some length."""
    rng, n_block = np.random.default_rng(0), min(n_rows, BLOCK)
    table = pd.DataFrame(rng.normal(size=(n_block, n_columns)).round(5)).add_prefix("x")
    if content == "integers":
        table = (table * 1000).astype(int)
    elif content == "mixed":  # with missing cells, dates and quoted categories
        for name in table.columns[::4]:
            table[name] = rng.choice(["basic", "plus", "family, large", ""], n_block)
        days = pd.to_timedelta(rng.integers(1000, size=n_block), unit="D")
        table["x1"] = pd.Timestamp("2022-01-01") + days
        table["x2"] = table["x2"].mask(rng.random(n_block) < 0.1)
    elif isinstance(content, int):
        table["x0"] = table["x0"].astype(str) + ' a "b",\nc ' * (content // 10)
    table["target"] = np.where(rng.random(n_block) < 0.1, "yes", "no")
    header, rows = table.to_csv(index=False).split("\n", 1)
    path.write_text(f"{header}\n{rows * (n_rows // n_block)}")


def against_pandas(options: Options) -> None:
    """Twenty columns, and a million rows."""
    rows, n_rows = {}, 200_000 if options.quick else 1_000_000
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        calls = {
            "read_csv (s)": lambda: pd.read_csv(path),
            "read_table (s)": lambda: read_table(path, "target"),
        }
        for content in "numbers", "integers", "mixed":
            write_table(path, n_rows, 20, content)
            times = median_times(calls, 1 if options.quick else 3, cpu=True)
            ratio = times["read_table (s)"] / times["read_csv (s)"]
            rows[content] = {"MB": path.stat().st_size / 1e6, **times, "ratio": ratio}
    show(f"{n_rows:,} rows of 20 columns", rows, digits=2)


def cost(path: Path) -> tuple[float, float]:
    """Return the seconds and the MiB that reading takes, after the imports."""
    write_table(small := path.with_name("small.csv"), 100, 4, "mixed")
    read_table(small)
    return time_and_memory(lambda: read_table(path, "target"), cpu=True)


def growth(options: Options) -> None:
    """Ten times the rows, the columns or the length of a cell."""
    size, rows = 2 if options.quick else 10, {}
    shapes = {
        "rows": lambda n: (n * 10_000, 20, "mixed"),
        "columns": lambda n: (200, n * 200, "numbers"),
        "cell length": lambda n: (200, 4, n * 2000),
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, shape in shapes.items():
            costs = []
            for n in size, 10 * size:
                write_table(path, *shape(n))
                costs.append(in_fresh_process(cost, path))
            rows[f"{name}, to {' x '.join(map(str, shape(10 * size)))}"] = {
                "s": costs[1][0],
                "times as long": costs[1][0] / costs[0][0],
                "MiB": costs[1][1],
                "times the memory": costs[1][1] / costs[0][1],
            }
    show("Ten times the size", rows, digits=1)


def limits(options: Options) -> None:
    """Time the refusal of files that are past a limit."""

    def refuse(path: Path) -> None:
        try:
            read_table(path)
        except ValueError as error:
            if "limit" in str(error):
                return
            raise
        raise AssertionError(f"{path.name} was read.")

    rows = {}
    with TemporaryDirectory() as folder:
        for name, text, size in [
            ("100,001 columns.csv", ("1," * 100_000 + "1\n") * 50, None),
            ("a line of 30 MB.csv", "a,b\n1," + "x" * 30_000_000, None),
            ("11 GB.csv", "a,b\n1,2\n", 11 * 10**9),
            ("600 MB.xlsx", "", 6 * 10**8),
        ]:
            with (path := Path(folder, name)).open("w") as file:
                file.write(text)
                file.truncate(size)  # which leaves a hole, and takes no disk
            rows[name] = {"s": timed(lambda path=path: refuse(path), cpu=True)}
    show("Past a limit", rows, digits=2)


def real_files(options: Options) -> None:
    """Every file of the data folder as the commands read it, and its warnings."""
    if options.data is None:
        raise MissingDataError("it needs --data.")
    paths = [*options.data.rglob("*.csv.gz"), *options.data.glob("files/*")]
    n_clean = 0
    for path in sorted(paths):
        usual = "--target target" * path.name.endswith(".csv.gz")
        flags = make_parser().parse_args(
            ["compare", *FLAGS.get(path.name, usual).split()]
        )
        with collect_warnings() as warnings:
            load_file(path, flags)
        n_clean += not warnings
        for warning in warnings:
            print(f"- {path.name}: {warning}")
    print(f"\n{n_clean} of {len(paths)} files were read with no warning.")


if __name__ == "__main__":
    run(__doc__, [against_pandas, growth, limits, real_files])
