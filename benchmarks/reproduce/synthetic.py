"""Kang and Cho's checkerboards and spiral: their Figs. 1 to 4, 7 and 8."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from benchmarks.command import Options, show
from benchmarks.data import Problem, split_at
from benchmarks.reproduce import figures
from benchmarks.reproduce.methods import BASELINES, RULES, paper_methods, tuned
from imblearn_eus import compare_datasets
from imblearn_eus.datasets import make_checkerboard, make_spiral

TEST_ROWS = 5000  # of each class
_TUNING_SEED, _TEST_SEEDS = 1000, 2000  # apart from the training sets' seeds
_SAMPLED = ["no sampling", "under-sampling", *RULES]


@dataclass(frozen=True)
class Shape:
    """One of the paper's three synthetic problems."""

    name: str
    make: Callable[..., Problem]
    n_minority: int
    ratios: tuple[int, ...]
    paper: tuple[float, ...] | None = None  # G-mean without sampling

    def draw(self, ratio: int, seed: int) -> Problem:
        """Return a training set."""
        return self.make(self.n_minority, ratio, random_state=seed)

    def choose_svc(self) -> SVC:
        """Tune on a balanced sample of its own, once for all methods and ratios."""
        [plain] = paper_methods(SVC(), ["no sampling"]).values()
        search = tuned(plain, [1, 10, 100, 1000], [0.5, 1, 2, 4, 8, 16, 32], n_folds=10)
        return search.fit(*self.draw(1, _TUNING_SEED)).best_estimator_[-1]


_WIDE = 5, 10, 30, 50, 100
BOARD_A = Shape("Checkerboard A", make_checkerboard, 320, (1, 3, 5, 10, 30, 50))
BOARD_B = Shape(
    "Checkerboard B", make_checkerboard, 80, _WIDE, (0.732, 0.663, 0.498, 0.335, 0.316)
)
SPIRAL = Shape("Spiral", make_spiral, 80, _WIDE, (0.756, 0.724, 0.700, 0.568, 0.524))


def boundaries(options: Options) -> None:
    """Draw what one SVM, one under-sample and EUS make of each problem."""
    folder = options.output
    figures.boundaries(_panels(BOARD_A, ["no sampling", "FVA"]), folder / "fig1.png")
    three = ["no sampling", "under-sampling", "FVA"]
    for shape, file in ((BOARD_B, "fig7-checkerboard"), (SPIRAL, "fig7-spiral")):
        figures.boundaries(_panels(shape, three), folder / f"{file}.png")
    figures.overview(_panels(SPIRAL, three, (30,)), folder / "boundaries.png")


def ratios(options: Options) -> None:
    """Score the methods at every ratio, on fresh test sets."""
    scores = {
        BOARD_A.name: _score(BOARD_A, [*BASELINES, "FVA"], options),
        BOARD_B.name: _score(BOARD_B, _SAMPLED, options),
        SPIRAL.name: _score(SPIRAL, _SAMPLED, options),
    }
    board_a, board_b, folder = (
        scores[BOARD_A.name],
        scores[BOARD_B.name],
        options.output,
    )
    metrics = {"Checkerboard A, no sampling": board_a["no sampling"]}
    figures.metrics(metrics, folder / "fig2.png")
    figures.baselines(board_a, folder / "fig3.png")
    metrics = {
        "A, under-sampling": board_a["under-sampling"],
        "B, under-sampling": board_b["under-sampling"],
        "B, EUS": board_b["FVA"],
    }
    figures.metrics(metrics, folder / "fig4.png")
    del scores[BOARD_A.name]
    figures.rules(scores, folder / "fig8.png")


def _panels(
    shape: Shape, names: list[str], ratios: tuple[int, ...] | None = None
) -> figures.Panels:
    svc, panels = shape.choose_svc(), {}
    for ratio in ratios or shape.ratios:
        X, y = shape.draw(ratio, seed=0)
        for name, model in paper_methods(svc, names).items():
            seeds = {key: 0 for key in model.get_params() if key.endswith("_state")}
            panels[name, ratio] = model.set_params(**seeds).fit(X, y), X, y
    return panels


def _score(shape: Shape, names: list[str], options: Options) -> figures.Scores:
    """Print a shape's tables; return each method's scores, a row per ratio and seed."""
    datasets, cv, svc = {}, {}, shape.choose_svc()
    for ratio in shape.ratios[: 3 if options.quick else None]:
        for seed in range(2 if options.quick else 10):
            train = shape.draw(ratio, seed)
            test = shape.make(TEST_ROWS, 1, random_state=_TEST_SEEDS + seed)
            name, n_train = f"{ratio} {seed}", len(train[1])
            datasets[name] = tuple(map(np.concatenate, zip(train, test, strict=True)))
            cv[name] = split_at(n_train, n_train + len(test[1]))
    scores = compare_datasets(
        datasets,
        methods=paper_methods(svc, names),
        cv=cv,
        pos_label=1,
        memory=options.memory,
        n_jobs=options.jobs,
        random_state=0,
    ).scores
    ratio = scores["ratio"] = scores["dataset"].str.split().str[0].astype(int)
    # The test sets are balanced, so this is the accuracy at the training ratio.
    scores["accuracy"] = (scores["a_plus"] + ratio * scores["a_minus"]) / (1 + ratio)

    table = scores.pivot_table("g_mean", "ratio", "method", sort=False)
    if shape.paper:
        table.insert(0, "paper, no sampling", pd.Series(shape.paper, shape.ratios))
    title = f"{shape.name}, C={svc.C}, gamma={svc.gamma}"
    show(f"{title}: G-mean", table.rename("1:{}".format))
    if shape is BOARD_A:
        times = scores.pivot_table("fit_time", "ratio", "method", "median", sort=False)
        show(f"{title}: seconds to fit", times.rename("1:{}".format))
    return dict(list(scores.groupby("method", sort=False)))
