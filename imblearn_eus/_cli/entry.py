"""Starting the command, and turning errors into one line and an exit status."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from imblearn_eus import __version__
from imblearn_eus._cli import compare, evaluate, fit, predict
from imblearn_eus._cli.messages import PROGRAM, tell
from imblearn_eus._cli.options import to_read_options

_COMMANDS = {"fit": fit, "predict": predict, "evaluate": evaluate, "compare": compare}
_BAD_INPUT = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line.

    Parameters
    ----------
    argv : list of str, default=None
        The arguments. None means those of the process.

    Returns
    -------
    int
        The exit status: 0 for a result, 1 if every method failed, 2 for bad input,
        and 130 after Ctrl-C.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may be in any script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(argv)
    except SystemExit as stop:  # --help and --version
        return int(stop.code or 0)
    except KeyboardInterrupt:
        tell("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would complain again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except MemoryError:
        tell("error: There is not enough memory. Use a sample of the rows.")
        return _BAD_INPUT
    except (ImportError, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.filename:
            tell(f"error: {error.filename}: {error.strerror}.")
        else:
            tell(f"error: {error}")
        return _BAD_INPUT


def make_parser() -> argparse.ArgumentParser:
    """Build the parser. Abbreviations are off, so that a new flag breaks no script."""
    parser = _Parser(
        prog=PROGRAM,
        description="Find a rare class: fit a model, use it, or compare methods.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action="version", version=f"{PROGRAM} {__version__}"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for command in _COMMANDS.values():
        command.add_parser(commands)
    return parser


def _run(argv: Sequence[str] | None) -> int:
    options = make_parser().parse_args(argv)
    if options.decimal is not None:  # refuse a contradiction before any slow import
        to_read_options(options)
    if options.jobs == 0:
        raise ValueError("--jobs cannot be 0. Use -1 for all cores.")
    with warnings.catch_warnings():
        for category in (UserWarning, RuntimeWarning):  # notes, and failed methods
            warnings.simplefilter("default", category)
        warnings.showwarning = partial(_show_warning, set())
        return int(_COMMANDS[options.command].run(options))


def _show_warning(
    shown: set[str], message: Warning | str, *args: object, **kwargs: object
) -> None:
    if str(message) not in shown:
        shown.add(str(message))
        tell(f"warning: {message}")
