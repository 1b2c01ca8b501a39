"""Starting the command, and turning errors into a message and an exit status."""

import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module

from imblearn_eus._base.checks import require
from imblearn_eus._cli.arguments import make_parser, read_options
from imblearn_eus._cli.console import tell
from imblearn_eus._io.options import ReadOptions

_BAD_INPUT = 2
_SIGNALLED = 128  # plus the signal's number, as in a shell
_PIPE_CLOSED = 141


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
        130 after Ctrl-C, and 143 after SIGTERM.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may be in any script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _exiting_on_signals():
            return _run(argv)
    except SystemExit as stop:  # --help, --version, or a signal
        return int(stop.code or 0)
    except KeyboardInterrupt:
        tell("interrupted")
        return _SIGNALLED + signal.SIGINT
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


def _run(argv: Sequence[str] | None) -> int:
    options = make_parser().parse_args(argv)
    ReadOptions(**read_options(options))  # refuse a contradiction before a slow import
    if vars(options).get("jobs") == 0:
        raise ValueError("--jobs cannot be 0. Use -1 for all cores.")
    given = vars(options)
    if given.get("target") and not (given.get("files") or given.get("file")):
        raise ValueError(
            f"--target needs a file. Put it first: {options.command} FILE --target "
            "COLUMN."
        )
    if options.command != "export":
        extra = "compare" if options.command == "compare" else "auto"
        require(extra, "pandas", "pyarrow", "rich")
    command = import_module(f"imblearn_eus._cli.{options.command}")
    with warnings.catch_warnings():
        for category in (UserWarning, RuntimeWarning):  # notes, and failed methods
            warnings.simplefilter("default", category)
        warnings.showwarning = partial(_show_warning, set())
        return int(command.run(options))


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind the stack, so that drafts are removed."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in signal.Signals
        if is_main and number.name in ("SIGTERM", "SIGHUP")
        if signal.getsignal(number) == signal.SIG_DFL  # nohup, for one, ignores it
    ]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _show_warning(
    shown: set[str], message: Warning | str, *args: object, **kwargs: object
) -> None:
    if str(message) not in shown:
        shown.add(str(message))
        tell(f"warning: {message}")
