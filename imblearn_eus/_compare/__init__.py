"""Comparing ways of handling imbalance on the same folds."""

from imblearn_eus._compare.api import compare, compare_datasets

__all__ = ["compare", "compare_datasets"]
