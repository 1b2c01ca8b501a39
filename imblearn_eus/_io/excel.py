"""Excel workbooks."""

import warnings
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd

from imblearn_eus._base.checks import require
from imblearn_eus._io import header, limits, spelling
from imblearn_eus._io.header import Row
from imblearn_eus._io.names import find_column, listing, name_key
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import FrameSource, Source

_DAMAGED = (KeyError, SyntaxError, EOFError, OSError, zipfile.BadZipFile, zlib.error)
_SAMPLE_ROWS = 200


def open_excel(path: Path, options: ReadOptions, expected: Collection[str]) -> Source:
    """Read the sheet that is named, or else the one with the ``expected`` columns."""
    require("files", "openpyxl")
    limits.check_bytes(path, limits.MAX_BYTES_OF_SLOW_FORMATS)
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            # openpyxl warns of styles and other features that it would not write back.
            warnings.filterwarnings("ignore", module="openpyxl")
            with pd.ExcelFile(file, engine="openpyxl") as book:
                cells = _parse(book, _find_sheet(book, options, expected))
    except _DAMAGED as error:
        raise ValueError(
            f"The file is not an Excel workbook (.xlsx), or is damaged: {error}."
        ) from error
    rows = _to_text(cells.head(options.skip_rows + _SAMPLE_ROWS))
    start = header.find_start(rows, options, expected)
    names = header.read_names(rows[start], rows[start + 1 :], start + 1, options)
    frame = _to_frame(cells, start, names, options)
    texts = {
        name: [cell for cell in column.head(_SAMPLE_ROWS) if isinstance(cell, str)]
        for name, column in frame.items()
    }
    # A column that the sheet holds all as text is left to be read as text.
    mixed = {
        name: texts[name]
        for name, column in frame.items()
        if column.dtype == object and not column.dropna().map(type).eq(str).all()
    }
    numeric, options = spelling.find_numbers(mixed, options)
    return FrameSource(
        names=list(frame.columns),
        n_rows=len(frame),
        options=options,
        numeric=numeric,
        dates=spelling.find_dates(texts, options),
        frame=frame,
    )


def _parse(book: pd.ExcelFile, sheet: str, n_rows: int | None = None) -> pd.DataFrame:
    return pd.read_excel(
        book, sheet, header=None, dtype=object, na_filter=False, nrows=n_rows
    )


def _to_text(cells: pd.DataFrame) -> list[Row]:
    return [[str(cell) for cell in row] for row in cells.to_numpy()]


def _find_sheet(
    book: pd.ExcelFile, options: ReadOptions, expected: Collection[str]
) -> str:
    sheets: list[str] = book.sheet_names
    choices = f"Choose from: {listing(sheets)}."
    if options.sheet is not None:
        with suppress(ValueError):
            return find_column(sheets, options.sheet, "sheet")
        raise ValueError(f"`sheet` {options.sheet!r} is not in the file. {choices}")
    keys, matches = set(map(name_key, expected)), {}
    for sheet in sheets:
        rows = _to_text(_parse(book, sheet, options.skip_rows + _SAMPLE_ROWS))
        with suppress(ValueError):  # an empty sheet
            top = rows[header.find_start(rows, options, expected)]
            matches[sheet] = len(keys.intersection(map(name_key, top)))
    best = [sheet for sheet, count in matches.items() if count == max(matches.values())]
    if len(best) > 1:
        raise ValueError(
            f"The file has several sheets: name one with `sheet`. {choices}"
        )
    return (best or sheets)[0]


def _to_frame(
    cells: pd.DataFrame, start: int, names: list[str], options: ReadOptions
) -> pd.DataFrame:
    """Return the rows of the table with their types, indexed as the sheet shows."""
    cells = cells.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    cells.index = pd.RangeIndex(1, len(cells) + 1, name="row")
    frame = cells.iloc[start:, : len(names)].set_axis(names, axis="columns")
    if options.header is not False:
        frame = frame[~frame.eq(frame.iloc[0]).all(axis="columns")]
    if absent := set(options.drop_lines).difference(frame.index):
        raise ValueError(f"`drop_lines` {min(absent)} is not a row below the header.")
    frame = frame.drop(index=list(options.drop_lines))
    return frame.where(frame != "").dropna(how="all").infer_objects()
