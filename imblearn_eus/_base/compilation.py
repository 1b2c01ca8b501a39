"""Compiling loops with numba. Importing this module needs numba."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: Any = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}


class _Notice(event.Listener):
    """Explains the wait, once in a process. Code from the cache raises no event."""

    is_given = False

    def on_start(self, started: event.Event) -> None:
        module = getattr(started.data["dispatcher"].py_func, "__module__", None) or ""
        if module.startswith("imblearn_eus.") and not self.is_given:
            self.is_given = True
            logging.getLogger("imblearn_eus").warning(
                "imblearn-eus: compiling its loops for this machine, which takes some "
                "seconds. Later runs reuse them if numba can write its cache."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def compiled(function: Function) -> Function:
    """Compile a function for other compiled functions. From Python it runs as is."""
    return register_jitable(**_OPTIONS)(function)


def _prefer_wide_vectors(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # llvmlite has no name for this attribute of LLVM's, but prints what it holds.
        if isinstance(attributes := builder.function.attributes, set):
            set.add(attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return numba.types.none(), generate


# A compiled function that calls this uses AVX-512 where there is any. By itself, LLVM
# stops at half that width.
use_wide_vectors = cast(Callable[[], None], intrinsic(_prefer_wide_vectors))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep the code on disk if possible.

    numba notices changes to the function's own file only, so all that it calls must
    be in that file.
    """
    jit: Any = partial(numba.njit, function, no_cfunc_wrapper=True, **_OPTIONS)
    try:
        current = jit(cache=True)
    except RuntimeError:  # numba found no folder that it may write its cache to
        return cast(Function, jit())

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal current
        try:
            return current(*arguments)
        except (OSError, EOFError, UnpicklingError):
            # The disk is full, or a file of the cache was cut short. An empty index
            # spares the next process the damaged file.
            with suppress(OSError):
                jit(cache=True).recompile()
            current = jit()
            return current(*arguments)

    return cast(Function, call)
