"""What the reader of every format returns: chunks of cells, and the file's faults."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from imblearn_eus._io.options import ReadOptions
from imblearn_eus._tables.cells import CellError, Fault, report

_PLACES_SHOWN = 3
_LINES_LISTED = 40
_CHARACTERS_SHOWN = 40


class Chunk(NamedTuple):
    """Some rows. The index says where they are, and its name is "line" or "row"."""

    cells: pa.Table
    index: pd.Index

    def select(self, names: Sequence[str]) -> "Chunk":
        """Return the named columns."""
        return Chunk(self.cells.select(names), self.index)

    def where(self, is_kept: Any) -> "Chunk":
        """Return the rows that a NumPy mask marks."""
        if is_kept.all():
            return self
        return Chunk(self.cells.filter(is_kept), self.index[is_kept])


class Faults(list[Fault]):
    """What is wrong with a file, kept so that one run reports all of it."""

    def __init__(self, unit: str, dropped: Iterable[int]) -> None:
        self._unit, self._dropped = unit, set(dropped)

    @property
    def are_fatal(self) -> bool:
        """Whether the file will be refused."""
        return any(fault.fatal for fault in self)

    def add(
        self,
        cause: str,
        advice: str,
        places: Collection[int],
        cells: Iterable[object] = (),
        column: str | None = None,
        *,
        droppable: bool = True,
    ) -> None:
        """Note a cause, if it has any places. ``cells`` are what stands in those."""
        examples = tuple(
            f"{self._unit} {place}"
            + ("" if cell is None else f" {str(cell)[:_CHARACTERS_SHOWN]!r}")
            for place, cell in islice(zip_longest(places, cells), _PLACES_SHOWN)
        )
        if examples:
            labels = tuple(places) if droppable else ()
            self.append(
                Fault(cause, advice, column, len(places), examples, labels=labels)
            )

    @contextmanager
    def ignoring(self) -> Iterator[None]:
        """Forget what is noted in the block, which reads rows a second time."""
        known = list(self)
        yield
        self[:] = known

    def report(self) -> None:
        """Raise a ValueError if any fault is fatal, and otherwise warn of the rest."""
        faults, self[:] = list(self), []
        try:
            report(faults)
        except CellError as error:
            lines = {int(str(n)) for f in faults if f.fatal for n in f.labels}
            if not 0 < len(lines) <= _LINES_LISTED:
                raise
            those = f"those {self._unit}s" if len(lines) > 1 else f"that {self._unit}"
            gap = "\n" if "\n" in str(error) else " "
            raise ValueError(
                f"{error}{gap}To leave {those} out, pass "
                f"`drop_lines={sorted(lines | self._dropped)}`."
            ) from error


@dataclass
class Source:
    """A table whose columns are known, and whose rows come in chunks."""

    names: list[str]
    # Yields the named columns. Of text, the second names may come as plain numbers.
    read: Callable[[Sequence[str], Collection[str]], Iterator[Chunk]]
    faults: Faults
    options: ReadOptions
    is_text: bool = False  # whether the format declares no types
    mixed: pd.DataFrame | None = None  # a sheet's columns of several types, as they are
    target: str | None = None  # the label, if the format declares one
    matrix: Any = None  # the features, if the format keeps them sparse

    @classmethod
    def of(cls, table: Chunk, options: ReadOptions, **more: Any) -> "Source":
        """Return the source of a table that is in memory."""

        def read(names: Sequence[str], numeric: Collection[str]) -> Iterator[Chunk]:
            yield table.select(names)

        more.setdefault("faults", Faults(table.index.name, options.drop_lines))
        return cls(table.cells.column_names, read, options=options, **more)
