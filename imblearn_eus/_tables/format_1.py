"""The step that turns a table into numbers."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.format_stamp import FORMAT_VERSION, StampedEstimator
from imblearn_eus._tables.old_schema import Columns, parse_columns, to_frame

_MAX_CATEGORIES = 64
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_YEAR = pd.Timedelta(days=365.25)


class TableEncoder(TransformerMixin, StampedEstimator):
    """Encode the named columns of a table as numbers with none missing.

    Parameters
    ----------
    numeric : sequence of column names
        A missing cell becomes the median of the training rows.
    dates : mapping from column name to format
        A date becomes years since 1970, and is then numeric. The format applies to
        cells that are text.
    categorical : sequence of column names
        One 0/1 column per category, of which "missing" is one. Past 64, the rarest
        share a column.
    keep_case : sequence of column names, default=()
        The categorical columns in which "Aa" and "aa" are different values.
    standardize : bool, default=False
        Standardise the numeric and date columns. The 0/1 columns stay as they are,
        or a rare category would swamp the distances.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [20, None, 40], "plan": ["a", "b", "a"]})
    >>> TableEncoder(["age"], {}, ["plan"]).fit_transform(X)
    array([[20.,  1.,  0.],
           [30.,  0.,  1.],
           [40.,  1.,  0.]])
    """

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
        frame = to_frame(X).reset_index(drop=True)
        names = [*self.numeric, *self.dates, *self.categorical]
        if absent := [name for name in names if name not in frame.columns]:
            raise ValueError(f"X lacks the columns {absent}.")
        lists = [*self.numeric], [*self.categorical], [*self.keep_case]
        parsed = parse_columns(frame, Columns(*lists, dict(self.dates)))
        parsed |= {name: (parsed[name] - _EPOCH) / _YEAR for name in self.dates}
        return pd.concat(parsed.values(), axis=1, keys=[str(name) for name in names])
