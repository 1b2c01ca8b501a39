"""From a raw table to a stack of under-sampled ensembles, in one call."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Estimator, Floats, Seed, Table
from imblearn_eus._base.checks import require
from imblearn_eus._base.process_state import predicting
from imblearn_eus._base.records import check_shape
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._data.rows import column_names
from imblearn_eus._data.sample import Sample
from imblearn_eus._estimators.threshold import BaseThresholdClassifier
from imblearn_eus._fit.calibration import (
    ClassDecision,
    check_multiclass_objective,
)
from imblearn_eus._fit.families import check_families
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
from imblearn_eus._model.reader import Reader, as_table, encode, fit_encode
from imblearn_eus._model.reasons import (
    Explainer,
    Reference,
    choose_classes,
)
from imblearn_eus._report.curves import Answers
from imblearn_eus._tables.encoder import TableEncoder

_FAMILIES = ("svm", "linear", "forest", "boosting")


class AutoEUSClassifier(BaseThresholdClassifier):
    """A stack of under-sampled SVMs, linear models, forests and boosted trees.

    It takes a raw table, an array or a sparse matrix, with two classes or more. In
    each fold, every family fits members on the minority and a fresh part of the
    majority, and scores the rows that the fold holds out. Those scores weigh the
    families, and then give the probabilities and the threshold. The members that were
    scored are the model. With more than two classes, each is set against the rest.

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
        A number means shuffled, stratified folds that keep ``groups`` and duplicate
        rows apart; there are fewer if the minority is too small. If some rows are in
        no training part, as with ``TimeSeriesSplit``, the members are fitted again.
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
    columns_ : dict
        How each column was read. With an ``encoder`` that is no ``TableEncoder``,
        these are the columns that it gave.
    encoder_ : transformer or None
        The fitted encoder; None if sparse X needed none.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each source column's mean absolute part in ``explain``, over about 200 training
        rows of which half are of the rarer classes. They sum to 1, and are worked out
        each time that they are asked for.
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
    best_score_ : float
        The objective on the held-out rows.
    threshold_ : float or ndarray of shape (n_classes,)
        The score from which a row is given to the minority. With more than two
        classes, what is taken off each class's score.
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
        *("_calibration", "_class_decision", "threshold_"),
    )

    def __init__(
        self,
        *,
        objective: str | Objective = "g_mean",
        families: Sequence[str] | Mapping[str, Any] = _FAMILIES,
        cv: Any = 10,
        encoder: Estimator | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.objective = objective
        self.families = families
        self.cv = cv
        self.encoder = encoder
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "AutoEUSClassifier":
        """Read the table, fit and weigh the families, and set the threshold.

        Parameters
        ----------
        X : table, array-like or sparse matrix of shape (n_samples, n_features)
            A pandas, polars or Arrow table may hold numbers, categories, dates, free
            text and missing cells.
        y : array-like of shape (n_samples,)
            Labels of up to 100 classes. With two, each needs at least three rows.
        sample_weight : array-like of shape (n_samples,), default=None
            Weighs rows within their class in each member, and counts in full towards
            the objective and the probabilities. Rows of weight zero are left out.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay on one side of every split.

        Returns
        -------
        AutoEUSClassifier
            This estimator, fitted.
        """
        with self._all_or_nothing():
            families, X = check_families(self.families), as_table(X)
            rng = make_generator(self.random_state)
            target = self._check_target(X, y, sample_weight)
            check_classes(target)
            self._check_objective()
            sample, rows = self._read(X, target, rng)
            problems = Problems.plan(self.cv, X, target, groups, sample, rows, rng)
            fits = fit_stacks(families, problems, rows, self.n_jobs, self.verbose, rng)
            self._keep_results(list(families), fits)
            self._decide(fits, target, sample, rows, problems.copies)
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
            Rows with the columns that ``fit`` was given.
        label : label or array-like of shape (n_samples,), default=None
            The class that a positive part speaks for, or one for each row. With two
            classes, None means ``classes_[1]``, as in ``decision_function``.

        Returns
        -------
        pandas.DataFrame of shape (n_samples, n_features + 1)
            A column for each column seen in ``fit``, and then ``baseline``. Each row
            adds up to the class's ``decision_function``.
        """
        explainer, X = self._explainer(), as_table(X)
        require("auto", "pandas")
        codes = choose_classes(label, self._order, X.shape[0])
        if len(self._stacks) > 1:
            return explainer.to_frame(explainer.explain(X, codes), X)
        parts = explainer.explain(X, np.zeros_like(codes))
        parts[codes != MINORITY] *= -1
        return explainer.to_frame(parts, X)

    @property
    def feature_importances_(self) -> Floats:
        """Each source column's mean absolute part in the score, as a share of all."""
        explainer = self._explainer()
        return explainer.widen(explainer.importances())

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

    def _try_out(self) -> None:
        row = self._reference.encoded[:1]
        check_shape("encoded row", row.dense[0], self._reader.n_dense)
        self._labels(row), self._probabilities(row)

    def _check_objective(self) -> None:
        check_objective(self.objective)
        if len(self.classes_) > 2:
            check_multiclass_objective(self.objective, len(self.classes_))

    def _read(
        self, X: Table, target: Target, rng: np.random.RandomState
    ) -> tuple[Sample, EncodedRows]:
        """Fit the encoder, and encode the rows that the members will draw from."""
        [seed] = draw_seeds(rng, 1)
        self._reader, table = Reader.fit_parse(self.encoder, X, target, seed)
        self.n_features_in_ = X.shape[1]
        vars(self).pop("feature_names_in_", None)
        if names := column_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        sample = Sample.draw(target, table.n_dense, rng)
        rows = fit_encode(table, target.used_rows.searchsorted(sample.rows), rng)
        self._scaler = rows.scaler
        self._reference = Reference.draw(X, sample, rows, self._reader)
        report(self.verbose, f"Read {X.shape[0]:,} rows of {X.shape[1]:,} columns")
        return sample, rows

    def _keep_results(self, names: list[str], fits: list[StackFit]) -> None:
        self._stacks = [fit.stack for fit in fits]
        self.cv_results_ = tabulate(names, fits)
        weights = self.cv_results_["weight"].tolist()
        self.family_weights_ = dict(zip(names, weights, strict=True))

    def _decide(
        self,
        fits: list[StackFit],
        target: Target,
        sample: Sample,
        rows: EncodedRows,
        copies: Array | None,
    ) -> None:
        """Set the probabilities and the threshold from the held-out scores."""
        scores = sample.expand(np.column_stack([fit.scores for fit in fits]), np.nan)
        if sample.target.weights is not None:
            target = replace(target, weights=sample.expand(sample.target.weights, 0))
        if len(fits) == 1:
            copies = None if copies is None else sample.expand(copies, 0)
            final = self._score_common_rows(rows.given, sample.target, rows)
            probed, final = fits[0].probe_scores, sample.expand(final, np.nan)
            self._fit_decision(scores[:, 0], target, copies, probed, final)
        else:
            self._class_decision = ClassDecision.fit(scores, target)
            self._choose_threshold()

    def _choose_threshold(self) -> None:
        if len(self.classes_) == 2:
            super()._choose_threshold()
            objective = check_objective(self.objective)
            self.best_score_ = objective.best_threshold(self._held_out)[1]
            return
        decision, by_label = self._class_decision, np.argsort(self._order.positions)
        offsets, self.best_score_ = decision.choose_offsets(str(self.objective))
        self.threshold_ = offsets[by_label]  # type: ignore[assignment]
        self.cv_decision_function_ = decision.held_out[:, by_label] - offsets[by_label]

    def _explainer(self) -> Explainer:
        check_is_fitted(self)
        slopes = self._class_decision.slopes if len(self._stacks) > 1 else np.ones(1)
        parts = self._reader, self._reference, self._stacks, slopes
        return Explainer(*parts, self._scores, self.n_jobs)

    def _named_importances(self) -> dict[Any, float]:
        explainer = self._explainer()
        return dict(zip(explainer.names, explainer.importances(), strict=True))

    def _held_out_answers(self) -> Answers:
        if len(self._stacks) == 1:
            return super()._held_out_answers()
        decision = self._class_decision
        logits = decision.held_out[~np.isnan(decision.held_out[:, 0])]
        predicted = (logits - np.take(self.threshold_, self._order.positions)).argmax(1)
        return Answers(decision.codes, predicted, softmax(logits, 1), decision.weights)

    def _map_rows(self, X: Table, method: Callable[[Table], Array]) -> Array:
        check_is_fitted(self)

        def answer(rows: Array) -> Array:
            return method(encode(table, slice(rows[0], rows[-1] + 1), self._scaler))

        with predicting():
            table = self._reader.parse(as_table(X))
            return map_blocks(answer, np.arange(len(table)), self.n_jobs, None)

    def _raw_scores(self, block: EncodedRows) -> Floats:
        if len(self._stacks) == 1:
            return self._stacks[0].values(block)
        scores = np.column_stack([stack.values(block) for stack in self._stacks])
        return self._class_decision.logits(scores)

    def _scores(self, block: EncodedRows) -> Floats:
        if len(self._stacks) == 1:
            return super()._scores(block)
        offsets: Floats = np.take(self.threshold_, self._order.positions)
        return self._raw_scores(block) - offsets

    def _probabilities(self, block: EncodedRows) -> Floats:
        if len(self._stacks) == 1:
            return super()._probabilities(block)
        by_code = softmax(self._raw_scores(block), axis=1)
        return np.asarray(by_code[:, np.argsort(self._order.positions)])
