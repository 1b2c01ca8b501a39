"""Starting the command, and turning errors into one line and an exit status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from imblearn_eus._base.extras import require
from imblearn_eus._cli.options import PROGRAM, parse_options

_BAD_INPUT = 2
_INTERRUPTED = 130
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
        and 130 after Ctrl-C.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may be in any script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(argv)
    except SystemExit as stop:  # --help and --version
        return int(stop.code or 0)
    except KeyboardInterrupt:
        _tell("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would complain again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (ImportError, OSError, ValueError) as error:
        _tell(f"error: {error}")
        return _BAD_INPUT


def _run(argv: Sequence[str] | None) -> int:
    options = parse_options(argv)
    require("compare", "pandas", "rich")
    from imblearn_eus._cli.command import run_compare

    with warnings.catch_warnings():
        for category in (UserWarning, RuntimeWarning):  # notes, and failed methods
            warnings.simplefilter("default", category)
        warnings.showwarning = _show_warning
        return run_compare(options)


def _show_warning(message: Warning | str, *args: object, **kwargs: object) -> None:
    _tell(f"warning: {message}")


def _tell(message: str) -> None:
    print(f"{PROGRAM}: {' '.join(message.split())}", file=sys.stderr)
