import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit

from imblearn_eus._data.folds import make_folds, trainable_folds
from imblearn_eus._data.labels import encode_target
from tests.samples import signal

_, Y = signal()
GROUPS = np.array([f"subject {i // 5}" for i in range(200)])


def folds(cv, groups=None, weights=None, y=Y):
    target = encode_target(y, weights)
    return trainable_folds(make_folds(cv, y[:, None], target, groups, 0), target)


@pytest.mark.parametrize("cv", [5, GroupKFold(4)])
def test_no_subject_is_on_both_sides(cv):
    splits = folds(cv, GROUPS)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(200))
    for train, test in splits:
        assert not set(GROUPS[train]) & set(GROUPS[test])


def test_splits_that_leak_are_refused():
    with pytest.raises(ValueError, match=r"group 'subject .*' in both"):
        folds(list(KFold(3, shuffle=True, random_state=0).split(Y)), GROUPS)
    with pytest.raises(ValueError, match="row 100 in both"):
        folds([(np.arange(150), np.arange(100, 200))])


@pytest.mark.parametrize(
    ("groups", "message"),
    [(Y, "in 1 group"), (GROUPS[:9], "shape"), (np.where(Y, np.nan, 1), "missing")],
)
def test_unusable_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        folds(3, groups)


def test_fixed_splits_keep_their_numbering_when_rows_have_no_weight():
    splits = folds(PredefinedSplit(np.arange(200) % 2), weights=np.arange(200) >= 50)
    assert splits[0][1].tolist() == list(range(50, 200, 2))


def test_a_split_with_one_class_to_train_on_is_skipped():
    y = np.arange(30) < 5
    with pytest.warns(UserWarning, match="1 split.*skipped"):
        assert len(folds(KFold(3), y=y)) == 2
