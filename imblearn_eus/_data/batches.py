"""Predicting block by block, so that memory does not grow with the rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
from joblib import cpu_count, effective_n_jobs
from sklearn import config_context, get_config
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Table
from imblearn_eus._base.process_state import limit_threads, predicting
from imblearn_eus._data.rows import take_rows

_BLOCK_ROWS = 1280  # a whole number of the kernel's tiles
_BLOCKS_PER_ROUND = 64
_WORTH_THREADS = 5e7  # multiplications; less work than this is quicker alone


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
    with predicting():
        if n_rows <= size:
            return answer(X)
        config, result = get_config(), None

        worthwhile = cost is None or cost * n_rows > _WORTH_THREADS
        n_threads = min(effective_n_jobs(n_jobs), cpu_count()) if worthwhile else 1
        limit = limit_threads if n_threads > 1 else nullcontext

        def answer_from(start: int) -> Array:
            with limit(), config_context(**config):
                return answer(take_rows(X, slice(start, start + size)))

        # Not joblib: it polls for results every 10 ms, which is as long as a whole
        # batch may take, and its other backends would ship the model for each block.
        with limit(), ThreadPoolExecutor(n_threads) as pool:
            run = pool.map if n_threads > 1 else map
            for span in gen_batches(n_rows, size * _BLOCKS_PER_ROUND):
                parts = list(run(answer_from, range(span.start, span.stop, size)))
                if result is None:
                    result = np.empty((n_rows, *parts[0].shape[1:]), parts[0].dtype)
                np.concatenate(parts, out=result[span])
    return np.asarray(result)
