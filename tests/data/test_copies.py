import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.folds import make_folds
from imblearn_eus._data.labels import encode_target
from imblearn_eus.exceptions import DuplicateRowsWarning
from tests.samples import noise

X, Y = noise(0, 500, 50, 8)
TWICE = np.tile(np.arange(550), 2)


def copies(X, y, weights=None):
    return find_copies(X, encode_target(y, weights))


def frame(library):
    def convert(X):
        cells = {"a": X[:, 0], "b": X[:, 1].round().astype(str), "c": X[:, 2]}
        return pytest.importorskip(library).DataFrame(cells)

    return convert


def nullable(backend):
    def convert(X):
        pytest.importorskip("pyarrow")
        cells = np.where(X > 1.5, np.nan, np.c_[X[:, :4], X[:, 4:].round()])
        table = pytest.importorskip("pandas").DataFrame(cells)
        return table.convert_dtypes(dtype_backend=backend)

    return convert


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        lambda X: sparse.csr_array(X * (X > -0.5)),
        lambda X: np.where(X > 1.5, np.nan, X),
        lambda X: X[:, :1],
        frame("pandas"),
        frame("polars"),
        nullable("numpy_nullable"),
        nullable("pyarrow"),
    ],
)
def test_each_copy_names_its_original(convert):
    assert copies(convert(X), Y) is None
    assert_array_equal(copies(convert(X[TWICE]), Y[TWICE]), TWICE)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_features", [3, 8, 60])
@pytest.mark.parametrize("jitter", [1e-9, 1e-4, 1e-2])
def test_near_copies_are_found_whatever_the_units(container, n_features, jitter):
    X, y = noise(0, 500, 50, n_features)
    near = X[TWICE] + jitter * np.random.default_rng(1).normal(size=(1100, n_features))
    found = copies(container(near * np.logspace(-3, 3, n_features)), y[TWICE])
    assert np.mean(found[:550] == found[550:]) > (0.9 if jitter > 1e-3 else 0.999)
    assert len(set(found)) > 500


def test_an_over_sampled_minority_is_found():
    rows = np.r_[np.arange(550), np.repeat(np.flatnonzero(Y), 8)]
    assert_array_equal(copies(X[rows], Y[rows]), rows)


@pytest.mark.parametrize("n_features", [1, 2, 3])
@pytest.mark.parametrize("n_minority", [10, 100, 3000])
def test_crowded_rows_are_not_near_copies(n_features, n_minority):
    for seed in range(5):
        assert copies(*noise(seed, 4000, n_minority, n_features)) is None


@pytest.mark.parametrize("by_rule", [False, True])
def test_rows_of_a_few_categories_are_alike_by_nature(by_rule):
    cells = np.random.default_rng(0).integers(3, size=(550, 3))
    assert copies(cells, cells.sum(axis=1) > 4 if by_rule else Y) is None


def test_a_value_that_much_of_a_class_has_is_not_a_copy():
    blank = np.where((np.arange(550) % 3 == 0) & (Y == 0), 0, X.T).T
    assert copies(blank, Y) is None


def test_rows_without_weight_are_no_originals():
    assert copies(X[TWICE], Y[TWICE], np.arange(1100) >= 550) is None


def folds(cv, groups=None):
    target = encode_target(Y[TWICE])
    return make_folds(cv, X[TWICE], target, groups, 0, copies=TWICE)


@pytest.mark.parametrize("groups", [None, np.arange(1100) // 2])
def test_copies_stay_on_one_side(groups):
    splits = folds(5, groups)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(1100))
    for train, test in splits:
        assert not set(TWICE[train]) & set(TWICE[test])
        assert Y[TWICE][test].sum() == pytest.approx(20, abs=2)


def test_a_splitter_that_parts_copies_gets_a_warning():
    with pytest.warns(DuplicateRowsWarning, match="100% of the held-out minority"):
        folds(StratifiedKFold(5))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_times", [2, 3, 5, 10])
def test_copies_of_rows_of_flags_are_found(container, n_times):
    flags, y = noise(0, 500, 50, 11)
    rows = np.tile(np.arange(550), n_times)
    found = copies(container(flags[rows] > 0.3), y[rows])
    assert_array_equal(found, found[rows])


@pytest.mark.parametrize("n_flags", [6, 8, 10, 12])
@pytest.mark.parametrize("seed", range(3))
def test_flags_that_repeat_by_chance_are_no_copies(n_flags, seed):
    flags = np.random.default_rng(seed).integers(2, size=(2400, n_flags))
    assert copies(flags, flags[:, :3].all(axis=1)) is None


def test_copies_may_differ_in_a_stamp():
    stamps = np.random.default_rng(0).random(1100)
    assert_array_equal(copies(np.c_[X[TWICE], stamps], Y[TWICE]), TWICE)
    assert copies(np.c_[X[:, 1:] > 1, X[:, 0]], Y) is None
