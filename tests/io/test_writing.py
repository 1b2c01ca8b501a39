import csv
from datetime import datetime, timezone

import numpy as np
import pytest

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
writing = pytest.importorskip("imblearn_eus._io.writing")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, cell) for cell in ["Zürich", "007", "-1.5", "a,b", 'a"b', "a\nb"]),
        *[(None, ""), ("=1", "'=1"), ("\u00a0@a", "'\u00a0@a"), ("a\rb", "a\nb")],
    ],
)
def test_cells_read_back_and_none_is_a_formula(cell, expected, tmp_path):
    frame = pd.DataFrame(
        {"name": ["a", cell], "count": [-2, 2**62], "share": [np.nan, 1 / 3]}
    )
    table = pa.Table.from_pandas(frame)
    writing.write_tables(iter([table[:1], table[1:]]), path := tmp_path / "out.csv", {})
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [list(frame), ["a", "-2", ""], [expected, str(2**62), str(1 / 3)]]
    assert writing.to_csv(frame) == path.read_text(encoding="utf-8")


def test_midnights_are_written_as_days(tmp_path):
    table = pa.table({"day": [datetime(2024, 1, 2)], "at": [datetime(2024, 1, 2, 3)]})
    writing.write_tables(iter([table]), path := tmp_path / "out.csv", {})
    assert path.read_text() == "day,at\n2024-01-02,2024-01-02 03:00:00\n"


def test_a_sheet_keeps_text_as_text_and_other_cells_in_their_types(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    texts, day = ["=1+1", "#N/A", "007", "@SUM(A1)"], datetime(2024, 3, 1, 12)
    cells = {
        "=name": texts,
        "id": [1, None, 10**17 + 1, -3],
        "size": [1.5, float("nan"), float("inf"), None],
        "local": [day] * 4,
        "zoned": [day.replace(tzinfo=timezone.utc)] * 4,
        "bell": ["a\a"] * 4,
    }
    writing.write_tables(iter([pa.table(cells)]), path := tmp_path / "out.xlsx", {})
    sheet = openpyxl.load_workbook(path).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ["=name", *texts]
    ]
    _, ids, sizes, local, zoned, _ = zip(*list(sheet.values)[1:], strict=True)
    assert ids == (1, None, "100000000000000001", -3)
    assert sizes == (1.5, None, "inf", None)
    assert (local[0], zoned[0]) == (day, "2024-03-01 12:00:00+00:00")


@pytest.mark.parametrize(
    ("cells", "message"), [(["a"] * 3, "rows of"), (["a" * 40_000], "characters")]
)
def test_what_a_sheet_cannot_hold_is_refused(cells, message, tmp_path, monkeypatch):
    pytest.importorskip("openpyxl")
    monkeypatch.setattr(writing, "_SHEET_ROWS", 3)
    with pytest.raises(ValueError, match=message):
        writing.write_tables(iter([pa.table({"a": cells})]), tmp_path / "out.xlsx", {})
    assert not list(tmp_path.iterdir())
