import datetime as dt
import json
import os
import pickle
import pickletools
import re
import zipfile
from importlib import import_module
from io import BytesIO

import joblib
import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import imblearn_eus
from imblearn_eus import load_model, save_model
from imblearn_eus._base.records import hash_array
from imblearn_eus._base.saved import FORMAT_VERSION
from imblearn_eus._model import file as model_file
from imblearn_eus._model.foreign import trusted_types
from imblearn_eus.metrics import g_mean_score
from tests.samples import auto, eus, eus_cv, needs_auto, run_python, signal
from tests.saved.models import MODELS, answers
from tests.saved.table_models import TABLE_MODELS, WITH_OBJECTS

skops_io = pytest.importorskip("skops.io")
pd = pytest.importorskip("pandas")

X, Y = signal(n_majority=150, n_minority=50, shift=1.5)
EVERY_MODEL = MODELS | TABLE_MODELS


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


def reloaded(model, folder):
    save_model(model, folder / "again.eus")
    return load_model(folder / "again.eus")


def description_of(file):
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read("model.json"))


def nodes_of(node):
    """Yield every JSON object, however deep."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from nodes_of(child)


def forge(file, kind, name, change):
    """Change a field of the first record of a kind, and leave the file well formed."""
    with zipfile.ZipFile(file) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    description = json.loads(parts["model.json"])
    node = next(n for n in nodes_of(description) if n.get("$") == kind)
    if isinstance(node[name], dict) and node[name].get("$") == "array":
        array = change(np.load(BytesIO(parts[f"arrays/{node[name]['name']}.npy"])))
        np.save(buffer := BytesIO(), array)
        node[name]["name"] = hash_array(array)
        parts[f"arrays/{hash_array(array)}.npy"] = buffer.getvalue()
    else:
        node[name] = change(node[name])
    with zipfile.ZipFile(file, "w") as archive:
        for part, content in (parts | {"model.json": json.dumps(description)}).items():
            archive.writestr(part, content)


@pytest.mark.parametrize(
    "name",
    [n if n in MODELS else pytest.param(n, marks=needs_auto) for n in EVERY_MODEL],
)
def test_every_kind_of_model_answers_as_before_and_names_no_class(name, tmp_path):
    model, rows = EVERY_MODEL[name]()
    save_model(model, file := tmp_path / "model.eus")
    loaded = load_model(file)
    assert type(loaded) is type(model)
    found = answers(loaded, rows)
    for key, expected in answers(model, rows).items():
        assert_array_equal(found[key], expected, err_msg=key)
    assert getattr(loaded, "fingerprint_", None) == description_of(file)["fingerprint"]

    with zipfile.ZipFile(file) as archive:
        others = {n for n in archive.namelist() if not n.endswith(".npy")}
        text = archive.read("model.json").decode()
    assert others == {"model.json"} or re.search(WITH_OBJECTS, name)
    assert not re.search(r"imblearn_eus|sklearn\.|Classifier", text)
    strings = [arg for _, arg, _ in pickletools.genops(pickle.dumps(model))]
    assert not [s for s in strings if str(s).startswith("imblearn_eus._")]


@needs_auto
def test_a_default_model_needs_neither_skops_nor_lightgbm_nor_numba(tmp_path):
    models = auto().fit(X, Y), eus(estimator=SVC(C=3)).fit(X, Y)
    for number, model in enumerate(models):
        save_model(model, tmp_path / f"{number}.eus")
    code = """
import sys
sys.modules.update(skops=None, lightgbm=None, numba=None)
from imblearn_eus import load_model, save_model
for file in sys.argv[1:]:
    save_model(load_model(file), file)
    print(load_model(file).decision_function([[1, 1, 1]])[0])
"""
    found = run_python(code, tmp_path / "0.eus", tmp_path / "1.eus").split()
    expected = [model.decision_function([[1, 1, 1]])[0] for model in models]
    assert list(map(float, found)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "make",
    [
        eus,
        eus_cv,
        pytest.param(auto, marks=needs_auto),
        lambda **params: eus(estimator=RandomForestClassifier(2), **params),
    ],
)
def test_the_fingerprint_follows_what_predicts_and_nothing_else(make):
    model = make().fit(X, Y)
    assert make(n_jobs=1).fit(X, Y).fingerprint_ == model.fingerprint_
    assert pickle.loads(pickle.dumps(model)).fingerprint_ == model.fingerprint_
    assert make(random_state=1).fit(X, Y).fingerprint_ != model.fingerprint_
    if hasattr(model, "with_threshold"):
        assert model.with_threshold(0.1).fingerprint_ != model.fingerprint_
    assert not hasattr(make(), "fingerprint_")


def test_the_manifest_tells_of_the_training_table(tmp_path):
    def manifest(table):
        labels = pd.Series(np.where(Y, "left", "stayed"), name="churn")
        save_model(eus_cv().fit(table, labels), tmp_path / "model.eus")
        return description_of(tmp_path / "model.eus")["model"]["manifest"]

    table = pd.DataFrame(X, columns=list("abc"))
    first = manifest(table)
    assert (first["label"], first["rows"]) == ("churn", 200)
    assert first["class_rows"] == [50, 150]
    assert abs(dt.date.fromisoformat(first["date"]) - dt.date.today()).days <= 1
    assert manifest(table.copy())["table_hash"] == first["table_hash"]
    table.iloc[137, 1] += 1e-9
    assert manifest(table)["table_hash"] != first["table_hash"]


def test_keys_that_are_no_text_come_back_equal(tmp_path):
    weights, counts = {False: 5, True: 1}, {False: 40, True: 30}
    for member in LogisticRegression(class_weight=weights), SVC(class_weight=weights):
        model = eus(estimator=member, sampling_strategy=counts).fit(X, Y == 1)
        piped = make_pipeline(SelectKBest(k=2), model).fit(X, Y == 1)
        for loaded in reloaded(model, tmp_path), reloaded(piped, tmp_path)[-1]:
            assert loaded.estimator.class_weight == weights
            assert loaded.sampling_strategy == counts


@needs_auto
@pytest.mark.parametrize(
    "names",
    [
        [("a", 1), ("a", 2), ("b", 1)],
        [dt.date(2024, month, 1) for month in (1, 2, 3)],
        pd.date_range("2024-01-01", periods=3, tz="Europe/Oslo"),
        pd.period_range("2024-01", periods=3, freq="M"),
        pd.interval_range(0, 3),
    ],
)
def test_columns_may_have_names_of_any_type(names, tmp_path):
    table = pd.DataFrame(X, columns=pd.Index(names))
    model = auto(families=["linear"]).fit(table, Y)
    loaded = reloaded(model, tmp_path)
    assert loaded.columns_ == model.columns_
    assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(eus(), cv=2),
        CalibratedClassifierCV(eus(), cv=2, method="isotonic"),
        TunedThresholdClassifierCV(eus(), cv=2),
        VotingClassifier([("a", eus()), ("b", eus_cv())], voting="soft"),
        TunedThresholdClassifierCV(eus(), cv=2, scoring=make_scorer(g_mean_score)),
        GridSearchCV(eus(), {"n_estimators": range(1, 3)}, cv=2),
        GridSearchCV(eus(), {"n_estimators": [2]}, cv=2, scoring="average_precision"),
        eus_cv(cv=[(range(100), range(100, 200)), (range(100, 200), range(100))]),
        make_pipeline(
            ColumnTransformer([("own", "passthrough", pd.Index(["a", "c"]))]), eus()
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_what_the_recipes_advise_is_trusted(model, tmp_path):
    table = pd.DataFrame(X, columns=list("abc"))
    expected = model.fit(table, Y).predict_proba(table)
    assert_array_equal(reloaded(model, tmp_path).predict_proba(table), expected)


def put(place, value):
    def change(array):
        array[place] = value
        return array

    return change


def without(name):
    return lambda parts: {key: part for key, part in parts.items() if key != name}


@pytest.fixture(scope="module")
def by_family():
    names = "svm", "linear", "forest"
    return {name: auto(families=[name], cv=2).fit(X, Y) for name in names}


@needs_auto
@pytest.mark.parametrize(
    ("family", "kind", "name", "change", "cause"),
    [
        ("forest", "trees", "offset", put(0, 10**9), "children of node 0"),
        ("forest", "trees", "offset", put(0, 0), "children of node 0"),
        ("forest", "trees", "feature", put(0, 3), "feature holds an index"),
        ("forest", "trees", "bounds", put(-1, 2), "bounds must rise"),
        ("forest", "trees", "value", lambda a: a[:-1], "has shape"),
        ("forest", "trees", "offset", lambda a: a.astype(int), "wrong types"),
        ("forest", "stack", "weights", lambda a: a[:0], "weights has shape"),
        ("forest", "stack", "members", lambda _: [3], "members cannot be"),
        ("forest", "stack", "$", lambda _: "new", "unknown kind 'new'"),
        ("svm", "centres", "coef", lambda a: a[:1], "coef has shape"),
        ("svm", "centres", "feature_weights", lambda a: a[:1], "feature_weights has"),
        ("linear", "linear", "coef", lambda a: a[:-1], "coef has shape"),
        ("linear", "linear", "intercept", lambda _: "1", "intercept cannot be"),
        ("linear", "classes", "positions", put(0, 2), "positions holds an index"),
        ("linear", "classes", "positions", np.atleast_2d, "positions has shape"),
        ("linear", "reader", "transformer", lambda _: 1, "transformer cannot be"),
        ("linear", "numeric_column", "$", lambda _: "stack", "unexpected keyword"),
        ("linear", "auto", "predictor", without("calibration"), "calibration"),
        ("linear", "scaler", "knots", lambda a: a.T, "knots has shape"),
    ],
)
def test_a_well_formed_file_with_a_wrong_part_is_refused(
    by_family, family, kind, name, change, cause, tmp_path
):
    save_model(by_family[family], file := tmp_path / "model.eus")
    forge(file, kind, name, change)
    with pytest.raises(ValueError, match=f"no valid model: .*{cause}"):
        load_model(file)


@pytest.mark.parametrize(
    ("name", "change"),
    [("cells", put(-1, 10**4)), ("cells", np.flip), ("vectors", lambda a: a[:-1])],
)
def test_a_kernel_table_is_checked(file, name, change):
    forge(file, "kernel_table", name, lambda array: change(array.astype(int)))
    with pytest.raises(ValueError, match="no valid model: cells"):
        load_model(file)


def test_a_blend_is_checked(tmp_path):
    save_model(eus_cv().fit(X, Y), file := tmp_path / "model.eus")
    forge(file, "svm", "support", put(0, 10**6))
    with pytest.raises(ValueError, match="no valid model: support holds an index"):
        load_model(file)


def test_an_array_with_other_numbers_is_refused(file):
    table = next(n for n in nodes_of(description_of(file)) if "intercepts" in n)
    name = f"arrays/{table['intercepts']['name']}.npy"
    rewrite(file, name, lambda content: content[:-8] + bytes(8))
    with pytest.raises(ValueError, match=r"the array \w+ has been changed"):
        load_model(file)


def test_only_a_small_model_may_be_compressed(file, model, monkeypatch):
    monkeypatch.setattr(model_file, "_MOST_UNPACKED", 1000)
    with pytest.raises(ValueError, match="would unpack to"):
        load_model(file)
    save_model(model, file)
    assert load_model(file).fingerprint_ == model.fingerprint_


def test_every_trusted_name_exists():
    for name in trusted_types():
        module, _, attribute = name.rpartition(".")
        if attribute != "_TemperatureScaling":  # It is new in scikit-learn 1.8.
            assert callable(getattr(import_module(module), attribute))


def test_the_file_records_its_format_and_versions(file):
    note = description_of(file)
    assert note["format"] == FORMAT_VERSION
    assert note["saved_with"]["imblearn-eus"] == imblearn_eus.__version__
    assert note["saved_with"]["numpy"] == np.__version__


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
    newer = {"format": FORMAT_VERSION + 1, "saved_with": {"imblearn-eus": "9.0"}}
    rewrite(file, "model.json", lambda _: json.dumps(newer))
    with pytest.raises(ValueError, match=r"imblearn-eus 9\.0.*Upgrade imblearn-eus"):
        load_model(file)


def test_objects_that_this_skops_cannot_read_name_the_versions(tmp_path):
    model = eus(estimator=LogisticRegression()).fit(X, Y)
    save_model(model, file := tmp_path / "model.eus")
    rewrite(file, "objects.skops", lambda text: text.replace(b"DictNode", b"SomeNode"))
    with pytest.raises(ValueError, match=r"saved with imblearn-eus .*skops \d"):
        load_model(file)


def test_a_failed_save_leaves_the_old_file(file):
    before = file.read_bytes()
    unnamed = make_pipeline(FunctionTransformer(lambda X: X), eus()).fit(X, Y)
    with pytest.raises(ValueError, match="<lambda>"):
        save_model(unnamed, file)
    with pytest.raises(FileNotFoundError, match=r"no folder \S+absent "):
        save_model(eus().fit(X, Y), file.parent / "absent" / "model.eus")
    with pytest.raises(NotFittedError):
        save_model(eus(), file)
    with pytest.raises(TypeError, match="fitted estimator; got str"):
        save_model(str(file), file)
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == before
