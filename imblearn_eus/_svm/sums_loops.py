"""The compiled loop that sums kernel values. Importing this module needs numba."""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.compilation import compiled, entry_point, use_wide_vectors

_TINY = 1e-60  # its fourth power is still a normal number
_LOG2_E = 1.4426950408889634
# This polynomial, lowest power first, is 2**x at 11 Chebyshev points of [-0.5, 0.5].
_SERIES = (
    *(1.0, 0.69314718055995, 0.24022650695910097),
    *(0.05550410866444772, 0.009618129107606888, 0.0013333558230164974),
    *(0.0001540353044173605, 1.5252657260200837e-05, 1.321544258792169e-06),
    *(1.0208690299958306e-07, 7.072585949269224e-09),
)


@compiled
def _exp2(x: float) -> float:
    """Compute 2**x to fifteen digits; the C library's won't vectorise."""
    x = x if x > -400.0 else -400.0
    # Adding 1.5 * 2**52 rounds to an integer, and leaves it in the low bits.
    shifted = np.float64(x + 6755399441055744.0)
    r, c = x - (shifted - 6755399441055744.0), _SERIES
    # Estrin's scheme, whose parts the processor can work on at once.
    square = r * r
    low = c[0] + r * c[1] + square * (c[2] + r * c[3])
    middle = c[4] + r * c[5] + square * (c[6] + r * c[7])
    high = c[8] + r * c[9] + square * c[10]
    series = low + square * square * (middle + square * square * high)
    bits = np.float64(series).view(np.int64) + (shifted.view(np.int64) << 52)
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
    kernel: Floats,
) -> None:
    """Add a tile of exponents' share to ``sums[:, start:]``; see ``KernelSums``.

    ``kernel`` is room for one row of the tile.
    """
    use_wide_vectors()
    n_rows = tile.shape[1]
    for vector in range(len(tile)):
        previous = 0.0
        for k in range(first_kernel[vector], first_kernel[vector + 1]):
            # The first cell, often the only one, is added as the kernel is computed.
            multiple, cell = multiples[k], first_cell[k]
            column, weight = columns[cell], coef[cell]
            if multiple == 4 * previous:  # as on the default grid of gammas
                for t in range(n_rows):
                    square = max(kernel[t], _TINY) ** 2
                    kernel[t] = value = square * square
                    sums[column, np.uint64(start + t)] += weight * value
            else:
                for t in range(n_rows):
                    kernel[t] = value = _exp2(multiple * _LOG2_E * tile[vector, t])
                    sums[column, np.uint64(start + t)] += weight * value
            previous = multiple
            for cell in range(first_cell[k] + 1, first_cell[k + 1]):
                column, weight = columns[cell], coef[cell]
                for t in range(n_rows):
                    sums[column, np.uint64(start + t)] += weight * kernel[t]
