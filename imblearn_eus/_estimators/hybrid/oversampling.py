"""Balancing the classes with an imbalanced-learn over-sampler."""

from dataclasses import replace

import numpy as np
from imblearn.over_sampling import RandomOverSampler
from sklearn.base import clone
from sklearn.svm import SVC

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._data.rows import numeric_rows
from imblearn_eus._data.target import MINORITY, Target
from imblearn_eus._svm.settings import class_weights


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


def oversample(
    sampler: Estimator, svm: Estimator, X: Table, target: Target
) -> tuple[Estimator, Table, Target, Array]:
    """Return the SVM, data and row numbers that stand for the balanced set."""
    rows = np.arange(X.shape[0])
    labels = target.labels_of(rows)
    if type(sampler) is not RandomOverSampler or sampler.shrinkage is not None:
        X = _fractional(X) if isinstance(svm, SVC) else X
        X, target = _resample(sampler, X, target, labels)
        return svm, X, target, np.arange(X.shape[0])

    sampler.fit_resample(rows[:, np.newaxis], labels)
    drawn = sampler.sample_indices_
    if type(svm) is not SVC:
        return svm, X, target, drawn
    # To an SVC, k copies of a row are that row with weight k: a far smaller problem.
    weights = target.weights_of(rows) * np.bincount(drawn, minlength=len(rows))
    weights *= class_weights(svm, target, drawn)[target.codes]
    svm = clone(svm).set_params(class_weight=None)
    return svm, X, replace(target, weights=weights), rows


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
