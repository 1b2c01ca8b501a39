"""What a report says, of which rows, and what it refuses."""

import json

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from imblearn_eus import load_model, make_report, save_model
from imblearn_eus.exceptions import LabelLeakWarning
from imblearn_eus.metrics import Cost, g_mean_score
from tests.report.conftest import COLUMN, LEVEL, RARE, make_customers
from tests.samples import auto, dated_panel, eus, eus_cv, hybrid, needs_auto, signal


def rarest(report):
    return report.to_dict()["results"]["classes"][0]


def test_the_figures_of_new_rows_are_scikit_learns(model):
    X, y = make_customers(1)
    report = make_report(model, X, y)
    true, flagged = y == RARE, model.predict(X) == RARE
    chances = model.predict_proba(X)[:, list(model.classes_).index(RARE)]
    expected = {
        "precision": metrics.precision_score(true, flagged),
        "recall": metrics.recall_score(true, flagged),
        "f1": metrics.f1_score(true, flagged),
        "roc_auc": metrics.roc_auc_score(true, chances),
        "average_precision": metrics.average_precision_score(true, chances),
        "brier": metrics.brier_score_loss(true, chances),
    }
    one, contents = rarest(report), report.to_dict()
    for name, value in expected.items():
        figure = one["figures"][name]
        assert figure["low"] < figure["value"] == pytest.approx(value), name
    results = contents["results"]
    assert results["overall"]["g_mean"]["value"] == pytest.approx(
        g_mean_score(true, flagged)
    )
    assert results["resampled"] == ["subjects", "blocks of time"]
    tenth = next(row for row in one["gains"] if row["top"] == 0.1)
    assert tenth["precision"] == pytest.approx(true[np.argsort(-chances)[:90]].mean())
    assert sum(row["rows"] for row in one["periods"]) == 900
    assert one["periods"][0]["name"].startswith("2025-02-04 to ")
    assert all(
        0 < row["recall"]["high"] - row["recall"]["low"] < 1 for row in one["periods"]
    )
    assert contents["source"] == "new rows"


@needs_auto
def test_intervals_resample_the_subjects_and_times_of_an_index():
    (X, y), (X_new, y_new) = dated_panel(), dated_panel(1)
    model = auto(families=["linear"]).fit(X.set_index(["key", "when"]), y)
    results = make_report(model, X_new.set_index(["key", "when"]), y_new).to_dict()
    assert results["results"]["resampled"] == ["subjects", "blocks of time"]


def test_subgroups_may_be_of_a_column_that_the_model_never_saw(model):
    X, y = make_customers(1)
    X["age"] = np.where(X.index % 9, X.index % 50 + 20, np.nan)
    groups = rarest(make_report(model, X, y, by=[COLUMN, "age"]))["subgroups"]
    inside = X[COLUMN] == LEVEL
    found = next(row for row in groups[COLUMN] if row["name"] == LEVEL)
    expected = metrics.recall_score(y[inside], model.predict(X)[inside], pos_label=RARE)
    assert found["recall"]["value"] == pytest.approx(expected)
    names = [row["name"] for row in groups["age"]]
    assert (names[0], names[-1]) == ("under 30", "(missing)")


def test_the_training_table_is_named_and_judged_by_its_held_out_scores(model):
    report = make_report(model, *make_customers(0), by=COLUMN)
    assert "are the training table" in report.to_dict()["findings"][0]
    assert rarest(report)["figures"] == rarest(make_report(model))["figures"]
    n_scored = np.isfinite(model.cv_decision_function_).sum()
    assert sum(row["rows"] for row in rarest(report)["subgroups"][COLUMN]) == n_scored
    X, y = signal()
    [finding] = make_report(eus().fit(X, y), X, y).to_dict()["findings"][:1]
    assert "every figure is too good" in finding


def test_a_rate_that_has_moved_is_said_in_words(model):
    findings = make_report(model, *make_customers(1, shift=1.5)).to_dict()["findings"]
    assert any("too low" in text and "with_calibration" in text for text in findings)
    assert not make_report(model).to_dict()["findings"]


def test_a_late_step_in_the_rate_is_said_too(model):
    X, y = make_customers(1, 1800)
    findings = make_report(model, X, y.mask(X.index > 1550, RARE)).to_dict()["findings"]
    assert any("too low" in text for text in findings)


def test_a_sheet_that_has_grown_is_not_taken_for_new_rows(model):
    pd = pytest.importorskip("pandas")
    old, new = make_customers(0), make_customers(1)
    X, y = (pd.concat(pair, ignore_index=True) for pair in zip(old, new, strict=True))
    assert "fitted on about 49%" in make_report(model, X, y).to_dict()["findings"][0]
    with pytest.warns(UserWarning, match="fitted on about 49% of these rows"):
        model.with_calibration(X, y)
    assert "fitted on about" not in str(make_report(model, *new).to_dict()["findings"])


def test_a_model_that_aims_at_a_cost_says_what_it_costs(model):
    X, y = make_customers(1)
    costly = model.with_objective(Cost(9, 1))
    missed, flagged = y == RARE, costly.predict(X) == RARE
    expected = (9 * (missed & ~flagged) + (flagged & ~missed)).mean()
    report = make_report(costly, X, y)
    assert report.to_dict()["cost"] == pytest.approx(
        {"model": expected, "none": 9 * missed.mean(), "all": 1 - missed.mean()}
    )
    assert f"cost <b>{expected:.3g}</b> a row" in report.to_html()


def test_costs_from_a_column_that_fit_did_not_keep_need_new_rows():
    X, y = make_customers(0)
    fitted = auto(families=["linear"]).fit(X.assign(amount=X["calls"].abs()), y)
    costly = fitted.with_objective(Cost("amount", 1))
    assert make_report(costly).to_dict()["cost"] is None
    X, y = make_customers(1)
    cost = make_report(costly, X.assign(amount=2.0), y).to_dict()["cost"]
    assert cost["none"] == pytest.approx(2 * (y == RARE).mean())


def test_rows_without_labels_get_the_held_out_results_and_their_own_share(model):
    X, _ = make_customers(1)
    contents = make_report(model, X).to_dict()
    assert contents["results"] == make_report(model).to_dict()["results"]
    share = np.mean(model.predict(X) == RARE)
    assert contents["new_rows"] == {"rows": 900, "share_flagged": share}


def test_columns_have_their_importance_direction_and_reading(model):
    listed = make_report(model).to_dict()["columns"]["listed"]
    assert [(c["name"], c["effect"]["direction"]) for c in listed[:2]] == [
        ("calls", "higher values"),
        (COLUMN, LEVEL),
    ]
    subject = next(column for column in listed if column["name"] == "customer_id")
    assert (subject["detail"], subject["importance"]) == ("the subject", 0)


def test_a_loaded_model_gives_the_same_report_with_the_warnings_of_its_fit(tmp_path):
    X, y = make_customers(0)
    with pytest.warns(LabelLeakWarning):
        model = auto(families=["linear"]).fit(X.assign(refund=y == RARE), y)
    save_model(model, tmp_path / "model.eus")
    make_report(load_model(tmp_path / "model.eus")).save(tmp_path / "report.json")
    contents = json.loads((tmp_path / "report.json").read_text())
    assert contents == make_report(model).to_dict()
    assert "'refund' alone gives the label away" in contents["findings"][0]
    assert contents["model"]["fingerprint"] == model.fingerprint_


def test_several_classes_each_get_their_figures(three_classes):
    model, X, y = three_classes
    results = make_report(model, X[:600], y[:600]).to_dict()["results"]
    labels = [one["label"] for one in results["classes"]]
    expected = metrics.confusion_matrix(y[:600], model.predict(X[:600]), labels=labels)
    assert results["confusion"] == expected.tolist()
    assert [one["figures"]["cases"] for one in results["classes"]] == [*expected.sum(1)]
    assert "subjects" in make_report(model).to_dict()["results"]["resampled"]


@pytest.mark.parametrize("make", [eus, eus_cv, hybrid])
@pytest.mark.parametrize("names", [["m", "a"], ["m", "z"]])
def test_the_other_estimators_in_a_pipeline(make, names):
    pytest.importorskip("jinja2")
    (X, y), (X_new, y_new) = signal(), signal(1)
    model = make_pipeline(StandardScaler(), make()).fit(X, np.take(names, y))
    report = make_report(model, X_new, np.take(names, y_new))
    assert rarest(report)["figures"]["roc_auc"]["value"] > 0.7
    assert ("come true" in report.to_html()) == (make is eus_cv)


def test_a_model_that_flags_nothing_is_reported_as_such():
    pytest.importorskip("jinja2")
    report = make_report(eus_cv().fit(*signal()).with_threshold(1e9))
    assert "The model flags none of these rows" in report.to_html()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, X, y: make_report(m, y=y), "pass X too"),
        (lambda m, X, y: make_report(m, X, by="calls"), "`by` needs X and y"),
        (lambda m, X, y: make_report(m, X, y, "sex"), "'sex', which is not a column"),
        (lambda m, X, y: make_report(m, X, y, X["calls"]), "not their values"),
        (lambda m, X, y: make_report(m, X, y[:-1]), "inconsistent numbers"),
        (lambda m, X, y: make_report(m, X, ["ok"] * 900), "at least two classes"),
        (lambda m, X, y: make_report(m, X, y.replace("ok", "fine")), "'fine'"),
        (lambda m, X, y: make_report(m).save("report.pdf"), "ending .* '.pdf'"),
        (lambda m, X, y: make_report(eus().fit(*signal())), "keeps no held-out"),
        (lambda m, X, y: make_report(auto()), "not fitted"),
        (lambda m, X, y: make_report(LogisticRegression()), "of this package"),
    ],
)
def test_bad_input_is_refused(model, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(model, *make_customers(1))


def test_a_column_in_other_units_is_marked_and_said(model):
    X, _ = make_customers(1)
    contents = make_report(model, X.assign(calls=X["calls"] * 30)).to_dict()
    marked = [row["column"] for row in contents["drift"] if row["drifted"]]
    assert "calls" in marked
    assert COLUMN not in marked
    assert any("differ from the training rows in" in t for t in contents["findings"])
