"""Recording the warnings of folds that may share a process with other folds.

``warnings.catch_warnings(record=True)`` is process-wide: overlapping blocks in two
threads would mix up their records, and leave the wrong hook behind. Here the first
fold to start installs one hook, and the last to end removes it.
"""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FunctionType
from typing import TypeAlias

Caught: TypeAlias = tuple[type[Warning], str]

_lock = threading.Lock()
_hook = ExitStack()
_records: dict[int, list[Caught]] = {}  # by thread


@contextmanager
def record_warnings(keep_filters: bool = False) -> Iterator[list[Caught]]:
    """Collect this thread's warnings in a list, and show none of them.

    With ``keep_filters``, those that the filters ignore or raise are not collected.
    """
    thread = threading.get_ident()
    with _lock:
        if not _records:
            _hook.enter_context(warnings.catch_warnings())
            if not keep_filters:
                warnings.simplefilter("always")
            warnings.showwarning = _record
        _records[thread] = []
    try:
        yield _records[thread]
    finally:
        with _lock:
            del _records[thread]
            if not _records:
                _hook.close()


def _record(
    message: Warning | str, category: type[Warning], *args: object, **kwargs: object
) -> None:
    if isinstance(category.__init__, FunctionType):  # cannot be rebuilt from its text
        category = UserWarning
    own = _records.get(threading.get_ident())
    # A thread that an estimator started cannot be traced to its fold.
    for record in list(_records.values()) if own is None else [own]:
        record.append((category, str(message)))


def _after_fork_in_child() -> None:
    """Forget the other threads, which do not exist in the child."""
    global _lock
    _lock = threading.Lock()
    for thread in _records.keys() - {threading.get_ident()}:
        del _records[thread]
    if not _records:
        _hook.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
