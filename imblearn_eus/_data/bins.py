"""Cutting a column into a few named ranges or categories."""

from itertools import pairwise

import numpy as np

from imblearn_eus._base.aliases import Array, Floats

OTHER, MISSING = "(other)", "(missing)"


def cut_column(
    values: Array, most: int, fewest: int = 1, owners: Array | None = None
) -> tuple[list[str], Array]:
    """Return the names of some bins, and each row's bin.

    ``values`` are numbers or dates, whose bins rise, or text with "" for a missing
    cell. A category has a bin of its own if it is among the ``most`` commonest, and
    ``fewest`` rows share it; with ``owners``, the rows of so many subjects.
    """
    owners = np.arange(len(values)) if owners is None else owners
    missing = values == "" if values.dtype.kind in "OU" else np.isnan(values)
    distinct, places = np.unique(values[~missing], return_inverse=True)
    pairs = np.unique(np.column_stack([places, owners[~missing]]), axis=0)
    sizes = np.bincount(pairs[:, 0], minlength=len(distinct))
    if values.dtype.kind in "OU":
        kept = np.argsort(-sizes, kind="stable")[: min(most, (sizes >= fewest).sum())]
        names = [*map(str, distinct[kept]), OTHER]
        bin_of = np.full(len(distinct), len(kept))
        bin_of[kept] = np.arange(len(kept))
    elif len(distinct) <= most and (sizes >= fewest).all():
        names, bin_of = list(map(_spell, distinct)), np.arange(len(distinct))
    else:
        edges = _edges(distinct[places], most)
        ends = list(map(_spell, edges))
        between = (f"{low} to under {high}" for low, high in pairwise(ends))
        names = [f"under {ends[0]}", *between, f"{ends[-1]} or more"]
        if values.dtype.kind == "M":
            names = [f"before {ends[0]}", *(f"from {end}" for end in ends)]
        bin_of = edges.searchsorted(distinct, side="right")
    bins = np.full(len(values), len(names))
    bins[~missing] = bin_of[places]
    filled, bins = np.unique(bins, return_inverse=True)
    return [[*names, MISSING][place] for place in filled], bins


def _edges(values: Array, n_bins: int) -> Array:
    """Return round values near the quantiles. Being round, they tell of no one row."""
    ordered = np.sort(values)
    edges = ordered[np.arange(1, n_bins) * len(ordered) // n_bins]
    # The lowest value is no edge, since nothing lies under it.
    second = ordered[min(ordered.searchsorted(ordered[0], "right"), len(ordered) - 1)]
    edges = np.unique(np.maximum(edges, second))
    if values.dtype.kind == "M":
        return np.unique(edges.astype("M8[D]"))
    return np.unique(_round(edges.astype(np.float64), float(ordered[0])))


def _round(edges: Floats, lowest: float) -> Floats:
    """Round each edge by less than half of the way to its nearest neighbour."""
    gaps = np.diff(edges, prepend=lowest)
    gaps = np.minimum(gaps, np.append(gaps[1:], np.inf))
    digits = -np.floor(np.log10(np.where(gaps > 0, gaps, 1))).astype(int)
    return np.array(list(map(round, edges.tolist(), digits.tolist())))


def _spell(value: np.generic) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return (
        f"{value.item():,.10g}" if abs(value.item()) >= 1e4 else f"{value.item():.10g}"
    )
