"""Tables as plain text, Markdown, LaTeX and CSV, in which names stay text."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from imblearn_eus._base.atomic_writes import FilePath, write_text
from imblearn_eus._compare.catalog import heading_of

if TYPE_CHECKING:
    import pandas as pd

_MARKDOWN_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_BLOCK = re.compile(r"^(\d+(?=[.)])|(?=[-+#=]))")  # lists, headings and rules

_PAGE_WIDTH = 100  # characters of a small font

_LATEX_SPECIAL = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[*"},  # or a rule or \\ would take them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r'\texttt{"}',
}
_LATEX_MATH = {
    "±": r"\pm",
    "≥": r"\geq",
    "≤": r"\leq",
    "≠": r"\neq",
    "≈": r"\approx",
    "→": r"\rightarrow",
    "∞": r"\infty",
    "√": r"\surd",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "\N{MINUS SIGN}": "-",
    "\N{MICRO SIGN}": r"\mu",
    "\N{SCRIPT SMALL L}": r"\ell",
    **{mark: f"^{digit}" for digit, mark in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{mark: f"_{digit}" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{
        letter: "\\" + name.replace("amda", "ambda")
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        for word in [unicodedata.name(letter).split()[-1]]
        for name in [word.title() if letter.isupper() else word.lower()]
    },
}
_LATEX_ESCAPES = _LATEX_SPECIAL | {
    mark: f"${command}$" for mark, command in _LATEX_MATH.items()
}
# The letters outside ASCII that LaTeX's default fonts can set.
_LATEX_LETTERS = set(
    "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßăćčďěğłńňőœřśşšťůűźżž"
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝĂĆČĎĚĞİŁŃŇŐŒŘŚŞŠŤŮŰŹŻŽ"
    "\N{EN DASH}\N{EM DASH}\N{RIGHT SINGLE QUOTATION MARK}“”…"
)
_RULES = ("toprule", "midrule", "bottomrule")
# The rules are those of booktabs if it is loaded.
_PREAMBLE = [rf"\providecommand{{\{rule}}}{{\hline}}%" for rule in _RULES]


class Bold(str):
    """A cell that stands out, where the format allows."""


@dataclass(frozen=True)
class TextTable:
    """Rows of text, headings first, and the sentences that go below them."""

    rows: list[list[str]]
    notes: list[str]
    totals: list[list[str]] = field(default_factory=list)  # rows about the other rows
    footnotes: list[str] = field(default_factory=list)  # notes that LaTeX prints

    def transposed(self, corner: str) -> TextTable:
        """Return the table with its columns as rows."""
        rows = [list(column) for column in zip(*self.rows, *self.totals, strict=True)]
        rows[0][0] = corner
        return TextTable(rows, self.notes, footnotes=self.footnotes)

    def plain(self) -> str:
        """Return aligned columns for a terminal."""
        rows = _align([list(map(one_line, row)) for row in self.rows + self.totals])
        lines = ["  ".join(row).rstrip() for row in rows]
        return "\n".join([*lines, "", *map(one_line, self.footnotes + self.notes)])

    def markdown(self) -> str:
        """Return a pipe table, with the notes as a list."""
        rows = [list(map(_markdown, row)) for row in self.rows + self.totals]
        heading, *body = _align(rows)
        rule = ["-" * max(len(cell) - 1, 1) + ":" for cell in heading]
        rule[0] = rule[0][::-1]
        lines = [f"| {' | '.join(row)} |" for row in (heading, rule, *body)]
        notes = [_markdown(note).lstrip() for note in self.footnotes + self.notes]
        items = ["- " + _MARKDOWN_BLOCK.sub(r"\1\\", note) for note in notes]
        return "\n".join([*lines, "", *items, ""])

    def latex(self, *, wrap: bool = False) -> str:
        """Return a tabular, with the notes as comments.

        With ``wrap``, columns that would run off the page go on in another tabular.
        """
        rows, n_rows = self.rows + self.totals, len(self.rows)
        parts = list(_wrap_columns(rows)) if wrap else [rows]
        lines = [*(f"% {one_line(note)}" for note in self.notes), *_PREAMBLE]
        for part in parts:
            cells = _align([list(map(_latex, row)) for row in part])
            below = list(map(one_line, self.footnotes)) if part is parts[-1] else []
            lines += [] if part is parts[0] else [r"\par\medskip"]
            lines += _tabular([cells[:1], cells[1:n_rows], cells[n_rows:]], below)
        return "\n".join([*lines, ""])


def score_rows(
    means: pd.DataFrame, spreads: pd.DataFrame, lowest_wins: bool
) -> list[list[str]]:
    """Return headings and a row per data set, in which the best as shown is bold."""
    rows = [["Data set", *means.columns]]
    for name, row in means.iterrows():
        best = number(row.min() if lowest_wins else row.max())
        cells = map(mean_and_spread, row, spreads.loc[name])
        rows.append(
            [name, *(Bold(c) if c.split()[0] == best != "-" else c for c in cells)]
        )
    return rows


def wilcoxon_rows(tests: pd.DataFrame, methods: list[str]) -> list[list[str]]:
    """Return a row of wins, ties and losses, and a row of p-values."""
    counts = tests[["wins", "ties", "losses"]].astype(str).iterrows()
    records = {name: "/".join(row) for name, row in counts}
    return [
        ["W/T/L", *(records.get(name, "-") for name in methods)],
        ["p", *map(p_value, tests["p_value"].reindex(methods))],
    ]


def describe_gaps(failures: dict[str, str], left_out: dict[str, str]) -> list[str]:
    """Return a sentence for each failure, and for each reason to leave methods out."""
    sentences = [f"{name} failed {error}" for name, error in failures.items()]
    for reason in dict.fromkeys(left_out.values()):
        names = ", ".join(name for name in left_out if left_out[name] == reason)
        sentences.append(f"Left out {names}: {reason}.")
    return sentences


def describe_tuning(tuned: dict[str, tuple[str, str]]) -> list[str]:
    """Return a sentence that says what was tuned, if anything was."""
    parts = "; ".join(f"{name} ({what})" for name, (what, _) in tuned.items())
    return [f"Tuned on each fold's training rows only: {parts}."] if tuned else []


def tuning_cells(methods: list[str], tuned: dict[str, tuple[str, str]]) -> list[str]:
    """Return a heading, and the metric that each method was tuned for."""
    aims = [tuned[name][1] if name in tuned else "-" for name in methods]
    return ["Tuned for", *map(heading_of, aims)]


def merge_notes(notes: dict[str, list[str]]) -> list[str]:
    """Return each sentence once, after the data sets that it is about, unless all."""
    about: dict[str, list[str]] = {}
    for dataset, sentences in notes.items():
        for sentence in sentences:
            about.setdefault(sentence, []).append(dataset)
    return [
        text if len(names) >= len(notes) else f"{', '.join(names)}: {text}"
        for text, names in about.items()
    ]


def describe_run(seed: int, versions: dict[str, str]) -> str:
    """Return the sentence that lets a reader repeat a run."""
    return f"Seed {seed}; {', '.join(map(' '.join, versions.items()))}."


def write_csv(frame: pd.DataFrame, path: FilePath | None) -> str:
    """Return CSV in which a spreadsheet finds no formula, and write it to ``path``."""
    from imblearn_eus._io.writing import to_csv  # it needs pandas

    return write_text(to_csv(frame), path)


def number(value: float, digits: int = 3) -> str:
    """Return a rounded number, or a dash for NaN."""
    return "-" if np.isnan(value) else f"{value:.{digits}f}"


def mean_and_spread(mean: float, spread: float) -> str:
    """Return a mean, with its standard deviation if it has one."""
    return number(mean) + ("" if np.isnan(spread) else f" ± {number(spread)}")


def p_value(value: float) -> str:
    """Return a p-value that is never rounded to zero."""
    return "<0.001" if value < 0.001 else number(value)


def one_line(text: object) -> str:
    """Return text with a space for each line break or other control character."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", str(text))


def _align(rows: list[list[str]]) -> list[list[str]]:
    """Pad the first column on the right, and the others on the left."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def pad(place: int, cell: str) -> str:
        space = " " * (widths[place] - cell_len(cell))
        return space + cell if place else cell + space

    return [[pad(place, cell) for place, cell in enumerate(row)] for row in rows]


def _wrap_columns(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    """Yield tables that each fit a page, and repeat the first column."""
    first, *widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    start = 0
    for stop in range(1, len(widths) + 1):
        with_next = first + sum(widths[start : stop + 1])
        if stop == len(widths) or with_next > _PAGE_WIDTH:
            yield [[row[0], *row[start + 1 : stop + 1]] for row in rows]
            start = stop


def _latex(cell: str) -> str:
    text = escape_latex(one_line(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text


def _markdown(text: str) -> str:
    return _MARKDOWN_MARKUP.sub(r"\\\g<0>", one_line(text))


def escape_latex(text: str) -> str:
    """Return one line of text as LaTeX that every engine compiles."""
    return "".join(map(_escape_character, unicodedata.normalize("NFC", text)))


def _tabular(sections: list[list[list[str]]], below: list[str]) -> list[str]:
    """Return the lines of a tabular, with a rule between its sections of rows."""
    n_columns = len(sections[0][0])
    lines = [rf"\begin{{tabular}}{{l{'r' * (n_columns - 1)}}}"]
    for section in filter(None, sections):
        lines.append(r"\midrule" if lines[1:] else r"\toprule")
        lines += [" & ".join(row) + r" \\" for row in section]
    lines.append(r"\bottomrule")
    for text in (line for note in below for line in textwrap.wrap(note, _PAGE_WIDTH)):
        # A box of no width keeps a long note from stretching the last column.
        box = rf"\makebox[0pt][l]{{\footnotesize {escape_latex(text)}}}"
        lines.append(rf"\multicolumn{{{n_columns}}}{{l}}{{{box}}} \\")
    return [*lines, r"\end{tabular}"]


def _escape_character(character: str) -> str:
    if (
        character in _LATEX_ESCAPES
        or character.isascii()
        or character in _LATEX_LETTERS
    ):
        return _LATEX_ESCAPES.get(character, character)
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop at this one.
    return rf"{{\ifdefined\Umathcode {character}\else[U+{ord(character):04X}]\fi}}"
