import warnings

import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import NearMiss
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus.exceptions import DistantRowsWarning
from imblearn_eus.metrics import g_mean_score, make_scorers
from tests.samples import (
    RULES,
    SOLVERS,
    eus,
    hide_numba,
    needs_numba,
    run_python,
    signal,
    three_classes,
)

X, Y = signal()
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, 200)


def plain_members(model, X, y, weights=None):
    """The paper's loop, on the model's own subsets."""
    member = SVC(C=10) if model.estimator is None else clone(model.estimator)
    if isinstance(member, SVC):
        member.set_params(gamma=model.gamma_)
    return [
        clone(member).fit(
            X[rows],
            y[rows],
            **({} if weights is None else {"sample_weight": weights[rows]}),
        )
        for rows in model.estimators_samples_
    ]


def plain_mean(model, X, y, weights=None):
    members = plain_members(model, X, y, weights)
    return np.mean([member.decision_function(X) for member in members], axis=0)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_features", [3, 120])
@pytest.mark.parametrize("rule", RULES)
def test_each_rule_matches_the_plain_loop(rule, n_features, solver):
    X, y = signal(0, 400, 40, n_features, shift=1.5 / np.sqrt(n_features))
    model = eus(n_estimators=11, aggregation=rule, solver=solver).fit(X, y)
    members = plain_members(model, X, y)
    values = np.array([member.decision_function(X) for member in members])
    assert model.solver_ == solver
    assert_allclose(
        [m.decision_function(X) for m in model.estimators_], values, atol=0.01
    )
    if rule == "function_value":
        assert_allclose(model.decision_function(X), values.mean(axis=0), atol=0.005)
        return
    weights = np.ones(11)
    if rule == "weighted_vote":
        pairs = zip(members, model.estimators_samples_, strict=True)
        right = np.array([(m.predict(X[rows]) == y[rows]).sum() for m, rows in pairs])
        weights = np.log((right + 1) / (80 - right + 1))
    clear = np.abs(values).min(axis=0) > 0.02
    margins = weights @ np.sign(values) / weights.sum()
    assert clear.mean() > 0.5
    assert_allclose(model.estimator_weights_, weights)
    assert_allclose(model.decision_function(X)[clear], margins[clear], atol=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("labels", "svc"),
    [
        ((1, 2), SVC(class_weight={1: 5})),
        (("ok", "fraud"), SVC(class_weight={"fraud": 2})),
        ((0, 1), SVC(class_weight="balanced", gamma="auto")),
        ((0, 1), SVC(C=1000, gamma=2.0, tol=1e-5, shrinking=False, cache_size=0.001)),
    ],
)
def test_settings_and_weights_mean_what_they_do_in_svc(labels, svc, solver):
    y = np.array(labels)[Y]
    model = eus(estimator=svc, solver=solver, sampling_strategy=0.5, replacement=True)
    model.fit(X, y, WEIGHTS)
    assert_allclose(
        model.decision_function(X), plain_mean(model, X, y, WEIGHTS), atol=0.005
    )


def test_subsets_are_the_rows_really_used_and_gamma_their_median():
    model = eus().fit(X, Y)
    for rows in model.estimators_samples_:
        assert sorted(rows[Y[rows] == 1]) == np.flatnonzero(Y).tolist()
        assert len(set(rows[Y[rows] == 0])) == len(rows) - 20 == 20
    assert len({tuple(rows) for rows in model.estimators_samples_}) == 6
    scales = [1 / (3 * X[rows].var()) for rows in model.estimators_samples_]
    assert model.gamma_ == pytest.approx(np.median(scales[:5]))


@pytest.mark.parametrize("n_minority", [1, 2])
def test_one_or_two_minority_rows_always_fit(n_minority):
    X, y = signal(0, 200 - n_minority, n_minority)
    for seed in range(20):
        assert eus(random_state=seed).fit(X, y).predict(X[y == 1]).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("data", [signal, three_classes])
def test_all_outputs_agree_under_any_spelling(rule, data):
    X, y = data()
    names = np.array(["z", "m", "a"])
    model, renamed = (eus(aggregation=rule).fit(X, labels) for labels in (y, names[y]))
    decision, probabilities = model.decision_function(X), model.predict_proba(X)
    assert_array_equal(model.predict(X), probabilities.argmax(axis=1))
    assert_array_equal(renamed.predict(X), names[model.predict(X)])
    mirrored = -decision if decision.ndim == 1 else decision[:, ::-1]
    assert_array_equal(renamed.decision_function(X), mirrored)
    for member, twin in zip(model.estimators_, renamed.estimators_, strict=True):
        assert_array_equal(twin.predict(X), names[member.predict(X)])
        assert_array_equal(twin.classes_, renamed.classes_)
        assert twin.score(X, names[y]) == np.mean(member.predict(X) == y)


def test_tied_votes_follow_the_decision_values():
    model = eus(n_estimators=2, aggregation="majority_vote").fit(X, Y)
    first, second = (member.decision_function(X) for member in model.estimators_)
    tied = first * second < 0
    assert tied.sum() > 5
    assert_array_equal(model.predict(X)[tied], (first + second)[tied] > 0)


@pytest.mark.parametrize("labels", [("a", "b"), ("b", "a")])
def test_ties_that_remain_go_to_the_minority(labels):
    model = eus(estimator=DecisionTreeClassifier(), n_estimators=2).fit(
        X, np.array(labels)[Y]
    )
    first, second = (member.predict(X) for member in model.estimators_)
    assert set(model.predict(X)[first != second]) == {labels[1]}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_three_classes_match_the_plain_loop(offset, solver):
    X, y = three_classes()
    svc = SVC(class_weight={0: 3}, tol=1e-6)
    model = eus(estimator=svc, solver=solver).fit(X + offset, y)
    assert model.solver_ == solver
    assert_allclose(
        model.decision_function(X + offset), plain_mean(model, X, y), atol=0.005
    )


@pytest.mark.parametrize("member", [SVC(kernel="linear"), KNeighborsClassifier()])
def test_votes_among_three_classes_are_counted(member):
    X, y = three_classes()
    model = eus(estimator=member, aggregation="majority_vote").fit(X, y)
    votes = np.mean(
        [np.eye(3)[m.predict(X)] for m in plain_members(model, X, y)], axis=0
    )
    assert_allclose(model.decision_function(X), votes, atol=1e-5)


def wide_indices(X):
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = (
        matrix.indices.astype(int),
        matrix.indptr.astype(int),
    )
    return matrix


@pytest.mark.parametrize(
    "container", [wide_indices, sparse.csc_matrix, sparse.coo_array]
)
def test_sparse_input_matches_dense(container):
    dense, model = eus().fit(X, Y), eus().fit(container(X), Y)
    expected = dense.decision_function(X)
    assert_allclose(model.decision_function(container(X)), expected, atol=0.005)
    assert_allclose(model.decision_function(X), expected, atol=0.005)
    assert_allclose(dense.decision_function(container(X)), expected)


def test_sparse_input_too_large_to_be_dense():
    X, y = signal(0, 20_000, 20, shift=3)
    wide = sparse.hstack([X, sparse.csr_matrix((len(y), 1_000_000))])
    assert g_mean_score(y, eus(n_estimators=2).fit(wide, y).predict(wide)) > 0.9


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "member", [None, make_pipeline(StandardScaler(with_mean=False), SVC())]
)
def test_a_non_finite_cell_is_refused_even_if_never_drawn(member, container, value):
    spoiled = X.copy()
    spoiled[np.flatnonzero(Y == 0)[50], 2] = value
    for seed in range(5):
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            eus(estimator=member, n_estimators=1, random_state=seed).fit(
                container(spoiled), Y
            )


@pytest.mark.parametrize(
    "member", [DecisionTreeClassifier(), make_pipeline(SimpleImputer(), SVC())]
)
def test_missing_cells_are_accepted_when_the_member_accepts_them(member):
    X, y = signal(shift=3)
    X[::7, 0] = np.nan
    model = eus(estimator=member).fit(X, y)
    assert (model.solver_, model.gamma_) == (None, None)
    assert g_mean_score(y, model.predict(X)) > 0.9


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_members_get_the_frame_with_its_text(library):
    frame = pytest.importorskip(library).DataFrame(
        {"x": X[:, 0], "kind": np.where(Y, "u", "v")}
    )
    encode = make_column_transformer((OneHotEncoder(sparse_output=False), ["kind"]))
    model = eus(estimator=make_pipeline(encode, SVC()), aggregation="weighted_vote")
    assert_array_equal(model.fit(frame, Y).predict(frame), Y)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_follow_rows_into_a_pipeline(routing):
    direct = eus(estimator=LogisticRegression()).fit(X, Y, WEIGHTS)
    with config_context(enable_metadata_routing=routing):
        piped = eus(estimator=make_pipeline("passthrough", LogisticRegression())).fit(
            X, Y, WEIGHTS
        )
    assert_allclose(direct.decision_function(X), plain_mean(direct, X, Y, WEIGHTS))
    assert_allclose(piped.decision_function(X), direct.decision_function(X))


def test_routing_requests_inside_a_member_are_honoured():
    with config_context(enable_metadata_routing=True):
        steps = [
            s.set_fit_request(sample_weight=True) for s in (StandardScaler(), SVC())
        ]
        model = eus(estimator=make_pipeline(*steps)).fit(X, Y, WEIGHTS)
    rows = model.estimators_samples_[0]
    assert_allclose(
        model.estimators_[0][0].mean_, np.average(X[rows], 0, WEIGHTS[rows])
    )


def test_members_that_take_no_weights_say_so():
    with pytest.raises(
        ValueError, match="KNeighborsClassifier does not take sample_weight"
    ):
        eus(estimator=KNeighborsClassifier()).fit(X, Y, WEIGHTS)


@pytest.mark.parametrize("sampler", [RandomOverSampler(shrinkage=0.5), NearMiss()])
def test_members_may_resample_but_then_refuse_weights(sampler):
    X, y = signal(shift=3)
    model = eus(estimator=make_pipeline(sampler, SVC()), sampling_strategy=0.25)
    assert g_mean_score(y, model.fit(X, y).predict(X)) > 0.9
    with pytest.raises(ValueError, match="through the sampler"):
        model.fit(X, y, WEIGHTS)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_liblinear_members_do_not_depend_on_the_backend(backend):
    X, y = signal(0, 2000, 400, 10, shift=0.3)
    member = LinearSVC(dual=True, C=0.1, max_iter=10_000)
    serial = eus(estimator=member, n_estimators=16).fit(X, y)
    with parallel_config(backend=backend):
        parallel = eus(estimator=member, n_estimators=16, n_jobs=4).fit(X, y)
    assert_array_equal(parallel.decision_function(X), serial.decision_function(X))


def test_nested_liblinear_ensembles_do_not_deadlock_in_threads():
    code = """
import faulthandler
from joblib import parallel_config
from sklearn.svm import LinearSVC
from tests.samples import eus, signal

faulthandler.dump_traceback_later(120, exit=True)  # a deadlock then fails the test
inner = eus(estimator=LinearSVC(), n_estimators=2, n_jobs=2)
with parallel_config(backend="threading"):
    print(len(eus(estimator=inner, n_estimators=2).fit(*signal()).estimators_))
"""
    assert run_python(code).split() == ["2"]


@pytest.mark.parametrize("cells", [np.s_[1], np.s_[:]])
def test_a_wild_row_does_no_harm_after_robust_scaling(cells):
    wild, (X_new, y_new) = X.copy(), signal(1, 2000, 2000)
    wild[np.flatnonzero(Y == 0)[0], cells] = 999_999
    model = make_pipeline(RobustScaler(), eus(n_estimators=30))
    clean, spoiled = (
        g_mean_score(y_new, model.fit(rows, Y).predict(X_new)) for rows in (X, wild)
    )
    assert spoiled > clean - 0.03


def test_grid_search_reaches_the_member():
    model = make_pipeline(StandardScaler(), eus(estimator=SVC()))
    gammas, scorer = [1e3, 0.1], make_scorers()["g_mean"]
    grid = {"eusclassifier__estimator__gamma": gammas}
    with warnings.catch_warnings():  # the narrow kernel reaches no held-out row
        warnings.simplefilter("ignore", DistantRowsWarning)
        search = GridSearchCV(model, grid, scoring=scorer, cv=2).fit(X, Y)
        by_hand = [
            cross_val_score(
                make_pipeline(StandardScaler(), eus(estimator=SVC(gamma=gamma))),
                *(X, Y),
                scoring=scorer,
                cv=2,
            ).mean()
            for gamma in gammas
        ]
    assert_allclose(search.cv_results_["mean_test_score"], by_hand)
    assert by_hand[1] > by_hand[0] + 0.2
    assert search.best_estimator_[-1].gamma_ == 0.1


class OwnSVC(SVC):
    pass


@pytest.mark.parametrize(
    ("member", "data", "reason"),
    [
        (SVC(kernel="poly"), (X, Y), "kernel='poly'"),
        (SVC(verbose=True), (X, Y), "verbose=True"),
        (OwnSVC(), (X, Y), "OwnSVC"),
    ],
)
def test_what_smo_cannot_do_goes_to_libsvm_or_raises(member, data, reason):
    assert eus(estimator=member).fit(*data).solver_ == "libsvm"
    with pytest.raises(ValueError, match=reason):
        eus(estimator=member, solver="smo").fit(*data)


@needs_numba
def test_auto_prefers_smo():
    assert eus().fit(X, Y).solver_ == "smo"


def test_without_numba_auto_falls_back_and_smo_names_the_extra(monkeypatch):
    hide_numba(monkeypatch)
    assert eus().fit(X, Y).solver_ == "libsvm"
    with pytest.raises(ImportError, match=r"imblearn-eus\[fast\]"):
        eus(solver="smo").fit(X, Y)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_iteration_limit_warns(solver):
    with pytest.warns(ConvergenceWarning) as caught:
        eus(estimator=SVC(max_iter=3), solver=solver).fit(X, Y)
    assert "6 of 6 SVMs" in str(caught[-1].message)


def test_warnings_of_members_in_other_processes_arrive_once():
    with pytest.warns(ConvergenceWarning) as caught:
        eus(estimator=make_pipeline(SVC(max_iter=3)), n_jobs=2).fit(X, Y)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_estimators": 0}, "n_estimators"),
        ({"n_estimators": 2.5}, "n_estimators"),
        ({"aggregation": "mean"}, "majority_vote"),
        ({"solver": "fast"}, "libsvm"),
        ({"replacement": "no"}, "replacement"),
        ({"estimator": SVC}, "instance"),
        ({"estimator": SVR()}, "classifier"),
        ({"estimator": SVC(kernel="precomputed")}, "precomputed"),
        ({"estimator": SVC(C=-1)}, "C must be"),
        ({"estimator": SVC(gamma="wide")}, "gamma must be"),
        ({"estimator": SVC(class_weight={1: 0})}, "class_weight"),
        ({"estimator": SVC(class_weight={"x": 2})}, "class_weight"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        eus(**params).fit(X, Y)


def test_one_against_one_scores_are_refused():
    with pytest.raises(ValueError, match="ovo"):
        eus(estimator=SVC(decision_function_shape="ovo")).fit(*three_classes())
