"""Tables of every library give the same outputs, and keep their declared types."""

import datetime as dt

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from imblearn_eus import TableEncoder
from imblearn_eus._tables.frames import match_names

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

LIBRARIES = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "pandas on arrow": lambda X: pa.table(X).to_pandas(types_mapper=pd.ArrowDtype),
}
every_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)


@every_library
def test_the_outputs_are_those_of_pandas(table, convert):
    table = table.assign(code=pd.Categorical(["1", "2", None] * 80))
    ours, theirs = TableEncoder(), TableEncoder()
    expected = ours.fit_transform(table)
    assert_array_equal(theirs.fit_transform(convert(table)), expected)
    assert_array_equal(ours.transform(convert(table[:1])), expected[:1])
    assert theirs.columns_ == ours.columns_
    assert ours.columns_["code"] == "categorical"


@every_library
def test_a_column_of_lists_is_named(convert):
    with pytest.raises(
        ValueError, match=r"more than a single value: 2 in column 'tags'"
    ):
        TableEncoder().fit(convert(pd.DataFrame({"tags": [["a"], ["a", "b"]]})))


def test_the_types_of_polars():
    X = pl.DataFrame(
        {
            "size": pl.Series(["L", "S", "M"], dtype=pl.Enum(["S", "M", "L", "XL"])),
            "ok": [True, None, False],
            "day": [dt.date(2024, 1, 1), None, dt.date(2024, 1, 3)],
            "at": [dt.time(0, 1), dt.time(0, 2), dt.time(1)],
            "cost": pl.Series(["1.5", "2.5", None]).cast(pl.Decimal(5, 1)),
            "nothing": [None] * 3,
            "no text": pl.Series([None] * 3, dtype=pl.String),
        }
    )
    out = TableEncoder().set_output(transform="polars").fit_transform(X)
    assert out["size_rank", "ok", "day_day", "at", "cost"].rows() == [
        (2, 1, 1, 60, 1.5),
        (0, 0.5, 3, 120, 2.5),
        (1, 0, 3, 3600, 2),
    ]


def test_a_frame_of_sparse_columns():
    X = np.eye(3)
    frame = pd.DataFrame(X).astype(pd.SparseDtype(float, 0))
    assert_array_equal(TableEncoder().fit_transform(frame), X)


def test_names_of_mixed_types_survive_a_file():
    X = pd.DataFrame([[1, 2, 3]], columns=["a", 1, 2])
    encoder = TableEncoder().fit(X)
    assert encoder.feature_sources_ == {"a": "a", "1": 1, "2": 2}
    assert encoder.transform(X.rename(columns=str).iloc[:, ::-1]).tolist() == [
        [1, 2, 3]
    ]


@every_library
def test_declared_orders_zones_and_long_integers_survive(convert):
    X = pd.DataFrame(
        {
            "size": pd.Categorical(["L", None, "S"], ["S", "M", "L"], ordered=True),
            "code": pd.array([10**17 + 1, None, 10**17 + 2], dtype="Int64"),
            "at": pd.date_range("2024-01-01", periods=3, tz="Asia/Seoul"),
        }
    )
    table = convert(X)
    if isinstance(table, pl.DataFrame):
        table = table.cast({"size": pl.Enum(["S", "M", "L"])})
    encoder = TableEncoder(kinds={"code": "categorical"})
    assert_array_equal(encoder.fit_transform(table), encoder.fit_transform(X))
    with pytest.raises(ValueError, match="no time zone"):
        encoder.fit(table).transform(X.assign(at=X["at"].dt.tz_localize(None)))


@pytest.mark.parametrize(
    "name",
    ["monthly_fee", "MonthlyFee", " MONTHLY  FEE", "monthly.fee", "'monthly-fee'"],
)
def test_a_respelt_name_is_found(name):
    encoder = TableEncoder().fit(pd.DataFrame({"Monthly Fee": [1.5], "b": 2}))
    assert encoder.transform(pd.DataFrame({"b": [3], name: 4})).tolist() == [[4, 3]]


def test_a_name_is_never_matched_to_another_column():
    assert match_names(["a b"], ["a_b", "A B"]) == {}
    assert match_names(["a b", "a_b"], ["a_b"]) == {"a_b": 0}
    assert match_names(["x1_1", "lag-1", "a.1"], ["x11", "lag1", "a1"]) == {}


def test_columns_that_are_matched_by_place_get_a_warning():
    X = pd.DataFrame({"a": [1.5, 2.5]})
    with pytest.warns(UserWarning, match="X does not have valid feature names"):
        assert_array_equal(TableEncoder().fit(X).transform(X.to_numpy()), X)
    with pytest.warns(UserWarning, match="was fitted without feature names"):
        assert_array_equal(TableEncoder().fit(X.to_numpy()).transform(X), X)


def test_intervals_in_an_arrow_table_are_named():
    table = pd.DataFrame({"band": pd.cut([1, 2, 3, 4], 2)})
    with pytest.raises(ValueError, match=r"more than a single value.*'band'"):
        TableEncoder().fit(pytest.importorskip("pyarrow").Table.from_pandas(table))
