"""New rows that no longer fit get a warning, and rows that do fit get none."""

import numpy as np
import pytest

from imblearn_eus import TableEncoder
from imblearn_eus._tables.drift import pooled_drift
from imblearn_eus.exceptions import SchemaDriftWarning

pd = pytest.importorskip("pandas")


def customers(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "contract": rng.choice(["Month-to-month", "One year", "Two year"], n),
            "city": [f"c{number}" for number in rng.zipf(1.3, n)],
            "spend": rng.normal(size=n),
            "refund": np.where(rng.random(n) < 0.95, np.nan, rng.normal(size=n)),
        }
    )


@pytest.fixture(scope="module")
def encoder():
    return TableEncoder().fit(customers(1000))


def test_a_renamed_category_is_named(encoder):
    new = customers(30, seed=1).replace("Month-to-month", "Monthly")
    with pytest.warns(SchemaDriftWarning, match="'contract' .* of 30 rows: 'Monthly'"):
        encoder.transform(new)


def test_a_column_of_many_categories_that_are_all_new(encoder):
    new = customers(100, seed=1)
    with pytest.warns(SchemaDriftWarning, match="'city' .* 'xc1'"):
        encoder.transform(new.assign(city="x" + new["city"]))


@pytest.mark.parametrize("empty", [None, np.nan, ""])
@pytest.mark.parametrize("name", ["contract", "spend", "refund"])
def test_a_column_that_has_become_empty(encoder, name, empty):
    with pytest.warns(SchemaDriftWarning, match=f"'{name}' is empty in 500 of 500"):
        encoder.transform(customers(500, seed=1).assign(**{name: empty}))


@pytest.mark.parametrize("size", [1, 3, 20, 300, 20_000])
def test_clean_batches_of_any_size_get_no_warning(encoder, size):
    for seed in range(1, 2 + 100 // size):
        assert len(encoder.transform(customers(size, seed))) == size


def test_a_few_strange_cells_get_no_warning(encoder):
    new = customers(1000, seed=1)
    new.loc[:4, ["contract", "spend"]] = "Weekly", np.nan
    assert encoder.transform(new)[0, :3].tolist() == [0, 0, 0]


def test_one_renamed_row_on_its_own_is_reported(encoder):
    with pytest.warns(SchemaDriftWarning, match="1 of 1 rows: 'Weekly'"):
        encoder.transform(customers(1).assign(contract="Weekly"))


def test_pooled_chunks_are_judged_as_one_batch(encoder):
    new = customers(30, seed=1).replace("Month-to-month", "Monthly")
    with pytest.warns(SchemaDriftWarning) as whole:
        encoder.transform(new)
    with pytest.warns(SchemaDriftWarning) as chunks, pooled_drift():
        [encoder.transform(new[row : row + 1]) for row in range(30)]
    assert [str(w.message) for w in chunks] == [str(whole[0].message)]
