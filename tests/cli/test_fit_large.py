"""The ``fit`` command on large files, and on folders."""

import io
import sys
from functools import partial
from pathlib import Path

import pytest

from imblearn_eus import AutoEUSClassifier, load_model
from tests.cli.shipping import command
from tests.large import low_limits, payments, pd

__all__ = ["low_limits"]

FIT = "--target fraud --model model.eus"


@pytest.fixture
def table(low_limits, tmp_path, monkeypatch):
    """Return a large table, in a folder where the command fits one quick family."""
    monkeypatch.chdir(tmp_path)
    quick = partial(AutoEUSClassifier, families=["linear"], cv=3)
    monkeypatch.setattr("imblearn_eus._cli.fit.AutoEUSClassifier", quick)
    return payments()


def write(table, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (table.to_csv if ".csv" in name else table.to_parquet)(name, index=False)


def write_parts(table, suffix):
    for number, start in enumerate(range(0, len(table), 10_000), 8):
        write(table[start : start + 10_000], f"parts/part-{number}{suffix}")
    Path("parts/_SUCCESS").touch(), Path(f"parts/empty{suffix}").touch()


def fit(*arguments):
    run = command("fit", *arguments, FIT)
    assert (run.status, run.err) == (0, ""), run.err
    return " ".join(run.out.split()), load_model("model.eus")


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_file_and_its_parts_give_the_true_counts_and_one_model(table, suffix):
    write(table, f"all{suffix}"), write_parts(table, suffix)
    out, model = fit(f"all{suffix}")
    no, yes = table["fraud"].value_counts()
    assert f"40,000 rows classes: no ({no:,}), yes ({yes:,}) sampled: no (1," in out
    assert "yes (all)" in out
    assert "2,000 of the 40,000 rows was scored" in out
    rate = model.predict_proba(table)[:, 1].mean()
    assert rate == pytest.approx(yes / len(table), rel=0.1)
    out, other = fit("parts")
    assert "parts: 40,000 rows in 4 files" in out
    assert other.fingerprint_ == model.fingerprint_


def test_a_small_file_is_not_sampled(table, monkeypatch):
    from imblearn_eus._cli.dataset import load_file

    write(payments(n_rows=600, base=-3), "all.csv")
    out, model = fit("all.csv")
    monkeypatch.setattr("imblearn_eus._cli.fit.load_any_size", load_file)
    whole_out, whole = fit("all.csv")
    assert (out, model.fingerprint_) == (whole_out, whole.fingerprint_)


def test_the_names_of_folders_are_columns(table):
    for (channel, fraud), part in table.groupby(["channel", "fraud"]):
        write(part[["risk", "amount"]], f"parts/channel={channel}/fraud={fraud}/0.pq")
    out, model = fit("parts")
    assert f"yes ({table['fraud'].eq('yes').sum():,})" in out
    assert model.columns_["channel"] == "categorical"


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("amount", "12 kg", "count as missing"),
        ("amount", "1,2,3", "more cells"),
        ("fraud", "yse", "may stand for 'yes'"),
    ],
)
def test_a_bad_cell_deep_in_a_file_gets_the_usual_message(table, column, cell, cause):
    from imblearn_eus._io import sampling

    table = table.astype({"amount": object})
    table.loc[39_990, column] = cell
    write(table, "all.csv"), write_parts(table, ".csv")
    for file in map(Path, ["all.csv", "parts/part-11.csv"]):
        file.write_text(file.read_text().replace('"', ""))
    message = command("fit all.csv", FIT).err
    assert "line 39992 " in message
    assert cause in message
    assert "part-11.csv line 9992 " in command("fit parts", FIT).err
    sampling.WHOLE_CELLS = 10**9  # The fixture puts it back.
    assert command("fit all.csv", FIT).err == message


def test_late_codes_make_a_column_text_as_it_is_written(table):
    table["branch"] = ["1.50", "2.50"] * 10_000 + ["A7", "B7", "C7", "D7"] * 5000
    write(table, "all.csv")
    assert "branch_1.50" in fit("all.csv")[1].encoder_.get_feature_names_out()


def test_subjects_are_counted_and_blank_labels_are_scored(table):
    table["who"] = (table["risk"].rank(method="first") // 20).astype(int)
    table.loc[39_900:, "fraud"] = None
    write(table.drop(columns="risk"), "all.csv")
    out, model = fit("all.csv --group who --output list.csv")
    assert "all.csv: 39,900 rows" in out
    assert len(pd.read_csv("list.csv")) == 100
    assert len(model._history.subject.hashes) == table["who"][:39_900].nunique()


@pytest.mark.parametrize(
    ("files", "more", "message"),
    [
        ({"notes.md": "a"}, "", "holds no CSV or Parquet file"),
        ({"1.csv": "a,fraud\n1,0", "2.pq": "a"}, "", "both CSV and Parquet"),
        ({"1.csv": "a,fraud\n1,0", "2.csv": "b,fraud\n1,0"}, "", "columns a, b."),
        ({"1.csv": "a,fraud\n1,0\n2,0\n3,1,1\n4,1\n5,1"}, "", "1.csv line 4 '3,1,1'"),
        ({"1.csv": "a,fraud\n1,0"}, "--drop-lines 2", "--drop-lines needs a file"),
        ({"1.csv": "a,fraud\n1,0"}, "--output list.csv", "not of a folder"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(table, files, more, message):
    Path("parts").mkdir()
    for name, text in files.items():
        Path("parts", name).write_text(text)
    assert message in command("fit parts", FIT, more).refusal()


def test_a_terminal_shows_the_progress(table, monkeypatch):
    from imblearn_eus._cli import main

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    write(table, "all.parquet")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    assert main(["fit", "all.parquet", *FIT.split(), "--jobs", "1"]) == 0
    assert "Read 40,000 rows" in sys.stderr.getvalue()
    assert "100%" in sys.stderr.getvalue()
