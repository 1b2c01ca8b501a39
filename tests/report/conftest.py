import numpy as np
import pytest
from scipy.special import expit

from tests.samples import auto

# Markup, template syntax and a word that is too long for a phone.
RARE = "<script>alert(1)</script>"
COLUMN = '"><img src=x> {{ 7 * 7 }}'
LEVEL = "</table>" + "long" * 20


def make_customers(seed, n_rows=900, shift=0.0):
    """Return customers with three dated rows each, and their labels."""
    pd = pytest.importorskip("pandas")
    rng, who = np.random.default_rng(seed), np.arange(n_rows) // 3
    X = pd.DataFrame(
        {
            "calls": rng.normal(size=n_rows),
            COLUMN: rng.choice(["basic", LEVEL], n_rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(who + 400 * seed, "D"),
            "customer_id": rng.permutation(n_rows)[who] + 1000 * seed,
        }
    )
    log_odds = 2 * X["calls"] + 2 * (X[COLUMN] == LEVEL) - 4 + shift
    return X, pd.Series(np.where(rng.random(n_rows) < expit(log_odds), RARE, "ok"))


@pytest.fixture(scope="package")
def model():
    return auto(families=["linear"]).fit(*make_customers(0))


@pytest.fixture(scope="package")
def three_classes():
    X, y = make_customers(0)
    y = y.mask((y == "ok") & (X["calls"] + X.index % 3 < 0), "calm")
    return auto(families=["linear"]).fit(X, y), X, y
