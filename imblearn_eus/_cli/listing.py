"""The table that ``predict`` writes: kept columns, answers, and reasons."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from imblearn_eus._base.aliases import Estimator, Floats, Table
from imblearn_eus._cli.reasons import give_reasons
from imblearn_eus._cli.scoring import (
    Scored,
    find_positive,
    require_probabilities,
    score_batch,
    stack_rows,
)
from imblearn_eus._data.rows import take_rows
from imblearn_eus._io.batch import Batch
from imblearn_eus._io.dataset import read_numbers

_Rows = tuple[pd.DataFrame, Table]  # of the output, and the same rows of X


@dataclass(frozen=True)
class Listing:
    """What to list about the rows of a file."""

    model: Estimator
    keep: Sequence[str]
    top: int | None
    n_reasons: int | None
    value: str | None

    def __post_init__(self) -> None:
        if self.top or self.value is not None:
            require_probabilities(self.model, "--top" if self.top else "--value")
        if self.n_reasons and not hasattr(self.model, "explain"):
            raise ValueError(
                "--reasons needs an AutoEUSClassifier, such as fit saves. This model "
                f"is a {type(self.model).__name__}."
            )

    def chunks(self, batch: Batch) -> Iterator[pd.DataFrame]:
        """Yield the output. Only ``top`` holds rows back, and only that many."""
        keep = {batch.find(name, "keep"): name for name in self.keep}
        if batch.source.options.header is not False:
            keep = {name: name for name in keep}
        self._check_names(keep.values())
        value = None if self.value is None else batch.find(self.value, "value")
        verbatim = list(dict.fromkeys([*keep, *filter(None, [value])]))
        parts: Iterable[_Rows] = (
            (self._tabulate(scored, keep, value, batch), scored.X)
            for scored in score_batch(self.model, batch, verbatim)
        )
        for table, X in parts if self.top is None else [self._highest(parts)]:
            if self.n_reasons:
                labels = table["prediction"].to_numpy()
                reasons = give_reasons(self.model, X, labels, self.n_reasons)
                table = table.assign(**reasons)
            yield table

    def _check_names(self, kept: Iterable[str]) -> None:
        own = ["prediction", "probability", *["expected_value"] * bool(self.value)]
        own += [f"reason_{number + 1}" for number in range(self.n_reasons or 0)]
        if clash := set(own).intersection(kept):
            raise ValueError(
                f"`keep` cannot copy {min(clash)!r}, since the output has a column of "
                "that name. Rename it in the file."
            )

    def _tabulate(
        self, scored: Scored, keep: dict[str, str], value: str | None, batch: Batch
    ) -> pd.DataFrame:
        table = scored.verbatim[list(keep)].rename(columns=keep)
        # Each chunk would list its own categories, and Parquet needs one type.
        declared = table.select_dtypes("category").columns
        table = table.astype(dict.fromkeys(declared, object))
        table["prediction"] = scored.labels
        if scored.probabilities is not None:
            table["probability"] = self._pick(scored.probabilities, scored.labels)
        if value is not None:
            amounts = read_numbers(scored.verbatim[value], batch.source.options)
            table["expected_value"] = table["probability"] * amounts
        return table

    def _pick(self, probabilities: Floats, labels: Table) -> Floats:
        """Return the probability of the class to find, or else of the predicted one."""
        positive = find_positive(self.model)
        wanted = labels if positive is None else positive
        places = np.searchsorted(self.model.classes_, wanted)
        return np.asarray(probabilities[np.arange(len(labels)), places])

    def _highest(self, parts: Iterable[_Rows]) -> _Rows:
        """Return the highest rows. Ties keep their order, and no value comes last."""
        key = "probability" if self.value is None else "expected_value"
        best: list[_Rows] = []
        for part in parts:
            tables, features = zip(*best, part, strict=True)
            table = pd.concat(tables)
            order = np.argsort(-table[key].to_numpy(), kind="stable")[: self.top]
            best = [(table.iloc[order], take_rows(stack_rows(features), order))]
        return best[0]
