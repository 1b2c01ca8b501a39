"""What a model notes down about its fit, for those who have to vouch for it."""

import datetime as dt
import hashlib
import zlib
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import sklearn
from narwhals.dependencies import get_pandas, is_pandas_dataframe
from scipy import sparse

from imblearn_eus import __version__
from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._data.labels import Target
from imblearn_eus._data.rows import is_frame, take_rows

MANY_SEEN = 0.05  # a share of training rows among new ones that bends the figures

_BLOCK_ROWS = 2**16
_SKETCHED_ROWS = 200


def describe_fit(
    X: Table, y: Any, target: Target, most_cells: int | None
) -> dict[str, Any]:
    """Return the manifest. Only so many cells are hashed, in evenly spaced rows."""
    n_rows, rows = X.shape[0], _hashed_rows(X, most_cells)
    name = getattr(y, "name", None)
    return {
        "label": name if isinstance(name, str) and name else None,
        "rows": int(n_rows),
        "class_rows": target.counts[np.argsort(target.order.positions)].tolist(),
        "table_hash": hash_table(X, rows, target.codes[rows]),
        "hashed_rows": len(rows),
        "date": dt.datetime.now(dt.timezone.utc).date().isoformat(),
        "versions": {
            "imblearn-eus": __version__,
            "scikit-learn": sklearn.__version__,
            "numpy": np.__version__,
        },
    }


def describe_whole(target: Target) -> dict[str, Any]:
    """Return the manifest's counts for the table that weighted rows stand for."""
    counts = np.bincount(target.codes, target.weights).round().astype(np.int64)
    return {
        "rows": int(counts.sum()),
        "class_rows": counts[np.argsort(target.order.positions)].tolist(),
    }


def is_training_table(
    manifest: dict[str, Any], X: Table, codes: Array, most_cells: int | None
) -> bool:
    """Tell whether these rows and class codes are those that the manifest describes."""
    if not hasattr(X, "shape") or X.shape[0] != manifest.get("rows"):
        return False
    X = X.tocsr() if sparse.issparse(X) else X
    rows, dtype = _hashed_rows(X, most_cells), np.min_scalar_type(-codes.max() - 1)
    return hash_table(X, rows, codes[rows].astype(dtype)) == manifest.get("table_hash")


def hash_table(X: Table, rows: Array, codes: Array) -> str:
    """Return a hash of a table's shape, and of some of its rows with their classes."""
    digest = hashlib.sha256(str(tuple(map(int, X.shape))).encode() + codes.tobytes())
    for start in range(0, len(rows), _BLOCK_ROWS):
        for part in _arrays(take_rows(X, rows[start : start + _BLOCK_ROWS])):
            if part.dtype.kind in "OT":
                digest.update(ascii(part.tolist()).encode())
            else:
                digest.update(part.tobytes())
    return digest.hexdigest()[:32]


def sketch_rows(encoded: Floats) -> list[int]:
    """Return the hashes of a few rows, or none if other rows could well equal them."""
    distinct = np.unique(hash_rows(encoded))
    if len(distinct) < 0.98 * len(encoded):
        return []
    return list(distinct[:: -(-len(distinct) // _SKETCHED_ROWS)].tolist())


def hash_rows(encoded: Floats) -> Array:
    """Return 32 bits for each row of numbers, whatever their last digits are."""
    rows = np.ascontiguousarray(encoded.clip(-1e30, 1e30), dtype=np.float32)
    return np.fromiter(map(zlib.crc32, rows), np.uint32, len(rows))


def _hashed_rows(X: Table, most_cells: int | None) -> Array:
    n_rows, width = X.shape[0], X.shape[1] if len(X.shape) > 1 else 1
    n_cells = X.nnz if sparse.issparse(X) else n_rows * width
    return np.arange(0, n_rows, n_cells // most_cells + 1 if most_cells else 1)


def _arrays(block: Table) -> list[Array]:
    if sparse.issparse(block):
        return [block.indptr, block.indices, block.data]
    if is_pandas_dataframe(block):
        hashes = partial(get_pandas().util.hash_pandas_object, categorize=False)
        try:
            return [hashes(block, False).to_numpy()]
        except (TypeError, ValueError):  # cells that hold lists
            return [hashes(block.map(str), False).to_numpy()]
    if is_frame(block):
        frame = nw.from_native(block, eager_only=True)
        return [column.to_numpy() for column in frame.iter_columns()]
    return [np.asarray(block)]
