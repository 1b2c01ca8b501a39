"""Reading a whole file into features and labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from imblearn_eus._base.aliases import Table
from imblearn_eus._io.labels import read_labels, require_cells
from imblearn_eus._io.names import UNNAMED, find_column
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import Source
from imblearn_eus._io.spelling import parse_cells

_CHUNK_CELLS = 400_000
_CHUNK_ROWS = 1000, 50_000


@dataclass(frozen=True, eq=False)
class FileTable:
    """A file's columns, by the part that they play. The index is the line numbers."""

    X: Table
    y: pd.Series | None
    groups: pd.Series | None
    times: pd.Series | None
    options: ReadOptions  # with each column as the file spells it


def chunk_size(n_columns: int) -> int:
    """Return how many rows to read at a time."""
    least, most = _CHUNK_ROWS
    return min(max(_CHUNK_CELLS // max(n_columns, 1), least), most)


def read_whole(source: Source) -> FileTable:
    """Return the table. Without a target, named or declared, ``y`` is None."""
    options = _find_columns(source)
    target, group = options.target, options.group
    roles = {name for name in (target, group) if name is not None}
    dropped = set(options.drop) - roles - {options.time}
    names = [name for name in source.names if name not in dropped]
    if not names:
        raise ValueError("`drop` leaves no column.")
    frame = _read_columns(source, names, {*roles, *options.categorical})
    y = groups = None
    if target is not None:
        column = frame[target]
        verbatim = target in options.categorical or column.dtype == "category"
        y = read_labels(column, verbatim=verbatim)
    if group is not None:
        require_cells(groups := frame[group], verbatim=group in options.categorical)
    if source.matrix is not None:
        X = source.matrix
        return FileTable(X if 0 in X.indices else X[:, 1:], y, groups, None, options)
    times = None if options.time is None else frame[options.time]
    blank = [n for n in names if n.startswith(UNNAMED) and not frame[n].count()]
    X = frame.drop(columns=[*roles, *blank, *options.drop], errors="ignore")
    if forced := set(options.categorical).intersection(X.columns):
        X = X.astype(dict.fromkeys(forced, "category"))
    return FileTable(X, y, groups, times, options)


def _find_columns(source: Source) -> ReadOptions:
    """Return the options, with each name checked and spelled as in the file."""
    options = source.options

    def find(name: str | None, argument: str) -> str | None:
        return None if name is None else find_column(source.names, name, argument)

    if source.matrix is not None:  # one `target` may serve files of several formats
        options = replace(options, target=None)
    return replace(
        options,
        target=find(options.target, "target") or source.target,
        group=find(options.group, "group"),
        time=find(options.time, "time"),
        drop=[find_column(source.names, name, "drop") for name in options.drop],
        categorical=[
            find_column(source.names, n, "categorical") for n in options.categorical
        ],
    )


def _read_columns(
    source: Source, names: Sequence[str], text: Collection[str]
) -> pd.DataFrame:
    """Return the columns, with numbers and dates parsed unless they are in ``text``."""
    numeric = set(source.numeric).intersection(names).difference(text)
    dates = set(source.dates).difference(text)
    chunks = [
        parse_cells(chunk, numeric, dates, source.options)
        for chunk in source.chunks(names, numeric, chunk_size(len(names)))
    ]
    if len(chunks) == 1:
        return chunks[0]
    frame = pd.concat(chunks)
    # A column that turned out not to be numbers must be text in every chunk.
    if mixed := [n for n, t in frame.dtypes.items() if n in numeric and t.kind == "O"]:
        frame[mixed] = _read_columns(source, mixed, mixed)
    # Chunks that list other categories are joined as plain values.
    declared = [n for n, t in chunks[0].dtypes.items() if t == "category"]
    return frame.astype(dict.fromkeys(declared, "category")) if declared else frame
