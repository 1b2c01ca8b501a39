"""The encoder inside pipelines that were saved in format 1, with its cell parsers.

Saved models must go on answering as they did, so nothing here may change.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import (
    is_datetime64_any_dtype,
    is_numeric_dtype,
    is_timedelta64_dtype,
)
from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.saved import FORMAT_VERSION, SavedEstimator
from imblearn_eus._tables.cells import Cells, tidy

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})
_TRUTH = {"true": "1", "false": "0"}
_MAX_CATEGORIES = 64
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_YEAR = pd.Timedelta(days=365.25)


class TableEncoder(TransformerMixin, SavedEstimator):
    """Encode the named columns of a table as numbers with none missing."""

    def __init__(
        self,
        numeric: Sequence[Hashable],
        dates: Mapping[Hashable, str],
        categorical: Sequence[Hashable],
        *,
        keep_case: Sequence[Hashable] = (),
        standardize: bool = False,
    ) -> None:
        self.numeric = numeric
        self.dates = dates
        self.categorical = categorical
        self.keep_case = keep_case
        self.standardize = standardize

    def fit(self, X: Table, y: object = None) -> "TableEncoder":
        """Learn the medians, scales and categories."""
        numbers = make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True),
            StandardScaler() if self.standardize else "passthrough",
        )
        categories = OneHotEncoder(
            handle_unknown="infrequent_if_exist",
            max_categories=_MAX_CATEGORIES,
            sparse_output=False,
        )
        table = self._parse(X)
        places, split = list(range(table.shape[1])), len([*self.numeric, *self.dates])
        self.transformer_ = ColumnTransformer(
            [
                ("number", numbers, places[:split]),
                ("category", categories, places[split:]),
            ]
        ).fit(table)
        self.format_version_ = FORMAT_VERSION
        return self

    def transform(self, X: Table) -> Floats:
        """Return the encoded rows."""
        check_is_fitted(self)
        return np.asarray(self.transformer_.transform(self._parse(X)), dtype=float)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return the name of each encoded column."""
        check_is_fitted(self)
        return np.asarray(self.transformer_.get_feature_names_out())

    def _parse(self, X: Table) -> pd.DataFrame:
        if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):
            X = {name: X[name].to_numpy() for name in X.columns}
        frame = pd.DataFrame(X).reset_index(drop=True)
        names = [*self.numeric, *self.dates, *self.categorical]
        if absent := [name for name in names if name not in frame.columns]:
            raise ValueError(f"X lacks the columns {absent}.")
        parsed = [
            *(_numbers(frame[name]) for name in self.numeric),
            *(_years(frame[name], form) for name, form in self.dates.items()),
            *(_categories(frame[n], n in self.keep_case) for n in self.categorical),
        ]
        return pd.concat(parsed, axis=1, keys=[str(name) for name in names])


def _text(cells: pd.Series) -> pd.Series:
    text = _map_distinct(cells, lambda cell: tidy(str(cell)))
    return _map_distinct(text, lambda cell: None if cell.lower() in _MISSING else cell)


def _categories(cells: pd.Series, keep_case: bool) -> pd.Series:
    text = _text(cells) if keep_case else _map_distinct(_text(cells), str.lower)
    text = _map_distinct(text, lambda cell: cell.removesuffix(".0"))
    return text.where(text.notna(), "")


def _numbers(cells: pd.Series) -> pd.Series:
    if is_timedelta64_dtype(cells):
        return cells.dt.total_seconds()
    numbers = cells
    if not is_numeric_dtype(cells):
        cells = _text(cells)
        plain = _map_distinct(
            cells, lambda c: _TRUTH.get(c.lower(), c.replace("\N{MINUS SIGN}", "-"))
        )
        numbers = pd.to_numeric(plain, errors="coerce")
    numbers = numbers.astype(float)
    _check_read(cells, np.isfinite(numbers), "is not a finite number")
    return numbers


def _years(cells: pd.Series, date_format: str) -> pd.Series:
    cells = cells if is_datetime64_any_dtype(cells) else _text(cells)
    dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
    _check_read(cells, dates.notna(), "cannot be read as a date")
    return (dates - _EPOCH) / _YEAR


def _map_distinct(cells: pd.Series, change: Callable[[str], str | None]) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    changed = np.array([*map(change, distinct), None], dtype=object)  # code -1: None
    return pd.Series(changed[codes], index=cells.index, name=cells.name, dtype=object)


def _check_read(cells: pd.Series, read: pd.Series, problem: str) -> None:
    bad = (cells.notna() & ~read).to_numpy()
    Cells(cells.name, cells.array).refuse(bad, problem, "type")
