import pickle

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

pytest.importorskip("pandas")
pytest.importorskip("rich")

from imblearn_eus import compare
from imblearn_eus._compare import classifiers, pipelines
from imblearn_eus._compare.dataset import split_dataset
from imblearn_eus._compare.methods import METHODS

UNSCALED = {"eus_cv", "balanced_random_forest", "easy_ensemble"}


def default_plan(y, names=None, rank_by="g_mean", groups=None, cv=5):
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    data = split_dataset(X, y, groups, cv=cv, pos_label=None, seed=0)
    names = pipelines.check_methods(names)
    return pipelines.make_lineup(data, names, "auto", rank_by, seed=0)


@pytest.mark.parametrize("name", METHODS)
def test_each_method_finds_a_plain_signal_in_grouped_rows(name, monkeypatch):
    monkeypatch.setattr(classifiers, "_GRID_C", (10,))
    rows = np.arange(120)
    y = np.where(rows < 24, "rare", "usual")
    X = np.random.default_rng(0).normal(size=(120, 3)) + 3 * (rows < 24)[:, None]
    split = [(rows[rows % 4 < 2], rows[rows % 4 >= 2])]
    result = compare(X, y, methods=[name], cv=split, groups=rows // 2, random_state=0)
    assert result.scores.loc[0, "g_mean"] > 0.8
    assert result.scores.loc[0, "roc_auc"] > 0.9
    assert pickle.loads(pickle.dumps(result.pipeline(name))).steps[-1][0] == "classify"


def test_the_listed_names_are_the_built_in_ones():
    assert all(f'``"{name}"``' in compare.__doc__ for name in METHODS)


def test_svm_methods_share_one_svc_on_standardised_features(signal):
    pipelines = default_plan(signal[1]).pipelines
    assert tuple(pipelines) == tuple(name for name in METHODS if name != "smote_tuned")
    for name, pipeline in pipelines.items():
        assert isinstance(pipeline[0], StandardScaler) == (name not in UNSCALED)
        svms = [
            part for part in pipeline.get_params().values() if isinstance(part, SVC)
        ]
        settings = [(svm.C, svm.kernel, svm.gamma) for svm in svms]
        assert settings == ([] if name in UNSCALED else [(10, "rbf", "scale")])


@pytest.mark.parametrize("rank_by", ["f1", "mcc"])
def test_tuned_methods_aim_at_the_ranking_metric(signal, rank_by):
    X, y = signal[0], np.where(signal[1], "a", "b")
    pipelines = default_plan(y, rank_by=rank_by).pipelines
    assert pipelines["eus_cv"][-1].objective == rank_by
    reference = compare(X, y, methods={"svm": SVC()}, cv=2, random_state=0)
    train, test = reference.folds[0]
    scorer = pipelines["class_weight_tuned"][-1].scoring
    score = scorer(SVC().fit(X[train], y[train]), X[test], y[test])
    assert score == pytest.approx(reference.scores.loc[0, rank_by])


def test_two_class_methods_are_left_out_for_three():
    left_out = default_plan(np.repeat([0, 1, 2], [50, 30, 20])).left_out
    reason = "it takes two classes, and there are 3"
    assert left_out == {"eus_cv": reason, "hybrid": reason}


def test_full_svms_are_left_out_past_the_limit_unless_named():
    y = np.arange(13_000) < 100
    large = default_plan(y)
    assert {"eus", "eus_cv", "under_sampling", "easy_ensemble"} <= set(large.pipelines)
    assert "10,400 rows" in large.left_out["smote"]
    assert list(default_plan(y, ["smote"]).pipelines) == ["smote"]


def test_what_is_left_out_is_said_in_a_warning_and_under_the_table(signal, monkeypatch):
    two = {name: METHODS[name] for name in ("class_weight", "smote")}
    monkeypatch.setattr(pipelines, "METHODS", two)
    with pytest.warns(UserWarning, match="Left out smote: it needs 6 .* 3 of the 6"):
        result = compare(signal[0], np.arange(120) < 6, cv=2, random_state=0)
    assert list(result.summary().index) == ["class_weight"]
    assert "Left out smote" in result.to_markdown()


def test_methods_with_folds_of_their_own_are_left_out_for_too_few_groups():
    y = np.repeat([0, 1], [96, 24])
    left_out = default_plan(y, groups=np.arange(120) // 12, cv=2).left_out
    assert set(left_out) == {"eus_cv", "hybrid", "class_weight_tuned"}
    assert "each class in 3 groups" in left_out["class_weight_tuned"]
