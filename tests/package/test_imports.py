import ast
import re
from pathlib import Path

import pytest

import imblearn_eus
from tests.samples import run_python

PACKAGE = Path(imblearn_eus.__file__).parent
LAYERS = [
    {"exceptions", "__version__"},
    {"_base"},
    {"_data"},
    {"_svm", "_tables"},
    {"_model", "_io"},
    {"_fit"},
    {"_report"},
    {"metrics", "datasets"},
    {"_estimators", "opponents"},
    {"_compare"},
    {"_cli"},
    {"__main__", "__init__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def imports():
    """Yield each importing file, with the dotted name that it imports as a list."""
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = node.module.split(".") if hasattr(node, "module") else []
                for alias in node.names:
                    yield file.relative_to(PACKAGE), [*prefix, *alias.name.split(".")]


def test_imports_go_down_the_layers():
    edges = {
        (Path(file.parts[0]).stem, name[1])
        for file, name in imports()
        if name[0] == "imblearn_eus" and "old_formats" not in file.parts
    }
    assert ("_model", "_svm") in edges
    assert {(a, b) for a, b in edges if a != b and HEIGHT[a] <= HEIGHT[b]} == set()


@pytest.mark.parametrize("library", ["sklearn", "imblearn"])
def test_only_public_names_are_imported(library):
    names = [name for _, name in imports() if name[0] == library]
    assert names
    assert [name for name in names if re.search(r"\._[a-zA-Z]", ".".join(name))] == []


def test_the_estimators_work_without_any_optional_package():
    code = """
import sys

class Uninstalled:
    def find_spec(name, *_):
        if name in ("numba", "pandas", "polars", "matplotlib", "rich"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Uninstalled)

from imblearn_eus import EUSClassifier, EUSClassifierCV, HybridSVMClassifier, datasets

X, y = datasets.make_checkerboard(20, 3, random_state=0)
for model in (EUSClassifier(), EUSClassifierCV(Cs=[1], cv=2), HybridSVMClassifier()):
    print(len(model.fit(X, y).predict(X)), getattr(model, "solver_", ""))
"""
    assert run_python(code).split() == ["80", "libsvm", "80", "libsvm", "80"]


def test_importing_the_package_loads_no_other():
    code = "import sys, imblearn_eus; print(*sys.modules)"
    assert not {"numba", "pandas", "sklearn"} & set(run_python(code).split())
