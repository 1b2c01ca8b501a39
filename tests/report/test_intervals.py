"""Figures against scikit-learn's, and intervals against the truth."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score

from imblearn_eus._report.intervals import Jackknife


@pytest.mark.parametrize("digits", [0, 8], ids=["ties", "distinct"])
def test_ranking_figures_are_scikit_learns(digits):
    rng = np.random.default_rng(0)
    y, weights = rng.random(9000) < 0.4, rng.uniform(0.5, 2, 9000)
    scores = (y + rng.normal(size=9000)).round(digits)
    found = Jackknife.plan(weights, None, None).ranking(scores, y)
    theirs = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}
    for name, figure in found.items():
        expected = theirs[name](y, scores, sample_weight=weights)
        assert figure["value"] == pytest.approx(expected)
        assert expected - 0.025 < figure["low"] < expected - 0.005


@pytest.mark.parametrize("hits", [0, 10, 80])
def test_independent_rows_get_about_wilsons_interval(hits):
    found = Jackknife.plan(np.ones(80), None, None).mean(np.arange(80) < hits)
    expected = binomtest(hits, 80).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize("shared", ["subjects", "blocks"])
def test_intervals_cover_the_truth_when_rows_share_an_effect(shared):
    rng, covered = np.random.default_rng(0), []
    units = np.arange(1000) % (50 if shared == "subjects" else 10)
    given = {"subjects": None, "blocks": None}
    plans = [
        Jackknife.plan(np.ones(1000), **g) for g in (given | {shared: units}, given)
    ]
    for _ in range(300):
        values = rng.normal(size=50)[units] + rng.normal(size=1000) > 0
        figures = [plan.mean(values) for plan in plans]
        covered.append([f["low"] <= 0.5 <= f["high"] for f in figures])
    by_unit, by_row = np.mean(covered, axis=0)
    assert 0.92 <= by_unit <= 0.98
    assert by_row < 0.7


def test_a_mean_of_no_rows_has_no_value():
    plan, nobody = Jackknife.plan(np.ones(9), None, None), np.zeros(9, dtype=bool)
    assert plan.mean(nobody, nobody) == {"value": None, "low": None, "high": None}
