"""Running tasks through joblib, so that one seed gives one model."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeVar

import joblib
import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.svm import LinearSVC, LinearSVR
from sklearn.utils import check_random_state, parallel

from imblearn_eus._numerics.process_state import steady_process
from imblearn_eus._typing import Estimator, Seed

Result = TypeVar("Result")
Job = tuple[Any, ...]

_generator_lock = threading.RLock()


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
        later, home = parallel.delayed(_run_recording), os.getpid()
        with steady_process():
            outcomes = run(later(home, task, job) for job in jobs)
        heard = {(type(w), str(w)): w for _, caught in outcomes for w in caught}
        for warning in heard.values():
            warnings.warn(warning, stacklevel=2)
        return [result for result, _ in outcomes]

    def map_in_threads(
        self, task: Callable[..., Result], jobs: Iterable[Job]
    ) -> list[Result]:
        """Run tasks that release the GIL, by default in threads."""
        # scikit-learn's Parallel empties and refills the warning filters, which
        # threads share, around every task. Only its settings are passed on here.
        run = joblib.Parallel(self.n_jobs, verbose=self.verbose, prefer="threads")
        later, home, config = joblib.delayed(_run_configured), os.getpid(), get_config()
        with steady_process():
            return list(run(later(home, config, task, job) for job in jobs))


class InPlace(Workers):
    """For work inside a task. Even with one job, Dask would send it on again."""

    def map(self, task: Callable[..., Result], jobs: Iterable[Job]) -> list[Result]:
        """Run the tasks here, in order."""
        return list(starmap(task, jobs))

    map_in_threads = map


def _run_recording(
    home: int, task: Callable[..., Result], job: Job
) -> tuple[Result, list[Any]]:
    """Run a task; in another process, keep its warnings for the caller to repeat."""
    if os.getpid() == home:
        return task(*job), []
    with steady_process(), warnings.catch_warnings(record=True) as caught:
        return task(*job), [entry.message for entry in caught]


def _run_configured(
    home: int, config: dict[str, Any], task: Callable[..., Result], job: Job
) -> Result:
    steady = nullcontext() if os.getpid() == home else steady_process()
    with steady, config_context(**config):
        return task(*job)


def make_generator(random_state: Seed) -> np.random.RandomState:
    """Return a generator; None gives a fresh one, leaving NumPy's own untouched."""
    if random_state is None:
        return np.random.RandomState()
    generator: np.random.RandomState = check_random_state(random_state)
    return generator


def draw_seeds(rng: np.random.RandomState, count: int) -> list[int]:
    """Draw seeds ahead of dispatch, so that the order of tasks cannot matter."""
    return [int(seed) for seed in rng.randint(np.iinfo(np.int32).max, size=count)]


def seed_estimator(estimator: Estimator, seed: int) -> Estimator:
    """Return a clone in which every ``random_state``, however nested, is set."""
    estimator = clone(estimator)
    names = [
        name
        for name in sorted(estimator.get_params())
        if name.rpartition("__")[2] == "random_state"
    ]
    seeds = draw_seeds(np.random.RandomState(seed), len(names))
    return estimator.set_params(**dict(zip(names, seeds, strict=True)))


def fit_reproducibly(estimator: Estimator, *data: Any, **params: Any) -> Estimator:
    """Fit an estimator, one at a time if it draws from a process-wide generator.

    Call it inside ``steady_process``, which undoes the warning filter set here.
    """
    # MLPClassifier answers Ctrl-C with a warning, and returns half trained.
    warnings.filterwarnings("error", "Training interrupted by user")
    try:
        with _generator_lock if _shares_generator(estimator) else nullcontext():
            estimator.fit(*data, **params)
    except UserWarning as warning:
        if isinstance(warning.__context__, KeyboardInterrupt):
            raise warning.__context__ from None
        raise
    return estimator


def _shares_generator(estimator: Estimator) -> bool:
    """Tell whether some part uses liblinear, or libsvm's probability estimates."""
    parts = estimator, *estimator.get_params().values()
    if any(
        type(part).__module__.startswith("imblearn_eus._estimators") for part in parts
    ):
        return False  # ours lock for their own members, from threads of their own
    return any(
        isinstance(part, LinearSVC | LinearSVR)
        or getattr(part, "solver", None) == "liblinear"
        or getattr(part, "probability", None) is True
        for part in parts
    )
