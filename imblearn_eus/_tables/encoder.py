"""The transformer that turns a raw table into numbers."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.saved import FORMAT_VERSION, SavedEstimator
from imblearn_eus._tables import drift
from imblearn_eus._tables.categories import CategoryFeatures
from imblearn_eus._tables.features import (
    DateFeatures,
    Features,
    IntervalFeatures,
    NumberFeatures,
    find_missing,
)
from imblearn_eus._tables.frames import Frame
from imblearn_eus._tables.parsed import ParsedTable
from imblearn_eus._tables.schema import (
    Kinds,
    Parsed,
    Spelling,
    infer_and_parse,
    parse_table,
)
from imblearn_eus._tables.text import TextFeatures

_MAX_DATES_PAIRED = 4


class TableEncoder(TransformerMixin, SavedEstimator):
    """Turn a raw table into finite numbers, by a schema that is learnt and kept.

    X is a pandas, polars or Arrow table, or an array. Its cells may be parsed or
    still text: both give the same result. The labels are never used.

    =========== ================================================================
    numeric     The number, with the median for a missing cell. Durations and
                times of day are seconds. A unit that all cells share is dropped.
    categorical A 0/1 column for each category, or one column for two. Ordered
                categories, ranges and codes also give their rank, and numerous
                ones their frequency.
    date        The trend; the hour, weekday, day and month, where they vary; and
                the days since earlier date columns. Times are in UTC.
    text        The main directions of its TF-IDF, its length, and its shares of
                digits and capitals.
    dropped     Identifiers, empty columns and constant text.
    =========== ================================================================

    A column that has missing cells in ``fit`` also gets a 0/1 column for them.

    In ``transform``, columns are found by name and extra ones are ignored. A cell
    that cannot be read raises a ValueError that names its column and row. Many unseen
    categories, or a column that has become empty, give a ``SchemaDriftWarning``.

    Parameters
    ----------
    kinds : mapping from column name to str, default=None
        The kind of some columns, from those above. The rest are inferred.
    decimal, thousands : str, default=None
        The marks in numbers that are text. None infers them, if only one reading
        fits the whole table.
    date_format : str, default=None
        The ``strptime`` format of dates that are text. None infers it likewise.
    missing : sequence of str, default=()
        Marks of a missing cell, such as "?" or "-999", beside "", "NA" and the like.
    standardize : bool, default=False
        Standardise the outputs. Those for categories and missing cells stay 0 or 1,
        or a rare category would swamp the distances.
    max_categories : int, default=32
        The most 0/1 columns for the categories of one column. The commonest get them.
    n_components : int, default=32
        The most directions for one column of text.

    Attributes
    ----------
    columns_ : dict
        How each column was read: its kind, and the reason if it was dropped.
    feature_sources_ : dict
        The name of the column that each output comes from, by the output's name.
    source_indices_ : ndarray of shape (n_features_out,)
        The same, as places in ``columns_``.
    sparse_source_indices_ : ndarray
        Likewise for the sparse outputs of :meth:`parse`.
    schema_ : list
        For each column its ``name``, ``kind``, ``detail`` and ``spelling``.
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if all are strings.

    Examples
    --------
    >>> import pandas as pd
    >>> from imblearn_eus import TableEncoder
    >>> X = pd.DataFrame({"age": ["20", "", "40"], "plan": ["a", "b", "a"]})
    >>> encoder = TableEncoder().fit(X)
    >>> encoder.columns_
    {'age': 'numeric', 'plan': 'categorical'}
    >>> encoder.feature_sources_
    {'age': 'age', 'age_missing': 'age', 'plan_b': 'plan'}
    >>> encoder.transform(X)
    array([[20.,  0.,  0.],
           [30.,  1.,  1.],
           [40.,  0.,  0.]])
    """

    __module__ = "imblearn_eus"

    def __init__(
        self,
        *,
        kinds: Kinds | None = None,
        decimal: str | None = None,
        thousands: str | None = None,
        date_format: str | None = None,
        missing: Sequence[str] = (),
        standardize: bool = False,
        max_categories: int = 32,
        n_components: int = 32,
    ) -> None:
        self.kinds = kinds
        self.decimal = decimal
        self.thousands = thousands
        self.date_format = date_format
        self.missing = missing
        self.standardize = standardize
        self.max_categories = max_categories
        self.n_components = n_components

    def fit(self, X: Table, y: object = None) -> "TableEncoder":
        """Learn how to read each column, and its medians, categories or terms."""
        self.fit_parse(X)
        return self

    def fit_transform(self, X: Table, y: object = None) -> Floats:  # type: ignore[override]
        """Fit, and return the encoded rows, reading the cells only once."""
        return self.fit_parse(X).dense()

    def transform(self, X: Table) -> Floats:
        """Return the encoded rows."""
        return self.parse(X).dense()

    def fit_parse(self, X: Table) -> ParsedTable:
        """Fit, and return what :meth:`parse` would."""
        self._check_parameters()
        spelling = Spelling(
            self.decimal, self.thousands, self.date_format, self.missing
        )
        frame = Frame(X)
        if not frame.n_rows:
            raise ValueError("X has no rows.")
        self.schema_, parsed = infer_and_parse(frame, self.kinds or {}, spelling)
        self.n_features_in_, self._has_names = len(frame.names), frame.has_names
        vars(self).pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in frame.names):
            self.feature_names_in_ = np.array(frame.names, dtype=object)
        n_missing = np.array([c.count(find_missing(c)) for c in parsed.values()])
        self._missing_shares = (n_missing + 1) / (frame.n_rows + 2)
        self._features = list(self._learn_features(parsed))
        table = ParsedTable(self.schema_, parsed, self._features, frame.n_rows)
        self._scaling = table.scaling = _scale(table) if self.standardize else None
        self.format_version_ = FORMAT_VERSION
        return table

    def parse(self, X: Table) -> ParsedTable:
        """Read and check all cells, and leave the encoding until it is asked for.

        Returns
        -------
        ParsedTable
            Its ``dense(rows)`` gives those rows of :meth:`transform`, so that a large
            table can be encoded in blocks. Its ``sparse(rows)`` gives further outputs
            for linear models: the TF-IDF of text, and a 0/1 column for every
            recurring category of a column that has more than ``max_categories``.
        """
        check_is_fitted(self)
        frame = Frame(X)
        by_name = self._has_names and frame.has_names
        if not by_name and len(frame.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(frame.names)} features, but {type(self).__name__} is "
                f"expecting {self.n_features_in_} features as input."
            )
        parsed = parse_table(frame, self.schema_, by_name)
        table = ParsedTable(self.schema_, parsed, self._features, frame.n_rows)
        table.scaling = self._scaling
        drift.report(drift.tally_table(table, self._missing_shares))
        return table

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the name of each output."""
        check_is_fitted(self)
        sources = self._input_names(input_features)
        names: dict[str, None] = {}
        for features in self._features:
            for ending in features.names:
                name = sources[features.source] + ending
                while name in names:  # A column may be named as another's output is.
                    name += "_"
                names[name] = None
        return np.array(list(names), dtype=object)

    @property
    def columns_(self) -> dict[Hashable, str]:
        """How each column was read."""
        return {
            c.name: f"dropped ({c.detail})" if c.kind == "dropped" else c.kind
            for c in self.schema_
        }

    @property
    def feature_sources_(self) -> dict[str, Hashable]:
        """The column that each output comes from."""
        sources = [self.schema_[place].name for place in self.source_indices_]
        return dict(zip(self.get_feature_names_out(), sources, strict=True))

    @property
    def source_indices_(self) -> Array:
        """The place of the column that each output comes from."""
        widths = [len(features.names) for features in self._features]
        return np.repeat([features.source for features in self._features], widths)

    @property
    def sparse_source_indices_(self) -> Array:
        """The place of the column that each sparse output comes from."""
        widths = [features.n_sparse for features in self._features]
        return np.repeat([features.source for features in self._features], widths)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _check_parameters(self) -> None:
        check_scalar(self.max_categories, "max_categories", Integral, min_val=1)
        check_scalar(self.n_components, "n_components", Integral, min_val=0)
        check_scalar(self.standardize, "standardize", (bool, np.bool_))
        if self.kinds is not None:
            check_scalar(self.kinds, "kinds", Mapping)

    def _learn_features(self, parsed: Parsed) -> Iterator[Features]:
        dates = [place for place in parsed if self.schema_[place].kind == "date"]
        pairs = list(combinations(dates[:_MAX_DATES_PAIRED], 2))
        for place, cells in parsed.items():
            column = self.schema_[place]
            if column.kind == "numeric":
                yield NumberFeatures(place, cells)
            elif column.kind == "categorical":
                yield CategoryFeatures(
                    place, cells, column.keep_case, self.max_categories
                )
            elif column.kind == "text":
                yield TextFeatures(place, cells, self.n_components)
            else:
                yield DateFeatures(place, cells)
                starts = (start for start, end in pairs if end == place)
                yield from (IntervalFeatures(place, start, parsed) for start in starts)

    def _input_names(self, given: ArrayLike | None) -> list[str]:
        prefix = "" if self._has_names else "x"
        names = [f"{prefix}{column.name}" for column in self.schema_]
        if given is None:
            return names
        given = [str(name) for name in np.asarray(given, dtype=object)]
        if hasattr(self, "feature_names_in_") and given != names:
            raise ValueError("input_features is not equal to feature_names_in_.")
        if len(given) != len(names):
            raise ValueError(
                "input_features should have length equal to the number of features "
                f"({len(names)}), not {len(given)}."
            )
        return given


def _scale(table: ParsedTable) -> tuple[Floats, Floats]:
    """Return the mean and the spread of each output, but 0 and 1 for the 0/1 ones."""
    scaler = StandardScaler()
    for block in table.blocks():
        scaler.partial_fit(table.dense(block))
    is_flag = [
        place >= len(features.names) - features.n_flags
        for features, _ in table.prepared
        for place in range(len(features.names))
    ]
    return np.where(is_flag, 0.0, scaler.mean_), np.where(is_flag, 1.0, scaler.scale_)
