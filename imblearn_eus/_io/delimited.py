"""CSV and its kin: a row per line, with some character between the cells.

pandas parses the cells. It pads a short line without a word and does not say which
line a row came from, so the csv module first goes over the lines to check them.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imblearn_eus._io import header, limits, spelling
from imblearn_eus._io.header import Row
from imblearn_eus._io.names import LAYOUT_HELP
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import Source
from imblearn_eus._io.text import open_text

# In order of preference: a comma is the likeliest of these to be part of a cell.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = " :^~"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\1*\n?', re.IGNORECASE)
_SAMPLE_CELLS = 100_000
_NA_VALUES = [*spelling.MISSING_NUMBERS, "NA", "N/A", "#N/A", "NaN", "NULL"]


@dataclass(kw_only=True)
class DelimitedSource(Source):
    """A text file whose lines have been checked."""

    path: Path
    first_line: int  # of the rows
    skipped: list[int]  # the numbers of later lines that are not rows

    def chunks(
        self, names: Sequence[str], numeric: Collection[str], size: int
    ) -> Iterator[pd.DataFrame]:
        """Yield the named columns, indexed by line number."""
        place_of = {name: place for place, name in enumerate(self.names)}
        places = {place_of[name]: name for name in names}
        text = {place for place, name in places.items() if name not in numeric}
        skipped = np.array(self.skipped, dtype=int) - self.first_line
        rows_before = skipped - np.arange(len(skipped))
        separator = self.options.separator or ","
        with open_text(self.path, self.options.encoding) as file:
            list(islice(_split(file, separator), self.first_line - 1))
            with pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                engine="c" if separator.isascii() else "python",
                header=None,
                usecols=list(places),
                skiprows=set(skipped.tolist()),
                skip_blank_lines=False,
                skipinitialspace=True,
                dtype=dict.fromkeys(text, str),
                decimal=self.options.decimal,
                keep_default_na=False,
                na_values={p: [""] if p in text else _NA_VALUES for p in places},
                chunksize=size,
                **({"low_memory": False} if separator.isascii() else {}),
            ) as reader:
                for chunk in reader:
                    rows = chunk.index.to_numpy()
                    lines = rows + np.searchsorted(rows_before, rows, side="right")
                    chunk.index = pd.Index(lines + self.first_line, name="line")
                    yield _strip(
                        chunk.rename(columns=places)[list(names)],
                        text=[places[p] for p in text],
                    )


def open_delimited(
    path: Path,
    head: list[str],
    options: ReadOptions,
    expected: Collection[str],
    *,
    whole: bool,
) -> Source:
    """Find out how the file is written from its ``head``, and check every line."""
    if hint := _EXCEL_HINT.fullmatch(head[0]):
        options = replace(options, separator=options.separator or hint[1])
        head = ["\n", *head[1:]]
    separator = options.separator or _find_separator(head[options.skip_rows :])
    options = replace(options, separator=separator)
    rows = _split_head(head, separator)
    limits.check_columns(max(map(len, rows)))
    start = header.find_start(rows, options, expected)
    below = [
        row
        for line, row in enumerate(rows[start + 1 :], start + 2)
        if line not in options.drop_lines
    ]
    names = header.read_names(rows[start], below, start + 1, options)
    has_header = options.header is not False
    body = [row for row in below if any(row) and row != rows[start]]
    body = body if has_header else [rows[start], *body]
    n_rows, skipped = _check_lines(path, options, start + 1, len(names), body, whole)
    columns = zip_longest(*body[: max(20, _SAMPLE_CELLS // len(names))], fillvalue="")
    sample = dict(zip(names, columns, strict=False))
    dates = spelling.find_dates(sample, options)
    numeric, options = spelling.find_numbers(sample, options)
    return DelimitedSource(
        names=names,
        n_rows=n_rows,
        options=options,
        numeric=numeric - dates,
        dates=dates,
        path=path,
        first_line=start + 1 + has_header,
        skipped=skipped,
    )


def _split(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[Row]:
    if separator == " ":  # stands for any run of spaces and tabs
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def _split_head(head: list[str], separator: str) -> list[Row]:
    try:
        return list(_split(head, separator))
    except csv.Error:  # a cell past the limit, which checking the lines reports
        return [line.rstrip("\n").split(separator) for line in head]


def _find_separator(head: list[str]) -> str:
    """Return the character that cuts the most lines into equally many cells."""
    few = head[:100] if sum(map(len, head[:100])) < _SAMPLE_CELLS else head[:20]
    counts = {}
    for separator in _SEPARATORS + _RARE_SEPARATORS:
        rows = [row for row in _split_head(few, separator) if any(row)]
        width, count = header.usual_width(rows)
        if separator in _SEPARATORS and width > 1 and count >= len(rows) / 2:
            counts[separator] = count
        elif not counts and width > 1 and count >= 0.9 * len(rows) and len(rows[0]) > 1:
            return separator
    return max(counts, key=counts.__getitem__, default=",")


def _check_lines(
    path: Path, options: ReadOptions, top: int, width: int, body: list[Row], whole: bool
) -> tuple[int, list[int]]:
    """Return the number of rows from line ``top`` on, and the lines to pass over."""
    # Empty cells past the last column are harmless, unless that column has gaps:
    # then they may be its own, pushed along by a separator that was not quoted.
    has_gaps = any(len(row) >= width and not row[width - 1] for row in body)
    longest = max(width, header.usual_width(body)[0]) if has_gaps else np.inf
    most_lines = top + limits.MAX_CELLS // width if whole else np.inf
    dropped, skipped, line = set(options.drop_lines), [], top - 1
    with open_text(path, options.encoding) as file:
        separator = options.separator or ","
        try:
            list(islice(_split(file, separator), top - 1))
            rows = _split(file, separator, strict=True)
            heading = None
            if options.header is not False:
                heading, line = next(rows), top
            first = line + 1
            for line, row in enumerate(rows, first):
                if line in dropped or row == heading or _is_empty(row, width):
                    skipped.append(line)
                elif len(row) != width and not (
                    width < len(row) <= longest and not "".join(row[width:]).strip()
                ):
                    raise ValueError(_wrong_width(line, len(row), top, width))
                if line > most_lines:
                    limits.check_cells((line - top) * width)
        except csv.Error as error:
            raise ValueError(
                f"Cannot read line {line + 1}: {error}. A quoted cell must end with a "
                "quote and have any quote inside it doubled, and no cell may be "
                f"longer than {csv.field_size_limit():,} characters."
            ) from error
    if absent := dropped.difference(skipped):
        raise ValueError(f"`drop_lines` {min(absent)} is not a line below the header.")
    return line - first + 1 - len(skipped), skipped


def _is_empty(row: Row, width: int) -> bool:
    """Tell a blank row. In a table of one column, "" is a row with a missing cell."""
    if row and row[0].strip():
        return False
    return not "".join(row).strip() and (width > 1 or len(row) != 1)


def _wrong_width(line: int, n_cells: int, top: int, width: int) -> str:
    return (
        f"Line {line} has {'more' if n_cells > width else 'fewer'} cells ({n_cells}) "
        f"than line {top} ({width}), where the table starts. Correct it, or pass "
        f"`drop_lines=[{line}]`. {LAYOUT_HELP}"
    )


def _strip(chunk: pd.DataFrame, text: list[str]) -> pd.DataFrame:
    """Remove the spaces that pad text up to the next separator."""
    for name in text:
        if any(cell[-1].isspace() for cell in chunk[name].dropna().unique()):
            chunk[name] = chunk[name].str.rstrip()
    return chunk
