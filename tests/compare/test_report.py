"""Users' text stays text in every format."""

import re
import shutil
import subprocess

import pytest

pytest.importorskip("rich")

from imblearn_eus._compare.report import Bold, TextTable, escape_latex, merge_notes

NU = "\N{GREEK SMALL LETTER NU}"


@pytest.mark.parametrize(
    "note", ["1. first", "12) x", "# big", "- item", "+ more", "---", "> quote", "===="]
)
def test_a_note_starts_no_markdown_block(note):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    html = parser.render(TextTable([["a"], ["b"]], [note]).markdown())
    assert f"<ul>\n<li>{note.replace('>', '&gt;')}</li>\n</ul>" in html


@pytest.mark.parametrize(
    ("text", "expected"),
    [(f"{NU}-SVM", r"$\nu$-SVM"), ("λ≥Ω²", r"$\lambda$$\geq$$\Omega$$^2$"), ("é", "é")],
)
def test_symbols_become_their_latex_commands(text, expected):
    assert escape_latex(text) == expected


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_without_packages_whatever_the_names(tmp_path):
    codes = [*range(0x20, 0x250), *range(0x370, 0x400), *range(0x2000, 0x2270)]
    names = ["[x]", "*y", "中文 🙂", *re.findall(".{1,8}", "".join(map(chr, codes)))]
    rows = [[name, Bold(name)] for name in names]
    table = TextTable(rows, names, rows[:2], names[:20])
    (tmp_path / "table.tex").write_text(table.latex(), encoding="utf-8")
    paper = r"\documentclass{article}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, (tmp_path / "paper.log").read_text(errors="replace")


def test_columns_that_would_run_off_the_page_go_on_in_another_tabular():
    names = [letter * 25 for letter in "abcde"]
    text = TextTable([["set", *names]], [], footnotes=["Said."]).latex(wrap=True)
    rows = [line for line in text.splitlines() if line.startswith("set")]
    assert [re.findall(r"\w{25}", row) for row in rows] == [names[:3], names[3:]]
    assert (text.count(r"\begin{tabular}"), text.count("Said.")) == (2, 1)


def test_a_note_about_several_data_sets_is_given_once():
    notes = {"a": ["All.", "Some."], "b": ["All.", "Some."], "c": ["All."]}
    assert merge_notes(notes) == ["All.", "a, b: Some."]
