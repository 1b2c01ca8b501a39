"""Folds that let no method see the answers: time, subjects, and copies of a row."""

from contextlib import nullcontext
from typing import ClassVar

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

pytest.importorskip("pandas")
pytest.importorskip("rich")

import pandas as pd

from imblearn_eus import compare, compare_datasets
from imblearn_eus.exceptions import DuplicateRowsWarning
from tests.samples import auto, eus_cv

BAYES = [GaussianNB()]


@pytest.fixture
def dated(signal):
    """Rows in no order, of which every fifth by date is of the minority."""
    rng = np.random.default_rng(0)
    days = rng.permutation(120)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame({"x": rng.normal(size=120), "day": dates}), days % 5 == 0, days


@pytest.mark.parametrize("form", ["name", "numbers", "text", "zoned"])
def test_time_gives_the_folds_of_time_series_split_on_sorted_rows(dated, form):
    X, y, days = dated
    time = {
        "name": "day",
        "numbers": days.tolist(),
        "text": X["day"].dt.strftime("%d/%m/%Y"),
        "zoned": X["day"].dt.tz_localize("UTC"),
    }[form]
    result = compare(X, y, methods=BAYES, time=time)
    for ours, theirs in zip(result.folds, TimeSeriesSplit().split(days), strict=True):
        assert_array_equal(days[ours[0]], theirs[0])
        assert_array_equal(days[ours[1]], theirs[1])
    assert "The folds are in time order" in repr(result)


def test_the_time_is_found_and_can_be_turned_off(dated):
    X, y, days = dated
    X, y, days = pd.concat([X] * 3), np.tile(y, 3), np.tile(days, 3)
    X["x"] = np.random.default_rng(1).normal(size=360)
    result = compare(X, y, methods=BAYES)
    assert (result.time, result.group) == ("day", None)
    assert "The time is 'day': it is the only column that dates" in repr(result)
    assert len(result.folds) == 5
    assert all(days[a].max() < days[b].min() for a, b in result.folds)
    study = compare_datasets(
        {"a": (X, y), "b": (X, y)}, methods=BAYES, time={"b": None}
    )
    assert [one.time for one in study.results.values()] == ["day", None]
    assert [len(one.folds) for one in study.results.values()] == [5, 10]


def test_the_time_may_be_the_index(dated):
    X, y, days = dated
    X, y, days = pd.concat([X] * 3), np.tile(y, 3), np.tile(days, 3)
    X["x"] = np.random.default_rng(1).normal(size=360)
    result = compare(X.set_index("day"), y, methods=BAYES)
    assert result.time == "day"
    assert all(days[a].max() < days[b].min() for a, b in result.folds)


def test_a_time_that_was_found_gives_fewer_folds_or_none_but_never_an_error(dated):
    X, y, days = dated
    assert len(compare(X, days % 4 == 0, methods=BAYES).folds) == 2  # 10 rows a period
    result = compare(X, y, methods=BAYES)  # Three periods would have 8 rare rows each.
    assert len(result.folds) == 10
    assert "The folds are not in time order" in repr(result)


class Spy(GaussianNB):
    """Keeps what each fit was given."""

    seen: ClassVar[list] = []

    def __init__(self, cv=3):
        super().__init__()
        self.cv = cv

    def fit(self, X, y):
        self.seen.append((X, self.cv))
        return super().fit(X, y)


@pytest.fixture
def seen():
    Spy.seen.clear()
    return Spy.seen


@pytest.fixture
def panel():
    """100 people with 4 visits each, whose traits say nothing of their label."""
    rng, person = np.random.default_rng(0), np.tile(np.arange(100), 4)
    X = pd.DataFrame(rng.normal(size=(100, 4))[person], columns=list("abcd"))
    X = X + rng.normal(scale=0.1, size=X.shape)
    return X.assign(patient_id=rng.permutation(100)[person]), person < 30


def test_subjects_are_found_so_that_memorising_them_earns_nothing(panel):
    methods = [KNeighborsClassifier(1)]
    result = compare(*panel, methods=methods, random_state=0)
    assert (result.group, result.columns["dropped"]) == ("patient_id", ["patient_id"])
    assert "The subject is 'patient_id'" in repr(result)
    assert result.scores["roc_auc"].mean() < 0.6
    off = compare(*panel, methods=methods, group=None, random_state=0)
    assert off.group is None
    assert off.scores["roc_auc"].mean() > 0.9


def test_no_method_gets_the_id_and_inner_folds_keep_subjects_whole(panel, seen):
    result = compare(*panel, methods=[Spy()], cv=2)
    for (X, inner), (train, _) in zip(seen, result.folds, strict=True):
        assert_array_equal(X, panel[0].iloc[train, :4])
        assert len(inner) == 3
        assert not any({*train[a] % 100} & {*train[b] % 100} for a, b in inner)


def test_no_method_gets_a_calendar_and_inner_folds_are_blocks_of_time(seen):
    days = np.random.default_rng(0).permutation(600)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    X = pd.DataFrame({"x": np.random.default_rng(1).normal(size=600), "day": dates})
    result = compare(X, days % 5 == 0, methods=[Spy()], cv=2)
    for (rows, inner), (train, _) in zip(seen, result.folds, strict=True):
        assert len(np.unique(rows[:, 1:], axis=0)) == 7  # the weekdays
        assert len(inner) == 3
        assert all(np.ptp(days[train[test]]) + 1 == len(test) for _, test in inner)


def test_a_named_time_in_a_panel_tests_on_later_rows_of_other_subjects(panel):
    X, y = panel
    visit = np.repeat(np.arange(4), 100)
    result = compare(X.assign(visit=visit), y, methods=BAYES, time="visit", cv=3)
    assert result.columns["dropped"] == ["patient_id", "visit"]
    for number, (train, test) in enumerate(result.folds):
        assert (visit[train].max(), set(visit[test])) == (number, {number + 1})
        assert not {*train % 100} & {*test % 100}
    again = compare(
        X.assign(visit=visit), y, methods=BAYES, time="visit", cv=result.folds
    )
    assert_array_equal(again.scores["roc_auc"], result.scores["roc_auc"])


def test_the_users_own_folds_decide_and_the_note_says_what_they_part(panel):
    result = compare(*panel, methods=BAYES, cv=StratifiedKFold(2))
    assert "The folds part some subjects" in repr(result)
    with pytest.raises(ValueError, match="in both its training and its test part"):
        compare(*panel, methods=BAYES, cv=StratifiedKFold(2), group="patient_id")


def test_a_method_that_takes_x_as_given_is_said_to_get_the_id(panel):
    result = compare(*panel, methods=BAYES, cv=2, prepare=False)
    assert "GaussianNB got X as given, and so got 'patient_id'." in result.notes


def test_groups_do_not_follow_rows_through_a_sampler(panel):
    methods = [make_pipeline(RandomUnderSampler(), eus_cv())]
    assert not compare(*panel, methods=methods, cv=2, random_state=0).failures


@pytest.mark.parametrize("form", ["exact", "jittered", "numbered", "sparse"])
def test_copies_of_a_row_stay_in_one_fold_so_that_noise_scores_as_noise(form):
    rng, originals = np.random.default_rng(0), np.tile(np.arange(200), 2)
    X, y = rng.normal(size=(200, 5))[originals], originals < 40
    X = {
        "exact": X,
        "jittered": X + rng.normal(scale=1e-4, size=X.shape),
        "numbered": pd.DataFrame(X, columns=list("abcde")).assign(id=range(400)),
        "sparse": sparse.csr_matrix(X),
    }[form]
    with pytest.warns(match="Dropped") if form == "numbered" else nullcontext():
        result = compare(X, y, methods=[KNeighborsClassifier(1)], cv=4, random_state=0)
    for train, test in result.folds:
        assert not set(originals[train]) & set(originals[test])
    assert result.scores["roc_auc"].mean() < 0.6
    assert "repeat another: 200; each stays" in repr(result)


def test_a_splitter_of_the_users_that_parts_copies_is_warned_of(signal):
    X, y = np.tile(signal[0], (2, 1)), np.tile(signal[1], 2)
    with pytest.warns(DuplicateRowsWarning):
        result = compare(X, y, methods=BAYES, cv=StratifiedKFold(2), random_state=0)
    assert "the folds part some" in repr(result)


def test_categories_that_first_appear_in_a_later_period_give_no_warning(dated):
    X, y, days = dated
    X = X.assign(plan=np.where(days > 90, "new", np.where(days % 2, "a", "b")))
    assert not compare(X, y, methods=BAYES, time="day").failures


@pytest.mark.parametrize(("group", "used"), [("auto", "patient_id"), (None, None)])
def test_auto_follows_the_run_whether_built_in_or_the_users(panel, group, used):
    pytest.importorskip("lightgbm")
    methods = {"boosting": "boosting", "own": auto(families=["linear"])}
    result = compare(*panel, methods=methods, group=group, cv=2, random_state=0)
    assert [result.pipeline(name)[0].group for name in methods] == [used, used]
    assert result.pipeline("own").fit(*panel)[0].group_ == used
