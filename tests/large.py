"""Limits under which a small table counts as large, and a table to go with them."""

import numpy as np
import pytest

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

BUDGET = 2000


def lower_limits(set_value=setattr):
    """Sample any table of more than about BUDGET rows, and read it in small parts."""
    from imblearn_eus._data import sample
    from imblearn_eus._io import delimited, lazy, sampling

    set_value(sampling, "WHOLE_CELLS", 0)
    set_value(sample, "_FEWEST_ROWS", BUDGET)
    set_value(sample, "_MOST_ROWS", BUDGET)
    set_value(lazy, "_BATCH_CELLS", 30_000)
    set_value(delimited, "_BLOCK_LENGTH", 200_000)


@pytest.fixture
def low_limits(monkeypatch):
    lower_limits(monkeypatch.setattr)


def payments(seed=0, n_rows=40_000, base=-5.0):
    """Return a table with about 2% of frauds, which ``risk`` and ``channel`` tell."""
    rng = np.random.default_rng(seed)
    risk, channel = rng.normal(size=n_rows), rng.choice(["web", "shop"], n_rows)
    log_odds = base + 1.2 * risk + (channel == "web")
    return pd.DataFrame(
        {
            "risk": risk.round(4),
            "channel": channel,
            "amount": rng.uniform(1, 900, n_rows).round(2),
            "fraud": np.where(log_odds + rng.logistic(size=n_rows) > 0, "yes", "no"),
        }
    )
