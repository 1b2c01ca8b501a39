"""From the text of a cell to a category's outputs or a subject's key, as a graph.

ONNX can trim, split, match, sort and hash text, and no more. So wherever the cases can
be listed, the column itself is asked about each, and the graph looks its answers up.
"""

import re
from collections.abc import Sequence

import numpy as np

from imblearn_eus._model.onnx.graph import Tensor
from imblearn_eus._tables.categorical import PLAIN, UNSEEN, CategoryColumn
from imblearn_eus._tables.cells import GAPS
from imblearn_eus._tables.numbers import NumberColumn

_ZERO = np.int64(0)
_FLOAT = r"[-+]?([0-9]{1,99}\.?[0-9]{0,99}|\.[0-9]{1,99})(e[-+]?[0-9]{1,2})?"
_EXACT = 2.0**53  # Larger whole numbers share doubles.


def encode(column: CategoryColumn, cells: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Return each cell's level or UNSEEN, and the dense outputs."""
    text = _tidy(cells, column.missing)
    lower = _lower(text)
    key = text if column.keep_case else lower
    level = _find_level(column, text, lower)
    if len(column.hashes):
        hidden = dict(np.column_stack([column.hashes, column.hashed_levels]).tolist())
        own, plain = (
            spelt.hash(column.salt).look_up(hidden, UNSEEN)
            for spelt in (key, _plainest(key))
        )
        level = _first_found(own, _first_found(level, plain))
    outputs = [_rank(column, key, level)] if column.is_ranked else []
    if column.is_many:
        outputs.append(level.pick(np.log(np.append(column.counts, 1.0).clip(1))))
    outputs.append(level.equals(column.flagged.astype(np.int64)).cast())
    if column.flags_others:
        outputs.append(1 - outputs[-1].reduce("Sum"))
    return level, outputs


def subject_key(cells: Tensor) -> Tensor:
    """Return text that is equal for "7", "7.0" and "007", as ``keys`` does."""
    return _plainest(_tidy(cells, (*GAPS, "nan")))


def read_with_words(column: NumberColumn, cells: Tensor) -> tuple[Tensor, Tensor]:
    """Return each cell's number or NaN, and a 0/1 column for each of the words."""
    text = _lower(_tidy(cells, column.missing))
    words = list(enumerate(column.words))
    readable = {word: place for place, word in words if isinstance(word, str)}
    word = text.look_up({"": -1} | readable, -1)
    if hidden := {word: place for place, word in words if isinstance(word, int)}:
        word = _first_found(word, text.hash(column.salt).look_up(hidden, -1))
    # A bound has its number, even if it is rare or new.
    bare = _matches(text, rf"[<>]=? ?{PLAIN}|{PLAIN} ?\+")
    digits = text
    for mark in "<>=+":
        pieces = _split(digits, mark)
        digits = pieces.columns([0]).op("StringConcat", pieces.columns([1]))
    digits = bare.where(_split(digits, "", 0), text)
    number = _matches(digits, _FLOAT).where(digits, "nan").cast()
    for name, place in readable.items():
        if not np.isnan(value := column.read_cell(name)[0]):  # as of "2 to 4"
            number = word.equals(np.int64(place)).where(value, number)
    return number, word.equals(np.arange(len(words), dtype=np.int64)).cast()


def _find_level(column: CategoryColumn, text: Tensor, lower: Tensor) -> Tensor:
    """Find a level by its spelling, or else in another case, or else by its number."""
    spellings = ["", *column.flag_names, "true", "false", "1", "0"]
    for name in filter(None, column.levels):
        spellings += [name, f"{name}.0"] if name[-1:].isdigit() else [name]
        if not name.isascii():
            spellings += [name.upper(), name.lower(), name.title(), name.capitalize()]
    exact = {spelt: column.match(spelt)[0] for spelt in spellings}
    if column.keep_case and column.version == 1:  # It knew nothing but the spelling.
        return text.look_up(exact, UNSEEN)
    folded = (spelt.encode().lower().decode() for spelt in spellings)  # ASCII alone
    level = lower.look_up({spelt: column.match(spelt)[0] for spelt in folded}, UNSEEN)
    if column.keep_case:
        level = _first_found(text.look_up(exact, UNSEEN), level)
    plain = (
        float(name) for name in column.levels if name and re.fullmatch(PLAIN, name)
    )
    numbers = {n: column.match(_write(n))[0] for n in plain if abs(n) < _EXACT}
    if not numbers or column.version == 1:
        return level
    return _first_found(level, _read_number(text).look_up(numbers, UNSEEN))


def _rank(column: CategoryColumn, key: Tensor, level: Tensor) -> Tensor:
    """Return the level, or for a new category the rank of its neighbours."""
    middle, is_new = float(len(column.levels) // 2), level < _ZERO
    rank = is_new.where(middle, level.cast())
    if column.is_ordered:
        return rank

    def among_neighbours() -> Tensor:
        # The rank of a code changes only at the numbers that the levels have.
        found = (re.search(r"\d[\d,]*(\.\d+)?", name or "") for name in column.levels)
        sizes = np.array([float(each[0].replace(",", "")) for each in found if each])
        steps = np.union1d(sizes, -sizes)
        edges = np.union1d(np.nextafter(steps, -np.inf), steps)
        probes = np.append(edges, 2 * edges.max(initial=0) + 1)
        probes = np.where(np.abs(probes) < 1e-60, np.sign(probes) * 1e-60, probes)
        ranks = np.array([column.rank_of_new(column.stem + _write(p)) for p in probes])
        changes = np.diff(ranks) != 0
        number = _read_number(key, column.stem)
        of_code = number.search([edges[changes]]).pick(ranks[np.append(changes, True)])
        return number.op("IsNaN").where(_text_rank(column, key, middle), of_code.cast())

    return key.graph.amend(rank, is_new & key.equals("").op("Not"), among_neighbours)


def _text_rank(column: CategoryColumn, key: Tensor, middle: float) -> Tensor | float:
    """Return the rank that text has by its place among the sorted levels."""
    texts, ranks = column.text_ranks
    if not texts:
        return middle
    both = key.graph.op("Concat", np.array(texts, object), key.reshape(-1), axis=0)
    _, first, place = key.graph.node("Unique", 3, both)  # It sorts.
    n_before = (first < np.int64(len(texts))).cast(np.int64).op("CumSum", _ZERO)
    place = place.op("Slice", [len(texts)], [2**62]).reshape(-1, 1)
    return place.pick(n_before).pick(np.array(ranks, np.float64))


def _plainest(text: Tensor) -> Tensor:
    """Write whole numbers without leading zeros or ".0"."""
    is_whole = _matches(text, r"-?0*[0-9]{1,18}(\.0)?")
    digits = _split(is_whole.where(text, "0"), ".").columns([0])
    return is_whole.where(digits.cast(np.int64).cast(object), text)


def _first_found(first: Tensor, second: Tensor) -> Tensor:
    return (first < _ZERO).where(second, first)


def _tidy(cells: Tensor, missing: Sequence[str]) -> Tensor:
    """Return text without the spaces around it, and empty if it is a missing mark."""
    text = _split(cells, "", 0)
    return _matches(text, f"(?i){'|'.join(map(_escape, missing))}").where("", text)


def _lower(text: Tensor) -> Tensor:
    """Lower the letters of ASCII. Only the locale that has no others is everywhere."""
    flat = text.graph.op("Concat", text.reshape(-1), ["."], axis=0)  # never empty
    flat = flat.op("StringNormalizer", case_change_action="LOWER", locale="C")
    return flat.op("Slice", [0], [-1]).reshape(-1, 1)


def _split(text: Tensor, at: str, n_cuts: int = 1) -> Tensor:
    """Return a column for each piece. One more cell makes sure that all are there."""
    flat = text.graph.op("Concat", text.reshape(-1), [at or "."], axis=0)
    pieces, _ = text.graph.node("StringSplit", 2, flat, delimiter=at, maxsplit=n_cuts)
    return pieces.op("Slice", [0], [-1])


def _read_number(text: Tensor, stem: str = "") -> Tensor:
    """Return the number that follows the stem, or NaN for any other text."""
    rest = _split(text, stem).columns([1]) if stem else text
    return _matches(text, _escape(stem) + PLAIN).where(rest, "nan").cast()


def _matches(text: Tensor, pattern: str) -> Tensor:
    return text.op("RegexFullMatch", pattern=pattern)


def _escape(text: str) -> str:
    return re.sub(r"[^\w\s]", lambda mark: f"\\x{{{ord(mark[0]):x}}}", text)


def _write(number: float) -> str:
    return np.format_float_positional(number, trim="-")
