"""Weka's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from imblearn_eus._base.user_warnings import warn
from imblearn_eus._io.header import find_column, make_names
from imblearn_eus._io.options import (
    ReadOptions,
    check_bytes,
    check_cells,
    check_columns,
)
from imblearn_eus._io.source import Chunk, Faults, Source
from imblearn_eus._io.text import open_text

_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%]+")
_LISTED = re.compile(rf"{_QUOTED}|[^\s,{{}}][^,{{}}]*")  # KEEL's words may have spaces
_DECLARATION = re.compile(r"@([a-z]+)\s*(.*)", re.IGNORECASE)
_SPECIAL = re.compile(r"""['"{%]""")
_MISSING = {"?", "<null>", ""}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    **{"yy": "%y", "y": "%Y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d"},
    **{"D": "%j", "E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "m": "%M", "s": "%S"},
    **{"S": "%f", "a": "%p", "Z": "%z", "X": "%z", "z": "%Z"},
}


class _Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, string or date
    levels: Sequence[str] = ()
    date_format: str = ""


def is_arff(head: list[str]) -> bool:
    """Tell whether the first line that is no comment declares a relation."""
    lines = (line.strip().lower() for line in head)
    first = next((line for line in lines if line and line[0] != "%"), "@relation")
    return first.startswith(("@relation", "@attribute"))


def open_arff(path: Path, options: ReadOptions) -> Source:
    """Read the file with its declared types. The label is KEEL's output, or last."""
    check_bytes(path, slow=True)
    faults, dropped = Faults("line", options.drop_lines), set(options.drop_lines)
    with open_text(path, options.encoding) as file:
        lines = (
            (line, text)
            for line, text in enumerate(map(str.strip, file), 1)
            if text and text[0] != "%" and line not in dropped
        )
        attributes, inputs, outputs = _read_declarations(lines)
        rows = _read_rows(lines, attributes, faults)
    names = make_names([attribute.name for attribute in attributes], None)
    index = pd.Index(list(rows), name="line")
    columns = list(zip(*rows.values(), strict=True)) or [()] * len(names)
    table = {
        name: _to_array(pd.Series(cells, index, object), attribute, faults)
        for name, attribute, cells in zip(names, attributes, columns, strict=True)
    }
    outputs = [find_column(names, name, "@outputs") for name in outputs]
    if inputs:
        used = {*outputs, *(find_column(names, name, "@inputs") for name in inputs)}
        names = [name for name in names if name in used or name == names[-1]]
    target = None if len(outputs) > 1 else (outputs or names)[-1]
    chunk = Chunk(pa.table(table).select(names), index)
    return Source.of(chunk, options, faults=faults, target=target)


def _tokens(text: str) -> list[str]:
    """Split at commas and white space, as Weka does, and leave out a comment."""
    return [token for token in _TOKEN.findall(text) if token[0] != "%"]


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _read_declarations(
    lines: Iterator[tuple[int, str]],
) -> tuple[list[_Attribute], list[str], list[str]]:
    """Return the attributes, and KEEL's inputs and outputs, up to the data."""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {"input": [], "output": []}
    for line, text in lines:
        found = _DECLARATION.fullmatch(text)
        keyword = found[1].lower() if found else ""
        if found and keyword == "attribute":
            attributes.append(_read_attribute(found[2], line))
            check_columns(len(attributes))
        elif found and keyword.removesuffix("s") in roles:
            names = map(str.strip, _LISTED.findall(found[2]))
            roles[keyword.removesuffix("s")] += map(_unquote, names)
        elif keyword == "data" and attributes:
            return attributes, roles["input"], roles["output"]
    raise ValueError("Not valid ARFF or KEEL: it needs @attribute lines, then @data.")


def _read_attribute(text: str, line: int) -> _Attribute:
    name, kind, *rest = [_unquote(token) for token in _tokens(text)] + [""] * 3
    if kind == "{" and "}" in rest:
        listed = text[text.index("{", len(_tokens(text)[0])) : text.rindex("}")]
        levels = [*rest[: rest.index("}")]]
        if "," in listed and "%" not in listed:
            levels = [_unquote(level.strip()) for level in _LISTED.findall(listed)]
        return _Attribute(name, "nominal", list(dict.fromkeys(levels)))
    # KEEL adds a range, and has fractions among its integers.
    kind = kind.lower().split("[")[0]
    if kind in ("numeric", "real", "integer", "string"):
        return _Attribute(name, "string" if kind == "string" else "numeric")
    if kind == "date":
        return _Attribute(name, kind, (), _to_strptime(" ".join(rest).strip(), line))
    raise ValueError(
        f"Line {line}: the attribute {name!r} has the type {kind!r}, which is not "
        "supported. The types are numeric, string, date, and a list of values in "
        "braces. A name with a space needs quotes."
    )


def _to_strptime(pattern: str, line: int) -> str:
    """Translate a pattern of Java's SimpleDateFormat."""

    def translate(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0].strip("'")
        if found[1] not in _JAVA_DATE:
            raise ValueError(f"Line {line}: {found[0]} in a date is not supported.")
        return _JAVA_DATE.get(found[0], _JAVA_DATE[found[1]])

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern) or "ISO8601"


def _read_rows(
    lines: Iterator[tuple[int, str]], attributes: list[_Attribute], faults: Faults
) -> dict[int, list[str | None]]:
    """Return the cells of each line that has one for every attribute."""
    width, rows, weighted = len(attributes), {}, []
    zeros = [next(iter(attribute.levels), "0") for attribute in attributes]
    for line, text in lines:
        cells = [cell.strip() for cell in text.split(",")]
        if len(cells) != width or _SPECIAL.search(text):
            cells = _tokens(text)
            if len(cells) > 3 and cells[-3::2] == ["{", "}"]:
                weighted += [line] * (cells[-2] not in ("1", "1.0"))
                del cells[-3:]
            if cells[:1] + cells[-1:] == ["{", "}"]:
                cells = _expand(cells[1:-1], zeros)
        if len(cells) == width:
            rows[line] = [None if c in _MISSING else _unquote(c) for c in cells]
            check_cells(len(rows) * width)
        else:
            cause = f"Lines do not have the {width} values that the file declares"
            advice = "Write ? for a missing value, and quote one with a space or a %."
            faults.add(cause, advice, [line], [text])
    if weighted:
        warn(
            f"Weights of rows are not supported. {len(weighted):,} rows have one, from "
            f"line {weighted[0]} on, and each of them counts once."
        )
    return rows


def _expand(pairs: list[str], zeros: list[str]) -> list[str]:
    """Return the cells of a sparse row, or none if it is not valid."""
    cells, places = list(zeros), pairs[::2]
    if len(pairs) % 2 or not all(p.isdecimal() and int(p) < len(cells) for p in places):
        return []
    for place, cell in zip(places, pairs[1::2], strict=True):
        cells[int(place)] = cell
    return cells


def _to_array(cells: pd.Series, attribute: _Attribute, faults: Faults) -> pa.Array:
    """Return the cells in their declared type, and note those that are not of it."""
    name, kind, levels, form = attribute
    array, what = pa.array(cells, pa.string()), "numbers"
    if kind == "nominal":
        dictionary, what = pa.array(levels, pa.string()), "among the declared values"
        codes = pc.index_in(array, dictionary)
        array = pa.DictionaryArray.from_arrays(codes, dictionary)
    elif kind == "date":
        has_zone = "%z" in form.lower() or cells.str.contains(r":\d\d[-+Z]").any()
        dates = pd.to_datetime(cells, format=form, errors="coerce", utc=bool(has_zone))
        array, what = pa.array(dates), "dates in the declared format"
    elif kind == "numeric":
        try:
            array = array.cast(pa.float64())
        except pa.ArrowInvalid:
            array = pa.array(pd.to_numeric(cells, errors="coerce").astype(float))
    bad = cells[cells.notna() & array.is_null().to_numpy(zero_copy_only=False)]
    advice = "Correct them, or write ? for a missing value."
    faults.add(f"Cells are not {what}", advice, bad.index, bad, name)
    return array
