"""The options that commands share. Nothing here imports scikit-learn or pandas."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from math import inf
from pathlib import Path
from typing import Any

from imblearn_eus._io.options import ReadOptions

FORMATS = "CSV, KEEL, ARFF, LIBSVM, Parquet or Excel"
TABLE_SUFFIXES = ".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".arff", ".dat", ".data"
Add = Callable[..., object]
MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def to_read_options(options: argparse.Namespace) -> ReadOptions:
    """Return the options that concern the file."""
    return ReadOptions(**given_options(options))


def given_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return those of the options about the file that have a value."""
    values = {f.name: vars(options).get(f.name) for f in fields(ReadOptions)}
    return {name: value for name, value in values.items() if value not in (None, [])}


def add_model_and_file(add: Add) -> None:
    """Add the arguments of a command that uses a saved model."""
    add("model", type=Path, metavar="MODEL", help="a file from fit or from save_model")
    add("file", type=Path, metavar="FILE", help=FORMATS)


def add_plot(add: Add) -> None:
    """Add the option for a model's figure."""
    text = "draw precision, recall, calibration and importance (.pdf, .png, .svg)"
    add("--plot", type=Path, metavar="FILE", help=text)


def add_jobs(add: Add) -> None:
    """Add the option for the number of cores."""
    text = "cores to use, or -1 for all (default: -1)"
    add("--jobs", type=at_least(-1), default=-1, metavar="N", help=text)


def add_remembered_reading(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how a file is written, with no defaults of their own."""
    group = parser.add_argument_group(
        "reading the file", "The model remembers these from fit, but for --drop-lines."
    )
    add_reading(group.add_argument)
    parser.set_defaults(decimal=None, encoding=None, skip_rows=None)


def add_columns(add: Add) -> None:
    """Add the options that give columns their parts."""
    add("--target", metavar="COLUMN", help="the column of class labels")
    add("--pos-label", metavar="LABEL", help="the class to find (default: the rarest)")
    add("--group", metavar="COLUMN", help="keep rows that share its value in one fold")
    text = "order the rows by this column, and learn only from earlier rows"
    add("--time", metavar="COLUMN", help=text)
    add("--drop", **MANY, metavar="COLUMN", help="columns to ignore")
    text = "columns to read as categories, even if they look like numbers"
    add("--categorical", **MANY, metavar="COLUMN", help=text)


def add_reading(add: Add) -> None:
    """Add the options that say how a file is written."""
    text = "--no-header names the columns 1 to n (default: the first row names them)"
    add("--header", action=argparse.BooleanOptionalAction, help=text)
    text = "of an Excel file (default: the one that has the columns)"
    add("--sheet", metavar="NAME", help=text)
    text = "between cells; 'tab' or 'space' for those (default: as the lines show)"
    add("--separator", type=_character, metavar="CHAR", help=text)
    add("--decimal", type=_character, default=".", metavar="CHAR", help="(default: .)")
    add("--thousands", type=_character, metavar="CHAR", help="as in 1,200")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="(default: UTF-8)")
    text = "more marks of a missing cell, besides NA, N/A, #N/A, NaN, NULL and ?"
    add("--missing", **MANY, metavar="TEXT", help=text)
    text = "the number of lines above the header"
    add("--skip-rows", type=at_least(0), default=0, metavar="N", help=text)
    text = "the numbers of lines below the header to ignore, such as units or totals"
    add("--drop-lines", **MANY, type=at_least(1), metavar="LINE", help=text)


def at_least(least: int) -> Callable[[str], int]:
    """Return a parser of whole numbers from ``least`` up."""

    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return int(text)

    return integer


def positive(text: str) -> float:
    """Parse a finite number above zero."""
    if not 0 < float(text) < inf:
        raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
    return float(text)


def share(text: str) -> float:
    """Parse a share, as 0.05 or as 5%."""
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 < value <= 1:
        problem = f"must be a share such as 0.05 or 5%, not {text}"
        raise argparse.ArgumentTypeError(problem)
    return value


def _character(text: str) -> str:
    character = {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
    if len(character) != 1:
        raise argparse.ArgumentTypeError(f"must be one character, not {text!r}")
    return character
