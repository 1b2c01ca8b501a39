"""Running tasks through joblib, so that one seed gives one model."""

import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeVar

import joblib
from sklearn import config_context, get_config
from sklearn.utils import parallel

from imblearn_eus._base.process_state import limit_threads

Result = TypeVar("Result")
Job = tuple[Any, ...]


@dataclass(frozen=True)
class Workers:
    """An estimator's ``n_jobs`` and ``verbose``.

    No backend is ever named, so ``joblib.parallel_config`` has the last word. A job's
    arguments travel as one tuple: the Dask backend would scatter a bare array to a
    single worker, and the fit could not outlive that worker.
    """

    n_jobs: int | None = None
    verbose: int = 0

    def map(self, task: Callable[..., Result], jobs: Iterable[Job]) -> list[Result]:
        """Run tasks that hold the GIL, by default in processes."""
        run = parallel.Parallel(n_jobs=self.n_jobs, verbose=self.verbose)
        later, parent_pid = parallel.delayed(_run_recording), os.getpid()
        with limit_threads():
            outcomes = run(later(parent_pid, task, job) for job in jobs)
        distinct = {(type(w), str(w)): w for _, caught in outcomes for w in caught}
        for warning in distinct.values():
            warnings.warn(warning, stacklevel=2)
        return [result for result, _ in outcomes]

    def map_in_threads(
        self, task: Callable[..., Result], jobs: Iterable[Job]
    ) -> list[Result]:
        """Run tasks that release the GIL, by default in threads."""
        # scikit-learn's Parallel empties and refills the warning filters, which
        # threads share, around every task. Only its settings are passed on here.
        run = joblib.Parallel(self.n_jobs, verbose=self.verbose, prefer="threads")
        later, parent_pid, config = (
            joblib.delayed(_run_configured),
            os.getpid(),
            get_config(),
        )
        with limit_threads():
            return list(run(later(parent_pid, config, task, job) for job in jobs))


class InPlace(Workers):
    """For work inside a task. Even with one job, Dask would send it on again."""

    def map(self, task: Callable[..., Result], jobs: Iterable[Job]) -> list[Result]:
        """Run the tasks here, in order."""
        return list(starmap(task, jobs))

    map_in_threads = map


def _run_recording(
    parent_pid: int, task: Callable[..., Result], job: Job
) -> tuple[Result, list[Any]]:
    """Run a task; in another process, keep its warnings for the caller to repeat."""
    if os.getpid() == parent_pid:
        return task(*job), []
    with limit_threads(), warnings.catch_warnings(record=True) as caught:
        return task(*job), [entry.message for entry in caught]


def _run_configured(
    parent_pid: int, config: dict[str, Any], task: Callable[..., Result], job: Job
) -> Result:
    limits = nullcontext() if os.getpid() == parent_pid else limit_threads()
    with limits, config_context(**config):
        return task(*job)
