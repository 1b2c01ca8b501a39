"""The fast evaluators, against the NumPy that reads the file by itself."""

import re
from dataclasses import fields

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from imblearn_eus import save_model
from imblearn_eus._base import records
from imblearn_eus._base.checks import has_numba
from imblearn_eus._model import specification
from imblearn_eus.metrics import Cost, MaxFlagged
from tests.samples import (
    ROOT,
    RULES,
    auto,
    dated_panel,
    eus,
    eus_cv,
    hybrid,
    needs_auto,
    signal,
    three_classes,
)

# Enough rows for the compiled loops, and some far from the training rows.
NEW = np.random.default_rng(1).normal(size=(100, 3)) * np.geomspace(1, 9, 100)[:, None]


def check(model, folder, rows=NEW, encoded=(NEW, NEW[:, :0])):
    save_model(model, folder / "model.eus")
    saved = specification.read(folder / "model.eus")
    expected = specification.decision_function(saved, *encoded)
    exact = has_numba()  # Without numba, exp is float32.
    tolerance = {"atol": 1e-9 if exact else 1e-4, "rtol": 0}
    assert_allclose(model.decision_function(rows), expected, **tolerance)
    if "calibration" in saved["predictor"]:
        place = list(model.classes_).index(model.minority_class_)
        probability = specification.minority_probability(saved, expected, encoded[0])
        assert_allclose(model.predict_proba(rows)[:, place], probability, **tolerance)


@pytest.mark.parametrize("model", [eus_cv(), auto(families=["linear"])])
def test_row_costs(model, tmp_path):
    frame = pytest.importorskip("pandas").DataFrame
    (X, y), rows = signal(), np.abs(NEW)
    model.set_params(objective=Cost("b", 2)).fit(frame(np.abs(X), columns=[*"abc"]), y)
    check(model, tmp_path, frame(rows, columns=[*"abc"]), (rows, rows[:, :0]))


def flipped():
    X, y = signal()
    return X, 1 - y


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("data", [signal, flipped, three_classes])
@pytest.mark.parametrize("break_ties", [False, True])
def test_eus(rule, data, break_ties, tmp_path):
    model = eus(estimator=SVC(break_ties=break_ties), aggregation=rule)
    check(model.fit(*data()), tmp_path)


@pytest.mark.parametrize("data", [signal, flipped])
def test_eus_cv(data, tmp_path):
    check(eus_cv(n_best=12).fit(*data()), tmp_path)


@pytest.mark.parametrize("objective", [None, "accuracy", "f1"])
@pytest.mark.parametrize("data", [signal, flipped])
def test_hybrid(objective, data, tmp_path):
    check(hybrid(objective=objective).fit(*data()), tmp_path)


@needs_auto
@pytest.mark.parametrize("family", ["svm", "linear", "forest", "boosting"])
@pytest.mark.parametrize("data", [flipped, three_classes])
@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.SchemaDriftWarning")
def test_each_family(family, data, tmp_path):
    check(auto(families=[family], cv=2).fit(*data()), tmp_path)


@needs_auto
def test_a_stack_on_dense_and_sparse_columns(tmp_path):
    import pandas as pd

    X, y = signal(n_majority=300, n_minority=100)
    shops = np.random.default_rng(0).integers(60, size=len(y)) + 20 * y
    table = pd.DataFrame(X, columns=list("abc")).assign(shop=[f"s{s}" for s in shops])
    model = auto().fit(table, y)
    parsed = model._reader.parse(table)
    dense, sparse = parsed.dense(slice(None)), parsed.sparse(slice(None)).toarray()
    assert sparse.any()
    assert len(model._stacks[0].members) > 1
    check(model, tmp_path, table, (dense, sparse))


@needs_auto
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_history(n_classes, tmp_path):
    table, y = dated_panel()
    labels = y if n_classes == 2 else np.where(table["x"] < -1, 2, y)
    objective = MaxFlagged(0.1) if n_classes == 2 else "f1"
    model = auto(families=["forest"], objective=objective).fit(table, labels)
    assert model._history.subject
    assert any(model._history.forests)
    rows = dated_panel(1, 100, first_day=50, first_key=75)[0]
    seconds = rows["when"].to_numpy().astype("M8[s]").astype(float)
    dense, raw = model.encoder_.transform(rows), {0: seconds, 1: rows["key"].map(str)}
    save_model(model, tmp_path / "model.eus")
    saved = specification.read(tmp_path / "model.eus")
    expected = specification.decision_function(saved, dense, dense[:, :0], raw)
    assert_allclose(model.decision_function(rows), expected, atol=1e-6)


def test_the_formats_page_names_every_record_and_field():
    page = (ROOT / "docs/format.md").read_text(encoding="utf-8")
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    needed = {*records._RECORDS, *records._BUILDERS}
    needed |= {each.name for cls in records._RECORDS.values() for each in fields(cls)}
    assert {"trees", "offset"} < needed
    assert needed - words == set()
