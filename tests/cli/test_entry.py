"""What works without the optional packages."""

import subprocess
import sys

import pytest

from imblearn_eus import __version__
from imblearn_eus._cli import main


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("--version", f"imblearn-eus {__version__}"), ("compare --help", "smote_tuned")],
)
def test_help_and_version_import_nothing_heavy(arguments, expected):
    command = [sys.executable, "-X", "importtime", "-m", "imblearn_eus"]
    done = subprocess.run(
        [*command, *arguments.split()], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert expected in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "sklearn"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required: command"),
        ("compare", "pip install 'imblearn-eus[compare]'"),
        ("compare --folds 1", "at least 2"),
        ("compare --jobs 0", "cannot be 0"),
        ("compare --separator ;;", "one character"),
        ("compare --decimal , --thousands ,", "are both ','"),
        ("compare --target churn", "needs a file"),
    ],
)
def test_bad_use_is_one_line_and_status_2(arguments, message, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert message in err
    assert (out, err.count("\n")) == ("", 1)
