"""Keeping finished folds on disk, so that a run can resume."""

import os
from importlib.metadata import version
from platform import python_version
from typing import Any

import joblib

from imblearn_eus import __version__

_LIBRARIES = ("imbalanced-learn", "scikit-learn", "numpy", "scipy", "pandas")


def current_versions() -> dict[str, str]:
    """Return the versions that the scores depend on."""
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"imblearn-eus": __version__, **libraries, "python": python_version()}


class Cache:
    """A mapping from keys to values in a joblib cache, or in none.

    Only the calling process uses it, so workers need no shared disk.
    """

    def __init__(self, memory: Any) -> None:
        if memory is None or isinstance(memory, str | os.PathLike):
            memory = joblib.Memory(memory and os.fspath(memory), verbose=0)
        if not isinstance(memory, joblib.Memory):
            raise ValueError(
                f"memory must be a folder or a joblib.Memory, not {memory!r}."
            )
        self._active = memory.location is not None
        self._remember = memory.cache(_remember, ignore=["value"], verbose=0)

    def key(self, *parts: object) -> str:
        """Return a key that changes when any of the parts does."""
        return str(joblib.hash(parts)) if self._active else ""

    def get(self, key: str) -> Any:
        """Return the value under a key, or None."""
        found = self._active and self._remember.check_call_in_cache(key, None)
        return self._remember(key, None) if found else None

    def put(self, key: str, value: object) -> None:
        """Keep a value under a key."""
        if self._active:
            self._remember.call(key, value)


def _remember(key: str, value: object) -> object:
    return value
