from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.naive_bayes import GaussianNB

pytest.importorskip("pandas")
pytest.importorskip("rich")

from imblearn_eus import compare, compare_datasets

NAMES = ["=a", "b|c", "d_e", "f"]


@pytest.fixture(scope="module")
def agreed():
    """Four data sets that all rank the methods best, middle, worst."""
    data = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) < 10
    methods = dict.fromkeys(["worst", "best", "middle"], GaussianNB())
    study = compare_datasets(dict.fromkeys(NAMES, data), methods=methods, cv=2)
    values = np.repeat([0.5, 0.9, 0.7], 2)
    results = {
        name: replace(one, scores=one.scores.assign(g_mean=values, fit_time=values))
        for name, one in study.results.items()
    }
    return replace(study, results=results)


def test_each_data_set_gets_what_compare_gives_with_its_own_options(signal):
    X, y = signal
    groups, options = np.arange(120) // 2, {"methods": ["smote"], "random_state": 0}
    study = compare_datasets(
        {"plain": (X, y), "grouped": (X, y, groups)},
        cv={"plain": 2, "grouped": 3},
        pos_label={"grouped": 0},
        **options,
    )
    plain = compare(X, y, cv=2, **options).scores
    grouped = compare(X, y, cv=3, groups=groups, pos_label=0, **options).scores
    assert list(study.scores) == ["dataset", *plain]
    assert study.scores["dataset"].tolist() == ["plain"] * 2 + ["grouped"] * 3
    assert_array_equal(study.scores["f1"], [*plain["f1"], *grouped["f1"]])
    assert_allclose(study.summary("f1")["smote"], [plain.f1.mean(), grouped.f1.mean()])
    assert "sample" in study.pipeline("smote", "plain").named_steps
    assert np.isnan(study.friedman().p_value)


def test_ranks_and_tests_match_the_worked_example(agreed):
    pytest.importorskip("scikit_posthocs")
    assert agreed.mean_ranks().to_dict() == {"best": 1, "middle": 2, "worst": 3}
    assert agreed.mean_ranks("fit_time").index[0] == "worst"
    assert_allclose(agreed.friedman(), (8, np.exp(-4)))
    # The critical difference is 2.343 * sqrt(3 * 4 / (6 * 4)) = 1.66.
    p_values = agreed.posthoc()["best"]
    assert p_values["worst"] < 0.05 < p_values["middle"]
    assert "at 5%: 1.66" in repr(agreed)


def test_a_method_that_failed_anywhere_is_shown_but_not_ranked(agreed):
    failed = replace(agreed.results["f"], failures={"best": "in 1 of 2 folds: Oops"})
    study = replace(agreed, results=agreed.results | {"f": failed})
    assert_allclose(study.summary()["best"], [0.9, 0.9, 0.9, np.nan])
    assert study.mean_ranks().to_dict() == {"middle": 1, "worst": 2}
    assert "f: best failed in 1 of 2 folds: Oops" in study.to_markdown()
    assert "Not ranked, for lack of a score: best." in study.to_markdown()


def test_tables_are_data_set_by_method(agreed):
    header, first, *_ = agreed.to_csv().splitlines()
    assert (header, first) == ("dataset,worst,best,middle", "'=a,0.5,0.9,0.7")
    assert r"| b\|c | 0.900 | 0.700 | 0.500 |" in " ".join(agreed.to_markdown().split())
    assert r"Mean rank & 1.00 & 2.00 & 3.00 \\" in " ".join(agreed.to_latex().split())


@pytest.fixture(scope="module")
def drawn(agreed):
    """Twelve data sets with drawn means; "best" and "middle" tie on the first."""
    means = np.random.default_rng(0).normal([0.7, 0.8, 0.78], 0.03, size=(12, 3))
    means[0, 2] = means[0, 1]
    one = agreed.results["f"]
    results = {
        f"set {n}": replace(one, scores=one.scores.assign(g_mean=np.repeat(row, 2)))
        for n, row in enumerate(means)
    }
    return replace(agreed, results=results, reference="middle"), means


def test_wilcoxon_gives_scipys_test_with_holms_adjustment(drawn):
    study, means = drawn
    found = study.wilcoxon()
    assert list(found.index) == ["worst", "best"]
    for name, other in zip(found.index, means.T, strict=False):
        ours = means[:, 2]
        counts = [sum(ours > other), sum(ours == other), sum(ours < other)]
        test = stats.wilcoxon((ours - other)[ours != other])
        assert_allclose(
            found.loc[name].iloc[:5], [*counts, test.statistic, test.pvalue]
        )
    assert found.loc["best", "ties"] == 1
    assert_allclose(found["p_value"], found["p_unadjusted"] * [2, 1])


def test_wilcoxon_defaults_to_the_best_and_counts_less_time_as_a_win(agreed):
    assert agreed.wilcoxon()["wins"].to_dict() == {"worst": 4, "middle": 4}
    assert agreed.wilcoxon("fit_time", reference="best")["losses"].tolist() == [4, 4]
    assert agreed.wilcoxon("f1").loc[:, ["ties", "p_value"]].iloc[0].tolist() == [4, 1]
    with pytest.raises(ValueError, match="reference must be one of"):
        agreed.wilcoxon(reference="absent")


def test_wilcoxon_uses_the_data_sets_on_which_both_have_a_score(agreed):
    failed = replace(agreed.results["f"], failures={"worst": "in 1 of 2 folds: Oops"})
    found = replace(agreed, results=agreed.results | {"f": failed}).wilcoxon()
    assert found["wins"].to_dict() == {"worst": 3, "middle": 4}
    assert_allclose(found["p_unadjusted"], [2 / 2**3, 2 / 2**4])


def test_the_latex_has_the_spread_the_best_in_bold_and_the_tests(agreed):
    one = agreed.results["f"]
    spread = replace(one, scores=one.scores.assign(g_mean=[0.9, 1, 0.7, 0.9, 0.5, 0.5]))
    latex = replace(agreed, results=agreed.results | {"f": spread}).to_latex()
    body = " ".join(latex[latex.index(r"\begin") :].split())
    assert (
        r"f & 0.800 $\pm$ 0.141 & 0.500 $\pm$ 0.000 & \textbf{0.950 $\pm$ 0.071}"
        in body
    )
    assert body.count(r"\textbf") == 4
    assert r"W/T/L & - & 4/0/0 & 3/0/1 \\ p & - & 0.250 & 0.250" in body
    assert "losses of best against" in body
    assert "Friedman test: chi-square" in body


def test_the_diagram_joins_only_methods_that_cannot_be_told_apart(agreed, tmp_path):
    pytest.importorskip("scikit_posthocs")
    (axes,) = agreed.plot(tmp_path / "ranks.png").axes
    assert (tmp_path / "ranks.png").read_bytes().startswith(b"\x89PNG")
    labels = {text.get_text().strip() for text in axes.texts}
    assert labels == {"best (1.00)", "middle (2.00)", "worst (3.00)"}
    bars = [sorted(line.get_xdata()) for line in axes.lines if line.get_lw() > 1]
    assert sorted(bars) == [[1, 2], [2, 3]]
    with pytest.raises(ValueError, match="needs two data sets"):
        replace(agreed, results={"f": agreed.results["f"]}).plot()


def test_bad_input_names_the_data_set_before_any_fitting(signal, monkeypatch):
    monkeypatch.setattr(GaussianNB, "fit", lambda *args: pytest.fail("Fitted."))
    X, y = signal
    for datasets, options, message in [
        ({"ok": (X, y), "tiny": (X[:99], y[:99])}, {}, "tiny: Class 1 has 3 rows"),
        ({"a": X}, {}, "the entry 'a' does not"),
        ([(X, y)], {}, "must map each name"),
        ({"a": (X, y)}, {"cv": {"b": 2}}, "data set in cv must be one of .*'b'"),
        ({"a": (X, y)}, {"memory": 3}, "memory must be a folder"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare_datasets(datasets, methods={"bayes": GaussianNB()}, **options)
