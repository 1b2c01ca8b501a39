"""Keeping finished fits on disk, so that a run can resume."""

import os
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pickle import PicklingError
from platform import python_version
from typing import Any

import joblib

from imblearn_eus import __version__

_PACKAGES = "imbalanced-learn", "scikit-learn", "lightgbm", "numpy", "scipy", "pandas"


def current_versions() -> dict[str, str]:
    """Return the versions that the scores depend on."""
    versions = {"imblearn-eus": __version__}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # LightGBM is optional
            versions[name] = version(name)
    return versions | {"python": python_version()}


class Cache:
    """A mapping from keys to values in a joblib cache, or in none.

    Only the calling process uses it, so workers need no shared disk. Nothing is kept
    under the key None.
    """

    def __init__(self, memory: Any) -> None:
        if memory is None or isinstance(memory, str | os.PathLike):
            memory = joblib.Memory(memory and os.fspath(memory), verbose=0)
        if not isinstance(memory, joblib.Memory):
            raise ValueError(
                f"memory must be a folder or a joblib.Memory, not {memory!r}."
            )
        self.active = memory.location is not None
        self._remember = memory.cache(_remember, ignore=["value"], verbose=0)

    def key(self, *parts: object) -> str | None:
        """Return a key that changes with any part, or None if one cannot be pickled."""
        try:
            return str(joblib.hash(parts)) if self.active else None
        except (AttributeError, PicklingError, TypeError):
            return None

    def get(self, key: str | None) -> Any:
        """Return the value under a key, or None."""
        found = key and self._remember.check_call_in_cache(key, None)
        return self._remember(key, None) if found else None

    def put(self, key: str | None, value: object) -> None:
        """Keep a value under a key."""
        if key:
            self._remember.call(key, value)


def _remember(key: str, value: object) -> object:
    return value
