"""Running every method on every fold of every data set, in one pool of workers."""

import sys
from collections.abc import Iterator, Mapping

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from sklearn import get_config

from imblearn_eus._base.process_state import limit_threads
from imblearn_eus._compare.cache import Cache, current_versions
from imblearn_eus._compare.pipelines import Lineup
from imblearn_eus._compare.scoring import Fit, FitId, Outcome, run_fit


def run_fits(
    lineups: Mapping[str, Lineup], cache: Cache, n_jobs: int | None, verbose: int
) -> dict[FitId, Outcome]:
    """Return the outcome of every fit, in the order of the data sets and folds."""
    keys = dict(_list_fits(lineups, cache))
    outcomes = {fit.id: cache.get(key) for fit, key in keys.items()}
    waiting = [fit for fit in keys if outcomes[fit.id] is None]
    key_of = {fit.id: key for fit, key in keys.items()}
    # joblib's own Parallel: scikit-learn's swaps the warning filters around each
    # task, which in threads would undo the recorder of a task still running.
    pool = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    with limit_threads(), _progress_bar() as bar:
        done = len(keys) - len(waiting)
        task = bar.add_task("Comparing", total=len(keys), completed=done)
        for fit_id, outcome in pool(map(delayed(run_fit), waiting)):
            outcomes[fit_id] = outcome
            if outcome.error is None:  # a failure may not last, so it is tried again
                cache.put(key_of[fit_id], outcome)
            bar.advance(task)
            if verbose:
                print(_log_line(fit_id, outcome), file=sys.stderr)
    return outcomes


def _list_fits(
    lineups: Mapping[str, Lineup], cache: Cache
) -> Iterator[tuple[Fit, str]]:
    config, versions = get_config(), current_versions()
    for name, lineup in lineups.items():
        data = lineup.data.X, lineup.data.y, lineup.data.groups, lineup.data.pos_label
        data_key = cache.key(data, config, versions)
        for number, split in enumerate(lineup.data.folds):
            split_key = cache.key(data_key, split)
            for method, pipeline in lineup.pipelines.items():
                fit = Fit(FitId(name, method, number), pipeline, *data, split, config)
                yield fit, cache.key(split_key, pipeline)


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


def _log_line(fit: FitId, outcome: Outcome) -> str:
    result = outcome.error or (
        "G-mean {g_mean:.3f}, fitted in {fit_time:.2f} s".format(**outcome.scores)
    )
    return f"{fit.dataset} {fit.method}, fold {fit.fold}: {result}".lstrip()
