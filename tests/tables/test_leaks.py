"""A column that alone gives the label away is named, and a merely good one is not."""

import numpy as np
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from sklearn.datasets import make_classification

from imblearn_eus import TableEncoder
from imblearn_eus._tables.leaks import (
    warn_if_resampled,
    warn_of_leaks,
    warn_of_ordered_identifiers,
)
from imblearn_eus.exceptions import LabelLeakWarning, ResampledRowsWarning
from tests.samples import eus_cv

pd = pytest.importorskip("pandas")

RNG = np.random.default_rng(0)
Y = RNG.permutation(np.arange(3000) < 300)
NOISE, LOT = RNG.normal(size=3000), RNG.random(3000)
REASONS = RNG.choice([f"reason {letter}" for letter in "abcdefghijklmno"], 3000)


def check(column, y=Y):
    X = pd.DataFrame({"noise": NOISE[: len(y)], "suspect": column})
    return warn_of_leaks(TableEncoder()._fit_parse(X), y)


def test_a_thinned_majority_counts_by_its_weights():
    X = pd.DataFrame({"state": np.where(LOT < 0.002 + 0.7 * Y, "overdue", "paid")})
    table = TableEncoder()._fit_parse(X)
    with pytest.warns(LabelLeakWarning):
        warn_of_leaks(table, Y)
    warn_of_leaks(table, Y, np.where(Y, 1, 100))


LEAKS = {
    "a copy": np.where(Y, "left", "stayed"),
    "a copy with two slips": Y ^ (np.arange(3000) < 2),
    "a number past a threshold": NOISE + 20 * Y,
    "a number in a band": np.where(Y, NOISE, 20 * np.sign(NOISE) + NOISE),
    "filled in only afterwards": np.where(Y, NOISE, np.nan),
    "a date of leaving": pd.date_range("2020", periods=3000).where(Y),
    "a reason for leaving": np.where(Y, RNG.choice(list("abcdef"), 3000), None),
    "a letter of leaving": np.where(Y, [f"I leave now {n}" for n in range(3000)], None),
    "a reason for 99%": np.where(Y & (LOT < 0.99), REASONS, None),
    "a reason for 85%": np.where(Y & (LOT < 0.85), REASONS, None),
    "a reason for 70%": np.where(Y & (LOT < 0.7), REASONS, "still here"),
    "a reason for 90% and a few others": np.where(LOT < 0.01 + 0.9 * Y, REASONS, None),
    "a refund for 85%": np.where(Y & (LOT < 0.85), np.abs(NOISE), 0),
    "a date for 85%": pd.date_range("2020", periods=3000).where(Y & (LOT < 0.85)),
    "a flag that is right in 95%": Y ^ (LOT < 0.05),
    "a word that is right in 95%": np.where(Y ^ (LOT < 0.05), "closed", "open"),
}


@pytest.mark.parametrize("column", LEAKS.values(), ids=LEAKS)
def test_leaks(column):
    with pytest.warns(LabelLeakWarning, match="The column 'suspect' alone gives"):
        check(column)


def test_a_leak_of_three_classes():
    y = np.arange(90) % 3
    with pytest.warns(LabelLeakWarning, match="'suspect'"):
        check(NOISE[:90] + 20 * y, y)


def test_a_reason_for_one_of_three_classes():
    y = np.where(Y, 2, LOT < 0.4)
    with pytest.warns(LabelLeakWarning, match="'suspect'"):
        check(np.where(Y & (NOISE < 1), REASONS, None), y)


def test_subjects_and_honest_flags_are_no_leak():
    patients = np.arange(3000) // 10
    y = (patients % 10 == 0) ^ (LOT < 0.01)
    assert check([f"p{patient}" for patient in patients], y) is None
    assert check(Y ^ (LOT < 0.15)) is None
    assert check(np.where(Y & (LOT < 0.3), "complained", "no")) is None


@pytest.mark.parametrize("sampler", [SMOTE, ADASYN, BorderlineSMOTE])
def test_interpolated_rows_are_reported(sampler):
    X, y = make_classification(800, 6, weights=[0.9], flip_y=0.05, random_state=0)
    X = pd.DataFrame(X.round(2), columns=list("abcdef")).assign(
        count=np.arange(800) % 7
    )
    assert warn_of_leaks(TableEncoder()._fit_parse(X), y) is None
    X, y = sampler(random_state=0).fit_resample(X, y)
    with pytest.warns(ResampledRowsWarning, match="look resampled"):
        warn_of_leaks(TableEncoder()._fit_parse(X), y)
    with pytest.warns(ResampledRowsWarning):
        eus_cv().fit(X.to_numpy(np.float32), y)


def test_rows_that_line_up_by_nature_are_not_resampled():
    rng = np.random.default_rng(0)
    grid = rng.integers(0, 5, (3000, 3)) / 4
    assert (
        warn_if_resampled(np.where(Y[:, None], grid, rng.random((3000, 3))), Y) is None
    )
    # Counts that are multiples of one another, and have been standardised.
    counts = rng.integers(0, 40, (3000, 1)) * [1, 2, 3] + 500 * rng.integers(
        0, 2, (3000, 3)
    )
    assert (
        warn_if_resampled(
            np.where(
                Y[:, None],
                counts / 7.3,
                LOT[:, None] ** [1, 2, 9] * 100 + rng.random((3000, 3)),
            ),
            Y,
        )
        is None
    )
    # Age, tenure and the time since a purchase all grow alike between two visits.
    visits = np.repeat(100 * rng.random((300, 3)), 10, axis=0) + LOT[:, None]
    assert warn_if_resampled(visits, np.arange(3000) < 300) is None


def test_a_strong_column_and_copied_rows_are_no_leak():
    assert check(NOISE + 3.5 * Y) is None
    assert check(NOISE + 4.5 * Y) is None
    assert check(np.repeat(NOISE[:1000], 3), np.repeat(Y[:1000], 3)) is None


def test_a_dropped_numbering_is_reported_if_it_is_related_to_the_label():
    ranks = (NOISE + Y).argsort().argsort()
    X = pd.DataFrame({"x": NOISE, "row": range(3000), "id": ranks, "rank": ranks})
    with pytest.warns(UserWarning, match="'rank' is left out") as caught:
        warn_of_ordered_identifiers(X, TableEncoder()._fit_parse(X), Y)
    assert len(caught) == 1
