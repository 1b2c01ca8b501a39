"""What `compare` scores, on which folds, and what it refuses."""

import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, metrics
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

pytest.importorskip("pandas")
pytest.importorskip("rich")

import pandas as pd

from imblearn_eus import compare, compare_datasets
from imblearn_eus._compare.catalog import SCORES
from imblearn_eus.exceptions import LabelLeakWarning
from imblearn_eus.metrics import g_mean_score

BAYES = {"bayes": GaussianNB()}


class NeverFitted(GaussianNB):
    def fit(self, X, y):
        pytest.fail("Fitted before the input was checked.")


class ChecksGroups(GaussianNB):
    """Fails unless `groups` equals the first column, row for row."""

    def fit(self, X, y, groups=None):
        assert_array_equal(groups, X[:, 0])
        return super().fit(X, y)


@pytest.mark.parametrize("estimator", [SVC(), GaussianNB()], ids=["margin", "proba"])
@pytest.mark.parametrize("positive", ["a", "z"])
def test_scores_equal_scikit_learns_however_the_minority_sorts(
    signal, estimator, positive
):
    X, y = signal
    labels = np.where(y, positive, "m")
    result = compare(X, labels, methods={"own": estimator}, cv=3, random_state=0)
    scoring = {name: name for name in SCORES} | {
        "a_plus": "recall",
        "a_minus": metrics.make_scorer(metrics.recall_score, pos_label=0),
        "mcc": "matthews_corrcoef",
        "macro_f1": "f1_macro",
    }
    del scoring["g_mean"], scoring["brier"]
    expected = cross_validate(estimator, X, y, cv=result.folds, scoring=scoring)
    for name in scoring:
        assert_allclose(result.scores[name], expected[f"test_{name}"], err_msg=name)
    squared = expected["test_a_plus"] * expected["test_a_minus"]
    assert_allclose(result.scores["g_mean"], np.sqrt(squared))
    assert result.pos_label == positive


def test_pos_label_may_be_the_majority(signal):
    rare = compare(*signal, methods=BAYES, cv=2, random_state=0).scores
    common = compare(*signal, methods=BAYES, cv=2, random_state=0, pos_label=0).scores
    assert_allclose(common["a_plus"], rare["a_minus"])
    assert_allclose(common["roc_auc"], rare["roc_auc"])
    assert (common["average_precision"] > rare["average_precision"]).all()


def test_three_classes_set_the_rarest_against_the_rest(signal):
    X, y = signal[0], np.repeat(["c", "a", "b"], [56, 40, 24])
    result = compare(X, y, methods=BAYES, cv=2, random_state=0)
    train, test = result.folds[0]
    model = GaussianNB().fit(X[train], y[train])
    auc = metrics.roc_auc_score(y[test] == "b", model.predict_proba(X[test])[:, 1])
    f1 = metrics.f1_score(y[test], model.predict(X[test]), average=None)[1]
    assert_allclose(result.scores.loc[0, ["roc_auc", "f1"]].tolist(), [auc, f1])


def test_with_three_classes_two_scores_cover_all_and_headings_say_which(signal):
    X, y = signal[0], np.repeat(["c", "a", "b"], [56, 40, 24])
    result = compare(X, y, methods=BAYES, cv=2, random_state=0)
    for ours, theirs in ("macro_f1", "f1_macro"), ("balanced_accuracy",) * 2:
        expected = cross_validate(GaussianNB(), X, y, cv=result.folds, scoring=theirs)
        assert_allclose(result.scores[ours], expected["test_score"])
    headings = " ".join(repr(result).splitlines()[0].split())
    assert "G-mean p Bal. acc. Macro-F1 A+ (b) F1 (b) ROC AUC (b)" in headings
    assert "cover all 3 classes" in repr(result)


@pytest.mark.parametrize("n_classes", [3, 4])
def test_columns_by_pair_of_classes_give_the_scores_of_columns_by_class(n_classes):
    y = np.arange(120) % n_classes
    X = np.random.default_rng(0).normal(size=(120, 4)) + 2 * np.eye(4)[y]
    grid = {"decision_function_shape": ["ovo"]}
    methods = {
        "ovr": SVC(),
        "ovo": SVC(decision_function_shape="ovo"),
        "hidden": GridSearchCV(SVC(), grid, cv=2),
    }
    scores = compare(X, y, methods=methods, cv=2, pos_label=1, random_state=0).scores
    expected, *others = scores["roc_auc"].to_numpy().reshape(3, 2)
    assert expected.min() > 0.8
    assert_allclose(others, [expected] * 2)


def test_scores_that_fit_no_reading_give_nan_and_a_reason(signal):
    class OneColumn(SVC):
        def decision_function(self, X):
            return X[:, 0]

    y = np.repeat(["c", "a", "b"], [56, 40, 24])
    with pytest.warns(UserWarning, match=r"gives 1 column\(s\) for 3 classes"):
        result = compare(signal[0], y, methods=[OneColumn()], cv=2)
    assert result.scores["roc_auc"].isna().all()


def test_labels_with_the_index_of_x_in_another_order_are_warned_of(signal):
    X, y = pd.DataFrame(signal[0]), pd.Series(signal[1])
    with pytest.warns(UserWarning, match="same index in different orders") as caught:
        compare(X, y[::-1], methods=BAYES, cv=2)
    assert caught[0].filename == __file__


def test_a_column_that_gives_the_label_away_is_named(signal):
    X = pd.DataFrame({"a": signal[0][:, 0], "refund": signal[1] * 1.5})
    with pytest.warns(LabelLeakWarning, match="'refund' alone gives the label away"):
        compare(X, signal[1], methods=["logistic"], cv=2)


def test_a_splitter_inside_a_method_is_seeded_too(signal):
    inner = StratifiedKFold(2, shuffle=True)
    methods = [TunedThresholdClassifierCV(GaussianNB(), cv=inner, thresholds=20)]
    first, second = (
        compare(*signal, methods=methods, cv=3, random_state=0) for _ in range(2)
    )
    assert_array_equal(first.scores["f1"], second.scores["f1"])


def test_the_default_is_five_stratified_folds_made_twice(signal):
    result = compare(*signal, methods=BAYES)
    tests = [test for _, test in result.folds]
    assert_array_equal(np.bincount(np.concatenate(tests)), 2)
    assert {signal[1][test].sum() for test in tests} == {4, 5}
    assert len({tuple(test) for test in tests}) == 10


def test_a_splitter_without_a_seed_still_gives_every_method_the_same_folds(signal):
    methods = {"one": GaussianNB(), "two": GaussianNB()}
    result = compare(*signal, methods=methods, cv=StratifiedKFold(3, shuffle=True))
    assert_array_equal(*result.scores["roc_auc"].to_numpy().reshape(2, 3))
    assert result.summary().loc["two", "p_value"] == 1


def test_the_recorded_seed_repeats_an_unseeded_run(signal):
    first = compare(*signal, methods=["under_sampling"], cv=2)
    for cv in (2, first.folds):
        again = compare(
            *signal, methods="under_sampling", cv=cv, random_state=first.seed
        )
        assert_array_equal(again.scores["roc_auc"], first.scores["roc_auc"])


def test_only_seeds_that_the_user_left_open_are_set(signal):
    trees = {
        "set": DecisionTreeClassifier(random_state=7),
        "open": DecisionTreeClassifier(),
    }
    result = compare(*signal, methods=trees, cv=2)
    assert result.pipeline("set")[-1].random_state == 7
    assert isinstance(result.pipeline("open")[-1].random_state, int)
    assert trees["open"].random_state is None


def test_sampling_inside_the_fold_finds_nothing_in_noise():
    X, y = np.random.default_rng(0).normal(size=(200, 10)), np.arange(200) < 20
    result = compare(X, y, methods=["smote", "over_sampling"], cv=4, random_state=0)
    assert result.summary()["g_mean"].max() < 0.6


def test_the_pipeline_is_unfitted_pickles_and_gives_the_recorded_score(table):
    X, y = table
    result = compare(X, y, methods=["smote"], cv=2, random_state=0)
    train, test = result.folds[1]
    model = pickle.loads(pickle.dumps(result.pipeline("smote")))
    model = pickle.loads(pickle.dumps(model.fit(X.iloc[train], y[train])))
    score = g_mean_score(y[test], model.predict(X.iloc[test]))
    assert score == result.scores.loc[1, "g_mean"]
    assert not hasattr(result.pipeline("smote")[-1], "classes_")


def test_polars_gives_the_scores_of_pandas(table):
    pl = pytest.importorskip("polars")
    X, y = table
    frame = pl.DataFrame(
        {
            "spend": pl.Series(X["spend"].to_numpy(), nan_to_null=True),
            "calls": X["calls"].to_numpy(),
            "plan": [plan if isinstance(plan, str) else None for plan in X["plan"]],
            "joined": X["joined"].dt.date.tolist(),
        }
    )
    options = {"methods": ["no_sampling"], "cv": 2, "random_state": 0}
    result, expected = compare(frame, pl.Series(y), **options), compare(X, y, **options)
    assert result.columns == expected.columns
    assert_allclose(result.scores["roc_auc"], expected.scores["roc_auc"])


def test_a_row_number_is_dropped_with_a_warning_so_it_cannot_leak(signal):
    y = signal[1]
    X = pd.DataFrame({"n": range(120), "noise": np.random.default_rng(0).random(120)})
    with (
        pytest.warns(
            UserWarning, match="Dropped the column 'n', which is a row number"
        ),
        pytest.warns(UserWarning, match="'n' is left out .* related to the label"),
    ):
        result = compare(X, y, methods=BAYES, cv=3, random_state=0)
    assert result.columns["dropped"] == ["n"]
    assert result.scores["roc_auc"].mean() < 0.7


def test_labels_that_differ_in_case_are_not_silently_two_classes(signal):
    y = np.repeat(["no", "yes", "Yes "], [90, 20, 10])
    with pytest.warns(UserWarning, match="'Yes ' and 'yes' differ only in case"):
        compare(signal[0], y, methods=BAYES, cv=2)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_stay_whole_and_reach_estimators_that_split(signal, routing):
    groups = np.arange(120) // 2
    X, y = np.column_stack([groups, signal[0]]), signal[1]
    methods = {
        "direct": ChecksGroups(),
        "nested": make_pipeline("passthrough", ChecksGroups()),
        "search": GridSearchCV(GaussianNB(), {}, cv=GroupKFold(2)),
        "halving": HalvingGridSearchCV(
            GaussianNB(), {"var_smoothing": [1e-9]}, cv=GroupKFold(2)
        ),
        "takes none": GaussianNB(),
    }
    if routing:
        methods["routed"] = TunedThresholdClassifierCV(
            GaussianNB(), cv=GroupKFold(2), thresholds=3
        )
    with config_context(enable_metadata_routing=routing):
        result = compare(
            X, y, groups=groups, group=None, methods=methods, cv=2, random_state=0
        )
    assert not result.failures
    for train, test in result.folds:
        assert not set(groups[train]) & set(groups[test])
        assert y[test].sum() == 12


def test_repeats_with_groups_are_different_folds(signal):
    result = compare(*signal, groups=np.arange(120) // 2, methods=BAYES, random_state=0)
    assert len({tuple(test) for _, test in result.folds}) == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 25}, "Class 1 has 24 rows, fewer than the 25 folds"),
        ({"cv": StratifiedKFold(25)}, "no test row of class 1, which has 24 rows"),
        ({"cv": KFold(2)}, "Fold 0 has no test row of class 1"),
        ({"y": np.arange(120).clip(0, 4) // 2}, "0 has 2 and 1 has 2 rows.* `cv=2`"),
        ({"cv": 1}, "cv must be an integer of at least 2"),
        ({"cv": 0.2}, "cv must be"),
        ({"cv": []}, "cv must be"),
        ({"cv": ([0, 119], [1, 118])}, "cv must be"),
        ({"cv": [([0, 119], [1, 500])]}, "row numbers below 120"),
        ({"cv": [([0, 119], [0, 118])]}, "row 0 in both"),
        ({"groups": np.arange(120) // 12}, "Class 1 has 2 groups"),
        ({"groups": np.arange(120) % 7, "cv": StratifiedKFold()}, "group 0 in both"),
        ({"groups": [1, 2]}, r"groups has shape \(2,\)"),
        ({"groups": [None, *range(119)]}, "no value in row 0"),
        ({"pos_label": "yes"}, r"not one of the labels \[1, 0\]"),
        ({"rank_by": "auc"}, "rank_by must be one of .*a_plus"),
        ({"reference": "eus"}, "`reference` must be one of .*never"),
        ({"time": "day"}, "`time` must be .* a column of X; got 'day'"),
        ({"time": [np.nan, *range(119)]}, "`time` has no value in row 0"),
        ({"time": range(120), "cv": KFold()}, "With `time`, cv must be a number"),
        ({"group": "who"}, "`group` must be .* a column of X; got 'who'"),
        ({"group": np.arange(120)}, "Pass a value for each row as `groups`"),
        ({"y": np.arange(120)}, "identifier"),
        ({"classifier": "svn"}, "classifier must be one of .*svm"),
        ({"classifier": SVC}, "classifier must be an instance"),
        ({"prepare": "yes"}, "prepare must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"methods": ["smoet"]}, "method must be one of .*smote.*'smoet'"),
        ({"methods": []}, "methods is empty"),
        ({"methods": [SVC(), SVC(C=2)]}, "named 'SVC'.* in a mapping"),
        ({"methods": {"svm": SVC}}, "an instance"),
        ({"methods": {"scale": StandardScaler()}}, "fit, predict"),
        ({"X": np.ones((5, 2))}, "each of the 120 labels"),
        ({"X": np.full((120, 2), np.inf), "prepare": True}, "Cells hold infinity"),
        ({"y": np.zeros(120)}, "only one class"),
        ({"y": np.arange(120) % 2}, "equally rare"),
        (
            {"y": np.arange(120) < 6, "methods": {"n": NeverFitted(), "s": "smote"}},
            "'s' cannot run: it needs 6 .* has 4 of the 6 rows of True",
        ),
    ],
)
def test_bad_input_is_refused_before_any_fitting(signal, options, message):
    defaults = {"X": signal[0], "y": signal[1], "methods": {"never": NeverFitted()}}
    with pytest.raises(ValueError, match=message):
        compare(**defaults | options)


def test_a_missing_package_names_the_extra(signal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"imblearn-eus\[compare\]"):
        compare(*signal)
    with pytest.raises(ImportError, match=r"imblearn-eus\[compare\]"):
        compare_datasets({"signal": signal})
