"""Importance on held-out rows: nothing for noise, and the shape of true effects."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from imblearn_eus._data.bins import cut_column
from tests.samples import auto

pd = pytest.importorskip("pandas")
pytest.importorskip("lightgbm")
pytest.importorskip("numba")


@pytest.fixture(scope="module")
def model():
    rng, n = np.random.default_rng(0), 3000
    X = pd.DataFrame(rng.normal(size=(n, 6)), columns=[*"abuvw", "noise"])
    X["plan"] = rng.choice(["basic", "plus", "gold"], n)
    X["name"] = [f"N{number}" for number in rng.integers(300, size=n)]
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        rng.integers(300, size=n), "D"
    )
    log_odds = X.a - X.b - X.u**2 + 3 * (X.v * X.w > 0) + 1.5 * (X.plan == "gold") - 4
    return auto(families=["forest", "boosting"], cv=5).fit(
        X, rng.random(n) < expit(log_odds)
    )


def test_noise_gets_nothing_and_a_pure_interaction_counts(model):
    shares = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert max(shares.pop(name) for name in ("noise", "name", "day")) < 0.02
    assert min(shares.values()) > 0.03


def test_each_effect_has_its_direction(model):
    names = model.feature_names_in_
    found = {names[effect.source]: effect for effect in model._importance.effects}
    directions = [found[name].direction for name in ("a", "b", "plan")]
    assert directions == ["higher values", "lower values", "gold"]
    assert " to under " in found["u"].direction
    # The outer sixths of a standard normal have means of -1.5 and 1.5.
    assert np.ptp(found["a"].log_odds) == pytest.approx(3, rel=0.35)


def test_labels_that_are_noise_make_no_column_important():
    rng = np.random.default_rng(0)
    model = auto(families=["forest"]).fit(
        rng.normal(size=(600, 4)), np.arange(600) < 90
    )
    assert_array_equal(model.feature_importances_, 0)


def test_a_subjects_history_counts_if_it_tells_something():
    rng, who = np.random.default_rng(0), np.tile(np.arange(200), 8)
    X = pd.DataFrame({"x": rng.normal(size=1600), "customer_id": who})
    y = rng.random(1600) < expit(X.x + 2 * rng.normal(size=200)[who] - 3)
    of_x, of_subject = auto(families=["linear"]).fit(X, y).feature_importances_
    assert 0 < 2 * of_x < of_subject  # whose effect has four times the variance


def test_bins_have_round_edges_and_name_no_rare_value():
    values = np.append(np.linspace(1000.123, 4000.123, 300), np.nan)
    names, bins = cut_column(values, 3)
    assert names == ["under 2000", "2000 to under 3000", "3000 or more", "(missing)"]
    assert_allclose(np.bincount(bins), [100, 100, 100, 1])
    text = np.array([*"aaaaabbbbbc", ""], dtype=object)
    assert cut_column(text, 6, fewest=5)[0] == ["a", "b", "(other)", "(missing)"]
    owners = np.array([0, 1, 2, 3, 4, 5, 5, 5, 5, 5, 6, 7])
    assert cut_column(text, 6, 5, owners)[0] == ["a", "(other)", "(missing)"]
