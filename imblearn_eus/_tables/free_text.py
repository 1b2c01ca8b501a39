"""Columns of free text, and the features that they give."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack, vstack
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils.extmath import randomized_svd

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import check_indices, check_shape, record
from imblearn_eus._tables.cells import Cells, tidy
from imblearn_eus._tables.columns import Candidate, Column, Limits, Output, Parsed, Row

# Chinese and Japanese have no spaces, so two characters count as a word. The parts of
# a web address count as words too.
_WORDS = re.compile(r"[\u3040-\u9fff]{2}|(?<![^\s/.])[^\W\d_]{2,}(?![\w-]|\S{0,64}@)")
_FEW_VALUES = 10
_BUCKETS = 2**22
_MAX_TERMS = 20_000
_SAMPLE_TEXTS = 20_000
# Each of these bounds some work by the number of characters that it covers.
_SAMPLE_CHARACTERS = 2_000_000
_BLOCK_CHARACTERS = 500_000
_MAX_CHARACTERS_FOR_PARTS = 5_000_000
_MAX_LENGTH = 20_000


@record("text_terms")
@dataclass(frozen=True, eq=False)
class Terms:
    """The TF-IDF weights of the words of texts, or of the parts of their words.

    Terms are hashed by MurmurHash3, so a saved model holds no word of the text.
    """

    of_parts: bool
    n_buckets: int
    buckets: Array  # those in use, in rising order
    idf: Floats

    @classmethod
    def learn(cls, of_parts: bool, counts: csr_matrix) -> "Terms":
        """Return the terms that most texts have, from counts of all terms."""
        buckets, n_texts = np.unique(counts.indices, return_counts=True)
        kept = np.sort(np.argsort(-n_texts, kind="stable")[:_MAX_TERMS])
        kept = kept[n_texts[kept] > 1]
        idf = 1 + np.log((1 + counts.shape[0]) / (1 + n_texts[kept]))
        return cls(of_parts, counts.shape[1], buckets[kept], idf)

    def check(self) -> None:
        """Refuse buckets that do not exist, or that have no weight."""
        check_shape("buckets", self.buckets, None)
        check_shape("idf", self.idf, len(self.buckets))
        check_indices("buckets", self.buckets, self.n_buckets)

    def weigh(self, counts: csr_matrix) -> csr_matrix:
        """Return rows of length 1, from counts of all terms."""
        places = np.searchsorted(self.buckets, counts.indices)
        known = np.append(self.buckets, -1)[places] == counts.indices
        ends = np.concatenate([[0], np.cumsum(known)])[counts.indptr]
        weights = (1 + np.log(counts.data[known])) * self.idf[places[known]]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(ends))
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        shape = counts.shape[0], len(self.buckets)
        return csr_matrix((weights, places[known], ends), shape=shape)


Weighed = tuple[Cells, csr_matrix | None]  # with a row of weights for each value


@record("text_column")
@dataclass(frozen=True, eq=False, kw_only=True)
class TextColumn(Column):
    """A text's TF-IDF as sparse outputs; its main directions and form as dense ones."""

    kind = "text"

    terms: tuple[Terms, ...] = ()
    directions: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    flags_missing: bool = False

    @classmethod
    def detects(cls, candidate: Candidate) -> bool:
        """Tell whether cells have several words, and seldom repeat."""
        (texts, counts), cells = candidate.sample, candidate.cells
        if len(texts) <= _FEW_VALUES or cells.order is not None:
            return False
        lengths = [len(_WORDS.findall(text[:_MAX_LENGTH])) for text in texts]
        n_words, distinct = np.average(lengths, weights=counts), 1 / counts.mean()
        if cells.is_category:
            return bool(n_words >= 1.5 and distinct > 0.9)
        return bool(distinct > (0.1 if n_words >= 6 else 0.5) and n_words >= 1.5)

    @property
    def n_sparse(self) -> int:
        """One for each term."""
        return len(self.directions)

    def learn(self, place: int, table: Parsed, limits: Limits) -> Column:
        """Learn the terms and their main directions, from a sample of the texts."""
        cells = table[place]
        lengths = _lengths(cells.values)
        order = np.random.default_rng(0).permutation(np.flatnonzero(lengths))
        order = order[np.cumsum(lengths[order]) <= _SAMPLE_CHARACTERS][:_SAMPLE_TEXTS]
        sample = cells.values[order] if len(order) else cells.values
        # Parts of words catch endings, misspellings and codes, at ten times the size.
        is_small = lengths @ cells.counts() <= _MAX_CHARACTERS_FOR_PARTS
        counts = {p: _count(sample, p, _BUCKETS) for p in [False, True][: 1 + is_small]}
        terms = tuple(Terms.learn(parts, found) for parts, found in counts.items())
        weights = _join([each.weigh(counts[each.of_parts]) for each in terms])
        directions = np.zeros((weights.shape[1], 0), dtype=np.float32)
        if rank := min(limits.n_components, len(sample) // 10, weights.shape[1]):
            weights = weights.astype(np.float32)
            found = randomized_svd(weights, rank, n_iter=2, random_state=0)[2]
            directions = np.ascontiguousarray(found.T)
        has_gaps = not lengths.all()
        return replace(self, terms=terms, directions=directions, flags_missing=has_gaps)

    def list_outputs(self, place: int) -> list[Output]:
        """Return the main directions, the form and the flag."""
        names = [f"_topic_{number}" for number in range(self.directions.shape[1])]
        names += ["_length", "_digits", "_capitals"]
        flags = [Output(place, "missing", "_missing", True)] * self.flags_missing
        return [Output(place, "text", name) for name in names] + flags

    def prepare(self, place: int, table: Parsed) -> Weighed:
        """Weigh the terms of all texts now, if there is room to keep the weights."""
        cells = table[place]
        if _lengths(cells.values).sum() > _SAMPLE_CHARACTERS or not len(cells.values):
            return cells, None
        return cells, vstack(list(self._weigh(cells.values)), format="csr")

    def write(self, prepared: Weighed, rows: slice | Array, out: Floats) -> None:
        """Write the main directions, the form and the flag."""
        used, codes, blocks = self._weigh_distinct(prepared, rows)
        topics = [block.astype(np.float32) @ self.directions for block in blocks]
        form = np.array([_form(text) for text in prepared[0].values[used]])
        form = form[:, : 3 + self.flags_missing]
        out[:] = np.hstack([np.vstack(topics), form])[codes]

    def sparse(self, prepared: Weighed, rows: slice | Array) -> csr_matrix:
        """Return the TF-IDF of some rows."""
        _, codes, blocks = self._weigh_distinct(prepared, rows)
        return csr_matrix(vstack(list(blocks), format="csr")[codes])

    def encode_cell(self, cell: object, row: Row) -> Sequence[float] | None:
        """Return the main directions, the form and the flag."""
        if type(cell) is not str or (text := tidy(cell)).lower() in self.missing:
            return None
        [weights] = self._weigh(np.array([text], dtype=object))
        places = (weights.indices + row.first_sparse).tolist()
        row.sparse.update(zip(places, weights.data.tolist(), strict=True))
        topics = weights.astype(np.float32) @ self.directions
        return [*topics[0].tolist(), *_form(text)[: 3 + self.flags_missing]]

    def measure(self, prepared: Any, rows: slice | Array, is_training: bool) -> Array:
        """Return the length of each text."""
        lengths = _lengths(prepared[0].take(rows))
        return np.where(lengths, lengths, np.nan)

    def name_measure(self, number: float) -> str:
        """Give a length."""
        return f"{number:,.0f} characters"

    def check(self) -> None:
        """Refuse directions that do not fit the terms."""
        super().check()
        n_terms = sum(len(each.buckets) for each in self.terms)
        check_shape("directions", self.directions, n_terms, None)

    def _weigh_distinct(
        self, prepared: Weighed, rows: slice | Array
    ) -> tuple[Array, Array, Iterable[csr_matrix]]:
        """Return the texts that some rows use, which each uses, and their weights."""
        cells, weights = prepared
        assert cells.codes is not None
        used, codes = np.unique(cells.codes[rows], return_inverse=True)
        if weights is not None:
            return used, codes, [weights[used]]
        return used, codes, self._weigh(cells.values[used])

    def _weigh(self, texts: Array) -> Iterator[csr_matrix]:
        blocks = np.cumsum(_lengths(texts)) // _BLOCK_CHARACTERS
        for block in np.split(texts, np.flatnonzero(np.diff(blocks)) + 1):
            yield _join(
                [t.weigh(_count(block, t.of_parts, t.n_buckets)) for t in self.terms]
            )


def _join(parts: Sequence[csr_matrix]) -> csr_matrix:
    return csr_matrix(hstack(parts, format="csr") / np.sqrt(len(parts)))


def _lengths(texts: Array) -> Array:
    return np.minimum(np.fromiter(map(len, texts), np.int64), _MAX_LENGTH)


def _form(text: str) -> tuple[float, float, float, bool]:
    length = max(len(text), 1)
    digits, capitals = sum(map(str.isdigit, text)), sum(map(str.isupper, text))
    return np.log(length), digits / length, capitals / length, not text


def _count(texts: Array, of_parts: bool, n_buckets: int) -> csr_matrix:
    """Count words and pairs of words, or else the runs of 2 to 5 letters in words."""
    cut = [text[:_MAX_LENGTH].lower() for text in texts]
    if not of_parts:
        vectorizer = HashingVectorizer(
            token_pattern=r"[\u3040-\u9fff]|\w+",
            ngram_range=(1, 2),
            n_features=n_buckets,
            norm=None,
            alternate_sign=False,
        )
        return csr_matrix(vectorizer.transform(cut))
    # Each distinct word is cut up once, which is several times faster than each use.
    words = [text.split() for text in cut]
    places: dict[str, int] = {"": 0}
    used = [places.setdefault(word, len(places)) for word in chain(*words)]
    ends = np.cumsum([0, *map(len, words)])
    uses = csr_matrix((np.ones(len(used)), used, ends), (len(cut), len(places)))
    hasher = FeatureHasher(n_buckets, input_type="string", alternate_sign=False)
    parts = hasher.transform(map(_parts, places))
    # A product as wide as all buckets would need work space for each of them.
    buckets, narrow = np.unique(parts.indices, return_inverse=True)
    found = uses @ csr_matrix((parts.data, narrow, parts.indptr))
    found.sort_indices()
    spread = found.data, buckets[found.indices], found.indptr
    return csr_matrix(spread, shape=(len(cut), n_buckets))


def _parts(word: str) -> list[str]:
    word = f" {word} "
    return [word[i : i + n] for n in range(2, 6) for i in range(len(word) - n + 1)]
