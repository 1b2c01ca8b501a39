"""Compiling loops with numba. Importing this module needs numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: Any = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """Compile a function that other compiled functions call."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep the code on disk if possible.

    numba notices changes to the function's own file only, so all that it calls must
    be in that file.
    """
    try:
        current = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder that it may write its cache to
        return compiled(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal current
        try:
            return current(*arguments)
        except (OSError, EOFError, UnpicklingError):
            # The disk is full, or a file of the cache was cut short. An empty index
            # spares the next process the damaged file.
            with suppress(OSError):
                numba.njit(cache=True, **_OPTIONS)(function).recompile()
            current = compiled(function)
            return current(*arguments)

    return cast(Function, call)
