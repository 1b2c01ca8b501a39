import random

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _same_seeds_in_every_run(monkeypatch):
    monkeypatch.setattr("secrets.randbelow", random.Random(0).randrange)


@pytest.fixture
def signal():
    """120 rows, of which the last 24 are the minority, shifted by 1."""
    y = np.repeat([0, 1], [96, 24])
    return np.random.default_rng(0).normal(size=(120, 3)) + y[:, None], y


@pytest.fixture
def table(signal):
    """A frame with every kind of column, and text labels."""
    pd = pytest.importorskip("pandas")
    X, y = signal
    rows = np.arange(len(y))
    frame = pd.DataFrame(
        {
            "spend": np.where(rows % 10 == 0, np.nan, X[:, 0]),
            "calls": X[:, 1],
            "plan": [("basic", "plus", None)[row % 3] for row in rows],
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rows * 7 % 50, "D"),
        }
    )
    return frame, np.where(y, "left", "stayed")
