"""Keeping large scores apart once they have passed through a sigmoid."""

import numpy as np

from imblearn_eus._base.aliases import Floats

_KNEE = 5.0


def compress_tails(scores: Floats) -> Floats:
    """Return scores as they are up to 5 in size, and under 9 however large they are.

    The sigmoid of twice a score rounds to 1 from 19 on, which would lose the order.
    """
    inner = scores.clip(-_KNEE, _KNEE)
    excess = np.log1p(np.log1p(np.abs(scores - inner))) / 2
    return np.asarray(inner + np.sign(scores) * excess)
