"""A column that alone gives the label away is named, and a merely good one is not."""

import numpy as np
import pytest

from imblearn_eus import TableEncoder
from imblearn_eus._tables.leaks import warn_of_leaks, warn_of_telling_numberings
from imblearn_eus.exceptions import LabelLeakWarning

pd = pytest.importorskip("pandas")

RNG = np.random.default_rng(0)
Y = RNG.permutation(np.arange(3000) < 300)
NOISE = RNG.normal(size=3000)


def check(column, y=Y):
    X = pd.DataFrame({"noise": NOISE[: len(y)], "suspect": column})
    return warn_of_leaks(TableEncoder().fit_parse(X), y)


LEAKS = {
    "a copy": np.where(Y, "left", "stayed"),
    "a copy with two slips": Y ^ (np.arange(3000) < 2),
    "a number past a threshold": NOISE + 20 * Y,
    "a number in a band": np.where(Y, NOISE, 20 * np.sign(NOISE) + NOISE),
    "filled in only afterwards": np.where(Y, NOISE, np.nan),
    "a date of leaving": pd.date_range("2020", periods=3000).where(Y),
    "a reason for leaving": np.where(Y, RNG.choice(list("abcdef"), 3000), None),
    "a letter of leaving": np.where(Y, [f"I leave now {n}" for n in range(3000)], None),
}


@pytest.mark.parametrize("column", LEAKS.values(), ids=LEAKS)
def test_leaks(column):
    with pytest.warns(LabelLeakWarning, match="The column 'suspect' alone gives"):
        check(column)


def test_a_leak_of_three_classes():
    y = np.arange(90) % 3
    with pytest.warns(LabelLeakWarning, match="'suspect'"):
        check(NOISE[:90] + 20 * y, y)


def test_a_strong_column_and_copied_rows_are_no_leak():
    assert check(NOISE + 3.5 * Y) is None
    assert check(np.repeat(NOISE[:1000], 3), np.repeat(Y[:1000], 3)) is None


def test_a_dropped_numbering_is_reported_if_it_is_related_to_the_label():
    ranks = (NOISE + Y).argsort().argsort()
    X = pd.DataFrame({"x": NOISE, "row": range(3000), "id": ranks, "rank": ranks})
    with pytest.warns(UserWarning, match="'rank' is left out") as caught:
        warn_of_telling_numberings(X, TableEncoder().fit_parse(X), Y)
    assert len(caught) == 1
