"""Tests of the differences between methods: arrays in, numbers out."""

import numpy as np
from scipy.stats import friedmanchisquare, rankdata, studentized_range
from scipy.stats import t as student_t

from imblearn_eus._base.aliases import Floats

ALPHA = 0.05


def corrected_error(values: Floats, test_to_train: float) -> float:
    """Return the standard error of a mean over folds whose training rows overlap.

    Nadeau and Bengio's correction adds the ratio of test to training rows to 1 / n.
    """
    if len(values) < 2:
        return np.nan
    return float(np.sqrt((1 / len(values) + test_to_train) * np.var(values, ddof=1)))


def half_interval(values: Floats, test_to_train: float) -> float:
    """Return half the width of the corrected 95% interval of the mean."""
    quantile = student_t.ppf(1 - ALPHA / 2, len(values) - 1)
    return float(quantile * corrected_error(values, test_to_train))


def corrected_t_test(differences: Floats, test_to_train: float) -> float:
    """Return the two-sided p-value that paired scores have the same mean."""
    error = corrected_error(differences, test_to_train)
    if error == 0:
        return 0.0 if differences.any() else 1.0
    return float(
        2 * student_t.sf(abs(differences.mean()) / error, len(differences) - 1)
    )


def holm(p_values: Floats) -> Floats:
    """Adjust p-values by Holm's method. A NaN stays, and does not count as a test."""
    n_tests = np.count_nonzero(~np.isnan(p_values))
    rising = np.argsort(p_values)[:n_tests]
    stepped = np.maximum.accumulate(p_values[rising] * np.arange(n_tests, 0, -1))
    adjusted = np.full(len(p_values), np.nan)
    adjusted[rising] = np.minimum(stepped, 1)
    return adjusted


def signed_rank_test(differences: Floats) -> tuple[float, float]:
    """Return Wilcoxon's statistic and exact two-sided p-value. Zeros are left out.

    Equal differences share their mean rank, and the p-value counts all assignments of
    signs to those ranks. SciPy would turn to an approximation on any tie.
    """
    if len(differences) < 2:
        return np.nan, np.nan
    differences = differences[differences != 0]
    doubled = np.rint(2 * rankdata(np.abs(differences))).astype(int)
    smaller = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    chances = np.zeros(smaller + 1)  # of each sum of the positive ranks, up to that
    chances[0] = 1
    for rank in doubled:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return float(smaller / 2), float(min(2 * chances.sum(), 1))


def friedman(table: Floats) -> tuple[float, float]:
    """Return Friedman's chi-square and p-value for data sets (rows) by methods."""
    n_datasets, n_methods = table.shape
    if n_datasets < 2 or n_methods < 3:
        return np.nan, np.nan
    if not np.ptp(table, axis=1).any():  # scipy would divide 0 by 0
        return 0.0, 1.0
    statistic, p_value = friedmanchisquare(*table.T)
    return float(statistic), float(p_value)


def critical_difference(n_datasets: int, n_methods: int) -> float:
    """Return the gap in mean rank at which Nemenyi's test reaches the 5% level."""
    q = studentized_range.ppf(1 - ALPHA, n_methods, np.inf)
    return float(q * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets)))
