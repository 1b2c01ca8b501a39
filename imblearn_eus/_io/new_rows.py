"""Reading new rows for a fitted model, in the way that its own file was read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from imblearn_eus._base.aliases import Estimator, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.header import find_column, find_name, listing
from imblearn_eus._io.labels import find_gaps, match_label
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import Chunk, Source
from imblearn_eus._io.table import Totals, convert, read_chunks, spelling_of, to_frame
from imblearn_eus._tables.cells import CellError, is_missing
from imblearn_eus._tables.columns import Column
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.frames import match_names
from imblearn_eus._tables.inference import read_values

_CHUNK_CELLS = 400_000
_CHUNK_ROWS = 1000, 50_000
_ROWS_CHECKED = 200
# The numbers of lines to drop belong to one file, and are not remembered.
_REMEMBERED = (
    *("header", "sheet", "separator", "decimal", "thousands", "date_format"),
    *("encoding", "missing", "skip_rows"),
)


@dataclass(frozen=True)
class TrainingFile:
    """What a model's manifest says of the file that the ``fit`` command read."""

    options: dict[str, Any] = field(default_factory=dict)  # those that were given
    names: Sequence[str] = ()
    target: str | None = None
    pos_label: Any = None
    rest_label: str | None = None  # stands for all other classes, if they were joined
    first_index: int = 1  # of a sparse file's features
    labels: Sequence[Any] = ()  # as they were before any were joined

    @staticmethod
    def pick_options(options: ReadOptions) -> dict[str, Any]:
        """Return the options that the next file of this kind needs too."""
        plain = ReadOptions(missing=[])
        values = vars(options) | {"missing": list(options.missing)}
        if options.header is False:  # nothing would show that data had been skipped
            values["skip_rows"] = 0
        return {n: values[n] for n in _REMEMBERED if values[n] != getattr(plain, n)}

    @classmethod
    def of(cls, model: Estimator) -> "TrainingFile":
        """Return what the model keeps, which is nothing if it was fitted in Python."""
        return cls(**getattr(model, "_manifest", {}).get("source", {}))

    def store(self, model: Estimator) -> None:
        """Put this in the model's manifest."""
        model._manifest["source"] = asdict(self)


class Batch:
    """A file whose columns have been matched to those that a model needs."""

    def __init__(self, source: Source, model: Estimator, unused: Sequence[str]) -> None:
        self.source, self._model = source, model
        self.may_be_empty = False  # whether a file without rows gives an empty chunk
        self._training = TrainingFile.of(model)
        self._names = dict(zip(self._rename(), source.names, strict=True))
        self._features: dict[str, str] = {}  # the model's name: the file's
        self._columns: dict[str, Column] = {}  # by the file's name
        self.blank: str | None = None  # If set, only rows without this label are read.
        if source.matrix is not None:
            if _needed_names(model):
                raise ValueError("It is a LIBSVM file, but the model needs a table.")
        elif needed := _needed_names(model):
            self._features = self._match(needed)
            used = (c for c in _columns(model) if c.name in self._features)
            self._columns = {self._features[str(c.name)]: c for c in used}
        else:
            self._features = self._match_by_position(unused)

    def has(self, name: str | None) -> bool:
        """Tell whether the file has a column."""
        return find_name(list(self._names), name) is not None

    def find(self, name: str | None, argument: str) -> str:
        """Return the file's name for a column that an argument names."""
        return self._names[find_column(list(self._names), name, argument)]

    def chunks(self, others: Sequence[str]) -> Iterator[tuple[Table, Chunk]]:
        """Yield the model's X, beside the file's cells of it and of ``others``."""
        source, features = self.source, list(self._features.values())
        size, totals = chunk_size(len(features)), Totals()
        matrix = None if source.matrix is None else self._fit_matrix()
        names = list(dict.fromkeys([*features, *others]))
        numeric = {n for n in features if self._kind(n) == "numeric"} - set(others)
        for block in self._blocks(names, numeric):
            X = matrix if matrix is not None else self._to_features(block, totals)
            for start in range(0, len(block.index) or 1, size):
                rows = slice(start, start + size)
                yield X[rows], Chunk(block.cells[rows], block.index[rows])
        totals.warn_if_last()

    def count_rows(self) -> int:
        """Return how many rows ``chunks`` gives."""
        with self.source.faults.ignoring():
            blocks = self._blocks(self.source.names[:1], ())
            return sum(len(block.index) for block in blocks)

    def has_mark_for_class(self) -> bool:
        """Tell whether a class is spelt like a missing label, as "NA" is."""
        labels = [*self._model.classes_.tolist(), *self._training.labels]
        return any(is_missing(str(label)) for label in labels)

    def is_number(self, name: str) -> bool:
        """Tell whether the model is known to read a column as numbers."""
        return name in self._columns and self._kind(name) == "numeric"

    def read_amounts(self, chunk: Chunk, name: str) -> Any:
        """Return a column's numbers, read as the model reads them if it uses them."""
        column = self._columns.get(name)
        how = column if column and column.kind == "numeric" else "numeric"
        cells = self._read(chunk, [name])[name]
        try:
            return read_values(cells, how, spelling_of(self.source.options))
        except CellError as error:
            if how == "numeric":  # The model reports the faults of its own columns.
                advice = "`value` must name a column of numbers."
                self.source.faults += [replace(f, advice=advice) for f in error.faults]
            return None

    def _blocks(
        self, names: Sequence[str], numeric: Collection[str]
    ) -> Iterator[Chunk]:
        if self.blank is None:
            return read_chunks(self.source, names, numeric, or_empty=self.may_be_empty)
        return read_unlabelled(
            self.source, self.blank, names, numeric, self.has_mark_for_class()
        )

    def _kind(self, name: str) -> str:
        """Return how the model reads a column. An unknown one may be numbers."""
        return getattr(self._columns.get(name), "kind", "numeric")

    def _read(self, chunk: Chunk, names: Sequence[str]) -> pd.DataFrame:
        """Convert text as ``read_table`` does, unless the model has its own way."""
        options = self.source.options
        kinds = {"numeric", "date"} if options.date_format else {"numeric"}
        keep = {name for name in names if self._kind(name) not in kinds}
        if not (options.decimal or options.thousands):
            keep |= {name for name in names if _has_marks(self._columns.get(name))}
        return convert(to_frame(chunk.select(names), self.source), self.source, keep)

    def _to_features(self, chunk: Chunk, totals: Totals) -> Table:
        totals.add(X := self._read(chunk, list(self._features.values())))
        if _needed_names(self._model):
            return X.set_axis(list(self._features), axis="columns")
        return X.to_numpy()

    def _fit_matrix(self) -> Any:
        """Leave out an index that fit never saw, and give an absent one zeros."""
        matrix, first = self.source.matrix, self._training.first_index
        has_zero, n_features = 0 in matrix.indices, self._model.n_features_in_
        if not self._training.names:
            first = 0 if has_zero else first
        elif has_zero if first else not has_zero and n_features in matrix.indices:
            warn(
                f"The features seem to be numbered from {1 - first}, but from {first} "
                "in fit. If so, each is read as its neighbour: number them as in fit."
            )
        matrix = matrix[:, first:]
        matrix.resize(matrix.shape[0], n_features)
        return matrix

    def _match(self, needed: Sequence[str]) -> dict[str, str]:
        names, own = list(self._names), self.source.names
        # The subject's key is no feature, but finds the subject's history.
        group = getattr(self._model, "group_", None)
        if group not in needed and find_name(names, group):
            needed = [*needed, str(group)]
        # A column that the model knows, and does not use, must not pass for another.
        known = dict.fromkeys([*self._model.feature_names_in_, *self._training.names])
        places = match_names([*needed, *(known.keys() - needed) & set(names)], names)
        if absent := [name for name in needed if name not in places]:
            advice = " If it has no header, pass `header=False`."
            raise ValueError(
                f"The model needs columns that the file lacks: {listing(absent)}. The "
                f"file has: {listing(names)}.{advice * (len(absent) == len(needed))}"
            )
        found = {name: own[places[name]] for name in needed}
        for name, column in found.items():
            if f"{column}.1" in self._names and f"{name}.1" not in known:
                raise ValueError(
                    f"More than one column is named {column!r}, the second read as "
                    f"'{column}.1'. Remove or rename one."
                )
        return found

    def _match_by_position(self, unused: Sequence[str]) -> dict[str, str]:
        source = self.source
        others = {source.names[p] for p in match_names(unused, source.names).values()}
        names = [n for n in source.names if n not in others and n != source.target]
        if len(names) != self._model.n_features_in_:
            raise ValueError(
                f"The model was fitted on {self._model.n_features_in_} columns without "
                f"names, but the file has {len(names)}. Leave the others out with "
                "`keep` or `target`."
            )
        return {name: name for name in names}

    def _rename(self) -> Sequence[str]:
        """Give a file with no header the names that fit saw, with or without y."""
        source, training = self.source, self._training
        numbered = [str(number + 1) for number in range(len(source.names))]
        if source.options.header is not False or source.names != numbered:
            return source.names
        if len(training.names) == len(numbered):
            self._check_labels(numbered[training.names.index(training.target)])
        unlabelled = [name for name in training.names if name != training.target]
        for names in training.names or numbered, unlabelled:
            if len(names) == len(numbered):
                return names
        raise ValueError(
            f"The file has {len(numbered)} columns and no header, so it must have "
            f"those of the file in fit: {len(training.names)}, or one fewer without "
            "the target."
        )

    def _check_labels(self, place: str) -> None:
        """Refuse a file that is as wide as the one in fit, but has no labels."""
        labels = self._training.labels
        with self.source.faults.ignoring():
            head = next(read_chunks(self.source, [place])).cells[0][:_ROWS_CHECKED]
        cells = head.drop_null().unique().to_pylist()
        strange = [str(cell) for cell in cells if match_label(labels, cell) is None]
        if len(strange) > len(labels):  # a few may be placeholders
            raise ValueError(
                f"The file has no header, and column {place} should hold the labels, "
                f"as in fit. It holds {listing(strange[:3])}. Remove any column that "
                "was not there in fit, such as a row number."
            )


@contextmanager
def open_batch(
    path: Path, model: Estimator, given: Mapping[str, Any], unused: Sequence[str] = ()
) -> Iterator[Batch]:
    """Yield the file, read with the ``given`` options and else with the model's own.

    ``unused`` names columns that are no features, for a model that has no names.
    """
    replaced = set(given)
    if replaced & {"decimal", "thousands"}:
        replaced |= {"decimal", "thousands"}
    kept = {
        n: v for n, v in TrainingFile.of(model).options.items() if n not in replaced
    }
    needed, sheet = _needed_names(model), kept.pop("sheet", None)
    # The names that the model needs tell a header better than its looks do.
    options = {"header": bool(needed) or None, "usual_sheet": sheet, **kept, **given}
    try:
        with open_table(path, ReadOptions(**options), needed) as source:
            yield Batch(source, model, unused)
    except ValueError as error:
        if not kept:
            raise
        used = " ".join(f"`{name}={value!r}`" for name, value in kept.items())
        raise ValueError(f"{error} It was read as in fit, with {used}.") from error


def read_unlabelled(
    source: Source,
    target: str,
    names: Sequence[str] = (),
    numeric: Collection[str] = (),
    verbatim: bool = False,
) -> Iterator[Chunk]:
    """Yield the rows that have no label, in chunks that are not empty."""
    for block in read_chunks(source, list(dict.fromkeys([*names, target])), numeric):
        labels = to_frame(block.select([target]), source)[target]
        if (is_gap := find_gaps(labels, source, verbatim=verbatim)).any():
            yield block.where(is_gap.to_numpy())


def chunk_size(n_columns: int) -> int:
    """Return how many rows to score at a time."""
    least, most = _CHUNK_ROWS
    return min(max(_CHUNK_CELLS // max(n_columns, 1), least), most)


def _columns(model: Estimator) -> list[Column]:
    """Return how the model reads each column, if it starts with a TableEncoder."""
    first = model[0] if hasattr(model, "steps") else model
    encoder = getattr(first, "encoder_", first)
    return list(encoder._encoding.columns) if isinstance(encoder, TableEncoder) else []


def _needed_names(model: Estimator) -> list[str]:
    dropped = {column.name for column in _columns(model) if column.kind == "dropped"}
    names = getattr(model, "feature_names_in_", ())
    return [name for name in names if name not in dropped]


def _has_marks(column: Column | None) -> bool:
    """Tell whether a model met a decimal comma or a thousands mark in a column."""
    return getattr(column, "decimal", ".") == "," or bool(
        getattr(column, "thousands", "")
    )
