"""LIBSVM, Parquet and Excel give their own labels and types."""

import gzip
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("pandas")

import pandas as pd
from pandas.testing import assert_frame_equal

from imblearn_eus import TableEncoder
from imblearn_eus.datasets import read_table

LIBSVM = "# heart\n+1 1:0.5 3:-1 \n\n-1 2:2 # a remark\n-1\n"


def test_libsvm_is_sparse_whatever_its_name(save):
    for path in (save(LIBSVM, "heart"), save(gzip.compress(LIBSVM.encode()), "h.gz")):
        X, y = read_table(path)
        assert_array_equal(X.toarray(), [[0.5, 0, -1], [0, 2, 0], [0, 0, 0]])
        assert (X.format, X.indices.dtype, y.tolist()) == ("csr", "int32", [1, -1, -1])


def test_libsvm_that_counts_from_zero(save):
    X, _ = read_table(save("1 0:5 1:6\n0 1:7\n"))
    assert_array_equal(X.toarray(), [[5, 6], [0, 7]])


def test_bad_libsvm_rows_are_all_named(save):
    path = save(LIBSVM.replace("2:2", "2:2 1:x") + "1 1:1\n1 3:1 2:1\n")
    with pytest.raises(ValueError, match=r"not valid LIBSVM: 2 .*=\[4, 7\]"):
        read_table(path)
    assert read_table(path, drop_lines=[4, 7])[0].shape == (3, 3)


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
    unit = {"joined": frame["joined"].dtype}
    assert_frame_equal(X.assign(churn=y).astype(unit), frame)
    assert list(read_table(book, sheet="notes")[0]) == ["Variable", "Meaning"]


@pytest.mark.parametrize("options", [{}, {"target": "left"}, {"sheet": "Table"}])
def test_excel_lists_its_sheets_if_none_stands_out(book, options):
    with pytest.raises(ValueError, match=r"`sheet`.*Choose from: Notes, Data"):
        read_table(book, **options)


def test_excel_names_rows_as_the_sheet_does(book):
    with pytest.raises(ValueError, match=r"column 'spend' \(row 5\)"):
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


def test_parquets_bytes_are_text_and_its_long_integers_exact(tmp_path):
    ids = pd.array([10**17 + 1, 10**17 + 2, None], "Int64")
    table = pd.DataFrame({"id": ids, "city": [b"\xc3\xa5"] * 3, "y": [b"yes"] * 3})
    table.to_parquet(path := tmp_path / "a.parquet")
    X, y = read_table(path, "y")
    assert (X["id"][:2].tolist(), X["city"][0], y[0]) == (list(ids[:2]), "å", "yes")


@pytest.fixture
def sheet(tmp_path):
    """A sheet of six rows below a header, with a method that saves and reads it."""
    book = pytest.importorskip("openpyxl").Workbook()
    sheet = book.active
    sheet.append(["region", "spend", "churn"])
    for row in range(6):
        sheet.append([None if row % 3 else f"r{row}", row + 0.5, "ab"[row % 2]])

    def read(**options):
        book.save(path := tmp_path / "a.xlsx")
        return read_table(path, "churn", **options)[0]

    sheet.read = read
    return sheet


def test_merged_cells_are_filled_and_a_merged_title_is_no_header(sheet):
    sheet.insert_rows(1)
    sheet["A1"] = "churn"
    for area in "A1:C1", "A3:A5", "A6:A8":
        sheet.merge_cells(area)
    assert sheet.read()["region"].tolist() == ["r0"] * 3 + ["r3"] * 3


def test_a_note_that_is_merged_across_the_table_is_no_label(sheet):
    sheet["A8"] = "Source: CRM"
    sheet.merge_cells("A8:C8")
    with pytest.raises(ValueError, match=r"Labels are missing.*row 8"):
        sheet.read()


def test_a_header_of_two_rows_gives_its_lower_names(sheet):
    sheet.insert_rows(1)
    sheet["A1"], sheet["C1"] = "Customer", "churn"
    for area in "A1:B1", "C1:C2":
        sheet.merge_cells(area)
    assert sheet.read()["spend"].tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]


def test_a_column_of_lists_is_named(tmp_path):
    pd.DataFrame({"tags": [["a"], ["a", "b"]]}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(ValueError, match=r"more than a single value.*'tags'"):
        TableEncoder().fit(read_table(tmp_path / "a.parquet")[0])


def test_formulas_without_a_value_matter_only_in_columns_that_are_read(sheet):
    sheet["B2"] = sheet["B4"] = "=1+1"
    message = r"no stored value: 2 in column 'spend' \(row 2, row 4\).* save it again"
    with pytest.raises(ValueError, match=message):
        sheet.read()
    assert list(sheet.read(drop=["spend"])) == ["region"]


@pytest.mark.parametrize("far", [" ", "note"])
def test_a_far_cell_does_not_widen_the_table(sheet, far, monkeypatch):
    monkeypatch.setattr("imblearn_eus._io.options.MAX_CELLS", 20_000)
    sheet["XFD20000"] = far
    assert sheet.read().shape == (6, 2)


def test_a_sheets_text_and_errors_among_numbers(sheet):
    sheet["B2"], sheet["B3"], sheet["B4"] = "#DIV/0!", "n/a", " 7.25 "
    assert_array_equal(sheet.read()["spend"], [np.nan, np.nan, 7.25, 3.5, 4.5, 5.5])


def test_a_sheets_text_shows_its_marks_as_a_csv_files_does(sheet):
    for row, cell in enumerate(["2.989", 741, "1.680", 423, 314, "2.010"], 2):
        sheet.cell(row, 2, cell)
    with pytest.raises(ValueError, match="a decimal mark or a thousands mark"):
        sheet.read()
    sheet["A2"], sheet["A5"] = "0,5", "12,25"
    X = sheet.read()
    assert (X["region"][0], X["spend"][:2].tolist()) == (0.5, [2989, 741])
