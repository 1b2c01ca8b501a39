"""The compiled loops that score a single row. Importing this module needs numba.

On one row, a call of NumPy costs more than its arithmetic. Each loop here does the work
of a dozen calls, and is tested against them.
"""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.compilation import entry_point


@entry_point
def scale_row(
    cells: Floats,
    fences: Floats,
    mean: Floats,
    scale: Floats,
    knots: Floats,
    ranks: Floats,
    usual: Floats,
) -> Floats:
    """Return the z-scores and then the ranks.

    ``usual`` has three rows: a cell that is likely, as 0 is for a flag, and its views.
    """
    views = usual[1:].copy()
    for j, cell in enumerate(cells):
        if cell == usual[0, j]:
            continue
        views[0, j] = (min(max(cell, fences[0, j]), fences[1, j]) - mean[j]) / scale[j]
        own = knots[j]
        k = max(np.searchsorted(own, cell, "right") - 1, 0)
        views[1, j] = ranks[j, k]
        if k + 1 < len(own) and cell > own[k]:
            share = (cell - own[k]) / (own[k + 1] - own[k])
            views[1, j] += share * (ranks[j, k + 1] - ranks[j, k])
    return views.reshape(1, -1)


@entry_point
def centre_row(cells: Floats, medians: Floats, scale: Floats, largest: float) -> Array:
    """Return the cells as trees read them."""
    columns = np.empty((len(cells), 1), np.float32)
    for j, cell in enumerate(cells):
        columns[j, 0] = min(max((cell - medians[j]) / scale[j], -largest), largest)
    return columns


@entry_point
def sum_gaussians(
    scaled: Floats,
    usual: Floats,
    start: Floats,
    products: Floats,
    squares: Floats,
    coef: Floats,
    remote: float,
) -> float:
    """Return the centres' part of a score. ``start`` has the usual row's exponents."""
    exponents, common = start.copy(), 0.0
    for j, old in enumerate(usual):
        cell = min(max(scaled[j], -remote), remote)
        if cell != old:
            common += (cell * cell - old * old) * squares[j]
            for centre in range(len(exponents)):
                exponents[centre] += (cell - old) * products[j, centre]
    total = 0.0
    for centre in range(len(exponents)):
        wide = np.exp(exponents[centre] - common)
        total += wide * (coef[0, centre] + coef[1, centre] * wide**3)
    return total


@entry_point
def make_columns(
    columns: Array,
    cells: Floats,
    indices: Array,
    data: Floats,
    keys: Array,
    tables: Array,
    rates: Array,
    formulas: Array,
    limits: tuple[float, float, float],
) -> Array:
    """Return the trees' columns, followed by the label rates and the formulas."""
    tiny, largest, largest_level = limits
    made = np.empty((len(columns) + len(tables) + len(formulas), 1), np.float32)
    for j in range(len(columns)):
        made[j, 0] = columns[j, 0]
    levels, place = np.empty(len(keys), np.int64), len(columns)
    for k in range(len(keys)):
        start, stop, total = keys[k, 0], keys[k, 1], 0.0
        if keys[k, 2]:
            for i, j in enumerate(indices):
                total += (j - start + 1) * data[i] * (start <= j < stop)
        else:
            for j in range(start, stop):
                total += (j - start + 1) * cells[j]
        total = min(max(total, -largest_level), largest_level)
        levels[k] = np.int64(np.floor(total)) % keys[k, 3]
    for t in range(len(tables)):
        cell = levels[tables[t, 0]] * tables[t, 2] + levels[tables[t, 1]]
        made[place + t, 0] = rates[tables[t, 4] + cell % tables[t, 3]]
    for f in range(len(formulas)):
        a, b = cells[formulas[f, 1]], cells[formulas[f, 2]]
        results = a - b, abs(a - b), a + b, a * b, a / (b if b else tiny)
        value = results[formulas[f, 0]]
        made[place + len(tables) + f, 0] = min(max(value, -largest), largest)
    return made
