"""Ranking SVM candidates by their held-out scores, and blending the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.stats import rankdata

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.folds import Split, check_held_out, trains_on_all_rows
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._data.rows import dense_rows
from imblearn_eus._fit.centres import fit_centres
from imblearn_eus._fit.forest import forest_importances, gain_shares
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.learners import (
    Fold,
    FoldData,
    Learned,
    Learner,
    Training,
    fit_folds,
    mean_by_row,
)
from imblearn_eus._fit.objectives import Objective, check_objective
from imblearn_eus._fit.subsets import Subsets, draw_subsets
from imblearn_eus._model.blend import Blend, Centres, Term, add_svms
from imblearn_eus._model.encoded import Scaler
from imblearn_eus._svm.diagnostics import warn_if_too_large, warn_if_unconverged
from imblearn_eus._svm.kernel import KernelTable
from imblearn_eus._svm.solver import DualProblem, Limits, resolve_gamma

SCALINGS = ("standard", "relevance", "rank")
_RANKING_ROWS = 20_000  # per class, over all folds
_SCORING_CELLS = 2**21  # per task, when the blend scores every held-out row
_SCREENING_MINORITY = 30  # held-out rows, before any candidate is called hopeless
_AMPLE_MINORITY = 250  # held-out rows, past which more screening tells little
_SLOW = 1  # solver steps per row
_LIMITS = Limits(tol=0.03)  # The errors of a blend's many members average out.


class Candidate(NamedTuple):
    """One point of the grid. Sorted, those that share a kernel rise in C."""

    scaling: str
    gamma: float  # a multiple of the "scale" value
    C: float


@dataclass(frozen=True, eq=False)
class CandidateFit:
    """One candidate's members on one fold."""

    term: Term  # the mean of the members
    scores: Floats  # of the held-out rows
    steps_per_row: float  # of the solver
    converged: list[bool]


Fits: TypeAlias = dict[Candidate, CandidateFit]  # those of one fold


def fit_candidates(
    candidates: Sequence[Candidate],
    scaler: Scaler,
    solver: str,
    data: FoldData,
) -> tuple[dict[Candidate, CandidateFit], Floats]:
    """Return each candidate's fit, and the fold's feature importances."""
    # Importances use labels, so each fold has its own. Learned from all rows, they
    # would let held-out scores find signal in wide noise.
    first = next(iter(data.subsets))
    find_importances = gain_shares if solver == "smo" else forest_importances
    importances = find_importances(
        scaler.transform(dense_rows(data.X, first), ranked=False),
        data.target.signs_of(first),
        data.target.weights_within_class(first),
        data.seed,
    )
    fits: dict[Candidate, CandidateFit] = {}
    for scaling, group in groupby(sorted(candidates), lambda c: c.scaling):
        weights = feature_weights(scaling, importances)
        fits.update(_fit_scaling(list(group), scaler, weights, solver, data))
    return fits, importances


def feature_weights(scaling: str, importances: Floats) -> Floats:
    """Return the factor by which a scaling multiplies each transformed feature."""
    if scaling == "standard":
        return np.ones_like(importances)
    return np.sqrt(importances * len(importances))


def _fit_scaling(
    candidates: list[Candidate],
    scaler: Scaler,
    weights: Floats,
    solver: str,
    data: FoldData,
) -> Iterator[tuple[Candidate, CandidateFit]]:
    """Fit the candidates that share one scaling."""
    ranked, target = candidates[0].scaling == "rank", data.target
    X = scaler.transform(dense_rows(data.X), ranked) * weights
    X_test = scaler.transform(dense_rows(data.X_test), ranked) * weights
    problems = [
        DualProblem(s, X[s], target.codes[s], target.weights_within_class(s))
        for s in data.subsets
    ]
    scale = resolve_gamma("scale", (problem.X for problem in problems))
    shares, n_rows = [1 / len(problems)] * len(problems), sum(map(len, data.subsets))
    paths = [
        (multiple * scale, [candidate.C for candidate in group])
        for multiple, group in groupby(candidates, lambda c: c.gamma)
    ]
    by_problem = [problem.solve_paths(solver, paths, _LIMITS) for problem in problems]
    by_candidate = list(zip(*by_problem, strict=True))
    means = [add_svms(members, shares) for members in by_candidate]
    gammas = [candidate.gamma * scale for candidate in candidates]
    scores = KernelTable.of_centred(means, X, gammas).values(X_test).T
    for i, members in enumerate(by_candidate):
        term = Term(ranked, weights, gammas[i], means[i].renumbered(data.rows))
        steps = sum(member.n_steps for member in members) / n_rows
        converged = [member.converged for member in members]
        yield candidates[i], CandidateFit(term, scores[i], steps, converged)


@dataclass(eq=False)
class SVMSearch:
    """A search over scalings, C and gamma, whose best members become one blend."""

    candidates: list[Candidate]
    objective: Objective
    n_best: int
    n_members: int  # per fold and candidate
    max_samples_per_class: int
    solver: str
    workers: Workers

    def fit(
        self, X: Table, target: Target, splits: list[Split], rng: np.random.RandomState
    ) -> "SVMSearch":
        """Set ``cv_results``, ``best``, ``blend``, ``scores`` and ``importances``.

        ``scores`` has the blend's held-out score for each row of X, or NaN.
        """
        self._target = target
        self._draw_folds(splits, rng)
        warn_if_too_large(self._folds[0].subsets.size, "Lower max_samples_per_class.")
        minority = np.flatnonzero(target.codes == MINORITY)
        self._scaler = Scaler.fit(X, target.used_rows, rng, minority)
        self.importances: list[Floats] = []  # one per fold
        self.cv_results = self._rank_candidates(X)
        ranking = np.argsort(-self.cv_results["mean_test_score"], kind="stable")
        self.best = [self.candidates[i] for i in ranking[: self.n_best]]  # NaN is last
        shares = self._shares()
        terms = [_merge_terms(fits, shares) for fits in self._fits]
        self.fold_blends = [Blend.build([own], X, self._scaler) for own in terms]
        self.scores = self._score_held_out(X, [test for _, test in splits])
        if not trains_on_all_rows(splits, target):
            terms = [_merge_terms(fits, shares) for fits in self._refit(X, rng)]
        self.blend = Blend.build(terms, X, self._scaler)
        return self

    def fold_scores(self, X: Floats) -> Floats:
        """Score a few rows with each fold's own blend, a column per fold."""
        return np.column_stack([blend.values(X) for blend in self.fold_blends])

    def _draw_folds(self, splits: list[Split], rng: np.random.RandomState) -> None:
        """Draw each fold's subsets, and the sample of test rows that ranks by them."""
        target, most = self._target, max(_RANKING_ROWS // len(splits), 1)
        check_held_out([test for _, test in splits], target)
        self._folds: list[Fold] = []
        self._weights: list[Floats] = []  # raised, for a sample to stand for all rows
        seeds = draw_seeds(rng, len(splits))
        for (train, test), seed in zip(splits, seeds, strict=True):
            subsets = self._draw_subsets(train, rng)
            samples, weights = [], []
            for side in target.rows_by_code(test):
                sample = side if len(side) <= most else rng.choice(side, most, False)
                samples.append(sample)
                weights += [target.weights_of(sample) * len(side) / max(len(sample), 1)]
            self._folds.append(Fold(subsets, np.concatenate(samples), seed))
            self._weights.append(np.concatenate(weights))

    def _draw_subsets(self, train: Array, rng: np.random.RandomState) -> Subsets:
        rows = self._target.rows_by_code(train)
        quota = min(self.max_samples_per_class, *map(len, rows))
        return draw_subsets(rows, {0: quota, 1: quota}, self.n_members, rng)

    def _rank_candidates(self, X: Table) -> dict[str, Any]:
        """Try the candidates, and drop early those that are slow and hopeless."""
        candidates, folds = self.candidates, self._folds
        n_screened = self._n_screening_folds()
        self._fits = self._fit(X, candidates, folds[:n_screened])
        screening = self._score(candidates)
        kept = np.ones(len(candidates), dtype=bool)
        if n_screened < len(folds):
            steps = [[fits[c].steps_per_row for fits in self._fits] for c in candidates]
            n_hopeful = max(self.n_best, len(candidates) // 3)
            hopeful = rankdata(-screening, "min") <= n_hopeful
            kept = hopeful | (np.mean(steps, axis=1) <= _SLOW)
        survivors = [candidates[i] for i in np.flatnonzero(kept)]
        self._fits += self._fit(X, survivors, folds[n_screened:])
        warn_if_unconverged(
            [ok for fits in self._fits for fit in fits.values() for ok in fit.converged]
        )
        scores = np.full(len(candidates), np.nan)
        scores[kept] = self._score(survivors)
        return {
            "params": [candidate._asdict() for candidate in candidates],
            **{
                f"param_{name}": np.array([getattr(c, name) for c in candidates])
                for name in Candidate._fields
            },
            "mean_test_score": scores,
            "rank_test_score": rankdata(np.where(kept, -scores, np.inf), "min"),
            "screening_score": screening,
            "n_folds": np.where(kept, len(folds), n_screened),
        }

    def _shares(self) -> dict[Candidate, float]:
        """Return weights that give the best candidates an equal say in the blend."""
        spreads = [self._held_out(candidate).spread() for candidate in self.best]
        return {
            candidate: 1 / (len(self.best) * (spread if spread > 1e-9 else 1.0))
            for candidate, spread in zip(self.best, spreads, strict=True)
        }

    def _score_held_out(self, X: Table, tests: list[Array]) -> Floats:
        size = max(_SCORING_CELLS // X.shape[1], 1)
        jobs = (
            (blend.values, dense_rows(X, test[start : start + size]))
            for blend, test in zip(self.fold_blends, tests, strict=True)
            for start in range(0, len(test), size)
        )
        scores = np.concatenate(self.workers.map_in_threads(map_blocks, jobs))
        return mean_by_row(tests, scores, X.shape[0])

    def _refit(self, X: Table, rng: np.random.RandomState) -> list[Fits]:
        """Fit the best candidates as often as before, but on draws from all rows."""
        rows, self.importances = self._target.used_rows, []
        folds = [  # a fit scores some row, and here that score goes unused
            Fold(self._draw_subsets(rows, rng), rows[:1], seed)
            for seed in draw_seeds(rng, len(self._folds))
        ]
        return self._fit(X, self.best, folds)

    def _n_screening_folds(self) -> int:
        """Return about a third of the folds, or as many as it takes to judge by."""
        counts = [self._target.restricted(fold.test).counts for fold in self._folds]
        held_out = np.cumsum(counts, axis=0).min(axis=1)
        fewest, most = held_out.searchsorted([_SCREENING_MINORITY, _AMPLE_MINORITY]) + 1
        third = -(-len(counts) // 3)
        return int(min(max(third, fewest), most, len(counts)))

    def _fit(
        self, X: Table, candidates: list[Candidate], folds: list[Fold]
    ) -> list[Fits]:
        task = partial(fit_candidates, candidates, self._scaler, self.solver)
        jobs, run = [(task, fold) for fold in folds], self.workers.map_in_threads
        results = fit_folds(jobs, X, self._target, run)
        self.importances += [importances for _, importances in results]
        return [fits for fits, _ in results]

    def _score(self, candidates: Sequence[Candidate]) -> Floats:
        choose = self.objective.best_threshold
        return np.array([choose(self._held_out(c))[1] for c in candidates])

    def _held_out(self, candidate: Candidate) -> HeldOut:
        """Pool a candidate's scores over the folds that have been fitted."""
        tests = [fold.test for fold in self._folds[: len(self._fits)]]
        # Repeated splitters score a row several times; it still counts as one row.
        rows, places = np.unique(np.concatenate(tests), return_inverse=True)
        scores, weights = (
            mean_by_row([places], np.concatenate(parts[: len(tests)]), len(rows))
            for parts in ([f[candidate].scores for f in self._fits], self._weights)
        )
        return HeldOut(scores, self._target.signs_of(rows) > 0, weights)


def _merge_terms(fits: Fits, shares: dict[Candidate, float]) -> list[Term]:
    """Return a fold's share of the blend, with one term per scaling and gamma."""
    kernels: dict[tuple[str, float], list[Candidate]] = {}
    for candidate in shares:
        kernels.setdefault(candidate[:2], []).append(candidate)
    terms = []
    for group in kernels.values():
        svm = add_svms([fits[c].term.svm for c in group], [shares[c] for c in group])
        terms.append(replace(fits[group[0]].term, svm=svm))
    return terms


@dataclass(frozen=True)
class SVMLearner(Learner):
    """The best few of a grid of RBF SVMs, each fitted on balanced subsets."""

    scalings: tuple[str, ...] = ("relevance", "rank")
    gammas: tuple[float, ...] = (1 / 16, 1 / 4, 1)
    Cs: tuple[float, ...] = (1, 10, 100)
    n_best: int = 3
    max_samples_per_class: int = 500

    needs = ("numba",)

    def cross_fit(self, training: Training, rng: np.random.RandomState) -> Learned:
        """Run the search. It ranks by G-mean, so no objective changes the members."""
        search = SVMSearch(
            [
                Candidate(*point)
                for point in product(self.scalings, self.gammas, self.Cs)
            ],
            check_objective("g_mean"),
            self.n_best,
            1,
            self.max_samples_per_class,
            "smo",
            training.workers,
        ).fit(training.X.dense, training.target, training.splits, rng)
        probe_scores = search.fold_scores(training.probes.dense)
        return Learned(search.blend, search.scores, probe_scores, search.fold_blends)

    def condense(
        self, member: Blend, training: Training, rng: np.random.RandomState
    ) -> Centres:
        """Replace the support vectors by a few centres, none of which is a row."""
        return fit_centres(member, training.X, training.target, rng)
