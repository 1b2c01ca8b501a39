"""The command's options. Nothing here imports scikit-learn or pandas."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from imblearn_eus import __version__
from imblearn_eus._compare.names import METHODS, SCORES

PROGRAM = "imblearn-eus"

_MANY: dict[str, Any] = {"nargs": "+", "action": "extend"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See '{self.prog} --help'.")


def parse_options(argv: Sequence[str] | None) -> argparse.Namespace:
    """Return the options, or raise ValueError."""
    options = make_parser().parse_args(argv)
    if not options.files and options.target:
        raise ValueError(
            "--target needs a file. Put it first: compare FILE --target COLUMN."
        )
    if options.decimal == options.thousands:
        raise ValueError(f"--decimal and --thousands are both {options.decimal!r}.")
    if options.jobs == 0:
        raise ValueError("--jobs cannot be 0. Use -1 for all cores.")
    if options.repeats is None:  # the example is a first try, and should be quick
        options.repeats = 2 if options.files else 1
    return options


def make_parser() -> argparse.ArgumentParser:
    """Build the parser. Abbreviations are off, so that a new flag breaks no script."""
    parser = _Parser(
        prog=PROGRAM,
        description="Ensembles of under-sampled SVMs for imbalanced data.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action="version", version=f"{PROGRAM} {__version__}"
    )
    compare = parser.add_subparsers(dest="command", required=True).add_parser(
        "compare",
        help="compare ways of handling imbalance on your data",
        description="Score EUS, SMOTE, bagging and other methods on the same folds.",
        usage="%(prog)s [FILE ... --target COLUMN] [options]",
        allow_abbrev=False,
    )
    compare.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="CSV files with a header, which may be compressed; without one, "
        "scikit-learn's digits, 8 against the rest",
    )
    _add_columns(compare.add_argument_group("columns").add_argument)
    _add_comparison(compare.add_argument_group("comparison").add_argument)
    _add_reading(compare.add_argument_group("reading the file").add_argument)
    _add_output(compare.add_argument_group("output").add_argument)
    return parser


def _add_columns(add: Callable[..., object]) -> None:
    add("--target", metavar="COLUMN", help="the column of class labels")
    add("--pos-label", metavar="LABEL", help="the class to find (default: the rarest)")
    add("--group", metavar="COLUMN", help="keep rows that share its value in one fold")
    add("--drop", **_MANY, default=[], metavar="COLUMN", help="columns to ignore")
    add(
        "--categorical",
        **_MANY,
        default=[],
        metavar="COLUMN",
        help="columns to read as categories, even if they look like numbers",
    )


def _add_comparison(add: Callable[..., object]) -> None:
    add(
        "--methods",
        **_MANY,
        choices=METHODS,
        metavar="NAME",
        help=f"any of {', '.join(METHODS)} (default: all but smote_tuned)",
    )
    add(
        "--rank-by",
        choices=list(SCORES),
        default="g_mean",
        metavar="METRIC",
        help=f"one of {', '.join(SCORES)} (default: %(default)s)",
    )
    for flag, least, default, meaning in [
        ("--folds", 2, 5, "stratified folds"),
        ("--seed", 0, 0, "seed of the folds and methods"),
        ("--jobs", -1, -1, "fits to run at once, or -1 for all cores"),
    ]:
        text = f"{meaning} (default: {default})"
        add(flag, type=_at_least(least), default=default, metavar="N", help=text)
    add(
        "--repeats",
        type=_at_least(1),
        metavar="N",
        help="times that the folds are made (default: 2, or 1 without a file)",
    )


def _add_reading(add: Callable[..., object]) -> None:
    add(
        "--separator",
        type=_character,
        metavar="CHAR",
        help="between cells; 'tab' for a tab (default: as in the header)",
    )
    add("--decimal", type=_character, default=".", metavar="CHAR", help="(default: .)")
    add("--thousands", type=_character, metavar="CHAR", help="as in 1,200")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="(default: UTF-8)")
    add(
        "--missing",
        **_MANY,
        default=[],
        metavar="TEXT",
        help="more marks of a missing cell, besides NA, N/A, #N/A, NaN and NULL",
    )
    add(
        "--skip-rows",
        type=_at_least(0),
        default=0,
        metavar="N",
        help="the number of lines above the header",
    )
    add(
        "--drop-lines",
        **_MANY,
        type=_at_least(1),
        default=[],
        metavar="LINE",
        help="the numbers of lines below the header to ignore, such as units or totals",
    )


def _add_output(add: Callable[..., object]) -> None:
    add(
        "--output",
        **_MANY,
        type=Path,
        default=[],
        metavar="PATH",
        help="write the summary (.md, .tex, .csv) or the figure (.pdf, .png, .svg)",
    )
    add("--scores", type=Path, metavar="PATH", help="write every fold's scores (.csv)")
    add(
        "--memory",
        type=Path,
        metavar="FOLDER",
        help="keep finished fits here, so that a stopped run resumes",
    )
    add("--verbose", action="store_true", help="print a line per fit")


def _at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return int(text)

    return integer


def _character(text: str) -> str:
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1:
        raise argparse.ArgumentTypeError(f"must be one character, not {text!r}")
    return character
