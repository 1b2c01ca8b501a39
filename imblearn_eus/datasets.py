"""The two synthetic problems of Kang and Cho (2006)."""

from numbers import Real

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Seed
from imblearn_eus._base.parameters import check_count
from imblearn_eus._base.seeds import make_generator

__all__ = ["make_checkerboard", "make_spiral"]


def make_checkerboard(
    n_minority: int = 80,
    ratio: float = 10,
    *,
    noise: float = 0.0,
    random_state: Seed = None,
) -> tuple[Floats, Array]:
    """Draw two classes uniformly from the two colours of a 4 x 4 board.

    The board runs from 0 to 4 on both axes. The minority has the squares where
    ``floor(x1) + floor(x2)`` is odd.

    Parameters
    ----------
    n_minority : int, default=80
        The number of minority rows. The paper's set A has 320, and its set B 80.
    ratio : float, default=10
        Majority rows per minority row; at least 1.
    noise : float, default=0.0
        The standard deviation of Gaussian noise added to both features.
    random_state : int, RandomState or None, default=None
        The seed. None takes fresh entropy.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points, shuffled.
    y : ndarray of shape (n_samples,)
        1 for the minority and 0 for the majority.

    Examples
    --------
    >>> from imblearn_eus.datasets import make_checkerboard
    >>> X, y = make_checkerboard(80, ratio=5, random_state=0)
    >>> X.shape, int(y.sum())
    ((480, 2), 80)
    """
    rng = make_generator(random_state)
    y = _shuffled_labels(n_minority, ratio, rng)
    row = rng.randint(4, size=len(y))
    column = 2 * rng.randint(2, size=len(y)) + (row + y) % 2
    X = np.column_stack([column, row]) + rng.uniform(size=(len(y), 2))
    return _blurred(X, noise, rng), y


def make_spiral(
    n_minority: int = 80,
    ratio: float = 10,
    *,
    noise: float = 0.06,
    random_state: Seed = None,
) -> tuple[Floats, Array]:
    """Draw two classes along two interleaved spiral arms.

    Each arm makes two turns out to radius 1, so neighbouring arms are 0.25 apart. At
    radius ``r`` the majority's arm is at the angle ``4 * pi * r``, and the minority's
    opposite it. The paper does not give the shape of its spiral.

    Parameters
    ----------
    n_minority : int, default=80
        The number of minority rows.
    ratio : float, default=10
        Majority rows per minority row; at least 1.
    noise : float, default=0.06
        The standard deviation of Gaussian noise added to both features.
    random_state : int, RandomState or None, default=None
        The seed. None takes fresh entropy.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points, shuffled.
    y : ndarray of shape (n_samples,)
        1 for the minority and 0 for the majority.

    Examples
    --------
    >>> from imblearn_eus.datasets import make_spiral
    >>> X, y = make_spiral(80, ratio=30, random_state=0)
    >>> X.shape, int(y.sum())
    ((2480, 2), 80)
    """
    rng = make_generator(random_state)
    y = _shuffled_labels(n_minority, ratio, rng)
    radius = np.sqrt(rng.uniform(size=len(y)))  # spreads points evenly along an arm
    angle = 4 * np.pi * radius + np.pi * y
    X = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    return _blurred(X, noise, rng), y


def _shuffled_labels(
    n_minority: int, ratio: float, rng: np.random.RandomState
) -> Array:
    check_count("n_minority", n_minority)
    _check_at_least("ratio", ratio, 1)
    return rng.permutation(np.repeat([0, 1], [round(ratio * n_minority), n_minority]))


def _blurred(X: Floats, noise: float, rng: np.random.RandomState) -> Floats:
    _check_at_least("noise", noise, 0)
    return X + rng.normal(scale=noise, size=X.shape)


def _check_at_least(name: str, value: object, least: int) -> None:
    if not isinstance(value, Real) or not least <= float(value) < np.inf:
        raise ValueError(f"{name} must be a number of at least {least}; got {value!r}.")
