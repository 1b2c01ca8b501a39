"""``imblearn-eus evaluate``. Slow imports wait for ``run``, so that help is quick."""

from argparse import Namespace
from typing import Any

from imblearn_eus._base.checks import require
from imblearn_eus._cli import options as shared
from imblearn_eus._cli.paths import FIGURE_SUFFIXES, check_paths


def add_parser(commands: Any) -> None:
    """Add the command and its options."""
    evaluate = commands.add_parser(
        "evaluate",
        help="measure a saved model on a table that has labels",
        description="Compare a saved model's predictions with a table's own labels.",
        usage="%(prog)s MODEL FILE [options]",
        allow_abbrev=False,
    )
    shared.add_model_and_file(evaluate.add_argument)
    text = "the column of class labels (default: as in fit)"
    evaluate.add_argument("--target", metavar="COLUMN", help=text)
    shared.add_plot(evaluate.add_argument)
    shared.add_jobs(evaluate.add_argument)
    shared.add_remembered_reading(evaluate)


def run(options: Namespace) -> int:
    """Print the figures, and return the exit status."""
    check_paths([(options.plot, FIGURE_SUFFIXES)], [options.model, options.file])
    require("auto", "pandas", "skops.io", "rich")
    from imblearn_eus._cli import summary
    from imblearn_eus._cli.outcomes import score_labelled
    from imblearn_eus._cli.scoring import load_classifier

    model = load_classifier(options.model, options.jobs)
    if plots := options.plot is not None:
        require("compare", "matplotlib")
        if not hasattr(model, "plot"):
            raise ValueError(
                "--plot needs an AutoEUSClassifier or an EUSClassifierCV. This model "
                f"is a {type(model).__name__}."
            )
    given = shared.given_options(options)
    outcomes, X = score_labelled(model, options.file, given, keep_features=plots)
    if plots:
        model.plot(options.plot, X=X, y=outcomes.y)
    heading = f"{options.file.name}: {len(outcomes.y):,} rows"
    summary.show([heading, "", *summary.describe_outcomes(model, outcomes)], end="\n")
    return 0
