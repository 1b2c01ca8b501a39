"""Fitting the history to what the members' held-out scores leave unexplained."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import field_values
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._data.labels import Target
from imblearn_eus._data.structure import Structure, is_fixed
from imblearn_eus._fit.calibration import Calibration
from imblearn_eus._fit.forest import grow_forest
from imblearn_eus._fit.held_out import HeldOut
from imblearn_eus._fit.objectives import Constraint, Objective
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.history import (
    KNOWN_DAY,
    KNOWN_SUBJECT,
    UNKNOWN,
    DatedForest,
    DateEffect,
    History,
    SubjectEffect,
    against_rest,
    forest_inputs,
    hash_keys,
    with_steps,
)
from imblearn_eus._model.members import Stack
from imblearn_eus._model.reader import Reading
from imblearn_eus._model.trees import Trees
from imblearn_eus._tables.columns import BY_REQUEST, CROWD
from imblearn_eus._tables.frames import Frame, to_cells
from imblearn_eus._tables.structure import read_times

_STEPS = 4096  # about the most that a date's range is cut into
_VARIANCES = 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0  # of a date's effect on the log-odds
_LEAST_GAIN = 1.5  # in log-likelihood, for a term to be kept
_RETURNS = 2000  # made-up rows of known subjects
_FEWEST_ROWS = 10  # of each class, for a forest or a threshold
_KEYS_AT_ONCE = 100_000
_FOREST_FOLDS, _FOREST_TREES, _FOREST_ROWS = 5, 20, 20_000


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Whether rows are of a class, and the log-odds that have been given for it."""

    hits: Array
    log_odds: Floats
    weights: Floats

    def plus(self, term: Floats) -> "Outcomes":
        """Return the outcomes with a term added to the log-odds."""
        return replace(self, log_odds=self.log_odds + term)

    def take(self, rows: Array) -> "Outcomes":
        """Return the outcomes of some rows."""
        return Outcomes(self.hits[rows], self.log_odds[rows], self.weights[rows])

    def loss(self) -> float:
        """Return minus the log-likelihood."""
        losses = np.logaddexp(0, self.log_odds) - self.hits * self.log_odds
        return float(self.weights @ losses)


class _Sums(NamedTuple):
    """Three series each: the rows, the hits, and the hits that the members expected."""

    by_subject: Floats
    by_row: Floats


def fit_history(
    reading: Reading,
    target: Target,
    log_odds: Floats,
    sample: tuple[Array, EncodedRows] | None,
    rng: np.random.RandomState,
    sample_weights: Floats | None = None,
) -> tuple[History, Floats] | None:
    """Return the effects that raise the likelihood of held-out rows, if any does.

    ``log_odds`` has a column for each stack, and NaN for a row that was not held out.
    ``sample`` has some rows' numbers and encodings, if dated forests are wanted.
    With ``sample_weights``, the rows that have any stand for all rows of their class.

    Beside the history come the terms that each row gets from the other rows alone, by
    part, row and stack. They are NaN where a subject has no other row.
    """
    X, table, structure = reading.X, reading.full_table, reading.structure
    if table is None or (structure.time is None and structure.group is None):
        return None
    log_odds, n_stacks = _fill(log_odds, target, structure.subjects), log_odds.shape[1]
    weights = target.weights_of(np.arange(len(log_odds)))
    weights = weights if sample_weights is None else sample_weights
    odds, spread = against_rest(log_odds), np.ones(1)
    if sample_weights is not None:  # The heavy rows are those with small residuals.
        is_hit = target.codes[:, np.newaxis] == np.arange(n_stacks)
        spread = ((is_hit - expit(odds)) ** 2).sum(axis=1)
    # Kish's effective rows
    weights = weights * (weights * spread).sum() / ((weights * spread) @ weights)
    classes = [
        Outcomes(target.codes == c, odds[:, c], weights) for c in range(n_stacks)
    ]
    places = {c.name: p for p, c in enumerate(table.schema) if c.detail != BY_REQUEST}

    history, held_out = History(None, [], None, [None] * n_stacks), []
    for name in filter(places.__contains__, structure.dated):
        column, times = read_times(X, table, places[name])
        # A date that each subject keeps must not take on the subjects' own effects.
        is_slow = name != structure.time or is_fixed(times, structure.subjects)
        if not (fitted := _fit_date(places[name], times, classes, is_slow)):
            continue
        effect, terms = replace(fitted[0], column=column), fitted[1]
        if name == structure.time:
            history = replace(history, time=effect)
        else:
            history.dates.append(effect)
        if name == structure.time and sample is not None:
            for code in np.flatnonzero(effect.effects.any(axis=0)):
                so_far, steps = classes[code].plus(terms[:, code]), effect.find(times)
                forest, more = _fit_forest(so_far, steps, structure, *sample, rng)
                history.forests[code], terms[:, code] = forest, terms[:, code] + more
        classes = [outcomes.plus(terms[:, c]) for c, outcomes in enumerate(classes)]
        held_out.append(terms)
    if structure.group is not None and structure.group in places:
        [salt], place = draw_seeds(rng, 1), places[structure.group]
        hashes, whole = hash_keys(Frame(X).cells(place), salt), None
        if (counts := reading.subject_counts) is not None:
            keys = _hash_all(counts.keys, salt)
            whole = _count_rows(keys, counts.codes, counts.rows, n_stacks)
        elif sample_weights is not None:
            whole = _count_rows(hashes, target.codes, np.ones(len(hashes)), n_stacks)
        if found := _fit_subjects(hashes, classes, whole):
            history = replace(history, subject=SubjectEffect(place, salt, *found[:2]))
            held_out.append(found[2])
    if not held_out:
        return None
    if n_stacks > 1:
        scale = _fit_scale(log_odds, np.nansum(held_out, axis=0), target, weights)
        history = replace(history, scale=scale)
    return history, history.scale * np.array(held_out)


def score_returns(
    stack: Stack, rows: EncodedRows, subjects: Array, rng: np.random.RandomState
) -> Floats:
    """Return the members' scores for new rows of some rows' subjects, and else NaN.

    Members half remember a subject by its traits, which held-out scores do not show.
    Each new row is made up of the cells of two rows of one subject.
    """
    order = np.lexsort((rng.random(len(subjects)), subjects))
    places = np.flatnonzero(np.diff(subjects[order]) == 0)
    scores, width = np.full(len(order), np.nan), rows.shape[1] + rows.sparse.shape[1]
    for part in filter(len, np.array_split(rng.permutation(places)[:_RETURNS], 4)):
        crossed = rows.crossed(order[part], order[part + 1], rng.random(width) < 0.5)
        scores[order[part]] = stack.values(crossed)
    return scores


def score_cohorts(
    history: History,
    terms: Floats,
    held_out: Floats,
    returns: Floats,
    calibration: Calibration,
) -> dict[int, Floats]:
    """Return the scores that the held-out rows would get as rows of each cohort."""
    day = {} if history.time is None else {KNOWN_DAY: terms[0]}
    both = {KNOWN_DAY + KNOWN_SUBJECT: terms[0] + terms[-1]} if day else {}
    subject = {} if history.subject is None else {KNOWN_SUBJECT: terms[-1]} | both
    cohorts = {}
    for cohort, term in (day | subject).items():
        scores = held_out + calibration.shift(held_out, term)
        wanted = returns + calibration.shift(returns, term)
        if cohort in subject and (pairs := ~np.isnan(wanted)).sum() >= 100:
            # Quantile mapping keeps the held-out order, with the spread of returns.
            old, new = np.sort(scores[pairs]), np.sort(wanted[pairs])
            scores += np.interp(scores, old, new - old)
        cohorts[cohort] = scores
    return cohorts


def choose_offsets(
    objective: Objective, held_out: HeldOut, cohorts: dict[int, Floats]
) -> Floats | None:
    """Return how much higher the threshold must be in each cohort, if in any.

    A history spreads the scores, so one threshold would overrun a budget on known
    subjects. A constraint that holds in every cohort holds in any mix of them.
    """
    if not cohorts or not isinstance(objective, Constraint):
        return None
    offsets = np.zeros(1 + KNOWN_DAY + KNOWN_SUBJECT)
    usual = objective.best_threshold(held_out)[0]
    for cohort, scores in cohorts.items():
        kept = ~np.isnan(scores)
        if np.bincount(held_out.is_minority[kept], minlength=2).min() < _FEWEST_ROWS:
            continue
        own = replace(held_out, scores=scores, final_scores=None)
        # Rows of known days are a sample of the same periods, and not of a new one.
        own = replace(own, blocks=None) if cohort & KNOWN_DAY else own
        arrays = {k: v[kept] for k, v in field_values(own).items() if np.ndim(v)}
        offsets[cohort] = objective.best_threshold(replace(own, **arrays))[0] - usual
    return offsets


def _fill(log_odds: Floats, target: Target, subjects: Array | None) -> Floats:
    """Give a row without scores the mean of its subject, or else of its class."""
    filled, scored = log_odds.copy(), ~np.isnan(log_odds).any(axis=1)
    if scored.all():
        return filled
    filled[~scored] = log_odds[scored].mean(axis=0)
    for units in [target.codes] if subjects is None else [target.codes, subjects]:
        counts = np.bincount(units, scored)
        gaps = ~scored & (counts[units] > 0)
        for own, column in zip(filled.T, np.nan_to_num(log_odds).T, strict=True):
            means = np.bincount(units, expit(column) * scored) / np.maximum(counts, 1)
            own[gaps] = logit(means.clip(1e-9, 1 - 1e-9))[units[gaps]]
    return filled


def _fit_scale(logits: Floats, terms: Floats, target: Target, weights: Floats) -> float:
    """Return the factor for terms that were each fitted against the other classes."""

    def likelihood(scale: float) -> float:
        logs = log_softmax(logits + scale * terms, axis=1)
        return float(weights @ logs[np.arange(len(logs)), target.codes])

    return float(max(np.linspace(0.4, 1, 7), key=likelihood))


def _fit_date(
    source: int, times: Floats, classes: list[Outcomes], is_slow: bool
) -> tuple[DateEffect, Floats] | None:
    """Return a date's effect and its leave-one-out terms, unless it has none."""
    dated = np.flatnonzero(~np.isnan(times))
    if len(distinct := np.unique(times[dated])) < 2:
        return None
    finest = 2 ** np.ceil(np.log2(np.ptp(distinct) / _STEPS))
    step = float(max(np.diff(distinct).min(), finest))
    first = np.floor(distinct[0] / step + 0.5)
    if np.count_nonzero(times < (first + 0.5) * step) < CROWD:
        first = (first - 1) // 8 * 8  # or the start would tell the first row's time
    start = float((first - 0.5) * step)
    steps = np.floor((times[dated] - start) / step).astype(np.intp)
    lengths = 0.2 * 4.0 ** np.arange(9)
    lengths = lengths[
        (lengths < 4 * steps.max()) & (lengths > is_slow * steps.max() / 20)
    ]
    effects = np.zeros((steps.max() + 1, len(classes)))
    terms = np.zeros((len(times), len(classes)))
    for code, outcomes in enumerate(classes):
        if smooth := _smooth(steps, outcomes.take(dated), lengths):
            effects[:, code], terms[dated, code] = smooth
    if not effects.any():
        return None
    return DateEffect(source, start, step, effects.astype(np.float32)), terms


def _smooth(
    steps: Array, outcomes: Outcomes, lengths: Floats
) -> tuple[Floats, Floats] | None:
    """Return an effect for each step, and for each row with that row left out.

    The effect is an Ornstein-Uhlenbeck process, whose precision matrix is tridiagonal.
    A short length makes the days independent, and a long one gives a trend. Length and
    variance maximise the marginal likelihood, in Laplace's approximation.
    """
    n_steps, hits, weights = steps.max() + 1, outcomes.hits, outcomes.weights
    effect = np.zeros(n_steps)

    def solve(prior: Floats, information: Array) -> tuple[Floats, Floats]:
        bands = np.array([prior[0] + information, prior[1]])
        factor = cholesky_banded(bands, lower=True, check_finite=False)
        return factor[0], cho_solve_banded((factor, True), pulls, check_finite=False)

    def evidence(prior: Floats) -> float:
        pivots, mode = solve(prior, information)
        return float(
            pulls @ mode / 2 - np.log(pivots / solve(prior, 0 * pulls)[0]).sum()
        )

    priors = [_precision(n_steps, *each) for each in product(lengths, _VARIANCES)]
    for newton_step in range(8):
        p = expit(outcomes.log_odds + effect[steps])
        information = np.bincount(steps, weights * p * (1 - p))
        pulls = np.bincount(steps, weights * (hits - p)) + information * effect
        if newton_step in (0, 3):
            prior = max(priors, key=evidence)
        if newton_step == 0 and evidence(prior) < _LEAST_GAIN:
            return None
        forward, mode = solve(prior, information)
        effect += (mode - effect).clip(-1.5, 1.5)
    # The pivots from both ends give the diagonal of a tridiagonal matrix's inverse.
    backward = solve(prior, information[::-1])[0][::-1]
    leverage = weights / (forward**2 + backward**2 - prior[0] - information)[steps]
    p = expit(outcomes.log_odds + effect[steps])
    own = leverage * (hits - p) / np.maximum(1 - leverage * p * (1 - p), 0.1)
    return effect, effect[steps] - own


def _precision(n_steps: int, length: float, variance: float) -> Floats:
    """Return the diagonal and the subdiagonal of the process's precision matrix."""
    kept = np.exp(-1 / length)
    bands = np.array([np.full(n_steps, 1 + kept**2), np.full(n_steps, -kept)])
    bands[0, [0, -1]] = 1
    return np.asarray(bands / (variance * (1 - kept**2)))


def _fit_forest(
    outcomes: Outcomes,
    steps: Array,
    structure: Structure,
    rows: Array,
    encoded: EncodedRows,
    rng: np.random.RandomState,
) -> tuple[DatedForest | None, Floats]:
    """Return a forest that sees the time, and its held-out terms, if it helps."""
    terms = np.zeros(len(steps))
    columns = with_steps(encoded, steps[rows])[:, steps[rows] != UNKNOWN]
    rows = rows[steps[rows] != UNKNOWN]
    own, shares, grown = outcomes.take(rows), np.zeros(len(rows)), []
    units = rows if structure.subjects is None else structure.subjects[rows]
    folds = rng.permutation(units.max() + 1)[units] % _FOREST_FOLDS
    for fold, seed in enumerate(draw_seeds(rng, _FOREST_FOLDS)):
        hits, misses = (
            rng.permutation(np.flatnonzero((folds != fold) & side))
            for side in (own.hits, ~own.hits)
        )
        if min(len(hits), len(misses)) < _FEWEST_ROWS:
            return None, terms
        hits = hits[: _FOREST_ROWS // 2]
        train = np.r_[hits, misses[: min(30 * len(hits), _FOREST_ROWS - len(hits))]]
        data = columns.take(train, axis=1), own.hits[train], np.ones(len(train))
        grown.append(grow_forest(*data, _FOREST_TREES, 2 + len(hits) // 125, seed)[0])
        shares[folds == fold] = grown[-1].values(columns.compress(folds == fold, 1))
    # The sampled rows stand for all the rows of their side.
    totals = np.bincount(outcomes.hits, outcomes.weights)
    factors = totals / np.bincount(own.hits, own.weights)
    own = replace(own, weights=own.weights * factors[own.hits.astype(int)])
    inputs = forest_inputs(own.log_odds, shares)

    def loss(weights: Floats) -> tuple[float, Floats]:
        tried = own.plus(inputs @ weights)
        return tried.loss(), own.weights * (expit(tried.log_odds) - own.hits) @ inputs

    bounds = [(None, None), (-1, None), (0, None)]
    best = minimize(loss, np.zeros(3), jac=True, bounds=bounds)
    if own.loss() - best.fun < 3 * _LEAST_GAIN or best.x[2] < 0.1:
        return None, terms
    terms[rows] = inputs @ best.x
    return DatedForest(Trees.mean(grown), best.x), terms


def _hash_all(keys: Any, salt: int) -> Array:
    """Hash a pandas series in batches, since each key becomes a Python string."""
    batches = gen_batches(len(keys), _KEYS_AT_ONCE) if len(keys) else [slice(0)]
    parts = (to_cells(keys.iloc[rows], None) for rows in batches)
    return np.concatenate([hash_keys(cells, salt) for cells in parts])


def _count_rows(
    hashes: Array, codes: Array, rows: Array, n_stacks: int
) -> tuple[Array, Array]:
    """Return the distinct hashes, and the rows that each has of each class."""
    named = hashes != UNKNOWN
    known, subjects = np.unique(hashes[named], return_inverse=True)
    table = np.zeros((len(known), max(n_stacks, 2)))
    np.add.at(table, (subjects, codes[named]), rows[named])
    return known, table


def _fit_subjects(
    hashes: Array, classes: list[Outcomes], whole: tuple[Array, Array] | None
) -> tuple[Array, Floats, Floats] | None:
    """Return the subjects' hashes, effects and leave-one-out terms, or None.

    If the rows are a sample, ``whole`` is what ``_count_rows`` makes of all rows.
    """
    known = np.unique(hashes[hashes != UNKNOWN]) if whole is None else whole[0]
    if not (is_known := np.isin(hashes, known)).any():
        return None
    named = np.flatnonzero(is_known)
    subjects = known.searchsorted(hashes[named])
    sizes = np.bincount(subjects) if whole is None else whole[1].sum(axis=1)
    effects = np.zeros((len(known), len(classes)))
    terms = np.zeros((len(hashes), len(classes)))
    for code, outcomes in enumerate(classes):
        own, sums = outcomes.take(named), None
        if whole is not None:
            sums = _sum_all_rows(subjects, own, sizes, whole[1][:, code])
        if shrunk := _shrink(subjects, own, sums):
            effects[:, code], terms[named, code] = shrunk
    if not effects.any():
        return None
    terms[~is_known] = terms[named[sizes[subjects] == 1]] = np.nan
    return known.astype(np.uint32), effects.astype(np.float32), terms


def _sum_rows(subjects: Array, outcomes: Outcomes) -> _Sums:
    by_row = outcomes.weights * np.array(
        [np.ones(len(subjects)), outcomes.hits, expit(outcomes.log_odds)]
    )
    return _Sums(np.array([np.bincount(subjects, row) for row in by_row]), by_row)


def _sum_all_rows(
    subjects: Array, outcomes: Outcomes, sizes: Array, hits: Floats
) -> Iterator[_Sums]:
    """Yield guesses at the sums over all rows, of which only a sample has scores.

    The other rows of a subject are expected to lie between its sampled rows and the
    usual row. Where, depends on how much of a score comes from the subject's traits.
    """
    p, weights = expit(outcomes.log_odds), outcomes.weights
    n_seen, seen, mass, weighted = (
        np.bincount(subjects, each, len(sizes))
        for each in (weights > 0, p * (weights > 0), weights, weights * p)
    )
    usual = np.average(p, weights=weights)
    own = np.divide(weighted, mass, out=np.full(len(sizes), usual), where=mass > 0)
    for share in 0, 0.1, 0.3, 1:
        expected = seen + (sizes - n_seen) * (usual + share * (own - usual))
        by_row = np.array([np.ones(len(p)), outcomes.hits, p])
        yield _Sums(np.array([sizes, hits, expected]), by_row)


def _shrink(
    subjects: Array, outcomes: Outcomes, guesses: Iterable[_Sums] | None = None
) -> tuple[Floats, Floats] | None:
    """Return a random effect for each subject, and for each row with that left out.

    This is the beta-binomial model. A subject's rate is shrunk towards the rate that
    the members expected of its rows, by a strength that minimises the log loss.
    """

    def effects(totals: Floats, strength: float) -> Floats:
        rows, hits, expected = totals.clip(0)
        rate = (expected / np.maximum(rows, 1e-12)).clip(1e-6, 1 - 1e-6)
        prior = strength / np.sqrt(rate * (1 - rate))
        shrunk = ((hits + prior * rate) / (rows + prior)).clip(1e-9, 1 - 1e-9)
        return np.asarray(logit(shrunk) - logit(rate))

    def trials() -> Iterator[tuple[Floats, float, Floats]]:
        for sums, by_row in guesses or [_sum_rows(subjects, outcomes)]:
            others = sums[:, subjects] - by_row
            yield from ((sums, k, effects(others, k)) for k in 2.0 ** np.r_[-6:7])

    sums, strength, terms = min(trials(), key=lambda t: outcomes.plus(t[2]).loss())
    if outcomes.loss() - outcomes.plus(terms).loss() < _LEAST_GAIN:
        return None
    return effects(sums, strength), terms
