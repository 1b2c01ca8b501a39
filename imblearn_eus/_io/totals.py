"""Noticing a last row that holds the totals of the rows above it.

In a file with labels, such a row is found by its lack of one. In a file without, it
would be scored like any other, and its large values could put it at the top.
"""

import numpy as np
import pandas as pd

from imblearn_eus._base.user_warnings import warn

_FEWEST_TERMS = 10  # a sum of fewer may equal the next value by chance
_ROUNDING = 1e-4


class RunningTotals:
    """The sums of a file's columns of numbers, kept while its chunks go by."""

    def __init__(self) -> None:
        self._sums = self._n_terms = pd.Series(dtype=float)
        self._last = pd.DataFrame()

    def add(self, chunk: pd.DataFrame) -> None:
        """Take the next rows."""
        numbers = chunk.select_dtypes("number", exclude="timedelta").astype(float)
        with np.errstate(all="ignore"):  # The model reports a cell that is not finite.
            self._sums = self._sums.add(numbers.sum(), fill_value=0)
        self._n_terms = self._n_terms.add(numbers.abs().gt(0).sum(), fill_value=0)
        self._last = numbers.iloc[-1:]

    def warn_if_last(self) -> None:
        """Warn if at least half of the last row's numbers are their columns' sums."""
        if self._last.empty:
            return
        last = self._last.iloc[0]
        last = last[last.abs().gt(0) & (self._n_terms[last.index] > _FEWEST_TERMS)]
        is_sum = np.isclose(self._sums[last.index] - last, last, rtol=_ROUNDING, atol=0)
        if is_sum.any() and is_sum.mean() >= 0.5:
            unit, place = self._last.index.name, self._last.index[0]
            warn(
                f"The last {unit} seems to hold totals: its {last.index[is_sum][0]!r} "
                f"is the sum of those above. To omit it, pass `drop_lines=[{place}]`."
            )
