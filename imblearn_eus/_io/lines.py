"""Checking that every line of a delimited file has the cells that it should.

pandas pads a short line without a word, and does not say which line a row came from.
Lines are numbered as a spreadsheet's rows: a quoted cell that spans lines counts once.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from math import inf
from pathlib import Path
from typing import Any

from imblearn_eus._io import limits
from imblearn_eus._io.header import Row, usual_width
from imblearn_eus._io.names import LAYOUT_HELP
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.text import open_text

_BLOCK_LENGTH = 50_000


def split_lines(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[Row]:
    """Return the rows. A space as the separator means any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def check_lines(
    path: Path, options: ReadOptions, top: int, width: int, body: list[Row], whole: bool
) -> tuple[int, list[int]]:
    """Return the number of rows from line ``top`` on, and the lines to pass over.

    ``body`` holds some first rows. A table to be read ``whole`` has a limit on cells.
    """
    # Empty cells past the last column are harmless, unless that column has gaps:
    # then they may be its own, pushed along by a separator that was not quoted.
    has_gaps = any(len(row) >= width and not row[width - 1] for row in body)
    longest = max(width, usual_width(body)[0]) if has_gaps else inf
    last = top + limits.MAX_CELLS // width + 1 if whole else inf
    separator, dropped, skipped = options.separator or ",", set(options.drop_lines), []
    first = top + (options.header is not False)
    with open_text(path, options.encoding) as file:
        above = list(islice(split_lines(file, separator), first - 1))
        heading = above[-1] if first > top else []
        line = first - 1
        while block := file.readlines(_BLOCK_LENGTH):
            if line > last:
                limits.check_cells((line - top) * width)
            has_dropped = any(line < number <= line + len(block) for number in dropped)
            if not has_dropped and _are_plain(block, separator, width, heading):
                line += len(block)
                continue
            lines = iter(block)
            for text in lines:
                line += 1
                is_kept = line not in dropped
                row = _read_row(chain([text], lines, file), separator, line, is_kept)
                if not is_kept or row == heading or _is_empty(row, width):
                    skipped.append(line)
                elif not width <= len(row) <= longest or "".join(row[width:]).strip():
                    raise _width_error(line, len(row), top, width)
    if absent := dropped.difference(skipped):
        raise ValueError(f"`drop_lines` {min(absent)} is not a line below the header.")
    return line - first + 1 - len(skipped), skipped


def _are_plain(lines: list[str], separator: str, width: int, heading: Row) -> bool:
    """Tell quickly that each line is one good row. If False, some may still be."""
    text = "".join(lines)
    if separator == " " or "\0" in text or (heading and max(heading, key=len) in text):
        return False
    if not all(map(str.lstrip, lines, repeat(f' \t\n"{separator}'))):  # an empty row
        return False
    if '"' in text:
        edge = re.escape(separator) + "\n"
        text = re.sub(rf'"(?<![^{edge}]")[^"\n]*"(?![^{edge}])', "_", text)
        lines = text.removesuffix("\n").split("\n")
    counts = set(map(str.count, lines, repeat(separator)))
    return '"' not in text and counts == {width - 1}


def _width_error(line: int, n_cells: int, top: int, width: int) -> ValueError:
    return ValueError(
        f"Line {line} has {'more' if n_cells > width else 'fewer'} cells ({n_cells}) "
        f"than line {top} ({width}), where the table starts. Correct it, or pass "
        f"`drop_lines=[{line}]`. {LAYOUT_HELP}"
    )


def _read_row(lines: Iterator[str], separator: str, line: int, strict: bool) -> Row:
    try:
        row = next(split_lines(lines, separator, strict=strict))
    except csv.Error as error:
        raise ValueError(
            f"Cannot read line {line}: {error}. A quoted cell must end with a quote, "
            "and have any quote inside it doubled."
        ) from error
    if strict and "\0" in "".join(row):  # pandas would cut the cell short
        raise ValueError(f"Line {line} holds a NUL character. Remove it.")
    return row


def _is_empty(row: Row, width: int) -> bool:
    """Tell a blank row. In a table of one column, "" is a row with a missing cell."""
    if row and row[0].strip():
        return False
    return not "".join(row).strip() and (width > 1 or len(row) != 1)
