"""Refusing, before any long work, an output that could not be written after it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

FIGURE_SUFFIXES = ".pdf", ".png", ".svg"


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
