"""The warnings of this package, each with a class so that it can be filtered.

Examples
--------
>>> import warnings
>>> from imblearn_eus.exceptions import DistantRowsWarning
>>> with warnings.catch_warnings():
...     warnings.simplefilter("error", DistantRowsWarning)
"""

__all__ = [
    "CellWarning",
    "DistantRowsWarning",
    "DuplicateRowsWarning",
    "FeatureScaleWarning",
    "LabelLeakWarning",
    "ObjectiveWarning",
    "ProblemSizeWarning",
    "ResampledRowsWarning",
    "SchemaDriftWarning",
]


class FeatureScaleWarning(UserWarning):
    """One or two features swamp the distances that an RBF kernel sees."""


class DistantRowsWarning(UserWarning):
    """Most rows of a batch lie far from the rows that the model was fitted on."""


class ProblemSizeWarning(UserWarning):
    """An SVM is about to be fitted on more rows than it handles in good time."""


class CellWarning(UserWarning):
    """Some cells of a table count as missing, or may not be read as they were meant."""


class SchemaDriftWarning(UserWarning):
    """A column of new rows has unseen categories or gaps, or has changed grossly."""


class LabelLeakWarning(UserWarning):
    """One column alone gives the label away, so it may be known only afterwards."""


class ResampledRowsWarning(UserWarning):
    """Rows were made from others, as by SMOTE, which flatters the held-out scores."""


class DuplicateRowsWarning(UserWarning):
    """A splitter puts copies of a row on both sides, which flatters the scores."""


class ObjectiveWarning(UserWarning):
    """An objective cannot be met, or its threshold flags no row or nearly all."""
