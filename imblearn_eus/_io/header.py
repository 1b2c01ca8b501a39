"""Finding the header among a file's first rows, and a column among its names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise, zip_longest
from typing import TypeAlias

from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._tables.cells import is_missing, tidy
from imblearn_eus._tables.frames import match_names, name_key

Row: TypeAlias = list[str]

LAYOUT_HELP = (
    "Check `separator`, and that cells which hold it are quoted. If there are lines "
    "above the header, give their number with `skip_rows`."
)
UNNAMED = "Unnamed: "

_NAMES_SHOWN = 30
_MAX_TITLE_ROWS = 50
_MAX_COLUMNS_CHECKED = 200
_FIGURE = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ ]*([eET][-+\d:.]+Z?)?")  # or a date
_YEARS = range(1800, 2200)


def unquote(cell: str) -> str:
    """Remove the single quotes that Weka and OpenML put around text."""
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == "'" else cell


def make_names(header: Iterable[str], target: str | None) -> list[str]:
    """Return distinct names, with pandas' spelling of empty and repeated ones."""
    given = [unquote(tidy(cell)) for cell in header]
    if target is not None and (given.count(target) or count_names(given, [target])) > 1:
        raise ValueError(f"More than one column is named {target!r}. Remove one.")
    names: dict[str, None] = {}
    repeats = dict.fromkeys(given, 0)
    for place, name in enumerate(given):
        distinct = name or f"{UNNAMED}{place}"
        while distinct in names or (distinct != name and distinct in repeats):
            repeats[name] += 1
            distinct = f"{name or UNNAMED + str(place)}.{repeats[name]}"
        names[distinct] = None
    return list(names)


def count_names(row: Row, expected: Collection[str]) -> int:
    """Return how many cells spell one of the ``expected`` names."""
    keys = set(map(name_key, expected))
    return sum(name_key(cell) in keys for cell in row if cell)


def find_name(names: Sequence[str], wanted: str | None) -> str | None:
    """Return the name that ``wanted`` spells, if there is one such."""
    places = {} if wanted is None else match_names([wanted], names)
    return next((names[place] for place in places.values()), None)


def find_column(names: Sequence[str], wanted: str | None, argument: str) -> str:
    """Return the column that an argument names, or list the columns."""
    if (name := find_name(names, wanted)) is not None:
        return name
    problem = "is required" if wanted is None else f"{wanted!r} is not a column"
    advice = f" {LAYOUT_HELP}" if len(names) == 1 else ""
    raise ValueError(f"`{argument}` {problem}. Choose from: {listing(names)}.{advice}")


def listing(names: Sequence[str]) -> str:
    """Join names with commas, leaving out the middle of a long list."""
    if len(names) > 2 * _NAMES_SHOWN:
        names = [*names[:_NAMES_SHOWN], "...", *names[-_NAMES_SHOWN:]]
    return ", ".join(names)


def count_filled(row: Row) -> int:
    """Return the number of cells that hold something."""
    return sum(map(bool, map(str.strip, row)))


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """Return the commonest length of the rows that are not empty, and its count."""
    counts = Counter(len(row) for row in rows if any(row))
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def find_start(rows: list[Row], options: ReadOptions, expected: Collection[str]) -> int:
    """Return the position of the table's first row, which is its header if it has one.

    Empty rows and titles are passed over. A title fills at most half of the columns,
    or is followed by a fuller row that holds a name in ``expected``.
    """
    stop = min(len(rows), options.skip_rows + _MAX_TITLE_ROWS)
    filled = {
        i: n for i in range(options.skip_rows, stop) if (n := count_filled(rows[i]))
    }
    if not filled:
        raise ValueError(f"The file has no rows after line {options.skip_rows}.")
    first = min(filled)
    if options.header is False:
        width, _ = usual_width(rows[first:])
        return next((i for i in filled if len(rows[i]) > 1 or width == 1), first)
    # The corner above an index is often left empty.
    half = max(filled.values()) / 2
    full = (
        i
        for i, n in filled.items()
        if n + (not rows[i][0].strip() and n >= half) > half
    )
    start, most = next(full), 0
    for place, count in filled.items():
        if count > most and place >= start and count_names(rows[place], expected):
            return place
        most = max(most, count)
    return start


def read_names(first: Row, below: list[Row], line: int, options: ReadOptions) -> Row:
    """Return the columns' names, or refuse a first row that is not what was said."""
    body = [row for row in below if any(row) and row != first]
    width = len(first)
    while not first[width - 1].strip() and not any(
        row[width - 1].strip() for row in body if len(row) >= width
    ):
        width -= 1  # a separator at the end of each line makes no column
    columns = _sample_columns(first[:width], body)
    if options.header is False:
        if sum(_names_figures(*column) for column in columns) > len(columns) / 2:
            raise ValueError(
                f"Line {line} looks like a header: it has words above columns of "
                "numbers. Leave out `header=False`, or pass "
                f"`skip_rows={line}` with it."
            )
        if width > 2 and first[:width] == list(map(str, range(width))):
            warn(
                f"Line {line} counts the columns from 0, as pandas' header does, and "
                f"is read as data. If it is a header, pass `skip_rows={line}`."
            )
        return [str(number) for number in range(1, width + 1)]
    if options.header is None and _is_data(columns, options.target):
        shown = ", ".join(cell for cell, _ in columns[:6]) + ", ..." * (width > 6)
        raise ValueError(
            f"Line {line} ({shown}) looks like data, not like a header. If the file "
            f"has no header, pass `header=False`, which names the columns 1 to "
            f"{width}. If that line is the header, pass `header=True`."
        )
    return make_names(first[:width], options.target)


def _sample_columns(first: Row, body: list[Row]) -> list[tuple[str, Row]]:
    """Return the first cell of the outer columns, each with the values below it."""
    half, width = _MAX_COLUMNS_CHECKED // 2, len(first)
    places = [i for i in range(width) if i < half or i >= width - half]
    picked = (
        [row[i].strip() for i in places if i < len(row)] for row in [first, *body]
    )
    return [
        (top, [cell for cell in cells if not is_missing(cell)])
        for top, *cells in zip_longest(*picked, fillvalue="")
    ]


def _holds_figures(cells: Row) -> bool:
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > 0.9 * len(cells)


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not (
        is_missing(cell) or _FIGURE.fullmatch(cell)
    )


def _names_figures(top: str, cells: Row) -> bool:
    return _is_word(top) and top not in cells and _holds_figures(cells)


def _is_data(columns: list[tuple[str, Row]], target: str | None) -> bool:
    """Tell whether the first cells are like the cells below them."""
    if any(_names_figures(*column) for column in columns):
        return False
    figures = [top for top, cells in columns if _holds_figures(cells)]
    words = [(top, cells) for top, cells in columns if not _holds_figures(cells)]
    new = [(top, cells) for top, cells in words if _is_word(top) and top not in cells]
    if target is not None and name_key(target) in (name_key(top) for top, _ in new):
        return False
    n_recurring = sum(top in cells for top, cells in words)
    if not any(map(_FIGURE.fullmatch, figures)):
        return n_recurring > len(words) / 2
    # A word that is new to a column of few values is that column's name.
    is_named = any(len(set(cells)) < len(cells) / 4 for _, cells in new)
    return n_recurring > 0 or not _are_headings(figures, is_named)


def _are_headings(figures: Row, is_named: bool) -> bool:
    """Tell whether numbers run like headings: 0, 1, 2, or years, or wavelengths."""
    try:
        values = [float(cell) for cell in figures if cell]
    except ValueError:  # dates, or numbers in another spelling
        return is_named
    steps = {later - earlier for earlier, later in pairwise(values)}
    if steps and not (min(steps) > 0 or max(steps) < 0):
        return False
    counts = steps == {1} and values[0] in (0, 1)
    return is_named or counts or all(value in _YEARS for value in values)
