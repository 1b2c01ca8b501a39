"""The samplers and classifiers that the built-in methods are made of."""

from imblearn import combine, ensemble, over_sampling, under_sampling
from imblearn.pipeline import Pipeline
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._compare.grid_search import LabelScorer, SVMGridSearch
from imblearn_eus._compare.methods import SEARCH_FOLDS, Method
from imblearn_eus._compare.tuning import InnerFolds, TunedThreshold
from imblearn_eus._estimators.auto import AutoEUSClassifier
from imblearn_eus._estimators.eus import EUSClassifier
from imblearn_eus._estimators.eus_cv import EUSClassifierCV
from imblearn_eus._estimators.hybrid import HybridSVMClassifier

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


def find_aim(method: Method, rank_by: str, n_classes: int) -> str:
    """Return the metric nearest to ``rank_by`` that a method can be tuned for."""
    if rank_by in ("f1", "macro_f1"):
        if n_classes == 2:
            return "f1"
        return rank_by if method.grid_search else "macro_f1"
    if rank_by == "mcc" and (n_classes == 2 or method.classifier != "auto"):
        return "mcc"
    return "g_mean"


def make_steps(method: Method, data: SplitDataset, aim: str, seed: int) -> Steps:
    """Return the steps that follow the preparation."""
    classifier = make_classifier(method.classifier, aim.removeprefix("macro_"))
    steps = [("sample", SAMPLERS[method.sampler]())] if method.sampler else []
    if not method.grid_search:
        return [*steps, ("classify", classifier)]
    grid = {
        "svm__C": list(_GRID_C),
        "svm__gamma": [gamma / data.n_columns for gamma in _GRID_GAMMA],
    }
    search = SVMGridSearch(  # type: ignore[no-untyped-call]
        Pipeline([*steps, ("svm", classifier)]),
        grid,
        scoring=LabelScorer(aim, data.pos_label),
        cv=InnerFolds(SEARCH_FOLDS, seed),
    )
    return [("classify", search)]


def make_classifier(name: str, objective: str = "g_mean") -> Estimator:
    """Return the classifier that a recipe names."""
    if name == "lightgbm":
        from lightgbm import LGBMClassifier

        # Without a penalty, leaves that hold few minority rows get wild values.
        trees = LGBMClassifier(reg_lambda=1, n_jobs=1, verbose=-1)
        return TunedThreshold(trees, objective)
    svm = SVC(C=_C)
    return {
        "svm": svm,
        "weighted_svm": SVC(C=_C, class_weight="balanced"),
        "weighted_logistic": LogisticRegression(class_weight="balanced", max_iter=1000),
        "bagged_svms": BaggingClassifier(svm, _MEMBERS),
        "balanced_svms": ensemble.BalancedBaggingClassifier(
            svm, _MEMBERS, bootstrap=False
        ),
        "forest": ensemble.BalancedRandomForestClassifier(),
        "adaboosts": ensemble.EasyEnsembleClassifier(),
        "auto": AutoEUSClassifier(objective=objective),
        "eus_cv": EUSClassifierCV(objective=objective),
        "hybrid": HybridSVMClassifier(svm),
    }.get(name, EUSClassifier(svm, _MEMBERS, aggregation=name))
