"""What ``fit`` and ``evaluate`` print."""

from dataclasses import dataclass
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from imblearn_eus._base.aliases import Array, Estimator, Floats
from imblearn_eus._cli.console import as_flags
from imblearn_eus._cli.scoring import find_positive, name_column
from imblearn_eus._compare.report import TextTable, number, one_line
from imblearn_eus._fit.objectives import Cost
from imblearn_eus._report.results import mean_costs

_COLUMNS_SHOWN = 10
_BAR_LENGTH = 30
_WIDTH = 88


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What some rows were, and what the model said of them."""

    y: Array
    labels: Array
    probabilities: Floats | None
    weights: Floats
    costs: Floats | None = None  # of a miss and a false alarm, if each row has its own


def describe_fit(model: Estimator, goal: str) -> list[str]:
    """Return how the rows were used, the held-out figures, and what mattered."""
    reasons = [
        line
        for text in model.structure_
        for line in wrap(as_flags(text), _WIDTH, break_on_hyphens=False)
    ]
    return [
        *reasons,
        *[""] * bool(reasons),
        f"The model is set for {goal}.",
        *wrap(_describe_scoring(model), _WIDTH),
        "",
        *describe_outcomes(model, held_out_outcomes(model)),
        *_describe_periods(model),
        "",
        "What mattered:",
        *_describe_importances(model),
    ]


def describe_outcomes(model: Estimator, outcomes: Outcomes) -> list[str]:
    """Return the figures for the class to find, or for each of several."""
    classes = model.classes_.tolist()
    places = (np.searchsorted(model.classes_, v) for v in (outcomes.y, outcomes.labels))
    counts = confusion_matrix(
        *places, labels=np.arange(len(classes)), sample_weight=outcomes.weights
    )
    with np.errstate(invalid="ignore", divide="ignore"):  # a dash stands for 0 / 0
        if (positive := find_positive(model)) is None:
            return _describe_classes(classes, counts, outcomes)
        return _describe_flagging(model, positive, counts, outcomes)


def describe_report(contents: dict[str, Any]) -> list[str]:
    """Return a report's subgroups, its drift, and what else it found."""
    lines = []
    if batch := contents["new_rows"]:
        label = str(contents["labels"][0])
        lines += ["", f"The model flags {batch['share_flagged']:.1%} as {label!r}."]
    for one in contents["results"]["classes"]:
        for column, groups in one["subgroups"].items():
            rows = [
                [column, "rows", str(one["label"]), "flagged", "precision", "recall"]
            ]
            for group in groups:
                names = "rate", "share_flagged", "precision", "recall"
                shares = np.array([group[name]["value"] for name in names], float)
                rows.append(
                    [group["name"], f"{group['rows']:,}", *map(_percent, shares)]
                )
            lines += ["", *_indented(rows)]
    if drifted := [row for row in contents["drift"] or () if row["drifted"]]:
        lines += ["", "What has drifted:"]
        lines += [one_line(f"  {row['column']}: {row['detail']}") for row in drifted]
    elif contents["drift"]:
        lines += ["", "No column has drifted."]
    for text in contents["findings"]:
        lines += ["", *wrap(text, _WIDTH, break_on_hyphens=False)]
    return lines


def held_out_outcomes(model: Estimator) -> Outcomes:
    """Return the answers for the training rows, from members that never saw them."""
    codes, predicted, by_code, weights = model._held_out_answers()
    if by_code.shape[1] == 1:
        by_code = np.column_stack([by_code, 1 - by_code])
    order = model._order
    probabilities = by_code[:, np.argsort(order.positions)]
    y, labels = order.by_code[codes], order.by_code[predicted]
    return Outcomes(y, labels, probabilities, weights, model._known_costs())


def _describe_scoring(model: Estimator) -> str:
    """Say which rows the figures come from."""
    scores = model.cv_decision_function_
    n_scored = np.count_nonzero(~np.isnan(scores.reshape(len(scores), -1)[:, 0]))
    unseen = [
        words
        for words, column in (("block of time", model.time_), ("subject", model.group_))
        if column is not None
    ]
    held_out = "its " + " or its ".join(unseen) if unseen else "it"
    members = f"members that never saw {held_out}"
    if n_scored == (n_rows := model._manifest["rows"]):
        return f"To estimate how it does, each row was scored by {members}:"
    return (
        f"To estimate how it does, a sample of {n_scored:,} of the {n_rows:,} "
        f"rows was scored, each by {members}. A table this large has its largest "
        "classes sampled, and the sample is weighted to stand for all of their rows:"
    )


def _describe_periods(model: Estimator) -> list[str]:
    """Return the held-out figures of each block of time, if there are such blocks."""
    if model.cv_periods_ is None:
        return []
    periods = pd.DataFrame(model.cv_periods_)
    # A sample's rows are weighted, and stand for those of the file.
    weights = model._held_out_answers().weights
    periods["rows"] = np.bincount(model._periods.blocks, weights)
    ends = periods[["start", "end"]]
    is_dated = ends["start"].dtype.kind == "M"
    is_short = is_dated and ends["start"].dt.normalize().duplicated().any()
    form = "{:%Y-%m-%d" + " %H:%M" * bool(is_short) + "}" if is_dated else "{:.10g}"
    rows = [
        [str(model.time_), "rows", "rare", "flagged", "precision", "recall", "G-mean"]
    ]
    for period in periods.itertuples():
        shares = period.minority_share, period.share_flagged
        rows.append(
            [
                " to ".join(
                    dict.fromkeys(map(form.format, (period.start, period.end)))
                ),
                f"{period.rows:,.0f}",
                *map(_percent, (*shares, period.precision, period.recall)),
                number(period.g_mean),
            ]
        )
    return ["", "From one block of time to the next:", *_indented(rows)]


def _describe_flagging(
    model: Estimator, positive: Any, counts: Floats, outcomes: Outcomes
) -> list[str]:
    place = model.classes_.tolist().index(positive)
    (tp, fn), (fp, tn) = counts[::-1, ::-1] if place else counts
    n_rows, precision, recall = counts.sum(), tp / (tp + fp), tp / (tp + fn)
    base, name = (tp + fn) / n_rows, repr(str(positive))
    flagged = f"{tp + fp:,.0f} of {n_rows:,.0f} rows"
    right = f"{tp:,.0f} of those are {name}, against {base:.1%} of all rows"
    if outcomes.probabilities is not None and tp + fp:
        chosen = outcomes.probabilities[outcomes.labels == positive, place]
        flagged += f", with probabilities from {chosen.min():.3g}"
    rows = [
        ("flagged", _percent((tp + fp) / n_rows), flagged),
        ("precision", _percent(precision), right),
        ("recall", _percent(recall), f"{fn:,.0f} of {tp + fn:,.0f} {name} are missed"),
    ]
    if isinstance(cost := getattr(model, "objective", None), Cost):
        sides = outcomes.y == positive, outcomes.y != outcomes.labels
        costs = mean_costs(cost, outcomes.costs, *sides, outcomes.weights)
        per_row, none, every = costs.values()
        others = f"per row; flagging none costs {none:.4g}, and all {every:.4g}"
        rows.append(("cost", f"{per_row:.4g}", others))
    roc_auc, average_precision = _rank_scores(outcomes, positive, place)
    rows += [
        ("G-mean", number(np.sqrt(recall * tn / (tn + fp))), ""),
        ("F1", number(2 * tp / (2 * tp + fn + fp)), ""),
        ("ROC AUC", number(roc_auc), ""),
        ("average precision", number(average_precision), ""),
    ]
    return [f"  {row[0]:18}{row[1]:>7}  {row[2]}".rstrip() for row in rows]


def _describe_classes(
    classes: list[Any], counts: Floats, outcomes: Outcomes
) -> list[str]:
    right, sizes, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    recall, f1 = right / sizes, 2 * right / (sizes + predicted)
    rows = [
        ["class", "rows", "predicted", "precision", "recall", "F1", "ROC AUC", "AP"]
    ]
    for place in np.argsort(sizes, kind="stable"):
        scores = f1[place], *_rank_scores(outcomes, classes[place], place)
        rows.append(
            [
                str(classes[place]),
                *(f"{count:,.0f}" for count in (sizes[place], predicted[place])),
                *map(_percent, (right[place] / predicted[place], recall[place])),
                *map(number, scores),
            ]
        )
    recall, f1 = recall[sizes > 0], f1[sizes > 0]
    overall = (
        f"  G-mean {np.exp(np.log(recall).mean()):.3f}, balanced accuracy "
        f"{recall.mean():.3f}, macro-F1 {f1.mean():.3f}, accuracy "
        f"{right.sum() / sizes.sum():.3f}"
    )
    return [*_indented(rows), "", overall]


def _rank_scores(outcomes: Outcomes, label: Any, place: int) -> tuple[float, float]:
    """Return the ROC AUC and the average precision of one class against the rest."""
    truth = outcomes.y == label
    if outcomes.probabilities is None or truth.all() or not truth.any():
        return np.nan, np.nan
    scores, weights = outcomes.probabilities[:, place], outcomes.weights
    return (
        float(roc_auc_score(truth, scores, sample_weight=weights)),
        float(average_precision_score(truth, scores, sample_weight=weights)),
    )


def _describe_importances(model: Estimator) -> list[str]:
    named = model._named_importances()
    names, shares = list(named), np.array(list(named.values()))
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    shown, rest = order[:_COLUMNS_SHOWN], order[_COLUMNS_SHOWN:]
    if not len(shown):
        return ["  no column"]
    rows = [[name_column(model, names[i]), _percent(shares[i])] for i in shown]
    bars = ["#" * round(_BAR_LENGTH * shares[i] / shares.max()) for i in shown]
    bars = [bar.ljust(_BAR_LENGTH) for bar in bars]
    for effect in model._importance.effects if model._importance else ():
        for line in np.flatnonzero(shown == effect.source):
            label = model._order.by_code.tolist()[effect.code]
            bars[line] += one_line(f"  {label} is likelier with {effect.direction}")
    if len(rest):
        rows.append([f"{len(rest):,} more", _percent(shares[rest].sum())])
        bars.append("")
    lines = zip(_indented(rows), bars, strict=True)
    return [f"{line}  {bar}".rstrip() for line, bar in lines]


def _indented(rows: list[list[str]]) -> list[str]:
    return [f"  {line}" for line in TextTable(rows, []).plain().splitlines()]


def _percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{share:.1%}"
