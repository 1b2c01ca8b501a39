"""The compiled loops of the SMO solver. Importing this module needs numba.

The SVM dual is written in signed form. With ``coef = y * alpha`` it is::

    maximise  y @ coef - coef @ K @ coef / 2
    where     sum(coef) == 0  and  lower <= coef <= upper

and its gradient is ``y - K @ coef``. Each step raises one coefficient and lowers
another, chosen by the second-order rule of Fan, Chen and Lin (JMLR 6, 2005). The
*gap* is the largest gradient among coefficients that can rise, less the smallest
among those that can fall; at the optimum it is not positive.

As in libsvm, kernel values are rounded to float32 and the gradient is float64.
Every loop over rows is free of branches, so that it compiles to vector code.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np

from imblearn_eus._base.aliases import Array, Floats

Function = TypeVar("Function", bound=Callable[..., Any])

_BLOCK = 1024  # squared distances summed at a time, to stay in the L1 cache
_BARRED = -1e300  # added to a gradient whose coefficient cannot move that way
_FLAT = 1e-12  # stands in for the zero curvature between identical rows
_INDEX_MASK = (1 << 26) - 1  # the low bits of a sort key carry the row number


class KernelRows(NamedTuple):
    """RBF kernel rows, computed when first needed and then cached."""

    columns: Floats  # the features, transposed
    gamma: float
    cache: Array  # float32, a kernel row per slot
    slot_of: Array  # by row; -1 if it is not cached
    row_in: Array  # by slot; -1 if it is empty
    next_slot: Array  # a single cell


def _compile(function: Function) -> Function:
    options: Any = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # numba found no folder that it may write its cache to
        return cast(Function, numba.njit(**options)(function))


@_compile
def _exp(x: float) -> float:
    """Compute exp(x) for x <= 0 to nine digits; the C library's won't vectorise."""
    x = x if x > -80.0 else -80.0  # keeps the float32 result a normal number
    # Adding 1.5 * 2**52 rounds to an integer, and leaves it in the low bits.
    shifted = x * 1.4426950408889634 + 6755399441055744.0
    r = x - (shifted - 6755399441055744.0) * 0.6931471805599453
    tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))))
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52)
    return series * power.view(np.float64)


@_compile
def _fill_row(columns: Floats, gamma: float, i: int, out: Array) -> None:
    n_features, n = columns.shape
    squares = np.empty(min(n, _BLOCK))
    for start in range(0, n, _BLOCK):
        size = min(_BLOCK, n - start)
        for t in range(size):
            squares[t] = 0.0
        for k in range(0, n_features - 1, 2):
            a, b = columns[k, start:], columns[k + 1, start:]
            a_i, b_i = columns[k, i], columns[k + 1, i]
            for t in range(size):
                u, v = a[t] - a_i, b[t] - b_i
                squares[t] = squares[t] + u * u + v * v
        if n_features % 2:
            a, a_i = columns[n_features - 1, start:], columns[n_features - 1, i]
            for t in range(size):
                u = a[t] - a_i
                squares[t] += u * u
        block = out[start:]
        for t in range(size):
            block[t] = _exp(-gamma * squares[t])


@_compile
def _load(kernel: KernelRows, i: int, spared: int) -> int:
    """Cache row ``i`` in the oldest slot other than ``spared``, and return it."""
    slot: int = kernel.next_slot[0]
    if slot == spared:
        slot = (slot + 1) % len(kernel.row_in)
    kernel.next_slot[0] = (slot + 1) % len(kernel.row_in)
    if kernel.row_in[slot] >= 0:
        kernel.slot_of[kernel.row_in[slot]] = -1
    kernel.row_in[slot], kernel.slot_of[i] = i, slot
    _fill_row(kernel.columns, kernel.gamma, i, kernel.cache[slot])
    return slot


@_compile
def _key(value: float, row: int) -> int:
    """Pack a float and its row into an integer, so that arg-max is a plain max."""
    bits = np.float64(value).view(np.int64)
    ordered = bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)
    return int((ordered & ~_INDEX_MASK) | row)


@_compile
def _descend(
    kernel: KernelRows, state: Floats, tol: float, max_steps: int
) -> tuple[int, float, float]:
    """Take SMO steps; return their number, and the two ends of the gap."""
    coef, gradient, lower, upper = state[0], state[1], state[2], state[3]
    cache, slot_of = kernel.cache, kernel.slot_of
    n = len(coef)
    rise, fall = np.empty(n), np.empty(n)
    top_key = bottom_key = smallest_key = _key(-np.inf, 0)
    for t in range(n):
        rise[t] = 0.0 if coef[t] < upper[t] else _BARRED
        fall[t] = 0.0 if coef[t] > lower[t] else _BARRED
        top_key = max(top_key, _key(rise[t] + gradient[t], t))
        bottom_key = max(bottom_key, _key(fall[t] - gradient[t], t))

    steps = 0
    while True:
        i, j = top_key & _INDEX_MASK, bottom_key & _INDEX_MASK
        top, bottom = gradient[i] + rise[i], gradient[j] - fall[j]
        if not top - bottom >= tol or steps >= max_steps:
            return steps, top, bottom
        steps += 1

        slot_i = slot_of[i] if slot_of[i] >= 0 else _load(kernel, i, slot_of[i])
        best_key = smallest_key
        for t in range(n):
            slope = top - gradient[t] + fall[t]
            slope32 = np.float32(slope if slope > 0.0 else 0.0)
            curvature = np.float32(1.0) - cache[slot_i, t] + np.float32(_FLAT)
            gain = np.float32(slope32 * slope32 / curvature)
            best_key = max(best_key, int(np.int64(gain.view(np.int32)) << 32) | t)
        if best_key >> 32 > 0:  # or else every gain is too small for a float32
            j = best_key & _INDEX_MASK
        slot_j = slot_of[j] if slot_of[j] >= 0 else _load(kernel, j, slot_i)

        room_i, room_j = upper[i] - coef[i], coef[j] - lower[j]
        step = (top - gradient[j]) / max(2.0 - 2.0 * cache[slot_i, j], _FLAT)
        step = min(step, room_i, room_j)
        coef[i] = upper[i] if step == room_i else coef[i] + step
        coef[j] = lower[j] if step == room_j else coef[j] - step
        for t in (i, j):
            rise[t] = 0.0 if coef[t] < upper[t] else _BARRED
            fall[t] = 0.0 if coef[t] > lower[t] else _BARRED

        top_key = bottom_key = smallest_key
        for t in range(n):
            change = np.float64(cache[slot_i, t]) - np.float64(cache[slot_j, t])
            value = gradient[t] - step * change
            gradient[t] = value
            top_key = max(top_key, _key(rise[t] + value, t))
            bottom_key = max(bottom_key, _key(fall[t] - value, t))


@_compile
def _descend_within(
    kernel: KernelRows, state: Floats, active: Array, tol: float, max_steps: int
) -> int:
    """Take steps among the active rows alone, then update the whole gradient."""
    size = len(active)
    block, part = np.empty((size, size), np.float32), np.empty((4, size))
    slots = np.empty(size, np.int64)
    for a in range(size):
        i, slots[a] = active[a], a
        slot = kernel.slot_of[i]
        row = kernel.cache[slot if slot >= 0 else _load(kernel, i, slot)]
        for b in range(size):
            block[a, b] = row[np.uint64(active[b])]
        for k in range(4):
            part[k, a] = state[k, i]
    within = KernelRows(kernel.columns, kernel.gamma, block, slots, slots, slots)
    steps = _descend(within, part, tol, max_steps)[0]

    coef, gradient = state[0], state[1]
    for a in range(size):
        i = active[a]
        change = part[0, a] - coef[i]
        if change != 0.0:
            coef[i] = part[0, a]
            slot = kernel.slot_of[i]
            row = kernel.cache[slot if slot >= 0 else _load(kernel, i, slot)]
            for t in range(len(coef)):
                gradient[t] -= change * row[t]
    return steps


@_compile
def advance(
    kernel: KernelRows,
    state: Floats,
    tol: float,
    burst: int,
    max_active: int,
    max_steps: int,
) -> tuple[int, float, float]:
    """Take a burst of steps on all rows, then many on those still in play.

    ``state`` has the rows ``coef``, ``gradient``, ``lower`` and ``upper``. Returns
    the number of steps, and the ends of the gap as they stood after the burst.
    """
    steps, top, bottom = _descend(kernel, state, tol, min(burst, max_steps))
    if not top - bottom >= tol or steps >= max_steps:
        return steps, top, bottom
    coef, gradient, lower, upper = state[0], state[1], state[2], state[3]
    active, size = np.empty(len(coef), np.int64), 0
    for t in range(len(coef)):
        # A coefficient at a bound, and pushed against it, will likely stay there.
        if not (
            (coef[t] == upper[t] and gradient[t] > top)
            or (coef[t] == lower[t] and gradient[t] < bottom)
        ):
            active[size] = t
            size += 1
    if size <= max_active:
        goal = max(tol, (top - bottom) / 10)
        limit = min(20 * burst, max_steps - steps)
        steps += _descend_within(kernel, state, active[:size], goal, limit)
    return steps, top, bottom
