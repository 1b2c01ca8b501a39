"""The encoder that models of format 1 hold still reads cells as it did."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("pandas")

import pandas as pd
from sklearn import clone

from imblearn_eus._tables.format_1 import TableEncoder

DAYS = ["01/01/2001", "01/01/2002", "01/01/2003"]
ROWS = pd.DataFrame({"n": [1, 2, 9], "day": DAYS, "kind": ["a", "B ", "None"]})


@pytest.fixture
def encoder():
    return TableEncoder(["n"], {"day": "%d/%m/%Y"}, ["kind"]).fit(ROWS)


def test_cells_are_read_as_they_were(encoder):
    new = pd.DataFrame(
        {
            "kind": ["A", "none", "n/a"],
            "day": [DAYS[0], None, DAYS[2]],
            "n": ["NA", "\u22124", "true"],
        }
    )
    expected = [[2, 31, 1, 0, 0], [-4, 32, 0, 0, 1], [1, 33, 0, 0, 0]]
    assert_allclose(encoder.transform(new), expected, atol=0.003)
    parsed = ROWS.assign(day=pd.to_datetime(DAYS, dayfirst=True))
    assert_allclose(encoder.transform(parsed), encoder.transform(ROWS))


@pytest.mark.parametrize(("name", "cell"), [("n", "$5"), ("day", "2002-01-01")])
def test_what_was_refused_is_refused(encoder, name, cell):
    with pytest.raises(ValueError, match=f"Column '{name}', row 0"):
        encoder.transform(ROWS.assign(**{name: cell}))
    with pytest.raises(ValueError, match=rf"lacks the columns \['{name}'\]"):
        encoder.transform(ROWS.drop(columns=name))


def test_a_clone_can_be_fitted_again(encoder):
    out = clone(encoder).set_params(standardize=True).fit_transform(ROWS)
    assert_allclose(out[:, 0], np.array([-3, -2, 5]) / np.std([1, 2, 9]))
