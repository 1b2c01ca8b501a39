import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold

from imblearn_eus import TableEncoder
from imblearn_eus._data import sample
from imblearn_eus._fit.history import Outcomes, _shrink, _smooth
from imblearn_eus.exceptions import SchemaDriftWarning
from imblearn_eus.metrics import MaxFlagged, MinRecall, g_mean_score
from tests.samples import auto, dated_panel

pd = pytest.importorskip("pandas")
pytest.importorskip("numba")

X, Y = dated_panel(n_rows=2000)
COHORTS = {
    (day, key): dated_panel(
        1, 3000, first_day=100 * (not day), first_key=500 * (not key)
    )
    for day in (False, True)
    for key in (False, True)
}
KNOWN, NEW = COHORTS[True, True], COHORTS[False, False]


def quick(**params):
    return auto(**{"families": ["linear"], "cv": 5, **params})


def auc(model, rows):
    return roc_auc_score(rows[1], model.decision_function(rows[0]))


@pytest.fixture(scope="module")
def model():
    return quick(families=["linear", "forest"]).fit(X, Y)


def test_the_columns_are_named_and_the_estimate_holds_for_new_rows(model):
    assert (model.time_, model.group_) == ("when", "key")
    assert "agree on 'size'" in model.structure_[1]
    real = g_mean_score(NEW[1], model.predict(NEW[0]))
    assert model.best_score_ == pytest.approx(real, abs=0.04)
    off = quick(families=["linear", "forest"], time=None, group=None).fit(X, Y)
    assert (off.time_, off.group_, off.cv_periods_) == (None, None, None)
    assert off.best_score_ > real + 0.05


def test_each_thing_that_is_known_helps(model):
    aucs = {cohort: auc(model, rows) for cohort, rows in COHORTS.items()}
    assert aucs[False, True] > aucs[False, False] + 0.04
    assert aucs[True, False] > aucs[False, False] + 0.05
    assert aucs[True, True] > aucs[True, False] + 0.02
    assert auc(model, KNOWN) > auc(quick().fit(X, Y), KNOWN) + 0.02  # by the forest
    for rows, y in COHORTS.values():
        p = model.predict_proba(rows)[:, 1]
        assert p.mean() == pytest.approx(y.mean(), rel=0.2)
        assert log_loss(y, p) < log_loss(y, np.full(len(y), y.mean()))


def test_later_dates_and_new_keys_add_nothing(model):
    rows = NEW[0][:50]
    moved = rows.assign(when=rows["when"] + pd.Timedelta(weeks=70), key=-rows["key"])
    assert_array_equal(model.decision_function(moved), model.decision_function(rows))
    assert not model.explain(rows)["key"].any()


@pytest.mark.parametrize("objective", ["f1", MaxFlagged(0.1)])
def test_reasons_credit_the_history_to_its_columns(model, objective):
    model, rows = model.with_objective(objective), KNOWN[0][:200]
    parts = model.explain(rows)
    assert_allclose(parts.sum(axis=1), model.decision_function(rows), atol=1e-9)
    assert_allclose(model.explain(rows, label=0), -parts)
    rates = pd.Series(Y).groupby(X["key"]).mean()
    assert np.corrcoef(parts["key"], rates[rows["key"]])[0, 1] > 0.6
    assert model.feature_importances_[:2].min() > 0.1


def test_constraints_hold_in_every_cohort(model):
    budget, recall = map(model.with_objective, (MaxFlagged(0.1), MinRecall(0.8)))
    for rows, y in COHORTS.values():
        assert budget.predict(rows).mean() == pytest.approx(0.1, abs=0.03)
        assert recall.predict(rows)[y == 1].mean() >= 0.78
    labels, probabilities = budget._predict_with_proba(KNOWN[0])
    assert_array_equal(labels, budget.predict(KNOWN[0]))
    assert_allclose(probabilities, model.predict_proba(KNOWN[0]))
    assert budget.with_threshold(budget.threshold_).predict(KNOWN[0]).mean() > 0.13


def test_a_budget_holds_for_subjects_that_the_members_remember():
    rng = np.random.default_rng(0)
    who, traits = np.tile(np.arange(300), 12), rng.normal(size=(300, 5))
    rows = pd.DataFrame(traits[who]).add_prefix("t").assign(user=who)
    rows["x"] = rng.normal(size=len(who))
    y = (traits[:, 0] + 2 * rng.normal(size=300))[who] + rng.logistic(size=3600) > 2
    model = quick(families=["forest"], objective=MaxFlagged(0.1))
    flagged = model.fit(rows[:1800], y[:1800]).predict(rows[1800:])
    assert flagged.mean() == pytest.approx(0.1, abs=0.03)


def test_keys_match_in_any_type_and_are_kept_only_as_hashes(model):
    rows = KNOWN[0][:50]
    for keys in rows["key"].astype(float), rows["key"].astype(str):
        scores = model.decision_function(rows.assign(key=keys).iloc[:, ::-1])
        assert_array_equal(scores, model.decision_function(rows))
    named = quick().fit(X.assign(key=[f"secret{n}" for n in X["key"]]), Y)
    assert named.explain(rows.assign(key="secret3"))["key"].all()
    assert b"secret" not in pickle.dumps(named)


def test_rows_without_a_key_or_a_date_are_new(model):
    rows = KNOWN[0][:5]
    new = model.decision_function(rows.assign(key=9999))
    assert_array_equal(model.decision_function(rows.assign(key=np.nan)), new)
    with pytest.warns(SchemaDriftWarning, match="lacks the column 'key'"):
        assert_array_equal(model.decision_function(rows.drop(columns="key")), new)
    gaps = X.mask(np.arange(len(X))[:, None] % 10 == np.array([0, 1, 10, 10, 10]))
    assert auc(quick().fit(gaps, Y), KNOWN) > auc(model, NEW) + 0.05


def test_the_periods_cover_the_rows_in_order(model):
    periods = pd.DataFrame(model.cv_periods_)
    for period in periods.itertuples():
        inside = X["when"].between(period.start, period.end).to_numpy()
        assert period.rows == inside.sum()
        flagged = model.cv_decision_function_[inside] > 0
        assert period.recall == pytest.approx(flagged[Y[inside] == 1].mean())
    assert (len(periods), periods["rows"].sum()) == (10, len(X))


def test_several_classes_get_a_history():
    def labels(rows, y):
        return np.where(y == 1, "rare", np.where(rows["x"] < -0.5, "low", "usual"))

    model, rows = quick().fit(X, labels(X, Y)), KNOWN[0]
    known, new = (
        log_loss(labels(*KNOWN), model.predict_proba(rows.assign(key=rows["key"] + n)))
        for n in (0, 500)
    )
    assert known < new - 0.02
    parts = model.explain(rows[:20], label="rare").sum(axis=1)
    assert_allclose(parts, model.decision_function(rows[:20])[:, 1])


def test_columns_of_an_array_are_named_by_place():
    def numbers(rows):
        return rows.assign(when=rows["when"].dt.day_of_year).to_numpy(float)

    model = quick(time=0, group=1).fit(numbers(X), Y)
    assert model.columns_[0] == "dropped (the time)"
    expected = auc(quick().fit(X, Y), KNOWN)
    assert auc(model, (numbers(KNOWN[0]), KNOWN[1])) == pytest.approx(
        expected, abs=0.01
    )


def test_a_dropped_column_decides_the_folds_and_no_score():
    encoder = TableEncoder(kinds={"when": "dropped", "key": "dropped"})
    model = quick(encoder=encoder, time="when", group="key").fit(X, Y)
    assert len(model.cv_periods_["rows"]) == 10
    assert not model.explain(KNOWN[0][:9])[["when", "key"]].any(axis=None)


def test_groups_or_a_splitter_decide_the_folds():
    rng = np.random.default_rng(0)
    who = np.arange(600) // 3
    rows = pd.DataFrame(rng.normal(size=(200, 4))[who] + rng.normal(0, 0.1, (600, 4)))
    rows, y = rows.add_prefix("x").assign(k=who), (rng.random(200) < 0.3)[who]

    def estimate(groups=None, **params):
        return (
            quick(families=["forest"], **params).fit(rows, y, groups=groups).best_score_
        )

    own = make_column_transformer(("drop", ["k"]), remainder="passthrough")
    assert max(estimate(), estimate(cv=GroupKFold()), estimate(encoder=own)) < 0.62
    assert estimate(cv=KFold(5, shuffle=True, random_state=0)) > 0.75
    assert estimate(groups=np.arange(600)) > 0.75


def test_a_class_in_one_subject_is_fitted_with_a_warning():
    with pytest.warns(UserWarning, match="one class have the same 'key'"):
        quick(group="key", time=None).fit(X[["key", "x"]], X["key"] == 3)


def test_immature_labels_do_not_lower_the_probabilities():
    rng = np.random.default_rng(0)
    days, x = rng.integers(100, size=6000), rng.normal(size=6000)
    rows = pd.DataFrame({"when": np.datetime64("2023-01-01") + days, "x": x})
    y = 1.5 * x + rng.logistic(size=6000) > 3
    model = quick().fit(rows, y & (days < 75))
    assert "fade from 'when' = 2023-03-17" in model.structure_[1]
    later = rows.assign(when=rows["when"] + pd.Timedelta(days=100))
    assert model.predict_proba(later)[:, 1].mean() == pytest.approx(y.mean(), rel=0.1)


def test_a_sample_of_a_large_table_keeps_the_history_of_all_rows(monkeypatch):
    whole = auc(quick().fit(X, Y), KNOWN)
    monkeypatch.setattr(sample, "_FEWEST_ROWS", 900)
    monkeypatch.setattr(sample, "_MOST_ROWS", 900)
    model = quick().fit(X, Y, sample_weight=np.arange(len(Y)) % 50 > 0)
    assert np.isfinite(model.cv_decision_function_).sum() == 900
    assert auc(model, KNOWN) == pytest.approx(whole, abs=0.02)


def test_leave_one_out_terms_are_those_of_fits_without_the_row():
    rng = np.random.default_rng(0)
    units, log_odds = rng.integers(30, size=900), rng.normal(-1, 1, 900)
    hits = rng.random(900) < expit(log_odds + 1.2 * rng.normal(size=30)[units])
    outcomes = Outcomes(hits, log_odds, np.ones(900))
    for fit in _shrink, lambda *data: _smooth(*data, np.array([0.5])):
        effects, terms = fit(units, outcomes)
        for row in np.argsort(np.abs(terms - effects[units]))[-3:]:
            others = np.delete(np.arange(900), row)
            refitted = fit(units[others], outcomes.take(others))[0][units[row]]
            assert terms[row] == pytest.approx(refitted, abs=0.05)
    noise = Outcomes(rng.random(900) < expit(log_odds), log_odds, np.ones(900))
    assert _shrink(units, noise) is _smooth(units, noise, np.array([0.5])) is None


@pytest.mark.parametrize(
    ("move", "time"),
    [
        (lambda X: X.set_index(["key", "when"]), "when"),
        (lambda X: X.set_index("key"), "when"),
        (lambda X: X.set_index("when").rename_axis(None), "index"),
        (lambda X: X.set_index("when").to_period("D"), "when"),
        (
            lambda X: X.astype({"when": str, "key": str}).set_index(["when", "key"]),
            "when",
        ),
    ],
)
def test_the_estimate_holds_if_the_time_or_the_subject_is_the_index(move, time):
    model = quick(families=["linear", "forest"]).fit(move(X), Y)
    assert (model.time_, model.group_) == (time, "key")
    real = g_mean_score(NEW[1], model.predict(rows := move(NEW[0])))
    assert model.best_score_ == pytest.approx(real, abs=0.04)
    loaded, bare = pickle.loads(pickle.dumps(model)), rows.reset_index(drop=True)
    assert_array_equal(loaded.predict_proba(bare), model.predict_proba(rows))


def test_an_index_that_adds_nothing_changes_nothing(model):
    indices = X["when"], X.index.rename("line") + 2, X.index % 400
    for index in indices:
        same = quick(families=["linear", "forest"]).fit(X.set_axis(index), Y)
        assert (same.fingerprint_, same.structure_) == (
            model.fingerprint_,
            model.structure_,
        )
