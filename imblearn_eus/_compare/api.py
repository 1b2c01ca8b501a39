"""The two public functions. They load quickly, and without pandas until called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from imblearn_eus._base.checks import require

if TYPE_CHECKING:
    from joblib import Memory
    from numpy.typing import ArrayLike

    from imblearn_eus._base.aliases import Estimator, Seed, Table
    from imblearn_eus._base.atomic_writes import FilePath
    from imblearn_eus._compare.ranking import DatasetComparison
    from imblearn_eus._compare.result import Comparison


def compare(
    X: Table,
    y: ArrayLike,
    *,
    methods: Sequence[Estimator] | Mapping[str, Estimator] | None = None,
    cv: Any = None,
    time: Any = "auto",
    group: Any = "auto",
    groups: ArrayLike | None = None,
    pos_label: Any = None,
    rank_by: str = "g_mean",
    scoring: Any = None,
    reference: str | None = None,
    classifier: Estimator | str = "svm",
    prepare: bool | Literal["auto"] = "auto",
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: int = 0,
) -> Comparison:
    """Score ways of handling imbalance on the same folds, and test the differences.

    Encoding, imputing, scaling and sampling are fitted inside each fold. A method
    that raises is reported as failed, and the others go on. Needs the ``compare``
    extra.

    Parameters
    ----------
    X : array, sparse matrix, or pandas, polars or Arrow table
        A row per sample, of numbers, categories, dates, text and missing cells.
    y : array-like of shape (n_samples,)
        Class labels.
    methods : list or mapping, default=None
        Built-in names, classifiers and samplers; a mapping gives them your own names.
        A sampler, or the name of its class in imbalanced-learn, goes before
        ``classifier``. Ours are ``"auto"``, ``"eus_cv"``, ``"eus"``,
        ``"eus_majority_vote"``, ``"eus_weighted_vote"`` and ``"hybrid"``. The tuned
        opponents are ``"boosting"``, ``"smote_tuned"`` and ``"class_weight_tuned"``,
        and the others are ``"logistic"``, ``"no_sampling"``, ``"under_sampling"``,
        ``"over_sampling"``, ``"class_weight"``, ``"smote"``, ``"bagging"``,
        ``"balanced_bagging"``, ``"balanced_random_forest"`` and ``"easy_ensemble"``.
        None means all of these, less those that do not suit the data or need the
        ``auto`` extra, which a warning names.
    cv : int, splitter, or list of (train, test) row numbers, default=None
        An int is that many folds, which follow ``time`` and ``group``. Otherwise they
        are shuffled and stratified, and copies of a row stay together. None is five,
        made twice unless they are in time order.
    time : "auto", column name, array-like of shape (n_samples,) or None, default="auto"
        What dates the rows; "auto" looks for it as ``AutoEUSClassifier`` does. Each
        fold tests on a period and trains on earlier rows, and methods get no calendar.
    group : "auto", column name or None, default="auto"
        The column that names each row's subject. Each fold tests on subjects that it
        did not train on, and methods do not get the column.
    groups : array-like of shape (n_samples,), default=None
        Groups of your own, which decide the folds in place of the columns that "auto"
        finds. Methods that split inside ``fit`` keep them whole too.
    pos_label : label, default=None
        The class to find. None means the rarest in ``y``.
    rank_by : str, default="g_mean"
        The metric that orders and tests the methods: ``"a_plus"``, ``"a_minus"``,
        ``"g_mean"``, ``"accuracy"``, ``"precision"``, ``"f1"``, ``"mcc"``,
        ``"balanced_accuracy"``, ``"macro_f1"``, ``"roc_auc"``,
        ``"average_precision"``, ``"brier"``, or a name from ``scoring``. The tuned
        methods aim at it if it is an F1 or ``"mcc"``, and otherwise at G-mean.
    scoring : str, list of str, or mapping, default=None
        Further metrics: the names of scikit-learn's scorers, or a mapping from your
        own names to those or to callables ``scorer(estimator, X, y)``, such as
        ``make_scorer`` returns. A higher score is a better one.
    reference : str, default=None
        The method that the others are tested against. None means the best.
    classifier : {"svm", "logistic", "forest", "boosting"} or classifier, default="svm"
        What follows each sampler, in ``"under_sampling"``, ``"over_sampling"``,
        ``"smote"`` and your own samplers, and stands alone in ``"no_sampling"``.
    prepare : "auto" or bool, default="auto"
        What your own estimators get. True: X encoded, imputed and standardised, as
        for the built-in SVMs. False: X as given. ``"auto"``: X encoded and imputed
        but not scaled, so a complete numeric array is unchanged; an estimator that
        holds a ``ColumnTransformer``, ``TableEncoder`` or ``AutoEUSClassifier`` gets X
        as given. A warning names any that may lose by the lack of scaling.
    n_jobs : int, default=None
        The number of fits that joblib runs at once. The scores do not depend on it.
    random_state : int or RandomState, default=None
        Seeds the folds, and each ``random_state`` of a method that is None.
    verbose : int, default=0
        If positive, print a line per fit on standard error. A terminal shows a
        progress bar in any case.

    Returns
    -------
    Comparison
        It has ``scores``, ``summary()``, ``pipeline(name)``, ``plot()``,
        ``to_markdown()``, ``to_latex()`` and ``to_csv()``.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from imblearn_eus import compare
    >>> X, y = make_classification(200, weights=[0.85], random_state=0)
    >>> result = compare(X, y, methods=["eus", "smote"], cv=3, random_state=0)
    >>> result.scores.shape
    (6, 16)
    >>> best = result.summary().index[0]
    >>> result.pipeline(best).fit(X, y).predict(X).shape
    (200,)
    """
    require("compare", "pandas", "rich")
    from imblearn_eus._compare.run import UNNAMED, Run

    run = Run(
        methods=methods,
        cv=cv,
        time=time,
        group=group,
        pos_label=pos_label,
        rank_by=rank_by,
        scoring=scoring,
        reference=reference,
        classifier=classifier,
        prepare=prepare,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    return run.compare({UNNAMED: (X, y, groups)}, random_state).results[UNNAMED]


def compare_datasets(
    datasets: Mapping[str, tuple[Any, ...]],
    *,
    methods: Sequence[Estimator] | Mapping[str, Estimator] | None = None,
    cv: Any = None,
    time: Any = "auto",
    group: Any = "auto",
    pos_label: Any = None,
    rank_by: str = "g_mean",
    scoring: Any = None,
    reference: str | None = None,
    classifier: Estimator | str = "svm",
    prepare: bool | Literal["auto"] = "auto",
    memory: FilePath | Memory | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: int = 0,
) -> DatasetComparison:
    """Run :func:`compare` on several data sets, and rank the methods across them.

    Parameters
    ----------
    datasets : mapping
        From a name to ``(X, y)`` or ``(X, y, groups)``.
    methods, rank_by, scoring, classifier, prepare, n_jobs, random_state, verbose
        As in :func:`compare`.
    cv, time, group, pos_label
        As in :func:`compare`, or a mapping from the name of a data set to its own
        value. A data set that the mapping lacks gets the default.
    reference : str, default=None
        The method whose wins, ties and losses against each of the others are counted
        and tested. None means the best in mean rank; for a paper, name it beforehand.
    memory : path or joblib.Memory, default=None
        A folder that keeps each finished fit's scores. A later call fits only what
        is new: other data, folds, parameters or package versions.

    Returns
    -------
    DatasetComparison
        It has the outputs of :func:`compare`, data set by method, and
        ``mean_ranks()``, ``wilcoxon()``, ``friedman()`` and ``posthoc()``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from imblearn_eus import compare_datasets
    >>> sets = {"iris": load_iris(return_X_y=True), "wine": load_wine(return_X_y=True)}
    >>> result = compare_datasets(
    ...     sets, methods=["no_sampling", "smote"], cv=3, pos_label=2, random_state=0
    ... )
    >>> result.summary().shape
    (2, 2)
    >>> float(result.mean_ranks().sum())
    3.0
    """
    require("compare", "pandas", "rich")
    from imblearn_eus._compare.run import Run

    run = Run(
        methods=methods,
        cv=cv,
        time=time,
        group=group,
        pos_label=pos_label,
        rank_by=rank_by,
        scoring=scoring,
        reference=reference,
        classifier=classifier,
        prepare=prepare,
        n_jobs=n_jobs,
        verbose=verbose,
        memory=memory,
    )
    return run.compare(datasets, random_state)
