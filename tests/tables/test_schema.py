"""Which kind each column is given, and which cells are refused."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("pandas")

import pandas as pd

from imblearn_eus import TableEncoder
from imblearn_eus._tables.cells import CellError
from imblearn_eus._tables.schema import infer_schema, to_typed_frame

RNG = np.random.default_rng(0)
RISING = 50_000 + np.cumsum(RNG.integers(1, 900, 300))
IDENTIFIER = "dropped (an identifier)"
NUMBERING = "dropped (a row number)"


def fit(values, name="x", **parameters):
    return TableEncoder(**parameters).fit(pd.DataFrame({name: values, "other": 1}))


def first_output(values, **parameters):
    return TableEncoder(**parameters).fit_transform(pd.DataFrame({"x": values}))[:, 0]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1.5, None], "numeric"),
        ([" 1.5", "2e3", "n/a", "", "None"], "numeric"),
        ([True, False, None], "numeric"),
        (["true", "FALSE"], "numeric"),
        ([Decimal("1.5"), None], "numeric"),
        (pd.array([1, None], dtype="Int64"), "numeric"),
        (["a", "b", "1"], "categorical"),
        (["true", "false", "maybe"], "categorical"),
        (["01", "03", "12"], "categorical"),
        (["18-25", "26-40"], "categorical"),
        (["18_25", "26_40"], "categorical"),
        (["2011-12", "2012-13"], "categorical"),
        (["0", "1", "2", "3+"], "categorical"),
        (["2", "4", "more"] * 2, "categorical"),
        (["<1", *map(str, range(1, 21)), ">20"] * 2, "categorical"),
        (["82-86-83", "20-45-77"], "categorical"),
        (["1st", "2nd", "3rd"], "categorical"),
        (["1.2.3", "1.10.0"], "categorical"),
        (["250.8", "401", "428", "38", "V57", "V45", "E909"], "categorical"),
        (
            [f"{row}{seat}" for row in range(1, 9) for seat in "ABCDF"] * 2,
            "categorical",
        ),
        (pd.Categorical([1, 2]), "categorical"),
        (pd.cut([1, 5, 9], 3), "categorical"),
        (["checked", None], "categorical"),
        (["none", None], "categorical"),
        (["2024-01-31", None], "date"),
        (["2022-01", "2022-02"], "date"),
        ([dt.date(2024, 1, 31), None], "date"),
        (pd.date_range("2024-01-01", periods=2, tz="Asia/Seoul"), "date"),
        (pd.period_range("2022-01", periods=2, freq="M"), "date"),
        ([f"please call me back at {hour}" for hour in range(20)], "text"),
        ([f"https://shop.example/item/{n}" for n in range(20)], "text"),
        ([f"请尽快给我回电话{n}" for n in range(20)], "text"),
        (["checked", "checked"], "dropped (constant)"),
        ([None, None], "dropped (empty)"),
        ([np.nan, np.nan], "dropped (empty)"),
        (["NA", ""], "dropped (empty)"),
    ],
)
def test_kind_of_column(values, kind):
    assert fit(values).columns_["x"] == kind


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("account_no", RISING, IDENTIFIER),
        ("account_no", RNG.permutation(RISING), IDENTIFIER),
        ("account", RISING, NUMBERING),
        ("account", RISING.astype(str), NUMBERING),
        ("account", RNG.permutation(900)[:300], NUMBERING),
        ("x", np.arange(20), NUMBERING),
        ("Unnamed: 0", np.arange(20) * 3, IDENTIFIER),
        ("customerID", np.arange(20) ** 2, IDENTIFIER),
        ("x", [f"C-{row}" for row in range(20)], IDENTIFIER),
        ("x", [f"Customer {row}" for row in range(20)], IDENTIFIER),
        ("x", [f"{row:05}" for row in range(20)], IDENTIFIER),
        ("x", pd.Categorical([f"C-{row}" for row in range(20)]), IDENTIFIER),
        ("x", [f"jo.lee@shop{row}.example" for row in range(20)], IDENTIFIER),
        ("store_id", np.arange(60) % 7, "categorical"),
        ("paid", np.arange(300) ** 2, "numeric"),
        ("income", np.sort(RNG.normal(5e6, 1e6, 300).astype(int)), "numeric"),
        ("income", RNG.permutation(RISING), "numeric"),
        ("timestamp", RISING, "numeric"),
        (0, np.arange(20), "numeric"),
    ],
)
def test_identifiers_are_dropped_and_measurements_kept(name, values, kind):
    assert fit(values, name).columns_[name] == kind


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234,5", "-0,5", "7"], [1234.5, -0.5, 7]),
        (["1,234.5", "1,00,000"], [1234.5, 100_000]),
        (["1,234,567", "1,200"], [1_234_567, 1200]),
        (["1\u202f200", "3\u00a0400,5"], [1200, 3400.5]),
        (["1\u2019200.5", "\u22123"], [1200.5, -3]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.560", "2.125"], [1.56, 2.125]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["5%", "6.5 %"], [5, 6.5]),
        ([f"{n} kg" for n in range(12)], list(range(12))),
        (["1 year", *(f"{n} years" for n in range(2, 13))], list(range(1, 13))),
        (["01:30", "1 days 00:00:01.5"], [5400, 86401.5]),
        ([dt.time(1, 30), dt.time(0, 0, 2)], [5400, 2]),
        (
            pd.Series([dt.timedelta(days=1), dt.timedelta(0, 2)], dtype=object),
            [86400, 2],
        ),
    ],
)
def test_spellings_of_numbers(cells, numbers):
    assert first_output(cells).tolist() == numbers


def test_one_column_settles_the_marks_of_another():
    X = pd.DataFrame({"price": ["1.560", "980"], "rate": ["0,5", "1,25"]})
    assert TableEncoder().fit_transform(X).tolist() == [[1560, 0.5], [980, 1.25]]


def test_the_marks_are_kept_for_later_rows():
    encoder = TableEncoder(thousands=".").fit(pd.DataFrame({"x": ["1.560", "980"]}))
    assert encoder.transform(pd.DataFrame({"x": ["1.560", 2.5]})).tolist() == [
        [1560],
        [2.5],
    ]
    with pytest.raises(CellError, match=r"'1\.5'"):
        encoder.transform(pd.DataFrame({"x": ["1.5"]}))


@pytest.mark.parametrize("cell", ["?", "-999", "-999.00", -999])
def test_marks_of_a_missing_cell(cell):
    assert first_output([1, cell, 3], missing=["?", "-999"]).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        *("2024/01/31", "31/01/2024", "1/31/2024", "31.01.2024 00:00", "31 Jan 2024"),
        *("1/31/24", "31-Jan-24", "January 31, 2024", "2024-01-31T09:00:00+09:00"),
    ],
)
def test_spellings_of_a_date(text):
    X = pd.DataFrame({"x": [text]})
    assert to_typed_frame(X, infer_schema(X))["x"][0] == pd.Timestamp(
        "2024-01-31", tz="UTC"
    )


@pytest.mark.parametrize("frequency", ["W", "M", "Q"])
def test_a_period_is_its_first_day_as_text_too(frequency):
    periods = pd.period_range("2022-01-03", periods=6, freq=frequency)
    expected = first_output(periods.to_timestamp())
    assert_array_equal(first_output(periods), expected)
    assert_array_equal(first_output(periods.astype(str)), expected)


def test_the_date_format_is_kept_for_rows_that_do_not_show_it():
    encoder = fit(["31/01/2024", "01/02/2024 10:30", "01/03/2024"])
    rows = [{"x": day, "other": 1} for day in ("01/02/2024", dt.date(2024, 2, 1))]
    assert_array_equal(*encoder.transform(pd.DataFrame(rows)))


@pytest.mark.parametrize("cell", ["20200131", 20200131])
def test_a_given_date_format_makes_dates_of_what_fits_it(cell):
    columns = fit([cell], date_format="%Y%m%d").columns_
    assert columns == {"x": "date", "other": "numeric"}


@pytest.mark.parametrize(
    "values",
    [
        ["1", "?", "3"],
        ["1", *["?"] * 20],
        ["1", "#DIV/0!", "3"],
        ["1", "one", "3"],
        ["1.5", "<0.5", "3.5"],
        ["1.5", "2,5", "3.5"],
        ["1", "1,200", "3,400"],
        ["$1", "€5", "$6"],
        ["1", "5 kg", "6"],
        ["1", "inf", "3"],
        [1, np.inf, 3],
        ["2024-01-31", "today", "2024-02-01"],
        ["2024-01-31", "2024-02-30", "2024-02-01"],
        ["01/01/2024", "01/02/2024", "03/04/2024"],
        ["a", ["b", "c"], "d"],
    ],
)
def test_a_cell_that_cannot_be_read_is_named(values):
    with pytest.raises(CellError, match="Column 'x', row 1"):
        fit(values)


def test_all_faults_are_reported_at_once():
    good = pd.DataFrame({"a": ["1", "2", "3"], "b": "2024-01-01", "c": list("xyz")})
    bad = good.assign(a=["1", "?", "?"], b=["2024-01-01", "2024-01-02", "soon"])
    for step in TableEncoder().fit, TableEncoder().fit(good).transform:
        with pytest.raises(
            CellError, match=r"'a', row 1.*2 such.*'b', row 2"
        ) as caught:
            step(bad.set_axis([7, 8, 9]))
        error = pickle.loads(pickle.dumps(caught.value))
        assert [(f.column, f.row) for f in error.faults] == [("a", 1), ("b", 2)]
        assert "'b', line 4" in error.describe(lambda row: f"line {row + 2}")


def test_kinds_overrule_the_guess():
    X = pd.DataFrame({"a": np.arange(20), "b": [1, 2] * 10, "c": [[1]] * 20})
    kinds = {"a": "numeric", "b": "categorical", "c": "dropped"}
    found = TableEncoder(kinds=kinds).fit(X).columns_
    assert found == kinds | {"c": "dropped (left out by request)"}


def test_a_schema_from_all_rows_reads_some_of_them():
    X = pd.DataFrame({"day": ["01/02/2024", "02/03/2024", "31/03/2024"]})
    encoder = TableEncoder(kinds={column.name: column for column in infer_schema(X)})
    out = encoder.set_output(transform="pandas").fit_transform(X[:2])
    assert out["day_month"].tolist() == [2, 3]


def test_a_typed_frame_is_read_as_the_raw_one(table):
    text = table.astype(str).mask(table.isna())
    typed = to_typed_frame(text, infer_schema(text))
    assert_array_equal(*(TableEncoder().fit_transform(X) for X in (text, typed)))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kinds": {"z": "date"}}, "'z', which is not a column"),
        ({"kinds": {"x": "number"}}, "must be one of"),
        ({"decimal": "comma"}, "single mark"),
        ({"decimal": ",", "thousands": ","}, "both ','"),
        ({"date_format": "dd/mm/yyyy"}, "must be like"),
        ({"max_categories": 0}, "max_categories"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        fit([1, 2], **parameters)


def test_tables_that_cannot_be_read():
    with pytest.raises(ValueError, match="More than one column is named 'a'"):
        TableEncoder().fit(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(ValueError, match=r"no column to learn from\. 'a' is empty"):
        TableEncoder().fit(pd.DataFrame({"a": [None]}))
    with pytest.raises(ValueError, match="not a Series"):
        TableEncoder().fit(pd.Series(["a"]))


def test_two_digit_years_far_in_the_future_are_reported():
    with pytest.warns(UserWarning, match="'13/03/55' is read as a date in 2055"):
        infer_schema(pd.DataFrame({"born": ["13/03/55", "16/03/90"]}))


def test_the_category_na_is_reported_only_beside_empty_cells():
    X = pd.DataFrame({"region": pd.Categorical(["NA", "EU", "ASIA", None])})
    assert infer_schema(X[:3])[0].kind == "categorical"
    with pytest.warns(UserWarning, match="'NA' is read as missing"):
        infer_schema(X)
