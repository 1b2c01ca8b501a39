"""Telling the columns that name or number their rows from those that describe them."""

import re

import numpy as np

from imblearn_eus._base.aliases import Array
from imblearn_eus._tables.cells import Cells
from imblearn_eus._tables.columns import IDENTIFIER, NUMBERING

CODES = "codes"  # integers that name categories

_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|^(?i:id)[\W_]|[a-z]I[dD]$")
_NUMBERING_NAME = re.compile(
    r"(^|[\W_])(?i:no|nr|num|number|key|code|ref|index|serial)\.?$"
    r"|[a-z](No|Nr|Number|Key)$|^(Unnamed: \d+|#)?$"
)
_TIME_NAME = re.compile(r"time|date|epoch|(^|_)ts$|_at$", re.IGNORECASE)
_FEW_VALUES = 10
_HEAD = 1000


def judge_text(text: Cells) -> str | None:
    """Return the reason to drop a column of categories, if there is one."""
    present = text.values != ""
    n_values = np.count_nonzero(present)
    if not n_values:
        return "empty"
    if n_values <= _FEW_VALUES:
        is_constant = len({value.lower() for value in text.values}) == 1
        return "constant" if is_constant and text.order is None else None
    most = 0.5 if _ID_NAME.search(str(text.name)) else 0.9
    if text.is_category:
        most = 1 if text.order is not None else 0.99
    return IDENTIFIER if n_values > most * text.count(present) else None


def judge_integers(cells: Cells) -> str | None:
    """Return the reason to drop a named column of numbers, CODES, or None.

    A numbering gives the label away in a file that is sorted by label. A name is only
    a hint: the values must look like a numbering too.
    """
    name, head = cells.name, cells.take(slice(_HEAD))
    if not isinstance(name, str) or len(head) <= _FEW_VALUES or (head % 1 > 0).any():
        return None
    is_id = bool(_ID_NAME.search(name))
    if not is_id and len(np.unique(head)) < 0.3 * len(head):
        return None
    column = cells.take()
    column = column[~np.isnan(column)].astype(float)
    if len(column) <= _FEW_VALUES or (column % 1).any():
        return None
    distinct = np.unique(column)
    if len(distinct) <= len(column) / 2:
        return CODES if is_id and len(distinct) > 2 else None
    is_named = is_id or bool(_NUMBERING_NAME.search(name))
    if _is_numbering(name, column, distinct, is_named):
        return IDENTIFIER if is_named else NUMBERING
    return None


def _is_numbering(name: str, column: Array, distinct: Array, is_named: bool) -> bool:
    n, gaps = len(distinct), np.diff(distinct)
    n_repeats, n_neighbours = len(column) - n, np.count_nonzero(gaps == 1)
    is_unique = n >= 0.98 * len(column)  # A few rows may have been entered twice.
    if is_unique and n_neighbours == n - 1:
        return True
    is_epoch = any(1e9 < distinct[0] / 1000**k < 2e9 for k in range(4))
    if _TIME_NAME.search(name) or (is_epoch and not is_named and n_neighbours < n / 2):
        return False
    rising = np.mean(np.diff(column) >= 0)
    if not is_unique:
        # Measurements are nearly equal as often as they are equal. The numbers of
        # subjects who come back are not, and were given out in order.
        is_exact = np.gcd.reduce((gaps % 2**62).astype(np.int64)) == 1
        n_repeated = np.count_nonzero(np.unique(column, return_counts=True)[1] > 1)
        return bool(is_exact and n_repeated > 5 * (n_neighbours + 1) and rising > 0.9)
    # Measurements that lie this close together would often be equal by chance.
    if not n_repeats and n_neighbours > 30:
        return True
    # The gaps of a counter are alike from end to end. Those of measurements widen in
    # the tails, so a file that is sorted by a measurement keeps it.
    quarters = [np.median(part) for part in np.array_split(gaps, 4)]
    is_even = max(quarters) <= 2 * min(quarters) and n >= 5 * _FEW_VALUES
    return bool(rising == 1 and (is_even or is_named))
