"""``imblearn-eus predict``. Slow imports wait for ``run``, so that help is quick."""

import io
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from imblearn_eus._base.checks import require
from imblearn_eus._cli import options as shared
from imblearn_eus._cli.paths import check_paths


def add_parser(commands: Any) -> None:
    """Add the command and its options."""
    predict = commands.add_parser(
        "predict",
        help="score the rows of a table with a saved model",
        description="Write a prediction and a probability for each row, in order.",
        usage="%(prog)s MODEL FILE [options]",
        allow_abbrev=False,
    )
    add, count = predict.add_argument, shared.at_least(1)
    shared.add_model_and_file(add)
    text = "write here, as .csv or .parquet (default: CSV on standard output)"
    add("--output", type=Path, metavar="FILE", help=text)
    text = "columns to copy to the output, such as an identifier"
    add("--keep", **shared.MANY, metavar="COLUMN", help=text)
    add("--top", type=count, metavar="N", help="only the N highest rows, sorted")
    text = "the N columns that most raise each row's probability, with their values"
    add("--reasons", type=count, metavar="N", help=text)
    text = "add expected_value, the probability times this column; --top sorts by it"
    add("--value", metavar="COLUMN", help=text)
    shared.add_jobs(add)
    shared.add_remembered_reading(predict)


def run(options: Namespace) -> int:
    """Write the predictions, and return the exit status."""
    require("auto", "pandas", "skops.io")
    from imblearn_eus._cli.listing import Listing
    from imblearn_eus._cli.scoring import load_classifier
    from imblearn_eus._io.batch import open_batch
    from imblearn_eus._io.writing import SUFFIXES, write_chunks
    from imblearn_eus._tables.drift import pooled_drift

    check_paths([(options.output, SUFFIXES)], [options.model, options.file])
    model = load_classifier(options.model, options.jobs)
    listing = Listing(model, options.keep, options.top, options.reasons, options.value)
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # the same bytes as --output gives
    given = shared.given_options(options)
    with open_batch(options.file, model, given, options.keep) as batch, pooled_drift():
        write_chunks(listing.chunks(batch), options.output)
    return 0
