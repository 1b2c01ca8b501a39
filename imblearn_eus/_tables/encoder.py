"""The transformer that turns a raw table into numbers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.saved import FORMAT_VERSION, SavedEstimator
from imblearn_eus._tables.cells import Fault, report
from imblearn_eus._tables.columns import Column, Limits, Spelling
from imblearn_eus._tables.encoding import Encoding, ParsedTable
from imblearn_eus._tables.frames import Frame, as_table
from imblearn_eus._tables.inference import Kinds, infer_table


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

    A column that has missing cells in ``fit`` also gets a 0/1 column for them. So does
    each word that recurs among numbers or dates. A stray cell counts as missing, with
    a ``CellWarning``. Categories that differ only in case count as one, with that
    warning, unless their type is categorical. More than a tenth of a column in another
    unit or order is an error.

    In ``transform``, columns are found by name and extra ones are ignored. One
    ValueError lists the cells that do not fit their columns. Many unseen categories,
    or a column that has become empty, give a ``SchemaDriftWarning``. The number 3
    matches the category "03", unless "3" was one too. A new word is missing, with a
    ``CellWarning``, in a column that had words in ``fit``.

    Parameters
    ----------
    kinds : mapping from column name to str, default=None
        The kind of some columns, from those above. The rest are inferred.
    decimal, thousands : str, default=None
        The marks in numbers that are text. None infers them for each column, and
        raises an error if two readings fit.
    date_format : str, default=None
        The ``strptime`` format of dates that are text. None infers it likewise.
    missing : sequence of str, default=()
        Marks of a missing cell, such as "-999", beside "", "?", "NA" and the like.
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
    _predictor = ("_encoding",)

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
        self._fit_parse(X)
        return self

    def fit_transform(self, X: Table, y: object = None) -> Floats:  # type: ignore[override]
        """Fit, and return the encoded rows, reading the cells only once."""
        return self._fit_parse(X).dense()

    def transform(self, X: Table) -> Floats:
        """Return the encoded rows."""
        return self._parse(X).dense()

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the name of each output."""
        check_is_fitted(self)
        sources = self._input_names(input_features)
        names: dict[str, None] = {}
        for output in self._encoding.outputs:
            name = sources[output.source] + output.suffix
            while name in names:  # A column may be named as another's output is.
                name += "_"
            names[name] = None
        return np.array(list(names), dtype=object)

    @property
    def columns_(self) -> dict[Hashable, str]:
        """How each column was read."""
        return {
            c.name: f"dropped ({c.detail})" if c.kind == "dropped" else c.kind
            for c in self._encoding.columns
        }

    @property
    def feature_sources_(self) -> dict[str, Hashable]:
        """The column that each output comes from."""
        sources = [self._encoding.columns[p].name for p in self._encoding.sources]
        return dict(zip(self.get_feature_names_out(), sources, strict=True))

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in ``fit``."""
        return len(self._encoding.columns)

    @property
    def feature_names_in_(self) -> Array:
        """Their names, if all are strings."""
        names = [column.name for column in self._encoding.columns]
        if not all(isinstance(name, str) for name in names):
            raise AttributeError("The columns in fit were not all named by strings.")
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _sections(self) -> dict[str, dict[str, Any]]:
        """Keep no cell readable in the columns that the commands pass as ``kinds``."""
        sections = super()._sections()
        if type(self.kinds) is dict:
            sections["parameters"]["kinds"] = {
                name: kind.hash_words() if isinstance(kind, Column) else kind
                for name, kind in self.kinds.items()
            }
        return sections

    def _fit_parse(self, X: Table) -> ParsedTable:
        """Fit, and return the table, of which any rows can then be encoded."""
        check_scalar(self.max_categories, "max_categories", Integral, min_val=1)
        check_scalar(self.n_components, "n_components", Integral, min_val=0)
        check_scalar(self.standardize, "standardize", (bool, np.bool_))
        kinds = check_scalar({} if self.kinds is None else self.kinds, "kinds", Mapping)
        frame, faults = Frame(as_table(X)), list[Fault]()
        if not frame.n_rows:
            raise ValueError("X has no rows.")
        marks = self.decimal, self.thousands, self.date_format, self.missing
        columns, parsed = infer_table(frame, kinds, Spelling(*marks), faults)
        report(faults)
        limits = Limits(self.max_categories, self.n_components)
        for place, cells in parsed.items():
            share = (cells.count(cells.find_missing()) + 1) / (frame.n_rows + 2)
            learnt = columns[place].learn(place, parsed, limits)
            columns[place] = replace(learnt, missing_share=share)
        encoding = Encoding(tuple(columns), frame.has_names)
        table = ParsedTable(encoding, parsed, frame.n_rows)
        if self.standardize:
            table.encoding = _standardize(table)
        self._encoding, self.format_version_ = table.encoding, FORMAT_VERSION
        return table

    def _parse(self, X: Table) -> ParsedTable:
        check_is_fitted(self)
        return self._encoding.parse(X, type(self).__name__)

    def _input_names(self, given: ArrayLike | None) -> list[str]:
        prefix = "" if self._encoding.has_names else "x"
        names = [f"{prefix}{column.name}" for column in self._encoding.columns]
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


def _standardize(table: ParsedTable) -> Encoding:
    """Return the encoding with each output's mean and spread, but for the 0/1 ones."""
    scaler = StandardScaler()
    for block in table.blocks():
        scaler.partial_fit(table.dense(block))
    is_flag = [output.is_flag for output in table.encoding.outputs]
    mean, scale = (
        np.where(is_flag, 0, scaler.mean_),
        np.where(is_flag, 1, scaler.scale_),
    )
    return replace(table.encoding, mean=mean, scale=scale)
