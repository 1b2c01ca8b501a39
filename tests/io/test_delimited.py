"""A text file as people save it gives the clean file's table, or a message."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import shutil
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("pandas")

import pandas as pd
from pandas.testing import assert_frame_equal

from imblearn_eus._io import delimited, options
from imblearn_eus._io.formats import open_table
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.table import read_whole
from imblearn_eus.datasets import read_table

# Under pandas 2, a gap in text is None from Arrow and NaN from read_csv.
pytestmark = pytest.mark.filterwarnings("ignore:Mismatched null-like values")


def read(path, target="churn", **options):
    X, y = read_table(path, target, **options)
    return X.assign(**{y.name: y})


@pytest.fixture(params=[200, 10**6], ids=["many blocks", "one block"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", request.param)
    monkeypatch.setattr(delimited, "_LENGTH_PER_COLUMN", 0)


def decimal_commas(text):
    return text.replace(",", ";").replace(".", ",")


def thousands(mark):
    return lambda text: re.sub(r"(\d)(\d{3}[.,]25)", rf'"\1{mark}\2"', text)


def above(lines):
    return lambda text: lines + text


SAME = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "runs of spaces": lambda text: text.replace(",,", ',"",').replace(",", "   "),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "a blank line after each": lambda text: text.replace("\n", "\r\r\n"),
    "blank rows": lambda text: text.replace("\n", "\n\n", 3) + ",,,,\n  \n",
    "no last line end": str.strip,
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "trailing separator below the header": lambda t: re.sub(r"(yes|no)\n", r"\1,\n", t),
    "trailing separator in the header": lambda text: text.replace("\n", ",\n", 1),
    "leading separator": lambda text: re.sub(r"(?m)^(?=.)", ",", text),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "spaces": lambda text: text.replace(",", " , "),
    "blank line on top": above("\n"),
    "title": above("Report\n"),
    "title that is the target": above("churn\n\n"),
    "title with commas": above("Customers, by city, in 2024\n\n"),
    "padded title": above("Customers,,,,\nExported,2024-01-31,,,\n,,,,\n"),
    "Excel's hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "two files joined": lambda t: t.replace(
        "\n21,", "\nid,joined,city,spend,churn\n21,"
    ),
    "joined with a byte-order mark": lambda t: t.replace(
        "\n21,", "\n\ufeffid,joined,city,spend,churn\n21,"
    ),
    "spaces before quotes": lambda t: re.sub(r",([^,\n]+)", r', "\1"', t),
    "rows quoted whole": lambda t: re.sub(r"(.*),Oslo,(.*)", r'"\1,""Oslo"",\2"', t),
    "all rows quoted whole": lambda text: re.sub(r".+", r'"\g<0>"', text),
    "decimal commas": decimal_commas,
    "thousands": thousands(","),
    "German thousands": lambda text: thousands(".")(decimal_commas(text)),
    "French thousands": lambda text: thousands("\u202f")(decimal_commas(text)),
    "Swiss thousands": thousands("'"),
}


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
@pytest.mark.usefixtures("blocks")
def test_forms_that_give_what_pandas_reads_from_the_clean_file(save, text, change):
    assert_frame_equal(read(save(change(text))), pd.read_csv(io.StringIO(text)))


def test_a_title_is_passed_over_without_a_target_too(save, text):
    X, y = read_table(save("Report\n\n" + text))
    assert_frame_equal(X, pd.read_csv(io.StringIO(text)))
    assert y is None


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ("age|spend|label", "1|2.5|a", ["age", "spend"]),
        ("Weight, kg;Height;label", "70,5;180;a", ["Weight, kg", "Height"]),
        ("Weight, kg\tHeight\tlabel", "70.5\t180\ta", ["Weight, kg", "Height"]),
        (
            "No. of 'late' payments,age,label",
            "1,2,a",
            ["No. of 'late' payments", "age"],
        ),
        ('"Screen (15"")",age,label', "1,2,a", ['Screen (15")', "age"]),
        ('"Net\nspend",age,label', "1,2,a", ["Net spend", "age"]),
        ("tags,age,label", "a|b,2,a", ["tags", "age"]),
        ("a,a,a.1,label", "1,2,3,a", ["a", "a.2", "a.1"]),
        (",age,label", "0,2,a", ["Unnamed: 0", "age"]),
    ],
)
def test_headers_with_awkward_characters(save, header, row, names):
    X, y = read_table(save("\n".join([header, *[row] * 5])), "label")
    assert (list(X), y.tolist()) == (names, ["a"] * 5)


def numbers(first, last):
    """Return 200 lines with ``first`` on top, and labels from ``last``."""
    rows = (f"{i * 7 % 13}.5,0.{i},{i % 5},{last[i % 9 == 0]}" for i in range(199))
    return "\n".join([first, *rows])


@pytest.mark.parametrize(
    "content",
    [
        numbers("1.76,0.4,0.98,no", ["no", "yes"]),
        numbers("1.76,0.4,0.98,rare", ["no", "yes"]),
        numbers("1.76,?,NA,0", "01"),
        numbers("30,64,1,1", "12"),
        numbers("1,2,3,no", ["no", "yes"]),
        "low,red,big,no\n" + "high,red,small,no\nlow,blue,big,yes\n" * 99 + "a,b,c,no",
    ],
    ids=lambda content: content.split("\n")[0],
)
def test_a_first_row_of_data_is_never_taken_for_a_header(save, content):
    with pytest.raises(ValueError, match=r"Line 1 .* `header=False`"):
        read_table(save(content))
    X, y = read_table(save(content), 4, header=False)
    assert (list(X), len(X)) == (["1", "2", "3"], 200)
    assert str(y[0]) == content.split("\n")[0].split(",")[-1]
    assert len(read_table(save(content), header=True)[0]) == 199


@pytest.mark.parametrize("labels", ["01", ["no", "yes"]])
@pytest.mark.parametrize(
    "header", ["0,1,2,target", "2021,2022,2023,class", "400.5,410,425.5,kind"]
)
def test_a_header_of_numbers_is_a_header(save, header, labels):
    assert list(read_table(save(numbers(header, labels)))[0]) == header.split(",")


def test_pandas_own_header_of_numbers_is_a_header(save):
    assert list(read_table(save(numbers("0,1,2,3", "01")), 3)[0]) == ["0", "1", "2"]


def test_a_header_is_not_taken_for_data(save):
    with pytest.raises(ValueError, match="Line 1 looks like a header"):
        read_table(save(numbers("a,b,c,d", "01")), header=False)


def test_codes_stay_text_and_marks_among_numbers_are_missing(save):
    rows = ["zip,card,size,region", "02134,12345678901234567,?,NA", "10001,2,nUll,EU"]
    X, _ = read_table(save("\n".join([*rows, "10002,3,4,"])))
    assert X.iloc[0, [0, 1, 3]].tolist() == ["02134", "12345678901234567", "NA"]
    assert X["size"].isna().tolist() == [True, True, False]
    assert X["size"].dtype == float


@pytest.mark.parametrize("cell", ["-999", "-999.0", "-999.00", "Unknown"])
@pytest.mark.parametrize("mark", [-999, "-999.0"])
def test_the_callers_marks_match_by_value_and_in_any_case(save, text, cell, mark):
    path = save(re.sub(r"\d+\.25", cell, text, count=1))
    found = read(path, missing=[mark, "unknown", "OSLO"])
    assert found["spend"].isna().tolist() == [True] + [False] * 39
    assert set(found["city"].dropna()) == {"Zürich"}


@pytest.mark.parametrize(
    ("content", "mark"),
    [
        ("a;b\n1,500;x\n950;y\n", ","),
        ("a;b\n1.500;2\n950;3\n", "."),
        ("a;b\n1.501;2\n", "."),
        ("a,b\n1.500,5\n950,2\n12.400,1\n", "."),
    ],
)
def test_numbers_with_two_readings_are_refused_until_the_mark_is_given(
    save, content, mark
):
    path, other = save(content), ",.".replace(mark, "")
    with pytest.raises(ValueError, match=f"`decimal='{mark}'`.*`thousands='{mark}'`"):
        read_table(path)
    assert round(read_table(path, thousands=mark, decimal=other)[0]["a"][0], -1) == 1500
    assert round(read_table(path, decimal=mark)[0]["a"][0], 1) == 1.5


def test_other_cells_settle_what_a_point_is(save):
    assert read_table(save("a;b\n1.560;2,5\n980;3\n"))[0]["a"].tolist() == [1560, 980]
    assert read_table(save("a,b\n1.679,x\n0.125,y\n"))[0]["a"].tolist() == [
        1.679,
        0.125,
    ]


def test_another_columns_decimals_do_not_settle_it(save):
    with pytest.raises(ValueError, match=r"thousands mark: 2 in column 'a' \(line 2"):
        read_table(save("a,b\n1.679,0.5\n950,0.25\n12.400,1.5\n"))


@pytest.mark.usefixtures("blocks")
def test_a_column_has_one_type_whatever_its_later_blocks_hold(save):
    late = [f"A{row},2.5,,x,NA" for row in range(300)]
    X, _ = read_table(save("\n".join(["a,b,c,d,e", *["1.50,2,3,,4"] * 99, *late])))
    assert X.iloc[0, :3].tolist() == ["1.50", 2, 3]
    assert X.iloc[-1, [0, 1, 3]].tolist() == ["A299", 2.5, "x"]
    assert X.count().tolist() == [399, 399, 99, 300, 99]
    assert X["e"].dtype == float


def test_numbers_keep_every_digit(save):
    cells = ["0.000000000000000012345678", "0.1234567890123456789", "1e+05", "-3"]
    X, _ = read_table(save("\n".join(["a,b", *(f"{cell},x" for cell in cells)])))
    assert X["a"].tolist() == list(map(float, cells))


@pytest.mark.usefixtures("blocks")
def test_a_long_quoted_cell_is_read(save, text):
    cell = 'a "b",\n' * 30_000 + "end"
    quoted = '"' + cell.replace('"', '""') + '"'
    found = read(save(text.replace("Oslo", quoted, 1)))
    assert (len(found), found["city"][1]) == (40, cell)


def test_a_dropped_line_takes_its_whole_quoted_cell(save):
    path = save('id,note,y\n1,u,a\n,"see\nx, y, z",b\n3,v,a\n4,w,b\n')
    assert read(path, "y", drop_lines=[3])["note"].tolist() == ["u", "v", "w"]


def test_a_separator_beyond_ascii(save, text):
    path = save(text.replace(",", "§").replace("Oslo", '"Os§lo"'), "a.txt")
    expected = read(save(text.replace("Oslo", "Os§lo")))
    assert_frame_equal(read(path, separator="§"), expected)


def test_dates_are_parsed_in_the_callers_format(save, text):
    day_first = re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", text)
    found = read(save(day_first), date_format="%d/%m/%Y")["joined"]
    assert found.dt.strftime("%Y-%m-%d").tolist() == re.findall(r"2024-..-..", text)
    odd = read(save(day_first.replace("02/02/2024", "soon", 1)), date_format="%d/%m/%Y")
    assert odd["joined"][:2].tolist() == [pd.Timestamp("2024-01-01"), "soon"]


def test_drop_and_categorical(save, text):
    X, _ = read_table(save(text), "CHURN", drop=["id", "Joined"], categorical="spend")
    assert list(X) == ["city", "spend"]
    assert X["spend"].cat.categories[0].endswith(".25")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "The file is empty"),
        (lambda text: text.splitlines()[0], "no rows below its header"),
        (lambda text: text.replace("city", "churn"), "More than one column"),
        (
            lambda text: text.replace("Oslo", "Oslo, Norway", 1),
            "more cells than line 1.*line 3",
        ),
        (lambda text: text.replace("Oslo,", "", 1), "fewer cells than line 1.*line 3"),
        (lambda text: text[:-9], "fewer cells.*line 41"),
        (lambda text: text.replace("Oslo", '"Oslo', 1), "never closed.*line 3"),
        (lambda text: text.replace("no\n", '"no\n', 1), "never closed.*line 3"),
        (lambda text: text.replace("Oslo", '"Oslo', 2), "until a later line.*line 3"),
        (lambda text: text.replace("churn", "left"), "from: id, joined, city, spend"),
        (lambda text: text.encode("cp1252"), "`encoding='cp1252'`"),
        (lambda text: text.encode("utf-16"), "`encoding"),
    ],
)
def test_files_that_are_refused(save, text, change, message):
    with pytest.raises(ValueError, match=rf"saved\.csv: .*{message}"):
        read(save(change(text)))


def test_rs_row_names_are_a_column_without_a_name(save):
    lines = "".join(f'"{n + 1}" {n % 7} "{"ab"[n % 2]}"\n' for n in range(20))
    X, y = read_table(save('"x" "churn"\n' + lines), "churn")
    assert (X["x"].tolist(), "".join(y)) == ([n % 7 for n in range(20)], "ab" * 10)


def test_an_unquoted_separator_is_not_hidden_by_an_empty_last_cell(save):
    with pytest.raises(ValueError, match=r"more cells.*line 5"):
        read_table(save("a,city,note\n1,Oslo,\n2,Rome,x\n3,Bern,\n4,Paris, Texas,\n"))


@pytest.mark.parametrize(
    ("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", None)]
)
def test_compressed_files_whole_and_cut(save, text, suffix, library):
    library = library or pytest.importorskip("pyarrow").Codec("zstd")
    content = bytes(library.compress(text.encode()))
    assert_frame_equal(read(save(content, f"a.csv.{suffix}")), read(save(text)))
    with pytest.raises(ValueError, match="Cannot read the file"):
        read(save(content[:-30], f"a.csv.{suffix}"))


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_archives_whole_and_cut(save, text, kind, tmp_path):
    plain = save(text)
    name = shutil.make_archive(tmp_path / "a", kind, tmp_path, plain.name)
    archive = tmp_path / name
    assert_frame_equal(read(archive), read(plain))
    for damaged in (archive.read_bytes()[:300], b"not an archive"):
        with pytest.raises(ValueError, match=r"Cannot read the file: .*\.$"):
            read(save(damaged, archive.name))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(save, text, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[text.encode()]).start()
    assert_frame_equal(read(pipe), read(save(text)))


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_CELLS", 100, "more than 100 cells"), ("MAX_BYTES", 100, "the limit for")],
)
def test_a_table_past_a_limit_is_refused_before_its_later_faults(
    save, text, monkeypatch, limit, value, message
):
    monkeypatch.setattr(options, limit, value)
    with pytest.raises(ValueError, match=message):
        read(save(text * 100 + "a short line"))


# With millions of cells, a parser that overruns its buffer crashes every time.
@pytest.mark.parametrize("width", [100_001, 3_000_000])
def test_a_table_that_is_too_wide_is_refused(save, width):
    with pytest.raises(
        ValueError, match=f"{width:,} columns, and the limit is 100,000"
    ):
        read_table(save(("1," * (width - 1) + "1\n") * 2))


def test_a_pyarrow_that_overruns_its_buffer_is_refused(save, text, monkeypatch):
    monkeypatch.setattr("pyarrow.__version__", "19.0.1")
    with pytest.raises(ImportError, match="pip install 'pyarrow>=20'"):
        read(save(text))


def test_a_line_past_the_limit_is_refused(save, text, monkeypatch):
    monkeypatch.setattr(options, "MAX_LINE_LENGTH", 10_000)
    with pytest.raises(ValueError, match="Line 42 is longer than the limit"):
        read(save(text + '"' + text * 10))


@pytest.mark.usefixtures("blocks")
def test_lines_are_counted_alike_in_blocks_of_any_size(save):
    rows = ["name,size", *['"a, b",1', "c,2", '"d\ne",3', '"",""', '5" disk,4'] * 20]
    assert len(read_table(save("\n".join(rows)))[0]) == 80
    with pytest.raises(ValueError, match=r"more cells.*line 102"):
        read_table(save("\n".join([*rows, 'f"g,h",5'])))


CELL = st.text(st.sampled_from('ab,;"\n\t é'), max_size=4).map(lambda cell: f"x{cell}x")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.none() | st.tuples(CELL, CELL), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t|"),
    size=st.integers(1, 40),
)
def test_every_row_keeps_its_cells_and_its_line_number(
    tmp_path_factory, rows, separator, size
):
    rows = [*rows, ("y", "z")]
    path = tmp_path_factory.mktemp("rows") / "rows.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([["first", "second"], *(row or [] for row in rows)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_LENGTH", size)
        patch.setattr(delimited, "_LENGTH_PER_COLUMN", 0)
        with open_table(path, ReadOptions(separator=separator)) as source:
            found, _ = read_whole(source)
    expected = [(line, *row) for line, row in enumerate(rows, 2) if row]
    assert list(found.itertuples(name=None)) == expected
