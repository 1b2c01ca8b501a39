"""AutoEUSClassifier's objectives, estimates and probabilities."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision, MinRecall, g_mean_score
from tests.samples import auto, needs_auto, noise, signal, three_classes

pytestmark = needs_auto

OBJECTIVES = "f1", "mcc", Cost(5, 1), MinRecall(0.8), MinPrecision(0.5), MaxFlagged(0.1)


@pytest.fixture(scope="module")
def larger():
    return auto().fit(*signal(n_majority=1700, n_minority=300))


@pytest.fixture(scope="module")
def new_rows():
    return signal(seed=1, n_majority=8500, n_minority=1500)


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
def test_with_objective_equals_a_fresh_fit(objective):
    (X, y), families = signal(n_minority=60), ["svm", "linear"]
    first = auto(families=families).fit(X, y)
    before, changed = first.threshold_, first.with_objective(objective)
    fresh = auto(families=families, objective=objective).fit(X, y)
    assert first.threshold_ == before != changed.threshold_
    assert changed.best_score_ == fresh.best_score_
    assert_array_equal(changed.decision_function(X), fresh.decision_function(X))
    assert_array_equal(changed.cv_decision_function_, fresh.cv_decision_function_)


def test_with_objective_equals_a_fresh_fit_of_three_classes(three_class_model):
    X, y = three_classes()
    fresh = auto(objective="f1").fit(X, np.array(["b", "c", "a"])[y])
    changed = three_class_model.with_objective("f1")
    assert_array_equal(changed.decision_function(X), fresh.decision_function(X))
    assert not np.allclose(changed.threshold_, three_class_model.threshold_)


def test_three_classes_refuse_what_needs_one_threshold(three_class_model):
    for call in (
        three_class_model.operating_points,
        lambda: three_class_model.with_threshold(0),
        lambda: three_class_model.with_objective(MinRecall(0.9)),
        lambda: auto(objective="mcc").fit(*three_classes()),
    ):
        with pytest.raises(ValueError, match="needs two classes"):
            call()


def test_constraints_hold_on_new_rows(larger, new_rows):
    X, y = new_rows
    flagged, recalled, precise = (
        larger.with_objective(objective).predict(X)
        for objective in (MaxFlagged(0.05), MinRecall(0.8), MinPrecision(0.7))
    )
    assert flagged.mean() == pytest.approx(0.05, abs=0.01)
    assert 0.8 <= recall_score(y, recalled) < 0.9
    assert 0.7 <= precision_score(y, precise) < 0.85


def test_the_estimate_holds_on_new_rows(larger, new_rows):
    X, y = new_rows
    tested = g_mean_score(y, larger.predict(X))
    assert larger.best_score_ == pytest.approx(tested, abs=0.03)
    assert tested > 0.79  # The best that can be had is 0.807.


def test_probabilities_are_right_and_keep_the_order(larger, new_rows):
    X, y = new_rows
    rising = larger.decision_function(X).argsort()
    probabilities = larger.predict_proba(X)[rising, 1]
    assert (np.diff(probabilities) >= 0).all()
    said, seen = (v.reshape(10, -1).mean(axis=1) for v in (probabilities, y[rising]))
    assert_allclose(said, seen, atol=0.06)


def test_with_threshold_acts_as_its_operating_point_says(larger, new_rows):
    X, points = new_rows[0][:2000], larger.operating_points()
    flagged = larger.with_threshold(points["threshold"][1500]).predict(X)
    assert flagged.mean() == pytest.approx(points["share_flagged"][1500], abs=0.04)
    cut = points["probability"][1500]
    assert_array_equal(flagged, larger.predict_proba(X)[:, 1] >= cut)


@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.ObjectiveWarning")
def test_estimates_on_shuffled_labels_stay_near_chance():
    estimates = []
    for seed in range(3):
        X, y = noise(seed, n_majority=300, n_minority=80, n_features=30)
        model = auto().fit(X, y)
        estimates += [model.best_score_, roc_auc_score(y, model.cv_decision_function_)]
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.06)
