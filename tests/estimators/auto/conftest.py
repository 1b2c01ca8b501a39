"""One small raw table, and the models that several tests read."""

import numpy as np
import pytest

from tests.samples import auto, three_classes


def customers(seed=0, n_rows=400):
    """Return a table in which a number, a category, a date and a text all tell."""
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(seed)
    left = rng.random(n_rows) < 0.2
    words = ["the", "bill", "was", "late", "and", "my", "line", "is", "fine", "now"]
    angry = rng.random(n_rows) < np.where(left, 0.6, 0.05)
    notes = [" ".join(rng.choice(words, 8)) + " cancel now" * int(a) for a in angry]
    calls = (rng.normal(size=n_rows) + 1.2 * left).round(3)
    days = rng.integers(0, 400, n_rows) + 200 * left
    monthly = rng.random(n_rows) < np.where(left, 0.8, 0.3)
    X = pd.DataFrame(
        {
            "calls": np.where(rng.random(n_rows) < 0.1, np.nan, calls),
            "plan": np.where(monthly, "monthly", rng.choice(["one", "two"], n_rows)),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "note": notes,
        }
    )
    return X, np.where(left, "left", "stayed")


@pytest.fixture(scope="package")
def table():
    return customers()


@pytest.fixture(scope="package")
def new_table():
    return customers(seed=1)


@pytest.fixture(scope="package")
def model(table):
    return auto().fit(*table)


@pytest.fixture(scope="package")
def three_class_model():
    X, y = three_classes()
    return auto().fit(X, np.array(["b", "c", "a"])[y])
