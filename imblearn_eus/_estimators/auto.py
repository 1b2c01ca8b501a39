"""From a raw table to a stack of under-sampled ensembles, in one call."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from imblearn_eus._base.aliases import Array, Estimator, Seed, Table
from imblearn_eus._base.checks import require
from imblearn_eus._base.records import check_indices, check_shape
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._base.user_warnings import collect_warnings, warn
from imblearn_eus._data.labels import Target
from imblearn_eus._data.manifest import sketch_rows
from imblearn_eus._data.rows import column_names, is_lazy
from imblearn_eus._data.sample import Draw, Sample, sampling_seed
from imblearn_eus._estimators.table import BaseTableClassifier
from imblearn_eus._fit.families import check_families
from imblearn_eus._fit.importance import measure_importance
from imblearn_eus._fit.made_columns import Material
from imblearn_eus._fit.monotonic import find_directions, usable_families
from imblearn_eus._fit.objectives import Objective, check_objective
from imblearn_eus._fit.one_vs_rest import (
    Problems,
    check_classes,
    fit_stacks,
    report,
    tabulate,
)
from imblearn_eus._fit.stack import StackFit
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.histograms import (
    Histograms,
)
from imblearn_eus._model.reader import (
    Reader,
    Reading,
    as_table,
    fit_encode,
)
from imblearn_eus._model.reasons import (
    Reference,
)
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus.exceptions import CellWarning, LabelLeakWarning, ResampledRowsWarning

_FAMILIES = ("svm", "linear", "forest", "boosting")


class AutoEUSClassifier(BaseTableClassifier):
    """A stack of under-sampled SVMs, linear models, forests and boosted trees.

    It takes a raw table, an array or a sparse matrix, with two classes or more. In
    each fold, every family fits members on the minority and a fresh part of the
    majority, and scores the rows that the fold holds out. Those scores weigh the
    families, and then give the probabilities and the threshold. The members that were
    scored are the model. With more than two classes, each is set against the rest.

    The score, the threshold and the probabilities hold for later rows and for new
    subjects. If the table has a time or a subject column, the folds hold out blocks of
    time and whole subjects, and the members see neither the calendar nor the subject's
    key. A row of a known day or subject then gets a term for its history.

    ``decision_function`` is the weighted sum less ``threshold_``. ``predict`` follows
    it, and not the highest probability. The default families need the ``auto`` extra.

    Parameters
    ----------
    objective : str, Cost, MinRecall, MinPrecision or MaxFlagged, default="g_mean"
        What the threshold is chosen for: "g_mean", "f1", "mcc", or an objective from
        ``imblearn_eus.metrics``. It changes no member. With more than two classes it
        is "g_mean" or "f1", which is then the mean over the classes.
    families : sequence of str or dict, default=("svm", "linear", "forest", "boosting")
        Some of those names, or a dict from names of your own to such names or to any
        classifiers. A classifier gets the encoded columns, unscaled, with at most ten
        majority rows per minority row.
    cv : int, splitter or iterable of splits, default=10
        A number means blocks of time, or else shuffled, stratified folds. They keep
        subjects and duplicate rows together, and there are fewer if the minority is
        too small. A splitter, or ``groups`` in ``fit``, decides the folds instead. If
        some rows are in no training part, as with ``TimeSeriesSplit``, the members are
        fitted again.
    time : column name, "auto" or None, default="auto"
        The column that tells when each row arose: dates, or numbers such as years.
        "auto" looks among the dates. None lets the members see the whole calendar.
    group : column name, "auto" or None, default="auto"
        The column that names each row's subject, such as a customer. "auto" looks for
        many values with a few rows each, which agree on other columns or the label.
    monotonic_cst : dict or list of int, default=None
        For numeric columns by name, or for every column in turn: 1 if the minority
        must never get less likely as the column rises, -1 if never more, 0 if either.
        Only "linear" and "boosting" see such a column. It needs two classes.
    encoder : transformer, default=None
        Turns X into numbers. None means ``TableEncoder()``, or nothing for sparse X.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the model.
    random_state : int, RandomState or None, default=None
        Seeds the folds, subsets and members. None takes fresh entropy.
    verbose : int, default=0
        1 writes a line per step to standard error; more adds joblib's messages.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    minority_class_ : label
        The label with the fewest rows; of equals, the first to appear.
    time_, group_ : column name or None
        The time and the subject columns that were used. A level of a pandas index
        counts as a column here, and is called "index" if it has no name.
    structure_ : list of str
        Sentences that say why, and what else was kept from the members or the figures.
    cv_periods_ : dict or None
        Columns for a DataFrame, a row per block of time: ``start``, ``end``, ``rows``,
        and the held-out ``minority_share``, ``share_flagged``, ``recall``,
        ``precision`` and ``g_mean``. None if there is no time column.
    columns_ : dict
        How each column was read. With an ``encoder`` that is no ``TableEncoder``,
        these are the columns that it gave.
    encoder_ : transformer or None
        The fitted encoder; None if sparse X needed none.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each source column's share of the loss on held-out rows that shuffling it
        adds. A column that cannot be told from noise has 0. With over 120 columns,
        sparse X or your own encoder, it is the share of the mean absolute part in
        ``explain``.
    family_weights_ : dict
        Each family's share of the score; they sum to 1. With more than two classes
        it is the mean over the classes. A family with no share is not kept.
    cv_results_ : dict
        Columns for a DataFrame, a row per family: ``family``, ``weight``, the held-out
        ``roc_auc`` and ``average_precision`` of the family alone, and ``fit_time``.
    cv_decision_function_ : ndarray of shape (n_samples,) or (n_samples, n_classes)
        Each training row's held-out score, on the scale of ``decision_function``. It
        is NaN for a row that was never held out. A table of more than 200,000 rows,
        or fewer if they are wide, has its largest classes sampled; the rest get NaN.
        If a lazy frame was sampled, only the rows of its sample are here.
    best_score_ : float
        The objective on the held-out rows, which get no term for their history.
    threshold_ : float or ndarray of shape (n_classes,)
        The score from which a row is given to the minority. With more than two
        classes, what is taken off each class's score. ``MinRecall``, ``MinPrecision``
        and ``MaxFlagged`` move it for rows of known days and subjects, to hold there.
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they are all text.
    fingerprint_ : str
        A hash of all that decides the answers. The same data and seed give the same.
    format_version_ : int
        The format in which this model is saved.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from imblearn_eus import AutoEUSClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"calls": rng.poisson(2, 400), "plan": ["A", "B"] * 200})
    >>> y = np.where(X["calls"] + rng.normal(size=400) > 4.5, "left", "stayed")
    >>> model = AutoEUSClassifier(cv=3, random_state=0).fit(X, y)
    >>> model.columns_
    {'calls': 'numeric', 'plan': 'categorical'}
    >>> model.predict(pd.DataFrame({"plan": ["B", "A"], "calls": [6, 0]})).tolist()
    ['left', 'stayed']
    """

    __module__ = "imblearn_eus"
    _predictor = (
        *("_order", "_reader", "_scaler", "_stacks"),
        *("_calibration", "_class_decision", "threshold_", "_history", "_offsets"),
        "_row_costs",
    )
    _cautions: Sequence[str] = ()  # the warnings about the table, for reports

    def __init__(
        self,
        *,
        objective: str | Objective = "g_mean",
        families: Sequence[str] | Mapping[str, Any] = _FAMILIES,
        cv: Any = 10,
        time: Hashable | None = "auto",
        group: Hashable | None = "auto",
        monotonic_cst: Mapping[Any, int] | Sequence[int] | None = None,
        encoder: Estimator | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.objective = objective
        self.families = families
        self.cv = cv
        self.time = time
        self.group = group
        self.monotonic_cst = monotonic_cst
        self.encoder = encoder
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Table,
        y: ArrayLike | str,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "AutoEUSClassifier":
        """Read the table, fit and weigh the families, and set the threshold.

        Parameters
        ----------
        X : table, array-like or sparse matrix of shape (n_samples, n_features)
            A pandas, polars or Arrow table may hold numbers, categories, dates, free
            text and missing cells. So may a Dask DataFrame or a polars LazyFrame, which
            can be of any size: a large one is sampled as its engine runs it.
        y : array-like of shape (n_samples,), or column name
            Labels of up to 100 classes. With two, each needs at least three rows. With
            a lazy X, the name of its column of labels, or a lazy series or frame.
        sample_weight : array-like of shape (n_samples,), default=None
            Weighs rows within their class in each member, and counts in full towards
            the objective and the probabilities. Rows of weight zero are left out.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay on one side of every split. They decide the folds
            in place of ``time`` and ``group``.

        Returns
        -------
        AutoEUSClassifier
            This estimator, fitted.
        """
        if not is_lazy(X):
            return self._fit(X, y, sample_weight, groups)
        self._check_lazy_fit(sample_weight, groups)
        require("auto", "pandas", "pyarrow")
        from imblearn_eus._io.lazy import read_lazy

        X, labels, draw = read_lazy(X, y, sampling_seed(self.random_state))
        return self._fit(X, labels, draw=draw)

    def _fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        draw: Draw | None = None,
    ) -> "AutoEUSClassifier":
        """Fit rows that are in memory. With ``draw``, they stand for a larger table."""
        with self._all_or_nothing():
            families, X = check_families(self.families), as_table(X)
            rng = make_generator(self.random_state)
            target = self._check_target(X, y, sample_weight, draw)
            check_classes(target)
            self._check_objective()

            reading, sample, rows = self._read(X, target, draw, rng)
            found, costs = reading.structure, self._training_costs(rows)
            material = Material.find(self._reader, rows)
            has_forest = "forest" in map(str, families.values())
            if (directions := self._directions()) is not None:
                material, has_forest = material.constrained(directions), False
                families = usable_families(families, directions)

            problems = Problems.plan(
                self.cv, X, target, groups, sample, rows, found, rng
            )
            given = families, problems, rows, material
            fits = fit_stacks(*given, self.n_jobs, self.verbose, rng)
            self._keep_results(list(families), fits)

            found = found.take(places := target.used_rows.searchsorted(sample.rows))
            is_ours = self._reader.transformer is None
            if is_ours and isinstance(table := reading.table, ParsedTable):
                self._importance = measure_importance(
                    fits, rows, sample.target, table, places, found.subjects
                )
            self._decide(fits, problems, sample, rows, found, costs)
            self._fit_history(fits, reading, target, sample, rows, has_forest, rng)
        return self

    def _check_lazy_fit(self, sample_weight: Any, groups: Any) -> None:
        """Refuse what lists rows, and bad parameters, before a long pass."""
        check_families(self.families)
        check_objective(self.objective)
        is_rule = self.cv is None or isinstance(self.cv, Integral)
        is_rule |= hasattr(self.cv, "split") and not hasattr(self.cv, "test_fold")
        for is_given, what, advice in [
            (sample_weight is not None, "sample_weight", "Collect X first."),
            (groups is not None, "groups", "Name their column with `group`."),
            (not is_rule, "a cv of given rows", "Pass a number or a splitter."),
        ]:
            if is_given:
                raise ValueError(f"A lazy X cannot be fitted with {what}. {advice}")

    def _read(
        self, X: Table, target: Target, draw: Draw | None, rng: np.random.RandomState
    ) -> tuple[Reading, Sample, EncodedRows]:
        """Fit the encoder, and encode the rows that the members will draw from."""
        [seed] = draw_seeds(rng, 1)
        given = self.encoder, X, target, self.time, self.group
        with collect_warnings() as caught:
            self._reader, reading = Reader.fit_parse(*given, seed, draw)
        for warning in caught:
            warn(warning)
        # Other warnings may quote cells, which a model must not keep.
        kept = LabelLeakWarning, ResampledRowsWarning
        self._cautions = [str(each) for each in caught if isinstance(each, kept)]
        if any(isinstance(each, CellWarning) for each in caught):
            self._cautions.append("Some cells could not be read, and count as missing.")
        table, structure = reading.table, reading.structure
        self.time_, self.group_ = structure.time, structure.group
        self.structure_ = list(structure.reasons)
        self._history = self._periods = self._offsets = self._importance = None
        self._cohorts, self._history_sizes = {}, {}
        self.n_features_in_ = X.shape[1]
        vars(self).pop("feature_names_in_", None)
        if names := column_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        sample = Sample.draw(target, table.n_dense, rng)
        places = target.used_rows.searchsorted(sample.rows)
        subjects = structure.take(places).subjects
        rows = fit_encode(table, places, rng, subjects)
        self._manifest["row_hashes"] = sketch_rows(rows.dense)
        self._scaler, self._histograms = rows.scaler, None
        if isinstance(table, ParsedTable):
            weights = target.given_weights(target.used_rows)
            self._histograms = Histograms.learn(table, weights, structure.subjects)
        self._reference = Reference.draw(X, sample, rows, self._reader, subjects)
        report(self.verbose, f"Read {X.shape[0]:,} rows of {X.shape[1]:,} columns")
        for reason in self.structure_:
            report(self.verbose, reason)
        return reading, sample, rows

    def _directions(self) -> Array | None:
        return find_directions(self.monotonic_cst, self._reader, len(self.classes_))

    def _keep_results(self, names: list[str], fits: list[StackFit]) -> None:
        self._stacks = [fit.stack for fit in fits]
        self.cv_results_ = tabulate(names, fits)
        weights = self.cv_results_["weight"].tolist()
        self.family_weights_ = dict(zip(names, weights, strict=True))

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _check_parts_agree(self) -> None:
        n_classes, rows = len(self._order.classes), self._reference.encoded
        check_shape("stacks", self._stacks, 1 if n_classes == 2 else n_classes)
        check_shape("threshold", self.threshold_, *([n_classes] * (n_classes > 2)))
        check_shape("mean", self._scaler.mean, rows.shape[1])
        for stack in self._stacks:
            for member in stack.members:
                member.check_width(rows.shape[1], rows.sparse.shape[1])
        if self._history is not None:
            check_shape("forests", self._history.forests, len(self._stacks))
            self._history.check_fits(self._reader.encoder, rows.shape[1])
        if self._histograms is not None:
            self._histograms.check_fits(self._reader.encoder)
        if self._offsets is not None:
            check_shape("offsets", self._offsets, 4)
        if self._row_costs is not None:
            check_indices("places", self._row_costs.places, rows.shape[1])

    def _try_out(self) -> None:
        row = self._reference.encoded[:1]
        check_shape("encoded row", row.dense[0], self._reader.n_dense)
        self._labels(row), self._probabilities(row)
