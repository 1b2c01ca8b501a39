"""A fitted pipeline of `compare` can be kept. Release 0.2 wrote those in format-2."""

import pickle
from pathlib import Path

import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("pandas")
pytest.importorskip("rich")
pytest.importorskip("lightgbm")
pytest.importorskip("skops")

from imblearn_eus import compare, load_model, save_model

FILES = sorted(Path(__file__).parent.glob("format-2/*/*.*"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_tuned_opponents_of_format_2_answer_as_recorded(file):
    if file.parent.name != sklearn.__version__:
        pytest.skip(f"needs scikit-learn {file.parent.name}")
    model, rows, expected = pickle.loads(file.with_suffix(".pkl").read_bytes())
    model = load_model(file) if file.suffix == ".eus" else model
    model = pickle.loads(pickle.dumps(model))
    assert_array_equal(model.predict(rows), expected.pop("predict"))
    assert expected
    for method, answers in expected.items():
        assert_allclose(getattr(model, method)(rows), answers, atol=1e-9)


@pytest.mark.parametrize("name", ["smote", "bagging", "smote_tuned", "boosting"])
def test_todays_name_no_private_module_and_load_untrusted(table, name, tmp_path):
    X, y = table
    model = compare(X, y, methods=[name], cv=2).pipeline(name).fit(X, y)
    assert b"imblearn_eus._" not in pickle.dumps(model)
    save_model(model, tmp_path / "model.eus")
    loaded = load_model(tmp_path / "model.eus")
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
