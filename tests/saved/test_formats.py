"""Models that earlier releases saved still load. Never rewrite their files.

Each folder is ``format-N/<the scikit-learn version that wrote it>``.
"""

import re
from pathlib import Path

import pytest
import sklearn

from tests.samples import run_python
from tests.saved.models import MODELS
from tests.saved.table_models import TABLE_MODELS, WITH_OBJECTS

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("format-*/*/*.*"))

# Each file is loaded in a child process that has never imported imblearn_eus. The
# children fork, where they can, to spare each the start of the other libraries.
LOAD_EACH_AFRESH = """
import contextlib, multiprocessing, sys
import imblearn.pipeline, pandas
with contextlib.suppress(ImportError):
    import numba
    numba.njit(lambda: 0)()
if sys.argv[1].endswith(("skops", "eus")):
    import skops.io
from tests.saved.fresh import load_and_check

sys.pycache_prefix, sys.dont_write_bytecode = sys.argv.pop(), False
context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
for file in sys.argv[1:]:
    child = context.Process(target=load_and_check, args=[file])
    child.start()
    child.join()
    if child.exitcode:
        sys.exit(f"{file} failed.")
"""


@pytest.mark.parametrize(
    "pattern",
    sorted({f"{f.parent.relative_to(HERE).as_posix()}/*{f.suffix}" for f in FILES}),
)
def test_saved_models_load_first_thing_and_answer_as_recorded(pattern, tmp_path):
    files = sorted(HERE.glob(pattern))
    if (version := files[0].parent.name) != sklearn.__version__:
        if pattern.startswith(("format-1/", "format-2/")):
            pytest.skip(f"needs scikit-learn {version}")
        files = [file for file in files if not re.search(WITH_OBJECTS, file.stem)]
    pytest.importorskip("pandas")
    if pattern.endswith(("skops", "eus")):
        pytest.importorskip("skops")
    loaded = run_python(LOAD_EACH_AFRESH, *files, tmp_path).split()
    assert loaded == [file.name for file in files]


@pytest.mark.parametrize("suffix", ["pkl", "eus"])
def test_the_last_released_format_has_a_file_for_every_kind_of_model(suffix):
    current = max(HERE.glob("format-*")).glob(f"*/*.{suffix}")
    assert {file.stem for file in current} == {*MODELS, *TABLE_MODELS}
