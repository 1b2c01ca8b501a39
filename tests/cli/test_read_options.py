"""A file that cannot be read gets a message that names the flag that helps."""

import re
from pathlib import Path

import pytest

from imblearn_eus._cli.console import as_flags

DATA = "--target churn data.csv"


def add_line(line, number):
    def change(text):
        lines = text.splitlines()
        return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])

    return change


def rewrite(content):
    content = content if isinstance(content, bytes) else content.encode()
    Path("data.csv").write_bytes(content)


def scores(done):
    """Return the row of the summary, up to its last score of predictions."""
    assert (done.status, done.err) == (0, "")
    return re.search(r"(?m)^no_sampling.*", done.out)[0].split()[:8]


HELPED = {
    "day first": (
        lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", text),
        r"'joined' \(line \d+ '0./0./2024'",
        "--date-format %d/%m/%Y",
    ),
    "units": (add_line(",,,EUR,", 2), "line 2", "--drop-lines 2"),
    "totals": (add_line("Total,,,70000,", 42), "line 42", "--drop-lines 42"),
    "labelled totals": (add_line(",,,70000,10", 42), "line 42", "--drop-lines 42"),
    "footnote": (add_line("Exported today", 42), "line 42", "--drop-lines 42"),
    "cp1252": (lambda text: text.encode("cp1252"), "not text", "--encoding cp1252"),
    "UTF-16": (lambda text: text.encode("utf-16"), "not text", "--encoding utf-16"),
    "no header": (
        lambda text: text.split("\n", 1)[1],
        "Line 1",
        "--no-header --target 5 --no-time",  # The name "joined" ruled that date out.
    ),
    "the label NA": (lambda t: t.replace("yes", "NA"), "line 2", "--categorical churn"),
}


@pytest.mark.parametrize(("change", "place", "flags"), HELPED.values(), ids=HELPED)
def test_the_flag_in_the_message_gives_the_clean_result(
    run, text, change, place, flags
):
    expected = scores(run(DATA))
    rewrite(change(text))
    message = run(DATA).refusal()
    assert re.search(place, message)
    assert flags.split()[0] in message
    assert scores(run(f"{DATA} {flags}")) == expected


def test_a_word_among_numbers_gets_one_warning_until_it_is_declared(run, text):
    rewrite(re.sub(r"\d+\.25", "broken", text, count=1))
    done = run(DATA)
    assert (done.status, done.err.count("'spend' (line 2 'broken')")) == (0, 1)
    assert "--missing broken" in done.err
    assert run(f"{DATA} --missing broken").err == ""


def test_a_quoted_label_is_found_without_its_quotes(run, text):
    expected = scores(run(DATA))
    rewrite(text.replace("yes", "'1'").replace("no", "'-1'"))
    assert scores(run(f"{DATA} --pos-label 1")) == expected


def test_a_byte_order_mark_is_ignored_under_plain_utf_8(run, text):
    rewrite("\ufeff" + text)
    assert "id (by --drop)" in run(f"{DATA} --encoding utf-8 --drop id").out


def test_a_damaged_archive_is_one_line(run):
    Path("a.tar.gz").write_text("not an archive")
    assert "a.tar.gz: Cannot read the file" in run("--target a a.tar.gz").refusal()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("`skip_rows=1` or `drop_lines=[42]`", "--skip-rows 1 or --drop-lines 42"),
        ("`categorical=['my label']`", "--categorical 'my label'"),
        ("`drop_lines=[3, 42]` `time=None`", "--drop-lines 3 42 --no-time"),
        ("`missing=['-', '-x']`", "--missing=- --missing=-x"),
        ("`header=False`, `n_jobs`", "--no-header, --jobs"),
        ("`encoder=None` in 'a`b`'", "`encoder=None` in 'a`b`'"),
    ],
)
def test_arguments_become_flags_only_if_they_have_one(message, expected):
    assert as_flags(message) == expected
