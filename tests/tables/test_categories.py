"""How cells are matched to categories, and what categories give."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from imblearn_eus import TableEncoder

pd = pytest.importorskip("pandas")


def frame(values):
    return pd.DataFrame({"x": values, "other": 1})


def encode(values, new=None):
    encoder = TableEncoder().set_output(transform="pandas").fit(frame(values))
    return encoder.transform(frame(new or values))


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


def test_none_as_a_word_is_not_a_missing_cell():
    assert list(encode(["none", None, "few"])) == [
        "x_missing",
        "x_few",
        "x_none",
        "other",
    ]


@pytest.mark.parametrize(
    "ordered",
    [
        ["< 0 DM", "1 - 200 DM", "> 200 DM", "unknown"],
        ["<1", "1-5", "6-20", ">20"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["under $900", "$900 to $1,999", "$2,000 to $10,000", "over $10,000"],
        ["A2", "A10", "B1"],
    ],
)
def test_ranges_are_categories_in_their_order(ordered):
    out = encode(ordered[::-1], ordered)
    assert out["x_rank"].tolist() == list(range(len(ordered)))
    assert_array_equal(out[[f"x_{label}" for label in ordered]], np.eye(len(ordered)))


def test_a_declared_order_is_kept():
    sizes = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    assert encode(sizes)["x_rank"].tolist() == [0, 2, 1]


def test_case_is_merged_with_a_warning_unless_the_column_is_declared():
    genes = ["AA", "Aa", "aa", "B", "C"]
    with pytest.warns(UserWarning, match=r"\['AA', 'Aa', 'aa'\] are read as one"):
        assert encode(genes)["x_AA"].tolist() == [1, 1, 1, 0, 0]
    assert encode(pd.Categorical(genes))["x_AA"].tolist() == [1, 0, 0, 0, 0]


def test_thousands_of_categories_give_few_dense_outputs_and_a_sparse_one_each():
    rng = np.random.default_rng(0)
    shops = pd.Series([f"S{n}" for n in (3000 * rng.random(9000) ** 2).astype(int)])
    encoder = TableEncoder(max_categories=5)
    parsed, counts = encoder.fit_parse(frame(shops)), shops.value_counts()
    dense, sparse = parsed.dense(), parsed.sparse()
    assert dense.shape[1] == 2 + 5 + 1
    assert_allclose(dense[:, 1], np.log(counts[shops]))
    assert sorted(dense[:, 2:7].sum(axis=0)) == sorted(counts[:5])
    assert (np.diff(dense[shops.str[1:].astype(int).argsort(), 0]) >= 0).all()
    assert sorted(sparse.sum(axis=0).A1) == sorted(counts[counts > 1])
    assert_array_equal(sparse.sum(axis=1).A1, counts[shops] > 1)
