"""Predicting block by block, so that memory does not grow with the rows."""

from collections.abc import Callable

import numpy as np
from sklearn.utils import gen_batches

from imblearn_eus._numerics.process_state import steady_process
from imblearn_eus._numerics.rbf import TILE_ROWS
from imblearn_eus._steps.inputs import take_rows
from imblearn_eus._steps.parallel import Workers
from imblearn_eus._typing import Array, Table

_BLOCK_ROWS = 5 * TILE_ROWS
_BLOCKS_PER_ROUND = 64
# joblib looks for results every 10 ms, so less work than this is quicker alone.
_WORTH_THREADS = 5e8


def map_blocks(
    answer: Callable[[Table], Array],
    X: Table,
    n_jobs: int | None = 1,
    cost: int | None = 0,
) -> Array:
    """Stack the answers for blocks of rows.

    ``cost`` is the multiplications per row. None stands for calls to scikit-learn
    estimators, whose overhead wants larger blocks. Blocks never depend on ``n_jobs``.
    """
    n_rows = X.shape[0]
    size = _BLOCK_ROWS * (2 if cost is None else 1)
    with steady_process():
        if n_rows <= size:
            return answer(X)
        workers = Workers(
            n_jobs if cost is None or cost * n_rows > _WORTH_THREADS else 1
        )
        result = None
        for span in gen_batches(n_rows, size * _BLOCKS_PER_ROUND):
            starts = range(span.start, span.stop, size)
            blocks = ((take_rows(X, slice(start, start + size)),) for start in starts)
            parts = workers.map_in_threads(answer, blocks)
            if result is None:
                result = np.empty((n_rows, *parts[0].shape[1:]), parts[0].dtype)
            np.concatenate(parts, out=result[span])
    return np.asarray(result)
