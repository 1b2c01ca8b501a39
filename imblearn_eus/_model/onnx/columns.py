"""A table's raw columns, and their encoding, as a graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Floats
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._model.onnx.categories import encode, read_with_words
from imblearn_eus._model.onnx.graph import Graph, Tensor
from imblearn_eus._tables.categorical import CategoryColumn
from imblearn_eus._tables.columns import VERSION, Column
from imblearn_eus._tables.dates import PERIODS, DateColumn
from imblearn_eus._tables.encoding import Encoding
from imblearn_eus._tables.numbers import NumberColumn

_MOST_SECONDS = 9e12  # that a time in microseconds can hold
_DAY = 86_400e6  # microseconds
_MEANINGS = {
    "numeric": "A number; NaN if missing.",
    "worded": "A number as text, or a word of the training rows; empty if missing.",
    "date": "Seconds since 1970 in UTC; NaN if missing.",
    "categorical": "A category as it was spelt in training; empty if missing.",
}


class TableInputs:
    """The inputs of a model of a table, and what the encoding makes of them."""

    def __init__(
        self, graph: Graph, encoding: Encoding, others: dict[int, str]
    ) -> None:
        """Add the inputs. ``others`` has the kinds of dropped columns that are read."""
        self.graph, self.encoding = graph, encoding
        self.levels: dict[int, Tensor] = {}
        kinds = others | {
            place: _kind(column) for place, column in encoding.used.items()
        }
        self._array, self._inputs = None, {}
        if not encoding.has_names and set(kinds.values()) == {"numeric"}:
            width = len(encoding.columns)
            self._array = graph.input(
                "X", np.float64, width, "Numbers; NaN if missing."
            )
            return
        for place, kind in sorted(kinds.items()):
            name = encoding.columns[place].name if encoding.has_names else f"x{place}"
            dtype = np.float64 if kind in ("numeric", "date") else object
            self._inputs[place] = graph.input(str(name), dtype, 1, _MEANINGS[kind])

    def cells(self, *places: int) -> Tensor:
        """Return the raw cells of some columns of one type."""
        if self._array is not None:
            return self._array.columns(places)
        return self.graph.hstack([self._inputs[place] for place in places])

    def dense(self) -> Tensor:
        """Return the dense outputs of the encoding."""
        encoding, used = self.encoding, self.encoding.used
        _warn_of_differences(encoding)
        numbers = {p: c for p, c in used.items() if _kind(c) == "numeric"}
        parts, places = self._numbers(numbers) if numbers else ([], [])
        for place, column in used.items():
            if place in numbers:
                continue
            if isinstance(column, CategoryColumn):
                self.levels[place], outputs = encode(column, self.cells(place))
                parts += outputs
            elif isinstance(column, NumberColumn):
                parts += self._worded_number(place, column)
            elif isinstance(column, DateColumn):
                parts += self._date(place, column)
            places += range(encoding.edges[place], encoding.edges[place + 1])
        dense = self.graph.hstack(parts)
        if (np.diff(order := np.argsort(places)) < 0).any():
            dense = dense.columns(order)
        if encoding.mean is None or encoding.scale is None:
            return dense
        return (dense - encoding.mean) / encoding.scale

    def sparse_terms(self, coef: Floats) -> list[Tensor]:
        """Return the coefficient of each row's category, where categories are many."""
        sources = self.encoding.sparse_sources
        coef = np.pad(coef, (0, len(sources) - len(coef)))
        return [
            level.pick(np.append(coef[sources == place], 0.0))
            for place, level in self.levels.items()
            if coef[sources == place].any()
        ]

    def microseconds(self, place: int) -> Tensor:
        """Return a date as the whole number that Python has, or NaN."""
        seconds = self.cells(place)
        return (
            (seconds.op("Abs") < _MOST_SECONDS).where(seconds * 1e6, np.nan).op("Round")
        )

    def _numbers(self, columns: dict[int, Any]) -> tuple[list[Tensor], list[int]]:
        """Return all numbers and their flags at once, and those outputs' places."""
        X = self.cells(*columns)
        absent = find_absent(X, list(columns.values()))
        parts = [absent.where([float(c.median) for c in columns.values()], X)]
        flagged = [i for i, c in enumerate(columns.values()) if c.flags_missing]
        if flagged:
            parts.append(absent.columns(flagged).cast())
        places = [self.encoding.edges[place] for place in columns]
        return parts, places + [places[i] + 1 for i in flagged]

    def _worded_number(self, place: int, column: NumberColumn) -> list[Tensor]:
        number, words = read_with_words(column, self.cells(place))
        absent = find_absent(number, [column])
        missing = [absent.cast() * (1 - words.reduce("Sum"))] * column.flags_missing
        return [absent.where(float(column.median), number), *missing, words]

    def _date(self, place: int, column: DateColumn) -> list[Tensor]:
        given = self.microseconds(place)
        absent, outputs = given.op("IsNaN"), []
        parts = _date_parts(absent.where(float(column.median), given))
        for name in column.parts:
            part = parts[name]()
            outputs.append(part.clip(*column.span) if name == "trend" else part)
            if period := PERIODS.get(name):
                angles = np.arange(period + 1) * (2 * np.pi / period)
                circle = np.column_stack([np.sin(angles), np.cos(angles)])
                outputs.append(part.cast(np.int64).reshape(-1).pick(circle))
        if column.flags_missing:
            outputs.append(absent.cast())
        if column.words:
            outputs.append(absent.cast() * np.zeros(len(column.words)))
        for gap in column.gaps:
            days = (given - self.microseconds(gap.start)) / _DAY
            outputs.append(days.op("IsNaN").where(float(gap.median), days))
        return outputs


def find_absent(X: Tensor, columns: list[NumberColumn]) -> Tensor:
    """Tell which cells are not finite, or are their column's code for a missing one."""
    absent = X.op("IsNaN") | X.op("IsInf")
    codes = [column.missing_numbers for column in columns]
    for i in range(max(map(len, codes))):
        absent |= X.equals([own[i] if i < len(own) else np.nan for own in codes])
    return absent


def _kind(column: Column) -> str:
    """Return the kind of a column's input. A double could not hold a word."""
    return (
        "worded" if isinstance(column, NumberColumn) and column.words else column.kind
    )


def _date_parts(time: Tensor) -> dict[str, Callable[[], Tensor]]:
    """Return what makes each part of a time in microseconds."""

    def whole(number: Tensor, divisor: float) -> Tensor:
        return (number / divisor).op("Floor")

    def rest(number: Tensor, divisor: float) -> Tensor:
        return number - whole(number, divisor) * divisor

    def day_and_month(which: int) -> Tensor:
        # This is Hinnant's civil_from_days. Its years start in March.
        day = rest(whole(time, _DAY) + 719_468, 146_097)  # of an era of 400 years
        leaps = whole(day, 1460) - whole(day, 36_524) + whole(day, 146_096)
        year = whole(day - leaps, 365)
        day -= 365 * year + whole(year, 4) - whole(year, 100)
        dates = np.datetime64("2003-03-01") + np.arange(366)
        months = dates.astype("M8[M]")
        table = (dates - months).astype(int), months.astype(int) % 12
        return day.cast(np.int64).pick(table[which] + 1.0)

    return {
        "trend": lambda: 1970 + time / _DAY / 365.2425,
        "hour": lambda: rest(time, _DAY) / 3600e6,
        "weekday": lambda: rest(whole(time, _DAY) + 3, 7),
        "day": lambda: day_and_month(0),
        "month": lambda: day_and_month(1),
    }


def _warn_of_differences(encoding: Encoding) -> None:
    """Name the cells that the graph cannot score as the model does."""
    for column in encoding.used.values():
        if isinstance(column, DateColumn) and column.words:
            shown = [f", such as {w!r}" for w in column.words if isinstance(w, str)]
            warn(
                f"Column {column.name!r} had words among its dates{''.join(shown[:1])}"
                ". Its ONNX input is a double, so such a cell must be given as NaN, "
                "and its row then gets another score."
            )
        elif isinstance(column, NumberColumn) and column.words:
            marks = column.unit, column.thousands, column.has_multiples
            if any(marks) or column.decimal != ".":
                warn(
                    f"Column {column.name!r} had words among its numbers, so its ONNX "
                    "input is text. Write a number there as 1234.5, with no unit or "
                    "other mark; any other form counts as missing."
                )
        elif isinstance(column, CategoryColumn) and _ranks_naturally(column):
            warn(
                f"In ONNX, a new category in column {column.name!r} may get another "
                "rank than this model of an older release gives it. Fit it again to "
                "get equal scores for such rows."
            )


def _ranks_naturally(column: CategoryColumn) -> bool:
    return column.version < VERSION and column.is_ranked and not column.is_ordered
