"""Which kind each column is given, and which cells are refused."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from imblearn_eus import TableEncoder
from imblearn_eus._tables.cells import CellError
from imblearn_eus._tables.columns import Spelling
from imblearn_eus._tables.inference import convert_text, infer_schema, to_typed_frame
from imblearn_eus.exceptions import CellWarning
from tests.tables.columns import fit, pd

RNG = np.random.default_rng(0)
RISING = 50_000 + np.cumsum(RNG.integers(1, 900, 300))
IDENTIFIER = "dropped (an identifier)"
NUMBERING = "dropped (a row number)"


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
        (["0", "1", "2", "3+"], "numeric"),
        (["2", "4", "more"] * 2, "numeric"),
        (["<1", *map(str, range(1, 21)), ">20"] * 2, "numeric"),
        (["none", "1", "2 to 4", "more than 4"], "categorical"),
        (["12", "135", "136A", "14", "15"] * 2, "categorical"),
        ([f"{n}xx" for n in range(850, 880)] * 2, "categorical"),
        ([f"{n}X" for n in range(8500, 8530)] * 2, "categorical"),
        ([f"{n}a" for n in range(200, 230)] * 2, "categorical"),
        ([f"{n}th" for n in range(4, 20)] * 2, "categorical"),
        ([f"{n}ppm" for n in range(90, 120)], "numeric"),
        ([f"{a}.{b}.17" for a in (1, 2) for b in (3, 4, 5)], "categorical"),
        ([f"Paid {day}/01/2024" for day in range(13, 20)], "categorical"),
        (
            [
                f"{n} {road} St"
                for n, road in enumerate(["Elm", "Oak", "Ash", "Fir", "Yew"] * 4)
            ],
            "text",
        ),
        ([*(f"{n}.5" for n in range(20)), *["1.5*", "2.5*", "3.5*"] * 2], "numeric"),
        (
            [f"{n} {unit}" for n in range(2, 12) for unit in ("weeks", "years")] * 2,
            "categorical",
        ),
        (["Gen-10", "Gen-11", "Gen-12"], "categorical"),
        (["5-Dec", "10-Dec", "11-Jan"], "categorical"),
        ([f"10.0.{n}.1" for n in range(5)], "categorical"),
        (
            pd.Categorical(["New York", *(f"San Town{c}" for c in "abcdefghijkl")] * 2),
            "categorical",
        ),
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
        (["nan", "?", ""], "dropped (empty)"),
    ],
)
def test_kind_of_column(values, kind):
    assert fit(values).columns_["x"] == kind


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("account_no", RISING, IDENTIFIER),
        ("price_index", RNG.permutation(RISING), "numeric"),
        ("id_02", RNG.integers(10**6, size=300), "numeric"),
        ("id_02", RNG.integers(500, size=300), "numeric"),
        ("1", np.sort(np.append(RISING, RISING[::9])), NUMBERING),
        ("created", RISING * 10 + 1_600_000_000, "numeric"),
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


def test_all_faults_are_reported_at_once_by_cause_and_label():
    X = pd.DataFrame(
        {
            "a": ["1", "2", "3", "-"],
            "b": ["1.5", "unknown", "2.5", "3"],
            "c": ["01/02/2024"] * 4,
            "d": ["a", ["b"], "c", "d"],
        },
        index=pd.Index([7, 8, 9, 10], name="line"),
    )
    with pytest.raises(CellError) as caught:
        TableEncoder().fit(X)
    error = pickle.loads(pickle.dumps(caught.value))
    labels = {fault.column: fault.labels for fault in error.faults}
    assert labels == {"a": [10], "b": [8], "c": [7, 8, 9, 10], "d": [8]}
    *_, strays = lines = str(error).splitlines()
    assert len(lines) == 3
    assert "'a' (line 10 '-'); 1 in column 'b' (line 8 'unknown')" in strays
    with pytest.warns(CellWarning) as warned:
        encoder = TableEncoder().fit(X[["a", "b"]])
    assert [str(warning.message) for warning in warned] == [strays]
    with pytest.raises(CellError, match=r"4 in column 'a' \(line 7 .*4 in column 'b'"):
        encoder.transform(X.assign(a="5%", b="1,5"))


def test_converted_text_is_read_as_the_raw_text():
    X = pd.DataFrame(
        {
            "whole": ["1.200", "7", "8", "9", "9"],
            "gaps": ["0,5", "?", "-9", "", "2"],
            "words": ["0,5", "some", "some", "2", "3"],
            "rate": ["0,5%", "1%", "2%", "-9", "3%"],
            "code": ["007", "?", "NA", None, "12"],
            "long": [f"{10**17 + n}" for n in range(5)],
            "day": ["01/02/2024", "?", "03/02/2024", "04/02/2024", "05/02/2024"],
        }
    )
    options = {"date_format": "%d/%m/%Y", "missing": ["-9"]}
    typed = convert_text(X, Spelling(**options))
    assert "".join(dtype.kind for dtype in typed.dtypes) == "ifOOOOM"
    assert typed["words"].tolist() == [0.5, "some", "some", 2, 3]
    assert typed[["code", "long"]].equals(X[["code", "long"]])
    encoder = TableEncoder(**options)
    expected = encoder.fit_transform(X)
    assert_array_equal(encoder.transform(typed), expected)
    assert_array_equal(TableEncoder().fit_transform(typed), expected)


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


@pytest.mark.parametrize(
    "cells",
    [
        [10**400, 1],
        [np.timedelta64(1, "Y"), None],
        [dt.timedelta.max, None],
        ["1e308", "1e308"],
        [f"a note with half a \ud800 pair, number {n}" for n in range(12)],
        ["Decnan+0", "2024-01-31", "2024-01-30"],
        [b"\xff", 3],
        ["9" * 5000, "0" * 5000, "1," * 5000, "1 " * 5000 + "x"],
    ],
)
@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.CellWarning")
def test_cells_that_fuzzing_found(cells):
    X = pd.DataFrame({"x": pd.Series(cells, dtype=object), "other": 1})
    encoder = TableEncoder()
    whole = encoder.fit_transform(X)
    assert np.isfinite(whole).all()
    assert_array_equal(encoder.transform(X[:1]), whole[:1])
