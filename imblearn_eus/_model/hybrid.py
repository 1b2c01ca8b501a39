"""What a fitted hybrid keeps beside its SVMs: a network, and a rule."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.records import check_shape, record
from imblearn_eus._data.labels import MINORITY, ClassOrder
from imblearn_eus._data.rows import dense_rows, numeric_rows
from imblearn_eus._model.committees import compress_tails, member_values
from imblearn_eus._model.views import MemberView

CLIP = 1e-6  # a probability of 0 or 1 would outvote any SVM


class Outputs(NamedTuple):
    """What the three parts say of some rows. All rise towards the minority."""

    votes: Floats  # the SVMs' mean vote: -1 or 1, or 0 where they disagree
    values: Floats  # their mean decision value
    probabilities: Floats  # the ANN's

    @property
    def log_odds(self) -> Floats:
        """The ANN's log-odds, kept finite."""
        return np.asarray(logit(self.probabilities.clip(CLIP, 1 - CLIP)))


@record("network")
@dataclass(frozen=True, eq=False, repr=False)
class Network(MemberView):
    """A layer of rectified units, and one unit that gives the minority's log-odds."""

    hidden_weights: Floats  # a row per feature
    hidden_biases: Floats
    output_weights: Floats
    output_bias: float
    centre: Floats | None = None  # taken off each row first

    @classmethod
    def from_mlp(
        cls, mlp: Estimator, order: ClassOrder, centre: Floats | None
    ) -> "Network":
        """Take the weights of an ``MLPClassifier`` that was fitted on class codes."""
        (hidden, output), (biases, bias) = mlp.coefs_, mlp.intercepts_
        return cls(order, hidden, biases, -output[:, 0], -float(bias[0]), centre)

    def __repr__(self) -> str:
        return f"Network(n_hidden={len(self.hidden_biases)})"

    def check(self) -> None:
        """Refuse layers that do not fit together."""
        n_hidden = self.hidden_biases.size
        check_shape("hidden_weights", self.hidden_weights, None, n_hidden)
        check_shape("hidden_biases", self.hidden_biases, n_hidden)
        check_shape("output_weights", self.output_weights, n_hidden)
        if self.centre is not None:
            check_shape("centre", self.centre, len(self.hidden_weights))

    def predict(self, X: Table) -> Array:
        """Predict the user's labels."""
        return self.order.decide(self.order.orient(self._log_odds(X)))

    def predict_proba(self, X: Table) -> Floats:
        """Return probabilities, laid out by ``classes_``."""
        second = self.order.sign * self._log_odds(X)
        return np.asarray(expit(np.column_stack([-second, second])))

    def _log_odds(self, X: Table) -> Floats:
        X = self._check_rows(X, len(self.hidden_weights))
        X = numeric_rows(X) if self.centre is None else dense_rows(X) - self.centre
        hidden = np.maximum(X @ self.hidden_weights + self.hidden_biases, 0)
        return np.asarray(hidden @ self.output_weights + self.output_bias)


@record("intervals")
@dataclass(frozen=True, eq=False, repr=False)
class Intervals(MemberView):
    """A decision tree on one number, as the intervals that it gives to each class."""

    cuts: Floats  # rising; a cut belongs to the interval below it
    is_minority: Array  # for each interval

    @classmethod
    def read_off(cls, arbiter: Estimator, order: ClassOrder) -> "Intervals":
        """Return a tree's intervals, or any other classifier's to the nearest 1e-4."""
        if isinstance(arbiter, Intervals):
            return arbiter
        if isinstance(arbiter, DecisionTreeClassifier):
            cuts = np.unique(arbiter.tree_.threshold[arbiter.tree_.feature >= 0])
        else:
            cuts = np.linspace(0, 1, 10_001)[1:-1]
        edges = np.concatenate([[0.0], cuts, [1.0]])
        minority = _favours_minority(arbiter, (edges[:-1] + edges[1:]) / 2, order)
        changes = minority[1:] != minority[:-1]
        return cls(order, cuts[changes], minority[np.concatenate([[True], changes])])

    def __repr__(self) -> str:
        return f"Intervals(cuts={self.cuts.round(4).tolist()})"

    def check(self) -> None:
        """Refuse anything but a truth value for each interval between rising cuts."""
        check_shape("cuts", self.cuts, None)
        check_shape("is_minority", self.is_minority, len(self.cuts) + 1)
        if self.is_minority.dtype != bool or not (np.diff(self.cuts) > 0).all():
            raise ValueError("intervals need rising cuts, and true or false for each")

    def predict(self, X: Table) -> Array:
        """Predict the user's labels, from one column of the ANN's probabilities."""
        places = self.cuts.searchsorted(self._check_rows(X, 1)[:, 0])
        return self.order.by_code[np.where(self.is_minority[places], MINORITY, 1)]


@record("arbitration")
@dataclass(frozen=True, eq=False)
class Arbitration:
    """The paper's rule: where the SVMs disagree, an arbiter reads the ANN's output."""

    order: ClassOrder
    arbiter: Estimator | None  # without one, the ANN decides by itself
    n_rows: int  # that the arbiter learned from
    compressed: bool = True  # whether large decision values are kept from saturating

    @property
    def intervals(self) -> Intervals:
        """The arbiter's answer to every probability."""
        if self.arbiter is None:
            return Intervals(self.order, np.array([0.5]), np.array([False, True]))
        return Intervals.read_off(self.arbiter, self.order)

    def scores(self, outputs: Outputs) -> Floats:
        """Return scores beyond 1 or -1 where the SVMs agree, and between elsewhere."""
        votes, values, probabilities = outputs
        disputed, minority = votes == 0, votes > 0
        minority[disputed] = _favours_minority(
            self.arbiter, probabilities[disputed], self.order
        )
        values = compress_tails(values) if self.compressed else values
        evidence = (probabilities + expit(2 * values)).clip(1e-9, 2 - 1e-9) / 2
        return np.asarray(votes + evidence - ~minority)

    def describe(self) -> str:
        """Write the rule out, with the user's labels."""
        rare, common = map(repr, self.order.by_code.tolist())
        intervals = self.intervals
        cuts, minority = intervals.cuts, intervals.is_minority
        if self.arbiter is None:
            source = "they never did on held-out rows, so the ANN decides"
        else:
            source = f"learned from {self.n_rows} held-out disagreement(s)"
        lines = [
            f"Let p be the ANN's probability of {rare}.",
            "If the two SVMs agree, predict what they predict.",
            f"If they disagree ({source}):",
        ]
        lows = ["", *(f"{cut:.4g} < " for cut in cuts)]
        highs = [*(f" <= {cut:.4g}" for cut in cuts), ""]
        for low, high, is_rare in zip(lows, highs, minority, strict=True):
            condition = f"if {low}p{high}" if len(cuts) else "whatever p is"
            lines.append(f"    {condition}, predict {rare if is_rare else common}")
        return "\n".join(lines)


@record("score_rule")
@dataclass(frozen=True, eq=False)
class ScoreRule:
    """A weighted sum of the SVMs' mean value and the ANN's log-odds, and its cut."""

    order: ClassOrder
    weights: Floats
    threshold: float
    objective: str  # as text
    n_rows: int

    def check(self) -> None:
        """Refuse anything but a weight for the SVMs and one for the ANN."""
        check_shape("weights", self.weights, 2)

    def scores(self, outputs: Outputs) -> Floats:
        """Return the score less the threshold, which is positive for the minority."""
        score = self.weights[0] * outputs.values + self.weights[1] * outputs.log_odds
        return np.asarray(score - self.threshold)

    def describe(self) -> str:
        """Write the rule out, with the user's labels."""
        rare, common = map(repr, self.order.by_code.tolist())
        of_svms, of_ann = self.weights
        lines = [
            f"Let p be the ANN's probability of {rare}, kept {CLIP} from 0 and 1.",
            f"Let v be the mean of the two SVMs' decision values for {rare}.",
            f"Let s be {of_svms:.6g} * v + {of_ann:.6g} * log(p / (1 - p)).",
            f"For the objective {self.objective}, on {self.n_rows} held-out rows:",
            f"    if s < {self.threshold:.6g}, predict {common}",
            f"    if {self.threshold:.6g} <= s, predict {rare}",
        ]
        return "\n".join(lines)


def ann_output(ann: Estimator, X: Table, order: ClassOrder) -> Floats:
    """Return a network's probability of the minority."""
    return np.asarray(ann.predict_proba(X)[:, order.positions[MINORITY]], float)


def _favours_minority(
    arbiter: Estimator | None, probabilities: Floats, order: ClassOrder
) -> Array:
    if arbiter is None or not len(probabilities):
        return probabilities >= 0.5
    column = probabilities[:, np.newaxis]
    if isinstance(arbiter, DecisionTreeClassifier) and len(arbiter.classes_) > 1:
        # The tree's own predict gives an evenly split leaf to the first label.
        return member_values(arbiter, column, order) >= 0
    return np.asarray(arbiter.predict(column) == order.by_code[MINORITY])
