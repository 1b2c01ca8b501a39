"""What the commands say, and checking beforehand what they will write."""

import os
import re
import shlex
import sys
from ast import literal_eval
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryFile

from imblearn_eus._io.options import ReadOptions

PROGRAM = "imblearn-eus"
FIGURE_SUFFIXES = ".pdf", ".png", ".svg"
PAGE_SUFFIXES = ".html", ".htm"

_ARGUMENT = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")
_FLAGS = {
    **{"n_jobs": "jobs", "random_state": "seed", "groups": "group", "times": "time"},
    **{
        name: name.replace("_", "-")
        for name in (
            *(option.name for option in fields(ReadOptions)),
            *("pos_label", "group", "time", "methods", "rank_by", "memory"),
            *("reference", "objective", "keep", "value", "classifier", "scoring"),
            *("by", "cost", "increasing", "decreasing"),
        )
    },
}


def as_flags(message: str) -> str:
    """Turn each argument in backticks into its flag, if it has one.

    For example, `skip_rows=1` becomes --skip-rows 1, and `time=None` --no-time.
    """

    def flag(found: re.Match[str]) -> str:
        if (name := _FLAGS.get(found[1])) is None:
            return found[0]
        try:
            value = literal_eval(found[2] or "True")
        except (SyntaxError, ValueError):
            value = found[2]
        if value is None or isinstance(value, bool):
            return f"--{name}" if value else f"--no-{name}"
        words = list(map(str, value if isinstance(value, list) else [value]))
        if any(word.startswith("-") and word != "-" for word in words):
            return shlex.join(f"--{name}={word}" for word in words)
        return shlex.join([f"--{name}", *words])

    return _ARGUMENT.sub(flag, message)


def show(lines: Iterable[str], end: str = "\n\n") -> None:
    """Print lines, in which users' text cannot steer the terminal."""
    print(as_flags("\n".join(map(_printable, lines))), end=end, flush=True)


def tell(message: str) -> None:
    """Write a message to standard error."""
    lines = map(_printable, as_flags(message).strip().split("\n"))
    print(f"{PROGRAM}:", "\n".join(lines), file=sys.stderr)


def check_paths(
    outputs: Iterable[tuple[Path | None, Sequence[str]]], inputs: Iterable[Path]
) -> None:
    """Check each output that is given, against the suffixes that it may have if any."""
    taken = {path.resolve() for path in inputs}
    for path, suffixes in outputs:
        if path is None:
            continue
        if suffixes and path.suffix.lower() not in suffixes:
            raise ValueError(f"Cannot write {path}: end it in {', '.join(suffixes)}.")
        if path.resolve() in taken:
            raise ValueError(f"Cannot write {path}: it is an input, or named twice.")
        taken.add(path.resolve())
        check_writable(path)


def check_writable(path: Path) -> None:
    """Refuse a path where no file can be made."""
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {path}: it is a folder, or read-only.")
    try:
        TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}.") from error


def _printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in line)
