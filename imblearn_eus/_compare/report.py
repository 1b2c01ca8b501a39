"""Tables as plain text, Markdown, LaTeX and CSV, in which names stay text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from imblearn_eus._compare.metrics import METRICS

if TYPE_CHECKING:
    import pandas as pd

_MARKDOWN_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[*"},  # or a rule or \\ would take them
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "±": r"$\pm$",
    }
)
_RULES = ("toprule", "midrule", "bottomrule")


@dataclass(frozen=True)
class TextTable:
    """Rows of text, headings first, and the sentences that go below them."""

    rows: list[list[str]]
    notes: list[str]

    def plain(self) -> str:
        """Return aligned columns for a terminal."""
        rows = _align([[one_line(cell) for cell in row] for row in self.rows])
        lines = ["  ".join(row).rstrip() for row in rows]
        return "\n".join([*lines, "", *map(one_line, self.notes)])

    def markdown(self) -> str:
        """Return a pipe table, with the notes as a list."""
        heading, *body = _align([list(map(_markdown, row)) for row in self.rows])
        rule = ["-" * max(len(cell) - 1, 1) + ":" for cell in heading]
        rule[0] = rule[0][::-1]
        lines = [f"| {' | '.join(row)} |" for row in (heading, rule, *body)]
        return "\n".join([*lines, "", *(f"- {_markdown(n)}" for n in self.notes), ""])

    def latex(self) -> str:
        """Return a tabular that needs no package, with the notes as comments."""
        rows = [[one_line(cell).translate(_LATEX) for cell in r] for r in self.rows]
        heading, *body = [" & ".join(row) + r" \\" for row in _align(rows)]
        lines = [
            *(f"% {one_line(note)}" for note in self.notes),
            *(rf"\providecommand{{\{rule}}}{{\hline}}%" for rule in _RULES),
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", heading, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
        ]
        return "\n".join([*lines, ""])


def method_rows(
    summary: pd.DataFrame, rank_by: str, metrics: Sequence[str]
) -> list[list[str]]:
    """Return headings and a row per method: ``rank_by``, its test, and ``metrics``."""
    others = [metric for metric in metrics if metric != rank_by]
    rows = [["Method", METRICS[rank_by], "p", *(METRICS[m] for m in others)]]
    for name, row in summary.iterrows():
        score = "failed" if isinstance(row["error"], str) else number(row[rank_by])
        if not np.isnan(spread := row[f"{rank_by}_std"]):
            score += f" ± {number(spread)}"
        rows.append([name, score, p_value(row["p_value"]), *map(number, row[others])])
    return rows


def describe_gaps(failures: dict[str, str], left_out: dict[str, str]) -> list[str]:
    """Return a sentence for each failure, and for each reason to leave methods out."""
    sentences = [f"{name} failed {error}" for name, error in failures.items()]
    for reason in dict.fromkeys(left_out.values()):
        names = ", ".join(name for name in left_out if left_out[name] == reason)
        sentences.append(f"Left out {names}: {reason}.")
    return sentences


def describe_run(seed: int, versions: dict[str, str]) -> str:
    """Return the sentence that lets a reader repeat a run."""
    return f"Seed {seed}; {', '.join(map(' '.join, versions.items()))}."


def to_csv(frame: pd.DataFrame) -> str:
    """Return CSV, without the index, in which a spreadsheet finds no formula."""
    safe = frame.map(_defuse).rename(columns=_defuse)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def number(value: float, digits: int = 3) -> str:
    """Return a rounded number, or a dash for NaN."""
    return "-" if np.isnan(value) else f"{value:.{digits}f}"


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


def _markdown(text: str) -> str:
    return _MARKDOWN_MARKUP.sub(r"\\\g<0>", one_line(text))


def _defuse(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = one_line(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
