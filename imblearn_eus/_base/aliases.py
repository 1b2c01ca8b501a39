"""Type aliases shared by every layer."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.RandomState | None

# These two are duck-typed, as in scikit-learn.
Table: TypeAlias = Any  # an array, a sparse matrix, or a pandas or polars frame
Estimator: TypeAlias = Any
