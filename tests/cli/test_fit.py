import re
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import roc_auc_score

from imblearn_eus import AutoEUSClassifier, load_model
from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision, MinRecall
from tests.cli.shipping import command, customers, fit_run, listed, pd
from tests.samples import signal

__all__ = ["fit_run"]
pytestmark = pytest.mark.usefixtures("fit_run")

OLD = customers(0, 300)
TIERS = OLD.assign(churn=np.where(OLD["calls"] == "0", "quiet", OLD["churn"]))
QUICK = partial(AutoEUSClassifier, families=["linear"], cv=3)


@pytest.fixture
def fit(monkeypatch):
    """Fit one cheap family on old.csv, which is written first if a table is given."""
    monkeypatch.setattr("imblearn_eus._cli.fit.AutoEUSClassifier", QUICK)

    def fit(options="", table=OLD, **layout):
        table.to_csv("old.csv", index=False, **layout)
        return command("fit old.csv --model own.eus --target churn", options)

    return fit


def test_fit_says_how_it_read_how_it_does_and_what_mattered(fit_run):
    model, out = load_model("model.eus"), fit_run.out
    assert (fit_run.status, fit_run.err) == (0, "")
    assert model.objective == MaxFlagged(0.2)
    for line in "numeric: +calls, spend", "categorical: +plan, branch", "dropped: +id":
        assert re.search(line, out)
    scores, left = model.cv_decision_function_, OLD["churn"] == "left"
    flagged = scores <= 0  # "left" is the first class
    assert f"{flagged.sum()} of 300 rows" in out
    assert re.search(rf"precision +{left[flagged].mean():.1%}", out)
    assert re.search(rf"ROC AUC +{roc_auc_score(left, -scores):.3f}", out)
    mattered = re.findall(r"^  (\w+) .*#", out, re.MULTILINE)
    assert set(mattered[:3]) == {"calls", "plan", "branch"}


def test_the_model_is_the_one_that_the_library_fits(fit):
    fit("--seed 3 --drop spend")
    X = OLD.drop(columns=["spend", "churn"])
    expected = QUICK(random_state=3).fit(X, OLD["churn"]).predict_proba(X)
    assert_allclose(load_model("own.eus").predict_proba(X), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("option", "objective"),
    [
        ("", "g_mean"),
        ("--objective f1", "f1"),
        ("--cost 5 1", Cost(5, 1)),
        ("--min-recall 0.8", MinRecall(0.8)),
        ("--min-precision 70%", MinPrecision(0.7)),
    ],
)
def test_each_objective_reaches_the_model(fit, option, objective):
    assert fit(option).status == 0
    assert load_model("own.eus").objective == objective


def test_the_model_remembers_how_its_file_was_written(fit):
    fit()
    expected = listed(command("predict own.eus old.csv"))
    local = OLD.assign(
        spend=OLD["spend"].str.replace(".", ",").replace("", "k.A."),
        joined=pd.to_datetime(OLD["joined"]).dt.strftime("%d/%m/%Y"),
    )
    layout = {"sep": ";", "encoding": "cp1252"}
    fit("--encoding cp1252 --date-format %d/%m/%Y --missing k.A.", local, **layout)
    # On its own, such a row could have its day and month the other way round.
    rows = local["joined"].str[:2] <= "12"
    local[rows].to_csv("new.csv", index=False, **layout)
    found = listed(command("predict own.eus new.csv"))
    assert_allclose(found["probability"], expected["probability"][rows], atol=1e-9)
    local.to_excel("new.xlsx", index=False)
    found = listed(command("predict own.eus new.xlsx"))
    assert_allclose(found["probability"], expected["probability"], atol=1e-9)


def test_fit_says_which_time_it_used_and_how_each_block_did(fit):
    billed = OLD.rename(columns={"joined": "billed"})
    out, model = fit(table=billed).out, load_model("own.eus")
    assert model.time_ == "billed"
    assert "'billed'" in out
    assert "never saw its block of time" in " ".join(out.split())
    blocks = re.findall(r"(?m)^  20\S+ to 20\S+ +(\d+) +\S+ +(\S+)", out)
    periods = model.cv_periods_
    assert sum(int(n_rows) for n_rows, _ in blocks) == 300
    assert [share for _, share in blocks] == [
        f"{s:.1%}" for s in periods["share_flagged"]
    ]
    assert "block of time" not in fit("--no-time", billed).out
    assert load_model("own.eus").time_ is None


def test_a_time_column_that_is_dropped_still_orders_the_folds(fit):
    assert "joined (by --drop)" in fit("--time JOINED --drop joined").out
    model = load_model("own.eus")
    assert (model.time_, model.columns_["joined"][:7]) == ("joined", "dropped")
    OLD.drop(columns="joined").to_csv("new.csv", index=False)
    assert listed(command("predict own.eus new.csv")).equals(
        listed(command("predict own.eus old.csv"))
    )


def test_the_group_reaches_the_model_at_fit_and_at_predict(fit):
    table = pd.concat([OLD[:100]] * 3).assign(spend=OLD["spend"].to_numpy())
    assert "never saw its subject" in fit("--group id --no-time", table).out
    X = table.drop(columns="churn")
    expected = QUICK(time=None, group="id", random_state=0).fit(X, table["churn"])
    found = listed(command("predict own.eus old.csv"))["probability"]
    assert_allclose(found, expected.predict_proba(X)[:, 0], rtol=6e-4)
    assert "subject" not in fit("--no-group --no-time", table).out
    assert load_model("own.eus").group_ is None


def test_fit_says_what_was_sampled(fit, monkeypatch):
    monkeypatch.setattr("imblearn_eus._data.sample._MOST_ROWS", 200)
    monkeypatch.setattr("imblearn_eus._data.sample._FEWEST_ROWS", 200)
    out = " ".join(fit().out.split())
    assert "a sample of 200 of the 300 rows" in out
    assert "each row was scored" not in out


def test_several_classes_get_the_probability_of_the_predicted_one(fit):
    assert "macro-F1" in fit(table=TIERS).out
    found, model = listed(command("predict own.eus old.csv")), load_model("own.eus")
    places = model.classes_.searchsorted(model.predict(TIERS))
    assert_array_equal(found["prediction"], model.classes_[places])
    expected = model.predict_proba(TIERS)[np.arange(300), places]
    assert_allclose(found["probability"], expected, rtol=6e-4)
    top = listed(command("predict own.eus old.csv --top 3 --reasons 1"))
    assert top["reason_1"].notna().all()
    TIERS[1:].to_csv("old.csv", index=False)
    accuracy = np.mean((found["prediction"] == TIERS["churn"])[1:])
    assert f", accuracy {accuracy:.3f}" in command("evaluate own.eus old.csv").out


def test_pos_label_sets_one_of_several_classes_against_the_rest(fit):
    fit("--pos-label left --max-flagged 0.1", TIERS)
    assert load_model("own.eus").classes_.tolist() == ["left", "not left"]
    n_left = sum(TIERS["churn"] == "left")
    run = command("evaluate own.eus old.csv")
    assert f"of {n_left} 'left' are missed" in run.out
    assert not run.err
    TIERS.replace("stayed", "gone").to_csv("new.csv", index=False)
    assert "'gone', which was not there" in command("evaluate own.eus new.csv").err


@pytest.mark.parametrize("zero_based", [False, True])
def test_a_libsvm_batch_may_lack_the_first_and_last_columns(fit, zero_based):
    X, y = signal(shift=2)
    dump_svmlight_file(X, y, "old.txt", zero_based=zero_based)
    X = X[:20].round(4) * [0, 1, 0]
    dump_svmlight_file(X, y[:20], "new.txt", zero_based=zero_based)
    assert command("fit old.txt --model own.eus").status == 0
    found = listed(command("predict own.eus new.txt --reasons 1"))
    expected = load_model("own.eus").predict_proba(X)[:, 1]
    assert_allclose(found["probability"], expected, rtol=6e-4)
    best = f"column {2 - zero_based} = {X[:, 1].max()}"
    assert found["reason_1"][X[:, 1].argmax()] == best


@pytest.mark.parametrize("zero_based", [False, True])
def test_a_libsvm_batch_that_is_numbered_otherwise_is_reported(fit, zero_based):
    dump_svmlight_file(*signal(shift=2), "old.txt", zero_based=zero_based)
    dump_svmlight_file(*signal(shift=2), "new.txt", zero_based=not zero_based)
    command("fit old.txt --model own.eus")
    message = f"numbered from {zero_based:d}, but from {not zero_based:d} in fit"
    assert message in command("predict own.eus new.txt").err


def test_a_batch_without_a_header_must_have_its_columns_in_place(fit):
    numbers = OLD[["calls", "branch", "spend", "churn"]]
    numbers.to_csv("old.csv", index=False, header=False)
    command("fit old.csv --no-header --target 4 --model own.eus")
    expected = listed(command("predict own.eus old.csv"))
    numbers.assign(churn="open").to_csv("new.csv", index=False, header=False)
    assert listed(command("predict own.eus new.csv")).equals(expected)
    numbers.drop(columns="churn").to_csv("new.csv", header=False)
    assert "such as a row number" in command("predict own.eus new.csv").refusal()
    numbers.drop(columns="churn").to_csv("new.csv", index=False, header=[0, 1, 2])
    assert "counts the columns from 0" in command("predict own.eus new.csv").err


def test_a_needed_column_may_be_repeated_only_as_in_fit(fit):
    twice = pd.concat([OLD["spend"].rename("calls"), OLD], axis="columns")
    twice.to_csv("new.csv", index=False)
    assert "named 'calls'" in command("predict model.eus new.csv").refusal()
    fit(table=twice)
    assert len(listed(command("predict own.eus new.csv"))) == 300


def test_dates_with_the_month_spelt_out_follow_any_format():
    spelt = pd.to_datetime(OLD["joined"]).dt.strftime("%d %b %Y")
    OLD.to_csv("old.csv", index=False)
    OLD.assign(joined=spelt).to_csv("new.csv", index=False)
    expected = listed(command("predict model.eus old.csv"))
    assert listed(command("predict model.eus new.csv")).equals(expected)


def test_a_long_fit_reports_its_steps_and_draws_its_plot(fit, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("imblearn_eus._cli.fit._LONG_FIT_CELLS", 100)
    assert "Read 300 rows" in fit("--plot fit.svg").err
    assert "300 held-out rows" in Path("fit.svg").read_text()
    assert load_model("own.eus").verbose == 0


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ("--target nothing", OLD, "'nothing' is not a column"),
        ("--target id", OLD, "No other row has the label"),
        ("", OLD.assign(churn="left"), "one class only"),
        ("--max-flagged 5", OLD, "such as 0.05 or 5%"),
        ("--cost 1 2 --objective f1", OLD, "not allowed with"),
        ("--max-flagged 5%", TIERS, "--pos-label"),
        ("--max-flagged 5% --pos-label stayed", OLD, "the rarer class, 'left'"),
        ("--time plan", OLD, "'plan'"),
        ("--model old.csv", OLD, "it is an input"),
        ("--model none/own.eus", OLD, "Cannot write"),
        ("--plot fit.txt", OLD, "end it in .pdf, .png, .svg"),
    ],
)
def test_bad_input_is_one_line_and_saves_nothing(fit, options, table, message):
    assert message in fit(options, table).refusal()
    assert not Path("own.eus").exists()


def test_a_later_workbook_may_name_its_sheet_otherwise(fit):
    OLD.to_excel("old.xlsx", sheet_name="March", index=False)
    OLD.to_excel("new.xlsx", sheet_name="April", index=False)
    command("fit old.xlsx --sheet March --target churn --model own.eus")
    assert len(listed(command("predict own.eus new.xlsx"))) == 300
    assert (
        "not in the file" in command("predict own.eus new.xlsx --sheet March").refusal()
    )


@pytest.mark.parametrize("name", ["old.csv", "old.xlsx"])
def test_one_run_names_all_of_a_sheets_faults_and_its_advice_works(fit, name):
    table = OLD.replace({"left": "Yes", "stayed": "No"}).astype(object)
    table["spend"] = pd.to_numeric(table["spend"]).astype(object)
    table.loc[4, "spend"], table.loc[9, "calls"], table.loc[20, "churn"] = (
        "-",
        "unknown",
        "Y",
    )
    table.loc[300] = pd.Series({"id": "Total", "spend": 555_000})
    (table.to_csv if name.endswith("csv") else table.to_excel)(name, index=False)
    arguments = f"fit {name} --target churn --model own.eus"
    run = command(arguments)
    assert run.status == 2
    for part in "6 '-'", "11 'unknown'", "22 'Y'", "'Y' may stand for 'Yes'", " 302)":
        assert part in run.err
    advice = run.err[run.err.index("--drop-lines") :].rstrip(".\n")
    assert advice == "--drop-lines 22 302"
    assert "299 rows" in command(arguments, advice).out


def test_rows_without_a_label_can_be_left_out(fit):
    table = OLD.assign(churn=OLD["churn"].mask(np.arange(300) % 3 == 0))
    message = fit(table=table).refusal()
    assert "100 in column 'churn'" in message
    assert "--drop-unlabelled" in message
    assert "200 rows" in fit("--drop-unlabelled", table).out
    assert "200 rows" in command("evaluate own.eus old.csv --drop-unlabelled").out


def test_a_very_wide_libsvm_file_takes_memory_for_its_non_zeros_only(fit):
    rows = (
        f"{i % 4 == 0:d} {1 + (i % 4 == 0)}:{i % 7} 50000000:{i % 3}"
        for i in range(400)
    )
    Path("old.txt").write_text("\n".join(rows))
    tracemalloc.start()
    try:
        run = command("fit old.txt --model own.eus")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert re.search(r"column 2 .*#", run.out)
    assert peak < 50_000_000


def test_a_cost_may_be_a_column(fit):
    run = fit("--cost SPEND 600")
    model = load_model("own.eus")
    assert model.objective == Cost("spend", 600)
    assert re.search(rf"cost +{-model.best_score_:.4g}  per row", run.out)
    new = customers(1, 60).assign(spend=lambda table: table["spend"].replace("", "950"))
    new.to_csv("new.csv", index=False)
    left, spend = new["churn"] == "left", new["spend"].astype(float)
    losses = np.where(left, spend, 600) * (model.predict(new) != new["churn"])
    out = command("evaluate own.eus new.csv").out
    assert re.search(rf"cost +{losses.mean():.4g}  per row", out)
    assert "--cost 'price' is not a column" in fit("--cost price 600").refusal()


@pytest.mark.parametrize(("label", "sign"), [("", 1), ("--pos-label stayed", -1)])
def test_constraints_speak_of_the_class_to_find(fit, label, sign):
    assert fit(f"--increasing CALLS --decreasing spend {label}").status == 0
    assert load_model("own.eus").monotonic_cst == {"calls": sign, "spend": -sign}
    assert "both" in fit("--increasing calls --decreasing Calls").refusal()


@pytest.mark.parametrize("name", ["old.csv", "old.xlsx"])
def test_one_command_scores_the_blank_rows_of_a_sheet(fit, name):
    openpyxl = pytest.importorskip("openpyxl")
    table = OLD.assign(churn=OLD["churn"].mask(OLD.index % 6 == 0), note="=1+1")
    table = table.astype({"calls": int})
    (table.to_csv if name == "old.csv" else table.to_excel)(name, index=False)
    if name == "old.xlsx":  # pandas writes such text as a formula
        book = openpyxl.load_workbook(name)
        for cell in book.active["H"]:
            cell.data_type = "s"
        book.save(name)
    run = command(
        f"fit {name} --target churn --output list.xlsx --top 10% --model a.eus"
    )
    assert (run.status, run.err) == (0, "")
    assert "250 rows" in run.out
    blank = table[table["churn"].isna()]
    scores = load_model("a.eus").predict_proba(blank)[:, 0]
    best = np.argsort(-scores, kind="stable")[:5]
    found = pd.read_excel("list.xlsx", dtype=object)
    assert list(found) == [*table.drop(columns="churn"), "prediction", "probability"]
    for column in "id", "calls", "note":
        assert found[column].tolist() == blank[column].iloc[best].tolist()
    assert_allclose(found["probability"].astype(float), scores[best], rtol=6e-4)


def test_with_no_file_it_fits_generated_customers(fit):
    pytest.importorskip("jinja2")
    run = command("fit --output list.csv --top 3 --reasons 1 --report report.html")
    assert (run.status, run.err) == (0, "")
    found = pd.read_csv("list.csv")
    assert found["prediction"].tolist() == ["yes"] * 3
    assert found["billed"].min() > "2024-09"
    assert "complaints" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--output out.csv", "the file has none"),
        ("--top 5", "needs --output"),
        ("--output out.csv --keep nothing", "'nothing' is not a column"),
        ("--report out.pdf", "end it in .html"),
    ],
)
def test_an_output_that_cannot_be_made_is_refused_before_the_fit(fit, options, message):
    assert message in fit(options).refusal()
    assert not Path("own.eus").exists()
