import numpy as np
import pytest


@pytest.fixture
def table():
    """A table with a column of every kind, each with missing cells."""
    pd = pytest.importorskip("pandas")
    rng, n = np.random.default_rng(0), 240
    words = [
        "the",
        "quick",
        "brown",
        "fox",
        "jumps",
        "over",
        "lazy",
        "dogs",
        "while",
        "rain",
        "falls",
        "Today",
        "42",
    ]
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(
        rng.integers(9000, size=n), "h"
    )
    frame = pd.DataFrame(
        {
            "amount": np.round(rng.lognormal(size=n) * 1000, 2),
            "visits": rng.integers(9, size=n),
            "member": rng.random(n) < 0.3,
            "plan": rng.choice(["Basic", "Plus", "Max"], n),
            "branch": rng.choice(["01", "03", "007"], n),
            "shop": [f"S{number}" for number in rng.integers(60, size=n)],
            "start": start,
            "end": start + pd.to_timedelta(rng.integers(90, size=n), "D"),
            "wait": pd.to_timedelta(rng.integers(-(10**11), 10**12, size=n), "us"),
            "note": [" ".join(rng.choice(words, 7)) for _ in range(n)],
        }
    )
    gaps = pd.DataFrame(rng.random(frame.shape) < 0.05, columns=frame.columns)
    return frame.mask(gaps.assign(member=False))
