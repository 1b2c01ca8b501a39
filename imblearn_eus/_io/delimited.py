"""CSV and its kin: a row per line, with some character between the cells."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from imblearn_eus._io import header, limits, spelling
from imblearn_eus._io.header import Row
from imblearn_eus._io.lines import check_lines, split_lines
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import Source
from imblearn_eus._io.text import open_text

# In order of preference: a comma is the likeliest of these to be part of a cell.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = " :^~"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\1*\n?', re.IGNORECASE)
_SAMPLE_CELLS = 50_000


@dataclass(kw_only=True)
class DelimitedSource(Source):
    """A text file whose lines have been checked."""

    path: Path
    first_line: int  # of the rows
    skipped: list[int]  # the numbers of later lines that are not rows
    na_values: list[str]  # the marks that pandas looks for; any other is found later

    def chunks(
        self, names: Sequence[str], numeric: Collection[str], size: int
    ) -> Iterator[pd.DataFrame]:
        """Yield the named columns, indexed by line number."""
        place_of = {name: place for place, name in enumerate(self.names)}
        places = {place_of[name]: name for name in names}
        text = {place for place, name in places.items() if name not in numeric}
        to_strip = [places[place] for place in text if places[place] not in self.raw]
        skipped = np.array(self.skipped, dtype=int) - self.first_line
        rows_before = skipped - np.arange(len(skipped))
        separator = self.options.separator or ","
        with open_text(self.path, self.options.encoding) as file:
            list(islice(split_lines(file, separator), self.first_line - 1))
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
                na_values={p: [""] if p in text else self.na_values for p in places},
                chunksize=size,
                **({"low_memory": False} if separator.isascii() else {}),
            ) as reader:
                for chunk in reader:
                    rows = chunk.index.to_numpy()
                    lines = rows + np.searchsorted(rows_before, rows, side="right")
                    chunk.index = pd.Index(lines + self.first_line, name="line")
                    chunk.columns = [places[place] for place in chunk.columns]
                    # A copy joins pandas' block per column, which slows a wide table.
                    yield _strip(chunk.copy(), to_strip)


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
    n_rows, skipped = check_lines(path, options, start + 1, len(names), body, whole)
    columns = zip_longest(*body[: max(20, _SAMPLE_CELLS // len(names))], fillvalue="")
    sample = dict(zip(names, columns, strict=False))
    cells = {cell for column in sample.values() for cell in column}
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
        na_values=list({"", "NA", *filter(spelling.is_missing, cells)}),
    )


def _split_head(head: list[str], separator: str) -> list[Row]:
    try:
        return list(split_lines(head, separator))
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


def _strip(chunk: pd.DataFrame, text: list[str]) -> pd.DataFrame:
    """Remove the spaces that pad text up to the next separator."""
    for name in text:
        chunk[name] = chunk[name].str.rstrip()
    return chunk
