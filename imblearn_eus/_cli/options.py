"""The options that commands share. Nothing here imports scikit-learn or pandas."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from imblearn_eus._io.options import ReadOptions

Add = Callable[..., object]
MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def to_read_options(options: argparse.Namespace) -> ReadOptions:
    """Return the options that concern the file."""
    return ReadOptions(**{f.name: vars(options)[f.name] for f in fields(ReadOptions)})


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


def _character(text: str) -> str:
    character = {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
    if len(character) != 1:
        raise argparse.ArgumentTypeError(f"must be one character, not {text!r}")
    return character
