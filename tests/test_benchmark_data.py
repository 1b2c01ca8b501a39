import numpy as np
import pytest
from numpy.testing import assert_array_equal

pd = pytest.importorskip("pandas")
data = pytest.importorskip("benchmarks.data")


def test_a_folder_is_read_with_1_for_the_minority(tmp_path):
    table = {"state": list("abc"), "plan": ["no", "yes", "no"], "calls": [1, 2, 3]}
    frame = pd.DataFrame(table).assign(target=["no", "no", "yes"])
    frame.to_csv(tmp_path / "churn.csv.gz", index=False)
    X, y = data.load("churn", tmp_path)
    assert_array_equal(X, [[1, 0], [2, 1], [3, 0]])
    assert_array_equal(y, [0, 0, 1])


def test_without_a_folder_openml_is_asked(monkeypatch):
    def fetch(data_id, **options):
        assert data_id == 6
        return pd.DataFrame({"a": [1, 2, 3]}), pd.Series(list("AZB"), dtype="category")

    monkeypatch.setattr(data, "fetch_openml", fetch)
    assert_array_equal(data.load("letter_img", None)[1], [0, 1, 0])


def test_a_table_that_cannot_be_had_is_named_with_its_source_and_place():
    with pytest.raises(data.MissingDataError, match=r"UCI.*suite/satimage\.csv\.gz"):
        data.load("satimage", None)


def test_cutting_keeps_the_class_ratio():
    y = np.repeat([0, 1], [9000, 1000])
    assert_array_equal(np.bincount(data.cut((y[:, None], y))[1]), [4500, 500])
