"""The methods of Kang and Cho's experiments, and the search that tunes them."""

from collections.abc import Sequence

from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import Pipeline, make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from imblearn_eus import EUSClassifier
from imblearn_eus.metrics import make_scorers

RULES = {"MV": "majority_vote", "WV": "weighted_vote", "FVA": "function_value"}
BASELINES = "no sampling", "under-sampling", "over-sampling", "modified costs"


def paper_methods(svc: SVC, names: Sequence[str]) -> dict[str, Pipeline]:
    """Return some of the baselines and rules, each around the same SVC."""
    steps = {
        "no sampling": [svc],
        "under-sampling": [RandomUnderSampler(), svc],
        "over-sampling": [RandomOverSampler(), svc],
        "modified costs": [clone(svc).set_params(class_weight="balanced")],
        **{
            name: [EUSClassifier(svc, aggregation=rule)] for name, rule in RULES.items()
        },
    }
    return {
        name: clone(make_pipeline(StandardScaler(), *steps[name])) for name in names
    }


def tuned(
    method: Pipeline, Cs: Sequence[float], gammas: Sequence[float], n_folds: int
) -> GridSearchCV:
    """Return a search for the C and gamma with the best G-mean on inner folds."""
    prefix = "svc" if "svc" in method.named_steps else "eusclassifier__estimator"
    return GridSearchCV(
        method,
        {f"{prefix}__C": Cs, f"{prefix}__gamma": gammas},
        scoring=make_scorers(1)["g_mean"],
        cv=StratifiedKFold(n_folds, shuffle=True, random_state=0),
    )
