"""Process-wide settings that threads share: pool sizes and warning filters."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

_LONGEST_FORK_DELAY = 5.0  # seconds

_lock = threading.RLock()
_fork_gate = threading.RLock()
_predicting: set[int] = set()  # threads
_pools: dict[str, Any] = {}  # the loaded libraries, by their kind
_settings: list["SharedSetting"] = []


class SharedSetting:
    """A process-wide setting, made by the first thread in and undone by the last."""

    def __init__(self, setting: Callable[[], AbstractContextManager[Any]]) -> None:
        self.setting, self.undo = setting, ExitStack()
        self.holders: set[int] = set()
        _settings.append(self)

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Keep the setting in force. Within a block of this thread, do nothing."""
        if (thread := threading.get_ident()) in self.holders:
            yield
            return
        with _lock:
            if not self.holders:
                self.undo.enter_context(self.setting())
            self.holders.add(thread)
        try:
            yield
        finally:
            self.release({thread})

    def release(self, threads: set[int]) -> None:
        """End the holds of these threads."""
        with _lock:
            self.holders -= threads
            if not self.holders:
                self.undo.close()


@lru_cache(maxsize=1)
def _find_pools(n_modules: int) -> dict[str, Any]:
    # The search takes longer than predicting a row, and only an import adds a library.
    controller = ThreadpoolController()
    return {api: controller.select(user_api=api) for api in ("blas", "openmp")}


@contextmanager
def _one_thread(api: str) -> Iterator[None]:
    # A library that is at one thread already is never written to: another thread may
    # have limited it, and may lift that limit before this block ends.
    pools = _pools[api]
    counts = {lib: n for lib in pools.lib_controllers if (n := lib.num_threads) != 1}

    def set_counts(counts: dict[Any, int]) -> None:
        for library, count in counts.items():
            library.set_num_threads(count)
        if counts and api == "blas":
            # From 3.8, threadpoolctl ignores all other threads until the one that set
            # a limit leaves a block. Any thread may undo ours, so leave an empty one.
            with pools.select(user_api=[]).limit():
                pass

    set_counts(dict.fromkeys(counts, 1))
    try:
        yield
    finally:
        set_counts(counts)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    _pools.update(_find_pools(len(sys.modules)))
    with _one_thread("blas"):
        yield


_blas = SharedSetting(_one_blas_thread)
# scikit-learn's input checks edit the filters in a way that leaks if threads overlap.
_filters = SharedSetting(warnings.catch_warnings)


@contextmanager
def limit_threads() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread; then restore them and the warning filters.

    That keeps results independent of ``n_jobs``, and keeps our threads from crowding
    each other. OpenMP's limit belongs to a thread, so each worker needs its own block.
    """
    with _filters.hold(), _blas.hold(), _one_thread("openmp"):
        yield


@contextmanager
def predicting() -> Iterator[None]:
    """Guard a prediction, which a program may well run beside its other threads.

    BLAS is then left alone. Its limit is process-wide, so a thread that set a limit of
    its own meanwhile, as ``KMeans`` does, would later restore ours for good.
    """
    if (thread := threading.get_ident()) in _filters.holders:
        yield
        return
    try:
        with _fork_gate:
            _predicting.add(thread)
        blas = nullcontext() if _other_threads_running() else _blas.hold()
        with _filters.hold(), blas:
            yield
    finally:
        _predicting.discard(thread)


def _other_threads_running() -> bool:
    """Tell whether the program has other threads, apart from background services."""
    return any(
        not (thread.daemon or type(thread).__module__.startswith("joblib"))
        for thread in threading.enumerate()
        if thread is not threading.current_thread()
    )


def _before_fork() -> None:
    """Let running predictions end, since BLAS does not survive a fork in mid-call."""
    _fork_gate.acquire()
    deadline = time.monotonic() + _LONGEST_FORK_DELAY
    while _predicting - {threading.get_ident()} and time.monotonic() < deadline:
        time.sleep(0.001)
    _lock.acquire()


def _after_fork() -> None:
    _lock.release()
    _fork_gate.release()


def _after_fork_in_child() -> None:
    """Give up what other threads held, since they do not exist in the child."""
    _after_fork()
    survivor = {threading.get_ident()}
    _predicting.intersection_update(survivor)
    for setting in reversed(_settings):
        setting.release(setting.holders - survivor)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork,
        after_in_child=_after_fork_in_child,
    )
