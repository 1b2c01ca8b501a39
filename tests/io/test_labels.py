import pytest

from imblearn_eus.datasets import read_table


@pytest.fixture
def read(save):
    def read(labels, **options):
        rows = (f"{row},{label}" for row, label in enumerate(labels))
        return read_table(save("\n".join(["a,y", *rows])), "y", **options)[1].tolist()

    return read


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["'-1'", "'1'"], [-1, 1]),
        (["+1", "0", "1.0"], [1, 0, 1]),
        (["01", "02"], ["01", "02"]),
        (["yes ", " no", "yes"], ["yes", "no", "yes"]),
        (["1", "other"], ["1", "other"]),
    ],
)
def test_labels_are_integers_only_if_nothing_is_lost(read, written, expected):
    assert read(written) == expected


def test_labels_in_another_case_take_the_commonest_with_a_warning(read):
    with pytest.warns(UserWarning, match="Read the label 'Yes' as 'yes'"):
        assert read(["Yes", "no", "yes", "yes"]) == ["yes", "no", "yes", "yes"]


def test_na_is_a_label_once_the_column_is_declared(read):
    with pytest.raises(ValueError, match=r"line 3 .* `categorical=\['y'\]`"):
        read(["EU", "NA", "EU"])
    assert read(["EU", "NA", "eu"], categorical=["y"]) == ["EU", "NA", "eu"]


def test_none_is_a_label(read):
    assert read(["None", "mild"]) == ["None", "mild"]


def test_an_empty_label_names_its_line(read):
    with pytest.raises(ValueError, match=r"1 in column 'y' \(line 4\).*_lines=\[4\]`"):
        read(["a", "b", ""], categorical=["y"])
    assert read(["a", "b", ""], drop_lines=[4]) == ["a", "b"]


def test_many_missing_labels_are_counted_and_can_be_left_out(read):
    labels = ["1", "0", *["", "?"] * 300, "-"]
    with pytest.raises(ValueError, match=r"601 in column 'y'.*`drop_unlabelled=True`"):
        read(labels, missing="-")
    assert read(labels, missing="-", drop_unlabelled=True) == [1, 0]
