"""The README and the manual run, print what they show, and link to what exists."""

import re

import pytest

from tests.package.manual import EXAMPLE, PAGES, is_close, rewrite, run_examples
from tests.samples import ROOT

TEXTS = {p: p.read_text(encoding="utf-8") for p in [*PAGES, *ROOT.glob("*.md")]}
EXTRAS = "pandas", "numba", "lightgbm", "matplotlib", "rich", "skops"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(TEXTS[p])], ids=lambda page: page.name
)
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    optional = "dask", "fastapi", "mlflow", "onnxruntime", "polars"
    named = (name for name in optional if name in TEXTS[page])
    for module in [*EXTRAS, *named]:
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    for example, printed in run_examples(TEXTS[page]):
        assert is_close(printed, example["shown"] or ""), (
            f"{example[0]}\nprinted\n\n{printed}\n"
            "If that is right, run: python -m tests.package.manual"
        )


@pytest.mark.parametrize(
    ("printed", "close"),
    [
        ("C017   flagged  6.5% of 1,950, -0.31 ##### 0.1.0", True),
        ("C018 flagged 5.0% of 2,000, -0.30 ### 0.2.0", False),
        ("C017 missed 5.0% of 2,000, -0.30 ### 0.2.0", False),
        ("C017 flagged 8.0% of 2,000, -0.30 ### 0.2.0", False),
        ("C017 flagged 5.0% of 2,500, -0.30 ### 0.2.0", False),
        ("C017 flagged 5.0% of 2,000, 0.30 ### 0.2.0", False),
        ("", False),
    ],
)
def test_words_must_be_equal_and_numbers_near(printed, close):
    assert is_close(printed, "C017 flagged 5.0% of 2,000, -0.30 ### 0.2.0") is close


def test_rewriting_replaces_adds_and_removes_output(tmp_path):
    def blocks(*pairs):
        return "\nProse.\n\n".join(
            f"```python\n{code}\n```\n"
            + (f"\n```text\n{shown}\n```\n" if shown else "")
            for code, shown in pairs
        )

    page = tmp_path / "page.md"
    page.write_text(blocks(("a = 1", "old"), ("print(a)", "old"), ("print(-a)", "")))
    rewrite(page)
    expected = blocks(("a = 1", ""), ("print(a)", "1"), ("print(-a)", "-1"))
    assert page.read_text() == expected


@pytest.mark.parametrize("page", TEXTS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        file = (page.parent / target).resolve() if target else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", TEXTS[file].lower(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles
            ]


def test_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("imblearn_eus/**/*.py")]
    code = "".join(file.read_text(encoding="utf-8") for file in sources)
    named = set(re.findall(r"\w+/[\w-]+\.md", code))
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()
