import pickle
import sys

import numpy as np
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import TomekLinks
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

pytest.importorskip("pandas")
pytest.importorskip("rich")

from imblearn_eus import HybridSVMClassifier, compare
from imblearn_eus._compare import lineup, pipelines
from imblearn_eus._compare.catalog import METHODS
from imblearn_eus._compare.dataset import split_dataset
from imblearn_eus.exceptions import ProblemSizeWarning
from imblearn_eus.opponents import FastSVC

pytest.importorskip("lightgbm")

UNSCALED = {"auto", "boosting", "eus_cv", "balanced_random_forest", "easy_ensemble"}


def line_up(y, names=None, rank_by="g_mean", groups=None, cv=5, after=None):
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    data = split_dataset(
        X,
        y,
        groups,
        cv=cv,
        time=None,
        group=None,
        pos_label=None,
        seed=0,
        read_columns=True,
    )
    names = lineup.check_methods(names)
    return lineup.make_lineup(
        data, names, after or FastSVC(C=10), "auto", rank_by, seed=0
    )


@pytest.mark.parametrize("name", METHODS)
def test_each_method_finds_a_plain_signal_in_grouped_rows(name, monkeypatch):
    """It does so under settings of scikit-learn that the user made for other ends."""
    monkeypatch.setattr(pipelines, "_GRID_C", (10,))
    rows = np.arange(120)
    y = np.where(rows < 24, "rare", "usual")
    X = np.random.default_rng(0).normal(size=(120, 3)) + 3 * (rows < 24)[:, None]
    split = [(rows[rows % 4 < 2], rows[rows % 4 >= 2])]
    with config_context(enable_metadata_routing=True, transform_output="pandas"):
        result = compare(
            X, y, methods=[name], cv=split, groups=rows // 2, random_state=0
        )
    assert result.scores.loc[0, "g_mean"] > 0.8
    assert result.scores.loc[0, "roc_auc"] > 0.9
    assert pickle.loads(pickle.dumps(result.pipeline(name))).steps[-1][0] == "classify"


def test_the_listed_names_are_the_built_in_ones():
    assert all(f'``"{name}"``' in compare.__doc__ for name in METHODS)


def test_svm_methods_share_one_svc_on_standardised_features(signal):
    pipelines = line_up(signal[1]).pipelines
    assert tuple(pipelines) == tuple(METHODS)
    for name, pipeline in pipelines.items():
        assert isinstance(pipeline[0], StandardScaler) == (name not in UNSCALED)
        parts = pipeline.get_params().values()
        svms = [(p.C, p.gamma) for p in parts if isinstance(p, SVC | FastSVC)]
        untuned = name not in {*UNSCALED, "logistic"} and "tuned" not in name
        assert svms == [(10, "scale")] * untuned


@pytest.mark.parametrize("rank_by", ["f1", "mcc"])
def test_tuned_methods_aim_at_the_ranking_metric(signal, rank_by):
    found = line_up(signal[1], rank_by=rank_by).pipelines
    for name in ("auto", "eus_cv", "boosting", "class_weight_tuned", "smote_tuned"):
        assert found[name][-1].objective == rank_by


def test_two_class_methods_are_left_out_for_three():
    left_out = line_up(np.repeat([0, 1, 2], [50, 30, 20])).left_out
    reason = "it takes two classes, and there are 3"
    assert left_out == {"eus_cv": reason, "hybrid": reason}


def test_full_svms_are_left_out_past_the_limit_unless_named():
    y = np.arange(13_000) < 100
    large = line_up(y)
    assert {"eus", "eus_cv", "under_sampling", "easy_ensemble"} <= set(large.pipelines)
    assert "10,400 rows" in large.left_out["smote"]
    assert list(line_up(y, ["smote"]).pipelines) == ["smote"]


def test_what_is_left_out_is_said_in_a_warning_and_under_the_table(signal, monkeypatch):
    two = {name: METHODS[name] for name in ("class_weight", "smote")}
    monkeypatch.setattr(lineup, "METHODS", two)
    with pytest.warns(UserWarning, match="Left out smote: it needs 6 .* 3 of the 6"):
        result = compare(signal[0], np.arange(120) < 6, cv=2, random_state=0)
    assert list(result.summary().index) == ["class_weight"]
    assert "Left out smote" in result.to_markdown()


def test_methods_with_folds_of_their_own_are_left_out_for_too_few_groups():
    y = np.repeat([0, 1], [96, 24])
    left_out = line_up(y, groups=np.arange(120) // 12, cv=2).left_out
    assert set(left_out) == {
        "auto",
        "eus_cv",
        "hybrid",
        "boosting",
        "class_weight_tuned",
        "smote_tuned",
    }
    assert "each class in 3 groups" in left_out["class_weight_tuned"]


@pytest.mark.parametrize("own", [False, True])
def test_a_fit_that_may_take_hours_is_warned_of_before_it_starts(own):
    y, rows = np.arange(66_000) % 50 == 0, np.arange(66_000)
    split = [(rows[:65_000], rows[65_000:])]
    with pytest.warns(ProblemSizeWarning, match="65,000 rows"):
        line_up(y, [HybridSVMClassifier() if own else "hybrid"], cv=split)


def test_without_lightgbm_its_methods_are_left_out_unless_named(signal, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    found = line_up(signal[1])
    assert set(found.left_out) == {"auto", "boosting"}
    assert "imblearn-eus[auto]" in found.left_out["auto"]
    assert {"eus_cv", "logistic", "smote_tuned"} <= set(found.pipelines)
    with pytest.raises(ImportError, match=r"imblearn-eus\[auto\]"):
        line_up(signal[1], ["boosting"])


def test_sparse_rows_go_to_every_method_that_takes_them(signal, monkeypatch):
    few = {name: METHODS[name] for name in ("eus", "eus_cv", "smote", "boosting")}
    monkeypatch.setattr(lineup, "METHODS", few)
    X = sparse.coo_matrix(signal[0] * [1, 1000, 1])
    with pytest.warns(UserWarning, match="Left out eus_cv: it needs dense rows"):
        result = compare(X, signal[1], cv=2, random_state=0)
    assert result.summary()["roc_auc"].min() > 0.7
    assert sparse.issparse(result.pipeline("eus")[0].fit_transform(X))


def test_logistic_is_a_weighted_regression_on_standardised_features(signal):
    result = compare(*signal, methods=["logistic"], cv=2, random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    expected = cross_val_score(model, *signal, cv=result.folds, scoring="recall")
    assert_allclose(result.scores["a_plus"], expected)


@pytest.mark.parametrize(
    "samplers", [[ADASYN(random_state=0)], [SMOTE(random_state=0), TomekLinks()]]
)
def test_a_sampler_goes_before_the_svm_of_smote(signal, samplers):
    method = make_pipeline(*samplers) if samplers[1:] else samplers[0]
    result = compare(*signal, methods=[method], cv=2, random_state=0)
    model = make_pipeline(StandardScaler(), *samplers, SVC(C=10))
    expected = cross_val_score(model, *signal, cv=result.folds, scoring="roc_auc")
    assert_allclose(result.scores["roc_auc"], expected)


def test_a_sampler_may_be_named_by_its_class(signal):
    pipelines = line_up(signal[1], ["ADASYN", "tomeklinks"]).pipelines
    assert [type(one["sample"]) for one in pipelines.values()] == [ADASYN, TomekLinks]


def test_a_sampler_of_categories_sees_them_before_they_are_encoded(table):
    X = table[0][["calls", "plan"]].fillna("none")
    result = compare(X, table[1], methods=[SMOTENC(["plan"])], cv=2, random_state=0)
    assert result.summary().loc["SMOTENC", "roc_auc"] > 0.5


def test_the_table_says_what_was_tuned_and_for_what(signal):
    own = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="roc_auc", cv=2)
    methods = {"boosting": "boosting", "logistic": "logistic", "own": own}
    result = compare(*signal, methods=methods, rank_by="f1", cv=2, random_state=0)
    heading, *rows = repr(result).splitlines()[:4]
    aims = {row.split()[0]: row[-9:].strip() for row in rows}
    assert heading.endswith("Tuned for")
    assert aims == {"boosting": "F1", "logistic": "-", "own": "ROC AUC"}
    assert "boosting (the weights of two depths, and threshold)" in repr(result)
    assert result.pipeline("boosting")[-1].objective == "f1"


def test_with_three_classes_the_tuned_methods_can_aim_at_macro_f1():
    y = np.repeat([0, 1, 2], [50, 30, 20])
    found = line_up(y, rank_by="macro_f1")
    assert {aim for _, aim in found.tuned.values()} == {"macro_f1"}
    assert found.pipelines["smote_tuned"][-1].objective == "macro_f1"


@pytest.mark.parametrize("classifier", ["logistic", LogisticRegression(max_iter=1000)])
def test_the_classifier_follows_every_sampler_and_no_other_method(signal, classifier):
    methods = ["no_sampling", "smote", "ADASYN", TomekLinks(), "class_weight"]
    result = compare(*signal, methods=methods, classifier=classifier, cv=2)
    smote = SMOTE(random_state=result.pipeline("smote")["sample"].random_state)
    model = make_pipeline(StandardScaler(), smote, LogisticRegression())
    expected = cross_val_score(model, *signal, cv=result.folds, scoring="roc_auc")
    assert_allclose(result.scores.query("method == 'smote'")["roc_auc"], expected)
    assert result.notes == [
        "The classifier of no_sampling, smote, ADASYN, TomekLinks is "
        "LogisticRegression."
    ]
    assert isinstance(result.pipeline("class_weight")[-1], FastSVC)


def test_the_limit_on_an_svms_rows_does_not_hold_another_classifier_back():
    left_out = line_up(np.arange(13_000) < 100, after=LogisticRegression()).left_out
    assert "class_weight" in left_out
    assert not {"smote", "no_sampling"} & set(left_out)


@pytest.mark.parametrize("counts", [[2000, 6], [300, 100, 6]])
def test_boosting_finds_a_class_of_a_few_rows(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.random.default_rng(0).normal(size=(len(y), 2)) + 5 * y[:, np.newaxis]
    result = compare(X, y, methods=["boosting"], cv=2, random_state=0)
    assert result.scores["roc_auc"].min() > 0.9
