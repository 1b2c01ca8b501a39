"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias
from uuid import uuid4

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a draft that takes the place of ``path`` if the block ends well."""
    final = Path(path).expanduser().resolve()
    draft = final.with_name(f".{uuid4().hex}{final.suffix}")
    try:
        yield draft
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)


def write_text(text: str, path: FilePath | None) -> str:
    """Return the text, after writing it to ``path`` if there is one."""
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return text
