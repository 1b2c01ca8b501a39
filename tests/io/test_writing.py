import io

import numpy as np
import pytest

pd = pytest.importorskip("pandas")
pytest.importorskip("pyarrow")
writing = pytest.importorskip("imblearn_eus._io.writing")


@pytest.mark.parametrize(
    "cell",
    ["plain", "Zürich", "007", None, "=1", "\u00a0@a", "a,b", 'a"b', "a\nb", "a\r"],
)
def test_quick_chunks_read_back_as_those_of_pandas_writer(cell, tmp_path):
    frame = pd.DataFrame(
        {
            "name": ["a", "b c", "d", cell],
            "count": [1, -2, 2**62, 0],
            "share": [1 / 3, 1e-300, np.nan, 1.0],
        }
    )
    assert writing._plain_lines(frame[:2]) is not None
    writing.write_chunks([frame[:2], frame[2:]], file := tmp_path / "out.csv")
    expected = pd.read_csv(io.StringIO(writing.to_csv(frame)))
    pd.testing.assert_frame_equal(pd.read_csv(file), expected, check_exact=True)
