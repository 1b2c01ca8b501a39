"""The hybrid's decision under an objective: one score, and a threshold on it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import logit

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._data.folds import check_held_out
from imblearn_eus._data.labels import ClassOrder, Target
from imblearn_eus._estimators.hybrid.parts import Outputs
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.learners import mean_by_row
from imblearn_eus._fit.objectives import Objective, check_objective

_SUREST = 1e-6  # a probability of 0 or 1 would outvote any SVM


@dataclass(frozen=True, eq=False)
class ScoreRule:
    """A weighted sum of the SVMs' mean value and the ANN's log-odds, and its cut."""

    order: ClassOrder
    weights: Floats
    threshold: float
    objective: str  # as text
    n_rows: int

    @classmethod
    def learn(
        cls,
        objective: str | Objective,
        outputs: Outputs,
        rows: Array,
        target: Target,
        copies: Array | None,
    ) -> "ScoreRule":
        """Choose the threshold from the outputs for some held-out rows."""
        # Repeated splitters score a row several times; it still counts as one row.
        rows, places = np.unique(rows, return_inverse=True)
        check_held_out([rows], target)
        terms = [mean_by_row([places], term, len(rows)) for term in _terms(outputs)]
        held_out = partial(HeldOut.of_rows, rows=rows, target=target, copies=copies)
        # With few minority rows, equal shares serve new rows better than fitted ones.
        spreads = np.array([held_out(term).spread() for term in terms])
        weights = 0.5 / np.where(spreads > 1e-9, spreads, 1.0)
        scores = weights @ np.array(terms)
        threshold = check_objective(objective).choose_threshold(held_out(scores))
        return cls(target.order, weights, threshold, repr(objective), len(rows))

    def scores(self, outputs: Outputs) -> Floats:
        """Return the score less the threshold, which is positive for the minority."""
        values, log_odds = _terms(outputs)
        score = self.weights[0] * values + self.weights[1] * log_odds
        return np.asarray(score - self.threshold)

    def describe(self) -> str:
        """Write the rule out, with the user's labels."""
        rare, common = map(repr, self.order.by_code.tolist())
        of_svms, of_ann = self.weights
        lines = [
            f"Let p be the ANN's probability of {rare}, kept {_SUREST} from 0 and 1.",
            f"Let v be the mean of the two SVMs' decision values for {rare}.",
            f"Let s be {of_svms:.6g} * v + {of_ann:.6g} * log(p / (1 - p)).",
            f"For the objective {self.objective}, on {self.n_rows} held-out rows:",
            f"    if s < {self.threshold:.6g}, predict {common}",
            f"    if {self.threshold:.6g} <= s, predict {rare}",
        ]
        return "\n".join(lines)


def _terms(outputs: Outputs) -> tuple[Floats, Floats]:
    return outputs.values, logit(outputs.probabilities.clip(_SUREST, 1 - _SUREST))
