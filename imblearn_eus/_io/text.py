"""Opening a text file, which may be compressed."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path

from pandas.io.common import get_handle

from imblearn_eus._io.limits import MAX_LINE_LENGTH

_DAMAGED = (EOFError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_SAMPLE_LINES = range(60, 1000)
_SAMPLE_LENGTH = 500_000


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIOWrapper]:
    """Yield the text with plain line ends. Any failure to read it is a ValueError."""
    try:
        "".encode(encoding)
    except LookupError as error:
        raise ValueError(f"Unknown `encoding` {encoding!r}.") from error
    try:
        with get_handle(path, "r", encoding=encoding, compression="infer") as opened:
            opened.handle.reconfigure(newline=None)
            yield opened.handle
    except UnicodeError as error:
        raise ValueError(
            f"The file is not text in the encoding {encoding.removesuffix('-sig')}. "
            "Name its encoding, such as `encoding='cp1252'` or `encoding='utf-16'`, "
            "or save it as CSV in UTF-8."
        ) from error
    except (OSError, *_DAMAGED) as error:
        reason = getattr(error, "strerror", None) or str(error).split("\n")[0]
        raise ValueError(f"Cannot read the file: {reason.rstrip(':.')}.") from error


def read_head(path: Path, encoding: str, skip_lines: int) -> list[str]:
    """Return enough of the first lines to tell how the file is written."""
    lines: list[str] = []
    length = 0
    with open_text(path, encoding) as text:
        while line := text.readline(MAX_LINE_LENGTH):
            if "\0" in line and not lines:  # as in UTF-16, which may pass as UTF-8
                raise UnicodeError
            if len(line) == MAX_LINE_LENGTH:
                raise ValueError(
                    f"Line {len(lines) + 1} is longer than the limit of "
                    f"{MAX_LINE_LENGTH:,} characters."
                )
            lines.append(line.removeprefix("\ufeff"))
            length += len(line)
            enough = length > _SAMPLE_LENGTH
            wanted = _SAMPLE_LINES.start if enough else _SAMPLE_LINES.stop
            if len(lines) >= skip_lines + wanted or length > MAX_LINE_LENGTH:
                break
    if not any(map(str.strip, lines)):
        raise ValueError("The file is empty.")
    return lines
