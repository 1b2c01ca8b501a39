"""What each method gets in place of X."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import RobustScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

pytest.importorskip("pandas")
pytest.importorskip("rich")

import pandas as pd

from imblearn_eus import AutoEUSClassifier, EUSClassifier, TableEncoder, compare


def auc(X, y, method, **options):
    result = compare(X, y, methods={"m": method}, cv=2, random_state=0, **options)
    return result.scores["roc_auc"].tolist()


def test_prepare_decides_what_a_users_estimator_gets(signal):
    data = signal[0] * [1, 1000, 1], signal[1]
    built_in, own = auc(*data, "no_sampling"), SVC(C=10)
    assert auc(*data, own, prepare=True) == pytest.approx(built_in, abs=2e-3)
    assert auc(*data, own) == auc(*data, own, prepare=False)
    assert auc(*data, own) != pytest.approx(built_in, abs=0.01)


def test_auto_encodes_a_table_unless_the_estimator_reads_columns_itself(table):
    picker = make_column_transformer((StandardScaler(), ["calls"]))
    methods = {
        "plain": GaussianNB(),
        "picky": make_pipeline(picker, GaussianNB()),
        "reader": make_pipeline(TableEncoder(), GaussianNB()),
    }
    result = compare(*table, methods=methods, cv=2, random_state=0)
    assert not result.pipeline("plain")["prepare"].standardize
    for name in ("picky", "reader"):
        assert list(result.pipeline(name).named_steps) == ["classify"]


def test_a_users_method_that_alone_is_unscaled_is_named(signal):
    X, y = signal
    methods = {
        "smote": "smote",
        "mine": make_pipeline(SMOTE(), SVC(C=10)),
        "scaled": make_pipeline(RobustScaler(), SVC()),
        "tree": DecisionTreeClassifier(),
    }
    with pytest.warns(UserWarning, match="^mine got features .* prepare=True"):
        result = compare(X * [1, 1000, 1], y, methods=methods, cv=2)
    assert "prepare=True" in result.to_markdown()
    assert not compare(X, y, methods=methods, cv=2).notes
    assert not compare(X * [1, 1000, 1], y, methods=methods, cv=2, prepare=True).notes


@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.FeatureScaleWarning")
def test_the_default_svm_inside_eus_counts_as_unscaled_too(signal):
    X, y = signal[0] * [1, 1, 0.1], signal[1]
    with pytest.warns(UserWarning, match="^EUSClassifier got features"):
        compare(X, y, methods=["smote", EUSClassifier()], cv=2)


def test_sparse_rows_reach_a_users_estimator_unchanged(signal):
    X, y = signal
    assert_allclose(auc(sparse.coo_matrix(X), y, SVC()), auc(X, y, SVC()))


@pytest.mark.parametrize("name", ["smote", "balanced_random_forest"])
def test_a_pipeline_from_complete_rows_takes_a_missing_cell_as_the_median(signal, name):
    X, y = signal
    rows = np.arange(120) % 2 == 0
    model = compare(X, y, methods=[name], cv=[(rows, ~rows)]).pipeline(name).fit(X, y)
    holed, filled = X.copy(), X.copy()
    holed[:, 0], filled[:, 0] = np.nan, np.median(X[:, 0])
    assert (model.predict(holed) == model.predict(filled)).all()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(pd.SparseDtype(float, 0)),
        lambda frame: frame.set_axis(["a", 1, 2], axis=1),
        lambda frame: frame.astype("Float64"),
        lambda frame: pytest.importorskip("pyarrow").table(frame),
    ],
    ids=["sparse", "mixed names", "nullable", "arrow"],
)
def test_other_containers_give_the_scores_of_an_array(signal, convert):
    X, y = signal
    frame = convert(pd.DataFrame(X, columns=list("abc")))
    assert_allclose(auc(frame, y, "smote"), auc(X, y, "smote"))


def test_polars_output_in_scikit_learns_settings_changes_no_score(table):
    pytest.importorskip("polars")
    expected = auc(*table, "smote")
    with config_context(transform_output="polars"):
        assert auc(*table, "smote") == expected


def test_free_text_becomes_features(signal):
    y, rng = signal[1], np.random.default_rng(0)
    words = np.array([f"{a}{b}ing" for a in "bcdfg" for b in ("ook", "ail", "ush")])
    notes = [" ".join(rng.choice(words[8 * label :][:10], 7)) for label in y]
    result = compare(pd.DataFrame({"note": notes}), y, methods=["logistic"], cv=2)
    assert result.columns["text"] == ["note"]
    assert result.scores["roc_auc"].min() > 0.9


def test_auto_reads_the_raw_table_whether_built_in_or_the_users(table):
    pytest.importorskip("lightgbm")
    X, y = table
    rows = np.arange(120) % 2 == 0
    methods = {"auto": "auto", "own": AutoEUSClassifier(families=["linear"], cv=2)}
    result = compare(X, y, methods=methods, cv=[(rows, ~rows)], random_state=0)
    assert result.scores["roc_auc"].min() > 0.7
    assert [len(result.pipeline(name)) for name in methods] == [1, 1]
    kinds = result.pipeline("auto")[-1].encoder.kinds
    assert [kinds[name].kind for name in X] == [*["numeric"] * 2, "categorical", "date"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["< 0 DM", "1 - 200 DM", "> 200 DM"], "categorical"),
        (["<1", "1-5", ">20"], "categorical"),
        (["2022-01", "2022-02", "2022-03"], "date"),
        (pd.period_range("2022-01", periods=3, freq="M"), "date"),
        (pd.Series(pd.to_timedelta([1, 2, 3], "h"), dtype=object), "numeric"),
    ],
)
def test_ranges_months_and_durations_reach_the_methods(signal, cells, kind):
    y, rng = signal[1], np.random.default_rng(0)
    picks = np.where(rng.random(120) < 0.8, 2 * y, 1)
    X = pd.DataFrame({"x": pd.Series(cells).iloc[picks].reset_index(drop=True)})
    X.loc[[0, 1], "x"] = X["x"].iloc[picks.argmax()]  # so that it is no sure sign
    result = compare(X, y, methods=["logistic"], cv=2, random_state=0)
    assert result.columns[kind] == ["x"]
    assert result.scores["roc_auc"].min() > 0.8


def test_a_column_of_lists_is_named(signal):
    X = pd.DataFrame({"x": signal[0][:, 0], "tags": [["a", "b"]] * 120})
    with pytest.raises((TypeError, ValueError), match="'tags'"):
        compare(X, signal[1], methods=["logistic"], cv=2)
