"""Running tasks through joblib, so that one seed gives one model."""

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Any, NamedTuple, TypeVar

import joblib
from sklearn import config_context, get_config
from sklearn.utils import gen_even_slices, parallel

from imblearn_eus._base.process_state import limit_threads
from imblearn_eus._base.user_warnings import collect_warnings, warn

Result = TypeVar("Result")
Job = tuple[Any, ...]


@dataclass(frozen=True)
class Workers:
    """An estimator's ``n_jobs`` and ``verbose``.

    The choice of backend is left to ``joblib.parallel_config``. A job's
    arguments travel as one tuple: the Dask backend would scatter a bare array to a
    single worker, and the fit could not outlive that worker.
    """

    n_jobs: int | None = None
    verbose: int = 0

    def map(self, task: Callable[..., Result], jobs: Iterable[Job]) -> list[Result]:
        """Run tasks that hold the GIL, by default in processes."""
        run = parallel.Parallel(n_jobs=self.n_jobs, verbose=self.verbose)
        return _dispatch(run, parallel.delayed, task, jobs)

    def map_in_threads(
        self, task: Callable[..., Result], jobs: Iterable[Job]
    ) -> list[Result]:
        """Run tasks that release the GIL, by default in threads."""
        # scikit-learn's Parallel empties and refills the warning filters, which
        # threads share, around every task. Only its settings are passed on here.
        run = joblib.Parallel(self.n_jobs, verbose=self.verbose, prefer="threads")
        return _dispatch(run, joblib.delayed, task, jobs)

    def map_in_batches(
        self, task: Callable[..., Result], jobs: Iterable[Job]
    ) -> list[Result]:
        """Do the same for brief tasks, which take less time than handing one out."""
        jobs = list(jobs)
        parts = gen_even_slices(len(jobs), joblib.effective_n_jobs(self.n_jobs))
        batches = ((task, jobs[part]) for part in parts)
        return list(chain(*self.map_in_threads(Sequential().map, batches)))


class Sequential(Workers):
    """For work inside a task. Even with one job, Dask would send it on again."""

    def map(self, task: Callable[..., Result], jobs: Iterable[Job]) -> list[Result]:
        """Run the tasks here, in order."""
        return list(starmap(task, jobs))

    map_in_threads = map_in_batches = map


class _Caller(NamedTuple):
    process: int
    thread: int
    config: dict[str, Any]  # scikit-learn's settings


def _dispatch(
    run: joblib.Parallel,
    delayed: Callable[..., Any],
    task: Callable[..., Result],
    jobs: Iterable[Job],
) -> list[Result]:
    """Run the jobs, and then repeat here, once each, the warnings of the workers."""
    caller = _Caller(os.getpid(), threading.get_ident(), get_config())
    later = delayed(_run_task)
    with limit_threads():
        outcomes = list(run(later(caller, task, job) for job in jobs))
    distinct = {(type(w), str(w)): w for _, caught in outcomes for w in caught}
    for warning in distinct.values():
        warn(warning)
    return [result for result, _ in outcomes]


def _run_task(
    caller: _Caller, task: Callable[..., Result], job: Job
) -> tuple[Result, list[Warning]]:
    """Return a task's result, and the warnings that its caller has yet to hear."""
    with limit_threads(), config_context(**caller.config):
        other_process = os.getpid() != caller.process
        if not other_process and threading.get_ident() == caller.thread:
            return task(*job), []
        # A worker's stack holds no line of the user's for a warning to point at.
        with collect_warnings(libraries=other_process) as collected:
            return task(*job), collected
