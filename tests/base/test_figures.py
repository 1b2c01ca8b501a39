"""Users' names are drawn as text in every figure, whatever matplotlib makes of them."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

import imblearn_eus
from tests.samples import auto, eus_cv

pd = pytest.importorskip("pandas")
text = pytest.importorskip("matplotlib.text")
pytest.importorskip("scikit_posthocs")
pytest.importorskip("rich")

NAME = "$0_$50"  # As mathtext, this is an error.
Y = np.repeat(["low", "high", NAME], [50, 40, 30])
X = pd.DataFrame({NAME: np.random.default_rng(0).normal(size=120) + 2 * (Y == NAME)})
RUN = {"methods": {NAME: GaussianNB(), "chance": DummyClassifier()}, "cv": 2}
OWN_METRIC = {"scoring": {NAME: "accuracy"}, "rank_by": NAME}


def study(**options):
    return imblearn_eus.compare_datasets({NAME: (X, Y), "b": (X, Y)}, **RUN, **options)


@pytest.mark.parametrize(
    "make",
    [
        lambda: imblearn_eus.compare(X, Y, rank_by="f1", **RUN),
        lambda: imblearn_eus.compare(X, Y, **OWN_METRIC, **RUN),
        lambda: study(**OWN_METRIC),
        lambda: eus_cv().fit(X, np.where(Y == NAME, NAME, "rest")),
        lambda: auto(families=["linear"]).fit(X, Y),
    ],
    ids=["class", "metric", "ranks", "two classes", "three classes"],
)
def test_dollar_signs_start_no_formula(make):
    figure = make().plot()
    figure.draw_without_rendering()
    named = [each for each in figure.findobj(text.Text) if NAME in each.get_text()]
    assert len(named) >= 2
    assert not any(each.get_parse_math() for each in named)
