"""Passing ``sample_weight`` on to a classifier or pipeline of the user's."""

from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.seeds import fit_reproducibly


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
    if not has_fit_parameter(last, "sample_weight"):
        raise ValueError(
            f"{type(last).__name__} does not take sample_weight. Fit without it, or "
            "use a classifier that does."
        )
    return f"{prefix}sample_weight"


def fit_weighted(
    estimator: Estimator, X: Table, y: Array, weights: Floats | None
) -> Estimator:
    """Fit with row weights, if there are any, whether or not routing is enabled."""
    if weights is None:
        return fit_reproducibly(estimator, X, y)
    params = {weight_keyword(estimator): weights}
    with config_context(enable_metadata_routing=_routes_weights(estimator)):
        return fit_reproducibly(estimator, X, y, **params)


def _routes_weights(estimator: Estimator) -> bool:
    """Tell whether the user has asked metadata routing to pass on the weights."""
    steps = [step for _, step in getattr(estimator, "steps", [])]
    return bool(
        get_config()["enable_metadata_routing"]
        and not any(hasattr(step, "fit_resample") for step in steps)
        and get_routing_for_object(estimator).consumes("fit", ["sample_weight"])
    )
