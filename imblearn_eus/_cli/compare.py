"""``imblearn-eus compare``. Slow imports wait for ``run``, so that help is quick."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from imblearn_eus._base.checks import require
from imblearn_eus._cli import options as shared
from imblearn_eus._cli.messages import as_flags
from imblearn_eus._compare.catalog import METHODS, SCORES


class _OpenList(list[str]):
    """Choices that let any name pass, to be checked once the samplers are imported."""

    def __contains__(self, name: object) -> bool:
        return True


def add_parser(commands: Any) -> None:
    """Add the command and its options."""
    compare = commands.add_parser(
        "compare",
        help="compare ways of handling imbalance on your data",
        description="Score EUS, boosting, SMOTE and other methods on the same folds.",
        usage="%(prog)s [FILE ...] [--target COLUMN] [options]",
        allow_abbrev=False,
    )
    text = "CSV, KEEL, ARFF, LIBSVM, Parquet or Excel (default: scikit-learn's digits)"
    compare.add_argument("files", nargs="*", type=Path, metavar="FILE", help=text)
    shared.add_columns(compare.add_argument_group("columns").add_argument)
    _add_comparison(compare.add_argument_group("comparison").add_argument)
    shared.add_reading(compare.add_argument_group("reading the file").add_argument)
    _add_output(compare.add_argument_group("output").add_argument)


def run(options: Namespace) -> int:
    """Run the comparison, and return the exit status."""
    if not options.files and options.target:
        raise ValueError(
            "--target needs a file. Put it first: compare FILE --target COLUMN."
        )
    if options.time is not None and (options.repeats or 1) > 1:
        raise ValueError("--repeats cannot go with --time, whose folds never vary.")
    require("compare", "pandas", "rich")
    from imblearn_eus._cli.compare_files import (
        check_outputs,
        load,
        to_features,
        write_outputs,
    )
    from imblearn_eus._compare import lineup, report
    from imblearn_eus._compare.api import compare_datasets
    from imblearn_eus._compare.folds import RepeatedFolds

    lineup.check_methods(options.methods)
    check_outputs(options)
    datasets = load(options.files, shared.to_read_options(options))
    for name, dataset in datasets.items():
        lines = map(report.one_line, dataset.describe(name))
        print(as_flags("\n".join(lines)), end="\n\n", flush=True)
    repeats = options.repeats or (2 if options.files else 1)  # the example is quick
    study = compare_datasets(
        {
            name: (to_features(data), data.y, data.groups)
            for name, data in datasets.items()
        },
        methods=options.methods,
        cv=RepeatedFolds(options.folds, repeats),
        time={name: data.times for name, data in datasets.items()},
        pos_label={name: data.pos_label for name, data in datasets.items()},
        rank_by=options.rank_by,
        reference=options.reference,
        memory=options.memory,
        n_jobs=options.jobs,
        random_state=options.seed,
        verbose=options.verbose,
    )
    for one in study.results.values():
        one.notes[:] = map(as_flags, one.notes)
    result = study if len(datasets) > 1 else next(iter(study.results.values()))
    if study.summary().isna().all(axis=None):
        print(result, flush=True)
        return 1
    try:
        write_outputs(result, options)
    finally:  # a full disk must not cost the summary, nor a closed pipe the files
        print(result, flush=True)
    return 0


def _add_comparison(add: shared.Add) -> None:
    text = (
        f"any of {', '.join(METHODS)} (default: all), or a sampler of "
        "imbalanced-learn, such as ADASYN"
    )
    many = shared.MANY | {"default": None}
    add("--methods", **many, choices=_OpenList(METHODS), metavar="NAME", help=text)
    text = "the method that the others are tested against (default: the best)"
    add("--reference", metavar="NAME", help=text)
    text = f"one of {', '.join(SCORES)} (default: %(default)s)"
    add("--rank-by", choices=[*SCORES], default="g_mean", metavar="METRIC", help=text)
    for flag, least, default, text in [
        ("--folds", 2, 5, "stratified folds (default: 5)"),
        ("--repeats", 1, None, "times that folds are made (default: 2; digits: 1)"),
        ("--seed", 0, 0, "seed of the folds and methods (default: 0)"),
        ("--jobs", -1, -1, "fits to run at once, or -1 for all cores (default: -1)"),
    ]:
        add(flag, type=shared.at_least(least), default=default, metavar="N", help=text)


def _add_output(add: shared.Add) -> None:
    text = "write the summary (.md, .tex, .csv) or the figure (.pdf, .png, .svg)"
    add("--output", **shared.MANY, type=Path, metavar="PATH", help=text)
    add("--scores", type=Path, metavar="PATH", help="write every fold's scores (.csv)")
    text = "keep finished fits here, so that a stopped run resumes"
    add("--memory", type=Path, metavar="FOLDER", help=text)
    add("--verbose", action="store_true", help="print a line per fit")
