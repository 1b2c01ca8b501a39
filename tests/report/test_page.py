"""The page in real headless Chromium, which is given no network."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from imblearn_eus import make_report
from tests.report.conftest import COLUMN, LEVEL, RARE, make_customers

pytest.importorskip("jinja2")

# The page allows no script of its own, so a page around it does the measuring.
MEASURE = """
<script>onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, root = page.documentElement;
    return {
      overflow: root.scrollWidth - root.clientWidth,
      lead_ends: page.querySelector(".lead").getBoundingClientRect().bottom,
      charts: [...page.querySelectorAll(".chart")].map(chart => chart.clientWidth),
      foreign: page.querySelectorAll("script, img, link, [src], [href]").length,
      text: page.body.innerText,
    };
  });
  document.body.textContent = JSON.stringify(found);
};</script>
"""


def chromium(folder, *arguments):
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    options = [
        *("--headless", "--disable-gpu", "--no-first-run", "--no-proxy-server"),
        *("--disable-background-networking", "--disable-component-update"),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder / 'profile'}",
        *(["--no-sandbox"] if os.name == "posix" and os.geteuid() == 0 else []),
    ]
    command = [program, *options, *arguments]
    return subprocess.run(command, capture_output=True, check=True, timeout=300).stdout


@pytest.fixture(scope="module")
def reports(model, three_classes):
    new = make_report(model, *make_customers(1), by=COLUMN)
    return new, make_report(*three_classes, by=COLUMN)


def test_it_fits_a_desktop_and_a_phone_and_names_stay_text(reports, tmp_path):
    frames = [
        f'<iframe width="{width}" height="700" srcdoc="{html.escape(one.to_html())}">'
        "</iframe>"
        for one in reports
        for width in (1280, 360)
    ]
    (around := tmp_path / "around.html").write_text(
        '<meta charset="utf-8">' + "".join(frames) + MEASURE, encoding="utf-8"
    )
    dumped = chromium(tmp_path, "--dump-dom", around.as_uri()).decode()
    pages = json.loads(html.unescape(re.search("<body>(.*)</body>", dumped, re.S)[1]))
    assert [len(page["charts"]) for page in pages] == [2, 2, 6, 6]
    for page in pages:
        assert (page["overflow"], page["foreign"]) == (0, 0)
        assert page["lead_ends"] < 700
        assert min(page["charts"]) > 250
        assert all(name in page["text"] for name in (RARE, COLUMN, LEVEL))


def test_it_prints_on_a_few_pages(reports, tmp_path):
    reports[0].save(page := tmp_path / "report.html")
    chromium(tmp_path, f"--print-to-pdf={tmp_path / 'report.pdf'}", page.as_uri())
    printed = (tmp_path / "report.pdf").read_bytes()
    assert 2 <= len(re.findall(rb"/Type /Page\b", printed)) <= 5


def test_a_notebook_gets_the_page_in_a_frame(reports):
    inside = re.fullmatch(
        '<iframe sandbox [^>]* srcdoc="([^"]*)"></iframe>', reports[0]._repr_html_()
    )
    assert html.unescape(inside[1]) == reports[0].to_html()
