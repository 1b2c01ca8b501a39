"""The steps that turn X into features, for built-in methods and the user's alike."""

import numpy as np
from scipy.sparse import issparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._compare.classifiers import Steps
from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._estimators.auto import AutoEUSClassifier
from imblearn_eus._estimators.eus import EUSClassifier
from imblearn_eus._estimators.hybrid import HybridSVMClassifier
from imblearn_eus._tables.encoder import TableEncoder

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


def make_encoder(data: SplitDataset, standardize: bool = False) -> TableEncoder:
    """Return an encoder that reads the columns alike in every fold."""
    kinds = {column.name: column for column in data.schema}
    return TableEncoder(kinds=kinds, standardize=standardize)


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
        steps = [("prepare", make_encoder(data, standardize))]
    # The steps that follow expect arrays, whatever scikit-learn's settings say.
    return [(name, step.set_output(transform="default")) for name, step in steps]


def make_own_preparation(
    data: SplitDataset, estimator: Estimator, prepare: bool | str
) -> Steps:
    """Return the steps that go before an estimator of the user's."""
    if takes_raw_table(estimator, prepare):
        return []
    if prepare != "auto":
        return make_preparation(data, standardize=True)
    return [] if data.is_numeric else make_preparation(data, standardize=False)


def takes_raw_table(estimator: Estimator, prepare: bool | str) -> bool:
    """Tell whether an estimator of the user's gets X as it was given."""
    if prepare != "auto":
        return not prepare
    readers = AutoEUSClassifier, ColumnTransformer, TableEncoder
    return any(isinstance(part, readers) for part in list_parts(estimator))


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
