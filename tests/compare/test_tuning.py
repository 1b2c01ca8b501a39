"""The folds and the threshold that the opponents are tuned with."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold

from imblearn_eus._compare.tuning import InnerFolds, TunedThreshold
from imblearn_eus.metrics import g_mean_score


def draw(counts, seed):
    """Unit Gaussians, with each class but the first shifted by 2 along its own axis."""
    y = np.repeat(np.arange(len(counts)), counts)
    shifts = 2 * np.eye(len(counts))[y, 1:]
    return np.random.default_rng(seed).normal(size=shifts.shape) + shifts, y


def test_inner_folds_are_scikit_learns_stratified_ones(signal):
    theirs = StratifiedKFold(3, shuffle=True, random_state=7).split(*signal)
    for ours, expected in zip(InnerFolds(3, 7).split(*signal), theirs, strict=True):
        assert_array_equal(np.concatenate(ours), np.concatenate(expected))


def test_inner_folds_keep_groups_whole(signal):
    X, y = signal
    groups = np.arange(120) // 2
    for train, test in InnerFolds(3, 0).split(X, y, groups):
        assert not set(groups[train]) & set(groups[test])
        assert np.bincount(y[train]).tolist() == [64, 16]
        assert np.bincount(y[test]).tolist() == [32, 8]


def test_inner_folds_keep_copies_together(signal):
    X, y = np.tile(signal[0], (2, 1)), np.tile(signal[1], 2)
    for train, test in InnerFolds(3, 0).split(X, y):
        assert not set(train % 120) & set(test % 120)


@pytest.mark.parametrize("rare", ["a", "z"])
def test_the_threshold_finds_the_midpoint_of_two_gaussians_at_200_to_1(rare):
    X, y = draw([20_000, 100], 0)
    model = TunedThreshold(LogisticRegression(), random_state=0)
    model.fit(X, np.where(y, rare, "m"))
    assert model.predict([[0.7], [1.3]]).tolist() == ["m", rare]
    plain = LogisticRegression().fit(X, np.where(y, rare, "m"))
    assert_allclose(model.predict_proba(X), plain.predict_proba(X), atol=0.02)


@pytest.mark.parametrize("counts", [[2000, 100], [2000, 100, 60]])
def test_each_objective_wins_on_its_own_score(counts):
    (X, y), (X_new, y_new) = draw(counts, 0), draw(np.multiply(counts, 10), 1)
    for_g_mean, for_f1 = (
        TunedThreshold(LogisticRegression(), aim, random_state=0)
        .fit(X, y)
        .predict(X_new)
        for aim in ("g_mean", "f1")
    )
    assert g_mean_score(y_new, for_g_mean) > g_mean_score(y_new, for_f1) + 0.05
    f1 = [f1_score(y_new, found, average="macro") for found in (for_g_mean, for_f1)]
    assert f1[1] > f1[0] + 0.05
