"""What every benchmark command shares: its options, its header and its tables."""

import argparse
import os
import platform
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from benchmarks.data import MissingDataError


@dataclass(frozen=True)
class Options:
    """The command line of a benchmark."""

    data: Path | None
    output: Path
    memory: Path | None
    quick: bool
    folds: int | None = None
    jobs: int = 2
    seeds: int | None = None
    released: Path | None = None
    autogluon: Path | None = None

    @property
    def cpu(self) -> bool:
        """Whether to compare CPU times, which other programs disturb less."""
        return self.jobs == 1


Part = Callable[[Options], None]


def run(description: str | None, available: Sequence[Part]) -> None:
    """Run the parts that the command line names. One that lacks data stops no other."""
    parts = {part.__name__: part for part in available}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="see benchmarks/README.md")
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--quick", action="store_true", help="a short, rough run")
    parser.add_argument(
        "--output", type=Path, default=Path("build"), help="the folder for figures"
    )
    parser.add_argument(
        "--memory", type=Path, help="keep comparisons' fits here, to resume a long run"
    )
    parser.add_argument(
        "--folds", type=int, help="folds of a comparison (default: five, made twice)"
    )
    parser.add_argument(
        "--jobs", type=int, default=2, help="n_jobs; with 1, races are in CPU time"
    )
    parser.add_argument(
        "--released", type=Path, help="a checkout of the release to compare with"
    )
    parser.add_argument(
        "--autogluon", type=Path, help="the Python of an environment with AutoGluon"
    )
    parser.add_argument("--seeds", type=int, help="seeds of the papers' real problems")
    given = parser.parse_args()
    if given.data is not None and not given.data.is_dir():
        parser.error(f"--data must be a folder, and {given.data} is not.")
    if given.released is not None and not (given.released / "imblearn_eus").is_dir():
        parser.error(f"--released must be a checkout, and {given.released} is not.")
    packages = "imblearn-eus", "scikit-learn", "imbalanced-learn", "numpy", "numba"
    print(
        f"{os.cpu_count()} {platform.machine()} cores,",
        f"Python {platform.python_version()},",
        ", ".join(f"{name} {version(name)}" for name in packages),
    )
    options = Options(**{f.name: getattr(given, f.name) for f in fields(Options)})
    missing = []
    for name in given.only:
        try:
            parts[name](options)
        except MissingDataError as error:
            missing.append(f"Skipped {name}: {error}")
    if missing:
        sys.exit("\n".join(missing))


def show(
    title: str, table: pd.DataFrame | Mapping[str, object], digits: int = 3
) -> None:
    """Print a Markdown table; a mapping gives a row for each of its keys."""
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame.from_dict(table, orient="index")

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return "" if pd.isna(cell) else f"{cell:,.{digits}f}"
        return str(cell)

    lines = [["", *table.columns], ["---", *["--:"] * table.shape[1]]]
    lines += [[text(cell) for cell in row] for row in table.itertuples()]
    rows = (f"| {' | '.join(map(str, line))} |" for line in lines)
    print(f"\n### {title}\n", *rows, sep="\n", flush=True)
