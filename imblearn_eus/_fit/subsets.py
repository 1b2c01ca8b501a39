"""Drawing each member's rows with imbalanced-learn's ``RandomUnderSampler``.

imbalanced-learn takes half a second to import, which a process that predicts is spared.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._data.labels import IGNORED, MINORITY, Target


@record("subsets")
@dataclass(frozen=True, eq=False)
class Subsets:
    """The row numbers of every member, with those that all share stored once."""

    kept: Array
    drawn: Array  # a row per member

    @classmethod
    def single(cls, rows: Array) -> "Subsets":
        """Return the subsets of one member that has these rows."""
        return cls(rows, np.empty((1, 0), dtype=rows.dtype))

    def check(self) -> None:
        """Refuse arrays of the wrong dimensions."""
        check_shape("kept", self.kept, None)
        check_shape("drawn", self.drawn, None, None)

    @property
    def size(self) -> int:
        """The rows per member."""
        return len(self.kept) + int(self.drawn.shape[1])

    def __iter__(self) -> Iterator[Array]:
        for drawn in self.drawn:
            yield np.concatenate([self.kept, drawn], dtype=np.intp)


def resolve_quotas(strategy: Any, target: Target) -> dict[int, int]:
    """Return how many rows to draw, by code, from the classes that are cut."""
    from imblearn.utils import check_sampling_strategy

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
    cut = {
        code: quota
        for code, quota in sorted(quotas.items())
        if replacement or quota != len(rows_by_code[code])
    }
    kept = [rows for code, rows in enumerate(rows_by_code) if code not in cut]
    dtype = np.min_scalar_type(max(rows.max() for rows in rows_by_code))
    drawn = np.empty((n_members, 0), np.intp)
    if cut:
        drawn = _draw(rows_by_code, cut, n_members, replacement, rng)
    shared = np.concatenate([np.empty(0, np.intp), *kept])
    return Subsets(shared.astype(dtype), drawn.astype(dtype))


def _draw(
    rows_by_code: Sequence[Array],
    quotas: Mapping[int, int],
    n_members: int,
    replacement: bool,
    rng: np.random.RandomState,
) -> Array:
    """Return, for each member, its rows of each class that has a quota.

    The sampler's time grows with the rows that it is shown, and each call costs more
    than a small SVM. So every member gets a small pool of each class, drawn afresh and
    in random order, and one call says which places of the pools to keep. A uniform
    draw from a uniform pool is uniform. ``replacement`` applies to the pools alone:
    if the sampler also drew with replacement, rows would repeat too often.
    """
    from imblearn.under_sampling import RandomUnderSampler

    pooler = np.random.default_rng(rng.randint(np.iinfo(np.int32).max))
    pools = []
    for code, quota in quotas.items():
        rows, size = rows_by_code[code], quota + quota // 8 + 2
        size = size if replacement else min(size, len(rows))
        places = [pooler.choice(len(rows), size, replacement) for _ in range(n_members)]
        pools.append(rows[np.array(places)])
    whole = [code for code in range(len(rows_by_code)) if code not in quotas]
    sizes = [pool.shape[1] for pool in pools]
    codes = np.repeat([*quotas, *whole], sizes + [len(rows_by_code[c]) for c in whole])
    sampler = RandomUnderSampler(sampling_strategy=dict(quotas), random_state=rng)
    sampler.fit_resample(codes[:, np.newaxis], codes)
    chosen = sampler.sample_indices_
    drawn = np.hstack(pools)[:, chosen[chosen < sum(sizes)]]
    by_class = np.split(drawn, np.cumsum(list(quotas.values()))[:-1], axis=1)
    return np.hstack([np.sort(part, axis=1) for part in by_class])
