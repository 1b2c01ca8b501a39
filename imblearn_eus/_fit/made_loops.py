"""The compiled loop that screens formulas. Importing this module needs numba."""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.compilation import entry_point


@entry_point
def split_gains(
    candidates: Array, slopes: Array, curvatures: Array, cuts: Array, gains: Floats
) -> None:
    """Write each candidate's best Newton gain, over cuts at its values in some rows.

    ``slopes`` and ``curvatures`` are whole numbers of 1/1024, whose sums vectorise.
    """
    all_slope, all_curvature = 0.0, 0.0
    for row in range(len(slopes)):
        all_slope += slopes[row] / 1024
        all_curvature += curvatures[row] / 1024
    unsplit = all_slope**2 / (all_curvature + 1)
    for place in range(len(candidates)):
        cells, best = candidates[place], 0.0
        for cut_row in cuts:
            cut, slope, curvature = cells[cut_row], np.int32(0), np.int32(0)
            for row in range(len(cells)):
                above = -np.int32(cells[row] > cut)
                slope = np.int32(slope + (slopes[row] & above))
                curvature = np.int32(curvature + (curvatures[row] & above))
            gain = (slope / 1024) ** 2 / (curvature / 1024 + 1)
            gain += (all_slope - slope / 1024) ** 2 / (
                all_curvature - curvature / 1024 + 1
            )
            best = max(best, gain - unsplit)
        gains[place] = best
