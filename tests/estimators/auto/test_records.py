"""Dicts give what the same rows in a frame give."""

import json
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import StandardScaler

from imblearn_eus import TableEncoder
from tests.samples import auto, eus

pd = pytest.importorskip("pandas")

N = 400


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(
        rng.integers(9000, size=N), "h"
    )
    customer, size = rng.integers(120, size=N), rng.normal(size=N)
    X = pd.DataFrame(
        {
            "customer_id": [f"cust{n}" for n in customer],
            "size": np.where(rng.random(N) < 0.1, np.nan, size),
            "years": [
                *rng.choice(["1", "2", "5", "30+", "some"], N - 2),
                *["secret"] * 2,
            ],
            "fee": [f"${x:,.2f}" for x in rng.lognormal(7, size=N)],
            "member": rng.random(N) < 0.3,
            "plan": [*rng.choice(["Basic", "Plus", None], N - 1), "Bespoke"],
            "shop": [f"{n:05}" for n in rng.integers(7000, 7150, size=N)],
            "family": np.where(customer < 3, "Quixote", "none given"),
            "start": start.astype(str),
            "end": (start + pd.to_timedelta(customer, "D")).strftime(
                "%d/%m/%y %I:%M %p"
            ),
            "note": [
                " ".join(rng.choice([f"{c}ing" for c in "abcdefgh"], 6))
                for _ in range(N)
            ],
        }
    )
    return X, size + 2 * rng.normal(size=120)[customer] > 2


@pytest.fixture(scope="module")
def model(data):
    return auto(families=["linear"], cv=3, time="start", group="customer_id").fit(*data)


def to_records(X):
    return json.loads(X.to_json(orient="records", double_precision=15))


def outcome(method, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return method(X).round(9).tolist(), [str(w.message) for w in caught]
        except ValueError as error:
            return str(error)


def test_one_record_is_encoded_to_the_same_bits_as_a_frame(data):
    encoder = TableEncoder(standardize=True)
    records = to_records(data[0])
    table = encoder._fit_parse(pd.DataFrame(records))
    dense, sparse = table.dense(), table.sparse().toarray()
    for row, record in enumerate(records[:150]):
        encoded = encoder._encoding.encode_record(record)
        assert_array_equal(encoded.dense()[0], dense[row])
        assert_array_equal(encoded.sparse().toarray()[0], sparse[row])


def test_records_give_the_answers_of_a_frame(data, model):
    X = data[0][:40]
    records, expected = to_records(X), model.decision_function(X)
    assert model._history is not None
    with ThreadPoolExecutor(4) as pool:
        singly = np.concatenate(list(pool.map(model.decision_function, records)))
    assert_allclose(singly, expected)
    assert_allclose(model.predict_proba(records), model.predict_proba(X))
    assert_array_equal(model.predict(records[0]), model.predict(X[:1]))
    assert_allclose(model.explain(records[0]), model.explain(X[:1]), atol=1e-9)


@pytest.mark.parametrize(
    "name", ["size", "years", "plan", "shop", "start", "customer_id"]
)
def test_odd_cells_give_the_errors_and_warnings_of_a_frame(data, model, name):
    record = to_records(data[0][:1])[0]
    cells = None, "", "NA", "what", 7, 7001.0, True, np.inf, np.nan, [1], "5%", 10**30
    for cell in (*cells, "2023-03-01", "2023-03-01T10:00+01:00", "2023-02-30"):
        odd = record | {name: cell}
        frame = pd.DataFrame([odd])
        assert outcome(model.predict_proba, odd) == outcome(model.predict_proba, frame)
    del record[name]
    frame = pd.DataFrame([record])
    assert outcome(model.predict_proba, record) == outcome(model.predict_proba, frame)


def test_what_is_no_record_is_named(data, model):
    with pytest.raises(ValueError, match="For a dict of columns"):
        model.predict(data[0].to_dict("list"))
    with pytest.raises(ValueError, match="Record 1 is a int"):
        model.predict([to_records(data[0])[0], 3])


def test_no_rows_give_no_answers(data, model):
    for X in [], data[0][:0]:
        assert model.predict(X).shape == (0,)
        assert model.predict_proba(X).shape == (0, 2)
        assert list(model.explain(X)) == [*data[0], "baseline"]


def test_records_for_an_svm_and_for_an_encoder_of_the_users(data):
    X, y = data[0][["size", "member"]].fillna(0), data[1]
    own = make_column_transformer((StandardScaler(), ["size"]))
    for model in eus(), auto(families=["linear"], cv=2, encoder=own):
        records = [
            {"member": r["member"], "size": r["size"]} for r in to_records(X[:5])
        ]
        expected = model.fit(X, y).decision_function(X[:5])
        assert_allclose(model.decision_function(records), expected, atol=1e-6)
        assert model.predict([]).shape == (0,)


def test_hidden_values_are_still_told_apart(data, model):
    X = data[0].drop(columns="customer_id")
    plain = TableEncoder()._fit_parse(X)
    hidden = plain.hide_rare(None)
    assert (hidden.sparse() != plain.sparse()).nnz == 0
    flags = [output.is_flag for output in plain.encoding.outputs]
    assert_array_equal(hidden.dense()[:, flags], plain.dense()[:, flags])
    as_numbers = hidden.encoding.parse(X.assign(shop=X["shop"].astype(int)))
    assert_array_equal(as_numbers.dense(), hidden.dense())
