"""Where Bethaz et al. (2022) cut values: outliers off the ends, and each node's values in two.

A value equal to a node's edge is on the lower side.
"""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from hierrun.models.arrays import Floats, Integers

# Takes sorted values with at least two distinct ones, and the least share for each side.
EdgeFinder = Callable[[Floats, float], float]
Cleaning = Literal["none", "iqr", "p95", "p99"]

RULE_NAMES: dict[Cleaning, str] = {"none": "none", "iqr": "IQR", "p95": "5-95%", "p99": "1-99%"}
_TAILS = {"p95": 0.05, "p99": 0.01}


def outlier_bounds(y: Floats, rule: Cleaning) -> tuple[float, float]:
    """The least and greatest value that the rule keeps."""
    if rule == "none":
        return -np.inf, np.inf
    if rule == "iqr":
        first, third = np.quantile(y, [0.25, 0.75])
        return first - 1.5 * (third - first), third + 1.5 * (third - first)
    low, high = np.quantile(y, [_TAILS[rule], 1 - _TAILS[rule]])
    return low, high


def least_side(count: int, min_share: float) -> int:
    """How many values each side must hold. An odd count cannot be halved, hence the cap."""
    return min(math.ceil(round(count * min_share, 9)), count // 2)


def two_means(values: Floats, min_share: float) -> float:
    """Constrained 2-means, solved exactly by scanning prefix sums."""
    sizes = _legal_sizes(values, min_share)
    lower_sums = np.cumsum(values - values.mean())[sizes - 1]
    # The least spread within the sides is the greatest spread between them.
    between = lower_sums**2 / (sizes * (len(values) - sizes))
    return float(values[sizes[np.argmax(between)] - 1])


def balanced(values: Floats, min_share: float) -> float:
    """As near to equal halves as ties allow."""
    return _nearest_edge(values, _legal_sizes(values, min_share), len(values) / 2)


def _library_two_means(values: Floats, min_share: float) -> float:
    """Constrained 2-means by the k-means-constrained package, which searches from random starts."""
    from k_means_constrained import KMeansConstrained

    # The package rounds distances to thousandths, so the values need a wide scale.
    scaled = 1000 * (values - values[0]) / (values[-1] - values[0])
    size_min = max(1, least_side(len(values), min_share))
    labels = KMeansConstrained(2, size_min=size_min, random_state=0).fit_predict(scaled[:, None])
    lower = min((0, 1), key=lambda label: scaled[labels == label].mean())
    return _nearest_edge(values, _legal_sizes(values, min_share), np.sum(labels == lower))


EDGE_FINDERS: dict[str, EdgeFinder] = {
    "kmeans": two_means,
    "balanced": balanced,
    "kmeans-constrained": _library_two_means,
}


def _legal_sizes(values: Floats, min_share: float) -> Integers:
    """Sizes of the lower side that part no ties and keep the share, or else come nearest to it."""
    sizes = np.flatnonzero(np.diff(values)) + 1
    smaller_side = np.minimum(sizes, len(values) - sizes)
    legal: Integers = sizes[
        smaller_side >= min(least_side(len(values), min_share), smaller_side.max())
    ]
    return legal


def _nearest_edge(values: Floats, sizes: Integers, wanted_size: float) -> float:
    return float(values[sizes[np.argmin(np.abs(sizes - wanted_size))] - 1])
