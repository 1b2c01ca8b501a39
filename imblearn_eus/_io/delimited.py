"""Reading a file into a table of text, and checking the table's shape."""

import csv
import lzma
import warnings
import zipfile
import zlib
from pathlib import Path

import pandas as pd

from imblearn_eus._io.options import ReadOptions
from imblearn_eus._tables.cells import tidy

_LAYOUT_HELP = (
    "If there are lines above the header, give their number with `skip_rows`; "
    "otherwise check `separator`, and that cells which hold it are quoted."
)
_UNREADABLE = (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_NAMES_SHOWN = 30


def read_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Return the cells under the header as text, indexed by line number."""
    table = _read(path, options).rename(columns=tidy)
    header_line = options.skip_rows + 1
    table.index += header_line + 1
    if absent := sorted(set(options.drop_lines) - set(table.index)):
        raise ValueError(f"`drop_lines` {absent[0]} is not a line below the header.")
    table = table.drop(index=options.drop_lines).map(str.strip, na_action="ignore")
    filled = table.notna() & (table != "")
    named = ~table.columns.astype(str).str.fullmatch(r"(Unnamed: \d+)?")
    table = table.loc[filled.any(axis="columns"), filled.any().to_numpy() | named]
    if table.empty:
        raise ValueError("The file has no rows below its header.")
    if options.target is not None:
        _check_header(table, options.target)
    _check_widths(table, header_line)
    return table


def find_column(table: pd.DataFrame, name: str | None, option: str) -> str:
    """Return the column that an option names, in any case if that is unambiguous."""
    names: list[str] = list(table.columns)
    if name in names:
        return name
    if name is not None and len(alike := [n for n in names if _same(n, name)]) == 1:
        return alike[0]
    problem = "is required" if name is None else f"{name!r} is not a column"
    advice = f" {_LAYOUT_HELP}" if len(names) == 1 else ""
    if len(names) > 2 * _NAMES_SHOWN:
        names[_NAMES_SHOWN:-_NAMES_SHOWN] = ["..."]
    raise ValueError(f"`{option}` {problem}. Choose from: {', '.join(names)}.{advice}")


def _read(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Read every line as a row. An empty cell is "", and one that is absent is NaN."""
    header = f"line {options.skip_rows + 1}, which is taken as the header"
    try:
        with warnings.catch_warnings():
            # pandas only warns when it cuts cells off a long line.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                path,
                sep=options.separator,
                encoding=options.encoding,
                skiprows=options.skip_rows,
                engine="python",
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except UnicodeError as error:
        raise ValueError(
            f"The file is not text in the encoding {options.encoding}. Save it as "
            "CSV, or name its encoding, such as `encoding='cp1252'` or utf-16."
        ) from error
    except LookupError as error:
        raise ValueError(f"Unknown `encoding` {options.encoding!r}.") from error
    except pd.errors.ParserWarning as error:
        message = f"Some line has more cells than {header}. {_LAYOUT_HELP}"
        raise ValueError(message) from error
    except (csv.Error, pd.errors.EmptyDataError, pd.errors.ParserError) as error:
        if not path.stat().st_size:
            raise ValueError("The file is empty.") from error
        raise ValueError(
            f"Cannot read the table that starts at {header}: {error}. {_LAYOUT_HELP}"
        ) from error
    except _UNREADABLE as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"Cannot read the file: {reason}.") from error


def _same(cell: object, name: str) -> bool:
    return tidy(str(cell)).lower() == tidy(name).lower()


def _check_header(table: pd.DataFrame, target: str) -> None:
    if any(_same(name, f"{target}.1") for name in table.columns):  # pandas' renaming
        raise ValueError(f"More than one column is named {target!r}. Remove one.")
    if any(_same(name, target) for name in table.columns):
        return
    top = table.head(50).map(_same, name=target)
    if len(found := top.index[top.any(axis="columns")]) == 1:
        raise ValueError(
            f"{target!r} is not in the header, but on line {found[0]}. If that line "
            f"is the header, pass `skip_rows={found[0] - 1}`."
        )


def _check_widths(table: pd.DataFrame, header_line: int) -> None:
    widths = table.notna().sum(axis="columns")
    if len(short := widths.index[widths < table.shape[1]]):
        raise ValueError(
            f"Line {short[0]} has fewer cells ({widths[short[0]]}) than the header on "
            f"line {header_line} ({table.shape[1]}). Correct it, or pass "
            f"`drop_lines=[{short[0]}]`. {_LAYOUT_HELP}"
        )
