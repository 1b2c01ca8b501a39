"""Models that earlier releases saved still load. Never rewrite their files.

Each folder is ``format-N/<the scikit-learn version that wrote it>``.
"""

import pickle
from pathlib import Path

import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal

from imblearn_eus._base.format_stamp import FORMAT_VERSION
from tests.saved.models import MODELS, answers

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("format-*/*/*.pkl"))


@pytest.mark.parametrize("file", FILES, ids=lambda f: f.relative_to(HERE).as_posix())
def test_a_saved_model_gives_the_answers_it_gave_when_saved(file):
    if file.parent.name != sklearn.__version__:
        pytest.skip(f"needs scikit-learn {file.parent.name}")
    if file.stem == "compared_pipeline":
        pytest.importorskip("pandas")
    model, rows, expected = pickle.loads(file.read_bytes())
    found = answers(model, rows)
    for name, value in expected.items():
        if value.dtype.kind == "f":  # processors differ in the last digits of exp
            assert_allclose(found[name], value, atol=1e-4, err_msg=name)
        else:
            assert_array_equal(found[name], value, err_msg=name)


def test_the_current_format_has_a_file_for_every_kind_of_model():
    current = HERE.glob(f"format-{FORMAT_VERSION}/*/*.pkl")
    assert {file.stem for file in current} == set(MODELS)
