"""Every example in the docstrings runs."""

import doctest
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
    if name.endswith("model_file"):
        pytest.importorskip("skops")
    result = doctest.testmod(import_module(name))
    assert result.attempted
    assert not result.failed
