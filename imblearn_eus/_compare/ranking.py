"""The result of ``compare_datasets``."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from imblearn.pipeline import Pipeline

from imblearn_eus._base.atomic_writes import FilePath, write_text
from imblearn_eus._base.extras import require
from imblearn_eus._base.parameters import check_choice
from imblearn_eus._compare import report, statistics
from imblearn_eus._compare.metrics import METRICS, TIMES
from imblearn_eus._compare.report import describe_gaps, describe_run
from imblearn_eus._compare.result import Comparison

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class FriedmanResult(NamedTuple):
    """Friedman's chi-square and its p-value."""

    statistic: float
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class DatasetComparison:
    """The scores of several methods on several data sets.

    Every ``metric`` argument is a column of ``scores``, and None means ``rank_by``.
    Ranks and tests cover the methods that have a score on every data set.

    Attributes
    ----------
    results : dict
        What :func:`compare` would return for each data set, folds included.
    seed : int
        The seed, which can be passed as ``random_state``.
    rank_by : str
        The metric that ranks the methods.
    versions : dict
        The versions of Python and of the packages that ran.
    """

    results: dict[str, Comparison]
    seed: int
    rank_by: str
    versions: dict[str, str]

    @property
    def scores(self) -> pd.DataFrame:
        """A row per data set, method and fold."""
        import pandas as pd

        frames = {name: result.scores for name, result in self.results.items()}
        scores = pd.concat(frames, names=["dataset", None])
        return scores.reset_index("dataset").reset_index(drop=True)

    def summary(self, metric: str | None = None) -> pd.DataFrame:
        """Return the mean of a metric, with data sets as rows and methods as columns.

        A method that failed or was left out on a data set has NaN there.
        """
        import pandas as pd

        metric = self._metric(metric)
        means = [result.summary()[metric] for result in self.results.values()]
        table = pd.DataFrame(means, index=pd.Index(list(self.results), name="dataset"))
        return table[self.scores["method"].unique()].rename_axis(columns="method")

    def mean_ranks(self, metric: str | None = None) -> pd.Series:
        """Return each method's mean rank, best first. 1 is the best or the fastest."""
        ranks = self._ranks(metric).mean()
        return ranks.sort_values(kind="stable").rename("mean_rank")

    def friedman(self, metric: str | None = None) -> FriedmanResult:
        """Test whether all methods rank alike, given two data sets and three methods.

        Returns
        -------
        statistic, p_value : float
            A named tuple. Both are NaN with fewer data sets or methods.
        """
        return FriedmanResult(*statistics.friedman(self._ranks(metric).to_numpy()))

    def posthoc(self, metric: str | None = None) -> pd.DataFrame:
        """Return the p-value of Nemenyi's test for each pair of methods."""
        import pandas as pd

        ranks = self._ranks(metric)
        names = ranks.columns
        if min(ranks.shape) < 2:
            return pd.DataFrame(np.nan, index=names, columns=names)
        with warnings.catch_warnings():  # its import of statsmodels adds filters
            require("compare", "scikit_posthocs")
        from scikit_posthocs import posthoc_nemenyi_friedman

        p_values = posthoc_nemenyi_friedman(ranks.to_numpy()).to_numpy()
        return pd.DataFrame(p_values, index=names, columns=names)

    def pipeline(self, name: str, dataset: str) -> Pipeline:
        """Return an unfitted copy of the pipeline that was scored on a data set."""
        check_choice("data set", dataset, self.results)
        return self.results[dataset].pipeline(name)

    def plot(
        self, path: FilePath | None = None, *, metric: str | None = None
    ) -> Figure:
        """Draw the critical-difference diagram, and save it to ``path`` if given.

        A bar joins methods that Nemenyi's test cannot tell apart at the 5% level.
        """
        require("compare", "matplotlib")
        from imblearn_eus._compare import plots

        ranks = self.mean_ranks(metric)
        if min(shape := (len(self.results), len(ranks))) < 2:
            raise ValueError(
                "A critical-difference diagram needs two data sets, and two methods "
                f"with a score on each. There are {shape[0]} and {shape[1]}."
            )
        critical = statistics.critical_difference(*shape)
        heading = METRICS[self._metric(metric)]
        figure = plots.plot_ranks(ranks, self.posthoc(metric), critical, heading)
        return plots.save(figure, path)

    def to_markdown(
        self, path: FilePath | None = None, *, metric: str | None = None
    ) -> str:
        """Return the summary, mean ranks and tests as Markdown; write to ``path``."""
        return write_text(self._table(metric).markdown(), path)

    def to_latex(
        self, path: FilePath | None = None, *, metric: str | None = None
    ) -> str:
        """Return the summary and mean ranks as a LaTeX tabular; write to ``path``."""
        return write_text(self._table(metric).latex(), path)

    def to_csv(self, path: FilePath | None = None, *, metric: str | None = None) -> str:
        """Return the summary as CSV, and write it to ``path`` if given."""
        table = self.summary(metric).reset_index(allow_duplicates=True)
        return write_text(report.to_csv(table), path)

    def __repr__(self) -> str:
        # A terminal has room for a row per method, but not for a column.
        table = self._table(None)
        rows = [list(column) for column in zip(*table.rows, strict=True)]
        rows[0][0] = "Method"
        return report.TextTable(rows, table.notes).plain()

    def _metric(self, metric: str | None) -> str:
        metric = self.rank_by if metric is None else metric
        check_choice("metric", metric, METRICS)
        return metric

    def _ranks(self, metric: str | None) -> pd.DataFrame:
        # Rounded, so that the order in which folds were summed breaks no tie.
        complete = self.summary(metric).dropna(axis="columns").round(12)
        return complete.rank(axis="columns", ascending=metric in TIMES)

    def _table(self, metric: str | None) -> report.TextTable:
        summary, ranks = self.summary(metric), self.mean_ranks(metric)
        unranked = [name for name in summary.columns if name not in ranks.index]
        order = [*ranks.index, *unranked]
        rows = [
            ["Data set", *order],
            *([name, *map(report.number, r)] for name, r in summary[order].iterrows()),
            ["Mean rank", *(report.number(rank, 2) for rank in ranks.reindex(order))],
        ]
        notes = [f"Mean {METRICS[self._metric(metric)]} over each data set's folds."]
        notes += self._describe_tests(metric, len(ranks))
        if unranked:
            notes.append(f"Not ranked, for lack of a score: {', '.join(unranked)}.")
        for name, result in self.results.items():
            gaps = describe_gaps(result.failures, result.left_out)
            notes += [f"{name}: {gap}" for gap in gaps]
        return report.TextTable(rows, [*notes, describe_run(self.seed, self.versions)])

    def _describe_tests(self, metric: str | None, n_ranked: int) -> list[str]:
        statistic, p_value = self.friedman(metric)
        if np.isnan(statistic):
            return ["The Friedman test needs two data sets and three ranked methods."]
        critical = statistics.critical_difference(len(self.results), n_ranked)
        return [
            f"Friedman test: chi-square {statistic:.2f}, p {report.p_value(p_value)}. "
            f"Nemenyi's critical difference in mean rank, at 5%: {critical:.2f}."
        ]
