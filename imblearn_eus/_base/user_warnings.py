"""Raising a warning at the user's own line, and collecting warnings to raise later."""

import inspect
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from types import FrameType, FunctionType

from imblearn_eus._base.process_state import SharedSetting

# The packages whose frames can stand between the user's call and our code.
_LIBRARIES = {"imblearn_eus", "imblearn", "sklearn", "joblib", "contextlib"}

_collected: ContextVar[list[Warning] | None] = ContextVar("collected", default=None)
_listeners: dict[int, list[Warning]] = {}  # by thread: who collects from libraries


def warn(message: str | Warning, category: type[Warning] = UserWarning) -> None:
    """Warn, naming the nearest line that belongs to none of the libraries."""
    warning = category(message) if isinstance(message, str) else message
    if (collected := _collected.get()) is not None:
        collected.append(warning)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and _in_library(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


@contextmanager
def collect_warnings(*, libraries: bool = False) -> Iterator[list[Warning]]:
    """Put this thread's calls of ``warn`` in a list, and show none of them.

    With ``libraries``, collect also what the filters let through from other packages.
    That replaces a process-wide hook, so it is for workers. Unlike
    ``warnings.catch_warnings(record=True)``, blocks in several threads may overlap.
    """
    collected: list[Warning] = []
    token = _collected.set(collected)
    try:
        with _listening(collected) if libraries else nullcontext():
            yield collected
    finally:
        _collected.reset(token)


def _in_library(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES


@contextmanager
def _listening(collected: list[Warning]) -> Iterator[None]:
    _listeners[threading.get_ident()] = collected
    try:
        with _hook.hold():
            yield
    finally:
        _listeners.pop(threading.get_ident(), None)


@contextmanager
def _replace_showwarning() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = _collect
        yield


_hook = SharedSetting(_replace_showwarning)


def _collect(
    message: Warning | str, category: type[Warning], *args: object, **kwargs: object
) -> None:
    if isinstance(category.__init__, FunctionType):  # cannot be rebuilt from its text
        category = UserWarning
    own = _collected.get()
    # A thread that an estimator started cannot be traced to its task.
    for collected in list(_listeners.values()) if own is None else [own]:
        collected.append(category(str(message)))
