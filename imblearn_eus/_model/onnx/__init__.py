"""Export to ONNX. Each record that prediction reads becomes a few nodes of a graph."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from imblearn_eus import __version__
from imblearn_eus._base.aliases import Array, Estimator
from imblearn_eus._base.checks import require
from imblearn_eus._base.saved import estimator_kind, fingerprint
from imblearn_eus._model.onnx.coverage import check_covered, refuse

if TYPE_CHECKING:
    from onnx import ModelProto

    from imblearn_eus._model.onnx.graph import Graph, Tensor


def to_onnx(model: Estimator) -> "ModelProto":
    """Return a fitted model as an ONNX graph, from raw columns to labels.

    A model of a table has an input of shape (n, 1) for each column that it uses: a
    double for a number, a string for a category, and a double of seconds since 1970
    for a date. NaN and "" are missing. A model of an array has the one input ``X``.
    The outputs are ``label``, ``score`` and, if the model has them, ``probabilities``:
    what ``predict``, ``decision_function`` and ``predict_proba`` return.

    Parameters
    ----------
    model : estimator
        One of this package's four classifiers, with built-in members. One of the three
        SVM classifiers may end a pipeline, after a ``TableEncoder`` or a
        ``StandardScaler``.

    Returns
    -------
    onnx.ModelProto
        A model for ONNX Runtime 1.21 or later. ``onnx.save`` writes it to a file.

    Raises
    ------
    ValueError
        If the model reads free text, or has a part of your own. The message names it.

    Notes
    -----
    The graph has opset 20, and opset 5 of ``ai.onnx.ml``, and works in doubles. Python
    can differ by a few millionths for an SVM that was fitted without numba, and in a
    wide sparse matrix for a row that lies right on a tree's threshold.

    A column that is named like an output gets an input such as ``input_score``. An
    array of text or dates gets ``x0``, ``x1`` and so on. A time without a zone counts
    as UTC. The export warns of cells that its inputs cannot hold, such as words among
    dates.

    The three SVM classifiers need finite numbers. Send them a few thousand rows at a
    time, since a batch takes several doubles for each row and support vector.

    Examples
    --------
    >>> from imblearn_eus import EUSClassifier, datasets, to_onnx
    >>> X, y = datasets.make_checkerboard(20, 3, random_state=0)
    >>> exported = to_onnx(EUSClassifier().fit(X, y))
    >>> [output.name for output in exported.graph.output]
    ['label', 'score', 'probabilities']
    """
    require("onnx", "onnx")
    from onnx.helper import set_model_props

    from imblearn_eus._model.onnx import estimators
    from imblearn_eus._model.onnx.graph import Graph

    *steps, last = _list_steps(model)
    kind, graph = estimator_kind(last), Graph()
    if kind not in ("auto", "eus", "eus_cv", "hybrid"):
        refuse(f"it is a {type(last).__name__}, not a classifier of this package")
    check_is_fitted(last)
    check_covered(last)
    if kind != "auto":
        X = _read_numbers(graph, steps, last)
        decision, probabilities = getattr(estimators, str(kind))(last, X)
    elif steps:
        refuse("AutoEUSClassifier is exported by itself, and not in a pipeline")
    else:
        decision, probabilities = estimators.auto(last, graph)

    labels = _plain_labels(last.classes_)
    shape: list[Any] = ["n", len(labels)]
    if len(labels) == 2:
        decision = decision.reshape(-1)
        winner = (decision > 0).cast(np.int64)
    else:
        winner = decision.op("ArgMax", axis=1, keepdims=0)
    outputs = {
        "label": (winner.pick(labels), labels.dtype, shape[:1]),
        "score": (decision, np.float64, shape if len(labels) > 2 else shape[:1]),
    }
    if probabilities is not None:
        outputs["probabilities"] = probabilities, np.float64, shape
    exported = graph.finish(type(last).__name__, outputs)
    exported.producer_name, exported.producer_version = "imblearn-eus", __version__
    classes = json.dumps(labels.tolist())
    set_model_props(exported, {"classes": classes, "fingerprint": fingerprint(model)})
    return exported


def _list_steps(model: Estimator) -> list[Estimator]:
    """Return what a row passes through in prediction, which skips samplers."""
    if not isinstance(model, Pipeline):
        return [model]
    return [
        inner
        for _, step in model.steps
        if step not in (None, "passthrough") and not hasattr(step, "fit_resample")
        for inner in _list_steps(step)
    ]


def _read_numbers(graph: "Graph", steps: list[Estimator], last: Estimator) -> "Tensor":
    """Add the inputs and a pipeline's steps, and return what the classifier gets."""
    from imblearn_eus._model.onnx.columns import TableInputs

    first = [*steps, last][0]
    if estimator_kind(first) == "table_encoder":
        check_covered(first)
        X, steps = TableInputs(graph, first._encoding, {}).dense(), steps[1:]
    elif (names := getattr(first, "feature_names_in_", None)) is not None:
        X = graph.hstack([graph.input(n, np.float64, 1, "A number.") for n in names])
    else:
        width = getattr(first, "n_features_in_", 0)
        X = graph.input("X", np.float64, width, "Finite numbers.")
    for step in steps:
        if type(step) is not StandardScaler:
            refuse(
                f"its pipeline has a {type(step).__name__}. Only a TableEncoder at the "
                "start and a StandardScaler are exported"
            )
        X = X - step.mean_.astype(np.float64) if step.with_mean else X
        X = X / step.scale_.astype(np.float64) if step.with_std else X
    return X


def _plain_labels(classes: Array) -> Array:
    """Return labels as booleans, 64-bit numbers or text, which every runtime has."""
    plain = np.array(classes.tolist()) if classes.dtype == object else classes
    types = {"b": np.bool_, "i": np.int64, "f": np.float64}
    if plain.dtype.kind == "u" and plain.max() <= np.iinfo(np.int64).max:
        plain = plain.astype(np.int64)
    if plain.dtype.kind in types:
        return plain.astype(types[plain.dtype.kind])
    return plain.astype(str).astype(object)
