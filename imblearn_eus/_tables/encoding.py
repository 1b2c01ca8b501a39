"""All that a fitted encoder knows, and a table that has been parsed with it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_matrix, hstack

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables import drift
from imblearn_eus._tables.cells import CellError, Fault, report
from imblearn_eus._tables.columns import Column, DroppedColumn, Output, Parsed
from imblearn_eus._tables.dates import DateColumn
from imblearn_eus._tables.frames import Frame

_BLOCK_CELLS = 500_000
_FEWEST_BLOCK_ROWS = 1024
_NAMES_SHOWN = 20


@record("table_encoding")
@dataclass(frozen=True, eq=False)
class Encoding:
    """How each column is read and encoded, and how the outputs are scaled."""

    columns: tuple[Column, ...]
    has_names: bool  # if not, each column's name is its place in an array
    mean: Floats | None = None
    scale: Floats | None = None
    checks_width: bool = True  # whether an array must have just these columns

    @cached_property
    def used(self) -> dict[int, Column]:
        """The columns that are read, by their place."""
        return {p: c for p, c in enumerate(self.columns) if c.kind != "dropped"}

    @cached_property
    def outputs(self) -> list[Output]:
        """The dense outputs."""
        return [
            out for p, column in self.used.items() for out in column.list_outputs(p)
        ]

    @cached_property
    def sources(self) -> Array:
        """The place of the column that each dense output comes from."""
        return np.array([output.source for output in self.outputs], dtype=np.intp)

    @cached_property
    def sparse_sources(self) -> Array:
        """The place of the column that each sparse output comes from."""
        widths = [column.n_sparse for column in self.columns]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def edges(self) -> list[int]:
        """Where the dense outputs of each column start, and where the last end."""
        return list(self.sources.searchsorted(range(len(self.columns) + 1)).tolist())

    def parse(self, X: Table, owner: str = "TableEncoder") -> "ParsedTable":
        """Read and check all cells, and leave the encoding until it is asked for."""
        frame, parsed = Frame(X), {}
        faults: list[Fault] = []
        for place, found in self._locate(frame, owner).items():
            try:
                parsed[place] = self.columns[place].parse(frame.cells(found))
                faults += parsed[place].faults
            except CellError as error:
                faults += error.faults
        if any(fault.fatal for fault in faults):
            report(faults)
        table = ParsedTable(self, parsed, frame.n_rows)
        tallies = (
            tally
            for place, column in self.used.items()
            for tally in column.tally(parsed[place], table.prepared[place], len(table))
        )
        drift.report(tallies, faults)
        return table

    def check(self) -> None:
        """Refuse scales or gaps that do not fit the columns."""
        if self.mean is not None or self.scale is not None:
            check_shape("mean", self.mean, len(self.outputs))
            check_shape("scale", self.scale, len(self.outputs))
        dates = {p: c for p, c in self.used.items() if isinstance(c, DateColumn)}
        if any(gap.start not in dates for c in dates.values() for gap in c.gaps):
            raise ValueError("a gap between dates starts from no column of dates")
        names = [column.name for column in self.columns]
        if (
            not self.has_names
            and self.checks_width
            and names != list(range(len(names)))
        ):
            raise ValueError("the columns of an array must be named by their places")

    def _locate(self, frame: Frame, owner: str) -> dict[int, int]:
        """Return the place in a table of each column in use."""
        if self.checks_width and not (self.has_names and frame.has_names):
            if len(frame.names) != len(self.columns):
                raise ValueError(
                    f"X has {len(frame.names)} features, but {owner} is expecting "
                    f"{len(self.columns)} features as input."
                )
            _warn_of_names([c.name for c in self.columns], frame, owner)
            return {place: place for place in self.used}
        # A dropped column keeps its own name, which another must not be matched to.
        found = frame.find(column.name for column in self.columns)
        if absent := [c.name for c in self.used.values() if c.name not in found]:
            more = len(absent) - _NAMES_SHOWN
            raise ValueError(
                f"X lacks the columns {absent[:_NAMES_SHOWN]}"
                + f" and {more:,} more" * (more > 0)
                + ", seen in fit."
            )
        return {place: found[column.name] for place, column in self.used.items()}


class ParsedTable:
    """The columns of a table, held about as compactly as the table holds them.

    A row's outputs are the same to the last bit, whichever rows are asked for with it.
    """

    def __init__(self, encoding: Encoding, columns: Parsed, n_rows: int) -> None:
        self.encoding, self.columns, self.n_rows = encoding, columns, n_rows
        self.schema, self.n_dense = encoding.columns, len(encoding.outputs)
        self.prepared = {p: c.prepare(p, columns) for p, c in encoding.used.items()}

    def __len__(self) -> int:
        return self.n_rows

    def without(
        self,
        columns: Mapping[int, str] | None = None,
        roles: Mapping[int, Collection[str]] | None = None,
    ) -> "ParsedTable":
        """Return the table less some columns, each for a reason, or parts of dates."""
        old, dropped = self.encoding, columns or {}
        kept = tuple(
            DroppedColumn.of(column.name, dropped[place])
            if place in dropped
            else column.without((roles or {}).get(place, ()), dropped)
            for place, column in enumerate(old.columns)
        )
        new = replace(old, columns=kept)
        if old.mean is not None and old.scale is not None:
            left = set(new.outputs)
            stays = np.array([output in left for output in old.outputs])
            new = replace(new, mean=old.mean[stays], scale=old.scale[stays])
        return ParsedTable(new, {p: self.columns[p] for p in new.used}, self.n_rows)

    def blocks(self, rows: slice | Array = slice(None)) -> list[slice | Array]:
        """Cut some rows into blocks whose dense outputs fit a processor's cache."""
        size = max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // max(self.n_dense, 1))
        if isinstance(rows, slice) and rows.step in (None, 1):
            start, stop, _ = rows.indices(self.n_rows)
            return [slice(i, min(i + size, stop)) for i in range(start, stop, size)]
        if isinstance(rows, slice) or np.asarray(rows).dtype == bool:
            rows = np.arange(self.n_rows)[rows]
        return [np.asarray(rows[i : i + size]) for i in range(0, len(rows), size)]

    def dense(
        self, rows: slice | Array = slice(None), dtype: DTypeLike = float
    ) -> Array:
        """Return the dense outputs of some rows."""
        blocks = self.blocks(rows)
        sizes = [b.stop - b.start if isinstance(b, slice) else len(b) for b in blocks]
        out, first = np.empty((sum(sizes), self.n_dense), dtype), 0
        for block, size in zip(blocks, sizes, strict=True):
            out[first : first + size] = self._dense_block(block, size)
            first += size
        return out

    def sparse(self, rows: slice | Array = slice(None)) -> csr_matrix:
        """Return the sparse outputs of some rows: text, and categories if many."""
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        if not (n_sparse := len(self.encoding.sparse_sources)) or not n_rows:
            return csr_matrix((n_rows, n_sparse))
        used = self.encoding.used.items()
        parts = [c.sparse(self.prepared[p], rows) for p, c in used if c.n_sparse]
        return csr_matrix(hstack(parts, format="csr"))

    def _dense_block(self, rows: slice | Array, size: int) -> Floats:
        block, encoding = np.empty((size, self.n_dense), order="F"), self.encoding
        for place, column in encoding.used.items():
            out = block[:, encoding.edges[place] : encoding.edges[place + 1]]
            column.write(self.prepared[place], rows, out)
        if encoding.mean is not None and encoding.scale is not None:
            block -= encoding.mean
            block /= encoding.scale
        return block


def _warn_of_names(fitted: list[object], frame: Frame, owner: str) -> None:
    """Warn, in scikit-learn's words, that columns are matched by their places."""
    if all(isinstance(name, str) for name in fitted):
        warn(
            f"X does not have valid feature names, but {owner} was fitted with "
            "feature names"
        )
    elif all(isinstance(name, str) for name in frame.names):
        warn(f"X has feature names, but {owner} was fitted without feature names")
