"""The format number of saved models."""

from typing import Any

from sklearn.base import BaseEstimator

FORMAT_VERSION = 2


class FormatStamp:
    """The format of a saved estimator. Loading it refuses a newer one."""

    # Files name this class by its first path, which every release can import.
    __module__ = "imblearn_eus._steps.saving"

    def __init__(self, owner: str, version: int) -> None:
        self.owner, self.version = owner, version

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.version > FORMAT_VERSION:
            raise ValueError(
                f"This {self.owner} was saved in format {self.version}, by a newer "
                f"imblearn-eus than this one, which reads formats up to "
                f"{FORMAT_VERSION}. Upgrade imblearn-eus to load it."
            )


class StampedEstimator(BaseEstimator):
    """An estimator whose ``fit`` sets ``format_version_``, which loading checks."""

    format_version_: int

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = super().__getstate__()  # type: ignore[no-untyped-call]
        if "format_version_" not in state:
            return state
        # The stamp goes first, so that it speaks before the loader meets a class
        # that this release does not have.
        stamp = FormatStamp(type(self).__name__, self.format_version_)
        return {"_stamp": stamp, **state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = {name: value for name, value in state.items() if name != "_stamp"}
        super().__setstate__(own)  # type: ignore[no-untyped-call]
