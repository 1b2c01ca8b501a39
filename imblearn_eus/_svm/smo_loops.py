"""The compiled loops of the SMO solver. Importing this module needs numba.

The SVM dual is written in signed form. With ``coef = y * alpha`` it is::

    maximise  y @ coef - coef @ K @ coef / 2
    where     sum(coef) == 0  and  lower <= coef <= upper

and its gradient is ``y - K @ coef``. A *state* has the rows ``coef``, ``gradient``,
``lower`` and ``upper``. Its *gap* is the largest gradient among coefficients that can
rise, less the smallest among those that can fall; at the optimum it is not positive.

The solver works in rounds. Each picks a small working set, and narrows its gap by
steps that raise one coefficient and lower another, chosen by the second-order rule of
Fan, Chen and Lin (JMLR 6, 2005). A round needs few digits, so it runs in float32. Its
net change is then applied to the whole gradient, which is float64 as in libsvm, so the
rounding errors of one round are corrected by the next.

The loops over rows are free of branches, so that they compile to vector code.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.compilation import compiled, entry_point, use_wide_vectors

_BARRED = -1e30  # added to a gradient whose coefficient cannot move that way
_FLAT = 1e-12  # stands in for the zero curvature between identical rows
_NARROWING = 0.15  # the share of its gap that a round leaves
_LEAST_ROWS = 128  # in a working set, besides the free rows
_MOST_ROWS = 2048  # a power of two, since the low bits of a key carry the position
_LEVELS = 64  # of violation, by which rows are picked
# Compiled code cannot be interrupted, so it returns after about this much arithmetic.
_WORK_PER_CALL = 10**9


class KernelRows(NamedTuple):
    """RBF kernel rows, computed when first needed and then cached.

    They come from ``exponents`` if it has any rows, and otherwise from ``columns``.
    """

    columns: Array  # the features, transposed, and padded to a multiple of four
    exponents: Array  # of the kernel, for every pair of rows
    multiple: float  # of the exponents
    cache: Array  # a kernel row per slot
    slot_of: Array  # by row; -1 if it is not cached
    n_cached: Array  # a single cell


@compiled
def _exp(x: f32) -> f32:
    """Compute exp(x) for x <= 0 in float32; the C library's won't vectorise."""
    x = x if x > f32(-80) else f32(-80)  # keeps the result a normal number
    # Adding 1.5 * 2**23 rounds to an integer, and leaves it in the low bits.
    shifted = f32(x * f32(1.442695041) + f32(12582912))
    power = shifted - f32(12582912)
    r = x - power * f32(0.693359375) + power * f32(2.1219444e-4)  # log(2), in two parts
    tail = f32(1 / 24) + r * (f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040)))
    series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * tail)))
    return i32(f32(series).view(i32) + (shifted.view(i32) << 23)).view(f32)


@compiled
def _load(kernel: KernelRows, i: int) -> None:
    """Compute row ``i`` of the kernel in the next slot of the cache."""
    use_wide_vectors()
    kernel.slot_of[i] = kernel.n_cached[0]
    kernel.n_cached[0] += 1
    row, X = kernel.cache[kernel.slot_of[i]], kernel.columns
    if len(kernel.exponents):
        exponents, multiple = kernel.exponents[i], f32(kernel.multiple)
        for t in range(len(row)):
            row[t] = _exp(multiple * exponents[t])
        return
    for t in range(len(row)):
        row[t] = 0
    for k in range(0, len(X), 4):
        a, b, c, d = X[k, i], X[k + 1, i], X[k + 2, i], X[k + 3, i]
        for t in range(len(row)):
            u, v, w, z = X[k, t] - a, X[k + 1, t] - b, X[k + 2, t] - c, X[k + 3, t] - d
            row[t] -= u * u + v * v + w * w + z * z
    for t in range(len(row)):
        row[t] = _exp(row[t])


@compiled
def _gather(kernel: KernelRows, rows: Array, a: int, block: Array) -> None:
    """Fill row ``a`` of the kernel of some rows with themselves."""
    if kernel.slot_of[rows[a]] < 0:
        _load(kernel, rows[a])
    whole = kernel.cache[kernel.slot_of[rows[a]]]
    for b in range(len(rows)):
        block[a, b] = whole[rows[b]]
    for b in range(len(rows), block.shape[1]):
        block[a, b] = 0


@compiled
def _key(value: f32, position: int) -> i32:
    """Pack a float and its position into an integer, so that arg-max is a plain max."""
    bits = f32(value).view(i32)
    ordered = i32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
    return i32((ordered & -_MOST_ROWS) | position)


@compiled
def _descend(
    kernel: KernelRows,
    state: Floats,
    rows: Array,
    ends: tuple[float, float],
    tol: float,
    max_steps: int,
) -> tuple[int, Floats]:
    """Take the steps of one round; return their number, and the rows' new coefficients.

    The gradient is shifted and scaled so that the gap starts as -0.5 to 0.5.
    """
    use_wide_vectors()
    middle, gap = (ends[0] + ends[1]) / 2, ends[0] - ends[1]
    goal = max(_NARROWING, 0.9 * tol / gap)
    n = (len(rows) + 15) // 16 * 16  # whole vectors; the padding can never move
    block, gathered = np.empty((len(rows), n), f32), np.empty(n, f32)
    gradient, rise, fall = np.empty(n, f32), np.empty(n, f32), np.empty(n, f32)
    coef, lower, upper = np.empty(len(rows)), state[2], state[3]
    lowest_key: Any = i32(-(2**31))
    top_key = lowest_key
    for a in range(n):
        gradient[a], rise[a], fall[a], gathered[a] = 0, _BARRED, _BARRED, 0
    for a, t in enumerate(rows):
        coef[a], gradient[a] = state[0, t], (state[1, t] - middle) / gap
        rise[a] = 0 if coef[a] < upper[t] else _BARRED
        fall[a] = 0 if coef[a] > lower[t] else _BARRED
        top_key = max(top_key, _key(gradient[a] + rise[a], a))

    for steps in range(max_steps):
        i = top_key % _MOST_ROWS
        if not gathered[i]:
            _gather(kernel, rows, i, block)
            gathered[i] = 1
        # Floats that are not negative compare as their bits do.
        top, best_key, steepest = gradient[i] + rise[i], i32(0), i32(0)
        for a in range(n):
            bits = max(f32(top - gradient[a] + fall[a]).view(i32), i32(0))
            slope, steepest = i32(bits).view(f32), max(steepest, bits)
            gain = f32(slope * slope / (f32(1) - block[i, a] + f32(_FLAT)))
            best_key = max(best_key, i32((gain.view(i32) & -_MOST_ROWS) | a))
        if i32(steepest).view(f32) < goal:
            return steps, coef
        j: Any = best_key % _MOST_ROWS
        if not gathered[j]:
            _gather(kernel, rows, j, block)
            gathered[j] = 1

        ceiling, floor = upper[rows[i]], lower[rows[j]]
        step = gap * (top - gradient[j]) / max(2.0 - 2.0 * block[i, j], _FLAT)
        step = min(step, min(ceiling - coef[i], coef[j] - floor))
        coef[i] = ceiling if step == ceiling - coef[i] else coef[i] + step
        coef[j] = floor if step == coef[j] - floor else coef[j] - step
        for a in (i, j):
            rise[a] = 0 if coef[a] < upper[rows[a]] else _BARRED
            fall[a] = 0 if coef[a] > lower[rows[a]] else _BARRED

        top_key, scaled = lowest_key, f32(step / gap)
        for a in range(n):
            gradient[a] -= scaled * (block[i, a] - block[j, a])
            top_key = max(top_key, _key(gradient[a] + rise[a], a))
    return max_steps, coef


@compiled
def _move(kernel: KernelRows, state: Floats, rows: Array, coef: Floats) -> None:
    """Give some rows new coefficients, and update the gradient four rows at a time."""
    use_wide_vectors()
    slots, changes = np.empty(len(rows) + 3, np.uint32), np.empty(len(rows) + 3)
    count, gradient, K = 0, state[1], kernel.cache
    for a, t in enumerate(rows):
        if coef[a] != state[0, t]:
            slots[count], changes[count] = kernel.slot_of[t], coef[a] - state[0, t]
            state[0, t] = coef[a]
            count += 1
    for k in range(count, count + 3):
        slots[k], changes[k] = 0, 0.0
    for k in range(0, count, 4):
        p, q, r, s = slots[k], slots[k + 1], slots[k + 2], slots[k + 3]
        u, v, w, z = changes[k], changes[k + 1], changes[k + 2], changes[k + 3]
        for t in range(len(gradient)):
            gradient[t] -= u * K[p, t] + v * K[q, t] + w * K[r, t] + z * K[s, t]


@compiled
def _measure(state: Floats) -> tuple[float, float, float]:
    """Return the two ends of the gap, and the intercept."""
    top, bottom, total, n_free = -np.inf, np.inf, 0.0, 0
    for t in range(state.shape[1]):
        rises, falls = state[0, t] < state[3, t], state[0, t] > state[2, t]
        top = max(top, state[1, t] if rises else -np.inf)
        bottom = min(bottom, state[1, t] if falls else np.inf)
        if rises & falls:
            total, n_free = total + state[1, t], n_free + 1
    return top, bottom, total / n_free if n_free else (top + bottom) / 2


@compiled
def _pick_rows(
    state: Floats, top: float, bottom: float, least: int, most: int
) -> Array:
    """Return a working set: the free rows, and those that most want to rise or fall.

    A row at a bound that is pushed against it from beyond the gap is never picked.
    """
    n, scale = state.shape[1], _LEVELS / (top - bottom)
    rows, levels, size, n_free = np.empty(n + 1, np.uint32), np.empty(n, i32), 0, 0
    for t in range(n):
        up = state[1, t] - bottom if state[0, t] < state[3, t] else -np.inf
        down = top - state[1, t] if state[0, t] > state[2, t] else -np.inf
        # The lowest bit is the side, and the next says whether the row is free.
        level: Any = 4 * i32(max(max(up, down) * scale, -1.0) + 1) - 4
        free = min(up, down) >= 0
        levels[t], n_free = level + 2 * free + (up > down), n_free + free
    for t in range(n):
        rows[size] = t
        size += levels[t] >= 0
    keep_free = n_free + least <= most
    room = min(least + n_free // 2, most - keep_free * n_free) // 2

    # Each side fills its room from the highest level down. Of the level at which the
    # room runs out, it takes an evenly spaced share.
    shares = np.empty(4 * _LEVELS + 4)
    for level in range(len(shares)):
        shares[level] = 0.0
    for t in rows[:size]:
        shares[levels[t]] += 1
    for side in range(2):
        left = float(room)
        for level in range(4 * _LEVELS + side, -1, -4):
            count = shares[level] + (0 if keep_free else shares[level + 2])
            shares[level] = min(max(left, 0.0) / max(count, 1.0), 1.0)
            shares[level + 2] = 1.0 if keep_free else shares[level]
            left -= count
    kept, credit = 0, np.empty(2)
    credit[0] = credit[1] = 0.5
    for t in rows[:size]:
        credit[levels[t] % 2] += shares[levels[t]]
        taken = credit[levels[t] % 2] >= 1
        credit[levels[t] % 2] -= taken
        rows[kept] = t
        kept += taken
    return rows[:kept]


@entry_point
def advance(
    kernel: KernelRows, states: Floats, outcomes: Floats, tol: float, max_steps: int
) -> bool:
    """Work on several problems that share a kernel, and tell whether all have ended.

    Each one's outcome is its steps so far, its gap and its intercept. Call again,
    with more room if the cache is nearly full, until the answer is True.
    """
    work, n = 0, states.shape[2]
    for p in range(len(states)):
        state = states[p]
        while True:
            top, bottom, outcomes[p, 2] = _measure(state)
            outcomes[p, 1], left = top - bottom, max_steps - int(outcomes[p, 0])
            if not top - bottom >= tol or left <= 0:
                break
            rows = _pick_rows(state, top, bottom, _LEAST_ROWS, _MOST_ROWS)
            if work > _WORK_PER_CALL:
                return False
            if len(kernel.cache) < min(n, kernel.n_cached[0] + len(rows)):
                return False
            limit = min(10 * max(len(rows), _LEAST_ROWS), left)
            steps, coef = _descend(kernel, state, rows, (top, bottom), tol, limit)
            _move(kernel, state, rows, coef)
            outcomes[p, 0] += max(steps, 1)
            work += (steps + n) * len(rows)
    return True


@entry_point
def pick_chunk(state: Floats, least: int, most: int) -> tuple[Array, float, float]:
    """Return a working set of the caller's size, the gap and the intercept."""
    top, bottom, intercept = _measure(state)
    if not top > bottom:
        return np.empty(0, np.uint32), 0.0, intercept
    return _pick_rows(state, top, bottom, least, most), top - bottom, intercept
