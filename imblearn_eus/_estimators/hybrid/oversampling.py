"""Balancing the classes with an imbalanced-learn over-sampler."""

import numpy as np
from imblearn.over_sampling import RandomOverSampler

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.seeds import seed_estimator
from imblearn_eus._data.labels import MINORITY, Target
from imblearn_eus._data.rows import numeric_rows
from imblearn_eus._fit.classifiers import ClassifierLearner
from imblearn_eus._fit.learners import FoldData
from imblearn_eus._model.committees import Committee


def check_sampler(sampler: Estimator, weighted: bool, n_minority: int) -> None:
    """Refuse a sampler that cannot work on a training part of this kind."""
    name = type(sampler).__name__
    if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
        raise ValueError(
            f"sampler must be an imbalanced-learn over-sampler; got {sampler!r}."
        )
    if weighted and not isinstance(sampler, RandomOverSampler):
        raise ValueError(
            f"sample_weight cannot follow the new rows that {name} makes. Fit "
            "without it, or use RandomOverSampler."
        )
    for parameter in ("k_neighbors", "n_neighbors"):
        k = getattr(sampler, parameter, None)
        if isinstance(k, int) and n_minority <= k:
            raise ValueError(
                f"{name}({parameter}={k}) needs {k + 1} minority rows to train on, "
                f"but one fold has {n_minority}. Lower {parameter}, or use "
                "RandomOverSampler."
            )


def fit_balanced(
    learner: ClassifierLearner, sampler: Estimator, X: Table, target: Target, seed: int
) -> Committee:
    """Over-sample the rows, and fit one member on them."""
    rows = np.arange(X.shape[0])
    sampler, labels = seed_estimator(sampler, seed), target.labels_of(rows)
    if type(sampler) is RandomOverSampler and sampler.shrinkage is None:
        sampler.fit_resample(rows[:, np.newaxis], labels)
        return learner.fit_repeated(
            FoldData.whole(X, target, [seed]), sampler.sample_indices_
        )
    X = _fractional(X) if learner.numeric else X
    X, target = _resample(sampler, X, target, labels)
    return learner.fit(FoldData.whole(X, target, [seed]))


def _fractional(X: Table) -> Table:
    """Make whole numbers floats, since a sampler casts its new rows to X's type."""
    if hasattr(X, "iloc"):  # stays a frame, for samplers that go by name or category
        whole = [name for name, dtype in X.dtypes.items() if dtype.kind in "biu"]
        return X.astype(dict.fromkeys(whole, np.float64))
    return numeric_rows(X)


def _resample(
    sampler: Estimator, X: Table, target: Target, labels: Array
) -> tuple[Table, Target]:
    if hasattr(X, "schema"):  # imbalanced-learn cannot rebuild a polars frame
        cells, new_labels = sampler.fit_resample(X.to_numpy(), labels)
        new_X = type(X)(cells, schema=X.columns, orient="row")
    else:
        new_X, new_labels = sampler.fit_resample(X, labels)
    codes = (new_labels != target.order.by_code[MINORITY]).astype(np.int8)
    weights = target.weights
    if weights is not None:
        weights = weights[sampler.sample_indices_]
    return new_X, Target(target.order, codes, np.bincount(codes), weights)
