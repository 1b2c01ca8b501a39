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

from imblearn_eus import EUSClassifier, TableEncoder, compare


def auc(X, y, method, **options):
    result = compare(X, y, methods={"m": method}, cv=2, random_state=0, **options)
    return result.scores["roc_auc"].tolist()


def test_prepare_decides_what_a_users_estimator_gets(signal):
    data = signal[0] * [1, 1000, 1], signal[1]
    built_in, own = auc(*data, "no_sampling"), SVC(C=10)
    assert auc(*data, own, prepare=True) == built_in
    assert auc(*data, own) == auc(*data, own, prepare=False) != built_in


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
