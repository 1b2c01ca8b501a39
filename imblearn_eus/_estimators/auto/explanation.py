"""The reasons for ``AutoEUSClassifier``'s scores, whichever way its rows are read."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.process_state import limit_threads
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.rows import take_rows
from imblearn_eus._data.target import ClassOrder, Target
from imblearn_eus._estimators.auto.reading import Reader, encode
from imblearn_eus._estimators.auto.sample import Sample
from imblearn_eus._explain.raw_rows import RawRows, raw_contributions
from imblearn_eus._explain.sampling import used_references
from imblearn_eus._explain.stacks import Sources, StackExplainer
from imblearn_eus._members.encoded import EncodedRows
from imblearn_eus._members.stack import Stack
from imblearn_eus._tables.encoder import TableEncoder

_TYPICAL_ROWS = 100
_RARE_ROWS = 100
_BLOCK_ROWS = 512
_BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Reference:
    """A few training rows: typical ones, and then some more of the rarer classes."""

    encoded: EncodedRows
    raw: RawRows | None  # kept only for an encoder that is no TableEncoder

    @classmethod
    def draw(
        cls, X: Table, sample: Sample, rows: EncodedRows, reader: Reader
    ) -> "Reference":
        """Draw from the sample, whose rows are ``rows`` once they are encoded."""
        drawn = _draw_rows(sample.target)
        if reader.transformer is None:
            return cls(rows[drawn], None)
        frame = X.take(sample.rows[drawn]) if hasattr(X, "column_names") else None
        raw = take_rows(X, sample.rows[drawn]) if frame is None else frame
        return cls(rows[drawn], RawRows.keep(raw))


@dataclass(frozen=True, eq=False)
class Explainer:
    """Shares out the score of each stack: ``slope * stack.values + a constant``."""

    reader: Reader
    reference: Reference
    stacks: Sequence[Stack]
    slopes: Floats
    scores: Callable[[EncodedRows], Floats]
    n_jobs: int | None

    @property
    def names(self) -> list[Hashable]:
        """The source columns."""
        raw = self.reference.raw
        return list(self.reader.encoder.columns_) if raw is None else raw.names

    def explain(self, X: Table, codes: Array) -> Floats:
        """Return each column's part and then the baseline, for each row's stack."""
        table, raw = self.reader.parse(X), self.reference.raw
        given = None if raw is None else raw.conform(X)
        for_stack = cache(self._for_stack)

        def answer(rows: Array) -> Floats:
            block = slice(rows[0], rows[-1] + 1)
            encoded = encode(table, block, self.reference.encoded.scaler)
            parts = self._explain_block(
                encoded if given is None else take_rows(given, block),
                codes[block],
                for_stack,
            )
            return _balance(parts, self._scores(encoded, codes[block]))

        return map_blocks(answer, np.arange(len(table)), self.n_jobs, None)

    def importances(self) -> Floats:
        """Return each column's mean absolute part in the reference rows' scores."""
        raw, encoded = self.reference.raw, self.reference.encoded
        rows, sizes = (
            encoded if raw is None else raw.restore(),
            np.zeros(len(self.names)),
        )
        for code in range(len(self.stacks)):
            codes = np.full(encoded.shape[0], code)
            with limit_threads():
                parts = self._explain_block(rows, codes, self._for_stack)
            sizes += np.abs(parts[:, :-1]).mean(axis=0)
        return (
            sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
        )

    def _scores(self, rows: EncodedRows, codes: Array | int) -> Floats:
        scores = self.scores(rows).reshape(rows.shape[0], -1)
        return np.asarray(scores[np.arange(len(scores)), codes])

    def _explain_block(
        self,
        X: Any,
        codes: Array,
        for_stack: Callable[[int], tuple[Callable[[Any], Floats], float]],
    ) -> Floats:
        out = np.empty((len(codes), len(self.names) + 1))
        size = int(np.clip(_BLOCK_CELLS // out.shape[1], 1, _BLOCK_ROWS))
        for code in np.unique(codes).tolist():
            rows, (share_out, baseline) = np.flatnonzero(codes == code), for_stack(code)
            for batch in gen_batches(len(rows), size):
                out[rows[batch], :-1] = share_out(take_rows(X, rows[batch]))
            out[rows, -1] = baseline
        return out

    def _for_stack(self, code: int) -> tuple[Callable[[Any], Floats], float]:
        """Return the function that gives rows' parts, and the score they start from."""
        typical, raw = self.reference.encoded[:_TYPICAL_ROWS], self.reference.raw
        scores, slope = self._scores(typical, code), self.slopes[code]
        if raw is None:
            stack = StackExplainer(self.stacks[code], typical, _sources(self.reader))
            baseline = scores.mean() + slope * stack.shift
            return lambda X: slope * stack.contributions(X), baseline

        def score(X: Table) -> Floats:
            with collect_warnings():  # These rows are made up, so they cannot drift.
                table = self.reader.parse(raw.as_given(X))
            return self._scores(encode(table, slice(None), typical.scaler), code)

        used, rows = used_references(len(raw.names), _TYPICAL_ROWS), raw.restore()
        share_out = partial(raw_contributions, score, typical=rows, references=used)
        return share_out, score(take_rows(rows, used)).mean()


def choose_classes(label: Any, order: ClassOrder, n_rows: int) -> Array:
    """Return the code of the class to explain in each row."""
    if label is None and len(order.classes) > 2:
        raise ValueError(
            f"With {len(order.classes)} classes, pass the one to explain as `label`: "
            f"one of {order.classes.tolist()}, or one for each row, such as predict(X)."
        )
    labels = np.asarray(order.classes[1] if label is None else label, dtype=object)
    if labels.ndim and labels.shape != (n_rows,):
        raise ValueError(
            f"`label` must be one class, or one for each of the {n_rows} rows, but "
            f"has shape {labels.shape}."
        )
    return np.broadcast_to(order.codes_of(labels.ravel()), n_rows)


def to_frame(parts: Floats, names: list[Hashable], X: Table) -> Any:
    """Return the parts and the baseline as a pandas frame with the index of X."""
    import pandas as pd

    last = "baseline"
    while last in names:
        last += "_"
    index = X.index if hasattr(X, "iloc") else None
    return pd.DataFrame(parts, index, [*names, last], copy=False)


def _draw_rows(target: Target) -> Array:
    """Return rows at the classes' own frequencies, and then of each rarer class."""
    rng = np.random.default_rng(0)
    by_class = [rng.permutation(rows) for rows in target.rows_by_code()]
    order = np.concatenate(by_class)
    mass = target.weights_of(order).cumsum()
    steps = (np.arange(_TYPICAL_ROWS) + 0.5) / _TYPICAL_ROWS
    typical = rng.permutation(order[mass.searchsorted(steps * mass[-1])])
    each = -(-_RARE_ROWS // (len(by_class) - 1))
    return np.concatenate([typical, *(rows[:each] for rows in by_class[:-1])])


def _sources(reader: Reader) -> Sources:
    encoder = reader.encoder
    n_columns = encoder.n_features_in_
    if isinstance(encoder, TableEncoder):
        return Sources(
            n_columns, encoder.source_indices_, encoder.sparse_source_indices_
        )
    if not encoder.is_wide:
        return Sources(n_columns, encoder.kept, np.arange(0))
    directions = np.zeros((n_columns, encoder.directions.shape[1]))
    directions[encoder.projected] = encoder.directions
    return Sources(n_columns, encoder.kept, np.arange(n_columns), directions)


def _balance(parts: Floats, scores: Floats) -> Floats:
    """Spread what rounding and quadrature left over, so that rows add up exactly."""
    sizes = np.abs(parts)
    sizes[:, -1] = ~sizes[:, :-1].any(axis=1)
    parts += sizes * ((scores - parts.sum(axis=1)) / sizes.sum(axis=1))[:, None]
    return parts
