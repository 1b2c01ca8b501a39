import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import TimeSeriesSplit

from imblearn_eus._data.folds import time_splits

CODES = (np.arange(63) % 4 > 0).astype(int)


def test_distinct_times_in_any_order_give_the_folds_of_time_series_split():
    times = np.random.default_rng(0).permutation(63)
    found = time_splits(times.astype("datetime64[D]"), CODES[times], 4)
    for ours, theirs in zip(found, TimeSeriesSplit(4).split(times), strict=True):
        assert_array_equal(times[ours[0]], theirs[0])
        assert_array_equal(times[ours[1]], theirs[1])


def test_rows_of_one_time_stay_together():
    times = np.arange(63) // 7
    for train, test in time_splits(times, CODES, 3):
        assert times[train].max() < times[test].min()


def test_a_minority_that_comes_late_is_shared_among_the_periods():
    codes = np.where(np.arange(63) < 32, 1, CODES)
    splits = time_splits(np.arange(63), codes, 3)
    assert [np.sum(codes[test] == 0) for _, test in splits] == [2, 2, 2]
    assert np.sum(codes[splits[0][0]] == 0) == 2


def test_a_fold_does_not_train_on_the_groups_that_it_tests():
    groups = np.arange(63) // 10
    train, test = time_splits(np.arange(63), CODES, 2, groups)[0]
    assert (train.max(), test.min()) == (19, 21)


@pytest.mark.parametrize(
    ("times", "n_splits"), [(np.arange(63) // 40, 3), (np.arange(63), 20)]
)
def test_too_few_times_or_minority_rows_are_refused(times, n_splits):
    with pytest.raises(ValueError, match=r"16 row\(s\) at \d+ distinct time"):
        time_splits(times, CODES, n_splits)
