"""Ranking candidates by their held-out scores, and blending the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.rows import dense_rows
from imblearn_eus._data.subsets import Subsets, draw_subsets
from imblearn_eus._data.target import MINORITY, Target
from imblearn_eus._decision.held_out import HeldOut
from imblearn_eus._decision.objectives import Objective
from imblearn_eus._members.svm_candidates import Candidate, FoldData, Trial
from imblearn_eus._svm.blend import Blend, Term, add_svms
from imblearn_eus._svm.scalings import Scaler
from imblearn_eus._svm.settings import warn_if_unconverged

_RANKING_ROWS = 20_000  # per class, over all folds
_SCORING_CELLS = 2**21  # per task, when the blend scores every held-out row
_SCREENING_MINORITY = 30  # held-out rows, before any candidate is called hopeless
_SLOW = 2  # solver steps per row


@dataclass(frozen=True, eq=False)
class Fold:
    """The row numbers of one fold's work."""

    subsets: Subsets
    test: Array
    sample: Array  # the test rows that rank the candidates
    sample_weights: Floats  # raised, so that the sample stands for all test rows
    seed: int


def plan_folds(
    splits: Sequence[tuple[Array, Array]],
    target: Target,
    n_members: int,
    cap: int,
    rng: np.random.RandomState,
) -> list[Fold]:
    """Draw each fold's subsets, which all candidates share."""
    if not target.restricted(np.concatenate([t for _, t in splits])).counts.all():
        raise ValueError("cv must hold out rows of both classes, but holds out one.")
    folds, most = [], max(_RANKING_ROWS // len(splits), 1)
    for (train, test), seed in zip(splits, draw_seeds(rng, len(splits)), strict=True):
        rows = target.rows_by_code(train)
        quotas = dict.fromkeys((0, 1), min(cap, *map(len, rows)))
        subsets = draw_subsets(rows, quotas, n_members, rng)
        samples, weights = [], []
        for side in target.rows_by_code(test):
            sample = (
                side if len(side) <= most else rng.choice(side, most, replace=False)
            )
            samples.append(sample)
            weights.append(target.weights_of(sample) * len(side) / max(len(sample), 1))
        folds.append(
            Fold(subsets, test, np.concatenate(samples), np.concatenate(weights), seed)
        )
    return folds


class Search:
    """The trials of all candidates on all folds."""

    def __init__(
        self,
        X: Table,
        target: Target,
        folds: list[Fold],
        scaler: Scaler,
        workers: Workers,
    ) -> None:
        self.X, self.target, self.folds = X, target, folds
        self.scaler, self.workers = scaler, workers
        self.trials: list[dict[Candidate, Trial]] = []
        self.importances: list[Floats] = []

    def run(
        self,
        candidates: list[Candidate],
        objective: Objective,
        n_best: int,
        solver: str,
    ) -> dict[str, Any]:
        """Try the candidates, dropping the slow and hopeless early; return a table."""
        self._try(candidates, self.folds[: self._n_screening_folds()], solver)
        screening = self._merits(candidates, objective)
        kept = np.ones(len(candidates), dtype=bool)
        if len(self.trials) < len(self.folds):
            effort = [np.mean([t[c].effort for t in self.trials]) for c in candidates]
            hopeful = rankdata(-screening, "min") <= max(n_best, len(candidates) // 3)
            kept = hopeful | (np.array(effort) <= _SLOW)
        n_folds = np.where(kept, len(self.folds), len(self.trials))
        survivors = [candidates[i] for i in np.flatnonzero(kept)]
        self._try(survivors, self.folds[len(self.trials) :], solver)
        warn_if_unconverged(
            [ok for fold in self.trials for t in fold.values() for ok in t.converged]
        )
        merits = np.full(len(candidates), np.nan)
        merits[kept] = self._merits(survivors, objective)
        return {
            "params": [candidate._asdict() for candidate in candidates],
            **{
                f"param_{name}": np.array([getattr(c, name) for c in candidates])
                for name in Candidate._fields
            },
            "mean_test_score": merits,
            "rank_test_score": rankdata(np.where(kept, -merits, np.inf), "min"),
            "screening_score": screening,
            "n_folds": n_folds,
        }

    def blend(self, best: list[Candidate]) -> tuple[Blend, Floats]:
        """Return the blend of some candidates, and its held-out score for each row."""
        spreads = [self._held_out(candidate).spread() for candidate in best]
        shares = {
            candidate: 1 / (len(best) * (spread if spread > 1e-9 else 1.0))
            for candidate, spread in zip(best, spreads, strict=True)
        }
        groups = [_merge_terms(trials, shares) for trials in self.trials]
        size = max(_SCORING_CELLS // self.X.shape[1], 1)

        def jobs() -> Iterator[tuple[Any, ...]]:
            for fold, terms in zip(self.folds, groups, strict=True):
                own = Blend.build([terms], self.X, self.scaler)
                for start in range(0, len(fold.test), size):
                    yield (
                        own.values,
                        dense_rows(self.X, fold.test[start : start + size]),
                    )

        scores = np.concatenate(self.workers.map_in_threads(map_blocks, jobs()))
        rows, n_rows = np.concatenate([f.test for f in self.folds]), self.X.shape[0]
        with np.errstate(invalid="ignore"):  # a row that is never scored gets NaN
            means = np.bincount(rows, scores, n_rows) / np.bincount(rows, None, n_rows)
        return Blend.build(groups, self.X, self.scaler), means

    def _n_screening_folds(self) -> int:
        """Return about a third of the folds, or as many as it takes to judge by."""
        seen = np.cumsum(
            [self.target.restricted(f.sample).counts for f in self.folds], 0
        )
        enough = np.flatnonzero(seen.min(axis=1) >= _SCREENING_MINORITY)
        if not len(enough):
            return len(self.folds)
        return max(-(-len(self.folds) // 3), int(enough[0]) + 1)

    def _try(self, candidates: list[Candidate], folds: list[Fold], solver: str) -> None:
        jobs = ((self._data(fold), candidates, self.scaler, solver) for fold in folds)
        for trials, importances in self.workers.map_in_threads(FoldData.run, jobs):
            self.trials.append(trials)
            self.importances.append(importances)

    def _data(self, fold: Fold) -> FoldData:
        rows = np.unique(list(fold.subsets))
        return FoldData(
            rows,
            dense_rows(self.X, rows),
            self.target.signs_of(rows),
            self.target.weights_of(rows),
            [rows.searchsorted(subset) for subset in fold.subsets],
            dense_rows(self.X, fold.sample),
            fold.seed,
        )

    def _merits(self, candidates: list[Candidate], objective: Objective) -> Floats:
        return np.array(
            [self._held_out(c).best_threshold(objective)[1] for c in candidates]
        )

    def _held_out(self, candidate: Candidate) -> HeldOut:
        folds = self.folds[: len(self.trials)]
        rows = np.concatenate([fold.sample for fold in folds])
        weights = np.concatenate([fold.sample_weights for fold in folds])
        scores = np.concatenate([trials[candidate].scores for trials in self.trials])
        # Repeated splitters score a row several times; it still counts as one row.
        times = np.bincount(rows)
        seen = np.flatnonzero(times)
        scores, weights = (
            np.bincount(rows, v)[seen] / times[seen] for v in (scores, weights)
        )
        return HeldOut(scores, self.target.codes[seen] == MINORITY, weights)


def _merge_terms(
    trials: dict[Candidate, Trial], shares: dict[Candidate, float]
) -> list[Term]:
    """Return a fold's share of the blend, with one term per scaling and gamma."""
    kernels: dict[tuple[str, float], list[Candidate]] = {}
    for candidate in shares:
        kernels.setdefault(candidate[:2], []).append(candidate)
    return [
        replace(
            trials[group[0]].term,
            svm=add_svms(
                [trials[c].term.svm for c in group], [shares[c] for c in group]
            ),
        )
        for group in kernels.values()
    ]
