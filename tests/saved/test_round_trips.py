import pickle
from importlib.util import find_spec

import joblib
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from imblearn_eus._base.saved import FORMAT_VERSION
from tests.samples import every_estimator, run_python, signal
from tests.saved.fresh import load
from tests.saved.models import MODELS, answers

LOAD = """
import pickle, sys
from pathlib import Path

sys.modules["numba"] = None  # importing it now fails
from tests.saved.models import answers
from tests.saved.fresh import load

library, folder = sys.argv[1], Path(sys.argv[2])
found = {file.stem: answers(*load(library, file)) for file in folder.glob("*.model")}
(folder / "answers").write_bytes(pickle.dumps(found))
"""
LIBRARIES = pytest.mark.parametrize("library", ["pickle", "joblib", "skops"])


def save(library, value, file):
    if library == "pickle":
        file.write_bytes(pickle.dumps(value))
    elif library == "joblib":
        joblib.dump(value, file)
    else:
        pytest.importorskip("skops.io").dump(value, file)


@pytest.fixture(scope="module")
def models():
    lacking = [] if find_spec("pandas") else ["compared_pipeline"]
    return {name: make() for name, make in MODELS.items() if name not in lacking}


@LIBRARIES
def test_a_fresh_process_without_numba_gives_identical_answers(
    library, models, tmp_path
):
    for name, saved in models.items():
        save(library, saved, tmp_path / f"{name}.model")
    run_python(LOAD, library, tmp_path)
    found = pickle.loads((tmp_path / "answers").read_bytes())
    for name, saved in models.items():
        for key, expected in answers(*saved).items():
            assert_array_equal(found[name][key], expected, err_msg=f"{name}: {key}")


@LIBRARIES
@every_estimator
def test_a_newer_format_is_named_and_refused(library, make, tmp_path):
    model = make().fit(*signal())
    assert model.format_version_ == FORMAT_VERSION
    model.format_version_ = 99
    save(library, model, tmp_path / "newer")
    with pytest.raises(ValueError, match=r"saved in format 99.*Upgrade imblearn-eus"):
        load(library, tmp_path / "newer")


def test_the_encoder_of_a_compared_pipeline_has_a_format_too():
    pytest.importorskip("pandas")
    encoder = MODELS["compared_pipeline"]()[0]["prepare"]
    encoder.format_version_ = 99
    with pytest.raises(ValueError, match="Encoder was saved in format 99"):
        pickle.loads(pickle.dumps(encoder))


@every_estimator
def test_saving_adds_no_attribute(make):
    for model in (clone(make()), make().fit(*signal())):
        names = set(vars(model))
        assert set(vars(pickle.loads(pickle.dumps(model)))) == set(vars(model)) == names
