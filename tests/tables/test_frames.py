"""Tables of every library give the same outputs, and keep their declared types."""

import datetime as dt

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from imblearn_eus import TableEncoder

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
        ValueError, match=r"Column 'tags', row 0: .* not a single value"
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
