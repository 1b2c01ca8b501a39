"""How cells are matched to categories, and what categories give."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from imblearn_eus import TableEncoder
from imblearn_eus._tables.categorical import keys
from imblearn_eus._tables.frames import Frame
from imblearn_eus.exceptions import CellWarning
from tests.tables.columns import encode, frame, pd


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize(
    "values",
    [
        ["01", "03", "007"],
        ["01", "03", None],
        ["true", "false", "unsure"],
        ["None", "Gold", "Silver"],
        ["NA", "EU", "AS"],
        ["1.50", "1e3", "x", "y", "z"],
    ],
)
def test_categories_survive_a_file(values, dtype):
    X = frame(pd.Series(values, dtype=dtype))
    encoder = TableEncoder()
    expected = encoder.fit_transform(X)
    assert len(np.unique(expected, axis=0)) == len(values)
    for rows in slice(None), slice(2):
        back = pd.read_csv(io.StringIO(X[rows].to_csv()))
        assert_array_equal(encoder.transform(back), expected[rows])


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("level", ["NAT", "None", "none", "NA", "null", "Nan"])
def test_a_level_that_looks_missing_is_kept_apart_from_gaps(level, dtype):
    out = encode(pd.Series([level, None, "TCP"], dtype=dtype), [level, None, "N/A"])
    assert out[f"x_{level}"].tolist() == [1, 0, 0]
    assert out["x_missing"].tolist() == [0, 1, 1]


def test_a_question_mark_is_a_gap_in_every_form():
    out = encode(["?", "[50-75)", "[75-100)"], ["?", np.nan, ""])
    assert out["x_missing"].tolist() == [1, 1, 1]


def test_long_codes_stay_exact_and_are_refused_as_floats():
    codes = pd.array([10**17 + 1, 10**17 + 2, 10**17 + 3, None], dtype="Int64")
    assert_array_equal(
        encode(pd.Categorical(codes), codes).iloc[:, 1:], np.eye(4)[[1, 2, 3, 0]]
    )
    assert len(encode(codes, kinds={"x": "categorical"}).drop_duplicates()) == 4
    with pytest.raises(ValueError, match="more than one category: 3 in column 'x'"):
        encode(pd.Categorical(codes), codes.to_numpy(float, na_value=np.nan))


def test_a_number_that_could_be_two_categories_is_refused():
    with pytest.raises(ValueError, match=r"more than one category: 1 .*row 0 '7'"):
        encode(["07", "007", "8"], [7, 8])


def test_declared_days_match_their_text():
    days = pd.Categorical(pd.date_range("2024-01-01", periods=3))
    assert encode(days, days.categories.strftime("%Y-%m-%d")).equals(encode(days))


def test_keys_are_equal_for_equal_values():
    cells = Frame(frame([7, "007", " 7.0", "A", None, 10**17 + 1])).cells(0)
    assert keys(cells).take().tolist() == ["7", "7", "7", "A", "", str(10**17 + 1)]


@pytest.mark.parametrize(
    "ordered",
    [
        ["unknown", "< 0 DM", "1 - 200 DM", "> 200 DM"],
        ["none", "1", "2 to 4", "more than 4"],
        ["never", "1-2", "3-4", "5-9", "more"],
        ["<1", "1-5", "6-20", ">20"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["under $900", "$900 to $1,999", "$2,000 to $10,000", "over $10,000"],
        ["A2", "A10", "B1"],
        ["(-inf, -5]", "(-5, 0]", "(0, 5]", "(5, inf]"],
    ],
)
def test_ranges_are_categories_in_their_order(ordered):
    out = encode(ordered[::-1], ordered)
    assert out["x_rank"].tolist() == list(range(len(ordered)))
    assert_array_equal(out[[f"x_{label}" for label in ordered]], np.eye(len(ordered)))


def test_ranges_in_several_units_get_no_rank():
    assert "x_rank" not in encode(["0-6 months", "6-12 months", "1-2 years"])


def test_a_declared_order_is_kept():
    sizes = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    assert encode(sizes)["x_rank"].tolist() == [0, 2, 1]
    order = ["lo", "mid", "hi", "top", "max"]
    some = pd.Categorical(["lo", "top", "hi"], order, ordered=True)
    assert encode(some, order)["x_rank"].tolist() == [0, 1, 2, 3, 4]


def test_a_new_code_ranks_beside_its_neighbours():
    codes = [f"c{n}" for n in range(0, 400, 10)] + ["V45.1", "V46.1"]
    ranks = encode(codes * 2, ["c90", "c95", "c100", "V45.9", "V46.1"])["x_rank"]
    assert ranks.tolist() == [9, 10, 10, 41, 41]


def test_case_is_merged_with_a_warning_unless_the_column_is_declared():
    genes = ["AA", "Aa", "aa", "B", "C"]
    with pytest.warns(CellWarning, match=r"read as one.*\['AA', 'Aa', 'aa'\]"):
        assert encode(genes)["x_AA"].tolist() == [1, 1, 1, 0, 0]
    assert encode(pd.Categorical(genes))["x_AA"].tolist() == [1, 0, 0, 0, 0]


def test_thousands_of_categories_give_few_dense_outputs_and_a_sparse_one_each():
    rng = np.random.default_rng(0)
    shops = pd.Series([f"S{n}" for n in (3000 * rng.random(9000) ** 2).astype(int)])
    encoder = TableEncoder(max_categories=5)
    parsed, counts = encoder._fit_parse(frame(shops)), shops.value_counts()
    dense, sparse = parsed.dense(), parsed.sparse()
    assert dense.shape[1] == 2 + 5 + 1
    assert_allclose(dense[:, 1], np.log(counts[shops]))
    assert sorted(dense[:, 2:7].sum(axis=0)) == sorted(counts[:5])
    assert (np.diff(dense[shops.str[1:].astype(int).argsort(), 0]) >= 0).all()
    assert sorted(sparse.sum(axis=0).A1) == sorted(counts[counts > 1])
    assert_array_equal(sparse.sum(axis=1).A1, counts[shops] > 1)
