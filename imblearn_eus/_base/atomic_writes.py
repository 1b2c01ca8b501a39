"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a draft that takes the place of ``path`` if the block ends well.

    The draft lies in a folder that only its owner can enter. A file that it replaces
    passes on its mode, and its group if the user belongs to that.
    """
    final = Path(path).expanduser().resolve()
    if not final.parent.is_dir():
        raise FileNotFoundError(
            f"There is no folder {final.parent} to write {path} in."
        )
    with TemporaryDirectory(prefix=".draft-", dir=final.parent) as folder:
        yield (draft := Path(folder, final.name))
        if final.exists():
            with suppress(PermissionError):  # as on a file system that has no modes
                shutil.copymode(final, draft)
                if draft.stat().st_gid != final.stat().st_gid:
                    shutil.chown(draft, group=final.stat().st_gid)
        draft.replace(final)


def write_text(text: str, path: FilePath | None) -> str:
    """Return the text, after writing it to ``path`` if there is one."""
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return text
