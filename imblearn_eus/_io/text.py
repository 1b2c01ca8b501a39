"""Opening a text file, which may be compressed."""

import bz2
import codecs
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import pyarrow as pa

from imblearn_eus._io.options import MAX_LINE_LENGTH, check_line

COMPRESSED: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path, _: pa.input_stream(path, "zstd"),
}

_DAMAGED = (EOFError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_SAMPLE_LINES = range(60, 1000)
_SAMPLE_LENGTH = 500_000


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIOWrapper]:
    """Yield the text with plain line ends. Any failure to read it is a ValueError."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with ExitStack() as stack:
            yield stack.enter_context(TextIOWrapper(_unpack(path, stack), codec))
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
    try:
        "".encode(encoding)
    except LookupError as error:
        raise ValueError(f"Unknown `encoding` {encoding!r}.") from error
    lines: list[str] = []
    length = 0
    with open_text(path, encoding) as text:
        while line := text.readline(MAX_LINE_LENGTH):
            lines.append(line)
            check_line(len(line), len(lines))
            length += len(line)
            enough = length > _SAMPLE_LENGTH
            wanted = _SAMPLE_LINES.start if enough else _SAMPLE_LINES.stop
            if len(lines) >= skip_lines + wanted or length > MAX_LINE_LENGTH:
                break
    if not any(map(str.strip, lines)):
        raise ValueError("The file is empty.")
    return lines


def _unpack(path: Path, stack: ExitStack) -> Any:
    """Return the bytes of the file, or of the only file in an archive."""
    suffixes = [suffix.lower() for suffix in ("", *path.suffixes)]
    archive: Any
    if suffixes[-1] == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        names = [item.filename for item in archive.infolist() if not item.is_dir()]
        extract = archive.open
    elif ".tar" in suffixes[-2:]:
        archive = stack.enter_context(tarfile.open(path))  # noqa: SIM115
        names = [item.name for item in archive if item.isfile()]
        extract = archive.extractfile
    else:
        return COMPRESSED.get(suffixes[-1], open)(path, "rb")
    names = [name for name in names if not Path(name).name.startswith(".")]
    if len(names) != 1:
        raise ValueError(f"The archive holds {len(names)} files. Unpack the table.")
    try:
        return extract(names[0])
    except RuntimeError as error:
        raise ValueError(
            "The archive is encrypted, or packed in a rare way."
        ) from error
