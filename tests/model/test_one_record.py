"""The compiled way of a single dict gives what a frame gives, in any thread."""

import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix

from imblearn_eus import save_model
from imblearn_eus._model import trees
from imblearn_eus._model.encoded import EncodedRows, OneRow, Scaler
from imblearn_eus._model.made_columns import OPERATIONS, Formula, Key, MadeTrees, Rates
from imblearn_eus._model.members import Stack
from imblearn_eus._model.trees import Trees
from imblearn_eus.metrics import MaxFlagged
from tests.samples import auto, dated_panel, needs_auto, run_python

pytestmark = needs_auto


@pytest.fixture(autouse=True)
def compiled_from_the_first_row(monkeypatch):
    monkeypatch.setattr(trees, "_PLAIN_ROWS", 0)


def to_records(X):
    return X.astype({"when": str}).to_dict("records")


@pytest.fixture(scope="module", params=[2, 3])
def fitted(request):
    """A model with a history, and rows of known and of new days and subjects."""
    X, y = dated_panel()
    X = X.assign(shop=[f"s{n}" for n in np.arange(len(X)) * 7 % 90])
    settings = {"objective": MaxFlagged(0.1)}
    if request.param == 3:
        y, settings = y + 2 * (X["x"] < -1) * (1 - y), {"families": ["svm", "forest"]}
    model = auto(time="when", group="key", **settings).fit(X, y)
    new = X[:60].copy()
    new.loc[::2, "key"] += 1000
    new.loc[::3, "when"] += np.timedelta64(200, "D")
    return model, new.assign(x=new["x"].mask(new.index % 11 == 0, 1e12))


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
def test_a_dict_gets_the_answer_of_its_row_in_a_frame(fitted, method, monkeypatch):
    (model, X), seen, values = fitted, set(), Stack.values
    expected = getattr(model, method)(X)
    monkeypatch.setattr(Stack, "values", lambda s, X: seen.add(type(X)) or values(s, X))
    found = [getattr(model, method)(record) for record in to_records(X)]
    assert_allclose(np.concatenate(found), expected, rtol=1e-9, atol=1e-9)
    assert seen == {OneRow}


def test_threads_may_share_a_model_that_has_just_been_loaded(fitted):
    (model, X), filters = fitted, list(warnings.filters)
    # Single dicts, lists and reasons take three ways, and fill other caches.
    jobs = [
        (method, rows, *arguments)
        for record in to_records(X[:24])
        for method, rows, *arguments in [
            ("predict_proba", record),
            ("predict_proba", [record, record]),
            ("explain", record, 1),
        ]
    ]
    expected = [getattr(model, name)(*given) for name, *given in jobs]
    fresh, interval = pickle.loads(pickle.dumps(model)), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(lambda job: getattr(fresh, job[0])(*job[1:]), jobs))
    finally:
        sys.setswitchinterval(interval)
    for own, other in zip(found, expected, strict=True):
        assert_allclose(own, other, atol=1e-12)
    assert warnings.filters == filters
    assert fresh.fingerprint_ == model.fingerprint_


def test_the_loops_give_the_views_and_the_made_columns_of_numpy(monkeypatch):
    rng = np.random.default_rng(0)
    dense = np.c_[rng.normal(size=200), rng.integers(-9, 9, 200), rng.random(200) < 0.2]
    scaler = Scaler.fit(dense, np.arange(200), np.random.RandomState(0))
    dense[:4, :2] = [1e300, -1e300], [-1e300, 0], [0, 0], [2.5, 2.5]
    sparse = csr_matrix(np.eye(7)[rng.integers(7, size=200), 1:])
    rows = EncodedRows(dense, sparse, scaler)
    keys = Key(1, 2, False, 11, 1), Key(1, 5, True, 5, 2), Key(2, 3, False, 2, 2)
    rates = [
        Rates(own, size, np.arange(size), rng.random(size, "f4"))
        for own, size in [(keys[:1], 11), (keys[:2], 23), (keys[1:], 10)]
    ]
    formulas = [Formula(name, 0, 1) for name in OPERATIONS]
    made = MadeTrees(rates, formulas, Trees(*[np.zeros(1)] * 5))
    viewed = []
    monkeypatch.setattr(MadeTrees, "values", lambda _, X: viewed.append(X) or [0])
    singles = [OneRow(dense[[i]], sparse[[i]], scaler) for i in range(200)]
    assert_allclose(np.vstack([row.scaled for row in singles]), rows.scaled, atol=1e-12)
    for member in made, replace(made, rates=[]), replace(made, formulas=[]):
        viewed.clear()
        for row in singles:
            member.score_one(row)
        assert_array_equal(np.hstack(viewed), member.view(rows))


@pytest.mark.parametrize("fitted", [2], indirect=True)
def test_predicting_a_few_rows_imports_nothing_that_only_a_fit_needs(fitted, tmp_path):
    code = """
import sys
from imblearn_eus._cli import main

assert not main(["predict", *sys.argv[1:]])
print(*sys.modules)
"""
    save_model(fitted[0], tmp_path / "m.eus")
    fitted[1][1:4].to_csv(tmp_path / "new.csv", index=False)
    unwanted = {"imblearn", "numba", "lightgbm", "matplotlib", "skops", "jinja2"}
    imported = run_python(code, tmp_path / "m.eus", tmp_path / "new.csv").split()
    assert not {*unwanted, "sklearn.datasets"}.intersection(imported)
