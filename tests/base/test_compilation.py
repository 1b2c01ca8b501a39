"""numba's cache is a convenience: a fit goes on whatever is wrong with it."""

import errno
import os
import runpy
import sys
from types import ModuleType

import pytest

from tests.samples import run_python

numba = pytest.importorskip("numba")

SOURCE = """
from imblearn_eus._base.compilation import entry_point

@entry_point
def double(x):
    return 2 * x
"""


@pytest.fixture
def start_afresh(tmp_path, monkeypatch):
    """Return a call that defines a compiled function, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setitem(sys.modules, "doubling", ModuleType("doubling"))
    (file := tmp_path / "doubling.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(file), run_name="doubling")["double"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("size", [0, 30])
def test_a_file_that_was_cut_short_is_replaced(start_afresh, tmp_path, suffix, size):
    assert start_afresh()(2) == 4
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:size])
    assert start_afresh()(3) == 6
    assert start_afresh()(4) == 8
    assert file.stat().st_size > 30


def test_a_full_disk_stops_nothing(start_afresh, monkeypatch):
    refused = []

    def refuse(source, target):
        refused.append(target)
        raise OSError(errno.ENOSPC, "No space left on device")

    double = start_afresh()
    monkeypatch.setattr("os.replace", refuse)
    assert (double(2), double(2.5)) == (4, 5)
    assert refused


def test_compiling_is_announced_once_and_the_cache_is_not(tmp_path):
    code = """
import logging, sys, numpy
from imblearn_eus._model.row_loops import centre_row

logging.basicConfig(stream=sys.stdout)
for dtype in "f8", "f4":
    centre_row(*numpy.ones((3, 2), dtype), 9.0)
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert run_python(code, env=env).count("compiling") == 1
    assert run_python(code, env=env) == ""
