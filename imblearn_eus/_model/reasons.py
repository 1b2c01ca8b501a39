"""The reasons for ``AutoEUSClassifier``'s scores, whichever way its rows are read."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from scipy.sparse import csr_matrix
from sklearn.utils import gen_batches

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.process_state import limit_threads
from imblearn_eus._base.records import record
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.labels import ClassOrder, Target
from imblearn_eus._data.rows import take_rows
from imblearn_eus._data.sample import Sample
from imblearn_eus._model.encoded import EncodedRows, crowds
from imblearn_eus._model.members import Member, Stack
from imblearn_eus._model.reader import Reader, encode
from imblearn_eus._model.shapley import (
    RawRows,
    differing_cells,
    mix_matrices,
    raw_contributions,
    sampled_contributions,
    used_references,
)
from imblearn_eus._tables.encoder import TableEncoder

_TYPICAL_ROWS = 100
_RARE_ROWS = 100
_NEIGHBOURS = 1000
_BLOCK_ROWS = 512
_BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Sources:
    """The source column that each encoded column comes from.

    The dense columns beyond ``dense`` sum up a wide sparse matrix. They have a column
    each in ``directions``, which has a row for each source column.
    """

    n_columns: int
    dense: Array
    sparse: Array
    directions: Floats | None = None

    def gather_dense(self, parts: Floats, X: EncodedRows) -> Floats:
        """Add up the parts of the dense columns by source column."""
        total = np.asarray(self._gatherer @ parts[:, : len(self.dense)].T).T
        if self.directions is None:
            return total
        # A direction's part goes to the row's cells as each of them weighs in it.
        cells, loadings = X.sparse.power(2), self.directions**2
        weights = cells @ loadings
        rates = parts[:, len(self.dense) :] / np.where(weights > 0, weights, np.inf)
        return np.asarray(total + cells.multiply(rates @ loadings.T).toarray())

    def matrix(self, sources: Array) -> csr_matrix:
        """Return the 0/1 matrix that adds up encoded columns by source column."""
        parts = np.ones(len(sources)), sources, np.arange(len(sources) + 1)
        return csr_matrix(parts, shape=(len(sources), self.n_columns))

    @cached_property
    def _gatherer(self) -> csr_matrix:
        return csr_matrix(self.matrix(self.dense).T)


class StackExplainer:
    """Each column's part in how a row's score differs from that of typical rows.

    ``shift`` is how far the value that the parts start from lies above that of the
    ``first`` typical row.
    """

    def __init__(self, stack: Stack, typical: EncodedRows, sources: Sources) -> None:
        self.typical, self.sources = typical, sources
        self.references = used_references(sources.n_columns, typical.shape[0])
        self.known: list[tuple[Member, float]] = []
        self.opaque: list[tuple[Member, float]] = []
        for member, weight in zip(stack.members, stack.weights, strict=True):
            (self.known if member.additive else self.opaque).append((member, weight))
        slopes = np.zeros(typical.sparse.shape[1])
        for member, weight in self.known:
            slopes += weight * member.sparse_slopes()
        self.sparse_slopes = slopes
        self.offsets = self._known_parts(typical).mean(axis=0)
        self.first, values = typical[:1], stack.values(typical)
        # An opaque member is compared with only some of the typical rows.
        opaque = self._opaque_score(typical)
        start = (values - opaque).mean() + opaque[self.references].mean()
        self.shift = float(start - values[0])

    def contributions(self, X: EncodedRows) -> Floats:
        """Return an array with a column for each source column."""
        parts: Floats = self._known_parts(X) - self.offsets
        return parts + self._opaque_parts(X) if self.opaque else parts

    def _known_parts(self, X: EncodedRows) -> Floats:
        dense, cells = np.zeros(X.shape), X.sparse
        for member, weight in self.known:
            dense += weight * member.contributions(X, self.typical)
        parts = self.sources.gather_dense(dense, X)
        rows = np.arange(len(parts)).repeat(np.diff(cells.indptr))
        terms = cells.data * self.sparse_slopes[cells.indices]
        np.add.at(parts, (rows, self.sources.sparse[cells.indices]), terms)
        return parts

    def _opaque_score(self, X: EncodedRows) -> Floats:
        scores = (weight * member.score(X) for member, weight in self.opaque)
        return sum(scores, np.zeros(X.shape[0]))

    def _opaque_parts(self, X: EncodedRows) -> Floats:
        """Sample the user's own classifiers, which read only ``given``."""
        own, typical = X.given, self.typical.given
        field = "sparse" if X.summarised else "dense"
        sources = getattr(self.sources, field)
        by_source = self.sources.matrix(sources)

        def score_mixed(rows: Array, references: Array, mask: Array) -> Floats:
            mixed = mix_matrices(own[rows], typical[references], mask[:, sources])
            return self._opaque_score(replace(X[rows], **{field: mixed}))

        def differs(reference: int) -> Array:
            cells = differing_cells(own, typical[[reference]])
            return np.asarray(cells @ by_source) > 0

        shape = X.shape[0], self.sources.n_columns
        return sampled_contributions(score_mixed, differs, shape, self.references)


@record("reference")
@dataclass(frozen=True, eq=False)
class Reference:
    """Stand-ins for training rows: typical ones, and then some of the rarer classes.

    Each is the mean of a few like rows, which is known as microaggregation.
    """

    encoded: EncodedRows
    raw: RawRows | None  # kept only for an encoder that is no TableEncoder

    @cached_property
    def typical(self) -> EncodedRows:
        """The rows that a row's score is compared with."""
        return self.encoded[:_TYPICAL_ROWS]

    @cached_property
    def explainers(self) -> dict[Stack, StackExplainer]:
        """Those that have been made, since that takes far longer than one row does."""
        return {}

    @classmethod
    def draw(
        cls,
        X: Table,
        sample: Sample,
        rows: EncodedRows,
        reader: Reader,
        subjects: Array | None = None,
    ) -> "Reference":
        """Draw from the sample, whose rows are ``rows`` once they are encoded."""
        drawn = _draw_rows(sample.target)
        if reader.transformer is None:
            return cls(
                _merge_with_neighbours(rows, drawn, sample.target, subjects), None
            )
        return cls(rows[drawn], RawRows.keep(take_rows(X, sample.rows[drawn])))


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
        """The source columns; of a sparse matrix, those that are read."""
        raw, encoder = self.reference.raw, self.reader.encoder
        if raw is not None:
            return raw.names
        if isinstance(encoder, TableEncoder):
            return list(encoder.columns_)
        return list(encoder.used.tolist())

    def widen(self, parts: Floats) -> Floats:
        """Put zeros among some parts, for the sparse columns that are not read."""
        encoder = self.reader.encoder
        if self.reference.raw is not None or isinstance(encoder, TableEncoder):
            return parts
        n_extra = parts.shape[-1] - len(encoder.used)  # the baseline, if it is there
        wide = np.zeros((*parts.shape[:-1], encoder.n_columns + n_extra))
        wide[..., np.r_[encoder.used, -n_extra:0]] = parts
        return wide

    def to_frame(self, parts: Floats, X: Table) -> Any:
        """Return the parts and the baseline as a pandas frame with the index of X."""
        import pandas as pd

        parts, names, last = self.widen(parts), self.names, "baseline"
        if len(names) < parts.shape[1] - 1:
            names = list(range(parts.shape[1] - 1))
        while last in names:
            last += "_"
        index = X.index if is_pandas_dataframe(X) else None
        return pd.DataFrame(parts, index, [*names, last], copy=False)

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

    def importances(self, history: Mapping[int, float]) -> Floats:
        """Return each column's mean absolute part in the reference rows' scores.

        ``history`` has the size of the history's part, by the place of its column.
        """
        raw, encoded = self.reference.raw, self.reference.encoded
        rows, sizes = (
            encoded if raw is None else raw.restore(),
            np.zeros(len(self.names)),
        )
        sizes[list(history)] = list(history.values())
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
                own = rows[batch]
                out[own, :-1] = share_out(
                    X if len(own) == len(out) else take_rows(X, own)
                )
            out[rows, -1] = baseline
        return out

    def _for_stack(self, code: int) -> tuple[Callable[[Any], Floats], float]:
        """Return the function that gives rows' parts, and the score they start from."""
        typical, raw = self.reference.typical, self.reference.raw
        if raw is None:
            made, slope = self.reference.explainers, self.slopes[code]
            if (own := self.stacks[code]) not in made:
                made[own] = StackExplainer(own, typical, _sources(self.reader))
            stack = made[own]
            baseline = self._scores(stack.first, code)[0] + slope * stack.shift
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


def _merge_with_neighbours(
    rows: EncodedRows, drawn: Array, target: Target, subjects: Array | None
) -> EncodedRows:
    """Return the mean of each drawn row and the nearest of a sample of all rows."""
    step = max(rows.shape[0] // _NEIGHBOURS, 1)
    rare = target.rows_by_code()[0][:_NEIGHBOURS]
    pool = np.unique(np.r_[drawn, rare, 0 : rows.shape[0] : step])
    ranks = rows.scaler.transform(rows.dense[pool], ranked=True)
    owners = None if subjects is None else subjects[pool]
    return rows[pool].merged(crowds(ranks[pool.searchsorted(drawn)], ranks, owners))


def _sources(reader: Reader) -> Sources:
    encoder = reader.encoder
    if isinstance(encoder, TableEncoder):
        sources = encoder._encoding.sources, encoder._encoding.sparse_sources
        return Sources(encoder.n_features_in_, *sources)
    n_columns = len(encoder.used)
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
