"""Broken columns are named, and clean batches get no alarm."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from imblearn_eus._model.histograms import Histograms
from imblearn_eus._tables.drift import pooled_drift
from imblearn_eus.exceptions import SchemaDriftWarning
from tests.samples import auto, dated_panel, three_classes

pd = pytest.importorskip("pandas")


def customers(n, seed, year=2020):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "id": [f"{seed}-{row}" for row in range(n)],
            "tenure": rng.integers(73, size=n),
            "claim": np.where(rng.random(n) < 0.85, 0, rng.lognormal(5, 0.5, n)),
            "origin": rng.choice(["EWR", "JFK", "LGA"], n),
            "at": pd.Timestamp(f"{year}")
            + pd.to_timedelta(rng.integers(10**7, size=n), "s"),
            "shop": [f"s{number}" for number in rng.zipf(1.3, n)],
            "noise": rng.normal(size=n).astype(np.float32).round(1),
        }
    )
    risk = -X["tenure"] / 20 + 3 * (X["claim"] > 0) + 2 * (X["origin"] == "EWR")
    return X, risk + X["at"].dt.hour / 8 + rng.logistic(size=n) > 3


@pytest.fixture(scope="module")
def model():
    fitted = auto(families=["linear"], cv=3, group=None).fit(*customers(2000, 0))
    return pickle.loads(pickle.dumps(fitted))


@pytest.mark.parametrize("size", [1, 50, 500, 20_000])
def test_clean_and_later_rows_have_not_drifted(model, size):
    X = customers(size, 1, year=2030)[0]
    X["noise"] = X["noise"].astype(str)
    model.predict(X)
    table = model.drift(X)
    assert table.index.tolist() == [*X, "score"]
    assert not table["drifted"].any()
    assert table["psi"].isna().tolist() == [True] + [False] * 7


BROKEN = {
    "times 30": ("tenure", lambda cells: cells * 30, r"from 72 in 9\d%"),
    "in years": (
        "tenure",
        lambda cells: cells / 12,
        r"(from 0 )?up to [678] in (9\d|100)%",
    ),
    "huge": ("tenure", lambda cells: 1e300, "from 72 in 100% of rows, against 0%"),
    "constant": ("tenure", lambda cells: 40, r"from \d+ up to \d+ in 100%"),
    "gaps": ("tenure", lambda cells: cells.mask(cells.index % 5 < 2), r"empty in 4\d%"),
    "cents": ("claim", lambda cells: cells * 100, r"from \d+.* in 1\d%"),
    "one category": ("origin", lambda cells: "JFK", "'JFK' in 100%"),
    "no hour": (
        "at",
        lambda cells: cells.dt.normalize(),
        "a date without a time of day",
    ),
}


@pytest.mark.parametrize(("name", "change", "detail"), BROKEN.values(), ids=BROKEN)
def test_a_broken_column_is_marked_and_warned_of(model, name, change, detail):
    X = customers(500, 2)[0]
    X[name] = change(X[name])
    table = model.drift(X).drop("score")
    assert table.index[table["drifted"]].tolist() == [name]
    assert table["detail"].str.match(detail)[name]
    with pytest.warns(SchemaDriftWarning, match=f"^Column '{name}' is {detail}"):
        model.predict(X)


def test_predict_is_silent_on_a_mild_shift_and_on_a_column_that_does_not_matter(model):
    X = customers(500, 3)[0]
    X["noise"] *= 1000
    X["tenure"] = X["tenure"].where(X.index % 2 == 0, X["tenure"] // 3)
    model.predict(X)
    assert model.drift(X)["drifted"][["tenure", "noise"]].all()


def test_the_score_drifts_with_a_column_that_matters(model):
    X = customers(500, 4)[0]
    assert model.drift(X.assign(claim=150))["drifted"]["score"]


def test_the_chunks_of_a_sorted_file_are_judged_together(model):
    X = customers(600, 5)[0].sort_values("origin")
    with pytest.warns(SchemaDriftWarning, match="'origin'"):
        model.predict(X[:100])
    with pooled_drift():
        assert (
            sum(len(model.predict(X[i : i + 100])) for i in range(0, 600, 100)) == 600
        )


def test_a_row_without_any_value_is_warned_of(model):
    blank = dict.fromkeys(customers(1, 0)[0])
    with pytest.warns(SchemaDriftWarning, match="Every cell is missing in 1 of 1 rows"):
        model.predict(blank)


def test_psi_is_that_of_the_textbook():
    histograms = Histograms.of({0: np.repeat([0.0, 1.0], [8000, 2000])}, [True], None)
    new = histograms.count(0, np.repeat([0.0, 1.0], 5000))
    expected = 0.3 * np.log(0.8 / 0.5) + 0.3 * np.log(0.5 / 0.2)
    assert histograms.compare(0, new, None).psi == pytest.approx(expected, rel=1e-3)


def test_weights_count_and_no_edge_is_a_training_value():
    values = np.random.default_rng(0).normal(size=1000)
    histograms = Histograms.of({0: values}, [True], np.where(values > 0, 9.0, 1.0))
    assert histograms.shares[0, 1:][histograms.edges[0] > 0].sum() > 0.7
    assert not np.isclose(histograms.edges.T, values, rtol=3e-6, atol=0).any()


def test_several_classes_and_a_sparse_matrix():
    X, y = three_classes()
    for form, names in (np.asarray, [*range(X.shape[1])]), (sparse.csr_array, []):
        model = auto(families=["linear"], cv=2).fit(form(X), y)
        assert model.drift(form(X)).index.tolist() == [*names, "score"]
        assert not model.drift(form(X))["drifted"].any()
        assert model.drift(form(X * 5 + 3))["drifted"]["score"]


def test_a_recalibrated_models_scores_have_not_drifted_on_its_own_rows():
    X, y = dated_panel(n_rows=3000)
    model = auto(families=["linear"]).fit(X[:1500], y[:1500])
    other = model.with_calibration(X[1500:], y[1500:])
    assert other.drift(X[1500:])["psi"]["score"] < 0.03


def test_the_usual_seed_of_generated_rows_causes_no_drift():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.normal(size=1500) for name in "abc"})
    model = auto(families=["linear"]).fit(X, rng.logistic(size=1500) > 3 + X["a"])
    assert not model.drift(X)["drifted"].any()
