"""Label rates and formulas: what they learn, and what they must not leak."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit

from imblearn_eus._data.labels import encode_target
from imblearn_eus._fit.made_columns import (
    LabelRates,
    Material,
    Residuals,
    choose_formulas,
)
from imblearn_eus._model.made_columns import Formula, Key, Lookup, MadeTrees, Rates
from imblearn_eus._model.reader import Reader, fit_encode
from tests.model.test_specification import check
from tests.samples import auto, needs_auto

pd = pytest.importorskip("pandas")
pytestmark = needs_auto


def boosting(**parameters):
    return auto(**{"families": ["boosting"], "cv": 4, "group": None} | parameters)


def made(model):
    [member] = [m for m in model._stacks[0].members if isinstance(m, MadeTrees)]
    return member


def read(X, y, splitter, groups=None, weights=None):
    """Return the rates of a table, its encoded rows, and the splits."""
    target, rng = encode_target(y, weights), np.random.RandomState(0)
    reader, reading = Reader.fit_parse(None, X, target, None, None, 0)
    rows = fit_encode(reading.table, np.arange(len(y)), rng)
    splits = list(splitter.split(X, y, groups))
    return LabelRates(Material.find(reader, rows), rows, target, splits), rows, splits


def shops(n_rows=600):
    """Return a category of many levels, one of few, and an integer."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "shop": [f"s{shop}" for shop in rng.integers(70, size=n_rows)],
            "plan": rng.choice(list("abcdefgh"), n_rows),
            "floor": rng.integers(-3, 9, n_rows),
            "noise": rng.normal(size=n_rows),
        }
    )
    return X, (rng.random(n_rows) < 0.25).astype(int)


@pytest.mark.parametrize(
    "splitter",
    [
        KFold(4),
        GroupKFold(4),
        TimeSeriesSplit(4, gap=30),
        ShuffleSplit(4, random_state=0),
    ],
)
def test_a_rate_comes_only_from_rows_that_the_rows_own_fold_trains_on(splitter):
    X, y = shops()
    groups = np.arange(len(y)) // 7 if isinstance(splitter, GroupKFold) else None
    rates, _, splits = read(X, y, splitter, groups)
    train, cross = (
        splits[-1][0],
        (rates.material.categories[1], *rates.material.integers),
    )
    [found] = rates.nested([cross], train, train)

    usual, cell = y[train].mean(), (X["plan"] + X["floor"].astype(str)).to_numpy()
    for row, value in zip(train, found, strict=True):
        own = [a for a, b in splits if row in b] or [train[:0]]
        others = np.intersect1d(train, own[-1])
        labels = y[others[cell[others] == cell[row]]]
        expected = (labels.sum() + 5 * usual) / (len(labels) + 5) / usual - 1
        assert value == pytest.approx(expected, abs=6e-4)
    assert found.any()


def test_a_table_gives_each_level_its_weighted_rate_and_a_new_one_the_usual():
    X, y = shops()
    weights = np.where(X["noise"] > 0, 1.2, 1.0)
    rates, rows, _ = read(X, y, KFold(3), weights=weights)
    train = np.flatnonzero(X["shop"] != "s3")
    [found] = Lookup([rates.table(rates.material.categories[:1], train)])(rows)

    own = rates.weights
    usual, of_s5 = np.average(y[train], weights=own[train]), X["shop"] == "s5"
    rate = (own[of_s5] @ y[of_s5] + 5 * usual) / (own[of_s5].sum() + 5)
    assert np.ptp(own) > 0.1
    assert found[of_s5] == pytest.approx(rate / usual - 1, abs=6e-4)
    assert not found[X["shop"] == "s3"].any()


@pytest.mark.parametrize("values", [[0, 1, 2], [-2, 0, 1, 5], [100, 2000, 30_000]])
def test_each_value_of_an_integer_has_its_own_level(values):
    X = pd.DataFrame({"code": np.resize(values, 120)})
    rates, _, _ = read(X, np.arange(120) % 5 == 0, KFold(3))
    [levels] = rates.levels.values()
    assert len(set(levels)) == len(values)


def test_an_integer_of_fewer_than_five_rows_leaves_no_trace():
    X, y = shops()
    X.loc[:3, "floor"], X.loc[4:8, "floor"], y[:9] = 20, 21, 1
    rates, rows, _ = read(X, y, KFold(3))
    [floor], plan = rates.material.integers, rates.material.categories[1]
    tables = [
        rates.table(keys, np.arange(len(y))) for keys in [(floor,), (plan, floor)]
    ]
    found = Lookup(tables)(rows)
    assert not found[:, :4].any()
    assert found[:, 4:9].all()


@pytest.mark.parametrize(
    ("operation", "rule"),
    [
        ("distance", lambda a, b: a == b),
        ("difference", lambda a, b: a - b > 25),
        ("sum", lambda a, b: a + b > 110),
        ("ratio", lambda a, b: a / b > 1.6),
    ],
)
def test_the_formula_of_a_rule_is_chosen_first(operation, rule):
    rng = np.random.default_rng(0)
    X = rng.integers(20, 70, (5000, 7)).astype(float)
    rare = rule(X[:, 5], X[:, 2])
    residuals = Residuals.of(rare, rare.mean(), np.ones(len(X)))
    chosen = choose_formulas(X, range(7), residuals, rng)
    assert chosen[0] == Formula(operation, 5, 2)


def test_equal_columns_are_learned_and_credited():
    X = np.random.default_rng(0).normal(size=(1600, 6)).round(2)
    X[::12, 4] = X[::12, 1]
    y = X[:, 4] == X[:, 1]
    model = boosting().fit(X[:1000], y[:1000])
    assert average_precision_score(y[1000:], model.decision_function(X[1000:])) > 0.99
    parts = model.explain(X[y]).to_numpy()[:, :-1].mean(axis=0)
    assert parts[[1, 4]].min() > 0.4 * parts.sum()


def test_integer_postcodes_do_as_well_as_categories():
    rng = np.random.default_rng(0)
    codes, area = rng.permutation(90_000)[:200] + 10_000, rng.integers(200, size=6000)
    X = pd.DataFrame({"postcode": codes[area], "x": rng.normal(size=len(area))})
    y = rng.random(len(area)) < expit(1.5 * rng.normal(size=200)[area] - 2.5)

    def score(X, family):
        model = boosting(families=[family], cv=6).fit(X[:4000], y[:4000])
        return roc_auc_score(y[4000:], model.decision_function(X[4000:]))

    as_text = score(X.assign(postcode="p" + X["postcode"].astype(str)), "linear")
    assert score(X, "boosting") > as_text - 0.02 > 0.7


@pytest.mark.parametrize("way", [-np.inf, np.inf])
def test_the_last_digit_of_a_median_picks_no_branch(way):
    rng = np.random.default_rng(0)
    X = np.log(rng.integers(2, 7, size=(600, 2)))
    y = rng.random(600) < np.where(X[:, 0] == np.log(4), 0.6, 0.1)
    model = boosting().fit(X, y)
    nudged = model.decision_function(np.nextafter(X, way))
    assert nudged == pytest.approx(model.decision_function(X))


def test_held_out_scores_stay_at_chance_on_random_labels():
    X, y = shops(1500)
    X[[f"x{i}" for i in range(20)]] = np.random.default_rng(1).integers(
        30, size=(1500, 20)
    )
    model = boosting().fit(X, y)
    assert roc_auc_score(y, model.cv_decision_function_) < 0.55


@pytest.fixture(scope="module")
def fitted():
    X, _ = shops(1500)
    X["size"] = np.random.default_rng(1).integers(12, size=len(X))
    y = (X["floor"] == X["size"]) | (X["shop"].str[-1] == "3") & (X["plan"] < "e")
    return boosting().fit(X, y), X


def test_the_specification_gives_the_same_scores(fitted, tmp_path):
    model, X = fitted
    keys = [rates.keys for rates in made(model).rates]
    assert {len(own) for own in keys} == {1, 2}
    assert {key.is_sparse for own in keys for key in own} == {True, False}
    assert made(model).formulas
    new = X[:300].copy()
    new.loc[0, "shop"], new.loc[1, "floor"], new.loc[2, "size"] = "new", -40, 10**17
    parsed = model._reader.parse(new)
    encoded = parsed.dense(slice(None)), parsed.sparse(slice(None)).toarray()
    check(model, tmp_path, new, encoded)


def test_a_loaded_member_may_read_no_column_that_is_not_there(fitted):
    member, n_dense = made(fitted[0]), fitted[0]._reader.n_dense
    member.check_width(n_dense, 70)
    with pytest.raises(ValueError, match="a key reads"):
        member.check_width(n_dense, 3)
    wrong = replace(member, formulas=[Formula("sum", 0, n_dense)])
    with pytest.raises(ValueError, match="made columns"):
        wrong.check_width(n_dense, 70)
    with pytest.raises(ValueError, match="cells"):
        Rates((Key(0, 1, False, 5, 0),), 5, np.array([5]), np.ones(1)).check()
    with pytest.raises(ValueError, match="cannot be a 'power'"):
        Formula("power", 0, 1).check()
