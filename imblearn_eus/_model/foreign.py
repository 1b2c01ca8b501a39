"""The types that a model file may name, beside those that skops trusts by itself.

A type belongs here only if restoring it from any attributes runs nothing that the
file chooses. A name stays here after its class has moved, since old files use it.
"""

from importlib import import_module

from imblearn_eus._model.old_formats import old_class_names

_OWN = (
    "AutoEUSClassifier EUSClassifier EUSClassifierCV HybridSVMClassifier TableEncoder "
    "metrics.Cost metrics.MaxFlagged metrics.MinPrecision metrics.MinRecall "
    "metrics.a_minus_score metrics.a_plus_score metrics.g_mean_score "
    "opponents.FastSVC opponents.SVMGridSearch"
)
# A file names these by their private modules, which are looked up.
_PUBLIC = {
    "imblearn.combine": "SMOTEENN SMOTETomek",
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
    "sklearn.model_selection": (
        "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut PredefinedSplit "
        "RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold "
        "StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit"
    ),
    "sklearn.neighbors": "BallTree KDTree",
}
# The parts of scikit-learn's trees, networks and neighbour searches, and plain data.
_PARTS = [
    "builtins.object",
    "collections.OrderedDict",
    "numpy.dtype",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
]


def trusted_types() -> list[str]:
    """Return the full names, as a file spells them."""
    own = [f"imblearn_eus.{name}" for name in _OWN.split()] + old_class_names()
    public = [
        f"{getattr(import_module(module), name).__module__}.{name}"
        for module, names in _PUBLIC.items()
        for name in names.split()
    ]
    return [*own, *public, *_PARTS]
