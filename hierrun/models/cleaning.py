"""The outlier rules of Bethaz et al. (2022)."""

from typing import Literal

import numpy as np

from hierrun.models.arrays import Floats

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
