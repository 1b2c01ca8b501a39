"""The four estimators, from their inputs to their label, score and probabilities."""

import numpy as np

from imblearn_eus._base.aliases import Estimator, Floats
from imblearn_eus._data.labels import SMALLEST_SCORE, ClassOrder
from imblearn_eus._model.committees import KernelCommittee
from imblearn_eus._model.hybrid import CLIP, Arbitration
from imblearn_eus._model.onnx import history, members
from imblearn_eus._model.onnx.columns import TableInputs
from imblearn_eus._model.onnx.graph import Graph, Tensor
from imblearn_eus._model.reader import SparseEncoder

Answers = tuple[Tensor, Tensor | None]  # the decision function, and the probabilities


def eus(model: Estimator, X: Tensor) -> Answers:
    """Return the mean value or the vote margin, and its sigmoid or softmax."""
    committee, order = model._committee, model._order
    shares = model.estimator_weights_ / model.estimator_weights_.sum()
    is_binary, is_vote = len(order.classes) == 2, model._rule != "function_value"
    one = np.eye(1 if is_binary else len(order.classes))
    if is_binary and not is_vote:
        scores = members.kernel_table(committee.mean_table, X)
    else:
        votes, values = (_signs if is_binary else members.pairwise)(committee, X)
        scores = values @ np.tile(one / len(shares), (len(shares), 1))
    if is_vote:
        margin = (votes @ np.kron(shares[:, np.newaxis], one) * 1e6).op("Round") / 1e6
        scores = margin + 4e-7 * (scores / (1 + scores.op("Abs")))
    logits = decision = _orient(order, scores)
    if model._compressed:
        logits = _compress_tails(logits if is_binary else logits - logits.reduce("Max"))
    if is_binary:
        return decision, _two_columns(2 * logits)
    return decision, (2 * logits).op("Softmax")


def eus_cv(model: Estimator, X: Tensor) -> Answers:
    """Return the blend's score less the threshold, and its calibration."""
    return _decide(model, members.blend(model._blend, X), _threshold(model, X))


def hybrid(model: Estimator, X: Tensor) -> Answers:
    """Return the rule's score. There are no probabilities."""
    votes, values = (part.reduce("Mean") for part in _signs(model._svms, X))
    rule, probability = model._rule, members.network(model.ann_, X)
    if not isinstance(rule, Arbitration):
        log_odds = probability.clip(CLIP, 1 - CLIP).logit()
        scores = values * float(rule.weights[0]) + log_odds * float(rule.weights[1])
        return _orient(model._order, scores - float(rule.threshold)), None
    intervals = rule.intervals
    is_favoured = probability.search([intervals.cuts]).pick(intervals.is_minority)
    is_flagged = (votes > 0) | (votes.equals(0) & is_favoured)
    values = _compress_tails(values) if rule.compressed else values
    evidence = (probability + (2 * values).sigmoid()).clip(1e-9, 2 - 1e-9) / 2
    return _orient(model._order, votes + evidence - (1 - is_flagged.cast())), None


def auto(model: Estimator, graph: Graph) -> Answers:
    """Read the raw columns, and return the stacks' scores and their calibration."""
    encoder, known, found = model._reader.encoder, model._history, []
    if isinstance(encoder, SparseEncoder):
        rows = _sparse_rows(model, encoder, graph)
    else:
        table = TableInputs(graph, encoder._encoding, history.list_inputs(known))
        rows = members.Rows(table.dense(), model._scaler, table.sparse_terms)
        found = history.find(known, table) if known else []
    scores = graph.hstack([members.stack(stack, rows) for stack in model._stacks])
    if len(model._stacks) == 1:
        threshold = _threshold(model, rows.dense)
        if found:
            line = model._calibration
            log_odds = _interpolate(scores, line.knots, line.log_odds)
            moved = log_odds + history.term(known, found, rows, log_odds)
            scores = _interpolate(moved, line.log_odds, line.knots)
        if found and model._offsets is not None:
            threshold = history.cohort(known, found).pick(model._offsets) + threshold
        return _decide(model, scores, threshold)
    order, lines = model._order, model._class_decision
    logits = scores * lines.slopes + lines.intercepts
    if found:
        logits += history.term(known, found, rows, logits)
    decision = _orient(order, logits - np.take(model.threshold_, order.positions))
    return decision, logits.op("Softmax").columns(np.argsort(order.positions))


def _sparse_rows(
    model: Estimator, encoder: SparseEncoder, graph: Graph
) -> members.Rows:
    X = graph.input("X", np.float64, encoder.n_columns, "Finite numbers.")
    X = X.columns(encoder.used)
    dense = X.columns(encoder.kept)
    if not encoder.is_wide:
        return members.Rows(dense, model._scaler)

    def sparse_terms(coef: Floats) -> list[Tensor]:
        return [X @ np.pad(coef, (0, len(encoder.used) - len(coef)))]

    dense = graph.hstack([dense, X.columns(encoder.projected) @ encoder.directions])
    return members.Rows(dense, model._scaler, sparse_terms)


def _signs(committee: KernelCommittee, X: Tensor) -> tuple[Tensor, Tensor]:
    """Return the votes of two-class SVMs, and their decision values."""
    values = members.kernel_table(committee.table, X)
    return (values >= 0).where(1.0, -1.0), values


def _threshold(model: Estimator, numbers: Tensor) -> Tensor | float:
    """Return the threshold, or the score at which each row's own costs break even."""
    if (lines := model._row_costs) is None:
        return float(model.threshold_)
    costs = numbers.columns(lines.places) * lines.factors + lines.constants
    log_odds = costs.op("Max", 1e-12).op("Log") @ np.array([-1.0, 1.0])
    return _interpolate(log_odds, model._calibration.log_odds, model._calibration.knots)


def _decide(model: Estimator, scores: Tensor, threshold: Tensor | float) -> Answers:
    line, order = model._calibration, model._order
    log_odds = _interpolate(scores, line.knots, line.log_odds)
    return _orient(order, scores - threshold), _two_columns(log_odds * order.sign)


def _interpolate(x: Tensor, knots: Floats, heights: Floats) -> Tensor:
    """Follow a piecewise linear function, whose end pieces go on without limit."""
    piece = x.search([knots[1:-1]])
    slope = piece.pick(np.diff(heights) / np.diff(knots))
    return piece.pick(heights) + slope * (x - piece.pick(knots))


def _orient(order: ClassOrder, scores: Tensor) -> Tensor:
    """Do what ``ClassOrder.orient`` does."""
    if (n_classes := len(order.classes)) == 2:
        size = scores.op("Abs").op("Max", SMALLEST_SCORE)
        return size * (scores < 0).where(-1.0 * order.sign, 1.0 * order.sign)
    wins = scores.op("ArgMax", axis=1).equals(np.arange(n_classes, dtype=np.int64))
    scores += wins.cast() * SMALLEST_SCORE * scores.op("Abs").op("Max", 1.0)
    return scores.columns(np.argsort(order.positions))


def _compress_tails(scores: Tensor) -> Tensor:
    inner = scores.clip(-5, 5)
    excess = (1 + (1 + (scores - inner).op("Abs")).op("Log")).op("Log") / 2
    return inner + scores.op("Sign") * excess


def _two_columns(log_odds: Tensor) -> Tensor:
    return (log_odds * np.array([-1.0, 1.0])).sigmoid()
