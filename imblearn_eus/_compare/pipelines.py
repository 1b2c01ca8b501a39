"""The steps of each method: preparing X, sampling, and classifying."""

import numpy as np
from imblearn import combine, ensemble, over_sampling, under_sampling
from imblearn.pipeline import Pipeline
from scipy.sparse import issparse
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._compare.catalog import SEARCH_FOLDS, Method
from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._compare.folds import Dependence
from imblearn_eus._data.routing import final_step
from imblearn_eus._estimators.auto import AutoEUSClassifier
from imblearn_eus._estimators.eus import RULES, EUSClassifier
from imblearn_eus._estimators.eus_cv import EUSClassifierCV
from imblearn_eus._estimators.hybrid import HybridSVMClassifier
from imblearn_eus._tables.columns import Column
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus.opponents import CalendarFreeEncoder, FastSVC, SVMGridSearch

Steps = list[tuple[str, Estimator]]

# SMOTENC has no default for its categorical columns, so it is passed as an object.
SAMPLERS = {
    name: getattr(module, name)
    for module in (over_sampling, under_sampling, combine)
    for name in module.__all__
    if name != "SMOTENC"
}

_C = 10
_MEMBERS = 30
_GRID_C = (0.1, 1, 10, 100)
_GRID_GAMMA = (1 / 16, 1 / 4, 1, 4)  # over the number of columns

# The modules of estimators that go by distances or penalise weights.
_SCALE_MATTERS = (
    "sklearn.svm",
    "sklearn.neighbors",
    "sklearn.linear_model",
    "sklearn.neural_network",
    "sklearn.gaussian_process",
)
_SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.RobustScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.QuantileTransformer,
    preprocessing.PowerTransformer,
)
_UNEQUAL_SPREADS = 5
_SAMPLED_ROWS = 2000


def find_aim(method: Method, rank_by: str, n_classes: int) -> str:
    """Return the metric nearest to ``rank_by`` that a method can be tuned for."""
    if rank_by in ("f1", "macro_f1"):
        if n_classes == 2:
            return "f1"
        return rank_by if method.grid_search else "macro_f1"
    if rank_by == "mcc" and (n_classes == 2 or method.grid_search):
        return "mcc"
    return "g_mean"


def built_in_steps(
    method: Method, data: SplitDataset, aim: str, after_sampler: Estimator
) -> Steps:
    """Return the steps of a built-in method, which is tuned for ``aim`` if at all."""
    classifier = after_sampler
    if method.classifier is not None:
        classifier = make_classifier(method.classifier, aim.removeprefix("macro_"))
    if method.features == "raw":
        encoder = None if data.table is None else _make_encoder(data.readings)
        classifier.set_params(encoder=encoder, **data.auto_settings)
        return [("classify", classifier)]
    steps = make_preparation(data, standardize=method.features == "scaled")
    sampler = SAMPLERS[method.sampler]() if method.sampler else None
    if method.grid_search:
        classifier = SVMGridSearch(
            _GRID_C,
            tuple(gamma / data.n_columns for gamma in _GRID_GAMMA),
            sampler=sampler,
            class_weight=classifier.class_weight,
            objective=aim,
            pos_label=data.pos_label,
            cv=SEARCH_FOLDS,
        )
    elif sampler is not None:
        steps.append(("sample", sampler))
    return [*steps, ("classify", classifier)]


def own_steps(
    method: Estimator, data: SplitDataset, prepare: bool | str, after_sampler: Estimator
) -> Steps:
    """Return the steps around a classifier or a sampler of the user's."""
    if isinstance(method, AutoEUSClassifier) and takes_raw_table(method, prepare):
        own = vars(method)
        unset = {k: name for k, name in data.auto_settings.items() if own[k] == "auto"}
        return [("classify", clone(method).set_params(**unset))]
    if not is_sampler(method):
        as_given = takes_raw_table(method, prepare)
        if as_given or (prepare == "auto" and data.is_numeric):
            return [("classify", method)]
        return [*make_preparation(data, prepare != "auto"), ("classify", method)]
    # A sampler stands where SMOTE does in "smote". A pipeline cannot hold another.
    steps = make_preparation(data, standardize=True) if prepare else []
    samplers = [(f"sample_{n}", step) for n, step in getattr(method, "steps", [])]
    samplers = samplers or [("sample", method)]
    needs_categories = type(method).__name__ in ("SMOTEN", "SMOTENC")
    steps = samplers + steps if needs_categories else steps + samplers
    return [*steps, ("classify", after_sampler)]


def make_classifier(name: str, objective: str = "g_mean") -> Estimator:
    """Return the classifier that a recipe names."""
    if name == "boosting":
        from lightgbm import LGBMClassifier

        # Without a penalty, leaves that hold few minority rows get wild values.
        return LGBMClassifier(reg_lambda=1, n_jobs=1, verbose=-1)
    if name == "tuned_boosting":
        # TunedThresholdClassifierCV would be a weaker opponent: it takes two classes
        # only, and its evenly spaced thresholds are too coarse for a very rare class.
        return AutoEUSClassifier(objective=objective, families=["boosting"], cv=5)
    if name in RULES:
        return EUSClassifier(SVC(C=_C), _MEMBERS, aggregation=name)
    svm = FastSVC(C=_C)
    return {
        "svm": svm,
        "logistic": LogisticRegression(max_iter=1000),
        "forest": RandomForestClassifier(),
        "weighted_svm": FastSVC(C=_C, class_weight="balanced"),
        "weighted_logistic": LogisticRegression(class_weight="balanced", max_iter=1000),
        "bagged_svms": BaggingClassifier(svm, _MEMBERS),
        "balanced_svms": ensemble.BalancedBaggingClassifier(
            svm, _MEMBERS, bootstrap=False
        ),
        "balanced_forest": ensemble.BalancedRandomForestClassifier(),
        "adaboosts": ensemble.EasyEnsembleClassifier(),
        "auto": AutoEUSClassifier(objective=objective),
        "eus_cv": EUSClassifierCV(objective=objective),
        "hybrid": HybridSVMClassifier(SVC(C=_C)),
    }[name]


def _make_encoder(columns: list[Column], standardize: bool = False) -> TableEncoder:
    """Return an encoder that reads the columns alike in every fold."""
    kinds = {column.name: column for column in columns}
    return TableEncoder(kinds=kinds, standardize=standardize)


def _make_hiding_encoder(data: SplitDataset, standardize: bool) -> Estimator:
    """Return an encoder that gives what the members of AutoEUSClassifier get."""
    pairs = zip(data.readings, data.schema, strict=True)
    columns = [left if left.kind == "dropped" else read for read, left in pairs]
    encoder, found = _make_encoder(columns, standardize), data.structure
    if not {*found.calendar, *found.birth_dates} & {*data.columns["date"]}:
        return encoder
    return CalendarFreeEncoder(encoder, found.calendar, found.birth_dates)


def make_preparation(data: SplitDataset, standardize: bool) -> Steps:
    """Return the steps that give complete rows of numbers."""
    steps: Steps
    if issparse(data.X):  # centring would fill it
        steps = [("prepare", preprocessing.MaxAbsScaler())] if standardize else []
    elif data.is_numeric:
        # No cell is missing here, but one may be when the pipeline is put to use.
        steps = [("prepare", preprocessing.StandardScaler())] if standardize else []
        steps.append(("impute", SimpleImputer(strategy="median")))
    else:
        steps = [("prepare", _make_hiding_encoder(data, standardize))]
    # The steps that follow expect arrays, whatever scikit-learn's settings say.
    return [(name, step.set_output(transform="default")) for name, step in steps]


def is_sampler(method: Estimator) -> bool:
    """Tell whether a method of the user's is a sampler, and no classifier."""
    return hasattr(method, "fit_resample") and not hasattr(method, "predict")


def takes_raw_table(estimator: Estimator, prepare: bool | str) -> bool:
    """Tell whether an estimator of the user's gets X as it was given."""
    if prepare != "auto":
        return not prepare
    readers = AutoEUSClassifier, ColumnTransformer, TableEncoder
    return any(isinstance(part, readers) for part in list_parts(estimator))


def sees_every_column(method: Estimator, prepare: bool | str) -> bool:
    """Tell whether a method of the user's gets X whole, and hides nothing itself."""
    if is_sampler(method):
        return not prepare
    is_auto = isinstance(final_step(method)[1], AutoEUSClassifier)
    return takes_raw_table(method, prepare) and not is_auto


def dependence_for(pipeline: Pipeline, data: SplitDataset) -> Dependence:
    """Return the times and groups that a pipeline must be told, since X does not."""
    reads_them = isinstance(pipeline[0], AutoEUSClassifier) and not data.has_own_arrays
    return Dependence() if reads_them else data.dependence


def suffers_unscaled(data: SplitDataset, estimator: Estimator) -> bool:
    """Tell whether an estimator needs scaled features, and would not get them."""
    parts = list_parts(estimator)
    if any(isinstance(part, _SCALERS) for part in parts):
        return False
    if not any(map(_depends_on_scale, parts)):
        return False
    step = max(len(data.y) // _SAMPLED_ROWS, 1)
    if data.table is None:
        spreads = abs(data.X[::step]).max(axis=0).toarray().ravel()
        return bool(spreads.max() > _UNEQUAL_SPREADS)
    rows = data.table.dense(slice(None, None, step))
    is_flag = np.isin(rows, (0, 1)).all(axis=0)  # these are as good as scaled
    spreads = np.where(is_flag, 1, rows.std(axis=0))[np.ptp(rows, axis=0) > 0]
    return bool(len(spreads) and spreads.max() > _UNEQUAL_SPREADS * spreads.min())


def _depends_on_scale(part: object) -> bool:
    if isinstance(part, EUSClassifier):
        return part.estimator is None  # which means an SVC
    module = type(part).__module__
    return isinstance(part, HybridSVMClassifier) or module.startswith(_SCALE_MATTERS)


def list_parts(estimator: Estimator) -> list[object]:
    """Return an estimator and all its parameters, however deeply they are nested."""
    return [estimator, *estimator.get_params().values()]
