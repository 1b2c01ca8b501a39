"""What a caller can say about a file."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """How a file is written, and which of its columns play which part."""

    target: str | None = None
    pos_label: str | None = None
    group: str | None = None
    time: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    header: bool | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str = "."
    thousands: str | None = None
    date_format: str | None = None
    encoding: str = "utf-8-sig"
    missing: Sequence[str] = ()
    skip_rows: int = 0
    drop_lines: Sequence[int] = ()

    def __post_init__(self) -> None:
        for name in ("separator", "decimal", "thousands"):
            mark = getattr(self, name)
            if mark is not None and not (isinstance(mark, str) and len(mark) == 1):
                raise ValueError(f"`{name}` must be one character; got {mark!r}.")
        if self.decimal == self.thousands:
            raise ValueError(f"`decimal` and `thousands` are both {self.decimal!r}.")
