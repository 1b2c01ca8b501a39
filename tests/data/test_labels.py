import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from imblearn_eus._data.labels import encode_target
from tests.samples import eus, every_estimator, signal


@pytest.mark.parametrize("n_classes", [2, 5, 8, 9, 200])
def test_codes_follow_count_then_first_appearance(n_classes):
    y = np.random.default_rng(0).integers(n_classes, size=4 * n_classes).tolist()
    expected = sorted(set(y), key=lambda label: (y.count(label), y.index(label)))
    target = encode_target(y)
    assert target.order.by_code.tolist() == expected
    assert target.labels_of(np.arange(len(y))).tolist() == y
    assert target.counts.tolist() == [y.count(label) for label in expected]


@pytest.mark.parametrize("y", [["a", "b", "b"], ["b", "a", "a"]])
def test_a_tie_goes_to_the_minority(y):
    order = encode_target(y).order
    assert order.decide(order.orient(np.array([0.0, -1e-300]))).tolist() == y[:2]


def test_a_tie_among_several_classes_goes_to_the_rarer():
    order = encode_target(list("aaabbc")).order
    decision = order.orient(np.array([[0.0, 0.5, 0.5], [1.0, 1.0, 1.0]]))
    assert_array_equal(order.decide(decision), ["b", "c"])


@every_estimator
def test_an_identifier_is_refused_as_a_label(make):
    X, _ = signal(0, 980, 20)
    with pytest.raises(ValueError, match="1,000 classes in 1,000 rows"):
        make().fit(X, np.arange(1000))


@pytest.mark.parametrize("member", [None, make_pipeline(SVC())])
def test_svms_have_a_limit_on_classes_that_other_members_do_not(member):
    y = np.arange(1503) // 3
    X = y[:, np.newaxis]
    with pytest.raises(ValueError, match="501 classes, and the limit for SVMs is 500"):
        eus(estimator=member).fit(X, y)
    trees = eus(estimator=DecisionTreeClassifier(), n_estimators=1).fit(X, y)
    assert_array_equal(trees.predict(X), y)


@every_estimator
@pytest.mark.parametrize("name", ["y", "sample_weight"])
def test_one_index_in_two_orders_warns_and_goes_by_position(make, name):
    pd = pytest.importorskip("pandas")
    X, y = signal()
    given = {"y": pd.Series(y), "sample_weight": pd.Series(np.ones(len(y)))}
    expected = make().fit(pd.DataFrame(X), **given).predict(X)
    given[name].index = given[name].index[::-1]
    with pytest.warns(UserWarning, match=f"X and {name} have the same index"):
        model = make().fit(pd.DataFrame(X), **given)
    assert_array_equal(model.predict(X), expected)


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs NumPy 2")
@every_estimator
def test_numpys_variable_width_text_is_a_label(make):
    X, y = signal()
    text = np.where(y, "fraud", "ok")
    model = make().fit(X, text.astype(np.dtypes.StringDType()))
    assert model.predict(X).tolist() == make().fit(X, text).predict(X).tolist()
    gappy = np.array([None, *text[1:]], dtype=np.dtypes.StringDType(na_object=None))
    with pytest.raises(ValueError, match="missing label: row 0"):
        make().fit(X, gappy)
