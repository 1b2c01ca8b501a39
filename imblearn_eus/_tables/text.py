"""The features that free text gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_matrix, hstack, vstack
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils.extmath import randomized_svd

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._tables.cells import Cells
from imblearn_eus._tables.features import Features

_BUCKETS = 2**22
_MAX_TERMS = 20_000
_SAMPLE_TEXTS = 20_000
# Each of these bounds some work by the number of characters that it covers.
_SAMPLE_CHARACTERS = 2_000_000
_BLOCK_CHARACTERS = 500_000
_MAX_CHARACTERS_FOR_PARTS = 5_000_000
_MAX_LENGTH = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class WeighedCells(Cells):
    """Cells of text, with a row of TF-IDF weights for each value."""

    weights: csr_matrix


class Terms:
    """The TF-IDF weights of the words of texts, or of the parts of their words.

    Terms are hashed, so a saved model holds no word of the training text.
    """

    def __init__(self, of_parts: bool, counts: csr_matrix) -> None:
        buckets, n_texts = np.unique(counts.indices, return_counts=True)
        kept = np.sort(np.argsort(-n_texts, kind="stable")[:_MAX_TERMS])
        kept = kept[n_texts[kept] > 1]
        self.of_parts, self.buckets = of_parts, buckets[kept]
        self.idf = 1 + np.log((1 + counts.shape[0]) / (1 + n_texts[kept]))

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


class TextFeatures(Features):
    """A text's TF-IDF as sparse outputs; its main directions and form as dense ones."""

    def __init__(self, source: int, cells: Cells, n_components: int) -> None:
        lengths = _lengths(cells.values)
        order = np.random.default_rng(0).permutation(np.flatnonzero(lengths))
        order = order[np.cumsum(lengths[order]) <= _SAMPLE_CHARACTERS][:_SAMPLE_TEXTS]
        sample = cells.values[order] if len(order) else cells.values
        # Parts of words catch endings, misspellings and codes, at ten times the size.
        is_small = lengths @ cells.counts() <= _MAX_CHARACTERS_FOR_PARTS
        counts = {
            parts: _count(sample, parts) for parts in [False, True][: 1 + is_small]
        }
        self.source = source
        self.terms = [Terms(of_parts, found) for of_parts, found in counts.items()]
        weights = self._join([t.weigh(counts[t.of_parts]) for t in self.terms])
        self.n_sparse = weights.shape[1]
        rank = min(n_components, len(sample) // 10, self.n_sparse)
        self.directions = np.zeros((self.n_sparse, 0), dtype=np.float32)
        if rank:
            weights = weights.astype(np.float32)
            found = randomized_svd(weights, rank, n_iter=2, random_state=0)[2]
            self.directions = np.ascontiguousarray(found.T)
        self.n_flags = int(not lengths.all())
        self.names = [f"_topic_{number}" for number in range(rank)]
        self.names += ["_length", "_digits", "_capitals"] + ["_missing"] * self.n_flags

    def prepare(self, parsed: Mapping[int, Cells]) -> Cells:
        """Weigh the terms of all texts now, if there is room to keep the weights."""
        cells = parsed[self.source]
        if _lengths(cells.values).sum() > _SAMPLE_CHARACTERS or not len(cells.values):
            return cells
        weights = vstack(list(self._weigh(cells.values)), format="csr")
        return WeighedCells(cells.name, cells.values, cells.codes, weights=weights)

    def write(self, cells: Cells, rows: slice | Array, out: Floats) -> None:
        """Write the main directions, the form and the indicator."""
        used, codes, blocks = self._weigh_distinct(cells, rows)
        topics = [block.astype(np.float32) @ self.directions for block in blocks]
        form = np.array([_form(text) for text in cells.values[used]])
        out[:] = np.hstack([np.vstack(topics), form[:, : 3 + self.n_flags]])[codes]

    def sparse(self, cells: Cells, rows: slice | Array) -> csr_matrix:
        """Return the TF-IDF of some rows."""
        _, codes, blocks = self._weigh_distinct(cells, rows)
        return csr_matrix(vstack(list(blocks), format="csr")[codes])

    def _weigh_distinct(
        self, cells: Cells, rows: slice | Array
    ) -> tuple[Array, Array, Iterable[csr_matrix]]:
        """Return the texts that some rows use, which each uses, and their weights."""
        assert cells.codes is not None
        used, codes = np.unique(cells.codes[rows], return_inverse=True)
        if isinstance(cells, WeighedCells):
            return used, codes, [cells.weights[used]]
        return used, codes, self._weigh(cells.values[used])

    def _weigh(self, texts: Array) -> Iterator[csr_matrix]:
        blocks = np.cumsum(_lengths(texts)) // _BLOCK_CHARACTERS
        for block in np.split(texts, np.flatnonzero(np.diff(blocks)) + 1):
            yield self._join([t.weigh(_count(block, t.of_parts)) for t in self.terms])

    def _join(self, parts: Sequence[csr_matrix]) -> csr_matrix:
        return csr_matrix(hstack(parts, format="csr") / np.sqrt(len(parts)))


def _lengths(texts: Array) -> Array:
    return np.minimum(np.fromiter(map(len, texts), np.int64), _MAX_LENGTH)


def _form(text: str) -> tuple[float, float, float, bool]:
    length = max(len(text), 1)
    digits, capitals = sum(map(str.isdigit, text)), sum(map(str.isupper, text))
    return np.log(length), digits / length, capitals / length, not text


def _count(texts: Array, of_parts: bool) -> csr_matrix:
    """Count words and pairs of words, or else the runs of 2 to 5 letters in words."""
    cut = [text[:_MAX_LENGTH].lower() for text in texts]
    if not of_parts:
        vectorizer = HashingVectorizer(
            token_pattern=r"[\u3040-\u9fff]|\w+",
            ngram_range=(1, 2),
            n_features=_BUCKETS,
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
    hasher = FeatureHasher(_BUCKETS, input_type="string", alternate_sign=False)
    parts = hasher.transform(map(_parts, places))
    # A product as wide as all buckets would need work space for each of them.
    buckets, narrow = np.unique(parts.indices, return_inverse=True)
    found = uses @ csr_matrix((parts.data, narrow, parts.indptr))
    found.sort_indices()
    spread = found.data, buckets[found.indices], found.indptr
    return csr_matrix(spread, shape=(len(cut), _BUCKETS))


def _parts(word: str) -> list[str]:
    word = f" {word} "
    return [word[i : i + n] for n in range(2, 6) for i in range(len(word) - n + 1)]
