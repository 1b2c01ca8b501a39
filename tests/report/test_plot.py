"""What ``plot`` computes, and that it draws just that."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import precision_score, recall_score

from imblearn_eus._report.curves import Answers, compute_curves
from tests.samples import auto, eus_cv, needs_auto, signal, three_classes


def answers(probability, is_rare, weights=None):
    weights = np.ones(len(is_rare)) if weights is None else np.array(weights)
    return Answers(1 - is_rare, 1 - (probability > 0.5), probability[:, None], weights)


def test_curves_worked_by_hand():
    rows = answers(np.array([0.9, 0.6, 0.4, 0.1]), np.array([1, 0, 1, 0]), [1, 3, 1, 5])
    [curves] = compute_curves(rows, ["rare", "common"])
    assert curves.label == "rare"
    assert_allclose(curves.sweep.share_flagged, [0.1, 0.4, 0.5, 1])
    assert_allclose(curves.sweep.precision, [1, 0.25, 0.4, 0.2])
    assert_allclose(curves.sweep.recall, [0.5, 0.5, 1, 1])
    assert_allclose(curves.chosen, [0.4, 0.25, 0.5])


def test_calibration_shows_probabilities_that_are_twice_too_high():
    rng = np.random.default_rng(0)
    probability = rng.random(100_000) ** 8
    rows = answers(probability, rng.random(100_000) < probability / 2)
    [curves] = compute_curves(rows, [1, 0])
    assert len(curves.predicted) == 10
    assert curves.predicted[-1] > 0.9
    assert_allclose(curves.observed, curves.predicted / 2, rtol=0.15)


def points(figure):
    """Return the chosen points that are marked in the first panel."""
    marked = [line for line in figure.axes[0].lines if line.get_marker() == "o"]
    return [line.get_xydata()[0] for line in marked]


def expected_points(y, predicted, labels):
    return [
        [np.mean(predicted == label), measure(y == label, predicted == label)]
        for label in labels
        for measure in (precision_score, recall_score)
    ]


@pytest.mark.parametrize("make", [eus_cv, pytest.param(auto, marks=needs_auto)])
def test_the_chosen_point_is_what_predict_does(make, tmp_path):
    pytest.importorskip("matplotlib")
    pd = pytest.importorskip("pandas")
    names = ["$x_{1$", "b", "c"]  # Matplotlib would fail on the first, as a formula.
    (X, y), (X_new, y_new) = (
        (pd.DataFrame(rows, columns=names), np.where(codes, "fraud", "ok"))
        for rows, codes in (signal(0), signal(1))
    )
    model = make().fit(X, y)
    figure = model.plot(tmp_path / "model.svg")
    held_out = np.where(model.cv_decision_function_ > 0, "ok", "fraud")
    assert_allclose(points(figure), expected_points(y, held_out, ["fraud"]))
    assert b"<svg" in (tmp_path / "model.svg").read_bytes()
    assert figure._repr_png_().startswith(b"\x89PNG")
    bars = figure.axes[2]
    shown = zip(bars.get_yticklabels(), bars.patches, strict=True)
    assert {name.get_text(): bar.get_width() for name, bar in shown} == pytest.approx(
        dict(zip(names, model.feature_importances_, strict=True))
    )
    expected = expected_points(y_new, model.predict(X_new), ["fraud"])
    assert_allclose(points(model.plot(X=X_new, y=y_new)), expected)


@needs_auto
def test_a_dropped_column_gets_no_bar():
    pytest.importorskip("matplotlib")
    X, y = signal()
    X[:, 1] = 7
    bars = auto(families=["linear"]).fit(X, y).plot().axes[2]
    assert len(bars.patches) == 2


@needs_auto
def test_three_classes_get_a_pair_of_curves_each():
    pytest.importorskip("matplotlib")
    X, y = three_classes()
    model = auto(families=["linear"]).fit(X, y)
    labels, counts = np.unique(y, return_counts=True)
    held_out = model.classes_[model.cv_decision_function_.argmax(axis=1)]
    expected = expected_points(y, held_out, labels[np.argsort(counts)])
    assert_allclose(points(model.plot()), expected)


def test_rows_that_cannot_be_plotted():
    pytest.importorskip("matplotlib")
    X, y = signal()
    model = eus_cv().fit(X, y)
    for arguments, message in (
        ({"X": X}, "pass both by name"),
        ({"path": X}, "pass both by name"),
        ({"X": X, "y": y + 5}, "is not one of the classes"),
        ({"X": X, "y": y * 0}, "Every row has the label 0"),
        ({"X": X, "y": y[1:]}, "inconsistent numbers"),
    ):
        with pytest.raises(ValueError, match=message):
            model.plot(**arguments)
