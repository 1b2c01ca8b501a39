import json
import os
import pickle
import zipfile
from importlib import import_module

import joblib
import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import FunctionTransformer

import imblearn_eus
from imblearn_eus import load_model, save_model
from imblearn_eus._base.saved import FORMAT_VERSION
from imblearn_eus._model.foreign import trusted_types
from tests.samples import eus, needs_auto, signal
from tests.saved.models import MODELS, answers
from tests.saved.table_models import TABLE_MODELS

skops_io = pytest.importorskip("skops.io")
pd = pytest.importorskip("pandas")

X, Y = signal(n_majority=150, n_minority=50, shift=1.5)
NOTE = "imblearn-eus.json"


class Doubler(TransformerMixin, BaseEstimator):
    n_restored = 0

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return 2 * X

    def __setstate__(self, state):
        Doubler.n_restored += 1


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.fixture(scope="module")
def model():
    return eus().fit(X, Y)


@pytest.fixture
def file(model, tmp_path):
    save_model(model, tmp_path / "model.eus")
    return tmp_path / "model.eus"


def rewrite(file, name, change):
    with zipfile.ZipFile(file) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, change(content) if part == name else content)


@pytest.mark.parametrize(
    "name", [*MODELS, *(pytest.param(n, marks=needs_auto) for n in TABLE_MODELS)]
)
def test_every_kind_of_model_is_trusted_and_answers_as_before(name, tmp_path):
    model, rows = (MODELS | TABLE_MODELS)[name]()
    save_model(model, file := tmp_path / "model.eus")
    named = set(skops_io.get_untrusted_types(file=file))
    assert not named - set(trusted_types()), "add these to _model.foreign.py"
    loaded = load_model(file)
    assert type(loaded) is type(model)
    found = answers(loaded, rows)
    for key, expected in answers(model, rows).items():
        assert_array_equal(found[key], expected, err_msg=key)


def test_every_trusted_name_exists():
    for name in trusted_types():
        module, _, attribute = name.rpartition(".")
        assert callable(getattr(import_module(module), attribute))


def test_the_file_records_its_format_and_versions(file):
    with zipfile.ZipFile(file) as archive:
        note = json.loads(archive.read(NOTE))
    assert note["format"] == FORMAT_VERSION
    assert note["versions"]["imblearn-eus"] == imblearn_eus.__version__
    assert note["versions"]["numpy"] == np.__version__


@pytest.mark.parametrize("trusted", [Doubler, f"{__name__}.Doubler"])
def test_a_type_off_the_list_is_named_and_not_run_unless_trusted(trusted, tmp_path):
    model = make_pipeline(Doubler(), eus()).fit(X, Y)
    model[0].used = True  # An object without attributes is restored without a call.
    save_model(model, file := tmp_path / "model.eus")
    Doubler.n_restored = 0
    with pytest.raises(ValueError, match=r"not trusted: \S+\.Doubler\. .*trusted="):
        load_model(file)
    assert Doubler.n_restored == 0
    assert_array_equal(load_model(file, trusted=[trusted]).predict(X), model.predict(X))
    assert Doubler.n_restored == 1


def test_a_function_off_the_list_is_refused(tmp_path):
    model = eus().fit(X, Y)
    model.extra = FunctionTransformer(os.mkdir)
    save_model(model, tmp_path / "model.eus")
    with pytest.raises(ValueError, match=r"not trusted: \w+\.mkdir"):
        load_model(tmp_path / "model.eus")


@pytest.mark.parametrize("how", ["pickle", "text", "joblib", "zlib", "gzip", "xz"])
def test_a_pickle_is_refused_unread(how, tmp_path):
    file, value = tmp_path / "model.eus", MakesFolder(tmp_path / "made")
    if how in ("pickle", "text"):
        file.write_bytes(pickle.dumps(value, protocol=0 if how == "text" else None))
    else:
        joblib.dump(value, file, compress=0 if how == "joblib" else how)
    with pytest.raises(ValueError, match=r"a pickle.*pass it to save_model"):
        load_model(file)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_a_truncated_file_is_refused(file, share):
    content = file.read_bytes()
    file.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match="cut short or damaged"):
        load_model(file)


def test_a_changed_byte_is_refused_or_changes_nothing(file, model):
    content, n_refused = file.read_bytes(), 0
    for place in np.linspace(0, len(content) - 1, 60).astype(int):
        changed = bytearray(content)
        changed[place] ^= 0xFF
        file.write_bytes(changed)
        try:
            loaded = load_model(file)
        except ValueError as error:
            n_refused += 1
            message = str(error)
        else:
            message = str(file)
            assert_array_equal(loaded.decision_function(X), model.decision_function(X))
        assert message.startswith(str(file))
    assert n_refused > 30


def test_foreign_files_are_refused(model, tmp_path):
    (tmp_path / "table").write_text("a,b\n1,2\n")
    (tmp_path / "empty").touch()
    skops_io.dump(model, tmp_path / "skops")
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.writestr("table.csv", "a,b\n")
    for file in tmp_path.iterdir():
        with pytest.raises(ValueError, match=r"not a model file|is empty"):
            load_model(file)


def test_a_newer_format_is_refused_before_its_content_is_read(file):
    newer = {"format": FORMAT_VERSION + 1, "versions": {"imblearn-eus": "9.0"}}
    rewrite(file, NOTE, lambda _: json.dumps(newer))
    rewrite(file, "schema.json", lambda _: "unknown")
    with pytest.raises(ValueError, match=r"imblearn-eus 9\.0.*Upgrade imblearn-eus"):
        load_model(file)


def test_content_that_this_skops_cannot_read_names_the_versions(file):
    rewrite(file, "schema.json", lambda text: text.replace(b"DictNode", b"NewNode"))
    with pytest.raises(ValueError, match=r"saved with imblearn-eus .*skops \d"):
        load_model(file)


def test_a_failed_save_leaves_the_old_file(file):
    before = file.read_bytes()
    unnamed = make_pipeline(FunctionTransformer(lambda X: X), eus()).fit(X, Y)
    with pytest.raises(ValueError, match="<lambda>"):
        save_model(unnamed, file)
    with pytest.raises(NotFittedError):
        save_model(eus(), file)
    with pytest.raises(TypeError, match="fitted estimator; got str"):
        save_model(str(file), file)
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == before
