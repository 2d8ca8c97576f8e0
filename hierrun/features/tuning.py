"""The constants that features are computed with.

A bundle stores the values that it was trained with, so changing a default here changes only the
models that are trained afterwards.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hierrun.features.facts import MEMORY, REQUEST
from hierrun.models.arrays import Floats

_DAY = 86_400

# What a difference in an amount takes off a past job's log weight: so much for any difference, and
# so much for each factor of e.
Penalty = tuple[float, float]


@dataclass(frozen=True)
class Precedence:
    """How a job's precedents are found, and what each counts for.

    The numbers are near those that best predict the first 70% of eight public logs together.
    """

    # For each search: how many jobs it takes, and their weight.
    searches: Mapping[str, tuple[int, float]] = field(
        default_factory=lambda: {
            "own": (24, 1),
            "same": (24, 7),
            "name": (8, 2),
            "earlier": (32, 3.5),
            "request": (16, 2.5),
        }
    )
    # The powers to which these multiply a weight: the precedent's place in its search, the time
    # since it ended, its value, the size of its burst, and that size against the job's own burst.
    place: float = -0.42
    age: float = -0.08
    value: float = 0.12
    burst: float = -0.19
    other_burst: float = -0.56
    # What a failure adds to the log weight.
    failed: float = -0.28

    def by_place(self, searches: Iterable[str]) -> Floats:
        """The weight of each place in these searches, end to end."""
        return np.concatenate([self._places[name] for name in searches])

    @cached_property
    def _places(self) -> dict[str, Floats]:
        return {
            name: weight * np.arange(1, count + 1, dtype=np.float32) ** self.place
            for name, (count, weight) in self.searches.items()
        }


@dataclass(frozen=True)
class Tuning:
    """For runtime and resources."""

    # A past job's weight is multiplied by this if it differs in the field.
    other_label: Mapping[str, float] = field(
        default_factory=lambda: {
            "application": 0.4,
            "queue": 0.4,
            "account": 0.5,
            "group": 0.3,
            MEMORY: 0.7,
            "solver": 0.1,
            "stem": 0.5,
            "name": 0.55,
            "workdir": 0.5,
        }
    )
    other_amount: Mapping[str, Penalty] = field(
        default_factory=lambda: {REQUEST: (0.0, 0.9), "cpus": (0.2, 0.35)}
    )
    # A job that asks for more than its predecessor tends to use most of the difference. The powers
    # of the requests' ratio that scale a past value, and a lower bound.
    request_elasticity: float = 0.65
    bound_elasticity: float = 0.3
    # Jobs that were in flight when a history stopped are evidence for this long.
    fresh_s: float = _DAY
    # Where each job's knots lie: as shares of its request, as log distances from its size's trend,
    # and a little outside quantiles of similar jobs' values, which are often all but equal.
    request_knots: tuple[float, ...] = (0.15, 0.35, 0.6, 0.85, 0.98, 0.9995, 1.05, 1.6)
    size_knots: tuple[float, ...] = (-2, -1.2, -0.7, -0.35, -0.12, 0.12, 0.35, 0.7, 1.2, 2)
    similar_levels: tuple[float, ...] = (0.03, 0.03, 0.15, 0.3, 0.42, 0.58, 0.7, 0.85, 0.97, 0.97)
    similar_offsets: tuple[float, ...] = (
        -1,
        -0.1,
        -0.04,
        -0.02,
        -0.005,
        0.005,
        0.02,
        0.04,
        0.1,
        0.7,
    )
    # None in version 1 bundles, which have other features.
    precedence: Precedence | None = field(default_factory=Precedence)


@dataclass(frozen=True)
class WaitTuning:
    """For waits."""

    other_queue: float = 1.2
    other_cores: Penalty = (0.4, 0.9)
    other_request: Penalty = (0.3, 0.5)
    fixed_knots_s: tuple[float, ...] = (0.3, 1, 5, 20, 180, 600, 5400, 36_000, _DAY, 3 * _DAY)
    similar_levels: tuple[float, ...] = (0.1, 0.5, 0.5, 0.9)
    similar_offsets: tuple[float, ...] = (-0.5, -0.3, 0.3, 0.7)
    # The typical wait divides each class's chance by its share of all jobs, to this power.
    rarity: float = 0.4
