"""The types that a model file may name, beside those that skops trusts by itself.

A type belongs here only if restoring it from any attributes runs nothing that the
file chooses. A name stays here after its class has moved, since old files use it.
"""

from importlib import import_module

_OWN = {
    "_compare.grid_search": "LabelScorer SVMGridSearch",
    "_compare.tuning": "InnerFolds TunedThreshold",
    "_data.subsets": "Subsets",
    "_data.target": "ClassOrder",
    "_decision.calibration": "Calibration",
    "_decision.constraints": "MaxFlagged MinPrecision MinRecall",
    "_decision.held_out": "HeldOut",
    "_decision.multiclass": "ClassDecision",
    "_decision.objectives": "Cost",
    "_estimators.auto": "AutoEUSClassifier",
    "_estimators.auto.explanation": "Reference",
    "_estimators.auto.reading": "Reader",
    "_estimators.auto.sparse_encoder": "SparseEncoder",
    "_estimators.eus": "EUSClassifier",
    "_estimators.eus_cv": "EUSClassifierCV",
    "_estimators.hybrid": "HybridSVMClassifier",
    "_estimators.hybrid.arbitration": "Arbitration",
    "_estimators.hybrid.score_rule": "ScoreRule",
    "_explain.raw_rows": "RawRows",
    "_io.batch": "TrainingFile",
    "_members.committees": "EstimatorCommittee KernelCommittee PairwiseCommittee",
    "_members.encoded": "EncodedRows",
    "_members.estimator_learner": "EstimatorModel",
    "_members.fitted": "CodedMember KernelMember",
    "_members.linear": "LinearModel",
    "_members.stack": "Stack",
    "_members.svm_learner": "BlendModel",
    "_members.thresholded": "ThresholdMember",
    "_members.trees": "Trees",
    "_steps.saving": "FormatStamp",
    "_svm.blend": "Blend Term",
    "_svm.dual": "Solution",
    "_svm.kernel_sums": "KernelSums",
    "_svm.kernel_table": "KernelTable",
    "_svm.scalings": "Scaler",
    "_tables.categories": "CategoryFeatures",
    "_tables.encoder": "TableEncoder",
    "_tables.features": "DateFeatures IntervalFeatures NumberFeatures",
    "_tables.format_1": "TableEncoder",
    "_tables.schema": "Column Spelling",
    "_tables.text": "Terms TextFeatures",
    "metrics": "a_minus_score a_plus_score g_mean_score",
}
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
    own = [
        f"imblearn_eus.{module}.{name}"
        for module, names in _OWN.items()
        for name in names.split()
    ]
    public = [
        f"{getattr(import_module(module), name).__module__}.{name}"
        for module, names in _PUBLIC.items()
        for name in names.split()
    ]
    return [*own, *public, *_PARTS]
