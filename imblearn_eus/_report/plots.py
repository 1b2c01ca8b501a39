"""Drawing a model's curves and importances, without pyplot."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from imblearn_eus._base.figures import COLOURS, NotebookFigure, shorten
from imblearn_eus._report.curves import Curves

_MOST_COLUMNS = 12
_GREY = "0.45"


def plot_model(
    curves: Sequence[Curves], importances: Mapping[object, float], title: str
) -> Figure:
    """Draw precision and recall, calibration and importance, side by side."""
    figure = NotebookFigure(figsize=(12, 4.2), dpi=120, layout="constrained")
    flagging, calibration, importance = figure.subplots(1, 3, width_ratios=[5, 4, 3])
    if len(curves) == 1:
        _draw_one_class(flagging, curves[0])
    else:
        _draw_classes(flagging, curves)
    _frame_flagging(flagging, curves)
    _draw_calibration(calibration, curves)
    _draw_importances(importance, importances)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_major_formatter(_percent)
        axes.grid(axis="x" if axes is importance else "both", color="0.92")
        axes.set_axisbelow(True)
    figure.suptitle(title, parse_math=False)
    return figure


def _draw_one_class(axes: Axes, curves: Curves) -> None:
    sweep, chosen = curves.sweep, curves.chosen
    for name, colour in zip(("precision", "recall"), COLOURS, strict=False):
        value = getattr(chosen, name)
        label = f"{name}: {value:.0%}" if chosen.share_flagged else name
        axes.plot(sweep.share_flagged, getattr(sweep, name), color=colour, label=label)
        axes.plot(chosen.share_flagged, value, "o", color=colour, mec="white", ms=8)
    label = f"chosen: flags {chosen.share_flagged:.1%}"
    axes.axvline(float(chosen.share_flagged), color=_GREY, ls=":", label=label)
    axes.legend(loc="best")


def _draw_classes(axes: Axes, curves: Sequence[Curves]) -> None:
    for each, colour in zip(curves, COLOURS, strict=False):
        for name, style in ("precision", "-"), ("recall", "--"):
            line = each.sweep.share_flagged, getattr(each.sweep, name)
            axes.plot(*line, style, color=colour, lw=1.2)
            point = each.chosen.share_flagged, getattr(each.chosen, name)
            axes.plot(*point, "o", color=colour, mec="white")
    styles = {"precision": {"ls": "-"}, "recall": {"ls": "--"}}
    styles["chosen"] = {"ls": "", "marker": "o"}
    keys = [Line2D([], [], color=_GREY, label=k, **v) for k, v in styles.items()]  # type: ignore[arg-type]
    axes.legend(handles=keys, loc="best")


def _frame_flagging(axes: Axes, curves: Sequence[Curves]) -> None:
    # With a very rare class, all that matters happens in the first few per cent.
    widest = max(
        max(each.chosen.share_flagged, np.take(each.sweep.precision, -1))
        for each in curves
    )
    axes.set(xlim=(0, min(1, 4 * widest)), ylim=(0, 1.02))
    axes.set(title="Precision and recall", xlabel="Share of rows flagged")
    axes.yaxis.set_major_formatter(_percent)


def _draw_calibration(axes: Axes, curves: Sequence[Curves]) -> None:
    top = 1.08 * max(max(*each.predicted, *each.observed) for each in curves)
    axes.plot([0, 1], [0, 1], ":", color=_GREY)
    lines = [
        axes.plot(each.predicted, each.observed, "o-", color=colour, ms=4)[0]
        for each, colour in zip(curves, COLOURS, strict=False)
    ]
    axes.set(xlim=(0, min(top, 1.02)), ylim=(0, min(top, 1.02)), title="Calibration")
    axes.set(xlabel="Predicted probability", ylabel="Observed share")
    axes.yaxis.set_major_formatter(_percent)
    legend = axes.legend(lines, [shorten(each.label) for each in curves], title="class")
    for text in legend.get_texts():
        text.set_parse_math(False)


def _draw_importances(axes: Axes, importances: Mapping[object, float]) -> None:
    names = sorted(importances, key=importances.__getitem__, reverse=True)
    shown = [name for name in names[:_MOST_COLUMNS] if importances[name] > 0]
    axes.barh(range(len(shown)), [importances[name] for name in shown], color=_GREY)
    axes.set_yticks(range(len(shown)), map(shorten, shown), parse_math=False)
    axes.set_ylim(max(len(shown), 5) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    part = f" (top {len(shown)} of {len(names):,})" if len(shown) < len(names) else ""
    axes.set(title=f"Importance{part}", xlabel="Share of the total")


def _percent(share: float, _: float) -> str:
    return f"{100 * share:g}%"
