import csv
from datetime import datetime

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
    writing.write_tables(iter([table[:1], table[1:]]), path := tmp_path / "out.csv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [list(frame), ["a", "-2", ""], [expected, str(2**62), str(1 / 3)]]
    assert writing.to_csv(frame) == path.read_text(encoding="utf-8")


def test_midnights_are_written_as_days(tmp_path):
    table = pa.table({"day": [datetime(2024, 1, 2)], "at": [datetime(2024, 1, 2, 3)]})
    writing.write_tables(iter([table]), path := tmp_path / "out.csv")
    assert path.read_text() == "day,at\n2024-01-02,2024-01-02 03:00:00\n"
