"""How a file spells numbers, dates and missing cells, and turning text into them.

One spelling holds for the whole file. What kind of feature a column makes is not
decided here, so a column that is not plainly numbers stays text.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import TypeAlias

import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._tables.cells import MISSING, tidy

Marks: TypeAlias = tuple[str, str | None]  # decimal and thousands
Sample: TypeAlias = Mapping[str, Sequence[str]]

MISSING_NUMBERS = frozenset(MISSING)
_PLAIN: Marks = ".", None
_USUAL: list[Marks] = [
    *((".", thousands) for thousands in (None, ",", " ", "'", "\u2019")),
    *((",", thousands) for thousands in (None, ".", " ")),
]
# A float would lose the zeros at the start of a code, or the end of a long one.
_CODE = re.compile(r"^(0\d+|\d{16,})$", re.MULTILINE)
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def is_missing(cell: str) -> bool:
    """Tell whether a cell is a usual mark of a missing number."""
    return cell.lower() in MISSING_NUMBERS


def find_numbers(sample: Sample, options: ReadOptions) -> tuple[set[str], ReadOptions]:
    """Return the columns of numbers, and the options with the marks that they use.

    Marks other than the caller's are taken only if they alone read every column.
    """
    given: Marks = options.decimal, options.thousands
    rivals = [m for m in _USUAL if given == _PLAIN or given == (m[0], None)]
    absent = MISSING_NUMBERS | {mark.casefold() for mark in options.missing}
    columns = {}
    for name, cells in sample.items():
        values = [cell for cell in map(str.strip, cells) if cell.lower() not in absent]
        if not _CODE.search("\n".join(values)) and _look_numeric(values, given):
            columns[name] = values
    read = {name: values for name, values in columns.items() if _reads(given, values)}
    others = [
        values
        for name, values in columns.items()
        if name not in read and any(_reads(marks, values) for marks in rivals)
    ]
    if others:
        every = [*others, *read.values()]
        fitting = [m for m in rivals if all(_reads(m, values) for values in every)]
        if len({decimal for decimal, _ in fitting}) == 1:
            options = replace(options, decimal=fitting[0][0], thousands=fitting[0][1])
    elif given == _PLAIN and options.separator == ";":
        _warn_of_thousands(read)
    return set(columns), options


def find_dates(sample: Sample, options: ReadOptions) -> set[str]:
    """Return the columns that are mostly dates in the caller's format."""
    found = set()
    for name, cells in sample.items() if options.date_format else ():
        values = pd.Series([c for c in map(str.strip, cells) if not is_missing(c)])
        dates = _to_dates(values.astype(object), options)
        # Numbers can pass for a date such as 20240131, so they must all do so.
        least = len(values) - 1 if values.map(str.isdigit).all() else len(values) / 2
        if len(values) and dates.count() > least:
            found.add(name)
    return found


def parse_cells(
    chunk: pd.DataFrame,
    numeric: Collection[str],
    dates: Collection[str],
    options: ReadOptions,
) -> pd.DataFrame:
    """Return the chunk with the named columns parsed, and missing cells as NaN."""
    changed = {}
    for name, dtype in chunk.dtypes.items():
        if not options.missing and (
            dtype.kind != "O" or not (name in numeric or name in dates)
        ):
            continue
        column = _mask(chunk[name], options)
        if is_string_dtype(dtype) and name in dates and options.date_format:
            column = _parse_dates(column, options)
        elif is_string_dtype(dtype) and name in numeric:
            column = _parse_numbers(column, options)
        changed[name] = column
    if not changed:
        return chunk
    kept = chunk.drop(columns=list(changed))
    return pd.concat([kept, pd.DataFrame(changed)], axis="columns")[chunk.columns]


def _parse_numbers(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Return numbers if every cell is one, and otherwise the column as it is.

    It is an error instead if the text could later be read with the wrong marks.
    """
    marks: Marks = options.decimal, options.thousands
    spelled = {cell: _respell(cell, marks) for cell in column.dropna().unique()}
    if None not in spelled.values():
        return pd.to_numeric(column.map(spelled).astype(object))
    if marks != _PLAIN and _look_numeric(map(str, spelled), marks):
        bad = column.isin([cell for cell, plain in spelled.items() if plain is None])
        advice = "For another way of writing numbers, use `decimal` or `thousands`"
        raise _cell_error(column[bad], "is not a number", advice)
    return column


def _mask(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Remove the caller's marks, in any case; -999 is also -999.0."""
    if not options.missing:
        return column
    spelled = (_respell(m, (options.decimal, None)) for m in options.missing)
    numbers = {float(plain) for plain in spelled if plain}
    if is_numeric_dtype(column):
        return column.mask(column.isin(numbers))
    words = {tidy(mark).casefold() for mark in options.missing}

    def is_mark(cell: object) -> bool:
        plain = _respell(cell, (options.decimal, options.thousands))
        return float(plain) in numbers if plain else tidy(str(cell)).casefold() in words

    if not (is_string_dtype(column.dtype) or column.dtype == "category"):
        return column
    return column.mask(column.isin(list(filter(is_mark, column.dropna().unique()))))


def _parse_dates(column: pd.Series, options: ReadOptions) -> pd.Series:
    dates = _to_dates(column, options)
    failed = column[dates.isna() & column.notna()]
    if len(bad := failed[[not is_missing(str(cell)) for cell in failed]]):
        problem = f"is not a date in the format {options.date_format}"
        raise _cell_error(bad, problem, "Check `date_format`")
    return dates


def _to_dates(text: pd.Series, options: ReadOptions) -> pd.Series:
    return pd.to_datetime(text, format=options.date_format, errors="coerce", utc=True)


def _cell_error(bad: pd.Series, problem: str, advice: str) -> ValueError:
    return ValueError(
        f"Column {bad.name!r}, {bad.index.name} {bad.index[0]}: {str(bad.iloc[0])!r} "
        f"{problem}. {advice}; for a mark of a missing cell, use `missing`; for a "
        "line that is not data, `drop_lines`."
    )


@cache
def _number(marks: Marks) -> re.Pattern[str]:
    decimal, whole = re.escape(marks[0]), "[0-9]+"
    if marks[1] is not None:
        gap = r"[^\S\n]" if marks[1].isspace() else re.escape(marks[1])
        whole = rf"(?:[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[0-9]+)"
    digits = rf"(?:{whole}(?:{decimal}[0-9]*)?|{decimal}[0-9]+)"
    return re.compile(rf"[-+\u2212]?{digits}(?:[eE][-+]?[0-9]+)?")


def _reads(marks: Marks, values: Sequence[str]) -> bool:
    return all(map(_number(marks).fullmatch, values))


def _look_numeric(values: Iterable[str], given: Marks) -> bool:
    """Tell whether at least half of the first values are numbers in some spelling."""
    first = list(islice(values, 10))
    odd = [value for value in first if not _number(given).fullmatch(value)]
    words = [v for v in odd if not any(_number(m).fullmatch(v) for m in _USUAL)]
    return len(words) <= len(first) / 2


def _respell(cell: object, marks: Marks) -> str | None:
    """Return a number as Python spells it, "" if it is missing, or else None."""
    if not isinstance(cell, str):  # a spreadsheet's column may mix numbers with text
        return (
            str(cell)
            if isinstance(cell, int | float) and cell is not bool(cell)
            else None
        )
    if is_missing(cell := cell.strip()):
        return ""
    if not _number(marks).fullmatch(cell):
        return None
    if marks[1] is not None:
        cell = "".join(cell.replace(marks[1], "").split())
    return cell.replace(marks[0], ".").replace("\N{MINUS SIGN}", "-")


def _warn_of_thousands(columns: Sample) -> None:
    """Warn if every point could be a thousands mark, as is usual beside semicolons."""
    dotted = [(n, v) for n, values in columns.items() for v in values if "." in v]
    if dotted and all(_MAYBE_THOUSANDS.fullmatch(value) for _, value in dotted):
        name, value = dotted[0]
        warn(
            f"Column {name!r}: the point in {value!r} is read as a decimal point. If "
            "it marks thousands, pass `decimal=','` `thousands='.'`. If not, "
            "`thousands=','` silences this warning."
        )
