"""A monotonic constraint holds exactly, even against the data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from imblearn_eus import load_model, save_model
from tests.samples import auto, needs_auto

pd = pytest.importorskip("pandas")
pytestmark = needs_auto


def applicants(seed, n=1200):
    """The risk falls with income but for a bump, and depends on visits per plan."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["income", "debt", "age"])
    X["visits"], X["plan"] = rng.integers(0, 8, n), rng.choice([*"abc"], n)
    odds = 3 * (X["income"].abs() < 0.3) - X["income"] + 2 * X["income"] * X["debt"]
    odds += X["age"] ** 2 + X["visits"] / 3 + 2 * (X["visits"] % 2) * (X["plan"] == "a")
    X.loc[::20, "income"] = np.nan
    return X, (odds + rng.logistic(size=n) > 5).to_numpy()


X, Y = applicants(0)
CONSTRAINTS = {"income": -1, "visits": 1, "age": 0}


def steps(model, column, rows=X[:30]):
    """Return how the probability of True changes along a fine grid, in some rows."""
    grid = np.r_[-1e6, np.linspace(-4, 9, 261), 1e6]
    varied = rows.loc[rows.index.repeat(len(grid))]
    varied[column] = np.tile(grid, len(rows))
    return np.diff(model.decision_function(varied).reshape(len(rows), -1))


@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.SchemaDriftWarning")
@pytest.mark.parametrize("family", ["linear", "boosting"])
def test_a_family_keeps_the_constraints_and_uses_the_columns(family):
    model = auto(families=[family], monotonic_cst=CONSTRAINTS).fit(X, Y)
    for rises in -steps(model, "income"), steps(model, "visits"):
        assert rises.min() > -1e-9
        assert rises.sum(axis=1).mean() > 0.2
    against = auto(families=[family], monotonic_cst=[0, 0, 0, -1, 0]).fit(X, Y)
    assert steps(against, "visits").max() < 1e-9


@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.SchemaDriftWarning")
@pytest.mark.parametrize("family", ["svm", "forest", KNeighborsClassifier(20)])
def test_any_other_family_does_not_see_the_columns(family, tmp_path):
    model = auto(families={"own": family}, monotonic_cst=CONSTRAINTS).fit(X, Y)
    for column in "income", "visits":
        assert_allclose(steps(model, column, X[:5]), 0, atol=1e-9)
    new, y_new = applicants(1)
    assert roc_auc_score(y_new, model.decision_function(new)) > 0.6
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(Y.mean(), abs=0.04)
    assert model.feature_importances_[3] == 0
    save_model(model, tmp_path / "model.eus")
    assert_array_equal(
        load_model(tmp_path / "model.eus").predict(new), model.predict(new)
    )


def test_with_every_column_constrained_only_the_able_families_are_fitted():
    numbers = X[["debt", "visits"]].to_numpy()
    model = auto(monotonic_cst=[1, 1]).fit(numbers, Y)
    assert list(model.family_weights_) == ["linear", "boosting"]
    with pytest.raises(ValueError, match="none of the families"):
        auto(families=["forest"], monotonic_cst={0: 1, 1: 1}).fit(numbers, Y)


@pytest.mark.parametrize(
    ("constraints", "rows", "labels", "message"),
    [
        ({"wage": 1}, X, Y, "'wage', which is not a column"),
        ({"plan": 1}, X, Y, "must be numeric, but is read as categorical"),
        ({"income": "up"}, X, Y, "must be -1, 0 or 1; got 'up'"),
        ([1, 0], X, Y, "one of those for each column"),
        ("income", X, Y, "must be a dict"),
        ({"income": 1}, X, np.arange(1200) % 3, "needs two classes"),
        ([1, 0], sparse.csr_array(X[["debt", "age"]]), Y, "sparse matrix"),
    ],
)
def test_a_constraint_that_cannot_be_kept_is_refused(
    constraints, rows, labels, message
):
    with pytest.raises(ValueError, match=message):
        auto(monotonic_cst=constraints).fit(rows, labels)
