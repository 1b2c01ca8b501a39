"""The summary, tables and figure of one data set."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB

pytest.importorskip("pandas")
pytest.importorskip("rich")

from imblearn_eus import compare
from imblearn_eus._base.atomic_writes import replacing

NAMES = ["=1+1", "a_b%", "a|b", r"[x] $\bad{ & #^~ <b>"]


@pytest.fixture(scope="module")
def worked():
    """Five folds of 1 test row to 4, with the differences of test_statistics."""
    X, y = np.random.default_rng(0).normal(size=(50, 2)), np.arange(50) < 20
    result = compare(X, y, methods=dict.fromkeys(NAMES, GaussianNB()), cv=5)
    best, gaps = np.array([0.8, 0.9, 0.7, 0.8, 0.8]), np.array([2, 4, 0, 3, 1]) / 100
    g_mean = np.concatenate([best - gaps, best, best - gaps - 0.02, best - gaps - 0.5])
    return replace(result, scores=result.scores.assign(g_mean=g_mean))


def test_the_summary_matches_the_worked_example(worked):
    summary = worked.summary()
    assert list(summary.index) == [NAMES[1], NAMES[0], *NAMES[2:]]
    assert_allclose(summary["g_mean"], [0.8, 0.78, 0.76, 0.28])
    assert summary["g_mean_std"].iloc[0] == pytest.approx(np.sqrt(0.02 / 4))
    # t = 1.886, 3.771 and 49.03 give 0.1324, 0.01958 and 1e-6; Holm multiplies by 1-3.
    assert_allclose(summary["p_value"], [np.nan, 0.1324, 0.03917, 3e-6], atol=1e-4)


def test_rank_by_chooses_the_order_and_the_tested_metric(worked):
    summary = replace(worked, rank_by="f1").summary()
    assert list(summary.index) == NAMES
    assert_allclose(summary["p_value"], [np.nan, 1, 1, 1])


def test_names_stay_text_in_csv(worked, tmp_path):
    text = worked.to_csv(tmp_path / "summary.csv")
    assert (tmp_path / "summary.csv").read_text(encoding="utf-8") == text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["method"] for row in rows] == ["a_b%", "'=1+1", *NAMES[2:]]
    assert float(rows[1]["g_mean"]) == pytest.approx(0.78)


def test_names_stay_text_in_markdown(worked):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    html = parser.render(worked.to_markdown())
    for name in [*NAMES[:3], r"[x] $\bad{ &amp; #^~ &lt;b&gt;", "0.800 ± 0.071"]:
        assert f">{name}</td>" in html


def test_names_stay_text_in_latex(worked):
    latex = worked.to_latex(metrics=["mcc"])
    lines = [" ".join(line.split()) for line in latex.splitlines()]
    assert r"Method & G-mean & p & MCC \\" in lines
    assert any(line.startswith(r"a\_b\% & 0.800 $\pm$ 0.071 & - &") for line in lines)
    assert r"a\textbar{}b" in latex


def test_a_reference_takes_the_place_of_the_best_in_the_tests(worked):
    result = replace(worked, reference=NAMES[0])
    # The last two lie a constant distance below it, which no spread can explain.
    assert_allclose(result.summary()["p_value"], [0.1324, np.nan, 0, 0], atol=1e-4)
    assert f"t-test against {NAMES[0]}," in repr(result)


def test_tables_record_the_seed_folds_and_versions(worked):
    for text in (repr(worked), worked.to_markdown(), worked.to_latex()):
        assert f"Seed {worked.seed};" in text
        assert "5 folds" in text
        assert f"numpy {np.__version__}" in text


def test_the_figure_shows_means_intervals_and_recalls(worked, tmp_path):
    pytest.importorskip("matplotlib")
    left, right = worked.plot(tmp_path / "figure.PDF").axes
    summary = worked.summary()
    assert (tmp_path / "figure.PDF").read_bytes().startswith(b"%PDF")
    assert [label.get_text() for label in left.get_yticklabels()] == list(summary.index)
    half = 2.7764 * np.sqrt(0.45 * 0.005)
    ends = left.collections[0].get_segments()[0][:, 0]
    assert_allclose(ends, [0.8 - half, 0.8 + half], atol=1e-4)
    points = [line.get_xydata()[0] for line in right.lines]
    assert_allclose(points, summary[["a_minus", "a_plus"]])


def test_one_split_gives_scores_but_no_statistics(signal):
    pytest.importorskip("matplotlib")
    even = np.arange(120) % 2 == 0
    result = compare(*signal, methods=["smote", "no_sampling"], cv=[(even, ~even)])
    assert result.summary()["g_mean"].notna().all()
    assert result.summary()[["g_mean_std", "p_value"]].isna().all(axis=None)
    assert "±" not in result.to_markdown()
    assert result.plot().axes[0].get_xlabel() == "G-mean"


def test_unknown_names_list_the_choices(worked):
    with pytest.raises(ValueError, match=r"method must be one of \['=1.*'svm'"):
        worked.pipeline("svm")
    with pytest.raises(ValueError, match=r"metric must be one of .*'auc'"):
        worked.to_markdown(metrics=["auc"])


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    def write_half():
        with replacing(path) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    path = tmp_path / "table.md"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
