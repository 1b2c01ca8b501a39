"""Folds that let no method see the answers: time order, and copies of a row."""

from contextlib import nullcontext

import numpy as np
import pytest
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
    assert result.notes == [
        "The folds are in time order: each trains on earlier rows only."
    ]


def test_a_date_column_is_noted_only_if_the_folds_ignore_its_order(dated):
    X, y, days = dated
    assert "`time='day'`" in repr(compare(X, y, methods=BAYES, cv=2))
    assert not compare(X, y, methods=BAYES, cv=[(days < 60, days >= 60)]).notes


def test_each_data_set_may_have_its_own_time(dated):
    data = dated[:2]
    study = compare_datasets({"a": data, "b": data}, methods=BAYES, time={"a": "day"})
    assert [len(result.folds) for result in study.results.values()] == [5, 10]
    assert "a: The folds are in time order" in repr(study)
    assert "b: The column 'day' holds dates" in repr(study)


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
