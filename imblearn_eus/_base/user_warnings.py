"""Raising a warning at the user's own line, however deep the call has gone."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

# The packages whose frames can stand between the user's call and our code.
_LIBRARIES = {"imblearn_eus", "imblearn", "sklearn", "joblib", "contextlib"}

_deferred: ContextVar[list[Warning] | None] = ContextVar("deferred", default=None)


def warn(message: str | Warning, category: type[Warning] = UserWarning) -> None:
    """Warn, naming the nearest line that belongs to none of the libraries."""
    warning = category(message) if isinstance(message, str) else message
    if (deferred := _deferred.get()) is not None:
        deferred.append(warning)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and _in_library(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


@contextmanager
def defer_warnings() -> Iterator[list[Warning]]:
    """Collect this thread's calls of ``warn``, for another thread to repeat.

    The stack of a worker thread holds no line of the user's to point at.
    """
    deferred: list[Warning] = []
    token = _deferred.set(deferred)
    try:
        yield deferred
    finally:
        _deferred.reset(token)


def _in_library(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES
