"""The result of ``compare_datasets``."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from imblearn.pipeline import Pipeline

from imblearn_eus._base.atomic_writes import FilePath, write_text
from imblearn_eus._base.checks import check_choice, require
from imblearn_eus._compare import report, statistics
from imblearn_eus._compare.catalog import LOWEST_WINS, OF_ONE_CLASS, heading_of
from imblearn_eus._compare.result import Comparison

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_DIGITS = 12  # so that the order in which folds were summed breaks no tie


class FriedmanResult(NamedTuple):
    """Friedman's chi-square and its p-value."""

    statistic: float
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class DatasetComparison:
    """The scores of several methods on several data sets.

    Every ``metric`` argument is a column of ``scores``, and None means ``rank_by``.
    Ranks, and the tests on them, cover the methods with a score on every data set.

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
    reference : str or None
        The method that the others are tested against. None means the best in rank.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer, load_wine
    >>> from imblearn_eus import compare_datasets
    >>> sets = {f.__name__: f(return_X_y=True) for f in (load_breast_cancer, load_wine)}
    >>> study = compare_datasets(
    ...     sets, methods=["eus", "logistic"], reference="eus", cv=3, random_state=0
    ... )
    >>> int(study.wilcoxon().loc["logistic", ["wins", "ties", "losses"]].sum())
    2
    """

    results: dict[str, Comparison]
    seed: int
    rank_by: str
    versions: dict[str, str]
    reference: str | None = None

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
        return self._by_dataset(self._metric(metric))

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

    def wilcoxon(
        self, metric: str | None = None, *, reference: str | None = None
    ) -> pd.DataFrame:
        """Set one method against each of the others, over the data sets.

        Parameters
        ----------
        metric : str, default=None
            The score to compare, as its mean on each data set.
        reference : str, default=None
            The one method. None means the run's ``reference``, or else the best in
            mean rank.

        Returns
        -------
        DataFrame
            A row per other method. ``wins``, ``ties`` and ``losses`` are the
            reference's, on the data sets where both have a score. ``statistic`` and
            ``p_unadjusted`` are from Wilcoxon's exact two-sided signed-rank test, which
            leaves ties out, and ``p_value`` has Holm's adjustment.
        """
        means = self.summary(metric)
        reference = self._reference(metric) if reference is None else reference
        check_choice("reference", reference, means.columns)
        leads = means.drop(columns=reference).rsub(means[reference], axis="index")
        leads = leads.round(_DIGITS) * (-1 if self._lowest_wins(metric) else 1)
        tests = [statistics.signed_rank_test(leads[m].dropna().values) for m in leads]
        statistic, p_values = np.reshape(tests, (-1, 2)).T
        table = (leads > 0).sum().astype(int).to_frame("wins")
        return table.assign(
            ties=(leads == 0).sum(),
            losses=(leads < 0).sum(),
            statistic=statistic,
            p_unadjusted=p_values,
            p_value=statistics.holm(p_values),
        )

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
        from imblearn_eus._base import figures
        from imblearn_eus._compare import plots

        ranks = self.mean_ranks(metric)
        if min(shape := (len(self.results), len(ranks))) < 2:
            raise ValueError(
                "A critical-difference diagram needs two data sets, and two methods "
                f"with a score on each. There are {shape[0]} and {shape[1]}."
            )
        critical = statistics.critical_difference(*shape)
        heading = heading_of(self._metric(metric))
        figure = plots.plot_ranks(ranks, self.posthoc(metric), critical, heading)
        return figures.save(figure, path)

    def to_markdown(
        self, path: FilePath | None = None, *, metric: str | None = None
    ) -> str:
        """Return the summary, mean ranks and tests as Markdown; write to ``path``."""
        return write_text(self._table(metric).markdown(), path)

    def to_latex(
        self, path: FilePath | None = None, *, metric: str | None = None
    ) -> str:
        """Return a LaTeX tabular for a paper, and write it to ``path`` if given.

        It has each mean with its spread, the best in bold, the ranks and the tests.
        Methods that would run off the page go on in a further tabular.
        """
        return write_text(self._table(metric, spread=True).latex(wrap=True), path)

    def to_csv(self, path: FilePath | None = None, *, metric: str | None = None) -> str:
        """Return the summary as CSV, and write it to ``path`` if given."""
        table = self.summary(metric).reset_index(allow_duplicates=True)
        return report.write_csv(table, path)

    def __repr__(self) -> str:
        # A terminal has room for a row per method, but not for a column.
        return self._table(None).transposed("Method").plain()

    @property
    def _methods(self) -> list[str]:
        names = (name for one in self.results.values() for name in one._pipelines)
        return list(dict.fromkeys(names))

    def _by_dataset(self, metric: str, suffix: str = "") -> pd.DataFrame:
        import pandas as pd

        rows = [
            one._average([metric])[metric + suffix] for one in self.results.values()
        ]
        table = pd.DataFrame(rows, index=pd.Index(list(self.results), name="dataset"))
        return table[self._methods].rename_axis(columns="method")

    def _reference(self, metric: str | None) -> str:
        ranked = [*self.mean_ranks(metric).index, *self._methods]
        return str(self.reference or ranked[0])

    def _metric(self, metric: str | None) -> str:
        metric = self.rank_by if metric is None else metric
        check_choice("metric", metric, next(iter(self.results.values()))._metrics)
        return metric

    def _lowest_wins(self, metric: str | None) -> bool:
        return self._metric(metric) in LOWEST_WINS

    def _ranks(self, metric: str | None) -> pd.DataFrame:
        complete = self.summary(metric).dropna(axis="columns").round(_DIGITS)
        return complete.rank(axis="columns", ascending=self._lowest_wins(metric))

    def _table(self, metric: str | None, spread: bool = False) -> report.TextTable:
        metric = self._metric(metric)
        means, ranks = self.summary(metric), self.mean_ranks(metric)
        unranked = [name for name in means.columns if name not in ranks.index]
        order, results = [*ranks.index, *unranked], self.results.values()
        spreads = self._by_dataset(metric, "_std") * (1 if spread else np.nan)
        rows = report.score_rows(means[order], spreads[order], metric in LOWEST_WINS)
        reference = self._reference(metric)
        totals = [
            ["Mean rank", *(report.number(rank, 2) for rank in ranks.reindex(order))],
            *report.wilcoxon_rows(self.wilcoxon(metric), order),
        ]
        tuned = {name: how for one in results for name, how in one.tuned.items()}
        if tuned:
            totals.append(report.tuning_cells(order, tuned))
        what = "Mean ± standard deviation of" if spread else "Mean"
        of_one = metric in OF_ONE_CLASS and any(one.n_classes > 2 for one in results)
        footnotes = [
            f"{what} {heading_of(metric)}{' of the positive class' * of_one} over each "
            f"data set's folds{'; the best in bold' * spread}.",
            f"W/T/L: wins, ties and losses of {reference} against each method.",
            "p: Wilcoxon's signed-rank test of those, Holm-adjusted.",
            *self._describe_rank_tests(metric, len(ranks)),
        ]
        if unranked:
            footnotes.append(f"Not ranked, for lack of a score: {', '.join(unranked)}.")
        notes = [*report.describe_tuning(tuned), *self._describe_datasets()]
        return report.TextTable(rows, notes, totals, footnotes)

    def _describe_rank_tests(self, metric: str, n_ranked: int) -> list[str]:
        statistic, p_value = self.friedman(metric)
        if np.isnan(statistic):
            return ["The Friedman test needs two data sets and three ranked methods."]
        critical = statistics.critical_difference(len(self.results), n_ranked)
        return [
            f"Friedman test: chi-square {statistic:.2f}, p {report.p_value(p_value)}.",
            f"Nemenyi's critical difference in mean rank, at 5%: {critical:.2f}.",
        ]

    def _describe_datasets(self) -> list[str]:
        notes = {
            name: [
                *report.describe_gaps(result.failures, result.left_out),
                *result.notes,
            ]
            for name, result in self.results.items()
        }
        return [
            *report.merge_notes(notes),
            report.describe_run(self.seed, self.versions),
        ]
