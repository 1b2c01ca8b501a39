"""The result of ``compare``."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from imblearn.pipeline import Pipeline
from sklearn.base import clone

from imblearn_eus._base.atomic_writes import FilePath, write_text
from imblearn_eus._base.extras import require
from imblearn_eus._base.parameters import check_choice
from imblearn_eus._compare import report, statistics
from imblearn_eus._compare.folds import Split
from imblearn_eus._compare.metrics import METRICS, SCORES

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_SHOWN = ("g_mean", "a_plus", "a_minus", "f1", "roc_auc", "fit_time")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The scores of several methods on the same folds of one data set.

    Attributes
    ----------
    scores : DataFrame
        A row per method and fold. A fold that failed holds NaN.
    failures : dict
        The first error of each method that failed in any fold.
    left_out : dict
        The reason for each default method that was not run.
    columns : dict
        The names of the ``"numeric"``, ``"categorical"``, ``"date"`` and
        ``"dropped"`` columns. Empty lists if every method took X as given.
    folds : list of (train, test)
        The row numbers of each fold, which can be passed as ``cv``.
    seed : int
        The seed, which can be passed as ``random_state``.
    pos_label : label
        The class that A+, precision, F1, ROC AUC and average precision are about.
    rank_by : str
        The metric that orders and tests the methods.
    versions : dict
        The versions of Python and of the packages that ran.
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

    def summary(self) -> pd.DataFrame:
        """Summarise the folds, and test each method against the best.

        Returns
        -------
        DataFrame
            A row per method, best first. Each metric has its mean, under its own
            name, and its standard deviation, such as ``g_mean_std``. ``p_value`` is
            from the corrected resampled t-test on ``rank_by``, after Holm's
            adjustment. A method that failed in any fold has only its ``error``.
        """
        folds = {metric: self._by_fold(metric) for metric in METRICS}
        summary = folds[self.rank_by].T[[]].rename_axis(columns=None)
        for metric, values in folds.items():
            summary[metric], summary[f"{metric}_std"] = values.mean(), values.std()
        summary = summary.sort_values(self.rank_by, ascending=False, kind="stable")
        ranked = folds[self.rank_by][summary.index].to_numpy().T
        p_values = [
            statistics.corrected_t_test(ranked[0] - other, self._test_to_train)
            for other in ranked[1:]
        ]
        summary["p_value"] = statistics.holm(np.array([np.nan, *p_values]))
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
        from imblearn_eus._compare import plots

        means = self.summary().dropna(subset=self.rank_by)
        if means.empty:
            raise ValueError(f"No method has a {self.rank_by} to plot.")
        intervals = self._by_fold(self.rank_by).apply(
            lambda fold: statistics.half_interval(fold.to_numpy(), self._test_to_train)
        )
        heading = SCORES[self.rank_by]
        figure = plots.plot_scores(means, intervals.rename(self.rank_by), heading)
        return plots.save(figure, path)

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
            ROC AUC and fit time.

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
        return write_text(report.to_csv(self.summary().reset_index()), path)

    def __repr__(self) -> str:
        return self._table(None).plain()

    @property
    def _test_to_train(self) -> float:
        return float(np.mean([len(test) / len(train) for train, test in self.folds]))

    def _by_fold(self, metric: str) -> pd.DataFrame:
        """Return folds by methods. The easy folds of a failed method do not count."""
        table = self.scores.pivot(index="fold", columns="method", values=metric)
        kept = table.drop(columns=list(self.failures))
        return kept.reindex(columns=list(self._pipelines))

    def _table(self, metrics: Sequence[str] | None) -> report.TextTable:
        metrics = [metrics] if isinstance(metrics, str) else metrics
        shown = _SHOWN if metrics is None else metrics
        for metric in shown:
            check_choice("metric", metric, METRICS)
        rows = report.method_rows(self.summary(), self.rank_by, shown)
        return report.TextTable(rows, self._notes())

    def _notes(self) -> list[str]:
        explanation = (
            f"Mean ± standard deviation over {len(self.folds)} folds. p: corrected "
            "resampled t-test against the first row, Holm-adjusted."
            if len(self.folds) > 1
            else "One split, so there is no spread and no test."
        )
        return [
            explanation,
            *report.describe_gaps(self.failures, self.left_out),
            f"Positive class: {self.pos_label}.",
            report.describe_run(self.seed, self.versions),
        ]
