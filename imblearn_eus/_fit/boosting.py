"""The boosting family: LightGBM members, kept as arrays once they are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.folds import trains_on_all_rows
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._fit.learners import FoldData, Learned, Learner, Training, fit_folds
from imblearn_eus._fit.made_columns import (
    LabelRates,
    Residuals,
    choose_formulas,
)
from imblearn_eus._model.made_columns import Arithmetic, MadeTrees
from imblearn_eus._model.trees import Trees

_SETTINGS = {
    "objective": "binary",
    "lambda_l2": 1,
    "min_data_in_leaf": 5,
    "min_sum_hessian_in_leaf": 0.05,
    "bin_construct_sample_cnt": 10_000,  # Sorting all rows took as long as the trees.
    # Left to itself, LightGBM picks a layout by timing both, so fits could differ.
    "force_row_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
_SHALLOW = {"num_leaves": 4, "max_depth": 2, "learning_rate": 0.2}
_DEEP = {"num_leaves": 16, "learning_rate": 0.1}
_BINS = 63  # for a small minority; the search for a split takes time in proportion
_SPLIT_SHARE = 0.4  # of the columns, that a split chooses among
_TREE_COLUMNS = 20  # a tree sees at least these, and half of all, since they cost time
_AT_ZERO, _ROUNDING = 1e-34, 1e-6
_PILOT_ROUNDS = 30
_STEP, _PATIENCE, _MOST_ROUNDS = 10, 20, 200  # rounds
_PROGRESS = 0.998  # the loss must fall below this share of its best
_WATCHED_MINORITY = 150  # held-out rows, by whose loss the rounds are chosen


@dataclass(frozen=True)
class BoostingLearner(Learner):
    """Boosted trees of depth 2, on the encoded columns."""

    n_rounds: int = 60
    directions: tuple[int, ...] = ()
    ratio = 20
    needs = ("lightgbm",)

    def fit(self, data: FoldData) -> Trees:
        """Fit one booster."""
        shape = _SHALLOW | {"monotone_constraints": list(self.directions)}
        booster = _make_booster(data.X.columns, data, shape)
        return _grow(booster, self.n_rounds, _margins(data.X.columns))

    def monotonic(self, directions: Array) -> Learner:
        """Leave the constraints to LightGBM."""
        return replace(self, directions=tuple(directions.tolist()))


@dataclass(frozen=True)
class MadeBoostingLearner(Learner):
    """Deeper boosted trees, on the encoded columns and on columns made from them.

    The first folds grow side by side until their pooled held-out loss stops falling,
    and every other member then takes as many rounds.
    """

    ratio = 30
    needs = ("lightgbm", "numba")

    def cross_fit(self, training: Training, rng: np.random.RandomState) -> Learned:
        """Fit a member on each training part, and join them into one."""
        X, target, splits = training.X, training.target, training.splits
        rates = LabelRates(training.material, X, target, splits)
        folds = [(a, self._draw_fold(target, a, b, rng)) for a, b in splits]
        n_watched = _count_watched([test for _, test in splits], target)
        watched = [
            _Run(rates, train, fold.take(X, target)).watch(fold.test)
            for train, fold in folds[:n_watched]
        ]
        n_rounds = _grow_together(watched)
        task, run = partial(_fit_made, rates, n_rounds), self.runner(training.workers)
        jobs = ((partial(task, train), fold) for train, fold in folds[n_watched:])
        fits = [each.finish(0) for each in watched] + fit_folds(jobs, X, target, run)
        tested, scores = zip(*fits, strict=True)
        members, probed = tested, [each.score(training.probes) for each in tested]
        if not trains_on_all_rows(splits, target):
            whole = target.used_rows, np.empty(0, np.intp)
            task = partial(task, whole[0])
            again = [(task, self._draw_fold(target, *whole, rng)) for _ in splits]
            members, _ = zip(*fit_folds(again, X, target, run), strict=True)
        joined = _join(members, rates, target.used_rows, X.shape[1])
        return Learned.pool(joined, training, tested, scores, probed)

    def monotonic(self, directions: Array) -> Learner:
        """Return this learner, which reads the constraints from its material."""
        return self


class _Run:
    """One fold's choice of made columns, and its booster while that grows."""

    def __init__(self, rates: LabelRates, train: Array, data: FoldData) -> None:
        X, material, self.data, self.rates = data.X, rates.material, data, rates
        pilot = _make_booster(X.columns, data, _SHALLOW)
        trees = _grow(pilot, _PILOT_ROUNDS, _margins(X.columns))
        residuals = Residuals.of(
            data.target.codes == MINORITY,
            expit(trees.values(X.columns)),
            data.target.weights_within_class(),
        )
        gains, rng = pilot.feature_importance("gain"), np.random.default_rng(data.seed)
        numbers = sorted(material.numbers, key=lambda column: -gains[column])
        formulas = choose_formulas(X.dense, numbers, residuals, rng)
        crosses = rates.choose(data.rows, residuals)
        nested = rates.nested(crosses, train, data.rows)
        tables = [rates.table(cross, train) for cross in crosses]
        self.member = MadeTrees(tables, formulas, trees)

        columns = np.concatenate([X.columns, nested, Arithmetic(formulas)(X)])
        rated = [each for each, own in zip(crosses, nested, strict=True) if own.any()]
        flags = zip(material.categories, material.flags, strict=True)
        hidden = [column for key, own in flags if (key,) in rated for column in own]
        self.shown = np.delete(np.arange(len(columns), dtype=np.uint32), hidden)
        # Trees that could fall with a rate would learn each row's label from its gap.
        rising = np.repeat([0, 1, 0], [X.shape[1], len(crosses), len(formulas)])
        rising[: len(material.directions)] = material.directions
        shape = _DEEP | {"monotone_constraints": rising[self.shown].tolist()}
        self.booster = _make_booster(columns[self.shown], data, shape)
        self.margins = _margins(columns)[self.shown]

    def watch(self, test: Array) -> "_Run":
        """Follow the loss of the held-out rows, at the member's own class ratio."""
        assert self.data.X_test is not None
        rare, counts = self.rates.rare[test], self.data.target.counts
        kept = counts[1] / counts[0] * self.rates.rare.sum() / (~self.rates.rare).sum()
        weights = self.rates.weights[test] * np.where(rare, 1, kept)
        columns = self.member.view(self.data.X_test)[self.shown]
        trained = self.booster.train_set
        rows = trained.create_valid(columns.T, rare, weights, params=trained.params)
        self.booster.add_valid(rows, "held out")
        self.held_out_weight = weights.sum()
        return self

    def loss(self) -> float:
        """Return the summed loss of the rows that are watched."""
        return float(self.booster.eval_valid()[0][2] * self.held_out_weight)

    def finish(self, n_rounds: int) -> tuple[MadeTrees, Floats | None]:
        """Grow some more rounds; return the member, and any held-out scores."""
        trees = _grow(self.booster, n_rounds, self.margins)
        trees = replace(trees, feature=self.shown[trees.feature])
        member, X_test = replace(self.member, trees=trees), self.data.X_test
        return member, None if X_test is None else member.score(X_test)


def _fit_made(
    rates: LabelRates, n_rounds: int, train: Array, data: FoldData
) -> tuple[MadeTrees, Floats | None]:
    return _Run(rates, train, data).finish(n_rounds)


def _count_watched(tests: list[Array], target: Target) -> int:
    """Return how many folds it takes, from three, to hold out enough rare rows."""
    counts = np.cumsum([target.restricted(test).counts[MINORITY] for test in tests])
    return max(int(counts.searchsorted(_WATCHED_MINORITY)) + 1, 3)


def _grow_together(runs: list[_Run]) -> int:
    """Grow boosters until their loss has long stopped falling; count the rounds."""
    n_rounds, best_round, best_loss = 0, 0, np.inf
    while n_rounds < min(best_round + _PATIENCE, _MOST_ROUNDS):
        for run in runs:
            for _ in range(_STEP):
                run.booster.update()
        n_rounds, loss = n_rounds + _STEP, sum(run.loss() for run in runs)
        if loss < _PROGRESS * best_loss:
            best_round, best_loss = n_rounds, loss
    return n_rounds


def _join(
    members: Sequence[MadeTrees], rates: LabelRates, rows: Array, n_dense: int
) -> MadeTrees:
    """Return the members' mean. They share one table for each rate, of all the rows."""
    made = [[*(own.keys for own in each.rates), *each.formulas] for each in members]
    used = dict.fromkeys(
        own[feature - n_dense]
        for own, member in zip(made, members, strict=True)
        for feature in np.unique(member.trees.feature[member.trees.offset > 0]).tolist()
        if feature >= n_dense
    )
    crosses = [each for each in used if isinstance(each, tuple)]
    formulas = [each for each in used if not isinstance(each, tuple)]
    places = {each: place for place, each in enumerate([*crosses, *formulas], n_dense)}
    trees = []
    for own, member in zip(made, members, strict=True):
        new = np.array([*range(n_dense), *(places.get(each, 0) for each in own)], "u4")
        feature = new[member.trees.feature] * (member.trees.offset > 0)
        trees.append(replace(member.trees, feature=feature))
    tables = [rates.table(cross, rows) for cross in crosses]
    return MadeTrees(tables, formulas, Trees.mean(trees))


def _make_booster(columns: Array, data: FoldData, shape: dict[str, Any]) -> Any:
    """Return a booster with no trees yet, for a float32 row of cells per feature."""
    import lightgbm

    growth = np.clip(np.sqrt(data.target.counts[MINORITY] / 250), 1, 4)
    tree_share = np.clip(_TREE_COLUMNS / len(columns), 0.5, 1)
    settings = {
        **_SETTINGS,
        **shape,
        "feature_fraction": tree_share,
        "feature_fraction_bynode": _SPLIT_SHARE / tree_share,
        "max_bin": int(_BINS * growth),
        "seed": data.seed,
    }
    rare, weights = data.target.codes == MINORITY, data.target.weights_within_class()
    rows = lightgbm.Dataset(columns.T, rare, weight=weights, params=settings)
    return lightgbm.Booster(settings, rows)


def _margins(columns: Array) -> Array:
    """Return how far from zero to cut each column, short of its nearest other value.

    LightGBM cuts at 1e-35 on each side of zero, which is a column's median here. The
    last digit of that value would pick the branch, and processors differ in it.
    """
    sizes = np.abs(columns)
    return np.asarray(sizes.min(axis=1, where=sizes > 0, initial=2 * _ROUNDING) / 2)


def _grow(booster: Any, n_rounds: int, margins: Array) -> Trees:
    for _ in range(n_rounds):
        booster.update()
    trees = Trees.from_lightgbm(booster.model_to_string())
    cuts = trees.threshold
    moved = np.copysign(margins[trees.feature], cuts)
    return replace(trees, threshold=np.where(np.abs(cuts) < _AT_ZERO, moved, cuts))
