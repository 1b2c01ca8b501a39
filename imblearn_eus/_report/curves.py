"""The figures behind a model's plot. Nothing here draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._fit.held_out import HeldOut

_MOST_POINTS = 600
_MOST_CLASSES = 5
_MOST_BINS = 10
_EVENTS_PER_BIN = 15


class Point(NamedTuple):
    """What flagging some rows achieves; each field may hold a number or a curve."""

    share_flagged: Floats | float
    precision: Floats | float
    recall: Floats | float


@dataclass(frozen=True, eq=False)
class Curves:
    """How well one class is told from the rest."""

    label: object
    sweep: Point  # for every threshold, from the highest
    chosen: Point  # for the model's own predictions
    predicted: Floats  # the mean probability in each bin
    observed: Floats  # the share of the bin's rows that have the class

    @classmethod
    def of_class(cls, label: object, rows: HeldOut, flagged: Array) -> "Curves":
        """Compute the curves from each row's probability of the class ``label``."""
        points = rows.operating_points()
        # The top of the list, where users act, keeps every step.
        steps = np.geomspace(1, len(points["threshold"]), _MOST_POINTS)
        kept = -np.unique(steps.round().astype(np.intp))
        sweep = Point(*(points[name][kept] for name in Point._fields))
        weights, events = rows.weights, rows.weights * rows.is_minority
        n_flagged, n_found = weights[flagged].sum(), events[flagged].sum()
        precision = n_found / n_flagged if n_flagged else np.float64(np.nan)
        chosen = Point(n_flagged / weights.sum(), precision, n_found / events.sum())
        return cls(label, sweep, chosen, *_calibration(rows))


class Answers(NamedTuple):
    """What a model said of some labelled rows. Classes are numbered from the rarest."""

    codes: Array
    predicted: Array
    probabilities: Floats  # a column per code; with two classes, the first is enough
    weights: Floats


def compute_curves(answers: Answers, labels: Sequence[object]) -> list[Curves]:
    """Return the curves of the minority, or with more classes those of the rarest."""
    present = np.unique(answers.codes)
    if len(present) < 2:
        raise ValueError(
            f"Every row has the label {labels[present[0]]!r}. Precision and recall "
            "need rows of at least two classes."
        )
    curves = []
    for code in present[: 1 if len(labels) == 2 else _MOST_CLASSES]:
        probability, is_class = answers.probabilities[:, code], answers.codes == code
        rows = HeldOut(probability, is_class, answers.weights)
        curves.append(Curves.of_class(labels[code], rows, answers.predicted == code))
    return curves


def calibration_bins(probabilities: Floats, is_class: Array, weights: Floats) -> Array:
    """Return each row's bin of probability. A bin may be empty.

    Each bin is expected to hold the same number of the class's rows. Bins of equal
    size would put all of a rare class into the last one.
    """
    n_bins = np.clip(is_class.sum() // _EVENTS_PER_BIN, 3, _MOST_BINS)
    distinct, place = np.unique(probabilities, return_inverse=True)
    expected = np.bincount(place, weights) * distinct
    middle = (expected.cumsum() - expected / 2) / (expected.sum() or 1)
    return np.asarray(np.minimum((middle * n_bins).astype(np.intp), n_bins - 1)[place])


def _calibration(rows: HeldOut) -> tuple[Floats, Floats]:
    """Return the predicted and the observed share of the class, bin by bin."""
    bins = calibration_bins(rows.scores, rows.is_minority, rows.weights)
    sizes, predicted, observed = (
        np.bincount(bins, rows.weights * values)
        for values in (1, rows.scores, rows.is_minority)
    )
    filled = sizes > 0
    return predicted[filled] / sizes[filled], observed[filled] / sizes[filled]
