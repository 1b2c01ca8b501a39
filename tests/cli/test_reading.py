"""A file as people save it gives the clean file's table, or a message."""

import gzip
import re
import unicodedata
from pathlib import Path

import pytest

pytest.importorskip("pandas")
pytest.importorskip("rich")

import pandas as pd

from imblearn_eus._cli.entry import make_parser
from imblearn_eus._cli.options import to_read_options
from imblearn_eus._io.dataset import load_file
from imblearn_eus._tables.cells import to_categories

pytestmark = pytest.mark.usefixtures("run")  # works in a temporary folder


def decimal_commas(text):
    return text.replace(",", ";").replace(".", ",")


def day_first(text):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", text)


def add_line(line, number):
    def change(text):
        lines = text.splitlines()
        return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])

    return change


def first_spend(cell):
    return lambda text: re.sub(r"\d+\.25", cell, text, count=1)


def save(content, name="saved.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def load(name, flags=""):
    options = make_parser().parse_args(f"compare {name} --target churn {flags}".split())
    data = load_file(Path(name), to_read_options(options))
    table = data.X.assign(label=data.y).rename(columns=str.lower)
    return table.assign(city=to_categories(table["city"])).reset_index(drop=True)


SAME = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank rows": lambda text: text.replace("\n", "\n\n", 3) + ",,,,\n  \n",
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "trailing separator below the header": lambda t: re.sub(r"(yes|no)\n", r"\1,\n", t),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "spaces": lambda text: text.replace(",", " , "),
    "header case": lambda text: text.replace("spend,churn", "Spend,CHURN"),
    "separate accents": lambda text: unicodedata.normalize("NFD", text),
    "label with a space": lambda text: text.replace("yes", "yes ", 2),
}
HELPED = {
    "decimal commas": (decimal_commas, "Column 'spend', line 2", "--decimal ,"),
    "thousands": (
        lambda text: re.sub(r"(\d)(\d{3}\.25)", r'"\1,\2"', text),
        "Column 'spend', line 2",
        "--thousands ,",
    ),
    "day first": (
        day_first,
        "'joined', line 9: '01/08/2024' could be",
        "--date-format %d/%m/%Y",
    ),
    "title": (add_line("Customers in 2024", 1), "line 1", "--skip-rows 1"),
    "padded title": (add_line("Customers,,,,", 1), "line 2", "--skip-rows 1"),
    "units": (add_line(",,,EUR,", 2), "line 2", "--drop-lines 2"),
    "totals": (add_line("Total,,,70000,", 42), "line 42", "--drop-lines 42"),
    "labelled totals": (add_line(",,,70000,10", 42), "line 42", "--drop-lines 42"),
    "footnote": (add_line("Exported today", 42), "Line 42", "--drop-lines 42"),
    "cp1252": (lambda text: text.encode("cp1252"), "not text", "--encoding cp1252"),
    "UTF-16": (lambda text: text.encode("utf-16"), "not text", "--encoding utf-16"),
}


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_forms_that_give_the_clean_table(text, change):
    pd.testing.assert_frame_equal(load(save(change(text))), load("data.csv"))


def test_the_clean_table_and_its_gzip(text):
    table = load(save(gzip.compress(text.encode()), "data.csv.gz"))
    _, joined, _, spend, label = text.splitlines()[1].split(",")
    assert table.shape == (40, 4)
    assert table.iloc[0].to_dict() == {
        "spend": float(spend),
        "joined": pd.Timestamp(joined, tz="UTC"),
        "city": "zürich",
        "label": label,
    }


@pytest.mark.parametrize(("change", "place", "flags"), HELPED.values(), ids=HELPED)
def test_forms_whose_message_names_the_option_that_helps(
    run, text, change, place, flags
):
    name = save(change(text))
    message = run(f"--target churn {name}").refusal()
    assert re.search(place, message)
    assert flags.split()[0] in message
    pd.testing.assert_frame_equal(load(name, flags), load("data.csv"))


@pytest.mark.parametrize("mark", ["?", "#DIV/0!"])
def test_a_mark_among_numbers_is_refused_until_it_is_declared(run, text, mark):
    name = save(first_spend(mark)(text))
    message = run(f"--target churn {name}").refusal()
    assert f"Column 'spend', line 2: '{mark}'" in message
    assert "--missing" in message
    assert load(name, f"--missing {mark}")["spend"].isna().tolist()[:2] == [True, False]


def test_labels_in_another_case_are_merged_with_a_warning(text):
    with pytest.warns(UserWarning, match="Read the label 'Yes' as 'yes'"):
        table = load(save(text.replace("yes", "Yes", 2)))
    pd.testing.assert_frame_equal(table, load("data.csv"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "The file is empty"),
        (lambda text: text.splitlines()[0], "no rows below its header"),
        (lambda text: text.replace("yes", "", 1), "'churn' has no value on line 2"),
        (lambda text: text.replace("city", "churn"), "More than one column"),
        (lambda text: text.replace("Oslo", "Oslo, Norway", 1), "--separator"),
        (lambda text: text.replace("Oslo", '"Oslo', 1), "quoted"),
        (lambda text: text.replace("churn", "left"), "from: id, joined, city, spend"),
    ],
)
def test_files_that_are_refused(run, text, change, message):
    assert message in run(f"--target churn {save(change(text))}").refusal()


def test_a_damaged_archive_is_refused(run, text):
    name = save(gzip.compress(text.encode())[:-30], "cut.csv.gz")
    assert "cut.csv.gz: Cannot read the file" in run(f"--target churn {name}").refusal()


@pytest.mark.parametrize("cell", ["-999", "-999.0", "-999.00"])
@pytest.mark.parametrize("mark", ["-999", "-999.0"])
def test_a_numeric_mark_of_a_missing_cell_matches_by_value(text, cell, mark):
    spend = load(save(first_spend(cell)(text)), f"--missing {mark}")["spend"]
    assert spend.isna().sum() == 1


def test_a_byte_order_mark_is_ignored_under_plain_utf_8(text):
    found = load(save("\ufeff" + text), "--encoding utf-8 --drop id")
    assert found.equals(load(save(text)))
