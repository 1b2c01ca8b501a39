"""The files that ``imblearn-eus compare`` reads and writes."""

from argparse import Namespace
from pathlib import Path

from scipy.sparse import issparse

from imblearn_eus._base.aliases import Table
from imblearn_eus._base.checks import require
from imblearn_eus._cli.paths import FIGURE_SUFFIXES, check_paths, check_writable
from imblearn_eus._compare import report
from imblearn_eus._compare.ranking import DatasetComparison
from imblearn_eus._compare.result import Comparison
from imblearn_eus._io.dataset import Dataset, load_example, load_file
from imblearn_eus._io.options import ReadOptions

_DENSE = 0.25  # the share of cells that are not zero
_WRITERS = {
    ".md": "to_markdown",
    ".tex": "to_latex",
    ".csv": "to_csv",
    **dict.fromkeys(FIGURE_SUFFIXES, "plot"),
}


def load(files: list[Path], options: ReadOptions) -> dict[str, Dataset]:
    """Return each file's data set by a short name, or the example."""
    if not files:
        return {"digits": load_example(options)}
    if len({path.resolve() for path in files}) < len(files):
        raise ValueError("A file is named twice, and would count twice in the ranks.")
    names = [_short_name(path) for path in files]
    if len(set(names)) < len(names):
        names = [str(path) for path in files]
    paths = zip(names, files, strict=True)
    return {name: load_file(path, options) for name, path in paths}


def to_features(dataset: Dataset) -> Table:
    """Return X, as a dense array if its file is sparse in format only."""
    X = dataset.X
    return (
        X.toarray() if issparse(X) and X.nnz >= _DENSE * X.shape[0] * X.shape[1] else X
    )


def _short_name(path: Path) -> str:
    compressed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zip")
    return Path(path.stem).stem if compressed else path.stem


def check_outputs(options: Namespace) -> None:
    """Refuse now whatever could not be written after the run."""
    endings = [(path, list(_WRITERS)) for path in options.output]
    check_paths([*endings, (options.scores, [".csv"])], options.files)
    if any(_WRITERS[path.suffix.lower()] == "plot" for path in options.output):
        _check_figure(options)
    if options.memory is not None:
        options.memory.mkdir(parents=True, exist_ok=True)
        check_writable(options.memory / "scores")


def write_outputs(result: Comparison | DatasetComparison, options: Namespace) -> None:
    """Write the scores and tables, and then the figures, which need a result."""
    if options.scores is not None:
        report.write_csv(result.scores, options.scores)
    writers = {path: _WRITERS[path.suffix.lower()] for path in options.output}
    for path in sorted(writers, key=lambda path: writers[path] == "plot"):
        getattr(result, writers[path])(path)


def _check_figure(options: Namespace) -> None:
    require("compare", "matplotlib")
    if len(options.files) > 1:
        require("compare", "scikit_posthocs")
        if options.methods and len(set(options.methods)) < 2:
            raise ValueError("The figure for several files needs at least two methods.")
