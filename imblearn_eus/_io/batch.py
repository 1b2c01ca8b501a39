"""Reading new rows for a fitted model, in the way that its own file was read."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from imblearn_eus._base.aliases import Estimator, Table
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.labels import match_label
from imblearn_eus._io.names import find_column, listing, name_key
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import Source
from imblearn_eus._io.spelling import parse_cells
from imblearn_eus._io.totals import RunningTotals
from imblearn_eus._tables.columns import Column
from imblearn_eus._tables.encoder import TableEncoder

_ROWS_CHECKED = 200
# The numbers of lines to drop belong to one file, and are not remembered.
_REMEMBERED = (
    *("header", "sheet", "separator", "decimal", "thousands", "date_format"),
    *("encoding", "missing", "skip_rows"),
)


@dataclass(frozen=True)
class TrainingFile:
    """What a model keeps of the file that the ``fit`` command read."""

    options: dict[str, Any]  # those that are not at their defaults
    names: list[str]
    target: str | None = None
    pos_label: Any = None
    rest_label: str | None = None  # stands for all other classes, if they were joined
    first_index: int = 1  # of a sparse file's features
    labels: tuple[Any, ...] = ()  # as they were before any were joined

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
        kept: TrainingFile = getattr(model, "_training_file", cls({}, []))
        return kept


class Batch:
    """A file whose columns have been matched to those that a model needs."""

    def __init__(self, source: Source, model: Estimator, unused: Sequence[str]) -> None:
        self.source, self._model = source, model
        self.n_rows, training = source.n_rows, TrainingFile.of(model)
        self.schema = {str(column.name): column for column in _schema(model)}
        self._names = dict(zip(_rename(source, training), source.names, strict=True))
        self._features: dict[str, str] = {}  # the model's name: the file's
        if source.matrix is not None:
            if _needed_names(model):
                raise ValueError("It is a LIBSVM file, but the model needs a table.")
        elif needed := _needed_names(model):
            self._features = self._match(needed)
        else:
            self._features = self._match_by_position(unused)

    def find(self, name: str | None, argument: str) -> str:
        """Return the file's name for a column that an argument names."""
        return self._names[find_column(list(self._names), name, argument)]

    def chunks(
        self, verbatim: Sequence[str], size: int
    ) -> Iterator[tuple[Table, pd.DataFrame]]:
        """Yield the model's X, beside the ``verbatim`` columns as they are written."""
        source = self.source
        if source.matrix is not None:
            yield from self._sparse_chunks(verbatim, size)
            return
        features = list(self._features.values())
        numeric, dates = set(source.numeric), set(source.dates)
        if self.schema:  # The first rows of this file must not change a column's kind.
            kinds = {own: self.schema[n].kind for n, own in self._features.items()}
            numeric = {name for name in features if kinds[name] == "numeric"}
            dates = {name for name in dates if kinds.get(name) == "date"}
            raw = {name for name in features if kinds[name] == "categorical"}
            source = replace(source, raw=raw.difference(verbatim))
        names = list(dict.fromkeys([*features, *verbatim]))
        totals = RunningTotals()
        for chunk in source.chunks(names, numeric.difference(verbatim), size):
            if len(chunk):
                X = parse_cells(chunk[features], numeric, dates, source.options)
                totals.add(X)
                yield self._for_model(X), chunk[list(verbatim)]
        totals.warn_if_last()

    def _for_model(self, X: pd.DataFrame) -> Table:
        if _needed_names(self._model):
            return X.set_axis(list(self._features), axis="columns")
        return X.to_numpy()

    def _sparse_chunks(
        self, verbatim: Sequence[str], size: int
    ) -> Iterator[tuple[Table, pd.DataFrame]]:
        # An index that fit never saw is an extra column, and an absent one is zero.
        matrix = self.source.matrix
        first = TrainingFile.of(self._model).first_index
        has_zero, n_features = 0 in matrix.indices, self._model.n_features_in_
        if not TrainingFile.of(self._model).names:
            first = 0 if has_zero else first
        elif has_zero if first else not has_zero and n_features in matrix.indices:
            warn(
                f"The features seem to be numbered from {1 - first}, but from {first} "
                "in fit. If so, each is read as its neighbour: number them as in fit."
            )
        matrix = matrix[:, first:]
        matrix.resize(self.n_rows, n_features)
        for number, chunk in enumerate(self.source.chunks(verbatim, (), size)):
            yield matrix[number * size : (number + 1) * size], chunk

    def _match(self, needed: Sequence[str]) -> dict[str, str]:
        loose: dict[str, list[str]] = {}
        for name, own in self._names.items():
            loose.setdefault(_loose(name), []).append(own)
        found = {}
        for name in needed:
            if name in self._names:
                found[name] = self._names[name]
            elif (
                len(alike := loose.get(_loose(name), [])) == 1
                and alike[0] not in needed
            ):
                found[name] = alike[0]
        if absent := [name for name in needed if name not in found]:
            advice = "" if found else " If it has no header, pass `header=False`."
            raise ValueError(
                f"The model needs columns that the file lacks: {listing(absent)}. The "
                f"file has: {listing(list(self._names))}.{advice}"
            )
        known = {*self._model.feature_names_in_, *TrainingFile.of(self._model).names}
        for name, own in found.items():
            if f"{own}.1" in self._names and f"{name}.1" not in known:
                raise ValueError(
                    f"More than one column is named {own!r}, the second read as "
                    f"'{own}.1'. Remove or rename one."
                )
        return found

    def _match_by_position(self, unused: Sequence[str]) -> dict[str, str]:
        others = {self.source.target, *map(name_key, unused)}
        names = [n for n in self.source.names if not {n, name_key(n)} & others]
        if len(names) != self._model.n_features_in_:
            raise ValueError(
                f"The model was fitted on {self._model.n_features_in_} columns without "
                f"names, but the file has {len(names)}. Leave the others out with "
                "`keep` or `target`."
            )
        self.schema = {}
        return {name: name for name in names}


@contextmanager
def open_batch(
    path: Path, model: Estimator, given: Mapping[str, Any], unused: Sequence[str] = ()
) -> Iterator[Batch]:
    """Yield the file, read with the ``given`` options and else with the model's own.

    ``unused`` names columns that are no features, for a model that has no names.
    """
    kept = dict(TrainingFile.of(model).options)
    if given.keys() & {"decimal", "thousands"}:
        kept = {n: v for n, v in kept.items() if n not in ("decimal", "thousands")}
    kept = {name: value for name, value in kept.items() if name not in given}
    needed = _needed_names(model)
    # The names that the model needs tell a header better than its looks do.
    options = ReadOptions(**{"header": bool(needed) or None, **kept, **given})
    try:
        with open_table(path, options, needed) as source:
            yield Batch(source, model, unused)
    except ValueError as error:
        if not kept:
            raise
        used = " ".join(f"`{name}={value!r}`" for name, value in kept.items())
        raise ValueError(f"{error} It was read as in fit, with {used}.") from error


def _schema(model: Estimator) -> list[Column]:
    """Return how the model reads each column, if it starts with a TableEncoder."""
    first = model[0] if hasattr(model, "steps") else model
    encoder = getattr(first, "encoder_", first)
    return list(encoder._encoding.columns) if isinstance(encoder, TableEncoder) else []


def _needed_names(model: Estimator) -> list[str]:
    dropped = {column.name for column in _schema(model) if column.kind == "dropped"}
    names = getattr(model, "feature_names_in_", ())
    return [name for name in names if name not in dropped]


def _loose(name: str) -> str:
    return name_key(name).replace("_", " ")


def _rename(source: Source, training: TrainingFile) -> list[str]:
    """Give a file without a header the names of the one in fit, with or without y."""
    numbered = [str(number + 1) for number in range(len(source.names))]
    if source.options.header is not False or source.names != numbered:
        return source.names
    if len(training.names) == len(numbered):
        _check_place_of_target(source, training)
    unlabelled = [name for name in training.names if name != training.target]
    for names in training.names or numbered, unlabelled:
        if len(names) == len(numbered):
            return names
    raise ValueError(
        f"The file has {len(numbered)} columns and no header, so it must have those "
        f"of the file in fit: {len(training.names)}, or one fewer without the target."
    )


def _check_place_of_target(source: Source, training: TrainingFile) -> None:
    """Refuse a file that is as wide as the one in fit, but has no labels."""
    place = source.names[training.names.index(str(training.target))]
    cells = next(source.chunks([place], (), _ROWS_CHECKED))[place].dropna().unique()
    strange = [str(c) for c in cells if match_label(training.labels, c) is None]
    if len(strange) > len(training.labels):  # a few may be placeholders
        raise ValueError(
            f"The file has no header, and column {place} should hold the labels, as "
            f"in fit. It holds {listing(strange[:3])}. Remove any column that was not "
            "there in fit, such as a row number."
        )
