"""The one-pass sample, against counts of the whole table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.large import BUDGET, low_limits, pa, payments, pd

# isort: split
from imblearn_eus._io import sampling
from imblearn_eus._io.sampling import Census, Reservoir, fill
from imblearn_eus._io.source import Chunk

__all__ = ["low_limits"]

pytestmark = pytest.mark.usefixtures("low_limits")


def cut(table, size):
    parts = (table[start : start + size] for start in range(0, len(table), size))
    return [Chunk(pa.table(dict(part.items())), part.index) for part in parts]


def finish(reservoir):
    chunks, weights, _ = reservoir.finish()
    return np.concatenate([chunk.index for chunk in chunks]), weights


def draw(table, seed=0, size=5000, **more):
    fill(reservoir := Reservoir("fraud", seed, **more), cut(table, size))
    rows, weights = finish(reservoir)
    return table.loc[rows].assign(weight=weights)


@pytest.fixture(scope="module")
def table():
    table = payments()
    table.loc[table.index % 400 == 7, "channel"] = "phone"
    return table.assign(fee=table["amount"].map("{:.2f}".format))


def test_the_minority_is_whole_and_the_weights_give_the_true_counts(table):
    sample, counts = draw(table), table["fraud"].value_counts()
    assert sample["fraud"].eq("yes").sum() == counts["yes"]
    assert BUDGET < len(sample) < 1.25 * BUDGET
    assert_allclose(sample.groupby("fraud")["weight"].sum()[counts.index], counts)


def test_the_weights_of_a_rare_category_are_unbiased(table):
    narrow = table[["channel", "fraud"]]
    samples = (draw(narrow, seed, 20_000) for seed in range(30))
    totals = [s.loc[s["channel"] == "phone", "weight"].sum() for s in samples]
    assert np.mean(totals) == pytest.approx(100, rel=0.12)


def test_the_sample_follows_from_the_seed_and_not_from_the_cuts(table):
    expected, merged = draw(table, size=len(table)), Reservoir("fraud", 0)
    pd.testing.assert_frame_equal(draw(table, size=1700), expected)
    for chunk in cut(table, 9000):
        (part := Reservoir("fraud", 0)).add(chunk, chunk.index[0])
        merged.merge(part)
    rows, weights = finish(merged)
    assert_array_equal(rows, expected.index)
    assert_allclose(weights, expected["weight"])
    assert not draw(table, seed=1).index.equals(expected.index)


def test_every_odd_cell_is_kept(table):
    odd = [
        *[("channel", "fax"), ("channel", None), ("fee", "1,50"), ("fee", "free")],
        *[("amount", np.inf), ("amount", np.nan)],
    ]
    table, rows = table.copy(), table.index[table["fraud"] == "no"][-len(odd) :]
    for row, (name, cell) in zip(rows, odd, strict=True):
        table.loc[row, name] = cell
    assert_allclose(draw(table).loc[rows, "weight"], 1, rtol=0.1)


def test_a_class_that_is_set_against_the_rest_has_half_of_the_rows(table):
    table = table.assign(fraud=(table.index % 50).astype(str))
    sample = draw(table, is_sought=lambda label: label == "7")
    assert sample["fraud"].eq("7").sum() == 800


def test_a_measurement_is_refused_as_the_label(table):
    with pytest.raises(ValueError, match="'fraud' has more than 10,000 labels"):
        draw(table.assign(fraud=table["amount"]))


@pytest.mark.parametrize("most", [10_000, 1000])
def test_a_counted_subject_has_all_of_its_rows(table, monkeypatch, most):
    monkeypatch.setattr(sampling, "MOST_SUBJECTS", most)
    table = table.assign(who=(table.index % 3000).astype(str))
    census = Census("who", "fraud", pa.array(["no", "yes"], pa.large_string()))
    fill(census, cut(table, 2500))
    keys, strata, rows = census.finish()
    found = dict(zip(zip(keys, strata, strict=True), rows, strict=True))
    own = table[table["who"].isin(keys)]
    assert found == own.groupby(["who", own["fraud"] == "yes"]).size().to_dict()
    assert keys.nunique() == 3000 if most > 3000 else most / 3 < len(keys) <= most
