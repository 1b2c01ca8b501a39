"""Copies of a model for a new base rate or recent rows, and costs from a column."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from imblearn_eus import TableEncoder, load_model, save_model
from imblearn_eus.metrics import Cost, MaxFlagged
from tests.samples import auto, eus_cv, hybrid, needs_auto

pd = pytest.importorskip("pandas")


def loans(seed, n=3000, slope=1.5, intercept=-2.5):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"risk": rng.normal(size=n), "fee": rng.uniform(100, 900, n)})
    X["amount"] = rng.lognormal(8, 1, n).round(2)
    is_bad = rng.random(n) < expit(slope * X["risk"] + intercept)
    return X, np.where(is_bad, "bad", "good")


def linear(**params):
    return auto(families=["linear"], **params)


def thinned(X, y, rate):
    """Drop rows of one class until the bad ones have this share."""
    bad, good = np.flatnonzero(y == "bad"), np.flatnonzero(y != "bad")
    n = min(len(bad) / rate, len(good) / (1 - rate))
    rows = np.r_[bad[: int(n * rate)], good[: int(n * (1 - rate))]]
    return X.iloc[rows], y[rows]


X, Y = loans(0)
NEW, Y_NEW = loans(1, 20_000)
BY_AMOUNT = Cost("amount", 600)


@pytest.fixture(scope="module", params=[linear, eus_cv])
def model(request):
    return request.param().fit(X, Y)


@pytest.mark.parametrize("rate", [0.02, 0.4])
def test_a_base_rate_moves_the_probabilities_and_the_budget(model, rate):
    before = pickle.dumps(model)
    rows, _ = thinned(NEW, Y_NEW, rate)
    moved = model.with_objective(MaxFlagged(0.2)).with_base_rate(rate)
    old, new = (each.predict_proba(rows)[:, 0] for each in (model, moved))
    assert new.mean() == pytest.approx(rate, rel=0.1)
    assert np.ptp(logit(new) - logit(old)) < 1e-6
    assert np.mean(moved.predict(rows) == "bad") == pytest.approx(0.2, abs=0.03)
    assert pickle.dumps(model) == before


def test_recent_rows_mend_the_slope_the_level_and_the_threshold(model):
    recent, (rows, _) = (loans(seed, 6000, 0.7, -1) for seed in (2, 3))
    mended = model.with_objective(Cost(2, 1)).with_calibration(*recent)
    truth = expit(0.7 * rows["risk"] - 1)
    old, new = (each.predict_proba(rows)[:, 0] for each in (model, mended))
    assert np.abs(new - truth).mean() < 0.4 * np.abs(old - truth).mean()
    assert np.mean((mended.predict(rows) == "bad") == (truth > 1 / 3)) > 0.85
    assert mended.cv_decision_function_.shape == (6000,)


def test_the_training_rows_are_no_recent_rows(model):
    with pytest.warns(UserWarning, match="the table that the model was fitted on"):
        model.with_calibration(X, Y)


def test_weights_of_recent_rows_count(model):
    weights = np.where(Y_NEW == "bad", 3.0, np.arange(len(NEW)) % 2)
    found = model.with_calibration(NEW, Y_NEW, weights).predict_proba(NEW)[:, 0]
    assert weights @ found == pytest.approx(weights @ (Y_NEW == "bad"), rel=1e-3)


def test_copies_for_three_classes():
    y, y_new = (
        np.where(rows["fee"] + 200 * rows["risk"] > 900, "late", labels)
        for rows, labels in ((X, Y), (NEW, Y_NEW))
    )
    model = linear().fit(X, y)
    rows = np.concatenate([np.flatnonzero(y_new == c)[:600] for c in model.classes_])
    even = model.with_base_rate(dict.fromkeys(model.classes_, 1 / 3))
    for moved in even, model.with_calibration(NEW.iloc[rows], y_new[rows]):
        assert_allclose(moved.predict_proba(NEW.iloc[rows]).mean(0), 1 / 3, rtol=0.1)
    with pytest.raises(ValueError, match="a share for each of the classes"):
        model.with_base_rate(0.1)


@needs_auto
def test_known_days_and_subjects_keep_their_scores():
    rng = np.random.default_rng(0)
    day, who = rng.integers(0, 60, 3000), rng.integers(0, 300, 3000)
    effects = rng.normal(size=60)[day] + rng.normal(size=300)[who]
    y = rng.random(3000) < expit(effects + X["risk"] * np.where(day < 25, -3, 3) - 3)
    rows = X.assign(day=np.datetime64("2020-01-01") + day, who=who)
    model = auto(families=["linear", "forest"], time="day", group="who").fit(rows, y)
    assert model._history.forests[0] is not None
    other = rows.assign(risk=rows["risk"] + 0.01)
    for moved in model.with_base_rate(0.5), model.with_calibration(other, y):
        old, new = (m.decision_function(rows) + m.threshold_ for m in (model, moved))
        assert_allclose(new, old, atol=1e-4)
    # That forest sees every column, so it would break a constraint.
    model.set_params(monotonic_cst={"risk": 1}).fit(rows, y)
    assert (
        model.decision_function(rows.assign(risk=X["risk"] + 0.3))
        >= model.decision_function(rows) - 1e-9
    ).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.with_base_rate(5), "rate must be above 0 and below 1"),
        (lambda model: model.with_base_rate({"bad": 0.1}), "each of the classes"),
        (lambda m: m.with_base_rate({"bad": 0.1, "good": 0.5}), "add up to 1"),
        (lambda model: model.with_calibration(X[:20], Y[:20]), r"has \d of 'bad'"),
        (lambda model: model.with_calibration(X, Y[:-1]), "inconsistent"),
        (lambda model: model.with_calibration(X, Y == "bad"), "not one of the classes"),
        (lambda model: model.with_objective(Cost("sum")), "'sum', which is not a col"),
        (lambda model: model.with_objective(Cost("risk")), "cannot be negative"),
        (lambda model: Cost(X["amount"], 300), "Put the costs in a column of X"),
        (lambda model: hybrid(objective=BY_AMOUNT).fit(X, Y), "needs probabilities"),
        (
            lambda m: m.with_objective(BY_AMOUNT).predict(X[:3].assign(amount=-5)),
            "holds -5",
        ),
    ],
)
def test_bad_input_is_named(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)


@pytest.mark.parametrize("cost", [BY_AMOUNT, Cost("amount", "fee"), Cost(3000, "fee")])
def test_a_row_is_flagged_where_that_loses_less(model, cost, tmp_path):
    costed = model.with_objective(cost)
    p = model.predict_proba(NEW)[:, 0]
    miss, alarm = (NEW.get(c, c) for c in (cost.false_negative, cost.false_positive))
    expected = np.where(p * miss > (1 - p) * alarm, "bad", "good")
    assert_array_equal(costed.predict(NEW), expected)
    assert_array_equal(costed._predict_with_proba(NEW)[0], expected)
    assert np.isnan(costed.best_score_)
    save_model(costed, tmp_path / "model.eus")
    assert_array_equal(load_model(tmp_path / "model.eus").predict(NEW), expected)


@pytest.mark.parametrize("make", [linear, eus_cv])
def test_the_held_out_loss_is_that_of_new_rows(make):
    model = make(objective=BY_AMOUNT).fit(X, Y)
    flagged, bad = model.predict(NEW) == "bad", Y_NEW == "bad"
    loss = np.mean(NEW["amount"] * (bad & ~flagged) + 600 * (~bad & flagged))
    assert -model.best_score_ == pytest.approx(loss, rel=0.15)
    assert -model.with_calibration(NEW, Y_NEW).best_score_ == pytest.approx(
        loss, rel=0.05
    )
    assert not np.isin(X["amount"], model._held_out_costs["amount"]).mean() > 0.01


def test_costs_are_read_as_the_column_is_and_explained():
    spelt = X.assign(amount=[f"${amount:,.2f}" for amount in X["amount"]])
    plain = linear(objective=Cost("amount", "fee")).fit(X, Y)
    encoder = TableEncoder(standardize=True)
    model = linear(objective=Cost("amount", "fee"), encoder=encoder).fit(spelt, Y)
    decision = model.decision_function(spelt)
    assert_allclose(decision, plain.decision_function(X), atol=1e-3)
    parts = model.explain(spelt, "bad")
    assert_allclose(parts.sum(axis="columns"), -decision, atol=1e-6)
    assert parts["amount"].corr(np.log(X["amount"])) > 0.9
    assert parts["fee"].corr(np.log(X["fee"])) < -0.9


def test_a_column_of_categories_gives_no_costs():
    with pytest.raises(ValueError, match="must be numeric, but is read as categorical"):
        linear(objective=Cost("plan")).fit(X.assign(plan=["a", "b"] * 1500), Y)
