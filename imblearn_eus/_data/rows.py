"""Checking X and reading rows from it, without ever copying it whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from narwhals.dependencies import (
    is_dask_dataframe,
    is_into_dataframe,
    is_pandas_like_dataframe,
    is_pandas_series,
    is_polars_lazyframe,
    is_pyarrow_table,
)
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import validate_data

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.labels import is_missing

_BLOCK_CELLS = 2**20
LARGEST = 1e150  # its square, summed over features, is still a float


def check_table(estimator: BaseEstimator, X: Table, *, reset: bool) -> Table:
    """Check the shape and column names of X, whatever its cells hold.

    Frames stay frames, sparse formats become CSR, and the rest becomes an array.
    """
    if is_lazy(X):
        raise TypeError(
            f"{type(estimator).__name__} needs X in memory, but got a lazy "
            f"{type(X).__name__}. Call its collect() or compute() first. "
            "AutoEUSClassifier fits lazy frames of any size."
        )
    if isinstance(X, np.memmap):
        X = np.asarray(X)
    if isinstance(X, list | tuple):
        array = np.asarray(X)  # would turn numbers into text, beside any text
        X = np.array(X, dtype=object) if array.dtype.kind == "U" else array
    indexable = is_frame(X) or (type(X) is np.ndarray and X.dtype.kind != "c")
    if not (indexable and len(X.shape) == 2 and all(X.shape)):
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X


def column_names(X: Table) -> list[str] | None:
    """Return the names of a frame's columns, if they are all text."""
    names = frame_columns(X)
    named = names and all(isinstance(name, str) for name in names)
    return list(map(str, names)) if named else None


def check_column_names(X: Table, expected: list[str] | None) -> None:
    """Refuse a frame whose columns are not the expected ones, in their order."""
    if expected is not None and (found := column_names(X)) not in (None, expected):
        raise ValueError(
            "The feature names should match those that were passed during fit, in "
            f"the same order: {expected}, not {found}."
        )


def check_numeric(X: Table) -> Table:
    """Refuse text, NaN and infinity in any row. A small frame becomes an array."""
    if _plainly_finite(X.data if sparse.issparse(X) else X):
        return X
    if sparse.issparse(X):
        _checked_floats(X.data[:, np.newaxis])
        return X
    for rows in _blocks(X):
        block = _checked_floats(take_rows(X, rows))
    return block if len(block) == len(X) else X


def take_rows(X: Table, rows: Array | slice) -> Table:
    """Return some rows in the container of X."""
    if isinstance(X, np.ndarray):
        if X.flags.c_contiguous and not isinstance(rows, slice):
            return X.take(rows, axis=0)  # several times as fast
        return X[rows]
    if is_pandas_like_dataframe(X) or is_pandas_series(X):
        return X.iloc[rows]
    if is_pyarrow_table(X) and not isinstance(rows, slice):
        return X.take(rows)
    part = X[rows]
    if sparse.issparse(part) and max(part.nnz, *part.shape) < 2**31:
        # libsvm and liblinear refuse 64-bit indices.
        part.indices = part.indices.astype(np.int32, copy=False)
        part.indptr = part.indptr.astype(np.int32, copy=False)
    return part


def dense_rows(X: Table, rows: Array | slice = slice(None)) -> Floats:
    """Return some rows of checked numeric data as a float64 array."""
    part = take_rows(X, rows)
    if sparse.issparse(part):
        part = part.toarray()
    return np.ascontiguousarray(part, dtype=np.float64)


def numeric_rows(X: Table, rows: Array | slice = slice(None)) -> Table:
    """Return some rows of checked numeric data as float64; sparse ones stay so."""
    if sparse.issparse(X):
        return take_rows(X, rows).astype(np.float64)
    return dense_rows(X, rows)


def non_finite_rows(X: Table) -> Array:
    """Return, for each column, its first rows with a missing and an infinite cell."""
    if _plainly_finite(X.data if sparse.issparse(X) else X):
        return np.empty(0, dtype=np.intp)
    if sparse.issparse(X):
        cells = np.flatnonzero(~np.isfinite(X.data))
        kinds = 2 * X.indices[cells].astype(np.int64) + np.isinf(X.data[cells])
        cells = cells[np.unique(kinds, return_index=True)[1]]
        return np.unique(X.indptr.searchsorted(cells, side="right") - 1)
    found = []
    for j in range(X.shape[1]):
        column = frame_column(X, j)
        if column.dtype.kind == "f":
            masks = [np.isnan(column), np.isinf(column)]
        elif column.dtype.kind == "O":
            masks = [np.array([test(c) for c in column]) for test in _CELL_TESTS]
        else:
            continue
        found += [mask.argmax() for mask in masks if mask.any()]
    return np.unique(np.array(found, dtype=np.intp))


_CELL_TESTS = is_missing, lambda cell: isinstance(cell, float) and np.isinf(cell)


def is_frame(X: Table) -> bool:
    """Tell whether X is a table of pandas, polars, Arrow or a library like them."""
    return bool(is_into_dataframe(X))


def is_lazy(X: Table) -> bool:
    """Tell whether X is a Dask DataFrame or a polars LazyFrame."""
    return bool(is_dask_dataframe(X) or is_polars_lazyframe(X))


def frame_columns(X: Table) -> list[Any]:
    """Return the names of a frame's columns, of whatever type; none for a matrix."""
    if not is_frame(X):
        return []
    return list(X.column_names if is_pyarrow_table(X) else X.columns)


def frame_column(X: Table, place: int) -> Array:
    """Return one column of a frame or an array as an array."""
    if is_pandas_like_dataframe(X):
        return np.asarray(X.iloc[:, place])
    return np.asarray(X.column(place) if is_pyarrow_table(X) else X[:, place])


def _blocks(X: Table) -> Iterator[slice]:
    yield from gen_batches(X.shape[0], max(_BLOCK_CELLS // X.shape[1], 1))


def _plainly_finite(X: Table) -> bool:
    """Clear a numeric array in one pass at memory speed. False means look closer."""
    if not isinstance(X, np.ndarray) or X.dtype.kind not in "biuf":
        return False
    if X.dtype.kind != "f":
        return True
    if not X.flags.forc:
        return False
    cells = X.ravel(order="K")
    with np.errstate(all="ignore"):
        return float(cells @ cells) < LARGEST**2


def _floats(block: Table) -> Floats:
    with np.errstate(over="ignore"):
        return dense_rows(
            check_array(
                block, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False
            )
        )


def _holds_numbers(column: Array) -> bool:
    try:
        _floats(column[:, np.newaxis])
    except (TypeError, ValueError):
        return False
    return column.dtype.kind not in "mM"


def _checked_floats(block: Table) -> Floats:
    try:
        floats = _floats(block if is_frame(block) else np.asarray(block))
    except (TypeError, ValueError) as error:
        names = enumerate(frame_columns(block))
        if bad := [n for j, n in names if not _holds_numbers(frame_column(block, j))]:
            raise ValueError(
                f"The columns {bad} do not hold numbers, which an SVM needs. Encode "
                "or drop them first, for example with a ColumnTransformer."
            ) from error
        raise
    if not (largest := np.abs(floats).max()) <= LARGEST:
        what = "NaN" if np.isnan(largest) else "infinity or too large a value"
        raise ValueError(
            f"Input X contains {what}, which an SVM cannot use. Impute or drop such "
            "cells first, for example with SimpleImputer in a pipeline."
        )
    return floats
