"""Fitting every candidate on one fold's subsets, and scoring its held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from imblearn_eus._base.aliases import Floats
from imblearn_eus._data.rows import dense_rows
from imblearn_eus._members.forest import gain_shares
from imblearn_eus._members.out_of_fold import FoldData
from imblearn_eus._svm.blend import Term, add_svms
from imblearn_eus._svm.dual import DualProblem, Limits
from imblearn_eus._svm.kernel_table import KernelTable
from imblearn_eus._svm.scalings import Scaler, feature_weights, forest_importances
from imblearn_eus._svm.settings import resolve_gamma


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


def fit_candidates(
    candidates: Sequence[Candidate],
    scaler: Scaler,
    solver: str,
    data: FoldData,
) -> tuple[dict[Candidate, CandidateFit], Floats]:
    """Return each candidate's fit, and the fold's feature importances."""
    # Importances use labels, so each fold has its own. Learned from all rows, they
    # would let held-out scores find signal in wide noise.
    first = data.subsets[0]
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
    by_problem = [problem.solve_paths(solver, paths, Limits()) for problem in problems]
    by_candidate = list(zip(*by_problem, strict=True))
    means = [add_svms(members, shares) for members in by_candidate]
    gammas = [candidate.gamma * scale for candidate in candidates]
    scores = KernelTable.of_centred(means, X, gammas).values(X_test).T
    for i, members in enumerate(by_candidate):
        term = Term(ranked, weights, gammas[i], means[i].renumbered(data.rows))
        steps = sum(member.n_steps for member in members) / n_rows
        converged = [member.converged for member in members]
        yield candidates[i], CandidateFit(term, scores[i], steps, converged)
