"""``explain`` and ``feature_importances_`` name the columns that decide."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus import TableEncoder
from imblearn_eus._model import reasons
from imblearn_eus.exceptions import LabelLeakWarning
from tests.samples import auto, needs_auto

pd = pytest.importorskip("pandas")
pytestmark = needs_auto


def customers(n=500, seed=0):
    """A customer leaves for many calls, for the gold plan, or after an angry note."""
    rng = np.random.default_rng(seed)
    cause = rng.choice(["calls", "plan", "note", ""], n, p=[0.07, 0.07, 0.07, 0.79])
    words = ["thanks", "please", "call", "later", "bill", "today", "about", "order"]
    notes = [" ".join(rng.choice(words, 6)) for _ in range(n)]
    X = pd.DataFrame(
        {
            "id": np.arange(n),
            "noise": rng.normal(size=n),
            "calls": rng.normal(size=n) + 5 * (cause == "calls"),
            "plan": np.where(cause == "plan", "gold", rng.choice(["red", "blue"], n)),
            "note": pd.Series(notes) + np.where(cause == "note", " furious", ""),
        }
    )
    return X, np.where(cause == "", "stayed", "left"), cause


X, Y, _ = customers()
NEW, _, CAUSE = customers(120, seed=1)


@pytest.fixture(scope="module")
def model():
    return auto().fit(X, Y)


@pytest.fixture
def unbalanced(monkeypatch):
    """Leave out the last step, which would make any parts add up."""
    monkeypatch.setattr(reasons, "_balance", lambda parts, scores: parts)


def share_of_right_reasons(model, rows=NEW, causes=("calls", "plan", "note")):
    tops = model.explain(rows, "left").drop(columns="baseline").idxmax(axis="columns")
    return np.mean((tops == CAUSE)[np.isin(CAUSE, causes)])


def test_rows_add_up_to_the_decision_function(model):
    rows = NEW.set_axis(range(900, 1020)).iloc[:, ::-1]
    parts = model.explain(rows)
    assert list(parts) == [*X, "baseline"]
    assert parts.index.equals(rows.index)
    assert_allclose(parts.sum(axis="columns"), model.decision_function(rows), atol=1e-9)
    assert not parts["id"].any()
    assert parts["baseline"].nunique() == 1
    assert parts["baseline"][900] == pytest.approx(
        model.decision_function(X).mean(), abs=0.1
    )
    assert_allclose(model.explain(rows, "left"), -parts)
    assert_allclose(model.explain(rows[7:8]), parts[7:8], atol=1e-4)


@pytest.mark.usefixtures("unbalanced")
@pytest.mark.parametrize(
    ("family", "error"),
    [
        ("svm", 0.3),
        ("linear", 1e-9),
        ("forest", 1e-4),
        ("boosting", 1e-4),
        (DecisionTreeClassifier(max_depth=4), 1e-9),
    ],
)
def test_each_family_gives_the_true_reason(family, error):
    model = auto(families={"only": family}).fit(X, Y)
    assert share_of_right_reasons(model) >= 0.9
    totals = model.explain(NEW).sum(axis="columns")
    assert_allclose(totals, model.decision_function(NEW), atol=error)


def test_importances_are_by_source_column(model):
    importances = dict(zip(X, model.feature_importances_, strict=True))
    assert sum(importances.values()) == pytest.approx(1)
    assert importances.pop("id") == 0
    assert 3 * importances.pop("noise") < min(importances.values())


@pytest.mark.usefixtures("unbalanced")
def test_more_than_two_classes():
    y = np.where(
        X["plan"] == "gold", "gold", np.where(X["calls"] > 2.5, "busy", "calm")
    )
    with pytest.warns(LabelLeakWarning, match="'plan'"):
        model = auto(families=["linear", "boosting"]).fit(X.drop(columns="note"), y)
    decision, predicted = model.decision_function(NEW), model.predict(NEW)
    for place, label in enumerate(model.classes_):
        totals = model.explain(NEW, label).sum(axis="columns")
        assert_allclose(totals, decision[:, place], atol=1e-4)
    parts = model.explain(NEW, predicted)
    assert_allclose(parts.sum(axis="columns"), decision.max(axis=1), atol=1e-4)
    assert set(parts[predicted == "gold"].idxmax(axis="columns")) == {"plan"}
    for label, message in (
        (None, "pass the one to explain"),
        ("idle", "'idle' is not one of the classes"),
        (["calm", "busy"], "each of the 120 rows"),
    ):
        with pytest.raises(ValueError, match=message):
            model.explain(NEW, label)


@pytest.mark.usefixtures("unbalanced")
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_an_encoder_that_mixes_columns(library):
    def convert(frame):
        frame = frame.astype({"plan": "category"})
        frame["day"] = pd.date_range("2024", periods=len(frame), tz="Asia/Seoul")
        return frame if library == "pandas" else polars.from_pandas(frame)

    polars, skops = pytest.importorskip("polars"), pytest.importorskip("skops.io")
    encoder = make_column_transformer(
        (PCA(), ["noise", "calls"]), (OneHotEncoder(), ["plan"])
    )
    model = auto(families=["linear"], encoder=encoder).fit(convert(X), Y)
    saved = skops.dumps(model._reference)
    model._reference = skops.loads(saved, skops.get_untrusted_types(data=saved))
    rows = convert(NEW)
    parts = model.explain(rows)
    assert list(parts) == [*X, "day", "baseline"]
    assert_allclose(parts.sum(axis="columns"), model.decision_function(rows), atol=1e-9)
    assert_allclose(parts[["id", "note", "day"]], 0, atol=1e-12)
    assert share_of_right_reasons(model, rows, ["calls", "plan"]) >= 0.9
    assert set(np.argsort(model.feature_importances_)[-2:]) == {2, 3}


@pytest.mark.usefixtures("unbalanced")
@pytest.mark.parametrize(
    ("width", "parameters"),
    [
        (20, {"families": ["linear", "boosting"]}),
        (300, {"families": ["linear", "boosting"]}),
        (300, {"families": {"own": LogisticRegression()}}),
        (20, {"families": ["linear"], "encoder": MaxAbsScaler()}),
    ],
)
def test_sparse_rows(width, parameters):
    matrix = sparse.random(400, width, 0.04, "lil", random_state=0)
    matrix[:70, 7], y = 1, np.arange(400) < 60
    model = auto(**parameters).fit(matrix.tocsr(), y)
    parts = model.explain(matrix[:10])
    totals = parts.sum(axis="columns")
    assert_allclose(totals, model.decision_function(matrix[:10]), atol=1e-4)
    assert set(parts.idxmax(axis="columns")) == {7}


def test_a_source_column_that_is_named_baseline():
    rows = X[["calls", "noise"]].rename(columns={"noise": "baseline"})
    model = auto(families=["linear"], encoder=TableEncoder()).fit(rows, Y)
    assert list(model.explain(rows[:1])) == ["calls", "baseline", "baseline_"]
