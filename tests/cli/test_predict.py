import csv
import io
import signal as signal_module
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from imblearn_eus import AutoEUSClassifier, load_model, save_model
from tests.cli.shipping import command, customers, fit_run, listed, pd
from tests.samples import auto, eus, eus_cv, hybrid, signal, three_classes

__all__ = ["fit_run"]
pytestmark = pytest.mark.usefixtures("fit_run")

delimited = pytest.importorskip("imblearn_eus._io.delimited")
DIGITS = 6e-4  # A probability is written with four significant digits.
NEW = customers(1, 60)


def predict(options="", table=None):
    if table is not None:
        table.to_csv("new.csv", index=False)
    return command("predict model.eus new.csv", options)


def assert_as_library(found, table=NEW):
    model = load_model("model.eus")
    expected = model.predict_proba(table)[:, 0]  # "left" is the first class
    assert_allclose(found["probability"], expected, rtol=DIGITS)
    assert_array_equal(found["prediction"], model.predict(table))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("imblearn_eus._io.new_rows.chunk_size", lambda n_columns: 25)


@pytest.mark.parametrize("size", [1, 25, 1000])
def test_any_chunk_size_gives_the_librarys_answers_in_order(size, monkeypatch):
    monkeypatch.setattr("imblearn_eus._io.new_rows.chunk_size", lambda n_columns: size)
    found = listed(predict("--keep id"))
    assert list(found) == ["id", "prediction", "probability"]
    assert found["id"].tolist() == NEW["id"].tolist()
    assert set(found["prediction"]) == {"left", "stayed"}
    assert_as_library(found)


@pytest.mark.parametrize(
    "table",
    [
        NEW.iloc[:, ::-1],
        NEW.astype({"branch": int}),
        NEW.drop(columns=["id", "churn"]).assign(other="x"),
        NEW.rename(columns=str.upper),
        NEW + "  ",
    ],
    ids=["reordered", "lost zeros", "other columns", "capitals", "padded"],
)
def test_a_rearranged_batch_gives_the_same_answers(table):
    assert_as_library(listed(predict(table=table)))


def test_other_formats_and_spellings_give_the_same_answers():
    typed = pd.read_csv("new.csv", parse_dates=["joined"])
    typed.to_parquet("new.parquet")
    typed.to_excel("new.xlsx", index=False)
    typed.to_csv("new.csv.gz", sep=";", decimal=",", index=False)
    for name in "new.parquet", "new.xlsx", "new.csv.gz":
        assert_as_library(listed(command("predict model.eus", name)))


def test_a_file_without_a_header_needs_the_option_and_the_columns_of_fit():
    for table in NEW, NEW.drop(columns="churn"):
        table.to_csv("new.csv", index=False, header=False)
        assert "--no-header" in predict().refusal()
        assert_as_library(listed(predict("--no-header --keep id")))
    NEW.iloc[:, 2:].to_csv("new.csv", index=False, header=False)
    assert "has 5 columns" in predict("--no-header").refusal()


@pytest.mark.usefixtures("small_chunks")
def test_a_renamed_category_gives_one_warning_on_standard_error():
    run = predict(table=NEW.replace("Monthly", "By month"))
    assert (run.status, run.out.count("\n"), run.err.count("\n")) == (0, 61, 1)
    assert run.err.startswith("imblearn-eus: warning: Column 'plan'")
    assert f"{sum(NEW['plan'] == 'Monthly')} of 60 rows: 'By month'" in run.err


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("n_rows", [50, 60])
def test_a_last_line_of_totals_is_scored_with_a_warning(n_rows):
    table = NEW[:n_rows].copy()
    sums = table[["calls", "spend"]].apply(pd.to_numeric).sum().round(2).astype(str)
    table.loc[n_rows] = pd.Series({"id": "Summe", **sums})
    run = predict(table=table)
    assert (run.status, run.out.count("\n")) == (0, n_rows + 2)
    assert f"--drop-lines {n_rows + 2}" in run.err
    assert_as_library(listed(predict(f"--drop-lines {n_rows + 2}")), NEW[:n_rows])


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("value", [False, True])
def test_top_gives_the_highest_rows_sorted(value):
    expected = listed(predict("--keep id"))
    if value:
        expected["expected_value"] = expected["probability"] * pd.to_numeric(
            NEW["spend"]
        )
    expected = expected.sort_values(expected.columns[-1], ascending=False)
    for count in 7, 100:
        found = listed(predict(f"--keep id --top {count}" + value * " --value spend"))
        pd.testing.assert_frame_equal(
            found, expected[:count].reset_index(drop=True), rtol=DIGITS
        )


@pytest.mark.usefixtures("small_chunks")
def test_reasons_are_the_largest_parts_with_their_values():
    found = listed(predict("--keep id --top 5 --reasons 2"))
    rows = NEW.set_index("id", drop=False).loc[found["id"]]
    parts = load_model("model.eus").explain(rows, "left").drop(columns="baseline")
    for place, reasons in enumerate(found[["reason_1", "reason_2"]].to_numpy()):
        names = parts.iloc[place].nlargest(2).index
        assert list(reasons) == [f"{name} = {rows[name].iloc[place]}" for name in names]
    safe = NEW[:1].assign(calls=0, plan="Yearly", branch="01")
    assert listed(predict("--reasons 4", safe))["reason_4"].isna().all()


@pytest.mark.usefixtures("small_chunks")
def test_the_output_file_holds_what_standard_output_would():
    options = "--keep id plan --value spend"
    printed = predict(options)
    for name in "out.csv", "out.parquet":
        run = predict(f"{options} --output {name}")
        assert (run.status, run.out, run.err) == (0, "", "")
    assert Path("out.csv").read_bytes() == printed.out.encode()
    pd.testing.assert_frame_equal(
        pd.read_parquet("out.parquet"), listed(printed), rtol=DIGITS
    )


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("column", ["calls", "joined"])
def test_a_bad_cell_is_located_and_leaves_the_old_output(name, column):
    Path(name).write_text("last month")
    table = NEW.copy()
    table.loc[55, column] = "many"
    message = predict(f"--output {name}", table).refusal()
    assert all(part in message for part in (repr(column), "line 57", "'many'"))
    assert Path(name).read_text() == "last month"
    assert {file.name for file in Path().iterdir()} == {name, "model.eus", "new.csv"}
    assert len(listed(predict("--drop-lines 57"))) == 59


def test_with_several_classes_the_top_rows_are_not_of_the_commonest():
    X, y = three_classes()
    table = pd.DataFrame(X).add_prefix("x")
    save_model(model := auto(families=["linear"]).fit(table, y), "model.eus")
    commonest = pd.Series(y).mode()[0]
    count = np.count_nonzero(model.predict(table) != commonest)
    assert commonest not in set(listed(predict(f"--top {count}", table))["prediction"])


def test_text_stays_text_in_a_spreadsheet():
    notes = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1.5", 'a "b", c', "two\nlines", "007"]
    table = NEW[: len(notes)].assign(**{"=note": notes})
    rows = list(csv.reader(io.StringIO(predict("--keep =note", table).out)))
    quoted = [f"'{note}" for note in ["=note", *notes[:4]]]
    assert [row[0] for row in rows] == [*quoted, *notes[4:]]
    predict("--keep =note --output out.parquet")
    assert pd.read_parquet("out.parquet")["=note"].tolist() == notes


@pytest.mark.usefixtures("small_chunks")
def test_long_work_reports_its_progress(monkeypatch):
    monkeypatch.setattr("imblearn_eus._cli.scoring._SECONDS_PER_REPORT", {False: -1})
    expected = [f"imblearn-eus: scored {n} rows" for n in (25, 50, 60)]
    assert predict().err.splitlines() == expected


@pytest.mark.parametrize("make", [eus, eus_cv, hybrid])
@pytest.mark.parametrize("named", [False, True])
def test_a_model_from_python_is_served_too(make, named):
    X, y = signal(shift=2)
    table = pd.DataFrame(X.round(6), columns=list("abc"))
    X = table if named else table.to_numpy()
    model = make_pipeline(StandardScaler(), make()).fit(X, y)
    save_model(model, "model.eus")
    found = listed(predict("--keep id", table.assign(id="x")))
    assert_array_equal(found["prediction"], model.predict(X))
    assert ("probability" in found) == hasattr(model, "predict_proba")
    if "probability" in found:
        assert_allclose(found["probability"], model.predict_proba(X)[:, 1], rtol=DIGITS)
    assert "needs an AutoEUSClassifier" in predict("--reasons 1").refusal()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("none.eus new.csv", "none.eus: No such file"),
        ("new.csv model.eus", "new.csv is not a model file"),
        ("model.eus none.csv", "no such file"),
        ("model.eus short.csv", "the file lacks: calls"),
        ("model.eus new.csv --keep name", "--keep 'name' is not a column"),
        ("model.eus new.csv --value plan", "--value must name a column of numbers"),
        ("model.eus clash.csv --keep prediction", "Rename it"),
        ("model.eus new.csv --top 0", "at least 1"),
        ("model.eus new.csv --output new.csv", "it is an input"),
        ("model.eus new.csv --output out.xls", "end it in .csv, .xlsx, .parquet"),
        ("model.eus new.csv --output none/out.csv", "Cannot write"),
    ],
)
def test_bad_input_is_one_line_and_status_2(arguments, message):
    NEW.drop(columns="calls").to_csv("short.csv", index=False)
    NEW.assign(prediction=np.nan).to_csv("clash.csv", index=False)
    run = command("predict", arguments)
    assert message in run.refusal()
    assert run.out == ""


@pytest.mark.parametrize("kind", ["csv", "parquet", "excel"])
@pytest.mark.parametrize("options", ["", "--top 5% --value spend --reasons 1"])
def test_a_file_without_rows_gives_a_list_without_rows(kind, options):
    name = f"empty.{kind.replace('excel', 'xlsx')}"
    getattr(NEW[:0], f"to_{kind}")(name, index=False)
    found = listed(command("predict model.eus", name, "--keep id", options))
    assert found.empty
    assert list(found) == list(listed(predict(f"--keep id {options}")))


@pytest.mark.usefixtures("small_chunks")
def test_one_run_names_the_faults_of_every_chunk():
    table = NEW.copy()
    table.loc[[3, 55], "calls"], table.loc[30, "joined"] = "many", "soon"
    table.to_csv("new.csv", index=False)
    with Path("new.csv").open("a") as file:
        file.write("Exported today\n")
    run = predict("--output out.csv")
    assert (run.status, Path("out.csv").exists()) == (2, False)
    for part in "2 in column 'calls'", "line 32 'soon'", "line 62 'Exported today'":
        assert part in run.err
    advice = run.err[run.err.index("--drop-lines") :].rstrip(".\n")
    assert_as_library(listed(predict(advice)), NEW.drop(index=[3, 30, 55]))


def test_value_is_read_as_the_model_reads_its_column():
    old = customers(0, 300)
    amounts = np.arange(300) * 10 + 0.5
    for marks, expected in (",.", 1200), (".,", 1.2):
        spelt = [f"{v:,}".translate(str.maketrans(",.", marks)) for v in amounts]
        X = old[["calls"]].assign(spend=spelt)
        model = AutoEUSClassifier(families=["linear"], cv=2).fit(X, old["churn"])
        save_model(model, "model.eus")
        [row] = listed(
            predict("--value spend", NEW[:1].assign(spend="1,200"))
        ).itertuples()
        assert row.expected_value == pytest.approx(row.probability * expected, DIGITS)


def test_a_value_with_two_readings_is_refused_if_the_model_lacks_the_column():
    run = predict("--value worth", NEW.assign(worth="1,200"))
    assert "could be a decimal mark or a thousands mark" in run.refusal()
    found = listed(predict("--value worth --thousands ,"))
    assert_allclose(found["expected_value"], 1200 * found["probability"], DIGITS)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("top", ["", "--top 60"])
def test_kept_columns_keep_their_types_in_parquet(top):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    kept = {
        "row": pa.array(range(60), pa.int16()),
        "sum": pa.array(
            [Decimal("1.50")] * 59 + [Decimal(10**9)], pa.decimal128(12, 2)
        ),
        "paid": pa.array([None] * 30 + [True] * 30),
        "day": pa.array([date(2024, 1, 31)] * 60),
        "tier": pa.array(["a"] * 30 + ["b"] * 30).dictionary_encode(),
    }
    pq.write_table(pa.table(NEW.to_dict("list") | kept), "new.parquet")
    arguments = "predict model.eus new.parquet --output out.parquet --keep"
    assert command(arguments, *kept, top).status == 0
    found = pq.read_table("out.parquet").select(list(kept))
    assert found.schema == pa.table(kept).schema
    assert (
        sorted(found.to_pylist(), key=lambda r: r["row"]) == pa.table(kept).to_pylist()
    )


def test_a_sheets_mixed_identifiers_are_kept_as_text():
    NEW.assign(id=[1001] * 59 + ["A12"]).to_excel("new.xlsx", index=False)
    command("predict model.eus new.xlsx --keep id --output out.parquet")
    assert pd.read_parquet("out.parquet")["id"].tolist() == ["1001"] * 59 + ["A12"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_while_the_file_is_read_leaves_no_draft(name, status, monkeypatch):
    def parse(*arguments):
        if list(Path().glob(".*/out.csv")):
            signal_module.raise_signal(getattr(signal_module, name))
        return original(*arguments)

    original = delimited._Dialect.parse
    monkeypatch.setattr(delimited._Dialect, "parse", parse)
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", 500)
    monkeypatch.setattr(delimited, "_LENGTH_PER_COLUMN", 0)
    run = predict("--output out.csv")
    assert (run.status, "error" in run.err) == (status, False)
    assert {file.name for file in Path().iterdir()} == {"model.eus", "new.csv"}
    assert signal_module.getsignal(signal_module.SIGTERM) == signal_module.SIG_DFL


@pytest.mark.parametrize(("share", "count"), [("5%", 3), ("0.35", 21), ("0.1%", 1)])
def test_top_takes_a_share(share, count, small_chunks):
    assert predict(f"--top {share}").out == predict(f"--top {count}").out


def test_a_new_base_rate_moves_the_probabilities():
    expected = load_model("model.eus").with_base_rate(0.02).predict_proba(NEW)[:, 0]
    assert_allclose(listed(predict("--base-rate 2%"))["probability"], expected, DIGITS)
    assert "below 100%" in predict("--base-rate 1").refusal()


def test_people_get_few_digits_and_parquet_gets_all():
    cells = [line.split(",")[1] for line in predict().out.splitlines()[1:]]
    assert max(len(cell.partition("e")[0].lstrip("0.")) for cell in cells) <= 5
    predict("--output out.parquet")
    expected = load_model("model.eus").predict_proba(NEW)[:, 0]
    assert_allclose(pd.read_parquet("out.parquet")["probability"], expected, 1e-9)
