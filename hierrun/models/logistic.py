"""Between probabilities and log-odds. SciPy has these too, but is slow to import."""

import numpy as np
from numpy.typing import ArrayLike

from hierrun.models.arrays import Floats


@np.errstate(over="ignore")
def expit(log_odds: ArrayLike) -> Floats:
    """The probability. Infinite log-odds give exactly 0 and 1."""
    probability: Floats = 1 / (1 + np.exp(np.negative(log_odds)))
    return probability


@np.errstate(divide="ignore", invalid="ignore")
def logit(probability: ArrayLike) -> Floats:
    """The log-odds: infinite at 0 and 1, and NaN beyond them."""
    log_odds: Floats = np.log(np.divide(probability, np.subtract(1, probability)))
    return log_odds
