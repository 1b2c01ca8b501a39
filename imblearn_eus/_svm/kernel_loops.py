"""The compiled loop that sums kernel values. Importing this module needs numba."""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._svm.compilation import compiled, entry_point

_TINY = 1e-60  # its fourth power is still a normal number


@compiled
def _exp(x: float) -> float:
    """Compute exp(x) to fifteen digits; the C library's won't vectorise."""
    x = x if x > -300.0 else -300.0
    # Adding 1.5 * 2**52 rounds to an integer, and leaves it in the low bits.
    shifted = np.float64(x * 1.4426950408889634 + 6755399441055744.0)
    r = x - (shifted - 6755399441055744.0) * 0.6931471805599453
    # Taylor's series, as two halves that the processor can work on at once.
    s = r * r
    even = 1 / 720 + s * (1 / 40320 + s * (1 / 3628800 + s * (1 / 479001600)))
    odd = 1 / 120 + s * (1 / 5040 + s * (1 / 362880 + s * (1 / 39916800)))
    even, odd = 1 + s * (1 / 2 + s * (1 / 24 + s * even)), 1 + s * (1 / 6 + s * odd)
    bits = np.float64(even + r * odd).view(np.int64) + (shifted.view(np.int64) << 52)
    return np.int64(bits).view(np.float64)


@entry_point
def add_tile(
    tile: Floats,
    first_kernel: Array,
    multiples: Floats,
    first_cell: Array,
    columns: Array,
    coef: Floats,
    sums: Floats,
    start: int,
) -> None:
    """Add a tile of exponents' share to ``sums[:, start:]``; see ``KernelSums``."""
    n_rows = tile.shape[1]
    kernel = np.empty(n_rows)
    for vector in range(len(tile)):
        previous = 0.0
        for k in range(first_kernel[vector], first_kernel[vector + 1]):
            multiple = multiples[k]
            if multiple == 4 * previous:  # as on the default grid of gammas
                for t in range(n_rows):
                    square = max(kernel[t], _TINY) ** 2
                    kernel[t] = square * square
            else:
                for t in range(n_rows):
                    kernel[t] = _exp(multiple * tile[vector, t])
            previous = multiple
            for cell in range(first_cell[k], first_cell[k + 1]):
                column, weight = columns[cell], coef[cell]
                for t in range(n_rows):
                    sums[column, np.uint64(start + t)] += weight * kernel[t]
