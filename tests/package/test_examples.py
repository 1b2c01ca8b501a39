"""Every example in the docstrings, the README and the manual runs."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import imblearn_eus
from imblearn_eus._cli import main
from tests.samples import ROOT, signal

PACKAGE = Path(imblearn_eus.__file__).parent
MODULES = [
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
    for file in sorted(PACKAGE.rglob("*.py"))
    if ">>>" in file.read_text(encoding="utf-8")
]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
PYTHON = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^imblearn-eus (.*--target.*)$", re.MULTILINE)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    if "_compare" in name or "_tables" in name:
        pytest.importorskip("pandas")
    if ".auto" in name:
        pytest.importorskip("lightgbm")
    if name.endswith("datasets"):
        pytest.importorskip("pandas")
    if name.endswith("model_file"):
        pytest.importorskip("skops")
    result = doctest.testmod(import_module(name))
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize(
    "page", [p for p in PAGES if PYTHON.search(PAGES[p])], ids=lambda page: page.name
)
def test_python_examples(page):
    code = "\n".join(PYTHON.findall(PAGES[page]))
    if page.name != "README.md":  # which must run on a plain install
        for optional in ("pandas", "distributed", "skops"):
            pytest.importorskip(optional)
    exec(compile(code, page.name, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("command", COMMAND.findall("\n".join(PAGES.values())))
def test_commands_on_files(command, capsys):
    pd = pytest.importorskip("pandas")
    words = shlex.split(command)
    for seed, file in enumerate(w for w in words if w.endswith((".csv", ".csv.gz"))):
        X, y = signal(seed, n_majority=60, shift=2)
        table = pd.DataFrame(X, columns=["a", "b", "c"])
        table[words[words.index("--target") + 1]] = np.where(y, "yes", "no")
        table.to_csv(file, index=False)
    assert main([*words, "--folds", "2", "--repeats", "1", "--jobs", "1"]) == 0
    assert "smote" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        file = (page.parent / target).resolve() if target else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", PAGES[file].lower(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles
            ]
