import sys

import pytest

from imblearn_eus import compare, compare_datasets


def test_a_missing_package_names_the_extra(signal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"imblearn-eus\[compare\]"):
        compare(*signal)
    with pytest.raises(ImportError, match=r"imblearn-eus\[compare\]"):
        compare_datasets({"signal": signal})
