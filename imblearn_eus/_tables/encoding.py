"""All that a fitted encoder knows, and a table that has been parsed with it."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_matrix, hstack

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._tables import drift
from imblearn_eus._tables.cells import CellError, Fault, report
from imblearn_eus._tables.columns import Column, DroppedColumn, Output, Parsed, Row
from imblearn_eus._tables.dates import DateColumn
from imblearn_eus._tables.frames import Frame

_BLOCK_CELLS = 500_000
_FEWEST_BLOCK_ROWS = 1024
_RARELY_BLANK = 1e-4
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
        drift.report(chain(tallies, self._tally_blank_rows(table)), faults)
        return table

    def encode_record(self, record: Mapping[Any, Any]) -> "EncodedRecord | None":
        """Encode one row as ``parse`` would, or return None to leave it to that."""
        if not self.has_names:
            return None
        row, dense = Row(), list[float]()
        for row.place, row.first_sparse, name, encode in self._steps:
            if name not in record or (outputs := encode(record[name], row)) is None:
                return None
            dense += outputs
        return (
            EncodedRecord(self, dense, row) if row.n_missing < len(self.used) else None
        )

    @cached_property
    def _steps(self) -> list[tuple[int, int, Any, Any]]:
        starts = self.sparse_sources.searchsorted(range(len(self.columns))).tolist()
        return [(p, starts[p], c.name, c.encode_cell) for p, c in self.used.items()]

    @cached_property
    def empty_row(self) -> csr_matrix:
        """The sparse outputs of a row that has none."""
        return csr_matrix((1, len(self.sparse_sources)))

    def check(self) -> None:
        """Refuse scales or gaps that do not fit the columns."""
        if self.mean is not None or self.scale is not None:
            check_shape("mean", self.mean, len(self.outputs))
            check_shape("scale", self.scale, len(self.outputs))
        dates = {p: c for p, c in self.used.items() if isinstance(c, DateColumn)}
        gaps = ((gap.start, place) for place, c in dates.items() for gap in c.gaps)
        if any(start not in dates or start >= place for start, place in gaps):
            raise ValueError("a gap between dates starts from no earlier date")
        names = [column.name for column in self.columns]
        if (
            not self.has_names
            and self.checks_width
            and names != list(range(len(names)))
        ):
            raise ValueError("the columns of an array must be named by their places")

    def _tally_blank_rows(self, table: "ParsedTable") -> Iterator[drift.Tally]:
        """Count the rows without any value, unless they were to be expected."""
        is_blank, expected = np.ones(len(table), dtype=bool), 1.0
        for place, cells in table.columns.items():
            if not (missing := cells.find_missing()).any():
                return
            is_blank &= cells.with_values(missing).take()
            expected *= self.columns[place].missing_share
        if expected < _RARELY_BLANK:
            yield drift.Tally(None, "blank", 0, 0, len(table), int(is_blank.sum()))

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


class EncodedRecord:
    """One encoded row, which answers as a ``ParsedTable`` does."""

    def __init__(self, encoding: Encoding, dense: list[float], row: Row) -> None:
        self.encoding, self.row, self.n_dense = encoding, row, len(dense)
        self._dense = np.array([dense], dtype=float)
        if encoding.mean is not None and encoding.scale is not None:
            self._dense = (self._dense - encoding.mean) / encoding.scale

    def __len__(self) -> int:
        return 1

    def dense(self, rows: slice | Array = slice(None)) -> Array:
        """Return the dense outputs."""
        return self._dense

    def sparse(self, rows: slice | Array = slice(None)) -> csr_matrix:
        """Return the sparse outputs."""
        if not (cells := self.row.sparse):
            return self.encoding.empty_row
        matrix = copy(self.encoding.empty_row)  # The constructor's checks are slow.
        matrix.data = np.array(list(cells.values()), dtype=float)
        matrix.indices = np.array(list(cells), dtype=np.int32)
        matrix.indptr = np.array([0, len(cells)], dtype=np.int32)
        return matrix


class ParsedTable:
    """The columns of a table, held about as compactly as the table holds them.

    A row's outputs are the same to the last bit, whichever rows are asked for with it.
    """

    def __init__(self, encoding: Encoding, columns: Parsed, n_rows: int) -> None:
        self.encoding, self.columns, self.n_rows = encoding, columns, n_rows
        self.schema, self.n_dense = encoding.columns, len(encoding.outputs)

    @cached_property
    def prepared(self) -> dict[int, Any]:
        """What each column needs to write its outputs."""
        return {p: c.prepare(p, self.columns) for p, c in self.encoding.used.items()}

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

    def hide_rare(self, subjects: Array | None) -> "ParsedTable":
        """Return the table with an encoding that holds nothing of just a few people.

        ``subjects`` numbers each row's subject. Without it, each row is one.
        """
        columns = (
            c.hide_rare(p, self.columns, subjects) for p, c in enumerate(self.schema)
        )
        encoding = replace(self.encoding, columns=tuple(columns))
        return ParsedTable(encoding, self.columns, self.n_rows)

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
