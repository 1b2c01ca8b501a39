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


def test_a_file_without_labels_is_refused():
    assert "'churn' is not a column" in evaluate(table=NEW.iloc[:, :-1]).refusal()
