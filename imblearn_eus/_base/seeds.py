"""Seeding, so that one seed gives one model however the work is spread."""

import threading
import warnings
from contextlib import nullcontext
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.svm import LinearSVC, LinearSVR
from sklearn.utils import check_random_state

from imblearn_eus._base.aliases import Estimator, Seed

_generator_lock = threading.RLock()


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

    Call it inside ``limit_threads``, which undoes the warning filter set here.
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


def seed_splitter(splitter: Any, seed: int) -> Any:
    """Return a seeded copy of a splitter that would use NumPy's own generator."""
    if getattr(splitter, "random_state", seed) is None:
        splitter = copy(splitter)
        splitter.random_state = seed
    return splitter
