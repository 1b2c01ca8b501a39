"""Finding rows that differ by little more than rounding or jitter."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.row_hashes import (
    BLOCK_CELLS,
    SAMPLE_ROWS,
    fixed_axes,
    link,
    row_blocks,
    sample_rows,
)
from imblearn_eus._data.target import MINORITY

_DIMENSIONS = 16  # wider rows are projected to this many, to measure distances
_RADII = 0.1 / 2.0 ** np.arange(10)  # as shares of a row's distance from the mean


def merge_near_copies(X: Table, rows: Array, first: Array, codes: Array) -> Array:
    """Return ``first``, each row's first equal row, with near-copies joined too."""
    distinct = np.flatnonzero(first == np.arange(len(first)))
    rare = distinct[codes[distinct] == MINORITY]
    if len(rare) < 2:
        return first
    projection = _Projection(sample_rows(X, rows[distinct]))
    if not (radius := _gap_radius(projection.apply(X, rows[rare]))):
        return first
    points = projection.apply(X, rows[distinct])
    tree, pairs = KDTree(points, balanced_tree=False, compact_nodes=False), []
    # In the tree's own order, one query leaves the next one's nodes in the cache.
    for batch in gen_batches(len(points), BLOCK_CELLS):
        own = tree.indices[batch]
        near = tree.query(points[own], k=5, distance_upper_bound=radius)[1]
        row, place = np.nonzero((near < len(points)) & (near != own[:, np.newaxis]))
        pairs.append(distinct[np.array([own[row], near[row, place]])])
    ends = np.hstack(pairs)
    return link(ends[0], ends[1], len(first))[first]


def _gap_radius(points: Floats) -> float:
    """Return a short distance within which many rows have a twin, or 0 if none is.

    Among natural rows, four times the distance holds many times the pairs. Among
    near-copies it holds hardly any more.
    """
    # Neighbours along one axis are a sample that keeps twins together.
    start = max(len(points) - SAMPLE_ROWS, 0) // 2
    distances = pdist(points[np.argsort(points[:, 0])[start : start + SAMPLE_ROWS]])
    close = distances[distances < 4 * _RADII[0]]
    nearest = np.sort(squareform(distances), axis=1)[:, 1]
    for radius in _RADII:
        n_pairs, n_wider = ((close < r).sum() for r in (radius, 4 * radius))
        if (nearest < radius).mean() >= 0.1 and 3 <= n_pairs >= 0.8 * n_wider:
            return float(min(radius, 3 * close[close < radius].max()))
    return 0.0


class _Projection:
    """Rows as a few coordinates, in which every column counts alike."""

    def __init__(self, sample: Table) -> None:
        if sparse.issparse(sample):
            spreads = np.sqrt(np.ravel(sample.multiply(sample).mean(axis=0)))
        else:
            # The mean deviation, unlike the variance, is little moved by outliers.
            spreads = np.abs(sample - np.median(sample, axis=0)).mean(axis=0)
        shape, varied = (len(spreads), _DIMENSIONS), spreads > 0
        axes = np.eye(len(spreads)) if shape[0] <= shape[1] else fixed_axes(shape)
        typical = np.median(spreads[varied]) if varied.any() else 1.0
        self.axes = axes / np.where(varied, spreads, typical)[:, np.newaxis]
        points = np.asarray(sample @ self.axes)
        lengths = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        self.axes /= np.median(lengths) or 1.0

    def apply(self, X: Table, rows: Array) -> Floats:
        """Return the coordinates of some rows."""
        return np.concatenate([block @ self.axes for block in row_blocks(X, rows)])
