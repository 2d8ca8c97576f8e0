"""Short names for the array types that the estimators pass around, and two steps on them.

NumPy's own `nan_to_num` and `isin` take ten times as long on the few rows of a single job.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


def or_else(values: Floats, default: float | Floats) -> Floats:
    """The values, with the default in place of NaN."""
    return np.where(np.isnan(values), default, values)


def is_among(values: Floats, rising: Floats) -> Mask:
    """Which values are in a sorted array."""
    return rising.searchsorted(values, side="right") > rising.searchsorted(values)
