import pickle

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus import HybridSVMClassifier
from imblearn_eus._data.labels import encode_target
from imblearn_eus._fit.hybrid import default_ann, learn_arbitration
from imblearn_eus._model.hybrid import Network, Outputs
from tests.samples import hybrid, signal

X, Y = signal(0, 400, 70)


class Fixed(RandomOverSampler):
    """Not recognised as plain copying, so its rows are really duplicated."""


class EveryRowThrice:
    """Stands in for the random draw, so that a plain loop can repeat it."""

    def __call__(self, sampler, X, y):
        rare = np.flatnonzero(y == 1)
        sampler.sample_indices_ = np.r_[np.arange(len(y)), rare, rare]
        return X[sampler.sample_indices_], y[sampler.sample_indices_]


def test_matches_the_method_written_plainly(monkeypatch):
    draw = EveryRowThrice()
    monkeypatch.setattr(RandomOverSampler, "fit_resample", lambda *args: draw(*args))
    svm, ann, cv = (
        SVC(gamma=1 / (3 * X.var()), tol=1e-6),
        LogisticRegression(),
        StratifiedKFold(3),
    )

    def outputs(train, rows):
        data = X[train], Y[train]
        plain = clone(svm).fit(*data).predict(rows)
        balanced = clone(svm).fit(*draw(RandomOverSampler(), *data)).predict(rows)
        return plain, balanced, clone(ann).fit(*data).predict_proba(rows)[:, 1:]

    seen, truth = [], []
    for train, test in cv.split(X, Y):
        plain, balanced, p = outputs(train, X[test])
        seen.extend(p[plain != balanced])
        truth.extend(Y[test][plain != balanced])
    tree = DecisionTreeClassifier(max_depth=1).fit(seen, truth)
    X_new = signal(1, 400, 400)[0]
    plain, balanced, p = outputs(slice(None), X_new)

    model = hybrid(svm=SVC(tol=1e-6), ann=ann, objective="accuracy", cv=cv).fit(X, Y)
    assert f"from {len(seen)} held-out" in model.export_rules()
    assert_allclose(model.ann_threshold_, tree.tree_.threshold[0])
    assert_array_equal(
        model.predict(X_new), np.where(plain == balanced, plain, tree.predict(p))
    )


@pytest.mark.parametrize(
    "svm", [None, SVC(class_weight="balanced"), SVC(kernel="linear")]
)
@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 2, len(Y))])
def test_copies_as_weights_match_real_copies(svm, weights):
    quick, slow = (
        hybrid(svm=svm, sampler=sampler, ann=LogisticRegression()).fit(X, Y, weights)
        for sampler in (RandomOverSampler(), Fixed())
    )
    expected = slow.svm_balanced_.decision_function(X)
    assert_allclose(quick.svm_balanced_.decision_function(X), expected, atol=0.01)


def test_the_fitted_parts_explain_every_answer():
    y = np.where(Y, "churn", "stay")
    model = hybrid().fit(X, y)
    plain, balanced = model.svm_imbalanced_.predict(X), model.svm_balanced_.predict(X)
    settled = model.arbiter_.predict(model.ann_.predict_proba(X)[:, :1])
    assert (plain != balanced).sum() > 20
    assert_array_equal(model.predict(X), np.where(plain == balanced, plain, settled))
    decision = model.decision_function(X)
    assert_array_equal(np.abs(decision) > 1, plain == balanced)
    assert len(set(decision)) == len(X)
    assert roc_auc_score(y, decision) > 0.85


@pytest.mark.parametrize("sampler", [SMOTE(), RandomOverSampler(shrinkage=1.0)])
@pytest.mark.parametrize(
    "container", [np.asarray, sparse.csr_matrix, "pandas", "polars"]
)
def test_other_samplers_move_only_the_balanced_svm(sampler, container):
    if isinstance(container, str):
        rows = pytest.importorskip(container).DataFrame(
            dict(zip("abc", X.T, strict=True))
        )
    else:
        rows = container(X)
    model = hybrid(sampler=sampler, ann=LogisticRegression()).fit(rows, Y)
    plain = SVC().fit(X, Y).decision_function(X)
    assert_allclose(model.svm_imbalanced_.decision_function(rows), plain, atol=0.005)
    assert model.svm_balanced_.predict(rows).sum() > 1.5 * (plain > 0).sum()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_parts_get_the_frame_with_its_text(library):
    frame = pytest.importorskip(library).DataFrame(
        {"x": X[:, 0], "kind": np.where(Y, "u", "v")}
    )
    encode = make_column_transformer((OneHotEncoder(sparse_output=False), ["kind"]))
    model = hybrid(
        svm=make_pipeline(encode, SVC()),
        ann=make_pipeline(encode, LogisticRegression()),
    )
    assert_array_equal(model.fit(frame, Y).predict(frame), Y)


def test_svms_that_never_disagree_leave_it_to_the_ann():
    model = hybrid(svm=SVC(C=0.3)).fit(*signal(shift=8))
    assert (model.arbiter_, model.ann_threshold_) == (None, None)
    assert "so the ANN decides" in model.export_rules()
    between = np.linspace(0, 8, 2000)[:, None] * np.ones(3)
    disputed = model.svm_imbalanced_.predict(between) != model.svm_balanced_.predict(
        between
    )
    assert disputed.any()
    assert_array_equal(
        model.predict(between)[disputed], model.ann_.predict(between)[disputed]
    )


def learned(labels, arbiter=None):
    target = encode_target(["stay"] * 9 + ["churn"] * 3)
    rows = np.array([{"stay": 0, "churn": 11}[label] for label in labels.split()])
    outputs = Outputs(np.zeros(4), np.zeros(4), np.array([0.1, 0.2, 0.6, 0.7]))
    return learn_arbitration(
        arbiter, outputs, target.restricted(rows), keep_recall=False
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_default_cut_is_the_most_accurate_that_keeps_the_recall(seed):
    rng = np.random.default_rng(seed)
    rare, weights = np.arange(600) < 150, rng.uniform(1, 3, 600)
    votes = rng.choice([-1.0, 0, 1], 600, p=[0.2, 0.6, 0.2])
    p = expit(rng.normal(size=600) + seed * rare).round(2)
    outputs, target = Outputs(votes, np.zeros(600), p), encode_target(rare, weights)
    rules = [(votes > 0) | (votes == 0) & (p >= cut) for cut in np.unique(p)]
    found = weights[rare & (votes >= 0)]
    least = 0.95 * (found.sum() + found.mean())
    allowed = [rule for rule in rules if weights @ (rule & rare) >= least]
    best = max(allowed, key=lambda rule: weights @ (rule == rare))
    rule = learn_arbitration(None, outputs, target, keep_recall=True)
    assert_array_equal(rule.scores(outputs) >= 0, best)


def test_a_few_minority_rows_justify_no_cut():
    rare, p = np.arange(100) >= 90, np.linspace(0, 1, 100)
    outputs = Outputs(np.zeros(100), np.zeros(100), p)
    rule = learn_arbitration(None, outputs, encode_target(rare), keep_recall=True)
    assert (rule.scores(outputs) >= 0).all()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rare", ["churn", "win"])
def test_the_network_answers_as_the_mlp_that_it_was_taken_from(rare, container):
    target = encode_target(np.where(Y, rare, "stay"))
    mlp = default_ann().set_params(random_state=0).fit(X - 2, target.codes)
    network = Network.from_mlp(mlp, target.order, np.full(3, 2.0))
    found = network.predict_proba(container(X))[:, target.order.positions]
    assert_allclose(found, mlp.predict_proba(X - 2), atol=1e-12)
    assert_array_equal(network.predict(X), target.order.by_code[mlp.predict(X - 2)])


@pytest.mark.parametrize("objective", [None, "accuracy", "f1"])
def test_a_default_hybrid_is_plain_data(objective):
    pickled = pickle.dumps(hybrid(objective=objective).fit(X, Y))
    assert b"sklearn" not in pickled
    assert b"imblearn_eus._" not in pickled


@pytest.mark.parametrize(
    ("labels", "arbiter", "threshold", "rule"),
    [
        (
            "stay stay churn churn",
            None,
            0.4,
            ["if p <= 0.4, predict 'stay'", "if 0.4 < p, predict 'churn'"],
        ),
        (
            "churn churn stay stay",
            None,
            None,
            ["if p <= 0.4, predict 'churn'", "if 0.4 < p, predict 'stay'"],
        ),
        (
            "stay stay churn churn",
            KNeighborsClassifier(1),
            None,
            ["if p <= 0.4, predict 'stay'", "if 0.4 < p, predict 'churn'"],
        ),
        ("stay stay stay stay", None, None, ["whatever p is, predict 'stay'"]),
        (
            "churn churn churn churn",
            LogisticRegression(),
            None,
            ["whatever p is, predict 'churn'"],
        ),
    ],
)
def test_the_rule_and_its_threshold(labels, arbiter, threshold, rule):
    arbitration = learned(labels, arbiter)
    model = hybrid(ann=LogisticRegression()).fit(X, np.where(Y, "churn", "stay"))
    model._rule = arbitration
    assert model.ann_threshold_ == pytest.approx(threshold)
    assert [line.strip() for line in arbitration.describe().splitlines()[3:]] == rule


def test_grid_search_reaches_every_part():
    def model(svm_C=1.0, ann_C=1.0, depth=None, k=5):
        arbiter = DecisionTreeClassifier(max_depth=depth)
        parts = SVC(C=svm_C), LogisticRegression(C=ann_C), arbiter
        return HybridSVMClassifier(
            *parts, sampler=SMOTE(k_neighbors=k), cv=3, random_state=0
        )

    grid = {
        "svm__C": [3],
        "ann__C": [0.5],
        "arbiter__max_depth": [2],
        "sampler__k_neighbors": [3],
    }
    found = GridSearchCV(model(), grid, cv=2).fit(X, Y).decision_function(X)
    chosen = {"svm_C": 3, "ann_C": 0.5, "depth": 2, "k": 3}
    assert_array_equal(found, model(**chosen).fit(X, Y).decision_function(X))
    for left_out in chosen:
        others = {name: value for name, value in chosen.items() if name != left_out}
        assert not np.allclose(found, model(**others).fit(X, Y).decision_function(X))


@pytest.mark.parametrize(
    ("params", "weights", "message"),
    [
        ({"ann": SVC()}, None, "predict_proba"),
        ({"sampler": SVC()}, None, "over-sampler"),
        ({"svm": SVC(kernel="precomputed")}, None, "precomputed"),
        ({"cv": 1}, None, "cv must be"),
        ({"sampler": SMOTE(k_neighbors=60)}, None, "needs 61 minority rows.* has 46"),
        ({"sampler": SMOTE()}, np.ones(len(Y)), "new rows that SMOTE makes"),
        (
            {"arbiter": KNeighborsClassifier()},
            np.ones(len(Y)),
            "does not take sample_weight",
        ),
    ],
)
def test_unusable_parts_are_named(params, weights, message):
    with pytest.raises(ValueError, match=message):
        hybrid(**params).fit(X, Y, weights)


@pytest.mark.parametrize("ann", [None, MLPClassifier()])
def test_ctrl_c_inside_the_network_is_not_swallowed(ann, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hybrid(ann=ann).fit(X, Y)


@pytest.mark.parametrize("dtype", [None, "int64", "Int64"])
def test_smote_interpolates_between_whole_numbers(dtype):
    X, y = signal()
    whole = X.round().astype(int)
    if dtype:
        whole = pytest.importorskip("pandas").DataFrame(whole, dtype=dtype)
    found, expected = (
        hybrid(sampler=SMOTE()).fit(rows, y).svm_balanced_.decision_function(X)
        for rows in (whole, X.round())
    )
    assert_allclose(found, expected, atol=1e-9)
