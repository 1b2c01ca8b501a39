"""Turning the decision values of pairs of classes into a score per class."""

from functools import lru_cache

import numpy as np

from imblearn_eus._base.aliases import Floats


def score_classes(values: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Return each class's wins, and its score as in ``SVC.decision_function``.

    The last two axes of ``values`` are the pairs and the rows, and those of the results
    the classes and the rows. A score is the wins, moved by less than a third towards
    the sum of the class's decision values.
    """
    sides = _sides(n_classes)
    # A class would win against each earlier one if all values were negative.
    wins = sides @ (values >= 0) + np.arange(n_classes)[:, np.newaxis]
    margins = sides @ values
    return wins, wins + margins / (3 * (np.abs(margins) + 1))


@lru_cache(maxsize=1)
def _sides(n_classes: int) -> Floats:
    """Return, by class and pair, 1 for the first class and -1 for the second."""
    firsts, seconds = np.triu_indices(n_classes, 1)
    identity = np.eye(n_classes)
    return identity[:, firsts] - identity[:, seconds]
