from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import RepeatedStratifiedKFold

pytest.importorskip("pandas")

import pandas as pd

from imblearn_eus import compare
from imblearn_eus._cli import main
from imblearn_eus._compare.folds import RepeatedFolds
from imblearn_eus.opponents import FastSVC

DATA = "--target churn data.csv"


def files():
    return sorted(path.name for path in Path().iterdir())


def make_fitting_raise(monkeypatch, error):
    def fit(*args, **kwargs):
        raise error

    monkeypatch.setattr(FastSVC, "fit", fit)


def test_it_says_how_the_table_was_read_and_then_summarises(run):
    done = run(DATA)
    assert (done.status, done.err) == (0, "")
    assert done.out.splitlines()[:6] == [
        "data: 40 rows",
        "  classes:     no (30), yes (10)",
        "  numeric:     spend",
        "  categorical: city",
        "  date:        joined",
        "  dropped:     id (an identifier)",
    ]
    assert done.out.splitlines()[8].startswith("no_sampling")


def test_the_options_give_what_compare_gives(run):
    flags = (
        "--repeats 2 --seed 3 --pos-label NO --rank-by f1 --drop city --scores s.csv"
    )
    done = run(f"{DATA} {flags}")
    table = pd.read_csv("data.csv")
    expected = compare(
        table[["joined", "spend"]],
        table["churn"],
        methods=["no_sampling"],
        cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=3),
        pos_label="no",
    )
    columns = ["f1", "roc_auc"]
    assert_allclose(pd.read_csv("s.csv")[columns], expected.scores[columns])
    assert done.out.splitlines()[7].split()[:2] == ["Method", "F1"]


def test_group_and_categorical_columns(run):
    done = run(f"{DATA} --group joined --no-time --categorical spend")
    assert done.status == 0
    assert "categorical: city, spend" in done.out
    assert "'joined'" in done.out


@pytest.mark.parametrize(
    ("flags", "time"), [("", "auto"), ("--time joined", "joined"), ("--no-time", None)]
)
def test_the_time_options_give_what_compare_gives(run, flags, time):
    run(f"{DATA} {flags} --scores s.csv")
    table = pd.read_csv("data.csv")
    X, cv = table[["joined", "city", "spend"]], RepeatedFolds(2, 1)
    expected = compare(
        X, table["churn"], methods=["no_sampling"], cv=cv, time=time, random_state=0
    )
    assert_allclose(pd.read_csv("s.csv")["roc_auc"], expected.scores["roc_auc"])


def test_a_time_column_that_is_dropped_is_no_feature(run):
    run(f"{DATA} --time joined --drop joined --scores s.csv")
    table = pd.read_csv("data.csv")
    X, time = table[["city", "spend"]], table["joined"]
    expected = compare(X, table["churn"], methods=["no_sampling"], cv=2, time=time)
    assert_allclose(pd.read_csv("s.csv")["roc_auc"], expected.scores["roc_auc"])


@pytest.mark.usefixtures("run")
def test_a_folder_of_keel_files_gives_a_table_for_a_paper():
    header = (
        "@relation r\n@attribute x real [-9, 9]\n@attribute Class {positive, negative}"
        "\n@inputs x\n@outputs Class\n@data\n"
    )
    for seed in range(3):
        x = np.random.default_rng(seed).normal(size=60)
        rows = [f"{v + 1}, positive" for v in x[:15]] + [
            f"{v}, negative" for v in x[15:]
        ]
        Path(f"set{seed}.dat").write_text(header + "\n".join(rows))
    flags = "--methods eus ADASYN --reference eus --folds 2 --jobs 1 --output t.tex"
    assert main(f"compare set0.dat set1.dat set2.dat {flags}".split()) == 0
    latex = Path("t.tex").read_text(encoding="utf-8")
    assert latex.count(r"$\pm$ 0.") == 6
    assert "losses of eus against" in latex


def test_a_full_matrix_in_a_sparse_format_is_made_dense(run):
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) < 10
    dump_svmlight_file(X, y, "full.libsvm")
    dump_svmlight_file(np.hstack([X, np.eye(40)]), y, "thin.libsvm")
    assert run("full.libsvm --methods eus_cv").status == 0
    assert "X is sparse" in run("thin.libsvm --methods eus_cv").refusal()


def test_without_a_file_it_runs_on_digits(run):
    done = run("")
    assert done.status == 0
    assert "other (1,623), eight (174)" in done.out


def test_it_writes_every_kind_of_output(run):
    pytest.importorskip("matplotlib")
    assert run(f"{DATA} --output a.md a.tex a.csv a.svg").status == 0
    starts = {"md": "| Method", "tex": "% Mean", "csv": "method,a_plus", "svg": "<?xml"}
    for ending, start in starts.items():
        assert Path(f"a.{ending}").read_text(encoding="utf-8").startswith(start)


def test_several_files_are_ranked_and_resume(run, text):
    Path("other.csv").write_text(text, encoding="utf-8")
    arguments = f"{DATA} other.csv --methods class_weight --memory kept --verbose"
    first, second = run(f"{arguments} --output all.csv"), run(arguments)
    assert "Mean rank" in first.out
    assert pd.read_csv("all.csv")["dataset"].tolist() == ["data", "other"]
    assert first.err.count("fitted in") == 8
    assert (second.out, second.err) == (first.out, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data.csv", "--target is required. Choose from: id, joined"),
        ("--target churn absent.csv", "absent.csv: Cannot read the file"),
        ("--target spend data.csv", "must name a column of classes"),
        (f"{DATA} ./data.csv", "named twice"),
        (f"{DATA} --drop town", "--drop 'town' is not a column"),
        (f"{DATA} --drop joined city spend", "no column to learn from"),
        (f"{DATA} --group town", "--group 'town' is not a column"),
        (f"{DATA} --pos-label 1", "Choose from: yes, no"),
        (f"{DATA} --encoding latin-99", "Unknown --encoding"),
        (f"{DATA} --separator ;", "Check --separator"),
        (f"{DATA} --drop-lines 99", "not a line below the header"),
        (f"{DATA} --methods smoet", "method must be one of"),
        ("--methods svm", "easy_ensemble"),
        (f"{DATA} --reference eus", "--reference must be one of ['no_sampling']"),
        (f"{DATA} --time joined --no-time", "not allowed with"),
        (f"{DATA} --folds 11", "'yes' has 10 rows, fewer than the 11 folds"),
        (f"{DATA} --methods smote", "has 5 of the 10 rows of 'yes'"),
        (f"{DATA} --output absent/a.md", "Cannot write"),
        (f"{DATA} --output a.xlsx", "end it in .md"),
        (f"{DATA} --output data.csv", "it is an input"),
        (f"{DATA} --output a.csv --scores a.csv", "named twice"),
        (f"{DATA} --memory data.csv", "data.csv"),
    ],
)
def test_bad_options_are_refused_before_any_fitting(
    run, monkeypatch, arguments, message
):
    make_fitting_raise(monkeypatch, pytest.fail.Exception("Fitted."))
    assert message in run(arguments).refusal()
    assert files() == ["data.csv"]


def test_ctrl_c_leaves_no_file(run, monkeypatch):
    make_fitting_raise(monkeypatch, KeyboardInterrupt())
    done = run(f"{DATA} --output a.md --scores s.csv")
    assert (done.status, done.err) == (130, "imblearn-eus: interrupted\n")
    assert files() == ["data.csv"]


def test_status_is_1_if_every_method_fails(run, monkeypatch):
    make_fitting_raise(monkeypatch, RuntimeError("no luck"))
    done = run(DATA)
    assert done.status == 1
    assert "no_sampling failed in 2 of 2 folds: RuntimeError: no luck" in done.err


@pytest.mark.parametrize(
    ("arguments", "n_fits"), [(DATA, 4), ("", 2), ("--repeats 3", 6)]
)
@pytest.mark.usefixtures("run")
def test_the_folds_are_made_twice_for_a_file_and_once_for_the_example(
    arguments, n_fits
):
    flags = "--methods no_sampling --folds 2 --jobs 1 --scores s.csv"
    main(f"compare {arguments} {flags}".split())
    assert len(pd.read_csv("s.csv")) == n_fits
