"""Passing row weights and groups on to a classifier or pipeline of the user's."""

from inspect import signature

from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.seeds import fit_reproducibly

# These pass weights on by metadata routing, and in no other way.
_ROUTERS = (
    FixedThresholdClassifier,
    TunedThresholdClassifierCV,
    OneVsOneClassifier,
    OneVsRestClassifier,
)


def final_step(estimator: Estimator) -> tuple[str, Estimator, list[str]]:
    """Return the last step's parameter prefix, that step, and the samplers passed."""
    prefix, samplers = "", []
    while isinstance(estimator, Pipeline):
        *steps, (name, estimator) = estimator.steps
        samplers += [name for name, step in steps if hasattr(step, "fit_resample")]
        prefix += f"{name}__"
    return prefix, estimator, samplers


def weight_keyword(estimator: Estimator) -> str:
    """Return the ``fit`` argument that carries row weights, or say there is none."""
    if _routes_weights(estimator):
        return "sample_weight"
    prefix, last, samplers = final_step(estimator)
    if samplers:
        raise ValueError(
            f"sample_weight cannot follow the rows through the sampler "
            f"{samplers[0]!r} in the pipeline. Fit without sample_weight."
        )
    if isinstance(last, _ROUTERS):
        weight_keyword(last.estimator)  # refuses a classifier that takes none
    if _is_search(last):  # which hands its arguments on as they are
        return prefix + weight_keyword(last.estimator)
    if not (has_fit_parameter(last, "sample_weight") or _takes_any_keyword(last)):
        raise ValueError(
            f"{type(last).__name__} does not take sample_weight. Fit without it, or "
            "use a classifier that does."
        )
    return f"{prefix}sample_weight"


def groups_keyword(estimator: Estimator) -> str | None:
    """Return the ``fit`` argument that carries groups with routing off, if any."""
    prefix, last, _ = final_step(estimator)
    takes_groups = has_fit_parameter(last, "groups") or _is_search(last)
    return f"{prefix}groups" if takes_groups else None


def fit_weighted(
    estimator: Estimator, X: Table, y: Array, weights: Floats | None
) -> Estimator:
    """Fit our own clone with any row weights, whether or not routing is enabled."""
    if weights is None:
        return fit_reproducibly(estimator, X, y)
    params, routed = {weight_keyword(estimator): weights}, _routes_weights(estimator)
    requests = not routed and _needs_routing(estimator)
    with config_context(enable_metadata_routing=routed or requests):
        if requests:
            _request_weights(estimator)
            params = {"sample_weight": weights}
        return fit_reproducibly(estimator, X, y, **params)


def _takes_any_keyword(estimator: Estimator) -> bool:
    parameters = signature(estimator.fit).parameters.values()
    return any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)


def _is_search(estimator: Estimator) -> bool:
    """Know a search by its parameters, since their base class is not public."""
    names = estimator.get_params(deep=False).keys()
    return bool({"estimator", "cv", "refit", "error_score"} <= names)


def _needs_routing(estimator: Estimator) -> bool:
    last = final_step(estimator)[1]
    return (
        _needs_routing(last.estimator)
        if _is_search(last)
        else isinstance(last, _ROUTERS)
    )


def _request_weights(estimator: Estimator) -> None:
    """Route the weights to the classifiers inside, and to the scores that tune them."""
    for part in (estimator, *estimator.get_params().values()):
        if not isinstance(part, BaseEstimator):
            continue
        if has_fit_parameter(part, "sample_weight"):
            part.set_fit_request(sample_weight=is_classifier(part))
        if isinstance(part, TunedThresholdClassifierCV) or _is_search(part):
            tuner: Estimator = part
            scorer = get_scorer(tuner.scoring or "accuracy")
            tuner.scoring = scorer.set_score_request(sample_weight=True)


def _routes_weights(estimator: Estimator) -> bool:
    """Tell whether the user has asked metadata routing to pass on the weights."""
    steps = [step for _, step in getattr(estimator, "steps", [])]
    return bool(
        get_config()["enable_metadata_routing"]
        and not any(hasattr(step, "fit_resample") for step in steps)
        and get_routing_for_object(estimator).consumes("fit", ["sample_weight"])
    )
