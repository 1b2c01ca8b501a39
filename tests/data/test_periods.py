import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import TimeSeriesSplit

from imblearn_eus._data.folds import make_folds, time_splits
from imblearn_eus._data.labels import encode_target
from imblearn_eus._data.periods import Periods, find_immature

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


@pytest.mark.parametrize(
    ("times", "n_splits"), [(np.arange(63) // 40, 3), (np.arange(63), 20)]
)
def test_too_few_times_or_minority_rows_are_refused(times, n_splits):
    with pytest.raises(ValueError, match=r"16 row\(s\) at \d+ distinct time"):
        time_splits(times, CODES, n_splits)


def folds_of(times, groups=None, n_folds=5):
    target = encode_target(np.random.default_rng(1).random(len(times)) < 0.2)
    folds = make_folds(n_folds, None, target, groups, 0, times=times)
    assert sorted(np.concatenate([test for _, test in folds])) == [*range(len(times))]
    return folds


def test_each_fold_holds_out_a_stretch_of_time():
    times = np.random.default_rng(0).integers(60, size=900)
    for train, test in folds_of(times):
        inside = (times[test].min() <= times) & (times <= times[test].max())
        assert not inside[train].any()
        assert 120 < len(test) < 240


def test_few_times_still_give_a_member_for_each_fold():
    times = np.arange(900) % 3
    folds = folds_of(times, n_folds=9)
    assert len(folds) == 9
    assert all(set(times[train]).isdisjoint(times[test]) for train, test in folds)


def test_short_lived_subjects_stay_whole_within_blocks_of_time():
    rng, groups = np.random.default_rng(0), np.arange(900) // 3
    times = rng.integers(300, size=300)[groups] + rng.integers(10, size=900)
    for train, test in folds_of(times, groups):
        assert set(groups[train]).isdisjoint(groups[test])
        assert np.ptp(times[test]) < 100


def test_the_subjects_of_a_panel_are_held_out_evenly():
    groups, times = np.divmod(np.arange(1400), 7)
    for train, test in folds_of(times, groups):
        assert set(groups[train]).isdisjoint(groups[test])
        assert len(test) == 280


@pytest.mark.parametrize("seed", range(5))
def test_only_labels_that_fade_to_none_are_immature(seed):
    rng = np.random.default_rng(seed)
    days, luck = rng.integers(300, size=6000), rng.random(6000)
    fading = luck < 0.1 * np.clip((299 - days) / 40, 0, 1)
    assert 255 < days[find_immature(days, encode_target(fading))].min() < 290
    bursts = luck < 0.3 * (days // 10 % 3 == 0)
    for y in luck < 0.1, bursts, luck < 0.2 - days / 3000, luck < 0.8 ** (days / 10):
        assert find_immature(days, encode_target(y)) is None


def test_the_figures_of_each_period_are_those_worked_out_by_hand():
    codes, predicted = np.array([[0, 0, 1, 1, 1, 1], [0, 1, 0, 1, 1, 1]])
    periods = Periods(np.array([0, 0, 0, 0, 1, 1]), np.array([1, 5]), np.array([4, 6]))
    table = periods.tabulate(codes, predicted, np.array([3, 1, 1, 1, 1, 1]))
    assert_array_equal(table["rows"], [4, 2])
    assert_array_equal(table["share_flagged"], [4 / 6, 0])
    assert_array_equal(table["precision"], [0.75, np.nan])
    assert table["g_mean"][0] == pytest.approx((0.75 * 0.5) ** 0.5)
