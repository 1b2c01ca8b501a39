"""The two figures, drawn at the width of one column of a paper and without pyplot."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from imblearn_eus._base.figures import COLOURS, shorten

_WIDTH = 3.5  # inches
_POINTS = 7
_MARKERS = "os^Dvx+p"  # Shapes tell the methods apart in print.


def plot_scores(means: pd.DataFrame, intervals: pd.Series, heading: str) -> Figure:
    """Draw one metric with intervals, beside A+ against A-.

    The left panel names each method's marker, and so is the legend of the right.
    """
    figure = _figure(height=max(1.9, 0.6 + 0.135 * len(means)))
    left, right = figure.subplots(1, 2, width_ratios=[1, 1.15])
    styles = zip(means.iterrows(), cycle(COLOURS), cycle(_MARKERS))
    for row, ((name, scores), colour, marker) in enumerate(styles):
        style = {"color": colour, "marker": marker, "ms": 4, "mfc": "none", "mew": 0.8}
        left.errorbar(
            scores[intervals.name], row, xerr=intervals[name], lw=0.7, **style
        )
        right.plot(scores["a_minus"], scores["a_plus"], **style)
    names = [shorten(name) for name in means.index]
    left.set_yticks(range(len(means)), names, parse_math=False)
    left.set_ylim(len(means) - 0.4, -0.6)
    if means[intervals.name].between(0, 1).all():
        left.set_xlim(right=min(left.get_xlim()[1], 1.02))
    label = shorten(heading) + ("\n(95% interval)" if intervals.count() else "")
    left.set_xlabel(label, parse_math=False)
    right.set_xlabel("A\N{MINUS SIGN}")
    right.set_ylabel("A+", labelpad=1)
    right.yaxis.tick_right()
    right.yaxis.set_label_position("right")
    right.margins(0.12)
    for axes in (left, right):
        _style(axes)
    left.tick_params(axis="y", length=0)
    return figure


def plot_ranks(
    ranks: pd.Series, p_values: pd.DataFrame, critical: float, heading: str
) -> Figure:
    """Draw the critical-difference diagram."""
    from scikit_posthocs import critical_difference_diagram  # slow to import

    figure = _figure(height=0.9 + 0.14 * len(ranks))
    axes = figure.subplots()
    artists = critical_difference_diagram(
        ranks,
        p_values,
        ax=axes,
        label_fmt_left="{label}",
        label_props={"fontsize": _POINTS, "parse_math": False},
        marker_props={"s": 6},
        elbow_props={"color": "0.45", "linewidth": 0.6},
        crossbar_props={"color": "black", "linewidth": 1.8},
        text_h_margin=0.03 * len(ranks),
        left_only=True,
    )
    for label in artists["labels"]:
        name = label.get_text()
        label.set(text=f"{shorten(name)} ({ranks[name]:.2f}) ", color="black")
    axes.set_xticks(range(1, len(ranks) + 1, 1 + len(ranks) // 12))
    axes.tick_params(labelsize=_POINTS, length=2, pad=2)
    title = f"Mean rank by {shorten(heading)}; critical difference {critical:.2f}"
    figure.suptitle(title, fontsize=_POINTS, parse_math=False)
    return figure


def _figure(height: float) -> Figure:
    return Figure(figsize=(_WIDTH, height), dpi=150, layout="constrained")


def _style(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize=_POINTS, length=2, pad=2, width=0.5)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.grid(color="0.9", linewidth=0.5)
    axes.spines[:].set_linewidth(0.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set_fontsize(_POINTS)
