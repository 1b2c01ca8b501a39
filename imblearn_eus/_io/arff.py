"""Weka's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from imblearn_eus._base.checks import require
from imblearn_eus._io import limits
from imblearn_eus._io.names import find_column, make_names
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import FrameSource, Source
from imblearn_eus._io.text import open_text

_DECLARATION = re.compile(r"@([a-z]+)\s*(.*)", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""")
_NUMERIC = re.compile(r"(real|integer|numeric)\s*(\[.*\])?", re.IGNORECASE)
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "dd": "%d"},
    **{"HH": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"},
}


def is_arff(head: list[str]) -> bool:
    """Tell whether the first line that is no comment declares a relation."""
    lines = (line.strip().lower() for line in head)
    first = next((line for line in lines if line and line[0] != "%"), "@relation")
    return first.startswith(("@relation", "@attribute"))


def open_arff(path: Path, options: ReadOptions) -> Source:
    """Read the file with its declared types. The label is KEEL's output, or last."""
    require("files", "arff")
    import arff

    limits.check_bytes(path, limits.MAX_BYTES_OF_SLOW_FORMATS)
    adapter = _Adapter(set(options.drop_lines))
    with open_text(path, options.encoding) as file:
        try:
            content = arff.load(adapter.rewrite(file))
        except arff.ArffException as error:
            error.line = adapter.line
            # The library's message fails on a value that holds a percent sign.
            problem = error.message.replace("%d", str(adapter.line), 1)
            raise ValueError(f"Not valid ARFF or KEEL: {problem}") from error
    declared = dict(content["attributes"])
    frame = pd.DataFrame(
        content["data"], pd.Index(adapter.lines, name="line"), list(declared), object
    )
    columns = {
        name: _typed(column, declared[name], adapter.date_formats.get(name))
        for name, column in frame.items()
    }
    frame = pd.DataFrame(columns).set_axis(make_names(declared, None), axis="columns")
    names = list(frame.columns)
    outputs = [find_column(names, name, "@outputs") for name in adapter.outputs]
    if adapter.inputs:
        used = {*outputs, *(find_column(names, n, "@inputs") for n in adapter.inputs)}
        names = [name for name in names if name in used or name == names[-1]]
    return FrameSource(
        names=names,
        n_rows=len(frame),
        options=options,
        target=None if len(outputs) > 1 else (outputs or names)[-1],
        frame=frame,
    )


class _Adapter:
    """Rewrites what liac-arff does not know, and notes it: KEEL's syntax, and dates."""

    def __init__(self, dropped: set[int]) -> None:
        self.dropped = dropped
        self.line = 0
        self.lines: list[int] = []  # of the rows
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.date_formats: dict[str, str] = {}

    def rewrite(self, file: Iterable[str]) -> Iterator[str]:
        yield "@relation table"
        n_attributes, in_data = 0, False
        for self.line, text in enumerate(file, 1):
            text = text.removeprefix("\ufeff").strip()
            if not text or text[0] == "%" or self.line in self.dropped:
                continue
            if in_data:
                self.lines.append(self.line)
                yield text.replace("<null>", "?")
            elif found := _DECLARATION.fullmatch(text):
                keyword, rest = found[1].lower(), found[2]
                if keyword == "attribute":
                    limits.check_columns(n_attributes := n_attributes + 1)
                    yield f"@attribute {self._attribute(rest)}"
                elif keyword.startswith(("input", "output")):
                    names = self.inputs if keyword[0] == "i" else self.outputs
                    names += [name.strip() for name in rest.split(",")]
                elif in_data := keyword == "data":
                    yield "@data"

    def _attribute(self, declaration: str) -> str:
        if not (found := _ATTRIBUTE.fullmatch(declaration)):
            return declaration
        name, kind = found.groups()
        if _NUMERIC.fullmatch(kind):
            kind = "real"  # KEEL adds a range, and has fractions among its integers
        elif kind.lower().startswith("date"):
            pattern = re.sub("|".join(_JAVA_DATE), lambda m: _JAVA_DATE[m[0]], kind[4:])
            pattern = pattern.strip(' \t"').replace("'", "")
            self.date_formats[name.strip("'\"")] = pattern or "ISO8601"
            kind = "string"
        return f"{name} {kind}"


def _typed(column: pd.Series, kind: str | list[str], form: str | None) -> pd.Series:
    if isinstance(kind, list):
        return column.astype(pd.CategoricalDtype(pd.Series(kind).dropna().unique()))
    if form is not None:
        return pd.to_datetime(column, format=form, utc=True)
    return column.infer_objects() if kind == "STRING" else column.astype(float)
