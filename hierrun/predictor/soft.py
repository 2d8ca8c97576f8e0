"""The soft walltime: the estimate that a scheduler plans with, and that never kills a job."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hierrun.models.arrays import Floats

SOFT_WALLTIME = "soft_walltime_s"
# Schedulers plan in cycles of about a minute, and LSF counts whole minutes.
LEAST_S = 60

# What becomes of a soft walltime that a job outlives: the request takes its place, or it grows by
# its first value again and again, as in OpenPBS.
Outlived = Literal["request", "extend"]
Basis = Literal["median", "high", "request"]


@dataclass(frozen=True)
class SoftRule:
    """A share of a job's expected runtime, of the top of its range, or of its request."""

    outlived: Outlived
    basis: Basis
    share: float = 1.0
    # How many of the site's jobs were replayed to choose it. With none, it is the default.
    replayed: int = 0

    def walltimes(self, fields: Mapping[str, Floats], request: Floats, elapsed: Floats) -> Floats:
        """The soft walltime for each of some answers. A request or time so far may be NaN."""
        high = fields["runtime_high_s"]
        bases = {"median": fields["predicted_runtime_s"], "high": high, "request": request}
        seconds = self.share * bases[self.basis]
        # A low estimate helps a job to start. Once it runs, others' reservations rest on it.
        seconds = np.where(np.isnan(seconds) | (elapsed >= 0), np.fmax(seconds, high), seconds)
        soft: Floats = np.fmin(np.ceil(np.fmax(seconds, elapsed)).clip(min=LEAST_S), request)
        return soft

    def in_words(self) -> str:
        basis = {
            "median": "the expected runtime",
            "high": "the top of the 90% range",
            "request": "the request",
        }[self.basis]
        return basis if self.share == 1 else f"{self.share:.0%} of {basis}"


# The rules that a site's own past chooses among. The first holds until the past speaks against it.
# An estimate that is too low costs little if the request then replaces it. If it creeps up instead,
# the reservation of a wide job recedes for ever, so there the default is to change nothing.
# Nor is the median tried there: a gain by it in one period was a loss in the next.
CANDIDATES: dict[Outlived, tuple[SoftRule, ...]] = {
    "request": (
        SoftRule("request", "median", 0.5),
        SoftRule("request", "median", 0.3),
        SoftRule("request", "median"),
        SoftRule("request", "request"),
    ),
    "extend": (
        SoftRule("extend", "request"),
        SoftRule("extend", "high"),
    ),
}
