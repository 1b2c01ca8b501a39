"""Encoders of formats 1 and 2 go on reading cells as they did."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from imblearn_eus._model.old_formats import tables
from imblearn_eus.exceptions import SchemaDriftWarning
from tests.tables.columns import encode, pd


@pytest.mark.parametrize("scaler", ["passthrough", StandardScaler()])
def test_format_1_gives_what_its_column_transformer_gave(scaler):
    def old_parse(X):
        days = pd.to_datetime(X["day"], dayfirst=True) - pd.Timestamp(0)
        years = days / pd.Timedelta(days=365.25)
        return pd.concat([X["n"], years, X["kind"].str.lower()], axis="columns")

    days = ["01/02/2001", "01/02/2002", "01/02/2003", None, "03/04/2009", "05/06/2004"]
    X = pd.DataFrame({"kind": [*"aabbc", "None"], "day": days, "n": [1, 2, 9] * 2})
    one_hot = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3)
    numbers = make_pipeline(SimpleImputer(strategy="median"), scaler)
    old = ColumnTransformer([("number", numbers, [0, 1]), ("category", one_hot, [2])])
    state = {"numeric": ["n"], "dates": {"day": "%d/%m/%Y"}, "categorical": ["kind"]}
    state |= {
        "keep_case": (),
        "standardize": False,
        "transformer_": old.fit(old_parse(X)),
    }
    encoder = tables._encoder(state)
    new = X.assign(kind=[*"AbxC", "none", "a"], day=[*days[1:], "01/02/2030"], n=np.nan)
    assert_allclose(encoder.transform(new), old.transform(old_parse(new)))
    assert clone(encoder).fit(X).columns_ == encoder.columns_


def format_2(kind, unit="", date_format=None):
    spelling = SimpleNamespace(
        decimal=".", thousands="", date_format=date_format, missing=()
    )
    old = {"name": "x", "kind": kind, "spelling": spelling, "unit": unit}
    return {"x": tables._column(old)}


def test_format_2_takes_bare_numbers_for_its_units():
    assert encode(["01:00"], [90], kinds=format_2("numeric", "seconds"))["x"][0] == 90
    with pytest.warns(SchemaDriftWarning, match=r"0\.25 is read as 0\.25%"):
        assert encode(["5%"], [0.25], kinds=format_2("numeric", "%"))["x"][0] == 0.25


def test_format_2_keeps_its_marks_and_its_century():
    with pytest.raises(ValueError, match=r"row 0 '\?'"):
        encode([1], ["?"], kinds=format_2("numeric"))
    out = encode(["16-Mar-39", "16-Mar-75"], kinds=format_2("date", "", "%d-%b-%y"))
    assert out["x_trend"].astype(int).tolist() == [2039, 1975]
