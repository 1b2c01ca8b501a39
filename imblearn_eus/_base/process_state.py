"""Holding BLAS to one thread for a while, and leaving the process as it was."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_undo = ExitStack()
_holders = 0


@cache
def _blas() -> Any:
    # Finding the libraries takes longer than predicting a row, so it is done once.
    return ThreadpoolController().select(user_api="blas")


def _set_blas_threads(counts: list[int]) -> None:
    for library, count in zip(_blas().lib_controllers, counts, strict=True):
        library.set_num_threads(count)
    # From 3.8, threadpoolctl ignores all other threads until the one that set a limit
    # leaves a block. Ours may be restored by any thread, so leave an empty one.
    with _blas().limit(limits=None):
        pass


@contextmanager
def limit_threads() -> Iterator[None]:
    """Hold BLAS to one thread; afterwards restore it and the warning filters.

    One BLAS thread keeps results independent of ``n_jobs``, and keeps our threads
    from crowding each other. The filters need restoring because scikit-learn's input
    checks edit them in a way that leaks when threads overlap.

    Both are process-wide, so of overlapping blocks only the first to enter saves
    them, and only the last to leave restores them.
    """
    global _holders
    with _lock:
        if not _holders:
            counts = [library.num_threads for library in _blas().lib_controllers]
            _undo.callback(_set_blas_threads, counts)
            _set_blas_threads([1] * len(counts))
            _undo.enter_context(warnings.catch_warnings())
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _undo.close()
