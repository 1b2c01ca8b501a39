"""Shapley values by sampling, for a model that can only be asked for scores."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix, issparse

from imblearn_eus._base.aliases import Array, Floats, Table

_SCORES_PER_ROW = 1000
_FEWEST_WALKS, _MOST_WALKS = 8, 64
_BATCH_CELLS = 2_000_000

# Given row numbers, reference row numbers and a mask, it scores rows that have the
# first's cells where the mask is true, and the second's elsewhere.
ScoreMixed = Callable[[Array, Array, Array], Floats]


def used_references(n_columns: int, n_references: int) -> Array:
    """Return the reference row from which each walk starts."""
    n_pairs = np.clip(_SCORES_PER_ROW // n_columns, _FEWEST_WALKS, _MOST_WALKS) // 2
    return np.arange(2 * n_pairs) % n_references


def sampled_contributions(
    score_mixed: ScoreMixed,
    differs: Callable[[int], Array],
    shape: tuple[int, int],
    references: Array,
) -> Floats:
    """Return each column's part in the score, for each row.

    Each walk turns a reference row into the row, one column at a time, in a random
    order or its reverse. Each change of score goes to the column that made it.
    ``differs(reference)`` tells which cells may differ from that reference's. All
    rows use the same orders, so a row's result does not depend on its batch.
    """
    n_rows, n_columns = shape
    rng = np.random.default_rng(0)
    drawn = np.array([rng.permutation(n_columns) for _ in references[::2]])
    orders = np.vstack([drawn, drawn[:, ::-1]])
    changes = [
        differs(r)[:, order] for r, order in zip(references, orders, strict=True)
    ]
    walks, rows, steps = np.nonzero(changes)
    turns = np.argsort(orders, axis=1)

    scores, size = np.empty(len(rows)), max(1, _BATCH_CELLS // n_columns)
    for first in range(0, len(rows), size):
        batch = slice(first, first + size)
        mask = turns[walks[batch]] <= steps[batch, None]
        scores[batch] = score_mixed(rows[batch], references[walks[batch]], mask)
    untouched = np.zeros(orders.shape, dtype=bool)
    starts = score_mixed(np.zeros_like(references), references, untouched)
    is_first = np.diff(walks * n_rows + rows, prepend=-1) != 0
    gains = scores - np.where(is_first, starts[walks], np.roll(scores, 1))
    cells = rows * n_columns + orders[walks, steps]
    return np.bincount(cells, gains, n_rows * n_columns).reshape(shape) / len(orders)


def mix_matrices(rows: Table, references: Table, mask: Array) -> Table:
    """Return the cells of ``rows`` where the mask is true, and else of the others."""
    if issparse(rows):
        return csr_matrix(rows.multiply(mask) + csr_matrix(references).multiply(~mask))
    return np.where(mask, rows, references)


def differing_cells(X: Table, reference: Table) -> Array:
    """Tell which cells of a matrix differ from those of one row."""
    cells, row = (each.toarray() if issparse(each) else each for each in (X, reference))
    return np.asarray(cells != row)
