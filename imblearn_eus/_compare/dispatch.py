"""Running every fit in one pool of workers, and keeping finished ones on disk."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pickle import PicklingError
from platform import python_version
from typing import Any

import joblib
from joblib import Parallel, delayed, effective_n_jobs
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from sklearn import get_config

from imblearn_eus import __version__
from imblearn_eus._base.process_state import limit_threads
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._compare.catalog import SCORES
from imblearn_eus._compare.lineup import Lineup
from imblearn_eus._compare.pipelines import dependence_for, list_parts
from imblearn_eus._compare.scoring import Fit, FitId, Outcome, Scorers, run_fit
from imblearn_eus._estimators.auto import AutoEUSClassifier
from imblearn_eus._estimators.eus import EUSClassifier
from imblearn_eus._estimators.eus_cv import EUSClassifierCV
from imblearn_eus.opponents import FastSVC, SVMGridSearch

_PACKAGES = "imbalanced-learn", "scikit-learn", "lightgbm", "numpy", "scipy", "pandas"
_COMPILING = FastSVC, AutoEUSClassifier, EUSClassifier, EUSClassifierCV, SVMGridSearch
_ROUNDS = 8  # fits per worker between two updates of the cache and the progress bar


def current_versions() -> dict[str, str]:
    """Return the versions that the scores depend on."""
    versions = {"imblearn-eus": __version__}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # LightGBM is optional
            versions[name] = version(name)
    return versions | {"python": python_version()}


class Cache:
    """A mapping from keys to values in a joblib cache, or in none.

    Only the calling process uses it, so workers need no shared disk. Nothing is kept
    under the key None.
    """

    def __init__(self, memory: Any) -> None:
        if memory is None or isinstance(memory, str | os.PathLike):
            memory = joblib.Memory(memory and os.fspath(memory), verbose=0)
        if not isinstance(memory, joblib.Memory):
            raise ValueError(
                f"memory must be a folder or a joblib.Memory, not {memory!r}."
            )
        self.active = memory.location is not None
        self._remember = memory.cache(_remember, ignore=["value"], verbose=0)

    def key(self, *parts: object) -> str | None:
        """Return a key that changes with any part, or None if one cannot be pickled."""
        try:
            return str(joblib.hash(parts)) if self.active else None
        except (AttributeError, PicklingError, TypeError):
            return None

    def get(self, key: str | None) -> Any:
        """Return the value under a key, or None."""
        found = key and self._remember.check_call_in_cache(key, None)
        return self._remember(key, None) if found else None

    def put(self, key: str | None, value: object) -> None:
        """Keep a value under a key."""
        if key:
            self._remember.call(key, value)


def _remember(key: str, value: object) -> object:
    return value


def run_fits(
    lineups: Mapping[str, Lineup],
    scorers: Scorers,
    cache: Cache,
    n_jobs: int | None,
    verbose: int,
) -> dict[FitId, Outcome]:
    """Return the outcome of every fit, in the order of the data sets and folds."""
    fits = list(_list_fits(lineups, scorers, cache))
    keys = {fit.id: key for fit, key in fits}
    _warn_of_uncached([fit for fit in keys if cache.active and not keys[fit]])
    outcomes = {fit: cache.get(key) for fit, key in keys.items()}
    waiting = [fit for fit, _ in fits if outcomes[fit.id] is None]
    if effective_n_jobs(n_jobs) > 1:
        waiting = _compile_once(waiting)
    with limit_threads(), _progress_bar() as bar:
        done = len(fits) - len(waiting)
        task = bar.add_task("Comparing", total=len(fits), completed=done)
        for fit, outcome in _as_finished(waiting, n_jobs):
            outcomes[fit] = outcome
            if outcome.error is None:  # a failure may not last, so it is tried again
                cache.put(keys[fit], outcome)
            bar.advance(task)
            if verbose:
                print(_log_line(fit, outcome), file=sys.stderr)
    return outcomes


def _list_fits(
    lineups: Mapping[str, Lineup], scorers: Scorers, cache: Cache
) -> Iterator[tuple[Fit, str | None]]:
    config, versions = get_config(), current_versions()
    # The built-in methods ask for no metadata, and AdaBoost fails if routing is on.
    unrouted = config | {"enable_metadata_routing": False}
    for name, lineup in lineups.items():
        data = lineup.data
        labelled = data.X, data.y, data.dependence, data.pos_label, lineup.seed
        data_key = cache.key(labelled, config, versions, SCORES, scorers)
        for number, split in enumerate(data.folds):
            split_key = data_key and cache.key(data_key, split)
            for method, pipeline in lineup.pipelines.items():
                fit = Fit(
                    FitId(name, method, number),
                    pipeline,
                    data.X,
                    data.y,
                    dependence_for(pipeline, data),
                    data.pos_label,
                    split,
                    lineup.seed,
                    scorers,
                    unrouted if method in lineup.built_in else config,
                )
                yield fit, split_key and cache.key(split_key, pipeline)


def _warn_of_uncached(fits: list[FitId]) -> None:
    if methods := ", ".join(dict.fromkeys(fit.method for fit in fits)):
        warn(
            f"The fits of {methods} are not cached, because the method, its data or a "
            "scorer cannot be pickled. In place of a lambda, use a function of a "
            "module."
        )


def _compile_once(fits: list[Fit]) -> list[Fit]:
    """Put first one fit that needs compiled code, and last the others that do.

    After an install, one worker then compiles while the rest fit other methods, and
    they find the code on disk when they need it.
    """
    pipelines = {id(fit.pipeline): fit.pipeline for fit in fits}
    compiles = {
        key: any(isinstance(part, _COMPILING) for part in list_parts(pipeline))
        for key, pipeline in pipelines.items()
    }
    compiled = [fit for fit in fits if compiles[id(fit.pipeline)]]
    plain = [fit for fit in fits if not compiles[id(fit.pipeline)]]
    return compiled[:1] + plain + compiled[1:]


def _as_finished(
    fits: list[Fit], n_jobs: int | None
) -> Iterator[tuple[FitId, Outcome]]:
    # joblib's own Parallel: scikit-learn's swaps the warning filters around each
    # task, which in threads would undo the recorder of a task still running.
    tasks = list(map(delayed(run_fit), fits))
    try:
        pool = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    except ValueError:  # the "multiprocessing" backend returns only whole lists
        size = _ROUNDS * effective_n_jobs(n_jobs)
        with Parallel(n_jobs, batch_size=1) as pool:
            for start in range(0, len(tasks), size):
                yield from pool(tasks[start : start + size])
    else:
        yield from pool(tasks)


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
