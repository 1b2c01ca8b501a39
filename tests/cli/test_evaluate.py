import json
import re
from pathlib import Path

import pytest
from sklearn import metrics

from imblearn_eus import load_model
from imblearn_eus.metrics import g_mean_score
from tests.cli.shipping import command, customers, fit_run

__all__ = ["fit_run"]
pytestmark = pytest.mark.usefixtures("fit_run")

NEW = customers(1, 60)


def evaluate(options="", table=NEW):
    table.to_csv("new.csv", index=False)
    return command("evaluate model.eus new.csv", options)


def test_the_figures_are_scikit_learns(monkeypatch):
    monkeypatch.setattr("imblearn_eus._io.new_rows.chunk_size", lambda n_columns: 25)
    run, model = evaluate(), load_model("model.eus")
    assert (run.status, run.err) == (0, "")
    left, flagged = NEW["churn"] == "left", model.predict(NEW) == "left"
    scores = model.predict_proba(NEW)[:, 0]
    for name, value in {
        "flagged": f"{flagged.mean():.1%}",
        "precision": f"{metrics.precision_score(left, flagged):.1%}",
        "recall": f"{metrics.recall_score(left, flagged):.1%}",
        "G-mean": f"{g_mean_score(left, flagged):.3f}",
        "F1": f"{metrics.f1_score(left, flagged):.3f}",
        "ROC AUC": f"{metrics.roc_auc_score(left, scores):.3f}",
        "average precision": f"{metrics.average_precision_score(left, scores):.3f}",
    }.items():
        assert re.search(rf"^  {name} +{value}", run.out, re.MULTILINE)


def test_the_labels_may_have_another_name_and_case():
    table = NEW.assign(outcome=NEW["churn"].str.upper()).drop(columns="churn")
    assert evaluate("--target outcome", table).out == evaluate().out


def test_a_figure_that_the_rows_cannot_give_is_a_dash():
    run = evaluate(table=NEW[NEW["churn"] == "stayed"])
    assert (run.status, run.err) == (0, "")
    assert re.search(r"recall +- .*ROC AUC +-\n", run.out, re.DOTALL)


def test_the_plot_shows_the_files_rows():
    pytest.importorskip("matplotlib")
    assert evaluate("--plot new.svg").status == 0
    assert "60 new rows" in Path("new.svg").read_text()


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("paused", "such class: 1 in column 'churn' (line 5 'paused')"),
        ("", "missing: 1 in column 'churn' (line 5)"),
    ],
)
def test_a_bad_label_is_located(label, message):
    table = NEW.copy()
    table.loc[3, "churn"] = label
    assert message in evaluate(table=table).refusal()


@pytest.mark.parametrize("table", [NEW.iloc[:, :-1], NEW.assign(churn="")])
def test_a_file_without_labels_gets_its_drift(table):
    run = evaluate(table=table)
    assert (run.status, run.err) == (0, "")
    assert "with no labels" in run.out
    assert "No column has drifted" in run.out
    run = evaluate("--json out.json", table.assign(calls=table["calls"] + "00"))
    assert re.search(r"What has drifted:.*\n  calls: from", run.out, re.DOTALL)
    rows = json.loads(Path("out.json").read_text())["drift"]
    assert {row["column"] for row in rows if row["drifted"]} == {"calls", "score"}


@pytest.mark.parametrize(
    "option", ["--target churn", "--by plan", "--recalibrate a.eus"]
)
def test_an_option_that_needs_labels_asks_for_them(option):
    assert "'churn' is not a column" in evaluate(option, NEW.iloc[:, :-1]).refusal()


def test_subgroups_may_be_columns_that_the_model_never_saw():
    pytest.importorskip("jinja2")
    table = NEW.assign(region=["<b>north</b>", "south", "south"] * 20)
    run = evaluate("--by REGION plan --report out.html --json out.json", table)
    assert (run.status, run.err) == (0, "")
    south = table[table["region"] == "south"]
    left = south["churn"] == "left"
    recall = (load_model("model.eus").predict(south)[left] == "left").mean()
    assert re.search(rf"\n  south +40 +{left.mean():.1%} .* {recall:.1%}\n", run.out)
    [found] = json.loads(Path("out.json").read_text())["results"]["classes"]
    assert list(found["subgroups"]) == ["region", "plan"]
    assert "&lt;b&gt;north" in Path("out.html").read_text(encoding="utf-8")


def test_the_training_file_is_named_and_gets_its_held_out_figures(fit_run):
    table = customers(0, 300)
    run = evaluate(table=table)
    assert "training table" in run.out
    assert re.search(r"  ROC AUC.*", run.out)[0] in fit_run.out
    assert "too good" in evaluate(table=table[::-1]).out.replace("\n", " ")
    assert "training table" not in evaluate(table=customers(2, 300)).out
    assert "not fitted on" in evaluate("--recalibrate new.eus", table).refusal()


def test_a_new_rate_is_said_and_recalibrating_follows_it():
    table = customers(2, 900)
    table = table[(table["churn"] == "left") | (table.index % 5 == 0)]
    run = evaluate("--recalibrate new.eus", table)
    assert re.search(r"too\s+low.*--recalibrate", run.out, re.DOTALL)
    mean = load_model("new.eus").predict_proba(table)[:, 0].mean()
    assert mean == pytest.approx((table["churn"] == "left").mean(), abs=0.01)
    assert "too low" not in command("evaluate new.eus new.csv").out.replace("\n", " ")
