"""Drawing the reproduction's figures."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from imblearn_eus._base.aliases import Array, Estimator, Floats

Panels = dict[tuple[str, int], tuple[Estimator, Floats, Array]]  # by method and ratio
Scores = dict[str, pd.DataFrame]  # by method

_METRICS = {"accuracy": "accuracy", "a_plus": "A+", "a_minus": "A-", "g_mean": "G-mean"}
_TITLES = {"FVA": "EUS"}
_MARKERS = "osD^vPX"


def boundaries(panels: Panels, path: Path) -> None:
    """Draw a row of boundaries for each method, and a column for each ratio."""
    names, ratios = (list(dict.fromkeys(keys)) for keys in zip(*panels, strict=True))
    figure, axes = _grid(len(names), len(ratios), 1.6, 1.65)
    for (name, ratio), panel in panels.items():
        _boundary(axes[names.index(name), ratios.index(ratio)], *panel)
    for ax, ratio in zip(axes[0], ratios, strict=True):
        ax.set_title(f"1:{ratio}")
    for ax, name in zip(axes[:, 0], names, strict=True):
        ax.set_ylabel(_TITLES.get(name, name))
    _save(figure, path)


def overview(panels: Panels, path: Path) -> None:
    """Draw the boundaries of one training set side by side."""
    figure, axes = _grid(1, len(panels), 2.5, 2.7)
    for ax, ((name, _), panel) in zip(axes[0], panels.items(), strict=True):
        _boundary(ax, *panel)
        ax.set_title(_TITLES.get(name, name))
    _save(figure, path)


def metrics(scores: Scores, path: Path) -> None:
    """Draw four metrics against the ratio, in a panel for each set of scores."""
    figure, axes = _grid(
        1, len(scores), 3.2 if len(scores) > 1 else 5.2, 3.2, sharey=True
    )
    for ax, (title, own) in zip(axes[0], scores.items(), strict=True):
        _curves(ax, {label: (own, metric) for metric, label in _METRICS.items()})
        ax.set_title(title)
    _legend(figure, ax)
    _save(figure, path)


def baselines(scores: Scores, path: Path) -> None:
    """Draw G-mean and training time against the ratio."""
    figure, [axes] = _grid(1, 2, 4.4, 3.2)
    for ax, metric in zip(axes, ("g_mean", "fit_time"), strict=True):
        _curves(ax, {_TITLES.get(k, k): (own, metric) for k, own in scores.items()})
    axes[0].set(ylabel="G-mean")
    axes[1].set(ylabel="seconds to fit", yscale="log")
    _legend(figure, ax)
    _save(figure, path)


def rules(scores: dict[str, Scores], path: Path) -> None:
    """Draw the three rules and one under-sample, in a panel for each problem."""
    figure, [axes] = _grid(1, len(scores), 4.4, 3.2)
    for ax, (title, own) in zip(axes, scores.items(), strict=True):
        _curves(ax, {k: (v, "g_mean") for k, v in own.items() if k != "no sampling"})
        ax.set(title=title, ylabel="G-mean")
    _legend(figure, ax)
    _save(figure, path)


def members(g_means: pd.DataFrame, path: Path) -> None:
    """Draw each problem's gain over one member."""
    figure, [[ax]] = _grid(1, 1, 6.5, 3.2)
    counts = g_means.columns.astype(int)
    for marker, (name, row) in zip(_MARKERS, g_means.iterrows(), strict=False):
        ax.plot(counts, row - row.iloc[0], marker=marker, markersize=4, label=name)
    ax.set(xscale="log", xlabel="members", ylabel="G-mean gained over one member")
    ax.set_xticks(counts, counts)
    figure.legend(loc="outside right center")
    _save(figure, path)


def _grid(
    n_rows: int, n_columns: int, width: float, height: float, sharey: bool = False
) -> tuple[Figure, Array]:
    figure = Figure((n_columns * width, n_rows * height), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False, sharey=sharey)


def _boundary(ax: Axes, model: Estimator, X: Floats, y: Array) -> None:
    """Shade where the minority is predicted, under the training rows."""
    grid = np.meshgrid(*np.linspace(X.min(axis=0), X.max(axis=0), 120).T)
    values = model.decision_function(np.reshape(grid, (2, -1)).T)
    ax.contourf(*grid, values.reshape(120, 120), [0, np.inf], colors="#fdd0a2")
    ax.scatter(*X[y == 0][:2500].T, s=0.8, color="#6b8fb3", linewidths=0)
    ax.scatter(*X[y == 1].T, s=5, color="#b33000", linewidths=0)
    ax.set(xticks=[], yticks=[], box_aspect=1)


def _curves(ax: Axes, curves: dict[str, tuple[pd.DataFrame, str]]) -> None:
    """Draw means over the seeds, with their standard errors."""
    for marker, (label, (scores, metric)) in zip(
        _MARKERS, curves.items(), strict=False
    ):
        by_ratio = scores.groupby("ratio")[metric]
        middle = by_ratio.median() if metric == "fit_time" else by_ratio.mean()
        errors = None if metric == "fit_time" else by_ratio.sem()
        ax.errorbar(
            middle.index, middle, errors, marker=marker, markersize=4, label=label
        )
    ax.set(xscale="log", xlabel="majority rows per minority row")
    ax.set_xticks(middle.index, middle.index)
    ax.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)


def _legend(figure: Figure, ax: Axes) -> None:
    handles, labels = ax.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))


def _save(figure: Figure, path: Path) -> None:
    """Write a PNG with a small palette, which takes a third of the space."""
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(image := BytesIO(), dpi=100)
    picture = Image.open(image).convert("RGB")
    picture.quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)
    print(f"Wrote {path}")
