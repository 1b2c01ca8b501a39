"""Fitting every family on the same folds, and summing their scores."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._fit.held_out import clip_wild_scores
from imblearn_eus._fit.learners import Learner, Training
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.members import Stack

_PROBES = 100  # per class
_PULL = 1.5  # towards the prior shares, in rows' worth of log loss
_RIDGE = 0.01  # keeps the weights finite when the classes separate
_NEGLIGIBLE = 0.02  # a smaller share is not worth its time in predicting


@dataclass(frozen=True, eq=False)
class StackFit:
    """A stack, and what its fit found out."""

    stack: Stack
    scores: Floats  # held out; NaN for a row that no fold holds out
    probe_scores: Floats  # a column per fold
    results: dict[str, Floats]  # each has a value per family
    folds: list[tuple[Stack, Array]]  # each split's own stack, and its test rows


def fit_stack(
    families: Mapping[str, Sequence[Learner]],
    training: Training,
    seed: int,
    report: Callable[[str], None],
) -> StackFit:
    """Fit each family's learners, and weigh them by their held-out scores."""
    names = [name for name, learners in families.items() for _ in learners]
    seeds = iter(draw_seeds(np.random.RandomState(seed), len(names)))
    fits, seconds = [], []
    for name, learners in families.items():
        start = time.perf_counter()
        for learner in learners:
            rng = np.random.RandomState(next(seeds))
            fits.append(learner.cross_fit(training, rng))
        seconds.append(time.perf_counter() - start)
        report(f"{name} fitted in {seconds[-1]:.1f} s")

    scores = np.column_stack([fit.scores for fit in fits])
    rows = np.unique(np.concatenate([test for _, test in training.splits]))
    _check_finite(scores[rows], names)
    rare = training.target.codes[rows] == MINORITY
    row_weights = training.target.weights_of(rows)
    membership = np.equal.outer(names, list(families)).astype(np.float64)
    even = membership @ (1 / membership.sum(axis=0)) / len(families)
    shares, weights, intercept = fit_stacking(scores[rows], rare, row_weights, even)

    kept = np.flatnonzero(weights)
    flat = [learner for learners in families.values() for learner in learners]
    rng = np.random.RandomState(seed)
    members = [flat[i].condense(fits[i].member, training, rng) for i in kept]
    stack = Stack([names[i] for i in kept], members, weights[kept], intercept)
    by_family = _family_scores(scores[rows], shares, membership)
    results = {
        "weight": shares @ membership,
        **_measure(by_family, rare, row_weights),
        "fit_time": np.array(seconds),
    }
    probed = np.stack([fit.probe_scores for fit in fits], axis=-1) @ weights
    folds = [
        (replace(stack, members=[fits[i].fold_members[number] for i in kept]), test)
        for number, (_, test) in enumerate(training.splits)
    ]
    held_out = scores @ weights + intercept
    return StackFit(stack, held_out, probed + intercept, results, folds)


def make_probes(
    X: EncodedRows, target: Target, rng: np.random.RandomState
) -> EncodedRows:
    """Return rows that no member has seen, each a cross of two rows of one class.

    A training row would not show how members differ on new rows: a forest knows it.
    """
    pairs = [rng.choice(rows, (2, _PROBES)) for rows in target.rows_by_code()]
    chosen = rng.rand(X.shape[1] + X.sparse.shape[1]) < 0.5
    first, second = np.hstack(pairs)
    return X.crossed(first, second, chosen)


def _check_finite(scores: Floats, names: list[str]) -> None:
    if not (finite := np.isfinite(scores).all(axis=0)).all():
        raise ValueError(
            f"The family {names[finite.argmin()]!r} gave a held-out row a score of NaN "
            "or infinity. Check that classifier on its own, or leave it out."
        )


def _family_scores(scores: Floats, shares: Floats, membership: Floats) -> Floats:
    """Return each family's own mix of its learners; even if it has no weight."""
    spreads = scores.std(axis=0)
    factors = (shares + 1e-9) / np.where(spreads > 0, spreads, 1.0)
    return np.asarray((scores * factors) @ membership)


def _measure(by_family: Floats, rare: Array, weights: Floats) -> dict[str, Floats]:
    measures = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}
    return {
        name: np.array([measure(rare, s, sample_weight=weights) for s in by_family.T])
        for name, measure in measures.items()
    }


def fit_stacking(
    scores: Floats, rare: Array, weights: Floats, prior: Floats
) -> tuple[Floats, Floats, float]:
    """Return each column's share, its weight, and the intercept of their sum.

    This is a logistic regression on standardised columns whose coefficients may not
    be negative, and are pulled towards the proportions of ``prior``. The shares are
    those coefficients, scaled to add up to 1.
    """
    scores = np.column_stack([clip_wild_scores(column, rare) for column in scores.T])
    # Halfway, on a log scale, between the true class frequencies and even ones.
    weights = weights * rare.sum() / weights[rare].sum()
    weights[~rare] *= np.sqrt(rare.sum() / weights[~rare].sum())
    means = np.average(scores, axis=0, weights=weights)
    spreads = np.sqrt(np.average((scores - means) ** 2, axis=0, weights=weights))
    varied = spreads > 1e-9 * np.abs(means) + 1e-12
    spreads[~varied] = np.inf
    coef = _fit_coefficients((scores - means) / spreads, rare, weights, prior) * varied
    if coef.sum() < 1e-6:  # No column tells the classes apart.
        coef = prior
    coef = np.where(coef < min(_NEGLIGIBLE * coef.sum(), coef.max()), 0.0, coef)
    shares = coef / coef.sum()
    return shares, shares / spreads, float(-means @ (shares / spreads))


def _fit_coefficients(Z: Floats, rare: Array, weights: Floats, prior: Floats) -> Floats:
    def loss(parameters: Floats) -> tuple[float, Floats]:
        coef, log_odds = parameters[1:], Z @ parameters[1:] + parameters[0]
        errors, stray = weights * (expit(log_odds) - rare), coef - prior * coef.sum()
        value = weights @ (np.logaddexp(0, log_odds) - rare * log_odds)
        value += (_PULL * stray @ stray + _RIDGE * coef @ coef) / 2
        slopes = errors @ Z + _PULL * (stray - stray @ prior) + _RIDGE * coef
        return value, np.append(errors.sum(), slopes)

    bounds = [(None, None), *[(0, None)] * len(prior)]
    return np.asarray(minimize(loss, [0, *prior], jac=True, bounds=bounds).x[1:])
