"""From a raw table to a stack of under-sampled ensembles, in one call."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Estimator, Floats, Seed, Table
from imblearn_eus._base.checks import require
from imblearn_eus._base.process_state import predicting
from imblearn_eus._base.records import check_indices, check_shape
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._base.user_warnings import collect_warnings, warn
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.labels import IGNORED, Target
from imblearn_eus._data.periods import Periods, as_dates, find_immature
from imblearn_eus._data.rows import column_names, is_lazy
from imblearn_eus._data.sample import Draw, Sample, sampling_seed
from imblearn_eus._data.structure import Structure
from imblearn_eus._estimators.threshold import BaseThresholdClassifier
from imblearn_eus._fit.calibration import (
    ClassDecision,
    check_multiclass_objective,
    recalibrate,
)
from imblearn_eus._fit.families import check_families
from imblearn_eus._fit.history import (
    choose_offsets,
    fit_history,
    score_cohorts,
    score_returns,
)
from imblearn_eus._fit.importance import Importance, measure_importance
from imblearn_eus._fit.made_columns import Material
from imblearn_eus._fit.monotonic import find_directions, usable_families
from imblearn_eus._fit.objectives import Objective, RowCosts, check_objective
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
    FEWEST_CHECKED,
    GrossChanges,
    Histograms,
    tabulate_drift,
)
from imblearn_eus._model.history import KNOWN_SUBJECT, History, KnownRows
from imblearn_eus._model.reader import (
    ParsedMatrix,
    Reader,
    Reading,
    as_table,
    encode,
    fit_encode,
)
from imblearn_eus._model.reasons import (
    Explainer,
    Reference,
    choose_classes,
)
from imblearn_eus._report.curves import Answers
from imblearn_eus._tables import drift
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus._tables.frames import is_empty
from imblearn_eus.exceptions import CellWarning, LabelLeakWarning, ResampledRowsWarning

_FAMILIES = ("svm", "linear", "forest", "boosting")


class AutoEUSClassifier(BaseThresholdClassifier):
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
        The time and the subject columns that were used.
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
    _history: History | None
    _offsets: Floats | None  # of the threshold in each cohort, under a constraint
    _cohorts: dict[int, Floats]  # the held-out scores, were the rows of each cohort
    _history_sizes: dict[int, float]  # its mean absolute part, by a column's place
    _periods: Periods | None
    _histograms: Histograms | None = None
    _importance: Importance | None = None  # if it was measured on held-out rows
    _class_subjects: Array | None = None  # of the held-out rows, with several classes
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
            if (directions := self._directions()) is not None:
                material = material.constrained(directions)
                families = usable_families(families, directions)
            problems = Problems.plan(
                self.cv, X, target, groups, sample, rows, found, rng
            )
            given = families, problems, rows, material
            fits = fit_stacks(*given, self.n_jobs, self.verbose, rng)
            self._keep_results(list(families), fits)
            found = found.take(places := target.used_rows.searchsorted(sample.rows))
            if (
                isinstance(table := reading.table, ParsedTable)
                and self._reader.transformer is None
            ):
                self._importance = measure_importance(
                    fits, rows, sample.target, table, places, found.subjects
                )
            self._decide(fits, problems, sample, rows, found, costs)
            self._fit_history(fits, reading, target, sample, rows, rng)
        return self

    def with_objective(self, objective: str | Objective) -> "AutoEUSClassifier":
        """Return a copy with the same members, as if fitted for another objective.

        Parameters
        ----------
        objective : str, Cost, MinRecall, MinPrecision or MaxFlagged
            The new objective. With more than two classes, "g_mean" or "f1".

        Returns
        -------
        AutoEUSClassifier
            A fitted copy. This estimator is unchanged.
        """
        check_is_fitted(self)
        other = copy(self)
        other.objective = objective
        other._check_objective()
        other._choose_threshold()
        return other

    def explain(self, X: Table, label: Any = None) -> Any:
        """Return each source column's part in each row's score.

        A part is how far the row's value in that column moves the score from that of
        typical training rows. The built-in families are taken apart directly. With a
        family or an encoder of your own, Shapley values are sampled, which takes up to
        a thousand predictions a row, or eight a column if that is more.

        Parameters
        ----------
        X : table, array-like or sparse matrix of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given; or a dict, or a list of dicts.
        label : label or array-like of shape (n_samples,), default=None
            The class that a positive part speaks for, or one for each row. With two
            classes, None means ``classes_[1]``, as in ``decision_function``.

        Returns
        -------
        pandas.DataFrame of shape (n_samples, n_features + 1)
            A column for each column seen in ``fit``, and then ``baseline``. Each row
            adds up to the class's ``decision_function``.
        """
        explainer, X = self._explainer(), self._reader.accept(X)
        require("auto", "pandas")
        if is_empty(X):
            return explainer.to_frame(np.empty((0, len(explainer.names) + 1)), X)
        codes = choose_classes(label, self._order, X.shape[0])
        stacks = codes if len(self._stacks) > 1 else np.zeros_like(codes)
        parts = explainer.explain(X, stacks)
        if self._history is not None:
            with collect_warnings():  # The table is read a second time.
                own = self._map_rows(X, self._explain_history)
            sources = [part.source for part in self._history.parts]
            parts[:, sources] += own[np.arange(len(own)), :, stacks]
        if self._row_costs is not None:
            with collect_warnings():
                own = self._map_rows(X, self._explain_costs)
            encoding = self._reader.encoder._encoding  # type: ignore[union-attr]
            for place, part in zip(self._row_costs.places, own.T, strict=True):
                parts[:, encoding.sources[place]] += part
        parts[codes != stacks] *= -1
        return explainer.to_frame(parts, X)

    def drift(self, X: Table) -> Any:
        """Tell which columns of new rows are distributed unlike the training rows.

        Parameters
        ----------
        X : table, array-like or sparse matrix of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given. They need no labels.

        Returns
        -------
        pandas.DataFrame
            A row for each column, and then ``score``. ``psi`` is the population
            stability index. ``drifted`` is true if that is 0.1 or more and the change
            is beyond chance, for a batch of this size and for so many columns.
            ``detail`` then says what has changed most.
        """
        check_is_fitted(self)
        require("auto", "pandas")
        if self._histograms is None and isinstance(self._reader.encoder, TableEncoder):
            raise ValueError(
                "This model was fitted by an earlier release, which kept no histograms "
                "of its columns. Fit it again to use drift."
            )
        if is_empty(X := self._reader.accept(X)):
            raise ValueError("X has no rows.")
        with collect_warnings():  # The table that is returned says it all.
            table = self._reader.parse(X, quickly=False)

        def probabilities(rows: Array) -> Floats:
            # The held-out rows have no history, so these get none either.
            block = encode(table, slice(rows[0], rows[-1] + 1), self._scaler)
            return self._probabilities(block)[:, self._order.positions[0]]

        new = map_blocks(probabilities, np.arange(len(table)), self.n_jobs, None)
        _, _, old, weights = self._held_out_answers()[:4]
        return tabulate_drift(self._histograms, table, old[:, 0], weights, new)

    @property
    def feature_importances_(self) -> Floats:
        """Each source column's share of the permutation importance."""
        return self._explainer().widen(np.array([*self._named_importances().values()]))

    @property
    def cv_periods_(self) -> dict[str, Array] | None:
        """The held-out figures in each block of time; None without a time column."""
        check_is_fitted(self)
        if self._periods is None:
            return None
        answers = self._held_out_answers()
        return self._periods.tabulate(answers.codes, answers.predicted, answers.weights)

    @property
    def encoder_(self) -> Estimator | None:
        """The fitted encoder; None if sparse X needed none."""
        check_is_fitted(self)
        return self._reader.public

    @property
    def columns_(self) -> dict[Any, str]:
        """How each column was read."""
        check_is_fitted(self)
        if isinstance(encoder := self._reader.encoder, TableEncoder):
            return encoder.columns_
        return dict.fromkeys(range(encoder.n_columns), "numeric")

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

    def _check_objective(self) -> None:
        check_objective(self.objective)
        if len(self.classes_) > 2:
            check_multiclass_objective(self.objective, len(self.classes_))

    def _directions(self) -> Array | None:
        return find_directions(self.monotonic_cst, self._reader, len(self.classes_))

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
        rows = fit_encode(table, target.used_rows.searchsorted(sample.rows), rng)
        self._scaler, self._histograms = rows.scaler, None
        if isinstance(table, ParsedTable):
            weights = target.given_weights(target.used_rows)
            self._histograms = Histograms.learn(table, weights, structure.subjects)
        self._reference = Reference.draw(X, sample, rows, self._reader)
        report(self.verbose, f"Read {X.shape[0]:,} rows of {X.shape[1]:,} columns")
        for reason in self.structure_:
            report(self.verbose, reason)
        return reading, sample, rows

    def _keep_results(self, names: list[str], fits: list[StackFit]) -> None:
        self._stacks = [fit.stack for fit in fits]
        self.cv_results_ = tabulate(names, fits)
        weights = self.cv_results_["weight"].tolist()
        self.family_weights_ = dict(zip(names, weights, strict=True))

    def _decide(
        self,
        fits: list[StackFit],
        problems: Problems,
        sample: Sample,
        rows: EncodedRows,
        structure: Structure,
        costs: Floats | None,
    ) -> None:
        """Set the probabilities and the threshold from the held-out scores.

        ``structure`` and ``costs`` are those of the sample.
        """
        scores, own = np.column_stack([fit.scores for fit in fits]), sample.target
        blocks = self._keep_periods(scores, structure, own)
        weights = None if own.weights is None else sample.expand(own.weights, 0)
        target = replace(own, codes=sample.expand(own.codes, IGNORED), weights=weights)
        scores = sample.expand(scores, np.nan)
        subjects = self._subjects(problems.groups, own)
        subjects = structure.subjects if subjects is None else subjects
        if len(fits) > 1:
            self._class_decision = ClassDecision.fit(scores, target)
            scored = np.isfinite(scores[sample.rows]).any(axis=1)
            self._class_subjects = None if subjects is None else subjects[scored]
            self._choose_threshold()
            return
        copies, blocks, subjects, costs = (
            None if values is None else sample.expand(values, 0)
            for values in (problems.copies, blocks, subjects, costs)
        )
        final = sample.expand(self._score_common_rows(rows.given, own, rows), np.nan)
        held_out = scores[:, 0], target, copies, fits[0].probe_scores, final
        self._fit_decision(*held_out, blocks=blocks, subjects=subjects, costs=costs)

    def _keep_periods(
        self, scores: Floats, structure: Structure, target: Target
    ) -> Array | None:
        """Return each row's block of time, and blank the scores of immature rows."""
        if (times := structure.times) is None:
            return None
        scored = ~np.isnan(scores).all(axis=1)
        late = find_immature(times, target)
        rest = np.flatnonzero(scored if late is None else scored & ~late)
        if late is not None and target.restricted(rest).counts.all():
            scores[late], first = np.nan, times[late].min(keepdims=True)
            self.structure_.append(
                f"The rare labels fade from {structure.time!r} = "
                f"{(as_dates(first) if structure.is_date else first)[0]} on, as if not "
                "all were in yet. Those rows do not count towards the threshold, the "
                "probabilities or the held-out figures."
            )
            scored &= ~late
        self._periods = Periods.cut(
            times[scored], target.codes[scored], structure.is_date
        )
        blocks = np.zeros(len(times), dtype=np.intp)
        blocks[scored] = self._periods.blocks
        return blocks

    def _fit_history(
        self,
        fits: list[StackFit],
        reading: Reading,
        target: Target,
        sample: Sample,
        rows: EncodedRows,
        rng: np.random.RandomState,
    ) -> None:
        """Learn what known days and subjects add, and the thresholds for those."""
        used, scores = target.used_rows, np.column_stack([fit.scores for fit in fits])
        scores = sample.expand(scores, np.nan)[used]
        is_binary, target = len(fits) == 1, target.restricted(used)
        calibrate = self._calibration if is_binary else self._class_decision.logits
        log_odds, places = calibrate(scores), used.searchsorted(sample.rows)
        has_forest = "forest" in map(str, check_families(self.families).values())
        encoded = (places, rows) if has_forest and self._directions() is None else None
        # Without scores of their own, a subject's other rows can only be counted.
        has_subjects = reading.structure.subjects is not None
        is_cut = len(places) < len(used) and has_subjects and target.weights is None
        weights = None
        if is_cut or reading.is_sample:
            weights = sample.expand(sample.target.weights_of(np.arange(len(places))), 0)
        if not (
            fitted := fit_history(reading, target, log_odds, encoded, rng, weights)
        ):
            return
        self._history, terms = fitted
        shifts = self._shifts(np.nan_to_num(scores), np.nan_to_num(terms))
        evenly = 1 / target.counts[target.codes] / len(target.counts)
        sources = [part.source for part in self._history.parts]
        sizes = np.abs(shifts).sum(axis=2) @ evenly
        self._history_sizes = dict(zip(sources, sizes.tolist(), strict=True))
        if self._importance is not None:
            self._importance = self._importance.with_terms(
                sources, terms, log_odds, target.codes
            )
        if not is_binary:
            return
        returns, subjects = np.full(len(places), np.nan), reading.structure.subjects
        if self._history.subject is not None and subjects is not None:
            returns = score_returns(self._stacks[0], rows, subjects[places], rng)
        self._cohorts = score_cohorts(
            self._history,
            terms[:, self._scored[used], 0],
            self._held_out.scores,
            returns[self._scored[sample.rows]],
            self._calibration,
        )
        self._choose_offsets()

    def _choose_threshold(self) -> None:
        if len(self.classes_) == 2:
            super()._choose_threshold()
            self.best_score_ = self._held_out_score()
            self._choose_offsets()
            return
        decision, by_label = self._class_decision, np.argsort(self._order.positions)
        offsets, self.best_score_ = decision.choose_offsets(str(self.objective))
        self.threshold_ = offsets[by_label]  # type: ignore[assignment]
        self.cv_decision_function_ = decision.held_out[:, by_label] - offsets[by_label]

    def _choose_offsets(self) -> None:
        objective = check_objective(self.objective)
        self._offsets = choose_offsets(objective, self._held_out, self._cohorts)

    def _set_threshold(self, threshold: float, costs: RowCosts | None = None) -> None:
        super()._set_threshold(threshold, costs)
        self._offsets = None

    def _reweigh(self, rates: Floats) -> None:
        if len(self._stacks) == 1:
            super()._reweigh(rates)
            return
        codes, weights = self._class_decision.codes, self._class_decision.weights
        weights = weights * (rates * weights.sum() / np.bincount(codes, weights))[codes]
        self._class_decision = replace(self._class_decision, weights=weights)

    def _hold_out(self, scores: Floats, codes: Array, weights: Floats) -> None:
        self._periods, self._cohorts = None, {}  # These scores include the history.
        if len(self._stacks) == 1:
            super()._hold_out(scores, codes, weights)
            return
        used, self._class_subjects = weights > 0, None
        self._class_decision = replace(
            self._class_decision,
            held_out=np.where(used[:, np.newaxis], scores, np.nan),
            codes=codes[used],
            weights=weights[used],
        )

    def _recalibrate(self, *, fit_slope: bool) -> tuple[float, Floats]:
        if len(self._stacks) == 1:
            slope, terms = super()._recalibrate(fit_slope=fit_slope)
        else:
            old = self._class_decision
            given = old.scored, old.codes, old.weights
            slope, terms = recalibrate(*given, fit_slope=fit_slope)
            self._class_decision = old.adjusted(slope, terms)
            self._choose_threshold()
            terms = (
                terms - terms @ np.bincount(old.codes, old.weights) / old.weights.sum()
            )
        if self._history is not None:
            self._history = self._history.adjusted(slope, terms)
        return slope, terms

    def _locate_number(self, name: str) -> tuple[int, float, float]:
        return self._reader.locate_number(name, f"The objective {self.objective!r}")

    def _numbers(self, block: EncodedRows | KnownRows) -> Floats:
        return (block.encoded if isinstance(block, KnownRows) else block).dense

    def _quantiles(self) -> Floats:
        return self._scaler.knots.T

    def _explainer(self) -> Explainer:
        check_is_fitted(self)
        slopes = self._class_decision.slopes if len(self._stacks) > 1 else np.ones(1)
        parts = self._reader, self._reference, self._stacks, slopes
        flat = copy(self)
        flat._row_costs = None  # ``explain`` credits them to their columns.
        return Explainer(*parts, flat._scores, self.n_jobs)

    def _named_importances(self) -> dict[Any, float]:
        explainer = self._explainer()
        if self._importance is None:
            sizes = explainer.importances(self._history_sizes)
        else:
            sizes = self._importance.shares
        return dict(zip(explainer.names, sizes, strict=True))

    def _held_out_subjects(self) -> Array | None:
        if len(self._stacks) == 1:
            return super()._held_out_subjects()
        return self._class_subjects

    def _held_out_answers(self) -> Answers:
        if len(self._stacks) == 1:
            return super()._held_out_answers()
        decision = self._class_decision
        logits = decision.scored
        predicted = (logits - np.take(self.threshold_, self._order.positions)).argmax(1)
        return Answers(decision.codes, predicted, softmax(logits, 1), decision.weights)

    def _map_rows(self, X: Table, method: Callable[[Table], Array]) -> Array:
        check_is_fitted(self)

        def answer(rows: Array) -> Array:
            block = slice(rows[0], rows[-1] + 1)
            encoded = encode(table, block, self._scaler)
            return method(
                encoded if found is None else KnownRows(encoded, found[block])
            )

        with predicting():
            if is_empty(X := self._reader.accept(X)):
                return method(self._reference.encoded[:1])[:0]
            table, found = self._reader.parse(X), None
            if isinstance(table, ParsedTable) and len(table) >= FEWEST_CHECKED:
                self._warn_of_gross_changes(table)
            if self._history is not None and not isinstance(table, ParsedMatrix):
                found = self._history.find(X.toarray() if issparse(X) else X, table)
            return map_blocks(answer, np.arange(len(table)), self.n_jobs, None)

    def _warn_of_gross_changes(self, table: ParsedTable) -> None:
        if self._histograms is not None:
            shares = None if self._importance is None else self._importance.shares
            drift.report([GrossChanges.count(self._histograms, table, shares)])

    def _raw_scores(self, block: EncodedRows | KnownRows) -> Floats:
        if isinstance(block, KnownRows):
            scores = self._raw_scores(block.encoded)
            return np.asarray(scores + self._history_parts(block, scores).sum(axis=0))
        if len(self._stacks) == 1:
            return self._stacks[0].values(block)
        scores = np.column_stack([stack.values(block) for stack in self._stacks])
        return self._class_decision.logits(scores)

    def _history_parts(self, block: KnownRows, scores: Floats) -> Floats:
        """Return how far each part of the history moves the members' scores."""
        assert self._history is not None
        if scores.ndim > 1:
            return self._history.terms(block.found, block.encoded, scores)
        log_odds = self._calibration(scores)[:, np.newaxis]
        terms = self._history.terms(block.found, block.encoded, log_odds)
        return self._shifts(scores[:, np.newaxis], terms)[:, :, 0]

    def _shifts(self, scores: Floats, terms: Floats) -> Floats:
        """Put terms of the log-odds, one after another, on the scale of the scores."""
        if len(self._stacks) > 1:
            return terms
        moved = self._calibration.shift(scores, terms.cumsum(axis=0))
        return np.diff(moved, axis=0, prepend=0)

    def _explain_history(self, block: KnownRows) -> Floats:
        """Return the history's parts in the decision, by row, part and stack."""
        assert self._history is not None
        parts = self._history_parts(block, self._raw_scores(block.encoded))
        if self._offsets is not None:
            is_subjects = self._history.cohorts(block.found) >= KNOWN_SUBJECT
            parts[-1 * is_subjects, np.arange(len(is_subjects))] -= self._offset(block)
        return np.atleast_3d(parts).swapaxes(0, 1)

    def _explain_costs(self, block: EncodedRows | KnownRows) -> Floats:
        """Return what each row's two costs, in turn, add to its decision."""
        assert self._row_costs is not None
        costs = self._row_costs(self._numbers(block))
        usual = np.where([True, False], costs, self._typical_costs(self._row_costs))
        first, both = self._break_even(usual), self._break_even(costs)
        return np.column_stack([self.threshold_ - first, first - both])

    def _offset(self, block: EncodedRows | KnownRows) -> Floats | float:
        """Return how much higher the threshold is for each row's cohort, or costs."""
        if self._offsets is None or self._history is None:
            return super()._offset(block)
        if isinstance(block, KnownRows):
            return self._offsets[self._history.cohorts(block.found)]
        return 0.0

    def _scores(self, block: EncodedRows | KnownRows) -> Floats:
        if len(self._stacks) == 1:
            return super()._scores(block)
        offsets: Floats = np.take(self.threshold_, self._order.positions)
        return self._raw_scores(block) - offsets

    def _probabilities(self, block: EncodedRows | KnownRows) -> Floats:
        if len(self._stacks) == 1:
            return super()._probabilities(block)
        by_code = softmax(self._raw_scores(block), axis=1)
        return np.asarray(by_code[:, np.argsort(self._order.positions)])
