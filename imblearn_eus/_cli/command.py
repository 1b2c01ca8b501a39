"""``imblearn-eus compare``: read, describe, compare, print and write."""

from argparse import Namespace
from pathlib import Path

from imblearn_eus._cli.dataset import Dataset, load_example, load_file
from imblearn_eus._cli.outputs import check_outputs, write_outputs
from imblearn_eus._compare import compare_datasets
from imblearn_eus._compare.folds import RepeatedFolds


def run_compare(options: Namespace) -> int:
    """Run the comparison, and return the exit status."""
    check_outputs(options)
    datasets = _load(options)
    for name, dataset in datasets.items():
        print(dataset.describe(name), end="\n\n", flush=True)
    study = compare_datasets(
        {name: (data.X, data.y, data.groups) for name, data in datasets.items()},
        methods=options.methods,
        cv=RepeatedFolds(options.folds, options.repeats),
        pos_label={name: data.pos_label for name, data in datasets.items()},
        rank_by=options.rank_by,
        memory=options.memory,
        n_jobs=options.jobs,
        random_state=options.seed,
        verbose=options.verbose,
    )
    result = study if len(datasets) > 1 else next(iter(study.results.values()))
    if study.summary().isna().all(axis=None):
        print(result, flush=True)
        return 1
    try:
        write_outputs(result, options)
    finally:  # a full disk must not cost the summary, nor a closed pipe the files
        print(result, flush=True)
    return 0


def _load(options: Namespace) -> dict[str, Dataset]:
    if not options.files:
        return {"digits": load_example(options)}
    if len({path.resolve() for path in options.files}) < len(options.files):
        raise ValueError("A file is named twice, and would count twice in the ranks.")
    names = [_short_name(path) for path in options.files]
    if len(set(names)) < len(names):
        names = [str(path) for path in options.files]
    paths = zip(names, options.files, strict=True)
    return {name: load_file(path, options) for name, path in paths}


def _short_name(path: Path) -> str:
    compressed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zip")
    return Path(path.stem).stem if compressed else path.stem
