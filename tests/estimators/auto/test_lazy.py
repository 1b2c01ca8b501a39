"""Fitting Dask DataFrames and polars LazyFrames."""

import pickle

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from imblearn_eus import EUSClassifier, EUSClassifierCV, HybridSVMClassifier
from imblearn_eus.exceptions import CellWarning
from imblearn_eus.metrics import MaxFlagged, g_mean_score
from tests.cluster import local_client
from tests.large import BUDGET, low_limits, lower_limits, payments, pd
from tests.samples import auto, dated_panel

__all__ = ["low_limits"]

pl = pytest.importorskip("polars")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.usefixtures("low_limits")


def quick(**params):
    return auto(families=["linear"], **params)


def lazy(table):
    return pl.from_pandas(table).lazy()


def parted(table, n=5):
    return dd.from_pandas(table, npartitions=n)


@pytest.fixture(scope="module")
def table():
    return payments()


@pytest.fixture(scope="module")
def model(table):
    with pytest.MonkeyPatch.context() as patch:
        lower_limits(patch.setattr)
        return quick().fit(lazy(table), "fraud")


def test_the_sample_stands_for_the_whole_table(model, table):
    new = payments(1, 100_000)
    X, y = new.drop(columns="fraud"), new["fraud"]
    assert len(model.cv_decision_function_) < 1.25 * BUDGET
    rate = table["fraud"].eq("yes").mean()
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(rate, rel=0.1)
    found = g_mean_score(y, model.predict(X), pos_label="yes")
    assert model.best_score_ == pytest.approx(found, abs=0.025)
    flagged = model.with_objective(MaxFlagged(0.1)).predict(X) == "yes"
    assert 0.07 < flagged.mean() < 0.11
    manifest = pickle.loads(pickle.dumps(model))._manifest
    assert (manifest["label"], manifest["rows"]) == ("fraud", len(table))
    assert manifest["class_rows"] == table["fraud"].value_counts().tolist()


@pytest.mark.parametrize(
    "split",
    [
        lambda t: (lazy(t).drop("fraud"), lazy(t).select("fraud")),
        lambda t: (lazy(t), pl.col("fraud")),
        lambda t: (dd.concat([parted(t[:0], 1), parted(t, 6)]), "fraud"),
        lambda t: ((d := parted(t)).drop(columns="fraud"), d["fraud"]),
        lambda t: ((d := parted(t, 1)).drop(columns="fraud"), d[["fraud"]]),
    ],
)
def test_every_engine_and_form_of_y_gives_one_model(model, table, split):
    assert quick().fit(*split(table)).fingerprint_ == model.fingerprint_


def test_an_older_polars_is_read_in_slices(model, table, monkeypatch):
    monkeypatch.delattr(pl.LazyFrame, "collect_batches", raising=False)
    assert quick().fit(lazy(table), "fraud").fingerprint_ == model.fingerprint_


def test_the_workers_of_a_cluster_draw_the_same_sample(model, table, tmp_path):
    parted(table).to_parquet(tmp_path, write_index=False)
    with local_client(n_workers=2, threads_per_worker=1) as client:
        client.run(lower_limits)
        frame = dd.read_parquet(tmp_path)
        fitted = quick().fit(frame.drop(columns="fraud"), frame["fraud"])
        n_tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert [n > 0 for n in n_tasks.values()] == [True, True]
    assert fitted.fingerprint_ == model.fingerprint_


@pytest.mark.parametrize("make", [lazy, parted])
def test_a_small_frame_gives_the_model_of_one_in_memory(make):
    table = payments(n_rows=600, base=-3)
    first, second = (quick(random_state=np.random.RandomState(3)) for _ in range(2))
    whole = pl.from_pandas(table) if make is lazy else table
    first.fit(whole[["risk", "channel", "amount"]], whole["fraud"])
    assert second.fit(make(table), "fraud").fingerprint_ == first.fingerprint_


@pytest.mark.parametrize("seed", range(2))
def test_the_minority_is_that_of_the_whole_table(seed):
    model = quick(random_state=seed).fit(lazy(payments(n_rows=9000, base=0)), "fraud")
    assert model.minority_class_ == "no"


def test_a_strong_flag_is_no_leak_at_the_true_rate(table):
    chance = np.where(table["fraud"] == "yes", 0.7, 0.006)
    flags = np.random.default_rng(0).random(len(table)) < chance
    assert not quick().fit(lazy(table.assign(flag=flags)), "fraud")._cautions


def test_a_subject_may_be_missing(table):
    who = (pl.col("amount") // 2).replace(3, np.nan)
    assert quick(group="who").fit(lazy(table).with_columns(who=who), "fraud").group_


def test_a_late_category_is_known(table):
    table = table.copy()
    table.loc[table.index[table["fraud"] == "no"][-6:], "channel"] = "fax"
    encoder = quick().fit(lazy(table), "fraud").encoder_
    assert "channel_fax" in encoder.get_feature_names_out()


def visits(seed, first_day=0):
    """Return rows of 2,000 patients and 100 days, each of which has an effect."""
    world, rng = np.random.default_rng(0), np.random.default_rng(seed + 1)
    who, day = rng.integers(2000, size=60_000), rng.integers(100, size=60_000)
    dose = rng.normal(size=len(who))
    log_odds = dose + world.normal(-5, 1.5, 2000)[who] + world.normal(0, 0.7, 100)[day]
    return pd.DataFrame(
        {
            "file": pd.Series(who).map("P{}".format),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(day + first_day, "D"),
            "height": world.normal(170, 9, 2000).round(1)[who],
            "weight": world.normal(75, 9, 2000).round(1)[who],
            "dose": dose,
            "ill": log_odds + rng.logistic(size=len(who)) > 0,
        }
    )


@pytest.mark.parametrize("is_lazy", [True, False])
def test_subjects_and_days_are_found_and_keep_their_whole_history(is_lazy):
    table, new = visits(0), visits(1)
    given = (lazy(table), "ill") if is_lazy else (table.iloc[:, :-1], table["ill"])
    model, y = quick().fit(*given), new.pop("ill")
    assert (model.time_, model.group_) == ("seen", "file")
    assert len(model._history.subject.hashes) == 2000
    assert model._history.time is not None
    known = model.predict_proba(new)[:, 1]
    assert known.mean() == pytest.approx(y.mean(), rel=0.15)
    strangers = visits(1, first_day=500).drop(columns="ill").assign(file="new")
    assert roc_auc_score(y, known) > 0.08 + roc_auc_score(
        y, model.decision_function(strangers)
    )
    found = g_mean_score(y, model.predict(strangers), pos_label=True)
    assert model.best_score_ == pytest.approx(found, abs=0.03)


def test_a_category_that_is_thin_only_in_the_sample_is_no_subject(table):
    rng = np.random.default_rng(0)
    shop = rng.integers(400, size=len(table))
    table = table.assign(outlet=[f"S{n}" for n in shop], floor=rng.random(400)[shop])
    assert quick().fit(lazy(table), "fraud").group_ is None


@pytest.mark.parametrize("make", [lazy, parted])
def test_a_bad_cell_or_label_is_named_by_its_row_in_the_table(table, make):
    bad = table.assign(amount=table["amount"].map("{:.2f}".format))
    bad.loc[39_990, "amount"] = "12 kg"
    with pytest.warns(CellWarning, match=r"1 in column 'amount' \(row 39990 '12 kg'"):
        quick().fit(make(bad), "fraud")
    bad.loc[39_000, "fraud"] = None
    with pytest.raises(ValueError, match="missing label: row 39000 "):
        quick().fit(make(bad), "fraud")


@pytest.mark.parametrize(
    ("scan", "as_text"),
    [(pl.scan_csv, {"infer_schema": False}), (dd.read_csv, {"dtype": str})],
)
def test_an_engines_wrong_guess_gets_advice_that_works(table, tmp_path, scan, as_text):
    bad = table.astype({"amount": object})
    bad.loc[39_990, "amount"] = "oops"
    bad.to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="Read X as text"):
        quick().fit(scan(path), "fraud")
    with pytest.warns(CellWarning, match="row 39990 'oops'"):
        quick().fit(scan(path, **as_text), "fraud")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: quick().fit(lazy(t), "Fraud"), "not a column of X: risk, chan"),
        (lambda t: quick().fit(lazy(t), t["fraud"]), "y must be the name of one"),
        (lambda t: quick().fit(lazy(t), lazy(t)), "one column, of labels, but has 4"),
        (lambda t: quick().fit(lazy(t), lazy(t[["fraud"]][1:])), "50 and 49"),
        (lambda t: quick().fit(parted(t), parted(t, 2)["fraud"]), "5 partitions"),
        (lambda t: quick().fit(parted(t), parted(t[1:])["fraud"]), "another index"),
        (lambda t: quick().fit(lazy(t), "fraud", t["amount"]), "with sample_weight"),
        (lambda t: quick().fit(lazy(t), "fraud", groups=t["risk"]), "with `group`"),
        (lambda t: quick(cv=[([0], [1])]).fit(lazy(t), "fraud"), "cv of given rows"),
        (lambda t: quick().fit(t, "fraud"), "a label for each row, not the name"),
        (lambda t: quick().fit(lazy(t[:0]), "fraud"), "X has no rows"),
    ],
)
def test_what_cannot_be_matched_with_the_rows_is_refused(table, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(table[:50])


@pytest.mark.parametrize("make", [lazy, parted])
@pytest.mark.parametrize("svm", [EUSClassifier, EUSClassifierCV, HybridSVMClassifier])
def test_the_svm_estimators_refuse_a_lazy_frame(table, svm, make):
    with pytest.raises(TypeError, match=r"needs X in memory.*AutoEUSClassifier"):
        svm().fit(make(table[:50]), "fraud")


@pytest.mark.parametrize("level", ["when", "customer"])
def test_a_dask_index_can_be_the_time_or_the_subject(level):
    X, y = dated_panel(n_rows=4 * BUDGET)
    X = X.rename(columns={"key": "customer"})
    table = X.assign(y=y).set_index(level)
    fitted = quick().fit(dd.from_pandas(table, npartitions=3, sort=False), "y")
    assert len(fitted.cv_decision_function_) < len(table)
    assert (fitted.time_, fitted.group_) == ("when", "customer")
    assert fitted.feature_names_in_.tolist() == list(X.drop(columns=level))
