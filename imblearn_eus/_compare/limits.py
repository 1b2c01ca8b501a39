"""Why a built-in method cannot run on a data set, or should not unless it is named."""

from importlib.util import find_spec

from scipy.sparse import issparse

from imblearn_eus._compare.dataset import SplitDataset
from imblearn_eus._compare.methods import Method
from imblearn_eus._data.labels import MAX_SVM_CLASSES
from imblearn_eus._svm.diagnostics import warn_if_too_large

_SLOW_SVM_ROWS = 10_000


def why_impossible(method: Method, data: SplitDataset) -> str | None:
    """Say why a method would fail on a data set, if it would."""
    fewest = data.training_counts.min(axis=0)
    most_classes = 2 if method.two_classes else MAX_SVM_CLASSES
    if len(fewest) > most_classes:
        limit = "two" if method.two_classes else f"at most {most_classes}"
        return f"it takes {limit} classes, and there are {len(fewest):,}"
    if method.dense_only and issparse(data.X):
        return "it needs dense rows, such as X.toarray(), and X is sparse"
    if fewest[code := fewest.argmin()] < method.min_rows:
        return (
            f"it needs {method.min_rows} training rows of each class, and a fold "
            f"has {fewest[code]} of the {data.target.counts[code]} rows of "
            f"{data.target.order.by_code.tolist()[code]!r}"
        )
    if (groups := data.fewest_groups) and groups < method.min_groups:
        return (
            f"its own folds need each class in {method.min_groups} groups, and a "
            f"fold's training rows have a class in {groups}"
        )
    return None


def why_not_by_default(method: Method, data: SplitDataset) -> str | None:
    """Say why a method that nobody has named is left out, if it is."""
    if method.needs_lightgbm and find_spec("lightgbm") is None:
        return "LightGBM is missing; pip install 'imblearn-eus[auto]' brings it"
    return why_impossible(method, data) or _why_slow(method, data)


def warn_of_size(name: str, method: Method, data: SplitDataset) -> None:
    """Warn now of a fit that may take hours. Its own warning would come after it."""
    warn_if_too_large(_count_svm_rows(method, data), f"Consider leaving out {name}.")


def _why_slow(method: Method, data: SplitDataset) -> str | None:
    if (rows := _count_svm_rows(method, data)) <= _SLOW_SVM_ROWS:
        return None
    return (
        f"an SVM on {rows:,} rows is slow, so above {_SLOW_SVM_ROWS:,} it runs only "
        "when it is named"
    )


def _count_svm_rows(method: Method, data: SplitDataset) -> int:
    """Return the most rows that one SVM gets, before any over-sampling."""
    counts = data.training_counts
    if method.svm_rows == "balanced":
        return int(counts.min(axis=1).max() * counts.shape[1])
    return int(counts.sum(axis=1).max()) if method.svm_rows else 0
