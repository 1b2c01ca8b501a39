from dataclasses import dataclass

import numpy as np
import pytest

from imblearn_eus._cli import main

QUICK = "--methods no_sampling --folds 2 --repeats 1 --jobs 1"


@dataclass
class Run:
    status: int
    out: str
    err: str

    def refusal(self):
        """Return the message, having checked that it is one line with status 2."""
        assert self.status == 2
        assert self.err.startswith("imblearn-eus: error: ")
        assert self.err.count("\n") == 1
        return self.err


@pytest.fixture
def text():
    """A clean file of 40 rows, as text. Every fourth label is "yes"."""
    rng, lines = np.random.default_rng(0), ["id,joined,city,spend,churn"]
    for row in range(40):
        joined = f"2024-{row % 11 + 1:02}-{row % 7 + 1:02}"
        spend = 1500.25 + rng.integers(400) + 200 * (row % 4 == 0)
        city, label = ("Zürich", "Oslo", "")[row % 3], "no" if row % 4 else "yes"
        lines.append(f"{row + 1},{joined},{city},{spend},{label}")
    return "\n".join([*lines, ""])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, text):
    """Run `compare` with one cheap method, in a folder that holds data.csv."""
    pytest.importorskip("pandas")
    pytest.importorskip("rich")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")

    def run(arguments):
        status = main(["compare", *QUICK.split(), *arguments.split()])
        return Run(status, *capsys.readouterr())

    return run
