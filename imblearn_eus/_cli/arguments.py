"""The commands' arguments. Nothing here imports pandas, so that help is quick."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from math import inf
from pathlib import Path
from typing import Any, NoReturn

from imblearn_eus import __version__
from imblearn_eus._cli.console import PROGRAM
from imblearn_eus._compare.catalog import CLASSIFIERS, METHODS, SCORES
from imblearn_eus._io.options import ReadOptions

_Add = Callable[..., object]
_FORMATS = "CSV, KEEL, ARFF, LIBSVM, Parquet or Excel"
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See '{self.prog} --help'.")


class _OpenList(list[str]):
    """Choices that let any name pass, to be checked once the libraries are imported."""

    def __contains__(self, name: object) -> bool:
        return True


def make_parser() -> argparse.ArgumentParser:
    """Build the parser. Abbreviations are off, so that a new flag breaks no script."""
    text = "Find a rare class: fit a model, use it, or compare methods."
    parser = _Parser(prog=PROGRAM, description=text, allow_abbrev=False)
    parser.add_argument(
        "--version", action="version", version=f"{PROGRAM} {__version__}"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, usage, text, add_arguments in [
        (
            "fit",
            "[FILE --target COLUMN] --model OUT",
            "Fit a model on a table, say how well it does, and save it.",
            _fit,
        ),
        (
            "predict",
            "MODEL FILE",
            "Score the rows of a table with a saved model.",
            _predict,
        ),
        (
            "evaluate",
            "MODEL FILE",
            "Measure a saved model against labels, and look for drift.",
            _evaluate,
        ),
        ("export", "MODEL --output FILE", "Write a saved model as ONNX.", _export),
        (
            "compare",
            "[FILE ...] [--target COLUMN]",
            "Score EUS, boosting, SMOTE and other methods on the same folds.",
            _compare,
        ),
    ]:
        command = commands.add_parser(
            name,
            help=text,
            description=text,
            usage=f"%(prog)s {usage} [options]",
            allow_abbrev=False,
        )
        add_arguments(command)
    return parser


def read_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return those of the options about the file that were given."""
    values = {f.name: vars(options).get(f.name) for f in fields(ReadOptions)}
    return {name: value for name, value in values.items() if value not in (None, [])}


def _fit(parser: argparse.ArgumentParser) -> None:
    add: _Add = parser.add_argument
    text = f"{_FORMATS} (default: generated customers)"
    add("file", nargs="?", type=Path, metavar="FILE", help=text)
    text = "where to save the model, such as churn.eus"
    add("--model", type=Path, metavar="OUT", help=text)
    _add_report(add)
    _add_seed_and_jobs(add)
    add = _add_columns(parser)
    for flag, word in ("--increasing", "less"), ("--decreasing", "more"):
        text = f"as these numbers rise, the class to find never gets {word} likely"
        add(flag, **_MANY, metavar="COLUMN", help=text)
    flagging = parser.add_argument_group("which rows to flag (choose one)")
    add = flagging.add_mutually_exclusive_group().add_argument
    text = "the best g_mean (default), f1 or mcc"
    add("--objective", choices=["g_mean", "f1", "mcc"], metavar="NAME", help=text)
    text = "the lowest cost, given that of a miss and a false alarm: numbers or columns"
    add("--cost", nargs=2, type=_cost, metavar=("FN", "FP"), help=text)
    for flag, name, text in [
        ("--min-recall", "R", "find at least this share of the class, such as 0.8"),
        ("--min-precision", "P", "be right about at least this share of flagged rows"),
        ("--max-flagged", "SHARE", "flag this share of the rows, such as 0.05 or 5%%"),
    ]:
        add(flag, type=_share, metavar=name, help=text)
    add = parser.add_argument_group("scoring the rows that have no label").add_argument
    _add_list(add, "write those rows here", "columns to copy (default: all)")
    _add_reading(parser)


def _predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_model_and_file(parser)
    keep = "columns to copy to the output, such as an identifier"
    _add_list(add, "write here, and not to standard output", keep)
    text = "the share of these rows that you expect in the class, if it has changed"
    add("--base-rate", type=_share, metavar="R", help=text)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_model_and_file(parser)
    text = "the column of class labels (default: as in fit)"
    add("--target", metavar="COLUMN", help=text)
    _add_unlabelled(add)
    _add_report(add)
    add("--json", type=Path, metavar="FILE", help="write the report's contents (.json)")
    text = "also give the results for each value or range of these columns"
    add("--by", **_MANY, metavar="COLUMN", help=text)
    text = "save a copy whose probabilities and threshold suit these rows"
    add("--recalibrate", type=Path, metavar="NEW_MODEL", help=text)


def _export(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a file from fit or from save_model")
    add("--output", type=Path, required=True, metavar="FILE", help="write here (.onnx)")


def _compare(parser: argparse.ArgumentParser) -> None:
    text = f"{_FORMATS} (default: scikit-learn's digits)"
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help=text)
    _add_columns(parser)
    add: _Add = parser.add_argument_group("comparison").add_argument
    text = (
        f"any of {', '.join(METHODS)} (default: all), or a sampler of "
        "imbalanced-learn, such as ADASYN"
    )
    many = _MANY | {"default": None}
    add("--methods", **many, choices=_OpenList(METHODS), metavar="NAME", help=text)
    text = "the method that the others are tested against (default: the best)"
    add("--reference", metavar="NAME", help=text)
    text = f"behind the samplers: {', '.join(CLASSIFIERS)} (default: svm)"
    add(
        "--classifier", choices=[*CLASSIFIERS], default="svm", metavar="NAME", help=text
    )
    text = "more metrics, by their scorers' names in scikit-learn"
    add("--scoring", **many, metavar="NAME", help=text)
    text = f"one of {', '.join(SCORES)}, or of --scoring (default: %(default)s)"
    add(
        "--rank-by",
        choices=_OpenList(SCORES),
        default="g_mean",
        metavar="METRIC",
        help=text,
    )
    text = "the number of folds (default: 5)"
    add("--folds", type=_at_least(2), default=5, metavar="N", help=text)
    text = "times that folds are made (default: 2; for the digits, 1)"
    add("--repeats", type=_at_least(1), metavar="N", help=text)
    _add_seed_and_jobs(add)
    _add_reading(parser)
    add = parser.add_argument_group("output").add_argument
    text = "write the summary (.md, .tex, .csv) or the figure (.pdf, .png, .svg)"
    add("--output", **_MANY, type=Path, metavar="PATH", help=text)
    add("--scores", type=Path, metavar="PATH", help="write every fold's scores (.csv)")
    text = "keep finished fits here, so that a stopped run resumes"
    add("--memory", type=Path, metavar="FOLDER", help=text)
    add("--verbose", action="store_true", help="print a line per fit")


def _add_model_and_file(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a file from fit or from save_model")
    add("file", type=Path, metavar="FILE", help=_FORMATS)
    _add_jobs(add)
    _add_reading(parser, "The model remembers these from fit, but for --drop-lines.")


def _add_list(add: _Add, output: str, keep: str) -> None:
    add("--output", type=Path, metavar="FILE", help=f"{output} (.csv, .xlsx, .parquet)")
    add("--keep", **_MANY, metavar="COLUMN", help=keep)
    text = "only the highest rows, sorted: a number, or a share such as 5%%"
    add("--top", type=_count_or_share, metavar="N", help=text)
    text = "the N columns that most raise each row's probability, with their values"
    add("--reasons", type=_at_least(1), metavar="N", help=text)
    text = "add expected_value, the probability times this column; --top sorts by it"
    add("--value", metavar="COLUMN", help=text)


def _add_report(add: _Add) -> None:
    add("--report", type=Path, metavar="FILE", help="write a page to hand over (.html)")
    text = "draw precision, recall, calibration and importance (.pdf, .png, .svg)"
    add("--plot", type=Path, metavar="FILE", help=text)


def _add_seed_and_jobs(add: _Add) -> None:
    text = "seed of the folds and models (default: 0)"
    add("--seed", type=_at_least(0), default=0, metavar="N", help=text)
    _add_jobs(add)


def _add_jobs(add: _Add) -> None:
    text = "cores to use, or -1 for all (default: -1)"
    add("--jobs", type=_at_least(-1), default=-1, metavar="N", help=text)


def _add_unlabelled(add: _Add) -> None:
    text = "leave out the rows that have no label"
    add("--drop-unlabelled", action="store_true", help=text)


def _add_columns(parser: argparse.ArgumentParser) -> _Add:
    group = parser.add_argument_group("columns")
    add = group.add_argument
    add("--target", metavar="COLUMN", help="the column of class labels")
    add("--pos-label", metavar="LABEL", help="the class to find (default: the rarest)")
    _add_unlabelled(add)
    for name, meaning in ("time", "dates a row"), ("group", "names a row's subject"):
        either = group.add_mutually_exclusive_group().add_argument
        text = f"the column that {meaning} (default: it is looked for)"
        either(f"--{name}", default="auto", metavar="COLUMN", help=text)
        text = "use no such column"
        either(f"--no-{name}", dest=name, action="store_const", const=None, help=text)
    add("--drop", **_MANY, metavar="COLUMN", help="columns to ignore")
    text = "columns to read as categories, even if they look like numbers"
    add("--categorical", **_MANY, metavar="COLUMN", help=text)
    return add


def _add_reading(parser: argparse.ArgumentParser, note: str | None = None) -> None:
    add = parser.add_argument_group("reading the file", note).add_argument
    text = "--no-header names the columns 1 to n (default: the first row names them)"
    add("--header", action=argparse.BooleanOptionalAction, help=text)
    text = "of an Excel file (default: the one that has the columns)"
    add("--sheet", metavar="NAME", help=text)
    text = "between cells; 'tab' or 'space' for those (default: as the lines show)"
    add("--separator", type=_character, metavar="CHAR", help=text)
    text = "as in 12.5 or 12,5 (default: as the numbers show)"
    add("--decimal", type=_character, metavar="CHAR", help=text)
    add("--thousands", type=_character, metavar="CHAR", help="as in 1,200")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--encoding", metavar="NAME", help="(default: UTF-8)")
    text = "more marks of a missing cell, besides NA, N/A, #N/A, NaN, NULL and ?"
    add("--missing", **_MANY, metavar="TEXT", help=text)
    text = "the number of lines above the header"
    add("--skip-rows", type=_at_least(0), metavar="N", help=text)
    text = "the numbers of lines below the header to ignore, such as units or totals"
    add("--drop-lines", **_MANY, type=_at_least(1), metavar="LINE", help=text)


def _at_least(least: int) -> Callable[[str], int]:
    """Return a parser of whole numbers from ``least`` up."""

    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return int(text)

    return integer


def _cost(text: str) -> float | str:
    """Parse a finite number above zero. Any other text is a column's name."""
    try:
        cost = float(text)
    except ValueError:
        return text
    if not 0 < cost < inf:
        raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
    return cost


def _count_or_share(text: str) -> int | float:
    return _at_least(1)(text) if text.lstrip("+-").isdecimal() else _share(text)


def _share(text: str) -> float:
    """Parse a share, as 0.05 or as 5%."""
    value = 0.0
    with suppress(ValueError):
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
