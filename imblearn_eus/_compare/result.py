"""The result of ``compare``."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from imblearn.pipeline import Pipeline
from sklearn.base import clone

from imblearn_eus._base.atomic_writes import FilePath, write_text
from imblearn_eus._base.checks import check_choice, require
from imblearn_eus._compare import report, statistics
from imblearn_eus._compare.catalog import (
    LOWEST_WINS,
    OF_ONE_CLASS,
    SCORES,
    TIMES,
    heading_of,
)
from imblearn_eus._data.folds import Split

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_SHOWN = ("g_mean", "a_plus", "a_minus", "f1", "roc_auc")
_SHOWN_FOR_MANY = ("g_mean", "balanced_accuracy", "macro_f1", "a_plus", *_SHOWN[3:])
_LONGEST_LABEL = 12


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The scores of several methods on the same folds of one data set.

    Attributes
    ----------
    scores : DataFrame
        A row per method and fold. A fold that failed holds NaN, and so does
        ``brier`` for a method that gives no probabilities.
    failures : dict
        The first error of each method that failed in any fold.
    left_out : dict
        The reason for each default method that was not run.
    columns : dict
        The names of the ``"numeric"``, ``"categorical"``, ``"date"``, ``"text"``
        and ``"dropped"`` columns. Empty lists if every method took X as given.
    folds : list of (train, test)
        The row numbers of each fold, which can be passed as ``cv``.
    seed : int
        The seed, which can be passed as ``random_state``.
    pos_label : label
        The class that A+, precision, F1, ROC AUC, average precision and the Brier
        score are about.
    rank_by : str
        The metric that orders and tests the methods.
    versions : dict
        The versions of Python and of the packages that ran.
    reference : str or None
        The method that the others are tested against. None means the best.
    tuned : dict
        For each method that was tuned: what was tuned, and for which metric.
    notes : list of str
        What else a reader of the table should know.
    n_classes : int
        The number of classes.
    time, group : column name or None
        The columns that date the rows and name their subjects. ``notes`` says why.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from imblearn_eus import compare
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare(X, y, methods=["eus", "logistic"], cv=3, random_state=0)
    >>> sorted(result.summary().index)
    ['eus', 'logistic']
    """

    scores: pd.DataFrame
    failures: dict[str, str]
    left_out: dict[str, str]
    columns: dict[str, list[Hashable]]
    folds: list[Split]
    seed: int
    pos_label: Any
    rank_by: str
    versions: dict[str, str]
    _pipelines: dict[str, Pipeline]
    reference: str | None = None
    tuned: dict[str, tuple[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    n_classes: int = 2
    time: Hashable | None = None
    group: Hashable | None = None

    def summary(self) -> pd.DataFrame:
        """Summarise the folds, and test each method against the reference.

        Returns
        -------
        DataFrame
            A row per method, best first. Each metric has its mean, under its own
            name, and its standard deviation, such as ``g_mean_std``. ``p_value`` is
            from the corrected resampled t-test on ``rank_by``, after Holm's
            adjustment. A method that failed in any fold has only its ``error``.
        """
        summary = self._average(self._metrics)
        rising = self.rank_by in LOWEST_WINS
        summary = summary.sort_values(self.rank_by, ascending=rising, kind="stable")
        ranked = self._by_fold(self.rank_by)[summary.index]
        reference = self.reference if self.reference in ranked else summary.index[0]
        p_values = ranked.sub(ranked[reference], axis="index").apply(
            lambda gap: statistics.corrected_t_test(gap.to_numpy(), self._test_to_train)
        )
        others = p_values.mask(p_values.index == reference)
        summary["p_value"] = statistics.holm(others.to_numpy())
        summary["error"] = summary.index.map(self.failures).astype(object)
        return summary

    def pipeline(self, name: str) -> Pipeline:
        """Return an unfitted copy of the pipeline that was scored as ``name``."""
        check_choice("method", name, self._pipelines)
        pipeline: Pipeline = clone(self._pipelines[name])
        return pipeline

    def plot(self, path: FilePath | None = None) -> Figure:
        """Draw ``rank_by`` with 95% intervals, beside A+ against A-.

        Parameters
        ----------
        path : path, default=None
            Where to save the figure, in the format that its ending names.

        Returns
        -------
        matplotlib.figure.Figure
        """
        require("compare", "matplotlib")
        from imblearn_eus._base import figures
        from imblearn_eus._compare import plots

        means = self.summary().dropna(subset=self.rank_by)
        if means.empty:
            raise ValueError(f"No method has a {self.rank_by} to plot.")
        intervals = self._by_fold(self.rank_by).apply(
            lambda fold: statistics.half_interval(fold.to_numpy(), self._test_to_train)
        )
        heading = self._heading(self.rank_by)
        figure = plots.plot_scores(means, intervals.rename(self.rank_by), heading)
        return figures.save(figure, path)

    def to_markdown(
        self, path: FilePath | None = None, *, metrics: Sequence[str] | None = None
    ) -> str:
        """Return the summary as Markdown, with a record of the run below it.

        Parameters
        ----------
        path : path, default=None
            A file to write the text to as well.
        metrics : list of str, default=None
            The columns to show after ``rank_by``. None means G-mean, A+, A-, F1,
            ROC AUC, your own metrics and fit time; with more than two classes,
            balanced accuracy and macro-F1 take the place of A-.

        Returns
        -------
        str
        """
        return write_text(self._table(metrics).markdown(), path)

    def to_latex(
        self, path: FilePath | None = None, *, metrics: Sequence[str] | None = None
    ) -> str:
        """Return the summary as a LaTeX tabular. See :meth:`to_markdown`."""
        return write_text(self._table(metrics).latex(), path)

    def to_csv(self, path: FilePath | None = None) -> str:
        """Return the whole summary as CSV, and write it to ``path`` if given."""
        return report.write_csv(self.summary().reset_index(), path)

    def __repr__(self) -> str:
        return self._table(None).plain()

    @property
    def _metrics(self) -> list[str]:
        return list(self.scores.columns.drop(["method", "fold"]))

    @property
    def _test_to_train(self) -> float:
        return float(np.mean([len(test) / len(train) for train, test in self.folds]))

    def _average(self, metrics: list[str]) -> pd.DataFrame:
        """Return each method's mean and standard deviation of some metrics."""
        kept = self.scores[~self.scores["method"].isin(list(self.failures))]
        table = kept.groupby("method")[metrics].agg(["mean", "std"])
        table.columns = [m if how == "mean" else f"{m}_std" for m, how in table.columns]
        return table.reindex(list(self._pipelines))

    def _by_fold(self, metric: str) -> pd.DataFrame:
        """Return folds by methods. The easy folds of a failed method do not count."""
        table = self.scores.pivot(index="fold", columns="method", values=metric)
        kept = table.drop(columns=list(self.failures))
        return kept.reindex(columns=list(self._pipelines))

    def _heading(self, metric: str) -> str:
        """Name a metric, and with more than two classes, the class it is about."""
        if self.n_classes == 2 or metric not in OF_ONE_CLASS:
            return heading_of(metric)
        return f"{heading_of(metric)} ({str(self.pos_label)[:_LONGEST_LABEL]})"

    def _table(self, metrics: Sequence[str] | None) -> report.TextTable:
        if metrics is None:
            own = [name for name in self._metrics if name not in SCORES | TIMES]
            shown = _SHOWN if self.n_classes == 2 else _SHOWN_FOR_MANY
            metrics = [*shown, *own, "fit_time"]
        metrics = [metrics] if isinstance(metrics, str) else metrics
        for metric in metrics:
            check_choice("metric", metric, self._metrics)
        first, others = self.rank_by, [m for m in metrics if m != self.rank_by]
        rows = [["Method", self._heading(first), "p", *map(self._heading, others)]]
        for name, row in self.summary().iterrows():
            score = report.mean_and_spread(row[first], row[f"{first}_std"])
            score = "failed" if name in self.failures else score
            rest = map(report.number, row[others])
            rows.append([name, score, report.p_value(row["p_value"]), *rest])
        if self.tuned:
            aims = report.tuning_cells([row[0] for row in rows[1:]], self.tuned)
            rows = [[*row, aim] for row, aim in zip(rows, aims, strict=True)]
        return report.TextTable(rows, self._describe())

    def _describe(self) -> list[str]:
        against = self.reference if self.reference in self._pipelines else None
        explanation = (
            f"Mean ± standard deviation over {len(self.folds)} folds. p: corrected "
            f"resampled t-test against {against or 'the first row'}, Holm-adjusted."
            if len(self.folds) > 1
            else "One split, so there is no spread and no test."
        )
        positive = f"Positive class: {self.pos_label}."
        if self.n_classes > 2:
            positive += (
                " A heading that names it sets it against the rest. The other scores "
                f"cover all {self.n_classes} classes."
            )
        return [
            explanation,
            *report.describe_tuning(self.tuned),
            *report.describe_gaps(self.failures, self.left_out),
            *self.notes,
            positive,
            report.describe_run(self.seed, self.versions),
        ]
