"""What a model achieved on some labelled rows, as plain numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.periods import Periods
from imblearn_eus._fit.objectives import Cost
from imblearn_eus._report.curves import calibration_bins
from imblearn_eus._report.intervals import Figure, Jackknife

Bins = tuple[list[str], Array]  # their names, and each row's bin

_TOPS = 0.01, 0.02, 0.05, 0.1, 0.2, 0.5
_CURVE_POINTS = 60
_MOST_CLASSES = 5  # that get a section of their own
_MOST_CONFUSED = 12


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A model's answers for labelled rows. Classes are numbered from the rarest."""

    codes: Array
    predicted: Array
    scores: Floats  # a column per code; with two classes, only the first
    is_calibrated: bool  # whether the scores are probabilities
    weights: Floats
    subjects: Array | None = None
    periods: Periods | None = None


def tabulate(
    rows: Outcomes, labels: Sequence[Any], by: Mapping[str, Bins]
) -> dict[str, Any]:
    """Return the overall figures, and those of each of the rarest classes."""
    blocks = None if rows.periods is None else rows.periods.blocks
    plan = Jackknife.plan(rows.weights, rows.subjects, blocks)
    present = np.unique(rows.codes).tolist()
    right = rows.codes == rows.predicted
    sides = [rows.codes == code for code in present]

    def recalls(sums: Sequence[Floats]) -> Floats:
        return np.divide(sums[: len(sides)], sums[len(sides) :])

    counts = [*(side & right for side in sides), *sides]
    overall = {
        "g_mean": plan.of_sums(
            lambda *sums: (recalls(sums) ** (1 / len(sides))).prod(axis=0),
            counts,
            sides[0],
        ),
        "balanced_accuracy": plan.of_sums(
            lambda *sums: recalls(sums).mean(axis=0), counts, sides[0]
        ),
        "accuracy": plan.mean(right),
    }
    breakdowns = dict(by)
    if rows.periods is not None:
        breakdowns = {"": (_name_periods(rows.periods), rows.periods.blocks), **by}
    shown = present[: 1 if len(labels) == 2 else _MOST_CLASSES]
    size = len(labels)
    cells = np.bincount(rows.codes * size + rows.predicted, minlength=size * size)
    return {
        "rows": len(rows.codes),
        "resampled": list(plan.groupings),
        "overall": overall,
        "confusion": cells.reshape(size, size).tolist()
        if size <= _MOST_CONFUSED
        else None,
        "by_class": [
            {"label": labels[code], **_rates(rows, code, plan)} for code in present
        ],
        "classes": [
            _one_class(rows, code, labels[code], plan, breakdowns) for code in shown
        ],
    }


def mean_costs(
    cost: Cost, own: Floats | None, is_rare: Array, is_wrong: Array, weights: Floats
) -> dict[str, float]:
    """Return the cost per row of the model, and of flagging no row and every row.

    ``own`` has the costs of a miss and a false alarm, if each row has its own.
    """
    costs = np.array([astuple(cost)]) if own is None else own
    at_stake = np.where(is_rare, *costs.T) * weights / weights.sum()
    mistakes = {"model": is_wrong, "none": is_rare, "all": ~is_rare}
    return {name: float(at_stake[wrong].sum()) for name, wrong in mistakes.items()}


def _one_class(
    rows: Outcomes, code: int, label: Any, plan: Jackknife, by: Mapping[str, Bins]
) -> dict[str, Any]:
    """Set one class against the rest."""
    is_class, flagged = rows.codes == code, rows.predicted == code
    scores = rows.scores[:, code]
    figures = _rates(rows, code, plan) | plan.ranking(scores, is_class)
    counts = [is_class & flagged, is_class, flagged]
    figures["f1"] = plan.of_sums(
        lambda hits, a, b: 2 * hits / (a + b), counts, is_class
    )
    calibration = None
    if rows.is_calibrated:
        figures["brier"] = plan.mean((scores - is_class) ** 2)
        figures["mean_probability"] = float(np.average(scores, weights=rows.weights))
        bins = calibration_bins(scores, is_class, rows.weights)
        calibration = [
            {
                "rows": len(inside),
                "predicted": float(
                    np.average(scores[inside], None, rows.weights[inside])
                ),
                "observed": plan.take(inside).mean(is_class[inside]),
            }
            for _, inside in _members(bins)
        ]
    breakdowns = {
        column: [
            {"name": names[place], **_rates(rows, code, plan, inside)}
            for place, inside in _members(bins)
        ]
        for column, (names, bins) in by.items()
    }
    return {
        "label": label,
        "figures": figures,
        **_gains(scores, is_class, rows.weights),
        "calibration": calibration,
        "periods": breakdowns.pop("", None),
        "subgroups": breakdowns,
    }


def _members(bins: Array) -> list[tuple[int, Array]]:
    """Return each bin that has rows, and their numbers."""
    return [
        (place, np.flatnonzero(bins == place)) for place in np.unique(bins).tolist()
    ]


def _rates(
    rows: Outcomes, code: int, plan: Jackknife, inside: Array | None = None
) -> dict[str, Any]:
    is_class, flagged = rows.codes == code, rows.predicted == code
    if inside is not None:
        is_class, flagged, plan = is_class[inside], flagged[inside], plan.take(inside)
    rates: dict[str, Figure] = {
        "rate": plan.mean(is_class),
        "share_flagged": plan.mean(flagged),
        "recall": plan.mean(flagged, is_class),
        "precision": plan.mean(is_class, flagged),
        "false_alarm_rate": plan.mean(flagged, ~is_class),
    }
    return {"rows": len(is_class), "cases": int(is_class.sum()), **rates}


def _gains(scores: Floats, is_class: Array, weights: Floats) -> dict[str, Any]:
    """Return what the top of the list holds. Tied rows come in a random order."""
    steps = np.unique(-scores, return_inverse=True)[1]
    flagged, found = (
        np.append(0, np.bincount(steps, weights * side).cumsum())
        for side in (1, is_class)
    )
    rate, flagged, found = (
        found[-1] / flagged[-1],
        flagged / flagged[-1],
        found / found[-1],
    )
    shares = np.linspace(0, 1, _CURVE_POINTS) ** 2
    recalls = np.interp(_TOPS, flagged, found).tolist()
    return {
        "gains": [
            {
                "top": top,
                "recall": r,
                "precision": float(rate * r / top),
                "lift": r / top,
            }
            for top, r in zip(_TOPS, recalls, strict=True)
            if top * len(scores) >= 1
        ],
        "gains_curve": np.c_[shares, np.interp(shares, flagged, found)]
        .round(4)
        .tolist(),
    }


def _name_periods(periods: Periods) -> list[str]:
    ends = np.array([periods.starts, periods.ends])
    if ends.dtype.kind == "M":
        days = np.datetime_as_string(ends, "D")
        is_brief = len(set(days[0])) < len(days[0])
        texts = (
            np.char.replace(np.datetime_as_string(ends, "m"), "T", " ")
            if is_brief
            else days
        )
    else:
        texts = np.char.mod("%.10g", ends)
    return [str(a) if a == b else f"{a} to {b}" for a, b in texts.T]
