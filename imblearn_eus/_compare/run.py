"""Running every method on every fold of every data set, in one pool of workers."""

import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from sklearn import get_config

from imblearn_eus._base.process_state import steady_process
from imblearn_eus._compare.plan import Plan
from imblearn_eus._compare.scoring import Outcome, Trial, run_trial
from imblearn_eus._compare.store import Store, current_versions


class Place(NamedTuple):
    """Where a trial stands in a run."""

    dataset: str
    method: str
    fold: int


def run_plans(
    plans: Mapping[str, Plan], store: Store, n_jobs: int | None, verbose: int
) -> dict[Place, Outcome]:
    """Return the outcome of every trial, in the order of the plans."""
    trials, keys = {}, {}
    for place, trial, key in _list_trials(plans, store):
        trials[place], keys[place] = trial, key
    outcomes = {place: store.get(key) for place, key in keys.items()}
    waiting = [place for place in trials if outcomes[place] is None]
    # joblib's own Parallel: scikit-learn's swaps the warning filters around each
    # task, which in threads would undo the recorder of a task still running.
    pool = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    with steady_process(), _progress_bar() as bar:
        done = len(trials) - len(waiting)
        task = bar.add_task("Comparing", total=len(trials), completed=done)
        for place, outcome in pool(delayed(_run)(p, trials[p]) for p in waiting):
            outcomes[place] = outcome
            if outcome.error is None:  # a failure may not last, so it is tried again
                store.put(keys[place], outcome)
            bar.advance(task)
            if verbose:
                print(_log_line(place, outcome), file=sys.stderr)
    return outcomes


def _list_trials(
    plans: Mapping[str, Plan], store: Store
) -> Iterator[tuple[Place, Trial, str]]:
    config, versions = get_config(), current_versions()
    for dataset, plan in plans.items():
        problem = plan.problem
        data = problem.X, problem.y, problem.groups
        data_key = store.key(data, problem.pos_label, config, versions)
        for number, fold in enumerate(problem.folds):
            fold_key = store.key(data_key, fold)
            for method, pipeline in plan.pipelines.items():
                trial = Trial(pipeline, *data, fold, problem.pos_label, config)
                yield (
                    Place(dataset, method, number),
                    trial,
                    store.key(fold_key, pipeline),
                )


def _run(place: Place, trial: Trial) -> tuple[Place, Outcome]:
    return place, run_trial(trial)


def _progress_bar() -> Progress:
    terminal = sys.stderr is not None and sys.stderr.isatty()
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, quiet=not terminal, force_jupyter=False),
        disable=not terminal,
        transient=True,
        redirect_stdout=False,
    )


def _log_line(place: Place, outcome: Outcome) -> str:
    result = outcome.error or (
        "G-mean {g_mean:.3f}, fitted in {fit_time:.2f} s".format(**outcome.scores)
    )
    return f"{place.dataset} {place.method}, fold {place.fold}: {result}".lstrip()
