"""KEEL, ARFF, LIBSVM, Parquet and Excel give their own labels and types."""

import gzip
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("pandas")

import pandas as pd
from pandas.testing import assert_frame_equal

from imblearn_eus.datasets import read_table

KEEL = """@relation shells
@attribute Sex {M, F, I}
@attribute Class{positive, negative}
@attribute Length real[0.075, 0.815]
@attribute\tRings integer [1, 29]
@inputs Sex, Length, Rings
@outputs Class
@data
F, negative, 0.53, 9

I, positive, <null>, 7.5
"""
ARFF = """% A comment, with commas
@RELATION 'the weather'

@ATTRIBUTE 'wind speed' NUMERIC
@ATTRIBUTE zone {1,2,'3 b'}
@ATTRIBUTE note STRING
@ATTRIBUTE day DATE "dd/MM/yyyy"
@ATTRIBUTE play {'-1','1'}
@DATA
1.5,2,'a, b',"01/02/2024",'1'
% Another comment
?,'3 b',007,?,'-1'
"""
LIBSVM = "# heart\n+1 1:0.5 3:-1 \n\n-1 2:2 # a remark\n-1\n"


@pytest.fixture
def save_arff(save):
    pytest.importorskip("arff")
    return lambda content: save(content, "table.dat")


@pytest.mark.parametrize("change", [str, lambda text: text.replace("\n", "\r\n")])
def test_keel_names_its_label_and_keeps_fractions(save_arff, change):
    X, y = read_table(save_arff(change(KEEL)))
    sex = pd.Categorical(["F", "I"], ["M", "F", "I"])
    expected = {"Sex": sex, "Length": [0.53, np.nan], "Rings": [9, 7.5]}
    assert_frame_equal(X, pd.DataFrame(expected))
    assert (y.name, y.tolist()) == ("Class", ["negative", "positive"])


def test_arff_keeps_its_types_and_its_label_is_last(save_arff):
    X, y = read_table(save_arff(ARFF))
    assert X.iloc[0].tolist() == [
        1.5,
        "2",
        "a, b",
        pd.Timestamp("2024-02-01", tz="UTC"),
    ]
    assert X.iloc[1].isna().tolist() == [True, False, False, True]
    assert (X["zone"].dtype, X["note"][1], y.tolist()) == ("category", "007", [1, -1])
    assert read_table(save_arff(ARFF), "zone")[1].tolist() == ["2", "3 b"]


def test_sparse_arff(save_arff):
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute y {n,p}\n"
    X, y = read_table(save_arff(head + "@data\n{1 4}\n{0 2, 2 p}\n"))
    assert (X.to_numpy().tolist(), y.tolist()) == ([[0, 4], [2, 0]], ["n", "p"])


@pytest.mark.parametrize(
    ("old", "new"),
    [("I, p", "5%, p"), ("7.5", "seven"), (", 7.5", ""), ("7.5", "7, 5")],
)
def test_a_bad_keel_row_names_its_line(save_arff, old, new):
    with pytest.raises(ValueError, match=r"table\.dat: .*line 11"):
        read_table(save_arff(KEEL.replace(old, new)))


def test_libsvm_is_sparse_whatever_its_name(save):
    for path in (save(LIBSVM, "heart"), save(gzip.compress(LIBSVM.encode()), "h.gz")):
        X, y = read_table(path)
        assert_array_equal(X.toarray(), [[0.5, 0, -1], [0, 2, 0], [0, 0, 0]])
        assert (X.format, X.indices.dtype, y.tolist()) == ("csr", "int32", [1, -1, -1])


def test_libsvm_that_counts_from_zero(save):
    X, _ = read_table(save("1 0:5 1:6\n0 1:7\n"))
    assert_array_equal(X.toarray(), [[5, 6], [0, 7]])


def test_a_bad_libsvm_row_names_its_line(save):
    with pytest.raises(ValueError, match="Line 4 is not valid LIBSVM"):
        read_table(save(LIBSVM.replace("2:2", "2:2 1:x")))


def test_numbers_and_times_between_spaces_are_not_libsvm(save):
    X, _ = read_table(save("id at\n" + "1 12:30\n" * 30))
    assert list(X) == ["id", "at"]


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "code": ["7", "12", "7"],
            "spend": [1.5, np.nan, 3],
            "visits": [1, 2, 3],
            "joined": pd.to_datetime(["2024-01-31", "2024-02-01", None]),
            "churn": ["no", "yes", "no"],
        }
    )


def test_parquet_keeps_its_types_and_a_named_index(frame, tmp_path):
    pytest.importorskip("pyarrow")
    frame["plan"] = pd.Categorical(["b", "a", "b"])
    frame.set_index("code").to_parquet(path := tmp_path / "a.parquet")
    X, y = read_table(path, "churn")
    assert_frame_equal(
        X, frame.drop(columns="churn"), check_like=True, check_categorical=False
    )
    assert y.tolist() == ["no", "yes", "no"]
    frame.iloc[[2, 0, 1]].to_parquet(path)
    assert list(read_table(path)[0]) == list(frame)


@pytest.fixture
def book(frame, tmp_path):
    """A sheet of notes that mentions the target, then the table below a title."""
    pytest.importorskip("openpyxl")
    notes = pd.DataFrame({"Variable": ["spend", "churn"], "Meaning": ["EUR", "Left"]})
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as writer:
        notes.to_excel(writer, sheet_name="Notes", index=False)
        frame.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
        writer.sheets["Data"]["A1"] = "Customers"
    return path


def test_excel_finds_the_sheet_with_the_target_and_keeps_types(frame, book):
    X, y = read_table(book, "churn")
    assert_frame_equal(X.assign(churn=y), frame)
    assert list(read_table(book, sheet="notes")[0]) == ["Variable", "Meaning"]


@pytest.mark.parametrize("options", [{}, {"target": "left"}, {"sheet": "Table"}])
def test_excel_lists_its_sheets_if_none_stands_out(book, options):
    with pytest.raises(ValueError, match=r"`sheet`.*Choose from: Notes, Data"):
        read_table(book, **options)


def test_excel_names_rows_as_the_sheet_does(book):
    with pytest.raises(ValueError, match="'spend' has no value on row 5"):
        read_table(book, "spend", sheet="Data")


@pytest.mark.parametrize(
    ("name", "library"), [("a.xlsx", "openpyxl"), ("a.parquet", "pyarrow")]
)
def test_a_damaged_file_or_a_missing_library_is_named(save, monkeypatch, name, library):
    pytest.importorskip(library)
    path = save("a,b\n1,2\n", name)
    with pytest.raises(ValueError, match="or is damaged"):
        read_table(path)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=r"imblearn-eus\[files\]"):
        read_table(path)
