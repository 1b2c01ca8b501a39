"""The kinds of X, y, weights and splits that AutoEUSClassifier takes."""

import pickle

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import TomekLinks
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from imblearn_eus import TableEncoder
from imblearn_eus._data import sample
from imblearn_eus.exceptions import DuplicateRowsWarning, SchemaDriftWarning
from imblearn_eus.metrics import g_mean_score
from tests.samples import auto, needs_auto, noise, signal, three_classes

pytestmark = needs_auto


def auc(model, X, y):
    return roc_auc_score(y, model.decision_function(X))


def test_a_raw_table_is_read_and_learned(model, new_table):
    kinds = ["numeric", "categorical", "date", "text"]
    assert model.columns_ == dict(zip(new_table[0], kinds, strict=True))
    assert model.minority_class_ == "left"
    assert auc(model, *new_table) > 0.9


@pytest.mark.parametrize("column", ["calls", "plan", "joined", "note"])
def test_each_kind_of_column_tells_on_its_own(table, new_table, column):
    model = auto(families=["linear"]).fit(table[0][[column]], table[1])
    assert auc(model, *new_table) > 0.68


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_frames_give_the_model_of_pandas(model, table, new_table, library):
    module = pytest.importorskip(library)
    pytest.importorskip("pyarrow")
    convert = module.from_pandas if library == "polars" else module.table
    other, X = auto().fit(convert(table[0]), table[1]), new_table[0]
    assert other.feature_names_in_.tolist() == list(X)
    assert_array_equal(other.predict_proba(convert(X)), model.predict_proba(X))
    assert_array_equal(model.predict_proba(convert(X)), model.predict_proba(X))


def test_columns_are_matched_by_name(model, new_table):
    X = new_table[0]
    moved = X.iloc[:, ::-1].assign(extra=1)
    assert_array_equal(model.predict_proba(moved), model.predict_proba(X))
    with pytest.raises(ValueError, match="plan"):
        model.predict(X.drop(columns="plan"))
    with pytest.warns(SchemaDriftWarning, match="plan.*Month by month"):
        model.predict(X.replace({"plan": {"monthly": "Month by month"}}))


def test_a_bad_cell_is_named_by_its_column_and_row(model, new_table):
    X = new_table[0].astype({"calls": object})
    X.loc[123, "calls"] = "many"
    with pytest.raises(ValueError, match=r"(?s)(?=.*calls)(?=.*12[34])(?=.*many)"):
        model.predict(X)


def test_a_rows_score_does_not_depend_on_its_batch(model, new_table):
    X = new_table[0]
    scores, rows = model.decision_function(X), np.arange(3000) % len(X)
    assert_allclose(model.decision_function(X.iloc[rows]), scores[rows], atol=1e-9)
    assert_allclose(model.decision_function(X[7:8]), scores[7:8], atol=1e-9)


def test_a_narrow_sparse_matrix_gives_the_model_of_its_array():
    X, y = signal()
    dense, compressed = auto().fit(X, y), auto().fit(sparse.coo_array(X), y)
    for rows in (X, sparse.csc_matrix(X)):
        assert_allclose(compressed.predict_proba(rows), dense.predict_proba(X))
        assert_allclose(dense.predict_proba(rows), dense.predict_proba(X))


def test_a_bad_cell_of_a_sparse_matrix_is_named():
    X, y = signal()
    X[2], X[3, 0], X[3, 1] = 0, 0, np.nan
    with pytest.raises(ValueError, match="Column 1, row 3: nan"):
        auto().fit(sparse.csr_array(X), y)


def test_a_rank_that_is_taken_for_a_row_number_is_reported():
    import pandas as pd

    X, y = signal(shift=3)
    table = pd.DataFrame({"rank": X[:, 0].argsort().argsort(), "other": X[:, 2]})
    with pytest.warns(UserWarning, match="'rank' is left out"):
        auto(families=["linear"]).fit(table, y)


def test_a_wide_sparse_matrix_is_learned_from_its_emptiest_columns():
    rng = np.random.default_rng(0)
    y = (rng.random(1200) < 0.25).astype(int)
    X = rng.random((1200, 500)) < np.r_[np.full(490, 0.06), np.zeros(10)]
    X[np.flatnonzero(y), rng.integers(490, 500, y.sum())] = True
    X = sparse.csr_array(X.astype(float))
    model = auto(families=["linear", "forest"]).fit(X[:800], y[:800])
    assert auc(model, X[800:], y[800:]) > 0.85
    with pytest.raises(ValueError, match="expecting 500 features"):
        model.predict(X[:, :499])


def test_three_classes_have_a_column_each(three_class_model):
    model, (X, y) = three_class_model, three_classes(seed=1)
    y, scores = np.array(["b", "c", "a"])[y], model.decision_function(X)
    assert_array_equal(model.predict(X), model.classes_[scores.argmax(axis=1)])
    assert balanced_accuracy_score(y, model.predict(X)) > 0.85
    shares = np.array([15, 40, 120]) / 175
    assert_allclose(model.predict_proba(X).mean(axis=0), shares, atol=0.03)
    held_out = model.classes_[model.cv_decision_function_.argmax(axis=1)]
    truth = np.array(["b", "c", "a"])[three_classes()[1]]
    assert model.best_score_ == pytest.approx(g_mean_score(truth, held_out))


def test_a_class_with_fewer_rows_than_folds_fits():
    X, y = three_classes()
    X[:2], y[:2] = X[:2] - 8, 3
    assert auto().fit(X, y).predict(X[:2] + 0.1).tolist() == [3, 3]


def test_a_class_of_one_row_fits_with_a_warning():
    X, y = three_classes()
    X[0], y[0] = -8, 3
    with pytest.warns(UserWarning, match="No fold can both train on the class 3"):
        assert auto(families=["forest"]).fit(X, y).predict(X[:1]) == 3


def test_too_many_classes_and_too_small_a_minority_are_refused():
    with pytest.raises(ValueError, match=r"101 classes, and the limit .* is 100"):
        auto().fit(np.zeros((505, 1)), np.arange(505) % 101)
    with pytest.raises(ValueError, match="has 2 sample"):
        auto().fit(*noise(n_minority=2))


def test_rows_of_no_weight_are_left_out():
    X, y = signal()
    more = np.vstack([X[:50] + 9, X]), np.r_[1 - y[:50], y]
    weighted = auto().fit(*more, sample_weight=np.arange(250) >= 50)
    assert_allclose(weighted.predict_proba(X), auto().fit(X, y).predict_proba(X))
    assert_array_equal(np.isnan(weighted.cv_decision_function_), np.arange(250) < 50)


@pytest.mark.parametrize("family", ["svm", "linear", "forest", "boosting"])
@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.SchemaDriftWarning")
def test_every_family_follows_the_heavier_rows(family):
    X, y = noise(n_majority=300, n_minority=100, n_features=2)
    odd = np.arange(400) % 2 == 1
    X[:, 0] += y * np.where(odd, 1.5, -1.5)
    for heavy, side in ((odd, 1), (~odd, -1)):
        model = auto(families=[family]).fit(X, y, np.where(heavy, 100, 1))
        near, far = np.split(X * 0.2 + np.repeat([[1.5, 0], [-1.5, 0]], 200, 0), 2)
        gap = model.predict_proba(near)[:, 1] - model.predict_proba(far)[:, 1]
        assert side * gap.mean() > 0.15


def test_weights_count_in_the_probabilities():
    X, y = signal(n_majority=400, n_minority=100)
    model = auto(families=["linear"]).fit(X, y, weights := np.where(y, 1, 10))
    mean = np.average(model.predict_proba(X)[:, 1], weights=weights)
    assert mean == pytest.approx(100 / 4100, rel=0.25)


def test_weights_of_every_size_fit():
    X, y = signal(shift=2)
    model = auto().fit(X, y, np.logspace(-8, 8, len(y)))
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.ObjectiveWarning")
def test_groups_are_not_recognised_across_folds():
    centres, y = noise(n_majority=60, n_minority=30, n_features=6)
    groups = np.repeat(np.arange(90), 6)
    X = centres[groups] + 0.3 * np.random.default_rng(1).normal(size=(540, 6))
    assert auto().fit(X, y[groups], groups=groups).best_score_ < 0.65
    assert auto(families=["forest"]).fit(X, y[groups]).best_score_ > 0.8


def test_copies_of_rows_do_not_raise_the_estimate():
    X, y = signal(n_majority=300, n_minority=60, shift=0.6)
    twice = np.vstack([X, X]), np.r_[y, y]
    clean = auto().fit(X, y).best_score_
    assert auto().fit(*twice).best_score_ == pytest.approx(clean, abs=0.04)
    with pytest.warns(DuplicateRowsWarning):
        auto(families=["linear"], cv=KFold(3)).fit(*twice)


def test_in_time_order_the_newest_rows_train_the_model_too():
    X, y = noise(n_majority=450, n_minority=150)
    X[:450, :2] += np.outer(y[:450], [2.5, -1])
    X[450:, 1] += 3.5 * y[450:]
    model = auto(families=["forest"], cv=TimeSeriesSplit(3)).fit(X, y)
    assert_array_equal(np.isnan(model.cv_decision_function_), np.arange(600) < 150)
    assert roc_auc_score(y[450:], model.cv_decision_function_[450:]) < 0.7
    X_new, y_new = noise(seed=1, n_minority=60)
    X_new[:, 1] += 3.5 * y_new
    assert auc(model, X_new, y_new) > 0.85


@pytest.mark.parametrize("cv", [3, KFold(3)])
def test_a_sampled_table_keeps_its_class_frequencies(monkeypatch, cv):
    monkeypatch.setattr(sample, "_FEWEST_ROWS", 1000)
    monkeypatch.setattr(sample, "_MOST_ROWS", 1000)
    X, y = signal(n_majority=9900, n_minority=100)
    model = auto(families=["linear"], cv=cv).fit(X, y)
    scored = ~np.isnan(model.cv_decision_function_)
    assert np.bincount(y[scored]).tolist() == [900, 100]
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.01, rel=0.25)


def test_a_table_encoder_of_the_users_is_cloned_and_obeyed(table):
    X, given = table[0][["calls", "plan"]], TableEncoder(kinds={"plan": "dropped"})
    model = auto(families=["linear"], encoder=given).fit(X, table[1])
    assert model.columns_["plan"].startswith("dropped")
    assert not hasattr(given, "columns_")


def test_any_transformer_may_encode(table, new_table):
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]))
    model = auto(families=["linear"], encoder=encoder).fit(*table)
    assert len(model.encoder_.get_feature_names_out()) == len(model.columns_) == 3
    assert len(np.unique(model.decision_function(new_table[0]))) == 3
    assert auc(model, *new_table) > 0.68
    with pytest.raises(TypeError, match="encoder must be a transformer"):
        auto(encoder="one-hot").fit(*table)


def test_it_ends_a_pipeline_that_samples():
    X, y = signal(shift=2)
    pipeline = make_pipeline(StandardScaler(), TomekLinks(), auto()).fit(X, y)
    assert len(pipeline[-1].cv_decision_function_) == len(pipeline[1].sample_indices_)
    assert auc(pipeline, *signal(seed=1, shift=2)) > 0.95


@pytest.mark.parametrize("n_filled", [40, 900])
def test_empty_sparse_columns_change_nothing_and_take_no_room(n_filled):
    X, y = signal(n_majority=150, n_minority=50)
    noise = sparse.random(200, n_filled, density=0.02, random_state=0)
    X = sparse.csr_array(sparse.hstack([noise, sparse.csr_array(X)]))
    X = X[:, np.unique(X.indices)]
    spread = sparse.csr_array((X.data, 1000 * X.indices, X.indptr), (200, 2**20))
    packed, wide = (auto(cv=2).fit(rows, y) for rows in (X, spread))
    new = spread[:5].tolil()
    new[:, 7] = 1  # It was empty in fit.
    assert_allclose(wide.decision_function(new), packed.decision_function(X[:5]))
    assert len(pickle.dumps(wide)) < 1.1 * len(pickle.dumps(packed))
    places = 1000 * np.arange(X.shape[1])
    assert_allclose(wide.feature_importances_[places], packed.feature_importances_)
    parts = wide.explain(spread[:1])
    assert parts.shape == (1, 2**20 + 1)
    assert_allclose(parts[[*places, "baseline"]], packed.explain(X[:1]))


def test_a_column_of_lists_is_named_and_can_be_dropped():
    pd, (X, y) = pytest.importorskip("pandas"), signal()
    table = pd.DataFrame({"x": X[:, 0], "tags": [["a", "b"]] * len(y)})
    with pytest.raises(ValueError, match=r"more than a single value.*'tags'"):
        auto().fit(table, y)
    encoder = TableEncoder(kinds={"tags": "dropped"})
    model = auto(families=["linear"], encoder=encoder).fit(table, y)
    assert model.columns_["tags"].startswith("dropped")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [(np.nan, "not a finite"), (-np.inf, "not a finite"), (1e200, "too large")],
)
def test_a_sparse_cell_that_cannot_be_fitted_is_named(cell, cause):
    X, y = signal()
    X[5, 2] = cell
    with pytest.raises(ValueError, match=f"Column 2, row 5: .* is {cause}"):
        auto().fit(sparse.csr_matrix(X), y)
