"""AutoEUSClassifier beside AutoGluon, its bagged CatBoost, and an earlier release.

All get the same folds and one thread, and choose their thresholds on their own
held-out scores. AutoGluon needs an environment of its own, with
autogluon.tabular[lightgbm,catboost,xgboost]; name its Python with --autogluon. It takes
about a minute a fold, so pass --memory to keep its scores and the release's. With
--folds 1, each table gets its first fold only.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.auto.accuracy import AUTO, CPU, measure, report, tuned_labels
from benchmarks.auto.problems import COLLECTIONS, Split, splits
from benchmarks.command import Options, run
from imblearn_eus._base.aliases import Array

_CONTESTANT = Path(__file__).parent / "auto" / "contestant.py"
_GOALS = "g_mean", "f1"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

Scores = dict[str, Array]


def field(options: Options) -> None:
    """Compare on twenty public tables of up to 15,000 rows."""
    _compare("field", options)


def tables(options: Options) -> None:
    """Compare on smaller raw tables."""
    _compare("tables", options)


def suite(options: Options) -> None:
    """Compare on numeric sets."""
    _compare("suite", options)


class Contestant(ExitStack):
    """A method in a process of its own, which is never given the test labels."""

    def __init__(
        self, method: str, python: Path, checkout: Path | None, memory: Path | None
    ) -> None:
        super().__init__()
        self.command, self.memory = [python, _CONTESTANT, method], memory
        self.settings = os.environ | _ONE_THREAD
        if checkout is not None:
            self.settings["PYTHONPATH"] = str(checkout.resolve())

    def scores(self, split: Split, key: str) -> Scores:
        """Return a fold's scores, from memory if they are there."""
        if self.memory is None:
            return self._fit(split)
        if not (path := self.memory / f"{key}.npz").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, **self._fit(split))
        with np.load(path) as saved:
            return dict(saved)

    @cached_property
    def _process(self) -> Popen[str]:
        pipes = {"stdin": PIPE, "stdout": PIPE, "text": True}
        return self.enter_context(Popen(self.command, env=self.settings, **pipes))

    def _fit(self, split: Split) -> Scores:
        with TemporaryDirectory() as name:
            folder, train = Path(name), split.X_train.assign(target=split.y_train)
            pd.concat([train, split.X_test]).to_csv(folder / "table.csv", index=False)
            print(folder, file=self._process.stdin, flush=True)
            if not self._process.stdout.readline():
                raise RuntimeError(f"{self.command[2]} failed; its error is above.")
            with np.load(folder / "scores.npz") as saved:
                return dict(saved)


def _compare(collection: str, options: Options) -> None:
    python, here, memory = (
        Path(sys.executable),
        Path(__file__).parents[1],
        options.memory,
    )
    with (
        Contestant("auto", python, here, None) as auto,
        Contestant("auto", python, options.released, memory) as released,
        Contestant("autogluon", options.autogluon, None, memory) as autogluon,
    ):
        rows = []
        for name, key, split in _folds(collection, options):
            found = {AUTO: auto.scores(split, key)}
            if options.released is not None:
                found["Released"] = released.scores(split, f"{key}-released")
            if options.autogluon is not None:
                both = found["AutoGluon"] = autogluon.scores(split, f"{key}-autogluon")
                found["Its bagged CatBoost"] = {
                    part: both[f"catboost_{part}"] for part in ("held_out", "test")
                }
            rows += [
                {"set": name, "method": method} | _measure(split, scores)
                for method, scores in found.items()
            ]
    report(collection, rows)


def _folds(collection: str, options: Options) -> Iterator[tuple[str, str, Split]]:
    """Yield a table's short name, a fold's name in the memory, and the fold."""
    for name in COLLECTIONS[collection][: 2 if options.quick else None]:
        for fold, split in enumerate(islice(splits(name, options.data), options.folds)):
            yield name.rpartition("/")[2], f"{name}/{fold}", split


def _measure(split: Split, found: Scores) -> dict[str, float]:
    labels = [
        found[goal]
        if goal in found
        else tuned_labels(found["held_out"], split.y_train, found["test"], goal)
        for goal in _GOALS
    ]
    scores = np.column_stack([1 - found["test"], found["test"]])
    seconds = float(found.get("seconds", np.nan))
    return measure(split.y_test, scores, *labels) | {CPU: seconds}


if __name__ == "__main__":
    run(__doc__, [field, tables, suite])
