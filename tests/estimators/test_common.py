"""What all three estimators promise."""

import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import estimator_checks_generator
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import (
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from threadpoolctl import threadpool_info

from imblearn_eus import EUSClassifier, EUSClassifierCV
from imblearn_eus._base.parallel import Workers
from imblearn_eus._svm.solver import DualProblem
from imblearn_eus.metrics import g_mean_score, make_scorers
from tests.samples import (
    RULES,
    eus,
    eus_cv,
    every_estimator,
    holding_out,
    hybrid,
    noise,
    signal,
)

X, Y = signal()


def decisions(model, X_train=X, y=Y, X_test=None, **params):
    model.fit(X_train, y, **params)
    return model.decision_function(X_train if X_test is None else X_test)


EXCUSED = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "copies of a row are drawn and split apart, and its weight is not",
)


class AtEvenOdds(EUSClassifierCV):
    """One check wants predict to follow a probability of 0.5, so it does here."""

    def fit(self, X, y):
        line = super().fit(X, y)._calibration
        self.threshold_ = np.interp(0, line.log_odds, line.knots)
        return self


# The checks feed in unscaled and far-off rows, and skip themselves with a warning.
@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.FeatureScaleWarning")
@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.DistantRowsWarning")
@pytest.mark.parametrize(
    ("estimator", "check"),
    # Not parametrize_with_checks: scikit-learn 1.7's warns under pytest 9.
    [
        case
        for model in (
            *(eus(n_estimators=4, aggregation=rule) for rule in RULES),
            eus_cv(Cs=(10,), gammas=(1,), cv=2),
            hybrid(cv=2),
        )
        for case in estimator_checks.estimator_checks_generator(
            model, expected_failed_checks=EXCUSED, mark="xfail"
        )
    ],
    ids=lambda value: getattr(getattr(value, "func", value), "__name__", None),
)
def test_scikit_learn_checks(estimator, check):
    if "check_classifiers_train" in repr(check) and hasattr(estimator, "Cs"):
        estimator = AtEvenOdds(**estimator.get_params())
    check(estimator)


@every_estimator
def test_imbalanced_learn_checks(make):
    pytest.importorskip("pandas")
    checks = list(estimator_checks_generator(make()))
    assert checks
    for estimator, check in checks:
        if "encoded_labels" in repr(check) and not isinstance(estimator, EUSClassifier):
            with pytest.raises(
                ValueError, match=r"has 3 classes\. EUSClassifier takes"
            ):
                check(estimator)
        else:
            check(estimator)
    estimator_checks.check_dataframe_column_names_consistency("estimator", make())


@every_estimator
@pytest.mark.parametrize(
    "labels", [("ok", "fraud"), ("a", "z"), (True, False), (-1, 1), (2, 1), (1.0, 2.0)]
)
def test_the_spelling_of_labels_changes_nothing(make, labels):
    reference, model = make().fit(X, Y), make().fit(X, np.array(labels)[Y])
    sign = 1 if labels[1] > labels[0] else -1
    assert model.minority_class_ == labels[1]
    assert_array_equal(
        model.decision_function(X), sign * reference.decision_function(X)
    )
    assert_array_equal(model.predict(X), np.array(labels)[reference.predict(X)])


@every_estimator
def test_equal_classes_are_ordered_by_first_appearance(make):
    X, y = signal(n_majority=30, n_minority=30)
    assert_array_equal(decisions(make(), X, y), -decisions(make(), X, 1 - y))


@every_estimator
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_and_categorical_labels(make, library):
    frames, levels = pytest.importorskip(library), ["unused", "ok", "fraud"]
    frame = frames.DataFrame(dict(zip("abc", X.T, strict=True)))
    if library == "pandas":
        frame.index, dtype = frame.index[::-1] + 7, frames.CategoricalDtype(levels)
    else:
        dtype = frames.Enum(levels)
    model = make().fit(frame, frames.Series(np.where(Y, "fraud", "ok"), dtype=dtype))
    assert model.classes_.tolist() == ["fraud", "ok"]
    assert_array_equal(model.decision_function(frame), -decisions(make()))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a", "c"]])


def with_cell(value):
    spoiled = X.astype(object if isinstance(value, str) else float)
    spoiled[np.flatnonzero(Y == 0)[7], 1] = value
    return spoiled


@every_estimator
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((X, np.zeros(200)), "only one class"),
        ((X[:0], Y[:0]), "0 sample"),
        ((X, X[:, 0]), "continuous"),
        ((X, np.column_stack([Y, Y])), "Multilabel"),
        ((X, np.r_[np.nan, Y[1:]]), "missing label: row 0"),
        ((X, ["a", None, *["b"] * 198]), "missing label: row 1"),
        ((X, ["a", np.nan, *["b"] * 198]), "missing label: row 1"),
        ((X, ["a", 1, *["b"] * 198]), "all text or all numbers"),
        ((X, Y[1:]), "inconsistent"),
        ((with_cell(np.nan), Y), "NaN"),
        ((with_cell(-np.inf), Y), "infinity"),
        ((with_cell(1e200), Y), "too large"),
        ((with_cell("n/a"), Y), "n/a"),
        ((X, Y, np.r_[-1, np.ones(199)]), "row 0 has -1"),
        ((X, Y, np.r_[np.nan, np.ones(199)]), "row 0 has nan"),
        ((X, Y, 1 - Y), "one class among the rows with non-zero weight"),
    ],
)
def test_bad_data_is_refused_before_any_training(make, data, message, monkeypatch):
    monkeypatch.delattr(Workers, "map")
    monkeypatch.delattr(Workers, "map_in_threads")
    with pytest.raises(ValueError, match=message):
        make().fit(*data)


@every_estimator
def test_rows_without_weight_are_as_good_as_deleted(make):
    weights = np.random.default_rng(0).uniform(0.5, 2, 200)
    weights[30:80] = 0
    kept = weights > 0
    deleted = decisions(make(), X[kept], Y[kept], X, sample_weight=weights[kept])
    assert_array_equal(decisions(make(), sample_weight=weights), deleted)
    assert not np.allclose(deleted, decisions(make(), X[kept], Y[kept], X), atol=1e-3)


@every_estimator
def test_weights_arrive_through_metadata_routing(make):
    weights = np.random.default_rng(0).uniform(0.5, 2, 200)
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(make().set_fit_request(sample_weight=True))
        routed = decisions(pipeline, sample_weight=weights)
    assert_array_equal(routed, decisions(make(), sample_weight=weights))


@every_estimator
def test_float32_fortran_order_and_read_only_maps(make, tmp_path):
    single = X.astype(np.float32)
    np.save(tmp_path / "X.npy", np.asfortranarray(single))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_array_equal(
        decisions(make(), mapped), decisions(make(), single.astype(float))
    )


@every_estimator
def test_a_large_shift_changes_nothing(make):
    rounded = (X + 1e9) - 1e9
    assert_allclose(
        decisions(make(), rounded + 1e9), decisions(make(), rounded), atol=5e-3
    )


@every_estimator
@pytest.mark.parametrize(
    "rows",
    [np.column_stack([X, np.ones(200)]), np.ones((200, 3)), X[np.arange(200) % 4]],
)
@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.ObjectiveWarning")
def test_constant_columns_and_identical_rows_give_finite_scores(make, rows):
    assert np.isfinite(decisions(make(), rows)).all()


@every_estimator
def test_n_jobs_changes_nothing_but_the_seed_does(make):
    batch = signal(1, 3000)[0]
    serial = decisions(make(), X_test=batch)
    assert_array_equal(decisions(make(n_jobs=2), X_test=batch), serial)
    assert not np.array_equal(decisions(make(random_state=1), X_test=batch), serial)


@every_estimator
def test_predict_is_the_sign_of_the_decision(make):
    model = make().fit(X, Y)
    assert_array_equal(model.predict(X), model.decision_function(X) > 0)


@every_estimator
def test_signal_is_learned_and_noise_is_not(make):
    def held_out(data):
        scorer = make_scorers()["g_mean"]
        pipeline = make_pipeline(StandardScaler(), make())
        return cross_val_score(pipeline, *data, cv=3, scoring=scorer).mean()

    assert held_out(signal(0, 360, 40, shift=2.5)) > 0.9
    assert held_out(noise(0, 360, 40)) < 0.6


@every_estimator
@pytest.mark.parametrize(
    "wrapper", [CalibratedClassifierCV, TunedThresholdClassifierCV]
)
def test_works_inside_scikit_learns_wrappers(make, wrapper):
    model = wrapper(make(), cv=2).fit(*signal(shift=2.5))
    X_new, y_new = signal(1, shift=2.5)
    assert g_mean_score(y_new, model.predict(X_new)) > 0.8


@holding_out
@pytest.mark.parametrize("n_minority", [1, 2, 3, 4])
def test_a_tiny_minority_fits_or_names_the_count(make, n_minority):
    least, model = 3 if make is eus_cv else 2, make(cv=10)
    X, y = signal(0, 200 - n_minority, n_minority)
    if n_minority < least:
        with pytest.raises(ValueError, match=f"has {n_minority} .* at least {least}"):
            model.fit(X, y)
    else:
        assert np.isfinite(decisions(model, X, y)).all()


@holding_out
def test_groups_reach_the_splitter(make):
    leaky = [(np.arange(0, 200, 2), np.arange(1, 200, 2))]
    with pytest.raises(ValueError, match=r"group 0 in both"):
        make(cv=leaky).fit(X, Y, groups=np.arange(200) // 4)


@every_estimator
@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_a_failed_fit_leaves_the_old_model_or_none(make, error, monkeypatch):
    model, fresh, calls = make(), make(), []
    before = decisions(model)

    def fail(*_):
        calls.append(1)
        raise error

    monkeypatch.setattr(DualProblem, "solve_paths", fail)
    for estimator in (model, fresh):
        with pytest.raises(error):
            estimator.fit(X[:, :2], np.where(Y, "a", "b"))
    assert len(calls) == 2
    assert_array_equal(model.decision_function(X), before)
    assert model.classes_.tolist() == [0, 1]
    with pytest.raises(NotFittedError):
        fresh.predict(X)


def global_state():
    generator = np.random.get_state()  # noqa: NPY002
    return (
        threadpool_info(),
        list(warnings.filters),
        generator[1].tolist(),
        generator[2],
    )


@every_estimator
def test_threads_can_share_a_model_and_leave_no_trace(make):
    make().fit(X, Y)  # imports may load libraries
    before = global_state()
    model = make(n_jobs=2, random_state=None).fit(X, Y)
    batches = [signal(seed, 1500)[0] for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(model.decision_function, batches))
    assert_array_equal(together, [model.decision_function(b) for b in batches])
    assert global_state() == before


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fit_copies_only_the_rows_that_members_use(dtype):
    X, y = signal(0, 49_950, 50, 50)
    X = X.astype(dtype)
    eus().fit(X, y)
    assert peak_bytes(lambda: eus(n_estimators=30).fit(X, y)) < X.nbytes / 4


@every_estimator
def test_predicting_more_rows_takes_no_more_memory(make):
    model = make().fit(X, Y)
    small, large = (np.tile(X, (copies, 1)) for copies in (900, 2700))
    extra = [
        peak_bytes(lambda b=b: model.predict(b)) - 8 * len(b) for b in (small, large)
    ]
    assert extra[1] < 1.1 * extra[0]


class ByFirstColumn:
    def split(self, X, y, groups):
        high = np.asarray(X)[:, 0] > 0
        yield np.flatnonzero(high), np.flatnonzero(~high)
        yield np.flatnonzero(~high), np.flatnonzero(high)


@holding_out
@pytest.mark.parametrize("first", [0, 30])
def test_a_splitter_sees_the_rows_that_have_weight(make, first):
    splits = list(ByFirstColumn().split(X[first:], None, None))
    weights = np.arange(len(Y)) >= first
    found = decisions(make(cv=ByFirstColumn()), sample_weight=weights)
    expected = decisions(make(cv=splits), X[first:], Y[first:], X)
    assert_allclose(found, expected, atol=1e-9)


@holding_out
def test_the_seed_reaches_a_splitter_that_has_none(make):
    cv = StratifiedKFold(3, shuffle=True)
    assert_array_equal(decisions(make(cv=cv)), decisions(make(cv=cv)))
    assert cv.random_state is None


@every_estimator
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_columns_that_hold_no_numbers_are_named(make, library):
    days = np.arange(len(Y)).astype("datetime64[D]").astype("datetime64[ms]")
    cells = {"a": X[:, 0], "day": days, "plan": ["x", "y"] * 100}
    with pytest.raises(ValueError, match=r"columns \['day', 'plan'\] do not hold"):
        make().fit(pytest.importorskip(library).DataFrame(cells), Y)


@every_estimator
def test_a_frame_of_sparse_columns_is_read_as_its_numbers(make):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X).astype(pd.SparseDtype(float, 0))
    assert_allclose(decisions(make(), frame), decisions(make()), atol=1e-9)


def test_fitted_parts_refuse_reordered_columns():
    frame = pytest.importorskip("pandas").DataFrame(X, columns=["a", "b", "c"])
    ensemble, mixed = eus().fit(frame, Y), hybrid().fit(frame, Y)
    for part in (ensemble.estimators_[0], mixed.svm_balanced_, mixed.ann_):
        assert_array_equal(part.predict(frame), part.predict(X))
        with pytest.raises(ValueError, match="same order"):
            part.predict(frame[["c", "b", "a"]])


@every_estimator
def test_an_arrow_table_gives_the_model_of_its_array(make):
    pyarrow = pytest.importorskip("pyarrow")
    X, y = signal()
    table = pyarrow.table(dict(zip("abc", X.T, strict=True)))
    expected = make().fit(X, y).decision_function(X)
    assert_allclose(make().fit(table, y).decision_function(table), expected)
    with pytest.raises(ValueError, match=r"\['d'\] do not hold numbers"):
        make().fit(table.append_column("d", [["x"] * len(y)]), y)
