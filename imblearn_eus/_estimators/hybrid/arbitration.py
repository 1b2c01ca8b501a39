"""The rule that settles disagreements between the hybrid's SVMs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus._base.aliases import Array, Estimator, Floats
from imblearn_eus._data.labels import ClassOrder, Target
from imblearn_eus._data.routing import fit_weighted
from imblearn_eus._estimators.hybrid.parts import Outputs
from imblearn_eus._fit.calibration import compress_tails
from imblearn_eus._model.committees import member_values


@dataclass(frozen=True, eq=False)
class Arbitration:
    """A classifier of the ANN's output; without one, the ANN decides by itself."""

    order: ClassOrder
    arbiter: Estimator | None
    n_rows: int
    compressed: bool = False  # models of format 1 let large values saturate

    @classmethod
    def learn(
        cls, arbiter: Estimator, probabilities: Floats, target: Target
    ) -> "Arbitration":
        """Fit the arbiter on the ANN's outputs for the disputed rows."""
        if not len(probabilities):
            return cls(target.order, None, 0, compressed=True)
        if not target.counts.all() and not isinstance(arbiter, DecisionTreeClassifier):
            arbiter = DummyClassifier()  # most classifiers refuse a single class
        labels = target.labels_of(np.arange(len(probabilities)))
        fit_weighted(arbiter, probabilities[:, np.newaxis], labels, target.weights)
        return cls(target.order, arbiter, len(probabilities), compressed=True)

    def scores(self, outputs: Outputs) -> Floats:
        """Return scores beyond 1 or -1 where the SVMs agree, and between elsewhere."""
        votes, values, probabilities = outputs
        disputed, minority = votes == 0, votes > 0
        minority[disputed] = self.favours_minority(probabilities[disputed])
        values = compress_tails(values) if self.compressed else values
        evidence = (probabilities + expit(2 * values)).clip(1e-9, 2 - 1e-9) / 2
        return np.asarray(votes + evidence - ~minority)

    def favours_minority(self, probabilities: Floats) -> Array:
        """Tell, for each output of the ANN, whether the minority is the answer."""
        if self.arbiter is None or not len(probabilities):
            return probabilities >= 0.5
        column = probabilities[:, np.newaxis]
        if (
            isinstance(self.arbiter, DecisionTreeClassifier)
            and len(self.arbiter.classes_) > 1
        ):
            # The tree's own predict gives an evenly split leaf to the first label.
            return member_values(self.arbiter, column, self.order) >= 0
        return np.asarray(self.arbiter.predict(column) == self.order.by_code[0])

    def threshold(self) -> float | None:
        """Return the cut of a one-split tree that has the minority above it."""
        if not isinstance(self.arbiter, DecisionTreeClassifier):
            return None
        cuts, minority = self._intervals()
        one_split = self.arbiter.get_n_leaves() == 2
        return float(cuts[0]) if one_split and list(minority) == [False, True] else None

    def describe(self) -> str:
        """Write the rule out, with the user's labels."""
        rare, common = map(repr, self.order.by_code.tolist())
        cuts, minority = self._intervals()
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

    def _intervals(self) -> tuple[Floats, Array]:
        """Return where the answer changes, and which stretches are the minority's."""
        if isinstance(self.arbiter, DecisionTreeClassifier):
            tree = self.arbiter.tree_
            cuts = np.unique(tree.threshold[tree.feature >= 0])
        else:  # any other rule is read off a fine grid
            cuts = np.linspace(0, 1, 10_001)[1:-1]
        edges = np.concatenate([[0.0], cuts, [1.0]])
        minority = self.favours_minority((edges[:-1] + edges[1:]) / 2)
        changes = minority[1:] != minority[:-1]
        return cuts[changes], minority[np.concatenate([[True], changes])]
