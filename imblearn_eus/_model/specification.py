"""What the numbers in a model file mean, as the shortest NumPy that gives its scores.

This reads the file by itself and shares no code with the rest of the package. It is
slow, and serves as the specification that the fast evaluators are tested against.
"""

import json
from collections.abc import Callable
from io import BytesIO
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import murmurhash3_32

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = dict[str, Any]  # Its kind is under the key "$".


def read(path: Path) -> Record:
    """Return the estimator in a file as nested dicts, with its arrays in place."""
    with ZipFile(path) as archive:

        def resolve(node: Record) -> Any:
            if node.get("$") == "array":
                return np.load(BytesIO(archive.read(f"arrays/{node['name']}.npy")))
            return node["value"] if node.get("$") == "scalar" else node

        model: Record = json.loads(archive.read("model.json"), object_hook=resolve)
    return dict(model["model"])


def decision_function(
    model: Record, X: Array, sparse: Array | None = None, *raw: dict[int, Any]
) -> Array:
    """Return the scores. ``X`` and ``sparse`` are a table's encoded columns.

    A model with a history also needs its columns by place, as seconds or as keys.
    """
    predictor, positions = model["predictor"], _places(model["predictor"])
    by_code = _SCORES[model["$"]](predictor, X, sparse, *raw)
    if by_code.ndim == 1:  # It rises towards the rarer class.
        return by_code if positions[0] == 1 else -by_code
    return by_code[:, np.argsort(positions)]


def minority_probability(model: Record, decision: Array, X: Array) -> Array:
    """Return it from the scores of a two-class model that has a calibration."""
    predictor = model["predictor"]
    knots, heights = (predictor["calibration"][key] for key in ("knots", "log_odds"))
    score = (2 * _places(predictor)[0] - 1) * decision + _threshold(predictor, X)
    return _sigmoid(_broken_line(score, knots, heights))


def _broken_line(x: Array, knots: Array, heights: Array) -> Array:
    piece = knots[1:-1].searchsorted(x)  # The end pieces go on without limit.
    slopes = np.diff(heights) / np.diff(knots)
    return np.asarray(heights[piece] + slopes[piece] * (x - knots[piece]))


def _threshold(predictor: Record, X: Array) -> Any:
    if not (lines := predictor.get("row_costs")):
        return predictor["threshold"]
    costs = X[:, lines["places"]] * lines["factors"] + lines["constants"]
    miss, alarm = np.log(costs.clip(1e-12)).T
    line = predictor["calibration"]
    return _broken_line(alarm - miss, line["log_odds"], line["knots"])


def _sigmoid(x: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -x)))


def _places(predictor: Record) -> Array:
    return np.asarray(predictor["order"]["positions"])


def _rbf(X: Array, vectors: Array, gamma: float) -> Array:
    return np.asarray(np.exp(-gamma * ((X[:, None] - vectors) ** 2).sum(axis=2)))


def _kernel_table(table: Record, X: Array) -> Array:
    """Return the decision values of the table's SVMs, a column each."""
    coef = np.zeros((len(table["vectors"]), len(table["intercepts"])))
    coef.flat[table["cells"]] = table["coef"]
    kernel = _rbf(X - table["centre"], table["vectors"], table["gamma"])
    return np.asarray(kernel @ coef + table["intercepts"])


def _scale(scaler: Record, X: Array, ranked: bool) -> Array:
    if ranked:
        columns = zip(X.T, scaler["knots"], scaler["ranks"], strict=True)
        return np.column_stack([np.interp(*column) for column in columns])
    return np.asarray((X.clip(*scaler["fences"]) - scaler["mean"]) / scaler["scale"])


def _blend(blend: Record, X: Array, *_: Any) -> Array:
    total = np.zeros(len(X))
    for term in blend["terms"]:
        svm, weights = term["svm"], term["feature_weights"]
        rows = _scale(blend["scaler"], X, term["ranked"]) * weights
        vectors = blend["vectors"][term["ranked"]][svm["support"]] * weights
        total += _rbf(rows, vectors, term["gamma"]) @ svm["coef"] + svm["intercept"]
    return np.asarray(total * blend["factor"])


def _centres(member: Record, X: Array, sparse: Array, scaler: Record) -> Array:
    scaled = np.hstack([_scale(scaler, X, False), _scale(scaler, X, True)])
    rows, (wide, narrow) = scaled * member["feature_weights"], member["coef"]
    total = _rbf(rows, member["centres"], 1) @ wide + scaled @ member["slopes"]
    total += _rbf(rows, member["centres"], 4) @ narrow
    return np.asarray(total + member["intercept"])


def _linear(linear: Record, X: Array, sparse: Array, scaler: Record) -> Array:
    scaled = np.hstack([_scale(scaler, X, False), _scale(scaler, X, True)])
    sums = scaled @ linear["coef"] + sparse @ linear["sparse_coef"]
    return np.asarray(sums + linear["intercept"])


def _trees(
    trees: Record, X: Array, sparse: Array, scaler: Record, *made: Array
) -> Array:
    medians = scaler["knots"][:, scaler["knots"].shape[1] // 2]
    cells = np.column_stack([(X - medians) / scaler["scale"], *made])
    cells = cells.clip(-1e30, 1e30).astype(np.float32)
    rows, nodes = np.arange(len(X))[:, None], np.tile(trees["bounds"][:-1], (len(X), 1))
    while trees["offset"][nodes].any():  # A leaf has the offset 0.
        above = cells[rows, trees["feature"][nodes]] > trees["threshold"][nodes]
        nodes = nodes + trees["offset"][nodes] + above
    return np.asarray(trees["value"][nodes].sum(axis=1, dtype=np.float64))


def _rates(rates: Record, X: Array, sparse: Array) -> Array:
    cells, table = np.zeros(len(X), dtype=np.int64), np.zeros(rates["size"])
    for key in rates["keys"]["items"]:
        own = (sparse if key["is_sparse"] else X)[:, key["start"] : key["stop"]]
        total = (own @ np.arange(1.0, own.shape[1] + 1)).clip(-(2.0**53), 2.0**53)
        cells = cells * key["size"] + np.floor(total).astype(np.int64) % key["size"]
    table[rates["cells"]] = rates["values"]
    return np.asarray(table[cells % rates["size"]])


def _formula(formula: Record, X: Array) -> Array:
    a, b = X[:, formula["left"]], X[:, formula["right"]]
    results = {"difference": a - b, "distance": abs(a - b), "sum": a + b}
    results |= {"product": a * b, "ratio": a / np.where(b == 0, 1e-15, b)}
    return np.asarray(results[formula["operation"]])


def _made_trees(member: Record, X: Array, sparse: Array, scaler: Record) -> Array:
    made = [_rates(rates, X, sparse) for rates in member["rates"]]
    made += [_formula(formula, X) for formula in member["formulas"]]
    return _trees(member["trees"], X, sparse, scaler, *made)


def _eus(predictor: Record, X: Array, _: Any) -> Array:
    committee, n_classes = predictor["committee"], len(_places(predictor))
    values = _kernel_table(committee["table"], X)
    votes = np.where(values >= 0, 1.0, -1.0)
    if n_classes > 2:  # Each member has a column for each pair of classes, as in SVC.
        one = np.eye(n_classes)
        first, second = one[np.transpose(list(combinations(range(n_classes), 2)))]
        pairs = values.reshape(len(X), -1, len(first))
        wins = (pairs >= 0) @ first + (pairs < 0) @ second
        margins = pairs @ (first - second)
        values = wins + margins / (3 * (np.abs(margins) + 1))
        votes = one[(values if committee["break_ties"] else wins).argmax(axis=2)]
    mean = values.mean(axis=1)
    if predictor["rule"] == "function_value":
        return np.asarray(mean)
    margin = np.average(votes, axis=1, weights=predictor["estimator_weights"])
    return np.asarray(margin.round(6) + 4e-7 * mean / (1 + np.abs(mean)))


def _eus_cv(predictor: Record, X: Array, _: Any) -> Array:
    return np.asarray(_blend(predictor["blend"], X) - _threshold(predictor, X))


def _history(predictor: Record, X: Array, logits: Array, raw: Any) -> tuple[Array, Any]:
    """Return what a history adds to the logits, and to the threshold."""
    if not (history := predictor.get("history")):
        return np.zeros_like(logits), 0.0
    total, cohorts = np.zeros_like(logits), np.zeros(len(X), dtype=int)
    for date in filter(None, [history["time"], *history["dates"]]):
        steps = np.floor((raw[date["source"]] - date["start"]) / date["step"])
        known = (steps >= 0) & (steps < len(date["effects"]))
        total[known] += date["effects"][steps[known].astype(int)]
        if date is not history["time"]:
            continue
        cohorts += known
        p = np.exp(logits - np.logaddexp.reduce(logits, 1, keepdims=True))
        odds = logits if logits.shape[1] == 1 else _logit(p.clip(1e-9, 1 - 1e-9))
        for code, forest in enumerate(history["forests"]):
            if forest:
                share = _trees(forest["trees"], X, X, predictor["scaler"], steps)
                own = _logit(0.98 * share.clip(0, 1) + 0.01)
                inputs = np.ones(len(X)), odds[:, code] + total[:, code], own
                total[:, code] += known * (forest["weights"] @ inputs)
    if subject := history["subject"]:
        effects = dict(zip(subject["hashes"].tolist(), subject["effects"], strict=True))
        for row, key in enumerate(raw[subject["source"]]):
            if key and (found := murmurhash3_32(key, subject["salt"], True)) in effects:
                total[row] += effects[found]
                cohorts[row] += 2
    offsets = np.zeros(4) if predictor["offsets"] is None else predictor["offsets"]
    return history.get("scale", 1.0) * total, offsets[cohorts]


def _logit(p: Array) -> Array:
    return np.asarray(np.log(p / (1 - p)))


def _auto(predictor: Record, X: Array, sparse: Any, raw: Any = None) -> Array:
    def stacked(stack: Record) -> Array:
        members = stack["members"]
        scores = [_MEMBERS[m["$"]](m, X, sparse, predictor["scaler"]) for m in members]
        return np.asarray(stack["weights"] @ scores + stack["intercept"])

    scores = np.column_stack([stacked(stack) for stack in predictor["stacks"]])
    if scores.shape[1] == 1:
        line = predictor["calibration"]["knots"], predictor["calibration"]["log_odds"]
        logits = _broken_line(scores, *line)
        terms, offset = _history(predictor, X, logits, raw)
        scores = _broken_line(logits + terms, *line[::-1])
        return np.asarray(scores[:, 0] - offset - _threshold(predictor, X))
    lines, offsets = predictor["class_decision"], predictor["threshold"]
    logits = scores * lines["slopes"] + lines["intercepts"]
    logits += _history(predictor, X, logits, raw)[0]
    return np.asarray(logits - offsets[_places(predictor)])


def _hybrid(predictor: Record, X: Array, _: Any) -> Array:
    ann, rule = predictor["ann"], predictor["rule"]
    hidden = (X - ann.get("centre", 0)) @ ann["hidden_weights"] + ann["hidden_biases"]
    p = _sigmoid(hidden.clip(0) @ ann["output_weights"] + ann["output_bias"])
    values = _kernel_table(predictor["svms"]["table"], X)
    vote, value = np.where(values >= 0, 1, -1).mean(axis=1), values.mean(axis=1)
    if rule["$"] == "score_rule":
        p = p.clip(1e-6, 1 - 1e-6)
        total = rule["weights"] @ [value, np.log(p / (1 - p))]
        return np.asarray(total - rule["threshold"])
    favoured = p >= 0.5
    if arbiter := rule["arbiter"]:
        favoured = arbiter["is_minority"][arbiter["cuts"].searchsorted(p)]
    if rule.get("compressed", True):
        excess = np.log1p(np.log1p((np.abs(value) - 5).clip(0))) / 2
        value = value.clip(-5, 5) + np.sign(value) * excess
    evidence = (p + _sigmoid(2 * value)).clip(1e-9, 2 - 1e-9) / 2
    return np.asarray(vote + evidence - np.where(vote == 0, ~favoured, vote < 0))


_MEMBERS: dict[str, Callable[..., Array]] = {
    "blend": _blend,
    "centres": _centres,
    "linear": _linear,
    "made_trees": _made_trees,
    "trees": _trees,
}
_SCORES: dict[str, Callable[..., Array]] = {
    "eus": _eus,
    "eus_cv": _eus_cv,
    "auto": _auto,
    "hybrid": _hybrid,
}
