"""The samplers and classifiers that the built-in methods are made of."""

from imblearn import ensemble
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import f1_score, make_scorer, matthews_corrcoef
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Estimator
from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._compare.methods import Method
from imblearn_eus._estimators.eus import EUSClassifier
from imblearn_eus._estimators.eus_cv import EUSClassifierCV
from imblearn_eus._estimators.hybrid import HybridSVMClassifier
from imblearn_eus.metrics import g_mean_score

Steps = list[tuple[str, Estimator]]

_C = 10
_MEMBERS = 30
_GRID_C = (0.1, 1, 10, 100)
_GRID_GAMMA = (1 / 16, 1 / 4, 1, 4)  # over the number of columns
_GRID_FOLDS = 3
_SAMPLERS = {"under": RandomUnderSampler, "over": RandomOverSampler, "smote": SMOTE}


def make_steps(method: Method, data: SplitDataset, rank_by: str, seed: int) -> Steps:
    """Return the steps after the preparation. Tuning aims at ``rank_by`` if it can."""
    objective = rank_by if rank_by in ("f1", "mcc") else "g_mean"
    classifier = _make_classifier(method.classifier, objective)
    steps = [("sample", _SAMPLERS[method.sampler]())] if method.sampler else []
    if method.grid_search:
        pipeline = Pipeline([*steps, ("svm", classifier)])
        return [("classify", _make_search(pipeline, data, objective, seed))]
    return [*steps, ("classify", classifier)]


def _make_classifier(name: str, objective: str) -> Estimator:
    svm = SVC(C=_C)
    return {
        "svm": svm,
        "weighted_svm": SVC(C=_C, class_weight="balanced"),
        "bagged_svms": BaggingClassifier(svm, _MEMBERS),
        "balanced_svms": ensemble.BalancedBaggingClassifier(
            svm, _MEMBERS, bootstrap=False
        ),
        "forest": ensemble.BalancedRandomForestClassifier(),
        "adaboosts": ensemble.EasyEnsembleClassifier(),
        "eus_cv": EUSClassifierCV(objective=objective),
        "hybrid": HybridSVMClassifier(svm),
    }.get(name, EUSClassifier(svm, _MEMBERS, aggregation=name))


def _make_search(
    pipeline: Pipeline, data: SplitDataset, objective: str, seed: int
) -> GridSearchCV:
    grid = {
        "svm__C": list(_GRID_C),
        "svm__gamma": [gamma / data.columns.n_used for gamma in _GRID_GAMMA],
    }
    one_class = {"labels": [data.pos_label], "pos_label": None, "average": "macro"}
    scorers = {
        "g_mean": make_scorer(g_mean_score, pos_label=data.pos_label),
        "mcc": make_scorer(matthews_corrcoef),
        "f1": make_scorer(f1_score, **one_class, zero_division=0),
    }
    cv = (
        StratifiedKFold(_GRID_FOLDS, shuffle=True, random_state=seed)
        if data.groups is None
        else StratifiedGroupKFold(_GRID_FOLDS)
    )
    return GridSearchCV(pipeline, grid, scoring=scorers[objective], cv=cv)
