"""Every example in the docstrings runs."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import imblearn_eus

PACKAGE = Path(imblearn_eus.__file__).parent
MODULES = [
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
    for file in sorted(PACKAGE.rglob("*.py"))
    if ">>>" in file.read_text(encoding="utf-8")
]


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
    if name.endswith("_model.file"):
        pytest.importorskip("skops")
    if ".onnx" in name:
        pytest.importorskip("onnx")
    module, runner = import_module(name), doctest.DocTestRunner()
    # A public class gives a public module as its own, so doctest would skip it.
    source = Path(module.__file__).read_text(encoding="utf-8")
    finder, names = (
        doctest.DocTestFinder(),
        re.findall(r"(?m)^(?:class|def) (\w+)", source),
    )
    tests = doctest.DocTestFinder(recurse=False).find(module)
    for own in names:
        tests += finder.find(getattr(module, own), module=False, globs=vars(module))
    for test in tests:
        runner.run(test)
    result = runner.summarize(verbose=False)
    assert result.attempted
    assert not result.failed
