import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.metrics import f1_score, matthews_corrcoef, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, TimeSeriesSplit
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from imblearn_eus._estimators import threshold
from imblearn_eus._fit import svm_search as search
from imblearn_eus.metrics import Cost, MinRecall, a_plus_score, g_mean_score
from tests.samples import SOLVERS, eus_cv, noise, signal

X, Y = signal(0, 900, 100)
X_NEW, Y_NEW = signal(1, 9000, 1000)


@pytest.fixture(scope="module")
def model():
    return eus_cv(cv=5).fit(X, Y)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_members_that_were_scored_are_the_model(solver, monkeypatch):
    """With equal classes nothing is drawn, so plain SVCs can repeat the fit."""
    monkeypatch.setattr(threshold, "match_spread", lambda own, _: own.scores)
    monkeypatch.setattr(search, "_LIMITS", search.Limits())  # SVC's tolerance
    X, y = signal(0, 30, 30)
    by_class = np.argsort(y, kind="stable")
    halves = by_class[::2], by_class[1::2]
    splits = [halves, halves[::-1]]
    model = eus_cv(
        Cs=(1, 10), gammas=(0.5,), scalings=("standard",), cv=splits, solver=solver
    )
    model.fit(X, y)

    Z, held_out, everywhere = scale(X), np.zeros(60), np.zeros(60)
    for C in (1, 10):
        scores, mean = np.zeros(60), np.zeros(60)
        for train, test in splits:
            svc = SVC(C=C, gamma=0.5 / (3 * Z[train].var())).fit(Z[train], y[train])
            scores[test] = svc.decision_function(Z[test])
            mean += svc.decision_function(Z) / 2
        held_out += scores / scores.std() / 2
        everywhere += mean / scores.std() / 2
    shift = model.threshold_ * (1 if model.minority_class_ == 1 else -1)
    assert_allclose(model.cv_decision_function_ + shift, held_out, atol=0.005)
    assert_allclose(model.decision_function(X) + shift, everywhere, atol=0.005)


def test_results_load_into_a_frame_and_name_the_best(model):
    table = pytest.importorskip("pandas").DataFrame(model.cv_results_)
    table = table.sort_values("rank_test_score")
    assert len(table) == 12
    assert table["params"].tolist()[:5] == model.selected_params_
    assert model.best_params_ == model.selected_params_[0]
    assert model.best_score_ == table["mean_test_score"].max()


def test_the_search_finds_the_kernel_that_the_data_need():
    X, y = make_circles((300, 60), noise=0.1, factor=0.4, random_state=0)
    model = eus_cv(Cs=(1,), gammas=(1e-4, 1), n_best=1).fit(X * [1, 1e4], y)
    assert model.best_params_["gamma"] == 1
    assert model.best_score_ > 0.95


def test_only_slow_and_hopeless_candidates_are_dropped():
    results = (
        eus_cv(Cs=(1, 1000), gammas=(1 / 4, 1), cv=6, n_best=2).fit(X, Y).cv_results_
    )
    dropped = np.isnan(results["mean_test_score"])
    assert dropped.any()
    assert_array_equal(dropped, results["n_folds"] < 6)
    assert set(results["param_C"][dropped]) == {1000}
    assert not dropped[np.argsort(-results["screening_score"])[:4]].any()


def test_held_out_scores_foretell_new_rows(model):
    expected = g_mean_score(Y_NEW, model.predict(X_NEW))
    assert g_mean_score(Y, model.cv_decision_function_ > 0) == pytest.approx(
        expected, abs=0.05
    )


def test_wide_noise_stays_at_chance():
    X, y = noise(0, 240, 60, 1000)
    model = eus_cv().fit(X, y)
    assert model.best_score_ < 0.62
    assert roc_auc_score(y, model.cv_decision_function_) < 0.62


def test_groups_stop_subjects_from_being_recognised():
    X, y = noise(0, 90, 30, 10)
    X, y, groups = np.repeat(X, 5, axis=0), np.repeat(y, 5), np.arange(600) // 5
    X += np.random.default_rng(0).normal(scale=0.2, size=X.shape)
    assert eus_cv().fit(X, y).best_score_ > 0.8
    assert eus_cv().fit(X, y, groups=groups).best_score_ < 0.65


def test_probabilities_are_at_the_true_frequencies(model):
    probabilities = model.predict_proba(X_NEW)[:, 1]
    truth = 1 / (1 + 9 * np.exp(1.5 - X_NEW.sum(axis=1)))
    assert probabilities.mean() == pytest.approx(0.1, rel=0.15)
    assert np.abs(probabilities - truth).mean() < 0.04


def test_weights_set_the_frequencies():
    model = eus_cv().fit(X, Y, sample_weight=np.where(Y, 1, 5))
    shares = np.average(model.predict_proba(X_NEW)[:, 1], weights=np.where(Y_NEW, 1, 5))
    assert shares == pytest.approx(1 / 46, rel=0.2)


def test_a_new_objective_moves_only_the_threshold(model):
    before = model.decision_function(X)
    other = model.with_objective(Cost())
    shift = other.threshold_ - model.threshold_
    assert shift > 0
    assert (model.objective, clone(other).objective) == ("g_mean", Cost())
    assert_array_equal(model.decision_function(X), before)
    assert_allclose(other.decision_function(X), before - shift, atol=1e-9)
    assert_allclose(
        other.cv_decision_function_, model.cv_decision_function_ - shift, atol=1e-9
    )
    assert_array_equal(other.predict_proba(X), model.predict_proba(X))
    assert other.score(X_NEW, Y_NEW) > model.score(X_NEW, Y_NEW) + 0.05


@pytest.mark.parametrize(
    ("objective", "metric"),
    [
        ("f1", f1_score),
        ("mcc", matthews_corrcoef),
        (Cost(2, 1), lambda y, p: -10 * np.mean(2 * (y > p) + (y < p))),
    ],
)
def test_fitting_for_an_objective_comes_near_its_best_cut_on_new_rows(
    objective, metric
):
    model = eus_cv(objective=objective).fit(X, Y)
    scores = model.decision_function(X_NEW)
    best = max(metric(Y_NEW, scores > cut) for cut in np.linspace(-1, 1, 21))
    for_g_mean = model.with_objective("g_mean").predict(X_NEW)
    assert metric(Y_NEW, for_g_mean) < best - 0.05 < metric(Y_NEW, scores > 0)


def new_rows_auc(make_rows, scaling):
    model = eus_cv(scalings=(scaling,)).fit(*make_rows(0, 500, 100))
    X_new, y_new = make_rows(1, 1000, 1000)
    return roc_auc_score(y_new, model.decision_function(X_new))


def test_relevance_weights_find_a_pattern_among_columns_of_noise():
    def ring(seed, *counts):
        X, y = noise(seed, *counts, 40)
        X[y == 1, :2] *= 0.3
        return X, y

    assert new_rows_auc(ring, "relevance") > new_rows_auc(ring, "standard") + 0.1


def test_ranks_undo_a_skewed_scale():
    def skewed(seed, *counts):
        X, y = signal(seed, *counts, shift=-1)
        return np.exp(4 * X), y

    assert new_rows_auc(skewed, "rank") > new_rows_auc(skewed, "relevance") + 0.025


def test_row_weights_reach_the_members():
    """Half the minority lies on each side, and only one half has much weight."""
    X, y = noise(0, 400, 200, 1)
    left = (y == 1) & (np.arange(600) % 2 == 0)
    X[:, 0] += np.where(left, -2, 2) * y
    model = eus_cv(Cs=(1,), gammas=(1,), scalings=("standard",))
    for heavy, sign in [(left, 1), (~left, -1)]:
        model.fit(X, y, np.where(heavy | (y == 0), 1, 1e-3))
        at_left, at_right = model.decision_function([[-2], [2]])
        assert sign * (at_left - at_right) > 1


def test_a_required_recall_holds_on_new_rows(model):
    predicted = model.with_objective(MinRecall(0.9)).predict(X_NEW)
    assert 0.9 <= a_plus_score(Y_NEW, predicted) < 0.99


def test_operating_points_describe_the_held_out_rows(model):
    points, flagged = model.operating_points(), model.cv_decision_function_ > 0
    row = points["threshold"].searchsorted(model.threshold_)
    assert points["recall"][row] == pytest.approx(flagged[Y == 1].mean())
    assert points["share_flagged"][row] == pytest.approx(flagged.mean())


def test_importances_find_the_feature_that_matters():
    X, y = noise(0, 300, 60, 6)
    X[:, 4] = (X[:, 4] + 2.5 * y) * 1e-6
    importances = eus_cv().fit(X, y).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[4] > 0.4


@pytest.mark.parametrize("cells", [np.s_[1], np.s_[:]])
@pytest.mark.parametrize("label", [0, 1])
def test_a_wild_row_does_no_harm(model, cells, label):
    wild = X.copy()
    wild[np.flatnonzero(label == Y)[0], cells] = 999_999
    spoiled = g_mean_score(Y_NEW, clone(model).fit(wild, Y).predict(X_NEW))
    assert spoiled > g_mean_score(Y_NEW, model.predict(X_NEW)) - 0.03


def test_rows_that_are_never_held_out_are_nan():
    scores = eus_cv(cv=TimeSeriesSplit(3)).fit(X, Y).cv_decision_function_
    assert_array_equal(np.isnan(scores), np.arange(1000) < 250)


def test_repeated_scores_are_averaged_not_added():
    cv = RepeatedStratifiedKFold(n_splits=3, n_repeats=3, random_state=0)
    model = eus_cv(cv=cv).fit(X, Y)
    assert model.cv_decision_function_.std() == pytest.approx(
        model.decision_function(X).std(), rel=0.15
    )


def test_a_sample_of_held_out_rows_ranks_as_all_of_them_do(monkeypatch):
    whole = eus_cv(objective=Cost()).fit(X_NEW, Y_NEW)
    monkeypatch.setattr(search, "_RANKING_ROWS", 3000)
    sampled = eus_cv(objective=Cost()).fit(X_NEW, Y_NEW)
    assert sampled.best_score_ == pytest.approx(whole.best_score_, abs=0.005)
    assert np.isfinite(sampled.cv_decision_function_).all()


def test_members_take_no_more_rows_than_the_cap(monkeypatch):
    sizes, run = set(), search.fit_candidates

    def spy(*args):
        sizes.update(map(len, args[-1].subsets))
        return run(*args)

    monkeypatch.setattr(search, "fit_candidates", spy)
    eus_cv(max_samples_per_class=25).fit(X, Y)
    assert sizes == {50}


def test_sparse_input_is_sent_to_eus():
    with pytest.raises(TypeError, match=r"sparse.*Use EUSClassifier"):
        eus_cv().fit(sparse.csr_matrix(X), Y)


@pytest.mark.parametrize(
    "params",
    [
        {"Cs": ()},
        {"Cs": 10},
        {"gammas": (0, 1)},
        {"gammas": (np.inf,)},
        {"scalings": "rank"},
        {"scalings": ("robust",)},
        {"objective": "auc"},
        {"cv": 1},
        {"n_best": 0},
        {"n_estimators_per_fold": 0},
        {"max_samples_per_class": 0},
        {"solver": "quick"},
    ],
)
def test_bad_parameters_are_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        eus_cv(**params).fit(X, Y)
