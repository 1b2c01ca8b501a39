"""The members and committees, as graphs. A score is a column."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import issparse

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._model.blend import REMOTE, UNDERFLOW, Blend, Centres
from imblearn_eus._model.committees import PairwiseCommittee
from imblearn_eus._model.encoded import LARGEST, Scaler
from imblearn_eus._model.hybrid import Network
from imblearn_eus._model.made_columns import (
    LARGEST_LEVEL,
    TINY,
    Formula,
    MadeTrees,
    Rates,
)
from imblearn_eus._model.members import LinearModel, Stack
from imblearn_eus._model.onnx.graph import Tensor
from imblearn_eus._model.trees import Trees
from imblearn_eus._svm.kernel import KernelTable


@dataclass(eq=False)
class Rows:
    """Encoded rows, and the views of them that ``EncodedRows`` has."""

    dense: Tensor
    scaler: Scaler
    # Given coefficients of the first sparse columns, it returns the terms of the sum.
    sparse_terms: Callable[[Floats], list[Tensor]] = field(default=lambda coef: [])

    @cached_property
    def z_scores(self) -> Tensor:
        """The clipped and standardised columns."""
        scaler = self.scaler
        return (self.dense.clip(*scaler.fences) - scaler.mean) / scaler.scale

    @cached_property
    def ranks(self) -> Tensor:
        """The normal scores of ranks, interpolated between the distinct knots."""
        lines = []
        for knots, ranks in zip(self.scaler.knots, self.scaler.ranks, strict=True):
            last = np.diff(knots, append=np.inf) > 0
            with np.errstate(over="ignore"):
                slopes = np.nan_to_num(np.diff(ranks[last]) / np.diff(knots[last]))
            lines.append((knots[last], ranks[last], np.append(slopes, 0)))
        X = self.dense.clip(self.scaler.knots[:, 0], self.scaler.knots[:, -1])
        starts = np.cumsum([0, *(len(line[0]) for line in lines[:-1])], dtype=np.int64)
        piece = X.search([np.nextafter(line[0][1:], -np.inf) for line in lines])
        piece += starts
        knot, rank, slope = (
            piece.pick(np.concatenate(each)) for each in zip(*lines, strict=True)
        )
        return slope * (X - knot) + rank

    @cached_property
    def scaled(self) -> Tensor:
        """The z-scores, and then the ranks."""
        return self.dense.graph.hstack([self.z_scores, self.ranks])

    @cached_property
    def columns(self) -> Tensor:
        """What trees read, rounded to float32 as it was when they grew."""
        medians = self.scaler.knots[:, self.scaler.knots.shape[1] // 2]
        return _rounded((self.dense - medians) / self.scaler.scale)


def stack(own: Stack, rows: Rows) -> Tensor:
    """Return the weighted sum of the members' scores."""
    scores = [_MEMBERS[type(member)](member, rows) for member in own.members]
    if not scores:
        return rows.columns.columns([0]) * 0 + own.intercept
    return rows.dense.graph.hstack(scores) @ own.weights + own.intercept


def linear(member: LinearModel, rows: Rows) -> Tensor:
    """Return the log-odds."""
    total = rows.scaled @ member.coef + member.intercept
    return sum(rows.sparse_terms(member.sparse_coef), total)


def trees(member: Trees, columns: Tensor) -> Tensor:
    """Return the sum of the leaves."""
    nodes = member.feature, member.threshold, member.offset, member.value
    return columns.trees(member.bounds[:-1], *nodes, np.zeros_like(member.feature))


def made_trees(member: MadeTrees, rows: Rows) -> Tensor:
    """Return the sum of trees that also read label rates and formulas."""
    graph = rows.dense.graph
    made = [_rates(member.rates, rows)] if member.rates else []
    made += [_formulas(member.formulas, rows.dense)] if member.formulas else []
    return trees(member.trees, graph.hstack([rows.columns, *map(_rounded, made)]))


def centres(member: Centres, rows: Rows) -> Tensor:
    """Return the sum of both Gaussians of each centre, and the linear term."""
    X = rows.scaled.clip(-REMOTE, REMOTE) * member.feature_weights
    wide = _rbf(X, member.centres, 1.0)
    squared = wide * wide
    total: Tensor = wide @ member.coef[0] + (squared * squared) @ member.coef[1]
    return total + rows.scaled @ member.slopes + member.intercept


def blend(member: Blend, X: Tensor) -> Tensor:
    """Return the mean of the terms, each of which has its own view of the rows."""
    rows, values = Rows(X, member.scaler), []
    for term in member.terms:
        view, weights = (
            rows.ranks if term.ranked else rows.z_scores,
            term.feature_weights,
        )
        vectors = member.vectors[term.ranked][term.svm.support] * weights
        kernel = _rbf(view * weights, vectors, term.gamma)
        values.append(kernel @ term.svm.coef + term.svm.intercept)
    return X.graph.op("Sum", *values) * member.factor


def kernel_table(table: KernelTable, X: Tensor) -> Tensor:
    """Return the decision values of the table's SVMs, a column each."""
    n_vectors, n_columns = table.vectors.shape[0], len(table.intercepts)
    X.graph.check_room(8 * n_vectors * (table.n_features + n_columns))
    coef = np.zeros((n_vectors, n_columns))
    coef.flat[table.cells] = table.coef
    centre, vectors = (
        part.toarray() if issparse(part) else part
        for part in (table.centre, table.vectors)
    )
    kernel = _rbf(X - centre.astype(np.float64), vectors, table.gamma)
    return kernel @ coef + table.intercepts


def pairwise(committee: PairwiseCommittee, X: Tensor) -> tuple[Tensor, Tensor]:
    """Return the members' votes and scores, with a column per member and code."""
    one = np.eye(n_classes := len(committee.order.classes))
    first, second = one[np.transpose(list(combinations(range(n_classes), 2)))]
    pairs = kernel_table(committee.table, X).reshape(-1, len(first))
    wins = (pairs >= 0).cast() @ (first - second) + second.sum(axis=0)
    margins = pairs @ (first - second)
    scores = wins + margins / (3 * (margins.op("Abs") + 1))
    chosen = (scores if committee.break_ties else wins).op("ArgMax", axis=1)
    width = len(committee.table.intercepts) // len(first) * n_classes
    votes = chosen.equals(np.arange(n_classes, dtype=np.int64)).cast()
    return votes.reshape(-1, width), scores.reshape(-1, width)


def network(ann: Network, X: Tensor) -> Tensor:
    """Return the probability of the minority."""
    X = X if ann.centre is None else X - ann.centre.astype(np.float64)
    hidden = X @ ann.hidden_weights + ann.hidden_biases.astype(np.float64)
    log_odds: Tensor = hidden.op("Max", 0.0) @ ann.output_weights + ann.output_bias
    return log_odds.sigmoid()


def _rates(tables: list[Rates], rows: Rows) -> Tensor:
    """Return a column for each table of rates."""
    keys = list(dict.fromkeys(key for rates in tables for key in rates.keys))
    factors = np.zeros((len(rows.scaler.mean), len(keys)))
    sparse_sums = []
    for place, key in enumerate(keys):
        own = np.arange(1.0, key.stop - key.start + 1)
        if key.is_sparse:
            terms = rows.sparse_terms(np.pad(own, (key.start, 0)))
            sparse_sums += [term * np.eye(len(keys))[place] for term in terms]
        else:
            factors[key.start : key.stop, place] = own
    sums = sum(sparse_sums, rows.dense @ factors).clip(-LARGEST_LEVEL, LARGEST_LEVEL)
    levels = sums.op("Floor").cast(np.int64).op("Mod", [key.size for key in keys])
    first, last = (
        levels.columns([keys.index(rates.keys[end]) for rates in tables])
        for end in (0, -1)
    )
    strides = [(len(rates.keys) - 1) * rates.keys[-1].size for rates in tables]
    sizes = np.array([rates.size for rates in tables], dtype=np.int64)
    starts = sizes.cumsum() - sizes
    filled = np.concatenate(
        [at + t.cells for at, t in zip(starts, tables, strict=True)]
    )
    places = {cell: place for place, cell in enumerate([*filled.tolist(), -1])}
    values = np.concatenate(
        [*(rates.values for rates in tables), [0]], dtype=np.float32
    )
    cells: Tensor = (first * strides + last).op("Mod", sizes) + starts
    return cells.look_up(places, -1).pick(values).cast()


def _formulas(formulas: list[Formula], X: Tensor) -> Tensor:
    """Return a column for each formula. Those of one operation share their nodes."""
    parts, places = [], []
    for name in dict.fromkeys(formula.operation for formula in formulas):
        own = {
            i: (f.left, f.right) for i, f in enumerate(formulas) if f.operation == name
        }
        parts.append(OPERATIONS[name](*map(X.columns, zip(*own.values(), strict=True))))
        places += list(own)
    return X.graph.hstack(parts).columns(np.argsort(places))


def _rounded(X: Tensor) -> Tensor:
    return X.clip(-LARGEST, LARGEST).cast(np.float32).cast()


def _rbf(X: Tensor, vectors: Array, gamma: float) -> Tensor:
    """Return the kernel. Its exponent is one product, of rows with two more cells."""
    vectors, X = vectors.astype(np.float64), X.clip(-LARGEST, LARGEST)
    norms = (X * X).reduce("Sum")
    X = X.graph.hstack([X, norms]).op("Pad", [0, 0, 0, 1], 1.0)
    factors = [2 * vectors.T, -np.ones(len(vectors)), -(vectors**2).sum(axis=1)]
    exponent: Tensor = X @ (gamma * np.vstack(factors))
    return exponent.op("Clip", float(UNDERFLOW), 0.0).op("Exp")


OPERATIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "difference": lambda left, right: left - right,
    "distance": lambda left, right: (left - right).op("Abs"),
    "sum": lambda left, right: left + right,
    "product": lambda left, right: left * right,
    "ratio": lambda left, right: left / right.equals(0).where(TINY, right),
}
_MEMBERS: dict[type, Callable[[Any, Rows], Tensor]] = {
    Blend: lambda member, rows: blend(member, rows.dense),
    Centres: centres,
    LinearModel: linear,
    MadeTrees: made_trees,
    Trees: lambda member, rows: trees(member, rows.columns),
}
