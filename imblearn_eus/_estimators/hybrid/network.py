"""The hybrid's default network, and a quicker way to train it.

On a network this small, ``MLPClassifier.fit`` spends most of its time on checks and
bookkeeping for each batch. The loop here takes the same steps from the same random
numbers, with all parameters in one array, and hands the result to an ``MLPClassifier``.
"""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.seeds import fit_reproducibly
from imblearn_eus._base.user_warnings import warn

_HIDDEN = 32
_BATCH_ROWS = 200  # MLPClassifier's default
_EPS = np.finfo(np.float64).eps


def default_ann() -> MLPClassifier:
    """Return a small network that stops by its own criterion on scaled data."""
    return MLPClassifier(
        (_HIDDEN,), alpha=0.1, learning_rate_init=0.01, tol=1e-3, max_iter=2000
    )


def train(ann: MLPClassifier, X: Table, y: Array, weights: Floats) -> MLPClassifier:
    """Do what ``fit`` does to a seeded default network. The labels are 0 and 1."""
    rng = np.random.RandomState(ann.random_state)
    network, losses, n_idle = _Network(ann, X.shape[1], rng), [np.inf], 0
    for loss in islice(network.epochs(X, y, weights, rng), ann.max_iter):
        n_idle = n_idle + 1 if loss > min(losses) - ann.tol else 0
        losses.append(loss)
        if n_idle > ann.n_iter_no_change:
            break
    else:
        message = f"The network had not converged after {ann.max_iter} epochs."
        warn(f"{message} Scale the features.", ConvergenceWarning)
    if not np.isfinite(network.parameters).all():
        raise ValueError("The network's weights overflowed. Scale the features.")
    # A token fit on two rows sets up all that is not learned.
    settings = ann.get_params()
    fit_reproducibly(ann.set_params(tol=1e9, n_iter_no_change=1), X[[0, 0]], [0, 1])
    ann.set_params(**settings)
    first, second, first_bias, second_bias = map(np.array, _layers(network.parameters))
    ann.coefs_ = [first, second[:, np.newaxis]]
    ann.intercepts_ = [first_bias, second_bias]
    ann.loss_curve_, ann.loss_, ann.best_loss_ = losses[1:], losses[-1], min(losses)
    ann.n_iter_, ann.t_ = len(losses) - 1, (len(losses) - 1) * len(y)
    return ann


def _layers(flat: Floats) -> list[Floats]:
    """Return views of both layers' weights, and then of their biases."""
    first, *others = np.split(flat, [-2 * _HIDDEN - 1, -_HIDDEN - 1, -1])
    return [first.reshape(-1, _HIDDEN), *others]


class _Network:
    """A layer of rectified units and a logistic output, trained by Adam."""

    def __init__(
        self, ann: MLPClassifier, n_features: int, rng: np.random.RandomState
    ) -> None:
        self.ann, self.steps = ann, count(1)
        state = np.zeros((4, (n_features + 2) * _HIDDEN + 1))
        self.parameters, self.gradient, self.mean, self.square = state
        self.layers, self.gradients = _layers(self.parameters), _layers(self.gradient)
        for place, fan in enumerate([n_features + _HIDDEN, _HIDDEN + 1]):
            for part in self.layers[place::2]:
                part[:] = rng.uniform(-np.sqrt(6 / fan), np.sqrt(6 / fan), part.shape)

    def epochs(
        self, X: Table, y: Array, weights: Floats, rng: np.random.RandomState
    ) -> Iterator[float]:
        """Pass over the shuffled rows again and again, and yield each pass's loss."""
        order, outputs = np.arange(len(y)), np.empty(len(y))
        starts = np.arange(0, len(y), _BATCH_ROWS)
        sizes = np.diff(starts, append=len(y))
        while True:
            order = order[rng.permutation(len(y))]
            labels, totals = (
                y[order].astype(float),
                np.add.reduceat(weights[order], starts),
            )
            shares, penalties = weights[order] / totals.repeat(sizes), []
            for start, total in zip(starts.tolist(), totals.tolist(), strict=True):
                batch = slice(start, start + _BATCH_ROWS)
                outputs[batch] = self._backpropagate(
                    X[order[batch]], labels[batch], shares[batch]
                )
                penalties.append(self._penalise(self.ann.alpha / total))
                self._step()
            likelihoods = np.where(labels, outputs, 1 - outputs).clip(_EPS, 1 - _EPS)
            by_batch = penalties - np.add.reduceat(shares * np.log(likelihoods), starts)
            yield float(by_batch @ sizes / len(y))

    def _backpropagate(self, X: Table, labels: Floats, shares: Floats) -> Floats:
        """Set the gradient to that of a batch's log loss, and return its outputs."""
        first, second, first_bias, second_bias = self.layers
        hidden = X @ first
        hidden += first_bias
        active = (hidden > 0).astype(float)
        hidden *= active
        outputs: Floats = expit(hidden @ second + second_bias)
        errors = (outputs - labels) * shares
        self.gradients[1][:], self.gradients[3][0] = errors @ hidden, errors.sum()
        self.gradients[2][:] = errors @ active * second
        active *= errors[:, np.newaxis]
        self.gradients[0][:] = X.T @ active * second
        return outputs

    def _penalise(self, strength: float) -> float:
        """Add the gradient of the weights' L2 penalty, and return that penalty."""
        weights = self.parameters[: -_HIDDEN - 1]
        self.gradient[: len(weights)] += strength * weights
        return strength * float(weights @ weights) / 2

    def _step(self) -> None:
        ann, t = self.ann, next(self.steps)
        self.mean += (1 - ann.beta_1) * (self.gradient - self.mean)
        self.square += (1 - ann.beta_2) * (self.gradient**2 - self.square)
        rate = ann.learning_rate_init * (1 - ann.beta_2**t) ** 0.5 / (1 - ann.beta_1**t)
        self.parameters -= rate * self.mean / (np.sqrt(self.square) + ann.epsilon)
