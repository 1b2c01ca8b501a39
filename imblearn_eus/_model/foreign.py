"""The section of a model file for what is no plain data: users' own objects.

skops stores them, and loads only trusted types. A type is trusted here only if
restoring it from any attributes runs nothing that the file chooses.
"""

import json
import pickle
from collections.abc import Callable, Iterable
from importlib import import_module
from inspect import isfunction
from io import BytesIO
from typing import Any

import numpy as np

from imblearn_eus._base.checks import require
from imblearn_eus._base.records import Packer
from imblearn_eus._base.saved import EstimatorPacker, fingerprint
from imblearn_eus._model.old_formats import old_class_names

_OWN = (
    "AutoEUSClassifier EUSClassifier EUSClassifierCV HybridSVMClassifier TableEncoder "
    "metrics.Cost metrics.MaxFlagged metrics.MinPrecision metrics.MinRecall "
    "metrics.a_minus_score metrics.a_plus_score metrics.g_mean_score "
    "opponents.CalendarFreeEncoder opponents.FastSVC opponents.SVMGridSearch"
)
# A file names these by their private modules, which are looked up.
_PUBLIC = {
    "imblearn.combine": "SMOTEENN SMOTETomek",
    "imblearn.metrics": "geometric_mean_score",
    "imblearn.over_sampling": (
        "ADASYN BorderlineSMOTE KMeansSMOTE RandomOverSampler SMOTE SMOTEN SMOTENC "
        "SVMSMOTE"
    ),
    "imblearn.pipeline": "Pipeline",
    "imblearn.under_sampling": (
        "AllKNN ClusterCentroids CondensedNearestNeighbour EditedNearestNeighbours "
        "InstanceHardnessThreshold NearMiss NeighbourhoodCleaningRule "
        "OneSidedSelection RandomUnderSampler TomekLinks"
    ),
    "scipy.sparse": "csc_array csc_matrix csr_array csr_matrix",
    "sklearn.compose": "make_column_selector",
    "sklearn.feature_selection": "chi2 f_classif mutual_info_classif",
    "sklearn.metrics": (
        "accuracy_score average_precision_score balanced_accuracy_score "
        "brier_score_loss f1_score fbeta_score log_loss matthews_corrcoef "
        "precision_score recall_score roc_auc_score"
    ),
    "sklearn.model_selection": (
        "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut PredefinedSplit "
        "RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold "
        "StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit"
    ),
    "sklearn.neighbors": "BallTree KDTree",
    "sklearn.utils": "Bunch",
}
# The parts of scikit-learn's models and scorers, and plain data.
_PARTS = [
    "builtins.object",
    "collections.OrderedDict",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._MultimetricScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
]
# skops changes or refuses values of these kinds, so it is given their JSON form.
_FRAGILE = {
    *("mapping", "range", "date", "datetime", "time"),
    *("timestamp", "duration", "period", "interval", "index"),
}
_WRAPPER = "imblearn-eus plain data"


class UntrustedError(ValueError):
    """A file names types that the user has not vouched for."""


def dump_objects(objects: list[Any]) -> bytes:
    """Return the section's bytes, or raise if the objects would not come back."""
    require("auto", "skops.io")
    import skops.io

    names = ", ".join(sorted({type(each).__name__ for each in objects}))
    try:
        content: bytes = skops.io.dumps(_substitute(objects, _wrap))
        named = skops.io.get_untrusted_types(data=content)
        if local := [name for name in named if "<" in name]:  # as in <lambda>
            raise ValueError(
                f"{local[0]} could not be loaded again. Use a function or class that "
                "is defined by name in a module"
            )
        loaded = load_objects(content, named)
    except Exception as error:  # skops passes on whatever an object raises
        advice = " Give `cv` as a list of splits." * ("generator" in names)
        raise ValueError(
            f"The model's {names} cannot be saved: {error}.{advice}"
        ) from error
    for before, after in zip(objects, loaded, strict=True):
        if changed := _changed_parameters(before, after):
            raise ValueError(
                f"The model's {type(before).__name__} cannot be saved: its parameter "
                f"{changed[0]} would come back changed. pickle can save it."
            )
    return content


def load_objects(content: bytes, trusted: Iterable[str]) -> Any:
    """Return what skops saved, if all its types are trusted."""
    require("auto", "skops.io")
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    known = [*trusted_types(), *trusted]
    try:
        return _substitute(skops.io.loads(content, trusted=known), _unwrap)
    except UntrustedTypesFoundException:
        names = [
            n for n in skops.io.get_untrusted_types(data=content) if n not in known
        ]
        raise UntrustedError(
            f"names types that are not trusted: {', '.join(names)}. If you trust the "
            f"file and these types, pass trusted={names} to load_model."
        ) from None


def trusted_types() -> list[str]:
    """Return the full names, as a file spells them."""
    own = [f"imblearn_eus.{name}" for name in _OWN.split()] + old_class_names()
    public = [
        f"{getattr(import_module(module), name).__module__}.{name}"
        for module, names in _PUBLIC.items()
        for name in names.split()
    ]
    return [*own, *public, *_PARTS]


def _changed_parameters(before: Any, after: Any) -> list[str]:
    if isinstance(before, type) or not hasattr(before, "get_params"):
        return []
    found = after.get_params()
    return [
        name
        for name, value in before.get_params().items()
        if _is_plain(value) and fingerprint(value) != fingerprint(found.get(name))
    ]


def _is_plain(value: Any) -> bool:
    (packer := EstimatorPacker()).pack(value)
    return not packer.objects


def _wrap(value: Any) -> Any:
    if type(value) is dict and all(type(key) is str for key in value):
        return None
    packer = Packer()
    if (packer.describe(value) or [None])[0] not in _FRAGILE:
        return None
    return [_WRAPPER, json.dumps(packer.pack(value)), packer.arrays, packer.objects]


def _unwrap(value: Any) -> Any:
    if type(value) is not list or len(value) != 4 or not isinstance(value[0], str):
        return None
    mark, text, arrays, objects = value
    return (
        Packer(arrays, objects).unpack(json.loads(text)) if mark == _WRAPPER else None
    )


def _substitute(whole: Any, swap: Callable[[Any], Any]) -> Any:
    """Return a copy with other values wherever ``swap`` gives one; or else ``whole``.

    pickle is the one walker that reaches into every object. Its bytes never leave here.
    """
    held: list[Any] = []
    swapped = False

    class Writer(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            nonlocal swapped
            if (other := swap(value)) is not None:
                value, swapped = other, True
            elif not (isinstance(value, type | np.ndarray) or isfunction(value)):
                return None
            held.append(value)
            return len(held) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return held[place]

    Writer(buffer := BytesIO(), protocol=5).dump(whole)
    return Reader(BytesIO(buffer.getvalue())).load() if swapped else whole
