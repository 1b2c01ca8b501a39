"""Seeding, so that one seed gives one model however the work is spread."""

import os
import threading
import warnings
from contextlib import nullcontext
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import TargetEncoder
from sklearn.svm import LinearSVC, LinearSVR
from sklearn.utils import check_random_state

from imblearn_eus._base.aliases import Estimator, Seed

_generator_lock = threading.RLock()


def _renew_lock() -> None:
    """Free the lock in a forked child, where the thread that held it does not exist."""
    global _generator_lock
    _generator_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def make_generator(random_state: Seed) -> np.random.RandomState:
    """Return a generator; None gives a fresh one, leaving NumPy's own untouched."""
    if random_state is None:
        return np.random.RandomState()
    generator: np.random.RandomState = check_random_state(random_state)
    return generator


def draw_seeds(rng: np.random.RandomState, count: int) -> list[int]:
    """Draw seeds ahead of dispatch, so that the order of tasks cannot matter."""
    return [int(seed) for seed in rng.randint(np.iinfo(np.int32).max, size=count)]


def seed_estimator(
    estimator: Estimator, seed: int, *, overwrite: bool = True
) -> Estimator:
    """Return a clone in which every source of chance, however nested, is seeded.

    Without ``overwrite``, a ``random_state`` that the user has set is kept. That of a
    splitter always is.
    """
    estimator, rng = clone(estimator), np.random.RandomState(seed)
    params = dict(sorted(estimator.get_params().items()))
    names = [name for name in params if name.rpartition("__")[2] == "random_state"]
    changes: dict[str, Any] = {
        name: drawn
        for name, drawn in zip(names, draw_seeds(rng, len(names)), strict=True)
        # Setting a parameter that is marked "deprecated" would raise its warning.
        if params[name] is None or (overwrite and params[name] != "deprecated")
    }
    for name, value in params.items():
        owner, _, own_name = name.rpartition("__")
        if own_name == "cv" and isinstance(params.get(owner), TargetEncoder):
            value = _encoder_splitter(params[owner])
        if hasattr(value, "get_n_splits"):
            changes[name] = seed_splitter(value, *draw_seeds(rng, 1))
    estimator.set_params(**changes)  # FrozenEstimator's returns None
    return estimator


def seed_splitter(splitter: Any, seed: int) -> Any:
    """Return a seeded copy of a splitter that would use NumPy's own generator."""
    shuffles = getattr(splitter, "shuffle", True)
    if shuffles and getattr(splitter, "random_state", seed) is None:
        splitter = copy(splitter)
        splitter.random_state = seed
    return splitter


def _encoder_splitter(encoder: TargetEncoder) -> Any:
    """Spell out the folds that the encoder would shuffle with no seed.

    From scikit-learn 1.9 it takes a seed only through a splitter.
    """
    unseeded = getattr(encoder, "random_state", "deprecated") == "deprecated"
    if unseeded and getattr(encoder, "shuffle", True) and np.isscalar(encoder.cv):
        kind = KFold if encoder.target_type == "continuous" else StratifiedKFold
        return kind(encoder.cv, shuffle=True)
    return encoder.cv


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
        type(part).__module__ == "imblearn_eus" and is_classifier(part)
        for part in parts
    ):
        return False  # ours lock for their own members, from threads of their own
    return any(
        isinstance(part, LinearSVC | LinearSVR)
        or getattr(part, "solver", None) == "liblinear"
        or getattr(part, "probability", None) is True
        for part in parts
    )
