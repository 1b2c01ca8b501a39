import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_val_score, cross_validate

from imblearn_eus.metrics import a_minus_score, a_plus_score, g_mean_score, make_scorers
from tests.samples import signal

METRICS = [a_plus_score, a_minus_score, g_mean_score]


@pytest.mark.parametrize(
    ("true", "predicted", "options", "expected"),
    [
        (
            [0, 0, 1, 1],
            [0, 1, 1, 0],
            {"pos_label": 1, "sample_weight": [3, 1, 1, 4]},
            [0.2, 0.75, 0.3873],
        ),
        ([0, 0, 1, 0, 1, 1], [0, 0, 0, 0, 0, 1], {"pos_label": 1}, [1 / 3, 1, 0.5774]),
        ([1, 1, 1, 1, 0], [1] * 5, {}, [0, 1, 0]),
        (list("aaabbc"), list("abcbbc"), {}, [1, 0.8, (1 / 3) ** (1 / 3)]),
        ([0, 0, 1], [0, 2, 1], {}, [1, 1, 0.5**0.5]),
    ],
)
def test_values_by_hand(true, predicted, options, expected):
    scores = [metric(true, predicted, **options) for metric in METRICS]
    assert scores == pytest.approx(expected, abs=1e-4)


def test_g_mean_of_many_classes_is_imbalanced_learns():
    true, predicted = np.random.default_rng(0).integers(4, size=(2, 100))
    expected = geometric_mean_score(true, predicted)
    assert g_mean_score(true, predicted) == pytest.approx(expected)


@pytest.mark.parametrize("metric", METRICS)
def test_one_label_is_undefined(metric):
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metric([0, 0, 0], [0, 0, 0]))


def test_a_fold_without_the_named_minority_still_has_a_minus():
    assert a_minus_score([0, 0], [0, 1], pos_label=1) == 0.5
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(a_plus_score([0, 0], [0, 0], pos_label=1))


def test_equal_classes_need_pos_label_except_for_g_mean():
    true, predicted = [0, 0, 1, 0, 1, 1], [0, 0, 0, 0, 0, 1]
    assert g_mean_score(true, predicted) == pytest.approx(0.5774, abs=1e-4)
    for metric in (a_plus_score, a_minus_score):
        with pytest.raises(ValueError, match="pos_label"):
            metric(true, predicted)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("predicted", "options", "message"),
    [
        ([0.1, 0.2, 0.9], {}, "not scores or probabilities"),
        (np.eye(3)[:, :2], {}, "not of probabilities"),
        ([0, 0, 1], {"pos_label": "yes"}, "not one of the labels"),
        ([0, 0, 1], {"sample_weight": [1, -1, 1]}, "negative"),
        ([0, 1], {}, "inconsistent"),
        (["0", "0", "1"], {}, "string and number"),
    ],
)
def test_bad_input_is_named(metric, predicted, options, message):
    with pytest.raises(ValueError, match=message):
        metric([0, 0, 1], predicted, **options)


@pytest.mark.parametrize("pos_label", [None, "fraud"])
def test_text_labels_score_as_numbers_do(pos_label):
    X, y = signal()
    text, model = np.where(y, "fraud", "ok"), LogisticRegression()
    scores = cross_validate(model, X, text, scoring=make_scorers(pos_label))
    recall = cross_val_score(model, X, y, scoring="recall")
    assert scores["test_a_plus"] == pytest.approx(recall)
    g_mean = cross_val_score(model, X, text, scoring=make_scorer(g_mean_score))
    assert g_mean == pytest.approx(np.sqrt(recall * scores["test_a_minus"]))
