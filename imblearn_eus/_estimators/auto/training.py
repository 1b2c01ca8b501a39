"""Fitting a stack for each two-class problem, and summing up how the families did."""

import sys
from functools import partial
from typing import Any

import numpy as np

from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._estimators.auto.families import make_learners
from imblearn_eus._estimators.auto.one_vs_rest import Problems
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._members.learners import Training
from imblearn_eus._members.stack import StackFit, fit_stack, make_probes


def fit_stacks(
    families: dict[str, Any],
    problems: Problems,
    rows: EncodedRows,
    n_jobs: int | None,
    verbose: int,
    rng: np.random.RandomState,
) -> list[StackFit]:
    """Return the fit of each problem, in the order of the class codes."""
    learners = {name: make_learners(f, rows) for name, f in families.items()}
    workers, fits = Workers(n_jobs, max(verbose - 1, 0)), []
    labels = problems.target.order.by_code.tolist()[: len(problems)]
    for code, label in enumerate(labels):
        fold_seed, seed = draw_seeds(rng, 2)
        target, splits = problems.make(code, fold_seed)
        probes = make_probes(rows, target, rng)
        subject = f"Class {label!r}: " if len(problems) > 1 else ""
        training = Training(rows, target, splits, probes, workers)
        progress = partial(report, verbose, subject=subject)
        fits.append(fit_stack(learners, training, seed, progress))
    return fits


def tabulate(names: list[str], fits: list[StackFit]) -> dict[str, Any]:
    """Return ``cv_results_``: times added up over the stacks, and the rest averaged."""
    results: dict[str, Any] = {"family": names}
    for key in fits[0].results:
        total = np.sum([fit.results[key] for fit in fits], axis=0)
        results[key] = total if key == "fit_time" else total / len(fits)
    return results


def report(verbose: int, text: str, subject: str = "") -> None:
    """Write a line of progress to standard error, if that is asked for."""
    if verbose:
        print(f"{subject}{text}", file=sys.stderr, flush=True)
