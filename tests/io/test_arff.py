"""ARFF as Weka documents it, and KEEL's dialect, give their own labels and types."""

import numpy as np
import pytest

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
PLAIN = """@relation r
@attribute age numeric
@attribute y {a,b}
@data
1,a
2,b
"""


@pytest.mark.parametrize("change", [str, lambda text: text.replace("\n", "\r\n")])
def test_keel_names_its_label_and_keeps_fractions(save, change):
    X, y = read_table(save(change(KEEL)))
    sex = pd.Categorical(["F", "I"], ["M", "F", "I"])
    expected = {"Sex": sex, "Length": [0.53, np.nan], "Rings": [9, 7.5]}
    assert_frame_equal(X, pd.DataFrame(expected))
    assert (y.name, y.tolist()) == ("Class", ["negative", "positive"])


def test_arff_keeps_its_types_and_its_label_is_last(save):
    X, y = read_table(save(ARFF))
    assert X.iloc[0].tolist() == [
        1.5,
        "2",
        "a, b",
        pd.Timestamp("2024-02-01"),
    ]
    assert X.iloc[1].isna().tolist() == [True, False, False, True]
    assert (X["zone"].dtype, X["note"][1], y.tolist()) == ("category", "007", [1, -1])
    assert read_table(save(ARFF), "zone")[1].tolist() == ["2", "3 b"]


def test_sparse_arff(save):
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute y {n,p}\n"
    X, y = read_table(save(head + "@data\n{1 4}\n{0 2, 2 p}\n"))
    assert (X.to_numpy().tolist(), y.tolist()) == ([[0, 4], [2, 0]], ["n", "p"])


@pytest.mark.parametrize(
    ("old", "new"),
    [("I, p", "5%, p"), ("7.5", "seven"), (", 7.5", ""), ("7.5", "7, 5")],
)
def test_a_bad_keel_row_names_its_line(save, old, new):
    with pytest.raises(ValueError, match=r"saved\.csv: .*line 11"):
        read_table(save(KEEL.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1,a", "1\ta"),
        ("1,a", "1 a"),
        ("1,a", "1,a % note, with a comma and an ' in it"),
        ("1,a", "1,a,"),
        ("1,a", "1, 'a', {1}"),
        ("1,a", '"1","a"'),
        ("1,a", "{0 1} % sparse"),
        ("{a,b}", "{ a , b } % the class, {or} not"),
        ("{a,b}", "{a b}"),
        ("numeric", "NUMERIC % years"),
        ("@data", "@DATA % rows follow"),
        ("@relation", "\ufeff@relation"),
    ],
)
def test_spellings_that_weka_reads(save, old, new):
    X, y = read_table(save(PLAIN.replace(old, new)))
    assert (X.to_dict("list"), y.tolist()) == ({"age": [1, 2]}, ["a", "b"])


def test_escapes_in_names_and_values(save):
    text = PLAIN.replace("age", r"'owner\'s age'").replace("{a,", r"{'5\% \'a\'',")
    X, y = read_table(save(text.replace("1,a", r"1,'5\% \'a\''")))
    assert (list(X), y[0]) == (["owner's age"], "5% 'a'")


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("'M/d/yyyy'", "3/7/2020", "2020-03-07"),
        ("", "2020-03-07T10:11:12", "2020-03-07 10:11:12"),
        ("\"yyyy-MM-dd'T'HH:mm\"", "2020-03-07T10:11", "2020-03-07 10:11"),
        ('"EEE, d MMM yy h:mm a"', "'Sat, 7 Mar 20 9:05 PM'", "2020-03-07 21:05"),
        ('"yyyy-MM-dd HH Z"', "'2020-03-07 10 +0100'", "2020-03-07 09:00Z"),
    ],
)
def test_javas_date_patterns(save, pattern, cell, expected):
    text = PLAIN.replace("numeric", f"date {pattern}").replace("2,b", "?,b")
    X, _ = read_table(save(text.replace("1,a", f"{cell},a")))
    assert X["age"][0] == pd.Timestamp(expected)


def test_what_is_not_supported_is_named(save):
    with pytest.warns(UserWarning, match="Weights of rows .* from line 5"):
        assert len(read_table(save(PLAIN.replace("1,a", "1,a,{5}")))[0]) == 2
    with pytest.raises(ValueError, match=r"Line 2: .* 'relational', which is not"):
        read_table(save(PLAIN.replace("numeric", "relational")))


def test_all_faults_come_in_one_run(save):
    path = save(PLAIN + "x,a\n3,c\n4\n5,a,b\n")
    with pytest.raises(ValueError, match=r"`drop_lines=\[7, 8, 9, 10\]`") as caught:
        read_table(path)
    for part in "line 7 'x'", "line 8 'c'", "2 in all (line 9 '4', line 10 '5,a,b')":
        assert part in str(caught.value)
    assert len(read_table(path, drop_lines=[7, 8, 9, 10])[0]) == 2
