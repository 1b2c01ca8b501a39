"""A fitted model of a table: how it reads new rows, explains them and finds drift."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from imblearn_eus._base.aliases import Array, Estimator, Floats, Table
from imblearn_eus._base.checks import require
from imblearn_eus._base.process_state import predicting
from imblearn_eus._base.user_warnings import collect_warnings
from imblearn_eus._data.batches import map_blocks
from imblearn_eus._data.manifest import hash_rows
from imblearn_eus._estimators.history import BaseHistoryClassifier
from imblearn_eus._model.encoded import EncodedRows, Scaler
from imblearn_eus._model.histograms import (
    FEWEST_CHECKED,
    GrossChanges,
    Histograms,
    tabulate_drift,
)
from imblearn_eus._model.history import History, KnownRows
from imblearn_eus._model.one_record import read_record
from imblearn_eus._model.reader import (
    Parsed,
    ParsedMatrix,
    Reader,
    encode,
)
from imblearn_eus._model.reasons import (
    Explainer,
    Reference,
    choose_classes,
)
from imblearn_eus._tables import drift
from imblearn_eus._tables.encoder import TableEncoder
from imblearn_eus._tables.encoding import ParsedTable
from imblearn_eus._tables.frames import is_empty


class BaseTableClassifier(BaseHistoryClassifier):
    """A classifier that encodes raw rows itself, and so can speak of their columns."""

    _reader: Reader
    _scaler: Scaler
    _reference: Reference
    _histograms: Histograms | None = None

    def explain(self, X: Table, label: Any = None) -> Any:
        """Return each source column's part in each row's score.

        A part is how far the row's value in that column moves the score from that of
        typical training rows. The built-in families are taken apart directly. With a
        family or an encoder of your own, Shapley values are sampled, which takes up to
        a thousand predictions a row, or eight a column if that is more.

        Parameters
        ----------
        X : table, array-like or sparse matrix of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given; or a dict, or a list of dicts.
        label : label or array-like of shape (n_samples,), default=None
            The class that a positive part speaks for, or one for each row. With two
            classes, None means ``classes_[1]``, as in ``decision_function``.

        Returns
        -------
        pandas.DataFrame of shape (n_samples, n_features + 1)
            A column for each column seen in ``fit``, and then ``baseline``. Each row
            adds up to the class's ``decision_function``.
        """
        explainer, X = self._explainer(), self._reader.accept(X)
        require("auto", "pandas")
        if is_empty(X):
            return explainer.to_frame(np.empty((0, len(explainer.names) + 1)), X)
        codes = choose_classes(label, self._order, X.shape[0])
        stacks = codes if len(self._stacks) > 1 else np.zeros_like(codes)
        parts = explainer.explain(X, stacks)
        if self._history is not None:
            with collect_warnings():  # The table is read a second time.
                own = self._map_rows(X, self._explain_history)
            sources = [part.source for part in self._history.parts]
            parts[:, sources] += own[np.arange(len(own)), :, stacks]
        if self._row_costs is not None:
            with collect_warnings():
                own = self._map_rows(X, self._explain_costs)
            encoding = self._reader.encoder._encoding  # type: ignore[union-attr]
            for place, part in zip(self._row_costs.places, own.T, strict=True):
                parts[:, encoding.sources[place]] += part
        parts[codes != stacks] *= -1
        return explainer.to_frame(parts, X)

    def drift(self, X: Table) -> Any:
        """Tell which columns of new rows are distributed unlike the training rows.

        Parameters
        ----------
        X : table, array-like or sparse matrix of shape (n_samples, n_features)
            Rows with the columns that ``fit`` was given. They need no labels.

        Returns
        -------
        pandas.DataFrame
            A row for each column, and then ``score``. ``psi`` is the population
            stability index. ``drifted`` is true if that is 0.1 or more and the change
            is beyond chance, for a batch of this size and for so many columns.
            ``detail`` then says what has changed most.
        """
        check_is_fitted(self)
        require("auto", "pandas")
        if self._histograms is None and isinstance(self._reader.encoder, TableEncoder):
            raise ValueError(
                "This model was fitted by an earlier release, which kept no histograms "
                "of its columns. Fit it again to use drift."
            )
        if is_empty(X := self._reader.accept(X)):
            raise ValueError("X has no rows.")
        with collect_warnings():  # The table that is returned says it all.
            table = self._reader.parse(X, quickly=False)

        def probabilities(block: EncodedRows | KnownRows) -> Floats:
            return self._probabilities(block)[:, self._order.positions[0]]

        # These rows get a history only if the held-out rows had one.
        is_recalibrated = "is_recalibrated" in getattr(self, "_manifest", {})
        history = self._history if is_recalibrated else None
        with collect_warnings():
            new = self._map_parsed(X, table, history, probabilities)
        _, _, old, weights = self._held_out_answers()[:4]
        return tabulate_drift(self._histograms, table, old[:, 0], weights, new)

    @property
    def feature_importances_(self) -> Floats:
        """Each source column's share of the permutation importance."""
        return self._explainer().widen(np.array([*self._named_importances().values()]))

    @property
    def encoder_(self) -> Estimator | None:
        """The fitted encoder; None if sparse X needed none."""
        check_is_fitted(self)
        return self._reader.public

    @property
    def columns_(self) -> dict[Any, str]:
        """How each column was read."""
        check_is_fitted(self)
        if isinstance(encoder := self._reader.encoder, TableEncoder):
            return encoder.columns_
        return dict.fromkeys(range(encoder.n_columns), "numeric")

    def _map_rows(self, X: Table, method: Callable[[Table], Array]) -> Array:
        if type(X) is dict and hasattr(self, "_stacks"):
            parts = self._reader, self._scaler, self._stacks, self._history
            if (row := read_record(X, *parts)) is not None:
                return method(row)
        check_is_fitted(self)

        with predicting():
            if is_empty(X := self._reader.accept(X)):
                return method(self._reference.encoded[:1])[:0]
            table = self._reader.parse(X)
            if isinstance(table, ParsedTable) and len(table) >= FEWEST_CHECKED:
                self._warn_of_gross_changes(table)
            return self._map_parsed(X, table, self._history, method)

    def _map_parsed(
        self,
        X: Table,
        table: Parsed,
        history: History | None,
        method: Callable[[Table], Array],
    ) -> Array:
        def answer(rows: Array) -> Array:
            block = slice(rows[0], rows[-1] + 1)
            encoded = encode(table, block, self._scaler)
            return method(
                encoded if found is None else KnownRows(encoded, found[block])
            )

        found = None
        if history is not None and not isinstance(table, ParsedMatrix):
            found = history.find(X.toarray() if issparse(X) else X, table)
        return map_blocks(answer, np.arange(len(table)), self.n_jobs, None)

    def _share_seen(self, X: Table) -> float:
        if not (sketch := getattr(self, "_manifest", {}).get("row_hashes")):
            return 0.0
        with collect_warnings():
            hashes = self._map_rows(X, lambda block: hash_rows(self._numbers(block)))
        n_found = float(np.isin(sketch, hashes).sum())
        # Some of a new table's hashes match by chance, and some rows are entered twice.
        n_found -= 2 + len(sketch) * len(hashes) / 2**32
        share = n_found / len(sketch) * self._manifest["rows"] / len(hashes)
        return float(np.clip(share, 0, 1))

    def _warn_of_gross_changes(self, table: ParsedTable) -> None:
        if self._histograms is not None:
            shares = None if self._importance is None else self._importance.shares
            drift.report([GrossChanges.count(self._histograms, table, shares)])

    def _explainer(self) -> Explainer:
        check_is_fitted(self)
        slopes = self._class_decision.slopes if len(self._stacks) > 1 else np.ones(1)
        parts = self._reader, self._reference, self._stacks, slopes
        flat = copy(self)
        flat._row_costs = None  # ``explain`` credits them to their columns.
        return Explainer(*parts, flat._scores, self.n_jobs)

    def _explain_costs(self, block: EncodedRows | KnownRows) -> Floats:
        """Return what each row's two costs, in turn, add to its decision."""
        assert self._row_costs is not None
        costs = self._row_costs(self._numbers(block))
        usual = np.where([True, False], costs, self._typical_costs(self._row_costs))
        first, both = self._break_even(usual), self._break_even(costs)
        return np.column_stack([self.threshold_ - first, first - both])

    def _named_importances(self) -> dict[Any, float]:
        explainer = self._explainer()
        if self._importance is None:
            sizes = explainer.importances(self._history_sizes)
        else:
            sizes = self._importance.shares
        return dict(zip(explainer.names, sizes, strict=True))

    def _locate_number(self, name: str) -> tuple[int, float, float]:
        return self._reader.locate_number(name, f"The objective {self.objective!r}")

    def _numbers(self, block: EncodedRows | KnownRows) -> Floats:
        return (block.encoded if isinstance(block, KnownRows) else block).dense

    def _quantiles(self) -> Floats:
        return self._scaler.knots.T
