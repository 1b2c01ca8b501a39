"""Steps in the pipelines of ``compare``, which give its opponents what EUS gets."""

from collections.abc import Hashable, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from imblearn.pipeline import Pipeline
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.base import ClassifierMixin, TransformerMixin, clone
from sklearn.metrics import f1_score, matthews_corrcoef
from sklearn.utils import Tags, compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from imblearn_eus._base.aliases import Array, Estimator, Floats, Seed, Table
from imblearn_eus._base.checks import check_choice, check_grid, check_positive
from imblearn_eus._base.saved import FORMAT_VERSION, SavedEstimator
from imblearn_eus._base.seeds import draw_seeds, make_generator
from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.folds import make_folds, trainable_folds
from imblearn_eus._data.labels import encode_target
from imblearn_eus._data.structure import Structure
from imblearn_eus._svm.diagnostics import warn_if_unconverged
from imblearn_eus._svm.kernel import KernelTable, score_classes
from imblearn_eus._svm.rbf import centred, find_centre
from imblearn_eus._svm.solver import (
    DualProblem,
    Limits,
    Solution,
    choose_solver,
    resolve_gamma,
)
from imblearn_eus._tables.structure import for_members
from imblearn_eus.metrics import g_mean_score

__all__ = ["CalendarFreeEncoder", "FastSVC", "SVMGridSearch"]

# The kernel of 11,000 rows fits in this cache. Past it, a solve is ten times slower.
_LIMITS = Limits(cache_size=500)
_SEARCH_LIMITS = Limits(tol=0.03, cache_size=500)  # enough to rank the candidates
_NEGLIGIBLE_WEIGHT = 1e-9


class CalendarFreeEncoder(TransformerMixin, SavedEstimator):
    """A ``TableEncoder`` that leaves out what lets a model memorise a period.

    Its outputs are those that the members of ``AutoEUSClassifier`` get.

    Parameters
    ----------
    encoder : TableEncoder
        Reads the table.
    calendar : sequence of column names
        Dates that give no trend. They give their month and their day of the month only
        if the classes' shares repeat with those in ``fit``.
    birth_dates : sequence of column names, default=()
        Dates that are treated likewise, but keep their trend, which is an age.

    Attributes
    ----------
    encoder_ : TableEncoder
        The fitted encoder, without those outputs.
    """

    _predictor = ("encoder_",)

    def __init__(
        self,
        encoder: Estimator,
        calendar: Sequence[Hashable],
        birth_dates: Sequence[Hashable] = (),
    ) -> None:
        self.encoder = encoder
        self.calendar = calendar
        self.birth_dates = birth_dates

    def fit(self, X: Table, y: ArrayLike) -> "CalendarFreeEncoder":
        """Fit a clone of the encoder, and take the calendar from its outputs."""
        encoder, codes = clone(self.encoder), encode_target(y).codes
        dates = Structure(calendar=[*self.calendar], birth_dates=[*self.birth_dates])
        encoder._encoding = for_members(encoder._fit_parse(X), dates, codes).encoding
        self.encoder_, self.format_version_ = encoder, FORMAT_VERSION
        return self

    def transform(self, X: Table) -> Floats:
        """Return the encoded rows."""
        check_is_fitted(self)
        return np.asarray(self.encoder_._parse(X).dense())

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the name of each output."""
        check_is_fitted(self)
        return np.asarray(self.encoder_.get_feature_names_out(input_features))


class _SVMClassifier(ClassifierMixin, SavedEstimator):
    def _check_rows(self, X: Table, *y: ArrayLike) -> Any:
        """Return X as floats; with labels, which only ``fit`` has, return both."""
        settings = {"accept_sparse": "csr", "dtype": np.float64, "reset": bool(y)}
        return validate_data(self, X, *y, **settings)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.sparse = True
        return tags


class FastSVC(_SVMClassifier):
    """An RBF ``SVC`` that uses the compiled solver, if numba is installed.

    Its answers are those of ``SVC`` to the solver's tolerance, and the parameters mean
    the same. As in ``EUSClassifier``, a few wild rows do not move ``gamma="scale"``.

    Examples
    --------
    >>> from imblearn_eus.opponents import FastSVC
    >>> FastSVC().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[6]]).item()
    'b'
    """

    _predictor = ("classes_", "_table")

    def __init__(
        self, C: float = 1.0, gamma: float | str = "scale", class_weight: Any = None
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight

    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "FastSVC":
        """Fit an SVM for each pair of classes."""
        X, labels = self._check_rows(X, y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("An SVM needs two classes, but y has only one class.")
        weights = compute_sample_weight(self.class_weight, labels)
        if sample_weight is not None:
            weights *= sample_weight
            # A bootstrap sample can miss a rare class, which is then never predicted.
            missed = np.bincount(codes, weights) == 0
            weights[missed[codes]] = _NEGLIGIBLE_WEIGHT
        C, gamma = check_positive("C", self.C), resolve_gamma(self.gamma, [X])
        self._table = _solve(X, codes, weights, gamma, [C], _LIMITS)
        self.format_version_ = FORMAT_VERSION
        return self

    def decision_function(self, X: Table) -> Floats:
        """Return the margin for ``classes_[1]``, or with more classes, one for each."""
        values = self._values(X)
        if len(self.classes_) == 2:
            return np.asarray(-values[0])
        return score_classes(values, len(self.classes_))[1].T

    def predict(self, X: Table) -> Array:
        """Return the class that wins the most pairs."""
        return _vote(self._values(X), self.classes_)

    def _values(self, X: Table) -> Floats:
        check_is_fitted(self)
        return self._table.values(self._check_rows(X)).T


class SVMGridSearch(_SVMClassifier):
    """A search for the C and gamma of an SVM that may follow a sampler.

    It chooses as ``GridSearchCV`` would, to the solver's tolerance. Each fold is
    sampled once, each gamma's kernel serves every C, and each solve starts from that of
    the C before.

    Parameters
    ----------
    Cs, gammas : sequence of float
        The grid.
    sampler : sampler, default=None
        Resamples the training rows of each fold, and of the final fit.
    class_weight : "balanced" or dict, default=None
        As in ``SVC``.
    objective : {"g_mean", "f1", "macro_f1", "mcc"}, default="g_mean"
        The score, whose mean over the folds decides.
    pos_label : label, default=None
        The class that "f1" is about. None means the rarest.
    cv : int, splitter or iterable of splits, default=3
        As in ``EUSClassifierCV``.
    random_state : int or RandomState, default=None
        Seeds the folds.

    Attributes
    ----------
    cv_results_, best_index_, best_params_, best_score_, n_splits_
        As in ``GridSearchCV``, without the times.
    best_estimator_ : Pipeline
        The steps ``sample`` and ``svm``, fitted on all rows.

    Examples
    --------
    >>> from imblearn_eus.datasets import make_spiral
    >>> from imblearn_eus.opponents import SVMGridSearch
    >>> search = SVMGridSearch([10], [0.001, 10], class_weight="balanced")
    >>> search.fit(*make_spiral(random_state=0)).best_params_
    {'svm__C': 10.0, 'svm__gamma': 10.0}
    """

    _predictor = ("best_estimator_",)

    def __init__(
        self,
        Cs: Sequence[float],
        gammas: Sequence[float],
        *,
        sampler: Estimator | None = None,
        class_weight: Any = None,
        objective: str = "g_mean",
        pos_label: Any = None,
        cv: Any = 3,
        random_state: Seed = None,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.sampler = sampler
        self.class_weight = class_weight
        self.objective = objective
        self.pos_label = pos_label
        self.cv = cv
        self.random_state = random_state

    def fit(
        self, X: Table, y: ArrayLike, groups: ArrayLike | None = None
    ) -> "SVMGridSearch":
        """Score the grid on each fold, and fit the best candidate on all rows."""
        check_choice("objective", self.objective, ("g_mean", "f1", "macro_f1", "mcc"))
        Cs, gammas = (
            sorted(check_positive(f"Each of {name}", v) for v in check_grid(name, grid))
            for name, grid in (("Cs", self.Cs), ("gammas", self.gammas))
        )
        X, labels = self._check_rows(X, y)
        target = encode_target(labels)
        [seed] = draw_seeds(make_generator(self.random_state), 1)
        copies = find_copies(X, target)
        splits = make_folds(self.cv, X, target, groups, seed, copies=copies)
        # A fold that holds out no row of some class cannot tell candidates apart.
        folds = trainable_folds(splits, target)
        folds = [f for f in folds if target.restricted(f[1]).counts.all()] or folds
        positive = target.order.by_code[0] if self.pos_label is None else self.pos_label
        scores = [
            [
                _score(self.objective, labels[test], predicted, positive)
                for predicted in self._predict_grid(
                    X[train], labels[train], X[test], Cs, gammas
                )
            ]
            for train, test in folds
        ]
        grid = [{"svm__C": C, "svm__gamma": gamma} for C, gamma in product(Cs, gammas)]
        self._keep_results(grid, np.array(scores))
        svm = FastSVC(class_weight=self.class_weight)
        steps = [] if self.sampler is None else [("sample", clone(self.sampler))]
        best = Pipeline([*steps, ("svm", svm)]).set_params(**self.best_params_)
        self.best_estimator_, self.classes_ = best.fit(X, labels), target.order.classes
        self.format_version_ = FORMAT_VERSION
        return self

    def decision_function(self, X: Table) -> Floats:
        """Return the best candidate's decision values."""
        check_is_fitted(self)
        return np.asarray(self.best_estimator_.decision_function(self._check_rows(X)))

    def predict(self, X: Table) -> Array:
        """Return the best candidate's labels."""
        check_is_fitted(self)
        return np.asarray(self.best_estimator_.predict(self._check_rows(X)))

    def _predict_grid(
        self, X: Table, y: Array, X_test: Table, Cs: list[float], gammas: list[float]
    ) -> list[Array]:
        """Return the test rows' labels under each C and, within it, each gamma."""
        if self.sampler is not None:
            X, y = clone(self.sampler).fit_resample(X, y)
        classes, codes = np.unique(y, return_inverse=True)
        weights = compute_sample_weight(self.class_weight, y)
        by_gamma = [
            _solve(X, codes, weights, g, Cs, _SEARCH_LIMITS).values(X_test).T
            for g in gammas
        ]
        return [
            _vote(values[place :: len(Cs)], classes)
            for place, values in product(range(len(Cs)), by_gamma)
        ]

    def _keep_results(self, grid: list[dict[str, float]], scores: Floats) -> None:
        means = scores.mean(axis=0)
        self.cv_results_ = {
            **{f"param_{name}": np.array([c[name] for c in grid]) for name in grid[0]},
            "params": grid,
            **{f"split{n}_test_score": row for n, row in enumerate(scores)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=0),
            "rank_test_score": rankdata(-means, "min"),
        }
        self.best_index_, self.n_splits_ = int(means.argmax()), len(scores)
        self.best_params_, self.best_score_ = grid[self.best_index_], means.max()


def _solve(
    X: Table,
    codes: Array,
    weights: Floats,
    gamma: float,
    Cs: list[float],
    limits: Limits,
) -> KernelTable:
    """Return a column for each pair of classes and, within it, each rising C."""
    centre, solver = find_centre(X), choose_solver("auto")
    svms: list[Solution] = []
    for first, second in combinations(range(codes.max() + 1), 2):
        rows = np.flatnonzero(((codes == first) | (codes == second)) & (weights > 0))
        sides = codes[rows] == second
        pair = DualProblem(rows, centred(X[rows], centre), sides, weights[rows])
        svms += pair.solve_paths(solver, [(gamma, Cs)], limits)
    warn_if_unconverged([svm.converged for svm in svms])
    return KernelTable.build(svms, X.__getitem__, centre, gamma)


def _vote(values: Floats, classes: Array) -> Array:
    """Return the labels, given decision values by pair of classes and by row."""
    return np.asarray(classes[score_classes(values, len(classes))[0].argmax(axis=0)])


def _score(objective: str, true: Array, predicted: Array, positive: Any) -> float:
    if objective == "g_mean":
        return float(g_mean_score(true, predicted))
    if objective == "mcc":
        return float(matthews_corrcoef(true, predicted))
    if objective == "f1":
        return float(f1_score(true == positive, predicted == positive, zero_division=0))
    return float(f1_score(true, predicted, average="macro", zero_division=0))
