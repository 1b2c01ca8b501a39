"""How columns are read and encoded."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("pandas")

import pandas as pd

from imblearn_eus import compare
from imblearn_eus._tables import cells
from imblearn_eus._tables.format_1 import TableEncoder
from imblearn_eus._tables.old_schema import Spelling, read_columns


def read(values, name="x"):
    return read_columns(pd.DataFrame({name: values, "other": 0.5}))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", [1.5, None], "numeric"),
        ("x", [" 1.5", "2e3", "n/a", ""], "numeric"),
        ("x", [True, False, None], "numeric"),
        ("x", pd.array([1, None], dtype="Int64"), "numeric"),
        ("x", pd.to_timedelta([1, 2], unit="D"), "numeric"),
        ("paid", np.arange(20) ** 2, "numeric"),
        (0, np.arange(20), "numeric"),
        ("x", ["a", "b", "1"], "categorical"),
        ("x", ["18-25", "26-40"], "categorical"),
        ("x", pd.Categorical([1, 2]), "categorical"),
        ("x", ["2024-01-31", None], "date"),
        ("x", pd.date_range("2024-01-01", periods=2, tz="Asia/Seoul"), "date"),
        ("x", ["checked", None], "categorical"),
        ("x", ["checked", "checked"], "dropped"),
        ("Unnamed: 0", np.arange(20) * 3, "dropped"),
        ("index", np.arange(20) * 3, "dropped"),
        ("x", [None, None], "dropped"),
        ("x", np.arange(20), "dropped"),
        ("customerID", np.arange(20) ** 2, "dropped"),
        ("x", [f"C-{row}" for row in range(20)], "dropped"),
    ],
)
def test_kind_of_column(name, values, kind):
    assert name in read(values, name).by_kind()[kind]


@pytest.mark.parametrize(
    "values",
    [
        ["1", "?", "3"],
        ["1", *["?"] * 20],
        ["1", "#DIV/0!", "3"],
        ["1", "2,5", "3,5"],
        ["1", "1 200", "3 400"],
        ["1", "$5", "$6"],
        ["1", "5%", "6%"],
        ["1", "5 kg", "6 kg"],
        ["1", "inf", "3"],
        ["2024-01-31", "soon", "2024-02-01"],
        ["01/01/2024", "01/02/2024", "03/04/2024"],
    ],
)
def test_numbers_and_dates_never_silently_become_categories(values):
    with pytest.raises(cells.CellError, match="Column 'x', row 1"):
        read(values)


@pytest.mark.parametrize(
    "text", ["2024/01/31", "31/01/2024", "1/31/2024", "31.01.2024 00:00", "31 Jan 2024"]
)
def test_spellings_of_a_date(text):
    dates = cells.to_dates(pd.Series([text]), read([text]).dates["x"])
    assert dates[0] == pd.Timestamp("2024-01-31", tz="UTC")


def test_decimal_and_thousands_marks_must_be_in_their_places():
    numbers = cells.to_numbers(pd.Series(["1.234,5", "-0,5", "7"]), ",", ".")
    assert numbers.tolist() == [1234.5, -0.5, 7]
    for marks in [(",", ""), (",", ".")]:
        with pytest.raises(cells.CellError, match=r"'1\.5'"):
            cells.to_numbers(pd.Series(["1.5"]), *marks)


def test_tables_that_cannot_be_read():
    with pytest.raises(ValueError, match="More than one column is named 'a'"):
        read_columns(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(ValueError, match=r"no column to learn from\. 'a' is empty"):
        read_columns(pd.DataFrame({"a": [None]}))


def test_the_encoder_learns_from_training_rows_and_finds_columns_by_name():
    encoder = TableEncoder(["n"], {"day": "%d/%m/%Y"}, ["kind"], standardize=True)
    days = ["01/01/2001", "01/01/2002", "01/01/2003"]
    encoder.fit(pd.DataFrame({"n": [1, 2, 9], "day": days, "kind": ["a", "B ", "b"]}))
    new = pd.DataFrame({"kind": ["A", "new"], "day": [days[1], None], "n": [None, 4]})
    expected = [[(2 - 4) / np.std([1, 2, 9]), 0, 1, 0], [0, 0, 0, 0]]
    assert_allclose(encoder.transform(new), expected, atol=1e-9)
    assert encoder.get_feature_names_out()[-1] == "category__kind_b"
    with pytest.raises(ValueError, match=r"lacks the columns \['n'\]"):
        encoder.transform(new.drop(columns="n"))


def test_the_encoder_bounds_the_number_of_categories():
    names = pd.DataFrame({"name": [f"n{row}" for row in range(200)]})
    assert TableEncoder([], {}, ["name"]).fit_transform(names).shape == (200, 64)


def test_case_is_merged_with_a_warning_unless_the_column_is_declared():
    genes = ["AA", "Aa", "aa", "B"]
    with pytest.warns(UserWarning, match=r"\['AA', 'Aa', 'aa'\] are read as one"):
        assert read(genes).categorical == ["x"]
    frame = pd.DataFrame({"x": pd.Categorical(genes * 10)})
    y = frame["x"] == "aa"
    assert compare(frame, y, methods=["eus"], cv=2).scores["g_mean"].min() == 1


@pytest.mark.parametrize("form", ["{}kg", "{} mmHg", "USD {}", "₹{}.50"])
def test_numbers_with_any_unit_become_categories_only_with_a_warning(form):
    with pytest.warns(UserWarning, match="if they are numbers, remove the unit"):
        read([form.format(60 + row % 15) for row in range(40)])


@pytest.mark.parametrize(
    ("form", "cell"), [("%b-%Y", "Jan-2020"), ("%Y%m%d", "20200131")]
)
def test_a_given_date_format_makes_dates_of_what_fits_it(form, cell):
    frame = pd.DataFrame({"day": [cell], "n": ["12"]})
    columns = read_columns(frame, Spelling(date_format=form))
    assert (columns.dates, columns.numeric) == ({"day": form}, ["n"])


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f"])
def test_any_space_can_mark_thousands(space):
    assert cells.to_numbers(pd.Series([f"1{space}200"]), ".", space).tolist() == [1200]
