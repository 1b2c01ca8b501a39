"""Checking the values of parameters, and that optional packages are installed.

NumPy and scikit-learn are imported where they are used, so that ``--help`` is quick.
"""

import math
from collections.abc import Collection
from functools import cache
from importlib import import_module
from numbers import Integral, Real
from typing import Any


def require(extra: str, *modules: str) -> None:
    """Import ``modules``, or raise an ImportError that names their extra."""
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            raise ImportError(
                f"{module} is needed here, but cannot be imported. Install the "
                f"'{extra}' extra: pip install 'imblearn-eus[{extra}]', or "
                f"pip install '.[{extra}]' in a clone."
            ) from error


@cache
def has_numba() -> bool:
    """Tell whether the compiled loops can be used."""
    try:
        import_module("numba")
    except ImportError:
        return False
    return True


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return a whole number that is at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}; got {value!r}."
        )
    return int(value)


def check_positive(name: str, value: Any, below: float = math.inf) -> float:
    """Return a number that is above zero and under a limit."""
    if not isinstance(value, Real) or not 0 < float(value) < below:
        limit = "finite" if below == math.inf else f"below {below}"
        raise ValueError(f"{name} must be above 0 and {limit}; got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a value that is not among the choices."""
    if not any(value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {list(choices)}; got {value!r}.")


def check_classifier(name: str, value: Any) -> None:
    """Refuse anything but a classifier that can be fitted on rows of features."""
    from sklearn.base import is_classifier
    from sklearn.utils import get_tags

    # CatBoost, for one, follows the protocol without inheriting from BaseEstimator.
    follows = all(hasattr(value, name) for name in ("get_params", "__sklearn_tags__"))
    if isinstance(value, type) or not follows or not is_classifier(value):
        raise ValueError(
            f"{name} must be an instance of a scikit-learn classifier; got {value!r}."
        )
    if get_tags(value).input_tags.pairwise:
        raise ValueError(
            f"{name} uses a precomputed kernel or distance, which is not supported "
            "because it is fitted on a sample of the rows. Pass the features, and "
            "the kernel as a callable."
        )


def check_grid(name: str, values: Any) -> list[Any]:
    """Return the distinct values of a sequence that is not empty."""
    import numpy as np

    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must be a list of one value or more; got {values!r}.")
    return list(dict.fromkeys(values))
