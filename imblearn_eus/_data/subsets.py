"""Drawing each member's rows with imbalanced-learn's ``RandomUnderSampler``."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from imblearn.under_sampling import RandomUnderSampler
from imblearn.utils import check_sampling_strategy
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array
from imblearn_eus._data.target import IGNORED, MINORITY, Target

_ROWS_PER_CALL = 16_000
_POOLS_PER_CALL = 64


@dataclass(frozen=True, eq=False)
class Subsets:
    """The row numbers of every member, with those that all share stored once."""

    kept: Array
    drawn: Array  # a row per member

    @classmethod
    def single(cls, rows: Array) -> "Subsets":
        """Return the subsets of one member that has these rows."""
        return cls(rows, np.empty((1, 0), dtype=rows.dtype))

    @property
    def size(self) -> int:
        """The rows per member."""
        return len(self.kept) + int(self.drawn.shape[1])

    def __iter__(self) -> Iterator[Array]:
        for drawn in self.drawn:
            yield np.concatenate([self.kept, drawn], dtype=np.intp)


def resolve_quotas(strategy: Any, target: Target) -> dict[int, int]:
    """Return how many rows to draw, by code, from the classes that are cut."""
    if isinstance(strategy, str) and strategy == "auto":
        # Spares imbalanced-learn several passes over all the labels.
        n_classes, smallest = len(target.counts), int(target.counts[MINORITY])
        return dict.fromkeys(range(1, n_classes), smallest)
    codes = target.codes[target.codes != IGNORED]
    if isinstance(strategy, Mapping) or callable(strategy):
        labels = target.order.by_code
        plain = dict(strategy) if isinstance(strategy, Mapping) else strategy
        by_label = check_sampling_strategy(plain, labels[codes], "under-sampling")
        quotas = {labels.tolist().index(key): n for key, n in by_label.items()}
    elif isinstance(strategy, str | Real) and not isinstance(strategy, bool):
        quotas = check_sampling_strategy(strategy, codes, "under-sampling")
    else:
        raise ValueError(
            "sampling_strategy must be a string, a float, a dict or a callable; "
            f"got {strategy!r}."
        )
    if any(n < 1 or n != int(n) for n in quotas.values()):
        raise ValueError(
            "sampling_strategy must leave every class a whole, positive number of "
            f"rows; got {strategy!r}."
        )
    return {int(code): int(n) for code, n in quotas.items()}


def draw_subsets(
    rows_by_code: Sequence[Array],
    quotas: Mapping[int, int],
    n_members: int,
    rng: np.random.RandomState,
    *,
    replacement: bool = False,
) -> Subsets:
    """Draw the members' subsets. A class without a quota is kept whole."""
    kept, drawn = [np.empty(0, np.intp)], [np.empty((n_members, 0), np.intp)]
    for code, rows in enumerate(rows_by_code):
        if code not in quotas or (quotas[code] == len(rows) and not replacement):
            kept.append(rows)
        else:
            places = _draw(len(rows), quotas[code], n_members, replacement, rng)
            drawn.append(rows[places])
    dtype = np.min_scalar_type(max(rows.max() for rows in rows_by_code))
    return Subsets(np.concatenate(kept).astype(dtype), np.hstack(drawn).astype(dtype))


def _draw(
    n_rows: int,
    quota: int,
    n_members: int,
    replacement: bool,
    rng: np.random.RandomState,
) -> Array:
    """Return, for each member, ``quota`` sorted numbers below ``n_rows``.

    The sampler's time grows with the rows that it is shown, and each call costs more
    than a small SVM. So every member gets a small fresh pool, and one call cuts many
    pools as if they were classes. A uniform draw from a uniform pool is uniform. To
    draw with replacement it is the pool that is so drawn; a second such draw would
    add repeats.
    """
    size = quota + quota // 8 + 2
    size = size if replacement else min(size, n_rows)
    pooler = np.random.default_rng(rng.randint(np.iinfo(np.int32).max))
    drawn = np.empty((n_members, quota), dtype=np.intp)
    per_call = min(max(_ROWS_PER_CALL // size, 1), _POOLS_PER_CALL)
    for batch in gen_batches(n_members, per_call):
        count = batch.stop - batch.start
        pools = [pooler.choice(n_rows, size, replacement) for _ in range(count)]
        # The sampler wants two classes at least: the last is a stand-in.
        pooled = np.concatenate([*pools, [0, 0]])
        owners = np.arange(len(pooled)) // size
        sampler = RandomUnderSampler(
            sampling_strategy=dict.fromkeys(range(count), quota), random_state=rng
        )
        sampler.fit_resample(pooled[:, np.newaxis], owners)
        drawn[batch] = pooled[sampler.sample_indices_[:-2]].reshape(count, quota)
    drawn.sort(axis=1)
    return drawn
