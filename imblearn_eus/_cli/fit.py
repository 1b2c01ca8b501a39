"""``imblearn-eus fit``. Slow imports wait for ``run``, so that help is quick."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from imblearn_eus._base.checks import require
from imblearn_eus._cli import options as shared
from imblearn_eus._cli.paths import FIGURE_SUFFIXES, check_paths


def add_parser(commands: Any) -> None:
    """Add the command and its options."""
    fit = commands.add_parser(
        "fit",
        help="fit a model on a table, and save it",
        description="Fit an AutoEUSClassifier, say how well it does, and save it.",
        usage="%(prog)s FILE --target COLUMN --model OUT [options]",
        allow_abbrev=False,
    )
    fit.add_argument("file", type=Path, metavar="FILE", help=shared.FORMATS)
    text = "where to save the model, such as churn.eus"
    fit.add_argument("--model", type=Path, required=True, metavar="OUT", help=text)
    shared.add_plot(fit.add_argument)
    text = "seed of the folds and members (default: 0)"
    fit.add_argument(
        "--seed", type=shared.at_least(0), default=0, metavar="N", help=text
    )
    shared.add_jobs(fit.add_argument)
    shared.add_columns(fit.add_argument_group("columns").add_argument)
    flagging = fit.add_argument_group("which rows to flag (choose one)")
    _add_objectives(flagging.add_mutually_exclusive_group().add_argument)
    shared.add_reading(fit.add_argument_group("reading the file").add_argument)


def run(options: Namespace) -> int:
    """Fit, save and report, and return the exit status."""
    check_paths([(options.model, ()), (options.plot, FIGURE_SUFFIXES)], [options.file])
    if options.model.suffix.lower() in shared.TABLE_SUFFIXES:
        raise ValueError(f"Cannot write {options.model}: end a model's name in .eus.")
    reading = shared.to_read_options(options)
    require("auto", "pandas", "lightgbm", "skops.io", "rich")
    if options.plot is not None:
        require("compare", "matplotlib")
    from imblearn_eus._cli import summary
    from imblearn_eus._cli.training import fit_model
    from imblearn_eus._io.dataset import load_file
    from imblearn_eus._model.file import save_model

    objective, words = _objective(options)
    dataset = load_file(options.file, reading)
    summary.show(dataset.describe(options.file.name))
    model = fit_model(dataset, reading, objective, options.seed, options.jobs)
    save_model(model, options.model)
    if options.plot is not None:
        model.plot(options.plot)
    summary.show(summary.describe_fit(model, words, dataset))
    print(f"Saved the model as {options.model}.")
    return 0


def _add_objectives(add: shared.Add) -> None:
    text = "the best g_mean (default), f1 or mcc"
    add("--objective", choices=["g_mean", "f1", "mcc"], metavar="NAME", help=text)
    text = "the lowest cost, given that of a missed row and of a false alarm"
    add("--cost", nargs=2, type=shared.positive, metavar=("FN", "FP"), help=text)
    for flag, name, text in [
        ("--min-recall", "R", "find at least this share of the class, such as 0.8"),
        ("--min-precision", "P", "be right about at least this share of flagged rows"),
        ("--max-flagged", "SHARE", "flag this share of the rows, such as 0.05 or 5%%"),
    ]:
        add(flag, type=shared.share, metavar=name, help=text)


def _objective(options: Namespace) -> tuple[Any, str]:
    """Return the objective, and words for it."""
    from imblearn_eus.metrics import Cost, MaxFlagged, MinPrecision, MinRecall

    if options.cost is not None:
        return Cost(*options.cost), "the lowest cost"
    for share, make, words in [
        (options.min_recall, MinRecall, "a recall of at least"),
        (options.min_precision, MinPrecision, "a precision of at least"),
        (options.max_flagged, MaxFlagged, "flagging at most"),
    ]:
        if share is not None:
            return make(share), f"{words} {100 * share:g}%"
    name = options.objective or "g_mean"
    return name, f"the best {'G-mean' if name == 'g_mean' else name.upper()}"
