"""Holding BLAS to one thread for a while, and leaving the process as it was."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_undo = ExitStack()
_holders = 0


@cache
def _blas() -> ThreadpoolController:
    # Finding the libraries takes longer than predicting a row, so it is done once.
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def steady_process() -> Iterator[None]:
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
            _undo.enter_context(_blas().limit(limits=1))
            _undo.enter_context(warnings.catch_warnings())
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _undo.close()
