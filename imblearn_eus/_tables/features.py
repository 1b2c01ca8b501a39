"""The features that numbers and dates give, and what all features have in common."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_matrix

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._tables.cells import Cells

_SAMPLE = 200_000
_DAY = np.timedelta64(1, "D")
_PERIODS = {"hour": 24, "weekday": 7, "month": 12}


class Features:
    """The outputs that come from one column.

    ``source`` is the column's place in the schema. ``names`` has the ending of each
    dense output's name; the last ``n_flags`` of them hold only 0 and 1.
    """

    source: int
    names: list[str]
    n_flags = 0
    n_sparse = 0

    def prepare(self, parsed: Mapping[int, Cells]) -> Cells:
        """Do the work that is needed once for a table, whichever rows are asked for."""
        return parsed[self.source]

    def write(self, cells: Cells, rows: slice | Array, out: Floats) -> None:
        """Write the dense outputs of some rows of the prepared cells into ``out``."""
        raise NotImplementedError

    def sparse(self, cells: Cells, rows: slice | Array) -> csr_matrix:
        """Return the ``n_sparse`` sparse outputs of some rows."""
        raise NotImplementedError


class NumberFeatures(Features):
    """A number, with the median for a missing cell, and whether it was missing."""

    def __init__(self, source: int, cells: Cells) -> None:
        present, has_gaps = _sample_present(cells)
        self.source, self.n_flags = source, int(has_gaps)
        self.median = float(np.median(present.astype(float))) if len(present) else 0.0
        self.names = ["", "_missing"] if has_gaps else [""]

    def write(self, cells: Cells, rows: slice | Array, out: Floats) -> None:
        """Write the number and its indicator."""
        column = out[:, 0]
        column[:] = cells.take(rows)
        missing = np.isnan(column)
        column[missing] = self.median
        if self.n_flags:
            out[:, 1] = missing


class IntervalFeatures(NumberFeatures):
    """The days since another date of the row, which trees cannot work out."""

    def __init__(self, source: int, start: int, parsed: Mapping[int, Cells]) -> None:
        self.source, self.start = source, start
        super().__init__(source, self.prepare(parsed))
        self.names, self.n_flags = [f"_days_since_{parsed[start].name}"], 0

    def prepare(self, parsed: Mapping[int, Cells]) -> Cells:
        """Return the days between the two columns."""
        end, start = parsed[self.source], parsed[self.start]
        return Cells(end.name, (end.take() - start.take()) / _DAY)


class DateFeatures(Features):
    """A date's trend, and those of its parts that vary, plainly and on a circle."""

    def __init__(self, source: int, cells: Cells) -> None:
        present, has_gaps = _sample_present(cells)
        present = np.sort(present) if len(present) else np.zeros(1, "M8[us]")
        self.source, self.n_flags = source, int(has_gaps)
        self.median = int(present[len(present) // 2].astype(np.int64))
        parts = _date_parts(present)
        years = parts.pop("trend")
        self.first, self.last = float(years[0]), float(years[-1])
        self.parts = [name for name, part in parts.items() if np.ptp(part) > 0]
        self.names = ["_trend"]
        for name in self.parts:
            endings = ["", "_sin", "_cos"] if name in _PERIODS else [""]
            self.names += [f"_{name}{ending}" for ending in endings]
        self.names += ["_missing"] * has_gaps

    def write(self, cells: Cells, rows: slice | Array, out: Floats) -> None:
        """Write the trend, the parts and the indicator."""
        dates = cells.take(rows)
        missing = np.isnat(dates)
        parts = _date_parts(np.where(missing, np.datetime64(self.median, "us"), dates))
        # New rows are usually later than all that were seen. Holding the trend at its
        # end keeps linear models from running away, and kernels from losing the rows.
        columns = [np.clip(parts["trend"], self.first, self.last)]
        for name in self.parts:
            columns.append(parts[name])
            if period := _PERIODS.get(name):
                angles = np.arange(period + 1) * (2 * np.pi / period)
                steps = parts[name].astype(np.intp)
                columns += [np.sin(angles)[steps], np.cos(angles)[steps]]
        for place, column in enumerate(columns + [missing] * self.n_flags):
            out[:, place] = column


def find_missing(cells: Cells) -> Array:
    """Tell which items of parsed ``values`` are missing."""
    values = cells.values
    return np.asarray(values == "" if values.dtype.kind == "O" else np.isnan(values))


def _sample_present(cells: Cells) -> tuple[Array, bool]:
    """Return a bounded sample of the cells with a value, and whether any has none."""
    column = cells.take()
    missing = np.isnan(column)
    has_gaps = bool(missing.any())
    present = column[~missing] if has_gaps else column
    if len(present) > _SAMPLE:  # Even steps could fall in time with a cycle.
        drawn = np.random.default_rng(0).integers(len(present), size=_SAMPLE)
        present = present[np.append(drawn, [present.argmin(), present.argmax()])]
    return present, has_gaps


def _date_parts(dates: Array) -> dict[str, Array]:
    days, months = dates.astype("M8[D]"), dates.astype("M8[M]")
    return {
        "trend": 1970 + (dates - np.datetime64(0, "us")) / _DAY / 365.2425,
        "hour": (dates - days) / np.timedelta64(1, "h"),
        "weekday": (days.astype(np.int64) + 3) % 7,  # Monday is 0.
        "day": (days - months).astype(np.int64) + 1,
        "month": months.astype(np.int64) % 12 + 1,
    }
