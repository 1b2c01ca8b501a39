"""Noticing a last row that holds the totals of the rows above it.

In a file with labels, such a row is found by its lack of one. In a file without, it
would be scored like any other, and its large values could put it at the top.
"""

from collections import defaultdict
from math import isclose

import numpy as np
import pandas as pd

from imblearn_eus._base.user_warnings import warn

_FEWEST_TERMS = 10  # a sum of fewer may equal the next value by chance
_ROUNDING = 1e-4


class RunningTotals:
    """The sums of a file's columns of numbers, kept while its chunks go by."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._n_terms: dict[str, int] = defaultdict(int)
        self._last: dict[str, float] = {}
        self._index = pd.Index([])

    def add(self, chunk: pd.DataFrame) -> None:
        """Take the next rows."""
        self._last, self._index = {}, chunk.index
        for name, column in chunk.items():
            if column.dtype.kind in "iuf":
                values = column.to_numpy(dtype=float, na_value=np.nan)
                values = np.where(np.isfinite(values), values, 0)
                self._sums[name] += values.sum()
                self._n_terms[name] += int(np.count_nonzero(values))
                self._last[name] = values[-1]

    def warn_if_last(self) -> None:
        """Warn if at least half of the last row's numbers are their columns' sums."""
        last = {
            name: value
            for name, value in self._last.items()
            if value and self._n_terms[name] > _FEWEST_TERMS
        }
        sums = [
            name
            for name, value in last.items()
            if isclose(self._sums[name] - value, value, rel_tol=_ROUNDING)
        ]
        if sums and len(sums) >= len(last) / 2:
            warn(
                f"The last {self._index.name} seems to hold totals: its {sums[0]!r} is "
                "the sum of those above. To leave it out, pass "
                f"`drop_lines=[{self._index[-1]}]`."
            )
