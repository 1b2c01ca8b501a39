"""LaTeX that needs no package, and in which names stay text."""

import unicodedata
from textwrap import wrap

PAGE_WIDTH = 100  # characters of a small font

_SPECIAL = {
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
_MATH = {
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
_ESCAPES = _SPECIAL | {mark: f"${command}$" for mark, command in _MATH.items()}
# The letters outside ASCII that LaTeX's default fonts can set.
_LETTERS = set(
    "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßăćčďěğłńňőœřśşšťůűźżž"
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝĂĆČĎĚĞİŁŃŇŐŒŘŚŞŠŤŮŰŹŻŽ"
    "\N{EN DASH}\N{EM DASH}\N{RIGHT SINGLE QUOTATION MARK}“”…"
)
_RULES = ("toprule", "midrule", "bottomrule")
# The rules are those of booktabs if it is loaded.
PREAMBLE = [rf"\providecommand{{\{rule}}}{{\hline}}%" for rule in _RULES]


def escape(text: str) -> str:
    """Return one line of text as LaTeX that every engine compiles."""
    return "".join(map(_escape, unicodedata.normalize("NFC", text)))


def tabular(sections: list[list[list[str]]], below: list[str]) -> list[str]:
    """Return the lines of a tabular, with a rule between its sections of rows."""
    n_columns = len(sections[0][0])
    lines = [rf"\begin{{tabular}}{{l{'r' * (n_columns - 1)}}}"]
    for section in filter(None, sections):
        lines.append(r"\midrule" if lines[1:] else r"\toprule")
        lines += [" & ".join(row) + r" \\" for row in section]
    lines.append(r"\bottomrule")
    for text in (line for note in below for line in wrap(note, PAGE_WIDTH)):
        # A box of no width keeps a long note from stretching the last column.
        box = rf"\makebox[0pt][l]{{\footnotesize {escape(text)}}}"
        lines.append(rf"\multicolumn{{{n_columns}}}{{l}}{{{box}}} \\")
    return [*lines, r"\end{tabular}"]


def _escape(character: str) -> str:
    if character in _ESCAPES or character.isascii() or character in _LETTERS:
        return _ESCAPES.get(character, character)
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop at this one.
    return rf"{{\ifdefined\Umathcode {character}\else[U+{ord(character):04X}]\fi}}"
