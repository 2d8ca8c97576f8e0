"""One model, ready to run."""

import hashlib
import math
from dataclasses import dataclass
from random import Random

Parameters = dict[str, str | float | bool | None]


@dataclass(frozen=True)
class Case:
    family: str
    parameters: Parameters
    files: dict[str, str]
    command: list[str]
    # MYSTRAN exits 0 after a fatal error, so the exit status alone proves nothing.
    success_text: str

    @property
    def fingerprint(self) -> str:
        """Ties a measurement to the exact input that was run."""
        return hashlib.sha256(repr(sorted(self.files.items())).encode()).hexdigest()[:12]


def log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
