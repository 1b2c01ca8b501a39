"""Held-out scores, and what they tell of new rows. They rise towards the minority."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtr, stdtrit
from sklearn.isotonic import isotonic_regression

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_shape, field_values, record
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._fit.weights import effective_count

_BINS = 1024
_OUTLIER = 20  # times the range that holds most of each class
_PROBES = 200


@dataclass(frozen=True, eq=False)
class RandomEffect:
    """How much an outcome's mean differs among clusters of rows, beyond chance."""

    correlation: float  # within a cluster: the share of the variance that is between
    sizes: Floats  # each cluster's effective number of rows
    means: Floats

    @classmethod
    def fit(cls, outcomes: Array, weights: Floats, clusters: Array) -> "RandomEffect":
        """Estimate it by one-way analysis of variance."""
        clusters = np.unique(clusters, return_inverse=True)[1]
        totals = np.bincount(clusters, weights)
        sizes = totals**2 / np.bincount(clusters, weights**2)
        means = np.bincount(clusters, weights * outcomes) / totals
        variance = _moments(outcomes, weights)[1] ** 2
        between = sizes @ (means - np.average(means, weights=sizes)) ** 2
        # In units of the variance, that sum is expected to lie between these two.
        least, most = len(sizes) - 1, sizes.sum() - sizes @ sizes / sizes.sum()
        if variance < 1e-12 or most < least + 1e-6:
            return cls(0.0, sizes, means)
        share = (between / variance - least) / (most - least)
        return cls(float(np.clip(share, 0, 1)), sizes, means)

    @property
    def design_effect(self) -> float:
        """The factor by which the clusters raise the variance of the mean."""
        size = self.sizes @ self.sizes / self.sizes.sum()
        return float(1 + self.correlation * (size - 1))

    @property
    def size_bias(self) -> float:
        """How far the mean of all rows lies above that of a typical cluster."""
        precisions = 1 / (self.correlation + (1 - self.correlation) / self.sizes)
        pooled, typical = (
            np.average(self.means, weights=w) for w in (self.sizes, precisions)
        )
        return float(pooled - typical)

    def margin(self, confidence: float) -> float:
        """Return Student's prediction bound for a new cluster, in rows' deviations."""
        if (n := len(self.sizes)) < 2 or confidence < 0.5:
            return 0.0
        return float(
            stdtrit(n - 1, confidence) * np.sqrt(self.correlation * (1 + 1 / n))
        )


@record("held_out")
@dataclass(frozen=True, eq=False)
class HeldOut:
    """The scores of rows that their scorers were not fitted on."""

    scores: Floats
    is_minority: Array
    weights: Floats
    n_copies: float = 1.0  # how many times a typical minority row is present
    # The finished model's score for each row that has many equals, and else NaN.
    final_scores: Floats | None = None
    blocks: Array | None = None  # each row's block of time; they rise with time
    subjects: Array | None = None  # a number for each row's subject

    @classmethod
    def of_rows(
        cls,
        scores: Floats,
        rows: Array,
        target: Target,
        copies: Array | None = None,
        *,
        blocks: Array | None = None,
        subjects: Array | None = None,
    ) -> "HeldOut":
        """Pair the scores of some rows with the rest, which is given for all rows."""
        rare, n_copies = target.codes[rows] == MINORITY, 1.0
        if copies is not None:
            sizes = np.unique(copies[rows[rare]], return_counts=True)[1]
            n_copies = float(sizes @ sizes / sizes.sum())
        blocks, subjects = (None if c is None else c[rows] for c in (blocks, subjects))
        weights = target.weights_of(rows)
        return cls(scores, rare, weights, n_copies, blocks=blocks, subjects=subjects)

    def check(self) -> None:
        """Refuse columns of different lengths."""
        for name, column in field_values(self).items():
            if name != "n_copies" and column is not None:
                check_shape(name, column, self.scores.size)

    def operating_points(self) -> dict[str, Floats]:
        """Tabulate the exact counts with each distinct score as the threshold."""
        thresholds, place = np.unique(self.scores, return_inverse=True)
        tp, fp = (
            np.bincount(place, self.weights * side)[::-1].cumsum()[::-1]
            for side in (self.is_minority, ~self.is_minority)
        )
        return {
            "threshold": thresholds,
            "recall": tp / tp[0],
            "a_minus": 1 - fp / fp[0],
            "precision": tp / (tp + fp),
            "share_flagged": (tp + fp) / (tp[0] + fp[0]),
        }

    def n_flagged(self) -> Floats:
        """Return the effective number of flagged rows at each operating point."""
        place = np.unique(self.scores, return_inverse=True)[1]
        total, squares = (
            np.bincount(place, self.weights**power)[::-1].cumsum()[::-1]
            for power in (1, 2)
        )
        return np.asarray(total**2 / squares)

    def design_effect(self, outcomes: Array, among: Array) -> float:
        """Return the factor by which copies and subjects raise a mean's variance."""
        if self.subjects is None:
            return self.n_copies
        rows = outcomes[among], self.weights[among], self.subjects[among]
        return max(RandomEffect.fit(*rows).design_effect, self.n_copies)

    def between_blocks(self, outcomes: Array, among: Array) -> "RandomEffect":
        """Return how an outcome's mean varies from one block of time to the next."""
        blocks = np.zeros(len(among), np.intp) if self.blocks is None else self.blocks
        return RandomEffect.fit(outcomes[among], self.weights[among], blocks[among])

    def at_rate(self, rate: float) -> "HeldOut":
        """Return these rows, weighted so that the minority has this share."""
        before = np.average(self.is_minority, weights=self.weights)
        factors = np.where(self.is_minority, rate / before, (1 - rate) / (1 - before))
        return replace(self, weights=self.weights * factors)

    def spread(self) -> float:
        """Return the standard deviation of the scores, were the classes balanced."""
        sides = self.clipped().by_class()
        (mean_a, sd_a), (mean_b, sd_b) = (_moments(*side) for side in sides)
        return float(np.sqrt((sd_a**2 + sd_b**2) / 2 + (mean_a - mean_b) ** 2 / 4))

    def clipped(self) -> "HeldOut":
        """Return these rows winsorised, for steps that one outlier would upset."""
        return replace(self, scores=clip_wild_scores(self.scores, self.is_minority))

    def tied(self) -> "HeldOut":
        """Return these rows with one score for equal rows, as new rows will get.

        Only the spread of these scores is to be trusted: they are not held out.
        """
        if (final := self.final_scores) is None:
            return self
        return replace(self, scores=np.where(np.isnan(final), self.scores, final))

    @property
    def n_minority(self) -> float:
        """The effective number of minority rows, given their weights and copies."""
        return max(effective_count(self.weights[self.is_minority]) / self.n_copies, 1)

    def by_class(self) -> list[tuple[Floats, Floats]]:
        """Return the scores and weights of the minority, then of the majority."""
        masks = self.is_minority, ~self.is_minority
        return [(self.scores[mask], self.weights[mask]) for mask in masks]

    def smoothed_counts(self) -> tuple[Floats, tuple[Floats, Floats, Floats, Floats]]:
        """Return thresholds, and the shares tp, fn, fp and tn at each.

        With few minority rows the exact counts are a coarse staircase whose highest
        step is mostly noise. So they are taken from a kernel density estimate.
        """
        rows = self.clipped()
        sides = rows.by_class()
        widths = [_bandwidth(*side) for side in sides]
        pad = 4 * max(widths) + 0.01 * np.ptp(rows.scores) + 1e-6
        low, high = rows.scores.min() - pad, rows.scores.max() + pad
        step, total = (high - low) / _BINS, self.weights.sum()
        counts = []
        for (scores, weights), width in zip(sides, widths, strict=True):
            bins = ((scores - low) / step).astype(np.intp)
            sigma = max(width / step, 1e-3)
            reach = np.arange(-int(4 * sigma), int(4 * sigma) + 1)
            bell = np.exp(-0.5 * (reach / sigma) ** 2)
            mass = np.bincount(bins, weights, _BINS) / total
            below = np.convolve(mass, bell / bell.sum(), mode="same").cumsum()
            counts += [below[-1] - below, below]
        tp, fn, fp, tn = counts
        return low + step * np.arange(1, _BINS + 1), (tp, fn, fp, tn)


def clip_wild_scores(scores: Floats, is_minority: Array) -> Floats:
    """Winsorise the few scores that lie far beyond all others."""
    ends = []
    for side in (scores[is_minority], scores[~is_minority]):
        cut = min(len(side) // 10 + 1, (len(side) - 1) // 2)
        ends += np.partition(side, [cut, -1 - cut])[[cut, -1 - cut]].tolist()
    low, high = min(ends), max(ends)
    reach = _OUTLIER * (high - low) or np.inf
    ordinary = scores[(low - reach <= scores) & (scores <= high + reach)]
    return scores.clip(ordinary.min(), ordinary.max())


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return the values below which these shares of the weight lie."""
    rising = np.argsort(values)
    below = weights[rising].cumsum() - weights[rising] / 2
    return np.asarray(np.interp(levels * weights.sum(), below, values[rising]))


def probe_rows(scores: Floats, is_minority: Array) -> Array:
    """Pick a few rows that span each class's held-out scores, which may be NaN."""
    picks = []
    for side in (is_minority, ~is_minority):
        rows = np.flatnonzero(side & ~np.isnan(scores))
        places = np.linspace(0, len(rows) - 1, min(_PROBES // 2, len(rows)))
        picks.append(rows[np.argsort(scores[rows])[places.astype(np.intp)]])
    return np.concatenate(picks)


def match_spread(held_out: HeldOut, fold_scores: Floats) -> Floats:
    """Return the held-out scores, in the same order, with the spread of new rows.

    A held-out row is scored by one fold's members, and a new row by the mean of all
    folds. The mean is less noisy, so a threshold from held-out scores would flag too
    few new rows. ``fold_scores``, with a row per probe and a column per fold, measures
    that noise, and Van Cittert's deconvolution takes it out of the scores' quantiles.
    """
    reach = np.log(2 * len(held_out.scores))
    levels = expit(np.linspace(-reach, reach, 129))
    knots = weighted_quantiles(held_out.scores, held_out.weights, levels)
    mass = np.gradient(levels) / np.gradient(levels).sum()
    noise = _noise_at(knots, fold_scores)

    def blurred(centres: Floats, width: float, points: Floats) -> Floats:
        below = ndtr((points[:, np.newaxis] - centres) / (width * noise)) @ mass
        return np.asarray(logit(below.clip(1e-12, 1 - 1e-12)))

    # Both distributions are smoothed by the noise; the estimate is convolved twice.
    wanted, moved = blurred(knots, 1, knots), knots
    floor = 0.4 * knots  # a least slope, so that no scores become equal
    margin = np.array([0.5, 1, 2, 4])
    below, above = knots[0] - noise[0] * margin[::-1], knots[-1] + noise[-1] * margin
    grid = np.r_[below, knots, above]
    for _ in range(3):
        excess = np.interp(wanted, blurred(moved, 2**0.5, grid), grid) - knots
        moved = (moved - excess).clip(knots - 2 * noise, knots + 2 * noise)
        moved = floor + isotonic_regression(moved - floor, sample_weight=mass)
    return held_out.scores + np.interp(held_out.scores, knots, moved - knots)


def _noise_at(scores: Floats, fold_scores: Floats) -> Floats:
    """Return the typical deviation of one fold from the mean, at these scores."""
    means, deviations = fold_scores.mean(axis=1), fold_scores.std(axis=1)
    bins = np.array_split(np.argsort(means), min(10, len(means)))
    at, noise = ([np.median(v[rows]) for rows in bins] for v in (means, deviations))
    return np.asarray(np.interp(scores, at, noise) + 1e-12)


def _moments(scores: Floats, weights: Floats) -> tuple[float, float]:
    mean = scores @ weights / weights.sum()
    return mean, np.sqrt((scores - mean) ** 2 @ weights / weights.sum())


def _bandwidth(scores: Floats, weights: Floats) -> float:
    """Return the kernel's width by Silverman's rule of thumb."""
    return float(0.9 * _moments(scores, weights)[1] * effective_count(weights) ** -0.2)
