"""What the reader of every format returns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from imblearn_eus._io.options import ReadOptions


@dataclass(kw_only=True)
class Source:
    """A table whose columns and length are known, and whose rows come in chunks.

    The index of a chunk says where each row is in the file, and its name says in
    which unit: "line" or "row".
    """

    names: list[str]
    n_rows: int
    options: ReadOptions  # the caller's, completed with what the file showed
    target: str | None = None  # the label, if the format declares one
    numeric: Collection[str] = field(default_factory=set)  # text that spells numbers
    dates: Collection[str] = field(default_factory=set)  # text in `date_format`
    raw: Collection[str] = ()  # text that its reader tidies, and so may stay padded
    matrix: Any = None  # the features, if the format keeps them sparse

    def chunks(
        self, names: Sequence[str], numeric: Collection[str], size: int
    ) -> Iterator[pd.DataFrame]:
        """Yield the named columns, in any order, ``size`` rows at a time.

        A format that declares no types gives text, except that columns in
        ``numeric`` may come as numbers where that is quicker.
        """
        raise NotImplementedError


@dataclass(kw_only=True)
class FrameSource(Source):
    """A table that its library reads all at once."""

    frame: pd.DataFrame

    def chunks(
        self, names: Sequence[str], numeric: Collection[str], size: int
    ) -> Iterator[pd.DataFrame]:
        """Yield slices of the frame."""
        for start in range(0, self.n_rows, size):
            yield self.frame.iloc[start : start + size][list(names)]
