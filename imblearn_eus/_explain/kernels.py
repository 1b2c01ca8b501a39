"""Sharing out the score of RBF SVMs among their features.

The features move together from a Gaussian cloud of typical rows to the row itself,
while the cloud shrinks to a point. A feature's part is what its own movement changes
on the way. This is close to its Shapley value, and needs only matrix products,
because the mean of an RBF kernel over a Gaussian is another RBF kernel.
"""

import numpy as np

from imblearn_eus._base.aliases import Floats
from imblearn_eus._svm.blend import Blend

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_UNDERFLOW = -80


def blend_contributions(blend: Blend, X: Floats, reference: Floats) -> Floats:
    """Return each feature's part in the blend's score, for each row."""
    total = np.zeros(X.shape)
    for ranked in {term.ranked for term in blend.terms}:
        rows, typical = (
            blend.scaler.transform(each, ranked) for each in (X, reference)
        )
        mean, variance = typical.mean(axis=0), typical.var(axis=0)
        for term in blend.terms:
            if term.ranked == ranked:
                scale = term.feature_weights * np.sqrt(term.gamma)
                vectors = blend.vectors[ranked][term.svm.support]
                total += kernel_contributions(
                    (rows - mean) * scale,
                    (vectors - mean) * scale,
                    term.svm.coef,
                    variance * scale**2,
                )
    return total * blend.factor


def kernel_contributions(
    X: Floats, vectors: Floats, coef: Floats, variance: Floats
) -> Floats:
    """Share out ``sum(coef * exp(-|x - vectors|**2))``, from a cloud at the origin."""
    n_features, squares = X.shape[1], vectors**2
    moments = coef[:, None] * np.hstack([vectors, squares, np.ones((len(coef), 1))])
    total = np.zeros(X.shape)
    for time, weight in zip((_NODES + 1) / 2, _WEIGHTS / 2, strict=True):
        centre, width = time * X, 1 / (1 + 2 * (1 - time) * variance)
        exponent = (2 * centre * width) @ vectors.T
        exponent -= squares @ width - np.log(width).sum() / 2
        exponent -= (centre**2 @ width)[:, None]
        kernel = np.exp(exponent.clip(_UNDERFLOW, 0, out=exponent), out=exponent)
        first, second, mass = np.split(
            kernel @ moments, [n_features, 2 * n_features], 1
        )
        # These are the sums of the offsets from the vectors, and of their squares.
        offset = centre * mass - first
        squared = centre * (offset - first) + second
        from_moving = -2 * width * offset * X
        from_shrinking = variance * width * (mass - 2 * width * squared)
        total += weight * (from_moving + from_shrinking)
    return total
